//! Work that several files or definitions have in common, as hidden fields.
//!
//! What a chart writes into its values is read by every later template, and each would hold a copy of the work that
//! made it. Only long work is taken out, so that most files do not change when another comes or goes.

use cuechart_cue::syntax::Expr;
use cuechart_term::{Head, Id, Input, Monoid};
use rustc_hash::FxHashMap;

use super::{Printer, tidy};
use crate::names::first_free;

/// A term this heavy is not written out twice.
const HEAVY: usize = 120;

/// Who prints a term.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    One(Id),
    Several,
}

impl Printer<'_> {
    /// Names the common terms of `bodies`, each of which is a file's or a definition's terms.
    pub(super) fn name_common(&mut self, bodies: &[Vec<Id>]) {
        let mut users: FxHashMap<Id, Users> = FxHashMap::default();
        let add = |users: &mut FxHashMap<Id, Users>, term: Id, user: Users| {
            users
                .entry(term)
                .and_modify(|known| *known = if *known == user { user } else { Users::Several })
                .or_insert(user);
        };
        bodies
            .iter()
            .for_each(|body| body.iter().for_each(|&root| add(&mut users, root, Users::One(body[0]))));
        let (mut terms, mut found) = (self.ir.terms(&bodies.concat()), Vec::new());
        // A term is newer than its parts.
        terms.sort_unstable_by(|a, b| b.cmp(a));
        for term in terms {
            let Some(mut user) = users.get(&term).copied() else { continue };
            let is_value = !matches!(
                self.ir.head(term),
                Head::Loop(_) | Head::Entry | Head::Item | Head::Sure | Head::Not
            );
            let is_closed = is_value
                && self.ir.free(term).is_empty()
                && !self.ir.is_constant(term)
                && !self.ir.is_wrong(term);
            if is_closed
                && (self.is_changed_root(term) || user == Users::Several && self.weight(term) >= HEAVY)
            {
                found.push(term);
                user = Users::One(term);
            }
            self.parts(term).into_iter().for_each(|part| add(&mut users, part, user));
        }
        for term in found.into_iter().rev() {
            // What only marks a term is printed as that term.
            if matches!(self.ir.head(term), Head::Opaque | Head::OrNull)
                && self.common.contains_key(&self.ir.arg(term, 0))
            {
                continue;
            }
            let mut names = self.candidates(term);
            names.splice(0..0, self.is_changed_root(term).then(|| "changedRoot".to_owned()));
            names.extend(self.longer_names(names.first(), term));
            let names: Vec<String> =
                names.iter().map(|name| format!("_{name}")).chain(["_value".into()]).collect();
            let name = first_free(&names, |name| {
                self.is_taken(name, None) || self.common.values().any(|known| known == name)
            });
            self.common.insert(term, name);
        }
    }

    /// Whether a term is Helm's dot with values that the chart has written.
    fn is_changed_root(&self, term: Id) -> bool {
        let pieces = self.ir.pieces(Monoid::Map, term);
        let sets_values = |&piece: &Id| self.ir.known_keys(piece).is_some_and(|keys| keys == ["Values"]);
        matches!(pieces[..], [root, written] if *self.ir.head(root) == Head::Input(Input::Root) && sets_values(&written))
    }

    /// The field that holds a term, unless the term is being printed as that field, or into a library.
    pub(super) fn common_name(&self, term: Id) -> Option<&str> {
        let is_in_reach = self.definitions.library.is_none() && self.body.own != Some(term);
        self.common.get(&term).filter(|_| is_in_reach).map(String::as_str)
    }

    /// The name and the value of each common term.
    pub(super) fn common_fields(&mut self) -> Vec<(String, Expr)> {
        let common = self.common.clone();
        let field = |(term, name): (Id, String)| {
            let (lets, value) = self.in_field(term);
            (name, if lets.is_empty() { value } else { tidy::embed(lets, value) })
        };
        common.into_iter().map(field).collect()
    }
}
