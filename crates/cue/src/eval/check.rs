//! Walks that ask a question about a whole value: is anything in it wrong, and does it equal another?

use cuechart_data::Span;

use super::error::{Cause, Error, Res, Severity};
use super::limits::max_depth;
use super::operators::same_atom;
use super::session::Session;
use super::value::Val;
use super::vertex::{CLEAN, State, Vertex, flag};
use crate::syntax::Presence;

/// The vertices above the one that a walk has reached. Sharing can make a cycle of them.
pub(crate) struct Above<'w, 'a> {
    pub vertex: &'a Vertex<'a>,
    pub up: Option<&'w Above<'w, 'a>>,
}

impl<'a> Session<'a> {
    /// Evaluates `vertex` and follows it to what it shares, leaving disjunctions as they are.
    pub(crate) fn settle(&self, mut vertex: &'a Vertex<'a>) -> &'a Vertex<'a> {
        loop {
            self.evaluate(vertex);
            match vertex.forward.get() {
                Some(next) if vertex.state.get() == State::Done => vertex = next,
                _ => return vertex,
            }
        }
    }

    /// Runs `visit` below `vertex`, unless the walk has come round to it again.
    pub(crate) fn descend<T>(
        &self,
        vertex: &'a Vertex<'a>,
        up: Option<&Above<'_, 'a>>,
        visit: impl FnOnce(&Above<'_, 'a>) -> Res<'a, T>,
    ) -> Res<'a, T> {
        let was_on_path = vertex.has(flag::ON_PATH);
        if was_on_path
            && std::iter::successors(up, |above| above.up).any(|above| std::ptr::eq(above.vertex, vertex))
        {
            let span = *vertex.span.get();
            return Err(self.alloc(Error {
                severity: Severity::Wrong,
                cause: Cause::StructuralCycle,
                span,
                at: Some(vertex),
            }));
        }
        vertex.set(flag::ON_PATH);
        let result = crate::with_stack(|| visit(&Above { vertex, up }));
        if !was_on_path {
            vertex.clear(flag::ON_PATH);
        }
        result
    }

    /// Runs the validators of a struct or a list.
    pub(crate) fn run_validators(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let (Some(first), Ok(value)) =
            (vertex.body.get().and_then(|body| body.checks.get()), vertex.result.get())
        else {
            return Ok(());
        };
        if vertex.has(flag::VALIDATED) {
            return Ok(());
        }
        vertex.set(flag::VALIDATED);
        let outer = self.current.replace(Some(vertex));
        let result = self.satisfy(value, Some(first), *vertex.span.get());
        self.current.set(outer);
        if result.is_err() {
            vertex.clear(flag::VALIDATED);
        }
        result
    }

    /// Fails if `vertex` or anything below it is wrong. What is only incomplete passes.
    pub(crate) fn check(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        self.check_below(vertex, None, &mut Err)
    }

    /// Hands each error below `vertex` to `found`, which ends the walk by failing.
    pub(crate) fn check_below(
        &self,
        vertex: &'a Vertex<'a>,
        up: Option<&Above<'_, 'a>>,
        found: &mut dyn FnMut(&'a Error<'a>) -> Res<'a, ()>,
    ) -> Res<'a, ()> {
        if self.untouched(vertex).is_some() {
            return Ok(());
        }
        let vertex = self.settle(vertex);
        if vertex.has(flag::CHECKED) {
            return Ok(());
        }
        if vertex.state.get() == State::Busy {
            self.depend_on(vertex);
            return Ok(());
        }
        let mut is_sound = true;
        let mut report = |result: Res<'a, ()>| match result {
            Err(error) if error.is_wrong() => {
                is_sound = false;
                found(error)
            }
            _ => Ok(()),
        };
        let own = vertex.result.get().map(drop);
        report(own)?;
        let Some(body) = vertex.body.get().filter(|_| own.err().is_none_or(has_sound_children)) else {
            return Ok(());
        };
        let outer_taint = self.taint.replace(CLEAN);
        let mut stopped = Ok(());
        let cycle = self.descend(vertex, up, |above| {
            let fields = body.all_fields().filter(|field| field.presence.get() != Presence::Optional);
            stopped = fields.chain(body.elements.get().iter().copied()).try_for_each(|child| {
                match child.has(flag::FORBIDDEN) {
                    true => report(Err(self.not_allowed(child))),
                    false => self.check_below(child, Some(above), &mut |error| report(Err(error))),
                }
            });
            Ok(())
        });
        let result = stopped.and_then(|()| report(cycle.and_then(|()| self.run_validators(vertex))));
        if is_sound && self.taint.get() == CLEAN {
            vertex.set(flag::CHECKED);
        }
        self.taint.set(self.taint.get().min(outer_taint));
        result
    }

    /// `a == b` for concrete values, at any depth.
    pub(crate) fn same_data(&self, a: Val<'a>, b: Val<'a>, span: Span, depth: u16) -> Res<'a, bool> {
        self.spend(1, span)?;
        if depth > max_depth() {
            return Err(self.error(Severity::Wrong, Cause::StructuralCycle, span));
        }
        let same = |a: &'a Vertex<'a>, b: &'a Vertex<'a>| {
            let value = |vertex| self.require_concrete(self.value_of(vertex)?, span);
            crate::with_stack(|| self.same_data(value(a)?, value(b)?, span, depth + 1))
        };
        let pairs: Option<Vec<_>> = match (a, b) {
            (Val::List(a), Val::List(b)) => {
                let (a, b) = (self.settled_body(a)?.elements.get(), self.settled_body(b)?.elements.get());
                (a.len() == b.len()).then(|| a.iter().copied().zip(b.iter().copied()).collect())
            }
            (Val::Struct(a), Val::Struct(b)) => {
                let (a, b) = (self.settled_body(a)?, self.settled_body(b)?);
                let partner = |label| {
                    self.find_field(b, label).filter(|field| field.presence.get() == Presence::Regular)
                };
                let pairs = a.data_fields().map(|(label, field)| Some((field, partner(label)?)));
                if a.data_fields().count() == b.data_fields().count() { pairs.collect() } else { None }
            }
            _ => return Ok(same_atom(a, b)),
        };
        let Some(pairs) = pairs else { return Ok(false) };
        pairs.into_iter().try_fold(true, |equal, (a, b)| Ok(equal && same(a, b)?))
    }
}

/// Whether the children of a vertex that failed with `error` still mean anything.
pub(crate) fn has_sound_children(error: &Error<'_>) -> bool {
    !error.is_wrong() || matches!(error.cause, Cause::NotAllowed)
}
