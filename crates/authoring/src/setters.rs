//! The AngelScript file with a named setter for each live parameter.

use std::collections::HashMap;
use std::fmt::Write;

use fofx_format::{Code, Diagnostic};

use crate::mark::mark;
use crate::param::{Live, Type, float_literal};
use crate::source::{Word, capitalised};
use crate::{Draft, SourceFile, Target};

/// How a setter finds the effect whose buffer it writes.
#[derive(Clone, Copy)]
pub enum Address {
    FlushMap,
    /// By an effect type and subtype that the caller passes.
    Given,
}

/// A namespace for each effect that has live parameters, or `None` if none has.
pub fn script(source: &SourceFile, effects: &[Draft], address: Address) -> Option<String> {
    let text = |draft: &Draft| Some(namespace(&draft.setter_namespace()?, draft, address));
    let namespaces: String = effects.iter().filter_map(text).collect();
    (!namespaces.is_empty()).then(|| format!("// {}\n{namespaces}", mark(source)))
}

impl Draft {
    /// The namespace of its setters, if it has any. Different file names can give the same one.
    pub fn setter_namespace(&self) -> Option<String> {
        let has_setters = self.target == Target::Engine && self.debug_view.is_none() && !self.parameters.is_empty();
        has_setters.then(|| identifier(self.name.trim_end_matches(".fofx")))
    }
}

/// An error for each word of a `Live` list whose setter would have the name of an earlier one's.
pub fn clashes<'a>(live: impl Iterator<Item = &'a Word>, target: Target) -> Vec<Diagnostic> {
    let mut owners = HashMap::new();
    let clash = |word: &Word| {
        let name = setter_name(&word.text);
        let earlier = owners.entry(name.clone()).or_insert_with(|| word.text.clone());
        let message = format!("`{earlier}` and `{}` would both have the setter `{name}`", word.text);
        let fault = Diagnostic::new(Code::DuplicateName, word.span, message);
        (*earlier != word.text).then(|| fault.help("rename one, or take it out of `Live`"))
    };
    if target == Target::Engine { live.filter_map(clash).collect() } else { Vec::new() }
}

fn namespace(name: &str, draft: &Draft, address: Address) -> String {
    let (declared, passed) = match address {
        Address::FlushMap => (None, "EffectType::FlushMap, 0"),
        Address::Given => (Some("EffectType effectType, int64 effectSubtype".to_owned()), "effectType, effectSubtype"),
    };
    let mut text = format!("\nnamespace {name}\n{{\n\n#if CLIENT\n");
    for live in &draft.parameters {
        let (ty, names) = arguments(live);
        let parameters: Vec<_> = declared.iter().cloned().chain(names.iter().map(|n| format!("{ty} {n}"))).collect();
        let authored: Vec<_> = live.value.iter().map(f32::to_string).collect();
        let range = live.range.map_or(String::new(), |[low, high]| format!(" Its range is {low} to {high}."));
        _ = writeln!(text, "\n// {} starts at {}.{range}", live.name, authored.join(" "));
        _ = writeln!(text, "void {}({})\n{{", setter_name(&live.name), parameters.join(", "));
        for ((name, base), index) in names.iter().zip(&live.value).zip(live.offset..) {
            let value = match live.ty {
                Type::Bool => format!("({name} ? 1.0f : 0.0f)"),
                Type::Int => format!("float({name})"),
                _ => name.clone(),
            };
            let (sign, base) = (if *base < 0.0 { '+' } else { '-' }, float_literal(base.abs()));
            _ = writeln!(text, "    Game.SetEffectScriptValue({passed}, {index}, {value} {sign} {base}f);");
        }
        text.push_str("}\n");
    }
    _ = writeln!(text, "\n// Brings back the authored look.\nvoid Reset({})\n{{", declared.unwrap_or_default());
    _ = writeln!(text, "    Game.ClearEffectScriptValues({passed});\n}}\n\n#endif\n\n}}");
    text
}

/// `vignette.Intensity` gives `SetVignetteIntensity`.
fn setter_name(parameter: &str) -> String {
    std::iter::once("Set".to_owned()).chain(parameter.split('.').map(capitalised)).collect()
}

fn arguments(live: &Live) -> (&'static str, Vec<String>) {
    let letters = |letters: &str| letters.chars().take(live.value.len()).map(String::from).collect();
    match live.ty {
        Type::Float | Type::Int | Type::Bool => (live.ty.glsl(), vec!["value".to_owned()]),
        Type::Color => ("float", letters("rgb")),
        Type::Mat4 => ("float", (0..16).map(|at| format!("column{}Row{}", at / 4, at % 4)).collect()),
        _ => ("float", letters("xyzw")),
    }
}

/// A file's stem as a namespace. AngelScript's keywords are all in lower case, so a capital avoids them.
fn identifier(stem: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ if c.is_ascii() => "_".to_owned(),
        _ => format!("U{:04X}", u32::from(c)),
    };
    let name: String = stem.chars().map(spell).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { capitalised(&name) } else { format!("Effect{name}") }
}
