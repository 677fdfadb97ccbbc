//! The sprite atlas: a grid of square cells, then a row of letters.

use glam::{Vec2, Vec4, vec2, vec4};
use strum::VariantArray;

use super::brush::{disc, ellipse, layers, noise, outlined, rectangle, rgb, shaded, stroke};

pub const SIZE: [u32; 2] = [512, 416];
const CELL: f32 = 128.0;
const COLUMNS: usize = 4;
const LETTERS_TOP: f32 = 384.0;
const LETTER: Vec2 = vec2(18.0, 26.0);

/// A to Z. Each octal digit is a row of three dots.
const LETTERS: [u16; 26] = [
    0o25755, 0o65656, 0o34443, 0o65556, 0o74647, 0o74644, 0o34553, 0o55755, 0o72227, 0o11152, 0o55655, 0o44447,
    0o57755, 0o65555, 0o25552, 0o65644, 0o25563, 0o65655, 0o34216, 0o72222, 0o55557, 0o55552, 0o55775, 0o55255,
    0o55222, 0o71247,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Sprite {
    Critter,
    Tree,
    House,
    Barrel,
    Fence,
    Shadow,
    Spark,
    /// A displacement in red and green, for refraction.
    Ripple,
    Panel,
}

impl Sprite {
    /// Left, top, right and bottom in the atlas.
    pub fn uv(self) -> [f32; 4] {
        let corner = vec2((self as usize % COLUMNS) as f32, (self as usize / COLUMNS) as f32) * CELL;
        uv_of(corner, Vec2::splat(CELL))
    }

    fn color(self, at: Vec2) -> Vec4 {
        let from_centre = at / (CELL / 2.0) - 1.0;
        let fade = (1.0 - from_centre.length()).max(0.0);
        match self {
            Sprite::Critter => critter(at),
            Sprite::Tree => tree(at),
            Sprite::House => house(at),
            Sprite::Barrel => barrel(at),
            Sprite::Fence => fence(at),
            Sprite::Shadow => vec4(0.0, 0.0, 0.0, (fade * 1.5).min(0.5)),
            Sprite::Spark => rgb(0xff5010).lerp(rgb(0xfff8d0), fade).with_w((fade * 1.6 - 0.1).clamp(0.0, 1.0)),
            Sprite::Ripple => {
                let push = from_centre.normalize_or_zero() * (fade * 16.0).sin() * 0.5 + 0.5;
                vec4(push.x, push.y, 1.0, (fade * 4.0 - 0.2).clamp(0.0, 1.0))
            }
            Sprite::Panel => layers([
                (rectangle(at, [1.0, 1.0, 127.0, 127.0]), rgb(0xf0f0f0)),
                (rectangle(at, [3.0, 3.0, 125.0, 125.0]), shaded(Vec4::ONE, 0.7 - at.y / 600.0)),
            ]),
        }
    }
}

/// The place of a capital letter in the atlas.
pub fn glyph_uv(letter: u8) -> [f32; 4] {
    uv_of(vec2(f32::from(letter - b'A') * LETTER.x, LETTERS_TOP), LETTER)
}

fn uv_of(corner: Vec2, size: Vec2) -> [f32; 4] {
    let atlas = vec2(SIZE[0] as f32, SIZE[1] as f32);
    [corner.x / atlas.x, corner.y / atlas.y, (corner.x + size.x) / atlas.x, (corner.y + size.y) / atlas.y]
}

pub fn color(at: Vec2) -> Vec4 {
    if at.y < LETTERS_TOP {
        let sprite = Sprite::VARIANTS.get((at.y / CELL) as usize * COLUMNS + (at.x / CELL) as usize);
        return sprite.map_or(Vec4::ZERO, |sprite| sprite.color(at % CELL));
    }
    let dot = ((vec2(at.x % LETTER.x, at.y - LETTERS_TOP) - 3.0) / 4.0).floor().as_ivec2();
    let dots = LETTERS.get((at.x / LETTER.x) as usize).copied().unwrap_or(0);
    let is_set = (0..3).contains(&dot.x) && (0..5).contains(&dot.y) && dots >> (14 - dot.y * 3 - dot.x) & 1 == 1;
    vec4(1.0, 1.0, 1.0, f32::from(is_set))
}

fn critter(at: Vec2) -> Vec4 {
    let (suit, skin, leather) = (rgb(0x3868c8), rgb(0xf0c098), rgb(0x503820));
    let figure = outlined([
        (stroke(at, [57.0, 76.0], [52.0, 112.0], 6.5), shaded(suit, 0.8)),
        (stroke(at, [71.0, 76.0], [77.0, 112.0], 6.5), shaded(suit, 0.8)),
        (stroke(at, [45.0, 117.0], [54.0, 116.0], 5.0).min(stroke(at, [75.0, 116.0], [84.0, 117.0], 5.0)), leather),
        (stroke(at, [50.0, 44.0], [38.0, 70.0], 5.0).min(stroke(at, [78.0, 44.0], [94.0, 62.0], 5.0)), suit),
        (disc(at, [37.0, 75.0], 5.0).min(disc(at, [97.0, 65.0], 5.0)), skin),
        (stroke(at, [64.0, 48.0], [64.0, 68.0], 14.0), suit),
        (rectangle(at, [62.0, 36.0, 66.0, 72.0]).min(rectangle(at, [50.0, 68.0, 78.0, 73.0])), rgb(0xf8d030)),
        (disc(at, [64.0, 19.0], 13.0), leather),
        (disc(at, [64.0, 24.0], 11.0), skin),
        (disc(at, [60.0, 23.0], 1.6).min(disc(at, [68.0, 23.0], 1.6)), rgb(0x202020)),
    ]);
    shaded(figure, 1.25 - at.x / 256.0)
}

fn tree(at: Vec2) -> Vec4 {
    let crown = disc(at, [64.0, 38.0], 30.0).min(disc(at, [40.0, 60.0], 24.0)).min(disc(at, [88.0, 60.0], 24.0));
    let leaves = noise(at / 5.0);
    outlined([
        (stroke(at, [64.0, 60.0], [64.0, 117.0], 7.0), rgb(0x684428)),
        (crown + leaves * 4.0 - 2.0, shaded(rgb(0x38a048), 1.1 - at.y / 100.0 + leaves * 0.45)),
        (disc(at, [52.0, 36.0], 3.5).min(disc(at, [86.0, 56.0], 3.5)).min(disc(at, [38.0, 64.0], 3.5)), rgb(0xf03828)),
    ])
}

fn house(at: Vec2) -> Vec4 {
    let is_mortar = at.y % 8.0 < 1.0 || (at.x + (at.y / 8.0).floor() * 8.0) % 16.0 < 1.0;
    let roof = (((at.x - 64.0).abs() * 0.8 - (at.y - 8.0)) * 0.78).max(at.y - 54.0);
    outlined([
        (rectangle(at, [16.0, 50.0, 112.0, 122.0]), shaded(rgb(0xe0c8a0), if is_mortar { 0.75 } else { 1.0 })),
        (roof, shaded(rgb(0xc84030), 0.8 + at.y % 6.0 / 24.0)),
        (rectangle(at, [28.0, 78.0, 52.0, 122.0]), rgb(0x604020)),
        (rectangle(at, [68.0, 70.0, 100.0, 98.0]), rgb(0x403020)),
        (rectangle(at, [71.0, 73.0, 97.0, 95.0]).max(1.0 - (at.x - 84.0).abs()), rgb(0xfff8c0)),
    ])
}

fn barrel(at: Vec2) -> Vec4 {
    let body = rectangle(at, [36.0, 40.0, 92.0, 110.0]).min(ellipse(at, [64.0, 110.0], [28.0, 11.0]));
    let rib = if (at.y + (at.x - 64.0).powi(2) / 80.0) % 26.0 < 3.0 { 0.6 } else { 1.0 };
    outlined([
        (body, shaded(rgb(0xe0b020), rib * (1.1 - (at.x - 54.0).abs() / 70.0))),
        (ellipse(at, [64.0, 40.0], [28.0, 11.0]), rgb(0x807060)),
        (ellipse(at, [64.0, 40.0], [24.0, 8.0]), rgb(0x60f050)),
    ])
}

fn fence(at: Vec2) -> Vec4 {
    let rails = rectangle(at, [2.0, 78.0, 126.0, 84.0]).min(rectangle(at, [2.0, 104.0, 126.0, 110.0]));
    let post = stroke(vec2(at.x % 32.0, at.y), [16.0, 68.0], [16.0, 119.0], 4.5);
    outlined([(rails, rgb(0xb8b0a0)), (post, rgb(0xf0ece0))])
}
