//! Moving through the text: lines, blanks and comments, and saying where something is.

use super::{Reader, Result};
use crate::{Code, Diagnostic, Span};

/// The column around a document, and at its end.
pub(super) const OUTSIDE: isize = -1;

impl Reader<'_> {
    /// Refuses the characters that YAML forbids, and notes which line breaks there are.
    pub(super) fn check_characters(&mut self) -> Result<()> {
        let is_plain = |byte: u8| (b' '..0x7f).contains(&byte) | (byte == b'\n') | (byte == b'\t');
        // Without an early exit, this runs on whole vectors.
        if self.text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
            return Ok(());
        }
        // Each character that matters here starts with such a byte.
        let is_suspect = |byte: u8| !is_plain(byte) && matches!(byte, ..0x80 | 0xc2 | 0xe2 | 0xef);
        for (at, _) in self.text.bytes().enumerate().filter(|&(_, byte)| is_suspect(byte)) {
            match self.text[at..].chars().next() {
                Some('\r' | '\u{85}' | '\u{2028}' | '\u{2029}') => self.has_other_breaks = true,
                Some(c @ (..'\u{a0}' | '\u{fffe}' | '\u{ffff}')) => {
                    let message = format!("the character U+{:04X} is not allowed", u32::from(c));
                    return Err(self.error_at(at, &message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Zero at the end of the text.
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub(super) fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The length of the line break at `at`, and what it is inside a scalar.
    #[inline]
    fn line_break(&self, at: usize) -> Option<(usize, char)> {
        match self.text.as_bytes().get(at..)? {
            [b'\n', ..] => Some((1, '\n')),
            _ if !self.has_other_breaks => None,
            [b'\r', b'\r', b'\n', ..] if self.is_copied_by_lines => Some((3, '\n')),
            [b'\r', b'\n', ..] | [0xc2, 0x85, ..] => Some((2, '\n')),
            [b'\r', ..] => Some((1, '\n')),
            [0xe2, 0x80, 0xa8, ..] => Some((3, '\u{2028}')),
            [0xe2, 0x80, 0xa9, ..] => Some((3, '\u{2029}')),
            _ => None,
        }
    }

    pub(super) fn is_line_end(&self, at: usize) -> bool {
        at >= self.text.len() || self.line_break(at).is_some()
    }

    pub(super) fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\t') || self.is_line_end(at)
    }

    /// Whether `indicator` stands here by itself.
    pub(super) fn is_at(&self, indicator: u8) -> bool {
        self.byte(self.at) == indicator && self.is_blank(self.at + 1)
    }

    pub(super) fn is_at_marker(&self, marker: &str) -> bool {
        self.at == self.line_start
            && self.rest().starts_with(marker.as_bytes())
            && self.is_blank(self.at + marker.len())
    }

    pub(super) fn is_at_directive(&self) -> bool {
        self.is_at_marker("%YAML") || self.is_at_marker("%TAG")
    }

    /// Whether the document ends here.
    pub(super) fn is_at_end(&self) -> bool {
        match self.byte(self.at) {
            0 => true,
            b'-' => self.is_at_marker("---"),
            b'.' => self.is_at_marker("..."),
            b'%' => self.is_at_directive(),
            _ => false,
        }
    }

    pub(super) fn starts_line(&self) -> bool {
        self.at == self.line_start + self.indent
    }

    pub(super) fn column(&self) -> isize {
        if self.is_at_end() { OUTSIDE } else { (self.at - self.line_start) as isize }
    }

    /// The offset of the next `a` or `b` on this line, or of the line's end.
    pub(super) fn find_in_line(&self, a: u8, b: u8) -> usize {
        let found = if self.has_other_breaks {
            let is_found = |&at: &usize| [a, b].contains(&self.byte(at)) || self.is_line_end(at);
            (self.at..self.text.len()).find(is_found)
        } else {
            memchr::memchr3(b'\n', a, b, self.rest()).map(|length| self.at + length)
        };
        found.unwrap_or(self.text.len())
    }

    pub(super) fn line_end(&self) -> usize {
        self.find_in_line(b'\n', b'\n')
    }

    pub(super) fn begin_line(&mut self) {
        self.line_start = self.at;
        while self.rest().starts_with(b"        ") {
            self.at += 8;
        }
        self.at += self.rest().iter().take_while(|&&byte| byte == b' ').count();
        self.indent = self.at - self.line_start;
    }

    /// At a line break, passes it and the next line's indentation, and gives the break.
    pub(super) fn next_line(&mut self) -> Option<char> {
        let is_implied =
            || self.is_copied_by_lines && self.at == self.text.len() && self.at > self.line_start;
        let (length, line_break) = self.line_break(self.at).or_else(|| is_implied().then_some((0, '\n')))?;
        self.at += length;
        self.begin_line();
        Some(line_break)
    }

    pub(super) fn skip_blanks(&mut self) {
        while matches!(self.byte(self.at), b' ' | b'\t') {
            self.at += 1;
        }
    }

    /// Skips blanks and a comment, and tells whether that ends the line.
    pub(super) fn ends_line(&mut self) -> bool {
        self.skip_blanks();
        if self.byte(self.at) == b'#' {
            self.comments.iter_mut().for_each(|comments| comments.push(self.at));
            self.at = self.line_end();
        }
        self.is_line_end(self.at)
    }

    /// Skips to what comes next, on any line.
    pub(super) fn skip(&mut self) {
        while self.ends_line() && self.next_line().is_some() {}
    }

    /// The same outside brackets, where indentation has a meaning.
    pub(super) fn skip_in_block(&mut self) -> Result<()> {
        self.skip();
        let after_spaces = self.line_start + self.indent;
        let is_first = || self.text[after_spaces..self.at].bytes().all(|byte| matches!(byte, b' ' | b'\t'));
        let is_in_brackets = || self.depth == 0 && matches!(self.byte(self.at), b'{' | b'[');
        if self.byte(after_spaces) == b'\t' && self.at < self.text.len() && is_first() && !is_in_brackets() {
            return Err(self.tab_error());
        }
        Ok(())
    }

    pub(super) fn tab_error(&self) -> Diagnostic {
        self.error_at(self.line_start + self.indent, "this line is indented with a tab")
            .with_help("YAML allows only spaces")
    }

    pub(super) fn span(&self, start: usize, end: usize) -> Span {
        let base = self.origin.start as usize;
        if self.origin.is_none() { Span::NONE } else { Span::new(self.origin.file, base + start, base + end) }
    }

    pub(super) fn error(&self, message: &str) -> Diagnostic {
        self.error_at(self.at, message)
    }

    /// No message repeats the text, which may be a secret.
    #[cold]
    pub(super) fn error_at(&self, at: usize, message: &str) -> Diagnostic {
        if self.origin.is_none() {
            let line = 1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..at]).count();
            return Diagnostic::error(Code::YamlSyntax, format!("line {line}: {message}"));
        }
        Diagnostic::error(Code::YamlSyntax, format!("invalid YAML: {message}")).at(self.span(at, at))
    }

    /// An error about a value that has been read.
    pub(super) fn error_about(&self, span: Span, message: &str) -> Diagnostic {
        let at = if span.is_none() { self.at } else { (span.start - self.origin.start) as usize };
        self.error_at(at, message)
    }
}
