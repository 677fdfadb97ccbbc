//! The language server, timed at a client: from a key to its diagnostics, and from a question to its answer.
//!
//! `cargo bench --bench editor [PART]`. The parts are `stock`, `long`, `passes`, `crowd` and `chunk`.

#[path = "../tests/editor/client.rs"]
mod client;
mod support;

use std::time::{Duration, Instant};

use client::Editor;
use support::{BETWEEN_SAVES, Project, Samples, VERTEX, baseline, is_selected, many_effects, millis, stock_effects};

const RUNS: usize = 30;
/// The place in a file's code that each key changes.
const TYPED: &str = "float Typed = 0.0;";

fn main() {
    baseline::run_if_asked();
    if is_selected("stock") {
        let effects = stock_effects();
        let (name, text) = effects.iter().max_by_key(|(_, text)| text.len()).unwrap();
        let project = Project::with(effects.iter().cloned());
        time_effect(&format!("the longest of {} stock effects", effects.len()), &project, name, text, &[]);
    }
    if is_selected("long") {
        let text = format!("[Effect]\n[VertexShader]\n{VERTEX}[FragmentShader]\n{}{}", functions(400), fragment(400));
        time_effect("a 2,000-line shader", &Project::new(), "Long.fofx", &text, &[]);
    }
    if is_selected("passes") {
        let passes = (1..=6).map(|pass| format!("[FragmentShader Pass{pass}]\n{}", fragment(194 + pass)));
        let head = format!("[Effect]\nPasses = 6\n[ShaderCommon]\n{}[VertexShader]\n{VERTEX}", functions(200));
        let text = head + &passes.collect::<String>();
        time_effect("six passes, 1,000 common lines, a key in one pass", &Project::new(), "Six.fofx", &text, &[]);
        let text = text.replacen("{ return uv; }", &format!("{{ {TYPED} return uv; }}"), 1);
        time_effect("the same, a key in [ShaderCommon]", &Project::new(), "Six.fofx", &text, &[]);
    }
    if is_selected("crowd") {
        let effects = many_effects(2000, "[FragmentShader");
        let project = Project::with(effects.iter().cloned());
        (0..100_000).for_each(|number| project.write(format!("Art/{}/{number}.png", number / 250), ""));
        let others: Vec<&str> = effects[1..30].iter().map(|(name, _)| name.as_str()).collect();
        time_effect("30 open of 2,000 effects, 100,000 images", &project, &effects[0].0, &effects[0].1, &others);
    }
    if is_selected("chunk") {
        [1, 100].into_iter().for_each(time_chunk);
    }
}

/// Five lines each. Every one calls the one before it.
fn functions(count: usize) -> String {
    let function = |number: usize| {
        let body =
            format!("    vec2 turned = uv.yx * {number}.25 + sin(uv);\n    return f{}(turned) * 0.5;", number - 1);
        format!("vec2 f{number}(vec2 uv)\n{{\n{body}\n}}\n")
    };
    "vec2 f0(vec2 uv) { return uv; }\n".to_owned() + &(1..=count).map(function).collect::<String>()
}

fn fragment(function: usize) -> String {
    support::fragment(1).replace("MainTex, Uv", &format!("MainTex, f{function}(Uv)"))
}

/// Types at [`TYPED`], which goes into the last `main` if the text lacks it.
fn time_effect(title: &str, project: &Project, name: &str, text: &str, others: &[&str]) {
    let body = text.rfind("void main").and_then(|main| Some(main + text[main..].find('{')? + 1)).unwrap();
    let text = format!("{}\n{}{}", &text[..body], if text.contains(TYPED) { "" } else { TYPED }, &text[body..]);
    project.write(name, &text);
    let typing = time_typing(title, project, name, others);
    let mut engine = support::Rival::Baseline { dxbc: false }.command(project);
    if others.is_empty() {
        support::time(&mut engine);
        let save = |run: usize| {
            std::thread::sleep(BETWEEN_SAVES);
            project.write(name, text.replace(TYPED, &format!("float Typed = {run}.5;")));
            support::time(&mut engine)
        };
        support::compare(
            "  a save and the engine's method, against a key",
            (0..5).map(save).collect::<Samples>().median(),
            typing,
            None,
        );
    }
}

fn time_chunk(stacks: usize) {
    let stack = |number| format!("[Stack]\nEffects = grading mine vignette\n[grading]\nSaturation = 0.{number}1\n");
    let project = Project::with((0..stacks).map(|number| (format!("S{number}.fopost"), stack(number))));
    let shader = format!("vec3 applyMine(vec3 color, vec2 uv)\n{{\n{TYPED}\nreturn color + Typed;\n}}\n");
    project.write("Mine.fochunk", format!("[Chunk]\nId = mine\nSlot = LDR\n[Shader]\n{shader}"));
    time_typing(&format!("a chunk that {stacks} stacks list"), &project, "Mine.fochunk", &[]);
}

/// Returns the median time from a key to clean diagnostics.
fn time_typing(title: &str, project: &Project, name: &str, others: &[&str]) -> Duration {
    println!("{title}");
    let start = || {
        let started = Instant::now();
        let mut editor = Editor::start(project);
        editor.open_saved(name);
        editor.diagnostics(name);
        (started.elapsed(), editor)
    };
    show("start to the first diagnostics", (0..5).map(|_| start().0).collect());
    let (_, mut editor) = start();
    for other in others {
        editor.open_saved(other);
        editor.diagnostics(other);
    }
    let mut typed = TYPED.to_owned();
    let mut press = |editor: &mut Editor, value: String| {
        let old = std::mem::replace(&mut typed, format!("float Typed = {value};"));
        editor.edit(name, &old, &typed);
    };
    let mut to_diagnostics = |is_wrong: bool| {
        let key = |run: usize| {
            std::thread::sleep(BETWEEN_SAVES * 2);
            let started = Instant::now();
            press(&mut editor, if is_wrong { format!("Missing{run}") } else { format!("{run}.25") });
            let has_error = editor.diagnostics(name).iter().any(|it| it["severity"] == 1);
            assert_eq!(has_error, is_wrong);
            started.elapsed()
        };
        (0..RUNS).map(key).collect::<Samples>()
    };
    show("key to an error", to_diagnostics(true));
    let clean = show("key to no error", to_diagnostics(false));
    for method in ["completion", "hover", "documentSymbol"] {
        // An editor asks right after a key, while that text is being compiled.
        let ask = |run: usize| {
            std::thread::sleep(BETWEEN_SAVES);
            press(&mut editor, format!("{run}.{}", method.len()));
            let started = Instant::now();
            editor.ask(method, name, editor.text(name).find("Typed").unwrap());
            started.elapsed()
        };
        show(method, (0..RUNS).map(ask).collect());
    }
    clean
}

fn show(what: &str, samples: Samples) -> Duration {
    println!("  {what:<32} median {:>10}   p95 {:>10}", millis(samples.median()), millis(samples.percentile(95)));
    samples.median()
}
