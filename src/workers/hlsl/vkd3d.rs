//! `vkd3d-compiler`, as a child process.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use fofx_format::{Code, StageKind};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::compile::direct3d::{HlslFault, Target, first_fault};

/// The engine's. Older ones lack much of HLSL, and the author would be blamed for it.
const OLDEST_VERSION: (u32, u32) = (2, 1);
const OUT_OF_MEMORY: &str = "ret -2.";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vkd3d {
    /// Not a `PathBuf`, which cannot be serialised unless it is UTF-8.
    program: OsString,
    /// The library's, with its packager's revision.
    version: String,
}

impl Vkd3d {
    pub fn at(program: &Path) -> Result<Vkd3d, String> {
        let name = program.display();
        let output = command(program).arg("--version").stdin(Stdio::null()).output();
        let said = output.map_err(|error| format!("{name} cannot be run ({error})"))?.stdout;
        let said = String::from_utf8_lossy(&said);
        let (_, version) = said.trim().split_once("vkd3d-shader ").ok_or(format!("{name} is not vkd3d-compiler"))?;
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0));
        if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST_VERSION {
            return Err(format!("{name} is too old (version {version})"));
        }
        Ok(Vkd3d { program: program.into(), version: version.to_owned() })
    }

    pub fn compile(&self, hlsl: &str, stage: StageKind, target: Target) -> Result<Vec<u8>, HlslFault> {
        let name = Path::new(&self.program).display();
        let output = self.run(hlsl, stage, target);
        let output = output.map_err(|error| HlslFault::crash(format!("{name} cannot be run: {error}")))?;
        let log = String::from_utf8_lossy(&output.stderr);
        if log.contains(OUT_OF_MEMORY) {
            return Err(HlslFault::new(Code::CompilerLimit, "the HLSL compiler ran out of memory".to_owned()));
        }
        match first_fault(&log, hlsl, stage, target) {
            Some(fault) => Err(fault),
            None if output.status.success() => Ok(output.stdout),
            None => {
                let last_words = log.lines().last().map(|line| format!(": {line}")).unwrap_or_default();
                Err(HlslFault::crash(format!("{name} failed ({}){last_words}", output.status)))
            }
        }
    }

    fn run(&self, hlsl: &str, stage: StageKind, target: Target) -> io::Result<Output> {
        let format = if target == Target::ModelFour { "dxbc-tpf" } else { "d3dbc" };
        // On Windows its standard output is in text mode, which would corrupt bytecode.
        let file = cfg!(windows).then(|| NamedTempFile::new().map(NamedTempFile::into_temp_path)).transpose()?;
        let mut child = command(Path::new(&self.program))
            .args(["-x", "hlsl", "-b", format, "-p", target.profile(stage), "-e", "main", "--strip-debug", "-o"])
            .arg(file.as_deref().unwrap_or(Path::new("-")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        if let Some(bytes) = crate::workers::child::memory_budget() {
            crate::platform::limit_child_memory(&child, bytes);
        }
        // It reads to the end before it writes. If it died instead, its status says more than the broken pipe.
        let _ = child.stdin.take().expect("stdin is piped").write_all(hlsl.as_bytes());
        let mut output = child.wait_with_output()?;
        if let Some(file) = file {
            output.stdout = std::fs::read(file)?;
        }
        Ok(output)
    }
}

fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    // These make it trace the shader's text among its messages, or change what it writes.
    for variable in ["VKD3D_DEBUG", "VKD3D_SHADER_DEBUG", "VKD3D_SHADER_CONFIG"] {
        command.env_remove(variable);
    }
    // A daemon has no console, so each run would open a window.
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}
