//! The engine's resource patterns: `*` and `?` stop at `/`, `**` crosses it, and `**/` may match no folder.
//!
//! Glob libraries differ on `**` inside a name, and give `[` and `{` a meaning.

pub fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, path) = (pattern.replace('\\', "/"), path.as_bytes());
    // `reached[n]`: the pattern so far can match the first `n` bytes of the path.
    let mut reached = vec![false; path.len() + 1];
    reached[0] = true;
    let mut rest = pattern.as_bytes();
    while let Some(&next) = rest.first() {
        let stars = rest.iter().take_while(|&&byte| byte == b'*').count();
        let whole_folders = stars > 1 && rest.get(stars) == Some(&b'/');
        if whole_folders {
            let first = reached.iter().position(|&it| it).unwrap_or(path.len());
            (first..path.len()).filter(|&at| path[at] == b'/').for_each(|at| reached[at + 1] = true);
        } else if stars > 0 {
            (0..path.len()).for_each(|at| reached[at + 1] |= reached[at] && (stars > 1 || path[at] != b'/'));
        } else {
            let accepts = |byte: u8| if next == b'?' { byte != b'/' } else { byte == next };
            (0..path.len()).rev().for_each(|at| reached[at + 1] = reached[at] && accepts(path[at]));
            reached[0] = false;
        }
        rest = &rest[stars.max(1) + usize::from(whole_folders)..];
    }
    reached[path.len()]
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_cover_the_whole_path_as_in_the_engine() {
        let path = "Effects/Sub/Foo.fofx";
        for pattern in ["**", "**.fofx", "**/Foo.fofx", "Effects/**/Sub/F??.*", "*/*/*", "Effects\\Sub\\*", "Eff**x"] {
            assert!(matches(pattern, path), "{pattern}");
        }
        for pattern in ["*", "*.fofx", "Effects/*", "**/oo.fofx", "effects/**", "Effects?Sub/*", "**/[F]oo.fofx", ""] {
            assert!(!matches(pattern, path), "{pattern}");
        }
    }
}
