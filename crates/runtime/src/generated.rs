//! Effects that fofxd generates for this runtime alone: a manifest, and passes that are drawn apart.

use std::ops::Range;

use fofx_authoring::manifest::{LIMITS, Manifest};
use fofx_format::state::RenderState;
use fofx_format::text;

use crate::{Baked, Error, Source};

/// The manifest of the effect at `path`, or `None` if it is an ordinary effect.
pub fn manifest_of(source: &(impl Source + ?Sized), path: &str) -> Result<Option<Manifest>, Error> {
    let unreadable = |fault: std::io::Error| Error::Unreadable { file: path.to_owned(), reason: fault.to_string() };
    Ok(Manifest::read(&text::decode(&source.read(path, path).map_err(unreadable)?)))
}

pub(crate) fn load(source: &(impl Source + ?Sized), path: &str) -> Result<(Option<Manifest>, Baked), Error> {
    Ok((manifest_of(source, path)?, Baked::load(source, path, LIMITS)?))
}

/// Some of an effect's passes, as an effect of their own.
pub(crate) fn part(baked: &Baked, passes: Range<usize>) -> Result<Baked, Error> {
    let parts = baked.state.passes.get(passes.clone()).zip(baked.passes.get(passes)).filter(|it| !it.0.is_empty());
    let (states, passes) = parts.ok_or_else(|| invalid(&baked.path, "its manifest lists passes that it lacks"))?;
    let state = RenderState { passes: states.to_vec(), ..baked.state.clone() };
    Ok(Baked { path: baked.path.clone(), limits: baked.limits, state, passes: passes.to_vec() })
}

pub(crate) fn invalid(path: &str, reason: &str) -> Error {
    Error::Invalid { file: path.to_owned(), reason: reason.to_owned() }
}

/// The position of `name` among `known`. `what` is the kind of thing that they name.
pub(crate) fn find<'a>(
    what: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, Error> {
    known.clone().position(|candidate| candidate == name).ok_or_else(|| Error::UnknownName {
        what,
        name: name.to_owned(),
        known: known.map(str::to_owned).collect(),
    })
}

pub(crate) fn check_length(name: &str, expected: usize, value: &[f32]) -> Result<(), Error> {
    match value.len() == expected {
        true => Ok(()),
        false => Err(Error::WrongLength { name: name.to_owned(), expected, given: value.len() }),
    }
}
