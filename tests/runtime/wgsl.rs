//! The `wgsl` flavor against the `glsl` flavor on Mesa, and against Chromium's compiler.

use std::fs;
use std::time::Duration;

use fofx_format::{Flavor, Output, StageKind};
use fofx_preview::scene::Setting;
use fofx_preview::{Preview, Settings};
use fofx_runtime::*;

use crate::opengl::OpenGl;
use crate::programs::{Program, chromium};
use crate::rig::*;

const TIME: f32 = 1.25;
/// Direct3D has no `gl_PointSize`.
const WITHOUT_DIRECT3D: &str = "renderers = [\"opengl\"]";

/// What WGSL lacks or forbids, and what naga's path to it might get wrong.
fn hard_cases() -> (Project, Vec<String>) {
    let with = |functions: &str, expression: &str| {
        let text = effect("", &["MainTex", "ModelTex1", "TimeBuf"], &format!("Color * ({expression}) * 2.0"));
        let tail = "vec4 Rest() { return texture(ModelTex1, Uv) * texture(MainTex, Uv) * GameTime.y; }";
        text.replace(
            "void main() { FragColor = ",
            &format!("{functions}\n{tail}\nvoid main() {{ FragColor = Rest() + "),
        )
    };
    // Infinity on the left of each sprite, NaN on the right, from a zero that no compiler can see.
    let odd = "float Odd() { return uintBitsToFloat(fract(Uv.x * 4.0) < 0.5 ? 0xff800000u : 0x7fc00000u + uint(GameTime.y)); }";
    let effects = [
        (
            "branch",
            with(
                "vec4 F() { if (fract(Uv.y * 9.0) > 0.5) { return texture(MainTex, Uv); } return vec4(dFdx(Uv.x) * 99.0); }",
                "F()",
            ),
        ),
        (
            "loop",
            with(
                "vec4 F() { vec4 s = vec4(0); for (float x = 0.0; s.a < 0.9 && x < 0.02; x += 0.004) s += texture(MainTex, Uv + x) * 0.3; return s; }",
                "F()",
            ),
        ),
        (
            "argument",
            with(
                "vec4 Tap(sampler2D t) { return texture(t, Uv); }\nvec4 Mix(sampler2D a, float k, sampler2D b) { return mix(Tap(a), Tap(b), k); }",
                "Mix(ModelTex1, 0.8, MainTex)",
            ),
        ),
        ("fetch", with("", "texelFetch(MainTex, ivec2(gl_FragCoord.xy) % textureSize(MainTex, 0), 0)")),
        ("isnan", with(odd, "vec4(isnan(Odd()), isinf(Odd()), isnan(Uv.x) || isinf(Uv.y), 1)")),
        ("isnan-vector", with(odd, "vec4(isnan(vec2(Odd(), Uv.x)), isinf(vec3(Uv, Odd())).z, 1)")),
        ("mod", with("", "vec4(mod(vec2(-7.3, 5.1) * Uv, 0.7), smoothstep(1.0, 0.1, Uv.x), 1)")),
        (
            "matrix",
            with("", "vec4(inverse(mat2(2, Uv, 3)) * transpose(mat2(Uv, 1, 2))[0], determinant(mat2(1, Uv, 1)), 1)"),
        ),
        (
            "remainder",
            with(
                "int Big() { return int(gl_FragCoord.x) + 1234567891; }",
                "vec4(Big() % 7, ivec2(gl_FragCoord.xy) % 5, 8) / 8.0",
            ),
        ),
        ("negate", with("", "vec4(-uvec2(gl_FragCoord.xy) & 7u, -int(gl_FragCoord.x) & 7, 8) / 8.0")),
        ("outer", with("", "vec4(outerProduct(vec3(Uv, 0.5), vec2(0.2, 0.9))[1], 1)")),
        (
            "modf",
            with(
                "vec4 F() { vec2 w; vec2 f = modf(gl_FragCoord.xy / 64.0 - 3.0, w); return vec4(abs(f), w.x / 8.0, 1); }",
                "F()",
            ),
        ),
        (
            "scalar",
            with(
                "",
                "vec4(normalize(Uv.x - 0.3) * faceforward(0.5, Uv.y, -1.0), reflect(-Uv.x, 1.0), refract(Uv.y, -1.0, 0.5), 1)",
            ),
        ),
        ("huge", with("", "vec4(min(Uv.x, 1.0 / 0.0), max(Uv.y, -3.402823466e38), 0.5, 1)")),
        ("point-size", plain("").replace("Uv = InUv;", "Uv = InUv; gl_PointSize = 1.0; Color.r *= gl_PointSize;")),
    ];
    let effects = effects.map(|(name, text)| (format!("{name}.fofx"), text));
    let project = project_of(&effects);
    project.write("fofxd.toml", WITHOUT_DIRECT3D);
    (project, effects.map(|(path, _)| path).to_vec())
}

/// What the daemon would send for a baked effect.
fn message(folders: &Folders, path: &str) -> fofx_client::Effect {
    let passes = 1..=Baked::load(folders, path, Limits::default()).unwrap().passes.len() as u32;
    let stages = |pass| StageKind::BOTH.map(|stage| Output::Stage { pass, stage, flavor: Flavor::Wgsl });
    let outputs =
        passes.flat_map(|pass| stages(pass).into_iter().chain([Output::Info { pass }])).chain([Output::SourceCopy]);
    let file = |name: String| fofx_client::File {
        content: folders.read(path, &name).unwrap().into(),
        name,
        ..Default::default()
    };
    let files: Vec<_> = outputs.map(|output| file(output.path(path))).collect();
    let is_model = String::from_utf8_lossy(&files[0].content).contains("@location(8)");
    fofx_client::Effect {
        path: path.into(),
        files,
        usage: if is_model { "Model" } else { "QuadSprite" }.into(),
        ..Default::default()
    }
}

