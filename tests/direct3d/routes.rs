//! Three ways from a baked stage to the driver: its own SPIR-V, its Shader Model 4 code, and its level 9.3 code.

use std::collections::{BTreeMap, HashMap};

use spirv::{Decoration, Op};

use crate::bytecode::{disassemble, inputs, level_nine, to_spirv};
use crate::gpu::{self, Bound, Pixel, ROUNDS, Stage, UNDRAWN};
use crate::rules;

/// The `spv` and `dxbc` files of a pass: the vertex stage, then the fragment stage.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pass {
    pub spv: [Vec<u8>; 2],
    pub dxbc: [Vec<u8>; 2],
}

impl Pass {
    pub fn native(&self) -> Vec<Pixel> {
        draw(|stage| {
            let whole = self.words(stage);
            let authored = resources(&whole);
            // wgpu binds a texture and its sampler apart. The new sampler comes right after its texture.
            let split = spirv_webgpu_transform::combimgsampsplitter(&whole, &mut Default::default()).unwrap();
            let after = resources(&split);
            let bound = |id, resource: &Resource| match authored.get(&id) {
                Some(Resource { block: Some(name), .. }) => Bound::Buffer(gpu::block(name)),
                Some(texture) => Bound::Texture(texture.binding),
                None => {
                    let texture =
                        after.iter().find(|(_, at)| (at.set, at.binding + 1) == (resource.set, resource.binding));
                    Bound::Sampler(authored[texture.unwrap().0].binding)
                }
            };
            rebind(split.clone(), stage, (0..9).map(|location| (location, location)).collect(), bound)
        })
    }

    pub fn model_four(&self) -> Vec<Pixel> {
        draw(|stage| {
            let container = &self.dxbc[stage];
            rebind(to_spirv("dxbc-tpf", container), stage, inputs(container), |_, resource| match resource.register() {
                ("cb", slot) => Bound::Buffer(self.buffer(stage, slot)),
                ("t", slot) => Bound::Texture(slot),
                (_, slot) => Bound::Sampler(slot),
            })
        })
    }

    /// Does the runtime's part by the chunk's tables, after checking the code against the validator's rules.
    pub fn level_nine(&self, position_offset: [f32; 2]) -> Vec<Pixel> {
        draw(|stage| {
            let chunk = level_nine(&self.dxbc[stage]);
            let listing = disassemble("d3dbc", chunk.code);
            assert_eq!(rules::broken(&listing), Vec::<String>::new(), "\n{listing}");

            let mut constants = vec![vec![[f32::NAN; 4]; 256]; ROUNDS as usize];
            for (round, constants) in constants.iter_mut().enumerate() {
                for &[slot, start, count, target, _] in &chunk.constants {
                    constants[target..][..count]
                        .copy_from_slice(&self.buffer(stage, slot as u32)[round][start..][..count]);
                }
                if let Some(target) = chunk.position_offset {
                    constants[target][..2].copy_from_slice(&position_offset);
                }
            }
            let slots = |target| *chunk.samplers.iter().find(|mapping| mapping[2] == target).unwrap();
            let signature: HashMap<_, _> = inputs(&self.dxbc[stage]).into_iter().collect();
            let attributes = listing.lines().filter_map(|line| {
                let (usage, location) = line.strip_prefix("dcl_")?.split_once(" v")?;
                let register = match split_number(usage) {
                    ("texcoord", index @ 0..8) => index,
                    ("normal", index) => index + 8,
                    _ => panic!("the runtime feeds no {usage}"),
                };
                Some((location.parse().unwrap(), signature[&register]))
            });
            rebind(to_spirv("d3dbc", chunk.code), stage, attributes.collect(), |_, resource| {
                match resource.register() {
                    ("cb", _) => Bound::Buffer(constants.clone()),
                    ("t", target) => Bound::Texture(slots(target)[0]),
                    (_, target) => Bound::Sampler(slots(target)[1]),
                }
            })
        })
    }

