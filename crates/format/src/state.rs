//! The keys of `[Effect]`: pass count, blend state and depth state.

use std::str::FromStr;

use strum::{Display, EnumString, VariantNames};

use crate::diagnostic::closest;
use crate::engine::Block;
use crate::sections::{Entry, Section};
use crate::{Code, Diagnostic, Limits, value};

/// A key of `[Effect]`.
#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub summary: &'static str,
    /// The words that its value is made of, if they can be listed.
    pub values: &'static [&'static str],
    /// Whether `<name>_Pass<N>` overrides it for one pass.
    pub per_pass: bool,
}

const BOOLEANS: &[&str] = &["True", "False"];

const fn key(name: &'static str, summary: &'static str, values: &'static [&'static str], per_pass: bool) -> Key {
    Key { name, summary, values, per_pass }
}

pub static KEYS: [Key; 9] = [
    key("Version", "The GLSL ES version. Default 310.", &["310", "320"], false),
    key("Passes", "How many passes draw the geometry. Default 1.", &[], false),
    key("ShadowPass", "The pass that draws a model's shadow, which the game can switch off.", &[], false),
    key("BlendFunc", "The source and destination factors. Default SrcAlpha InvSrcAlpha.", BlendFactor::VARIANTS, true),
    key("BlendEquation", "How the two blended terms combine. Default FuncAdd.", BlendEquation::VARIANTS, true),
    key("DepthWrite", "Whether the pass writes depth. Default True.", BOOLEANS, true),
    key("DepthFunc", "The depth test. Default Always.", DepthFunc::VARIANTS, true),
    key("DepthVariants", "Lets each draw choose its depth test and write. Default False.", BOOLEANS, false),
    key("CullVariants", "Lets each draw choose its face culling. Default False.", BOOLEANS, false),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
pub enum BlendFactor {
    Zero,
    One,
    SrcColor,
    InvSrcColor,
    DstColor,
    InvDstColor,
    SrcAlpha,
    InvSrcAlpha,
    DstAlpha,
    InvDstAlpha,
    ConstantColor,
    InvConstantColor,
    SrcAlphaSaturate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
pub enum BlendEquation {
    FuncAdd,
    FuncSubtract,
    FuncReverseSubtract,
    Max,
    Min,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
pub enum DepthFunc {
    Always,
    Never,
    Less,
    LessEqual,
    Equal,
    GreaterEqual,
    Greater,
    NotEqual,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderState {
    pub version: i32,
    /// Never empty.
    pub passes: Vec<PassState>,
    /// Counts from 1.
    pub shadow_pass: Option<u32>,
    pub depth_variants: bool,
    pub cull_variants: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassState {
    pub source_factor: BlendFactor,
    pub destination_factor: BlendFactor,
    pub blend_equation: BlendEquation,
    pub depth_write: bool,
    pub depth_func: DepthFunc,
}

impl RenderState {
    /// Reads an `[Effect]` section. A bad value is reported and replaced by one that lets the other checks go on.
    pub fn parse(section: &Section, limits: &Limits, diagnostics: &mut Vec<Diagnostic>) -> RenderState {
        let entries = section.entries();
        let mut reader = Reader { entries: &entries, used: vec![false; entries.len()], diagnostics };
        let pass_count = reader.pass_count(limits);
        let state = RenderState {
            version: reader.version(),
            passes: (1..=pass_count).map(|pass| reader.pass(pass)).collect(),
            shadow_pass: reader.shadow_pass(pass_count, limits),
            depth_variants: reader.take("DepthVariants").is_some_and(|entry| reader.boolean(entry)),
            cull_variants: reader.take("CullVariants").is_some_and(|entry| reader.boolean(entry)),
        };
        reader.report_unused(pass_count);
        report_ignored_lines(section, &entries, diagnostics);
        state
    }
}

struct Reader<'a> {
    entries: &'a [Entry],
    used: Vec<bool>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, key: &str) -> Option<&'a Entry> {
        let position = self.entries.iter().position(|entry| entry.key == key)?;
        self.used[position] = true;
        Some(&self.entries[position])
    }

    fn take_for_pass(&mut self, key: &str, pass: u32) -> Option<&'a Entry> {
        let general = self.take(key);
        self.take(&format!("{key}_Pass{pass}")).or(general)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        // A general key is read once for each pass.
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// The entry's integer if `is_valid` accepts it. `expected` completes "must be ...".
    fn integer(&mut self, entry: &Entry, expected: &str, is_valid: impl Fn(i32) -> bool) -> Option<i32> {
        let number = value::integer(&entry.value);
        if number.is_some_and(is_valid) {
            return number;
        }
        let reading = if number.is_none() { ", which the engine reads as 0" } else { "" };
        let message = format!("`{}` must be {expected}, not `{}`{reading}", entry.key, entry.value);
        let help = comment_help(entry).map_or_else(|| format!("set it to {expected}"), str::to_owned);
        self.report(Diagnostic::new(Code::BadValue, entry.value_span, message).help(help));
        None
    }

    fn pass_count(&mut self, limits: &Limits) -> u32 {
        let Some(entry) = self.take("Passes") else { return 1 };
        let expected = format!("a number from 1 to {} (FO_EFFECT_MAX_PASSES)", limits.max_passes);
        let count = self.integer(entry, &expected, |count| count >= 1 && count as u32 <= limits.max_passes);
        count.map_or(1, |count| count as u32)
    }

    fn version(&mut self) -> i32 {
        let entry = self.take("Version");
        entry.and_then(|entry| self.integer(entry, "310 or 320", |version| matches!(version, 310 | 320))).unwrap_or(310)
    }

    fn shadow_pass(&mut self, pass_count: u32, limits: &Limits) -> Option<u32> {
        let entry = self.take("ShadowPass").filter(|_| limits.enable_3d)?;
        let expected = format!("-1 or a pass number from 1 to {}", limits.max_passes);
        let pass =
            self.integer(entry, &expected, |pass| pass == -1 || (pass >= 1 && pass as u32 <= limits.max_passes))?;
        let pass = u32::try_from(pass).ok()?;
        if pass > pass_count {
            let message = format!("there is no pass {pass}, so no pass is the shadow");
            let help = format!("name a pass from 1 to {pass_count}, or raise `Passes`");
            self.report(Diagnostic::new(Code::BadValue, entry.value_span, message).help(help));
        }
        Some(pass)
    }

    fn boolean(&mut self, entry: &Entry) -> bool {
        let truth = value::boolean(&entry.value);
        let is_fraction = truth == Some(false) && entry.value.parse::<f64>().is_ok_and(|number| number != 0.0);
        if truth.is_none() || is_fraction {
            let message = format!("the engine silently reads `{}` as False", entry.value);
            let diagnostic = Diagnostic::new(Code::SuspiciousValue, entry.value_span, message);
            self.report(match (entry.value.to_lowercase().as_str(), comment_help(entry)) {
                (_, Some(help)) => diagnostic.help(help),
                ("yes" | "on" | "enabled", _) => diagnostic.did_you_mean("True"),
                ("no" | "off" | "disabled", _) => diagnostic.did_you_mean("False"),
                _ => diagnostic.suggest(&entry.value, BOOLEANS),
            });
        }
        truth.unwrap_or(false)
    }

    /// `word`, a slice of the entry's value, as a member of an enumeration.
    fn word<T: FromStr + VariantNames>(&mut self, entry: &Entry, word: &str, what: &str) -> Option<T> {
        let parsed = word.parse().ok();
        if parsed.is_none() {
            let message = format!("`{word}` is not a {what}, so the game throws when it loads this effect");
            let diagnostic = Diagnostic::new(Code::BadValue, entry.span_of(word), message);
            let mut diagnostic = match (comment_help(entry), engine_spelling(word, T::VARIANTS)) {
                (Some(help), _) => diagnostic.help(help),
                (None, Some(right)) => diagnostic.did_you_mean(right),
                (None, None) => diagnostic.suggest(word, T::VARIANTS),
            };
            diagnostic.fix.take_if(|fix| fix.span.range().len() != word.len());
            self.report(diagnostic);
        }
        parsed
    }

    fn blend_factors(&mut self, entry: &Entry) -> Option<(BlendFactor, BlendFactor)> {
        let words: Vec<&str> = value::words(&entry.value).collect();
        if let [source, destination] = words[..] {
            let source = self.word(entry, source, "blend factor");
            return source.zip(self.word(entry, destination, "blend factor"));
        }
        let message = format!("`{}` needs two factors, source then destination, and has {}", entry.key, words.len());
        let help = match words.iter().any(|word| word.contains('\t')) {
            true => "the engine does not split at a tab: put a space between the factors",
            false => comment_help(entry).unwrap_or("for example `SrcAlpha InvSrcAlpha`"),
        };
        self.report(Diagnostic::new(Code::BadValue, entry.value_span, message).help(help));
        None
    }

    fn pass(&mut self, pass: u32) -> PassState {
        let factors = self.take_for_pass("BlendFunc", pass).and_then(|entry| self.blend_factors(entry));
        let (source_factor, destination_factor) = factors.unwrap_or((BlendFactor::SrcAlpha, BlendFactor::InvSrcAlpha));
        let equation = self.take_for_pass("BlendEquation", pass).and_then(|e| self.word(e, &e.value, "blend equation"));
        let depth_func = self.take_for_pass("DepthFunc", pass).and_then(|e| self.word(e, &e.value, "depth function"));
        PassState {
            source_factor,
            destination_factor,
            blend_equation: equation.unwrap_or(BlendEquation::FuncAdd),
            depth_write: self.take_for_pass("DepthWrite", pass).is_none_or(|entry| self.boolean(entry)),
            depth_func: depth_func.unwrap_or(DepthFunc::Always),
        }
    }

    fn report_unused(&mut self, pass_count: u32) {
        let names: Vec<&str> = KEYS.iter().map(|key| key.name).collect();
        for (entry, _) in self.entries.iter().zip(&self.used).filter(|(entry, used)| !**used && !is_remark(&entry.key))
        {
            let ignored = |reason: &str| {
                Diagnostic::new(
                    Code::IgnoredKey,
                    entry.key_span,
                    format!("the engine ignores `{}`: {reason}", entry.key),
                )
            };
            let (stem, pass) = split_pass_suffix(&entry.key);
            let key = closest(stem, &names).and_then(|name| KEYS.iter().find(|key| key.name == name));
            self.diagnostics.push(match (key, pass) {
                (Some(key), Some(_)) if !key.per_pass => {
                    ignored("it cannot be set for one pass").help(format!("set `{}` for the whole effect", key.name))
                }
                (Some(key), Some(pass)) if entry.key == format!("{}_Pass{pass}", key.name) => {
                    ignored(&format!("there is no pass {pass}")).help(format!("`Passes` is {pass_count}"))
                }
                (Some(key), Some(pass)) => {
                    ignored("there is no such key").did_you_mean(&format!("{}_Pass{pass}", key.name))
                }
                _ => ignored("there is no such key").suggest(&entry.key, &names),
            });
        }
    }
}

/// Splits `Name_Pass2`, `Name Pass2`, `Name pass 2` and the like into the name and the number.
pub(crate) fn split_pass_suffix(name: &str) -> (&str, Option<u32>) {
    const SEPARATORS: [char; 5] = [' ', '\t', '_', '-', '.'];
    let before_digits = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let Ok(pass) = name[before_digits.len()..].parse() else { return (name, None) };
    let stem = before_digits.trim_end_matches(SEPARATORS);
    let stem = ["Pass", "pass", "PASS"].iter().find_map(|word| stem.strip_suffix(word)).unwrap_or(stem);
    (stem.trim_end_matches(SEPARATORS), Some(pass))
}

/// The engine's name for a value that was written as OpenGL or Direct3D spells it.
fn engine_spelling(word: &str, known: &[&'static str]) -> Option<&'static str> {
    let plain = word.to_lowercase().replace("gl_", "").replace('_', "");
    let plain = plain.replace("oneminus", "inv").replace("dest", "dst").replace("source", "src");
    let plain = match plain.as_str() {
        "lequal" => "lessequal",
        "gequal" => "greaterequal",
        "add" => "funcadd",
        "subtract" => "funcsubtract",
        "revsubtract" | "reversesubtract" => "funcreversesubtract",
        other => other,
    };
    known.iter().copied().find(|name| name.eq_ignore_ascii_case(plain))
}

/// A key that was plainly not meant to set anything. Stock effects note the blocks that they use in this way.
fn is_remark(key: &str) -> bool {
    key.starts_with("//") || Block::named(key).is_some()
}

fn comment_help(entry: &Entry) -> Option<&'static str> {
    (entry.value.contains("//") || entry.value.contains(';')).then_some("after a value, only `#` starts a comment")
}

fn report_ignored_lines(section: &Section, entries: &[Entry], diagnostics: &mut Vec<Diagnostic>) {
    let effective: std::collections::HashSet<_> = entries.iter().map(|entry| entry.key_span).collect();
    for line in section.lines.iter().filter(|line| !line.is_comment() && !line.text.starts_with("//")) {
        match line.entry() {
            None => diagnostics.push(
                Diagnostic::new(Code::IgnoredLine, line.span, "the engine ignores this line: it is not `Key = value`")
                    .help("start a comment with `#`; shader text belongs in a shader section"),
            ),
            Some(entry) if !entry.appends && !effective.contains(&entry.key_span) => diagnostics.push(
                Diagnostic::new(Code::IgnoredKey, entry.key_span, format!("a later `{}` replaces this one", entry.key))
                    .help("remove one of the two"),
            ),
            Some(_) => {}
        }
    }
}
