//! When `dxbc` and level 9.3 are on, and what the container then holds.

use crate::bytecode::{chunk, chunks, disassemble, filter, level_nine};
use crate::support::{self, Project};
use crate::{LEVEL_NINE, VENDORED, bake, effect};

const PACK: &str = "[ResourcePack]\nName = Main\nInputDirs = Resources\nBakers = Effect\n";

fn has_level_nine(project: &Project, effect: &str) -> bool {
    let [vertex, fragment] = crate::pass(project, &format!("{effect}-1")).dxbc.map(|it| chunk(&it, "Aon9").is_some());
    assert_eq!(vertex, fragment);
    vertex
}

#[test]
fn an_engine_that_vendors_vkd3d_gets_dxbc_in_place_of_hlsl() {
    let project = Project::with([("Game.fomain", PACK), ("Resources/A.fofx", &support::effect(1))]);
    let direct3d_files = || {
        project.ok(&["bake"]);
        Vec::from_iter(project.outputs().into_keys().filter(|name| name.ends_with("hlsl") || name.ends_with("dxbc")))
    };
    assert_eq!(direct3d_files(), ["Main/A.fofx-1-frag-hlsl", "Main/A.fofx-1-vert-hlsl"]);
    project.write(VENDORED.0, VENDORED.1);
    assert_eq!(direct3d_files(), ["Main/A.fofx-1-frag-dxbc", "Main/A.fofx-1-vert-dxbc"]);
    assert!(!has_level_nine(&project, "Main/A.fofx"));
}

#[test]
fn a_running_daemon_follows_the_fomain_setting_and_its_override() {
    let project = Project::with([VENDORED, ("Game.fomain", PACK), ("Resources/A.fofx", &support::effect(1))]);
    project.start();
    let is_on_after = |file, text: &str| {
        project.write(file, text);
        project.status();
        has_level_nine(&project, "Main/A.fofx")
    };
    assert!(is_on_after("Game.fomain", &format!("Baking.Direct3DLevel9Shaders = True\n{PACK}")));
    assert!(!is_on_after("fofxd.toml", "[direct3d]\nlevel9 = false\n"));
    project.assert_outputs_are_clean();
}

#[test]
fn a_path_with_3d_in_it_gets_no_level_nine() {
    let text = support::effect(1);
    let expected = [("A.fofx", true), ("3d.fofx", true), ("My3D.fofx", false), ("3D/A.fofx", false)];
    let project = Project::with(expected.iter().map(|&(path, _)| (path, &*text)).chain([VENDORED, LEVEL_NINE]));
    project.ok(&["bake"]);
    assert_eq!(expected.map(|(path, _)| (path, has_level_nine(&project, path))), expected);
}

#[test]
fn the_container_is_the_compilers_own_but_for_the_packagers_name() {
    let project = Project::with([("A.fofx", effect("", ""))]);
    project.ok(&["bake", "--flavors", "hlsl,dxbc"]);
    let ours = project.read("Baking/A.fofx-1-frag-dxbc");
    let args = ["-x", "hlsl", "-b", "dxbc-tpf", "-p", "ps_4_0", "-e", "main", "--strip-debug"];
    let theirs = filter("vkd3d-compiler", &args, &project.read("Baking/A.fofx-1-frag-hlsl"));
    assert_eq!(disassemble("dxbc-tpf", &ours), disassemble("dxbc-tpf", &theirs));

    let others = |container| Vec::from_iter(chunks(container).into_iter().filter(|chunk| chunk.0 != "RDEF"));
    assert_eq!(others(&ours), others(&theirs));
    let [ours, theirs] = [&ours, &theirs].map(|container| chunk(container, "RDEF").unwrap());
    let end = ours.iter().rposition(|&byte| byte == 0).unwrap();
    assert_eq!(ours[..end], theirs[..end]);
    assert_eq!(ours[end + 1..], vec![0xAB; 3 - end % 4]);
    let creator = String::from_utf8_lossy(&ours[end - 16..end]);
    assert!(creator.starts_with("vkd3d-shader ") && !creator.contains('('), "{creator}");
}

#[test]
fn the_checksum_is_right_at_every_length_of_the_last_block() {
    // Each four letters of a member's name make the container four bytes longer.
    let with_name = |name: String| effect("", "").replace("ProjMatrix", &name);
    let project = Project::with((0..16).map(|words| (format!("{words}.fofx"), with_name("Name".repeat(words + 1)))));
    project.ok(&["bake", "--flavors", "dxbc"]);
    let mut rests = std::collections::HashSet::new();
    for words in 0..16 {
        let container = project.read(format!("Baking/{words}.fofx-1-vert-dxbc"));
        disassemble("dxbc-tpf", &container);
        rests.insert(container.len() % 64);
    }
    assert_eq!(rests.len(), 16);
}

#[test]
fn the_tables_name_each_binding_and_its_type() {
    let declarations = "layout(set = 0, binding = 5, std140) uniform EggBuf { ivec4 Whole; uvec4 Natural; vec4 Real; };
        layout(set = 1, binding = 3) uniform sampler2D IndoorMaskTex;";
    let body = "FragColor += vec4(Whole) * texture(IndoorMaskTex, Flags) + vec4(Natural) + Real;";
    let pass = bake(&effect(declarations, body));
    let [vertex, fragment] = pass.dxbc.each_ref().map(|container| level_nine(container));
    assert_eq!((vertex.constants, vertex.samplers, vertex.position_offset), (vec![[0, 0, 4, 0, 0]], vec![], Some(4)));

    let mut constants =
        Vec::from_iter(fragment.constants.iter().map(|&[slot, start, count, _, kind]| [slot, start, count, kind]));
    constants.sort();
    assert_eq!(constants, [[1, 0, 2, 0], [5, 0, 1, 2], [5, 1, 1, 3], [5, 2, 1, 0]]);
    let mut samplers = Vec::from_iter(fragment.samplers.iter().map(|&[texture, sampler, _]| [texture, sampler]));
    samplers.sort();
    assert_eq!(samplers, [[0, 0], [3, 3]]);
}
