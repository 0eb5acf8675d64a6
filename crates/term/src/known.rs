//! What the conditions around a term have shown.
//!
//! Inside `if a && b`, the test `a && c` is just `c`. This is quicker than the solver and less complete, and it only
//! ever drops tests whose outcome follows, so what is left may rely on the same earlier ones.

use std::rc::Rc;

use cuechart_data::Kinds;

use crate::{Head, Id, Ir};

/// A part of a condition that has more tests than this is only known as a whole.
const MOST_TESTS: usize = 16;
/// Comparing the parts of longer conditions takes quadratic time, and seldom shows anything.
const LONGEST_COMPARED: usize = 8;

/// Conditions, each with its outcome.
#[derive(Clone, Default)]
pub struct Known(Option<Rc<(Id, bool, Known)>>);

impl Known {
    fn iter(&self) -> impl Iterator<Item = (Id, bool)> {
        std::iter::successors(self.0.as_deref(), |(_, _, rest)| rest.0.as_deref())
            .map(|&(test, holds, _)| (test, holds))
    }
}

impl Ir {
    /// What is known where a condition also has the given outcome.
    pub fn assuming(&self, known: &Known, condition: Id, holds: bool) -> Known {
        self.assume(known, condition, holds, true)
    }

    fn assume(&self, known: &Known, condition: Id, holds: bool, is_whole: bool) -> Known {
        let (args, is_large) = (self.args(condition), self.tests_in(condition) > MOST_TESTS);
        let with_own = || Known(Some(Rc::new((condition, holds, known.clone()))));
        let start = || if is_large { with_own() } else { known.clone() };
        match (self.head(condition), holds) {
            (Head::Bool(_), _) => known.clone(),
            (Head::Not, _) => self.assume(known, args[0], !holds, is_whole),
            _ if is_large && !is_whole => with_own(),
            (Head::And, true) | (Head::Or, false) => {
                args.iter().fold(start(), |known, &part| self.assume(&known, part, holds, false))
            }
            (Head::And | Head::Or, _) => {
                // With all its other parts settled, the last one decides.
                let mut open = args.iter().filter(|&&part| self.outcome(known, part, false) != Some(!holds));
                match (open.next(), open.next()) {
                    (Some(&only), None) => self.assume(&start(), only, holds, false),
                    _ => with_own(),
                }
            }
            _ => with_own(),
        }
    }

    /// Whether one of some conditions is known to fail.
    pub fn excludes(&self, known: &Known, conditions: &[Id]) -> bool {
        conditions.iter().any(|&condition| self.outcome(known, condition, false) == Some(false))
    }

    /// The condition without the parts whose outcome is known.
    pub fn decide(&mut self, known: &Known, condition: Id) -> Id {
        if known.0.is_none() {
            return condition;
        }
        if let Some(outcome) = self.outcome(known, condition, true) {
            return self.bool(outcome);
        }
        let head = self.head(condition).clone();
        if !matches!(head, Head::And | Head::Or) {
            return condition;
        }
        let mut open = self.args(condition).to_vec();
        open.retain(|&part| self.outcome(known, part, false).is_none());
        let rest = if let [only] = open[..] { only } else { self.raw(head, &open) };
        let outcome = known.iter().find(|&(fact, _)| fact == rest);
        outcome.map_or(rest, |(_, holds)| self.bool(holds))
    }

    fn outcome(&self, known: &Known, condition: Id, is_whole: bool) -> Option<bool> {
        let (head, args) = (self.head(condition), self.args(condition));
        match head {
            Head::Bool(outcome) => return Some(*outcome),
            Head::Not => return self.outcome(known, args[0], is_whole).map(|outcome| !outcome),
            _ => {}
        }
        if let Some(outcome) = known.iter().find_map(|fact| self.follows(fact, condition, head)) {
            return Some(outcome);
        }
        match head {
            Head::And | Head::Or if is_whole || self.tests_in(condition) <= MOST_TESTS => {
                let neutral = *head == Head::And;
                let mut all = Some(neutral);
                for &part in args.iter() {
                    match self.outcome(known, part, false) {
                        Some(outcome) if outcome != neutral => return Some(outcome),
                        outcome => all = all.and(outcome),
                    }
                }
                all
            }
            _ => None,
        }
    }

