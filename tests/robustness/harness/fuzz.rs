//! The fuzz targets. Public parsers run in this process; the others, and all that follows a parser, in the real binary.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use fofx_authoring::SourceFile;
use fofx_format::text::decode;
use fofx_format::{Effect, Limits};
use fofx_proto::client_message::Kind;
use fofx_proto::{ClientMessage, ServerMessage, frame};
use prost::Message;

use super::mutate::mutant;
use super::{Wire, examples, numbered, subscription};
use crate::support::generation::{assert_points_into, generate};
use crate::support::{Project, effect, files_under};

/// Tries one input, or one batch, and returns how many that was.
pub type Step = Box<dyn FnMut(&mut Rng) -> usize>;

pub type Target = (&'static str, fn() -> Step);

pub const TARGETS: [Target; 12] = [
    ("effect parser", effect_parser),
    (".fochunk", || authoring("fochunk")),
    (".fopost", || authoring("fopost")),
    (".fodef", || authoring("fodef")),
    (".foimpl", || authoring("foimpl")),
    ("sources through the compilers", whole_pipeline),
    ("fofxd.toml", || configuration("fofxd.toml", TOML)),
    (".fomain", || configuration("Game.fomain", FOMAIN)),
    ("CMake", cmake),
    ("ledger", ledger),
    ("wire decoder", wire_decoder),
    ("daemon's socket", socket),
];

const STATE: &str = "[Effect]\nVersion = 310\nPasses = 2\nShadowPass = 1\nBlendFunc = SrcAlpha InvSrcAlpha\n\
    BlendFunc_Pass2 = One One\nBlendEquation = FuncAdd\nDepthWrite = False\nDepthFunc = LessEqual\n\
    [ShaderCommon]\n#define GAIN 2.0\n[FragmentShader Pass2]\nvoid main() {}\n";
const TOML: &str = "out = \"Out\"\nflavors = [\"spv\", \"glsl\"]\nrenderers = [\"opengl\"]\nprofile = \"minimal\"\n\
    allow = [\"hidden-file\"]\n[limits]\nFO_ENABLE_3D = true\nFO_EFFECT_MAX_PASSES = 6\n[[pack]]\nname = \"Core\"\n\
    dirs = [\"Art\"]\ninclude = [\"Effects/**\"]\nexclude = [\"Draft_*\"]\n[[effect]]\npath = \"3D_?.fofx\"\n\
    usage = \"Model\"\n[store]\nsize_mb = 8\n[compile]\nseconds = 10\n[watch]\npoll = false\n";
const FOMAIN: &str = "Baking.BakeOutput = Out$FILE{Name}\nDirect3DLevel9Shaders = False # no\n[ResourcePack]\nName = Core\n\
    InputDirs = Art \\\n  Art/Effects\nInputDirs += Art\nIncludePatterns = **\nBakers = Image Effect\nServerOnly = False\n";
const LISTS: &str = "# options\n#[[\nSetOption(FO_ENABLE_3D OFF)\n]]\nSetOptionValues(\n FO_ENABLE_3D ON\n FO_NAME \"a \\\" b\"\n \
    FO_MODEL_MAX_BONES 54)\nSetOption(FO_EFFECT_SCRIPT_VALUES \"16\")\n";
const CACHE: &str = "//Help\nFO_ENABLE_3D:BOOL=ON\nFO_EFFECT_MAX_PASSES:STRING=6\nFO_MODEL_MAX_TEXTURES:STRING=8\n";

/// Shows the input that made `attempt` panic.
fn with_input(input: &[u8], attempt: impl FnOnce()) -> usize {
    assert!(catch_unwind(AssertUnwindSafe(attempt)).is_ok(), "the input was b\"{}\"", input.escape_ascii());
    1
}

fn effect_seeds() -> Vec<Vec<u8>> {
    examples("fofx").into_values().chain([effect(1).replace("[Effect]\n", STATE).into_bytes()]).collect()
}

fn effect_parser() -> Step {
    let seeds = effect_seeds();
    Box::new(move |random| {
        let input = mutant(&seeds, random);
        with_input(&input, || {
            let text = decode(&input);
            let parsed = Effect::parse(&text, &Limits::default());
            parsed.diagnostics.iter().for_each(|diagnostic| assert_points_into(&text, diagnostic));
        })
    })
}

/// Changes one file of the examples, and generates from them all.
fn authoring(extension: &'static str) -> Step {
    let is_post = ["fochunk", "fopost"].contains(&extension);
    let kinds = if is_post { ["fochunk", "fopost"] } else { ["foimpl", "fodef"] };
    let files: Vec<(String, Vec<u8>)> = kinds.into_iter().flat_map(examples).collect();
    let victims: Vec<(String, Vec<u8>)> = examples(extension).into_iter().collect();
    Box::new(move |random| {
        let (name, text) = random.choice(&victims).unwrap();
        let input = mutant(std::slice::from_ref(text), random);
        let file =
            |(it, bytes): &(String, Vec<u8>)| SourceFile::new(it, decode(if it == name { &input } else { bytes }));
        with_input(&input, || drop(generate(&files.iter().map(file).collect::<Vec<_>>())))
    })
}

/// A batch of changed effects, and one changed authoring file, for a daemon that has to outlive them all.
fn whole_pipeline() -> Step {
    const BATCH: usize = 50;
    let seeds = effect_seeds();
    let authored: Vec<_> = ["fochunk", "fopost", "fodef", "foimpl"].into_iter().flat_map(examples).collect();
    let project = Project::with(authored.iter().cloned());
    project.write("fofxd.toml", "flavors = [\"spv\", \"spv_sdl\", \"glsl_es\", \"hlsl\", \"msl_mac\", \"wgsl\"]");
    let pid = project.start()["pid"].clone();
    Box::new(move |random| {
        (0..BATCH).for_each(|number| project.write(format!("M{number}.fofx"), mutant(&seeds, random)));
        let (name, text) = random.choice(&authored).unwrap();
        project.write(name, mutant(std::slice::from_ref(text), random));
        let run = project.run(&["bake"]);
        let log = project.text(".fofxd/daemon.log");
        assert!(run.code == 0 || run.code == 1, "{run:?}");
        assert!(!log.contains("panicked"), "{}", &log[log.find("panicked").unwrap()..]);
        assert_eq!(project.status()["pid"], pid);
        project.write(name, text);
        BATCH + 1
    })
}

/// `check` writes no outputs and opens no socket, whatever the configuration has become.
fn assert_check_ends_well(project: &Project) {
    let run = project.run(&["check"]);
    assert!(run.code == 0 || (run.code == 2 && run.stderr.starts_with("error: ")), "{run:?}");
}

fn configuration(name: &'static str, seed: &'static str) -> Step {
    let project = Project::with([("Art/Effects/Notes.txt", ""), ("Name", "put"), (name, seed)]);
    project.ok(&["check"]);
    Box::new(move |random| {
        let mut input = mutant(&[seed.into()], random);
        // No path may start at the root or climb twice, so the scan stays within the scratch folder.
        for at in 0..input.len() {
            let is_separator = input[at] == b'/' || (input[at] == b'\\' && input.get(at + 1) != Some(&b'\n'));
            if is_separator && !input[..at].ends_with(b"Art") {
                input[at] = b'_';
            }
        }
        project.write(name, &input);
        with_input(&input, || assert_check_ends_well(&project))
    })
}

fn cmake() -> Step {
    let project = Project::new();
    Box::new(move |random| {
        let [lists, cache] = [LISTS, CACHE].map(|seed| mutant(&[seed.into()], random));
        project.write("CMakeLists.txt", &lists);
        project.write("Build/CMakeCache.txt", &cache);
        with_input(&[lists, cache].concat(), || assert_check_ends_well(&project))
    })
}

/// Damages the journal as a disk would, or changes an entry and makes its checksum right so that it is decoded.
fn ledger() -> Step {
    let project = numbered(2);
    project.write("Baking/Other.txt", "not ours");
    project.ok(&["bake"]);
    let outputs = project.outputs();
    let mut files = files_under(&project.path(".fofxd/outputs")).into_iter();
    let (name, journal) = files.find(|(name, _)| name.ends_with(".ledger")).unwrap();
    let (mut frames, mut rest) = (Vec::new(), &journal[..]);
    while let Some((length, after)) = rest.split_first_chunk() {
        let body;
        (body, rest) = after[8..].split_at(u32::from_le_bytes(*length) as usize);
        frames.push(body.to_vec());
    }
    Box::new(move |random| {
        let input = if random.bool() {
            mutant(std::slice::from_ref(&journal), random)
        } else {
            let body = mutant(&frames[1..], random);
            [&journal[..], &(body.len() as u32).to_le_bytes(), &blake3::hash(&body).as_bytes()[..8], &body].concat()
        };
        project.write(format!(".fofxd/outputs/{name}"), &input);
        with_input(&input, || {
            project.ok(&["bake"]);
            assert!(project.outputs() == outputs, "the outputs changed");
        })
    })
}

fn client_messages() -> Vec<Vec<u8>> {
    let control = |json: &str| Kind::Control(fofx_proto::Control { build: fofxd::BUILD.into(), json: json.into() });
    let Kind::Subscribe(mut resuming) = subscription(fofx_proto::PROTOCOL) else { unreachable!() };
    resuming.held.insert("E0.fofx".into(), vec![7; 32].into());
    let kinds = [
        Kind::Subscribe(resuming),
        Kind::Applied(fofx_proto::Applied { path: "E0.fofx".into(), generation: 1, error: "no".into() }),
        control(r#"{"Status":{"wait":true}}"#),
        control(r#"{"Build":{"overrides":{"out":null,"flavors":3},"mode":"Check"}}"#),
        control(r#"{"Why":{"argument":"E0.fofx","as_file":"E0.fofx"}}"#),
    ];
    kinds.map(|kind| ClientMessage::from(kind).encode_to_vec()).into()
}

fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes(), body].concat()
}

fn wire_decoder() -> Step {
    let project = numbered(1);
    project.start();
    let mut wire = Wire::connect(&project);
    wire.send(subscription(fofx_proto::PROTOCOL));
    let from_daemon = [(); 3].map(|()| ServerMessage::from(wire.next()).encode_to_vec());
    let seeds: Vec<Vec<u8>> = client_messages().into_iter().chain(from_daemon).collect();
    fn round_trip<M: Message + Default + PartialEq + std::fmt::Debug>(input: &[u8]) {
        if let Ok(message) = frame::read::<M>(&mut &input[..], 1 << 16) {
            assert_eq!(M::decode(&message.encode_to_vec()[..]).unwrap().encoded_len(), message.encoded_len());
        }
    }
    Box::new(move |random| {
        let body = framed(&mutant(&seeds, random));
        let input = if random.u8(..8) == 0 { mutant(&[body], random) } else { body };
        with_input(&input, || {
            round_trip::<ClientMessage>(&input);
            round_trip::<ServerMessage>(&input);
        })
    })
}

fn socket() -> Step {
    const BATCH: usize = 50;
    let (project, seeds) = (numbered(2), client_messages());
    let pid = project.start()["pid"].clone();
    let outputs = project.outputs();
    Box::new(move |random| {
        let send = |_| {
            let mut wire = Wire::connect(&project);
            for _ in 0..2 {
                let mut message = ClientMessage::decode(&random.choice(&seeds).unwrap()[..]).unwrap();
                let body = match &mut message.kind {
                    Some(Kind::Control(control)) if random.bool() => {
                        control.json = decode(&mutant(&[control.json.clone().into()], random)).into();
                        message.encode_to_vec()
                    }
                    _ => mutant(&seeds, random),
                };
                if !matches!(ClientMessage::decode(&body[..]).map(|it| it.kind), Ok(Some(Kind::Stop(_)))) {
                    // The daemon may have closed the connection after the first.
                    let _ = wire.0.write_all(&framed(&body));
                }
            }
            wire
        };
        let _open: Vec<Wire> = (0..BATCH).map(send).collect();
        assert_eq!(project.status()["pid"], pid);
        assert!(project.outputs() == outputs, "the outputs changed");
        BATCH
    })
}
