//! Finds the objects in nested lists and maps, and writes each as a document.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::Writer;

/// The fields that people expect an object to start with.
const FIRST: [&str; 3] = ["apiVersion", "kind", "metadata"];

impl Writer<'_> {
    pub(super) fn documents(&mut self, term: Id) {
        let args = self.terms.args(term);
        match self.terms.head(term).clone() {
            Head::Call(Function::Fail) | Head::Undefined => self.fail(term),
            _ if self.terms.is_empty(term)
                || !self.terms.kinds(term).may_be(Kinds::COLLECTION | Kinds::SCALAR)
                    && *self.terms.head(term) != Head::If => {}
            Head::If => self.branch(term, true, &mut Self::documents),
            Head::Item => self.documents(args[0]),
            Head::Join(Monoid::List) => args.iter().for_each(|&piece| self.documents(piece)),
            Head::For(_) => self.range(args[0], false, |this| this.documents(args[1])),
            Head::Entry | Head::Join(Monoid::Map) => self.map_of_documents(term),
            Head::Apply(number)
                if self.gives_object(number)
                    && let Some(include) = self.yaml_call(term) =>
            {
                self.line("---");
                self.action(include.piped("nindent 0"));
            }
            _ => self.unknown_documents(term),
        }
    }

    /// Whether a function gives one object, whatever its arguments.
    fn gives_object(&self, function: u32) -> bool {
        let is_kind = |&piece: &Id| {
            *self.terms.head(piece) == Head::Entry
                && self.terms.as_str(self.terms.arg(piece, 0)).is_some_and(|key| key == "kind")
        };
        self.defined
            .get(function as usize)
            .is_some_and(|own| self.terms.pieces(Monoid::Map, own.body).iter().any(is_kind))
    }

    fn map_of_documents(&mut self, map: Id) {
        let leaves = self.leaves(map);
        let is_head = |key: Id| self.terms.as_str(key).is_some_and(|key| FIRST[..2].contains(&key.as_str()));
        let guards: Vec<&[Id]> = leaves
            .iter()
            .filter(|leaf| self.fixed_key(leaf).is_some_and(is_head))
            .map(|leaf| &leaf.guards[..])
            .collect();
        if guards.is_empty() {
            if leaves.iter().any(|leaf| *self.terms.head(leaf.piece) != Head::Entry) {
                return self.unknown_documents(map);
            }
            for piece in self.terms.pieces(Monoid::Map, map) {
                self.documents(if *self.terms.head(piece) == Head::Entry {
                    self.terms.arg(piece, 1)
                } else {
                    piece
                });
            }
            return;
        }
        let cases: Vec<Id> = guards.into_iter().map(|guards| self.terms.and(guards)).collect();
        let is_object = self.terms.or(&cases);
        let mut pieces = self.terms.pieces(Monoid::Map, map);
        if self.has_distinct_keys(map) {
            let position = |piece: Id| {
                FIRST
                    .iter()
                    .position(|key| self.terms.as_str(self.terms.arg(piece, 0)).is_some_and(|own| own == key))
            };
            pieces.sort_by_key(|&piece| {
                position(piece).filter(|_| *self.terms.head(piece) == Head::Entry).unwrap_or(FIRST.len())
            });
        }
        let (object, nothing) =
            (self.terms.raw(Head::Join(Monoid::Map), &pieces), self.terms.empty(Monoid::Map));
        let choice = self.terms.raw(Head::If, &[is_object, object, nothing]);
        self.branch(choice, true, &mut |this, object| {
            if object != nothing {
                this.line("---");
                this.whole(Monoid::Map, object);
            }
        });
    }

    fn unknown_documents(&mut self, term: Id) {
        let value = self.expression(term);
        let call = self.runtime_call("documents", &[value]);
        self.action(call);
    }
}
