use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/c_api/mod.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let header = root.join("include/fofx_client.h");
    if std::env::var_os("FOFX_UPDATE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    let kept = std::fs::read_to_string(header).unwrap().replace("\r\n", "\n");
    assert!(kept.as_bytes() == generated, "the header is stale: run this test with FOFX_UPDATE_HEADER=1");
}
