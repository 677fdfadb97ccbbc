//! A seeded mutator: the slips of an author, and of a disk.

use fastrand::Rng;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "[", "]", "[[", "]]", "=", "+=", "\n", "\r\n", "\r", "\\\n", " \\", "#", "#[[", "//", "/*", "*/", "\"", "'", "(", ")", "{",
    "}", ",", ";", ":", ".", "$", "${", "@", " ", "\t", "\0", "\u{feff}", "\u{a0}", "\u{2028}", "é", "Ж", "İ", "😀", "0", "-1",
    "65536", "2147483648", "4294967296", "99999999999999999999", "1e39", "nan", "inf", "0x", "Pass0", "Pass2", "_Pass7",
];

/// One of `seeds` with a few changes.
pub fn mutant(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut bytes = random.choice(seeds).unwrap().clone();
    for _ in 0..1 << random.u8(..4) {
        let donor = random.choice(seeds).unwrap();
        let at = random.usize(..=bytes.len());
        let near = at..bytes.len().min(at + random.usize(1..12));
        let (range, new): (_, Vec<u8>) = match random.u8(..16) {
            0 => (at..bytes.len(), Vec::new()),
            1 | 2 => (near, Vec::new()),
            3 => (at..near.end.min(at + 1), vec![random.u8(..)]),
            4 => (at..at, bytes[near].repeat(random.usize(..40))),
            5..=7 => (at..at, random.choice(TOKENS).unwrap().as_bytes().to_vec()),
            8 | 9 => (run_at(&bytes, at, is_in_word), random.choice(TOKENS).unwrap().as_bytes().to_vec()),
            10..=12 => (run_at(&bytes, at, is_in_word), any_run(donor, is_in_word, random)),
            13 => (run_at(&bytes, at, is_in_line), Vec::new()),
            _ => {
                let start = run_at(&bytes, at, is_in_line).start;
                (start..start, [any_run(donor, is_in_line, random), b"\n".to_vec()].concat())
            }
        };
        bytes.splice(range, new);
    }
    bytes
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn is_in_line(byte: &u8) -> bool {
    *byte != b'\n'
}

fn run_at(bytes: &[u8], at: usize, belongs: fn(&u8) -> bool) -> std::ops::Range<usize> {
    let before = bytes[..at].iter().rev().take_while(|byte| belongs(byte)).count();
    at - before..at + bytes[at..].iter().take_while(|byte| belongs(byte)).count()
}

fn any_run(bytes: &[u8], belongs: fn(&u8) -> bool, random: &mut Rng) -> Vec<u8> {
    bytes[run_at(bytes, random.usize(..=bytes.len()), belongs)].to_vec()
}
