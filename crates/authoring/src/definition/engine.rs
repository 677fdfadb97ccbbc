//! A material as the stock engine can draw it: inputs become constants, script values or the engine's own blocks.

use std::sync::Arc;

use fofx_format::Limits;
use fofx_format::engine::{self, BLOCKS};

use super::Implementation;
use super::bindings::{bind, stage_body};
use super::link::{Linked, Look};
use super::supply::{Supply, UNSUPPLIED};
use crate::Text;
use crate::draft::Candidate;
use crate::glsl::{Item, Kind};
use crate::mark::mark;
use crate::param::{Param, Type};
use crate::program::{Pass, Program, Resource, Stage};
use crate::provided::Provided;
use crate::source::Word;

/// One for each implementation, best first.
pub fn candidates(linked: &Linked, look: &Look, limits: &Limits) -> Vec<Candidate> {
    let inputs = inputs(linked, look);
    let candidate = |(word, implementation): &(&Word, Arc<Implementation>)| {
        let program = program(linked, look, implementation, &inputs, limits);
        let is_unsupplied = program.passes.iter().flat_map(|pass| &pass.stages).any(|it| it.guess.contains(UNSUPPLIED));
        let obstacle =
            is_unsupplied.then(|| "it reads a texture with no `from`, which the engine cannot supply".to_owned());
        Candidate { listed: Some((word.text.clone(), linked.definition.file.at(word.span))), obstacle, program }
    };
    linked.implementations.iter().map(candidate).collect()
}

fn inputs(linked: &Linked, look: &Look) -> Vec<Provided> {
    let provide = |((input, supply), value): (&(&Param, Option<Supply>), &Vec<f32>)| {
        let origin = linked.definition.file.at(input.span);
        let variable = format!("input_{}", input.name);
        let provided = match (supply, look.live.iter().find(|live| live.name == input.name)) {
            (Some(Supply::Sampler(sampler)), _) => Provided::alias(&variable, sampler, &origin),
            (Some(Supply::Member { block, member, suffix }), _) => {
                Provided::alias(&variable, &format!("{}{suffix}", block.members[*member].name), &origin)
            }
            (None, _) if input.ty == Type::Texture => Provided::alias(&variable, UNSUPPLIED, &origin),
            (None, Some(live)) => Provided::computed(&variable, input.ty, &live.expression(), &origin),
            (None, None) => Provided::constant(&variable, input.ty, &input.ty.literal(value), &origin),
        };
        provided.known_as(&input.name)
    };
    linked.inputs.iter().zip(&look.values).map(provide).collect()
}

fn program(
    linked: &Linked,
    look: &Look,
    implementation: &Implementation,
    inputs: &[Provided],
    limits: &Limits,
) -> Program {
    let file = &implementation.file;
    let mut head = Text::default();
    head.push(&format!("# {}", mark(&linked.definition.file)), &look.origin);
    head.push(&format!("# The material {}, implemented by {}.", look.material.name, file.name()), &look.origin);
    head.push("\n[Effect]", &file.at(implementation.header));
    for (key, value, origin) in linked.state(implementation, look) {
        head.push(&format!("{key} = {value}"), &origin);
    }
    let mut setters_need = Vec::new();
    let passes = implementation.passes.iter().map(|pass| {
        let outlines = [0, 1].map(|side| implementation.outlines(pass, side));
        let declared = outlines.each_ref().map(|texts| {
            let items = texts.iter().flat_map(|(_, outline)| &outline.items);
            items.filter(|item| item.kind == Kind::Uniform).collect::<Vec<_>>()
        });
        let resources = resources(linked, look, &declared.concat(), limits);
        let is_among =
            |resource: &Resource, items: &[&Item]| items.iter().any(|it| it.resource() == Some(&resource.name));
        let script_values = resources.iter().find(|resource| resource.name == "ScriptValueBuf");
        setters_need.push(script_values.filter(|block| !is_among(block, &declared.concat())).cloned());
        let bound = bind(implementation, pass, inputs);
        let provided = [inputs, &bound].concat();
        let stages = [0, 1].map(|side| {
            let body = stage_body(implementation, &outlines[side], &bound, |_, _| {});
            let undeclared = resources.iter().filter(|resource| !is_among(resource, &declared[side]));
            Stage::new(&provided, undeclared.cloned().collect(), &body)
        });
        Pass { stages, origins: pass.stages.map(|(header, _)| file.at(header)) }
    });
    let passes = passes.collect();
    // It is enough that the author declares it in one pass.
    let setters_need = setters_need.into_iter().reduce(|first, other| other.and(first)).flatten();
    Program { head, passes, setters_need }
}

/// What the contract's inputs come from. Each has a fixed binding, unless a declaration of the author's has it.
fn resources(linked: &Linked, look: &Look, declared: &[&Item], limits: &Limits) -> Vec<Resource> {
    let mut taken: [Vec<(u32, &str)>; 2] = Default::default();
    for item in declared {
        let binding = item.tokens.windows(3).find(|it| it[0] == "binding").and_then(|it| it[2].parse().ok());
        taken[usize::from(item.tokens.contains(&"sampler2D"))].extend(binding.zip(item.resource()));
    }
    let samplers: Vec<String> = engine::samplers(limits).into_iter().chain([UNSUPPLIED.to_owned()]).collect();
    let supplied = linked.inputs.iter().map(|(input, supply)| {
        let name = match supply {
            Some(Supply::Sampler(name)) => name.as_str(),
            Some(Supply::Member { block, .. }) => block.name,
            None if input.ty == Type::Texture => UNSUPPLIED,
            None => "",
        };
        (name, linked.definition.file.at(input.span))
    });
    let mut resources: Vec<Resource> = Vec::new();
    for (name, origin) in supplied.chain((!look.live.is_empty()).then(|| ("ScriptValueBuf", look.origin.clone()))) {
        let block = BLOCKS.iter().position(|block| block.name == name);
        if resources.iter().any(|known| known.name == name)
            || (block.is_none() && !samplers.iter().any(|it| it == name))
        {
            continue;
        }
        let taken = &mut taken[usize::from(block.is_none())];
        // OpenGL reads every sampler from unit 0, so the first texture gets that one.
        let preferred = block.unwrap_or_default() as u32;
        let is_free = |binding: &u32| taken.iter().all(|(used, _)| used != binding);
        let own = taken.iter().find(|(_, owner)| *owner == name).map(|&(binding, _)| binding);
        let binding = own.or_else(|| [preferred].into_iter().chain(0..).find(is_free)).unwrap_or_default();
        taken.push((binding, name));
        resources.push(match block {
            Some(index) => Resource::engine_block(&BLOCKS[index], binding, &origin),
            None => Resource::sampler(name, binding, &origin),
        });
    }
    resources
}
