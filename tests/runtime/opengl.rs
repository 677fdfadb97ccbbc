//! Draws a preview scene from the `glsl` flavor, on Mesa's OpenGL. It shares no drawing code with the runtime.
#![allow(unsafe_code)]

use std::collections::HashMap;

use fofx_format::engine::Block;
use fofx_format::state::{BlendEquation, BlendFactor, DepthFunc};
use fofx_format::{Flavor, Output, StageKind};
use fofx_preview::art::Picture;
use fofx_preview::scene::{Batch, DEPTH, Image, Scene, Vertices};
use fofx_runtime::{Baked, Cull, Folders, Source, Topology, Usage, pixel_projection};
use glow::{HasContext, PixelPackData, PixelUnpackData};
use khronos_egl as egl;

#[path = "../support/mesa.rs"]
mod mesa;

pub struct OpenGl {
    gl: glow::Context,
    pictures: HashMap<Picture, glow::Texture>,
    _library: egl::DynamicInstance<egl::EGL1_5>,
}

pub struct GlEffect {
    baked: Baked,
    usage: Usage,
    programs: Vec<glow::Program>,
}

// SAFETY, for every block below: the context is current on this thread from `new` on, each object is its own, and each
// slice is as long as the size that is passed with it.
impl OpenGl {
    pub fn new() -> OpenGl {
        unsafe {
            let mesa::Context { gl, library } = mesa::Context::new(mesa::Api::OpenGl33);
            // The same conventions as WebGPU, so that both get the very same uniforms.
            let clip_control: extern "system" fn(u32, u32) =
                std::mem::transmute(library.get_proc_address("glClipControl").unwrap());
            clip_control(glow::UPPER_LEFT, glow::ZERO_TO_ONE);
            gl.enable(glow::BLEND);
            OpenGl { gl, pictures: HashMap::new(), _library: library }
        }
    }

