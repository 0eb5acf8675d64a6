//! Names and text as CUE spells them.

use std::fmt::Write;

const KEYWORDS: [&str; 9] = ["null", "true", "false", "for", "in", "if", "let", "import", "package"];

pub(super) fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == '_' || c == '$'
}

/// Whether `name` can be written as a reference, including `#Name` and `_name`.
pub fn is_identifier(name: &str) -> bool {
    let rest = name.strip_prefix("_#").or_else(|| name.strip_prefix('#')).unwrap_or(name);
    rest.starts_with(is_letter)
        && rest.chars().all(|c| is_letter(c) || c.is_ascii_digit())
        && !KEYWORDS.contains(&name)
}

/// Whether the regular field `key` can be declared without quotes.
pub fn is_plain_label(key: &str) -> bool {
    is_identifier(key) && !key.starts_with(['_', '#'])
}

/// `text` as a string literal on one line.
pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    text.chars().for_each(|c| escape(&mut out, c, '"', ""));
    out + "\""
}

/// `bytes` as a literal on one line.
pub fn quote_bytes(bytes: &[u8]) -> String {
    let mut out = String::from('\'');
    for chunk in bytes.utf8_chunks() {
        chunk.valid().chars().for_each(|c| escape(&mut out, c, '\'', ""));
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out + "'"
}

/// Writes one character of a literal that is delimited by `quote` and `hashes`.
pub(super) fn escape(out: &mut String, c: char, quote: char, hashes: &str) {
    let letter = match c {
        '\n' => 'n',
        '\r' => 'r',
        '\t' => 't',
        '\x07' => 'a',
        '\x08' => 'b',
        '\x0b' => 'v',
        '\x0c' => 'f',
        _ if (c == '\\' || c == quote) && hashes.is_empty() => c,
        _ if c.is_ascii_control() && quote == '\'' => {
            let _ = write!(out, "\\{hashes}x{:02x}", c as u32);
            return;
        }
        _ if c.is_control() || matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}') => {
            let _ = write!(out, "\\{hashes}u{:04x}", c as u32);
            return;
        }
        _ => return out.push(c),
    };
    out.push('\\');
    out.push_str(hashes);
    out.push(letter);
}
