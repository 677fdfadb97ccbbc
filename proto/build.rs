fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=fofxd.proto");
    let schema = protox::compile(["fofxd.proto"], ["."])?;
    Ok(prost_build::Config::new().bytes(["."]).compile_fds(schema)?)
}
