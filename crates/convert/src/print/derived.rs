//! What a template saw of a value whose type is too wide to say it plainly: its truth, its text, or its map as Helm held it.
//!
//! Each is one hidden field, so that the logic reads `if _hasHost {"--host=\(_hostText)"}`. Every use goes through
//! that field, and its name comes from the values, so neither depends on what other templates there are.

use std::collections::BTreeMap;

use cuechart_analyze::{ShapeId, Shapes};
use cuechart_cue::syntax::{Decl, Expr, Label};
use cuechart_data::Str;
use cuechart_term::{Function, Head, Id, Style};
use rustc_hash::FxHashMap;

use super::{Printer, tidy};
use crate::names::{camel_case, capitalise, first_free};

/// A shorter name says too little, as `name` and `port` do.
const SHORTEST_NAME: usize = 8;
/// A deeper key is mostly tested or printed in one place, where a field would only be one more thing to look up.
const DEEPEST: usize = 2;

pub struct Derived {
    /// The term of each field, by its name.
    fields: BTreeMap<String, Id>,
    /// How many keys of values.yaml have each path as the end of theirs.
    endings: FxHashMap<Vec<Str>, usize>,
    /// Whether the fields themselves are being printed.
    is_closed: bool,
}

impl Derived {
    pub fn new(shapes: &Shapes, values: ShapeId) -> Derived {
        let (mut endings, mut pending) = (FxHashMap::default(), vec![(values, Vec::<Str>::new())]);
        while let Some((map, path)) = pending.pop() {
            (0..path.len()).for_each(|start| *endings.entry(path[start..].to_vec()).or_default() += 1);
            let written = shapes[map].fields.iter().filter(|(_, field)| !shapes[*field].key_span.is_none());
            pending.extend(
                written.map(|(key, field)| (*field, [&path[..], std::slice::from_ref(key)].concat())),
            );
        }
        Derived { fields: BTreeMap::new(), endings, is_closed: false }
    }

    /// The last keys of a path that tell it from all others, or all of them if values.yaml lacks it.
    fn word(&self, path: &[Str]) -> String {
        let is_telling =
            |keys: &&[Str]| self.endings.get(*keys) == Some(&1) && keys.concat().len() >= SHORTEST_NAME;
        let mut endings =
            (0..path.len()).rev().map(|start| &path[start..]).filter(|_| self.endings.contains_key(path));
        camel_case(&endings.find(is_telling).unwrap_or(path).join("."))
    }
}

impl Printer<'_> {
    /// The name that a term's field would have, and the term without what it relies on.
    fn derivation(&mut self, term: Id) -> Option<(String, Id)> {
        let head = self.ir.head(term).clone();
        let is_wanted = matches!(
            head,
            Head::Truthy | Head::Show(Style::Action) | Head::Scalar | Head::Call(Function::Prune)
        );
        if !is_wanted || self.derived.is_closed || self.definitions.library.is_some() {
            return None;
        }
        let mut args = self.ir.args(term).to_vec();
        let name = if let (Head::Scalar, &Head::Apply(number)) = (&head, self.ir.head(args[0])) {
            let helper = self.definitions.all.get(&number).filter(|_| self.ir.args(args[0]).is_empty())?;
            format!("_{}Scalar", camel_case(&helper.name))
        } else {
            let deepest = if matches!(head, Head::Call(_)) { usize::MAX } else { DEEPEST };
            self.ir.values_path(args[0]).filter(|path| (1..=deepest).contains(&path.len()))?;
            args[0] = self.ir.bare(args[0]);
            let word = self.derived.word(&self.ir.values_path(args[0])?);
            match head {
                Head::Truthy => format!("_has{}", capitalise(&word)),
                Head::Show(_) => format!("_{word}Text"),
                Head::Call(_) => format!("_{word}Pruned"),
                _ => return None,
            }
        };
        Some((name, self.ir.raw(head, &args)))
    }

    /// Whether a term is a reference to such a field wherever it would call the library.
    pub(super) fn is_derivable(&mut self, term: Id) -> bool {
        self.derivation(term).is_some()
    }

    /// A reference to a term's field, if it can have one.
    pub(super) fn derived(&mut self, term: Id) -> Option<Expr> {
        let (name, term) = self.derivation(term)?;
        let name = first_free(&[name], |name| {
            self.derived.fields.get(name).is_some_and(|&own| own != term)
                || self.is_taken(name, None)
                || self.common.values().any(|known| known == name)
        });
        self.derived.fields.insert(name.clone(), term);
        Some(Expr::ident(name))
    }

    /// The fields that have been referred to.
    pub(super) fn derived_fields(&mut self) -> Vec<Decl> {
        self.derived.is_closed = true;
        let mut fields = Vec::new();
        for (name, term) in std::mem::take(&mut self.derived.fields) {
            let (lets, value) = self.in_field(term);
            let value = if lets.is_empty() { value } else { tidy::embed(lets, value) };
            let (field, is_first) = (Decl::field(Label::Ident(name.into()), value), fields.is_empty());
            let comment = "What the templates saw of each value whose type leaves that open.";
            fields.push(if is_first { field.with_comment(comment) } else { field });
        }
        fields
    }
}
