//! The lines of `[Bind]`: how they are checked against a contract, and what they become in GLSL.

use fofx_format::sections::Entry;
use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, Diagnostic, Span};

use super::implementation::Pass;
use super::{Definition, Implementation};
use crate::Text;
use crate::glsl::{Edits, Outline};
use crate::param::Type;
use crate::provided::Provided;
use crate::reader::check_name;

/// `Name = type expression`.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub entry: Entry,
    pub ty: Type,
}

impl Binding {
    /// A slice of the entry's value.
    pub fn expression(&self) -> &str {
        self.entry.value.trim_start_matches(|c: char| !c.is_whitespace()).trim_start()
    }

    /// Its value, if its expression is only numbers.
    fn numbers(&self) -> Option<Result<Vec<f32>, Diagnostic>> {
        let words: Vec<&str> = self.expression().split_whitespace().collect();
        // A comma is let through, to be reported as one.
        let is_number = |word: &&str| word.replace(',', "").parse::<f32>().is_ok_and(f32::is_finite);
        words.iter().all(is_number).then(|| self.ty.value(&self.entry, &words))
    }

    pub fn parse(entry: &Entry) -> Result<Binding, Diagnostic> {
        check_name(&entry.key, entry.key_span)?;
        let ty = Type::parse(entry, entry.value.split_whitespace().next().unwrap_or(&entry.value))?;
        let binding = Binding { entry: entry.clone(), ty };
        let expression = binding.expression();
        let is_balanced = expression.matches('(').count() == expression.matches(')').count();
        if expression.is_empty()
            || !is_balanced
            || expression.contains([';', '{', '}', '\\'])
            || expression.contains("//")
            || expression.contains("/*")
        {
            let message = format!("`{}` needs one expression after its type", entry.key);
            let help = "write an input, numbers, or GLSL such as `Tint * Strength`; only `#` starts a comment";
            return Err(Diagnostic::new(Code::BadDeclaration, entry.value_span, message).help(help));
        }
        Ok(binding)
    }
}

/// Finds unknown names, and wrong types where no arithmetic is involved. The compiler finds the other wrong types.
pub fn check(binding: &Binding, earlier: &[Binding], definition: &Definition) -> Result<(), Diagnostic> {
    let Binding { entry, ty } = binding;
    let expression = binding.expression();
    let inputs = definition.inputs().map(|input| (input.name.as_str(), input.ty));
    let known: Vec<_> = inputs.chain(earlier.iter().map(|it| (it.entry.key.as_str(), it.ty))).collect();
    if let Some(numbers) = binding.numbers() {
        return numbers.map(drop);
    }
    if let Some(name) = variables(expression).find(|name| !known.iter().any(|(known, _)| known == name)) {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        let message = format!("`{}` has no input `{name}`", definition.file.stem());
        return Err(Diagnostic::new(Code::UnknownName, entry.span_of(name), message).suggest(name, &names));
    }
    let message = match known.iter().find(|(name, _)| *name == expression) {
        Some((_, found)) if found.glsl() == ty.glsl() => return Ok(()),
        Some((_, found)) => format!("`{expression}` is a {found}, and `{}` is declared a {ty}", entry.key),
        None if *ty == Type::Texture => format!("the texture `{}` must be one of the inputs", entry.key),
        None => return Ok(()),
    };
    let help = "make the two types agree, or convert as in `vec4(Tint, 1.0)`";
    Err(Diagnostic::new(Code::TypeMismatch, entry.span_of(expression), message).help(help))
}

/// A pass's variables. `inputs` has one for each of the contract's inputs, under the input's own name.
pub fn bind(implementation: &Implementation, pass: &Pass, inputs: &[Provided]) -> Vec<Provided> {
    let mut bound: Vec<Provided> = Vec::new();
    for binding in &pass.bindings {
        let (name, ty, expression) = (&binding.entry.key, binding.ty, binding.expression());
        let origin = implementation.file.at(binding.entry.span());
        // An input wins over a variable of the same name, so that `Tint = vec3 Tint * 2.0` means one thing.
        let find = |name: &str| inputs.iter().chain(&bound).find(|it| it.name == name);
        let provided = if let Some(Ok(numbers)) = binding.numbers() {
            Provided::constant(name, ty, &ty.literal(&numbers), &origin)
        } else if let Some(source) = find(expression) {
            Provided::alias(name, &source.replacement, &origin)
        } else {
            let mut glsl = expression.to_owned();
            let uses: Vec<_> =
                variables(expression).filter_map(|it| Some((Span::of(it, expression), find(it)?))).collect();
            uses.iter().rev().for_each(|(span, source)| glsl.replace_range(span.range(), &source.replacement));
            if uses.is_empty() {
                Provided::constant(name, ty, &glsl, &origin)
            } else {
                Provided::computed(name, ty, &glsl, &origin)
            }
        };
        bound.push(provided);
    }
    bound
}

/// `[ShaderCommon]` and one stage's own text, with the bound names replaced and any further edits made.
pub fn stage_body(
    implementation: &Implementation,
    outlines: &[(Span, Outline); 2],
    bound: &[Provided],
    mut edit: impl FnMut(&Outline, &mut Edits),
) -> Text {
    let mut body = Text::default();
    for (span, outline) in outlines.iter().filter(|(span, _)| !span.range().is_empty()) {
        let mut edits = Edits::new(outline);
        edit(outline, &mut edits);
        edits.rename(Provided::replacements(bound));
        body.push("", &implementation.file.at(implementation.header));
        body.push_source(&implementation.file, *span, &edits.apply());
    }
    body
}

/// The names in an expression that are neither functions, members nor GLSL's own.
pub fn variables(expression: &str) -> impl Iterator<Item = &str> {
    let words: Vec<&str> = [""].into_iter().chain(tokens(expression)).chain([""]).collect();
    (1..words.len() - 1).filter_map(move |at| {
        let name = words[at];
        let is_builtin = ["true", "false"].contains(&name) || name.starts_with("gl_") || name.starts_with("MAX_");
        (is_identifier(name) && !is_builtin && words[at - 1] != "." && words[at + 1] != "(").then_some(name)
    })
}
