//! Chooses a material's implementation for a device.

use std::sync::Arc;

use fofx_authoring::manifest::{ImplementationPasses, Manifest};

use super::Group;
use crate::generated::{self, find, invalid};
use crate::{Baked, Effect, Error, Gpu, InstanceLayout, Program, Source, TargetFormat, Usage, Variant};

const VECTOR_BYTES: usize = size_of::<[f32; 4]>();

#[derive(Debug)]
pub struct Material {
    pub(super) effect: Arc<Effect>,
    /// The material's own values, which a draw uses for each group that it does not give.
    pub(super) groups: Vec<Group>,
    implementation: String,
    passed_over: Vec<(String, Error)>,
}

impl Material {
    /// Loads `<Definition>_<Material>.runtime.fofx`, with the best implementation whose pipelines `gpu` can make for
    /// `format`. To hot-reload, load again: groups stay valid while the contract's inputs are the same.
    pub fn load(
        gpu: &Gpu,
        source: &(impl Source + ?Sized),
        path: &str,
        format: TargetFormat,
    ) -> Result<Material, Error> {
        Material::load_among(gpu, source, path, format, |_| true)
    }

    /// The same, among the implementations that `allows` accepts by name, such as for a quality setting.
    pub fn load_among(
        gpu: &Gpu,
        source: &(impl Source + ?Sized),
        path: &str,
        format: TargetFormat,
        allows: impl Fn(&str) -> bool,
    ) -> Result<Material, Error> {
        let (Some(Manifest::Material(manifest)), baked) = generated::load(source, path)? else {
            return Err(invalid(path, "it is not the `.runtime.fofx` of a material"));
        };
        let groups: Option<Vec<Group>> = manifest.groups.into_iter().map(Group::new).collect();
        let groups = groups.ok_or_else(|| invalid(path, "its manifest contradicts itself"))?;
        let stride = groups.iter().find(|group| group.shape.is_instance).map_or(0, |group| group.bytes().len());
        let mut passed_over = Vec::new();
        for implementation in manifest.implementations.into_iter().filter(|it| allows(&it.name)) {
            match program(gpu, &baked, &implementation, manifest.usage, stride, format) {
                Ok(program) => {
                    let effect = Arc::new(Effect::new(program));
                    return Ok(Material { effect, groups, implementation: implementation.name, passed_over });
                }
                Err(reason) => passed_over.push((implementation.name, reason)),
            }
        }
        let reasons = passed_over.iter().map(|(name, reason)| format!("\n{name}: {reason}")).collect();
        Err(Error::NothingFits { path: path.to_owned(), reasons })
    }

    /// The name of the implementation that was chosen.
    pub fn implementation(&self) -> &str {
        &self.implementation
    }

    /// The better implementations, and why the device refused each.
    pub fn passed_over(&self) -> &[(String, Error)] {
        &self.passed_over
    }

    pub fn usage(&self) -> Usage {
        self.effect.program().usage()
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// A new buffer for the group with this name, holding the material's values.
    pub fn group(&self, name: &str) -> Result<Group, Error> {
        Ok(self.groups[find("group", name, self.groups.iter().map(Group::name))?].clone())
    }
}

fn program(
    gpu: &Gpu,
    baked: &Baked,
    implementation: &ImplementationPasses,
    usage: Usage,
    stride: usize,
    format: TargetFormat,
) -> Result<Program, Error> {
    let mut baked = generated::part(baked, implementation.passes.clone())?;
    baked.state.shadow_pass = implementation.shadow_pass;
    baked.state.depth_variants = implementation.depth_variants;
    baked.state.cull_variants = implementation.cull_variants;
    let mut program = Program::new(gpu, &baked, usage)?;
    if stride > 0 {
        let attribute = |vector: usize| wgpu::VertexAttribute {
            format: wgpu::VertexFormat::Float32x4,
            offset: (vector * VECTOR_BYTES) as u64,
            shader_location: (usage.attributes().len() + vector) as u32,
        };
        program = program
            .instanced(InstanceLayout { stride, attributes: (0..stride / VECTOR_BYTES).map(attribute).collect() });
    }
    program.prepare(format, Variant::default()).map(|()| program)
}
