//! When a value is defined, and when it meets a type.

use cuechart_cue::syntax::{BinaryOp, Expr, ExprKind, Presence};
use cuechart_data::Kinds;
use cuechart_term::{Id, Monoid};

use super::lists::is_closed;
use super::scope::Env;
use super::{Evaluator, Fact, Test, Vertex};

/// Alternatives are told apart by this many levels of their fields.
const DEEPEST_FIT: usize = 4;

impl<'a> Evaluator<'a> {
    /// When the path to a vertex exists.
    pub(super) fn is_there(&mut self, vertex: Vertex) -> Id {
        let mut tests = Vec::new();
        let mut next = Some(vertex);
        while let Some(step) = next {
            let cell = &self.cells[step];
            if let (Some(_), Some((_, Fact::Needs(needs)))) = (cell.forward, cell.facts.first()) {
                tests.push(*needs);
            }
            tests.push(cell.exists);
            next = cell.parent;
        }
        tests.reverse();
        self.terms.and(&tests)
    }

    /// When its operands are defined and none of its errors applies.
    pub fn is_sound(&mut self, vertex: Vertex) -> Id {
        let mut tests = Vec::new();
        for position in 0..self.cells[vertex].facts.len() {
            let (place, holds) = match &self.cells[vertex].facts[position] {
                (place, Fact::Needs(needs)) => (place, *needs),
                (place, Fact::Error(_)) => (place, self.terms.bool(false)),
                _ => continue,
            };
            let guard = self.terms.and(&place.frames);
            tests.push(self.terms.implication(guard, holds));
        }
        self.terms.and(&tests)
    }

    /// When the expression, which `vertex` holds, is no error.
    pub(super) fn succeeds(&mut self, mut expr: &'a Expr, env: &Env<'a>, vertex: Vertex) -> Id {
        while let ExprKind::Paren(inner) = &expr.kind {
            expr = inner;
        }
        let holder = self.expand(vertex);
        self.settle(holder);
        let mut tests = vec![self.is_there(vertex), self.is_sound(holder)];
        if let ExprKind::Binary(BinaryOp::Unify, left, right) = &expr.kind {
            let (left, right) = (self.delay(left, env), self.delay(right, env));
            let is_data = |this: &mut Self, vertex: Vertex| {
                let holder = this.expand(vertex);
                this.settle(holder);
                !this.data_cases(holder).is_empty()
            };
            let (given, wanted) =
                if !is_data(self, left) && is_data(self, right) { (right, left) } else { (left, right) };
            tests.push(self.fits(wanted, given, 0, false));
        }
        self.terms.and(&tests)
    }

    /// `expr != _|_`
    pub(super) fn is_concrete(&mut self, expr: &'a Expr, env: &Env<'a>) -> Id {
        let vertex = self.delay(expr, env);
        let (succeeds, holder) = (self.succeeds(expr, env, vertex), self.expand(vertex));
        let cell = &self.cells[holder];
        let is_literal = |(place, fact): &(super::Place, Fact<'_>)| {
            matches!(fact, Fact::List(..) | Fact::Struct(..)) && place.frames.is_empty()
        };
        let is_given = if cell.facts.iter().any(is_literal) {
            self.terms.bool(true)
        } else {
            self.is_given(holder, Kinds::ANY, &self.cells[holder].known.clone())
        };
        self.terms.and(&[succeeds, is_given])
    }

    /// Whether a value can be unified with a type.
    pub(super) fn fits(&mut self, wanted: Vertex, given: Vertex, depth: usize, is_closed: bool) -> Id {
        let (wanted, given) = (self.expand(wanted), self.expand(given));
        self.settle(given);
        let is_given = self.is_given(given, Kinds::ANY, &self.cells[given].known.clone());
        let value =
            if self.is_certain_struct(given) { self.terms.empty(Monoid::Map) } else { self.term(given) };
        let mut tests = vec![self.admits(wanted, value)];
        let cell = &self.cells[wanted];
        if depth < DEEPEST_FIT
            && cell.facts[..cell.primary].iter().any(|(_, fact)| matches!(fact, Fact::Struct(..)))
        {
            let mut labels = Vec::new();
            for field in self.declarations(wanted).into_iter().filter(|field| field.label.is_regular()) {
                let (inner, own) = (self.child(wanted, &field.label), self.child(given, &field.label));
                labels.push(self.terms.str(field.label.name()));
                if self.terms.as_bool(self.exists(own)) != Some(false) {
                    let fits = self.fits(inner, own, depth + 1, is_closed);
                    tests.push(self.terms.implication(self.exists(own), fits));
                }
            }
            if is_closed && !self.is_open(wanted) {
                tests.push(self.has_only(given, &labels));
            }
        }
        let all = self.terms.and(&tests);
        self.terms.implication(is_given, all)
    }

