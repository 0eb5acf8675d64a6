//! The `--set` family of flags.

use cuechart_data::limits;
use cuechart_data::{
    Code, Diagnostic, Entry, Map, Node, SourceFile, SourceMap, Span, Step, Str, Value, json,
};
use cuechart_template::bytes;

use crate::UserValues;

const LARGEST_INDEX: usize = 65536;
const LONGEST_PATH: usize = 64;

/// How a flag's values are read. Helm applies the kinds in this order, wherever they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetKind {
    /// `--set-json`.
    Json,
    /// `--set`: integers, booleans and null are recognised.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-file`: each value names a file whose text is wanted.
    File,
    /// `--set-literal`: one pair, with no escapes.
    Literal,
    /// `--set-sensitive`: like `--set-string`, for text that must never be shown.
    Sensitive,
}

impl SetKind {
    /// The flag.
    pub fn flag(self) -> &'static str {
        match self {
            SetKind::Json => "--set-json",
            SetKind::Typed => "--set",
            SetKind::String => "--set-string",
            SetKind::File => "--set-file",
            SetKind::Literal => "--set-literal",
            SetKind::Sensitive => "--set-sensitive",
        }
    }
}

type Result<T> = std::result::Result<T, Diagnostic>;

impl UserValues {
    /// Applies one flag. Its text joins `sources`, so that errors can point into it.
    pub fn set(&mut self, kind: SetKind, text: &str, sources: &SourceMap) -> Result<()> {
        let file = sources.add(kind.flag(), text);
        let mut parser = Parser { file: &file, at: 0, kind };
        if kind == SetKind::Json && text.trim_start().starts_with('{') {
            let span = Span::new(file.id, 0, file.text.len());
            return self.add(json::parse(text).map_err(|error| error.at(span))?.placed(span));
        }
        if kind == SetKind::Typed {
            self.flags.push(file.id);
        }
        while !parser.rest().is_empty() {
            let path = parser.path()?;
            let value = parser.value()?;
            if kind == SetKind::Sensitive {
                let texts = value.as_list().unwrap_or(std::slice::from_ref(&value)).iter();
                self.sensitive.extend(texts.filter_map(|text| text.as_str()).map(String::from));
            }
            assign(&mut self.root, &path, value)?;
        }
        Ok(())
    }
}

