//! What an effect is shown on. A scene is plain data, so anything that can draw an effect can draw one.

mod choice;
mod flat;
mod model;
mod primitives;

use fofx_runtime::glam::Mat4;
use fofx_runtime::{Geometry, Limits, QUAD_INDICES, Usage, Variant, Vertex2D, Vertex3D, blocks};
use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::art::{Picture, SIZE};

pub use choice::Subject;

/// `z` runs from minus this, the farthest, to plus this. The effect's own geometry is near zero.
pub const DEPTH: f32 = 1000.0;
/// The `z` of the map's walking critter.
pub const FOCUS_Z: f32 = -400.0;
/// The texture coordinates of a whole image.
const WHOLE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum SceneKind {
    /// Sprites over a background, with an egg, a tree in front and a fence behind.
    Sprites,
    /// Panels and text.
    Interface,
    Particles,
    /// Untextured fans, strips, lines and points.
    Primitives,
    /// One quad that copies a whole map.
    Map,
    /// One quad that lays the light target over a map.
    Light,
    /// One quad that lays the fog target over a map.
    Fog,
    /// An animated skinned mesh.
    Model,
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    /// Drawn first, to a target of its own, which [`Image::World`] reads.
    pub world: Vec<Batch>,
    pub screen: Vec<Batch>,
}

/// One draw.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Drawn with the effect on show. All else is scenery: texture times colour, blended, with depth and a cut-out.
    pub is_subject: bool,
    pub vertices: Vertices,
    pub indices: Vec<u32>,
    pub textures: Vec<(&'static str, Image)>,
    pub blocks: Vec<(&'static str, Vec<u8>)>,
    pub variant: Variant,
}

#[derive(Clone, Debug)]
pub enum Vertices {
    Flat(Vec<Vertex2D>),
    Model(Vec<Vertex3D>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    Painted(Picture),
    World,
    /// The user's own `MainTex`.
    Given,
}

/// What a scene depends on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub subject: &'a Subject,
    pub time: f32,
    /// The size of [`Image::Given`], if there is one.
    pub given: Option<[u32; 2]>,
}

impl SceneKind {
    /// The usage to load the effect with.
    pub fn usage(self, subject: &Subject) -> Usage {
        match (self, subject.usage) {
            (_, Usage::Model) | (SceneKind::Model, _) => Usage::Model,
            (SceneKind::Primitives, _) => Usage::Primitive,
            (_, usage) => usage,
        }
    }

    /// Whether the effect can be drawn on this scene at all.
    pub fn suits(self, subject: &Subject) -> bool {
        match subject.usage {
            _ if subject.is_stack => self == SceneKind::Map,
            Usage::Model => self != SceneKind::Primitives,
            _ => self != SceneKind::Model,
        }
    }

    pub fn scene(self, setting: Setting) -> Scene {
        let mut scene = Scene { size: SIZE, world: Vec::new(), screen: Vec::new() };
        match self {
            SceneKind::Sprites => flat::sprites(&mut scene, setting),
            SceneKind::Interface => flat::interface(&mut scene, setting),
            SceneKind::Particles => flat::particles(&mut scene, setting),
            SceneKind::Primitives => primitives::shapes(&mut scene, setting),
            SceneKind::Map => flat::map(&mut scene, setting),
            SceneKind::Light => flat::overlay(&mut scene, setting, Picture::Lights, 110),
            SceneKind::Fog => flat::overlay(&mut scene, setting, Picture::Fog, 255),
            SceneKind::Model => model::walkers(&mut scene, setting),
        }
        if scene.world.is_empty() && setting.subject.reads_background {
            scene.world = scene.screen.iter().take_while(|batch| !batch.is_subject).cloned().collect();
        }
        scene.screen.iter_mut().filter(|batch| batch.is_subject).for_each(|batch| batch.complete(setting));
        scene
    }
}

impl Batch {
    fn new(is_subject: bool, vertices: Vertices, indices: Vec<u32>, image: Image) -> Batch {
        let textures = vec![("MainTex", image)];
        Batch { is_subject, vertices, indices, textures, blocks: Vec::new(), variant: Variant::default() }
    }

    fn quad(is_subject: bool, corners: [Vertex2D; 4], image: Image) -> Batch {
        Batch::new(is_subject, Vertices::Flat(corners.to_vec()), QUAD_INDICES.to_vec(), image)
    }

    pub fn geometry(&self) -> Geometry<'_> {
        match &self.vertices {
            Vertices::Flat(vertices) => Geometry::new(vertices, &self.indices),
            Vertices::Model(vertices) => Geometry::new(vertices, &self.indices),
        }
    }

    /// Gives a sensible value to each input that the scene has none of its own for.
    fn complete(&mut self, setting: Setting) {
        let (subject, main) = (setting.subject, self.textures[0].1);
        if let (Vertices::Flat(vertices), Usage::Model) = (&self.vertices, subject.usage) {
            self.vertices = Vertices::Model(vertices.iter().map(facing_the_viewer).collect());
        }
        self.textures.extend([("ModelTex0", main), ("ModelTex1", Image::Painted(Picture::Normals))]);
        self.textures.extend([("IndoorMaskTex", Image::Painted(Picture::Indoors)), ("BackgroundTex", Image::World)]);
        let main_size = if let Image::Painted(picture) = main { picture.size() } else { setting.given.unwrap_or(SIZE) };
        let defaults = [
            ("SpriteBorderBuf", blocks::vec4(WHOLE)),
            ("CameraBuf", blocks::camera(WHOLE, WHOLE)),
            ("ModelBuf", blocks::model([1.0; 4], Default::default(), &[Mat4::IDENTITY])),
            ("ModelTexBuf", model_textures(&subject.limits, main_size)),
            ("ModelAnimBuf", blocks::model_animation(model::stride_progress(setting.time), setting.time)),
        ];
        // The first of two blocks with one name counts.
        self.blocks.extend(defaults);
    }
}

fn model_textures(limits: &Limits, main_size: [u32; 2]) -> Vec<u8> {
    blocks::model_textures(limits, &[main_size, Picture::Normals.size()].map(|size| (WHOLE, size)))
}

/// Particles with model inputs carry their plane, as far as a full displacement reaches.
fn facing_the_viewer(flat: &Vertex2D) -> Vertex3D {
    const REACH: f32 = 16.0;
    Vertex3D {
        position: flat.position,
        normal: [0.0, 0.0, 1.0],
        uv: flat.uv,
        base_uv: flat.uv,
        tangent: [REACH, 0.0, 0.0],
        bitangent: [0.0, REACH, 0.0],
        bone_weights: [1.0, 0.0, 0.0, 0.0],
        bone_indices: [0.0; 4],
        color: flat.color,
    }
}
