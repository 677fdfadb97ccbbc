//! Writes the shaders of one variant of a stack: the fused pass, and before it the passes that chunks own.

use fofx_format::Code;
use fofx_format::tokens::tokens;

use super::chunk::OwnPass;
use super::environment::{self, PASS_INPUTS};
use super::resolve::Member;
use super::stack::Variant;
use super::{Slot, Stack};
use crate::glsl::{Edits, Kind, Outline, lookups};
use crate::manifest::{LIMITS, Manifest, POST_BLOCK, POST_MEMBERS, PostInput, PostPass, StackManifest};
use crate::mark::mark;
use crate::param::{Live, Type};
use crate::program::{Pass, Program, Resource, Stage};
use crate::provided::Provided;
use crate::source::{Word, capitalised};
use crate::{Fault, Place, Target, Text};

pub struct Fusion<'a> {
    pub stack: &'a Stack,
    pub variant: &'a Variant,
    /// The active chunks, in listed order.
    pub members: &'a [Member],
    pub parameters: &'a [Live],
    pub origin: &'a Place,
}

/// One pass under construction.
struct Scope<'a> {
    members: Vec<&'a Member>,
    /// The pass whose output has replaced the scene, if one has.
    scene: Option<usize>,
    /// What `passInput` and `passInput2` read.
    pass_inputs: Vec<usize>,
}

