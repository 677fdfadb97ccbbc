//! Shortens the prelude: the GLSL text in which glslang declares what is built in, and which it parses before a stage.
//!
//! That is 5,500 function prototypes twice for each process, and 60 limits and 100 macros for each stage. glslang finds
//! all of them by a name that it has read in the stage, so one that the stage does not name changes no byte and no message.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

/// The functions of GLSL ES 3.00, which is what every renderer of the engine has. They are declared whether the first
/// stage names them or not, because all stages of a process share one table of functions.
pub const USUAL_FUNCTIONS: &str = "\
    abs acos acosh all any asin asinh atan atanh ceil clamp cos cosh cross dFdx dFdy degrees determinant distance dot equal \
    exp exp2 faceforward floatBitsToInt floatBitsToUint floor fract fwidth greaterThan greaterThanEqual intBitsToFloat \
    inverse inversesqrt isinf isnan length lessThan lessThanEqual log log2 matrixCompMult max min mix mod modf normalize not \
    notEqual outerProduct packHalf2x16 packSnorm2x16 packUnorm2x16 pow radians reflect refract round roundEven sign sin sinh \
    smoothstep sqrt step tan tanh texelFetch texelFetchOffset texture textureGrad textureGradOffset textureLod \
    textureLodOffset textureOffset textureProj textureProjGrad textureProjGradOffset textureProjLod textureProjLodOffset \
    textureProjOffset textureSize transpose trunc uintBitsToFloat unpackHalf2x16 unpackSnorm2x16 unpackUnorm2x16";
const LIMIT_PREFIXES: [&str; 2] = ["gl_Max", "gl_Min"];
/// Another declaration has it as its length.
const LIMIT_IN_USE: &str = "gl_MaxDualSourceDrawBuffersEXT";
/// Each may cost one more making of short tables, and whole ones cost as much as four of those.
const MAX_MISSED_FUNCTIONS: usize = 3;

/// Which functions the tables of this process have.
#[derive(Default)]
pub struct Shortlist {
    pub omitted: FxHashSet<String>,
    /// Unusual ones that earlier tables lacked and a stage named.
    missed: Vec<String>,
}

/// A stage's text, in which every name that the compiler will meet is spelt out.
pub struct Names(String);

impl Shortlist {
    /// `None` stands for a stage that may name anything.
    pub fn suits(&self, names: Option<&Names>) -> bool {
        self.omitted.is_empty() || names.is_some_and(|names| !names.words().any(|word| self.omitted.contains(word)))
    }

    /// The list for new tables that suit the stage too. `None` if they had better be whole.
    pub fn extended(mut self, names: Option<&Names>) -> Option<Shortlist> {
        self.missed.extend(names?.words().filter_map(|word| self.omitted.take(word)));
        self.omitted.clear();
        (self.missed.len() <= MAX_MISSED_FUNCTIONS).then_some(self)
    }
}

impl Names {
    /// `None` for a stage that needs the whole prelude.
    pub fn of(glsl: &str) -> Option<Names> {
        // In desktop GLSL, glslang looks up limits by itself.
        let is_es = glsl.starts_with("#version 310 es\n") || glsl.starts_with("#version 320 es\n");
        let joined = glsl.replace("\\\n", "");
        // A space or a comment may stand between the two signs of `##`.
        let starts_with_word = |text: &str| !text.trim_start().chars().next().is_none_or(is_separator);
        let may_join_names = joined.contains('\\') || !joined.split('#').skip(1).all(starts_with_word);
        let names = Names(joined);
        // glslang spreads `precise` in an order that follows from the number of declarations, and in some orders without end.
        (is_es && !may_join_names && !names.words().any(|word| word == "precise")).then_some(names)
    }

    /// Those in comments too, so that nothing rests on where glslang takes a comment to end.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split(is_separator).filter(|word| !word.is_empty())
    }

    /// The predefined macros, less those for extensions if the stage names none.
    pub fn macros(&self, prelude: &str) -> String {
        let names_one = self.0.contains("GL_");
        prelude.split_inclusive('\n').filter(|line| names_one || !line.starts_with("#define GL_")).collect()
    }

    /// The declarations, less the limits if the stage names none. With a `shortlist`, also less the unusual functions that
    /// nothing has named, which are noted there.
    pub fn declarations(&self, prelude: &str, shortlist: Option<&mut Shortlist>) -> String {
        let names_a_limit = LIMIT_PREFIXES.iter().any(|prefix| self.0.contains(prefix));
        let statements = prelude.split_inclusive(';').filter(|statement| names_a_limit || !is_spare_limit(statement));
        let Some(Shortlist { omitted, missed }) = shortlist else { return statements.collect() };
        let wanted = self.words().chain(USUAL_FUNCTIONS.split(' ')).chain(missed.iter().map(String::as_str));
        let wanted = LazyCell::new(|| wanted.collect::<FxHashSet<_>>());
        let is_kept = |statement: &&str| {
            let unwanted = function_in(statement).filter(|name| !wanted.contains(name));
            omitted.extend(unwanted.map(str::to_owned));
            unwanted.is_none()
        };
        statements.filter(is_kept).collect()
    }
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

/// The name that a prototype declares.
fn function_in(statement: &str) -> Option<&str> {
    let (head, _) = statement.strip_suffix(");")?.split_once('(')?;
    head.trim_end().rsplit(is_separator).next().filter(|_| !head.contains('='))
}

fn is_spare_limit(statement: &str) -> bool {
    let constant = statement.trim_start().strip_prefix("const ").and_then(|rest| rest.split_once(" = "));
    let name = constant.and_then(|(head, _)| head.rsplit(is_separator).next());
    name.is_some_and(|name| LIMIT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && name != LIMIT_IN_USE)
}
