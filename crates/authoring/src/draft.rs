//! The second step of generation: from what the compiled drafts really use, to one effect's final text.

use fofx_format::stage::StageText;
use fofx_format::{Code, Effect, Limits, Profile, StageKind, Usage};
use strum::{Display, EnumString, VariantNames};

use crate::param::Live;
use crate::program::Program;
use crate::source::has_errors;
use crate::{Fault, Place, Text};

/// What draws an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
pub enum Target {
    /// The stock engine. The text is an ordinary `.fofx` file.
    Engine,
    /// Our runtime alone. The text has resources that the engine lacks, and a [`crate::manifest`].
    Runtime,
}

impl Target {
    /// The limits to build with, in a project that has `project`.
    pub fn limits(self, project: &Limits) -> Limits {
        match self {
            Target::Engine => *project,
            Target::Runtime => crate::manifest::LIMITS,
        }
    }
}

/// All that one stack or definition generates.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Never empty. One that has errors is listed too, so that its last good outputs can be kept.
    pub effects: Vec<Draft>,
    /// The setters. `None` if no parameter is live, or if there are errors.
    pub script: Option<String>,
}

const MAX_PLAN_BYTES: usize = 16 << 20;

impl Plan {
    /// Refuses a source whose `effects` would each repeat `bytes` of GLSL, if that is too much in all.
    pub(crate) fn check_size(effects: usize, bytes: usize, source: &Place) -> Option<Fault> {
        // An effect has about this much text of its own.
        let total = effects.saturating_mul(bytes + 4096);
        let message = format!(
            "this would generate {effects} effects and {} MiB of text; the limit is {} MiB",
            total >> 20,
            MAX_PLAN_BYTES >> 20
        );
        (total > MAX_PLAN_BYTES).then(|| source.fault(Code::FileTooLarge, message, "split it into several files"))
    }

    pub fn has_errors(&self) -> bool {
        self.effects.iter().any(|draft| !draft.is_twin && has_errors(&draft.faults))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    /// The file name, such as `Dusk_Indoors.fofx`.
    pub name: String,
    pub target: Target,
    /// The view that it shows in place of the picture. Such an effect is served, and never written.
    pub debug_view: Option<String>,
    /// Whether it is the runtime's twin of an engine effect, and so only worth building when WGSL is wanted.
    pub is_twin: bool,
    pub usage: Usage,
    pub parameters: Vec<Live>,
    /// The header that asks for this effect.
    pub origin: Place,
    pub faults: Vec<Fault>,
    /// Best first, and empty if there are errors. A stack has one, with no name.
    pub(crate) candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    /// The implementation's name, and where the definition lists it.
    pub listed: Option<(String, Place)>,
    /// Why the target cannot draw it, whatever the profile.
    pub obstacle: Option<String>,
    pub program: Program,
}

/// What the caller's compiler made of a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reflection {
    Pending,
    Failed,
    Compiled {
        /// The names of the blocks and samplers that it really reads.
        used: Vec<String>,
        /// What it does that the `minimal` profile forbids, each completing "it uses ...".
        beyond_minimal: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    /// `None` if there are errors. A draft that does not compile is returned as it is, for the caller to report on.
    pub text: Option<Text>,
    pub faults: Vec<Fault>,
    /// What became of each implementation, best first.
    pub verdicts: Vec<(String, Verdict)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Chosen,
    PassedOver(String),
    /// A better one was chosen.
    NotNeeded,
}

impl Draft {
    /// Prunes and chooses. `None` while a stage is pending; every stage is asked for first, so they compile together.
    pub fn finish(
        &self,
        limits: &Limits,
        profile: Profile,
        mut reflect: impl FnMut(&StageText) -> Reflection,
    ) -> Option<Finished> {
        let limits = self.target.limits(limits);
        let trials: Vec<_> = self.candidates.iter().map(|it| Trial::run(&it.program, &limits, &mut reflect)).collect();
        let trials: Vec<Trial> = trials.into_iter().collect::<Option<_>>()?;
        let mut finished = Finished { text: None, faults: self.faults.clone(), verdicts: Vec::new() };
        // An error in any implementation is an error, never a reason to take another.
        if let Some(broken) = trials.iter().find(|trial| trial.is_broken) {
            return Some(Finished { text: Some(broken.text.clone()), ..finished });
        }
        for (candidate, trial) in self.candidates.iter().zip(trials) {
            let Some((name, _)) = &candidate.listed else {
                return Some(Finished { text: Some(trial.text), ..finished });
            };
            let misfit = (profile == Profile::Minimal && !trial.beyond_minimal.is_empty())
                .then(|| format!("it uses {}, which the minimal profile lacks", trial.beyond_minimal.join(" and ")));
            let verdict = match candidate.obstacle.clone().or(misfit) {
                _ if finished.text.is_some() => Verdict::NotNeeded,
                Some(reason) => Verdict::PassedOver(reason),
                None => {
                    finished.text = Some(trial.text);
                    Verdict::Chosen
                }
            };
            finished.verdicts.push((name.clone(), verdict));
        }
        let last = self.candidates.last().and_then(|candidate| candidate.listed.as_ref());
        if let Some((_, place)) = last.filter(|_| finished.text.is_none()) {
            let reasons = finished.verdicts.iter().filter_map(|(name, verdict)| match verdict {
                Verdict::PassedOver(reason) => Some(format!("{name}: {reason}")),
                _ => None,
            });
            let message = format!("no implementation fits. {}", reasons.collect::<Vec<_>>().join(". "));
            finished.faults.push(place.fault(Code::NoImplementation, message, "list a simpler one after this"));
        }
        Some(finished)
    }
}

/// One program, compiled and pruned.
struct Trial {
    text: Text,
    is_broken: bool,
    beyond_minimal: Vec<String>,
}

impl Trial {
    fn run(program: &Program, limits: &Limits, reflect: &mut impl FnMut(&StageText) -> Reflection) -> Option<Trial> {
        let guess = program.guess();
        let text = program.render(&guess);
        let effect = Effect::parse(&text.text, limits);
        let mut trial = Trial { is_broken: effect.has_errors(), text, beyond_minimal: Vec::new() };
        let mut usage = guess.clone();
        let mut is_pending = false;
        for (pass, declared) in effect.passes.iter().zip(&mut usage) {
            for (kind, declared) in StageKind::BOTH.into_iter().zip(declared) {
                match pass.stage(kind).map_or(Reflection::Failed, |stage| reflect(stage)) {
                    Reflection::Pending => is_pending = true,
                    Reflection::Failed => trial.is_broken = true,
                    Reflection::Compiled { used, beyond_minimal } => {
                        declared.retain(|name| used.contains(name));
                        trial.beyond_minimal.extend(beyond_minimal);
                    }
                }
            }
        }
        trial.beyond_minimal.sort();
        trial.beyond_minimal.dedup();
        if usage != guess && !trial.is_broken {
            trial.text = program.render(&usage);
        }
        (!is_pending).then_some(trial)
    }
}
