//! The engine's options as a project's CMake files set them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fofx_format::Span;

use super::reader::{ConfigFile, Reader};

pub const CACHE_FILE: &str = "CMakeCache.txt";
/// Deep enough for `out/build/<preset>`.
const MAX_BUILD_DEPTH: usize = 3;

/// The newest cache of an engine build: in the project's folder, or under one that is named like a build folder.
pub fn find_cache(reader: &mut Reader) -> Result<Option<ConfigFile>> {
    let mut caches: Vec<PathBuf> = Vec::new();
    let mut folders = vec![(reader.root.to_owned(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        let cache = folder.join(CACHE_FILE);
        let has_cache = reader.resolve(&cache).is_ok();
        caches.extend(has_cache.then_some(cache));
        if depth == 0 || (!has_cache && depth < MAX_BUILD_DEPTH) {
            let inner =
                reader.list(&folder).into_iter().filter(|path| (depth > 0 || is_build_folder(path)) && path.is_dir());
            folders.extend(inner.map(|path| (path, depth + 1)));
        }
    }
    caches.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok()));
    for path in caches {
        if let Some(file) = reader.read(&path)?.filter(|file| file.text.lines().any(|line| line.starts_with("FO_"))) {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn is_build_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.contains("build") || name == "out"
}

/// The value of a `NAME:TYPE=value` line.
pub fn cached(cache: &str, name: &str) -> Option<Span> {
    let value = cache.lines().find_map(|line| {
        let (key, value) = line.split_once('=')?;
        (key.split(':').next()?.trim() == name).then_some(value.trim())
    })?;
    Some(Span::of(value, cache))
}

/// The value that `SetOptionValues(NAME value ...)` or `SetOption(NAME value)` gives. The second sets only what is unset.
pub fn listed(lists: &str, name: &str) -> Option<Span> {
    let words = words(lists);
    let mut found = None;
    for (at, command) in words.windows(2).enumerate().filter(|(_, pair)| pair[1] == "(").map(|(at, pair)| (at, pair[0]))
    {
        if command.eq_ignore_ascii_case("SetOptionValues")
            || (found.is_none() && command.eq_ignore_ascii_case("SetOption"))
        {
            let arguments = words[at + 2..].split(|word| *word == ")").next()?;
            found = arguments.chunks_exact(2).rfind(|pair| pair[0] == name).map(|pair| pair[1]).or(found);
        }
    }
    Some(Span::of(found?, lists))
}

/// Command names, parentheses and arguments, without comments or quotes.
fn words(lists: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = lists.trim_start();
    while let Some(first) = rest.chars().next() {
        let after = |end: &str| rest.split_once(end).map_or("", |(_, after)| after);
        let (word, next) = match first {
            '#' if rest.starts_with("#[[") => (None, after("]]")),
            '#' => (None, after("\n")),
            '(' | ')' => (Some(&rest[..1]), &rest[1..]),
            '"' => {
                let mut escaped = false;
                let closing = rest[1..].find(|c| !std::mem::replace(&mut escaped, c == '\\') && c == '"');
                closing.map_or((None, ""), |at| (Some(&rest[1..=at]), &rest[at + 2..]))
            }
            _ => {
                let (word, next) =
                    rest.split_at(rest.find(|c: char| c.is_whitespace() || "()#".contains(c)).unwrap_or(rest.len()));
                (Some(word), next)
            }
        };
        words.extend(word);
        rest = next.trim_start();
    }
    words
}

/// CMake's constants for true and false.
pub fn boolean(value: &str) -> Option<bool> {
    match value.to_uppercase().as_str() {
        "ON" | "YES" | "TRUE" | "Y" => Some(true),
        "OFF" | "NO" | "FALSE" | "N" => Some(false),
        number => number.parse::<i64>().ok().map(|number| number != 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_quotes_hide_nothing_and_set_nothing() {
        let text = "# SetOption(A 1)\n#[[\nSetOption(A 2)\n]]\nmessage(\"\\\" SetOption(A 3)\")\nsetoption (A \"4\")\nSetOption(A 5)\n\
                    SetOption(B 1)\nSetOptionValues(\r\n  N \"\" # B 6\r\n  B 7)\nSetOption(C";
        let value = |name| listed(text, name).map(|span| &text[span.range()]);
        assert_eq!([value("A"), value("B"), value("N"), value("C")], [Some("4"), Some("7"), Some(""), None]);
    }
}
