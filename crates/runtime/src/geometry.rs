//! The engine's two vertex layouts, and the geometry of a draw.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fofx_format::Usage;

use crate::{Error, Gpu};

/// Two triangles over the corners of [`Vertex2D::quad`], facing front.
pub const QUAD_INDICES: [u32; 6] = [0, 1, 2, 2, 3, 0];

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex2D {
    pub position: [f32; 3],
    pub color: [u8; 4],
    pub uv: [f32; 2],
    /// Above zero where each of the two eggs applies.
    pub egg: [f32; 2],
}

impl Vertex2D {
    /// The corners of a rectangle, anticlockwise from the top left. Both rectangles are left, top, right, bottom.
    pub fn quad(place: [f32; 4], uv: [f32; 4], color: [u8; 4]) -> [Vertex2D; 4] {
        let corner = |(x, y): (usize, usize)| Vertex2D {
            position: [place[x], place[y], 0.0],
            color,
            uv: [uv[x], uv[y]],
            egg: [0.0; 2],
        };
        [(0, 1), (0, 3), (2, 3), (2, 1)].map(corner)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex3D {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
    pub base_uv: [f32; 2],
    pub tangent: [f32; 3],
    pub bitangent: [f32; 3],
    pub bone_weights: [f32; 4],
    pub bone_indices: [f32; 4],
    pub color: [u8; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexKind {
    Flat,
    Model,
}

impl VertexKind {
    pub fn of(usage: Usage) -> VertexKind {
        if usage == Usage::Model { VertexKind::Model } else { VertexKind::Flat }
    }

    pub const fn layout(self) -> wgpu::VertexBufferLayout<'static> {
        const FLAT: &[wgpu::VertexAttribute] =
            &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4, 2 => Float32x2, 3 => Float32x2];
        const MODEL: &[wgpu::VertexAttribute] = &wgpu::vertex_attr_array![
            0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x2, 4 => Float32x3, 5 => Float32x3,
            6 => Float32x4, 7 => Float32x4, 8 => Unorm8x4
        ];
        let (stride, attributes) = match self {
            VertexKind::Flat => (size_of::<Vertex2D>(), FLAT),
            VertexKind::Model => (size_of::<Vertex3D>(), MODEL),
        };
        wgpu::VertexBufferLayout { array_stride: stride as u64, step_mode: wgpu::VertexStepMode::Vertex, attributes }
    }
}

pub trait Vertex: Pod {
    const KIND: VertexKind;
}

impl Vertex for Vertex2D {
    const KIND: VertexKind = VertexKind::Flat;
}

impl Vertex for Vertex3D {
    const KIND: VertexKind = VertexKind::Model;
}

#[derive(Clone, Debug)]
pub enum Geometry<'a> {
    /// Copied to the GPU with this frame.
    Streamed { kind: VertexKind, vertices: &'a [u8], indices: &'a [u32] },
    /// Already on the GPU.
    Mesh { mesh: &'a Mesh, indices: Range<u32> },
}

impl<'a> Geometry<'a> {
    pub fn new<V: Vertex>(vertices: &'a [V], indices: &'a [u32]) -> Geometry<'a> {
        Geometry::Streamed { kind: V::KIND, vertices: bytemuck::cast_slice(vertices), indices }
    }

    pub(crate) fn kind(&self) -> VertexKind {
        match self {
            Geometry::Streamed { kind, .. } => *kind,
            Geometry::Mesh { mesh, .. } => mesh.kind,
        }
    }

    /// Whether there is anything to draw, or an error if an index is out of range.
    pub(crate) fn check(&self) -> Result<bool, Error> {
        let (last, count) = match self {
            Geometry::Streamed { kind, vertices, indices } => {
                (indices.iter().copied().max(), (vertices.len() / kind.layout().array_stride as usize) as u32)
            }
            Geometry::Mesh { mesh, indices } => (indices.clone().next_back(), mesh.index_count),
        };
        match last {
            Some(index) if index >= count => Err(Error::IndexOutOfRange { index, count }),
            _ => Ok(last.is_some()),
        }
    }
}

/// Geometry that stays on the GPU between frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub(crate) vertices: wgpu::Buffer,
    pub(crate) indices: wgpu::Buffer,
    kind: VertexKind,
    index_count: u32,
}

impl Mesh {
    pub fn new<V: Vertex>(gpu: &Gpu, vertices: &[V], indices: &[u32]) -> Result<Mesh, Error> {
        Geometry::new(vertices, indices).check()?;
        // wgpu's `create_buffer_init` panics if the device refuses the buffer.
        let upload = |contents: &[u8], usage: wgpu::BufferUsages| {
            let buffer = gpu.buffer(contents.len() as u64, usage);
            gpu.queue.write_buffer(&buffer, 0, contents);
            buffer
        };
        let create = || Mesh {
            vertices: upload(bytemuck::cast_slice(vertices), wgpu::BufferUsages::VERTEX),
            indices: upload(bytemuck::cast_slice(indices), wgpu::BufferUsages::INDEX),
            kind: V::KIND,
            index_count: indices.len() as u32,
        };
        gpu.checked(|| "a mesh".to_owned(), create)
    }

    pub fn whole(&self) -> Geometry<'_> {
        Geometry::Mesh { mesh: self, indices: 0..self.index_count }
    }
}
