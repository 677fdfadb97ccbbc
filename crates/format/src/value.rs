//! The engine's conversions from a key's text to a value.

const MAX_NUMBER_LEN: usize = 80;

/// The integer that the engine reads, or `None` where its parser fails and it silently uses 0.
pub fn integer(text: &str) -> Option<i32> {
    if let Some(truth) = true_or_false(text) {
        return Some(truth.into());
    }
    if text.len() > MAX_NUMBER_LEN {
        return None;
    }
    let (negative, magnitude) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let hex = magnitude.strip_prefix("0x").or_else(|| magnitude.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((magnitude, 10), |digits| (digits, 16));
    if digits.starts_with(['+', '-']) {
        return None;
    }
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        let unsigned = u64::from_str_radix(digits, radix).unwrap_or(u64::MAX);
        // The engine reads into an unsigned 64-bit integer and reinterprets it, so huge values turn negative.
        let wide = if negative { 0i64.saturating_sub_unsigned(unsigned) } else { unsigned.cast_signed() };
        return Some(wide.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    }
    let float: f64 = text.strip_suffix('f').unwrap_or(text).parse().ok()?;
    float.is_finite().then_some(float as i32)
}

/// The boolean that the engine reads, or `None` where its parser fails and it silently uses false.
pub fn boolean(text: &str) -> Option<bool> {
    integer(text).map(|number| number != 0)
}

/// Splits a list as the engine does: at spaces only, so a lone tab separates nothing.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').map(|word| word.trim_matches(['\t', '\r', '\n'])).filter(|word| !word.is_empty())
}

fn true_or_false(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(name, truth)| text.eq_ignore_ascii_case(name).then_some(truth))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_follow_the_engine() {
        for text in ["2x", "two", "+2", "\"2\"", "2 // note", "", "--2", "0x", "0x-2", "inf", "nan", "0x1.8"] {
            assert_eq!(integer(text), None, "{text}");
        }
        for text in ["2.0", "2.9", "2f", "0x2", "02"] {
            assert_eq!(integer(text), Some(2), "{text}");
        }
        let others = ["1e1", "TRUE", "false", "99999999999", "-0x10", "-1.5", "99999999999999999999"].map(integer);
        assert_eq!(others, [10, 1, 0, i32::MAX, -16, -1, -1].map(Some));
    }

    #[test]
    fn booleans_follow_the_integer_rule() {
        assert_eq!(["yes", "0.5", "-1", "True"].map(boolean), [None, Some(false), Some(true), Some(true)]);
    }

    #[test]
    fn a_lone_tab_does_not_split() {
        assert_eq!(words("One\tOne  Zero \tMax").collect::<Vec<_>>(), ["One\tOne", "Zero", "Max"]);
    }
}