    /// Whether a term selects a field of `map`, at any depth.
    fn is_inside(&self, term: Id, map: Id) -> bool {
        let is_field = *self.head(term) == Head::Get && self.as_str(self.arg(term, 1)).is_some();
        is_field && (self.arg(term, 0) == map || self.is_inside(self.arg(term, 0), map))
    }

    /// Whether a term is the field that `has` asks about, or is inside it.
    fn is_at(&self, term: Id, has: Id) -> bool {
        *self.head(term) == Head::Get
            && (self.args(term) == self.args(has) || self.is_at(self.arg(term, 0), has))
    }

    /// What one fact says of a condition.
    fn follows(&self, (fact, holds): (Id, bool), condition: Id, asked: &Head) -> Option<bool> {
        if fact == condition {
            return Some(holds);
        }
        let is_about_same = || self.arg(fact, 0) == self.arg(condition, 0);
        match (self.head(fact), asked) {
            (Head::Is(shown), Head::Is(asked)) if is_about_same() => {
                let all = self.kinds(self.arg(fact, 0));
                let left = if holds { all & *shown } else { all - *shown };
                (left.within(*asked) || !left.may_be(*asked)).then(|| left.within(*asked))
            }
            // Only a map has a field that is not null.
            (Head::Is(shown), Head::Is(asked))
                if holds != shown.may_be(Kinds::NULL)
                    && self.is_inside(self.arg(fact, 0), self.arg(condition, 0)) =>
            {
                Some(asked.may_be(Kinds::MAP))
            }
            (Head::Has, Head::Is(asked))
                if holds
                    && (is_about_same() || self.is_inside(self.arg(fact, 0), self.arg(condition, 0)))
                    && self.as_str(self.arg(fact, 1)).is_some() =>
            {
                Some(asked.may_be(Kinds::MAP))
            }
            (Head::Truthy, Head::Is(asked))
                if holds && self.is_inside(self.arg(fact, 0), self.arg(condition, 0)) =>
            {
                Some(asked.may_be(Kinds::MAP))
            }
            (Head::Is(shown), Head::Has) if holds != shown.may_be(Kinds::NULL) => {
                self.is_at(self.arg(fact, 0), condition).then_some(true)
            }
            (Head::Truthy, Head::Has) if !holds && is_about_same() => Some(false),
            (Head::Truthy, Head::Has) if holds => self.is_at(self.arg(fact, 0), condition).then_some(true),
            (Head::Equal, Head::Equal) if holds && is_about_same() => {
                [fact, condition].iter().all(|&test| self.is_constant(self.arg(test, 1))).then_some(false)
            }
            (Head::Truthy, Head::Is(Kinds::NULL)) if holds && is_about_same() => Some(false),
            (Head::And | Head::Or, Head::And | Head::Or) if self.args(fact).len() > LONGEST_COMPARED => None,
            // `a || b` and `!a && !b` are opposites.
            (own @ (Head::And | Head::Or), asked @ (Head::And | Head::Or))
                if own != asked && holds == (*own == Head::Or) =>
            {
                let is_negation = |a: Id, b: Id| *self.head(a) == Head::Not && self.arg(a, 0) == b;
                let has_opposite = |&part: &Id| {
                    self.args(condition)
                        .iter()
                        .any(|&other| is_negation(part, other) || is_negation(other, part))
                };
                self.args(fact).iter().all(has_opposite).then_some(!holds)
            }
            (Head::And, Head::And) if !holds => {
                let asked = self.args(condition);
                self.args(fact).iter().all(|part| asked.contains(part)).then_some(false)
            }
            _ => None,
        }
    }
}
