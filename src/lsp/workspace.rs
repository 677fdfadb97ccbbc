//! The open files, and the sessions that check them.
//!
//! A file is checked in its project's session. One that the project does not build from gets a second session, in which
//! its folder is one more pack, so that it cannot change what the project's own files are told.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::Sender;
use std::time::Instant;

use fofx_format::engine::is_3d_path;
use fofx_proto::address::marked_project;
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, DidSaveTextDocumentParams,
    PublishDiagnosticsParams, Uri,
};

use super::checker::{self, Checker, Key};
use super::diagnostics::{Findings, Notice};
use super::document::{Document, Home, Seat, existing_folder};
use super::text::{Encoding, Text};
use super::{Event, FindRoot, uri};
use crate::project::{SourceKind, Stray, display};
use crate::session::Session;

pub struct Workspace {
    encoding: Encoding,
    find_root: FindRoot,
    events: Sender<Event>,
    documents: BTreeMap<String, Document>,
    checkers: BTreeMap<Key, Checker>,
    /// The documents whose text the sessions have yet to get.
    edited: Vec<String>,
    outbox: Vec<PublishDiagnosticsParams>,
}

impl Workspace {
    pub fn new(encoding: Encoding, find_root: FindRoot, events: Sender<Event>) -> Workspace {
        let (documents, checkers) = Default::default();
        Workspace { encoding, find_root, events, documents, checkers, edited: Vec::new(), outbox: Vec::new() }
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(uri.as_str())
    }

    pub fn session_of(&self, document: &Document) -> Option<&Session> {
        self.checkers.get(&document.seat.as_ref()?.key)?.session()
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: opened }: DidOpenTextDocumentParams) {
        let by_name = SourceKind::of(opened.uri.path().as_str());
        let Some(kind) = by_name.or(opened.language_id.parse().ok()) else { return };
        let path = uri::to_path(&opened.uri).filter(|_| by_name.is_some());
        let home = path.and_then(|path| Home::find(&path, self.find_root));
        let text = Text::new(opened.text, self.encoding);
        let document = Document { kind, version: opened.version, text, home, seat: None, published: None };
        self.documents.insert(opened.uri.as_str().to_owned(), document);
        self.edited.push(opened.uri.as_str().to_owned());
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let uri = params.text_document.uri.as_str();
        let Some(document) = self.documents.get_mut(uri) else { return };
        params.content_changes.iter().for_each(|change| document.text.replace(change.range, &change.text));
        document.version = params.text_document.version;
        self.edited.push(uri.to_owned());
    }

    /// The file may have another encoding now, and a project may have been made around it.
    pub fn save(&mut self, params: DidSaveTextDocumentParams) {
        let uri = params.text_document.uri.as_str();
        let Some(document) = self.documents.get_mut(uri) else { return };
        document.home = document.home.take().and_then(|home| Home::find(&home.path, self.find_root));
        self.edited.push(uri.to_owned());
    }

    pub fn close(&mut self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        let Some(home) = self.documents.remove(uri.as_str()).and_then(|document| document.home) else { return };
        self.checkers.iter_mut().for_each(|(key, checker)| give_text(key, checker, &home, None));
        // The same file may be open under another name too, through a link.
        let twins = self.documents.iter().filter(|(_, it)| it.home.as_ref().is_some_and(|it| it.path == home.path));
        self.edited.extend(twins.map(|(uri, _)| uri.clone()));
        self.outbox.push(PublishDiagnosticsParams::new(uri, Vec::new(), None));
    }

    pub fn handle(&mut self, id: checker::Id, event: checker::Event) {
        if matches!(event, checker::Event::Opened(_)) {
            self.edited.extend(self.documents.keys().cloned());
        }
        if let Some(checker) = self.checkers.values_mut().find(|checker| checker.id == id) {
            checker.handle(event);
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.checkers.values().filter_map(Checker::next_deadline).min()
    }

    /// Does what the events so far call for, and returns the diagnostics that have changed.
    pub fn turn(&mut self) -> Vec<PublishDiagnosticsParams> {
        self.edited.sort();
        self.edited.dedup();
        for document in self.edited.drain(..).filter_map(|uri| self.documents.get(&uri)) {
            let Some(home) = &document.home else { continue };
            self.checkers.iter_mut().for_each(|(key, checker)| give_text(key, checker, home, Some(document.bytes())));
        }
        let now = Instant::now();
        self.checkers.values_mut().for_each(|checker| checker.catch_up(now));
        let mut notices = self.seat_documents();
        for (key, checker) in &mut self.checkers {
            let Some(session) = checker.session_mut() else { continue };
            let mut seated = Vec::new();
            for (uri, document) in &mut self.documents {
                if let Some(seat) = document.seat.as_ref().filter(|seat| seat.key == *key) {
                    seated.push((uri, session.effects_of(&seat.path, &seat.resource), document));
                }
            }
            session.advance_only(&seated.iter().flat_map(|(_, effects, _)| effects).cloned().collect::<Vec<_>>());
            let loose = if seated.iter().all(|(.., it)| it.kind == SourceKind::Effect) {
                Vec::new()
            } else {
                session.generation_notes()
            };
            for (uri, effects, document) in seated {
                let findings = Findings::gather(session, document, &effects, &loose, notices.remove(uri));
                self.outbox.extend(findings.and_then(|findings| findings.publish(uri, document)));
            }
        }
        // What is left has no session, and may have a reason.
        for (uri, notice) in notices.into_iter().filter(|(_, notice)| matches!(notice, Notice::Unchecked(_))) {
            self.outbox.extend(self.documents.get_mut(&uri).and_then(|it| Findings::only(notice).publish(&uri, it)));
        }
        std::mem::take(&mut self.outbox)
    }

    /// Finds each document's session, opens those that are missing and closes the idle ones. Returns what a document
    /// should be told of its place, by URI.
    fn seat_documents(&mut self) -> BTreeMap<String, Notice> {
        let (mut notices, mut needed) = (BTreeMap::new(), Vec::new());
        for (uri, document) in &mut self.documents {
            let Some(home) = &document.home else { continue };
            let (seat, mut notice) = find_seat(home, document.seat.take(), &self.checkers, &mut needed);
            let checker = seat.as_ref().and_then(|seat| self.checkers.get(&seat.key));
            notice = checker.and_then(Checker::failure).map(|reason| Notice::Unchecked(reason.to_owned())).or(notice);
            notices.extend(notice.map(|notice| (uri.clone(), notice)));
            document.seat = seat;
        }
        // Closing one file and opening the next should not cost a scan.
        if !needed.is_empty() {
            self.checkers.retain(|key, _| needed.contains(key));
        }
        for key in needed {
            self.checkers.entry(key).or_insert_with_key(|key| Checker::open(key.clone(), self.events.clone()));
        }
        notices
    }
}

