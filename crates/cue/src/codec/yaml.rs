//! YAML.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::limits::{NESTING, YAML_ALIASES};
use cuechart_data::yaml::{escape, is_printable};
use cuechart_data::{Diagnostic, Span, Value};
use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};
use rustc_hash::FxHashMap;

use super::Input;
use crate::eval::export::Exact;
use crate::eval::ir::{Expr, Field, Item, Op};
use crate::eval::session::Session;
use crate::eval::value::{Kinds, Val};

pub(crate) fn read<'a>(session: &Session<'a>, input: Input<'_>) -> Result<Vec<&'a Expr<'a>>, Diagnostic> {
    input.check_entries()?;
    let mut options = Options::default();
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    options.emit_comments = false;
    options.flow_nesting_limit = NESTING.get();
    options.block_nesting_limit = NESTING.get();
    let events = Parser::new_from_str_with_options(input.text, options);
    let mut reader = Reader { session, input, events, anchors: FxHashMap::default(), nodes: 0, aliased: 0 };
    let mut documents = Vec::new();
    while let Some(event) = reader.next()? {
        if event.0.is_node() {
            documents.push(reader.node(event)?);
        }
    }
    Ok(documents)
}

/// An event, and the offsets of its start and end.
type Placed<'t> = (Event<'t>, usize, usize);

struct Reader<'s, 'a> {
    session: &'s Session<'a>,
    input: Input<'s>,
    events: Parser<'s, StrInput<'s>>,
    /// Each anchor's value, and the number of values in it.
    anchors: FxHashMap<usize, (&'a Expr<'a>, usize)>,
    nodes: usize,
    aliased: usize,
}

impl<'s, 'a> Reader<'s, 'a> {
    fn next(&mut self) -> Result<Option<Placed<'s>>, Diagnostic> {
        let offset = |marker: &granit_parser::Marker| marker.byte_offset().unwrap_or(0);
        match self.events.next_event() {
            None | Some(Ok((Event::StreamEnd { .. }, _))) => Ok(None),
            Some(Ok((event, place))) => Ok(Some((event, offset(&place.start), offset(&place.end)))),
            Some(Err(error)) if matches!(error.kind(), granit_parser::ErrorKind::RecursionLimitExceeded) => {
                let at = offset(error.marker());
                Err(NESTING.error("the YAML is nested too deep").at(self.input.span(at, at)))
            }
            Some(Err(error)) => Err(self.input.error("YAML", offset(error.marker()), error.info())),
        }
    }

    /// The first event of the next member of a collection.
    fn member(&mut self) -> Result<Option<Placed<'s>>, Diagnostic> {
        Ok(self
            .next()?
            .filter(|event| !matches!(event.0, Event::SequenceEnd { .. } | Event::MappingEnd { .. })))
    }

    fn node(&mut self, (event, start, end): Placed<'s>) -> Result<&'a Expr<'a>, Diagnostic> {
        let (session, input) = (self.session, self.input);
        let (span, anchor, before) = (input.span(start, end), event.anchor_id(), self.nodes);
        let invalid = |cause: &str| input.error("YAML", start, cause);
        self.nodes += 1;
        let expr = match event {
            Event::Scalar { value, style, tag, .. } => {
                let tag = tag.as_deref().filter(|tag| tag.is_yaml_core_schema()).map(|tag| tag.suffix());
                let value = scalar(session, &value, matches!(style, ScalarStyle::Plain { .. }), tag, span);
                session.constant(value.ok_or_else(|| invalid("CUE has no such value"))?, span)
            }
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.member()? {
                    items.push(Item::Value(self.node(item)?));
                }
                session.list_expr(&items, false, span)
            }
            Event::MappingStart { .. } => self.mapping(span)?,
            Event::Alias { anchor_id, .. } => {
                let &(expr, size) =
                    self.anchors.get(&anchor_id).ok_or_else(|| invalid("an anchor contains itself"))?;
                self.nodes += size;
                self.aliased += size;
                YAML_ALIASES
                    .check(self.aliased, "aliases add too many values")
                    .map_err(|error| error.at(span))?;
                return Ok(expr);
            }
            _ => return Err(invalid("expected a value")),
        };
        self.anchors.extend(anchor.map(|anchor| (anchor, (expr, self.nodes - before))));
        Ok(expr)
    }

    fn mapping(&mut self, span: Span) -> Result<&'a Expr<'a>, Diagnostic> {
        let (session, input) = (self.session, self.input);
        // Each field, and whether `<<` brought it.
        let mut fields: Vec<(Field<'a>, bool)> = Vec::new();
        while let Some(key) = self.member()? {
            let at = key.1;
            let invalid = |cause: &str| input.error("YAML", at, cause);
            let merges = matches!(&key.0, Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value == "<<");
            let key = self.node(key)?;
            let value = self.next()?.ok_or_else(|| invalid("the key has no value"))?;
            let value = self.node(value)?;
            if merges {
                let sources = if let Op::List(list) = value.op { list.items } else { &[Item::Value(value)] };
                for source in sources {
                    let Item::Value(Expr { op: Op::Struct(source), .. }) = source else {
                        return Err(invalid("`<<` takes a map or a list of maps"));
                    };
                    fields.extend(source.fields.iter().map(|field| (*field, true)));
                }
                continue;
            }
            let name = match key.op {
                Op::Const(Val::Str(name)) => name.to_string(),
                Op::Const(other) => session.describe(other),
                _ => return Err(invalid("a key must be a scalar")),
            };
            fields.push((session.data_field(&name, value, key.span), false));
        }
        if fields.iter().any(|(_, merged)| *merged) {
            // A key stands where it came first. Its own value wins, and then the first that was merged.
            let mut winners: FxHashMap<_, _> =
                fields.iter().rev().map(|(field, _)| (field.label, *field)).collect();
            winners
                .extend(fields.iter().filter(|(_, merged)| !merged).map(|(field, _)| (field.label, *field)));
            fields =
                fields.iter().filter_map(|(field, _)| Some((winners.remove(&field.label)?, false))).collect();
        }
        Ok(session.struct_expr(&fields.into_iter().map(|(field, _)| field).collect::<Vec<_>>(), span))
    }
}

