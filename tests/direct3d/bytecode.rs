//! Reads what fofxd wrote, by the formats' layouts and through vkd3d, with none of fofxd's own code.

use std::io::Write;
use std::process::{Command, Stdio};

/// Runs a tool on `input`, which it must accept in silence.
pub fn filter(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let child =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{program} must be on PATH; tools/test installs it: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.is_empty(), "{program} {args:?}: {log}");
    output.stdout
}

/// vkd3d refuses a container whose checksum is wrong.
pub fn disassemble(format: &str, bytecode: &[u8]) -> String {
    let args = ["-x", format, "-b", "d3d-asm", "--formatting=-indent"];
    String::from_utf8(filter("vkd3d-compiler", &args, bytecode)).unwrap()
}

pub fn to_spirv(format: &str, bytecode: &[u8]) -> Vec<u32> {
    let spirv = filter("vkd3d-compiler", &["-x", format, "-b", "spirv-binary"], bytecode);
    filter("spirv-val", &["--target-env", "vulkan1.0", "-"], &spirv);
    bytemuck::pod_collect_to_vec(&spirv)
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

fn half(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

pub fn chunks(container: &[u8]) -> Vec<(&str, &[u8])> {
    assert_eq!((&container[..4], word(container, 24)), (b"DXBC".as_slice(), container.len()));
    let chunk =
        |at: usize| (str::from_utf8(&container[at..at + 4]).unwrap(), &container[at + 8..][..word(container, at + 4)]);
    (0..word(container, 28)).map(|index| chunk(word(container, 32 + 4 * index))).collect()
}

pub fn chunk<'a>(container: &'a [u8], tag: &str) -> Option<&'a [u8]> {
    chunks(container).into_iter().find(|chunk| chunk.0 == tag).map(|chunk| chunk.1)
}

/// The register of each `TEXCOORDn` input, and its `n`.
pub fn inputs(container: &[u8]) -> Vec<(u32, u32)> {
    let signature = chunk(container, "ISGN").unwrap();
    let elements = (0..word(signature, 0)).map(|index| 8 + 24 * index);
    let texcoords = elements.filter(|&at| signature[word(signature, at)..].starts_with(b"TEXCOORD\0"));
    texcoords.map(|at| (word(signature, at + 16) as u32, word(signature, at + 4) as u32)).collect()
}

pub struct LevelNine<'a> {
    /// Texture slot, sampler slot, Direct3D 9 sampler.
    pub samplers: Vec<[u32; 3]>,
    /// Buffer slot, first register there, count, Direct3D 9 constant, conversion.
    pub constants: Vec<[usize; 5]>,
    pub position_offset: Option<usize>,
    pub code: &'a [u8],
}

/// Also checks that the chunk comes first, and that its parts follow one another with no gap.
pub fn level_nine(container: &[u8]) -> LevelNine<'_> {
    let ("Aon9", data) = chunks(container)[0] else { panic!("the first chunk is not Aon9") };
    let [constants, loops, unused, samplers, supplied] =
        std::array::from_fn(|index| (half(data, 16 + 4 * index), half(data, 18 + 4 * index)));
    let code = &data[word(data, 12)..];
    let is_vertex = word(chunk(container, "SHDR").unwrap(), 0) >> 16 == 1;

    assert_eq!((word(data, 0), word(data, 8)), (data.len(), code.len()));
    assert_eq!(word(data, 4), if is_vertex { 0xFFFE_0200 } else { 0xFFFF_0200 });
    assert_eq!((word(code, 0), word(code, code.len() - 4)), (word(data, 4) + 1, 0xFFFF));
    assert_eq!((samplers.1, constants.1), (36, 36 + 4 * samplers.0));
    assert_eq!(supplied, (usize::from(is_vertex), constants.1 + 12 * constants.0));
    assert_eq!([loops, unused], [(0, supplied.1); 2]);
    assert_eq!(word(data, 12), supplied.1 + 4 * supplied.0);

    let sampler = |entry: &[u8]| {
        assert_eq!(entry[3], 0);
        [entry[0], entry[1], entry[2]].map(u32::from)
    };
    let constant = |entry: &[u8]| {
        assert_eq!(entry[8..], [entry[8]; 4]);
        [half(entry, 0), half(entry, 2), half(entry, 4), half(entry, 6), entry[8].into()]
    };
    LevelNine {
        samplers: data[samplers.1..constants.1].chunks(4).map(sampler).collect(),
        constants: data[constants.1..supplied.1].chunks(12).map(constant).collect(),
        position_offset: is_vertex.then(|| {
            assert_eq!(half(data, supplied.1), 0);
            half(data, supplied.1 + 2)
        }),
        code,
    }
}
