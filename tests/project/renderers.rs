//! The renderer rules against real compilers: fofxd must refuse an effect exactly when the renderer's compiler would.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::process::Command;

use fofx_format::tokens::{is_identifier, tokens};
use glow::HasContext;

use crate::*;

#[path = "../support/mesa.rs"]
mod mesa;

/// Every built-in function of GLSL ES 310, in a call that gives a float. `f`, `v`, `i`, `u` and `m` are not constant.
const CALLS: &str = "radians(f) degrees(f) sin(f) cos(f) tan(f) asin(f) acos(f) atan(f) atan(f,v.y) sinh(f) cosh(f) tanh(f) asinh(f) \
    acosh(f) atanh(f) pow(f,f) exp(f) log(f) exp2(f) log2(f) sqrt(f) inversesqrt(f) abs(f) abs(i) sign(f) sign(i) floor(f) trunc(f) \
    round(f) roundEven(f) ceil(f) fract(f) mod(f,f) modf(f,v.x) min(f,f) max(u,u) clamp(i,i,i) mix(f,f,f) mix(v,v,bvec4(v)).x \
    mix(i,i+1,f>0.0) mix(ivec4(v),ivec4(i),bvec4(v)).x step(f,f) smoothstep(f,f,f) isnan(f) isinf(f) floatBitsToInt(f) floatBitsToUint(f) \
    intBitsToFloat(i) uintBitsToFloat(u) frexp(f,i) ldexp(f,i) packSnorm2x16(v.xy) unpackSnorm2x16(u).x packUnorm2x16(v.xy) \
    unpackUnorm2x16(u).x packHalf2x16(v.xy) unpackHalf2x16(u).x packUnorm4x8(v) unpackUnorm4x8(u).x packSnorm4x8(v) unpackSnorm4x8(u).x \
    length(v) distance(v,v) dot(v,v) cross(v.xyz,v.zyx).x normalize(v).x faceforward(v,v,v).x reflect(v,v).x refract(v,v,f).x \
    matrixCompMult(m,m)[0].x outerProduct(v,v)[0].x transpose(m)[0].x determinant(m) inverse(m)[0].x any(lessThan(v,v)) \
    all(not(equal(v,v))) bitfieldExtract(i,1,2) bitfieldExtract(u,1,2) bitfieldInsert(i,i,1,2) bitfieldReverse(i) bitCount(i) findLSB(i) \
    findMSB(i) findMSB(u) uaddCarry(u,u,u) usubBorrow(u,u,u) (umulExtended(u,u,u,u),u) (imulExtended(i,i,i,i),i) textureSize(MainTex,0).x \
    texture(MainTex,Uv,f).x textureProj(MainTex,v).x textureLod(MainTex,Uv,f).x textureOffset(MainTex,Uv,ivec2(1)).x \
    texelFetch(MainTex,ivec2(i),0).x texelFetchOffset(MainTex,ivec2(i),0,ivec2(1)).x textureProjOffset(MainTex,v,ivec2(1)).x \
    textureLodOffset(MainTex,Uv,f,ivec2(1)).x textureProjLod(MainTex,v,f).x textureGrad(MainTex,Uv,Uv,Uv).x \
    textureGradOffset(MainTex,Uv,Uv,Uv,ivec2(1)).x textureProjGrad(MainTex,v,Uv,Uv).x textureGather(MainTex,Uv).x \
    textureGatherOffset(MainTex,Uv,ivec2(1)).x dFdx(f) dFdy(f) fwidth(f) (memoryBarrier(),f) gl_FragCoord.x gl_FrontFacing gl_PointCoord.x \
    (gl_FragDepth=f) gl_HelperInvocation (float[2][2](float[2](f,f),float[2](f,f)))[i][i]";

/// What GLSL ES 320 adds.
const CALLS_320: &str = "fma(f,f,f) interpolateAtCentroid(Uv).x interpolateAtSample(Uv,i).x interpolateAtOffset(Uv,v.xy).x gl_SampleID \
    gl_SamplePosition.x gl_SampleMaskIn[0] (gl_SampleMask[0]=i) gl_PrimitiveID gl_Layer \
    textureGatherOffsets(MainTex,Uv,ivec2[4](ivec2(1),ivec2(1),ivec2(1),ivec2(1))).x";

/// The keywords and reserved words of C++20, Metal, GLSL 330 to 460 and HLSL, and built-ins of older GLSL.
const WORDS: &str = "alignas alignof and and_eq asm auto bitand bitor catch char char16_t char32_t class compl const_cast constexpr decltype \
    delete double dynamic_cast enum explicit export extern friend goto inline long mutable namespace new noexcept not not_eq nullptr \
    operator or or_eq private protected public register reinterpret_cast short signed sizeof static static_assert static_cast template \
    this thread_local throw try typedef typeid typename union unsigned using virtual volatile wchar_t xor xor_eq final override \
    constant device fragment kernel thread threadgroup vertex threadgroup_imageblock object_data ray_data \
    attribute varying noperspective common partition active packed noinline external interface half fixed input output filter cast \
    hvec2 dvec2 fvec2 sampler1D sampler1DShadow sampler1DArray sampler2DRect sampler3DRect samplerBuffer isampler1D image1D image1DArray \
    image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow imageBuffer row_major column_major patch sample subroutine precise \
    resource superp texture2D texture3D textureCube shadow2D noise1 ftransform vector matrix line point linear pass string technique";

