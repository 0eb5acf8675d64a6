//! Turns a value into plain data, in cue's order of fields.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::limits::BYTES_PER_STEP;
use cuechart_data::{Entry, Map, Node, Span, Value};

use super::check::{Above, has_sound_children};
use super::error::{Cause, Error, Res, Severity};
use super::label::Label;
use super::number;
use super::session::Session;
use super::value::Val;
use super::vertex::{State, Vertex, flag};
use crate::syntax::Presence;

/// The most errors that one export collects.
pub(crate) const MAX_ERRORS: usize = 100;

/// A form of plain data.
pub(crate) trait Output<'a>: Sized {
    fn scalar(value: Val<'a>, span: Span) -> Self;
    fn list(items: Vec<Self>, span: Span) -> Self;
    fn map(entries: Vec<(Label<'a>, Span, Self)>, span: Span) -> Self;
    /// How it takes [plain data](super::plain) whole, if it can.
    const FROM_NODE: Option<fn(Node) -> Self> = None;
}

impl<'a> Output<'a> for Node {
    const FROM_NODE: Option<fn(Node) -> Node> = Some(std::convert::identity);

    fn scalar(value: Val<'a>, span: Span) -> Node {
        let value = match value {
            Val::Bool(value) => Value::Bool(value),
            Val::Int(value) => Value::Int(value),
            Val::Big(value) | Val::Float(value) => Value::Float(number::to_f64(value)),
            Val::Str(text) => text.into(),
            Val::Bytes(bytes) => STANDARD.encode(bytes).into(),
            _ => Value::Null,
        };
        Node { value, span }
    }

    fn list(items: Vec<Node>, span: Span) -> Node {
        Node::new(items, span)
    }

    fn map(entries: Vec<(Label<'a>, Span, Node)>, span: Span) -> Node {
        let mut map = Map::with_capacity(entries.len());
        for (label, key_span, node) in entries {
            map.insert_entry(Entry { key: label.text().into(), key_span, node });
        }
        Node::new(map, span)
    }
}

/// Plain data that keeps exact numbers and bytes, for the encoders.
pub(crate) enum Exact<'a> {
    Scalar(Val<'a>),
    List(Vec<Exact<'a>>),
    Map(Vec<(Label<'a>, Span, Exact<'a>)>),
}

impl<'a> Output<'a> for Exact<'a> {
    fn scalar(value: Val<'a>, _: Span) -> Exact<'a> {
        Exact::Scalar(value)
    }

    fn list(items: Vec<Exact<'a>>, _: Span) -> Exact<'a> {
        Exact::List(items)
    }

    fn map(entries: Vec<(Label<'a>, Span, Exact<'a>)>, _: Span) -> Exact<'a> {
        Exact::Map(entries)
    }
}

/// Builds nothing, to learn only whether a value is concrete.
impl<'a> Output<'a> for () {
    const FROM_NODE: Option<fn(Node)> = Some(drop);

    fn scalar(_: Val<'a>, _: Span) {}

    fn list(_: Vec<()>, _: Span) {}

    fn map(_: Vec<(Label<'a>, Span, ())>, _: Span) {}
}

impl<'a> Session<'a> {
    /// Exports `vertex`, or gives every independent reason why it is not data.
    pub(crate) fn export_all<T: Output<'a>>(&self, vertex: &'a Vertex<'a>) -> Result<T, Vec<&'a Error<'a>>> {
        let mut errors = Vec::new();
        match self.export_below(vertex, None, &mut errors) {
            Some(output) if errors.is_empty() => Ok(output),
            _ => Err(errors),
        }
    }

    /// Exports `vertex`, or gives the gravest reason why it is not data.
    pub(crate) fn export<T: Output<'a>>(&self, vertex: &'a Vertex<'a>) -> Res<'a, T> {
        self.export_all(vertex).map_err(|errors| {
            errors.into_iter().rev().max_by_key(|error| error.severity).unwrap_or_else(|| self.cycle(vertex))
        })
    }

    pub(crate) fn export_value<T: Output<'a>>(&self, value: Val<'a>, span: Span) -> Res<'a, T> {
        match self.require_concrete(value, span)? {
            Val::Struct(vertex) | Val::List(vertex) => self.export(vertex),
            scalar => Ok(T::scalar(scalar, span)),
        }
    }

    fn export_below<T: Output<'a>>(
        &self,
        field: &'a Vertex<'a>,
        up: Option<&Above<'_, 'a>>,
        errors: &mut Vec<&'a Error<'a>>,
    ) -> Option<T> {
        if errors.len() >= MAX_ERRORS {
            return None;
        }
        if let Some(convert) = T::FROM_NODE
            && let Some(node) = self.untouched(field)
        {
            return self.export_plain(node).map(convert).map_err(|error| errors.push(error)).ok();
        }
        let vertex = self.holder(field.into()).vertex;
        let span = *vertex.span.get();
        let bytes = match vertex.result.get() {
            Ok(Val::Str(text)) => text.len(),
            Ok(Val::Bytes(bytes)) => bytes.len(),
            _ => 0,
        };
        // Values share their parts, so a small one may be endless as data. Each level indents it further.
        let name = field.label().map_or(0, |label| label.text().len());
        if let Err(error) =
            self.spend(2 + (bytes + name) / BYTES_PER_STEP + usize::from(field.depth / 8), span)
        {
            errors.push(error);
            return None;
        }
        let incomplete =
            |cause, span, at| self.alloc(Error { severity: Severity::Incomplete, cause, span, at: Some(at) });
        let result = if vertex.state.get() == State::Busy {
            self.depend_on(vertex);
            Err(self.cycle(vertex))
        } else {
            vertex.result.get()
        };
        match result {
            Ok(Val::Struct(_) | Val::List(_)) => {}
            Ok(value @ (Val::Type(..) | Val::Choice(_) | Val::Function(_))) => {
                errors.push(incomplete(Cause::NotConcrete(value), span, field));
                return None;
            }
            Ok(scalar) => return Some(T::scalar(scalar, span)),
            Err(error) => {
                errors.push(error);
                if !error.is_wrong() || !has_sound_children(error) {
                    return None;
                }
            }
        }
        let body = vertex.body.get()?;
        let known = errors.len();
        let output = self.descend(vertex, up, |above| {
            if let Ok(Val::List(_)) = result {
                let items = body
                    .elements
                    .get()
                    .iter()
                    .filter_map(|item| self.export_below(item, Some(above), errors));
                return Ok(T::list(items.collect(), span));
            }
            let fields = self.ordered_fields(body);
            let mut entries = Vec::with_capacity(fields.len());
            for child in fields {
                let Some(label) = child.label().filter(|label| label.is_regular()) else { continue };
                match child.presence.get() {
                    Presence::Optional => {}
                    _ if child.has(flag::FORBIDDEN) => errors.push(self.not_allowed(child)),
                    Presence::Required => {
                        errors.push(incomplete(Cause::Required, self.key_span(child), child))
                    }
                    Presence::Regular => {
                        let output = self.export_below(child, Some(above), errors);
                        entries.extend(output.map(|output| (label, self.key_span(child), output)));
                    }
                }
            }
            Ok(T::map(entries, span))
        });
        let validated = |output| {
            if errors.len() == known { self.run_validators(vertex).map(|()| output) } else { Ok(output) }
        };
        output.and_then(validated).map_err(|error| errors.push(error)).ok()
    }

    /// Where a field is declared: in the host's data if it is there, and otherwise first.
    pub(crate) fn key_span(&self, field: &'a Vertex<'a>) -> Span {
        let data_files = self.data_files.borrow();
        let spans = field.links().map(|link| *link.label_span).filter(|span| !span.is_none());
        spans
            .reduce(|newer, older| if data_files.contains(&newer.file) { newer } else { older })
            .unwrap_or_default()
    }
}
