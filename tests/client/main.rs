//! Hot reload from a game's side: the client library, its C API, the WebSocket listener and both examples.

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod c_api;
#[cfg(target_os = "linux")]
mod cmake;
#[cfg(target_os = "linux")]
mod examples;
mod game;
mod library;
#[cfg(unix)]
mod mock;
#[cfg(target_os = "linux")]
#[path = "../support/programs.rs"]
mod programs;
mod websocket;