/// The words that only Metal reserves, which a C++ compiler is told of as macros.
const METAL_ONLY: [&str; 10] = [
    "constant",
    "device",
    "fragment",
    "kernel",
    "thread",
    "threadgroup",
    "vertex",
    "threadgroup_imageblock",
    "object_data",
    "ray_data",
];

fn with_call(call: &str, version: u32) -> String {
    let locals = "highp float f = Uv.x; vec4 v = Uv.xyxy; highp int i = int(f); highp uint u = uint(f); mat4 m = mat4(v, v, v, v);";
    let text =
        effect(1).replace("    Result =", &format!("{locals}\nResult =")).replace("1.5", &format!("float({call})"));
    text.replace("[Effect]", &format!("[Effect]\nVersion = {version}"))
}

fn with_word(word: &str) -> [String; 5] {
    let declared = |declaration: String, usage: String| {
        effect(1).replace("1.5", &usage).replace("out vec4 Result;", &format!("out vec4 Result;\n{declaration}"))
    };
    [
        declared(format!("float F() {{ float {word} = Uv.x; {word} += 1.0; return {word}; }}"), "F()".into()),
        declared(format!("float {word}(float x) {{ return x; }}"), format!("{word}(Uv.x)")),
        declared(format!("struct S {{ float {word}; }}; S s;"), format!("(s.{word} = Uv.x)")),
        declared(format!("struct {word} {{ float x; }}; {word} s;"), "(s.x = Uv.x)".into()),
        effect(1).replace("Uv", word),
    ]
}

fn with_qualifiers() -> Vec<String> {
    let qualified = |output: &str, input: &str| {
        effect(1)
            .replace(") out vec2", &format!(") {output} out vec2"))
            .replace(") in vec2 Uv", &format!(") {input} in vec2 Uv"))
    };
    let outputs = ["", "flat", "smooth", "centroid", "invariant", "mediump"].into_iter();
    let mut effects: Vec<String> =
        outputs.flat_map(|output| ["", "flat", "centroid"].map(|input| qualified(output, input))).collect();
    effects.push(effect(1).replace("in vec2 Uv", "in vec2 Other").replace("MainTex, Uv", "MainTex, Other"));
    effects.push(effect(1).replace("[FragmentShader]", "[FragmentShader]\nlayout(early_fragment_tests) in;"));
    effects.push(effect(1).replace("Uv = InTexCoord", "Uv = InTexCoord * float(gl_VertexIndex + gl_InstanceIndex)"));
    effects.push(
        with_call("f * f + f", 320)
            .replace("highp float f", "precise float f")
            .replace("= Uv.x;", "= Uv.x * Uv.y + Uv.x;"),
    );
    effects.push(qualified("sample", "sample").replace("[Effect]", "[Effect]\nVersion = 320"));
    for (sampler, read) in [
        ("sampler2DMS", "texelFetch(MainTex, ivec2(Uv), 0)"),
        ("samplerBuffer", "texelFetch(MainTex, 1)"),
        ("samplerCubeArray", "texture(MainTex, Uv.xyxy)"),
    ] {
        let text = effect(1).replace("sampler2D", &format!("highp {sampler}")).replace("texture(MainTex, Uv)", read);
        effects.push(text.replace("[Effect]", "[Effect]\nVersion = 320"));
    }
    effects
}

/// The numbers of the effects that fail when the project ships `renderers`. The others have their outputs written.
fn failures(project: &Project, renderers: &str, flavor: &str) -> BTreeSet<usize> {
    project.write("fofxd.toml", format!("renderers = [{renderers}]\nflavors = [\"{flavor}\"]"));
    let run = project.run(&["bake", "--message-format", "json"]);
    let diagnostics = run.stdout.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    diagnostics
        .filter(|it| it["severity"] == "error")
        .map(|it| it["file"].as_str().unwrap().trim_end_matches(".fofx").parse().unwrap())
        .collect()
}

