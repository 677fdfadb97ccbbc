//! Both kinds of bytecode draw what the stage's SPIR-V draws.

use crate::bytecode::{disassemble, filter, level_nine};
use crate::gpu::{SIZE, UNDRAWN};
use crate::routes::{Pass, differing};
use crate::support::Project;
use crate::{LEVEL_NINE, VENDORED, bake, effect, generated, pass, rules};

pub fn assert_all_routes_agree(pass: &Pass, name: &str) {
    let native = pass.native();
    assert_eq!(differing(&native, &pass.model_four()), 0, "Shader Model 4: {name}");
    assert_eq!(differing(&native, &pass.level_nine([0.0; 2])), 0, "level 9.3: {name}");
}

#[test]
fn packed_varyings_and_moved_operands_draw_the_same() {
    assert_all_routes_agree(&bake(include_str!("effects/Packed.fofx")), "Packed");
}

#[test]
fn a_ninth_input_arrives_as_a_normal() {
    let pass = bake(include_str!("effects/AllInputs.fofx"));
    assert!(disassemble("d3dbc", level_nine(&pass.dxbc[0]).code).contains("dcl_normal0 v8"));
    assert_all_routes_agree(&pass, "AllInputs");
}

#[test]
fn sixteen_samplers_draw_the_same() {
    let declare = |n| format!("layout(set = 1, binding = {n}) uniform sampler2D Extra{n};\n");
    let read = |n| format!("FragColor += texture(Extra{n}, Flags) * {n}.0;\n");
    let text = effect(&(1..16).map(declare).collect::<String>(), &(1..16).map(read).collect::<String>());
    assert_all_routes_agree(&bake(&text), "sixteen samplers");
}

#[test]
fn branches_that_the_compiler_cannot_finish_draw_the_same() {
    assert_all_routes_agree(&bake(include_str!("effects/Outline.fofx")), "Outline");
}

#[test]
fn generated_branches_draw_the_same() {
    let effects: Vec<_> = (0..12).map(|seed| (format!("{seed}.fofx"), generated::branchy(seed))).collect();
    let project = Project::with(effects.iter().map(|(name, text)| (&**name, &**text)).chain([VENDORED, LEVEL_NINE]));
    project.ok(&["bake"]);
    for (name, text) in &effects {
        assert_all_routes_agree(&pass(&project, &format!("{name}-1")), text);
    }
}

#[test]
fn the_runtime_constant_moves_the_picture() {
    let pass = bake(&effect("", "FragColor = Color;"));
    let (still, moved) = (pass.native(), pass.level_nine([4.0 / SIZE as f32, 0.0]));
    let columns = |picture: &[_], skipped: usize| -> Vec<_> {
        picture.chunks(SIZE as usize).flat_map(|row| row[skipped..][..SIZE as usize - 2].to_vec()).collect()
    };
    assert!(differing(&still, &moved) > 1000);
    // A moved triangle is clipped at other points, which rounds its edges another way.
    assert!(differing(&columns(&still, 0), &columns(&moved, 2)) < 5);
}

#[test]
fn the_comparison_notices_another_uniform() {
    let [first, second] = [2, 3].map(|index| bake(&effect("", &format!("FragColor.a = ScriptValue[{index}].x;"))));
    let native = first.native();
    let drawn = native.iter().filter(|&&pixel| pixel != UNDRAWN).count();
    assert_eq!(differing(&native, &second.model_four()), drawn);
    assert_eq!(differing(&native, &second.level_nine([0.0; 2])), drawn);
}

#[test]
fn the_compilers_own_code_breaks_the_rules_that_ours_keeps() {
    let hlsl = "sampler Picture; float4 A, B;
        float4 main(float4 t : TEXCOORD0, float4 u : TEXCOORD1) : COLOR {
            float4 later;
            if (t.x > 0) later.xy = tex2D(Picture, t.yx).xy; else later.zw = u.xy;
            clip(u.w);
            return (A + B) * later * (t + u);
        }";
    let code = filter("vkd3d-compiler", &["-x", "hlsl", "-b", "d3dbc", "-p", "ps_2_0"], hlsl.as_bytes());
    let broken = rules::broken(&disassemble("d3dbc", &code)).join("\n");
    for rule in ["input ports", "constant ports", "texture operand", "colour output", "uninitialised read"] {
        assert!(broken.contains(rule), "{rule} is not in:\n{broken}");
    }
}
