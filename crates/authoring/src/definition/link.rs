//! Checks implementations against their contract, and plans an effect for each material.

use std::collections::HashSet;
use std::sync::Arc;

use fofx_format::diagnostic::closest;
use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, Diagnostic, Limits, Span};

use super::contract::Material;
use super::implementation::{Binding, Pass};
use super::supply::Supply;
use super::{Definition, Implementation, engine, runtime};
use crate::glsl::{Edits, Outline};
use crate::param::{Live, Param, Type, pack};
use crate::program::{Provided, Text};
use crate::setters::{self, Address};
use crate::source::{Word, has_errors};
use crate::{Draft, Fault, FileKind, Place, Plan, Target};

/// The `.foimpl` and `.fofx` files that one definition can name.
pub trait Implementations {
    fn named(&self, name: &str) -> Option<Arc<Implementation>>;
    /// Asked for only to word an error.
    fn names(&self) -> Vec<String>;
}

/// A definition with its names resolved.
pub(super) struct Linked<'a> {
    pub definition: &'a Definition,
    pub inputs: Vec<(&'a Param, Option<Supply>)>,
    pub implementations: Vec<(&'a Word, Arc<Implementation>)>,
}

/// One material of a linked definition.
pub(super) struct Look<'a> {
    pub material: &'a Material,
    pub origin: Place,
    /// One for each input.
    pub values: Vec<Vec<f32>>,
    pub live: Vec<Live>,
}

pub fn plan(definition: &Definition, implementations: &dyn Implementations, limits: &Limits) -> Plan {
    let limits = definition.target.limits(limits);
    let (linked, shared_faults) = Linked::new(definition, implementations, &limits);
    let stem = definition.file.stem();
    let draft = |name: String, target: Target, origin: Place, faults: Vec<Fault>| Draft {
        name,
        target,
        debug_view: None,
        is_twin: target != definition.target,
        usage: definition.usage,
        parameters: Vec::new(),
        origin,
        faults,
        candidates: Vec::new(),
    };
    let mut effects = Vec::new();
    for material in &definition.materials {
        let mut faults = shared_faults.clone();
        let look = linked.look(material, &limits, &mut faults);
        let is_sound = !has_errors(&faults);
        if definition.target == Target::Engine {
            let mut draft =
                draft(format!("{stem}_{}.fofx", material.name), Target::Engine, look.origin.clone(), faults.clone());
            draft.candidates = if is_sound { engine::candidates(&linked, &look, &limits) } else { Vec::new() };
            effects.push(Draft { parameters: look.live.clone(), ..draft });
        }
        let mut draft =
            draft(format!("{stem}_{}.runtime.fofx", material.name), Target::Runtime, look.origin.clone(), faults);
        match is_sound.then(|| runtime::candidate(&linked, &look)) {
            Some(Ok(candidate)) => draft.candidates.push(candidate),
            Some(Err(fault)) => draft.faults.push(fault),
            None => {}
        }
        effects.push(Draft { parameters: look.live, ..draft });
    }
    if effects.is_empty() {
        effects.push(draft(
            format!("{stem}_.fofx"),
            definition.target,
            definition.file.at(definition.header),
            shared_faults,
        ));
    }
    let mut plan = Plan { effects, script: None };
    if !plan.has_errors() {
        plan.script = setters::script(&definition.file, &plan.effects, Address::Given);
    }
    plan
}

