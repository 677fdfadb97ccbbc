//! Looks up a stack's chunks, and settles each variant's values, order and live parameters.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fofx_format::diagnostic::closest;
use fofx_format::sections::Entry;
use fofx_format::{Code, Diagnostic, Limits, Span, Usage};

use super::builtin::{builtin, builtins};
use super::environment::is_reserved;
use super::fuse::Fusion;
use super::stack::Variant;
use super::{Chunk, Slot, Stack};
use crate::draft::Candidate;
use crate::param::{Live, pack};
use crate::schema::{self, TONE_MAPS};
use crate::setters::{self, Address};
use crate::source::{MAX_FAULTS, Word, has_errors, uncapitalised};
use crate::{Draft, Fault, Place, Plan, Target};

/// The chunks of a project.
pub trait Chunks {
    /// The files with this id that no other overrides. More than one is an error.
    fn with_id(&self, id: &str) -> Vec<Arc<Chunk>>;
    /// Asked for only to word an error.
    fn ids(&self) -> Vec<String>;
}

/// A chunk as one stack uses it.
#[derive(Clone)]
pub(super) struct Member {
    pub chunk: Arc<Chunk>,
    /// Where the stack names it.
    pub listed: Place,
    /// One for each of the chunk's parameters.
    pub values: Vec<Vec<f32>>,
}

impl Member {
    pub fn id(&self) -> &str {
        &self.chunk.id.text
    }

    /// A place in the chunk. A built-in has no file to show, so it answers with the place that lists it.
    pub fn at(&self, span: Span) -> Place {
        if self.chunk.is_builtin { self.listed.clone() } else { self.chunk.file.at(span) }
    }

    pub fn live<'a>(&self, parameters: &'a [Live], name: &str) -> Option<&'a Live> {
        parameters.iter().find(|live| live.name.split_once('.') == Some((self.id(), name)))
    }

    /// Whether every parameter that has an `off` value is at it, for good.
    fn is_off(&self, parameters: &[Live]) -> bool {
        let mut switches =
            self.chunk.params.iter().zip(&self.values).filter(|(param, _)| param.off.is_some()).peekable();
        switches.peek().is_some()
            && switches
                .all(|(param, value)| param.off.as_ref() == Some(value) && self.live(parameters, &param.name).is_none())
    }
}

pub fn plan(stack: &Stack, chunks: &dyn Chunks, limits: &Limits) -> Plan {
    let stack = &with_tone_map_ids(stack.clone(), chunks);
    let mut resolver = Resolver { stack, members: Vec::new(), faults: stack.faults.clone(), diagnostics: Vec::new() };
    for word in &stack.effects {
        resolver.look_up(word, chunks, false);
    }
    for word in stack.variants.iter().filter_map(|variant| variant.tone_map.as_ref()) {
        if word.text != "none"
            && !resolver.members.iter().any(|member| member.id() == word.text && member.chunk.slot == Slot::ToneMap)
        {
            resolver.look_up(word, chunks, true);
        }
    }
    for (id, entries) in &stack.values {
        if let Some(member) = resolver.member(&id.text, id.span) {
            entries.iter().for_each(|entry| resolver.set(member, &entry.key, entry));
        }
    }
    let chunks = || resolver.members.iter().map(|member| &member.chunk);
    let views: usize = chunks().map(|chunk| chunk.debug_views.len()).sum();
    let bytes = chunks().map(|chunk| chunk.shader.range().len() * (1 + chunk.passes.len())).sum();
    let too_large =
        Plan::check_size(stack.variants.len() * (1 + views), bytes, &stack.file.at(stack.variants[0].header));
    if too_large.is_some() {
        (resolver.faults, resolver.members) = (too_large.into_iter().collect(), Vec::new());
    }
    let effects = stack.variants.iter().flat_map(|variant| resolver.clone().variant(variant, limits)).collect();
    let mut plan = Plan { effects, script: None };
    if !plan.has_errors() {
        plan.script = setters::script(&stack.file, &plan.effects, Address::FlushMap);
    }
    plan
}

/// `ToneMap = Mine` names the chunk `Mine` if there is one, and else `mine`, as `Filmic` names `filmic`.
fn with_tone_map_ids(mut stack: Stack, chunks: &dyn Chunks) -> Stack {
    for word in stack.variants.iter_mut().filter_map(|variant| variant.tone_map.as_mut()) {
        let id = uncapitalised(&word.text);
        if id != word.text && chunks.with_id(&word.text).is_empty() {
            word.text = id;
        }
    }
    stack
}

#[derive(Clone)]
struct Resolver<'a> {
    stack: &'a Stack,
    members: Vec<Member>,
    faults: Vec<Fault>,
    /// Those in the stack's own file.
    diagnostics: Vec<Diagnostic>,
}

