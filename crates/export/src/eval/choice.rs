//! Disjunctions: defaults, and the alternative that a struct or a list takes.

use cuechart_cue::syntax::{BinaryOp, Expr, ExprKind, UnaryOp};
use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Known};

use super::lists::is_closed;
use super::scope::Env;
use super::{Alternative, Evaluator, Fact, Place, Source, Vertex};
use crate::go::Go;

impl<'a> Evaluator<'a> {
    pub(super) fn alternatives(&mut self, mut expr: &'a Expr, env: &Env<'a>) -> Vec<Alternative<'a>> {
        let mut written = Vec::new();
        while let ExprKind::Binary(BinaryOp::Disjoin, left, right) = &expr.kind {
            written.push(&**right);
            expr = left;
        }
        written.push(expr);
        let alternative = |expr: &'a Expr| {
            let (expr, is_default) = match &expr.kind {
                ExprKind::Unary(UnaryOp::Default, value) => (&**value, true),
                _ => (expr, false),
            };
            Alternative { vertex: self.delay(expr, env), is_default, written: Some((expr, env.clone())) }
        };
        written.into_iter().rev().map(alternative).collect()
    }

    /// Whether `left | right` is a call of `error` beside something that always fails, such as `helm.#Awaited`.
    pub(super) fn leaves_only_error(&mut self, left: &'a Expr, right: &'a Expr, env: &Env<'a>) -> bool {
        let ExprKind::Call(function, _) = &left.kind else { return false };
        self.predeclared(function, env) == Some("error") && {
            let other = self.delay(right, env);
            let (succeeds, _) = self.apart(|this| this.succeeds(right, env, other));
            self.terms.as_bool(succeeds) == Some(false)
        }
    }

    /// Adds what the vertex's next disjunction comes to. False if there is none.
    pub(super) fn choose_next(&mut self, vertex: Vertex) -> bool {
        let cell = &mut self.cells[vertex];
        let next =
            cell.facts.iter().enumerate().skip(cell.chosen).find_map(
                |(position, (place, fact))| match fact {
                    Fact::Choice(alternatives) => Some((position, place.clone(), alternatives.clone())),
                    _ => None,
                },
            );
        let Some((position, place, alternatives)) = next else { return false };
        cell.chosen = position + 1;
        cell.written.get_or_insert(cell.facts.len());
        // What other arms of a choice give has no bearing on this one.
        let known = self.cells[vertex].known.clone();
        let known = place.frames.iter().fold(known, |known, &test| self.terms.assuming(&known, test, true));
        let is_given = self.is_given(vertex, Kinds::ANY, &known);
        for kinds in [Kinds::MAP, Kinds::LIST] {
            if self.terms.as_bool(is_given) == Some(false) {
                break;
            }
            let is_kind = self.is_given(vertex, kinds, &known);
            if self.terms.as_bool(is_kind) != Some(false) {
                self.add_fitting(vertex, &place.under(&[is_kind]), &alternatives, kinds);
            }
        }
        if self.terms.as_bool(is_given) != Some(true) {
            let is_absent = self.terms.not(is_given);
            self.add_default(vertex, place.under(&[is_absent]), &alternatives);
        }
        true
    }

    /// When something other than a type or a default makes the vertex one of `kinds`.
    pub(super) fn is_given(&mut self, vertex: Vertex, kinds: Kinds, known: &Known) -> Id {
        let mut cases = Vec::new();
        for (place, fact) in self.cells[vertex].facts.clone() {
            let test = match fact {
                Fact::Data(value) if *self.terms.head(value) == Head::Undefined => continue,
                Fact::Data(value) if kinds != Kinds::ANY => self.terms.is(kinds, value),
                Fact::Data(_) => self.terms.bool(true),
                Fact::Struct(..) if kinds.may_be(Kinds::MAP) && self.makes_struct(&fact) => {
                    self.terms.bool(true)
                }
                Fact::List(decls, _) if kinds.may_be(Kinds::LIST) && is_closed(decls) => {
                    self.terms.bool(true)
                }
                _ => continue,
            };
            if !self.terms.excludes(known, &place.frames) {
                let guard = self.guard(&place.frames);
                let case = self.terms.and(&[guard, test]);
                cases.push(self.terms.decide(known, case));
            }
        }
        let any = self.terms.or(&cases);
        self.terms.decide(known, any)
    }

    /// The alternatives that are written as structs, or as open lists.
    pub fn shaped(&mut self, alternatives: &[Alternative<'a>], kinds: Kinds) -> Vec<Vertex> {
        alternatives.iter().map(|one| one.vertex).filter(|&one| self.is_shaped(one, kinds)).collect()
    }

    fn is_shaped(&mut self, vertex: Vertex, kinds: Kinds) -> bool {
        let vertex = self.expand(vertex);
        let cell = &self.cells[vertex];
        let facts = cell.facts[..cell.primary].to_vec();
        facts.into_iter().any(|(_, fact)| match fact {
            Fact::Struct(..) => kinds == Kinds::MAP,
            Fact::List(decls, _) => kinds == Kinds::LIST && !is_closed(decls),
            Fact::Choice(inner) => {
                self.nested(self.span(vertex), |this| !this.shaped(&inner, kinds).is_empty()) == Some(true)
            }
            _ => false,
        })
    }

    /// Adds the first alternative that the given struct fits, or the types of a given list's elements.
    fn add_fitting(&mut self, vertex: Vertex, place: &Place, alternatives: &[Alternative<'a>], kinds: Kinds) {
        let mut sorted = alternatives.to_vec();
        sorted.sort_by_key(|one| !one.is_default);
        let shaped = self.shaped(&sorted, kinds);
        if kinds == Kinds::LIST && shaped.len() > 1 {
            return;
        }
        let cell = &self.cells[vertex];
        let given = cell.facts[..cell.written.unwrap_or_default()]
            .iter()
            .filter(|(_, fact)| matches!(fact, Fact::Data(_) | Fact::Struct(..)));
        let given = given.map(|(place, fact)| (place.clone(), Source::Fact(fact.clone()))).collect();
        let given = self.vertex(given, cell.known.clone(), cell.depth);
        let (mut place, is_closed) = (place.clone(), !self.cells[vertex].is_reopened);
        for (position, &alternative) in shaped.iter().enumerate() {
            let fits = if position + 1 == shaped.len() {
                self.terms.bool(true)
            } else {
                self.fits(alternative, given, 0, is_closed)
            };
            self.copy(vertex, &place.under(&[fits]), alternative);
            place.frames.push(self.terms.not(fits));
        }
    }

    /// Adds the first default that is no error, or else the only alternative that is left.
    fn add_default(&mut self, vertex: Vertex, mut place: Place, alternatives: &[Alternative<'a>]) {
        if let [first, last] = alternatives
            && let Some(value) = self.optional_selection(first, last)
        {
            return self.note(vertex, &place, Fact::Data(value));
        }
        let (mut defaults, mut others): (Vec<_>, Vec<_>) =
            alternatives.iter().partition(|one| one.is_default);
        if defaults.is_empty() {
            defaults = others.extract_if(.., |one| self.has_default(one.vertex)).collect();
        }
        // Without a default, the alternatives that fail leave the one that does not.
        let may_fail =
            |one: &&Alternative<'a>| one.written.as_ref().is_some_and(|(expr, _)| is_selection(expr));
        if defaults.is_empty() && others.first().is_some_and(may_fail) && others.len() == 2 {
            defaults.push(others.remove(0));
        }
        for one in defaults.into_iter().chain(others.first().copied().filter(|_| others.len() == 1)) {
            let succeeds = match &one.written {
                Some((expr, env)) => self.succeeds(expr, env, one.vertex),
                None => self.terms.bool(true),
            };
            self.copy(vertex, &place.under(&[succeeds]), one.vertex);
            if self.terms.as_bool(succeeds) == Some(true) {
                return;
            }
            place.frames.push(self.terms.not(succeeds));
        }
    }

    /// `*a.b | null`, which is how a template reads any field.
    fn optional_selection(&mut self, first: &Alternative<'a>, last: &Alternative<'a>) -> Option<Id> {
        if !is_optional_selection(first, last) {
            return None;
        }
        let value = self.term(first.vertex);
        let terms = &self.terms;
        let base = |&id: &Id| (*terms.head(id) == Head::Get).then(|| terms.arg(id, 0));
        // A missing field is null to a template, and a missing element is an error.
        let is_element =
            |id: Id| *terms.head(id) == Head::Get && terms.is_index(terms.arg(id, 0), terms.arg(id, 1));
        let has_element = std::iter::successors(Some(value), base).any(is_element);
        (*terms.head(value) == Head::Get && !has_element).then_some(value)
    }

    /// Whether a choice only reads a field of data that may be missing, and so leaves nothing to choose later.
    pub(super) fn only_reads(&mut self, alternatives: &[Alternative<'a>]) -> bool {
        let [first, last] = alternatives else { return false };
        is_optional_selection(first, last) && {
            let field = self.expand(first.vertex);
            self.nested(self.span(field), |this| this.is_plain_data(field)) == Some(true)
        }
    }

    fn has_default(&mut self, vertex: Vertex) -> bool {
        let vertex = self.expand(vertex);
        let is_marked =
            |fact: &Fact<'_>| matches!(fact, Fact::Choice(inner) if inner.iter().any(|one| one.is_default));
        self.cells[vertex].facts.iter().any(|(_, fact)| is_marked(fact))
    }
}

fn is_optional_selection(first: &Alternative<'_>, last: &Alternative<'_>) -> bool {
    let written = first.written.as_ref().zip(last.written.as_ref());
    first.is_default
        && written.is_some_and(|((path, _), (other, _))| is_selection(path) && other.kind == ExprKind::Null)
}

fn is_selection(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Index(..))
        || matches!(&expr.kind, ExprKind::Select(_, label) if label.name().is_some_and(|name| !name.starts_with('#')))
}