/// Bakes with no renderer shipped, to get the text that the checks would keep back, and asks `accepts` about its stages.
fn assert_agreement(
    effects: &[String],
    renderer: &str,
    flavor: &str,
    mut accepts: impl FnMut([String; 2]) -> Result<(), String>,
) -> usize {
    let project = Project::with(effects.iter().enumerate().map(|(number, text)| (format!("{number}.fofx"), text)));
    let never_baked = failures(&project, "", flavor);
    let text =
        |number: usize| ["vert", "frag"].map(|stage| project.text(format!("Baking/{number}.fofx-1-{stage}-{flavor}")));
    let verdicts: Vec<_> = (0..effects.len())
        .filter(|number| !never_baked.contains(number))
        .map(|number| (number, accepts(text(number))))
        .collect();
    let refused = failures(&project, &format!("\"{renderer}\""), flavor);
    let odd_lines = |number: usize| {
        effects[number].lines().filter(|line| !with_call("f", 310).contains(line)).collect::<Vec<_>>().join(" ")
    };
    let disagreements = verdicts.iter().filter(|(number, verdict)| verdict.is_err() != refused.contains(number));
    let disagreements: Vec<String> =
        disagreements.map(|(number, verdict)| format!("{}: {verdict:?}", odd_lines(*number))).collect();
    assert!(disagreements.is_empty(), "fofxd and the {renderer} compiler disagree on:\n{}", disagreements.join("\n"));
    assert!(verdicts.len() > effects.len() / 3, "most of the effects are not valid GLSL ES");
    verdicts.iter().filter(|(_, verdict)| verdict.is_err()).count()
}

fn link(gl: &glow::Context, stages: [String; 2]) -> Result<(), String> {
    // The engine asks only for the core version, so what a driver adds to it cannot be counted on.
    if let Some(line) = stages.iter().flat_map(|text| text.lines()).find(|line| line.ends_with(": require")) {
        return Err(line.to_owned());
    }
    // Desktop Mesa links an input that has no output of its name, and leaves it without a value.
    let inputs = stages[1].lines().filter(|line| line.starts_with("in ")).filter_map(|line| line.rsplit(' ').next());
    if let Some(input) = inputs.into_iter().find(|name| !stages[0].contains(&format!(" {name}\n"))) {
        return Err(format!("nothing feeds {input}"));
    }
    // SAFETY: the context is current on this thread, and every object is its own.
    unsafe {
        let (program, mut log) = (gl.create_program().unwrap(), String::new());
        for (text, kind) in stages.iter().zip([glow::VERTEX_SHADER, glow::FRAGMENT_SHADER]) {
            let shader = gl.create_shader(kind).unwrap();
            gl.shader_source(shader, text);
            gl.compile_shader(shader);
            log += &gl.get_shader_info_log(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(program);
        let result =
            if gl.get_program_link_status(program) { Ok(()) } else { Err(log + &gl.get_program_info_log(program)) };
        gl.delete_program(program);
        result
    }
}

fn gl_effects() -> Vec<String> {
    let calls = [(CALLS, 310), (CALLS_320, 320)]
        .into_iter()
        .flat_map(|(calls, version)| calls.split_whitespace().map(move |call| with_call(call, version)));
    calls.chain(with_qualifiers()).chain(WORDS.split_whitespace().flat_map(with_word)).collect()
}

#[test]
fn opengl_agrees() {
    let mesa = mesa::Context::new(mesa::Api::OpenGl33);
    assert!(assert_agreement(&gl_effects(), "opengl", "glsl", |stages| link(&mesa.gl, stages)) > 30);
}

#[test]
fn opengl_es_agrees() {
    let mesa = mesa::Context::new(mesa::Api::OpenGlEs30);
    assert!(assert_agreement(&gl_effects(), "opengl_es", "glsl_es", |stages| link(&mesa.gl, stages)) > 20);
}

/// No Metal compiler runs here. Metal is C++14, so a C++ compiler says which words it reserves.
#[test]
fn metal_agrees_with_a_cpp_compiler_on_names() {
    let words: Vec<&str> = WORDS.split_whitespace().collect();
    let scratch = Project::with([(
        "words.cpp",
        words.iter().map(|word| format!("void f_{word}() {{ float {word} = 1; }}\n")).collect::<String>(),
    )]);
    let errors = Run::of(
        Command::new("c++")
            .args(["-std=c++14", "-fsyntax-only", "-fmax-errors=0", "words.cpp"])
            .current_dir(&scratch.root),
    )
    .stderr;
    let is_reserved = |word: &str| {
        METAL_ONLY.contains(&word)
            || errors.contains(&format!("words.cpp:{}:", words.iter().position(|it| *it == word).unwrap() + 1))
    };
    assert!(is_reserved("new") && !is_reserved("final"));

    let effects: Vec<String> = words.iter().flat_map(|word| with_word(word)).collect();
    let accepts = |stages: [String; 2]| {
        // What the language itself does with a word is not a name.
        let own_uses = [
            "static inline",
            "using namespace",
            "fragment main0_out",
            "vertex main0_out",
            "thread float",
            "thread S",
            "constant ProjBuf",
            "thread const",
        ];
        let text = own_uses
            .iter()
            .fold(stages.concat(), |text, usage| text.replace(usage, ""))
            .replace("(thread ", "(")
            .replace(", thread ", ", ");
        match tokens(&text).find(|token| is_identifier(token) && words.contains(token) && is_reserved(token)) {
            Some(word) => Err(word.to_owned()),
            None => Ok(()),
        }
    };
    assert!(assert_agreement(&effects, "metal", "msl_mac", accepts) > 200);
}
