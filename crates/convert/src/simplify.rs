//! Builds a chart's terms again with the types of its values known.
//!
//! The constructors do most of the work. What is decided here is whether an unquoted hole needs to
//! be parsed as YAML, or can be taken as it is.

use cuechart_data::{Value, yaml};
use rustc_hash::FxHashMap;

use crate::infer::{Shapes, Sink, Sinks};
use crate::ir::{Head, Id, Input, Ir, Monoid};
use crate::kinds::Kinds;

pub struct Simplifier<'a> {
    old: &'a Ir,
    pub ir: Ir,
    shapes: &'a Shapes,
    sinks: &'a Sinks,
    done: FxHashMap<Id, Id>,
}

/// Whether YAML reads the text as itself when it has no quotes.
pub fn is_plain(text: &str) -> bool {
    yaml::parse_text(text).is_ok_and(|node| node.as_str() == Some(text))
}

impl<'a> Simplifier<'a> {
    pub fn new(old: &'a Ir, ir: Ir, shapes: &'a Shapes, sinks: &'a Sinks) -> Simplifier<'a> {
        Simplifier { old, ir, shapes, sinks, done: FxHashMap::default() }
    }

    pub fn term(&mut self, id: Id) -> Id {
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        let args: Vec<Id> = self.old.args(id).iter().map(|&arg| self.term(arg)).collect();
        let built = match self.old.head(id).clone() {
            Head::Scalar => self.scalar(args[0], self.sinks.get(&id)),
            head => self.ir.build(head, &args),
        };
        if let Some(name) = self.old.names.get(&id) {
            self.ir.names.entry(built).or_insert_with(|| name.clone());
        }
        self.done.insert(id, built);
        built
    }

    /// What a term became, if it has been built.
    pub fn image(&self, id: Id) -> Option<Id> {
        self.done.get(&id).copied()
    }

    fn scalar(&mut self, text: Id, sink: Option<&Sink>) -> Id {
        let value = if matches!(self.ir.head(text), Head::Show(crate::ir::Style::Action)) {
            self.ir.arg(text, 0)
        } else {
            text
        };
        let kinds = self.ir.kinds(value);
        if !kinds.may_be(Kinds::STRING | Kinds::COLLECTION) || self.is_plain(value, sink, false, 0) {
            return value;
        }
        let args = self.ir.args(value);
        match self.ir.head(value) {
            Head::Str(_) => self.ir.call("parse", &[text]),
            Head::If => {
                let (then, otherwise) = (self.scalar(args[1], sink), self.scalar(args[2], sink));
                self.ir.choose(args[0], then, otherwise)
            }
            _ => self.ir.raw(Head::Scalar, &[value]),
        }
    }

    /// Whether a value, printed without quotes, is expected to be read back as itself.
    fn is_plain(&self, value: Id, sink: Option<&Sink>, is_filled: bool, depth: usize) -> bool {
        const MAX_DEPTH: usize = 24;
        let args = self.ir.args(value);
        let inner = |id: Id| depth < MAX_DEPTH && self.is_plain(id, sink, is_filled, depth + 1);
        // Kubernetes would refuse anything that YAML did not read as a string.
        let is_string = sink.is_some_and(|sink| sink.kinds == Kinds::STRING);
        let is_name = is_string && sink.is_some_and(|sink| !sink.is_free_text);
        match self.ir.head(value) {
            Head::Str(text) => is_plain(text) || is_filled && text.is_empty(),
            Head::Sure => self.is_plain(args[0], sink, true, depth),
            Head::Helper(_) => inner(args[0]),
            Head::Show(_) => {
                self.ir.kinds(args[0]).may_be(Kinds::STRING)
                    && (is_string || !self.ir.kinds(args[0]).may_be(Kinds::NUMBER | Kinds::BOOL))
                    && inner(args[0])
            }
            Head::If => inner(args[1]) && inner(args[2]),
            Head::Join(Monoid::Text) => {
                let outline: String =
                    args.iter().map(|&piece| self.ir.as_str(piece).map_or("1", |text| text)).collect();
                let ends = [args[0], args[args.len() - 1]];
                let is_padded = |(end, next): (Id, Id)| {
                    self.ir.as_str(end).is_none()
                        && self
                            .ir
                            .as_str(next)
                            .is_some_and(|text| text.starts_with(' ') || text.ends_with(' '))
                };
                let may_need_trimming =
                    [(ends[0], args[1 % args.len()]), (ends[1], args[args.len().saturating_sub(2)])]
                        .into_iter()
                        .any(|pair| is_padded(pair) && !inner(pair.0));
                !may_need_trimming
                    && (is_plain(&outline)
                        || matches!(yaml::resolve(&outline), Value::Int(_) | Value::Float(_))
                            && args.iter().any(|&piece| self.ir.as_str(piece).is_none() && inner(piece)))
            }
            Head::Call(name) => match name.as_str() {
                "sha256sum" | "sha1sum" => true,
                "b64enc" => inner(args[0]) || *self.ir.head(args[0]) == Head::Sure,
                "trunc" | "trimSuffix" | "trimPrefix" | "trimAll" | "trim" | "lower" | "upper"
                | "replace" => inner(args[args.len() - 1]),
                "regexReplaceAll" => inner(args[1]),
                "tpl" => is_string && inner(args[0]),
                _ => false,
            },
            Head::Key => self.ir.kinds(value) == Kinds::STRING && is_name,
            Head::Element => is_name,
            Head::Get => match (self.ir.shape(value).map(|shape| &self.shapes[shape]), self.ir.head(args[0]))
            {
                (Some(shape), _) => {
                    let is_blank = shape.default.as_str() == Some("") && !is_filled;
                    let is_other_kind = Kinds::of(&shape.default).may_be(Kinds::NUMBER | Kinds::BOOL);
                    let is_scalar = is_string || !self.ir.kinds(value).may_be(Kinds::COLLECTION);
                    !is_blank
                        && !shape.has_odd_sample
                        && is_scalar
                        && (is_string || shape.has_plain_sample || is_other_kind)
                }
                (None, Head::Input(Input::Release)) => true,
                (None, Head::Input(Input::Meta)) => self.ir.meta_text(args[1]).is_some_and(is_plain),
                _ => is_name,
            },
            _ => !self.ir.kinds(value).may_be(Kinds::STRING | Kinds::COLLECTION),
        }
    }
}