fn assert_flavors_draw_alike((project, paths): (Project, Vec<String>)) {
    let scenery =
        effect("DepthFunc = LessEqual", &["MainTex"], "texture(MainTex, Uv) * Color; if (FragColor.a < 0.02) discard");
    project.write("scenery.fofx", scenery);
    let folders = bake(&project, "wgsl,glsl");
    let baked = |path| Baked::load(&folders, path, Limits::default()).unwrap();
    let mut gl = OpenGl::new();
    let scenery = gl.load(&folders, &baked("scenery.fofx"), Usage::QuadSprite);
    let settings = Settings { time: Duration::from_secs_f32(TIME), ..Default::default() };
    let mut preview = Preview::new(&GPU, settings, &[]).unwrap();

    let mut faults = Vec::new();
    for path in &paths {
        preview.show(&message(&folders, path)).unwrap_or_else(|error| panic!("{error}"));
        let from_wgsl = preview.draw().unwrap().unwrap().read(&GPU).unwrap();
        let shown = preview.shown().unwrap();
        let scene = shown.scene.scene(Setting { subject: &shown.subject, time: TIME, given: None });
        let subject = gl.load(&folders, &baked(path), shown.effect().unwrap().program().usage());
        let from_glsl = gl.draw(&scene, &subject, &scenery, TIME);

        let without = Settings { disabled_passes: (1..=6).collect(), ..preview.settings.clone() };
        let with = std::mem::replace(&mut preview.settings, without);
        assert!(preview.draw().unwrap().unwrap().read(&GPU).unwrap() != from_wgsl, "{path} draws nothing");
        preview.settings = with;

        let gaps: Vec<u8> = from_wgsl.iter().zip(&from_glsl).map(|(left, right)| left.abs_diff(*right)).collect();
        let worst = gaps.iter().max().unwrap();
        println!("{path}: {worst}");
        if *worst > 2 {
            faults.push(format!(
                "{path}: {} values differ, by up to {worst}",
                gaps.iter().filter(|&&gap| gap > 2).count()
            ));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Chromium's compile errors for each shader, by the name that it was given.
fn chromium_errors(shaders: &[(String, String)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let script = "
        try {
            const device = await (await navigator.gpu.requestAdapter()).requestDevice();
            for (const [name, code] of shaders) {
                const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
                for (const { type, message } of messages) if (type == 'error') console.log(`REFUSED ${name}: ${message}`);
            }
            console.log('FINISHED well');
        } catch (error) { console.log(`FINISHED with ${error}`); }";
    let page =
        format!("<script type=module>const shaders = {};{script}</script>", serde_json::to_string(shaders).unwrap());
    fs::write(folder.path().join("page.html"), page).unwrap();
    let mut command = chromium(&folder.path().join("profile"));
    command.args(["--enable-logging=stderr", "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]);
    let browser = Program::start(command.arg(folder.path().join("page.html")));
    let mut log = Vec::new();
    while !log.push_mut(browser.line()).contains("FINISHED") {}
    assert!(log.concat().contains("FINISHED well"), "this test needs chromium, with WebGPU: {log:#?}");
    log.iter().filter_map(|line| Some(line.split_once("REFUSED ")?.1.to_owned())).collect()
}

/// The control is the shader of `branching` without its directive, which Chromium must refuse.
fn assert_chromium_accepts((project, paths): (Project, Vec<String>), branching: &str) {
    let folders = bake(&project, "wgsl");
    let baked = |path: &str| Baked::load(&folders, path, Limits::default()).unwrap();
    let stages = |path: &String| baked(path).passes.into_iter().flat_map(|pass| [pass.vertex, pass.fragment]);
    let mut shaders: Vec<_> = paths.iter().flat_map(|path| stages(path).map(|wgsl| (path.clone(), wgsl))).collect();
    shaders.push((
        "control".to_owned(),
        baked(branching).passes[0].fragment.replace("diagnostic(off, derivative_uniformity);", ""),
    ));
    let errors = chromium_errors(&shaders);
    assert!(
        errors.len() == 1 && errors[0].starts_with("control") && errors[0].contains("uniform control flow"),
        "{errors:#?}"
    );
}

#[test]
fn hard_cases_draw_as_their_glsl_does() {
    assert_flavors_draw_alike(hard_cases());
}

#[test]
fn chromium_accepts_the_hard_cases() {
    assert_chromium_accepts(hard_cases(), "branch.fofx");
}

#[test]
#[ignore = "needs the conformance corpus"]
fn corpus_draws_as_its_glsl_does() {
    assert_flavors_draw_alike(corpus_project());
}

#[test]
#[ignore = "needs the conformance corpus"]
fn corpus_and_its_hard_cases_are_accepted_by_chromium() {
    let (project, mut paths) = corpus_project();
    project.write("fofxd.toml", WITHOUT_DIRECT3D);
    for case in
        ["sample-in-branch", "isnan", "sampler-argument", "point-size", "vertex-sampler", "samplers-16", "no-set"]
    {
        let path = paths.push_mut(format!("cases/{case}.fofx"));
        project.write(&path, fs::read(conformance().join(&path)).unwrap());
    }
    assert_chromium_accepts((project, paths), "cases/sample-in-branch.fofx");
}
