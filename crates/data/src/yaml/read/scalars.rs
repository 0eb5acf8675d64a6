//! The three ways to write a scalar: plain, in quotes, and as a block.

use super::nodes::Item;
use super::{Reader, Result};
use crate::{Node, Span};

/// What becomes of the line breaks at the end of a block.
#[derive(Clone, Copy)]
enum Chomping {
    Strip,
    KeepOne,
    KeepAll,
}

impl<'a> Reader<'a> {
    /// Text without quotes. It goes on while its lines are indented by more than `outer`, or, with
    /// `None`, inside brackets.
    pub(super) fn plain(&mut self, outer: Option<isize>) -> Result<Item> {
        let start = self.at;
        let can_start = match self.byte(start) {
            b'-' | b'?' | b':' => !self.is_blank(start + 1),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'|' | b'>' | b'%' | b'@' | b'`' => false,
            _ => !self.is_line_end(start),
        };
        if !can_start {
            return Err(self.error("a value cannot start with this character, unless it is in quotes"));
        }
        let first = self.plain_line(outer.is_none());
        let mut end = start + first.len();
        self.scratch.clear();
        while self.is_line_end(self.at) {
            self.gather_breaks();
            let is_outside = outer.is_some_and(|outer| self.indent as isize <= outer);
            if is_outside || self.is_at_end() || self.byte(self.at) == b'#' {
                break;
            }
            let (line_start, line) = (self.at, self.plain_line(outer.is_none()));
            if line.is_empty() {
                break;
            }
            if self.scratch.is_empty() {
                self.scratch.push_str(first);
            }
            self.fold();
            self.scratch.push_str(line);
            end = line_start + line.len();
        }
        let text = if self.scratch.is_empty() { first } else { &self.scratch };
        Ok(Item { node: Node::new(text, self.span(start, end)), is_plain: true })
    }

