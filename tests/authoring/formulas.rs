//! The built-in chunks' published formulas, on the CPU.

use fofx_runtime::glam::{Mat3, Vec2, Vec3, Vec4, Vec4Swizzles, vec2, vec3};

const LUMA: Vec3 = vec3(0.2126, 0.7152, 0.0722);

#[derive(Clone)]
pub struct Image {
    pub size: [u32; 2],
    pub texels: Vec<Vec4>,
}

impl Image {
    /// `texel` gets each centre's UV.
    pub fn new(size: [u32; 2], texel: impl Fn(Vec2) -> Vec4) -> Image {
        let [width, height] = size;
        let uv = |at: u32| (vec2((at % width) as f32, (at / width) as f32) + 0.5) / vec2(width as f32, height as f32);
        Image { size, texels: (0..width * height).map(|at| texel(uv(at))).collect() }
    }

    pub fn extent(&self) -> Vec2 {
        vec2(self.size[0] as f32, self.size[1] as f32)
    }

    pub fn nearest(&self, uv: Vec2) -> Vec4 {
        self.at((uv * self.extent()).floor())
    }

    pub fn sample(&self, uv: Vec2) -> Vec4 {
        let place = uv * self.extent() - 0.5;
        let (corner, part) = (place.floor(), place - place.floor());
        let row = |y: f32| self.at(corner + vec2(0.0, y)).lerp(self.at(corner + vec2(1.0, y)), part.x);
        row(0.0).lerp(row(1.0), part.y)
    }

    fn at(&self, cell: Vec2) -> Vec4 {
        let cell = cell.clamp(Vec2::ZERO, self.extent() - 1.0);
        self.texels[cell.y as usize * self.size[0] as usize + cell.x as usize]
    }

    fn scaled(&self, scale: f32) -> [u32; 2] {
        self.size.map(|side| ((side as f32 * scale).round() as u32).max(1))
    }
}

pub fn linear(color: Vec3) -> Vec3 {
    color.powf(2.2)
}

pub fn gamma(color: Vec3) -> Vec3 {
    color.max(Vec3::ZERO).powf(1.0 / 2.2)
}

pub fn fringing(scene: impl Fn(Vec2) -> Vec3, uv: Vec2, intensity: f32) -> Vec3 {
    let offset = (uv - 0.5).powf(2.0) * intensity / 1024.0;
    vec3(scene(uv - offset).x, scene(uv).y, scene(uv + offset).z)
}

pub fn cas(scene: impl Fn(Vec2) -> Vec3, uv: Vec2, texel: Vec2, sharpness: f32) -> Vec3 {
    let cross = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y].map(|step| scene(uv + step * texel));
    let greens = || cross.iter().map(|color| color.y).chain([scene(uv).y]);
    let (low, high) = (greens().fold(f32::MAX, f32::min), greens().fold(1e-4, f32::max));
    let weight = (low.min(1.0 - high) / high).sqrt() * (-0.125 - 0.075 * sharpness);
    (cross.iter().sum::<Vec3>() * weight + scene(uv)) / (4.0 * weight + 1.0)
}

pub fn color_enhance(mut color: Vec3, [shadows, highlights, midtones, vibrance, dehaze]: [f32; 5]) -> Vec3 {
    let band = (color.dot(LUMA).max(0.001).log2() / 10.0 + 0.5).clamp(0.0, 1.0);
    color *= (shadows * (1.0 - band).powi(2)).exp2() * (highlights * band.powi(2)).exp2();
    let stops = (color.dot(LUMA).max(1e-6) / 0.18).log2();
    color *= (midtones * 2.0 * (-stops * stops / (2.0 * 1.25 * 1.25)).exp()).exp2();
    let peak = color.max_element();
    let saturation = (peak - color.min_element()) / peak.max(0.001);
    color = Vec3::splat(color.dot(LUMA) / peak.max(1.0) * peak).lerp(color, 1.0 + vibrance * (1.0 - saturation));
    let scale = color.max_element().max(1.0);
    let transmission = (1.0 - dehaze * (color / scale).min_element() / 0.95).max(0.1);
    ((color / scale - 0.95) / transmission + 0.95) * scale
}

pub fn grading(color: Vec3, tint: Vec3, [brightness, contrast, saturation]: [f32; 3]) -> Vec3 {
    let color = color * tint * brightness;
    let grey = color.dot(vec3(0.3, 0.59, 0.11)) / color.max_element().max(1.0);
    Vec3::splat(0.5).lerp(Vec3::splat(grey).lerp(color, saturation), contrast).max(Vec3::ZERO)
}

/// How much of the picture is kept.
pub fn vignette(uv: Vec2, intensity: f32, [inner, outer, curvature]: [f32; 3]) -> f32 {
    let edge = (uv * 2.0 - 1.0).abs().powf(1.0 / curvature).length().powf(curvature);
    let ramp = ((edge - inner) / (outer - inner)).clamp(0.0, 1.0);
    1.0 - intensity * ramp * ramp * (3.0 - 2.0 * ramp)
}

pub fn dither(encoded: Vec3, cell: [u32; 2], levels: f32) -> Vec3 {
    const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
    let threshold = (f32::from(BAYER[cell[1] as usize % 4][cell[0] as usize % 4]) + 0.5) / 16.0;
    (encoded * (levels - 1.0) + threshold).floor() / (levels - 1.0)
}