    pub fn load(&self, folders: &Folders, baked: &Baked, usage: Usage) -> GlEffect {
        let gl = &self.gl;
        let link = |pass: u32| unsafe {
            let program = gl.create_program().unwrap();
            for (stage, kind) in StageKind::BOTH.into_iter().zip([glow::VERTEX_SHADER, glow::FRAGMENT_SHADER]) {
                let file = Output::Stage { pass, stage, flavor: Flavor::Glsl }.path(&baked.path);
                let shader = gl.create_shader(kind).unwrap();
                gl.shader_source(shader, &String::from_utf8(folders.read(&baked.path, &file).unwrap()).unwrap());
                gl.compile_shader(shader);
                assert!(gl.get_shader_compile_status(shader), "{file}: {}", gl.get_shader_info_log(shader));
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            assert!(gl.get_program_link_status(program), "{}", gl.get_program_info_log(program));
            program
        };
        GlEffect { programs: (1..=baked.passes.len() as u32).map(link).collect(), baked: baked.clone(), usage }
    }

    /// Returns RGBA rows, top first.
    pub fn draw(&mut self, scene: &Scene, subject: &GlEffect, scenery: &GlEffect, time: f32) -> Vec<u8> {
        let [width, height] = scene.size.map(|side| side as i32);
        let mut pixels = vec![0; (width * height * 4) as usize];
        let [world, screen] = [(); 2].map(|()| self.texture(scene.size, None));
        for (color, batches) in [(world, &scene.world), (screen, &scene.screen)] {
            unsafe {
                let gl = &self.gl;
                let depth = gl.create_renderbuffer().ok();
                gl.bind_renderbuffer(glow::RENDERBUFFER, depth);
                gl.renderbuffer_storage(glow::RENDERBUFFER, glow::DEPTH_COMPONENT32F, width, height);
                gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
                gl.framebuffer_texture(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, Some(color), 0);
                gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, glow::DEPTH_ATTACHMENT, glow::RENDERBUFFER, depth);
                gl.viewport(0, 0, width, height);
                gl.clear_color(0.0, 0.0, 0.0, 1.0);
                gl.depth_mask(true);
                gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            }
            for batch in batches {
                let effect = if batch.is_subject { subject } else { scenery };
                self.set_geometry(batch);
                for pass in 0..effect.programs.len() {
                    self.set_inputs(effect, pass, batch, (scene, world), time);
                    self.draw_pass(effect, pass, batch);
                }
            }
        }
        unsafe {
            let into = PixelPackData::Slice(Some(&mut pixels));
            self.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into);
            assert_eq!(self.gl.get_error(), glow::NO_ERROR);
        }
        pixels
    }

    fn texture(&self, [width, height]: [u32; 2], pixels: Option<&[u8]>) -> glow::Texture {
        use glow::{CLAMP_TO_EDGE, LINEAR, RGBA, RGBA8, TEXTURE_2D, UNSIGNED_BYTE};
        let (gl, pixels) = (&self.gl, PixelUnpackData::Slice(pixels));
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(TEXTURE_2D, Some(texture));
            gl.tex_image_2d(TEXTURE_2D, 0, RGBA8 as i32, width as i32, height as i32, 0, RGBA, UNSIGNED_BYTE, pixels);
            gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_MIN_FILTER, LINEAR as i32);
            gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_WRAP_S, CLAMP_TO_EDGE as i32);
            gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_WRAP_T, CLAMP_TO_EDGE as i32);
            texture
        }
    }

    fn buffer(&self, target: u32, bytes: &[u8]) -> Option<glow::Buffer> {
        unsafe {
            let buffer = self.gl.create_buffer().ok();
            self.gl.bind_buffer(target, buffer);
            self.gl.buffer_data_u8_slice(target, bytes, glow::STREAM_DRAW);
            buffer
        }
    }

    fn set_geometry(&self, batch: &Batch) {
        let (usage, bytes, stride) = match &batch.vertices {
            Vertices::Flat(vertices) => (Usage::QuadSprite, bytemuck::cast_slice(vertices), 32),
            Vertices::Model(vertices) => (Usage::Model, bytemuck::cast_slice(vertices), 100),
        };
        unsafe {
            self.gl.bind_vertex_array(self.gl.create_vertex_array().ok());
            self.buffer(glow::ARRAY_BUFFER, bytes);
            self.buffer(glow::ELEMENT_ARRAY_BUFFER, bytemuck::cast_slice(&batch.indices));
            let mut offset = 0;
            for (location, attribute) in (0..).zip(usage.attributes()) {
                let (kind, size) =
                    if attribute.meaning == "colour" { (glow::UNSIGNED_BYTE, 1) } else { (glow::FLOAT, 4) };
                self.gl.enable_vertex_attrib_array(location);
                self.gl.vertex_attrib_pointer_f32(location, attribute.components as i32, kind, true, stride, offset);
                offset += size * attribute.components as i32;
            }
        }
    }

    fn set_inputs(
        &mut self,
        effect: &GlEffect,
        pass: usize,
        batch: &Batch,
        (scene, world): (&Scene, glow::Texture),
        time: f32,
    ) {
        let program = effect.programs[pass];
        let image = |name: &str| batch.textures.iter().find(|(sampler, _)| *sampler == name).unwrap().1;
        unsafe { self.gl.use_program(Some(program)) };
        for (unit, (name, _)) in (0..).zip(&effect.baked.passes[pass].info.bindings) {
            let Some(block) = Block::named(name) else {
                unsafe { self.gl.active_texture(glow::TEXTURE0 + unit) };
                let texture = match image(name) {
                    Image::Painted(picture) if self.pictures.contains_key(&picture) => self.pictures[&picture],
                    Image::Painted(picture) => {
                        let texture = self.texture(picture.size(), Some(&picture.paint()));
                        *self.pictures.entry(picture).or_insert(texture)
                    }
                    _ => world,
                };
                unsafe {
                    self.gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                    self.gl.uniform_1_i32(self.gl.get_uniform_location(program, name).as_ref(), unit as i32);
                }
                continue;
            };
            let [width, height] =
                if let Image::Painted(it) = image("MainTex") { it.size() } else { scene.size }.map(|it| it as f32);
            let floats = match block.name {
                "ProjBuf" => pixel_projection(scene.size, DEPTH).to_cols_array().to_vec(),
                "MainTexBuf" => vec![width, height, 1.0 / width, 1.0 / height],
                "TimeBuf" => vec![time, 0.0, 0.0, 0.0, time],
                _ => Vec::new(),
            };
            let given = batch.blocks.iter().find(|(given, _)| given == name);
            let mut bytes = given.map_or_else(|| bytemuck::cast_slice(&floats).to_vec(), |(_, bytes)| bytes.clone());
            bytes.resize(block.size(&effect.baked.limits) as usize, 0);
            unsafe {
                self.gl.uniform_block_binding(program, self.gl.get_uniform_block_index(program, name).unwrap(), unit);
                self.gl.bind_buffer_base(glow::UNIFORM_BUFFER, unit, self.buffer(glow::UNIFORM_BUFFER, &bytes));
            }
        }
    }

    /// It knows only the states that the corpus and our fixtures use.
    fn draw_pass(&self, effect: &GlEffect, pass: usize, batch: &Batch) {
        let (gl, state) = (&self.gl, effect.baked.state.passes[pass]);
        let [source, destination] = [state.source_factor, state.destination_factor].map(|factor| match factor {
            BlendFactor::One => glow::ONE,
            BlendFactor::DstColor => glow::DST_COLOR,
            BlendFactor::SrcAlpha => glow::SRC_ALPHA,
            BlendFactor::InvSrcAlpha => glow::ONE_MINUS_SRC_ALPHA,
            other => panic!("{other}"),
        });
        let equation = match state.blend_equation {
            BlendEquation::FuncAdd => glow::FUNC_ADD,
            BlendEquation::FuncReverseSubtract => glow::FUNC_REVERSE_SUBTRACT,
            BlendEquation::Max => glow::MAX,
            other => panic!("{other}"),
        };
        let depth_function = match state.depth_func {
            DepthFunc::Always => glow::ALWAYS,
            DepthFunc::LessEqual => glow::LEQUAL,
            other => panic!("{other}"),
        };
        let mode = match batch.variant.topology {
            Topology::PointList => glow::POINTS,
            Topology::LineList => glow::LINES,
            Topology::LineStrip => glow::LINE_STRIP,
            Topology::TriangleList => glow::TRIANGLES,
            Topology::TriangleStrip => glow::TRIANGLE_STRIP,
        };
        let switches =
            [(glow::DEPTH_TEST, effect.usage != Usage::Primitive), (glow::CULL_FACE, batch.variant.cull == Cull::Back)];
        unsafe {
            switches.into_iter().for_each(|(switch, is_on)| if is_on { gl.enable(switch) } else { gl.disable(switch) });
            gl.blend_func(source, destination);
            gl.blend_equation(equation);
            gl.depth_func(depth_function);
            gl.depth_mask(state.depth_write);
            gl.draw_elements(mode, batch.indices.len() as i32, glow::UNSIGNED_INT, 0);
        }
    }
}
