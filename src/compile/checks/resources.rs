//! A stage's samplers and blocks against what the engine binds.

use fofx_format::diagnostic::{closest, quoted_list};
use fofx_format::engine::{self, BLOCK_SET, Block, MAX_BLOCKS_PER_STAGE, MAX_SAMPLERS_PER_STAGE, SAMPLER_SET};
use fofx_format::{Code, Limits, StageKind};

use super::{Renderer, Target};
use crate::compile::reflection::{Member, Reflection, Resource, ResourceKind};
use crate::compile::{Finding, Repair};

const DIRECT3D_BLOCK_SLOTS: u32 = 14;
const BINDINGS_PER_SET: u32 = 16;

pub fn check(stage: StageKind, reflection: &Reflection, target: &Target, findings: &mut Vec<Finding>) {
    for resource in &reflection.resources {
        match &resource.kind {
            ResourceKind::Unsupported(what) => {
                let message = format!("`{}` is {what}, which the engine does not support", resource.name);
                let help = "an effect can use only the engine's uniform blocks and single `sampler2D`s";
                findings.push(Finding::at_declaration(Code::UnsupportedResource, &resource.name, message).help(help));
                continue;
            }
            ResourceKind::Sampler { glsl_type, .. } => findings.extend(sampler(resource, glsl_type, target)),
            ResourceKind::Block { size, members, .. } => {
                findings.extend(block(resource, *size, members, &target.limits))
            }
        }
        findings.extend((!resource.used).then(|| unused(stage, resource)));
        findings.extend(descriptor_set(resource, target));
        findings.extend(binding_range(resource, target));
    }
    slots(reflection.samplers().collect(), "samplers", MAX_SAMPLERS_PER_STAGE, findings);
    slots(reflection.blocks().collect(), "uniform blocks", MAX_BLOCKS_PER_STAGE, findings);
}

fn unused(stage: StageKind, resource: &Resource) -> Finding {
    let names = match &resource.kind {
        ResourceKind::Block { instance, members, .. } if instance.is_empty() => {
            members.iter().map(|it| it.name.clone()).collect()
        }
        ResourceKind::Block { instance, .. } => vec![instance.clone()],
        _ => vec![resource.name.clone()],
    };
    let message = format!("`{}` is declared in a stage that never uses it, which the engine refuses", resource.name);
    let help =
        format!("remove it from the {stage} shader; if it is in [ShaderCommon], move it to the stage that reads it");
    Finding::at_declaration(Code::UnusedResource, &resource.name, message).help(help).repair(Repair::Remove(names))
}

fn sampler(resource: &Resource, glsl_type: &str, target: &Target) -> Vec<Finding> {
    let name = &resource.name;
    let known = engine::samplers(&target.limits);
    let mut findings = Vec::new();
    if !known.contains(name) {
        let help = closest(name, &known).map_or_else(
            || format!("the engine binds {}", quoted_list(&known)),
            |right| format!("did you mean `{right}`?"),
        );
        findings.push(
            Finding::at_declaration(Code::UnknownSampler, name, format!("the engine binds no texture to `{name}`"))
                .help(help),
        );
    }
    if glsl_type != "sampler2D" {
        let message = format!("`{name}` is a `{glsl_type}`, but the engine has only 2D colour textures");
        findings.push(
            Finding::at_declaration(Code::UnknownSampler, name, message)
                .help(engine::sampler_declaration(name, resource.binding)),
        );
    }
    if glsl_type.contains("MS") {
        let finding = Finding::at_declaration(
            Code::UnsupportedBuiltin,
            name,
            format!("there is no `{glsl_type}` in GLSL ES 300"),
        );
        findings.extend(target.on(&[Renderer::OpenGlEs], finding.help("use a `sampler2D`")));
    }
    findings
}

