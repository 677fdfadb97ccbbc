use fofx_runtime::*;

use crate::rig::*;

/// 0.8, 0.4, 0.2 and 0.6.
const SOURCE: [u8; 4] = [204, 102, 51, 153];
/// 0.2, 0.6, 1.0 and 0.8.
const BACKGROUND: [u8; 4] = [51, 153, 255, 204];

fn check(cases: &[(String, [u8; 4])]) {
    let effects: Vec<_> = cases.iter().enumerate().map(|(at, (keys, _))| (format!("{at}.fofx"), plain(keys))).collect();
    let mut rig = Rig::new(&effects);
    for ((path, _), (keys, expected)) in effects.iter().zip(cases) {
        let effect = rig.load(path);
        assert_near(rig.frame(BACKGROUND, &[(effect, quad(&cover(SOURCE, 0.0)))]).unwrap()[0], *expected, keys);
    }
}

#[test]
fn each_factor_scales_the_source_and_the_destination() {
    // The factor's value, then the source times it, then the background times it.
    let factors = [
        ("Zero", [0, 0, 0, 0], [0, 0, 0, 0]),
        ("One", SOURCE, BACKGROUND),
        ("SrcColor", [163, 41, 10, 92], [41, 61, 51, 122]), // 0.8 0.4 0.2 0.6
        ("InvSrcColor", [41, 61, 41, 61], [10, 92, 204, 82]), // 0.2 0.6 0.8 0.4
        ("DstColor", [41, 61, 51, 122], [10, 92, 255, 163]), // 0.2 0.6 1.0 0.8
        ("InvDstColor", [163, 41, 0, 31], [41, 61, 0, 41]), // 0.8 0.4 0.0 0.2
        ("SrcAlpha", [122, 61, 31, 92], [31, 92, 153, 122]), // 0.6
        ("InvSrcAlpha", [82, 41, 20, 61], [20, 61, 102, 82]), // 0.4
        ("DstAlpha", [163, 82, 41, 122], [41, 122, 204, 163]), // 0.8
        ("InvDstAlpha", [41, 20, 10, 31], [10, 31, 51, 41]), // 0.2
        ("ConstantColor", [0, 0, 0, 0], [0, 0, 0, 0]),
        ("InvConstantColor", SOURCE, BACKGROUND),
        ("SrcAlphaSaturate", [41, 20, 10, 153], [10, 31, 51, 204]), // min(0.6, 1 - 0.8), and 1 for alpha
    ];
    let both = |(name, source, background)| {
        [(format!("BlendFunc = {name} Zero"), source), (format!("BlendFunc = Zero {name}"), background)]
    };
    check(factors.map(both).as_flattened());
}

#[test]
fn each_equation_combines_the_two_terms() {
    // By default the terms are 122.4, 61.2, 30.6, 91.8 and 20.4, 61.2, 102, 81.6. Min and Max ignore the factors.
    let cases = [
        ("", [143, 122, 133, 173]),
        ("BlendEquation = FuncSubtract", [102, 0, 0, 10]),
        ("BlendEquation = FuncReverseSubtract", [0, 0, 71, 0]),
        ("BlendEquation = Max", [204, 153, 255, 204]),
        ("BlendEquation = Min", [51, 102, 51, 153]),
    ];
    check(&cases.map(|(keys, color)| (keys.to_owned(), color)));
}

#[test]
fn passes_draw_in_order_with_their_own_state() {
    // The source squared, and the source less itself.
    let cases = [
        ("Passes = 2\nBlendFunc = One Zero\nBlendFunc_Pass2 = DstColor Zero", [163, 41, 10, 92]),
        ("Passes = 2\nBlendFunc_Pass1 = One Zero\nBlendFunc = One One\nBlendEquation_Pass2 = FuncSubtract", [0; 4]),
    ];
    check(&cases.map(|(keys, color)| (keys.to_owned(), color)));
}

#[test]
fn a_draw_can_switch_blending_off() {
    let mut rig = Rig::new(&[("a.fofx", plain(""))]);
    let (effect, corners) = (rig.load("a.fofx"), cover(SOURCE, 0.0));
    let draw = Draw { variant: Variant { disable_blending: true, ..Default::default() }, ..quad(&corners) };
    assert_eq!(rig.frame(BACKGROUND, &[(effect, draw)]).unwrap()[0], SOURCE);
}
