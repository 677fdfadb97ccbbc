//! An event as C sees it, and the memory behind its pointers.

use std::ffi::{CString, c_char};

use crate::{Diagnostic, Event, Parameter};

/// Later versions may add kinds: skip those that you do not know.
#[repr(C)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum FofxEventKind {
    /// `message` is the daemon's version. Generations start again with each daemon.
    FofxEventConnected = 1,
    /// `message` says why. The client keeps trying, and its files stay.
    FofxEventDisconnected = 2,
    /// A new version of `path` is ready for `fofx_find_file`. It ends an earlier failure. Answer with `fofx_report`.
    FofxEventEffect = 3,
    /// The newest text of `path` has errors. Its last good files stay.
    FofxEventFailed = 4,
    /// `path` and its files are gone.
    FofxEventRemoved = 5,
    /// Every effect has been announced since the client connected.
    FofxEventSynced = 6,
}

/// No string is NULL. What does not apply to the kind is empty or zero. Later versions may add fields at the end.
#[repr(C)]
pub struct FofxEvent {
    pub kind: FofxEventKind,
    /// The resource path, such as "Effects/Fog.fofx".
    pub path: *const c_char,
    pub generation: u64,
    /// For an effect or a failure: the diagnostics as "file:line:column: severity: message" lines.
    pub message: *const c_char,
    /// The usage that fits the effect: "QuadSprite", "Model", ...
    pub usage: *const c_char,
    pub limits: FofxLimits,
    pub diagnostics: *const FofxDiagnostic,
    pub diagnostic_count: usize,
    pub parameters: *const FofxParameter,
    pub parameter_count: usize,
}

/// The engine's compile-time limits that an effect was built for.
#[repr(C)]
pub struct FofxLimits {
    pub max_passes: u32,
    pub script_values: u32,
    pub max_bones: u32,
    pub max_textures: u32,
    pub enable_3d: bool,
}

#[repr(C)]
pub struct FofxDiagnostic {
    /// "error" or "warning".
    pub severity: *const c_char,
    pub code: *const c_char,
    pub file: *const c_char,
    /// Lines and columns count from 1.
    pub line: u32,
    pub column: u32,
    pub message: *const c_char,
    pub help: *const c_char,
}

/// A live parameter of a generated effect. `ScriptValueBuf` holds its difference from `values`, from index `offset` on.
#[repr(C)]
pub struct FofxParameter {
    pub name: *const c_char,
    /// "float", "vec2", "color", ...
    pub type_name: *const c_char,
    pub offset: u32,
    /// The authored value, one number for each component.
    pub values: *const f32,
    pub value_count: usize,
    /// Infinite where the author set no bound.
    pub low: f32,
    pub high: f32,
}

pub struct OwnedEvent {
    pub view: FofxEvent,
    _arena: Arena,
}

/// Its contents are on the heap, so they stay in place when it moves.
#[derive(Default)]
struct Arena {
    strings: Vec<CString>,
    numbers: Vec<Vec<f32>>,
    diagnostics: Vec<FofxDiagnostic>,
    parameters: Vec<FofxParameter>,
}

impl OwnedEvent {
    pub fn new(event: &Event) -> OwnedEvent {
        let (kind, path, generation, diagnostics): (_, &str, _, &[Diagnostic]) = match event {
            Event::Connected(_) => (FofxEventKind::FofxEventConnected, "", 0, &[]),
            Event::Disconnected { .. } => (FofxEventKind::FofxEventDisconnected, "", 0, &[]),
            Event::Effect(it) => (FofxEventKind::FofxEventEffect, &it.path, it.generation, &it.diagnostics),
            Event::Failed(it) => (FofxEventKind::FofxEventFailed, &it.path, it.generation, &it.diagnostics),
            Event::Removed(it) => (FofxEventKind::FofxEventRemoved, &it.path, it.generation, &[]),
            Event::Synced(it) => (FofxEventKind::FofxEventSynced, "", it.generation, &[]),
        };
        let message = match event {
            Event::Connected(hello) => hello.version.clone(),
            Event::Disconnected { reason } => reason.clone(),
            _ => diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
        };
        let (usage, limits, parameters): (&str, _, &[Parameter]) = match event {
            Event::Effect(it) => (&it.usage, it.limits.unwrap_or_default(), &it.parameters),
            _ => Default::default(),
        };
        let crate::Limits { max_passes, script_values, max_bones, max_textures, enable_3d } = limits;
        let mut arena = Arena::default();
        arena.diagnostics = diagnostics.iter().map(|it| arena.diagnostic(it)).collect();
        arena.parameters = parameters.iter().map(|it| arena.parameter(it)).collect();
        let view = FofxEvent {
            kind,
            path: arena.string(path),
            generation,
            message: arena.string(&message),
            usage: arena.string(usage),
            limits: FofxLimits { max_passes, script_values, max_bones, max_textures, enable_3d },
            diagnostics: arena.diagnostics.as_ptr(),
            diagnostic_count: arena.diagnostics.len(),
            parameters: arena.parameters.as_ptr(),
            parameter_count: arena.parameters.len(),
        };
        OwnedEvent { view, _arena: arena }
    }
}

impl Arena {
    fn string(&mut self, text: &str) -> *const c_char {
        // A diagnostic may quote a NUL from a damaged file.
        self.strings.push_mut(CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()).as_ptr()
    }

    fn diagnostic(&mut self, it: &Diagnostic) -> FofxDiagnostic {
        FofxDiagnostic {
            severity: self.string(&it.severity),
            code: self.string(&it.code),
            file: self.string(&it.file),
            line: it.line,
            column: it.column,
            message: self.string(&it.message),
            help: self.string(&it.help),
        }
    }

    fn parameter(&mut self, it: &Parameter) -> FofxParameter {
        FofxParameter {
            name: self.string(&it.name),
            type_name: self.string(&it.r#type),
            offset: it.offset,
            values: self.numbers.push_mut(it.value.clone()).as_ptr(),
            value_count: it.value.len(),
            low: it.low.unwrap_or(f32::NEG_INFINITY),
            high: it.high.unwrap_or(f32::INFINITY),
        }
    }
}
