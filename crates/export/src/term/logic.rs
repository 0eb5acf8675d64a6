//! Constructors for conditions and choices.

use cuechart_data::Kinds;

use super::{Head, Id, Monoid, Terms};

/// A part of `and` or `or` is held against this many earlier ones. More would take quadratic time.
const MOST_PREMISES: usize = 24;

impl Terms {
    pub fn not(&mut self, condition: Id) -> Id {
        match *self.head(condition) {
            Head::Bool(value) => self.bool(!value),
            Head::Not => self.arg(condition, 0),
            Head::Undefined => condition,
            _ => self.raw(Head::Not, &[condition]),
        }
    }

    pub fn and(&mut self, conditions: &[Id]) -> Id {
        self.connect(true, conditions)
    }

    pub fn or(&mut self, conditions: &[Id]) -> Id {
        self.connect(false, conditions)
    }

    pub fn implies(&mut self, premise: Id, conclusion: Id) -> Id {
        let unless = self.not(premise);
        self.or(&[unless, conclusion])
    }

    /// The tests that must all hold.
    pub fn conjuncts(&self, condition: Id) -> Vec<Id> {
        match self.head(condition) {
            Head::And => self.args(condition).to_vec(),
            Head::Bool(true) => Vec::new(),
            _ => vec![condition],
        }
    }

    fn connect(&mut self, is_and: bool, conditions: &[Id]) -> Id {
        let head = if is_and { Head::And } else { Head::Or };
        let mut kept: Vec<Id> = Vec::new();
        let (mut known, mut later) = (super::Known::default(), rustc_hash::FxHashSet::default());
        let mut pending: Vec<Id> = conditions.iter().rev().copied().collect();
        while let Some(part) = pending.pop() {
            let part = self.decide(&known, part);
            if *self.head(part) == head {
                pending.extend(self.args(part).iter().rev());
            } else if self.as_bool(part) == Some(!is_and) {
                return part;
            } else if kept.len() >= MOST_PREMISES {
                kept.extend((self.as_bool(part).is_none() && later.insert(part)).then_some(part));
            } else if let Some(shared) =
                kept.last().filter(|_| !is_and).and_then(|&last| self.either_way(last, part))
            {
                kept.pop();
                known =
                    kept.iter().fold(Default::default(), |known, &part| self.assuming(&known, part, false));
                pending.push(shared);
            } else if self.as_bool(part).is_none() {
                known = self.assuming(&known, part, is_and);
                kept.push(part);
            }
        }
        match kept[..] {
            [] => self.bool(is_and),
            [only] => only,
            _ => self.raw(head, &kept),
        }
    }

    /// `a` for `a && b || a && !b`, and for `a && b || a`.
    fn either_way(&mut self, first: Id, second: Id) -> Option<Id> {
        let (first, second) = (self.conjuncts(first), self.conjuncts(second));
        let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
        let is_covered = match (&first[shared..], &second[shared..]) {
            (_, []) => true,
            (&[one], &[other]) => self.not(one) == other,
            _ => false,
        };
        (is_covered && shared > 0).then(|| self.and(&first[..shared]))
    }

    pub fn choose(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        let arm = |terms: &Terms, id: Id, position: usize| {
            if *terms.head(id) == Head::If && terms.arg(id, 0) == condition {
                terms.arg(id, position)
            } else {
                id
            }
        };
        let (then, otherwise) = (arm(self, then, 1), arm(self, otherwise, 2));
        match (self.head(condition), self.head(then), self.head(otherwise)) {
            (Head::Bool(true), ..) => return then,
            (Head::Bool(false) | Head::Undefined, ..) | (_, Head::Undefined, _) => return otherwise,
            (.., Head::Undefined) if !self.kinds(then).is_none() => return then,
            _ if then == otherwise => return then,
            (.., Head::Null) if self.is_null_unless(condition, then) => return then,
            _ => {}
        }
        if (self.kinds(then), self.kinds(otherwise)) == (Kinds::BOOL, Kinds::BOOL) {
            let opposite = self.not(condition);
            match (self.as_bool(then), self.as_bool(otherwise)) {
                (Some(true), _) => return self.or(&[condition, otherwise]),
                (_, Some(false)) => return self.and(&[condition, then]),
                (Some(false), _) => return self.and(&[opposite, otherwise]),
                (_, Some(true)) => return self.or(&[opposite, then]),
                _ => {}
            }
        }
        let is_swapped = self.is_empty(then) || *self.head(otherwise) == Head::Fail;
        if is_swapped && !self.is_empty(otherwise) && *self.head(then) != Head::Fail {
            let opposite = self.not(condition);
            return self.choose(opposite, otherwise, then);
        }
        if *self.head(then) == Head::If && self.arg(then, 2) == otherwise {
            let both = self.and(&[condition, self.arg(then, 0)]);
            return self.choose(both, self.arg(then, 1), otherwise);
        }
        self.raw(Head::If, &[condition, then, otherwise])
    }

    /// Whether a selection gives null anyway where the condition fails.
    fn is_null_unless(&self, condition: Id, value: Id) -> bool {
        let is_selection = |&id: &Id| matches!(self.head(id), Head::Get | Head::AsMap);
        let path: Vec<Id> =
            std::iter::successors(Some(value), |id| is_selection(id).then(|| self.arg(*id, 0))).collect();
        self.conjuncts(condition).into_iter().all(|test| match self.head(test) {
            Head::Is(Kinds::MAP) => path[1..].contains(&self.arg(test, 0)),
            Head::Not => {
                *self.head(self.arg(test, 0)) == Head::Is(Kinds::NULL)
                    && path.contains(&self.arg(self.arg(test, 0), 0))
            }
            _ => false,
        })
    }

