//! The values that the user has set, and what they come to in `ScriptValueBuf`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use fofx_client::Parameter;
use fofx_format::diagnostic::quoted_list;

/// Parameters are kept by name, so a setting survives an edit that moves them. One that was never set follows the file.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub by_index: BTreeMap<usize, f32>,
    pub by_name: BTreeMap<String, Vec<f32>>,
}

impl Values {
    /// `key` is a parameter's name, or the index of the first of `numbers`.
    pub fn set(&mut self, key: &str, numbers: Vec<f32>) {
        match key.parse::<u32>() {
            Ok(first) => self.by_index.extend((first as usize..).zip(numbers)),
            Err(_) => _ = self.by_name.insert(key.to_owned(), numbers),
        }
    }

    pub fn of<'a>(&'a self, parameter: &'a Parameter) -> &'a [f32] {
        let set = self.by_name.get(&parameter.name).filter(|numbers| numbers.len() == parameter.value.len());
        set.unwrap_or(&parameter.value)
    }

    /// The buffer holds a parameter's difference from its authored value.
    pub fn write(&self, parameters: &[Parameter], buffer: &mut [f32]) {
        for (index, value) in buffer.iter_mut().enumerate() {
            *value = self.by_index.get(&index).copied().unwrap_or(0.0);
        }
        for parameter in parameters {
            let differences = self.of(parameter).iter().zip(&parameter.value).map(|(set, authored)| set - authored);
            buffer.iter_mut().skip(parameter.offset as usize).zip(differences).for_each(|(value, more)| *value += more);
        }
    }

    /// Fails if something was set that the effect does not have.
    pub fn check(&self, parameters: &[Parameter], capacity: usize) -> Result<()> {
        if let Some(index) = self.by_index.keys().find(|&&index| index >= capacity) {
            bail!("cannot set script value {index}: the effect has {capacity}");
        }
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        for (name, numbers) in &self.by_name {
            let Some(parameter) = parameters.iter().find(|parameter| parameter.name == *name) else {
                let known = if names.is_empty() { "none".to_owned() } else { quoted_list(&names) };
                bail!("there is no live parameter `{name}`: the effect has {known}");
            };
            let (kind, count) = (&parameter.r#type, parameter.value.len());
            ensure!(numbers.len() == count, "`{name}` is a {kind}, which takes {count} numbers");
        }
        Ok(())
    }
}
