//! Tokens, one at a time. The parser reads the inside of strings itself, as they nest expressions.

use super::ast::BinaryOp;
use super::quote::is_letter;

const IS_IN_WORD: [bool; 256] = byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

/// A table that tells with one look whether a byte is among `members`.
pub(super) const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [first, rest @ ..] = members {
        set[*first as usize] = true;
        members = rest;
    }
    set
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Ident,
    Number,
    /// The start of a string or bytes literal; nothing of it has been consumed.
    Quote,
    Attribute,
    Bottom,
    Op(BinaryOp),
    /// One of `( ) [ ] { } : ? ! = . ,`.
    Mark(u8),
    Ellipsis,
    /// The end of a line, where it stands for a comma.
    Newline,
    End,
    Invalid(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// Line breaks since the last token or comment.
    pub breaks: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Comment<'t> {
    pub text: &'t str,
    /// Line breaks since the last token or comment.
    pub breaks: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    pub text: &'t str,
    pub at: usize,
    /// Whether a line break here ends a declaration.
    pub can_end: bool,
}

impl<'t> Lexer<'t> {
    pub fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(self.at + offset).copied().unwrap_or(0)
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    pub fn next(&mut self, comments: &mut Vec<Comment<'t>>) -> Token {
        let mut breaks = 0;
        loop {
            match self.byte(0) {
                b' ' | b'\t' | b'\r' => self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')),
                b'\n' if self.can_end => {
                    self.can_end = false;
                    // A comma or a colon on the next line continues the declaration.
                    if !self.rest().trim_ascii_start().starts_with([',', ':']) {
                        return Token { kind: Kind::Newline, start: self.at, end: self.at, breaks };
                    }
                }
                b'\n' => {
                    breaks += 1;
                    self.at += 1;
                }
                b'/' if self.byte(1) == b'/' => {
                    let rest = self.rest();
                    let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
                    comments.push(Comment { text: line[2..].trim_end(), breaks });
                    breaks = 0;
                    self.at += line.len();
                }
                _ => break,
            }
        }
        let start = self.at;
        let kind = self.scan();
        self.can_end =
            !matches!(kind, Kind::Op(_) | Kind::Mark(b'(' | b'[' | b'{' | b':' | b'!' | b'=' | b'.' | b','));
        Token { kind, start, end: self.at, breaks }
    }

