//! The top-level items of a GLSL text: what each defines, and which of them `main` can reach.

use std::collections::{HashMap, HashSet};

use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, Diagnostic, Span};

const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Macro,
    Uniform,
    /// A variable, a constant or a structure.
    Global,
    /// A prototype, a precision statement, or a directive other than `#define`.
    Other,
    /// What the text ends in, if that has no `;` or closing `}`.
    Unfinished,
}

#[derive(Debug)]
pub struct Item<'a> {
    pub kind: Kind,
    /// What it defines. For a uniform block, the members.
    pub names: Vec<&'a str>,
    /// Slices of the text, and never none. A directive inside a function is an item of its own.
    pub tokens: Vec<&'a str>,
    /// Whether it stands between `#if` and `#endif`.
    pub conditional: bool,
}

#[derive(Debug)]
pub struct Outline<'a> {
    pub text: &'a str,
    pub items: Vec<Item<'a>>,
    /// Something left open at the end, which would swallow whatever text is joined on.
    pub unfinished: Option<Diagnostic>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Outline<'a> {
        let mut outline = Outline { text, items: Vec::new(), unfinished: None };
        let mut stream = tokens(text).peekable();
        let mut current: Vec<&str> = Vec::new();
        let mut braces: Vec<&str> = Vec::new();
        // Each open `#if`, and the braces that were open at it: its branches may each open the same block.
        let mut conditions: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut is_function = false;
        let mut end = 0;
        while let Some(token) = stream.next() {
            if braces.len().max(conditions.len()) > MAX_DEPTH {
                outline.fault(token, &format!("this is nested more than {MAX_DEPTH} deep"));
                return outline;
            }
            let conditional = !conditions.is_empty();
            end = outline.span(token).end as usize;
            if token == "#" {
                let line_end = directive_end(text, end);
                let mut words = vec![token];
                words.extend(std::iter::from_fn(|| {
                    stream.next_if(|next| Span::of(next, text).range().start < line_end)
                }));
                end = outline.span(words[words.len() - 1]).end as usize;
                match words.get(1).copied().unwrap_or_default() {
                    "if" | "ifdef" | "ifndef" => conditions.push((words[1], braces.clone())),
                    "else" | "elif" => braces = conditions.last().map_or(braces, |(_, open)| open.clone()),
                    "endif" if conditions.pop().is_none() => outline.fault(words[1], "this `#endif` has no `#if`"),
                    _ => {}
                }
                let (kind, names) = match words[..] {
                    [_, "define", name, ..] => (Kind::Macro, vec![name]),
                    _ => (Kind::Other, Vec::new()),
                };
                outline.items.push(Item { kind, names, tokens: words, conditional });
                continue;
            }
            match token {
                "{" => {
                    is_function |= braces.is_empty() && current.last() == Some(&")");
                    braces.push(token);
                }
                "}" if braces.pop().is_none() => outline.fault(token, "this `}` closes nothing"),
                _ => {}
            }
            current.push(token);
            if braces.is_empty() && (token == ";" || (token == "}" && is_function)) {
                outline.items.push(Item::new(std::mem::take(&mut current), is_function, conditional));
                is_function = false;
            }
        }
        // Only comments follow the last token, so a word put after them is lost only in an unclosed one.
        if tokens(&format!("{}\nend", &text[end..])).next().is_none() {
            let at = text.rfind("/*").unwrap_or(end);
            outline.fault(&text[at..at + 2], "this comment is never closed");
        } else if let Some(brace) = braces.last() {
            outline.fault(brace, "this `{` is never closed");
        } else if let Some((condition, _)) = conditions.last() {
            outline.fault(condition, "this `#if` has no `#endif`");
        } else if let Some(last) = current.last().filter(|last| **last != ")" || current.contains(&"=")) {
            outline.fault(last, "a `;` is missing after this");
        }
        if !current.is_empty() {
            outline.items.push(Item { kind: Kind::Unfinished, names: Vec::new(), tokens: current, conditional: false });
        }
        outline
    }

    fn fault(&mut self, token: &str, message: &str) {
        let fault =
            Diagnostic::new(Code::Glsl, self.span(token), message).help("each `{`, `#if` and `/*` needs its end");
        self.unfinished.get_or_insert(fault);
    }

    pub fn span(&self, token: &str) -> Span {
        Span::of(token, self.text)
    }

    pub fn item_span(&self, item: &Item) -> Span {
        self.span(item.tokens[0]).to(self.span(item.tokens[item.tokens.len() - 1]))
    }

    pub fn function(&self, name: &str) -> Option<&Item<'a>> {
        self.items.iter().find(|item| item.kind == Kind::Function && item.names.contains(&name))
    }

    /// Every token that is not part of a uniform's declaration.
    pub fn mentioned(&self) -> HashSet<&'a str> {
        let items = self.items.iter().filter(|item| item.kind != Kind::Uniform);
        items.flat_map(|item| item.tokens.iter().copied()).collect()
    }

    /// The names that `entry` may use, through functions and macros. It errs on the side of too many.
    pub fn reachable(&self, entry: &'a str) -> HashSet<&'a str> {
        let mut definitions: HashMap<&str, Vec<&Item>> = HashMap::new();
        let mut pending = vec![entry];
        for item in &self.items {
            match item.kind {
                Kind::Function | Kind::Macro if !item.follows_macro_call() => {
                    definitions.entry(item.names[0]).or_default().push(item);
                }
                Kind::Uniform => {}
                _ => pending.extend(&item.tokens),
            }
        }
        let mut reached = HashSet::new();
        while let Some(name) = pending.pop() {
            if is_identifier(name) && reached.insert(name) {
                pending.extend(definitions.get(name).into_iter().flatten().flat_map(|item| &item.tokens));
            }
        }
        reached
    }
}

