//! Keeps a preview in step with the daemon's feed.

use std::collections::BTreeMap;

use fofx_client::{Client, Diagnostic, Effect, Event};

use crate::{Family, Preview};

#[derive(Default)]
struct Member {
    /// The last version that baked.
    effect: Option<Effect>,
    /// Why the newest text did not.
    errors: Vec<Diagnostic>,
}

pub struct Follower {
    pub client: Client,
    pub preview: Preview,
    family: Family,
    members: BTreeMap<String, Member>,
    /// The user's choice. Until there is one, the first member is shown.
    chosen: Option<String>,
    is_synced: bool,
    disconnection: Option<String>,
    /// Why the GPU refused the newest version.
    refusal: Option<String>,
}

impl Follower {
    pub fn new(client: Client, preview: Preview, family: Family) -> Follower {
        Follower {
            client,
            preview,
            family,
            members: BTreeMap::new(),
            chosen: None,
            is_synced: false,
            disconnection: None,
            refusal: None,
        }
    }

    /// Returns whether a new version is now on show.
    pub fn handle(&mut self, event: Event) -> bool {
        let before = self.selected().map(str::to_owned);
        let mut is_new = false;
        match event {
            Event::Connected(_) => (self.disconnection, self.is_synced) = (None, false),
            Event::Disconnected { reason } => self.disconnection = Some(reason),
            Event::Synced(_) => self.is_synced = true,
            Event::Effect(effect) => {
                let (path, generation) = (effect.path.clone(), effect.generation);
                if self.family.includes(&effect) {
                    self.members.insert(path.clone(), Member { effect: Some(effect), errors: Vec::new() });
                } else {
                    self.members.remove(&path);
                }
                is_new = self.selected() == Some(&path);
                // The preview is not behind on an effect that it does not draw.
                if !is_new {
                    self.client.report(&path, generation, Ok(()));
                }
            }
            Event::Failed(failed)
                if self.members.contains_key(&failed.path) || self.family.includes_failure(&failed) =>
            {
                self.members.entry(failed.path).or_default().errors = failed.diagnostics;
            }
            Event::Removed(removed) => _ = self.members.remove(&removed.path),
            Event::Failed(_) => {}
        }
        (is_new || self.selected() != before.as_deref()) && self.show()
    }

    /// The paths that can be selected, with debug views last.
    pub fn choices(&self) -> impl Iterator<Item = &str> {
        let of_kind = |is_view| self.members.keys().filter(move |path| path.contains(".debug.") == is_view);
        let effects = of_kind(false).chain(of_kind(true)).map(String::as_str);
        // A material's runtime form draws the same as its plain one.
        let is_twin = |path: &str| {
            path.strip_suffix(".runtime.fofx").is_some_and(|stem| self.members.contains_key(&format!("{stem}.fofx")))
        };
        effects.filter(move |path| path.to_lowercase().ends_with(".fofx") && !is_twin(path))
    }

    pub fn selected(&self) -> Option<&str> {
        self.choices().find(|&path| Some(path) == self.chosen.as_deref()).or_else(|| self.choices().next())
    }

    pub fn select(&mut self, path: String) {
        self.chosen = Some(path);
        self.show();
    }

    /// Loads the selected effect again, as after a change of scene. Returns whether it is now on show.
    pub fn show(&mut self) -> bool {
        self.refusal = None;
        let member = self.selected().and_then(|path| self.members.get(path));
        let Some(effect) = member.and_then(|member| member.effect.as_ref()) else { return false };
        self.refusal = self.preview.show(effect).err().map(|error| error.to_string());
        self.client.report(&effect.path, effect.generation, self.refusal.as_deref().map_or(Ok(()), Err));
        self.refusal.is_none()
    }

    /// Why the picture is not that of the newest text.
    pub fn problems(&self) -> Vec<String> {
        let selected = self.selected();
        let is_relevant = |path: &str| Some(path) == selected || path == self.family.source;
        let members = self.members.iter().filter(|(path, _)| is_relevant(path));
        let mut problems: Vec<String> = members.flat_map(|(_, member)| &member.errors).map(describe).collect();
        problems.dedup();
        problems.extend(self.refusal.clone());
        match &self.disconnection {
            Some(reason) => problems.push(format!("Saves are not followed: {reason}. `fofxd start` resumes them.")),
            None if self.is_synced && self.members.is_empty() => {
                problems.push(format!("The project has no effect from {}.", self.family.source));
            }
            None => {}
        }
        problems
    }

    pub fn warnings(&self) -> Vec<String> {
        let effect = self.selected().and_then(|path| self.members[path].effect.as_ref());
        effect.iter().flat_map(|effect| &effect.diagnostics).map(describe).collect()
    }
}

fn describe(diagnostic: &Diagnostic) -> String {
    match diagnostic.help.as_str() {
        "" => diagnostic.to_string(),
        help => format!("{diagnostic}\n  help: {help}"),
    }
}
