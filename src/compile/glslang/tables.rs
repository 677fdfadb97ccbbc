//! glslang's tables of what is built in: has them made from a short prelude, and made again when a stage needs more.
//!
//! glslang has no interface for this. On Linux `build.rs` has the linker send one of its calls here, which rests on the
//! exact version in `Cargo.toml`. Elsewhere that call never comes, and every prelude is whole.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::{LazyLock, RwLock, RwLockWriteGuard};

use glslang_sys as sys;

use super::Prelude;
use super::prelude::{Names, Shortlist};

/// `None` once the tables are to be whole. Compiles with a whole prelude share this lock, and the others have it alone.
static SHORTLIST: LazyLock<RwLock<Option<Shortlist>>> = LazyLock::new(|| {
    // SAFETY: it has no conditions, and cannot fail.
    unsafe { sys::glslang_initialize_process() };
    RwLock::new(Some(Shortlist::default()))
});

thread_local! {
    static SHORTENING: RefCell<Option<Shortening>> = const { RefCell::new(None) };
}

/// The compile that this thread is in.
struct Shortening {
    names: Names,
    shortlist: Option<Shortlist>,
    /// glslang reads them until the compile ends.
    texts: Vec<String>,
}

/// Runs a compile of `glsl`, with glslang started and its tables holding all that `glsl` names.
pub fn with_tables<T>(glsl: &str, prelude: Prelude, compile: impl FnOnce() -> T) -> T {
    let names = (prelude != Prelude::Whole).then(|| Names::of(glsl)).flatten();
    if names.is_none() {
        let shortlist = SHORTLIST.read().expect("no compile panics");
        if shortlist.as_ref().is_none_or(|shortlist| shortlist.suits(None)) {
            return compile();
        }
    }
    let mut shortlist = SHORTLIST.write().expect("no compile panics");
    if let Some(outgrown) = shortlist.take_if(|shortlist| !shortlist.suits(names.as_ref())) {
        replace_tables(&mut shortlist, outgrown.extended(names.as_ref()));
    }
    let Some(names) = names else { return compile() };
    let lent = shortlist.take_if(|_| prelude == Prelude::Short);
    SHORTENING.set(Some(Shortening { names, shortlist: lent, texts: Vec::new() }));
    let result = compile();
    *shortlist = SHORTENING.take().and_then(|done| done.shortlist).or(shortlist.take());
    result
}

/// Has the next compile make new tables.
fn replace_tables(shortlist: &mut RwLockWriteGuard<Option<Shortlist>>, new: Option<Shortlist>) {
    **shortlist = new;
    // SAFETY: every compile holds the lock for as long as it has any of glslang's objects.
    unsafe {
        sys::glslang_finalize_process();
        sys::glslang_initialize_process();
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
            let Some(Shortening { names, shortlist, texts: kept }) = shortening else { return };
            let whole = str::from_utf8(std::slice::from_raw_parts(*texts, *lengths)).expect("a prelude is ASCII");
            let short = if count == 1 { names.declarations(whole, shortlist.as_mut()) } else { names.macros(whole) };
            // The scanner miscounts in an empty first text.
            let short = kept.push_mut(short + "\n");
            (*texts, *lengths) = (short.as_ptr(), short.len());
        });
        set_input(context, scanner, flag);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests;
