//! Every way for a chunk to read a gamma-encoded scene.

use fofx_runtime::Target;
use fofx_runtime::glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use fofx_runtime::post::{PostFrame, PostStack};

use crate::baked;
use crate::formulas::{Image, linear};
use crate::screen::*;

type Case<'a> = (&'a str, &'a dyn Fn(Vec2) -> Vec3);

/// The scene's stored texel, some way from the one at `uv`.
fn stored(uv: Vec2, x: f32, y: f32) -> Vec4 {
    thread_local!(static SCENE: Image = scene());
    SCENE.with(|scene| scene.nearest(uv + vec2(x / SIZE[0] as f32, y / SIZE[1] as f32)))
}

fn lit(uv: Vec2, x: f32, y: f32) -> Vec3 {
    linear(stored(uv, x, y).xyz())
}

/// Draws each expression as the output of a chunk that also has `globals`.
#[track_caller]
fn assert_each_draws(globals: &str, cases: &[Case]) {
    let files = cases.iter().enumerate().flat_map(|(at, (expression, _))| {
        let chunk = format!(
            "[Chunk]\nId = read{at}\nSlot = OUTPUT\n[Shader]\n{globals}\nvec3 applyRead{at}(vec3 color, vec2 uv) {{\n\
             vec2 corner = uv + 0.5 * sceneTextureSize.zw; ivec2 cell = ivec2(uv * sceneTextureSize.xy);\n\
             return {expression}; }}"
        );
        [(format!("{at}.fochunk"), chunk), (format!("{at}.fopost"), format!("[Stack]\nEffects = read{at}"))]
    });
    let project = crate::project(&files.collect::<Vec<_>>());
    project.write("fofxd.toml", "renderers = [\"vulkan\"]\nflavors = [\"spv\", \"wgsl\"]");
    project.ok(&["bake", "--deny-warnings"]);
    let distances = cases.iter().enumerate().map(|(at, (expression, expected))| {
        (expression, distance(&flush(&engine_effect(&project, &format!("{at}.fofx"))), expected))
    });
    let wrong: Vec<_> = distances.filter(|(_, distance)| *distance > 2.0).collect();
    assert!(wrong.is_empty(), "these are off by so many 255ths: {wrong:#?}");
}

#[test]
fn a_gather_gives_four_linear_colours_or_four_stored_alphas() {
    let gather = |uv: Vec2, channel: usize, shift: f32| {
        let texels = [(0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)].map(|(x, y)| stored(uv, x + shift, y));
        Vec4::from(texels.map(|texel| linear(texel.xyz()).extend(texel.w)[channel]))
    };
    assert_each_draws(
        "const int alpha = 3;\n#define GATHER(channel) textureGather( \\\n sceneTexture, corner, \\\n channel)",
        &[
            ("textureGather(sceneTexture, corner).xyz", &|uv| gather(uv, 0, 0.0).xyz()),
            ("textureGather(sceneTexture, corner).yzw", &|uv| gather(uv, 0, 0.0).yzw()),
            ("textureGather(sceneTexture, vec2(corner.x, corner.y), 1).yzw", &|uv| gather(uv, 1, 0.0).yzw()),
            ("textureGather(sceneTexture, corner, 3).xzw", &|uv| gather(uv, 3, 0.0).xzw()),
            ("textureGather(sceneTexture, corner, max(1<<1, // two\n alpha)).xzw", &|uv| gather(uv, 3, 0.0).xzw()),
            ("textureGatherOffset(sceneTexture, corner, ivec2(3, 0)).yzw", &|uv| gather(uv, 0, 3.0).yzw()),
            ("textureGatherOffset(sceneTexture, corner, ivec2(3, 0), alpha).xzw", &|uv| gather(uv, 3, 3.0).xzw()),
            ("GATHER(2).yzw * 0.5 + GATHER(3).xyz * 0.5", &|uv| {
                (gather(uv, 2, 0.0).yzw() + gather(uv, 3, 0.0).xyz()) / 2.0
            }),
        ],
    );
}

