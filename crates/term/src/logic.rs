//! Constructors for conditions, and a small solver that compares them.

use crate::Function;
use cuechart_data::Kinds;
use rustc_hash::FxHashMap;

use crate::{Head, Id, Input, Ir, Memo, Monoid};

/// How many cases the solver tries before it answers "possibly".
const SOLVER_BUDGET: usize = 2000;

impl Ir {
    /// The opposite of a condition.
    pub fn not(&mut self, condition: Id) -> Id {
        match *self.head(condition) {
            Head::Bool(value) => self.bool(!value),
            Head::Not => self.arg(condition, 0),
            _ => self.raw(Head::Not, &[condition]),
        }
    }

    /// Whether all hold. A later condition may rely on the earlier ones.
    pub fn and(&mut self, conditions: &[Id]) -> Id {
        self.connect(Head::And, true, conditions)
    }

    /// Whether any holds. A later condition may rely on the earlier ones having failed.
    pub fn or(&mut self, conditions: &[Id]) -> Id {
        self.connect(Head::Or, false, conditions)
    }

    fn connect(&mut self, head: Head, neutral: bool, conditions: &[Id]) -> Id {
        let (mut kept, mut seen): (Vec<Id>, Vec<Id>) = (Vec::new(), Vec::new());
        let mut pending: Vec<Id> = conditions.iter().rev().copied().collect();
        while let Some(part) = pending.pop() {
            if *self.head(part) == head {
                pending.extend(self.args(part).iter().rev());
                continue;
            }
            if matches!(self.head(part), Head::And | Head::Or) {
                // In `a || !a && b`, the second test of `a` says nothing.
                let tests = self.args(part);
                let is_open = |test: &Id| !seen.contains(&self.opposite(*test));
                let open: Vec<Id> = tests.iter().copied().filter(is_open).collect();
                if open.len() < tests.len() {
                    pending.push(self.connect(self.head(part).clone(), !neutral, &open));
                    continue;
                }
            }
            if self.as_bool(part) == Some(!neutral) || seen.contains(&self.opposite(part)) {
                return self.bool(!neutral);
            }
            let bare = self.bare(part);
            if self.as_bool(part).is_none() && !seen.contains(&bare) {
                kept.push(part);
                seen.push(bare);
            }
        }
        // In `a && b || a`, the first part says nothing.
        kept.retain(|&part| {
            !matches!(self.head(part), Head::And | Head::Or)
                || !self.args(part).iter().any(|test| seen.contains(test))
        });
        match kept[..] {
            [] => self.bool(neutral),
            [only] => only,
            _ => self.raw(head, &kept),
        }
    }

    fn opposite(&mut self, condition: Id) -> Id {
        let bare = self.bare(condition);
        self.not(bare)
    }

    /// Whether a template's `if` takes a value.
    pub fn truthy(&mut self, value: Id) -> Id {
        if *self.head(value) == Head::Sure {
            return self.bool(true);
        }
        if self.kinds(value) == Kinds::BOOL {
            return value;
        }
        self.remember(Memo::Truthy, value, value, |ir| {
            ir.test(value).unwrap_or_else(|| ir.raw(Head::Truthy, &[value]))
        })
    }

    fn test(&mut self, value: Id) -> Option<Id> {
        let args = self.args(value);
        Some(match self.head(value).clone() {
            Head::Null | Head::Comment(_) => self.bool(false),
            Head::Int(number) => self.bool(number != 0),
            Head::Float(bits) => self.bool(f64::from_bits(bits) != 0.0),
            Head::Str(text) => self.bool(!text.is_empty()),
            Head::Item | Head::Entry => self.bool(true),
            Head::Input(input) if input != Input::Files => self.bool(true),
            Head::Hang(_) => self.truthy(args[0]),
            Head::Call(Function::ToYaml | Function::ToJson) => self.bool(true),
            Head::Call(Function::Uniq | Function::SortAlpha | Function::Len) => self.truthy(args[0]),
            Head::Show(_)
                if *self.head(args[0]) == Head::Sure
                    || !self.kinds(args[0]).may_be(Kinds::NULL | Kinds::STRING) =>
            {
                self.bool(true)
            }
            Head::If => {
                let (then, otherwise) = (self.truthy(args[1]), self.truthy(args[2]));
                self.choose(args[0], then, otherwise)
            }
            Head::Helper(_) => {
                let inner = self.truthy(args[0]);
                if *self.head(inner) == Head::Truthy && self.arg(inner, 0) == args[0] {
                    return None;
                }
                self.inside_helper(value, |_, _| inner)
            }
            Head::Join(_) => {
                let each: Vec<Id> = args.iter().map(|&piece| self.truthy(piece)).collect();
                self.or(&each)
            }
            Head::For(_) => {
                let body = self.truthy(args[1]);
                if self.as_bool(body) != Some(true) {
                    return None;
                }
                self.truthy(self.arg(args[0], 0))
            }
            _ => return None,
        })
    }

