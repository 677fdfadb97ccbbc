//! Names this build by its sources. The name is part of every cache key, so no change to a compiler's options, a check
//! or a stored type can meet an artifact from before it. It also has the linker redirect one of glslang's calls.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = blake3::Hasher::new();
    // In a package the other crates are absent, and the versions in Cargo.toml stand for them.
    let roots = ["Cargo.toml", "src", "crates/format/src", "crates/authoring/src"];
    for root in roots.into_iter().filter(|root| std::path::Path::new(root).exists()) {
        println!("cargo::rerun-if-changed={root}");
        for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(&std::fs::read(entry.path())?);
            }
        }
    }
    println!("cargo::rustc-env=FOFXD_SOURCE_HASH={}", &hasher.finalize().to_hex()[..16]);
    // See `src/compile/glslang/tables.rs`.
    if std::env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg=-Wl,--wrap=_ZN7glslang10TPpContext8setInputERNS_13TInputScannerEb");
    }
    Ok(())
}
