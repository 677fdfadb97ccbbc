//! A material as our runtime draws it: one effect with the passes of every implementation, a block for each group, and
//! vertex inputs for the `Instance` group. Values are not baked in, so the materials of a definition share stages.

use std::fmt::Write;

use fofx_format::engine::Block;
use fofx_format::{Code, value};

use super::Implementation;
use super::bindings::{bind, stage_body};
use super::link::{Linked, Look};
use super::supply::{Supply, UNSUPPLIED};
use crate::draft::Candidate;
use crate::glsl::{Edits, Item, Kind, Outline};
use crate::manifest::{GroupLayout, ImplementationPasses, InputLayout, LIMITS, Manifest, MaterialManifest};
use crate::mark::mark;
use crate::param::Type;
use crate::program::{Pass, Program, Resource, Stage};
use crate::provided::Provided;
use crate::{Fault, Place, Text};

/// WebGPU's least limits. Instance values reach the fragment stage from the last varying down.
const MAX_VERTEX_INPUTS: usize = 16;
const LAST_VARYING: usize = 14;

pub fn candidate(linked: &Linked, look: &Look) -> Result<Candidate, Fault> {
    let definition = linked.definition;
    let groups = layouts(linked, look);
    let first_location = definition.usage.attributes().len();
    let room = (MAX_VERTEX_INPUTS - first_location) * 4;
    if let Some((group, layout)) =
        definition.groups.iter().zip(&groups).find(|it| it.1.is_instance() && it.1.floats > room)
    {
        let message =
            format!("an instance takes {} floats, and a {} has room for {room}", layout.floats, definition.usage);
        let place = definition.file.at(group.name.span);
        return Err(place.fault(Code::TooManyResources, message, "move inputs to another group"));
    }

    let (mut passes, mut implementations, mut keys) = (Vec::new(), Vec::new(), Text::default());
    let mut version = 310;
    for (word, implementation) in &linked.implementations {
        let first = passes.len();
        let state = linked.state(implementation, look);
        let find = |key: &str| state.iter().find(|(name, ..)| *name == key);
        for (index, pass) in implementation.passes.iter().enumerate() {
            for key in fofx_format::state::KEYS.iter().filter(|key| key.per_pass).map(|key| key.name) {
                if let Some((_, value, origin)) = find(&format!("{key}_Pass{}", index + 1)).or(find(key)) {
                    keys.push(&format!("{key}_Pass{} = {value}", first + index + 1), origin);
                }
            }
            passes.push(Writer { linked, groups: &groups, origin: &look.origin }.pass(implementation, pass));
        }
        let number = |key: &str| find(key).and_then(|(_, text, _)| value::integer(text));
        version = version.max(number("Version").unwrap_or_default());
        implementations.push(ImplementationPasses {
            name: word.text.clone(),
            passes: first..passes.len(),
            shadow_pass: number("ShadowPass").and_then(|pass| pass.try_into().ok()),
            depth_variants: number("DepthVariants").is_some_and(|flag| flag != 0),
            cull_variants: number("CullVariants").is_some_and(|flag| flag != 0),
        });
        if passes.len() > LIMITS.max_passes as usize {
            let message = format!("with this one, the implementations have more than {} passes", LIMITS.max_passes);
            return Err(definition.file.at(word.span).fault(Code::TooManyResources, message, "list fewer"));
        }
    }
    let manifest = Manifest::Material(MaterialManifest { usage: definition.usage, groups, implementations });
    let mut head = Text::default();
    head.push(&format!("# {}\n{}\n", mark(&definition.file), manifest.line()), &look.origin);
    head.push(&format!("[Effect]\nVersion = {version}\nPasses = {}", passes.len()), &look.origin);
    head.append(&keys);
    Ok(Candidate { listed: None, obstacle: None, program: Program { head, passes, setters_need: None } })
}

/// By the rules of std140, under which no value but a matrix crosses from one `vec4` into the next.
fn layouts(linked: &Linked, look: &Look) -> Vec<GroupLayout> {
    let mut values = look.values.iter().cloned().zip(&linked.inputs);
    let layout = |group: &super::contract::Group| {
        let mut floats: usize = 0;
        let inputs = group.inputs.iter().zip(&mut values).map(|(input, (value, (_, supply)))| {
            let offset = floats.next_multiple_of(value.len().next_power_of_two().min(4));
            floats = offset + value.len();
            let from = supply.as_ref().map(|supply| supply.place(&LIMITS));
            InputLayout { name: input.name.clone(), ty: input.ty, offset, value, from }
        });
        let inputs = inputs.collect();
        GroupLayout { name: group.name.text.clone(), floats: floats.next_multiple_of(4), inputs }
    };
    linked.definition.groups.iter().map(layout).collect()
}

struct Writer<'a> {
    linked: &'a Linked<'a>,
    groups: &'a [GroupLayout],
    origin: &'a Place,
}

