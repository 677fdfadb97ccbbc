//! The design's own examples, and a chunk from PlayCanvas's guide, which are kept outside the repository.

use fofx_runtime::glam::Vec4Swizzles;

use crate::screen::{assert_close, distance, engine_effect, flush, scene};
use crate::support::{Project, conformance};

fn examples() -> Project {
    let project = Project::new();
    project.copy_in(&conformance().join("../authoring/Effects"), "Effects");
    project
}

#[test]
#[ignore = "needs the conformance corpus"]
fn the_examples_work_as_written() {
    let project = examples();
    project.ok(&["bake", "--deny-warnings"]).says("4 effects");
    project.ok(&["check", "--deny-warnings"]);
    let text = |name: &str| project.text(format!("Effects/{name}"));
    assert!(text("Dusk.fofx").contains("applyScanlines") && !text("Dusk_Indoors.fofx").contains("applyScanlines"));
    assert!(text("Dusk_Indoors.fofx").contains("0.4 + ScriptValue[0].y"), "a variant keeps the layout");
    assert!(text("Glow_Enemy.fofx").contains("fwidth") && text("Glow_Loot.fofx").contains("fwidth"));

    let setters = text("Glow.fos");
    project.write("fofxd.toml", "profile = \"minimal\"");
    project.ok(&["bake", "--deny-warnings"]);
    assert!(
        text("Glow_Enemy.fofx").contains("Glow_Flat.foimpl") && text("Glow_Loot.fofx").contains("Glow_Flat.foimpl")
    );
    assert_eq!(text("Glow.fos"), setters);
}

#[test]
#[ignore = "needs the conformance corpus"]
fn an_empty_stack_draws_what_the_stock_effect_draws() {
    let stock = crate::support::files_under(&conformance().join("corpus"))
        .into_iter()
        .find(|it| it.0.ends_with("/Flush_Map.fofx"));
    let project =
        crate::baked(&[("Empty.fopost", "[Stack]"), ("Stock.fofx", &String::from_utf8(stock.unwrap().1).unwrap())]);
    assert_eq!(
        flush(&engine_effect(&project, "Empty.fofx")).texels,
        flush(&engine_effect(&project, "Stock.fofx")).texels
    );
}

#[test]
#[ignore = "needs the conformance corpus"]
fn the_guides_chunk_works_with_its_glsl_unchanged() {
    let guide = std::fs::read_to_string(conformance().join("../sources/playcanvas-custom-effects.zh.txt")).unwrap();
    let glsl = &guide[guide.find("uniform float pixelation").unwrap()..];
    let glsl = &glsl[..glsl.find("\n}").unwrap() + 2];
    let chunk = format!(
        "[Chunk]\nId = pixelation\nSlot = LDR\n[Params]\nTilePixels = float 16\nIntensity = float 1\n[Shader]\n{glsl}"
    );
    let stack = "[Stack]\nEffects = pixelation\nLive = pixelation.Intensity";
    let project = crate::baked(&[("Pixelation.fochunk", &*chunk), ("Dots.fopost", stack)]);
    let (mut effect, scene) = (engine_effect(&project, "Dots.fofx"), scene());
    let dots = flush(&effect);
    let (centre, corner) = (8 * 96 + 8, 0);
    assert_eq!((dots.texels[centre].xyz(), dots.texels[corner].xyz().length()), (scene.texels[centre].xyz(), 0.0));
    assert!(distance(&dots, |uv| scene.nearest(uv).xyz()) > 100.0);
    effect.script_values_mut()[0] = -1.0;
    assert_close("at zero", &flush(&effect), |uv| scene.nearest(uv).xyz());
}
