//! Finds where a large value ends without parsing it, so that it can be parsed when it is needed.

use super::lexer::byte_set;

const MATTERS_IN_BRACKETS: [bool; 256] = byte_set(b"{[()]}\"'/");
const MATTERS_OUTSIDE: [bool; 256] = byte_set(b"{[()]}\"'/\n,@");

/// The length of the value that `text` starts with, if it has `least` bytes, ends its line with a closing
/// bracket, and has neither attributes nor neighbours on that line.
pub(super) fn large_value(text: &str, least: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let end = skim(bytes, 0, 0)?;
    let length = bytes[..end].trim_ascii_end().len();
    let continues = matches!(bytes[end..].trim_ascii_start().first(), Some(b',' | b':'));
    (length >= least && matches!(bytes[..length].last(), Some(b'}' | b']')) && !continues).then_some(length)
}

/// Skips to the end of the line outside all brackets or, inside `holes` interpolations, of the hole.
fn skim(bytes: &[u8], mut at: usize, holes: usize) -> Option<usize> {
    let mut depth = usize::from(holes > 0);
    loop {
        let matters = if depth == 0 { &MATTERS_OUTSIDE } else { &MATTERS_IN_BRACKETS };
        at += bytes[at..].iter().position(|&byte| matters[usize::from(byte)])?;
        match bytes[at] {
            b'{' | b'[' | b'(' => depth += 1,
            b')' if holes > 0 && depth == 1 => return Some(at),
            b'}' | b']' | b')' => depth = depth.checked_sub(1)?,
            b'"' | b'\'' => at = string_end(bytes, at, holes)?,
            b'/' if bytes.get(at + 1) != Some(&b'/') => {}
            b'/' if depth > 0 => at += memchr::memchr(b'\n', &bytes[at..])?,
            b'\n' => return Some(at),
            _ => return None,
        }
        at += 1;
    }
}

/// The offset of the last byte of the literal whose first quote is at `start`.
fn string_end(bytes: &[u8], start: usize, holes: usize) -> Option<usize> {
    let quote = bytes[start];
    let hashes = &bytes[start - bytes[..start].iter().rev().take_while(|&&byte| byte == b'#').count()..start];
    let is_triple =
        bytes[start..].starts_with(&[quote; 3]) && matches!(bytes.get(start + 3), Some(b'\n' | b'\r'));
    let quotes = &bytes[start..start + if is_triple { 3 } else { 1 }];
    let mut at = start + quotes.len();
    loop {
        at += memchr::memchr2(quote, b'\\', bytes.get(at..)?)?;
        let starts_line =
            || bytes[..at].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'\n');
        if bytes[at] == b'\\' && bytes[at + 1..].starts_with(hashes) {
            at += 1 + hashes.len();
            if bytes.get(at) == Some(&b'(') {
                at = skim(bytes, at + 1, Some(holes + 1).filter(|&holes| holes < 32)?)?;
            }
        } else if bytes[at..].strip_prefix(quotes).is_some_and(|rest| rest.starts_with(hashes))
            && (!is_triple || starts_line())
        {
            return Some(at + quotes.len() + hashes.len() - 1);
        }
        at += 1;
    }
}
