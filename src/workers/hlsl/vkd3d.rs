//! `vkd3d-compiler`, as a child process.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use fofx_format::StageKind;
use serde::{Deserialize, Serialize};

use crate::compile::direct3d::{HlslFault, Target};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vkd3d {
    /// Not a `PathBuf`, which cannot be serialised unless it is UTF-8.
    program: OsString,
    version: String,
}

impl Vkd3d {
    pub fn at(program: &Path) -> Result<Vkd3d, String> {
        let output = Command::new(program).arg("--version").stdin(Stdio::null()).output();
        let output = output.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        Ok(Vkd3d { program: program.into(), version: String::from_utf8_lossy(&output.stdout).trim().to_owned() })
    }

    pub fn compile(&self, hlsl: &str, stage: StageKind, target: Target) -> Result<Vec<u8>, HlslFault> {
        let program = Path::new(&self.program).display();
        let output = self.run(hlsl, stage, target);
        let output = output.map_err(|error| HlslFault::crash(format!("cannot run {program}: {error}")))?;
        let log = String::from_utf8_lossy(&output.stderr);
        match HlslFault::from_log(&log, hlsl, target) {
            Some(fault) => Err(fault),
            None if output.status.success() => Ok(output.stdout),
            None => Err(HlslFault::crash(format!("{program} stopped ({}): {}", output.status, log.trim()))),
        }
    }

    fn run(&self, hlsl: &str, stage: StageKind, target: Target) -> io::Result<Output> {
        let format = match target {
            Target::ModelFour => "dxbc-tpf",
            Target::ModelTwo => "d3dbc",
        };
        let mut child = Command::new(&self.program)
            .args(["-x", "hlsl", "-b", format, "-p", target.profile(stage), "-e", "main", "--strip-debug"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        // The compiler reads to the end before it writes. If it died instead, its status says more than the broken pipe.
        let _ = child.stdin.take().expect("stdin is piped").write_all(hlsl.as_bytes());
        child.wait_with_output()
    }
}
