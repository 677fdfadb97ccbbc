//! The editor's questions. Each is answered at once, from the text as it is.

use lsp_server::{ErrorCode, Request, Response};
use lsp_types::request::{CodeActionRequest, Completion, DocumentSymbolRequest, HoverRequest, Request as _};
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CompletionItem, CompletionItemKind, CompletionParams,
    CompletionTextEdit, DocumentSymbol, DocumentSymbolParams, Documentation, Hover, HoverContents, HoverParams,
    MarkupContent, MarkupKind, TextDocumentSyncKind, TextEdit, Uri,
};
use serde_json::{Value, json};

use super::diagnostics::quick_fixes;
use super::language::{File, Surroundings, Symbol, Term};
use super::text::{Encoding, Text};
use super::workspace::Workspace;
use crate::project::SourceKind;

pub fn capabilities(encoding: Encoding) -> Value {
    json!({
        "positionEncoding": <&str>::from(encoding),
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
        "completionProvider": { "triggerCharacters": ["[", "."] },
        "hoverProvider": true,
        "documentSymbolProvider": true,
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX] },
    })
}

pub fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        Completion::METHOD => serde_json::from_value(params).map(|it| json!(complete(workspace, it))),
        HoverRequest::METHOD => serde_json::from_value(params).map(|it| json!(hover(workspace, it))),
        DocumentSymbolRequest::METHOD => serde_json::from_value(params).map(|it| json!(outline(workspace, it))),
        CodeActionRequest::METHOD => serde_json::from_value(params).map(|it| json!(actions(workspace, it))),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("fofxd does not answer {method}")),
    };
    match result {
        Ok(value) => Response { id, response_result: Ok(value) },
        Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}

/// Parses an open document, with what its project has to add if that has been read.
fn with_file<T>(workspace: &Workspace, uri: &Uri, read: impl FnOnce(&File, &Text) -> Option<T>) -> Option<T> {
    let document = workspace.document(uri)?;
    let session = workspace.session_of(document);
    let files = |kind: SourceKind| session.map(|session| session.files_of_kind(kind)).unwrap_or_default();
    let limits = session.map(|session| session.project().limits).unwrap_or_default();
    let name =
        session.zip(document.home.as_ref()).map(|(it, home)| crate::project::display(&home.path, &it.project().root));
    let (name, text) = (name.unwrap_or_default(), document.parsable());
    read(&File::new(&name, document.kind, &text, Surroundings { limits, files: &files }), &document.text)
}

fn complete(workspace: &Workspace, params: CompletionParams) -> Option<Vec<CompletionItem>> {
    let place = params.text_document_position;
    let is_triggered = params.context.is_some_and(|context| context.trigger_character.is_some());
    with_file(workspace, &place.text_document.uri, |file, text| {
        let offset = text.offset(place.position);
        // A swizzle or an index in GLSL is no reason to open a menu.
        if is_triggered && file.is_in_shader(offset) {
            return None;
        }
        let (word, terms) = file.terms_at(offset);
        let item = |(rank, term): (usize, Term)| {
            Some(CompletionItem {
                text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(text.range(word), term.insertion?))),
                additional_text_edits: term.side_edit.map(|(span, new)| vec![TextEdit::new(text.range(span), new)]),
                sort_text: Some(format!("{rank:05}")),
                filter_text: Some(term.name.clone()),
                label: term.name,
                kind: Some(term.kind),
                detail: Some(term.detail).filter(|detail| !detail.is_empty()),
                documentation: Some(Documentation::MarkupContent(markdown(term.summary))),
                ..CompletionItem::default()
            })
        };
        Some(terms.into_iter().enumerate().filter_map(item).collect())
    })
}

fn hover(workspace: &Workspace, params: HoverParams) -> Option<Hover> {
    let place = params.text_document_position_params;
    with_file(workspace, &place.text_document.uri, |file, text| {
        let offset = text.offset(place.position);
        let (word, term) = file.term_at(offset)?;
        let heading = match term.kind {
            _ if file.is_in_shader(offset) => format!("```glsl\n{}\n```", term.detail.replace("```", "")),
            CompletionItemKind::MODULE => format!("`[{}]`", term.name),
            _ if term.detail.is_empty() => format!("`{}`", term.name),
            _ => format!("`{}`: `{}`", term.name, term.detail.replace('`', "'")),
        };
        let contents = HoverContents::Markup(markdown(format!("{heading}\n\n{}", term.summary)));
        Some(Hover { contents, range: Some(text.range(word)) })
    })
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn outline(workspace: &Workspace, params: DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
    #[expect(deprecated, reason = "the structure has no constructor, so its old field must be named")]
    fn convert(symbols: Vec<Symbol>, text: &Text) -> Vec<DocumentSymbol> {
        let one = |symbol: Symbol| DocumentSymbol {
            name: symbol.name,
            detail: Some(symbol.detail),
            kind: symbol.kind,
            range: text.range(symbol.span),
            selection_range: text.range(symbol.name_span),
            children: Some(convert(symbol.children, text)),
            tags: None,
            deprecated: None,
        };
        // VS Code drops the whole outline for one blank name.
        symbols.into_iter().filter(|symbol| !symbol.name.trim().is_empty()).map(one).collect()
    }
    with_file(workspace, &params.text_document.uri, |file, text| Some(convert(file.outline(), text)))
}

fn actions(workspace: &Workspace, params: CodeActionParams) -> Option<Vec<CodeAction>> {
    let is_wanted = params.context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
    let uri = &params.text_document.uri;
    Some(quick_fixes(uri, workspace.document(uri).filter(|_| is_wanted)?, params.range))
}
