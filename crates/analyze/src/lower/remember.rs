//! Helpers that remember a random draw.
//!
//! Such a helper reads a value, draws one if it is empty, and writes the result back so that later
//! calls agree. Followed literally, each call would be a new function of the one before. Instead
//! every call starts from the value that the first one saw and makes the same draw, so that the
//! helper is one definition.

use cuechart_data::Str;

use super::Lowerer;
use super::store::{Place, ROOT};
use cuechart_term::{Head, Id};

pub struct Memory {
    template: Str,
    place: Place,
    /// What the place held before the first call; `None` once another template has written to it.
    first: Option<Id>,
}

impl Lowerer<'_> {
    pub(super) fn remembers(&self, template: &str) -> bool {
        self.memories.iter().any(|memory| memory.template == template)
    }

    /// Notes whether a call that has just run remembered a draw. `before` is the top-level dot as the
    /// call found it, and `writes` the number of writes until then.
    pub(super) fn learn_memory(&mut self, template: &Str, before: Id, writes: usize, text: Id) -> bool {
        let is_lasting = |place: &&Place| place.cell == ROOT;
        let lasting: Vec<Place> = self.writes[writes..].iter().filter(is_lasting).cloned().collect();
        let [place] = &lasting[..] else { return false };
        if !place.path.iter().all(|&key| self.ir.is_constant(key))
            || self.memories.iter().any(|memory| memory.place == *place)
        {
            return false;
        }
        let first = place.path.iter().fold(before, |map, &key| self.ir.get(map, key));
        let stored = self.load(place);
        let parts = self.ir.terms(&[stored]);
        let is_draw = |term: &&Id| matches!(self.ir.head(**term), Head::Call(name) if name.is_random());
        let shown = self.ir.terms(&[text]);
        let is_memory =
            parts.contains(&first) && parts.iter().filter(is_draw).any(|draw| shown.contains(draw));
        if is_memory {
            self.memories.push(Memory {
                template: template.clone(),
                place: place.clone(),
                first: Some(first),
            });
        }
        is_memory
    }

    /// Gives a helper that remembers the value that its first call saw.
    pub(super) fn recall(&mut self, template: &str) {
        let memory = self.memories.iter().find(|memory| memory.template == template && !self.is_exact);
        if let Some((place, Some(first))) = memory.map(|memory| (memory.place.clone(), memory.first)) {
            self.store(&place, first);
        }
    }

    /// Notes a write, after which only the helper that made it may rely on its first value.
    pub(super) fn note_write(&mut self, written: Place) {
        for position in 0..self.memories.len() {
            let Memory { template, place, .. } = &self.memories[position];
            if self.is_reached(place, &written, true) && !self.is_running(template) {
                self.memories[position].first = None;
            }
        }
        self.writes.push(written);
    }
}