fn block(resource: &Resource, size: u32, members: &[Member], limits: &Limits) -> Option<Finding> {
    let name = &resource.name;
    let available = || engine::blocks(limits);
    let Some(block) = available().find(|block| block.name == name) else {
        let known: Vec<&str> = available().map(|block| block.name).collect();
        let help = match closest(name, &known).and_then(Block::named) {
            _ if Block::named(name).is_some() => "it exists only with FO_ENABLE_3D on".to_owned(),
            Some(right) => format!("did you mean `{}`? {}", right.name, right.declaration(resource.binding)),
            None => format!("the blocks are {}; pass your own values in `ScriptValueBuf`", quoted_list(&known)),
        };
        return Some(
            Finding::at_declaration(Code::UnknownBlock, name, format!("the engine has no uniform block `{name}`"))
                .help(help),
        );
    };
    let (code, message) = if size != block.size(limits) {
        (Code::BlockSize, format!("`{name}` is {size} bytes here, but the engine's is {}", block.size(limits)))
    } else if !has_layout_of(block, members, limits) {
        (
            Code::BlockLayout,
            format!("`{name}` has the right size but not the engine's layout, so it reads wrong values"),
        )
    } else {
        return None;
    };
    Some(
        Finding::at_declaration(code, name, message)
            .help(format!("declare it as: {}", block.declaration(resource.binding))),
    )
}

/// Names are free, and so is writing an array out as single members. One of the engine's own names at another offset is
/// a reordering.
fn has_layout_of(block: &Block, members: &[Member], limits: &Limits) -> bool {
    let mut offset = 0;
    let placed = block.members.iter().map(|member| {
        offset += member.size(limits);
        (member, offset - member.size(limits)..offset)
    });
    let expected: Vec<_> = placed.collect();
    let mut next = 0u64;
    members.iter().all(|member| {
        let is_matrix = member.ty.element == "mat4" && !member.row_major;
        let start = u64::from(member.offset);
        let is_packed = start == next;
        next = start
            + member.ty.lengths.iter().map(|&length| u64::from(length)).product::<u64>()
                * if is_matrix { 64 } else { 16 };
        let mut covered =
            expected.iter().filter(|(_, bytes)| u64::from(bytes.start) < next && start < u64::from(bytes.end));
        let is_moved = expected.iter().any(|(right, bytes)| right.name == member.name && bytes.start != member.offset);
        is_packed
            && !is_moved
            && (is_matrix || member.ty.element == "vec4")
            && covered.all(|(right, _)| right.is_matrix == is_matrix)
    })
}

fn descriptor_set(resource: &Resource, target: &Target) -> Option<Finding> {
    let (kind, right) = if resource.is_block() { ("blocks", BLOCK_SET) } else { ("samplers", SAMPLER_SET) };
    if resource.set == right {
        return None;
    }
    let message =
        format!("`{}` is not bound: it is in set {}, and {kind} belong in set {right}", resource.name, resource.set);
    let finding = Finding::at_declaration(Code::DescriptorSet, &resource.name, message)
        .help(format!("write `layout(set = {right}, binding = {})`", resource.binding));
    target.on(&[Renderer::Vulkan], finding.repair(Repair::DescriptorSet(right)))
}

fn binding_range(resource: &Resource, target: &Target) -> Option<Finding> {
    let limit = if resource.is_block() { DIRECT3D_BLOCK_SLOTS } else { BINDINGS_PER_SET };
    if resource.binding < limit {
        return None;
    }
    let affected: &[Renderer] = if resource.binding < BINDINGS_PER_SET {
        &[Renderer::Direct3D]
    } else {
        &[Renderer::Direct3D, Renderer::Vulkan]
    };
    let message = format!("`{}` is not bound: there is no slot {}", resource.name, resource.binding);
    target.on(
        affected,
        Finding::at_declaration(Code::BindingRange, &resource.name, message)
            .help(format!("use a binding below {limit}")),
    )
}

fn slots(mut resources: Vec<&Resource>, kind: &str, limit: usize, findings: &mut Vec<Finding>) {
    resources.sort_by_key(|resource| resource.binding);
    for pair in resources.windows(2).filter(|pair| pair[0].binding == pair[1].binding) {
        let message = format!("`{}` and `{}` are both at binding {}", pair[0].name, pair[1].name, pair[1].binding);
        let help = format!("give each of a stage's {kind} its own binding");
        findings.push(Finding::at_declaration(Code::DuplicateBinding, &pair[1].name, message).help(help));
    }
    if let Some(first_extra) = resources.get(limit) {
        let message = format!("this stage has {} {kind}, and the engine allows {limit}", resources.len());
        let help = "remove one, or read it in the other stage and pass the value on";
        findings.push(Finding::at_declaration(Code::TooManyResources, &first_extra.name, message).help(help));
    }
}
