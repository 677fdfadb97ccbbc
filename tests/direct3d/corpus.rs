//! The engine's stock effects, and a game's.

use std::collections::HashMap;

use crate::bytecode::{chunk, chunks, disassemble};
use crate::routes::{Pass, differing};
use crate::support::{Project, conformance};
use crate::{LEVEL_NINE, VENDORED, drawing, pass};

fn stock(settings: &[(&str, &str)]) -> Project {
    let project = Project::with(settings.iter().copied());
    project.copy_in(&conformance().join("corpus/engine"), "");
    project
}

fn passes(project: &Project) -> Vec<(Pass, String)> {
    let names = project.outputs().into_keys().filter_map(|file| Some(file.strip_suffix("-info")?.to_owned()));
    names.map(|name| (pass(project, &name), name)).collect()
}

#[test]
#[ignore = "needs the conformance corpus"]
fn the_stock_stages_disassemble_and_draw_what_their_spirv_draws() {
    let project = stock(&[VENDORED]);
    project.ok(&["bake", "--deny-warnings"]);
    let passes = passes(&project);
    assert_eq!(2 * passes.len(), 64);
    for (pass, name) in HashMap::<_, _>::from_iter(passes) {
        for (container, profile) in pass.dxbc.iter().zip(["vs_4_0", "ps_4_0"]) {
            assert!(disassemble("dxbc-tpf", container).starts_with(profile), "{name}");
            assert_eq!(
                Vec::from_iter(chunks(container).iter().map(|it| it.0)),
                ["ISGN", "OSGN", "RDEF", "SHDR", "STAT"]
            );
        }
        assert_eq!(differing(&pass.native(), &pass.model_four()), 0, "{name}");
    }
}

#[test]
#[ignore = "needs the conformance corpus"]
fn every_stock_effect_but_one_fits_level_nine_and_draws_the_same() {
    let project = stock(&[VENDORED, LEVEL_NINE]);
    let run = project.run(&["bake", "--message-format", "json"]).expect(1);
    let fault: serde_json::Value = serde_json::from_str(&run.stdout).expect("one diagnostic");
    let file = "Core/Effects/MapSprite_Contour_2px.fofx";
    assert_eq!((fault["code"].as_str(), fault["file"].as_str()), (Some("level-nine"), Some(file)));
    assert!(fault["message"].as_str().unwrap().contains("it uses `textureSize`"), "{fault}");
    let line = fault["line"].as_u64().unwrap() as usize;
    assert!(project.text(file).lines().nth(line - 1).unwrap().contains("textureSize("));

    let (models, others): (Vec<_>, Vec<_>) = passes(&project).into_iter().partition(|(_, name)| name.contains("3D"));
    assert_eq!((models.len(), others.len()), (4, 27));
    assert!(models.iter().flat_map(|(pass, _)| &pass.dxbc).all(|container| chunk(container, "Aon9").is_none()));
    for (pass, name) in HashMap::<_, _>::from_iter(others) {
        assert_eq!(differing(&pass.native(), &pass.level_nine([0.0; 2])), 0, "{name}");
    }
}

#[test]
#[ignore = "needs the conformance corpus"]
fn the_effect_that_hangs_the_engines_baker_bakes_and_draws_the_same() {
    let path = conformance().join("corpus/tla/FOnline/Effects/MapSprite_Contour_1px.fofx");
    drawing::assert_all_routes_agree(&crate::bake(&std::fs::read_to_string(path).unwrap()), "the game's contour");
}
