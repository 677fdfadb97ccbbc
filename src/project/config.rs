//! `fofxd.toml`.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use fofx_format::diagnostic::closest;
use fofx_format::{Code, Flavor, Profile, Severity, Span};
use serde::{Deserialize, Deserializer};
use strum::VariantArray;
use toml::Spanned;

use super::reader::ConfigFile;
use crate::compile::checks::{ConfiguredUsage, Renderer};

/// What `fofxd init` writes.
pub const COMMENTED_DEFAULT: &str = include_str!("../../config/fofxd.toml");

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub out: Option<PathBuf>,
    pub fomain: Option<PathBuf>,
    pub flavors: Option<Vec<Flavor>>,
    pub renderers: Option<BTreeSet<Renderer>>,
    pub profile: Profile,
    pub allow: Vec<Warning>,
    pub limits: LimitsConfig,
    pub pack: Vec<PackConfig>,
    pub effect: Vec<EffectConfig>,
    pub store: StoreConfig,
    pub compile: CompileConfig,
    pub watch: WatchConfig,
    pub direct3d: Direct3dConfig,
    pub authoring: AuthoringConfig,
    pub websocket: WebSocketConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "SCREAMING_SNAKE_CASE")]
pub struct LimitsConfig {
    pub fo_enable_3d: Option<Spanned<bool>>,
    pub fo_effect_max_passes: Option<Spanned<u32>>,
    pub fo_effect_script_values: Option<Spanned<u32>>,
    pub fo_model_max_bones: Option<Spanned<u32>>,
    pub fo_model_max_textures: Option<Spanned<u32>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PackConfig {
    pub name: Spanned<String>,
    #[serde(default)]
    pub dirs: Vec<Spanned<String>>,
    #[serde(default)]
    pub archives: Vec<Spanned<String>>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EffectConfig {
    pub path: String,
    pub usage: Option<ConfiguredUsage>,
    #[serde(default)]
    pub allow: Vec<Warning>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreConfig {
    size_mb: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompileConfig {
    seconds: Option<NonZeroU32>,
    memory_mb: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WatchConfig {
    pub poll: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Direct3dConfig {
    pub compiler: Option<PathBuf>,
    pub level9: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuthoringConfig {
    pub scripts: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSocketConfig {
    pub enabled: bool,
    pub address: SocketAddr,
    pub origins: Vec<String>,
    pub max_connections: usize,
}

impl Default for WebSocketConfig {
    fn default() -> WebSocketConfig {
        WebSocketConfig {
            enabled: false,
            address: ([127, 0, 0, 1], 7420).into(),
            origins: Vec::new(),
            max_connections: 64,
        }
    }
}

impl StoreConfig {
    pub fn size_bytes(&self) -> u64 {
        u64::from(self.size_mb.map_or(256, NonZeroU32::get)) << 20
    }
}

impl CompileConfig {
    pub fn seconds(&self) -> u32 {
        self.seconds.map_or(10, NonZeroU32::get)
    }

    pub fn memory_mb(&self) -> u32 {
        self.memory_mb.map_or(512, NonZeroU32::get)
    }
}

/// The code of a warning. An error cannot be switched off.
#[derive(Clone, Copy, Debug)]
pub struct Warning(pub Code);

impl<'de> Deserialize<'de> for Warning {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Warning, D::Error> {
        let name = String::deserialize(deserializer)?;
        let warnings = || Code::VARIANTS.iter().filter(|code| code.severity() == Severity::Warning);
        let reason = match name.parse::<Code>() {
            Ok(code) if code.severity() == Severity::Warning => return Ok(Warning(code)),
            Ok(_) => format!("`{name}` is an error, and only warnings can be switched off"),
            Err(_) => {
                let known: Vec<String> = warnings().map(Code::to_string).collect();
                format!("unknown warning `{name}`, expected one of {}", fofx_format::diagnostic::quoted_list(&known))
            }
        };
        Err(serde::de::Error::custom(reason))
    }
}

impl Config {
    pub fn parse(file: &ConfigFile) -> Result<Config> {
        toml::from_str(&file.text).map_err(|error| {
            let message =
                error.message().replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
            // These messages quote the wrong name first, and then the right ones.
            let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
            let guess = quoted.split_first().filter(|_| message.starts_with("unknown"));
            let hint = match guess.and_then(|(wrong, known)| closest(wrong, known)) {
                Some(right) => format!("; did you mean `{right}`?"),
                None if message.contains("escape") || message.contains("unicode") => {
                    "; write paths with `/`".to_owned()
                }
                None => String::new(),
            };
            file.error(Span::new(error.span().unwrap_or_default()), format!("{message}{hint}"))
        })
    }
}
