//! Just enough of a GLSL lexer to find a name outside comments.

/// The words, numbers and single punctuation marks of `glsl`, as slices of it.
pub fn tokens(glsl: &str) -> impl Iterator<Item = &str> {
    let mut rest = glsl;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            if let Some(comment) = rest.strip_prefix("//") {
                rest = comment.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some(comment) = rest.strip_prefix("/*") {
                rest = comment.split_once("*/").map_or("", |(_, after)| after);
            } else {
                let word_len = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
                let (token, after) = rest.split_at(word_len.max(rest.chars().next()?.len_utf8()));
                rest = after;
                return Some(token);
            }
        }
    })
}

pub fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| !c.is_ascii_digit()) && token.chars().all(is_word_char)
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_hold_no_tokens() {
        let found: Vec<_> = tokens("a_1/b // c\n/* d\n*/ 2.5é /* e").collect();
        assert_eq!(found, ["a_1", "/", "b", "2", ".", "5", "é"]);
    }
}
