//! A `.fochunk` file: one effect's parameters, passes and GLSL.

use std::sync::Arc;

use fofx_format::sections::Entry;
use fofx_format::{Code, Diagnostic, Span};
use strum::{Display, EnumString, VariantNames};

use super::environment::{ENVIRONMENT, RUNTIME_ENVIRONMENT};
use super::stack::{Define, defines};
use crate::glsl::{Kind, Outline};
use crate::param::{Param, Type};
use crate::reader::{Part, Reader, check_name};
use crate::source::{Word, capitalised, uncapitalised};
use crate::{Fault, FileKind, SourceFile};

/// A place in the fused pass, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantNames)]
pub enum Slot {
    #[strum(serialize = "SCENE")]
    Scene,
    #[strum(serialize = "HDR")]
    Hdr,
    ToneMap,
    #[strum(serialize = "LDR")]
    Ldr,
    #[strum(serialize = "OUTPUT")]
    Output,
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub file: Arc<SourceFile>,
    /// Taken from the file's name if the file gives no valid one, so that stacks report the real fault.
    pub id: Word,
    pub slot: Slot,
    pub params: Vec<Param>,
    pub faults: Vec<Fault>,
    pub(super) debug_views: Vec<Word>,
    pub(super) defines: Vec<Define>,
    pub(super) requires: Vec<Word>,
    pub(super) passes: Vec<OwnPass>,
    pub(super) replaces_scene: Option<usize>,
    pub(super) shader: Span,
    /// The global names of its GLSL, outside any `#if`. A macro comes with its text, since it may be repeated.
    pub(super) globals: Vec<(Word, Option<String>)>,
    /// Where `apply<Id>` is defined.
    pub(super) entry: Span,
    /// Whether `apply<Id>` samples the scene.
    pub(super) resamples: bool,
    pub(super) is_builtin: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct OwnPass {
    pub name: Word,
    pub function: Word,
    /// The earlier passes that it reads as `passInput` and `passInput2`.
    pub from: Vec<usize>,
    pub scale: f32,
}

impl Chunk {
    pub fn parse(file: Arc<SourceFile>) -> Chunk {
        let (mut reader, parts) = Reader::read(&file.text, FileKind::Chunk);
        let main = parts.main();
        let id = reader.require(main, "Id").and_then(|entry| {
            reader.take(check_name(&entry.value, entry.value_span))?;
            Some(Word { text: entry.value.clone(), span: entry.value_span })
        });
        let slot = reader.require(main, "Slot");
        let params = parts.named("Params").flat_map(|part| &part.entries);
        let mut chunk = Chunk {
            file: file.clone(),
            id: id.unwrap_or_else(|| Word { text: uncapitalised(file.stem()), span: main.header }),
            slot: reader.choice(slot).unwrap_or(Slot::None),
            params: params.filter_map(|entry| reader.take(Param::parse(entry, "from"))).collect(),
            faults: Vec::new(),
            debug_views: reader.list(main, "DebugViews"),
            defines: defines(&mut reader, main),
            requires: reader.list(main, "Requires"),
            passes: Vec::new(),
            replaces_scene: None,
            shader: parts.named("Shader").next().map_or(Span::default(), |part| part.body),
            globals: Vec::new(),
            entry: main.header,
            resamples: false,
            is_builtin: false,
        };
        for entry in parts.named("Passes").flat_map(|part| &part.entries) {
            let pass = reader.take(OwnPass::parse(entry, &chunk.passes));
            chunk.passes.extend(pass);
        }
        chunk.check_keys(main, &mut reader);
        // After a fault in the keys, what the GLSL should define is unknown.
        if reader.diagnostics.is_empty() {
            chunk.read_shader(main, &mut reader);
        }
        chunk.faults = file.faults(reader.diagnostics);
        chunk
    }

    /// The GLSL name of one of its parameters or passes.
    pub fn qualified(&self, name: &str) -> String {
        self.id.text.clone() + &capitalised(name)
    }

    pub fn entry_name(&self) -> String {
        format!("apply{}", capitalised(&self.id.text))
    }

    /// The macro that is defined while it is active: `colorEnhance` gives `COLOR_ENHANCE`.
    pub fn define(&self) -> String {
        let mut name = String::new();
        let mut after_lower = false;
        for letter in self.id.text.chars() {
            name.extend((after_lower && letter.is_ascii_uppercase()).then_some('_'));
            name.push(letter.to_ascii_uppercase());
            after_lower = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        }
        name
    }

    /// What it needs that the stock engine lacks.
    pub(super) fn runtime_needs(&self) -> Vec<String> {
        let textures = self.params.iter().filter(|param| param.ty == Type::Texture);
        let passes = (!self.passes.is_empty()).then(|| "passes of its own".to_owned());
        let frame = self.requires.iter().map(|resource| format!("the scene's {}", resource.text));
        passes.into_iter().chain(frame).chain(textures.map(|param| format!("the texture `{}`", param.name))).collect()
    }

