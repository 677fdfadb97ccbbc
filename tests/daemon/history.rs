//! After any history, the outputs of every effect that bakes are those of a clean bake.

use std::collections::BTreeMap;

use crate::support::*;

const NAMES: [&str; 6] = ["a.fofx", "b.fofx", "fx/a.fofx", "fx/deep/c.fofx", "fx/deep/d.FOFX", "water/a.fofx"];

fn random_effect(rng: &mut fastrand::Rng) -> String {
    let passes = rng.u32(1..4);
    let state = rng.choice(["", "DepthWrite = False", "BlendFunc = One One", "# a comment"]).unwrap();
    let common = rng.choice([
        "",
        "[ShaderCommon]\nconst float Unused = 1.0;\n",
        "[ShaderCommon]\n#define texture(s, uv) texture(s, uv.yx)\n",
    ]);
    let mut text = effect(rng.u32(0..4))
        .replace("[Effect]", &format!("[Effect]\nPasses = {passes}\n{state}\n{}", common.unwrap()));
    for pass in (1..=passes).filter(|_| rng.bool()).collect::<Vec<_>>() {
        text += &format!("[FragmentShader Pass{pass}]\n{}", fragment(rng.u32(0..4)));
    }
    text
}

fn by_effect(files: BTreeMap<String, Vec<u8>>, name: &str) -> BTreeMap<String, Vec<u8>> {
    let stem = name.rsplit_once('.').unwrap().0;
    files.into_iter().filter(|(file, _)| file.starts_with(&format!("{stem}."))).collect()
}

fn run_history(seed: u64) {
    let (mut rng, project) = (fastrand::Rng::with_seed(seed), Project::new());
    // For each file, whether it bakes.
    let mut sources: BTreeMap<&str, bool> = BTreeMap::new();
    let mut is_running = false;
    for step in 1..=80 {
        let (name, other) = (rng.choice(NAMES).unwrap(), rng.choice(NAMES).unwrap());
        match rng.u32(0..14) {
            0..=4 => {
                project.write(name, random_effect(&mut rng));
                sources.insert(name, true);
            }
            5 => {
                project.write("saving.tmp", random_effect(&mut rng));
                project.rename("saving.tmp", name);
                sources.insert(name, true);
            }
            6 => {
                project.write(
                    name,
                    rng.choice([broken_effect(), String::new(), effect(1).replace("[Effect]", "")]).unwrap(),
                );
                sources.insert(name, false);
            }
            7 | 8 if sources.contains_key(name) => {
                project.rename(name, other);
                let bakes = sources.remove(name).unwrap();
                sources.insert(other, bakes);
            }
            9 if sources.remove(name).is_some() => project.remove(name),
            10 if project.path("fx").exists() => {
                project.remove("fx");
                sources.retain(|name, _| !name.starts_with("fx/"));
            }
            11 => {
                project.ok(&[if is_running { "stop" } else { "start" }]);
                is_running = !is_running;
            }
            12 => project
                .write("fofxd.toml", format!("[limits]\nFO_EFFECT_SCRIPT_VALUES = {}", rng.choice([16, 32]).unwrap())),
            _ => assert!(project.run(&["bake"]).code < 2),
        }
        if step % 10 == 0 {
            match is_running {
                true => drop(project.status()),
                false => drop(project.run(&["bake"]).expect(sources.values().any(|bakes| !bakes).into())),
            }
            let (ours, clean) = (project.outputs(), project.clean_outputs());
            for name in NAMES.into_iter().filter(|name| sources.get(name) != Some(&false)) {
                let expected = by_effect(clean.clone(), name);
                assert_eq!(expected.is_empty(), !sources.contains_key(name));
                assert!(
                    by_effect(ours.clone(), name) == expected,
                    "seed {seed}, step {step}: {name} is not as a clean bake has it"
                );
            }
            assert!(
                ours.keys().all(|file| !file.contains("/.") && !file.starts_with('.')),
                "a temporary file was left"
            );
        }
    }
}

#[test]
fn outputs_equal_a_clean_bake_after_random_histories() {
    std::thread::scope(|scope| (1..=6).for_each(|seed| _ = scope.spawn(move || run_history(seed))));
}
