//! Between offsets in a text and the protocol's positions, which count lines and UTF-16 units.

use std::ops::Range;

use serde_json::{Value, json};

pub fn range(text: &str, range: &Range<usize>) -> Value {
    let position = |offset: usize| {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or(before);
        json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
    };
    json!({"start": position(range.start), "end": position(range.end)})
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(text: &str, position: &Value) -> Option<usize> {
    let (line, mut units) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let within = text[start..].lines().next().unwrap_or("").chars().take_while(|character| {
        units.checked_sub(character.len_utf16()).inspect(|left| units = *left).is_some()
    });
    Some(start + within.map(char::len_utf8).sum::<usize>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units() {
        let text = "a: 1\r\n😀é: x\n";
        let at = text.find('x').unwrap();
        let position = json!({"line": 1, "character": 5});
        assert_eq!((&range(text, &(at..at))["start"], offset(text, &position)), (&position, Some(at)));
        assert_eq!(offset(text, &json!({"line": 0, "character": 99})), Some(4));
        assert_eq!(offset(text, &json!({"line": 9, "character": 0})), Some(text.len()));
    }
}
