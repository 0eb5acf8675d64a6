//! What a merge in a loop does to the loop's item.
//!
//! `merge (dict) $item $defaults` changes the maps inside the item. Charts go on to read its other fields, and to run
//! the same merge in another loop. So such a leak is refused only for the fields that are read.

use cuechart_term::Id;

use super::Lowerer;
use super::items::Items;
use super::leaks::Leak;
use super::store::Place;

impl Lowerer<'_> {
    /// Takes out the leaks into the dicts that a round has made, and gives those into its item.
    pub(super) fn end_leaks(&mut self, items: &Items) -> Vec<Leak> {
        let own = self.leaks.extract_if(.., |leak| leak.place.cell >= items.first_cell);
        own.filter(|leak| Some(leak.place.cell) == items.cell).collect()
    }

    /// Makes the `leaks` into the item of a loop, which has ended, leaks into its collection.
    pub(super) fn leak_into_items(&mut self, leaks: Vec<Leak>, binder: Id, collection: Id) {
        for leak in leaks {
            let (condition, any) = (self.ir.any(binder, leak.condition), self.any_key());
            for source in self.sources_of(collection) {
                let place = source.join(any).below(&leak.place.path);
                if !self.ir.free(condition).is_empty() {
                    self.make_stale(place);
                } else if !self.leaks.iter().any(|known| known.place == place && known.condition == condition)
                {
                    self.leaks.push(Leak {
                        place,
                        later: None,
                        condition,
                        is_checked: false,
                        ..leak.clone()
                    });
                }
            }
        }
    }

    /// Reads a collection for a loop. Also gives the leaks that an earlier loop over it has left in its items, each
    /// with its path from the item. Those do not count as seen yet.
    pub(super) fn read_collection(&mut self, collection: Id) -> (Id, Vec<Leak>) {
        let over = self.without_leaks(|this| this.read(collection));
        let over = self.with_globals(over);
        let (binder, any) = (self.bind(over), self.any_key());
        let Some(item) = self.as_place(collection).map(|place| place.join(any)) else {
            self.snapshot(collection);
            return (over, Vec::new());
        };
        let is_own = |leak: &mut Leak| {
            item.holds(&leak.place) && !leak.is_whole && self.ir.free(leak.operand)[..] == [binder]
        };
        let own: Vec<Leak> = self.leaks.extract_if(.., is_own).collect();
        self.snapshot(collection);
        self.leaks.extend_from_slice(&own);
        let in_round = |mut leak: Leak| {
            leak.place.path.drain(..item.path.len());
            let tests = [leak.when, self.changes_inner_maps(leak.operand, leak.merged)];
            Leak { condition: self.ir.and(&tests), is_checked: false, ..leak }
        };
        (over, own.into_iter().map(in_round).collect())
    }

    /// When a `leak` that depends on the round shows at the `read` place.
    pub(super) fn shows_at(&mut self, leak: &Leak, read: &Place) -> Id {
        let key = self.path_between(&leak.place, read).and_then(|rest| rest.first().copied());
        let Some(key) = key.filter(|_| !leak.is_whole) else { return leak.condition };
        let [old, new] = [leak.operand, leak.merged].map(|map| self.ir.get(map, key));
        let tests = [leak.when, self.are_different_maps(old, new)];
        self.ir.and(&tests)
    }
}
