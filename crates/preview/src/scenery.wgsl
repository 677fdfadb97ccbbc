// Draws all of a scene but the effect on show, so that a preview needs no other effect.

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) color: vec4<f32>,
    @location(1) uv: vec2<f32>,
}

@group(1) @binding(0) var<uniform> projection: mat4x4<f32>;
@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

@vertex
fn vertex(@location(0) position: vec3<f32>, @location(1) color: vec4<f32>, @location(2) uv: vec2<f32>) -> Varyings {
    return Varyings(projection * vec4(position, 1.0), color, uv);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let color: vec4<f32> = textureSample(image, image_sampler, in.uv) * in.color;
    if color.a < 0.02 {
        discard;
    }
    return color;
}
