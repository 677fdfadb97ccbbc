//! A scripted editor.
#![allow(dead_code, reason = "the benchmark uses a part of this")]

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use lsp_server::{Message, Notification, Request, ResponseError};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Project};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// Names files by their path from the project's folder.
pub struct Editor {
    pub server: Child,
    pub capabilities: Value,
    root: PathBuf,
    messages: mpsc::Receiver<Message>,
    requests: i32,
    /// By URI: the version and the text.
    open: HashMap<String, (i64, String)>,
    /// By URI: every `publishDiagnostics` so far.
    pub published: HashMap<String, Vec<Value>>,
}

impl Editor {
    pub fn start(project: &Project) -> Editor {
        Editor::start_with(project.command(&["lsp"]), &project.root, json!({}))
    }

    pub fn start_with(mut command: Command, root: &Path, capabilities: Value) -> Editor {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|it| sender.send(it))
        });
        let (open, published) = Default::default();
        let mut editor =
            Editor { server, capabilities: Value::Null, root: root.into(), messages, requests: 0, open, published };
        editor.capabilities =
            editor.request("initialize", json!({ "capabilities": capabilities })).unwrap()["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    /// A name with a colon in it is a URI already.
    pub fn uri(&self, name: &str) -> String {
        let path = self.root.join(name).to_string_lossy().replace('\\', "/");
        match name.contains(':') {
            true => name.to_owned(),
            false => format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)),
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.requests += 1;
        let request = Request::new(self.requests.into(), method.into(), params);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Some(Message::Response(response)) = self.receive() {
                assert_eq!(response.id, self.requests.into());
                return response.response_result;
            }
        }
    }

    /// Keeps diagnostics, and returns any other message.
    #[track_caller]
    fn receive(&mut self) -> Option<Message> {
        let received = self.messages.recv_timeout(PATIENCE);
        let newest = || self.published.values().map(|all| all.last().unwrap().to_string()).collect::<Vec<_>>();
        match received.unwrap_or_else(|error| panic!("{error}, after {:#?}", newest())) {
            Message::Notification(Notification { params, .. }) => {
                self.published.entry(params["uri"].as_str().unwrap().to_owned()).or_default().push(params);
                None
            }
            other => Some(other),
        }
    }

    pub fn open(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        self.published.remove(&uri);
        self.open.insert(uri.clone(), (1, text.to_owned()));
        let document = json!({ "uri": uri, "languageId": "fofx", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn open_saved(&mut self, name: &str) {
        self.open(name, &std::fs::read_to_string(self.root.join(name)).unwrap());
    }

    pub fn close(&mut self, name: &str) {
        self.open.remove(&self.uri(name));
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn save(&mut self, name: &str) {
        let path = self.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, self.text(name)).unwrap();
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn text(&self, name: &str) -> &str {
        &self.open[&self.uri(name)].1
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        self.change(name, json!({ "text": text }), text.to_owned());
    }

    /// Replaces the first `old`, as an incremental change.
    #[track_caller]
    pub fn edit(&mut self, name: &str, old: &str, new: &str) {
        let start = self.text(name).find(old).unwrap_or_else(|| panic!("{name} has no {old:?}"));
        let range = json!({ "start": self.position(name, start), "end": self.position(name, start + old.len()) });
        self.apply(name, &[json!({ "range": range, "newText": new })]);
    }

    /// Applies `TextEdit`s that all refer to the present text.
    pub fn apply(&mut self, name: &str, edits: &[Value]) {
        let mut edits: Vec<_> = edits.iter().map(|edit| (self.span(name, &edit["range"]), edit)).collect();
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        for (span, edit) in edits {
            let mut text = self.text(name).to_owned();
            text.replace_range(span, edit["newText"].as_str().unwrap());
            self.change(name, json!({ "range": edit["range"], "text": edit["newText"] }), text);
        }
    }

    fn change(&mut self, name: &str, change: Value, text: String) {
        let uri = self.uri(name);
        let version = self.open[&uri].0 + 1;
        self.open.insert(uri.clone(), (version, text));
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] });
        self.notify("textDocument/didChange", params);
    }

    fn columns(&self, text: &str) -> usize {
        match self.capabilities["positionEncoding"].as_str().unwrap() {
            "utf-8" => text.len(),
            "utf-32" => text.chars().count(),
            _ => text.encode_utf16().count(),
        }
    }

    pub fn position(&self, name: &str, offset: usize) -> Value {
        let before = &self.text(name)[..offset];
        json!({ "line": before.matches('\n').count(), "character": self.columns(before.rsplit('\n').next().unwrap()) })
    }

    pub fn span(&self, name: &str, range: &Value) -> std::ops::Range<usize> {
        let text = self.text(name);
        let offset = |position: &Value| {
            let start: usize =
                text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
            let mut ends = (start..=text.len()).filter(|end| text.is_char_boundary(*end));
            ends.find(|end| position["character"] == self.columns(&text[start..*end])).unwrap()
        };
        offset(&range["start"])..offset(&range["end"])
    }

    /// A request about a place in a file.
    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, offset: usize) -> Value {
        let at = self.position(name, offset);
        let (document, range) = (json!({ "uri": self.uri(name) }), json!({ "start": at, "end": at }));
        let mut params = json!({ "textDocument": document, "position": at, "range": range });
        if method == "codeAction" {
            params["context"] = json!({ "diagnostics": [] });
        }
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    /// The newest diagnostics of the present text, once `is_awaited` accepts them.
    #[track_caller]
    pub fn diagnostics_when(&mut self, name: &str, is_awaited: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let uri = self.uri(name);
        loop {
            let version = self.open.get(&uri).map(|(version, _)| *version);
            let newest =
                self.published.get(&uri).and_then(|all| all.last()).filter(|it| it["version"].as_i64() == version);
            if let Some(found) = newest.and_then(|it| it["diagnostics"].as_array()).filter(|found| is_awaited(found)) {
                return found.clone();
            }
            self.receive();
        }
    }

    #[track_caller]
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.diagnostics_when(name, |_| true)
    }

    /// Each diagnostic as its code and the text that it marks. One about the file's place is its message.
    #[track_caller]
    pub fn marks(&mut self, name: &str) -> Vec<String> {
        let mark = |editor: &Editor, it: &Value| match it["code"].as_str() {
            Some(code) => format!("{code}: {}", &editor.text(name)[editor.span(name, &it["range"])]),
            None => it["message"].as_str().unwrap().to_owned(),
        };
        self.diagnostics(name).iter().map(|it| mark(self, it)).collect()
    }

    /// Waits until the file has `count` diagnostics, after a change that was not to its own text.
    #[track_caller]
    pub fn marks_when(&mut self, name: &str, count: usize) -> Vec<String> {
        self.diagnostics_when(name, |found| found.len() == count);
        self.marks(name)
    }

    /// Returns the exit status.
    pub fn exit(mut self) -> i32 {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.stdin.take();
        let _ = self.server.wait();
    }
}
