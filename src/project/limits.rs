//! The engine's compile-time limits, each from the first place that sets it.

use anyhow::Result;
use fofx_format::{Limits, Span};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::cmake;
use super::config::LimitsConfig;
use super::reader::{ConfigFile, Reader};

/// Far above what any GPU offers; it keeps sizes within 32 bits.
const MAX_VALUE: u32 = 65_536;
/// An effect's pass count multiplies the work and the files.
const MAX_PASSES: u32 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LimitOrigin {
    pub name: String,
    pub value: String,
    /// A place in a file, or "default".
    pub origin: String,
}

struct Sources<'a> {
    config: Option<&'a ConfigFile>,
    cache: Option<ConfigFile>,
    lists: Option<ConfigFile>,
    origins: Vec<LimitOrigin>,
}

pub fn resolve(
    config: &LimitsConfig,
    file: Option<&ConfigFile>,
    has_engine: bool,
    reader: &mut Reader,
) -> Result<(Limits, Vec<LimitOrigin>)> {
    let lists = reader.read(&reader.root.join("CMakeLists.txt"))?;
    let mut sources = Sources { config: file, cache: cmake::find_cache(reader)?, lists, origins: Vec::new() };
    let defaults = Limits { enable_3d: !has_engine, ..Limits::default() };
    let LimitsConfig {
        fo_enable_3d: enable_3d,
        fo_effect_max_passes: passes,
        fo_effect_script_values: values,
        fo_model_max_bones: bones,
        fo_model_max_textures: textures,
    } = config;
    let names_3d = ["FO_FORCE_ENABLE_3D", "FO_ENABLE_3D"];
    let limits = Limits {
        max_passes: sources.number("FO_EFFECT_MAX_PASSES", passes, defaults.max_passes, 1, MAX_PASSES)?,
        script_values: sources.number("FO_EFFECT_SCRIPT_VALUES", values, defaults.script_values, 4, MAX_VALUE)?,
        max_bones: sources.number("FO_MODEL_MAX_BONES", bones, defaults.max_bones, 1, MAX_VALUE)?,
        max_textures: sources.number("FO_MODEL_MAX_TEXTURES", textures, defaults.max_textures, 1, MAX_VALUE)?,
        enable_3d: sources.get(&names_3d, enable_3d, defaults.enable_3d, "ON or OFF", cmake::boolean)?,
    };
    Ok((limits, sources.origins))
}

impl Sources<'_> {
    /// A positive multiple of `step`, up to `most`.
    fn number(
        &mut self,
        name: &str,
        configured: &Option<Spanned<u32>>,
        default: u32,
        step: u32,
        most: u32,
    ) -> Result<u32> {
        let multiple = if step > 1 { format!(" that is divisible by {step}") } else { String::new() };
        let expected = format!("a number from {step} to {most}{multiple}");
        let parse = |text: &str| text.parse().ok().filter(|number| (1..=most).contains(number) && number % step == 0);
        self.get(&[name], configured, default, &expected, parse)
    }

    /// `names` are the option's overrides, and last its own name.
    fn get<T: ToString>(
        &mut self,
        names: &[&str],
        configured: &Option<Spanned<T>>,
        default: T,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<T> {
        let name = names[names.len() - 1];
        let in_config = self
            .config
            .zip(configured.as_ref())
            .map(|(file, it)| (file, Span::new(it.span()), it.get_ref().to_string()));
        let in_cmake = || {
            let (file, span) = names.iter().find_map(|name| self.in_cmake(name))?;
            Some((file, span, file.text[span.range()].to_owned()))
        };
        let (value, origin) = match in_config.or_else(in_cmake) {
            None => (default, "default".to_owned()),
            Some((file, span, text)) => {
                let hint = if text.contains("${") {
                    ": fofxd does not run CMake, so set it under [limits] in fofxd.toml"
                } else {
                    ""
                };
                let fault = || file.error(span, format!("{name} must be {expected}, not `{text}`{hint}"));
                (parse(&text).ok_or_else(fault)?, file.place(span))
            }
        };
        self.origins.push(LimitOrigin { name: name.to_owned(), value: value.to_string(), origin });
        Ok(value)
    }

    /// An empty value sets nothing.
    fn in_cmake(&self, name: &str) -> Option<(&ConfigFile, Span)> {
        let is_set = |(_, span): &(&ConfigFile, Span)| !span.range().is_empty();
        let cached = self.cache.as_ref().and_then(|file| Some((file, cmake::cached(&file.text, name)?)));
        let listed = || self.lists.as_ref().and_then(|file| Some((file, cmake::listed(&file.text, name)?)));
        cached.filter(is_set).or_else(listed).filter(is_set)
    }
}
