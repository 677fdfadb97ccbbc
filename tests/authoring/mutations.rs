//! Generation runs inside the daemon on half-typed files, so no text may make it panic or point outside a file.

use fofx_authoring::SourceFile;
use fofx_format::Span;

use crate::support::generation::generate;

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
        let files: Vec<_> = files.into_iter().map(|(name, text)| SourceFile::new(name, text)).collect();
        let texts = std::panic::catch_unwind(|| generate(&files));
        for text in texts.unwrap_or_else(|_| panic!("round {round}: {:?}", files[victim])) {
            let at = text.text.floor_char_boundary(random.usize(..text.text.len()));
            let place = text.origin(Span::new(at..text.text.floor_char_boundary(at + 3)));
            assert!(place.file.text.get(place.span.range()).is_some(), "round {round}");
            generated += 1;
        }
    }
    assert!(generated > rounds / 2, "too few mutants got as far as generation");
}
