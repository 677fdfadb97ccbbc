//! Builds the C and C++ programs that link the client.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::Run;

/// Builds the CMake project in `folder` with the system compiler, and gives the build folder.
pub fn cmake_build(folder: &str) -> TempDir {
    // Cargo builds every kind of the client's library for this test, and leaves them beside it.
    let test = std::env::current_exe().unwrap();
    let libraries = format!("-DFOFX_CLIENT_LIBRARY_DIR={}", test.parent().unwrap().display());
    let (source, build) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), tempfile::tempdir().unwrap());
    Run::of(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(build.path()).arg(libraries)).expect(0);
    Run::of(Command::new("cmake").arg("--build").arg(build.path())).expect(0);
    build
}
