//! Depth, culling and shadow passes.

use fofx_runtime::*;

use crate::rig::*;

fn with_variant<V: Vertex>(corners: &[V; 4], cull: Cull, depth: DepthVariant) -> Draw<'_> {
    Draw { variant: Variant { cull, depth, ..Default::default() }, ..quad(corners) }
}

/// Whether a draw at `z` = -5 shows over one at 0, and whether one at 5 then hides a later one at 2.
fn tests_and_writes(rig: &mut Rig, effect: EffectId, depth: DepthVariant) -> (bool, bool) {
    let solid = rig.load("solid.fofx");
    let (middle, behind, front, later) = (cover(RED, 0.0), cover(GREEN, -5.0), cover(GREEN, 5.0), cover(BLUE, 2.0));
    let tested = rig.color(&[(solid, quad(&middle)), (effect, with_variant(&behind, Cull::None, depth))]);
    let written = rig.color(&[(effect, with_variant(&front, Cull::None, depth)), (solid, quad(&later))]);
    (tested == RED, written == GREEN)
}

fn rig_with(effects: &[(&str, &str)]) -> Rig {
    let effects = effects.iter().chain(&[("solid.fofx", "DepthFunc = Less")]);
    Rig::new(&effects.map(|(path, keys)| (path, plain(keys))).collect::<Vec<_>>())
}

#[test]
fn each_depth_function_passes_the_right_fragments() {
    // Whether a nearer, a level and a farther fragment are drawn.
    let functions = [
        ("Always", [true, true, true]),
        ("Never", [false, false, false]),
        ("Less", [true, false, false]),
        ("LessEqual", [true, true, false]),
        ("Equal", [false, true, false]),
        ("GreaterEqual", [false, true, true]),
        ("Greater", [false, false, true]),
        ("NotEqual", [true, false, true]),
    ];
    let mut rig = Rig::new(&functions.map(|(name, _)| (format!("{name}.fofx"), plain(&format!("DepthFunc = {name}")))));
    let always = rig.load("Always.fofx");
    for (name, expected) in functions {
        let effect = rig.load(&format!("{name}.fofx"));
        let is_drawn = |z| rig.color(&[(always, quad(&cover(RED, 0.0))), (effect, quad(&cover(GREEN, z)))]) == GREEN;
        assert_eq!([5.0, 0.0, -5.0].map(is_drawn), expected, "{name}");
    }
}

#[test]
fn the_default_writes_depth_without_testing_it_and_each_pass_has_its_own() {
    let cases = [
        ("a.fofx", "", (false, true)),
        ("b.fofx", "DepthWrite = False\nDepthFunc = Less", (true, false)),
        ("c.fofx", "Passes = 2\nDepthWrite = False\nDepthFunc = Less\nDepthWrite_Pass2 = True", (true, true)),
        ("d.fofx", "Passes = 2\nDepthWrite = False\nDepthFunc = Less\nDepthFunc_Pass2 = Always", (false, false)),
    ];
    let mut rig = rig_with(&cases.map(|(path, keys, _)| (path, keys)));
    for (path, keys, expected) in cases {
        let effect = rig.load(path);
        assert_eq!(tests_and_writes(&mut rig, effect, DepthVariant::FromEffect), expected, "{keys}");
    }
}

#[test]
fn only_sprites_and_models_have_depth() {
    let mut rig = rig_with(&[("imgui.fofx", "DepthFunc = Less"), ("primitive.fofx", "DepthFunc = Less")]);
    for (usage, path) in [(Usage::ImGui, "imgui.fofx"), (Usage::Primitive, "primitive.fofx")] {
        let effect = rig.runtime.load_effect(usage, path).unwrap();
        assert_eq!(tests_and_writes(&mut rig, effect, DepthVariant::FromEffect), (false, false), "{usage}");
    }

    rig.edit("model.fofx", &model_effect("DepthFunc = Less", "In8")).unwrap();
    let model = rig.runtime.load_effect(Usage::Model, "model.fofx").unwrap();
    let at = |color, z| model_cover(Vertex3D { position: [0.0, 0.0, z], color, ..Default::default() });
    assert_eq!(rig.color(&[(model, quad(&at(RED, 0.0))), (model, quad(&at(GREEN, -5.0)))]), RED);
}

#[test]
fn a_target_without_depth_ignores_depth_state() {
    let mut rig = rig_with(&[("never.fofx", "DepthFunc = Never")]);
    let never = rig.load("never.fofx");
    assert_eq!(rig.look(never), BLACK);
    rig.target.depth = None;
    assert_eq!(rig.look(never), [255; 4]);
}

