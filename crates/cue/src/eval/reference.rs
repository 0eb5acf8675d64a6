//! Adds the target of a reference to a vertex, by value, by sharing or by copying.
//!
//! | The target is | Example | The vertex gets |
//! | --- | --- | --- |
//! | A scalar | `a: 1, b: a` | Its value |
//! | A struct or a list, and nothing else is added | `a: {x: 1}, b: a` | A pointer to the target |
//! | A struct or a list, among other conjuncts | `a: {x: int, y: x}, b: a & {x: 1}` | Its conjuncts |
//!
//! In the last case `b.y` must be 1, although `a.y` is `int`. So the expressions are added again and `x` finds
//! `b`'s own field. Sharing is sound because with nothing added, that copy would come out equal to the target.
//!
//! Copying need not end: `a: {b: a}` is infinite, which is a *structural cycle*. Yet `#List: {next?: #List}` must
//! go as deep as the data that it meets. So a reference to an enclosing vertex is expanded only if the vertex
//! also has a value that did not come from a cycle. A reference that is already on the conjunct's [`Trail`] is
//! expanded only while some conjunct has not been through a cycle. The input has finitely many of both, and
//! where they run out the vertex is a structural cycle.

use super::closed::Scope;
use super::disjunction::Pending;
use super::error::{Cause, Res, Severity};
use super::ir::{Expr, Op};
use super::schedule::{Added, Job, Work};
use super::session::Session;
use super::value::Val;
use super::vertex::{CLEAN, Conjunct, Lineage, Place, Site, State, Trail, Vertex, flag};

/// A field that its own struct embeds, and that gains more conjuncts than this, feeds itself.
const MAX_WATCHED: usize = 1000;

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

/// A target, and how many of its conjuncts were added at `site`.
#[derive(Clone, Copy)]
pub(crate) struct Watched<'a> {
    target: &'a Vertex<'a>,
    expr: &'a Expr<'a>,
    seen: usize,
    site: Site<'a>,
}

impl<'a> Session<'a> {
    pub(super) fn add_target(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        Target { vertex: target, is_closed }: Target<'a>,
        conjunct: Conjunct<'a>,
    ) -> Res<'a, ()> {
        let Conjunct { expr, site } = conjunct;
        let trail = || std::iter::successors(site.trail, |step| step.up);
        if target.is(vertex)
            || trail().take_while(|step| step.at.is(vertex)).any(|step| step.target.is(target))
        {
            return Ok(());
        }
        if !target.links().any(|link| is_literal(self.force(link.conjunct.expr))) {
            self.evaluate(target);
            if target.state.get() == State::Done && !target.has(flag::COMPOSITE) {
                return self.add_scalar(vertex, work, target, conjunct);
            }
        }
        vertex.set(flag::COMPOSITE);
        let encloses = std::iter::successors(vertex.parent, |above| above.parent)
            .take_while(|above| above.depth >= target.depth)
            .any(|above| above.is(target));
        let (has_fresh, has_acyclic) = (work.has_fresh.get(), work.has_acyclic.get());
        let origin = site.origin().unwrap_or(expr);
        let mut next = Some(self.alloc(Trail { target, at: vertex, origin, up: site.trail }));
        let mut lineage = site.lineage;
        if encloses {
            lineage = Lineage::Cyclic;
        } else if has_fresh && lineage == Lineage::Repeated {
            next = site.trail;
        } else if trail().any(|step| step.target.is(target)) {
            match lineage {
                Lineage::Optional if has_fresh => (lineage, next) = (Lineage::Repeated, None),
                _ if has_fresh && has_acyclic => {}
                _ => lineage = Lineage::Cyclic,
            }
        }
        if (encloses && !has_acyclic)
            || (lineage == Lineage::Cyclic && !has_fresh && trail().any(|step| step.target.is(target)))
        {
            work.cyclic.borrow_mut().push(conjunct);
            return Ok(());
        }
        if !encloses && self.is_alone(vertex, work) && self.share(vertex, target) {
            if is_closed || Scope::closes(site.scope) {
                vertex.set(flag::SHARES_CLOSED);
            }
            return Ok(());
        }
        let key = (target, site.scope, is_closed);
        let covers = |&(seen, scope, closed): &Added<'a>| {
            std::ptr::eq(seen, target) && closed == is_closed && Scope::stands_in_for(scope, site.scope)
        };
        if work.added.borrow().iter().rev().take(64).any(covers) {
            return Ok(());
        }
        work.added.borrow_mut().push(key);

        let scope = if is_closed { Scope::definition(self, site.scope, vertex) } else { site.scope };
        let mut watched = Watched {
            target,
            expr,
            seen: 0,
            site: Site { scope, trail: next, lineage, turn: site.turn.later(), ..site },
        };
        self.copy(vertex, work, &mut watched);
        // In `x: y.a, y: x.a`, `x.a` gains conjuncts after `y` has copied them, so `y` must be evaluated again.
        if let Some(owner) = target.parent.filter(|owner| !owner.is(vertex) && target.label().is_some())
            && owner.work.get().is_some_and(Work::is_following_a_reference)
        {
            self.depend_on(owner);
        }
        let mut above = std::iter::successors(target.parent, |above| above.parent)
            .take_while(|above| above.depth >= vertex.depth);
        if above.any(|above| std::ptr::eq(above, vertex)) {
            work.watched.borrow_mut().push(watched);
        }
        Ok(())
    }

    /// Adds the conjuncts of a target that have not been added yet, and tells whether there were any.
    fn copy(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, watched: &mut Watched<'a>) -> bool {
        let before = watched.seen;
        for link in watched.target.conjuncts().skip(before) {
            let Conjunct { expr, site } = link.conjunct;
            let site = Site { env: site.env, ..watched.site };
            self.add(vertex, work, site.with(expr));
            watched.seen += 1;
        }
        watched.seen > before
    }

    /// Adds what watched targets have gained since they were copied, as in `{a: b: x: 1, b: y: 2, b, a}`.
    pub(super) fn catch_up(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>) -> bool {
        let mut any = false;
        let count = work.watched.borrow().len();
        for index in 0..count {
            let mut watched = work.watched.borrow()[index];
            if let (true, Ok(now)) =
                (watched.expr.is_reference(), self.resolve(watched.expr, watched.site.env))
            {
                watched.target = now.vertex;
            }
            if watched.seen > MAX_WATCHED {
                work.fail(self.error(Severity::Wrong, Cause::StructuralCycle, watched.expr.span));
            }
            any |= self.copy(vertex, work, &mut watched);
            work.watched.borrow_mut()[index] = watched;
        }
        any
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
            value => self.add_value(vertex, work, value, site, span)?,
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
        let releases = !cyclic.is_empty() && work.has_acyclic.get() && work.has_fresh.get();
        if releases {
            cyclic.drain(..).for_each(|conjunct| work.push(Job::Add(conjunct.expr), conjunct.site));
        }
        releases
    }
}

/// Whether `expr` is known to be a struct or a list without evaluating it.
fn is_literal(expr: &Expr<'_>) -> bool {
    match expr.op {
        Op::Struct(_) | Op::List(_) | Op::Data(_) | Op::Close(_) => true,
        Op::Unify(operands) => operands.iter().any(|operand| is_literal(operand)),
        Op::Alias(value) => is_literal(value),
        _ => false,
    }
}