    fn words(&self, stage: usize) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(&self.spv[stage])
    }

    fn buffer(&self, stage: usize, slot: u32) -> Vec<Vec<[f32; 4]>> {
        let mut blocks = resources(&self.words(stage)).into_values().filter(|resource| resource.binding == slot);
        gpu::block(&blocks.find_map(|resource| resource.block).unwrap())
    }
}

/// How many pixels differ by more than rounding. The reference must be a picture worth comparing.
pub fn differing(reference: &[Pixel], other: &[Pixel]) -> usize {
    let mut colours: Vec<_> = reference.iter().filter(|&&pixel| pixel != UNDRAWN).collect();
    assert!(colours.len() > 500, "only {} pixels were drawn", colours.len());
    assert!(colours.iter().flat_map(|pixel| *pixel).all(|channel| channel.is_finite()));
    colours.dedup();
    assert!(colours.len() > 1, "all pixels are alike");
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * a.abs().max(1.0);
    reference.iter().zip(other).filter(|(a, b)| !a.iter().zip(*b).all(is_close)).count()
}

fn draw(stage: impl Fn(usize) -> Stage) -> Vec<Pixel> {
    gpu::draw(&stage(0), &stage(1))
}

#[derive(Default)]
struct Resource {
    name: String,
    block: Option<String>,
    set: u32,
    binding: u32,
}

impl Resource {
    /// vkd3d names a resource after its register: `t3`, `s3`, or `cb3_0`.
    fn register(&self) -> (&str, u32) {
        split_number(self.name.split('_').next().unwrap())
    }
}

fn split_number(text: &str) -> (&str, u32) {
    let letters = text.trim_end_matches(|c: char| c.is_ascii_digit());
    (letters, text[letters.len()..].parse().unwrap())
}

/// Each instruction's opcode, and where its operands are.
fn instructions(module: &[u32]) -> Vec<(Op, std::ops::Range<usize>)> {
    let len = |at: usize| module[at] as usize >> 16;
    let starts = std::iter::successors(Some(5), |&at| Some(at + len(at)).filter(|&next| next < module.len()));
    starts.map(|at| (Op::from_u32(module[at] & 0xFFFF).unwrap(), at + 1..at + len(at))).collect()
}

fn resources(module: &[u32]) -> BTreeMap<u32, Resource> {
    let (mut names, mut pointees, mut found) = (HashMap::new(), HashMap::new(), BTreeMap::<u32, Resource>::new());
    for (op, operands) in instructions(module) {
        match (op, &module[operands]) {
            (Op::Name, [id, text @ ..]) => {
                names
                    .insert(*id, str::from_utf8(bytemuck::cast_slice(text)).unwrap().trim_end_matches('\0').to_owned());
            }
            (Op::Decorate, &[id, kind, value]) if kind == Decoration::Binding as u32 => {
                found.entry(id).or_default().binding = value
            }
            (Op::Decorate, &[id, kind, value]) if kind == Decoration::DescriptorSet as u32 => {
                found.entry(id).or_default().set = value
            }
            (Op::TypePointer, &[id, _, pointee]) => drop(pointees.insert(id, pointee)),
            (Op::Variable, [pointer, id, ..]) if let Some(resource) = found.get_mut(id) => {
                resource.name = names.get(id).cloned().unwrap_or_default();
                resource.block = names.get(&pointees[pointer]).cloned();
            }
            _ => {}
        }
    }
    found
}

fn rebind(
    mut spirv: Vec<u32>,
    set: usize,
    attributes: Vec<(u32, u32)>,
    bound: impl Fn(u32, &Resource) -> Bound,
) -> Stage {
    let resources = resources(&spirv);
    for (op, operands) in instructions(&spirv) {
        match (op, &mut spirv[operands]) {
            (Op::Decorate, [id, kind, value]) if *kind == Decoration::Binding as u32 => {
                *value = resources.range(..*id).count() as u32
            }
            (Op::Decorate, [_, kind, value]) if *kind == Decoration::DescriptorSet as u32 => *value = set as u32,
            _ => {}
        }
    }
    Stage { spirv, bindings: resources.iter().map(|(&id, resource)| bound(id, resource)).collect(), attributes }
}