#[test]
fn depth_variants_choose_test_and_write_for_each_draw() {
    let mut rig = rig_with(&[("a.fofx", "DepthFunc = Less\nDepthWrite = False\nDepthVariants = True")]);
    let effect = rig.load("a.fofx");
    use DepthVariant::*;
    let drawn = [FromEffect, TestWrite, TestNoWrite, NoTestWrite, NoTestNoWrite]
        .map(|it| tests_and_writes(&mut rig, effect, it));
    assert_eq!(drawn, [(true, false), (true, true), (true, false), (false, true), (false, false)]);
}

#[test]
fn without_the_opt_in_only_a_variant_that_equals_the_authored_state_draws() {
    let mut rig = rig_with(&[("always.fofx", "")]);
    let (less, always, corners) = (rig.load("solid.fofx"), rig.load("always.fofx"), cover(RED, 0.0));
    use DepthVariant::*;
    let mut outcomes = |effect| {
        [TestWrite, TestNoWrite, NoTestWrite, NoTestNoWrite]
            .map(|depth| rig.frame(BLACK, &[(effect, with_variant(&corners, Cull::None, depth))]).err())
    };
    let refused = |path: &str, depth| Some(Error::DepthNotBuilt { path: path.into(), pass: 1, depth });
    let [no_write, no_test, neither] = [TestNoWrite, NoTestWrite, NoTestNoWrite].map(|it| refused("solid.fofx", it));
    assert_eq!(outcomes(less), [None, no_write, no_test, neither]);
    assert_eq!(
        outcomes(always),
        [None, refused("always.fofx", TestNoWrite), None, refused("always.fofx", NoTestNoWrite)]
    );
}

#[test]
fn a_draw_that_one_pass_refuses_draws_no_pass() {
    let mut rig = rig_with(&[("a.fofx", "Passes = 2\nDepthWrite_Pass2 = False")]);
    let (effect, corners) = (rig.load("a.fofx"), cover(RED, 0.0));
    let outcome = rig.frame(BLUE, &[(effect, with_variant(&corners, Cull::None, DepthVariant::TestWrite))]);
    assert!(matches!(outcome, Err(Error::DepthNotBuilt { pass: 2, .. })));
    assert_eq!(rig.pixels()[0], BLUE);
}

#[test]
fn culling_needs_the_opt_in_and_takes_anticlockwise_for_the_front() {
    let mut rig = rig_with(&[("a.fofx", "CullVariants = True")]);
    let (effect, anticlockwise) = (rig.load("a.fofx"), cover(RED, 0.0));
    assert_eq!(anticlockwise.map(|it| [it.position[0], it.position[1]])[..3], [[0.0, 0.0], [0.0, 4.0], [4.0, 4.0]]);
    let mut clockwise = anticlockwise;
    clockwise.reverse();
    for (cull, expected) in [(Cull::None, [RED, RED]), (Cull::Back, [RED, BLACK]), (Cull::Front, [BLACK, RED])] {
        let draw = |corners| rig.color(&[(effect, with_variant(corners, cull, DepthVariant::FromEffect))]);
        assert_eq!([&anticlockwise, &clockwise].map(draw), expected, "{cull:?}");
    }

    let solid = rig.load("solid.fofx");
    for cull in [Cull::Back, Cull::Front] {
        let outcome = rig.frame(BLACK, &[(solid, with_variant(&clockwise, cull, DepthVariant::FromEffect))]);
        assert_eq!(outcome, Err(Error::CullNotBuilt { path: "solid.fofx".into(), cull }));
    }
}

#[test]
fn a_shadow_pass_or_any_other_can_be_switched_off_alone() {
    // Three passes add red, green and blue.
    let three = |keys: &str| {
        let own = |(pass, color)| {
            let output = "layout(location = 0) out vec4 FragColor;";
            format!("[FragmentShader Pass{pass}]\n{output}\nvoid main() {{ FragColor = vec4({color}, 1); }}\n")
        };
        let keys = format!("Passes = 3\nBlendFunc = One One\n{keys}");
        model_effect(&keys, "In8") + &[(2, "0, 1, 0"), (3, "0, 0, 1")].map(own).concat()
    };
    let mut rig = Rig::new(&[("shadow.fofx", three("ShadowPass = 2")), ("none.fofx", three(""))]);
    let [shadow, none] = ["shadow.fofx", "none.fofx"].map(|path| rig.runtime.load_effect(Usage::Model, path).unwrap());
    let corners = model_cover(Vertex3D { color: RED, ..Default::default() });
    assert_eq!(rig.color(&[(shadow, quad(&corners))]), [255; 4]);
    assert_eq!(rig.color(&[(shadow, Draw { disable_shadow: true, ..quad(&corners) })]), [255, 0, 255, 255]);
    assert_eq!(rig.color(&[(none, Draw { disable_shadow: true, ..quad(&corners) })]), [255; 4]);
    assert_eq!(rig.color(&[(shadow, Draw { disabled_passes: &[1, 3], ..quad(&corners) })]), GREEN);
}
