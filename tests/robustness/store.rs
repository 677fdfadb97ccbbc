//! Whatever is wrong with the store, it is a miss.

use fastrand::Rng;

use crate::harness::{numbered, save_and_wait, size_of};
use crate::support::{Project, effect, files_under};

type Damage = fn(&mut Vec<u8>, &mut Rng);

const DAMAGE: [Damage; 5] = [
    |bytes, _| bytes.clear(),
    |bytes, random| bytes.truncate(random.usize(..=bytes.len())),
    |bytes, random| random.fill(bytes),
    |bytes, _| bytes.fill(0),
    |bytes, random| {
        let used = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        (0..used.min(8)).for_each(|_| bytes[random.usize(..used)] ^= 1 << random.u8(..8));
    },
];

#[test]
fn any_damage_to_any_file_is_a_miss_and_heals() {
    // So small a store has its index saved, and values after that.
    let project = numbered(30);
    project.write("fofxd.toml", "[store]\nsize_mb = 1");
    project.ok(&["bake"]);
    let (clean, sound, mut random) = (project.outputs(), files_under(&project.path(".fofxd/store")), Rng::with_seed(1));
    assert!(sound.contains_key("0/values") && sound.contains_key("0/index/db"), "{:?}", sound.keys());
    let mut misses = 0;
    for (victim, damage) in
        sound.keys().filter(|name| !sound[*name].is_empty()).flat_map(|name| DAMAGE.map(|it| (name, it)))
    {
        project.remove(".fofxd/store");
        for (name, mut bytes) in sound.clone() {
            if name == *victim {
                damage(&mut bytes, &mut random);
            }
            project.write(format!(".fofxd/store/{name}"), bytes);
        }
        for is_healed in [false, true] {
            project.remove("Baking");
            let run = project.ok(&["bake", "--trace", "../trace.json"]);
            assert!(project.outputs() == clean, "{victim}");
            assert_eq!(
                run.stderr.lines().filter(|line| !line.ends_with("effects done")).count(),
                1,
                "{victim}: {run:?}"
            );
            // The closing line would not tell of a flavor that was made again.
            let is_hit = !project.text("../trace.json").contains("\"worker\"");
            assert!(is_hit || !is_healed, "{victim}: {run:?}");
            misses += usize::from(!is_hit);
        }
    }
    assert!(misses >= DAMAGE.len());
}

#[test]
fn a_store_of_another_layout_does_not_keep_the_daemon_from_starting() {
    for planted in [
        "",
        "/0",
        "/0/index",
        "/0/values/x",
        "/0/index/snap.0000000000000060.generating",
        "/0/index/snap.00000000000000FF",
        "/0/index/conf",
        "/4294967295/x",
        "/lock/x",
        "/db",
    ] {
        let project = numbered(1);
        project.write(format!(".fofxd/store{planted}"), "segment_size: 524288\nversion: 0.29\n");
        let status = project.start();
        assert_eq!(status["effects"]["ok"], 1, "{planted}");
        assert!(status["store"]["trouble"].is_null(), "{planted}: {status}");
        assert!(!project.text(".fofxd/daemon.log").contains("panicked"));
    }
}

#[test]
fn the_store_can_be_deleted_or_overwritten_under_the_daemon() {
    let project = numbered(2);
    project.start();
    for (name, bytes) in
        files_under(&project.path(".fofxd/store")).into_iter().filter(|(name, _)| name.ends_with("values"))
    {
        project.write(format!(".fofxd/store/{name}"), &bytes[..bytes.len() / 2]);
    }
    save_and_wait(&project, "E0.fofx", 5);
    project.remove(".fofxd/store");
    save_and_wait(&project, "E0.fofx", 0);
    project.remove("Baking");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn the_store_stays_under_its_cap_and_follows_a_lower_one() {
    let project = Project::with([("fofxd.toml", "[store]\nsize_mb = 2")]);
    let store = project.path(".fofxd/store");
    let fill = |round: u32| {
        (0..60).for_each(|number| project.write(format!("E{number}.fofx"), effect(round * 60 + number)));
        project.ok(&["bake"]);
        size_of(&store)
    };
    let sizes: Vec<u64> = (0..4).map(fill).collect();
    project.start();
    let sizes = [sizes, (4..10).map(fill).collect()].concat();
    assert!(sizes.iter().all(|size| *size <= 2 << 20) && sizes.iter().any(|size| *size > 1 << 20), "{sizes:?}");
    project.write("fofxd.toml", "[store]\nsize_mb = 1");
    project.status();
    assert!(size_of(&store) <= 1 << 20);
    project.assert_outputs_are_clean();
}

#[test]
fn a_warm_bake_equals_a_cold_one_after_each_kind_of_input_changes() {
    let block =
        "layout(set = 0, binding = 2, std140) uniform ScriptValueBuf { vec4 ScriptValue[MAX_SCRIPT_VALUES / 4]; };\n";
    let text = effect(1)
        .replace("[VertexShader]", "[ShaderCommon]\n#define GAIN 1.0\n[VertexShader]")
        .replace("[FragmentShader]\n", &format!("[FragmentShader]\n{block}"))
        .replace("1.5", "GAIN * ScriptValue[0]");
    let project = Project::with([("a.fofx", text)]);
    project.ok(&["bake"]);
    let changes: [&dyn Fn(); 6] = [
        &|| project.edit("a.fofx", "GAIN 1.0", "GAIN 2.0"),
        &|| project.edit("a.fofx", "[Effect]\n", "[Effect]\nVersion = 320\n"),
        &|| project.write("CMakeLists.txt", "SetOption(FO_EFFECT_SCRIPT_VALUES 32)"),
        &|| project.write("Build/CMakeCache.txt", "FO_EFFECT_SCRIPT_VALUES:STRING=64"),
        &|| project.write("fofxd.toml", "[limits]\nFO_EFFECT_SCRIPT_VALUES = 8"),
        &|| project.write("fofxd.toml", "flavors = [\"wgsl\"]"),
    ];
    for (number, change) in changes.iter().enumerate() {
        let before = project.outputs();
        change();
        project.ok(&["bake"]);
        assert!(project.outputs() != before, "change {number}");
        project.assert_outputs_are_clean();
        if number == 2 {
            project.start();
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_killed_daemon_compiled_is_kept_even_behind_a_torn_value() {
    let project = numbered(3);
    project.start();
    crate::harness::process::Process::daemon_of(&project).kill();
    let values = project.read(".fofxd/store/0/values");
    project.write(".fofxd/store/0/values", [&values[..], &values[..100]].concat());
    project.write("New.fofx", effect(50));
    for compiled in ["(1 stage compiled", "(0 stages compiled"] {
        project.remove("Baking");
        project.ok(&["bake"]).says(compiled);
    }
}

/// With the first header spoilt, reading the values from their start would find none.
#[test]
fn a_saved_index_spares_reading_the_values() {
    let project = numbered(30);
    project.write("fofxd.toml", "[store]\nsize_mb = 1");
    project.ok(&["bake"]);
    let mut values = project.read(".fofxd/store/0/values");
    values[0] ^= 1;
    project.write(".fofxd/store/0/values", values);
    project.remove("Baking");
    project.ok(&["bake"]).says("(0 stages compiled");
}
