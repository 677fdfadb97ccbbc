//! A file's passes and sections, with their keys, uniforms and functions.

use fofx_authoring::schema::Body;
use fofx_format::Span;
use fofx_format::state::PassState;
use lsp_types::SymbolKind;

use super::File;
use crate::project::SourceKind;

/// More than anyone reads, and it bounds the work that a file of junk can cause.
const MAX_SYMBOLS: usize = 1000;

pub struct Symbol {
    pub name: String,
    pub detail: String,
    pub kind: SymbolKind,
    pub span: Span,
    pub name_span: Span,
    pub children: Vec<Symbol>,
}

impl File<'_> {
    /// In the order of the file. Neighbouring sections of one pass stand under that pass.
    pub fn outline(&self) -> Vec<Symbol> {
        let has_passes = matches!(self.kind, SourceKind::Effect | SourceKind::Implementation);
        let states = if has_passes { self.render_state().passes } else { Vec::new() };
        let members: Vec<Vec<usize>> =
            (1..=states.len() as u32).map(|pass| self.sections_of_pass(pass, None)).collect();
        let mut outline: Vec<Symbol> = Vec::new();
        for section in (1..self.document.sections.len()).take(MAX_SYMBOLS) {
            let users = (1..).zip(&members).filter(|(_, members)| members.contains(&section));
            let symbol = self.section_symbol(section, has_passes.then(|| users.map(|(pass, _)| pass).collect()));
            let own_pass = self.spec(section).and_then(|(_, label)| label.strip_prefix("Pass")?.parse::<usize>().ok());
            let Some((pass, state)) = own_pass.and_then(|pass| Some((pass, states.get(pass.checked_sub(1)?)?))) else {
                outline.push(symbol);
                continue;
            };
            let name = format!("Pass {pass}");
            let group = match outline.last_mut().filter(|last| last.kind == SymbolKind::NAMESPACE && last.name == name)
            {
                Some(group) => group,
                None => outline.push_mut(Symbol {
                    name,
                    detail: describe(state),
                    kind: SymbolKind::NAMESPACE,
                    children: Vec::new(),
                    ..symbol
                }),
            };
            group.span = group.span.to(symbol.span);
            group.children.push(symbol);
        }
        outline
    }

    /// `passes` are those that use the section, in a file that has passes.
    fn section_symbol(&self, index: usize, passes: Option<Vec<u32>>) -> Symbol {
        let section = &self.document.sections[index];
        let is_glsl = self.spec(index).is_some_and(|(spec, _)| matches!(spec.body, Body::Glsl));
        let detail = match passes.filter(|_| is_glsl).as_deref() {
            None => String::new(),
            Some([]) => "in no pass".to_owned(),
            Some([pass]) => format!("pass {pass}"),
            Some(passes) => format!("passes {}", passes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
        };
        let leaf = |name: &str, detail: String, kind, span, name_span| Symbol {
            name: name.to_owned(),
            detail,
            kind,
            span,
            name_span,
            children: Vec::new(),
        };
        let mut children: Vec<Symbol> = if is_glsl {
            let statements = self.statements(self.body(index)).into_iter();
            let named = statements.filter_map(|statement| {
                let uniform = || statement.uniform(self.text).map(|uniform| (uniform.name, SymbolKind::VARIABLE));
                let (name, kind) =
                    statement.function_name().map(|name| (name, SymbolKind::FUNCTION)).or_else(uniform)?;
                Some(leaf(name, String::new(), kind, statement.span, Span::of(name, self.text)))
            });
            named.collect()
        } else {
            let entries = section.lines.iter().filter_map(|line| Some((line.entry()?, line.span)));
            let keys = entries.filter(|(entry, _)| !entry.key.starts_with("//"));
            keys.map(|(entry, span)| leaf(&entry.key, entry.value, SymbolKind::PROPERTY, span, entry.key_span))
                .collect()
        };
        children.truncate(MAX_SYMBOLS);
        let span = section.lines.last().map_or(section.header, |last| section.header.to(last.span));
        let span = children.last().filter(|last| last.span.end > span.end).map_or(span, |last| span.to(last.span));
        Symbol { children, ..leaf(&section.name, detail, SymbolKind::MODULE, span, section.name_span) }
    }
}

fn describe(state: &PassState) -> String {
    let PassState { source_factor, destination_factor, blend_equation, depth_write, depth_func } = state;
    let write = if *depth_write { "written" } else { "not written" };
    format!("{source_factor} {destination_factor}, {blend_equation}; depth {depth_func}, {write}")
}