    /// Applies a test to both arms of a choice.
    pub(super) fn test_arms(&mut self, key: (Head, Id, Id), test: impl Fn(&mut Terms, Id) -> Id) -> Id {
        let args = self.args(key.1);
        self.remembered(key, |terms| {
            let [then, otherwise] =
                [args[1], args[2]].map(|arm| if terms.kinds(arm).is_none() { arm } else { test(terms, arm) });
            terms.choose(args[0], then, otherwise)
        })
    }

    /// Makes a term once for each key, since terms share their parts.
    fn remembered(&mut self, key: (Head, Id, Id), make: impl FnOnce(&mut Terms) -> Id) -> Id {
        if let Some(&known) = self.tests.get(&key) {
            return known;
        }
        let result = cuechart_cue::with_stack(|| make(self));
        self.tests.insert(key, result);
        result
    }

    /// Whether it is a choice between constants.
    fn has_constant_arms(&self, id: Id) -> bool {
        *self.head(id) == Head::If
            && self.is_constant(self.arg(id, 1))
            && (self.is_constant(self.arg(id, 2)) || self.has_constant_arms(self.arg(id, 2)))
    }

    pub fn truthy(&mut self, value: Id) -> Id {
        let args = self.args(value);
        match self.head(value).clone() {
            _ if self.kinds(value) == Kinds::BOOL || self.kinds(value).is_none() => value,
            Head::Null => self.bool(false),
            Head::Int(number) => self.bool(number != 0),
            Head::Str(text) => self.bool(!text.is_empty()),
            Head::Float(_) | Head::Item | Head::Entry | Head::Root => self.bool(true),
            Head::If if self.is_empty(args[2]) || self.has_constant_arms(value) => {
                self.test_arms((Head::Truthy, value, value), Terms::truthy)
            }
            Head::Join(_) => self.remembered((Head::Truthy, value, value), |terms| {
                let each: Vec<Id> = args.iter().map(|&piece| terms.truthy(piece)).collect();
                terms.or(&each)
            }),
            // It is enough to mark the rounds that give anything.
            Head::For(_) => {
                let (gives, yes) = (self.truthy(args[1]), self.bool(true));
                if gives == yes {
                    return self.truthy(self.arg(args[0], 0));
                }
                let mark = self.item(yes);
                let mark = self.when(Monoid::List, gives, mark);
                let marks = self.each(Monoid::List, args[0], mark);
                if self.is_empty(marks) { self.bool(false) } else { self.raw(Head::Truthy, &[marks]) }
            }
            _ => self.raw(Head::Truthy, &[value]),
        }
    }

    pub fn equal(&mut self, first: Id, second: Id) -> Id {
        let widen = |kinds: Kinds| if kinds.may_be(Kinds::NUMBER) { kinds | Kinds::NUMBER } else { kinds };
        let kinds = self.kinds(first);
        match (self.value(first), self.value(second)) {
            (Some(first), Some(second)) => self.bool(first == second),
            (Some(_), None) => self.equal(second, first),
            _ if *self.head(first) == Head::Undefined => first,
            _ if first == second => self.bool(true),
            (_, Some(second)) if second.is_null() => self.is(Kinds::NULL, first),
            _ if !kinds.is_none() && !widen(kinds).may_be(self.kinds(second))
                || self.differ_in_text(first, second) =>
            {
                self.bool(false)
            }
            (_, Some(_)) if self.has_constant_arms(first) => {
                self.test_arms((Head::Equal, first, second), |terms, arm| terms.equal(arm, second))
            }
            _ if self.as_bool(second) == Some(true) && kinds.within(Kinds::BOOL | Kinds::NULL) => {
                self.truthy(first)
            }
            _ if kinds == self.kinds(second)
                && (self.is_empty(second) || self.as_bool(second) == Some(false)) =>
            {
                let is_filled = self.truthy(first);
                self.not(is_filled)
            }
            _ if let Some(length) = self.as_call(first, "len").filter(|_| self.as_int(second) == Some(0)) => {
                let is_filled = self.truthy(length[0]);
                self.not(is_filled)
            }
            _ => self.raw(Head::Equal, &[first, second]),
        }
    }

    /// Whether two texts are known to start or to end differently.
    fn differ_in_text(&self, first: Id, second: Id) -> bool {
        let (first, second) = (self.pieces(Monoid::Text, first), self.pieces(Monoid::Text, second));
        let texts =
            |a: Option<&Id>, b: Option<&Id>| Some((self.as_str(*a?)?.as_str(), self.as_str(*b?)?.as_str()));
        texts(first.first(), second.first()).is_some_and(|(a, b)| !a.starts_with(b) && !b.starts_with(a))
            || texts(first.last(), second.last()).is_some_and(|(a, b)| !a.ends_with(b) && !b.ends_with(a))
    }

    pub fn is(&mut self, kinds: Kinds, value: Id) -> Id {
        let (own, args) = (self.kinds(value), self.args(value));
        if own.within(kinds) || !own.may_be(kinds) {
            return self.bool(own.may_be(kinds));
        }
        if kinds.may_be(Kinds::NULL) && own & kinds != Kinds::NULL || own - kinds == Kinds::NULL {
            let opposite = self.is(own - kinds, value);
            return self.not(opposite);
        }
        let is_decided = |arm: &Id| self.kinds(*arm).within(kinds) || !self.kinds(*arm).may_be(kinds);
        if *self.head(value) == Head::If && args[1..].iter().any(is_decided) {
            return self.test_arms((Head::Is(kinds), value, value), |terms, arm| terms.is(kinds, arm));
        }
        self.raw(Head::Is(own & kinds), &[value])
    }

    pub fn is_set(&mut self, value: Id) -> Id {
        self.is(Kinds::ANY - Kinds::NULL, value)
    }
}
