//! `merge` and `mergeOverwrite`, which change their first operand and the maps inside it.

use cuechart_term::{Function, Id, Sharing};

use super::Lowerer;

impl Lowerer<'_> {
    pub(super) fn merge(&mut self, function: Function, map: Id, others: &[Id]) -> Id {
        let leaks = std::mem::take(&mut self.leaks);
        let copies: Vec<Id> = others.iter().map(|&other| self.snapshot(other)).collect();
        self.leaks = leaks;
        let map = self.writable(map);
        let dicts = self.places_of(map);
        let mut inner = Vec::new();
        for dict in &dicts {
            self.link_held(dict);
            inner.extend(self.inner_links(dict));
        }
        // A map that is merged with itself stays as it is.
        let only = match others {
            &[only] if self.places_of(only).len() == 1 => self.sources_of(only),
            _ => Vec::new(),
        };
        inner.retain(|link| link.is_whole || !dicts.contains(&link.own) || !only.contains(&link.other));
        let watched = self.watch(inner);
        self.update(map, None, &|this, old| {
            let old = this.snapshot(old);
            copies.iter().fold(old, |merged, &other| this.ir.call(function, &[merged, other]))
        });
        self.note_leaks(others, &copies, map);
        self.note_changes(watched);
        for dict in dicts {
            others.iter().for_each(|&other| self.link_parts(&dict, other, &[]));
        }
        if self.as_place(map).is_some_and(|place| place.path.is_empty()) {
            self.share(map, Sharing::Parts, others);
        }
        map
    }
}
