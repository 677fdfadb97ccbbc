//! The names that an author's GLSL may use without declaring them: parameters, inputs and bindings.

use std::collections::HashMap;

use crate::Place;
use crate::param::Type;

/// What the function that computes a name is called, before that name.
pub const ACCESSOR: &str = "read_";

#[derive(Clone, Debug)]
pub struct Provided {
    pub name: String,
    /// What a use of the name becomes.
    pub replacement: String,
    pub definition: Option<Definition>,
    pub origin: Place,
}

/// The GLSL that a replacement needs.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What `line` defines.
    pub name: String,
    pub line: String,
}

impl Provided {
    /// What each name becomes. Of two with one name, the later counts.
    pub fn replacements<'a>(provided: &'a [Provided]) -> impl Fn(&str) -> Option<&'a str> {
        let all: HashMap<&str, &str> = provided.iter().map(|it| (&*it.name, &*it.replacement)).collect();
        move |name| all.get(name).copied()
    }

    pub fn alias(name: &str, replacement: &str, origin: &Place) -> Provided {
        Provided {
            name: name.to_owned(),
            replacement: replacement.to_owned(),
            definition: None,
            origin: origin.clone(),
        }
    }

    /// `line` defines `name`, which is used as it stands.
    pub fn defined(name: &str, line: String, origin: &Place) -> Provided {
        Provided { definition: Some(Definition { name: name.to_owned(), line }), ..Provided::alias(name, name, origin) }
    }

    /// The same value under another name.
    pub fn known_as(self, name: &str) -> Provided {
        Provided { name: name.to_owned(), ..self }
    }

    pub fn constant(name: &str, ty: Type, expression: &str, origin: &Place) -> Provided {
        Provided::defined(name, format!("const {} {name} = {expression};", ty.glsl()), origin)
    }

    /// A function rather than a variable that `main` fills, so that the compiler sees whether a buffer is really read.
    pub fn computed(name: &str, ty: Type, expression: &str, origin: &Place) -> Provided {
        let function = format!("{ACCESSOR}{name}");
        let line = format!("{} {function}() {{ return {expression}; }}", ty.glsl());
        let alias = Provided::alias(name, &format!("{function}()"), origin);
        Provided { definition: Some(Definition { name: function, line }), ..alias }
    }
}
