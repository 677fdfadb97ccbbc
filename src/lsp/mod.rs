//! `fofxd lsp`: a language server on standard input and output.
//!
//! One loop takes the editor's messages, the workers' results and file events. Nothing in it waits for a compiler.

mod checker;
mod diagnostics;
mod document;
mod language;
mod requests;
mod text;
mod uri;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use lsp_server::{Connection, ErrorCode, Message, Notification, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit, Notification as _,
    PublishDiagnostics,
};
use lsp_types::request::{Request as _, Shutdown};
use serde_json::{Value, json};

use self::text::Encoding;
use self::workspace::Workspace;

/// Gives the project that a canonical folder belongs to.
pub type FindRoot = fn(&Path) -> PathBuf;

enum Event {
    Message(Message),
    Disconnected,
    Checker(checker::Id, checker::Event),
}

/// Returns when the editor leaves: whether it asked for a shutdown first.
pub fn run(find_root: FindRoot) -> Result<bool> {
    let (connection, io_threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    let offered = params.pointer("/capabilities/general/positionEncodings").and_then(Value::as_array);
    let encoding =
        offered.into_iter().flatten().find_map(|name| name.as_str()?.parse().ok()).unwrap_or(Encoding::Utf16);
    let server = json!({ "name": "fofxd", "version": crate::BUILD });
    let answer = json!({ "capabilities": requests::capabilities(encoding), "serverInfo": server });
    let Connection { sender: editor, receiver: messages } = connection;
    editor.send(Response::new_ok(id, answer).into())?;

    let (sender, events) = mpsc::channel();
    let mut workspace = Workspace::new(encoding, find_root, sender.clone());
    std::thread::spawn(move || {
        messages.iter().map(Event::Message).chain([Event::Disconnected]).try_for_each(|event| sender.send(event))
    });
    let mut is_shut_down = false;
    loop {
        let patience =
            workspace.next_deadline().map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        let first = match events.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => Some(Event::Disconnected),
            received => received.ok(),
        };
        // Edits that came together are checked once.
        for event in first.into_iter().chain(events.try_iter()) {
            match event {
                Event::Checker(id, event) => workspace.handle(id, event),
                Event::Message(Message::Response(_)) => {}
                Event::Message(Message::Request(mut request)) => {
                    repair_uri(&mut request.params);
                    let response = if is_shut_down {
                        Response::new_err(
                            request.id,
                            ErrorCode::InvalidRequest as i32,
                            "the server has shut down".into(),
                        )
                    } else if request.method == Shutdown::METHOD {
                        is_shut_down = true;
                        Response::new_ok(request.id, ())
                    } else {
                        requests::answer(&workspace, request)
                    };
                    editor.send(response.into())?;
                }
                Event::Message(Message::Notification(notice)) if notice.method != Exit::METHOD => {
                    let method = notice.method.clone();
                    take_notice(&mut workspace, notice).unwrap_or_else(|error| eprintln!("ignored {method}: {error}"));
                }
                Event::Message(Message::Notification(_)) | Event::Disconnected => {
                    drop((workspace, editor));
                    io_threads.join()?;
                    return Ok(is_shut_down);
                }
            }
        }
        for params in workspace.turn() {
            editor.send(Notification::new(PublishDiagnostics::METHOD.to_owned(), params).into())?;
        }
    }
}

fn take_notice(workspace: &mut Workspace, mut notice: Notification) -> serde_json::Result<()> {
    repair_uri(&mut notice.params);
    match notice.method.as_str() {
        DidOpenTextDocument::METHOD => workspace.open(serde_json::from_value(notice.params)?),
        DidChangeTextDocument::METHOD => workspace.change(serde_json::from_value(notice.params)?),
        DidSaveTextDocument::METHOD => workspace.save(serde_json::from_value(notice.params)?),
        DidCloseTextDocument::METHOD => workspace.close(serde_json::from_value(notice.params)?),
        _ => {}
    }
    Ok(())
}

fn repair_uri(params: &mut Value) {
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = uri::repair(uri);
    }
}
