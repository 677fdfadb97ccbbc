//! Checks implementations against their contract, and plans an effect for each material.

use std::collections::HashSet;
use std::sync::Arc;

use fofx_format::diagnostic::closest;
use fofx_format::sections::Entry;
use fofx_format::{Code, Diagnostic, Limits, Span};

use super::bindings::{self, variables};
use super::contract::Material;
use super::supply::Supply;
use super::{Definition, Implementation, engine, runtime};
use crate::param::{Live, Param, pack};
use crate::setters::{self, Address};
use crate::source::{Word, has_errors};
use crate::{Draft, Fault, Place, Plan, Target, schema};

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

    fn input(&self, name: &str) -> Option<usize> {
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
                let fault = bindings::check(binding, &pass.bindings[..index], self.definition).err();
                diagnostics.extend(fault.filter(|fault| !diagnostics.contains(fault)));
            }
        }
        if diagnostics.is_empty() { implementation.unread_bindings() } else { diagnostics }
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
        let keys: Vec<_> = schema::MATERIAL.keys().map(|key| key.name).collect();
        for entry in &material.values {
            let Some(input) = find(&entry.key, entry.key_span, &keys, &mut diagnostics) else { continue };
            if let Some(value) = self.inputs[input].0.setting(entry, &mut diagnostics) {
                values[input] = value;
            }
        }
        let listed = material.live.iter().filter_map(|word| {
            find(&word.text, word.span, &[], &mut diagnostics).map(|at| (word, self.inputs[at].0, &values[at][..]))
        });
        let listed: Vec<_> = listed.collect();
        diagnostics.extend(setters::clashes(listed.iter().map(|(word, ..)| *word), self.definition.target));
        let live = pack(&listed, limits.script_values, &mut diagnostics);
        faults.extend(self.definition.file.faults(diagnostics));
        Look { material, origin: self.definition.file.at(material.header), values, live }
    }

    /// The keys of `[Effect]`, the material's over the implementation's. One for a pass that is not there is left out.
    pub fn state(&self, implementation: &'a Implementation, look: &Look<'a>) -> Vec<(&'a str, &'a str, Place)> {
        let is_overridden = |own: &Entry| look.material.state.iter().any(|it| it.key == own.key);
        let own = implementation.state.iter().filter(|it| !is_overridden(it)).map(|it| (it, &implementation.file));
        let material = look.material.state.iter().map(|it| (it, &self.definition.file));
        let has_pass = |entry: &Entry| {
            schema::EFFECT.pass_of(&entry.key).is_none_or(|pass| pass as usize <= implementation.passes.len())
        };
        let kept = own.chain(material).filter(|(entry, _)| has_pass(entry));
        kept.map(|(entry, file)| (&*entry.key, &*entry.value, file.at(entry.span()))).collect()
    }
}
