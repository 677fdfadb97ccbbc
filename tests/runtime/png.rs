//! `fofxd preview --png`.

use std::collections::HashMap;
use std::fs;

use fofx_runtime::{Baked, Limits};
use image::{RgbImage, Rgba, RgbaImage};

use crate::rig::*;

#[track_caller]
fn png(project: &Project, arguments: &[&str]) -> RgbImage {
    project.ok(&[&["preview", "--png", "out.png"], arguments].concat());
    image::open(project.path("out.png")).unwrap().into_rgb8()
}

/// The exit status and the message of a run that must write nothing.
#[track_caller]
fn refusal(project: &Project, arguments: &[&str], environment: &[(&str, &str)]) -> (i32, String) {
    let mut command = project.command(&[&["preview"], arguments].concat());
    let run = Run::of(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").envs(environment.iter().copied()));
    assert!(!project.path("never.png").exists());
    (run.code, run.stderr)
}

fn screen_effect(inputs: &[&str], expression: &str) -> String {
    effect("DepthWrite = False", &[&["CameraBuf"], inputs].concat(), &format!("ChunkScreenAnchor.x + {expression}"))
}

fn share_that_differs(left: &RgbImage, right: &RgbImage) -> f64 {
    let differs =
        |(left, right): &(&image::Rgb<u8>, &image::Rgb<u8>)| (0..3).any(|at| left[at].abs_diff(right[at]) > 8);
    left.pixels().zip(right.pixels()).filter(differs).count() as f64 / left.pixels().len() as f64
}

#[test]
fn the_same_options_give_the_same_bytes_and_leave_no_daemon_or_outputs() {
    let text = screen_effect(&["TimeBuf", "RandomValueBuf"], "vec4(GameTime.x / 10.0, RandomValue.xy, 1.0)");
    let project = project_of(&[("Мои эффекты/a b.fofx", text)]);
    let bytes = |arguments: &[&str]| {
        let corner = png(&project, &[&["Мои эффекты/a b.fofx"], arguments].concat())[(0, 0)];
        (corner[0], fs::read(project.path("out.png")).unwrap())
    };
    let (first, again, later) = (bytes(&[]), bytes(&[]), bytes(&["--time", "8194"]));
    assert!(first == again && later == bytes(&["--time", "8194"]));
    assert_eq!((first.0, later.0), (0, 51));
    assert_eq!(project.run(&["status"]).code, 3);
    assert!(!project.path("Baking").exists());
}

#[test]
fn options_set_values_passes_textures_and_the_scene() {
    let sum = "texture(MainTex, Uv) + texture(IndoorMaskTex, Uv) * ScriptValue[1].y + vec4(ScriptValue[0].xyz, 0.0)";
    let project = project_of(&[("a.fofx", screen_effect(&["MainTex", "IndoorMaskTex", "ScriptValueBuf"], sum))]);
    RgbaImage::from_fn(3, 2, |x, y| Rgba([x as u8, y as u8, 0, 255])).save(project.path("x=y.png")).unwrap();
    RgbaImage::from_pixel(1, 1, Rgba([0, 0, 9, 0])).save(project.path("mask.png")).unwrap();

    let textures = ["a.fofx", "--texture", "x=y.png", "--texture", "IndoorMaskTex=mask.png"];
    let picture = png(&project, &[&textures[..], &["--set", "0=0.2,0.4", "--set", "5=1"]].concat());
    assert_eq!((picture.dimensions(), picture[(2, 1)].0), ((3, 2), [53, 103, 9]));
    assert!(png(&project, &["a.fofx", "--skip-pass", "1"]).iter().all(|&byte| byte == 0));
    assert!(share_that_differs(&png(&project, &["a.fofx"]), &png(&project, &["a.fofx", "--scene", "sprites"])) > 0.1);
}

#[test]
fn each_bad_option_gets_a_message_that_names_the_cause() {
    let project = project_of(&[("a.fofx", scripted()), ("broken.fofx", plain("").replace("= Color", "= Colour"))]);
    RgbaImage::new(1, 1).save(project.path("dot.png")).unwrap();
    RgbaImage::new(70_000, 1).save(project.path("wide.png")).unwrap();
    let cases: [(&[&str], i32, &str); 14] = [
        (&["broken.fofx"], 1, "broken.fofx:15"),
        (&["absent.fofx"], 2, "absent.fofx"),
        (&["a.fofx", "--texture", "absent.png"], 2, "cannot read absent.png"),
        (&["a.fofx", "--texture", "a.fofx"], 2, "must be a PNG"),
        (&["a.fofx", "--texture", "wide.png"], 2, "70000 by 1"),
        (&["a.fofx", "--texture", "MainTxe=dot.png"], 2, "`MainTxe`, which the effect does not read"),
        (&["a.fofx", "--set", "15=1,2"], 2, "script value 16: the effect has 16"),
        (&["a.fofx", "--set", "Glow=1"], 2, "no live parameter `Glow`"),
        (&["a.fofx", "--set", "0=nan"], 2, "not a number"),
        (&["a.fofx", "--set", "0"], 2, "NAME=NUMBER"),
        (&["a.fofx", "--skip-pass", "2"], 2, "no pass 2"),
        (&["a.fofx", "--scene", "model"], 2, "the model scene"),
        (&["a.fofx", "--time=-1"], 2, "seconds"),
        (&["a.fofx", "--time", "inf"], 2, "seconds"),
    ];
    for (arguments, status, cause) in cases {
        let found = refusal(&project, &[arguments, &["--png", "never.png"]].concat(), &[]);
        assert!(found.0 == status && found.1.contains(cause), "{arguments:?}: {found:?}");
    }
    assert!(refusal(&project, &["a.fofx", "--png", "absent/a.png"], &[]).1.contains("cannot write absent/a.png"));
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_or_a_display_the_message_says_what_to_do_and_baking_still_works() {
    let project = project_of(&[("a.fofx", plain(""))]);
    let no_driver = [("VK_DRIVER_FILES", "absent.json"), ("VK_ICD_FILENAMES", "absent.json")];
    let (status, message) = refusal(&project, &["a.fofx", "--png", "never.png"], &no_driver);
    assert!(status == 2 && message.contains("mesa-vulkan-drivers"), "{message}");
    let (status, message) = refusal(&project, &["a.fofx"], &[]);
    assert!(status == 2 && message.contains("--png"), "{message}");
    assert_eq!(project.run(&["status"]).code, 3);

    // The loader names each library that is opened, at start-up or later.
    let bake =
        project.command(&["bake", "--flavors", "wgsl"]).envs(no_driver).env("LD_DEBUG", "files").output().unwrap();
    let libraries = String::from_utf8_lossy(&bake.stderr);
    assert!(bake.status.success() && libraries.contains("libc.so"));
    assert!(!["libvulkan", "libX", "libxcb", "libEGL", "libGL"].iter().any(|name| libraries.contains(name)));
}

#[test]
#[ignore = "needs the conformance corpus"]
fn corpus_effects_all_show_something_and_those_that_differ_look_different() {
    let (project, paths) = corpus_project();
    let pictures: Vec<_> = paths.iter().map(|path| png(&project, &[path])).collect();
    let folders = bake(&project, "wgsl");
    let baked = |path: &String| Baked::load(&folders, path, Limits::default()).unwrap();
    let code: HashMap<_, _> = paths.iter().map(|path| (path, (baked(path).state, baked(path).passes))).collect();
    let mut alike = 0;
    for (index, (path, picture)) in paths.iter().zip(&pictures).enumerate() {
        // The commonest colour, which is all there is of a blank picture.
        let mut counts = HashMap::new();
        picture.pixels().for_each(|pixel| *counts.entry(pixel.0).or_insert(0) += 1);
        assert!(*counts.values().max().unwrap() < picture.pixels().len() * 95 / 100, "{path}");
        assert!(!counts.contains_key(&[255, 0, 255]), "{path} shows the placeholder");
        for (other, other_picture) in paths.iter().zip(&pictures).take(index) {
            let share = share_that_differs(picture, other_picture);
            alike += usize::from(code[path] == code[other]);
            assert!(code[path] == code[other] || share > 0.005, "{path} and {other} differ in {share} of their pixels");
        }
    }
    assert_eq!(alike, 2, "only Font and Interface, and Flush_Primitive and Primitive_Default, have the same code");
}
