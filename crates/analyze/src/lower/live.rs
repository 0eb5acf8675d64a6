//! The dicts that something can still name. A write need not be followed into any other.

use rustc_hash::FxHashSet;

use super::Lowerer;
use super::store::{Place, ROOT};

impl Lowerer<'_> {
    /// Leaves out the places that nothing names any more.
    pub(super) fn retain_live(&mut self, places: &mut Vec<Place>) {
        if places.iter().all(|place| place.cell == ROOT) {
            return;
        }
        let live = self.live_cells();
        places.retain(|place| {
            live.contains(&place.cell) || self.is_shared(place.cell) || self.is_source(place)
        });
    }

    /// The cells that the top-level dot and the variables lead to.
    pub(super) fn live_cells(&mut self) -> FxHashSet<u32> {
        let mut live = FxHashSet::from_iter([ROOT]);
        let mut pending = vec![self.cell(ROOT)];
        for position in 0..self.state.variables.len() {
            pending.push(self.with_places(self.state.variables[position].1));
        }
        while !pending.is_empty() {
            let terms = self.ir.reachable(&pending, |id| if self.ir.has_place(id) { usize::MAX } else { 0 });
            let cells = terms.into_iter().filter_map(|term| Some(self.as_place(term)?.cell));
            pending = cells.filter(|&cell| live.insert(cell)).map(|cell| self.cell(cell)).collect();
        }
        live
    }
}