    /// Whether two values are equal.
    pub fn equal(&mut self, first: Id, second: Id) -> Id {
        if let (Some(first), Some(second)) = (self.value(first), self.value(second)) {
            return self.bool(first == second);
        }
        if self.is_constant(first) {
            return self.equal(second, first);
        }
        if *self.head(second) == Head::Null {
            return self.is(Kinds::NULL, first);
        }
        let widen = |kinds: Kinds| if kinds.may_be(Kinds::NUMBER) { kinds | Kinds::NUMBER } else { kinds };
        if !widen(self.kinds(first)).may_be(self.kinds(second)) {
            return self.bool(false);
        }
        if self.kinds(first) == Kinds::BOOL
            && let Some(wanted) = self.as_bool(second)
        {
            return if wanted { first } else { self.not(first) };
        }
        if self.kinds(first) == Kinds::STRING && self.is_empty(second) {
            let filled = self.truthy(first);
            return self.not(filled);
        }
        if let Some(args) = self.as_call(first, Function::Len).filter(|_| self.as_int(second) == Some(0)) {
            let filled = self.truthy(args[0]);
            return self.not(filled);
        }
        if *self.head(first) == Head::Show(super::Style::Action)
            && self.kinds(self.arg(first, 0)) == Kinds::BOOL
            && let Some(text) = self.as_str(second).cloned()
        {
            let wanted = text.parse().ok().map(|wanted| self.bool(wanted));
            return wanted
                .map(|wanted| self.equal(self.arg(first, 0), wanted))
                .unwrap_or_else(|| self.bool(false));
        }
        if self.is_constant(second) && self.has_constant_arms(first, 0) && self.kinds(first) == Kinds::STRING
        {
            let is_flag = self.as_str(second).is_some_and(|text| text == "true" || text == "false");
            if is_flag || !matches!(self.head(first), Head::Helper(_)) {
                return self.remember(Memo::Equal, first, second, |ir| {
                    ir.inside_helper(first, |ir, choice| match ir.head(choice) {
                        Head::If => {
                            let args = ir.args(choice);
                            let (then, otherwise) = (ir.equal(args[1], second), ir.equal(args[2], second));
                            ir.choose(args[0], then, otherwise)
                        }
                        _ => ir.equal(choice, second),
                    })
                });
            }
        }
        self.raw(Head::Equal, &[first, second])
    }

    /// Whether a term is a constant or a short choice between constants. Start with a `depth` of 0.
    pub fn has_constant_arms(&self, id: Id, depth: usize) -> bool {
        match self.head(id) {
            Head::Helper(_) | Head::Sure => self.has_constant_arms(self.arg(id, 0), depth),
            Head::If if depth < 8 => {
                self.args(id)[1..].iter().all(|&arm| self.has_constant_arms(arm, depth + 1))
            }
            _ => self.is_constant(id),
        }
    }

    /// Whether a value has one of these kinds.
    pub fn is(&mut self, kinds: Kinds, value: Id) -> Id {
        let own = self.kinds(value);
        if own.within(kinds) || !own.may_be(kinds) {
            return self.bool(own.within(kinds));
        }
        if kinds.may_be(Kinds::NULL) && kinds != Kinds::NULL || kinds == Kinds::ANY - Kinds::NULL {
            let opposite = self.is(Kinds::ANY - kinds, value);
            return self.not(opposite);
        }
        let args = self.args(value);
        let is_decided = |arm: Id| self.kinds(arm).within(kinds) || !self.kinds(arm).may_be(kinds);
        if *self.head(value) == Head::If && (is_decided(args[1]) || is_decided(args[2])) {
            let (then, otherwise) = (self.is(kinds, args[1]), self.is(kinds, args[2]));
            return self.choose(args[0], then, otherwise);
        }
        self.raw(Head::Is(kinds), &[value])
    }

    /// Whether any round of a loop meets a condition.
    pub fn any(&mut self, binder: Id, condition: Id) -> Id {
        let yes = self.bool(true);
        let mark = self.item(yes);
        let piece = self.when(Monoid::List, condition, mark);
        let marks = self.each(Monoid::List, binder, piece);
        self.truthy(marks)
    }

    /// The values that cannot be empty when the condition has the given outcome.
    pub fn proven_filled(&mut self, condition: Id, outcome: bool, found: &mut Vec<Id>) {
        let args = self.args(condition);
        match (self.head(condition), outcome) {
            (Head::Truthy, true) => {
                let value = self.as_call(args[0], Function::Prune).map_or(args[0], |pruned| pruned[0]);
                found.push(self.bare(value))
            }
            (Head::Not, _) => self.proven_filled(args[0], !outcome, found),
            (Head::And, true) | (Head::Or, false) => {
                args.iter().for_each(|&arg| self.proven_filled(arg, outcome, found))
            }
            _ => {}
        }
    }

    /// Whether `premise` is known to guarantee `conclusion`.
    pub fn implies(&mut self, premise: Id, conclusion: Id) -> bool {
        let opposite = self.not(conclusion);
        !self.is_possible(&[premise, opposite])
    }

    /// False only if the conditions are known never to hold together.
    pub fn is_possible(&mut self, conditions: &[Id]) -> bool {
        let all = self.and(conditions);
        self.search(all, &mut FxHashMap::default(), &mut { SOLVER_BUDGET })
    }

    fn search(&mut self, condition: Id, chosen: &mut FxHashMap<Id, bool>, budget: &mut usize) -> bool {
        let open = match self.decide(condition, chosen, budget) {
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
    fn decide(
        &mut self,
        condition: Id,
        chosen: &FxHashMap<Id, bool>,
        budget: &mut usize,
    ) -> Result<bool, Id> {
        let args = self.args(condition);
        match self.head(condition).clone() {
            Head::Bool(value) => Ok(value),
            Head::Not => self.decide(args[0], chosen, budget).map(|outcome| !outcome),
            head @ (Head::And | Head::Or) if *budget > 0 => {
                *budget -= 1;
                let neutral = head == Head::And;
                let mut outcome = Ok(neutral);
                for &arg in args.iter() {
                    match self.decide(arg, chosen, budget) {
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