impl Writer<'_> {
    fn pass(&self, implementation: &Implementation, pass: &super::implementation::Pass) -> Pass {
        let stage = |side: usize, forwarded: &[usize]| {
            let (mut provided, inputs) = self.inputs(side);
            let mut bound = bind(implementation, pass, &inputs);
            let outlines = implementation.outlines(pass, side);
            let uniforms =
                outlines.iter().flat_map(|(_, outline)| &outline.items).filter(|it| it.kind == Kind::Uniform);
            let mut start = String::new();
            for item in uniforms {
                self.supply_declared(item, &inputs, &mut bound, &mut start);
            }
            let mut outputs = Text::default();
            for (vector, location) in forwarded.iter().zip((0..=LAST_VARYING).rev()) {
                outputs.push(&format!("layout(location = {location}) flat out vec4 Instance{vector};"), self.origin);
                _ = write!(start, "Instance{vector} = InInstance{vector}; ");
            }
            let body = stage_body(implementation, &outlines, &bound, |outline, edits| {
                undeclare(outline, edits);
                if !start.is_empty() {
                    edits.start_main_with(start.trim_end());
                }
            });
            outputs.append(&body);
            provided.extend(inputs.into_iter().chain(bound));
            Stage::new(&provided, self.resources(), &outputs)
        };
        let mut fragment = stage(1, &[]);
        let mentioned = Outline::new(&fragment.code.text).mentioned();
        let forwarded: Vec<usize> =
            self.instance_vectors().filter(|it| mentioned.contains(&*format!("Instance{it}"))).collect();
        for (vector, location) in forwarded.iter().zip((0..=LAST_VARYING).rev()) {
            fragment.head.push(&format!("layout(location = {location}) flat in vec4 Instance{vector};"), self.origin);
        }
        let origins = pass.stages.map(|(header, _)| implementation.file.at(header));
        Pass { stages: [stage(0, &forwarded), fragment], origins }
    }

    fn instance_vectors(&self) -> std::ops::Range<usize> {
        0..self.groups.iter().find(|group| group.is_instance()).map_or(0, |group| group.floats / 4)
    }

    /// The instance's vertex inputs, and then the contract's inputs.
    fn inputs(&self, side: usize) -> (Vec<Provided>, Vec<Provided>) {
        let first = self.linked.definition.usage.attributes().len();
        let attribute = |vector: usize| {
            let name = format!("InInstance{vector}");
            Provided::defined(&name, format!("layout(location = {}) in vec4 {name};", first + vector), self.origin)
        };
        let prefix = ["InInstance", "Instance"][side];
        let provide = |group: &GroupLayout, input: &InputLayout| {
            let (vector, lane) = (input.offset / 4, input.offset % 4);
            let stored = match input.ty {
                _ if !group.is_instance() => input.variable(),
                Type::Mat4 => format!("mat4({})", [0, 1, 2, 3].map(|it| format!("{prefix}{}", vector + it)).join(", ")),
                _ => format!("{prefix}{vector}.{}", &"xyzw"[lane..lane + input.value.len()]),
            };
            Provided::alias(&input.name, &input.ty.restore(&stored), self.origin)
        };
        let inputs = self.groups.iter().flat_map(|group| group.inputs.iter().map(move |input| provide(group, input)));
        (self.instance_vectors().map(attribute).collect(), inputs.collect())
    }

    fn resources(&self) -> Vec<Resource> {
        let mut resources = Vec::new();
        for (group, binding) in
            self.groups.iter().zip(0..).filter(|(group, _)| !group.is_instance() && group.floats > 0)
        {
            let values = group.inputs.iter().filter(|input| input.ty != Type::Texture);
            let members: String = values.map(|it| format!("{} {}; ", it.ty.stored().glsl(), it.variable())).collect();
            let name = group.block();
            let declaration = format!("layout(set = 0, binding = {binding}, std140) uniform {name} {{ {members}}};");
            resources.push(Resource::block(&name, declaration, self.origin));
        }
        let textures = self.groups.iter().flat_map(|group| &group.inputs).filter(|input| input.ty == Type::Texture);
        let names = textures.map(InputLayout::variable).chain([UNSUPPLIED.to_owned()]);
        resources.extend(names.zip(0..).map(|(name, binding)| Resource::sampler(&name, binding, self.origin)));
        resources
    }

    /// Connects a block or sampler that the author declared to the inputs that have it as their `from`.
    fn supply_declared(&self, item: &Item, inputs: &[Provided], bound: &mut Vec<Provided>, start: &mut String) {
        let mut supplied =
            self.linked.inputs.iter().zip(inputs).filter_map(|((_, from), input)| Some((from.as_ref()?, input)));
        if let Some(name) = item.after("sampler2D") {
            let input = supplied.find(|(from, _)| matches!(from, Supply::Sampler(sampler) if sampler == name));
            return bound.push(Provided::alias(name, input.map_or(UNSUPPLIED, |(_, it)| &it.replacement), self.origin));
        }
        let owner = item.after("}").filter(|name| *name != ";").map_or(String::new(), |name| format!("{name}."));
        for (from, input) in supplied {
            if let Supply::Member { block, member, suffix } = from
                && item.after("uniform").and_then(Block::named) == Some(block)
                && let Some(name) = item.names.get(*member)
            {
                _ = write!(start, "{owner}{name}{suffix} = {}; ", input.replacement);
            }
        }
    }
}

/// Removes the author's samplers, and turns the author's blocks into variables, which WGSL starts at zero.
fn undeclare(outline: &Outline, edits: &mut Edits) {
    for item in outline.items.iter().filter(|item| item.kind == Kind::Uniform) {
        let find = |wanted: &str| item.tokens.iter().find(|token| **token == wanted).map(|token| outline.span(token));
        let (whole, braces) = (outline.item_span(item), find("{").zip(find("}")));
        match (braces, item.after("}"), find("uniform")) {
            (Some((open, close)), Some(";"), _) => {
                edits.replace(whole.to(open), "");
                edits.replace(close.to(whole), "");
            }
            (Some(_), _, Some(keyword)) => edits.replace(whole.to(keyword), "struct"),
            _ => edits.remove(item),
        }
    }
}
