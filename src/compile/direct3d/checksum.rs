//! The container's checksum: MD5's rounds, with a last block of Direct3D's own, which rules out a hashing library.

use std::sync::LazyLock;

const BLOCK: usize = 64;

pub fn checksum(bytes: &[u8]) -> [u8; 16] {
    let (blocks, rest) = bytes.as_chunks::<BLOCK>();
    let bits = (bytes.len() as u32).wrapping_mul(8);

    // The length opens the last block instead of closing it. The rest goes after it if there is room, else before.
    let rest_fits = rest.len() < BLOCK - 8;
    let mut tail = vec![0; if rest_fits { BLOCK } else { 2 * BLOCK }];
    let (rest_at, last_at) = if rest_fits { (4, 0) } else { (0, BLOCK) };
    tail[rest_at..][..rest.len()].copy_from_slice(rest);
    tail[rest_at + rest.len()] = 0x80;
    tail[last_at..][..4].copy_from_slice(&bits.to_le_bytes());
    tail[last_at + BLOCK - 4..].copy_from_slice(&(bits >> 2 | 1).to_le_bytes());

    let start = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    let state = blocks.iter().chain(tail.as_chunks().0).fold(start, compress);
    bytemuck::cast(state.map(u32::to_le_bytes))
}

/// Section 3.4 of RFC 1321.
fn compress(state: [u32; 4], block: &[u8; BLOCK]) -> [u32; 4] {
    const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];
    static SINES: LazyLock<[u32; 64]> =
        LazyLock::new(|| std::array::from_fn(|step| ((step as f64 + 1.0).sin().abs() * 2f64.powi(32)) as u32));

    let words = block.as_chunks::<4>().0;
    let [mut a, mut b, mut c, mut d] = state;
    for (step, sine) in SINES.iter().enumerate() {
        let (mixed, word) = match step / 16 {
            0 => (b & c | !b & d, step),
            1 => (b & d | c & !d, 5 * step + 1),
            2 => (b ^ c ^ d, 3 * step + 5),
            _ => (c ^ (b | !d), 7 * step),
        };
        let sum = a.wrapping_add(mixed).wrapping_add(*sine).wrapping_add(u32::from_le_bytes(words[word % 16]));
        (a, b, c, d) = (d, b.wrapping_add(sum.rotate_left(ROTATIONS[step / 16][step % 4])), b, c);
    }
    std::array::from_fn(|index| state[index].wrapping_add([a, b, c, d][index]))
}
