//! Files as people really save them.

use crate::*;

const MARK: &[u8] = b"\xEF\xBB\xBF";
/// "вода" in Windows-1251, and then the letter whose code is 0xFF.
const WINDOWS_1251: &[u8] = b"\xE2\xEE\xE4\xE0 \xFF";

/// `text` in each form, with `comment` as the start of a comment.
fn forms(text: &str, comment: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{text}").encode_utf16().flat_map(to_bytes).collect();
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("mark", [MARK, text.as_bytes()].concat()),
        ("Windows-1251", [text.as_bytes(), b"\n", comment.as_bytes(), WINDOWS_1251, b"\r\n"].concat()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("trailing space", text.replace('\n', " \t\n").trim_end().into()),
    ]
}

#[test]
fn an_effect_gives_the_same_flavors_and_the_same_line_in_every_form() {
    let without_copy =
        |project: &Project| project.outputs().into_iter().filter(|(name, _)| name != "a.fofx").collect::<Vec<_>>();
    let project = Project::with([("a.fofx", effect(1))]);
    project.ok(&["bake"]);
    let clean = without_copy(&project);
    for ((form, good), (_, broken)) in forms(&effect(1), "//").into_iter().zip(forms(&broken_effect(), "//")) {
        project.write("a.fofx", &good);
        let run = project.ok(&["bake"]);
        assert!(without_copy(&project) == clean, "{form}");
        let engine_can_read_it = !form.starts_with("UTF-16") && form != "mark";
        assert_eq!(run.stderr.contains("warning[encoding]"), !engine_can_read_it, "{form}");
        assert!(project.read("Baking/a.fofx") == if engine_can_read_it { good } else { effect(1).into() }, "{form}");
        project.write("a.fofx", broken);
        project.run(&["bake"]).expect(1).says("a.fofx:20:37");
    }
}

#[test]
fn configuration_gives_the_same_project_in_every_form() {
    let files = [
        ("Game.fomain", FOMAIN),
        ("fofxd.toml", "flavors = [\"glsl\"]\n"),
        ("CMakeLists.txt", "SetOption(FO_ENABLE_3D ON)\n"),
        ("CMakeCache.txt", "FO_EFFECT_MAX_PASSES:STRING=7\n"),
    ];
    for index in 0..forms("", "#").len() {
        let project = game();
        project.write("Game/3D_Long.fofx", effect(1).replace("[Effect]", "[Effect]\nPasses = 7"));
        files.iter().for_each(|(name, text)| project.write(name, &forms(text, "#")[index].1));
        project.ok(&["bake", "--deny-warnings"]).says("Baked 2 effects").says("26 files written");
        assert_eq!(baked(&project), ["Core/Effects/A.fofx", "Game/3D_Long.fofx"]);
    }
}

#[test]
fn spaces_and_cyrillic_in_paths_are_just_names() {
    let project = Project::named("Моя игра");
    project
        .write("Game.fomain", "BakeOutput = Выход\n[ResourcePack]\nName = Ядро\nInputDirs = Ресурсы\nBakers = Effect");
    project.write("Ресурсы/Мои эффекты/Вода 1.fofx", effect(1));
    project.start();
    let (feed, _) = project.feed("glsl");
    project.write("Ресурсы/Мои эффекты/Вода 1.fofx", effect(2));
    feed.expect("effect", "Мои эффекты/Вода 1.fofx");
    project.ok(&["why", "Ресурсы/Мои эффекты/Вода 1.fofx"]).says("is up to date");
    assert!(project.text("Выход/Ядро/Мои эффекты/Вода 1.fofx-1-frag-glsl").contains("2.5"));
}

#[test]
fn what_cannot_be_read_the_same_way_names_its_cause() {
    let project = game();
    project.write("Game.fomain", [FOMAIN.as_bytes(), b"InputDirs = ", &WINDOWS_1251[..4]].concat());
    project.run(&["bake"]).expect(2).says("save this file as UTF-8");
    for (text, cause) in [
        (effect(1).replace('\n', "\r"), "lone carriage return"),
        (effect(1).replace("* 1.5", "*\u{A0}1.5"), "no-break space"),
        (effect(1).replace("Result =", "Rеsult ="), "Cyrillic letter"),
        (effect(1).replace("[Effect]", "[Effect]\nDepthFunc = Less\u{A0}"), "did you mean `Less`?"),
    ] {
        Project::with([("a.fofx", text)]).run(&["bake"]).expect(1).says(cause);
    }
}
