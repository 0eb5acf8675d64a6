//! From values to YAML text.
//!
//! Charts hash, indent and embed what `toYaml` gives, so its choice of quotes, its folding of long
//! lines and its order of keys all show in objects. [`to_helm_string`] makes the same choices.

use std::cmp::Ordering;

use super::scalar::resolve_typed;
use crate::{Entry, Map, Node, Value, go};

const INDENT: usize = 2;
const FOLD_COLUMN: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;

/// What Helm's `toYaml` gives, before it trims the final line break.
pub fn to_helm_string(value: &Value) -> String {
    Writer { out: String::new(), like_helm: true, pretty: false }.document(value)
}

/// A document that keeps the order of keys and does not fold lines.
pub fn to_string(value: &Value) -> String {
    Writer { out: String::new(), like_helm: false, pretty: false }.document(value)
}

/// What Helm's `toYamlPretty` gives: sorted keys, indented lists, and no folded lines.
pub fn to_pretty_string(value: &Value) -> String {
    Writer { out: String::new(), like_helm: false, pretty: true }.document(value)
}

struct Writer {
    out: String,
    like_helm: bool,
    pretty: bool,
}

#[derive(PartialEq)]
enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

impl Writer {
    fn document(mut self, value: &Value) -> String {
        self.inline(value, 0);
        self.new_line(0);
        self.out
    }

    /// Writes a value that starts at the cursor; further lines of it are at `indent`.
    fn inline(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Null => self.out.push_str("null"),
            Value::Bool(value) => self.out.push_str(if *value { "true" } else { "false" }),
            Value::Int(value) => self.out.push_str(&value.to_string()),
            // Helm's values pass through JSON, where whole floats lose their point.
            Value::Float(value)
                if !self.pretty && value.fract() == 0.0 && (-9.2e18..1.8e19).contains(value) =>
            {
                self.out.push_str(&(value + 0.0).to_string());
            }
            Value::Float(value) => self.out.push_str(&go::format_float(*value)),
            Value::String(text) => self.string(text, indent.max(INDENT), self.like_helm),
            Value::List(items) if items.is_empty() => self.out.push_str("[]"),
            Value::List(items) => self.list(items, indent),
            Value::Map(map) if map.is_empty() => self.out.push_str("{}"),
            Value::Map(map) => self.map(map, indent),
        }
    }

    fn list(&mut self, items: &[Node], indent: usize) {
        for (at, item) in items.iter().enumerate() {
            if at > 0 {
                self.new_line(indent);
            }
            self.out.push_str("- ");
            self.inline(item, indent + INDENT);
        }
    }

    fn map(&mut self, map: &Map, indent: usize) {
        if !self.like_helm && !self.pretty {
            return self.entries(map.entries().iter(), indent);
        }
        let mut entries: Vec<&Entry> = map.entries().iter().collect();
        sort_naturally(&mut entries);
        self.entries(entries.into_iter(), indent);
    }

    fn entries<'e>(&mut self, entries: impl Iterator<Item = &'e Entry>, indent: usize) {
        for (at, Entry { key, node, .. }) in entries.enumerate() {
            if at > 0 {
                self.new_line(indent);
            }
            if key.len() <= LONGEST_SIMPLE_KEY && is_word(key) {
                self.out.push_str(key);
            } else if key.len() > LONGEST_SIMPLE_KEY || key.contains(is_break) {
                self.out.push_str("? ");
                self.string(key, indent + INDENT, self.like_helm);
                self.new_line(indent);
                self.out.push_str(": ");
                self.inline(node, indent + INDENT);
                continue;
            } else {
                self.string(key, indent, false);
            }
            self.out.push(':');
            match &node.value {
                Value::List(items) if !items.is_empty() => {
                    let indent = if self.pretty { indent + INDENT } else { indent };
                    self.new_line(indent);
                    self.list(items, indent);
                }
                Value::Map(map) if !map.is_empty() => {
                    self.new_line(indent + INDENT);
                    self.map(map, indent + INDENT);
                }
                value => {
                    self.out.push(' ');
                    self.inline(value, indent + INDENT);
                }
            }
        }
    }

    fn new_line(&mut self, indent: usize) {
        if !self.out.ends_with('\n') {
            self.out.push('\n');
        }
        const SPACES: &str = "                                ";
        (0..indent / SPACES.len()).for_each(|_| self.out.push_str(SPACES));
        self.out.push_str(&SPACES[..indent % SPACES.len()]);
    }

    fn string(&mut self, text: &str, indent: usize, fold: bool) {
        if is_word(text) {
            return self.out.push_str(text);
        }
        let style = match style_of(text) {
            // Unquoted, `<<` would be read back as a merge.
            _ if text == "<<" && !self.like_helm => Style::Double,
            Style::Literal => return self.literal(text, indent),
            style => style,
        };
        let quote = match style {
            Style::Single => "'",
            Style::Double => "\"",
            _ => "",
        };
        self.out.push_str(quote);
        if style == Style::Plain && !(fold && text.contains(' ')) {
            return self.out.push_str(text);
        }
        if style == Style::Single && !fold {
            self.out.push_str(&text.replace('\'', "''"));
            return self.out.push_str(quote);
        }
        let line_start = memchr::memrchr(b'\n', self.out.as_bytes()).map_or(0, |end| end + 1);
        let mut column = self.out[line_start..].chars().count();
        if style == Style::Plain && column + text.len() <= FOLD_COLUMN {
            return self.out.push_str(text);
        }
        let mut after_space = false;
        for (at, c) in text.char_indices() {
            let written = self.out.len();
            if c == ' ' && fold && !after_space && column > FOLD_COLUMN && at > 0 && at + 1 < text.len() {
                let before_space = text[at + 1..].starts_with(' ');
                if style == Style::Double || !before_space {
                    self.new_line(indent);
                    self.out.push_str(if before_space { "\\" } else { "" });
                    (column, after_space) = (indent + usize::from(before_space), true);
                    continue;
                }
            }
            match style {
                Style::Single if c == '\'' => self.out.push_str("''"),
                Style::Double => escape(c, &mut self.out),
                _ => self.out.push(c),
            }
            column += self.out[written..].chars().count();
            after_space = c == ' ';
        }
        self.out.push_str(quote);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.out.push_str(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end)..end];
            if !matches!(line, "\n" | "") {
                self.new_line(indent);
            }
            self.out.push_str(line);
        }
    }
}

