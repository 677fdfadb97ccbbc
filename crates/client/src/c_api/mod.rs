//! The C API. cbindgen turns this module and its comments into `include/fofx_client.h`.
#![allow(unsafe_code)]

mod event;
mod files;

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};
use std::time::Duration;

use self::event::{FofxEvent, OwnedEvent};
use self::files::Files;
use crate::{Client, Event, Options};

/// A subscription to one project's effects. Use it from one thread at a time.
pub struct FofxClient {
    client: Client,
    files: Files,
    event: Option<OwnedEvent>,
}

/// Starts following a daemon, and returns at once. The daemon may be absent, start later or restart.
///
/// `location` is the project's folder, a folder inside it, or the `ws://` URL that `fofxd status` shows. `name` is shown
/// by `fofxd status`. `flavors` is a list such as "glsl" or "spv,glsl". Returns NULL if `location` is NULL. Pass the
/// result to `fofx_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_connect(
    location: *const c_char,
    name: *const c_char,
    flavors: *const c_char,
) -> *mut FofxClient {
    guard(null_mut(), || {
        // SAFETY: each is NULL or a C string, as the header requires.
        let (location, name, flavors) = unsafe { (text(location)?, text(name), text(flavors)) };
        let (location, name) = (location.into_owned(), name.unwrap_or_default().into_owned());
        let flavors = flavors.unwrap_or_default();
        let flavors = flavors.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect();
        let client = if location.contains("://") {
            Client::connect_url(location, name, flavors)
        } else {
            Client::connect(Options { project: location.into(), name, flavors })
        };
        Some(Box::into_raw(Box::new(FofxClient { client, files: Files::default(), event: None })))
    })
}

/// Ends the client's thread and frees the client, with everything that it returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_close(client: *mut FofxClient) {
    // SAFETY: a client that is not NULL came from `fofx_connect`, and is closed once.
    guard((), || (!client.is_null()).then(|| drop(unsafe { Box::from_raw(client) })));
}

/// The next event, or NULL if there is none. It does no IO and never waits for the daemon.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_poll(client: *mut FofxClient) -> *const FofxEvent {
    // SAFETY: the client is NULL or open, and no other thread is using it.
    guard(null(), || unsafe { client.as_mut() }?.next(Client::poll))
}

/// Like `fofx_poll`, but waits up to `milliseconds` for an event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_wait(client: *mut FofxClient, milliseconds: u32) -> *const FofxEvent {
    let timeout = Duration::from_millis(milliseconds.into());
    // SAFETY: as in `fofx_poll`.
    guard(null(), || unsafe { client.as_mut() }?.next(|client| client.wait(timeout)))
}

/// The bytes of a baked file, such as "Effects/Fog.fofx-1-frag-glsl", or NULL if the feed has no such file.
///
/// `name` is `name_size` bytes long and needs no terminator. The result is `*size` bytes long and has none. Only
/// `fofx_poll` and `fofx_wait` change the answers, a whole effect at a time, so a loader never mixes two versions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_find_file(
    client: *const FofxClient,
    name: *const c_char,
    name_size: usize,
    size: *mut usize,
) -> *const c_char {
    guard(null(), || {
        // SAFETY: `size` is NULL or writable, and `client` is NULL or open.
        let (size, client) = unsafe { (size.as_mut()?, client.as_ref()) };
        *size = 0;
        // SAFETY: a name that is not NULL has `name_size` bytes.
        let name = (!name.is_null()).then(|| unsafe { std::slice::from_raw_parts(name.cast::<u8>(), name_size) })?;
        let content = client?.files.find(str::from_utf8(name).ok()?)?;
        *size = content.len();
        Some(content.as_ptr().cast())
    })
}

/// Says what became of a `FOFX_EVENT_EFFECT`, for `fofxd status`. It does no IO.
///
/// `error` is NULL if the game took the effect, else the reason, such as the driver's log. A later report on the same
/// generation replaces an earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fofx_report(
    client: *const FofxClient,
    path: *const c_char,
    generation: u64,
    error: *const c_char,
) {
    guard((), || {
        // SAFETY: the client is NULL or open, and each string is NULL or a C string.
        let (client, path, error) = unsafe { (client.as_ref()?, text(path)?, text(error)) };
        client.client.report(&path, generation, error.as_deref().map_or(Ok(()), Err));
        Some(())
    });
}

impl FofxClient {
    fn next(&mut self, receive: impl FnOnce(&Client) -> Option<Event>) -> Option<*const FofxEvent> {
        let event = receive(&self.client)?;
        self.files.update(&event);
        Some(&self.event.insert(OwnedEvent::new(&event)).view)
    }
}

/// Gives `fallback` for a missing argument or result, and for a panic, which must not unwind into C.
fn guard<T>(fallback: T, body: impl FnOnce() -> Option<T>) -> T {
    catch_unwind(AssertUnwindSafe(body)).ok().flatten().unwrap_or(fallback)
}

/// # Safety
///
/// `pointer` is NULL, or a C string that outlives the result.
unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: by this function's contract.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

#[test]
fn a_panic_stops_at_the_guard() {
    assert_eq!(guard(1, || panic!("expected")), 1);
    assert_eq!(guard(1, || Some(2)), 2);
}
