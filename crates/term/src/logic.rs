//! Constructors for conditions.

use cuechart_data::Kinds;
use rustc_hash::FxHashSet;

use crate::{Function, Head, Id, Input, Ir, Known, Memo, Monoid, Style};

/// A part of `and` or `or` is held against this many earlier ones. More would take quadratic time.
const MOST_PREMISES: usize = 24;

impl Ir {
    /// The opposite of a condition.
    pub fn not(&mut self, condition: Id) -> Id {
        match *self.head(condition) {
            Head::Bool(value) => self.bool(!value),
            Head::Not => self.arg(condition, 0),
            Head::Undefined => condition,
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

    /// The condition that fails only where `premise` holds and `conclusion` does not.
    pub fn implication(&mut self, premise: Id, conclusion: Id) -> Id {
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

    fn connect(&mut self, head: Head, neutral: bool, conditions: &[Id]) -> Id {
        let (mut kept, mut seen, mut known) = (Vec::new(), FxHashSet::default(), Known::default());
        let mut pending: Vec<Id> = conditions.iter().rev().copied().collect();
        while let Some(part) = pending.pop() {
            let part = self.decide(&known, part);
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
            if self.as_bool(part).is_some() || seen.contains(&bare) {
                continue;
            }
            let last = kept.last().copied().filter(|_| !neutral && kept.len() < MOST_PREMISES);
            if let Some(shared) = last.and_then(|last| self.either_way(last, part)) {
                kept.pop();
                return self.or(&[kept, vec![shared], pending.into_iter().rev().collect()].concat());
            }
            // In `a != null && a`, the first test says nothing.
            if neutral && *self.head(part) == Head::Truthy && self.is_bare(part) {
                let is_set = self.is_set(self.arg(part, 0));
                kept.pop_if(|last| *last == is_set);
            }
            // Nor does it in `a != "x" && a == "y"`, or in `a == "x" || a != "y"`.
            if let Some(value) = self.compared(part, neutral).filter(|_| kept.len() < MOST_PREMISES) {
                kept.retain(|&earlier| self.compared(earlier, !neutral) != Some(value));
            }
            if kept.len() < MOST_PREMISES {
                known = self.assuming(&known, part, neutral);
            }
            kept.push(part);
            seen.insert(bare);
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

    /// The value that equals a constant where `test` has this outcome.
    fn compared(&self, test: Id, outcome: bool) -> Option<Id> {
        match self.head(test) {
            Head::Not => self.compared(self.arg(test, 0), !outcome),
            Head::Equal if outcome && self.is_constant(self.arg(test, 1)) => Some(self.arg(test, 0)),
            _ => None,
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

    fn opposite(&mut self, condition: Id) -> Id {
        let bare = self.bare(condition);
        self.not(bare)
    }

    /// Whether a template's `if` takes a value.
    pub fn truthy(&mut self, value: Id) -> Id {
        if *self.head(value) == Head::Sure {
            return self.bool(true);
        }
        if self.kinds(value) == Kinds::BOOL || self.is_wrong(value) {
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
            Head::Input(Input::Files) => return None,
            Head::Input(Input::Values) if self.defaults.is_null() => return None,
            Head::Input(_) => self.bool(true),
            Head::As(monoid) => {
                let tests = [self.is(monoid.kinds(), args[0]), self.truthy(args[0])];
                if self.kinds(args[0]).within(monoid.kinds() | Kinds::NULL) {
                    tests[1]
                } else {
                    self.and(&tests)
                }
            }
            Head::Get | Head::Parameter(_)
                if self.typing.as_ref()?.0.is_filled(self.shape(value)?, self.kinds(value)) =>
            {
                self.is_set(value)
            }
            Head::Hang(_) => self.truthy(args[0]),
            Head::Call(Function::ToYaml | Function::ToJson) => self.bool(true),
            Head::Call(Function::Uniq | Function::SortAlpha | Function::Len) => self.truthy(args[0]),
            Head::Show(_)
                if *self.head(args[0]) == Head::Sure
                    || !self.kinds(args[0]).may_be(Kinds::NULL | Kinds::STRING) =>
            {
                self.bool(true)
            }
            // Null prints as `<nil>`.
            Head::Show(Style::Value) => {
                let empty = self.str("");
                let is_empty = self.equal(args[0], empty);
                self.not(is_empty)
            }
            Head::If => self.in_arms(value, Ir::truthy),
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
        if self.is_wrong(first) || self.is_wrong(second) {
            return if self.is_wrong(first) { first } else { second };
        }
        if first == second {
            return self.bool(true);
        }
        if *self.head(second) == Head::Null {
            return self.is(Kinds::NULL, first);
        }
        let widen = |kinds: Kinds| if kinds.may_be(Kinds::NUMBER) { kinds | Kinds::NUMBER } else { kinds };
        if !widen(self.kinds(first)).may_be(self.kinds(second)) || self.differ_in_text(first, second) {
            return self.bool(false);
        }
        if self.kinds(first) == Kinds::BOOL
            && let Some(wanted) = self.as_bool(second)
        {
            return if wanted { first } else { self.not(first) };
        }
        if self.as_bool(second) == Some(true) && self.kinds(first).within(Kinds::BOOL | Kinds::NULL) {
            return self.truthy(first);
        }
        if self.kinds(first) == self.kinds(second) && self.is_empty(second) {
            let filled = self.truthy(first);
            return self.not(filled);
        }
        if let Some(args) = self.as_call(first, Function::Len).filter(|_| self.as_int(second) == Some(0)) {
            let filled = self.truthy(args[0]);
            return self.not(filled);
        }
        if *self.head(first) == Head::Show(Style::Action)
            && self.kinds(self.arg(first, 0)) == Kinds::BOOL
            && let Some(text) = self.as_str(second).cloned()
        {
            let wanted = text.parse().ok().map(|wanted| self.bool(wanted));
            return wanted
                .map(|wanted| self.equal(self.arg(first, 0), wanted))
                .unwrap_or_else(|| self.bool(false));
        }
        if self.is_constant(second) && self.has_constant_arms(first, 0) {
            let is_flag = self.as_str(second).is_some_and(|text| text == "true" || text == "false");
            if is_flag || !matches!(self.head(first), Head::Helper(_)) {
                return self.remember(Memo::Equal, first, second, |ir| {
                    ir.inside_helper(first, |ir, choice| match ir.head(choice) {
                        Head::If => ir.in_arms(choice, |ir, arm| ir.equal(arm, second)),
                        _ => ir.equal(choice, second),
                    })
                });
            }
        }
        self.raw(Head::Equal, &[first, second])
    }

    /// Whether two texts are known to start or to end differently.
    fn differ_in_text(&self, first: Id, second: Id) -> bool {
        let (first, second) = (self.pieces(Monoid::Text, first), self.pieces(Monoid::Text, second));
        let texts =
            |a: Option<&Id>, b: Option<&Id>| Some((self.as_str(*a?)?.as_str(), self.as_str(*b?)?.as_str()));
        texts(first.first(), second.first()).is_some_and(|(a, b)| !a.starts_with(b) && !b.starts_with(a))
            || texts(first.last(), second.last()).is_some_and(|(a, b)| !a.ends_with(b) && !b.ends_with(a))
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
            return self.bool(own.may_be(kinds));
        }
        if kinds.may_be(Kinds::NULL) && own & kinds != Kinds::NULL || own - kinds == Kinds::NULL {
            let opposite = self.is(own - kinds, value);
            return self.not(opposite);
        }
        let args = self.args(value);
        let is_decided = |arm: Id| self.kinds(arm).within(kinds) || !self.kinds(arm).may_be(kinds);
        if *self.head(value) == Head::If && (is_decided(args[1]) || is_decided(args[2])) {
            return self.remember(Memo::Is(kinds), value, value, |ir| {
                ir.in_arms(value, |ir, arm| ir.is(kinds, arm))
            });
        }
        // A key that cannot be null by itself is only missing with its map.
        let declared =
            self.typing.as_ref().zip(self.shape(value)).map(|((shapes, _), shape)| shapes.kinds(shape));
        if own & kinds == Kinds::NULL
            && *self.head(value) == Head::Get
            && declared.is_some_and(|own| !own.may_be(Kinds::NULL))
        {
            let is_there = self.is(Kinds::MAP, args[0]);
            return self.not(is_there);
        }
        self.raw(Head::Is(own & kinds), &[value])
    }

    /// Whether a value is not null.
    pub fn is_set(&mut self, value: Id) -> Id {
        self.is(Kinds::ANY - Kinds::NULL, value)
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
}
