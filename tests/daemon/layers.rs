//! Data flows one way. Cargo cannot hold the modules of one crate to that, so this does.

use std::path::Path;

use crate::support::files_under;

/// Each part, and what it never touches.
const RULES: [(&str, &[&str]); 9] = [
    ("crates/format/src", &["std::fs", "std::io", "glslang", "spirv_cross", "naga", "salsa"]),
    ("src/project", &["glslang", "spirv_cross", "naga", "salsa", "crate::workers", "crate::graph", "crate::publish"]),
    (
        "src/compile",
        &["salsa", "std::fs", "std::process", "crate::workers", "crate::project", "crate::store", "crate::graph"],
    ),
    ("src/workers", &["salsa", "crate::graph", "crate::store", "crate::project"]),
    ("src/store", &["fofx_format", "crate::compile", "crate::workers", "crate::graph"]),
    ("src/graph", &["tokio", "std::fs", "std::net", "fofx_proto", "crate::publish", "crate::session", "workers::Pool"]),
    ("src/publish", &["crate::compile", "crate::workers", "crate::graph", "crate::session", "salsa"]),
    ("src/watch", &["salsa", "crate::graph", "crate::session"]),
    ("src/daemon", &["crate::compile", "crate::workers", "salsa", "crate::cli"]),
];

fn source_of(folder: &str) -> Vec<(String, String)> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    assert!(!files.is_empty(), "there is no {folder}");
    let code = |bytes: Vec<u8>| {
        String::from_utf8(bytes).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")).collect()
    };
    files.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), code(bytes))).collect()
}

#[test]
fn no_part_touches_what_it_must_not() {
    for (folder, forbidden) in RULES {
        for (file, code) in source_of(folder) {
            forbidden.iter().for_each(|name| assert!(!code.contains(name), "{file} uses {name}"));
        }
    }
}

#[test]
fn what_a_game_links_has_no_compiler_and_no_graph() {
    for (name, also_forbidden) in [("client", &["wgpu"][..]), ("runtime", &[])] {
        let manifest =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("crates/{name}/Cargo.toml")))
                .unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        for forbidden in
            ["fofxd", "glslang", "glslang-sys", "spirv-cross2", "salsa", "sled"].iter().chain(also_forbidden)
        {
            assert!(manifest["dependencies"].get(forbidden).is_none(), "{name} depends on {forbidden}");
        }
    }
}
