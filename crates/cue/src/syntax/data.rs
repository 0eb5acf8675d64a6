//! Reads a value that is plain data straight from its text, without a syntax tree.
//!
//! `{kind: "A", spec: ports: [80]}` refers to nothing and declares no field twice, so evaluating it could only
//! give the same data back. At anything else, including a mistake, this reader gives up, and the parser takes
//! over. So it need not know all of CUE, nor word any error.

use cuechart_data::limits::NESTING;
use cuechart_data::{Entry, Map, Node, SourceFile, Span, Str, Value, share};

use super::ast::ExprKind;
use super::parser::Parser;

/// The value at `span`, with the positions that the parser would give, if it is plain data.
pub(crate) fn read_data(source: &SourceFile, span: Span) -> Option<Node> {
    let text = &source.text[..span.end as usize];
    let mut reader =
        Reader { source, text, at: span.start as usize, entries: Vec::new(), buffer: String::new() };
    reader.value(NESTING.get()).filter(|_| reader.at == text.len())
}

struct Reader<'t> {
    source: &'t SourceFile,
    text: &'t str,
    at: usize,
    /// The fields of the structs that are open.
    entries: Vec<Entry>,
    buffer: String,
}

impl<'t> Reader<'t> {
    fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        self.at += self.text.as_bytes()[start..].iter().take_while(|&&byte| wanted(byte)).count();
        &self.text[start..self.at]
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == byte;
        self.at += usize::from(found);
        found
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.source.id, start, self.at)
    }

    /// Skips white space and comments, and tells whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mut has_break = false;
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            if self.eat(b'\n') {
                has_break = true;
            } else if self.text.as_bytes()[self.at..].starts_with(b"//") {
                self.take_while(|byte| byte != b'\n');
            } else {
                return has_break;
            }
        }
    }

    /// The value of a field, which may be a further field: `a: b: 1`.
    fn value(&mut self, room: usize) -> Option<Node> {
        let (start, room) = (self.at, room.checked_sub(1)?);
        let value = match self.byte() {
            b'{' => self.structure(room)?,
            b'[' => self.list(room)?,
            b'0'..=b'9' | b'-' => self.number()?,
            b'"' | b'#' => {
                let text = self.string()?;
                if self.byte() == b':' && self.is_label(start) {
                    return self.shorthand(text, start, room);
                }
                Value::String(text)
            }
            _ => match (self.word()?, self.byte()) {
                (word, b':') => return self.shorthand(word.into(), start, room),
                ("null", _) => Value::Null,
                (word, _) => Value::Bool(word.parse().ok()?),
            },
        };
        Some(Node { value, span: self.span_from(start) })
    }

    fn is_label(&self, start: usize) -> bool {
        self.text.as_bytes()[start] == b'"' && !self.text[start..].starts_with("\"\"\"")
    }

    fn shorthand(&mut self, key: Str, start: usize, room: usize) -> Option<Node> {
        let mut map = Map::with_capacity(1);
        map.insert_entry(self.field(key, start, room)?);
        Some(Node::new(map, self.span_from(start)))
    }

    /// The rest of a field whose label has been read.
    fn field(&mut self, key: Str, start: usize, room: usize) -> Option<Entry> {
        let key_span = self.span_from(start);
        self.eat(b':').then(|| self.skip_blanks())?;
        Some(Entry { key, key_span, node: self.value(room)? })
    }

    /// An identifier that is neither hidden nor a definition.
    fn word(&mut self) -> Option<&'t str> {
        self.byte()
            .is_ascii_alphabetic()
            .then(|| self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    }

    fn structure(&mut self, room: usize) -> Option<Value> {
        let first = self.entries.len();
        self.at += 1;
        self.skip_blanks();
        while !self.eat(b'}') {
            let start = self.at;
            let key = if self.byte() == b'"' && self.is_label(start) {
                self.string()?
            } else {
                self.word()?.into()
            };
            let entry = crate::with_stack(|| self.field(key, start, room))?;
            self.entries.push(entry);
            let has_break = self.skip_blanks();
            if self.eat(b',') {
                self.skip_blanks();
            } else if !has_break && self.byte() != b'}' {
                return None;
            }
        }
        let mut map = Map::with_capacity(self.entries.len() - first);
        let is_unique = self.entries.drain(first..).all(|entry| map.insert_entry(entry).is_none());
        is_unique.then(|| map.into())
    }

    fn list(&mut self, room: usize) -> Option<Value> {
        let mut items = Vec::new();
        self.at += 1;
        self.skip_blanks();
        while !self.eat(b']') {
            let first = self.byte();
            let item = crate::with_stack(|| self.value(room))?;
            self.skip_blanks();
            let is_field = first != b'{' && item.as_map().is_some();
            if is_field || !(self.eat(b',') || self.byte() == b']') {
                return None;
            }
            items.push(item);
            self.skip_blanks();
        }
        Some(items.into())
    }

    /// Only integers that fit 64 bits: CUE keeps more of any other number than plain data does.
    fn number(&mut self) -> Option<Value> {
        let text = self.take_while(|byte| byte.is_ascii_digit() || byte == b'-');
        (text == "0" || !text.trim_start_matches('-').starts_with('0'))
            .then_some(Value::Int(text.parse().ok()?))
    }

    fn string(&mut self) -> Option<Str> {
        let rest = &self.text[self.at..];
        if let Some(lines) = rest.strip_prefix("\"\"\"\n") {
            if let Some((text, length)) = self.lines(lines) {
                self.at += 4 + length;
                return Some(text);
            }
        } else if let Some(line) = rest.strip_prefix('"').filter(|line| !line.starts_with("\"\"")) {
            let end = memchr::memchr3(b'"', b'\\', b'\n', line.as_bytes())?;
            if line.as_bytes()[end] == b'"' {
                self.at += end + 2;
                return Some(share(&line[..end]));
            }
        }
        // Escapes and guards are rare enough to be left to the parser.
        let literal = Parser::literal_at(self.source, self.at..self.text.len())?;
        self.at = literal.span.end as usize;
        if let ExprKind::String(text) = literal.kind { Some(text) } else { None }
    }

    /// A string in triple quotes that has no escapes, and its length up to the closing quotes' end.
    fn lines(&mut self, rest: &str) -> Option<(Str, usize)> {
        let end = memchr::memchr_iter(b'"', rest.as_bytes()).find(|&at| rest[at..].starts_with("\"\"\""))?;
        let (body, margin) = rest[..end].rsplit_once('\n')?;
        if memchr::memchr2(b'\\', b'\r', body.as_bytes()).is_some()
            || margin.bytes().any(|byte| byte != b'\t')
        {
            return None;
        }
        self.buffer.clear();
        let mut start = 0;
        for next in memchr::memchr_iter(b'\n', body.as_bytes()).map(|at| at + 1).chain([body.len()]) {
            let line = &body[std::mem::replace(&mut start, next)..next];
            self.buffer.push_str(if matches!(line, "\n" | "") { line } else { line.strip_prefix(margin)? });
        }
        Some((share(&self.buffer), end + 3))
    }
}
