//! The `-info` file of a pass: where its resources are bound.

use std::fmt;

use crate::sections::Document;
use crate::value;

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
    /// Reads an `-info` file. `None` if a section is missing or the slots contradict their counts.
    pub fn parse(text: &str) -> Option<PassInfo> {
        let document = Document::parse(text);
        let numbers = |section: &str| -> Option<Vec<(String, u32)>> {
            let entries = document.section(section)?.entries().into_iter();
            entries.map(|entry| Some((entry.key, value::integer(&entry.value)?.try_into().ok()?))).collect()
        };
        let (bindings, sdl) = (numbers("EffectInfo")?, numbers("EffectInfoSdl")?);
        let slots = |stage: &str, prefix: &str| -> Option<StageSlots> {
            let count = |kind: &str| Some(sdl.iter().find(|(key, _)| *key == format!("{stage}{kind}"))?.1 as usize);
            let is_bound = |name: &&str| bindings.iter().any(|(bound, _)| bound == name);
            let names = sdl.iter().filter_map(|(key, _)| key.strip_prefix(prefix)).filter(is_bound);
            let mut samplers: Vec<String> = names.map(str::to_owned).collect();
            let sampler_count = count("Samplers")?;
            (samplers.len() == sampler_count + count("UniformBuffers")?)
                .then(|| StageSlots { blocks: samplers.split_off(sampler_count), samplers })
        };
        Some(PassInfo { vertex: slots("Vertex", "Vert")?, fragment: slots("Fragment", "Frag")?, bindings })
    }

    pub fn binding(&self, name: &str) -> Option<u32> {
        self.bindings.iter().find(|(bound, _)| bound == name).map(|&(_, binding)| binding)
    }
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
    fn a_cut_file_is_refused() {
        assert_eq!(PassInfo::parse(&TEXT[..TEXT.find("FragTimeBuf").unwrap()]), None);
    }
}
