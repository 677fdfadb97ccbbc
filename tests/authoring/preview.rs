//! `fofxd preview` on stacks and definitions.

use image::{Rgb, RgbImage};

use crate::support::{Project, Run};
use crate::{example, project};

fn picture(project: &Project, args: &[&str]) -> RgbImage {
    project.ok(&[&["preview", "--png", "out.png"], args].concat());
    image::open(project.path("out.png")).unwrap().into_rgb8()
}

#[test]
fn a_stack_is_drawn_over_a_texture_with_its_parameters_and_views() {
    let stack = |target: &str| {
        format!("[Stack]\nTarget = {target}\nEffects = vignette\nLive = vignette.Intensity vignette.Color")
    };
    let project = project(&[("E.fopost", stack("Engine")), ("R.fopost", stack("Runtime"))]);
    RgbImage::from_pixel(64, 64, Rgb([255, 0, 0])).save(project.path("red.png")).unwrap();
    for name in ["E", "R"] {
        let ends = |file: &str| {
            let set = ["--set", "vignette.Intensity=1", "--set", "vignette.Color=0,0,1"];
            let picture =
                picture(&project, &[&[&*format!("{name}.{file}"), "--texture", "red.png"][..], &set].concat());
            [picture[(0, 0)].0, picture[(picture.width() / 2, picture.height() / 2)].0]
        };
        assert_eq!(ends("fopost"), [[0, 0, 255], [255, 0, 0]], "{name}");
        assert_eq!(ends("debug.vignette.fofx"), [[0; 3], [255; 3]], "{name}");
    }
    project.write("fofxd.toml", "");
    project.rename("E.fopost", "sub/E.fopost");
    Run::of(
        project.command(&["preview", "E.debug.vignette.fofx", "--png", "out.png"]).current_dir(project.path("sub")),
    )
    .expect(0);
    assert!(!project.path("sub/E.fofx").exists() && !project.path("E.fofx").exists(), "a picture writes nothing else");
}

#[test]
fn a_material_looks_the_same_for_the_engine_and_in_our_runtime() {
    let project = project(&example("bump"));
    let lit = ["--set", "LightDirection=1,0,0.2"];
    let (authored, engine) = (picture(&project, &["Bump.fodef"]), picture(&project, &["Bump.fodef", lit[0], lit[1]]));
    project.edit("Bump.fodef", "Usage", "Target = Runtime\nUsage");
    let ours = picture(&project, &["BumpPlain.foimpl", lit[0], lit[1]]);
    let differing = |a: &RgbImage, b: &RgbImage| a.iter().zip(b.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
    assert!(differing(&engine, &authored) > 10_000);
    assert!(differing(&engine, &ours) < 300, "{}", differing(&engine, &ours));
}
