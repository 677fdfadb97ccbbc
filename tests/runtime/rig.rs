//! A project of small effects, and a runtime that draws them to a few pixels.

use std::sync::LazyLock;

use fofx_format::engine::{Block, sampler_declaration};
use fofx_runtime::*;

use crate::support::sprite_vertex;
pub use crate::support::{PATIENCE, Project, Run, conformance, files_under, wait_for};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap_or_else(|error| panic!("{error}")));

pub const SIDE: u32 = 4;
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const BLACK: [u8; 4] = [0, 0, 0, 255];

/// An effect on 2D vertices whose colour is `expression`. It declares the blocks and samplers in `inputs`.
pub fn effect(keys: &str, inputs: &[&str], expression: &str) -> String {
    let declare = |(binding, name): (u32, &&str)| match Block::named(name) {
        Some(block) => block.declaration(binding) + "\n",
        None => sampler_declaration(name, binding) + "\n",
    };
    let declarations: String = (1..).zip(inputs).map(declare).collect();
    let vertex = sprite_vertex("", "");
    format!(
        "[Effect]\n{keys}\n[VertexShader]
{vertex}
[FragmentShader]
{declarations}layout(location = 0) in vec4 Color;
layout(location = 1) in vec2 Uv;
layout(location = 0) out vec4 FragColor;
void main() {{ FragColor = {expression}; }}\n"
    )
}

/// An effect that draws the vertex colour.
pub fn plain(keys: &str) -> String {
    effect(keys, &[], "Color")
}

/// An effect that draws its first three script values.
pub fn scripted() -> String {
    effect("", &["ScriptValueBuf"], "vec4(ScriptValue[0].xyz, 1.0)")
}

/// An effect on model vertices, which draws `expression` of them.
pub fn model_effect(keys: &str, expression: &str) -> String {
    let inputs = ["vec3", "vec3", "vec2", "vec2", "vec3", "vec3", "vec4", "vec4", "vec4"].iter().enumerate();
    let inputs: String = inputs.map(|(at, kind)| format!("layout(location = {at}) in {kind} In{at};\n")).collect();
    format!(
        "[Effect]\n{keys}\n[VertexShader]
layout(set = 0, binding = 0, std140) uniform ProjBuf {{ mat4 ProjMatrix; }};
{inputs}layout(location = 0) out vec4 Color;
void main() {{ gl_Position = ProjMatrix * vec4(In0, 1.0); Color = {expression}; }}
[FragmentShader]
layout(location = 0) in vec4 Color;
layout(location = 0) out vec4 FragColor;
void main() {{ FragColor = Color; }}\n"
    )
}

/// A quad over the whole target. Greater `z` is nearer.
pub fn cover(color: [u8; 4], z: f32) -> [Vertex2D; 4] {
    let corners = Vertex2D::quad([0.0, 0.0, SIDE as f32, SIDE as f32], [0.0, 0.0, 1.0, 1.0], color);
    corners.map(|corner| Vertex2D { position: [corner.position[0], corner.position[1], z], ..corner })
}

pub fn model_cover(like: Vertex3D) -> [Vertex3D; 4] {
    cover(BLACK, like.position[2]).map(|corner| Vertex3D { position: corner.position, ..like })
}

pub fn quad<V: Vertex>(corners: &[V; 4]) -> Draw<'_> {
    Draw::new(Geometry::new(corners, &QUAD_INDICES))
}

pub fn solid(color: [u8; 4]) -> Texture {
    Texture::from_rgba(&GPU, [1, 1], &color, Filter::Nearest).unwrap()
}

/// Drivers may round the last bit either way.
#[track_caller]
pub fn assert_near(found: [u8; 4], expected: [u8; 4], what: &str) {
    let is_near = found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1);
    assert!(is_near, "{what}: drew {found:?}, not {expected:?}");
}

/// The thirty real effects, each under its path in the corpus.
pub fn corpus_project() -> (Project, Vec<String>) {
    let mut files = files_under(&conformance().join("corpus"));
    files.retain(|path, _| path.ends_with(".fofx"));
    assert_eq!(files.len(), 30);
    (Project::with(&files), files.into_keys().collect())
}

pub fn project_of<S: AsRef<str>>(effects: &[(S, String)]) -> Project {
    Project::with(effects.iter().map(|(path, text)| (path.as_ref(), text)))
}

#[track_caller]
pub fn bake(project: &Project, flavors: &str) -> Folders {
    project.ok(&["bake", "--flavors", flavors]);
    Folders(vec![project.path("Baking")])
}

pub struct Rig {
    pub project: Project,
    pub runtime: Runtime,
    pub renderer: Renderer,
    pub target: Target,
}

impl Rig {
    pub fn new<S: AsRef<str>>(effects: &[(S, String)]) -> Rig {
        let project = project_of(effects);
        let folders = bake(&project, "wgsl");
        Rig::over(project, folders)
    }

    pub fn over(project: Project, folders: Folders) -> Rig {
        let runtime = Runtime::new(&GPU, Config::default(), folders);
        let target = Target::new(&GPU, [SIDE; 2], TargetFormat::default()).unwrap();
        Rig { project, runtime, renderer: Renderer::new(&GPU), target }
    }

    pub fn load(&mut self, path: &str) -> EffectId {
        self.runtime.load_effect(Usage::QuadSprite, path).unwrap()
    }

    /// Saves and bakes new text, and asks the runtime to swap it in.
    pub fn edit(&mut self, path: &str, text: &str) -> Result<bool, Error> {
        self.project.write(path, text);
        bake(&self.project, "wgsl");
        self.runtime.reload(path)
    }

    /// Clears to `background`, draws, and returns every pixel.
    pub fn frame(&mut self, background: [u8; 4], draws: &[(EffectId, Draw)]) -> Result<Vec<[u8; 4]>, Error> {
        let mut canvas = self.renderer.begin(&self.target, Some(background.map(|byte| f32::from(byte) / 255.0)));
        let drawn = draws.iter().try_for_each(|(id, draw)| canvas.draw(self.runtime.effect(*id), draw));
        self.renderer.submit().and(drawn).map(|()| self.pixels())
    }

    pub fn pixels(&self) -> Vec<[u8; 4]> {
        self.target.color.read(&GPU).unwrap().as_chunks().0.to_vec()
    }

    /// The one colour that the draws leave over black.
    #[track_caller]
    pub fn color(&mut self, draws: &[(EffectId, Draw)]) -> [u8; 4] {
        let pixels = self.frame(BLACK, draws).unwrap();
        assert!(pixels.iter().all(|pixel| *pixel == pixels[0]), "{pixels:?}");
        pixels[0]
    }

    /// The colour of one white quad.
    #[track_caller]
    pub fn look(&mut self, effect: EffectId) -> [u8; 4] {
        self.color(&[(effect, quad(&cover([255; 4], 0.0)))])
    }
}