struct Parser<'a> {
    file: &'a SourceFile,
    at: usize,
    kind: SetKind,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.file.id, start, self.at)
    }

    fn error(&self, start: usize, message: &str) -> Diagnostic {
        Diagnostic::error(Code::InvalidSet, format!("{}: {message}", self.kind.flag())).at(self.since(start))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn text_until(&mut self, stops: &str) -> String {
        let mut text = String::new();
        let mut chars = self.rest().chars();
        while let Some(c) = chars.next().filter(|&c| !stops.contains(c)) {
            text.extend(if c == '\\' && self.kind != SetKind::Literal { chars.next() } else { Some(c) });
            self.at = self.file.text.len() - chars.as_str().len();
        }
        text
    }

    /// Reads up to and including the `=`.
    fn path(&mut self) -> Result<Vec<(Step, Span)>> {
        let first = self.at;
        let mut path = Vec::new();
        loop {
            let start = self.at;
            let step = if self.eat("[\"") {
                let key = self.text_until("\"");
                if !self.eat("\"]") {
                    return Err(self.error(start, "this key lacks its closing `\"]`"));
                }
                Step::Key(key.into())
            } else if !path.is_empty() && self.eat("[") {
                match (self.text_until("]").parse(), self.eat("]")) {
                    (Ok(index @ ..=LARGEST_INDEX), true) => Step::Index(index),
                    _ => {
                        return Err(self.error(start, &format!("an index must be from 0 to {LARGEST_INDEX}")));
                    }
                }
            } else if path.is_empty() || self.eat(".") {
                match self.text_until(if self.kind == SetKind::Literal { "=[." } else { "=[.," }) {
                    key if key.is_empty() => return Err(self.error(first, "a key is empty")),
                    key => Step::Key(key.into()),
                }
            } else if self.eat("=") {
                return Ok(path);
            } else {
                let help = "write key=value; a comma inside a value needs a backslash before it";
                return Err(self.error(first, "this key has no value").with_help(help));
            };
            path.push((step, self.since(start + usize::from(self.file.text[start..].starts_with('.')))));
            if path.len() > LONGEST_PATH {
                return Err(self.error(first, &format!("the path has more than {LONGEST_PATH} steps")));
            }
        }
    }

    /// Reads up to and including the comma.
    fn value(&mut self) -> Result<Node> {
        let start = self.at;
        let kind = self.kind;
        let node = match kind {
            SetKind::Literal => self.scalar("")?,
            SetKind::Json => self.json()?,
            _ if self.eat("{") => {
                let mut items = vec![self.scalar(",}")?];
                while self.eat(",") {
                    items.push(self.scalar(",}")?);
                }
                if !self.eat("}") {
                    return Err(self.error(start, "this list lacks its closing `}`"));
                }
                Node::new(items, self.since(start))
            }
            _ => self.scalar(",")?,
        };
        self.eat(",");
        Ok(node)
    }

    fn json(&mut self) -> Result<Node> {
        let start = self.at;
        let skip_space =
            |parser: &mut Self| parser.at = parser.file.text.len() - parser.rest().trim_start().len();
        skip_space(self);
        if self.rest().is_empty() || self.rest().starts_with(',') {
            return Ok(Node::new(Value::Null, self.since(start)));
        }
        let mut stream = serde_json::Deserializer::from_str(self.rest()).into_iter::<Node>();
        let node = stream
            .next()
            .transpose()
            .map_err(|error| self.error(start, &format!("invalid JSON: {error}")))?;
        self.at += stream.byte_offset();
        let node = node.unwrap_or_default().placed(self.since(start));
        skip_space(self);
        Ok(node)
    }

    fn scalar(&mut self, stops: &str) -> Result<Node> {
        let start = self.at;
        let text = self.text_until(stops);
        let value = match self.kind {
            SetKind::Typed => match (text.to_ascii_lowercase().as_str(), text.parse()) {
                ("true", _) => true.into(),
                ("false", _) => false.into(),
                ("null", _) => Value::Null,
                (_, Ok(number)) if text == "0" || !text.starts_with('0') => Value::Int(number),
                _ => text.into(),
            },
            SetKind::File => {
                let data = limits::read_file(text.as_ref()).map_err(|error| error.at(self.since(start)))?;
                bytes::to_text(&data).as_ref().into()
            }
            _ => text.into(),
        };
        Ok(Node::new(value, self.since(start)))
    }
}

fn assign(target: &mut Node, path: &[(Step, Span)], value: Node) -> Result<()> {
    let Some(((step, span), rest)) = path.split_first() else {
        *target = value;
        return Ok(());
    };
    if target.is_null() {
        let empty = if matches!(step, Step::Key(_)) { Value::from(Map::new()) } else { Vec::new().into() };
        *target = Node::new(empty, *span);
    }
    let (kind, earlier) = (target.kind_name(), target.span);
    let conflict = || {
        Diagnostic::error(Code::InvalidSet, format!("this path leads through a {kind}"))
            .at(*span)
            .with_label(earlier, "set here")
    };
    let slot = match step {
        Step::Key(key) => slot(target.as_map_mut().ok_or_else(conflict)?, key, *span, rest.is_empty()),
        Step::Index(index) => {
            let items = target.as_list_mut().ok_or_else(conflict)?;
            items.resize(items.len().max(index + 1), Node::new(Value::Null, *span));
            if matches!(rest.first(), Some((Step::Key(_), _))) && items[*index].as_map().is_none() {
                items[*index] = Node::default();
            }
            &mut items[*index]
        }
    };
    assign(slot, rest, value)
}

fn slot<'m>(map: &'m mut Map, key: &Str, key_span: Span, is_replaced: bool) -> &'m mut Node {
    if is_replaced || !map.contains_key(key) {
        map.insert_entry(Entry { key: key.clone(), key_span, node: Node::default() });
    }
    map.get_or_insert_with(key, Node::default)
}