#[test]
fn each_of_glsls_lookups_gives_linear_colour_and_stored_alpha() {
    let (here, beside) = (&|uv| lit(uv, 0.0, 0.0), &|uv| lit(uv, 3.0, 0.0));
    assert_each_draws(
        "const ivec2 by = ivec2(3, 0); const vec2 zero = vec2(0.0);",
        &[
            ("texture(sceneTexture, uv).aaa", &|uv| stored(uv, 0.0, 0.0).www()),
            ("texture2DBias(sceneTexture, uv, 0.0).rgb", here),
            ("texture2DGrad(sceneTexture, uv, zero, zero).rgb", here),
            ("textureProj(sceneTexture, vec3(uv, 1.0) * 2.0).rgb", here),
            ("textureProjLod(sceneTexture, vec3(uv, 1.0), 0.0).rgb", here),
            ("textureProjGrad(sceneTexture, vec3(uv, 1.0), zero, zero).rgb", here),
            ("texelFetch(sceneTexture, min(cell, textureSize(sceneTexture, 0)), 0).rgb", here),
            ("texelFetchOffset(sceneTexture, cell - by, 0, by).rgb", here),
            ("textureOffset(sceneTexture, uv, by).rgb", beside),
            ("textureLodOffset(sceneTexture, uv, 0.0, by).rgb", beside),
            ("textureGradOffset(sceneTexture, uv, zero, zero, by).rgb", beside),
            ("textureProjOffset(sceneTexture, vec3(uv, 1.0), by).rgb", beside),
            ("textureProjLodOffset(sceneTexture, vec3(uv, 1.0), 0.0, by).rgb", beside),
            ("textureProjGradOffset(sceneTexture, vec3(uv, 1.0), zero, zero, by).rgb", beside),
        ],
    );
}

#[test]
fn another_name_for_the_scene_or_the_lookup_changes_nothing() {
    let here = &|uv| lit(uv, 0.0, 0.0);
    assert_each_draws(
        "#define SCENE sceneTexture\n#define SOURCE SCENE\n#define SAMPLE texture2D",
        &[
            ("texture((sceneTexture), uv).rgb", here),
            ("texture(SOURCE, uv).rgb", here),
            ("SAMPLE(sceneTexture, uv).rgb", here),
        ],
    );
}

#[test]
fn a_function_of_the_authors_gets_the_stored_values_whatever_its_names() {
    let here = &|uv| stored(uv, 0.0, 0.0).xyz();
    assert_each_draws(
        "vec4 textureSoft(sampler2D image, vec2 uv) { return texture(image, uv); }\n\
         vec4 tap(sampler2D sceneTexture, vec2 uv) { return texture(sceneTexture, uv); }",
        &[("textureSoft(sceneTexture, uv).rgb", here), ("tap(sceneTexture, uv).rgb", here)],
    );
}

#[test]
fn a_pass_input_is_decoded_only_where_it_is_the_scene() {
    let chunk = "[Chunk]\nId = twice\nSlot = OUTPUT\n[Passes]\nFirst = twiceMix\nSecond = twiceMix from First\n[Shader]\n\
        vec4 twiceMix(vec2 uv) { return mix(texture(passInput, uv), texture(passInput2, uv), 0.5); }\n\
        vec3 applyTwice(vec3 color, vec2 uv) { return texture(twiceSecond, uv).rgb; }";
    let project =
        baked(&[("Twice.fochunk", chunk), ("R.fopost", "[Stack]\nTarget = Runtime\nScene = Gamma\nEffects = twice")]);
    let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
    let drawn = post(&mut stack, &Target { color: upload(&scene()), depth: None }, &PostFrame::default());
    assert_close("twice", &drawn, |uv| lit(uv, 0.0, 0.0));
}
