//! The engine's options as a project's CMake files set them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fofx_format::Span;

use super::reader::{ConfigFile, Reader};

const CACHE_FILE: &str = "CMakeCache.txt";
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
    let mut found = None;
    for command in words(lists).split(|word| *word == ")") {
        let [function, "(", arguments @ ..] = command else { continue };
        if function.eq_ignore_ascii_case("SetOptionValues")
            || (found.is_none() && function.eq_ignore_ascii_case("SetOption"))
        {
            let pair = arguments.as_chunks().0.iter().rfind(|[key, _]| unquoted(key) == name);
            found = pair.map(|pair| unquoted(pair[1])).or(found);
        }
    }
    Some(Span::of(found?, lists))
}

/// Command names, parentheses and arguments, without comments.
fn words(lists: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = lists.trim_start();
    while !rest.is_empty() {
        if let Some(comment) = rest.strip_prefix('#') {
            rest = &comment[bracket_len(comment).or_else(|| comment.find('\n')).unwrap_or(comment.len())..];
        } else {
            let len =
                if rest.starts_with(['(', ')']) { 1 } else { bracket_len(rest).unwrap_or_else(|| word_len(rest)) };
            words.push(&rest[..len]);
            rest = &rest[len..];
        }
        rest = rest.trim_start();
    }
    words
}

/// Of the `[[...]]` that starts `text`. It may have any number of `=` between the brackets, the same at both ends.
fn bracket_len(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|byte| *byte == b'=').count();
    let inside = text[1 + level..].strip_prefix('[')?;
    let closing = format!("]{}]", "=".repeat(level));
    Some(inside.find(&closing).map_or(text.len(), |at| at + 2 * closing.len()))
}

/// Of the word that starts `text`. Any part of it may be in quotes, as in `-DNAME="a b"`.
fn word_len(text: &str) -> usize {
    let (mut chars, mut is_quoted) = (text.char_indices(), false);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && (c.is_whitespace() || "()#".contains(c)) => return at,
            _ => {}
        }
    }
    text.len()
}

fn unquoted(word: &str) -> &str {
    word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(word)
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

    #[test]
    fn no_other_command_hides_the_options_after_it() {
        for other in [
            r#"string(REPLACE "\\" "/" DIR ${DIR})"#,
            r#"add_compile_options(-DNAME="a b ")"#,
            r#"set(QUOTE \")"#,
            r#"set(OPEN "(" CLOSE ")")"#,
            r#"message([=[ ]] " SetOption(A 1) ]=])"#,
            "#[==[\n]]\nSetOption(A 1)\n]==]",
            "if((X OR Y) AND Z)",
        ] {
            let text = format!("{other}\nSetOption(A 2)\nmessage(\"done\")");
            assert_eq!(listed(&text, "A").map(|span| &text[span.range()]), Some("2"), "{other}");
        }
    }
}