    fn check_keys(&mut self, main: &Part, reader: &mut Reader) {
        for view in &self.debug_views {
            reader.take(check_name(&view.text, view.span));
        }
        let resources = main.spec.key("Requires").map_or(&[][..], |(key, _)| key.values);
        for word in self.requires.iter().filter(|word| !resources.contains(&word.text.as_str())) {
            let fault = Diagnostic::new(Code::UnknownName, word.span, format!("a frame has no `{}`", word.text));
            reader.report(fault.suggest(&word.text, resources));
        }
        let passes: Vec<&str> = self.passes.iter().map(|pass| pass.name.text.as_str()).collect();
        self.replaces_scene = main.get("ReplacesScene").and_then(|entry| reader.one_of(entry, &passes));
        let params = self.params.iter().map(|param| (param.name.as_str(), param.span));
        let mut taken = Vec::new();
        for (name, span) in params.chain(self.passes.iter().map(|pass| (pass.name.text.as_str(), pass.name.span))) {
            let name = self.qualified(name);
            if taken.contains(&name) {
                reader.error(Code::DuplicateName, span, format!("`{name}` is defined twice"), "rename one");
            }
            taken.push(name);
        }
    }

    fn read_shader(&mut self, main: &Part, reader: &mut Reader) {
        let file = self.file.clone();
        let outline = Outline::new(&file.text[self.shader.range()]);
        if let Some(fault) = &outline.unfinished {
            return reader.report(Diagnostic { span: fault.span.inside(self.shader), ..fault.clone() });
        }
        let entry_name = self.entry_name();
        if self.slot != Slot::None {
            let ty = if self.slot == Slot::Scene { "vec4" } else { "vec3" };
            let asked_at = main.get("Id").map_or(main.header, |entry| entry.value_span);
            let found = self.function(&outline, ty, &entry_name, &format!("{ty} color, vec2 uv"), asked_at);
            self.entry = reader.take(found).unwrap_or(self.entry);
            self.resamples = outline.reachable(&entry_name).contains("sceneTexture");
        }
        for view in &self.debug_views {
            reader.take(self.function(&outline, "vec3", &format!("debug{}", capitalised(&view.text)), "", view.span));
        }
        for pass in &self.passes {
            reader.take(self.function(&outline, "vec4", &pass.function.text, "vec2 uv", pass.function.span));
        }
        self.check_uniforms(&outline, reader);
        self.check_reads(&outline, reader);
        let defining = outline.items.iter().filter(|item| !item.conditional && item.kind != Kind::Uniform);
        for item in defining {
            let text = (item.kind == Kind::Macro).then(|| item.tokens.join(" "));
            let word = |name: &&str| Word { text: (*name).to_owned(), span: outline.span(name).inside(self.shader) };
            self.globals.extend(item.names.iter().map(|name| (word(name), text.clone())));
        }
    }

    /// The place of a function that the generated code will call.
    fn function(
        &self,
        outline: &Outline,
        ty: &str,
        name: &str,
        arguments: &str,
        asked_at: Span,
    ) -> Result<Span, Diagnostic> {
        let signature = format!("{ty} {name}({arguments})");
        let place = |token: &str| outline.span(token).inside(self.shader);
        let functions = || outline.items.iter().filter(|item| item.kind == Kind::Function);
        if let Some(item) = functions().find(|item| item.names[0] == name && item.type_name() == ty) {
            return Ok(place(item.names[0]));
        }
        if let Some(item) = outline.function(name) {
            let message = format!("`{name}` must return a {ty} here, not a {}", item.type_name());
            let fault = Diagnostic::new(Code::TypeMismatch, place(item.type_name()), message);
            return Err(fault.help(format!("write `{signature}`")));
        }
        let missing = |span| Diagnostic::new(Code::UnknownName, span, format!("`[Shader]` does not define `{name}`"));
        let names: Vec<&str> = functions().map(|item| item.names[0]).collect();
        Err(match fofx_format::diagnostic::closest(name, &names).and_then(|near| outline.function(near)) {
            Some(near) => missing(place(near.names[0])).did_you_mean(name),
            None => missing(asked_at).help(format!("add `{signature}`")),
        })
    }

