//! The `-info` file of a pass: where its resources are bound.

use std::fmt;

use crate::sections::Document;
use crate::tokens::tokens;
use crate::{engine, value};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassInfo {
    /// The authored binding of every sampler and block, by name.
    pub bindings: Vec<(String, u32)>,
    pub vertex: StageSlots,
    pub fragment: StageSlots,
}

/// The resources that one stage uses. A name's position is its SDL_GPU slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StageSlots {
    pub samplers: Vec<String>,
    pub blocks: Vec<String>,
}

impl PassInfo {
    /// Reads an `-info` file, whose entries may be in any order. `None` if a section is missing or the slots
    /// contradict their counts.
    ///
    /// The file does not say which of the two names at a slot is the sampler. One of the engine's names settles that.
    /// Of two other names the first is taken for the sampler; [`PassInfo::parse_with_source`] knows better.
    pub fn parse(text: &str) -> Option<PassInfo> {
        PassInfo::parse_with_source(text, "")
    }

    /// The same, and also knows the samplers that `source`, the effect's text, declares.
    pub fn parse_with_source(text: &str, source: &str) -> Option<PassInfo> {
        let document = Document::parse(text);
        let numbers = |section: &str| -> Option<Vec<(String, u32)>> {
            let entries = document.section(section)?.entries().into_iter();
            entries.map(|entry| Some((entry.key, value::integer(&entry.value)?.try_into().ok()?))).collect()
        };
        let (bindings, sdl) = (numbers("EffectInfo")?, numbers("EffectInfoSdl")?);
        let declared = declared_samplers(source);
        let slots = |stage: &str, prefix: &str| -> Option<StageSlots> {
            let count = |kind: &str| Some(sdl.iter().find(|(key, _)| *key == format!("{stage}{kind}"))?.1);
            let named = sdl.iter().filter_map(|(key, slot)| Some((key.strip_prefix(prefix)?, *slot)));
            let mut entries: Vec<_> =
                named.filter(|(name, _)| bindings.iter().any(|(bound, _)| bound == name)).collect();
            entries.sort_by_key(|&(name, slot)| (slot, Kind::of(name, &declared)));
            StageSlots::deal(&entries, count("Samplers")?, count("UniformBuffers")?)
        };
        Some(PassInfo { vertex: slots("Vertex", "Vert")?, fragment: slots("Fragment", "Frag")?, bindings })
    }

    pub fn binding(&self, name: &str) -> Option<u32> {
        self.bindings.iter().find(|(bound, _)| bound == name).map(|&(_, binding)| binding)
    }
}

impl StageSlots {
    /// `entries` are in order of their slots, and a sampler comes before the block at the same slot.
    fn deal(entries: &[(&str, u32)], samplers: u32, blocks: u32) -> Option<StageSlots> {
        let (mut dealt, mut entries) = (StageSlots::default(), entries.iter());
        for slot in 0..samplers.max(blocks) {
            for (names, count) in [(&mut dealt.samplers, samplers), (&mut dealt.blocks, blocks)] {
                if slot < count {
                    let (name, _) = entries.next().filter(|(_, stated)| *stated == slot)?;
                    names.push((*name).to_owned());
                }
            }
        }
        entries.next().is_none().then_some(dealt)
    }
}

/// What a name is known to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Sampler,
    Unknown,
    Block,
}

impl Kind {
    fn of(name: &str, declared_samplers: &[&str]) -> Kind {
        if declared_samplers.contains(&name) || engine::is_sampler(name) {
            Kind::Sampler
        } else if engine::BLOCKS.iter().any(|block| block.name == name) {
            Kind::Block
        } else {
            Kind::Unknown
        }
    }
}

fn declared_samplers(source: &str) -> Vec<&str> {
    let words: Vec<&str> = tokens(source).collect();
    words.windows(2).filter(|pair| pair[0] == "sampler2D").map(|pair| pair[1]).collect()
}

impl fmt::Display for PassInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "[EffectInfo]")?;
        for (name, binding) in &self.bindings {
            writeln!(out, "{name} = {binding}")?;
        }
        writeln!(out, "\n[EffectInfoSdl]")?;
        for (stage, slots) in [("Vertex", &self.vertex), ("Fragment", &self.fragment)] {
            writeln!(out, "{stage}Samplers = {}", slots.samplers.len())?;
            writeln!(out, "{stage}UniformBuffers = {}", slots.blocks.len())?;
        }
        for (prefix, slots) in [("Vert", &self.vertex), ("Frag", &self.fragment)] {
            for (slot, name) in slots.samplers.iter().enumerate().chain(slots.blocks.iter().enumerate()) {
                writeln!(out, "{prefix}{name} = {slot}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "[EffectInfo]\nMainTex = 0\nProjBuf = 0\nTimeBuf = 3\n\n[EffectInfoSdl]\nVertexSamplers = 0\n\
        VertexUniformBuffers = 1\nFragmentSamplers = 1\nFragmentUniformBuffers = 1\nVertProjBuf = 0\nFragMainTex = 0\n\
        FragTimeBuf = 0\n";

    #[test]
    fn reads_what_it_writes() {
        let info = PassInfo::parse(TEXT).unwrap();
        assert_eq!((info.binding("TimeBuf"), &*info.fragment.samplers[0]), (Some(3), "MainTex"));
        assert_eq!(info.to_string(), TEXT);
    }

    #[test]
    fn slots_come_from_numbers_and_kinds_from_names() {
        let text = "[EffectInfoSdl]\nFragOwn = 2\nFragModelTex11 = 1\nFragTimeBuf = 0\nFragMine = 1\nFragNoise = 0\n\
            FragmentUniformBuffers = 2\nFragmentSamplers = 3\nVertexUniformBuffers = 0\nVertexSamplers = 0\n\
            [EffectInfo]\nMine = 9\nModelTex11 = 1\nNoise = 0\nOwn = 2\nTimeBuf = 3";
        let StageSlots { samplers, blocks } = PassInfo::parse(text).unwrap().fragment;
        assert_eq!([samplers.join(" "), blocks.join(" ")], ["Noise ModelTex11 Own", "TimeBuf Mine"]);
    }

    #[test]
    fn slots_that_contradict_their_counts_are_refused() {
        for (right, wrong) in [
            ("FragTimeBuf = 0", "FragTimeBuf = 1"),
            ("FragmentSamplers = 1", "FragmentSamplers = 0"),
            ("FragmentSamplers = 1", "FragmentSamplers = 2000000000"),
        ] {
            assert_eq!(PassInfo::parse(&TEXT.replace(right, wrong)), None, "{wrong}");
        }
    }

    #[test]
    fn a_cut_file_is_refused() {
        assert_eq!(PassInfo::parse(&TEXT[..TEXT.find("FragTimeBuf").unwrap()]), None);
    }
}
