use crate::*;

fn limit(project: &Project, name: &str) -> String {
    let status = project.status();
    let limit = status["limits"].as_array().unwrap().iter().find(|limit| limit["name"] == name).unwrap();
    format!("{} {}", limit["value"].as_str().unwrap(), limit["origin"].as_str().unwrap())
}

#[test]
fn each_limit_comes_from_the_first_place_that_sets_it() {
    let project = game();
    let block = "layout(set = 0, binding = 1, std140) uniform ScriptValueBuf { vec4 Values[MAX_SCRIPT_VALUES / 4]; };\nlayout(set = 1";
    project.write("Game/Values.fofx", effect(1).replace("layout(set = 1", block).replace("1.5", "Values[0]"));
    project.start();
    let expect = |origin: &str, vectors: u32| {
        assert_eq!(limit(&project, "FO_EFFECT_SCRIPT_VALUES"), origin);
        assert!(project.text("Out/Game/Values.fofx-1-frag-glsl").contains(&format!("Values[{vectors}]")));
    };
    expect("16 default", 4);
    project.write(
        "CMakeLists.txt",
        "SetOptionValues(\n  FO_DEV_NAME \"G\"\n  FO_EFFECT_SCRIPT_VALUES 20)\nSetOption(FO_MODEL_MAX_BONES 60)",
    );
    expect("20 CMakeLists.txt:3:27", 5);
    project.write("Build/Auto/CMakeCache.txt", "//Help\nFO_EFFECT_SCRIPT_VALUES:STRING=24\n");
    expect("24 Build/Auto/CMakeCache.txt:2:32", 6);
    project.write("fofxd.toml", "[limits]\nFO_EFFECT_SCRIPT_VALUES = 28");
    expect("28 fofxd.toml:2:27", 7);
    assert_eq!(limit(&project, "FO_MODEL_MAX_BONES"), "60 CMakeLists.txt:4:30");
    project.ok(&["status"]).says("FO_EFFECT_SCRIPT_VALUES = 28 fofxd.toml:2:27");
    project.remove("fofxd.toml");
    expect("24 Build/Auto/CMakeCache.txt:2:32", 6);
    project.remove("Build");
    expect("20 CMakeLists.txt:3:27", 5);
}

#[test]
fn a_change_rebuilds_only_what_it_affects() {
    let project = game();
    let totals = |project: &Project| {
        ["stages_compiled", "flavors_built", "files_written"].map(|it| project.status()["totals"][it].as_u64().unwrap())
    };
    project.start();
    assert_eq!(totals(&project), [2, 10, 16]);
    // Neither of these is in a stage's text with 3D off.
    project.write("CMakeLists.txt", "SetOption(FO_EFFECT_MAX_PASSES 8)\nSetOption(FO_MODEL_MAX_BONES 60)");
    assert_eq!(totals(&project), [2, 10, 16]);
    // This one is, but the code comes out the same.
    project.write("CMakeLists.txt", "SetOption(FO_EFFECT_SCRIPT_VALUES 32)");
    assert_eq!(totals(&project), [4, 10, 16]);
}

#[test]
fn the_3d_switch_decides_which_effects_exist() {
    let project = game();
    project.write("Game/3D_Model.fofx", effect(2));
    project.start();
    assert_eq!((limit(&project, "FO_ENABLE_3D"), baked(&project).len()), ("false default".into(), 1));
    project.write("CMakeCache.txt", "FO_ENABLE_3D:BOOL=ON\nFO_FORCE_ENABLE_3D:STRING=\n");
    assert_eq!((limit(&project, "FO_ENABLE_3D"), baked(&project).len()), ("true CMakeCache.txt:1:19".into(), 2));
    project.edit("CMakeCache.txt", "STRING=", "STRING=OFF");
    assert_eq!((limit(&project, "FO_ENABLE_3D"), baked(&project).len()), ("false CMakeCache.txt:2:27".into(), 1));
}

#[test]
fn a_bad_limit_names_its_line() {
    for (file, text, message) in [
        (
            "fofxd.toml",
            "[limits]\nFO_EFFECT_SCRIPT_VALUES = 18",
            "fofxd.toml:2:27: FO_EFFECT_SCRIPT_VALUES must be a number from 4 to 65536 that is divisible by 4",
        ),
        (
            "CMakeLists.txt",
            "SetOption(FO_EFFECT_MAX_PASSES 0)",
            "CMakeLists.txt:1:32: FO_EFFECT_MAX_PASSES must be a number from 1",
        ),
        ("CMakeLists.txt", "SetOption(FO_ENABLE_3D ${WITH_3D})", "set it under [limits] in fofxd.toml"),
    ] {
        let project = game();
        project.write(file, text);
        project.run(&["bake"]).expect(2).says(message);
    }
}