    fn has_only(&mut self, vertex: Vertex, labels: &[Id]) -> Id {
        let mut others = Vec::new();
        for field in self.declarations(vertex).into_iter().filter(|field| field.presence == Presence::Regular)
        {
            if field.label.is_regular() && !labels.contains(&self.terms.str(field.label.name())) {
                let child = self.child(vertex, &field.label);
                others.push(self.exists(child));
            }
        }
        for (guard, data) in self.data_cases(vertex) {
            let rest = self.terms.restrict(data, labels, false);
            let has_more = self.terms.truthy(rest);
            others.push(self.terms.and(&[guard, has_more]));
        }
        let any = self.terms.or(&others);
        self.terms.not(any)
    }

    /// Whether a value meets what is written in a vertex. Of a struct, only the kind is asked.
    pub(super) fn admits(&mut self, wanted: Vertex, value: Id) -> Id {
        let wanted = self.expand(wanted);
        if self.is_plain_data(wanted) {
            let own = self.term(wanted);
            let mut cases = vec![self.terms.equal(value, own)];
            // A value that has been left at its default is still its whole disjunction.
            if let Some(default) = self.declared(own).and_then(|declared| declared.default.clone()) {
                let default = self.terms.constant(&default);
                let choices = self
                    .written_facts(wanted)
                    .into_iter()
                    .filter(|(_, fact)| matches!(fact, Fact::Choice(_)));
                let mut tests: Vec<Id> =
                    choices.filter_map(|(_, choice)| self.meets(&choice, value)).collect();
                tests.insert(0, self.terms.equal(own, default));
                cases.extend((tests.len() > 1).then(|| self.terms.and(&tests)));
            }
            return self.terms.or(&cases);
        }
        let mut tests = Vec::new();
        for (guard, fact) in self.written_facts(wanted) {
            let holds = self.nested(self.span(wanted), |this| this.meets(&fact, value)).flatten();
            tests.extend(holds.map(|holds| self.terms.implication(guard, holds)));
        }
        self.terms.and(&tests)
    }

    /// The facts that are written in a vertex, and when: its own, and those that it embeds.
    pub fn written_facts(&mut self, vertex: Vertex) -> Vec<(Id, Fact<'a>)> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        let cell = &self.cells[vertex];
        let facts = cell.facts[..cell.written.unwrap_or(cell.facts.len())].to_vec();
        facts.into_iter().map(|(place, fact)| (self.guard(&place.frames), fact)).collect()
    }

    /// Whether a value meets one fact; `None` if no template can tell.
    pub fn meets(&mut self, fact: &Fact<'a>, value: Id) -> Option<Id> {
        Some(match fact {
            Fact::Data(wanted) => self.terms.equal(value, *wanted),
            Fact::Type(kinds, test) => {
                let is_kind = self.terms.is(*kinds, value);
                let holds = match test {
                    _ if self.terms.as_bool(is_kind) == Some(false) => return Some(is_kind),
                    Some(Test::Bound(operator, limit)) => {
                        let limit = self.term(*limit);
                        self.operate(*operator, value, limit)
                    }
                    Some(Test::Validator(name, arguments)) => {
                        self.apart(|this| this.validate(name, value, arguments)).0?
                    }
                    None => return Some(is_kind),
                };
                self.terms.and(&[is_kind, holds])
            }
            Fact::Struct(..) if self.makes_struct(fact) => self.terms.is(Kinds::MAP, value),
            Fact::List(decls, _) if is_closed(decls) => {
                let own = self.vertex(
                    vec![(Default::default(), super::Source::Fact(fact.clone()))],
                    Default::default(),
                    0,
                );
                let wanted = self.term(own);
                if self.terms.is_constant(wanted) {
                    self.terms.equal(value, wanted)
                } else {
                    self.terms.is(Kinds::LIST, value)
                }
            }
            Fact::List(..) => self.terms.is(Kinds::LIST, value),
            Fact::Choice(alternatives) => {
                let each: Vec<Id> = alternatives.iter().map(|one| self.admits(one.vertex, value)).collect();
                self.terms.or(&each)
            }
            Fact::Error(_) => self.terms.bool(false),
            Fact::Struct(..) | Fact::Needs(_) => self.terms.bool(true),
        })
    }
}
