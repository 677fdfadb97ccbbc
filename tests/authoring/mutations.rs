//! Generation runs inside the daemon on half-typed files, so no text may make it panic or point outside a file.

use std::sync::Arc;

use fofx_authoring::definition::{self, Definition, Implementation, Implementations};
use fofx_authoring::post::{self, Chunk, Chunks, Stack};
use fofx_authoring::{FileKind, Reflection, SourceFile};
use fofx_format::{Limits, Profile, Span};

struct Files(Vec<Arc<SourceFile>>);

impl Chunks for Files {
    fn with_id(&self, id: &str) -> Vec<Arc<Chunk>> {
        let chunks = self.0.iter().filter(|file| file.path.ends_with("fochunk")).map(|file| Chunk::parse(file.clone()));
        chunks.filter(|chunk| chunk.id.text == id).map(Arc::new).collect()
    }

    fn ids(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Implementations for Files {
    fn named(&self, name: &str) -> Option<Arc<Implementation>> {
        self.0.iter().find(|file| file.stem() == name).map(|file| Arc::new(Implementation::parse(file.clone())))
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "", "\n", " \\\n", "\r", "\u{A0}", "я", "[", "]", "{", "}", "(", ")", ";", ",", ".", "=", "+=", "#", "/*", "//", "\"",
    " uniform ", " main ", " sampler2D ", "\n#define ", "\n#if A\n", "\n#else\n", "\n#endif\n", " range ", " from ", " off ",
    " texture ", " mat4 ", " 1e39 ", "\n[Bind Pass2]\n", "\nPasses = 2\n", "\nLive += Depth\n", "\n[Variant \\\n я]\n",
];

#[test]
fn no_mutation_of_the_examples_panics() {
    let mut bump = crate::example("bump");
    bump.iter_mut().for_each(|(_, text)| *text = text.replace("BumpParallax BumpPlain", "Plain BumpPlain"));
    bump.retain(|(name, _)| !name.contains("Parallax"));
    bump.push(("Plain.fofx".into(), crate::support::effect(1)));
    let projects = [crate::example("post"), bump];
    let rounds = std::env::var("FOFXD_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    let (mut random, mut generated) = (fastrand::Rng::with_seed(3), 0);
    for round in 0..rounds {
        let mut files = projects[round % 2].clone();
        let victim = random.usize(..files.len());
        for _ in 0..random.usize(1..4) {
            let text = &mut files[victim].1;
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.choice([0, 0, 1, 6, 40]).unwrap());
            text.replace_range(start..end, random.choice(SCRAPS).unwrap());
        }
        let (files, limits) =
            (Files(files.into_iter().map(|(name, text)| SourceFile::new(name, text)).collect()), Limits::default());
        let plans = files.0.iter().filter_map(|file| match FileKind::of_path(&file.path)? {
            FileKind::Stack => Some(post::plan(&Stack::parse(file.clone()), &files, &limits)),
            FileKind::Definition => Some(definition::plan(&Definition::parse(file.clone()), &files, &limits)),
            _ => None,
        });
        for draft in plans.flat_map(|plan| plan.effects).filter(|draft| draft.debug_view.is_none()) {
            let compiled = |_: &_| Reflection::Compiled { used: Vec::new(), beyond_minimal: Vec::new() };
            let finished = draft.finish(&limits, Profile::Standard, compiled).unwrap();
            assert!(finished.text.is_some() || finished.faults.iter().any(|fault| fault.diagnostic.is_error()));
            for fault in &finished.faults {
                assert!(fault.file.text.get(fault.diagnostic.span.range()).is_some(), "round {round}: {fault:?}");
            }
            if let Some(text) = finished.text {
                let at = text.text.floor_char_boundary(random.usize(..text.text.len()));
                let place = text.origin(Span::new(at..text.text.floor_char_boundary(at + 3)));
                assert!(place.file.text.get(place.span.range()).is_some(), "round {round}");
                generated += 1;
            }
        }
    }
    assert!(generated > rounds / 2, "too few mutants got as far as generation");
}