fn scalar<'a>(
    session: &Session<'a>,
    text: &str,
    is_plain: bool,
    tag: Option<&str>,
    span: Span,
) -> Option<Val<'a>> {
    match tag {
        Some("binary") => {
            let bytes = STANDARD.decode(text.split_ascii_whitespace().collect::<String>()).ok()?;
            return Some(Val::Bytes(session.slice(&bytes)));
        }
        Some("str" | "timestamp") => return Some(session.string(text)),
        None if !is_plain => return Some(session.string(text)),
        _ => {}
    }
    let number = match (text, cuechart_data::yaml::resolve(text)) {
        ("true" | "True" | "TRUE" | "false" | "False" | "FALSE", Value::Bool(value)) => {
            return Some(Val::Bool(value));
        }
        (_, Value::Null) => return Some(Val::Null),
        (_, Value::Int(number)) => Val::Int(number),
        (_, Value::Float(_)) => session.parse_signed(text, span)?,
        _ => return Some(session.string(text)),
    };
    match crate::eval::number::to_decimal(number).filter(|_| tag == Some("float")) {
        Some(number) => session.number(number.into_owned(), Kinds::FLOAT, span).ok(),
        None => Some(number),
    }
}

/// One document, with a final line break.
pub(crate) fn write(data: &Exact<'_>) -> String {
    let mut out = String::new();
    write_value(&mut out, data, 0);
    out
}

/// Writes `data` from the current column on. Further lines are indented by `indent`.
fn write_value(out: &mut String, data: &Exact<'_>, indent: usize) {
    let margin = |out: &mut String, indent| out.extend(std::iter::repeat_n(' ', indent));
    let nested = |out: &mut String, data| crate::with_stack(|| write_value(out, data, indent + 2));
    match data {
        Exact::List(items) if items.is_empty() => out.push_str("[]\n"),
        Exact::Map(entries) if entries.is_empty() => out.push_str("{}\n"),
        Exact::List(items) => {
            for (at, item) in items.iter().enumerate() {
                margin(out, if at > 0 { indent } else { 0 });
                out.push_str("- ");
                nested(out, item);
            }
        }
        Exact::Map(entries) => {
            for (at, (key, _, value)) in entries.iter().enumerate() {
                margin(out, if at > 0 { indent } else { 0 });
                let is_complex = key.text().len() > 128 || key.text().contains('\n');
                out.push_str(if is_complex { "? " } else { "" });
                write_string(out, key.text(), indent + 2);
                if is_complex {
                    margin(out, indent);
                } else {
                    out.pop();
                }
                let is_block = matches!(value, Exact::List(all) if !all.is_empty())
                    || matches!(value, Exact::Map(all) if !all.is_empty());
                out.push_str(if is_block && !is_complex { ":\n" } else { ": " });
                margin(out, if is_block && !is_complex { indent + 2 } else { 0 });
                nested(out, value);
            }
        }
        Exact::Scalar(Val::Str(text)) => write_string(out, text, indent.max(2)),
        Exact::Scalar(Val::Bytes(bytes)) => out.push_str(&format!("!!binary {}\n", STANDARD.encode(bytes))),
        Exact::Scalar(other) => {
            super::json::write_atom(out, *other);
            out.push('\n');
        }
    }
}

/// Whether some version of YAML would read `text` as anything but a string.
fn is_ambiguous(text: &str) -> bool {
    let body = text.strip_suffix(['z', 'Z']).unwrap_or(text);
    let is_numeric = |c: char| c.is_ascii_digit() || "-+:. \t".contains(c);
    let is_date = body.char_indices().any(|(at, c)| {
        "-:tT".contains(c)
            && at > 0
            && at + 1 < body.len()
            && body[..at].chars().chain(body[at + 1..].chars()).all(is_numeric)
    });
    is_date
        || matches!(text, "t" | "T" | "f" | "F" | ".Nan")
        || !matches!(cuechart_data::yaml::resolve(text), Value::String(_))
}

fn write_string(out: &mut String, text: &str, indent: usize) {
    let is_block = text.contains('\n');
    let needs_escapes = !text.chars().all(|c| is_printable(c) || (is_block && c == '\t'));
    if needs_escapes
        || (is_block && (text.contains(" \n") || text.ends_with(' ')))
        || (!is_block && is_ambiguous(text))
    {
        out.push('"');
        text.chars().for_each(|c| escape(c, out));
        return out.push_str("\"\n");
    }
    if is_block {
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        let _ = writeln!(out, "|{}{chomping}", if text.starts_with([' ', '\n']) { "2" } else { "" });
        for line in text.split_terminator('\n') {
            let _ = writeln!(out, "{:1$}{line}", "", if line.is_empty() { 0 } else { indent });
        }
        return;
    }
    let is_indicator = text.starts_with(|c| "#,[]{}&*!|>'\"%@` ".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?");
    let _ = if is_indicator || text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #") {
        writeln!(out, "'{}'", text.replace('\'', "''"))
    } else {
        writeln!(out, "{text}")
    };
}
