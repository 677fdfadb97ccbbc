//! What our runtime needs to know beyond the shaders. It travels as one comment line of the generated text.

use fofx_format::Limits;
use serde::{Deserialize, Serialize};

use crate::param::{Live, Type};

/// The limits of an effect that only our runtime draws.
pub const LIMITS: Limits =
    Limits { max_passes: 64, script_values: 64, max_bones: 54, max_textures: 8, enable_3d: true };

/// The one block of a post pass's fragment stage.
pub const POST_BLOCK: &str = "PostBuf";
pub(crate) const POST_MEMBERS: &str = "vec4 GameTime; vec4 RandomValue; vec4 MapAnchorScreenPos; mat4 SceneView; \
    mat4 SceneProjection; mat4 SceneInverseView; mat4 SceneInverseProjection; mat4 ScenePreviousViewProjection; \
    vec4 ScriptValue[MAX_SCRIPT_VALUES / 4];";

/// The group whose values vary within one draw call. They are `vec4` vertex inputs that follow the usage's own.
pub const INSTANCE_GROUP: &str = "Instance";

const PREFIX: &str = "# Manifest: ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manifest {
    Stack(StackManifest),
    Material(MaterialManifest),
}

impl Manifest {
    /// The manifest of an effect's text, or `None` if the effect is an ordinary one.
    pub fn read(text: &str) -> Option<Manifest> {
        let mut comments = text.lines().take_while(|line| line.starts_with('#'));
        serde_json::from_str(comments.find_map(|line| line.strip_prefix(PREFIX))?).ok()
    }

    pub(crate) fn line(&self) -> String {
        PREFIX.to_owned() + &serde_json::to_string(self).expect("a manifest has no maps and no custom serialisers")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackManifest {
    /// The last is the fused pass, which draws to the game's target.
    pub passes: Vec<PostPass>,
    pub parameters: Vec<Live>,
    /// Whether the scene is expected in linear light rather than gamma-encoded.
    pub linear_scene: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostPass {
    pub name: String,
    /// The size of its target, as a fraction of the scene's.
    pub scale: f32,
    /// What each sampler reads, by the sampler's name.
    pub inputs: Vec<(String, PostInput)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PostInput {
    Scene,
    Depth,
    /// The output of the pass with this index.
    Pass(usize),
    /// What that pass drew in the frame before.
    Previous(usize),
    /// A texture that the game sets under this name.
    Texture(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialManifest {
    pub usage: fofx_format::Usage,
    pub groups: Vec<GroupLayout>,
    /// Best first. Their passes follow one another in the effect.
    pub implementations: Vec<ImplementationPasses>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupLayout {
    pub name: String,
    /// The length of its buffer, or of one instance, in floats. Zero if it has only textures.
    pub floats: usize,
    pub inputs: Vec<InputLayout>,
}

impl GroupLayout {
    /// The name of its block in the shaders.
    pub fn block(&self) -> String {
        format!("Group{}", self.name)
    }

    pub fn is_instance(&self) -> bool {
        self.name == INSTANCE_GROUP
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputLayout {
    pub name: String,
    pub ty: Type,
    /// In floats, by the rules of std140.
    pub offset: usize,
    /// The material's value.
    pub value: Vec<f32>,
    /// The engine's sampler or block that its `from` names, and the index of each of its floats in that block.
    pub from: Option<(String, Vec<usize>)>,
}

impl InputLayout {
    /// Its name in the shaders.
    pub fn variable(&self) -> String {
        format!("input_{}", self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImplementationPasses {
    pub name: String,
    pub passes: std::ops::Range<usize>,
    /// Counts from 1 within the implementation.
    pub shadow_pass: Option<u32>,
    pub depth_variants: bool,
    pub cull_variants: bool,
}
