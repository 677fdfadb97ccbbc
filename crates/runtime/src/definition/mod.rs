//! Draws geometry with a material of an effect definition, whichever implementation the device can run.
//!
//! ```no_run
//! # use fofx_runtime::{*, definition::*};
//! # fn draw(gpu: &Gpu, canvas: &mut Canvas, quad: &Mesh, sprite: &Texture) -> Result<(), Error> {
//! let baked = Folders(vec!["BakingRuntime".into()]);
//! let glow = Material::load(gpu, &baked, "Effects/Glow_Enemy.runtime.fofx", TargetFormat::default())?;
//! let (mut frame, mut instance) = (glow.group("Frame")?, glow.group("Instance")?);
//! frame.set("ViewProj", &canvas.projection.to_cols_array())?;
//! frame.set_texture("Sprite", sprite)?;
//! for strength in [0.2, 0.4, 0.6] {
//!     instance.set("Strength", &[strength])?;
//!     canvas.draw_material(&glow, &MaterialDraw::new(quad.whole(), &[&frame, &instance]))?;
//! }
//! # Ok(()) }
//! ```

mod draw;
mod group;
mod material;

pub use draw::MaterialDraw;
pub(crate) use draw::Run;
pub use group::Group;
pub use material::Material;
