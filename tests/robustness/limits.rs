//! Input that is too large, too slow or half typed fails its own effect, and nothing else.

use std::io::Write;

use fofx_proto::server_message::Kind;

use crate::harness::{Wire, effect_with_main, endless_effect, examples, numbered, save_and_wait, zip_of};
use crate::support::{Project, effect, wait_for};

const MIB: usize = 1 << 20;

fn errors(project: &Project) -> Vec<(String, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let diagnostics = project.diagnostics();
    diagnostics.iter().filter(|it| it["severity"] == "error").map(|it| (text(&it["file"]), text(&it["code"]))).collect()
}

#[test]
fn the_limit_on_a_files_size_is_exact_and_a_huge_file_is_not_read() {
    let padded = |len: usize| effect(0) + &"\n".repeat(len - effect(0).len());
    let project = Project::with([("At.fofx", padded(MIB)), ("Over.fofx", padded(MIB + 1))]);
    std::fs::File::create(project.path("Huge.fofx"))
        .unwrap()
        .set_len(if cfg!(unix) { 1 << 40 } else { 1 << 28 })
        .unwrap();
    project.run(&["bake"]).expect(1).says("larger than the limit of 1 MiB").says("Failed 2 of 3");
    assert!(project.path("Baking/At.fofx").exists());
}

#[test]
fn oversized_archives_and_configuration_files_are_refused() {
    let project = Project::with([("fofxd.toml", "[[pack]]\nname = 'Core'\narchives = ['Pack.zip']")]);
    project.write(
        "Pack.zip",
        zip_of([("Big.fofx".to_owned(), vec![b' '; 4 * MIB]), ("Good.fofx".to_owned(), effect(0).into())]),
    );
    project.run(&["bake"]).expect(1).says("larger than the limit").says("Failed 1 of 2");
    let blank = vec![b' '; MIB];
    project.write("Pack.zip", zip_of((0..260).map(|number| (format!("{number}.fofx"), &blank))));
    project.run(&["bake"]).expect(2).says("unpack to more than 256 MiB");
    project.write("fofxd.toml", " ".repeat(16 * MIB + 1));
    project.run(&["bake"]).expect(2).says("fofxd.toml: it is larger than the limit of 16 MiB");
}

#[test]
fn an_endless_compile_fails_its_effect_alone() {
    let project = numbered(2);
    project.write("Endless.fofx", endless_effect(0));
    project.write("fofxd.toml", "[compile]\nseconds = 2");
    project.run(&["bake"]).expect(1).says("Endless.fofx").says("took more than 2 s").says("Failed 1 of 3");
}

#[test]
fn a_compile_that_floods_memory_fails_its_effect_alone() {
    let project = numbered(2);
    let macros: String = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    project.write("Flood.fofx", effect_with_main(&format!("#define M0 Result += vec4(Uv, Uv);\n{macros}"), "M39"));
    project.write("fofxd.toml", "[compile]\nseconds = 60\nmemory_mb = 120");
    project.run(&["bake"]).expect(1).says("Flood.fofx").says("took more than 120 MB").says("Failed 1 of 3");
}

/// The limit is an hour, so a save that waited for any of the endless compiles would never arrive.
#[test]
fn edits_do_not_wait_for_endless_compiles() {
    let project = numbered(1);
    project.write("fofxd.toml", "[compile]\nseconds = 3600");
    project.start();
    let mut wire = Wire::subscribe(&project);
    let endless = std::thread::available_parallelism().unwrap().get() as u32 + 7;
    (0..endless).for_each(|variant| project.write(format!("Endless{variant}.fofx"), endless_effect(variant)));
    // A save among many others would count as part of a checkout.
    project.ok(&["status"]);
    for gain in 1..6 {
        save_and_wait(&project, "E0.fofx", gain);
        wire.until_holding(&effect(gain));
    }
}

