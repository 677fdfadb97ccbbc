//! The two stages of a pass against each other.

use fofx_format::Code;
use rustc_hash::FxHashSet;

use super::{Renderer, Target};
use crate::compile::Finding;
use crate::compile::reflection::{Reflection, Resource, ResourceKind, Variable};

const GL: &[Renderer] = &[Renderer::OpenGl, Renderer::OpenGlEs];

pub fn varyings(vertex: &Reflection, fragment: &Reflection, target: &Target) -> Vec<Finding> {
    let mismatches: Vec<Finding> =
        fragment.inputs.iter().filter_map(|input| varying(input, &vertex.outputs, target)).collect();
    if mismatches.is_empty() { gap(vertex, fragment, target).into_iter().collect() } else { mismatches }
}

fn varying(input: &Variable, outputs: &[Variable], target: &Target) -> Option<Finding> {
    let name = &input.name;
    let mismatch = |message: String| Finding::at_declaration(Code::VaryingMismatch, name, message);
    let same_name = outputs.iter().find(|output| output.name == *name);
    let Some(output) = same_name.or_else(|| outputs.iter().find(|output| output.location == input.location)) else {
        let help = format!("remove it, or write it in the vertex shader: {}", declaration(input, "out"));
        return Some(mismatch(format!("no vertex output feeds `{name}` at location {}", input.location)).help(help));
    };
    let mismatch = |message: String| mismatch(message).help(format!("declare it as: {}", declaration(output, "in")));
    if output.location != input.location {
        Some(mismatch(format!(
            "`{name}` is at location {} here, and at {} in the vertex shader",
            input.location, output.location
        )))
    } else if output.ty != input.ty {
        Some(mismatch(format!(
            "`{name}` is a `{}` here, but the vertex shader's `{}` is a `{}`",
            input.ty, output.name, output.ty
        )))
    } else if output.name != *name {
        target.on(
            GL,
            mismatch(format!(
                "`{name}` gets no value: stages match by name there, and the vertex output is `{}`",
                output.name
            )),
        )
    } else if output.flat != input.flat {
        target.on(GL, mismatch(format!("`{name}` does not link: it is `flat` in only one of the stages")))
    } else if output.invariant {
        let message =
            format!("`{name}` does not link: GLSL 330 wants `invariant` in both stages, and GLSL ES forbids it here");
        target.on(&[Renderer::OpenGl], mismatch(message).help("remove `invariant` from the vertex output"))
    } else {
        None
    }
}

/// HLSL packs varyings in order of location and puts the position last, so the inputs must be a prefix of that list.
fn gap(vertex: &Reflection, fragment: &Reflection, target: &Target) -> Option<Finding> {
    let is_read = |output: &&Variable| fragment.inputs.iter().any(|input| input.location == output.location);
    let skipped = vertex.outputs.iter().find(|output| !is_read(output))?;
    let later_input = fragment.inputs.iter().find(|input| input.location > skipped.location).map(|input| &input.name);
    let shifted = later_input.or(fragment.builtins.get("gl_FragCoord"))?;
    let message =
        format!("`{shifted}` gets the wrong value, because the vertex output `{}` before it is skipped", skipped.name);
    let help = format!("declare the skipped input too: {}", declaration(skipped, "in"));
    target.on(&[Renderer::Direct3D], Finding::at_declaration(Code::VaryingGap, shifted, message).help(help))
}

fn declaration(variable: &Variable, direction: &str) -> String {
    let qualifiers = if variable.flat { "flat " } else { "" };
    format!("layout(location = {}) {qualifiers}{direction} {} {};", variable.location, variable.ty, variable.name)
}

