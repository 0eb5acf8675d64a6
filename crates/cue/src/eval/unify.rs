//! Evaluates one vertex: its conjuncts go in, and its result and its children come out.
//!
//! One *pass* adds every conjunct. What is written out in full takes effect at once: an atom, a type or a bound
//! narrows the vertex's [`Scalar`], and a struct literal hands its fields' conjuncts to the children. What must
//! first be computed, such as a reference or a comprehension, becomes a task. A disjunction is set aside until
//! the references have been followed, since they may rule alternatives out.
//!
//! For `x: int & >limit & (1 | 5)` with `limit: 2`, the pass narrows `x` to `int`, queues `>limit`, and stops at
//! `1 | 5` with [`Outcome::Open`]. `disjunction` then makes a pass for each alternative, and only 5 survives.
//!
//! Adding a conjunct can only narrow a value. So a conflict is final, and ends the pass. A value that is merely
//! missing is not: its task is tried again after another has succeeded, and makes the vertex incomplete only
//! if it still fails at the end.

use cuechart_data::Span;

use super::closed::{Scope, ScopeKind};
use super::disjunction::Pending;
use super::error::{Cause, Error, Res, Severity};
use super::ir::{Disjunct, Expr, Op, Struct};
use super::order::Turn;
use super::scalar::Scalar;
use super::schedule::{Job, Work};
use super::session::Session;
use super::value::{Kinds, Test, Val, checks};
use super::vertex::{Binding, CLEAN, Conjunct, Env, Leaf, Lineage, Place, Site, State, Vertex};
use crate::syntax::BinaryOp;

/// Evaluating a value takes as long as several steps of a template.
const STEPS_OF_A_VALUE: usize = 2;

/// How far one pass over the conjuncts got.
#[derive(Clone, Copy)]
pub(super) enum Outcome<'a> {
    Finished,
    /// It needs an alternative of this disjunction to be chosen.
    Open(Open<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Open<'a> {
    pub disjunction: Pending<'a>,
    pub scalar: Scalar<'a>,
    /// Whether `scalar` says everything, so that constant alternatives need no second pass.
    pub is_scalar_only: bool,
    pub has_host_list: bool,
    pub tasks_left: usize,
    /// A digest of the fields that are not allowed so far.
    pub outsiders: usize,
}

impl<'a> Session<'a> {
    /// Evaluates `vertex` one level deep, unless that is done or under way.
    #[inline]
    pub(crate) fn evaluate(&self, vertex: &'a Vertex<'a>) {
        match vertex.state.get() {
            State::Done => self.depend_on(vertex),
            State::Busy => {}
            State::Fresh => self.evaluate_fresh(vertex),
        }
    }

    fn evaluate_fresh(&self, vertex: &'a Vertex<'a>) {
        self.count(|stats| stats.evaluations += 1);
        if let Some(link) = vertex.last.get().filter(|link| link.previous.is_none())
            && let Op::Const(value @ (Val::Null | Val::Bool(_) | Val::Int(_) | Val::Str(_))) =
                link.conjunct.expr.op
        {
            vertex.span.set(&link.conjunct.expr.span);
            vertex.result.set(Ok(value));
            return vertex.state.set(State::Done);
        }
        let height = self.height.get() + 1;
        self.height.set(height);
        let outer_taint = self.taint.replace(CLEAN);
        let outer = self.current.replace(Some(vertex));
        vertex.taint.set(height);
        vertex.state.set(State::Busy);
        let mark = self.provisional.borrow().len();
        match self.refusal(vertex, height) {
            Some(error) => vertex.result.set(Err(error)),
            None => crate::with_stack(|| {
                if let Outcome::Open(open) = self.pass(vertex, &[]) {
                    self.expand(vertex, open);
                }
            }),
        }
        self.forget_since(mark);
        vertex.state.set(State::Done);
        let taint = Some(self.taint.get()).filter(|&taint| taint < height).unwrap_or(CLEAN);
        vertex.taint.set(taint);
        if taint != CLEAN {
            self.provisional.borrow_mut().push(vertex);
        }
        self.taint.set(outer_taint.min(taint));
        self.current.set(outer);
        self.height.set(height - 1);
    }

