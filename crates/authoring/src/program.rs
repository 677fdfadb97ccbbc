//! The stages of a generated `.fofx`, before and after the resources that they never read are pruned.

use std::collections::{BTreeSet, HashSet};

use fofx_format::StageKind;
use fofx_format::engine::{self, Block};
use fofx_format::tokens::tokens;

use crate::glsl::{Edits, Kind, Outline};
use crate::provided::Provided;
use crate::{Place, Text};

/// A block or a sampler that a stage may need.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    pub name: String,
    declaration: String,
    /// For a block, its members as plain variables, so that code which never runs still compiles without it.
    stand_in: Option<String>,
    origin: Place,
}

impl Resource {
    /// `declaration` has the members between its only pair of braces.
    pub fn block(name: &str, declaration: String, origin: &Place) -> Resource {
        let members = declaration.split(['{', '}']).nth(1).unwrap_or_default().trim().to_owned();
        Resource { name: name.to_owned(), stand_in: Some(members), declaration, origin: origin.clone() }
    }

    pub fn engine_block(block: &Block, binding: u32, origin: &Place) -> Resource {
        Resource::block(block.name, block.declaration(binding), origin)
    }

    pub fn sampler(name: &str, binding: u32, origin: &Place) -> Resource {
        let declaration = engine::sampler_declaration(name, binding);
        Resource { name: name.to_owned(), declaration, stand_in: None, origin: origin.clone() }
    }

    fn is_among(&self, names: &HashSet<&str>) -> bool {
        match &self.stand_in {
            Some(members) => Outline::new(members).items.iter().flat_map(|item| &item.names).any(|n| names.contains(n)),
            None => names.contains(self.name.as_str()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stage {
    /// What must come before any declaration.
    pub head: Text,
    /// Those that the code mentions.
    resources: Vec<Resource>,
    pub code: Text,
    /// The resources that `main` seems to reach. When that is right, the draft is final and is compiled only once.
    pub guess: BTreeSet<String>,
}

impl Stage {
    /// Takes from `provided` and `resources` what `body` mentions. A provided name may use those before it.
    pub fn new(provided: &[Provided], mut resources: Vec<Resource>, body: &Text) -> Stage {
        let mut mentioned: HashSet<&str> = tokens(&body.text).collect();
        let mut definitions = Vec::new();
        for provided in provided.iter().rev() {
            if let Some(definition) = provided.definition.as_ref().filter(|it| mentioned.contains(it.name.as_str())) {
                mentioned.extend(tokens(&definition.line));
                definitions.push((&definition.line, &provided.origin));
            }
        }
        let (mut head, mut code) = (Text::default(), Text::default());
        definitions.iter().rev().for_each(|(line, origin)| code.push(line, origin));
        let mut in_condition = false;
        for (line, origin) in body.lines() {
            in_condition |= line.trim_start().starts_with("#if");
            let is_extension = !in_condition && line.trim_start().starts_with("#extension");
            if is_extension { head.push(line, origin) } else { code.push(line, origin) }
        }
        resources.retain(|resource| resource.is_among(&mentioned));
        let reachable = Outline::new(&code.text).reachable("main");
        let guess = resources.iter().filter(|resource| resource.is_among(&reachable)).map(|r| r.name.clone()).collect();
        Stage { head, resources, code, guess }
    }

    /// The stage with only the resources in `used` declared: the engine refuses one that is declared and never read.
    fn render(&self, used: &BTreeSet<String>) -> Text {
        let mut text = self.head.clone();
        let (kept, pruned): (Vec<_>, Vec<_>) =
            self.resources.iter().partition(|resource| used.contains(&resource.name));
        kept.iter().for_each(|resource| text.push(&resource.declaration, &resource.origin));
        let any_sampler = kept.iter().find(|resource| resource.stand_in.is_none());
        let mut lacks_sampler = false;
        for resource in pruned {
            let line = match (&resource.stand_in, any_sampler) {
                (Some(members), _) => format!("{members} // {} is never read", resource.name),
                (None, Some(other)) => format!("#define {} {} // never read", resource.name, other.name),
                (None, None) => {
                    lacks_sampler = true;
                    continue;
                }
            };
            text.push(&line, &resource.origin);
        }
        if lacks_sampler {
            text.append(&self.without_dead_functions())
        } else {
            text.append(&self.code)
        }
        text
    }

    /// Gives `main` a read of `block` that changes nothing.
    fn read_script_values(&mut self, block: &Resource) {
        let outline = Outline::new(&self.code.text);
        let mut edits = Edits::new(&outline);
        edits.start_main_with("float keepsSettersValid = ScriptValue[0].x;");
        self.code.text = edits.apply();
        self.resources.retain(|resource| resource.name != block.name);
        self.resources.push(block.clone());
    }

    /// Nothing can stand in for a stage's only sampler, so the functions that mention it have to go.
    fn without_dead_functions(&self) -> Text {
        let outline = Outline::new(&self.code.text);
        let reachable = outline.reachable("main");
        let mut edits = Edits::new(&outline);
        let dead =
            outline.items.iter().filter(|item| item.kind == Kind::Function && !reachable.contains(item.names[0]));
        dead.for_each(|item| edits.remove(item));
        let mut text = Text::default();
        for (line, (before, origin)) in edits.apply().split('\n').zip(self.code.lines()) {
            if !line.trim().is_empty() || before.is_empty() {
                text.push(line, origin);
            }
        }
        text
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pass {
    /// The vertex stage, then the fragment stage.
    pub stages: [Stage; 2],
    /// What each stage's header stems from.
    pub origins: [Place; 2],
}

/// The resources to declare in each stage of each pass.
pub(crate) type UsedResources = Vec<[BTreeSet<String>; 2]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program {
    /// The opening comments and `[Effect]`.
    pub head: Text,
    pub passes: Vec<Pass>,
    /// `ScriptValueBuf`, if there are setters: the engine throws on their calls when the effect lacks it.
    pub setters_need: Option<Resource>,
}

impl Program {
    pub fn guess(&self) -> UsedResources {
        self.passes.iter().map(|pass| pass.stages.each_ref().map(|stage| stage.guess.clone())).collect()
    }

    pub fn render(&self, usage: &UsedResources) -> Text {
        let is_unread = |block: &&Resource| usage.iter().flatten().all(|used| !used.contains(&block.name));
        if let Some(block) = self.setters_need.as_ref().filter(is_unread) {
            let (mut program, mut usage) = (self.clone(), usage.clone());
            program.passes[0].stages[0].read_script_values(block);
            usage[0][0].insert(block.name.clone());
            return program.render(&usage);
        }
        let mut text = self.head.clone();
        for (side, kind) in StageKind::BOTH.into_iter().enumerate() {
            let stages: Vec<Text> =
                self.passes.iter().zip(usage).map(|(pass, used)| pass.stages[side].render(&used[side])).collect();
            let is_shared = stages.iter().all(|stage| stage.text == stages[0].text);
            for (index, stage) in stages.iter().enumerate().take(if is_shared { 1 } else { usize::MAX }) {
                let suffix = if is_shared { String::new() } else { format!(" Pass{}", index + 1) };
                text.push(&format!("\n[{}{suffix}]", kind.section_name()), &self.passes[index].origins[side]);
                text.append(stage);
            }
        }
        text
    }
}
