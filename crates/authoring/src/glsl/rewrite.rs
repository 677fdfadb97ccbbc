//! Edits to GLSL that keep every line where it was, so that the way back to the author's text stays simple.

use std::collections::HashSet;

use fofx_format::Span;
use fofx_format::tokens::tokens;

use super::locals::Locals;
use super::{Item, Kind, Outline};

pub struct Edits<'a> {
    outline: &'a Outline<'a>,
    edits: Vec<(Span, String)>,
}

impl<'a> Edits<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Edits<'a> {
        Edits { outline, edits: Vec::new() }
    }

    /// `replacement` must be one line.
    pub fn replace(&mut self, span: Span, replacement: impl Into<String>) {
        self.edits.push((span, replacement.into()));
    }

    /// Removes an item, but not the directives inside it.
    pub fn remove(&mut self, item: &Item) {
        for &token in &item.tokens {
            let span = self.outline.span(token);
            let spaces = self.outline.text[span.end as usize..].bytes().take_while(|&byte| byte == b' ').count();
            self.replace(Span { start: span.start, end: span.end + spaces as u32 }, "");
        }
    }

    /// Replaces each use of a global name, but not a member or a local variable that has the same name. A local
    /// variable that would hide the replacement is renamed.
    pub fn rename<'n>(&mut self, replacement: impl Fn(&str) -> Option<&'n str>) {
        for item in self.outline.items.iter().filter(|item| item.kind != Kind::Uniform) {
            // Past `#`, `define` and the macro's own name.
            let words = item.tokens.get(if item.is_directive() { 3 } else { 0 }..).unwrap_or_default();
            let (mut locals, mut local_uses, mut in_the_way) = (Locals::new(), Vec::new(), HashSet::new());
            for (at, &token) in words.iter().enumerate() {
                let before = words[..at].last().filter(|it| !self.are_alternatives(it, token)).map_or("", |it| *it);
                if locals.step(before, token) {
                    local_uses.push(token);
                } else if let Some(new) = replacement(token).filter(|_| before != ".") {
                    // A replacement with a call in it has only GLSL's names and generated ones.
                    let variable = tokens(new).next().filter(|_| !new.contains('('));
                    in_the_way.extend(variable.filter(|name| locals.in_scope(name)));
                    self.replace(self.outline.span(token), new);
                }
            }
            for token in local_uses.into_iter().filter(|token| in_the_way.contains(*token)) {
                self.replace(self.outline.span(token), format!("local_{token}"));
            }
        }
    }

    /// Whether two neighbouring tokens of an item stand in different branches of an `#if`.
    fn are_alternatives(&self, first: &str, second: &str) -> bool {
        let between = self.outline.span(first).end as usize..self.outline.span(second).start as usize;
        tokens(&self.outline.text[between]).any(|word| word == "else" || word == "elif")
    }

    /// Puts text on both sides of `span`, which other edits may still change. Each side must be one line.
    pub fn surround(&mut self, span: Span, before: &str, after: &str) {
        self.replace(Span { start: span.start, end: span.start }, before);
        self.replace(span.after(), after);
    }

    /// Puts `statement` first in each `main`.
    pub fn start_main_with(&mut self, statement: &str) {
        for item in self.outline.items.iter().filter(|item| item.kind == Kind::Function && item.names == ["main"]) {
            if let Some(brace) = item.tokens.iter().find(|token| **token == "{") {
                self.replace(self.outline.span(brace).after(), format!(" {statement}"));
            }
        }
    }

    /// The edited text. Of two edits that overlap, the one that starts first, or else was made first, counts.
    pub fn apply(mut self) -> String {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end != span.start));
        let text = self.outline.text;
        let mut edited = String::with_capacity(text.len() + 256);
        let mut copied = 0;
        for (span, replacement) in &self.edits {
            if span.start as usize >= copied {
                edited.push_str(&text[copied..span.start as usize]);
                edited.push_str(replacement);
                edited.extend(text[span.range()].matches('\n'));
                copied = span.end as usize;
            }
        }
        edited + &text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_or_a_member_keeps_its_name() {
        let text = "#define M t\nfloat f(float t) { return t; }\n\
            float g() { { float t = t * 2.0; s.t = t; } return t; } // t";
        let outline = Outline::new(text);
        let mut edits = Edits::new(&outline);
        edits.rename(|name| (name == "t").then_some("T()"));
        let expected = "#define M T()\nfloat f(float t) { return t; }\n\
            float g() { { float t = T() * 2.0; s.t = t; } return T(); } // t";
        assert_eq!(edits.apply(), expected);
    }

    fn with_t_as(replacement: &'static str, text: &str) -> String {
        let outline = Outline::new(text);
        let mut edits = Edits::new(&outline);
        edits.rename(|name| (name == "t").then_some(replacement));
        edits.apply()
    }

    #[test]
    fn each_name_of_a_declaration_is_a_local_from_the_next_one_on() {
        assert_eq!(
            with_t_as("T()", "void f() { float t = t, u = t; } void g() { float u = max(1.0, t), t; t = u; }"),
            "void f() { float t = T(), u = t; } void g() { float u = max(1.0, T()), t; t = u; }"
        );
    }

    #[test]
    fn a_name_in_another_branch_is_no_declaration() {
        let text = "float f() { return\n#if A\na\n#elif B\nt\n#else\nt\n#endif\n; }";
        assert_eq!(with_t_as("T()", text), text.replace("\nt\n", "\nT()\n"));
    }

    #[test]
    fn a_local_is_renamed_only_where_it_would_hide_a_replacement() {
        assert_eq!(
            with_t_as("V.x", "float f(vec2 V, float x) { return t * V.y * s.V * x; } float g(float V) { return V; }"),
            "float f(vec2 local_V, float x) { return V.x * local_V.y * s.V * x; } float g(float V) { return V; }"
        );
    }

    #[test]
    fn nested_reads_are_each_wrapped() {
        let outline =
            Outline::new("void f() { texture2D(s, texture(s,\n(a)).xy).r; texture(o, a); textureSize(s, 0); }");
        let mut edits = Edits::new(&outline);
        edits.rename(|name| (name == "texture2D").then_some("texture"));
        crate::glsl::lookups(&outline, &["s"]).iter().for_each(|lookup| edits.surround(lookup.span, "w(", ")"));
        assert_eq!(
            edits.apply(),
            "void f() { w(texture(s, w(texture(s,\n(a))).xy)).r; texture(o, a); textureSize(s, 0); }"
        );
    }
}