#[test]
fn input_that_crashed_other_compilers_bakes_or_is_named() {
    let sum = |terms: usize| effect_with_main("", &format!("Result = vec4(Uv.x{});", " + Uv.y".repeat(terms)));
    let branches: String = (0..5000).map(|n| format!("if (Uv.x < {n}.0) Result = vec4({n}.0); else\n")).collect();
    let members: String = (0..300).map(|n| format!("vec4 LongMemberName{n};")).collect();
    let block = format!("layout(set = 0, binding = 2, std140) uniform Big {{ {members} }} big;");
    let nested = |open: &str, close: &str, inner: &str| open.repeat(100_000) + inner + &close.repeat(100_000);
    let project = Project::with([
        ("Sum.fofx", sum(20_000)),
        ("LongSum.fofx", sum(140_000)),
        ("Chain.fofx", effect_with_main("", &format!("{branches} Result = vec4(0.0);"))),
        ("Member.fofx", effect_with_main(&block, "Result = big.Misspelt;")),
        ("Parentheses.fofx", effect_with_main("", &format!("Result = vec4({});", nested("(", ")", "1.0")))),
        ("Blocks.fofx", effect_with_main("", &nested("{", "}", "Result = vec4(1.0);"))),
        ("Transform.fofx", effect(0).replace("ProjMatrix * vec4(InPosition, 1.0)", "ftransform()")),
        ("Keys.fofx", format!("[Effect]\n{}", "Key = 1\n".repeat(120_000))),
        ("Sections.fofx", "[VertexShader]\n".repeat(60_000)),
        ("Nested.fopost", "[".repeat(MIB)),
        ("Nested.fochunk", format!("[Chunk]\nId = nested\nSlot = HDR\n[Shader]\n{}", nested("{(", ")}", ""))),
        ("fofxd.toml", "[compile]\nseconds = 2".to_owned()),
    ]);
    let pid = project.start()["pid"].clone();
    let status = project.status();
    for name in ["Sum", "LongSum", "Chain", "Member", "Parentheses", "Blocks", "Transform", "Keys", "Sections"] {
        let file = format!("{name}.fofx");
        let is_named =
            status["diagnostics"].as_array().unwrap().iter().any(|it| it["file"] == *file && it["severity"] == "error");
        assert_ne!(is_named, project.path("Baking").join(&file).exists(), "{file}");
    }
    save_and_wait(&project, "Other.fofx", 1);
    assert_eq!(project.status()["pid"], pid);
}

#[test]
fn every_prefix_of_every_example_bakes_or_gets_an_error_with_a_place() {
    const AT_ONCE: usize = 250;
    let project = Project::with([("fofxd.toml", "flavors = [\"glsl\"]")]);
    let pid = project.start()["pid"].clone();
    let texts = examples("fofx");
    let prefixes: Vec<&[u8]> = texts.values().flat_map(|text| (0..=text.len()).map(|len| &text[..len])).collect();
    for batch in prefixes.chunks(AT_ONCE) {
        (0..).zip(batch).for_each(|(slot, prefix)| project.write(format!("{slot}.fofx"), prefix));
        let errors = errors(&project);
        assert!(!errors.iter().any(|(_, code)| code.starts_with("compiler-")), "{errors:?}");
        for (slot, prefix) in (0..).zip(batch) {
            let name = format!("{slot}.fofx");
            let is_baked = std::fs::read(project.path("Baking").join(&name)).is_ok_and(|copy| copy == *prefix);
            assert_ne!(is_baked, errors.iter().any(|(file, _)| *file == name), "{}", prefix.escape_ascii());
        }
    }
    assert_eq!(project.status()["pid"], pid);
}

#[test]
fn an_oversized_message_is_refused_before_it_is_read() {
    let project = numbered(1);
    project.start();
    let mut wire = Wire::connect(&project);
    wire.0.write_all(&(fofx_proto::frame::MAX_CLIENT_MESSAGE as u32 + 1).to_le_bytes()).unwrap();
    assert!(matches!(wire.next(), Kind::Refused(refused) if refused.reason.contains("too big")));
    // One that stops in the middle of a message holds up nobody.
    let mut stalled = Wire::connect(&project);
    stalled.0.write_all(b"\xff\x00\x00\x00half").unwrap();
    save_and_wait(&project, "E0.fofx", 1);
    project.ok(&["status"]);
}

/// Small jobs of a backlog go to a worker together.
#[test]
fn a_fault_of_one_compile_in_a_backlog_neither_fails_nor_stalls_its_neighbours() {
    for (effects, endless) in [(60, &["E30a.fofx"][..]), (120, &["E30a.fofx", "E31a.fofx", "E75a.fofx"])] {
        let project = numbered(effects);
        (0..).zip(endless).for_each(|(variant, name)| project.write(name, endless_effect(variant)));
        project.write("fofxd.toml", "[compile]\nseconds = 2");
        // The daemon is asked, so that a stall fails this test and does not hang it.
        project.ok(&["start"]);
        wait_for("the backlog", || project.run(&["status", "--json"]).stdout.contains("\"pending\":0"));
        let expected: Vec<_> = endless.iter().map(|file| (file.to_string(), "compiler-limit".to_owned())).collect();
        assert_eq!(errors(&project), expected);
    }
}
