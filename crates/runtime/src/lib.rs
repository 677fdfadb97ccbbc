//! Loads and draws baked FOnline effects on wgpu, by the engine's rules.
//!
//! A [`Runtime`] owns the effects, their slots and their script values. A [`Renderer`] draws them.
//!
//! ```no_run
//! use fofx_runtime::*;
//! # fn main() -> Result<(), Error> {
//! let gpu = Gpu::headless()?;
//! let mut runtime = Runtime::new(&gpu, Config::default(), Folders(vec!["Baking".into()]));
//! let water = runtime.load_effect(Usage::QuadSprite, "Effects/Water.fofx")?;
//! let target = Target::new(&gpu, [640, 480], TargetFormat::default())?;
//! let mut renderer = Renderer::new(&gpu);
//!
//! runtime.update(std::time::Duration::ZERO);
//! let corners = Vertex2D::quad([0.0, 0.0, 640.0, 480.0], [0.0, 0.0, 1.0, 1.0], [255; 4]);
//! let mut canvas = renderer.begin(&target, Some([0.0; 4]));
//! canvas.draw(runtime.effect(water), &Draw::new(Geometry::new(&corners, &QUAD_INDICES)))?;
//! renderer.submit()?;
//! # Ok(()) }
//! ```

mod baked;
mod bind;
pub mod blocks;
mod canvas;
pub mod definition;
mod draw;
mod effect;
mod error;
mod generated;
mod geometry;
mod gpu;
pub mod post;
mod program;
mod renderer;
mod runtime;
mod script;
mod shader;
mod slots;
mod state;
mod texture;

pub use baked::{Baked, BakedPass, Folders, Source};
pub use canvas::{Canvas, pixel_projection};
pub use draw::Draw;
pub use effect::{Effect, TIME_PERIOD, shader_time};
pub use error::Error;
pub use fofx_authoring::manifest::Manifest;
pub use fofx_format::{Limits, Usage};
pub use generated::manifest_of;
pub use geometry::{Geometry, Mesh, QUAD_INDICES, Vertex, Vertex2D, Vertex3D, VertexKind};
pub use gpu::Gpu;
pub use program::{InstanceLayout, Program};
pub use renderer::{Renderer, Submitted};
pub use runtime::{Config, EffectId, Runtime};
pub use slots::{EffectType, Entity, Slot};
pub use state::{Cull, DepthVariant, Variant};
pub use texture::{Filter, Target, TargetFormat, Texture};
pub use wgpu::PrimitiveTopology as Topology;
pub use {glam, wgpu};