    fn refusal(&self, vertex: &'a Vertex<'a>, height: u32) -> Option<&'a Error<'a>> {
        let span = vertex.last.get()?.conjunct.expr.span;
        self.limit_depth(vertex, height, span).and_then(|()| self.spend(STEPS_OF_A_VALUE, span)).err()
    }

    /// Adds every conjunct to `vertex`. The disjunctions that turn up take the alternatives in `choices`.
    pub(super) fn pass(&self, vertex: &'a Vertex<'a>, choices: &[u32]) -> Outcome<'a> {
        let work = self.take_work();
        vertex.work.set(Some(work));
        for link in vertex.conjuncts() {
            let Conjunct { expr, site } = link.conjunct;
            self.add(vertex, work, Site { turn: Turn::FIRST, ..site }.with(expr));
        }
        let mut choices = choices.iter();
        let mut outcome = Outcome::Finished;
        let mut progressed = false;
        while work.failure.get().is_none() {
            progressed |= self.run_early_tasks(vertex, work);
            if self.release_cyclic(work) {
                continue;
            }
            if let Some(disjunction) = self.next_disjunction(work) {
                let Some(choice) = choices.next().and_then(|&index| disjunction.items.get(index as usize))
                else {
                    outcome = Outcome::Open(self.open(vertex, work, disjunction));
                    break;
                };
                work.level.set(disjunction.level + 1);
                work.first_chosen.set(work.first_chosen.get().min(work.tasks.borrow().len()));
                self.add(vertex, work, disjunction.site.with(choice.expr));
                progressed = true;
                continue;
            }
            work.level.set(0);
            if self.run_tasks(vertex, work, 0, |_| true)
                || (!matches!(vertex.place, Place::Branch(_)) && self.catch_up(vertex, work))
            {
                progressed = true;
            } else if !(std::mem::take(&mut progressed) && self.wake_stalled(work)) {
                break;
            }
        }
        if work.failure.get().is_some() {
            outcome = Outcome::Finished;
        }
        self.conclude(vertex, work, &mut outcome);
        let guesses = work.guesses.borrow().to_vec();
        if let Some(span) = work.changed_after_mutual_test() {
            vertex.result.set(self.wrong(span, "the condition depends on its own outcome"));
        }
        vertex.work.set(None);
        self.return_work(work);
        if !guesses.is_empty() && vertex.result.get().is_ok() {
            self.confirm(vertex, &guesses);
        }
        outcome
    }

    fn open(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, disjunction: Pending<'a>) -> Open<'a> {
        let is_scalar_only = vertex.body.get().is_none()
            && work.unfinished() == 0
            && work.disjunctions.borrow().is_empty()
            && work.cyclic.borrow().is_empty();
        Open {
            disjunction,
            scalar: work.scalar.get(),
            is_scalar_only,
            has_host_list: work.has_host_list.get(),
            tasks_left: work.unfinished(),
            outsiders: 0,
        }
    }

    /// Adds a literal at once, and queues whatever has to be evaluated.
    pub(super) fn add(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, conjunct: Conjunct<'a>) {
        self.count(|stats| stats.conjuncts += 1);
        self.note(1);
        let Conjunct { expr, site } = conjunct;
        if site.lineage <= Lineage::Optional {
            work.has_fresh.set(true);
        }
        match expr.op {
            Op::Const(Val::Struct(target) | Val::List(target)) => {
                work.push(Job::Add(self.expr(Op::Vertex(target), expr.span)), site);
            }
            Op::Const(Val::Choice(choice)) => {
                work.push(Job::Add(self.expr(Op::Vertex(choice.owner), expr.span)), site);
            }
            Op::Const(value) => work.record(self.add_value(vertex, work, value, site, &expr.span)),
            Op::Unify(operands) => {
                let mut site = site;
                site.turn.is_operand = true;
                for operand in operands {
                    crate::with_stack(|| self.add(vertex, work, site.with(operand)));
                }
            }
            Op::Disjoin(items) => {
                let pending = Pending {
                    items,
                    site: Site { turn: site.turn.later(), ..site.optional() },
                    level: work.level.get(),
                    span: &expr.span,
                };
                work.disjunctions.borrow_mut().push(pending);
            }
            Op::Struct(literal) => self.add_struct(vertex, work, literal, site, false),
            Op::List(list) => self.add_list(vertex, work, conjunct, list),
            Op::Deferred(_) => self.add(vertex, work, site.with(self.force(expr))),
            Op::Data(node) => self.add(vertex, work, site.with(self.unfold(node))),
            Op::Alias(value) => {
                let env = Env {
                    up: Some(site.env),
                    vertex,
                    trail: site.trail,
                    lineage: site.lineage,
                    binding: Binding::Element(vertex),
                };
                self.add(vertex, work, Site { env: self.alloc(env), ..site }.with(value));
            }
            Op::Close(value) => {
                work.record(self.compose(&work.scalar, Kinds::STRUCT, &expr.span, false));
                self.body_for(vertex);
                let scope = Scope::inside(self, site.scope, ScopeKind::Close(vertex));
                self.add(vertex, work, Site { scope, ..site }.with(value));
            }
            _ => work.push(Job::Add(expr), site),
        }
    }

    /// Adds a value that is neither a struct, a list nor a disjunction.
    pub(super) fn add_value(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        value: Val<'a>,
        site: Site<'a>,
        span: &'a Span,
    ) -> Res<'a, ()> {
        if !site.is_cyclic() {
            work.has_acyclic.set(true);
        }
        if let Val::Type(kinds, first) = value {
            work.has_top.set(work.has_top.get() || kinds == Kinds::ANY);
            if site.scope.is_some()
                && checks(first)
                    .any(|check| matches!(check.test, Test::Validator(builtin, ..) if builtin.opens()))
            {
                let literal = self.alloc(Struct { is_open: true, ..Struct::default() });
                self.body_for(vertex).leaves.borrow_mut().push(Leaf { literal, site });
            }
        }
        self.constrain(&work.scalar, value, span)
    }

    pub(super) fn add_computed(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        conjunct: Conjunct<'a>,
    ) -> Res<'a, ()> {
        let Conjunct { expr, site } = conjunct;
        match expr.op {
            Op::List(list) => return self.expand_list(work, conjunct, list),
            Op::Fold(op, list) => {
                let elements = self.elements(list, site.env)?.iter().map(|element| self.reference(element));
                let op = if op == BinaryOp::Unify {
                    Op::Unify(self.bump.alloc_slice_fill_iter(elements))
                } else if elements.len() == 0 {
                    return self.incomplete(expr.span, "`or` needs at least one alternative");
                } else {
                    Op::Disjoin(
                        self.bump
                            .alloc_slice_fill_iter(elements.map(|expr| Disjunct { expr, is_default: false })),
                    )
                };
                self.add(vertex, work, site.with(self.expr(op, expr.span)));
                return Ok(());
            }
            _ => {}
        }
        if expr.is_reference() {
            let target = self.resolve(expr, site.env)?;
            return self.add_target(vertex, work, target, conjunct);
        }
        match self.eval(expr, site.env)? {
            Val::Struct(target) | Val::List(target) => self.add_target(vertex, work, target.into(), conjunct),
            Val::Choice(choice) => self.add_target(vertex, work, choice.owner.into(), conjunct),
            value => self.add_value(vertex, work, value, site, &expr.span),
        }
    }

    /// Fails `vertex` if a comparison with `_|_` no longer holds now that it is finished.
    fn confirm(&self, vertex: &'a Vertex<'a>, guesses: &[(&'a Expr<'a>, &'a Env<'a>, bool)]) {
        let mark = self.provisional.borrow().len();
        let changed = guesses
            .iter()
            .find(|(expr, env, guess)| self.is_bottom(expr, env).is_ok_and(|now| now != *guess));
        self.forget_since(mark);
        if let Some((expr, ..)) = changed {
            vertex.result.set(self.wrong(expr.span, "the condition depends on its own outcome"));
        }
    }

    /// Turns what was added into the vertex's result.
    fn conclude(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, outcome: &mut Outcome<'a>) {
        let is_final = matches!(outcome, Outcome::Finished);
        if let Some(target) = vertex.forward.get() {
            vertex.span.set(target.span.get());
            return vertex.result.set(target.result.get());
        }
        let mut scalar = work.scalar.get();
        vertex.span.set(scalar.span);
        let waiting = work.cyclic.borrow().first().copied();
        if let Some(conjunct) = waiting.filter(|_| is_final) {
            work.fail(self.error(Severity::Wrong, Cause::StructuralCycle, conjunct.expr.span));
        }
        let mut stalled = work.stalled();
        if let Some(body) = vertex.body.get() {
            if scalar.is_unconstrained()
                && !work.has_top.get()
                && scalar.kinds.admits(Kinds::STRUCT)
                && !body.leaves.borrow().is_empty()
            {
                scalar.kinds = Kinds::STRUCT;
                scalar.is_composite = true;
            }
            work.record(self.merge_lists(vertex, work, body));
            if stalled.is_some() {
                body.stalled.set(self.slice(&work.stalled_jobs()));
            }
            body.all_fields().for_each(|field| self.apply_constraints(body, field));
            if let Outcome::Open(open) = outcome {
                work.disjunctions.borrow_mut().push(open.disjunction);
                work.record(
                    self.check_closed_so_far(vertex, body, work).map(|digest| open.outsiders = digest),
                );
            } else if stalled.is_none() && work.failure.get().is_none() {
                work.record(self.check_closed(vertex, body));
            }
            if scalar.is_composite && is_final {
                body.checks.set(scalar.checks);
            }
        }
        // In `a: 1 & b, b: a` the cycle's other end confirms the value when it is evaluated again.
        if !is_final
            || (scalar.atom.is_some()
                && !work.stalls_in_choice()
                && self.taint.get() != CLEAN
                && stalled.is_some_and(|error| error.severity == Severity::Cycle))
        {
            stalled = None;
        }
        let result = match work.failure.get() {
            Some(error) => Err(error),
            None if scalar.is_composite && scalar.kinds == Kinds::LIST => Ok(Val::List(vertex)),
            None if scalar.is_composite => Ok(Val::Struct(vertex)),
            None => self.scalar_value(scalar),
        };
        vertex.result.set(result.and_then(|value| stalled.map_or(Ok(value), Err)));
    }

    /// The value of a vertex, without choosing a default.
    pub(crate) fn value_of(&self, vertex: &'a Vertex<'a>) -> Res<'a, Val<'a>> {
        self.evaluate(vertex);
        if vertex.state.get() == State::Done {
            return vertex.result.get();
        }
        if let Some(branch) = vertex.forward.get() {
            self.depend_on(vertex);
            return self.value_of(branch);
        }
        if let Some(work) = vertex.work.get() {
            if work.scalar.get().atom.is_none() {
                self.run_tasks(vertex, work, 0, |job| matches!(job, Job::Add(..)));
            }
            let scalar = work.scalar.get();
            match scalar.atom {
                Some(atom) => return Ok(atom),
                None if scalar.is_composite && scalar.kinds == Kinds::LIST => return Ok(Val::List(vertex)),
                None if scalar.is_composite => return Ok(Val::Struct(vertex)),
                None => {}
            }
        }
        self.depend_on(vertex);
        Err(self.cycle(vertex))
    }

    pub(super) fn cycle(&self, vertex: &'a Vertex<'a>) -> &'a Error<'a> {
        let span = vertex.last.get().map(|link| link.conjunct.expr.span).unwrap_or_default();
        let cause = Cause::Text("reference cycle: the value depends on itself");
        self.alloc(Error { severity: Severity::Cycle, cause, span, at: Some(vertex) })
    }
}
