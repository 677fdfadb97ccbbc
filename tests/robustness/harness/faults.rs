//! Makes the system fail under fofxd, through a preloaded library. The product has no hooks for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Project, Run};

pub struct Faults<'a> {
    project: &'a Project,
    folder: PathBuf,
    prefix: PathBuf,
}

impl Faults<'_> {
    /// For the paths under `inside`, in the project. `faults.c` names the faults.
    pub fn under<'a>(project: &'a Project, inside: &str) -> Faults<'a> {
        let folder = project.scratch.path().join("faults");
        fs::create_dir(&folder).unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/robustness/harness/faults.c");
        Run::of(
            Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(folder.join("faults.so")).arg(source).arg("-ldl"),
        )
        .expect(0);
        Faults { project, folder, prefix: project.path(inside).components().collect() }
    }

    pub fn begin(&self, fault: &str) {
        fs::write(self.folder.join(fault), "").unwrap();
    }

    pub fn end(&self, fault: &str) {
        fs::remove_file(self.folder.join(fault)).unwrap();
    }

    pub fn run(&self, args: &[&str]) -> Run {
        let mut command = self.project.command(args);
        command.env("LD_PRELOAD", self.folder.join("faults.so"));
        Run::of(command.env("FAULT_SWITCHES", &self.folder).env("FAULT_PREFIX", &self.prefix))
    }

    pub fn start(&self) -> serde_json::Value {
        self.run(&["start"]).expect(0);
        self.project.status()
    }
}