pub fn grain(encoded: Vec3, [x, y]: [u32; 2], tick: u32, intensity: f32) -> Vec3 {
    let permute = |n: u32| (n % 289) * (34 * (n % 289) + 10) % 289;
    let seed = permute(tick + 17 * (x / 289) + 101 * (y / 289));
    let noise = permute(permute(permute(seed + x) + y) + x) as f32 / 288.0 - 0.5;
    encoded + noise * intensity * 4.0 * encoded.dot(LUMA) * (1.0 - encoded.dot(LUMA))
}

pub fn filmic(color: Vec3) -> Vec3 {
    let [a, b, c, d, e, f] = [0.15, 0.5, 0.1, 0.2, 0.02, 0.3];
    let curve = |x: f32| (x * (a * x + c * b) + d * e) / (x * (a * x + b) + d * f) - e / f;
    color.map(curve) / curve(11.2)
}

pub fn hejl(color: Vec3) -> Vec3 {
    linear(color.map(|x| (x - 0.004).max(0.0)).map(|x| x * (6.2 * x + 0.5) / (x * (6.2 * x + 1.7) + 0.06)))
}

pub fn aces(color: Vec3) -> Vec3 {
    color.map(|x| (x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)).clamp(0.0, 1.0))
}

pub fn neutral(color: Vec3) -> Vec3 {
    let (start, low) = (0.8 - 0.04, color.min_element());
    let color = color - if low < 0.08 { low - 6.25 * low * low } else { 0.04 };
    let peak = color.max_element();
    if peak < start {
        return color;
    }
    let new_peak = 1.0 - (1.0 - start) * (1.0 - start) / (peak + 1.0 - 2.0 * start);
    (color * new_peak / peak).lerp(Vec3::splat(new_peak), 1.0 - 1.0 / (0.15 * (peak - new_peak) + 1.0))
}

pub fn agx(color: Vec3) -> Vec3 {
    let columns = [[0.84248, 0.04233, 0.04238], [0.07843, 0.87847, 0.07843], [0.07922, 0.07917, 0.87914]];
    let inset = Mat3::from_cols_array_2d(&columns);
    let (low, high) = (-12.47393, 4.026069);
    let terms = [-0.00232, 0.1191, 0.4298, -6.868, 31.96, -40.14, 15.5];
    let curve = |x: f32| terms.iter().zip(0..).map(|(term, power)| term * x.powi(power)).sum();
    let encoded = (inset * color).map(|x| (x.log2().clamp(low, high) - low) / (high - low));
    linear((inset.inverse() * encoded.map(curve)).max(Vec3::ZERO))
}

/// The light that bloom adds, before its intensity.
pub fn bloom(scene: &Image, threshold: f32, spread: f32) -> Image {
    let taps = |from: &Image, uv: Vec2, taps: &[(f32, f32, f32)]| -> Vec4 {
        taps.iter().map(|&(x, y, weight)| from.sample(uv + vec2(x, y) / from.extent()) * weight).sum()
    };
    let down = [(0.0, 0.0, 4.0), (1.0, 1.0, 1.0), (1.0, -1.0, 1.0), (-1.0, 1.0, 1.0), (-1.0, -1.0, 1.0)];
    let sides = [(1.0, 0.0, 1.0), (-1.0, 0.0, 1.0), (0.0, 1.0, 1.0), (0.0, -1.0, 1.0)];
    let corners = [(0.5, 0.5, 2.0), (0.5, -0.5, 2.0), (-0.5, 0.5, 2.0), (-0.5, -0.5, 2.0)];
    let mut levels = vec![Image::new(scene.scaled(0.5), |uv| {
        let peak = scene.sample(uv).xyz().max_element();
        scene.sample(uv) * (peak - threshold).max(0.0) / peak.max(1e-4)
    })];
    for level in 1..5 {
        levels.push(Image::new(scene.scaled(0.5f32.powi(level as i32 + 1)), |uv| {
            taps(&levels[level - 1], uv, &down) / 8.0
        }));
    }
    let grow = |wider: Image, level: Image| {
        Image::new(level.size, |uv| {
            level.sample(uv).lerp((taps(&wider, uv, &sides) + taps(&wider, uv, &corners)) / 12.0, spread)
        })
    };
    levels.into_iter().rev().reduce(grow).unwrap()
}

/// `circle` is the circle of confusion, from 0 to 1.
pub fn dof(scene: &Image, circle: impl Fn(Vec2) -> f32, radius: f32, samples: u32) -> Image {
    let half = Image::new(scene.scaled(0.5), |uv| scene.sample(uv).xyz().extend(circle(uv)));
    let blur = Image::new(half.size, |uv| {
        let centre = half.sample(uv);
        let spiral = (0..samples).map(|at| {
            let offset = Vec2::from_angle(at as f32 * 2.399_963_2) * ((at as f32 + 0.5) / samples as f32).sqrt();
            let texel = half.sample(uv + offset * centre.w * radius / scene.extent());
            texel.xyz().extend(1.0) * texel.w
        });
        let sum = spiral.sum::<Vec4>() + centre.xyz().extend(1.0) * 0.001;
        sum / sum.w
    });
    Image::new(scene.size, |uv| scene.sample(uv).lerp(blur.sample(uv), (circle(uv) * radius).min(1.0)))
}