/// Whether `text` is a name such as `app.kubernetes.io/name`, which needs no quotes. Most keys and values are.
fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'-'..=b'9'))
        && resolve_typed(text).is_none()
}

fn style_of(text: &str) -> Style {
    // Without an early exit, this runs on whole vectors.
    let is_ascii = text.bytes().fold(true, |all, byte| all & matches!(byte, b'\n' | b' '..=b'~'));
    if !is_ascii && !text.chars().all(is_printable) {
        return Style::Double;
    }
    let bytes = text.as_bytes();
    if memchr::memchr(b'\n', bytes).is_some() {
        let mut line_ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
        return if line_ends.any(|end| bytes[..end].ends_with(b" ")) {
            Style::Double
        } else {
            Style::Literal
        };
    }
    if resolve_typed(text).is_some() || is_time(text) {
        return Style::Double;
    }
    let starts_as_syntax = match bytes {
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] => true,
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    };
    let holds_syntax = text.ends_with([':', ' '])
        || memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
            b':' => bytes.get(at + 1) == Some(&b' '),
            _ => bytes[..at].ends_with(b" "),
        });
    if starts_as_syntax || holds_syntax { Style::Single } else { Style::Plain }
}

/// Whether YAML 1.1 would read a date, or a number in base 60.
fn is_time(text: &str) -> bool {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') {
        return false;
    }
    let is_number = |part: &str, widths: std::ops::RangeInclusive<usize>, most: u32| {
        widths.contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_digit())
            && part.parse::<u32>().is_ok_and(|number| number <= most)
    };
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_sixties = |text: &str| {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        whole.split_once(':').is_some_and(|(first, rest)| {
            first.starts_with(|c: char| c.is_ascii_digit())
                && is_digits(first)
                && is_digits(fraction)
                && rest.split(':').all(|part| is_number(part, 1..=2, 59))
        })
    };
    let is_date = |text: &str| {
        matches!(text.split('-').collect::<Vec<_>>()[..], [year, month, day]
            if is_number(year, 4..=4, 9999) && is_number(month, 1..=2, 12) && is_number(day, 1..=2, 31))
    };
    if let Some((date, time)) = text.split_once(['T', 't']) {
        return is_date(date) && time.split_once(['Z', '+', '-']).is_some_and(|(clock, _)| is_sixties(clock));
    }
    match text.split_once(' ') {
        Some((date, clock)) => is_date(date) && is_sixties(clock),
        None => is_date(text) || is_sixties(text.strip_prefix(['+', '-']).unwrap_or(text)),
    }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether `c` may stand as it is in YAML that Go writes.
pub fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~')
        || matches!(c, '\u{a0}'..='\u{fffd}') && !matches!(c, '\u{feff}' | '\u{2028}' | '\u{2029}')
}

/// Appends `c` as it is written inside double quotes.
pub fn escape(c: char, out: &mut String) {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}";
    const NAMES: &[u8] = b"0abtnvfre\"\\NLP";
    match (NAMED.chars().position(|named| named == c), u32::from(c)) {
        (Some(at), _) => out.extend(['\\', char::from(NAMES[at])]),
        _ if is_printable(c) => out.push(c),
        (_, code @ ..=0xff) => out.push_str(&format!("\\x{code:02X}")),
        (_, code @ ..=0xffff) => out.push_str(&format!("\\u{code:04X}")),
        (_, code) => out.push_str(&format!("\\U{code:08X}")),
    }
}

/// Helm's order is not transitive on every set of keys, so the standard sort, which may panic on
/// that, gives only a first approximation and insertion finishes the job.
fn sort_naturally(entries: &mut [&Entry]) {
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    for next in 1..entries.len() {
        let place =
            entries[..next].partition_point(|entry| natural_order(&entry.key, &entries[next].key).is_lt());
        entries[place..=next].rotate_right(1);
    }
}

/// Letters come after other characters, and runs of digits compare as numbers.
fn natural_order(a: &str, b: &str) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    let continues_number = (x == '0' || y == '0')
        && a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let run = |text: &str| {
        text[at..].bytes().take_while(u8::is_ascii_digit).fold(
            (i64::from(continues_number), 0),
            |(number, length), digit| {
                (number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
            },
        )
    };
    (run(a), x).cmp(&(run(b), y))
}
