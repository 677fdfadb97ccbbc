//! The newest good version of each effect, by the names that the engine's loader asks for.

use std::collections::HashMap;

use bytes::Bytes;

use crate::Event;

#[derive(Default)]
pub struct Files {
    contents: HashMap<String, Bytes>,
    names_by_effect: HashMap<String, Vec<String>>,
}

impl Files {
    pub fn find(&self, name: &str) -> Option<&[u8]> {
        self.contents.get(name).map(|content| &content[..])
    }

    pub fn update(&mut self, event: &Event) {
        match event {
            Event::Effect(effect) => {
                self.remove(&effect.path);
                // A slice would keep the whole receive buffer in memory, and would start at any address, while a
                // game passes SPIR-V on as 32-bit words.
                let copies = effect.files.iter().map(|it| (it.name.clone(), Bytes::copy_from_slice(&it.content)));
                self.contents.extend(copies);
                let names = effect.files.iter().map(|file| file.name.clone()).collect();
                self.names_by_effect.insert(effect.path.clone(), names);
            }
            Event::Removed(removed) => self.remove(&removed.path),
            _ => {}
        }
    }

    fn remove(&mut self, path: &str) {
        for name in self.names_by_effect.remove(path).unwrap_or_default() {
            self.contents.remove(&name);
        }
    }
}