impl<'a> Item<'a> {
    fn new(tokens: Vec<&'a str>, is_function: bool, conditional: bool) -> Item<'a> {
        let brace = tokens.iter().position(|token| *token == "{");
        let (kind, names) = if is_function {
            let head = &tokens[..brace.unwrap_or_default()];
            let name = head.iter().rposition(|token| *token == "(").and_then(|open| head.get(open.checked_sub(1)?));
            name.map_or((Kind::Other, Vec::new()), |name| (Kind::Function, vec![*name]))
        } else if tokens.contains(&"uniform") {
            let members = brace.zip(tokens.iter().rposition(|token| *token == "}"));
            (Kind::Uniform, declared(members.and_then(|(open, close)| tokens.get(open + 1..close)).unwrap_or(&tokens)))
        } else if tokens[0] == "precision" {
            (Kind::Other, Vec::new())
        } else {
            let structure = tokens.windows(2).find(|pair| pair[0] == "struct" && pair[1] != "{").map(|pair| pair[1]);
            let names: Vec<_> = structure.into_iter().chain(declared(&tokens)).collect();
            (if names.is_empty() { Kind::Other } else { Kind::Global }, names)
        };
        Item { kind, names, tokens, conditional }
    }

    pub fn is_directive(&self) -> bool {
        self.tokens[0] == "#"
    }

    /// Whether a macro call with no `;` stands before this function. It may define anything.
    fn follows_macro_call(&self) -> bool {
        let head = self.tokens.iter().take_while(|token| **token != "{");
        self.kind == Kind::Function && head.filter(|token| **token == "(").count() > 1
    }

    /// The token before the first name: a variable's type, or what a function returns. If there is none, it is
    /// empty and still has a place.
    pub fn type_name(&self) -> &'a str {
        let name = self.names.first().and_then(|name| self.tokens.iter().position(|token| std::ptr::eq(*token, *name)));
        name.and_then(|at| self.tokens.get(at.checked_sub(1)?)).copied().unwrap_or(&self.tokens[0][..0])
    }

    /// The name of the sampler or block that a uniform declares.
    pub fn resource(&self) -> Option<&'a str> {
        self.after("sampler2D").or(self.after("uniform"))
    }

    /// The token that follows `token`.
    pub fn after(&self, token: &str) -> Option<&'a str> {
        self.tokens.windows(2).find(|pair| pair[0] == token).map(|pair| pair[1])
    }
}

/// The names that a run of declarations introduces.
fn declared<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let (mut depth, mut in_initialiser) = (0, false);
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "=" if depth == 0 => in_initialiser = true,
            "," | ";" if depth == 0 => in_initialiser = false,
            _ if depth == 0 && !in_initialiser && at > 0 && is_identifier(token) => {
                let rest = &tokens[at + 1..];
                let after_size = match rest.first() {
                    Some(&"[") => rest.iter().take(MAX_DEPTH).skip_while(|token| **token != "]").nth(1),
                    next => next,
                };
                if matches!(after_size, Some(&("=" | "," | ";" | "["))) {
                    names.push(token);
                }
            }
            _ => {}
        }
    }
    names
}

/// The end of the line that holds `from`, past any continuations.
fn directive_end(text: &str, from: usize) -> usize {
    let mut ends = text[from..].match_indices('\n').map(|(at, _)| from + at);
    ends.find(|&end| !text[..end].trim_end_matches([' ', '\t', '\r']).ends_with('\\')).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_each_item_defines() {
        let text = "#define A(x) \\\n x\nstruct S { float m; } s;\nconst float[2] t = float[2](1.0, b), u[3];\n\
            float f(float p);\nfloat f(float p) { float local; }\nprecision highp int;\n\
            layout(binding = 0) uniform B { vec4 x, y[2]; };\nuniform highp float v, w;";
        let outline = Outline::new(text);
        let names: Vec<_> = outline.items.iter().flat_map(|item| item.names.clone()).collect();
        assert_eq!(names, ["A", "S", "s", "t", "u", "f", "x", "y", "v", "w"]);
        assert_eq!(outline.unfinished, None);
    }

    #[test]
    fn reaches_through_calls_and_macros_only() {
        let text = "#define M a\n#define N b\nvoid dead() { c; N; }\nvoid live() { M; }\nvoid main() { live(); }";
        let reached = Outline::new(text).reachable("main");
        assert_eq!(["a", "b", "c"].map(|name| reached.contains(name)), [true, false, false]);
    }

    #[test]
    fn names_what_is_left_open() {
        let open = |text: &str| Outline::new(text).unfinished.map(|fault| text[fault.span.range()].to_owned());
        let texts = ["void f() { if (a) { }", "float a; /* b", "#ifdef A\nfloat a;", "float a", "}", "#endif"];
        assert_eq!(texts.map(open), ["{", "/*", "ifdef", "a", "}", "endif"].map(|token| Some(token.to_owned())));
        assert_eq!(open("#if A\nvoid f() {\n#else\nvoid f(int a) {\n#endif\n} // /*"), None);
    }
}
