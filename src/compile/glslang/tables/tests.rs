//! A shortened prelude gives the bytes and the messages of the whole one. The tables belong to the process, so this is one
//! test, and no other in this crate compiles.

use std::collections::BTreeMap;

use fofx_format::StageKind;

use super::super::prelude::USUAL_FUNCTIONS;
use super::*;

type Stage = (String, StageKind);
type Outcome = Result<Vec<u32>, String>;

const USES_OF_A_NAME: [&str; 7] = [
    "void main() { o = vec4(NAME(v)); }",
    "void main() { o = vec4(NAME(v, v)); }",
    "void main() { o = vec4(NAME(v, v, v)); }",
    "void main() { o = vec4(NAME(s, v.xy)); }",
    "void main() { float NAME = v.x; o = vec4(NAME); }",
    "const float NAME = 1.0; void main() { o = vec4(NAME); }",
    "float NAME(bool a) { return 1.0; } void main() { o = vec4(NAME(true)); }",
];
const USES_OF_LIMITS_AND_MACROS: [&str; 8] = [
    "void main() { o = vec4(gl_MaxDrawBuffers); }",
    "void main() { o = vec4(gl_MinProgramTexelOffset); }",
    "void main() { o = vec4(gl_Ma\\\nxDrawBuffers); }",
    "void main() { o = textureOffset(s, v.xy, ivec2(1000)); }",
    "void main() { o = vec4(GL_ES, G\\\nL_FRAGMENT_PRECISION_HIGH, VULKAN, __LINE__); }",
    "#if GL_OES_sample_variables\n#error it is defined\n#endif\nvoid main() {}",
    "#extension GL_EXT_blend_func_extended : enable\nvoid main() { o = gl_SecondaryFragDataEXT[0]; }",
    "void main() { o = gl_SecondaryFragDataEXT[7]; }",
];
const PASTED_NAMES: &str =
    "#define J(a, b) a##b\nvoid main() { o = vec4(J(G, L_ES), J(gl_M, axSamples), J(bit, Count)(1), 0); }";
const PRECISE: &str = "void main() { precise vec4 p = v * v + v; o = p; }";

fn stages(body: &str) -> Vec<Stage> {
    let glsl = |version| {
        format!(
            "#version {version} es\nprecision highp float;\nlayout(binding = 0) uniform sampler2D s;\n\
             layout(location = 0) in vec4 v;\nlayout(location = 0) out vec4 o;\n{body}\n"
        )
    };
    [310, 320].into_iter().flat_map(|version| StageKind::BOTH.map(|kind| (glsl(version), kind))).collect()
}

fn uses_of(name: &str) -> Vec<Stage> {
    USES_OF_A_NAME.iter().flat_map(|body| stages(&body.replace("NAME", name))).collect()
}

fn forget_tables() {
    replace_tables(&mut SHORTLIST.write().unwrap(), Some(Shortlist::default()));
}

fn omitted() -> Vec<String> {
    let mut names: Vec<_> = SHORTLIST.read().unwrap().iter().flat_map(|it| it.omitted.iter().cloned()).collect();
    names.sort();
    names
}

#[test]
fn a_shortened_prelude_changes_no_result() {
    let mut seen: BTreeMap<Stage, Vec<Outcome>> = BTreeMap::new();
    let mut compile = |stages: Vec<Stage>, prelude| {
        for stage in stages {
            let outcome = super::super::compile(&stage.0, stage.1, prelude);
            seen.entry(stage).or_default().push(outcome);
        }
    };
    let plain = || stages("void main() { o = v; }");

    compile(plain(), Prelude::Short);
    let unusual = omitted();
    assert!(unusual.contains(&"subgroupAdd".to_owned()), "the linker has not redirected glslang's call");
    compile(USUAL_FUNCTIONS.split(' ').flat_map(uses_of).collect(), Prelude::Short);
    compile(USES_OF_LIMITS_AND_MACROS.into_iter().flat_map(stages).collect(), Prelude::Short);
    assert_eq!(omitted(), unusual, "those need no new tables");

    // Tables that are made for a stage have what it names.
    for names in unusual.chunks(32) {
        forget_tables();
        compile(stages(&format!("void main() {{}} // {}", names.join(" "))), Prelude::Short);
        // Given one argument to that one, glslang reads a second past the end of the list, and may crash.
        let survivable = names.iter().filter(|name| *name != "saturatedConvertEXT");
        compile(survivable.flat_map(|name| uses_of(name)).collect(), Prelude::Short);
        assert_eq!(omitted().len(), unusual.len() - names.len());
    }

    // A later stage has them made again, and after a few of those they are whole.
    forget_tables();
    compile(plain(), Prelude::Short);
    for (name, are_whole) in [("bitCount", false), ("average", false), ("fma", false), ("ldexp", true)] {
        compile(uses_of(name), Prelude::Short);
        assert_eq!(omitted().is_empty(), are_whole, "{name}");
    }

    let pasted = ["##", "# #", "#/**/#", "#\\\n#"].map(|paste| PASTED_NAMES.replace("##", paste));
    for body in pasted.iter().map(String::as_str).chain([PRECISE]) {
        forget_tables();
        compile(plain(), Prelude::Short);
        compile(stages(body), Prelude::Short);
        assert_eq!(omitted(), [""; 0], "{body}");
    }

    forget_tables();
    compile(USES_OF_LIMITS_AND_MACROS.into_iter().flat_map(stages).collect(), Prelude::AllFunctions);
    assert_eq!(omitted(), [""; 0]);

    let compiled = seen.values().filter(|outcomes| outcomes[0].is_ok()).count();
    assert!((1000..seen.len() - 1000).contains(&compiled), "{compiled} of {} compile", seen.len());
    for ((glsl, kind), outcomes) in seen {
        let whole = super::super::compile(&glsl, kind, Prelude::Whole);
        assert!(outcomes.iter().all(|outcome| *outcome == whole), "{glsl}\n{outcomes:?}\n{whole:?}");
    }
}
