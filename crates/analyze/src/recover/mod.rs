//! Recovers the data that YAML text with holes and control flow describes.
//!
//! The text is cut into lines, each with the conditions and loops that it sits in (`lines`). Each
//! line is read as a key, a dash or a bare value (`rows`). Indentation then gives every row its
//! parents (`tree`), and the tree becomes a term (`assemble`). A node that cannot be understood is
//! left as text to parse at run time, which costs only that node.

mod anchors;
mod assemble;
mod block;
mod ending;
mod frames;
mod lines;
mod margin;
mod rows;
mod scalar;
mod shape;
mod tree;

use std::collections::BTreeSet;

use cuechart_data::Kinds;
use cuechart_term::Function;

use cuechart_term::{Head, Id, Ir, Memo, Monoid, Quoting, Style};

/// Why a text's structure cannot be told from its lines.
#[derive(Debug)]
pub struct Opaque(pub &'static str);

/// Where a piece of text stands, which says what an unknown string there is likely to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// After `key:` or a dash: a scalar.
    Inline,
    /// On lines of its own: any YAML.
    Block,
    /// Between `---` lines: any number of documents.
    Stream,
}

struct Recovery<'a> {
    ir: &'a mut Ir,
    /// Whether to give up the shortcuts that are nearly always right.
    is_exact: bool,
}

/// What `function`, which is `fromYaml` or one of its kind, makes of `text`.
pub fn data(ir: &mut Ir, text: Id, function: Function, is_exact: bool) -> Id {
    let args = ir.args(text);
    let is_json = matches!(function, Function::FromJson | Function::FromJsonArray);
    match ir.head(text).clone() {
        Head::Helper(_) => ir.inside_helper(text, |ir, body| data(ir, body, function, is_exact)),
        // Only text that was made as JSON is known to be JSON.
        Head::Call(name) if name.prints_json() && args.len() == 1 => args[0],
        Head::If if is_json => {
            let (then, otherwise) =
                (data(ir, args[1], function, is_exact), data(ir, args[2], function, is_exact));
            ir.choose(args[0], then, otherwise)
        }
        _ if is_json => ir.call(function, &[text]),
        _ => {
            let last = ending::last_data(ir, text);
            let mut recovery = Recovery { ir, is_exact };
            if recovery.may_end_in_block(text) || is_exact && !last.is_empty() {
                return ir.call(function, &[text]);
            }
            let data = recovery.data(text, Position::Block);
            assume_unbroken(ir, text, data);
            let data = ending::minded(ir, data, &last);
            let wanted = if function == Function::FromYaml { Kinds::MAP } else { Kinds::LIST };
            let is_misfit = !ir.kinds(data).may_be(wanted) && ir.kinds(data) != Kinds::NULL;
            if is_misfit { ir.call(function, &[text]) } else { forgiving(ir, data, function) }
        }
    }
}

/// Notes the holes that must not break the YAML of `text`. That is data for `fromYaml`, where in a manifest it would
/// be an error. A hole that is no part of `data`, since a later key replaced it, can break the text too.
fn assume_unbroken(ir: &mut Ir, text: Id, data: Id) {
    let kept: BTreeSet<Id> = ir.terms(&[data]).into_iter().collect();
    let bare = kept.iter().filter(|&&term| *ir.head(term) == Head::Scalar).map(|&hole| ir.arg(hole, 0));
    let is_lost =
        |&term: &Id| *ir.head(term) == Head::Show(Style::Action) && !kept.contains(&ir.arg(term, 0));
    let holes: Vec<Id> = bare.chain(ir.terms(&[text]).into_iter().filter(is_lost)).collect();
    ir.assumed.extend(holes.into_iter().map(|hole| (hole, Quoting::None)));
}

