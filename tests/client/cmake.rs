//! Builds the C and C++ programs that link the client.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::Run;

/// Builds the CMake project in `folder` with the system compiler, and gives the build folder.
pub fn cmake_build(folder: &str) -> TempDir {
    // Where cargo leaves the libraries that it made for this test is its own affair, so they are built as a game builds them.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("client");
    let arguments = ["build", "--release", "--locked", "--package", "fofx-client", "--target-dir"];
    Run::of(Command::new(env!("CARGO")).args(arguments).arg(&target)).expect(0);
    let libraries = format!("-DFOFX_CLIENT_LIBRARY_DIR={}", target.join("release").display());
    let (source, build) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), tempfile::tempdir().unwrap());
    Run::of(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(build.path()).arg(libraries)).expect(0);
    Run::of(Command::new("cmake").arg("--build").arg(build.path())).expect(0);
    build
}
