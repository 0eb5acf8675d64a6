//! A small solver that compares conditions. It tries both outcomes of each test, and takes tests to be independent
//! but for a value's being equal to two constants. So it may miss a contradiction, and never invents one.

use rustc_hash::FxHashMap;

use crate::{Head, Id, Ir, Memo};

/// How many cases the solver tries before it answers "possibly".
const SOLVER_BUDGET: usize = 2000;

impl Ir {
    /// Whether `premise` is known to guarantee `conclusion`.
    pub fn implies(&mut self, premise: Id, conclusion: Id) -> bool {
        let opposite = self.not(conclusion);
        !self.is_possible(&[premise, opposite])
    }

    /// False only if the conditions are known never to hold together.
    pub fn is_possible(&mut self, conditions: &[Id]) -> bool {
        let all = self.and(conditions);
        let answer = self.remember(Memo::Possible, all, all, |ir| {
            let is_possible = ir.search(all, &mut FxHashMap::default(), &mut { SOLVER_BUDGET });
            ir.bool(is_possible)
        });
        self.as_bool(answer) == Some(true)
    }

    fn search(&mut self, condition: Id, chosen: &mut FxHashMap<Id, bool>, budget: &mut usize) -> bool {
        let open = match self.settle(condition, chosen, budget) {
            Ok(outcome) => return outcome,
            Err(open) => open,
        };
        if *budget == 0 {
            return true;
        }
        let found = [true, false].into_iter().any(|value| {
            chosen.insert(open, value);
            self.search(condition, chosen, budget)
        });
        chosen.remove(&open);
        found
    }

    /// The outcome under the choices so far, or a test that is still open.
    fn settle(
        &mut self,
        condition: Id,
        chosen: &FxHashMap<Id, bool>,
        budget: &mut usize,
    ) -> Result<bool, Id> {
        let args = self.args(condition);
        match self.head(condition).clone() {
            Head::Bool(value) => Ok(value),
            Head::Helper(_) => self.settle(args[0], chosen, budget),
            Head::Not => self.settle(args[0], chosen, budget).map(|outcome| !outcome),
            head @ (Head::And | Head::Or) if *budget > 0 => {
                *budget -= 1;
                let neutral = head == Head::And;
                let mut outcome = Ok(neutral);
                for &arg in args.iter() {
                    match self.settle(arg, chosen, budget) {
                        Ok(value) if value != neutral => return Ok(value),
                        Err(open) if outcome.is_ok() => outcome = Err(open),
                        _ => {}
                    }
                }
                outcome
            }
            head => {
                let test = self.bare(condition);
                if let Some(&value) = chosen.get(&test) {
                    return Ok(value);
                }
                // A value equals at most one constant.
                let is_rival = |other: Id| {
                    *self.head(other) == Head::Equal
                        && self.arg(other, 0) == self.arg(test, 0)
                        && self.is_constant(self.arg(other, 1))
                };
                let is_ruled_out = head == Head::Equal
                    && is_rival(test)
                    && chosen.iter().any(|(&other, &holds)| holds && is_rival(other));
                if is_ruled_out { Ok(false) } else { Err(test) }
            }
        }
    }
}
