//! Textures, render targets and reading pixels back.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wgpu::{TextureFormat, TextureUsages};

use crate::{Error, Gpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

/// An image and the way to sample it. As in the engine, coordinates clamp to the edge. Clones share the image.
#[derive(Clone, Debug)]
pub struct Texture(pub(crate) Arc<Sampled>);

#[derive(Debug)]
pub(crate) struct Sampled {
    /// Never reused, so it can key a cache.
    pub id: u64,
    pub texture: wgpu::Texture,
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    pub is_filterable: bool,
}

impl Texture {
    /// A zeroed texture that can be sampled, drawn to and read back.
    pub fn new(gpu: &Gpu, size: [u32; 2], format: TextureFormat, filter: Filter) -> Result<Texture, Error> {
        let [width, height] = size;
        let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT | copies,
            view_formats: &[],
        };
        let what = || format!("a texture of {width} by {height}");
        Ok(Texture::wrap(gpu, gpu.checked(what, || gpu.device.create_texture(&descriptor))?, filter))
    }

    /// An 8-bit texture from rows of RGBA, top first.
    pub fn from_rgba(gpu: &Gpu, size: [u32; 2], pixels: &[u8], filter: Filter) -> Result<Texture, Error> {
        let texture = Texture::new(gpu, size, TextureFormat::Rgba8Unorm, filter)?;
        texture.write(gpu, pixels).map(|()| texture)
    }

    /// Adopts a texture, such as a window's. Depth and 32-bit float formats are always sampled with `Nearest`.
    pub fn wrap(gpu: &Gpu, texture: wgpu::Texture, filter: Filter) -> Texture {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let is_filterable =
            texture.format().sample_type(None, None) == Some(wgpu::TextureSampleType::Float { filterable: true });
        let mode = match filter {
            Filter::Linear if is_filterable => wgpu::FilterMode::Linear,
            _ => wgpu::FilterMode::Nearest,
        };
        let sampler = wgpu::SamplerDescriptor { mag_filter: mode, min_filter: mode, ..Default::default() };
        Texture(Arc::new(Sampled {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            view: texture.create_view(&Default::default()),
            sampler: gpu.device.create_sampler(&sampler),
            texture,
            is_filterable,
        }))
    }

    pub fn raw(&self) -> &wgpu::Texture {
        &self.0.texture
    }

    pub fn view(&self) -> &wgpu::TextureView {
        &self.0.view
    }

    pub fn size(&self) -> [u32; 2] {
        [self.raw().width(), self.raw().height()]
    }

    /// Replaces every pixel, before the draws of the next submission.
    pub fn write(&self, gpu: &Gpu, pixels: &[u8]) -> Result<(), Error> {
        let layout = rows_of(self.row_bytes());
        let write = || gpu.queue.write_texture(self.raw().as_image_copy(), pixels, layout, self.raw().size());
        gpu.checked(|| "a texture's pixels".to_owned(), write)
    }

    /// Waits for submitted draws, and returns the pixels in the texture's format: rows from the top, with no padding.
    pub fn read(&self, gpu: &Gpu) -> Result<Vec<u8>, Error> {
        let what = || "to read a texture back".to_owned();
        let padded_row = self.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.checked(what, || {
            let buffer =
                gpu.buffer(u64::from(padded_row) * u64::from(self.raw().height()), wgpu::BufferUsages::MAP_READ);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: rows_of(padded_row) };
            encoder.copy_texture_to_buffer(self.raw().as_image_copy(), destination, self.raw().size());
            gpu.queue.submit([encoder.finish()]);
            buffer
        })?;
        // Another thread's wait may be the one that runs the callback.
        let (mapped, is_mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |_| _ = mapped.send(()));
        gpu.finish()?;
        _ = is_mapped.recv();
        let rows = buffer.get_mapped_range(..).map_err(|e| Error::Gpu { what: what(), reason: e.to_string() })?;
        let row = self.row_bytes() as usize;
        Ok(rows.chunks(padded_row as usize).map(|padded| &padded[..row]).collect::<Vec<_>>().concat())
    }

    fn row_bytes(&self) -> u32 {
        self.raw().width() * self.raw().format().block_copy_size(None).unwrap_or(4)
    }
}

fn rows_of(bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(bytes), rows_per_image: None }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetFormat {
    pub color: TextureFormat,
    pub depth: Option<TextureFormat>,
}

impl Default for TargetFormat {
    /// Like the engine's map: 8 bits a channel with no gamma conversion, and depth.
    fn default() -> TargetFormat {
        TargetFormat { color: TextureFormat::Rgba8Unorm, depth: Some(TextureFormat::Depth32Float) }
    }
}

/// What draws go to. Either part can be sampled by a draw to another target.
#[derive(Clone, Debug)]
pub struct Target {
    pub color: Texture,
    pub depth: Option<Texture>,
}

impl Target {
    pub fn new(gpu: &Gpu, size: [u32; 2], format: TargetFormat) -> Result<Target, Error> {
        let depth = format.depth.map(|depth| Texture::new(gpu, size, depth, Filter::Nearest)).transpose()?;
        Ok(Target { color: Texture::new(gpu, size, format.color, Filter::Linear)?, depth })
    }

    pub fn format(&self) -> TargetFormat {
        TargetFormat { color: self.color.raw().format(), depth: self.depth.as_ref().map(|depth| depth.raw().format()) }
    }
}
