//! The boundary to glslang.
//!
//! This goes to the C interface directly. The `glslang` crate preprocesses and then parses, which pays for the
//! compiler's set-up twice, and would read `#include` files that the engine refuses.
#![allow(unsafe_code)]

pub mod log;
mod prelude;
mod tables;

use std::ffi::{CStr, CString, c_char};

use fofx_format::StageKind;
use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang_sys as sys;

static LIMITS: ResourceLimits = DEFAULT_LIMITS;

/// Which of its built-in declarations glslang parses. The result of a compile is the same. In one process, only
/// compiles with the whole prelude run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Prelude {
    /// As in the engine.
    Whole,
    /// Less the limits and macros that the stage does not name.
    AllFunctions,
    /// Also less the unusual functions. The first compile takes a quarter of the time, but a stage that names one of those
    /// is a first compile again.
    Short,
}

/// The stage's SPIR-V, or the compiler's log.
pub fn compile(glsl: &str, stage: StageKind, prelude: Prelude) -> Result<Vec<u32>, String> {
    tables::with_tables(glsl, prelude, || run(glsl, stage))
}

fn run(glsl: &str, stage: StageKind) -> Result<Vec<u32>, String> {
    let code = CString::new(glsl).map_err(|error| error.to_string())?;
    let input = sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: match stage {
            StageKind::Vertex => sys::glslang_stage_t::Vertex,
            StageKind::Fragment => sys::glslang_stage_t::Fragment,
        },
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_0,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_0,
        code: code.as_ptr(),
        // The engine passes its `Version` here, and it becomes the value of the VULKAN macro.
        default_version: if glsl.starts_with("#version 320") { 320 } else { 310 },
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 1,
        messages: sys::glslang_messages_t::CASCADING_ERRORS,
        // `ResourceLimits` is a transparent wrapper.
        resource: (&raw const LIMITS).cast(),
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: std::ptr::null_mut(),
    };
    // SAFETY: the process is initialised, `input` and `code` outlive both handles, everything borrowed from a handle is
    // copied before it is deleted, and the program goes before the shader that it refers to.
    unsafe {
        let shader = sys::glslang_shader_create(&input);
        let program = sys::glslang_program_create();
        sys::glslang_shader_set_preprocessed_code(shader, code.as_ptr());
        let text = |log: *const c_char| CStr::from_ptr(log).to_string_lossy().into_owned();
        let result = if sys::glslang_shader_parse(shader, &input) == 0 {
            Err(text(sys::glslang_shader_get_info_log(shader)))
        } else {
            sys::glslang_program_add_shader(program, shader);
            if sys::glslang_program_link(program, sys::glslang_messages_t::DEFAULT.0) == 0 {
                Err(text(sys::glslang_program_get_info_log(program)))
            } else {
                sys::glslang_program_SPIRV_generate(program, input.stage);
                let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
                sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
                Ok(words)
            }
        };
        sys::glslang_program_delete(program);
        sys::glslang_shader_delete(shader);
        result
    }
}