impl<'a> Linked<'a> {
    fn new(definition: &'a Definition, found: &dyn Implementations, limits: &Limits) -> (Linked<'a>, Vec<Fault>) {
        let mut diagnostics = Vec::new();
        let supply = |input: &'a Param| {
            let supply = input.from.as_ref().map(|word| Supply::parse(word, input.ty, limits));
            (input, supply.and_then(|supply| supply.map_err(|fault| diagnostics.push(fault)).ok()))
        };
        let mut linked =
            Linked { definition, inputs: definition.inputs().map(supply).collect(), implementations: Vec::new() };
        let mut faults = definition.faults.clone();
        for word in &definition.implementations {
            let Some(implementation) = found.named(&word.text) else {
                let message = format!("there is no `{0}.foimpl` or `{0}.fofx`", word.text);
                let fault = Diagnostic::new(Code::NoImplementation, word.span, message);
                diagnostics.push(match closest(&word.text, &found.names()) {
                    Some(right) => fault.did_you_mean(right),
                    None => fault.help("name it without its folder and extension"),
                });
                continue;
            };
            faults.extend(implementation.faults.iter().cloned());
            // With a fault on either side, a name may be unknown only because its own line is broken.
            if definition.faults.is_empty() && implementation.faults.is_empty() {
                faults.extend(implementation.file.faults(linked.check(&implementation)));
            }
            linked.implementations.push((word, implementation));
        }
        let bytes = linked.implementations.iter().map(|(_, it)| it.file.text.len() * it.passes.len()).sum();
        faults.extend(Plan::check_size(2 * definition.materials.len(), bytes, &definition.file.at(definition.header)));
        if faults.is_empty() && diagnostics.is_empty() {
            diagnostics.extend(linked.unread_inputs());
        }
        faults.extend(definition.file.faults(diagnostics));
        (linked, faults)
    }

    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.iter().position(|(input, _)| input.name == name)
    }

    fn check(&self, implementation: &Implementation) -> Vec<Diagnostic> {
        let stem = self.definition.file.stem();
        if let Some(other) = implementation.implements.as_ref().filter(|word| word.text != stem) {
            let message = format!("this implements `{}`, and `{stem}` lists it", other.text);
            return vec![Diagnostic::new(Code::UnknownName, other.span, message).did_you_mean(stem)];
        }
        let mut diagnostics = Vec::new();
        for pass in &implementation.passes {
            for (index, binding) in pass.bindings.iter().enumerate() {
                let fault = self.check_binding(binding, &pass.bindings[..index]).err();
                diagnostics.extend(fault.filter(|fault| !diagnostics.contains(fault)));
            }
        }
        if diagnostics.is_empty() { implementation.unread_bindings() } else { diagnostics }
    }

    /// Finds unknown names, and wrong types where no arithmetic is involved. The compiler finds the other wrong types.
    fn check_binding(&self, binding: &Binding, earlier: &[Binding]) -> Result<(), Diagnostic> {
        let Binding { entry, ty } = binding;
        let expression = binding.expression();
        let inputs = self.inputs.iter().map(|(input, _)| (input.name.as_str(), input.ty));
        let known: Vec<_> = inputs.chain(earlier.iter().map(|it| (it.entry.key.as_str(), it.ty))).collect();
        if is_numbers(expression) {
            return ty.value(entry, &expression.split_whitespace().collect::<Vec<_>>()).map(drop);
        }
        if let Some(name) = variables(expression).find(|name| !known.iter().any(|(known, _)| known == name)) {
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            let message = format!("`{}` has no input `{name}`", self.definition.file.stem());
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

    /// An input from the engine is left alone, since a plain effect reads it with no binding.
    fn unread_inputs(&self) -> Vec<Diagnostic> {
        let bindings = self.implementations.iter().flat_map(|(_, it)| &it.passes).flat_map(|pass| &pass.bindings);
        let read: HashSet<&str> = bindings.flat_map(|binding| variables(binding.expression())).collect();
        let unread = self.inputs.iter().filter(|(input, from)| from.is_none() && !read.contains(input.name.as_str()));
        let warn = |(input, _): &(&Param, _)| {
            Diagnostic::new(Code::UnreadInput, input.span, format!("no implementation reads `{}`", input.name))
                .help("use it under `[Bind]`, or remove it")
        };
        unread.map(warn).collect()
    }

    fn look(&self, material: &'a Material, limits: &Limits, faults: &mut Vec<Fault>) -> Look<'a> {
        let mut diagnostics = Vec::new();
        let mut values: Vec<_> = self.inputs.iter().map(|(input, _)| input.default.clone()).collect();
        let find = |name: &str, span: Span, keys: &[&str], diagnostics: &mut Vec<Diagnostic>| {
            let input = self.input(name);
            if input.is_none() && self.definition.faults.is_empty() {
                let known: Vec<_> =
                    self.inputs.iter().map(|(input, _)| input.name.as_str()).chain(keys.iter().copied()).collect();
                let message = format!("`{}` has no input `{name}`", self.definition.file.stem());
                diagnostics.push(Diagnostic::new(Code::UnknownName, span, message).suggest(name, &known));
            }
            input
        };
        let keys: Vec<_> = FileKind::Definition.sections()[2].keys().map(|key| key.name).collect();
        for entry in &material.values {
            let Some(input) = find(&entry.key, entry.key_span, &keys, &mut diagnostics) else { continue };
            if let Some(value) = self.inputs[input].0.setting(entry, &mut diagnostics) {
                values[input] = value;
            }
        }
        let listed = material.live.iter().filter_map(|word| {
            find(&word.text, word.span, &[], &mut diagnostics).map(|at| (word, self.inputs[at].0, &values[at][..]))
        });
        let live = pack(&listed.collect::<Vec<_>>(), limits.script_values, &mut diagnostics);
        faults.extend(self.definition.file.faults(diagnostics));
        Look { material, origin: self.definition.file.at(material.header), values, live }
    }

    /// The inputs, then a pass's variables. `inputs` has one for each input, under the input's own name.
    pub fn bind(&self, implementation: &Implementation, pass: &Pass, inputs: &[Provided]) -> Vec<Provided> {
        let mut bound: Vec<Provided> = Vec::new();
        for binding in &pass.bindings {
            let (name, ty, expression) = (&binding.entry.key, binding.ty, binding.expression());
            let origin = implementation.file.at(binding.span());
            // An input wins over a variable of the same name, so that `Tint = vec3 Tint * 2.0` means one thing.
            let find = |name: &str| inputs.iter().chain(&bound).find(|it| it.name == name);
            let provided = if is_numbers(expression) {
                let words: Vec<_> = expression.split_whitespace().collect();
                Provided::constant(
                    name,
                    ty,
                    &ty.literal(&ty.value(&binding.entry, &words).unwrap_or_default()),
                    &origin,
                )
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

    /// The keys of `[Effect]`, the material's over the implementation's. One for a pass that is not there is left out.
    pub fn state(&self, implementation: &'a Implementation, look: &Look<'a>) -> Vec<(&'a str, &'a str, Place)> {
        let spec = &FileKind::Implementation.sections()[0];
        let own = implementation.state.iter().filter(|own| look.material.state.iter().all(|it| it.key != own.key));
        let all = own
            .map(|it| (it, &implementation.file))
            .chain(look.material.state.iter().map(|it| (it, &self.definition.file)));
        all.filter(|(entry, _)| {
            spec.key(&entry.key).and_then(|key| key.1).unwrap_or(1) as usize <= implementation.passes.len()
        })
        .map(|(entry, file)| (&*entry.key, &*entry.value, file.at(entry.key_span.to(entry.value_span))))
        .collect()
    }
}

/// `[ShaderCommon]` and one stage's own text, with the bound names replaced and any further edits made.
pub(super) fn stage_body(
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

fn is_numbers(expression: &str) -> bool {
    expression.split_whitespace().all(|word| word.replace(',', "").parse::<f32>().is_ok_and(f32::is_finite))
}

/// The names in an expression that are neither functions, members nor GLSL's own.
fn variables(expression: &str) -> impl Iterator<Item = &str> {
    let words: Vec<&str> = [""].into_iter().chain(tokens(expression)).chain([""]).collect();
    (1..words.len() - 1).filter_map(move |at| {
        let name = words[at];
        let is_builtin = ["true", "false"].contains(&name) || name.starts_with("gl_") || name.starts_with("MAX_");
        (is_identifier(name) && !is_builtin && words[at - 1] != "." && words[at + 1] != "(").then_some(name)
    })
}
