//! Parameters of chunks and inputs of contracts: their types, values, and places in `ScriptValueBuf`.

use fofx_format::sections::Entry;
use fofx_format::{Code, Diagnostic, Span};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::reader::{check_name, separator_help};
use crate::source::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    Float,
    Int,
    Bool,
    Vec2,
    Vec3,
    Vec4,
    Color,
    Mat4,
    Texture,
}

impl Type {
    /// How many floats hold a value. An `int` or a `bool` travels as one float.
    pub fn components(self) -> usize {
        match self {
            Type::Texture => 0,
            Type::Float | Type::Int | Type::Bool => 1,
            Type::Vec2 => 2,
            Type::Vec3 | Type::Color => 3,
            Type::Vec4 => 4,
            Type::Mat4 => 16,
        }
    }

    pub fn glsl(self) -> &'static str {
        match self {
            Type::Float => "float",
            Type::Int => "int",
            Type::Bool => "bool",
            Type::Vec2 => "vec2",
            Type::Vec3 | Type::Color => "vec3",
            Type::Vec4 => "vec4",
            Type::Mat4 => "mat4",
            Type::Texture => "sampler2D",
        }
    }

    /// The type that a buffer holds in place of this one.
    pub(crate) fn stored(self) -> Type {
        if self.components() == 1 { Type::Float } else { self }
    }

    /// GLSL that turns `stored`, of the type that a buffer holds, into this type.
    pub(crate) fn restore(self, stored: &str) -> String {
        match self {
            Type::Int => format!("int(floor({stored} + 0.5))"),
            Type::Bool => format!("({stored} > 0.5)"),
            _ => stored.to_owned(),
        }
    }

    pub(crate) fn literal(self, value: &[f32]) -> String {
        match self {
            Type::Int => (value[0] as i32).to_string(),
            Type::Bool => (value[0] != 0.0).to_string(),
            _ => self.construct(value.iter().map(|&number| float_literal(number))),
        }
    }

    fn construct(self, components: impl Iterator<Item = String>) -> String {
        let list = components.collect::<Vec<_>>().join(", ");
        if self.components() == 1 { list } else { format!("{}({list})", self.glsl()) }
    }

    pub(crate) fn parse(entry: &Entry, word: &str) -> Result<Type, Diagnostic> {
        word.parse().map_err(|_| {
            let message = match word {
                "" => format!("`{}` needs a type", entry.key),
                _ => format!("`{}` must start with a type, and `{word}` is not one", entry.key),
            };
            let fault = Diagnostic::new(Code::BadDeclaration, entry.span_of(word), message);
            if word == "sampler2D" { fault.did_you_mean("texture") } else { fault.suggest(word, Type::VARIANTS) }
        })
    }

    /// Reads `words`, which are slices of the entry's value. One number fills a whole vector.
    pub(crate) fn value(self, entry: &Entry, words: &[&str]) -> Result<Vec<f32>, Diagnostic> {
        let numbers: Vec<f32> = words.iter().map(|word| self.number(entry, word)).collect::<Result<_, _>>()?;
        match (numbers.len(), self.components()) {
            (given, needed) if given == needed => Ok(numbers),
            (1, needed @ 2..=4) => Ok(vec![numbers[0]; needed]),
            (given, needed) => {
                let plural = if needed == 1 { "" } else { "s" };
                let message = format!("`{}` is a {self}, which takes {needed} number{plural}, not {given}", entry.key);
                let help = match self {
                    Type::Texture => "the game supplies a texture".to_owned(),
                    _ => format!("write {needed} number{plural}, with spaces between"),
                };
                Err(Diagnostic::new(Code::TypeMismatch, entry.value_span, message).help(help))
            }
        }
    }

    fn number(self, entry: &Entry, word: &str) -> Result<f32, Diagnostic> {
        let (number, expected) = match self {
            Type::Bool => {
                let truth = ["false", "true", "0", "1"].iter().position(|name| name.eq_ignore_ascii_case(word));
                (truth.map(|position| (position % 2) as f32), "true or false")
            }
            // Beyond this a float no longer holds every whole number.
            Type::Int => {
                let whole = word.parse::<i32>().ok().filter(|number| number.unsigned_abs() <= 1 << 24);
                (whole.map(|number| number as f32), "a whole number within ±16777216")
            }
            _ => (word.strip_suffix('f').unwrap_or(word).parse::<f32>().ok().filter(|n| n.is_finite()), "a number"),
        };
        number.ok_or_else(|| {
            let fault = Diagnostic::new(Code::BadValue, entry.span_of(word), format!("`{word}` is not {expected}"));
            match (fofx_format::diagnostic::closest(word, &CLAUSES), separator_help(word)) {
                (_, Some(help)) => fault.help(help),
                (Some(clause), _) if clause != word => fault.did_you_mean(clause),
                _ => fault.help(format!("`{}` is a {self}", entry.key)),
            }
        })
    }
}

/// A number that GLSL and AngelScript both read as a float.
pub(crate) fn float_literal(number: f32) -> String {
    if number.fract() == 0.0 { format!("{number:.1}") } else { number.to_string() }
}

const CLAUSES: [&str; 3] = ["range", "off", "from"];

/// `Name = type default [range LOW HIGH] [off VALUE] [from SOURCE]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub default: Vec<f32>,
    /// A hint for sliders. It clamps nothing.
    pub range: Option<[f32; 2]>,
    /// The value at which a chunk does nothing.
    pub off: Option<Vec<f32>>,
    /// What the engine supplies an input from.
    pub from: Option<Word>,
}

