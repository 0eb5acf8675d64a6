//! One dict for a variable that a condition reassigns.
//!
//! After `if a` … `$config = fromYaml …`, the variable is a choice between two dicts, and each later write would go to
//! both. Where nothing else can name either dict, no one can tell which it is, so a new dict takes the place of both.

use cuechart_term::Id;

use super::Lowerer;
use super::store::{Place, ROOT, State};

impl Lowerer<'_> {
    /// The new dict for the variable at `position`, which differs between the state of the first arm and the present one.
    pub(super) fn fused(&mut self, condition: Id, then: &mut State, position: usize) -> Option<Id> {
        self.as_place(then.variables[position].1)?;
        let opposite = self.ir.not(condition);
        let second = self.private_contents(position, opposite)?;
        std::mem::swap(&mut self.state, then);
        let first = self.private_contents(position, condition);
        std::mem::swap(&mut self.state, then);
        let contents = self.either(condition, first?, second);
        let contents = self.sealed(contents);
        self.name(contents, &then.variables[position].0);
        Some(self.new_cell(contents))
    }

    /// What the dict in the variable at `position` holds, if that is its only name in the arm of `condition`.
    fn private_contents(&mut self, position: usize, condition: Id) -> Option<Id> {
        let Place { cell, path } = self.as_place(self.state.variables[position].1)?;
        let contents = self.cell(cell);
        // A loop tells what it must carry by the cells.
        if cell == ROOT
            || !path.is_empty()
            || self.nil_cells.contains_key(&self.state.variables[position].1)
            || self.ir.has_place(contents)
            || !self.loops.is_empty()
        {
            return None;
        }
        let known = self.fixed_condition(&[condition]);
        let ties = [self.link_conditions(cell), self.share_conditions(cell), self.doubt_conditions(cell)];
        if self.is_lent(cell) || ties.concat().into_iter().any(|when| self.ir.is_possible(&[known, when])) {
            return None;
        }
        let null = self.ir.null();
        let own = std::mem::replace(&mut self.state.variables[position].1, null);
        let is_named = self.live_cells().contains(&cell);
        self.state.variables[position].1 = own;
        (!is_named).then_some(contents)
    }
}
