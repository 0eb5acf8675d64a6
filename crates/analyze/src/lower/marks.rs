//! Marks what a helper or one round of an unrolled loop gave, with the names of what it was given.
//!
//! A mark changes no value. It lets the converter find the calls of one helper again, and offers names for
//! whatever differs between them: `include "labels" (dict "tier" "web")` offers `tier` for `"web"`.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Function, Head, Id, Input, Monoid};

use super::Lowerer;
use super::loops::FEW_VALUES;

/// Joins a template's name and the word for one part of its work, such as its checks or a loop's body.
pub const PART: char = '#';
/// The word for the errors that a helper may raise.
pub const CHECKS: &str = "checks";
/// How many written values one call offers.
const MOST_WRITTEN: usize = 48;
/// The names of the items of a list that is a helper's dot.
const ORDINALS: [&str; 6] = ["first", "second", "third", "fourth", "fifth", "sixth"];

/// A name, or the path into the values that was written over, and what stands there.
pub(super) type Offer = (Id, Id);

impl Lowerer<'_> {
    /// `body` as the work of `name`. Equal work keeps one mark, so that it stays one term.
    pub(super) fn mark(&mut self, name: &Str, body: Id, offers: &[Offer]) -> Id {
        let own = offers.iter().filter(|&&offer| self.is_argument(offer)).copied().collect();
        let key = (name.clone(), body, own);
        if let Some(&known) = self.marks.get(&key) {
            return known;
        }
        let entries: Vec<Id> = offers.iter().map(|&(key, value)| self.ir.entry(key, value)).collect();
        let offers = self.ir.raw(Head::Join(Monoid::Map), &entries);
        let marked = self.ir.helper(name, body, offers);
        self.marks.insert(key, marked);
        marked
    }

    /// Whether the helper was handed this, and it is not known yet.
    pub(super) fn is_argument(&self, (key, value): Offer) -> bool {
        self.ir.as_str(key).is_some() && !self.ir.is_constant(value)
    }

    /// Marks the refusals after the first `start` as the checks of `name`.
    pub(super) fn mark_checks(&mut self, name: &Str, start: usize, offers: &[Offer]) {
        let own = self.refusals.split_off(start);
        let checks = self.ir.join(Monoid::List, &own);
        let checks = self.mark(&format!("{name}{PART}{CHECKS}").into(), checks, offers);
        self.refusals.push(checks);
    }

    /// Marks the lines of one round. `variables` name its key and its element.
    pub(super) fn mark_round(&mut self, text: Id, variables: [(&str, Id); 2]) -> Id {
        let has_lines = |&term: &Id| self.ir.as_str(term).is_some_and(|text| text.trim().contains('\n'));
        if self.ir.is_constant(text) || !self.ir.terms(&[text]).iter().any(has_lines) {
            return text;
        }
        let mut offers = Vec::new();
        self.unobserved(|this| {
            variables.into_iter().for_each(|(name, value)| this.offer(name, value, &mut offers))
        });
        let owner = self.calls.last().map_or(&self.file, |call| &call.name);
        self.mark(&format!("{owner}{PART}{}", variables[1].0).into(), text, &offers)
    }

    /// The named parts of a helper's dot.
    pub(super) fn offers(&mut self, dot: Id) -> Vec<Offer> {
        let contents = self.contents(dot);
        let pieces = self.ir.pieces(Monoid::Map, contents);
        let is_context = self.holds_root(contents);
        let mut found = Vec::new();
        if !is_context && pieces.iter().all(|&piece| *self.ir.head(piece) != Head::Entry) {
            self.offer("", dot, &mut found);
            return found;
        }
        for piece in pieces {
            let key = (*self.ir.head(piece) == Head::Entry).then(|| self.ir.arg(piece, 0));
            match key.and_then(|key| self.ir.as_str(key)).cloned() {
                Some(name) if is_context && name == "Values" => {
                    let (values, given) =
                        (self.snapshot(self.ir.arg(piece, 1)), self.ir.input(Input::Values));
                    self.offer_written(values, given, &mut found);
                }
                Some(name) => self.offer(&name, self.ir.arg(piece, 1), &mut found),
                None => {}
            }
        }
        found
    }

    fn holds_root(&self, map: Id) -> bool {
        self.ir.pieces(Monoid::Map, map).iter().any(|&piece| *self.ir.head(piece) == Head::Input(Input::Root))
    }

    fn offer(&mut self, name: &str, value: Id, found: &mut Vec<Offer>) {
        let contents = self.contents(value);
        if self.holds_root(contents) {
            return;
        }
        let items = self.ir.pieces(Monoid::List, contents);
        let is_tuple = items.iter().all(|&item| *self.ir.head(item) == Head::Item);
        if is_tuple
            && (1..=ORDINALS.len()).contains(&items.len())
            && self.listed_values(contents) <= FEW_VALUES
        {
            for (ordinal, item) in ORDINALS.into_iter().zip(items) {
                self.offer(&format!("{ordinal} {name}"), self.ir.arg(item, 0), found);
            }
            // A long loop goes through the list as a whole.
            if self.listed_values(contents) < FEW_VALUES {
                return;
            }
        }
        let value = self.read(value);
        if !matches!(self.ir.head(value), Head::Input(_)) {
            found.push((self.ir.str(name), self.printed_data(value).unwrap_or(value)));
        }
    }

    /// For a helper whose text is a map as YAML, that map under the helper's mark. That is what its readers get.
    pub(super) fn printed_data(&mut self, text: Id) -> Option<Id> {
        let Head::Helper(name) = self.ir.head(text).clone() else { return None };
        let map = self.ir.as_call(self.ir.arg(text, 0), Function::ToYaml)?[0];
        (self.ir.kinds(map) == Kinds::MAP).then(|| self.ir.helper(&name, map, self.ir.arg(text, 1)))
    }

    /// Offers each part of `map` that the chart has put in the place of a part of `given`.
    fn offer_written(&mut self, map: Id, given: Id, found: &mut Vec<Offer>) {
        let pieces = self.ir.pieces(Monoid::Map, map);
        if pieces.first() != Some(&given) {
            return found.extend((map != given).then_some((given, map)));
        }
        let mut keys: Vec<Str> =
            pieces[1..].iter().filter_map(|&piece| self.ir.known_keys(piece)).flatten().collect();
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            if found.len() < MOST_WRITTEN {
                let (inner, given) = (self.ir.field(map, &key), self.ir.field(given, &key));
                self.offer_written(inner, given, found);
            }
        }
    }
}