/// Where the whole text is still to be parsed, `function` does it: it reports an error as data.
fn forgiving(ir: &mut Ir, data: Id, function: Function) -> Id {
    let args = ir.args(data);
    match ir.head(data).clone() {
        Head::Call(Function::Parse) => ir.call(function, &args),
        Head::Helper(_) => ir.inside_helper(data, |ir, body| forgiving(ir, body, function)),
        Head::If => {
            let (then, otherwise) = (forgiving(ir, args[1], function), forgiving(ir, args[2], function));
            ir.choose(args[0], then, otherwise)
        }
        _ => data,
    }
}

/// The list of the documents in a file's text. An item may itself be a list of documents, or null.
pub fn documents(ir: &mut Ir, text: Id, is_exact: bool) -> Result<Id, Opaque> {
    let mut recovery = Recovery { ir, is_exact };
    let rows = recovery.rows(text)?;
    recovery.documents(rows, true)
}

impl Recovery<'_> {
    fn data(&mut self, text: Id, position: Position) -> Id {
        let is_exact = self.is_exact;
        let variant = self.ir.int(position as i64 * 2 + i64::from(is_exact));
        self.ir.remember(Memo::Data, text, variant, |ir| Recovery { ir, is_exact }.read(text, position))
    }

    fn read(&mut self, text: Id, position: Position) -> Id {
        let args = self.ir.args(text);
        match self.ir.head(text).clone() {
            Head::If => {
                let (then, otherwise) = (self.data(args[1], position), self.data(args[2], position));
                self.rendered(args[0], args[1], otherwise)
                    .unwrap_or_else(|| self.ir.choose(args[0], then, otherwise))
            }
            // A helper that gives one word stays the same helper, wherever the word goes.
            Head::Helper(_) if position == Position::Inline && self.is_one_word(text) => {
                self.unknown(text, position)
            }
            Head::Helper(name) => {
                let body = self.data(args[0], position);
                self.ir.helper(&name, body, args[1])
            }
            Head::Sure if *self.ir.head(args[0]) != Head::Get && self.is_structured(args[0]) => {
                self.data(args[0], position)
            }
            Head::Hang(_) => self.data(args[0], position),
            Head::Call(name) => match name {
                Function::Quote
                | Function::ToYaml
                | Function::ToYamlPretty
                | Function::ToJson
                | Function::ToPrettyJson
                | Function::ToRawJson
                    if args.len() == 1 =>
                {
                    args[0]
                }
                Function::Trim if !self.is_exact && self.is_structured(args[0]) => {
                    let trimmed = self.trim_start(args[0]);
                    self.data(trimmed, position)
                }
                _ => self.unknown(text, position),
            },
            Head::Str(_) => self.parse(text, position),
            Head::Join(Monoid::Text) | Head::For(_) => {
                self.structure(text, position).unwrap_or_else(|_| self.parse(text, position))
            }
            _ => self.unknown(text, position),
        }
    }

    /// Charts take a value as YAML text or as data, and run `tpl` on either. That is one operation.
    fn rendered(&mut self, condition: Id, text: Id, data: Id) -> Option<Id> {
        let (text, data) = (self.ir.as_call(text, Function::Tpl)?, self.ir.as_call(data, Function::TplYaml)?);
        let is_same = self.ir.is(Kinds::STRING, data[0]) == condition
            && self.ir.show(Style::Action, data[0]) == text[0]
            && text[1..] == data[1..];
        is_same.then(|| self.ir.call(Function::Render, &data))
    }

    fn structure(&mut self, text: Id, position: Position) -> Result<Id, Opaque> {
        let rows = self.rows(text)?;
        if rows.iter().any(|row| row.lone_hole() == Some(text)) {
            return Ok(self.unknown(text, position));
        }
        if position == Position::Stream { self.documents(rows, false) } else { self.document(rows, position) }
    }

    /// Text of which nothing is known.
    fn unknown(&mut self, text: Id, position: Position) -> Id {
        if position == Position::Inline && !self.is_exact {
            self.ir.raw(Head::Scalar, &[text])
        } else {
            self.parse(text, position)
        }
    }

    fn parse(&mut self, text: Id, position: Position) -> Id {
        self.ir.call(if position == Position::Stream { Function::ParseAll } else { Function::Parse }, &[text])
    }
}
