//! Adds the target of a reference to a vertex.
//!
//! A scalar target gives its value. A struct or a list is shared if nothing else is added to the
//! vertex, and otherwise gives its conjuncts.
//!
//! A reference is cyclic if its target encloses the vertex, or was already followed on the way here.
//! It is expanded only if the vertex also has a conjunct that is not cyclic, such as the data that
//! meets a recursive definition. That conjunct is finite, so expansion ends. Otherwise the vertex is
//! a structural cycle.

use super::closed::{Graft, Scope, ScopeKind};
use super::disjunction::Pending;
use super::error::Res;
use super::ir::{Expr, Op};
use super::schedule::{Job, Work};
use super::session::Session;
use super::value::Val;
use super::vertex::{CLEAN, Conjunct, Place, Site, State, Trail, Vertex, flag};

/// What a reference found.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub vertex: &'a Vertex<'a>,
    /// Whether the way led through a definition.
    pub is_closed: bool,
}

impl<'a> From<&'a Vertex<'a>> for Target<'a> {
    fn from(vertex: &'a Vertex<'a>) -> Target<'a> {
        Target { vertex, is_closed: false }
    }
}

impl<'a> Session<'a> {
    pub(super) fn add_target(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        Target { vertex: target, is_closed }: Target<'a>,
        conjunct: Conjunct<'a>,
        is_operand: bool,
    ) -> Res<'a, ()> {
        let Conjunct { expr, site } = conjunct;
        let trail = || std::iter::successors(site.trail, |step| step.up);
        if target.is(vertex)
            || trail().take_while(|step| step.at.is(vertex)).any(|step| step.target.is(target))
        {
            return Ok(());
        }
        if !target.links().any(|link| is_literal(link.conjunct.expr)) {
            self.evaluate(target);
            if target.state.get() == State::Done && !target.has(flag::COMPOSITE) {
                return self.add_scalar(vertex, work, target, conjunct);
            }
        }
        vertex.set(flag::COMPOSITE);
        let is_cyclic = trail().any(|step| step.target.is(target))
            || std::iter::successors(vertex.parent, |above| above.parent)
                .take_while(|above| above.depth >= target.depth)
                .any(|above| above.is(target));
        if is_cyclic && !work.has_acyclic.get() {
            work.cyclic.borrow_mut().push(conjunct);
            return Ok(());
        }
        if !is_cyclic && self.is_alone(vertex, work) && self.share(vertex, target) {
            if is_closed || Scope::closes(site.scope) {
                vertex.set(flag::SHARES_CLOSED);
            }
            return Ok(());
        }
        let key = (target.id(), site.scope.map_or(0, |scope| std::ptr::from_ref(scope).addr()), is_closed);
        if work.added.borrow().iter().rev().take(64).any(|added| *added == key) {
            return Ok(());
        }
        work.added.borrow_mut().push(key);

        let trail = Some(self.alloc(Trail {
            target,
            at: vertex,
            origin: site.trail.map_or(expr, |trail| trail.origin),
            is_cyclic: is_cyclic || site.is_cyclic(),
            up: site.trail,
        }));
        let scope =
            if is_closed { Scope::inside(self, site.scope, ScopeKind::Definition) } else { site.scope };
        let mut graft = Graft::onto(scope);
        for link in target.conjuncts() {
            let Conjunct { expr, site } = link.conjunct;
            let site = Site { env: site.env, scope: graft.apply(self, site.scope), trail };
            self.add(vertex, work, site.with(expr), is_operand);
        }
        if target.has(flag::FORBIDDEN) { Err(self.not_allowed(target)) } else { Ok(()) }
    }

    fn add_scalar(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        target: &'a Vertex<'a>,
        Conjunct { expr, site }: Conjunct<'a>,
    ) -> Res<'a, ()> {
        let span = if target.span.get().is_none() { &expr.span } else { target.span.get() };
        match target.result.get()? {
            Val::Choice(_) if self.is_alone(vertex, work) && self.share(vertex, target) => {}
            Val::Choice(choice) => {
                let pending = Pending { items: self.constants(choice), site, level: work.level.get(), span };
                work.disjunctions.borrow_mut().push(pending);
            }
            value => self.constrain(&work.scalar, value, span)?,
        }
        Ok(())
    }

    /// Whether the running task is all that there is to the vertex.
    fn is_alone(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>) -> bool {
        vertex.body.get().is_none()
            && work.scalar.get().is_top()
            && work.unfinished() == 1
            && work.disjunctions.borrow().is_empty()
            && work.cyclic.borrow().is_empty()
    }

    fn share(&self, vertex: &'a Vertex<'a>, target: &'a Vertex<'a>) -> bool {
        self.evaluate(target);
        // Alternatives have to join those of the enclosing disjunction.
        let nests = matches!((vertex.place, target.result.get()), (Place::Branch(_), Ok(Val::Choice(_))));
        let shares = target.state.get() == State::Done && target.taint.get() == CLEAN && !nests;
        if shares {
            vertex.forward.set(Some(target));
        }
        shares
    }

    /// Queues the cyclic references again if they may now be expanded, and tells whether it did.
    pub(super) fn release_cyclic(&self, work: &'a Work<'a>) -> bool {
        let mut cyclic = work.cyclic.borrow_mut();
        let releases = work.has_acyclic.get() && !cyclic.is_empty();
        if releases {
            cyclic.drain(..).for_each(|conjunct| work.push(Job::Add(conjunct.expr, false), conjunct.site));
        }
        releases
    }
}

/// Whether `expr` is known to be a struct or a list without evaluating it.
fn is_literal(expr: &Expr<'_>) -> bool {
    match expr.op {
        Op::Struct(_) | Op::List(_) | Op::Close(_) => true,
        Op::Unify(operands) => operands.iter().any(|operand| is_literal(operand)),
        Op::Alias(value) => is_literal(value),
        _ => false,
    }
}
