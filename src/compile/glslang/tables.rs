//! glslang's tables of what is built in: has them made from a short prelude, and made again whole when a stage needs that.
//!
//! glslang has no interface for this. On Linux `build.rs` has the linker send one of its calls here, which rests on the
//! exact version in `Cargo.toml`. Elsewhere that call never comes, and every prelude is whole.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::{LazyLock, RwLock};

use glslang_sys as sys;
use rustc_hash::FxHashSet;

use super::Prelude;
use super::prelude::Names;

/// Compiles with a whole prelude share this lock. One that may change the tables has it alone.
static TABLES: LazyLock<RwLock<Tables>> = LazyLock::new(|| {
    // SAFETY: it has no conditions, and cannot fail.
    unsafe { sys::glslang_initialize_process() };
    RwLock::new(Tables { omitted: Some(FxHashSet::default()) })
});

thread_local! {
    static SHORTENING: RefCell<Option<Shortening>> = const { RefCell::new(None) };
}

struct Tables {
    /// The functions that they lack. `None` once a stage has needed one of those: from then on they are made whole.
    omitted: Option<FxHashSet<String>>,
}

/// The compile that this thread is in.
struct Shortening {
    names: Names,
    omitted: Option<FxHashSet<String>>,
    /// glslang reads them until the compile ends.
    texts: Vec<String>,
}

/// Runs a compile of `glsl`, with glslang started and its tables holding all that `glsl` names.
pub fn with_tables<T>(glsl: &str, prelude: Prelude, compile: impl FnOnce() -> T) -> T {
    let names = Names::of(glsl).filter(|_| prelude == Prelude::Short);
    if names.is_none() {
        let tables = TABLES.read().expect("no compile panics");
        if tables.suit(None) {
            return compile();
        }
    }
    let mut tables = TABLES.write().expect("no compile panics");
    if !tables.suit(names.as_ref()) {
        tables.omitted = None;
        // SAFETY: every compile holds the lock for as long as it has any of glslang's objects.
        unsafe {
            sys::glslang_finalize_process();
            sys::glslang_initialize_process();
        }
    }
    SHORTENING.set(names.map(|names| Shortening { names, omitted: tables.omitted.take(), texts: Vec::new() }));
    let result = compile();
    if let Some(done) = SHORTENING.take() {
        tables.omitted = done.omitted;
    }
    result
}

impl Tables {
    /// `None` stands for a stage that may name anything.
    fn suit(&self, names: Option<&Names>) -> bool {
        let Some(omitted) = self.omitted.as_ref().filter(|omitted| !omitted.is_empty()) else { return true };
        names.is_some_and(|names| !names.words().any(|word| omitted.contains(word)))
    }
}

/// The start of glslang's `TInputScanner`, in `Scan.h`.
#[repr(C)]
struct Scanner {
    vtable: *const (),
    count: std::ffi::c_int,
    texts: *mut *const u8,
    lengths: *mut usize,
}

/// glslang calls `TPpContext::setInput` as it begins to read: either one text of declarations, or the predefined macros
/// and then the stage.
#[cfg_attr(target_os = "linux", unsafe(export_name = "__wrap__ZN7glslang10TPpContext8setInputERNS_13TInputScannerEb"))]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only the linkers of Linux can redirect a call"))]
unsafe extern "C" fn on_input(context: *mut (), scanner: *mut Scanner, flag: bool) {
    unsafe extern "C" {
        #[link_name = "__real__ZN7glslang10TPpContext8setInputERNS_13TInputScannerEb"]
        fn set_input(context: *mut (), scanner: *mut Scanner, flag: bool);
    }
    // SAFETY: nothing has been read yet. Both arrays are the caller's own and writable, and hold at least one text.
    unsafe {
        let Scanner { count, texts, lengths, .. } = scanner.read();
        SHORTENING.with_borrow_mut(|shortening| {
            let Some(Shortening { names, omitted, texts: kept }) = shortening else { return };
            let whole = str::from_utf8(std::slice::from_raw_parts(*texts, *lengths)).expect("a prelude is ASCII");
            let short = if count == 1 { names.declarations(whole, omitted.as_mut()) } else { names.macros(whole) };
            // The scanner miscounts in an empty first text.
            let short = kept.push_mut(short + "\n");
            (*texts, *lengths) = (short.as_ptr(), short.len());
        });
        set_input(context, scanner, flag);
    }
}