    fn scan(&mut self) -> Kind {
        use BinaryOp::*;
        let (kind, length) = match (self.byte(0), self.byte(1)) {
            _ if self.at >= self.text.len() => (Kind::End, 0),
            (b'_', b'|') if self.byte(2) == b'_' => (Kind::Bottom, 3),
            (b'"' | b'\'', _) => (Kind::Quote, 0),
            (b'#', _) if self.rest().trim_start_matches('#').starts_with(['"', '\'']) => (Kind::Quote, 0),
            (b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'#' | 0x80.., _) => return self.ident(),
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => return self.number(),
            (b'@', _) => return self.attribute(),
            (b'.', b'.') if self.byte(2) == b'.' => (Kind::Ellipsis, 3),
            (b'|', b'|') => (Kind::Op(Or), 2),
            (b'&', b'&') => (Kind::Op(And), 2),
            (b'=', b'=') => (Kind::Op(Equal), 2),
            (b'=', b'~') => (Kind::Op(Match), 2),
            (b'!', b'=') => (Kind::Op(NotEqual), 2),
            (b'!', b'~') => (Kind::Op(NotMatch), 2),
            (b'<', b'=') => (Kind::Op(LessEqual), 2),
            (b'>', b'=') => (Kind::Op(GreaterEqual), 2),
            (b'|', _) => (Kind::Op(Disjoin), 1),
            (b'&', _) => (Kind::Op(Unify), 1),
            (b'<', _) => (Kind::Op(Less), 1),
            (b'>', _) => (Kind::Op(Greater), 1),
            (b'+', _) => (Kind::Op(Add), 1),
            (b'-', _) => (Kind::Op(Subtract), 1),
            (b'*', _) => (Kind::Op(Multiply), 1),
            (b'/', b'*') => (Kind::Invalid("comments start with //; there is no /* */"), 2),
            (b'/', _) => (Kind::Op(Divide), 1),
            (
                mark @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b':' | b'?' | b'!' | b'=' | b'.' | b','),
                _,
            ) => (Kind::Mark(mark), 1),
            _ => (Kind::Invalid("this character cannot stand outside a string"), 1),
        };
        self.at += length;
        kind
    }

    fn ident(&mut self) -> Kind {
        let start = self.at;
        if self.byte(0) == b'#' {
            self.at += 1;
        } else if self.byte(0) == b'_' && self.byte(1) == b'#' {
            self.at += 2;
        }
        loop {
            self.skip_while(|byte| IS_IN_WORD[usize::from(byte)]);
            match self.byte(0) {
                b'$' => self.at += 1,
                0x80.. => {
                    let c = self.rest().chars().next().unwrap_or_default();
                    if is_letter(c) || (c.is_numeric() && self.at > start) {
                        self.at += c.len_utf8();
                    } else if self.at == start {
                        self.at += c.len_utf8();
                        return Kind::Invalid("this character cannot stand outside a string");
                    } else {
                        return Kind::Ident;
                    }
                }
                _ => return Kind::Ident,
            }
        }
    }

    fn digits(&mut self, radix: u32) -> bool {
        let start = self.at;
        while (self.byte(0) as char).is_digit(radix) || self.byte(0) == b'_' {
            self.at += 1;
        }
        let digits = &self.text[start..self.at];
        !digits.is_empty() && !digits.ends_with('_') && !digits.contains("__")
    }

    fn number(&mut self) -> Kind {
        let radix = match (self.byte(0), self.byte(1)) {
            (b'0', b'x' | b'X') => 16,
            (b'0', b'o') => 8,
            (b'0', b'b') => 2,
            _ => 10,
        };
        let start = self.at;
        let mut valid;
        if radix == 10 {
            valid = self.byte(0) == b'.' || self.digits(10);
            let mut whole = true;
            if self.byte(0) == b'.' && self.byte(1) != b'.' {
                self.at += 1;
                whole = false;
                valid &= !self.byte(0).is_ascii_digit() || self.digits(10);
            }
            match self.byte(0) {
                b'e' | b'E' => {
                    self.at += if matches!(self.byte(1), b'+' | b'-') { 2 } else { 1 };
                    valid &= self.digits(10);
                }
                b'K' | b'M' | b'G' | b'T' | b'P' => self.at += if self.byte(1) == b'i' { 2 } else { 1 },
                _ if whole && self.at - start > 1 && self.text[start..].starts_with('0') => {
                    return Kind::Invalid("an integer cannot start with 0; octal is written 0o755");
                }
                _ => {}
            }
        } else {
            self.at += 2;
            valid = self.digits(radix);
        }
        if valid { Kind::Number } else { Kind::Invalid("malformed number") }
    }

    fn attribute(&mut self) -> Kind {
        self.at += 1;
        self.ident();
        if self.byte(0) != b'(' {
            return Kind::Invalid("an attribute is written @name(...)");
        }
        let (mut depth, mut quote) = (0, None);
        let mut characters = self.rest().char_indices();
        while let Some((offset, c)) = characters.next() {
            match (quote, c) {
                (Some(_), '\\') => drop(characters.next()),
                (Some(open), _) if c == open => quote = None,
                (Some(_), _) => {}
                (None, '"' | '\'') => quote = Some(c),
                (None, '(') => depth += 1,
                (None, ')') if depth == 1 => {
                    self.at += offset + 1;
                    return Kind::Attribute;
                }
                (None, ')') => depth -= 1,
                _ => {}
            }
        }
        Kind::Invalid("this attribute is never closed")
    }
}