fn give_text(key: &Key, checker: &mut Checker, home: &Home, text: Option<Vec<u8>>) {
    let Some(session) = checker.session_mut() else { return };
    let is_stray = key.stray.as_ref().is_some_and(|stray| stray.folder == existing_folder(&home.path));
    session.set_unsaved(&if is_stray { home.stray_path() } else { home.path.clone() }, text);
}

/// Adds the sessions that the answer rests on to `needed`.
fn find_seat(
    home: &Home,
    earlier: Option<Seat>,
    checkers: &BTreeMap<Key, Checker>,
    needed: &mut Vec<Key>,
) -> (Option<Seat>, Option<Notice>) {
    let key = Key { root: home.root.clone(), stray: None };
    let checker = checkers.get(&key);
    let is_too_wide = holds_home_folder(&home.root) && marked_project(&home.root).is_none();
    needed.extend((!is_too_wide).then(|| key.clone()));
    let (is_alone, notice) = match (checker.and_then(Checker::session), checker.and_then(Checker::failure)) {
        _ if is_too_wide => (true, None),
        (None, None) => return (None, None),
        (None, Some(reason)) => (true, marked_project(&home.root).map(|_| Notice::NoSettings(reason.to_owned()))),
        (Some(session), _) => {
            let fault = session.inventory().fault.clone().map(Notice::OldSettings);
            let is_in_use = |seat: &Seat| session.files_in_use(&seat.resource).any(|file| file.path == home.path);
            let kept = earlier.filter(|seat| seat.key == key && is_in_use(seat)).map(|seat| seat.resource);
            match kept.map_or_else(|| session.standing(&home.path), Ok) {
                Ok(resource) => return (Some(Seat { key, path: home.path.clone(), resource }), fault),
                Err(reason) => (fault.is_some(), fault.or(Some(Notice::NotBaked(reason)))),
            }
        }
    };
    let (path, folder) = (home.stray_path(), existing_folder(&home.path).to_owned());
    let root = if is_alone { folder.clone() } else { key.root };
    let stray = Stray { enable_3d: is_3d_path(&display(&home.path, &home.root)), is_alone, folder };
    let resource = display(&path, &stray.folder).into();
    let key = needed.push_mut(Key { root, stray: Some(stray) }).clone();
    (Some(Seat { key, path, resource }), notice)
}

/// Such a folder is where a file happens to be, and no project to scan and watch.
fn holds_home_folder(folder: &Path) -> bool {
    folder.parent().is_none() || std::env::home_dir().is_some_and(|home| home.starts_with(folder))
}
