//! Positions, URIs, and the server's life.

use serde_json::{Value, json};

use crate::client::Editor;
use crate::support::{Project, broken_effect, effect, wait_for};

#[test]
fn columns_are_in_the_negotiated_encoding() {
    let project = Project::named("мой проект #1 100%");
    for (offered, column) in [(json!(null), 46), (json!(["utf-8", "utf-16"]), 52), (json!(["utf-7", "utf-32"]), 45)] {
        let capabilities = json!({ "general": { "positionEncodings": offered } });
        let mut editor = Editor::start_with(project.command(&["lsp", "--stdio"]), &project.root, capabilities);
        editor.open("вода.fofx", &effect(1).replace("* 1.5", "/*вода🌊*/* 1.5").replace('\n', "\r\n"));
        editor.edit("вода.fofx", "1.5", "Missing");
        assert_eq!(editor.diagnostics("вода.fofx")[0]["range"]["start"], json!({ "line": 19, "character": column }));
    }
}

#[test]
fn a_mark_in_the_text_and_a_lone_carriage_return_shift_nothing() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open("A.fofx", &format!("\u{FEFF}{}", effect(1).replace("[Effect]", "[Efect]")));
    assert_eq!(editor.marks("A.fofx"), ["encoding: \u{FEFF}[Efect]", "missing-section: Efect"]);
    assert_eq!(editor.ask("documentSymbol", "A.fofx", 0)[0]["name"], "Efect");
    editor.open("B.fofx", &format!("# one\r# two\n{}", broken_effect()));
    assert_eq!(editor.diagnostics("B.fofx")[0]["range"]["start"]["line"], 21);
}

#[test]
fn a_uri_with_bare_brackets_is_taken() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let bare = editor.uri("A[old].fofx").replace("%5B", "[").replace("%5D", "]");
    editor.open(&bare, &broken_effect());
    wait_for("the diagnostics", || {
        editor.ask("hover", &bare, 0);
        !editor.published.is_empty()
    });
    assert_eq!(editor.published[&editor.uri("A[old].fofx")][0]["diagnostics"][0]["code"], "glsl");
}

#[test]
fn text_without_a_file_gets_completion() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open("untitled:Untitled-1", "[Effect]\n");
    assert_eq!(editor.ask("completion", "untitled:Untitled-1", 9)[0]["label"], "Version");
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    assert_eq!(editor.request("textDocument/rename", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.request("textDocument/hover", json!({ "position": 1 })).unwrap_err().code, -32602);
    editor.notify("textDocument/didOpen", json!([]));
    let far = json!({ "textDocument": { "uri": editor.uri("A.fofx") }, "position": { "line": 999, "character": 999 } });
    assert_eq!(editor.request("textDocument/hover", far.clone()).unwrap(), Value::Null);
    editor.open("A.fofx", "[Effect]\nPasses");
    assert!(editor.request("textDocument/hover", far.clone()).unwrap().to_string().contains("How many passes"));
    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    assert_eq!(editor.request("textDocument/hover", far).unwrap_err().code, -32600);
    assert_eq!(editor.exit(), 0);
    assert_eq!(Editor::start(&project).exit(), 1);
}