impl<'a> Fusion<'a> {
    /// What is wrong with this combination of chunks.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        let applied = self.applied();
        for pair in applied.windows(2).filter(|pair| pair[1].chunk.resamples && !self.stack.allows_resampling) {
            let message =
                format!("`{}` samples the original scene, without the work of `{}`", pair[1].id(), pair[0].id());
            let help = "make it the first chunk of the SCENE slot, or accept this with `AllowResampling = True`";
            faults.push(pair[1].listed.fault(Code::Resampling, message, help));
        }
        if let Some((member, _)) = self.own_passes().nth(LIMITS.max_passes as usize - 1) {
            let message = format!("with `{}` the stack has more than {} passes", member.id(), LIMITS.max_passes);
            faults.push(member.listed.fault(Code::TooManyResources, message, "split the stack"));
        }
        faults
    }

    /// The chunks that the fused pass calls, in order.
    fn applied(&self) -> Vec<&'a Member> {
        let mut applied: Vec<_> = self.members.iter().filter(|member| member.chunk.slot != Slot::None).collect();
        applied.sort_by_key(|member| member.chunk.slot);
        applied
    }

    fn own_passes(&self) -> impl Iterator<Item = (&'a Member, &'a OwnPass)> + use<'a> {
        self.members.iter().flat_map(|member| member.chunk.passes.iter().map(move |pass| (member, pass)))
    }

    fn first_pass_of(&self, member: &Member) -> usize {
        self.own_passes().take_while(|(owner, _)| owner.id() != member.id()).count()
    }

    pub fn program(&self, view: Option<(&Member, &Word)>) -> Program {
        let (mut passes, mut described, mut scene) = (Vec::new(), Vec::new(), None);
        let mut add = |scope: &Scope, main: &Text, name: String, scale: f32| {
            let (fragment, inputs) = self.fragment(scope, main);
            let vertex = self.vertex(&fragment);
            passes.push(Pass { stages: [vertex, fragment], origins: [self.origin.clone(), self.origin.clone()] });
            described.push(PostPass { name, scale, inputs });
        };
        for (index, (member, pass)) in self.own_passes().enumerate() {
            let first = self.first_pass_of(member);
            let scope =
                Scope { members: vec![member], scene, pass_inputs: pass.from.iter().map(|at| first + at).collect() };
            let mut main = Text::default();
            let text = format!("\nvoid main(void)\n{{\n    FragColor = {}(TexCoord);\n}}", pass.function.text);
            main.push(&text, &member.at(pass.function.span));
            add(&scope, &main, member.chunk.qualified(&pass.name.text), pass.scale);
            scene = member.chunk.replaces_scene.map(|at| first + at).filter(|&at| at == index).or(scene);
        }
        let scope = Scope { members: self.members.iter().collect(), scene, pass_inputs: Vec::new() };
        add(&scope, &self.main(&scope, view), "fused".to_owned(), 1.0);

        let mut head = Text::default();
        head.push(&format!("# {}", mark(&self.stack.file)), self.origin);
        let keys = match self.stack.target {
            Target::Engine => String::new(),
            Target::Runtime => {
                let (parameters, linear_scene) = (self.parameters.to_vec(), self.stack.linear_scene);
                let manifest = Manifest::Stack(StackManifest { passes: described, parameters, linear_scene });
                head.push(&manifest.line(), self.origin);
                format!("\nPasses = {}\nBlendFunc = One Zero", passes.len())
            }
        };
        head.push(&format!("\n[Effect]\nDepthWrite = False{keys}"), self.origin);
        let has_setters = self.stack.target == Target::Engine && !self.parameters.is_empty();
        Program { head, passes, setters_need: self.blocks().find(|it| has_setters && it.name == "ScriptValueBuf") }
    }

    fn blocks(&self) -> impl Iterator<Item = Resource> {
        environment::blocks().map(|(block, binding)| Resource::engine_block(block, binding, self.origin))
    }

    fn is_gamma(&self, scope: &Scope) -> bool {
        !self.stack.linear_scene && scope.scene.is_none()
    }

    /// The names by which a chunk reads colours that are still encoded. A pass input that `from` leaves unset is the scene.
    fn gamma_samplers(&self, scope: &Scope) -> Vec<&'static str> {
        let unset = PASS_INPUTS.into_iter().skip(scope.pass_inputs.len());
        if self.is_gamma(scope) { unset.chain(["sceneTexture"]).collect() } else { Vec::new() }
    }

    fn main(&self, scope: &Scope, view: Option<(&Member, &Word)>) -> Text {
        let applied = self.applied();
        let in_slot = |slot: Slot| applied.iter().filter(move |member| member.chunk.slot == slot);
        let call = |text: &mut Text, slot: Slot, variable: &str| {
            for member in in_slot(slot) {
                let line = format!("    {variable} = {}({variable}, TexCoord);", member.chunk.entry_name());
                text.push(&line, &member.at(member.chunk.entry));
            }
        };
        // With nothing between decoding and encoding, leaving both out keeps the pixels exact.
        let is_copy = self.is_gamma(scope) && view.is_none() && applied.iter().all(|it| it.chunk.slot == Slot::Output);
        let sample = match self.is_gamma(scope) && !is_copy {
            true => "sceneToLinear(texture(MainTex, TexCoord))",
            false => "texture(MainTex, TexCoord)",
        };
        let mut text = Text::default();
        text.push(&format!("\nvoid main(void)\n{{\n    vec4 scene = {sample};"), self.origin);
        call(&mut text, Slot::Scene, "scene");
        text.push("    vec3 color = scene.rgb;", self.origin);
        call(&mut text, Slot::Hdr, "color");
        if !is_copy {
            text.push("    color = max(color, 0.0);", self.origin);
        }
        call(&mut text, Slot::ToneMap, "color");
        call(&mut text, Slot::Ldr, "color");
        if let Some((member, view)) = view {
            text.push(&format!("    color = debug{}();", capitalised(&view.text)), &member.at(view.span));
        }
        if !is_copy {
            text.push("    color = sceneToGamma(color);", self.origin);
        }
        call(&mut text, Slot::Output, "color");
        let alpha = if self.stack.target == Target::Engine { "1.0" } else { "scene.a" };
        text.push(&format!("    FragColor = vec4(color, {alpha});\n}}"), self.origin);
        text
    }

    fn fragment(&self, scope: &Scope, main: &Text) -> (Stage, Vec<(String, PostInput)>) {
        let mut provided = environment::provided(self.stack.target, self.origin);
        let scene = scope.scene.map_or(PostInput::Scene, PostInput::Pass);
        let mask = PostInput::Texture("indoorMaskTexture".to_owned());
        let mut inputs = vec![("MainTex".to_owned(), scene), ("IndoorMaskTex".to_owned(), mask)];
        if self.stack.target == Target::Runtime {
            inputs.push(("SceneDepth".to_owned(), PostInput::Depth));
            let sources = scope.pass_inputs.iter().map(|&pass| PostInput::Pass(pass));
            let sources = sources.chain(std::iter::repeat(inputs[0].1.clone()));
            inputs.extend(PASS_INPUTS.map(str::to_owned).into_iter().zip(sources));
        }
        for member in &scope.members {
            self.provide(member, &mut provided, &mut inputs);
        }
        // The scene has `sceneTextureSize`, and the mask and the depth have no size of their own.
        for (sampler, _) in inputs.iter().skip(3) {
            let size = format!("sceneSizeOf(textureSize({sampler}, 0))");
            provided.push(Provided::computed(&format!("{sampler}Size"), Type::Vec4, &size, self.origin));
        }

        let mut body = Text::default();
        for member in &scope.members {
            body.append(&self.chunk_text(member, &provided, &self.gamma_samplers(scope)));
        }
        body.append(main);
        let mut resources = match self.stack.target {
            Target::Engine => self.blocks().collect(),
            Target::Runtime => vec![Resource::block(
                POST_BLOCK,
                format!("layout(set = 0, binding = 1, std140) uniform {POST_BLOCK} {{ {POST_MEMBERS} }};"),
                self.origin,
            )],
        };
        resources
            .extend(inputs.iter().zip(0..).map(|((name, _), binding)| Resource::sampler(name, binding, self.origin)));
        let mut stage = Stage::new(&provided, resources, &body);
        stage.head.append(&self.defines());
        stage
            .head
            .push("layout(location = 0) in vec2 TexCoord;\nlayout(location = 0) out vec4 FragColor;", self.origin);
        inputs.retain(|(name, _)| stage.guess.contains(name));
        (stage, inputs)
    }

    /// The stack's macros override a chunk's, and a variant's override both.
    fn defines(&self) -> Text {
        let mut text = Text::default();
        for member in self.members {
            text.push(&format!("#define {} 1", member.chunk.define()), &member.at(member.chunk.id.span));
        }
        let of_chunks = self.members.iter().flat_map(|it| it.chunk.defines.iter().map(|d| (d, it.at(d.name.span))));
        let of_stack = self.stack.variants[0].defines.iter().chain(&self.variant.defines);
        let all: Vec<_> = of_chunks.chain(of_stack.map(|it| (it, self.stack.file.at(it.name.span)))).collect();
        for (index, (define, place)) in all.iter().enumerate() {
            if all[index + 1..].iter().all(|(later, _)| later.name.text != define.name.text) {
                text.push(&format!("#define {} {}", define.name.text, define.value), place);
            }
        }
        text
    }

    /// Adds a chunk's parameters, textures and the outputs of its passes.
    fn provide(&self, member: &Member, provided: &mut Vec<Provided>, inputs: &mut Vec<(String, PostInput)>) {
        let chunk = &member.chunk;
        for (param, value) in chunk.params.iter().zip(&member.values) {
            let (name, place) = (chunk.qualified(&param.name), member.at(param.span));
            match member.live(self.parameters, &param.name) {
                _ if param.ty == Type::Texture => {
                    inputs.push((name, PostInput::Texture(format!("{}.{}", member.id(), param.name))));
                }
                Some(live) => provided.push(Provided::computed(&name, param.ty, &live.expression(), &place)),
                None => provided.push(Provided::constant(&name, param.ty, &param.ty.literal(value), &place)),
            }
        }
        for (pass, index) in chunk.passes.iter().zip(self.first_pass_of(member)..) {
            let name = chunk.qualified(&pass.name.text);
            inputs.extend([(format!("{name}Previous"), PostInput::Previous(index)), (name, PostInput::Pass(index))]);
        }
    }

    fn chunk_text(&self, member: &Member, provided: &[Provided], gamma_samplers: &[&str]) -> Text {
        let chunk = &member.chunk;
        let outline = Outline::new(&chunk.file.text[chunk.shader.range()]);
        let mut edits = Edits::new(&outline);
        outline.items.iter().filter(|item| item.kind == Kind::Uniform).for_each(|item| edits.remove(item));
        edits.rename(Provided::replacements(provided));
        for lookup in lookups(&outline, gamma_samplers) {
            match lookup.channel {
                Some(channel) => edits.surround(lookup.span, "sceneGatherToLinear(", &format!(", {channel})")),
                None => edits.surround(lookup.span, "sceneToLinear(", ")"),
            }
        }
        let mut text = Text::default();
        text.push(&format!("\n// {}", chunk.file.name()), &member.listed);
        text.push_source(&chunk.file, chunk.shader, &edits.apply());
        if chunk.is_builtin { text.attributed_to(&member.listed) } else { text }
    }

    fn vertex(&self, fragment: &Stage) -> Stage {
        let mut body = Text::default();
        let (output, statement) = match tokens(&fragment.code.text).any(|token| token == "sceneRandom") {
            true => ("layout(location = 1) out vec4 sceneRandom;\n", "    sceneRandom = RandomValue;\n"),
            false => ("", ""),
        };
        let text = format!(
            "layout(location = 0) in vec3 InPosition;\nlayout(location = 2) in vec2 InTexCoord;\n\
             layout(location = 0) out vec2 TexCoord;\n{output}\nvoid main(void)\n{{\n    TexCoord = InTexCoord;\n\
             {statement}    gl_Position = ProjMatrix * vec4(InPosition.xy, 0.0, 1.0);\n}}"
        );
        body.push(&text, self.origin);
        Stage::new(&[], self.blocks().collect(), &body)
    }
}
