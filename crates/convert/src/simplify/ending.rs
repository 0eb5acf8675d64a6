//! The values that may come last in a text whose end Helm cuts: a document, or what `toYaml` gives.

use cuechart_data::Kinds;
use cuechart_package::Rule;
use cuechart_term::{Function, Head, Id, Monoid};
use rustc_hash::FxHashSet;

use super::Simplifier;

impl Simplifier<'_> {
    /// Asks `rule` of each value that may come last in `data`.
    pub(super) fn constrain_end(&mut self, data: Id, rule: Rule) {
        let (mut pending, mut seen) = (vec![data], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if !self.ir.kinds(id).may_be(Kinds::STRING | Kinds::COLLECTION) || !seen.insert(id) {
                continue;
            }
            if let Some(shape) = self.source(id) {
                self.preconditions.push((shape, Vec::new(), rule));
                continue;
            }
            let args = self.ir.args(id);
            match self.ir.head(id) {
                Head::Join(Monoid::Map) => pending.extend(self.last_entries(&args)),
                Head::Join(Monoid::List) => {
                    let certain = args.iter().rposition(|&piece| *self.ir.head(piece) == Head::Item);
                    pending.extend(&args[certain.unwrap_or(0)..]);
                }
                Head::Join(Monoid::Text) | Head::Entry | Head::Item => pending.extend(args.last()),
                Head::Join(_) => pending.extend(args.iter()),
                Head::If | Head::For(_) | Head::Steps => pending.extend(&args[1..]),
                Head::Call(name) if name.merges() => pending.extend(args.iter()),
                Head::Call(name) if name.runs_tpl() => pending.push(args[0]),
                Head::Call(Function::Omit | Function::Pick | Function::Prune)
                | Head::Sure
                | Head::Show(_)
                | Head::Hang(_)
                | Head::As(_)
                | Head::OrNull
                | Head::Opaque => pending.push(args[0]),
                _ => {}
            }
        }
    }

    /// The pieces of a map, less the entries whose keys sort before one that is always there.
    fn last_entries(&self, pieces: &[Id]) -> Vec<Id> {
        let key = |piece: Id| {
            let key = (*self.ir.head(piece) == Head::Entry).then(|| self.ir.as_str(self.ir.arg(piece, 0)));
            // Helm sorts letters as Rust does, but not digits and marks.
            key.flatten().filter(|key| key.chars().all(char::is_alphabetic))
        };
        let last = pieces.iter().filter_map(|&piece| key(piece)).max();
        pieces.iter().copied().filter(|&piece| key(piece).is_none() || key(piece) == last).collect()
    }
}
