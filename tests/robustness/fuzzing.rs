//! A short, seeded run of every fuzz target.

use crate::harness::fuzz::TARGETS;

fn fuzz(name: &str, inputs: usize) {
    let mut step = TARGETS.iter().find(|(target, _)| *target == name).unwrap().1();
    let (mut random, mut done) = (fastrand::Rng::with_seed(1), 0);
    while done < inputs {
        done += step(&mut random);
    }
}

#[test]
fn effects() {
    fuzz("effect parser", 5000);
}

#[test]
fn authoring_files() {
    [".fochunk", ".fopost", ".fodef", ".foimpl"].into_iter().for_each(|kind| fuzz(kind, 100));
}

#[test]
fn a_function_with_no_return_type_is_reported_at_its_name() {
    let text = "[Chunk]\nId = a\nSlot = HDR\n[Shader]\napplyA(vec3 color, vec2 uv) { return color; }\n";
    let faults = fofx_authoring::post::Chunk::parse(fofx_authoring::SourceFile::new("a.fochunk", text)).faults;
    assert_eq!(Some(faults[0].diagnostic.span.start as usize), text.find("applyA"));
}

#[test]
fn sources_through_the_compilers() {
    fuzz("sources through the compilers", 300);
}

#[test]
fn configuration_files() {
    ["fofxd.toml", ".fomain", "CMake"].into_iter().for_each(|kind| fuzz(kind, 150));
}

#[test]
fn ledger() {
    fuzz("ledger", 60);
}

#[test]
fn wire() {
    fuzz("wire decoder", 10_000);
    fuzz("daemon's socket", 1000);
}