impl Resolver<'_> {
    fn look_up(&mut self, word: &Word, chunks: &dyn Chunks, is_tone_map: bool) {
        let found = chunks.with_id(&word.text);
        if let [first, second, ..] = &found[..] {
            let message = format!("two chunks have the id `{}`: this one and {}", word.text, first.file.path);
            self.faults.push(second.file.at(second.id.span).fault(
                Code::DuplicateName,
                message,
                "rename or remove one",
            ));
        }
        let Some(chunk) = found.into_iter().next().or_else(|| builtin(&word.text)) else {
            let ids: Vec<String> = if is_tone_map {
                TONE_MAPS.iter().map(|name| (*name).to_owned()).collect()
            } else {
                let builtins = builtins().filter(|it| it.slot != Slot::ToneMap).map(|it| it.id.text.clone());
                chunks.ids().into_iter().chain(builtins).collect()
            };
            let message = format!("no chunk has the id `{}`", word.text);
            return self
                .diagnostics
                .push(Diagnostic::new(Code::UnknownName, word.span, message).suggest(&word.text, &ids));
        };
        let listed = self.stack.file.at(word.span);
        self.faults.extend(chunk.faults.iter().cloned());
        if !has_errors(&chunk.faults) && is_tone_map != (chunk.slot == Slot::ToneMap) {
            let message = format!("`{}` runs in the {} slot", word.text, chunk.slot);
            let help = if is_tone_map { "list it in `Effects`" } else { "name it in `ToneMap`" };
            self.faults.push(listed.fault(Code::TypeMismatch, message, help));
        }
        let values = chunk.params.iter().map(|param| param.default.clone()).collect();
        self.members.push(Member { chunk, listed, values });
    }

    /// The position of a listed chunk. One that is listed but broken or missing has been reported already.
    fn member(&mut self, id: &str, span: Span) -> Option<usize> {
        let position = self.members.iter().position(|member| member.id() == id);
        let tone_maps = self.stack.variants.iter().filter_map(|variant| variant.tone_map.as_ref());
        let listed: Vec<&Word> = self.stack.effects.iter().chain(tone_maps).collect();
        if !listed.iter().any(|word| word.text == id) && self.stack.faults.is_empty() {
            let fault = Diagnostic::new(Code::UnknownName, span, format!("the stack does not list a chunk `{id}`"));
            self.diagnostics.push(match closest(id, &listed) {
                Some(right) => fault.did_you_mean(right),
                None => fault.help("add it to `Effects`, or remove this"),
            });
        }
        position.filter(|&at| !has_errors(&self.members[at].chunk.faults))
    }

    fn param(&mut self, member: usize, name: &str, span: Span) -> Option<usize> {
        let chunk = &self.members[member].chunk;
        let names: Vec<&str> = chunk.params.iter().map(|param| param.name.as_str()).collect();
        let position = names.iter().position(|known| *known == name);
        if position.is_none() {
            let message = format!("`{}` has no parameter `{name}`", chunk.id.text);
            self.diagnostics.push(Diagnostic::new(Code::UnknownName, span, message).suggest(name, &names));
        }
        position
    }

    /// The member and the name that `id.Name` stands for. `known` are keys that `word` may misspell.
    fn split<'w>(&mut self, word: &'w str, span: Span, known: &[&str]) -> Option<(usize, &'w str)> {
        let Some((id, name)) = word.split_once('.') else {
            let fault = Diagnostic::new(Code::UnknownName, span, format!("`{word}` is not a parameter of a chunk"));
            self.diagnostics.push(match closest(word, known) {
                Some(right) => fault.did_you_mean(right),
                None => fault.help("write `id.Name`, as in `vignette.Intensity`"),
            });
            return None;
        };
        Some((self.member(id, span.narrow(id, word))?, name))
    }

    /// `name` is the entry's key, or the end of it.
    fn set(&mut self, member: usize, name: &str, entry: &Entry) {
        let Some(param) = self.param(member, name, entry.key_span.narrow(name, &entry.key)) else { return };
        let member = &mut self.members[member];
        if let Some(value) = member.chunk.params[param].setting(entry, &mut self.diagnostics) {
            member.values[param] = value;
        }
    }

    fn live(&mut self, limits: &Limits) -> Vec<Live> {
        let stack = self.stack;
        let find = |word: &Word| {
            let (member, name) = self.split(&word.text, word.span, &[])?;
            Some((member, self.param(member, name, word.span.narrow(name, &word.text))?))
        };
        let found: Vec<_> = stack.live.iter().map(find).collect();
        let listed = stack.live.iter().zip(found).filter_map(|(word, found)| {
            found.map(|(at, param)| (word, &self.members[at].chunk.params[param], &self.members[at].values[param][..]))
        });
        let listed: Vec<_> = listed.collect();
        self.diagnostics.extend(setters::clashes(listed.iter().map(|(word, ..)| *word), stack.target));
        pack(&listed, stack.target.limits(limits).script_values, &mut self.diagnostics)
    }

    /// The variant's effect, and then its debug views.
    fn variant(mut self, variant: &Variant, limits: &Limits) -> Vec<Draft> {
        let (stack, base) = (self.stack, &self.stack.variants[0]);
        let keys: Vec<_> = schema::VARIANT.keys().map(|key| key.name).collect();
        for entry in &variant.values {
            if let Some((member, name)) = self.split(&entry.key, entry.key_span, &keys) {
                self.set(member, name, entry);
            }
        }
        for word in variant.disable.iter().chain(&variant.enable) {
            self.member(&word.text, word.span);
        }
        let parameters = self.live(limits);
        let names = |words: &[Word], member: &Member| words.iter().any(|word| word.text == member.id());
        let tone_map = variant.tone_map.as_ref().or(base.tone_map.as_ref());
        self.members.retain(|member| {
            let is_disabled =
                names(&variant.disable, member) || (names(&base.disable, member) && !names(&variant.enable, member));
            let is_other_tone_map =
                member.chunk.slot == Slot::ToneMap && tone_map.is_none_or(|it| it.text != member.id());
            !is_disabled && !is_other_tone_map && !member.is_off(&parameters)
        });
        self.check_target();
        self.check_names();
        let mut faults = self.faults;
        faults.extend(stack.file.faults(self.diagnostics));
        let origin = stack.file.at(variant.header);
        let fusion = Fusion { stack, variant, members: &self.members, parameters: &parameters, origin: &origin };
        faults.extend(fusion.faults());

        let stem = [stack.file.stem(), &variant.name].join(if variant.name.is_empty() { "" } else { "_" });
        let views =
            self.members.iter().flat_map(|member| member.chunk.debug_views.iter().map(move |view| (member, view)));
        let draft = |view: Option<(&Member, &Word)>| Draft {
            name: view.map_or_else(|| format!("{stem}.fofx"), |(_, view)| format!("{stem}.debug.{}.fofx", view.text)),
            target: stack.target,
            debug_view: view.map(|(_, view)| view.text.clone()),
            is_twin: false,
            usage: Usage::QuadSprite,
            parameters: parameters.clone(),
            origin: origin.clone(),
            faults: faults.clone(),
            candidates: match has_errors(&faults) {
                true => Vec::new(),
                false => vec![Candidate { listed: None, obstacle: None, program: fusion.program(view) }],
            },
        };
        let mut drafts: Vec<Draft> = [None].into_iter().chain(views.map(Some)).map(draft).collect();
        let mut seen = HashSet::new();
        drafts.retain(|draft| seen.insert(draft.name.clone()));
        drafts
    }

    fn check_target(&mut self) {
        for member in self.members.iter().filter(|_| self.stack.target == Target::Engine) {
            let needs = member.chunk.runtime_needs();
            if !needs.is_empty() {
                let message =
                    format!("`{}` needs {}, which the engine does not have", member.id(), needs.join(" and "));
                let help = "remove it, or set `Target = Runtime` to build this stack for fofxd's runtime alone";
                self.faults.push(member.listed.fault(Code::NeedsRuntime, message, help));
            }
        }
    }

    /// Chunks are joined with no namespaces, so a global name may come from only one.
    fn check_names(&mut self) {
        let mut owners: HashMap<String, (&Member, Place, Option<&String>)> = HashMap::new();
        // Built-ins go first, so that a clash is reported in the file that can be changed.
        let (builtins, own): (Vec<_>, Vec<_>) = self.members.iter().partition(|member| member.chunk.is_builtin);
        for member in builtins.into_iter().chain(own) {
            let chunk = &member.chunk;
            let params = chunk.params.iter().map(|param| (chunk.qualified(&param.name), param.span, None));
            let passes = chunk.passes.iter().map(|pass| (chunk.qualified(&pass.name.text), pass.name.span, None));
            let globals = chunk.globals.iter().map(|(word, text)| (word.text.clone(), word.span, text.as_ref()));
            let mut own_names = HashSet::new();
            let provided: Vec<_> =
                [(chunk.define(), chunk.id.span, None)].into_iter().chain(params).chain(passes).collect();
            // Within one chunk a name may be overloaded.
            let globals = globals.filter(|(name, ..)| own_names.insert(name.clone()));
            for (name, span, text) in provided.into_iter().chain(globals) {
                if self.faults.len() >= MAX_FAULTS {
                    return;
                }
                let place = member.at(span);
                let message = match owners.get(&name) {
                    _ if is_reserved(&name) => format!("`{name}` is a name that the fused pass defines"),
                    Some((_, _, earlier)) if text.is_some() && text == *earlier => continue,
                    Some((other, ..)) if other.id() == member.id() => {
                        format!("`{name}` is already provided for `{}`", member.id())
                    }
                    Some((other, at, _)) => {
                        let at = if other.chunk.is_builtin { "built in".to_owned() } else { at.describe() };
                        format!("`{name}` is defined by both `{}` ({at}) and `{}`", other.id(), member.id())
                    }
                    None => {
                        owners.insert(name, (member, place, text));
                        continue;
                    }
                };
                let help = format!("chunks share one namespace: start the name with `{}`", member.id());
                self.faults.push(place.fault(Code::DuplicateName, message, help));
            }
        }
    }
}
