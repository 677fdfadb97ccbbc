//! The preview's PNG files: the picture that it writes, and the user's textures.

use std::path::Path;

use anyhow::{Context, Result};
use fofx_runtime::Gpu;
use image::{ImageFormat, RgbaImage};

use crate::{Preview, Settings};

/// Draws one frame with no window, and writes it to `file` as a PNG.
pub fn write_png(
    effect: &fofx_client::Effect,
    settings: Settings,
    textures: &[(String, RgbaImage)],
    file: &Path,
) -> Result<()> {
    let mut preview = Preview::new(&Gpu::headless()?, settings, textures)?;
    preview.show(effect)?;
    preview.check_settings()?;
    let written = preview.picture()?.save_with_format(file, ImageFormat::Png);
    written.with_context(|| format!("cannot write {}", file.display()))
}

/// Reads a PNG file.
pub fn read_texture(file: &Path) -> Result<RgbaImage> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let image = image::load_from_memory_with_format(&bytes, ImageFormat::Png);
    Ok(image.with_context(|| format!("cannot use {} as a texture, which must be a PNG", file.display()))?.into_rgba8())
}
