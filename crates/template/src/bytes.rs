//! Bytes that are not UTF-8, carried inside text.
//!
//! A Go string may hold any bytes, and charts rely on that when they pass a keystore through
//! `.Files.Get | b64enc` or `b64dec | sha256sum`. Here each stray byte stands in text as one of the
//! last 128 code points of Unicode's final private-use plane, and is restored wherever bytes count.

use std::borrow::Cow;

const FIRST_STAND_IN: u32 = 0x10_FF00;

fn stray_byte(c: char) -> Option<u8> {
    (c as u32).checked_sub(FIRST_STAND_IN).filter(|&byte| byte >= 0x80).map(|byte| byte as u8)
}

/// Text that [`from_text`] turns back into exactly these bytes.
pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    let stand_in = |&byte: &u8| char::from_u32(FIRST_STAND_IN + u32::from(byte));
    if let Ok(text) = std::str::from_utf8(bytes)
        && !has_stand_ins(text)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len() * 2);
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match stray_byte(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    Cow::Owned(text)
}

/// The bytes that Go would hold for this text.
pub fn from_text(text: &str) -> Cow<'_, [u8]> {
    if !has_stand_ins(text) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

fn has_stand_ins(text: &str) -> bool {
    memchr::memchr(0xF4, text.as_bytes()).is_some() && text.chars().any(|c| stray_byte(c).is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_bytes_survive() {
        let all: Vec<u8> = (0..=255).chain("é\u{10ffff}".bytes()).collect();
        assert_eq!(super::from_text(&super::to_text(&all)), all);
    }
}
