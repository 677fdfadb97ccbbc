//! `d3dcompiler_47.dll`, which comes with Windows. It is loaded on first use, into the worker.

#![allow(unsafe_code)]

use std::ffi::{CString, OsString, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::SystemTime;

use fofx_format::StageKind;
use libloading::Library;
use serde::{Deserialize, Serialize};

use crate::compile::direct3d::{HlslFault, Target, first_fault, has_level_nine};

/// `D3DCompile` of d3dcompiler.h.
type Compile = unsafe extern "system" fn(
    source: *const u8,
    source_len: usize,
    source_name: *const c_char,
    defines: *const c_void,
    includes: *const c_void,
    entry: *const c_char,
    profile: *const c_char,
    flags: u32,
    effect_flags: u32,
    code: *mut Blob,
    messages: *mut Blob,
) -> i32;

/// An `ID3DBlob *` of d3dcommon.h.
type Blob = *mut *const BlobMethods;

#[repr(C)]
struct BlobMethods {
    query_interface: usize,
    add_ref: usize,
    release: unsafe extern "system" fn(Blob) -> u32,
    pointer: unsafe extern "system" fn(Blob) -> *const u8,
    size: unsafe extern "system" fn(Blob) -> usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct System {
    library: OsString,
    /// Its size and date stand for its version, since Windows Update replaces the file.
    stamp: (u64, SystemTime),
}

impl System {
    pub fn find() -> Option<System> {
        let library = Path::new(&std::env::var_os("SystemRoot")?).join(r"System32\d3dcompiler_47.dll");
        let file = library.metadata().ok()?;
        Some(System { library: library.into(), stamp: (file.len(), file.modified().ok()?) })
    }

    /// Warnings pass. They are about what vkd3d, and so the engine, accepts in silence: any `pow` draws one.
    pub fn compile(&self, hlsl: &str, stage: StageKind, level_nine: bool) -> Result<Vec<u8>, HlslFault> {
        let profile = Target::ModelFour.profile(stage);
        let model_four = self.call(hlsl, profile, stage, Target::ModelFour)?;
        if !level_nine {
            return Ok(model_four);
        }
        // This compiler writes the level 9.3 chunk itself, and counts its limits itself.
        let both = self.call(hlsl, &format!("{profile}_level_9_3"), stage, Target::LevelNine)?;
        match has_level_nine(&both) {
            true => Ok(both),
            false => {
                Err(HlslFault::crash("this d3dcompiler_47.dll writes no level 9.3 code: install vkd3d".to_owned()))
            }
        }
    }

    fn call(&self, hlsl: &str, profile: &str, stage: StageKind, target: Target) -> Result<Vec<u8>, HlslFault> {
        let crash = |why: &dyn std::fmt::Display| HlslFault::crash(format!("d3dcompiler_47.dll failed: {why}"));
        static LIBRARY: OnceLock<Result<Library, libloading::Error>> = OnceLock::new();
        // SAFETY: this is the system's own library, by its full path, and it is never unloaded.
        let library =
            LIBRARY.get_or_init(|| unsafe { Library::new(&self.library) }).as_ref().map_err(|why| crash(why))?;
        let profile = CString::new(profile).expect("a profile has no NUL");
        let (mut code, mut messages) = (null_mut(), null_mut());
        // SAFETY: `Compile` is the function's documented type. Every pointer outlives the call, and it leaves each blob
        // null or ours.
        let (status, code, messages) = unsafe {
            let compile = library.get::<Compile>(b"D3DCompile\0").map_err(|why| crash(&why))?;
            let (name, entry, profile) = (c"stage".as_ptr(), c"main".as_ptr(), profile.as_ptr());
            let status = compile(
                hlsl.as_ptr(),
                hlsl.len(),
                name,
                null(),
                null(),
                entry,
                profile,
                0,
                0,
                &mut code,
                &mut messages,
            );
            (status, take(code), take(messages))
        };
        if status >= 0 && !code.is_empty() {
            return Ok(code);
        }
        let log = String::from_utf8_lossy(&messages);
        let log = log.trim_end_matches(['\0', '\r', '\n']);
        Err(first_fault(log, hlsl, stage, target).unwrap_or_else(|| crash(&format_args!("{status:#x} {log}"))))
    }
}

/// # Safety
/// `blob` is null, or a blob that the caller owns and does not use again.
unsafe fn take(blob: Blob) -> Vec<u8> {
    if blob.is_null() {
        return Vec::new();
    }
    // SAFETY: a live blob starts with its methods, and its buffer is valid until it is released.
    unsafe {
        let methods = &**blob;
        let bytes = match (methods.size)(blob) {
            0 => Vec::new(),
            size => std::slice::from_raw_parts((methods.pointer)(blob), size).to_vec(),
        };
        (methods.release)(blob);
        bytes
    }
}