/// The engine's limits keep the pairs few. They do not count unsupported resources, which are errors already.
pub fn resources(vertex: &Reflection, fragment: &Reflection, target: &Target) -> Vec<Finding> {
    let in_vertex: Vec<&Resource> = vertex.samplers().chain(vertex.blocks()).collect();
    let in_fragment = fragment.samplers().chain(fragment.blocks());
    let pairs = in_fragment.flat_map(|ours| in_vertex.iter().map(move |theirs| (ours, *theirs)));
    let compare = |(ours, theirs): (&Resource, &Resource)| match ours.name == theirs.name {
        true => same_resource(ours, theirs),
        false => shared_member(ours, theirs).or_else(|| shared_binding(ours, theirs, target)),
    };
    pairs.filter_map(compare).collect()
}

fn same_resource(ours: &Resource, theirs: &Resource) -> Option<Finding> {
    let difference = match (&ours.kind, &theirs.kind) {
        _ if ours.binding != theirs.binding => {
            format!("is at binding {} here, and at {} in the vertex shader", ours.binding, theirs.binding)
        }
        (
            ResourceKind::Block { instance, members, .. },
            ResourceKind::Block { instance: other, members: other_members, .. },
        ) => {
            if members != other_members {
                "has members of other names, types or precisions in the vertex shader".to_owned()
            } else if instance.is_empty() != other.is_empty() {
                "has an instance name in only one of the stages".to_owned()
            } else {
                return None;
            }
        }
        (kind, other) if kind != other => "has another type or precision in the vertex shader".to_owned(),
        _ => return None,
    };
    let help = "declare it the same way in both stages, or once under [ShaderCommon]";
    Some(
        Finding::at_declaration(Code::ResourceMismatch, &ours.name, format!("`{}` {difference}", ours.name)).help(help),
    )
}

/// The members of blocks without an instance name share one namespace across the program.
fn shared_member(ours: &Resource, theirs: &Resource) -> Option<Finding> {
    fn global_names(resource: &Resource) -> impl Iterator<Item = &String> {
        let members = match &resource.kind {
            ResourceKind::Block { instance, members, .. } if instance.is_empty() => &members[..],
            _ => &[],
        };
        members.iter().map(|member| &member.name)
    }
    let their_names: FxHashSet<&String> = global_names(theirs).collect();
    let name = global_names(ours).find(|name| their_names.contains(name))?;
    let message =
        format!("`{name}` is a member of `{}` here, and of `{}` in the vertex shader", ours.name, theirs.name);
    Some(Finding::at_declaration(Code::ResourceMismatch, &ours.name, message).help("rename one of the two members"))
}

fn shared_binding(ours: &Resource, theirs: &Resource, target: &Target) -> Option<Finding> {
    if ours.is_block() != theirs.is_block() || ours.binding != theirs.binding {
        return None;
    }
    let message = format!(
        "`{}` and the vertex shader's `{}` overwrite each other at binding {}",
        ours.name, theirs.name, ours.binding
    );
    let finding = Finding::at_declaration(Code::SharedBinding, &ours.name, message)
        .help("keep bindings unique across both stages");
    target.on(&[Renderer::OpenGl, Renderer::OpenGlEs, Renderer::Direct3D, Renderer::Vulkan], finding)
}

/// The faults of samplers in the vertex stage.
pub fn vertex_only(vertex: &Reflection, fragment: &Reflection, target: &Target) -> Vec<Finding> {
    let warning = |name: &str, message: String| {
        Finding::at_declaration(Code::VertexSampler, name, message).help("sample it in the fragment shader")
    };
    let mut findings = Vec::new();
    for Resource { name, .. } in vertex.samplers().filter(|sampler| sampler.used) {
        findings.extend(target.on(
            &[Renderer::Direct3D],
            warning(name, format!("`{name}` reads nothing: textures are bound to the fragment stage only")),
        ));
        if !fragment.samplers().any(|sampler| sampler.name == *name) {
            let message = format!(
                "only the vertex stage reads `{name}`: the guide allows that, but the engine's own baker refuses it by mistake"
            );
            findings.push(warning(name, message));
        }
    }
    findings
}
