//! `merge` and `mergeOverwrite`, which change their first operand and the maps inside it.

use cuechart_term::{Function, Id};

use super::Lowerer;

impl Lowerer<'_> {
    pub(super) fn merge(&mut self, function: Function, map: Id, others: &[Id]) -> Id {
        let copies: Vec<Id> =
            self.without_leaks(|this| others.iter().map(|&other| this.snapshot(other)).collect());
        if !self.loops.is_empty() {
            others.iter().for_each(|&other| self.note_counted(other));
        }
        // Go makes a new map for a nil one, which its other names do not see.
        self.refuse_nil(map, "merge into");
        let map = self.writable(map);
        // As variables, the operands count as read again: the merge itself may change them.
        let (scope, open) = (self.state.variables.len(), self.open_operands(others));
        others.iter().for_each(|&other| self.declare("", other));
        let always = self.ir.bool(true);
        let targets = self.targets(always, map);
        let only = match others {
            &[only] if self.places_of(only).len() == 1 => self.sources_of(only),
            _ => Vec::new(),
        };
        // More than one source has been merged into something new.
        let only = if only.len() > 2 { Vec::new() } else { only };
        for (condition, dict) in targets.iter().cloned() {
            self.link_held(&dict);
            let known = self.fixed_condition(&[condition]);
            let mut inner = self.inner_links(known, &dict);
            // A map that is merged with itself stays as it is.
            inner.retain(|link| link.is_whole || link.own != dict || !only.contains(&link.other));
            self.update(condition, dict, None, inner, &|this, old| {
                let old = this.snapshot(old);
                copies.iter().fold(old, |merged, &other| this.ir.call(function, &[merged, other]))
            });
        }
        self.state.variables.truncate(scope);
        self.refuse_changed(open);
        self.note_leaks(others, &copies, map);
        for (condition, dict) in targets {
            let known = self.fixed_condition(&[condition]);
            others.iter().for_each(|&other| self.link_parts(known, &dict, other, &[]));
        }
        if self.as_place(map).is_some_and(|place| place.path.is_empty()) {
            self.share(map, function, others);
        }
        map
    }
}