impl Param {
    /// `refused` is the clause that this kind of file does not have.
    pub(crate) fn parse(entry: &Entry, refused: &str) -> Result<Param, Diagnostic> {
        check_name(&entry.key, entry.key_span)?;
        let words: Vec<&str> = entry.value.split_whitespace().collect();
        let ty = Type::parse(entry, words.first().unwrap_or(&&entry.value[..]))?;
        let (name, span) = (entry.key.clone(), entry.key_span);
        let mut param = Param { name, span, ty, default: Vec::new(), range: None, off: None, from: None };
        let mut clauses = words.chunk_by(|_, next| !CLAUSES.contains(next));
        let default = &clauses.next().unwrap_or_default()[1..];
        for clause in clauses {
            let bad = |message: &str, help: &str| {
                Diagnostic::new(Code::BadDeclaration, entry.span_of(clause[0]), message).help(help)
            };
            let is_repeated = match clause {
                [word, ..] if *word == refused => {
                    let help = "`off` belongs to a chunk's parameter, and `from` to a definition's input";
                    return Err(bad(&format!("`{word}` has no meaning in this file"), help));
                }
                ["range", low, high] => {
                    let range = [Type::Float.number(entry, low)?, Type::Float.number(entry, high)?];
                    if range[0] >= range[1] {
                        return Err(bad("this range is empty", "write the low end first"));
                    }
                    param.range.replace(range).is_some()
                }
                ["off", value @ ..] if ty != Type::Texture => param.off.replace(ty.value(entry, value)?).is_some(),
                ["from", source] => {
                    param.from.replace(Word { text: (*source).to_owned(), span: entry.span_of(source) }).is_some()
                }
                _ => {
                    let help = "the forms are `range LOW HIGH`, `off VALUE` and `from SOURCE`";
                    return Err(bad(&format!("`{}` is not a whole clause", clause.join(" ")), help));
                }
            };
            if is_repeated {
                return Err(bad(&format!("`{}` is given twice", clause[0]), "remove one"));
            }
        }
        param.default = match ty {
            Type::Mat4 if default.is_empty() => (0..16).map(|at| f32::from(at % 5 == 0)).collect(),
            _ if default.is_empty() && param.from.is_some() => vec![0.0; ty.components()],
            _ => ty.value(entry, default)?,
        };
        Ok(param)
    }

    /// The value that a stack or a material sets.
    pub(crate) fn setting(&self, entry: &Entry, diagnostics: &mut Vec<Diagnostic>) -> Option<Vec<f32>> {
        let words: Vec<&str> = entry.value.split_whitespace().collect();
        let value = match self.supplier() {
            Some(supplier) => {
                let message = format!("`{}` cannot be set here: {supplier} supplies it", entry.key);
                Err(Diagnostic::new(Code::TypeMismatch, entry.key_span, message).help("remove this line"))
            }
            None => self.ty.value(entry, &words),
        };
        let value = value.map_err(|fault| diagnostics.push(fault)).ok()?;
        if let Some([low, high]) = self.range.filter(|[low, high]| value.iter().any(|n| n < low || n > high)) {
            let message = format!("`{}` is outside its range, {low} to {high}", entry.key);
            let help = "the value is used as written; widen the range if it is meant";
            diagnostics.push(Diagnostic::new(Code::SuspiciousValue, entry.value_span, message).help(help));
        }
        Some(value)
    }

    fn supplier(&self) -> Option<&'static str> {
        self.from.as_ref().map(|_| "the engine").or((self.ty == Type::Texture).then_some("the game"))
    }
}

/// A parameter that the game may set. The buffer holds its difference from `value`, from float `offset` on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub name: String,
    pub ty: Type,
    pub offset: u32,
    pub value: Vec<f32>,
    pub range: Option<[f32; 2]>,
}

impl Live {
    /// GLSL for the current value.
    pub(crate) fn expression(&self) -> String {
        let slot = |index: u32| format!("ScriptValue[{}].{}", index / 4, ["x", "y", "z", "w"][index as usize % 4]);
        let stored = self.ty.stored();
        let difference = stored.construct((self.offset..).take(self.value.len()).map(slot));
        self.ty.restore(&format!("{} + {difference}", stored.literal(&self.value)))
    }
}

/// Packs live parameters in listed order, so that appending one moves none.
pub(crate) fn pack(listed: &[(&Word, &Param, &[f32])], budget: u32, diagnostics: &mut Vec<Diagnostic>) -> Vec<Live> {
    let mut packed: Vec<Live> = Vec::new();
    let mut used = 0;
    let mut first_over = None;
    for &(word, param, value) in listed {
        if let Some(supplier) = param.supplier() {
            let message = format!("`{}` cannot be live: {supplier} supplies it", word.text);
            diagnostics.push(Diagnostic::new(Code::TypeMismatch, word.span, message).help("remove it from `Live`"));
            continue;
        }
        let (name, value) = (word.text.clone(), value.to_vec());
        packed.push(Live { name, ty: param.ty, offset: used, value, range: param.range });
        used += param.ty.components() as u32;
        first_over = first_over.or((used > budget).then_some(word));
    }
    if let Some(word) = first_over {
        let users: Vec<_> = packed.iter().map(|live| format!("{} {}", live.name, live.value.len())).collect();
        let message = format!(
            "`{}` does not fit: the live parameters need {used} floats, and ScriptValueBuf holds {budget} ({})",
            word.text,
            users.join(", ")
        );
        let help = "take one out of `Live`, which makes it a constant, or raise FO_EFFECT_SCRIPT_VALUES";
        diagnostics.push(Diagnostic::new(Code::ScriptValueBudget, word.span, message).help(help));
    }
    packed
}