    /// Loose `uniform` lines are dropped when chunks are fused, so each must repeat something that is provided.
    fn check_uniforms(&self, outline: &Outline, reader: &mut Reader) {
        let params = self.params.iter().map(|param| (self.qualified(&param.name), param.ty));
        let passes = self.passes.iter().map(|pass| (self.qualified(&pass.name.text), Type::Texture));
        let known: Vec<_> = params.chain(passes).chain(ENVIRONMENT.map(|(name, ty)| (name.to_owned(), ty))).collect();
        for item in outline.items.iter().filter(|item| item.kind == Kind::Uniform) {
            if item.tokens.contains(&"{") || item.tokens.contains(&"[") {
                let span = outline.item_span(item).inside(self.shader);
                let help = "list each value under `[Params]`; blocks are declared for you";
                reader.error(Code::BadDeclaration, span, "a chunk cannot declare a uniform block or array", help);
                continue;
            }
            for &name in &item.names {
                let span = outline.span(name).inside(self.shader);
                match known.iter().find(|(known, _)| known == name) {
                    Some((_, ty)) if ty.glsl() == item.type_name() => {}
                    Some((_, ty)) => {
                        let message = format!("`{name}` is a {ty}, and is declared here as a {}", item.type_name());
                        reader.error(Code::TypeMismatch, span, message, format!("declare it as a {}", ty.glsl()));
                    }
                    None => {
                        let names: Vec<_> = known.iter().map(|(name, _)| name).collect();
                        let fault = Diagnostic::new(Code::UnknownName, span, format!("no parameter sets `{name}`"));
                        let id = &self.id.text;
                        reader.report(match fofx_format::diagnostic::closest(name, &names) {
                            Some(right) => fault.did_you_mean(right),
                            None => fault.help(format!("`Name = type default` under `[Params]` sets `{id}Name`")),
                        });
                    }
                }
            }
        }
    }

    fn check_reads(&self, outline: &Outline, reader: &mut Reader) {
        let mentioned = outline.mentioned();
        for (name, resource) in RUNTIME_ENVIRONMENT {
            let token = mentioned.get(name).filter(|_| !self.requires.iter().any(|word| word.text == resource));
            if let Some(token) = token {
                let (span, help) = (outline.span(token).inside(self.shader), format!("add `Requires = {resource}`"));
                reader.error(Code::NeedsRuntime, span, format!("`{name}` needs the scene's {resource}"), help);
            }
        }
        for (index, pass) in self.passes.iter().enumerate() {
            let reached = outline.reachable(&pass.function.text);
            let mut undrawn = self.passes[index..].iter().map(|later| self.qualified(&later.name.text));
            if let Some(name) = undrawn.find(|name| reached.contains(name.as_str())) {
                let message = format!("the pass `{}` reads `{name}`, which is not drawn yet", pass.name.text);
                let help = format!("reorder the passes, or read last frame's as `{name}Previous`");
                reader.error(Code::BadDeclaration, pass.function.span, message, help);
            }
        }
        if reader.diagnostics.is_empty() {
            for param in self.params.iter().filter(|param| !mentioned.contains(self.qualified(&param.name).as_str())) {
                let message = format!("the shader never reads `{}`", self.qualified(&param.name));
                reader.error(Code::UnreadInput, param.span, message, "use the parameter, or remove it");
            }
        }
    }
}

impl OwnPass {
    fn parse(entry: &Entry, earlier: &[OwnPass]) -> Result<OwnPass, Diagnostic> {
        check_name(&entry.key, entry.key_span)?;
        let bad = |span: Span, message: &str| {
            Diagnostic::new(Code::BadDeclaration, span, message)
                .help("write `Name = function [from PASS [PASS]] [scale FACTOR]`")
        };
        let words: Vec<&str> = entry.value.split_whitespace().collect();
        let mut clauses = words.chunk_by(|_, next| !["from", "scale"].contains(next));
        let Some(&[function]) = clauses.next() else { return Err(bad(entry.value_span, "a pass names one function")) };
        let mut pass = OwnPass {
            name: Word { text: entry.key.clone(), span: entry.key_span },
            function: Word { text: function.to_owned(), span: entry.span_of(function) },
            from: Vec::new(),
            scale: 1.0,
        };
        for clause in clauses {
            match clause {
                ["scale", factor] => {
                    let scale = factor.parse().ok().filter(|scale| *scale > 0.0 && *scale <= 1.0);
                    pass.scale =
                        scale.ok_or_else(|| bad(entry.span_of(factor), "a scale is above 0, and at most 1"))?;
                }
                ["from", sources @ ..] if (1..=2).contains(&sources.len()) => {
                    let names: Vec<&str> = earlier.iter().map(|pass| pass.name.text.as_str()).collect();
                    let find = |source: &&str| {
                        names.iter().position(|name| name == source).ok_or_else(|| {
                            let message = format!("no earlier pass is called `{source}`");
                            Diagnostic::new(Code::UnknownName, entry.span_of(source), message).suggest(source, &names)
                        })
                    };
                    pass.from = sources.iter().map(find).collect::<Result<_, _>>()?;
                }
                _ => return Err(bad(entry.span_of(clause[0]), "this clause has too few or too many words")),
            }
        }
        Ok(pass)
    }
}