    /// Plain text up to the end of the line, a comment, a key's colon or, in brackets, their marks.
    fn plain_line(&mut self, is_in_brackets: bool) -> &'a str {
        let start = self.at;
        loop {
            if !is_in_brackets {
                self.at = self.find_in_line(b':', b'#');
            }
            match self.byte(self.at) {
                b':' if self.is_blank(self.at + 1) => break,
                b'#' if matches!(self.byte(self.at - 1), b' ' | b'\t') => break,
                b',' | b'[' | b']' | b'{' | b'}' => break,
                _ if self.is_line_end(self.at) => break,
                _ => self.at += 1,
            }
        }
        self.text[start..self.at].trim_ascii_end()
    }

    /// Passes line breaks and blanks, and keeps the breaks.
    fn gather_breaks(&mut self) {
        self.breaks.clear();
        while let Some(line_break) = self.next_line() {
            self.breaks.push(line_break);
            self.skip_blanks();
        }
    }

    /// One line break stands for a space, and the first of several for nothing.
    fn fold(&mut self) {
        self.scratch.push_str(match self.breaks.strip_prefix('\n') {
            Some("") => " ",
            Some(others) => others,
            None => &self.breaks,
        });
    }

    pub(super) fn quoted(&mut self) -> Result<Node> {
        let (start, quote) = (self.at, self.byte(self.at));
        let backslash = if quote == b'"' { b'\\' } else { quote };
        self.at += 1;
        self.scratch.clear();
        loop {
            let from = self.at;
            self.at = self.find_in_line(quote, backslash);
            let (text, is_break) = (&self.text[from..self.at], self.is_line_end(self.at));
            self.scratch.push_str(if is_break { text.trim_ascii_end() } else { text });
            let is_joined = self.byte(self.at) == b'\\' && self.is_line_end(self.at + 1);
            if is_break || is_joined {
                self.at += usize::from(is_joined);
                self.gather_breaks();
                if self.is_at_end() && !self.is_at_directive() {
                    return Err(self.error_at(start, "unclosed quote"));
                }
                if is_joined { self.scratch.extend(self.breaks.chars().skip(1)) } else { self.fold() }
            } else if self.rest().starts_with(b"''") {
                self.scratch.push('\'');
                self.at += 2;
            } else if self.byte(self.at) == b'\\' {
                let found = self.escape().ok_or_else(|| self.error("this escape is not known"))?;
                self.scratch.push(found);
            } else {
                self.at += 1;
                return Ok(Node::new(self.scratch.as_str(), self.span(start, self.at)));
            }
        }
    }

    /// Passes a backslash and what it escapes.
    fn escape(&mut self) -> Option<char> {
        let number = |from: usize, digits: usize| {
            let text = self.text.get(from..from + digits).filter(|text| !text.starts_with('+'))?;
            u32::from_str_radix(text, 16).ok()
        };
        let numbered = |digits: usize| Some((char::from_u32(number(self.at + 2, digits)?)?, 2 + digits));
        // JSON writes a character beyond the first 65,536 as two halves.
        let halves = || {
            let second = self.text.get(self.at + 6..)?.starts_with("\\u").then_some(self.at + 8)?;
            let units = [number(self.at + 2, 4)? as u16, number(second, 4)? as u16];
            Some((char::decode_utf16(units).next()?.ok()?, 12))
        };
        let (found, length) = match self.byte(self.at + 1) {
            b'x' => numbered(2)?,
            b'u' => numbered(4).or_else(halves)?,
            b'U' => numbered(8)?,
            letter => (escaped(letter)?, 2),
        };
        self.at += length;
        Some(found)
    }

    /// `|` or `>` and its lines. One without lines stands at `empty`.
    pub(super) fn block_scalar(&mut self, outer: isize, empty: Span) -> Result<Item> {
        let is_folded = self.byte(self.at) == b'>';
        let (chomping, stated) = self.block_header()?;
        let stated = stated.map(|more| outer.max(0) as usize + more);
        if self.next_line().is_none() {
            return Ok(Item::complete(Node::new("", empty)));
        }
        self.breaks.clear();
        let widest = self.gather_empty_lines(stated.unwrap_or(usize::MAX));
        let indent = stated.unwrap_or(widest.max(outer.max(0) as usize + 1));
        let (start, mut may_fold) = (self.at, false);
        self.scratch.clear();
        while self.indent >= indent && !self.is_line_end(self.line_start + indent) {
            let from = self.line_start + indent;
            let is_text = is_folded && !self.is_blank(from);
            if may_fold && is_text {
                self.fold()
            } else {
                self.scratch.push_str(&self.breaks)
            }
            (self.at, may_fold) = (self.line_end(), is_text);
            self.scratch.push_str(&self.text[from..self.at]);
            self.breaks.clear();
            let Some(line_break) = self.next_line() else { break };
            self.breaks.push(line_break);
            self.gather_empty_lines(indent);
        }
        if self.byte(self.at) == b'\t' {
            return Err(self.tab_error());
        }
        let span = if self.scratch.is_empty() { empty } else { self.span(start, self.at) };
        let kept = match chomping {
            Chomping::KeepAll => usize::MAX,
            Chomping::KeepOne if !self.scratch.is_empty() => 1,
            _ => 0,
        };
        self.scratch.extend(self.breaks.chars().take(kept));
        Ok(Item::complete(Node::new(self.scratch.as_str(), span)))
    }

    /// Passes the line of `|` or `>`, which may also state by how much the block is indented.
    fn block_header(&mut self) -> Result<(Chomping, Option<usize>)> {
        let (mut chomping, mut indent) = (None, None);
        loop {
            self.at += 1;
            match self.byte(self.at) {
                b'+' if chomping.is_none() => chomping = Some(Chomping::KeepAll),
                b'-' if chomping.is_none() => chomping = Some(Chomping::Strip),
                digit @ b'1'..=b'9' if indent.is_none() => indent = Some(usize::from(digit - b'0')),
                _ if self.ends_line() => return Ok((chomping.unwrap_or(Chomping::KeepOne), indent)),
                _ => return Err(self.error("a block's text starts on the line after its `|` or `>`")),
            }
        }
    }

    /// Passes the lines that hold at most `indent` spaces, and keeps their breaks. Gives the widest
    /// indentation among them and the next line.
    fn gather_empty_lines(&mut self, indent: usize) -> usize {
        let mut widest = self.indent;
        while self.indent <= indent
            && let Some(line_break) = self.next_line()
        {
            self.breaks.push(line_break);
            widest = widest.max(self.indent);
        }
        widest
    }
}

fn escaped(letter: u8) -> Option<char> {
    Some(match letter {
        b'"' | b'\'' | b'\\' | b'/' | b' ' | b'\t' => letter.into(),
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'0' => '\0',
        b'a' => '\x07',
        b'b' => '\x08',
        b'v' => '\x0b',
        b'f' => '\x0c',
        b'e' => '\x1b',
        b'N' => '\u{85}',
        b'_' => '\u{a0}',
        b'L' => '\u{2028}',
        b'P' => '\u{2029}',
        _ => return None,
    })
}
