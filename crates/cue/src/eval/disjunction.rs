//! Disjunctions and defaults: a vertex that stopped at a disjunction goes in, and its surviving alternatives come out.
//!
//! In `({a: 1} | {a: 2}) & {a: _, b: a}`, `b` must find the `a` of its own alternative. So each alternative is a
//! vertex of its own, a [`Branch`], which adds all the conjuncts again and takes the alternatives that its list
//! of choices names. Several disjunctions are crossed one at a time. After each, the branches that are wrong are
//! dropped and equal ones are merged. That loses nothing, since a further conjunct can neither mend a wrong value
//! nor tell two equal ones apart, and it keeps the product from growing exponentially.
//!
//! A branch is a default if it took a default in every disjunction that has one. In `(*1 | 2) & (*1 | 3 | 2)`
//! that is 1. A disjunction whose defaults have all failed counts as having none, so `(*1 | 2 | 3) & (*2 | 3)`
//! is 2. In `(*1 | 2) & (1 | *2)` both defaults survive but never meet, and the result has no default.

use std::cell::Cell;

use cuechart_data::Span;
use smallvec::SmallVec;

use super::equivalence::Depth;
use super::error::{Cause, Error, Res, Severity};
use super::ir::{Disjunct, Op};
use super::schedule::Work;
use super::session::Session;
use super::unify::{Open, Outcome};
use super::value::{Choice, Kinds, Val};
use super::vertex::{Leaf, Place, Site, State, Vertex, flag};

/// What each choice in two alternatives adds to the work of comparing them.
const STEPS_OF_A_CHOICE: usize = 4;

/// A disjunction that was added to a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Pending<'a> {
    pub items: &'a [Disjunct<'a>],
    pub site: Site<'a>,
    /// How many disjunctions it is an alternative of.
    pub level: u32,
    pub span: &'a Span,
}

/// Unifying alternatives gives the greater mode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    /// Its disjunctions had no default.
    Unmarked,
    Default,
    NotDefault,
}

#[derive(Clone, Copy)]
struct Branch<'a> {
    vertex: &'a Vertex<'a>,
    choices: &'a [u32],
    open: Option<&'a Open<'a>>,
    mode: Mode,
    /// Whether its latest choice was marked with `*`, whatever became of that mark.
    took_default: bool,
}

type Branches<'a> = SmallVec<[Branch<'a>; 4]>;

struct Expansion<'a> {
    owner: &'a Vertex<'a>,
    failures: SmallVec<[&'a Error<'a>; 4]>,
    /// Why an alternative needs an unfinished value. If that lies further out, it is too early to choose.
    waiting: Option<&'a Error<'a>>,
}

impl<'a> Session<'a> {
    /// Takes the disjunction to choose from next: the first of those inside the latest choice.
    pub(super) fn next_disjunction(&self, work: &'a Work<'a>) -> Option<Pending<'a>> {
        let mut pending = work.disjunctions.borrow_mut();
        let (index, _) = pending.iter().enumerate().rev().max_by_key(|(_, one)| one.level)?;
        Some(pending.remove(index))
    }

    /// Gives `owner` the alternatives that remain of its disjunctions.
    pub(super) fn expand(&self, owner: &'a Vertex<'a>, open: Open<'a>) {
        if owner.result.get().is_err() {
            return;
        }
        let mut expansion = Expansion { owner, failures: SmallVec::new(), waiting: None };
        let start = Branch {
            vertex: owner,
            choices: &[],
            open: Some(self.alloc(open)),
            mode: Mode::Unmarked,
            took_default: false,
        };
        let mut branches = self.cross(&mut expansion, start, 0);
        owner.forward.set(None);
        owner.body.set(None);
        if let Some(waiting) = expansion.waiting.filter(|_| self.taint.get() < owner.taint.get()) {
            return owner.result.set(Err(waiting));
        }
        if open.has_host_list && branches.iter().any(|branch| branch.mode != Mode::Default) {
            branches.retain(|branch| branch.mode != Mode::Default);
        }
        if let [only] = branches[..] {
            owner.forward.set(Some(only.vertex));
            owner.span.set(only.vertex.span.get());
            return owner.result.set(only.vertex.result.get());
        }
        let span = open.disjunction.span;
        owner.span.set(span);
        if branches.is_empty() {
            let severity =
                expansion.failures.iter().map(|error| error.severity).min().unwrap_or(Severity::Wrong);
            let cause = Cause::NoAlternative(self.slice(&expansion.failures));
            return owner.result.set(Err(self.error(severity, cause, *span)));
        }
        branches.sort_by_key(|branch| branch.mode != Mode::Default);
        let mut defaults = branches.iter().filter(|branch| branch.mode == Mode::Default).count();
        // `[...int] | [...string]` is the empty list either way.
        let (first, candidates) =
            (branches[0].vertex, if defaults == 0 { &branches[1..] } else { &branches[1..defaults] });
        let is_alike = |other: &Branch<'a>| {
            self.is_closed(first) == self.is_closed(other.vertex)
                && self.equivalent(first, other.vertex, Depth::LOOSE)
        };
        if owner.has(flag::COMPOSITE) && candidates.iter().all(is_alike) {
            defaults = 1;
        }
        let values = branches.iter().filter_map(|branch| branch.vertex.result.get().ok());
        owner.result.set(Ok(Val::Choice(self.alloc(Choice {
            alternatives: self.bump.alloc_slice_fill_iter(branches.iter().map(|branch| branch.vertex)),
            defaults,
            kinds: values.fold(Kinds::NONE, |kinds, value| kinds | value.kinds()),
            owner,
            constants: Cell::new(None),
        }))));
    }

    /// Expands every disjunction of `start` at `level` or deeper.
    fn cross(&self, expansion: &mut Expansion<'a>, start: Branch<'a>, level: u32) -> Branches<'a> {
        let is_due = |branch: &Branch<'a>| branch.open.filter(|open| open.disjunction.level >= level);
        let mut branches =
            Branches::from_elem(Branch { mode: Mode::Unmarked, took_default: false, ..start }, 1);
        while branches.iter().any(|branch| is_due(branch).is_some()) {
            // Each result, with the branch that it extends and the mode of the alternative that it took.
            let mut products = SmallVec::<[(Branch<'a>, Branch<'a>, Mode); 4]>::new();
            for left in &branches {
                let Some(open) = is_due(left) else {
                    products.push((Branch { mode: Mode::Unmarked, ..*left }, *left, Mode::Unmarked));
                    continue;
                };
                let items = open.disjunction.items;
                let unmarked =
                    if items.iter().any(|item| item.is_default) { Mode::NotDefault } else { Mode::Unmarked };
                for (index, item) in items.iter().enumerate() {
                    let mode = if item.is_default { Mode::Default } else { unmarked };
                    match self.choose(expansion.owner, left, open, index) {
                        Ok(branch) => {
                            let mut nested = crate::with_stack(|| {
                                self.cross(expansion, branch, open.disjunction.level + 1)
                            });
                            // A disjunction with one alternative left is just that value, and has no default.
                            if let [only] = &mut nested[..] {
                                only.mode = Mode::Unmarked;
                            }
                            products.extend(nested.into_iter().map(|branch| (branch, *left, mode)));
                        }
                        Err(error) => {
                            // As in cue, `*x[0] | 0` takes a part that is not there yet to be missing.
                            let selects = matches!(item.expr.op, Op::Select(..) | Op::Index(..));
                            if error.severity == Severity::Cycle && !selects {
                                expansion.waiting = Some(error);
                            }
                            expansion.failures.push(error);
                        }
                    }
                }
            }
            if products.len() > 1 || expansion.failures.iter().any(|failure| !failure.is_wrong()) {
                products.retain(|(branch, ..)| {
                    let verdict = self.verify(expansion.owner, branch);
                    verdict.map_err(|error| expansion.failures.push(error)).is_ok()
                });
            }
            branches = self.combine(&products);
        }
        branches
    }

    /// Settles which products are defaults, and merges those that are equal.
    fn combine(&self, products: &[(Branch<'a>, Branch<'a>, Mode)]) -> Branches<'a> {
        // A side whose defaults have all failed counts as if it had never had any.
        let left_counts = products.iter().any(|(_, left, _)| left.mode == Mode::Default || left.took_default);
        let right_counts = products.iter().any(|product| product.2 == Mode::Default);
        let mut branches = Branches::new();
        for &(branch, left, right) in products {
            let counted = |mode, counts| if counts { mode } else { Mode::Unmarked };
            let mode = counted(left.mode, left_counts).max(counted(right, right_counts)).max(branch.mode);
            match branches.iter_mut().find(|seen| self.same_branch(seen, &branch)) {
                Some(seen) if mode == Mode::Default => seen.mode = mode,
                Some(_) => {}
                None => branches.push(Branch { mode, took_default: right == Mode::Default, ..branch }),
            }
        }
        if branches.iter().any(|branch| branch.mode != Mode::Unmarked) {
            branches
                .iter_mut()
                .filter(|one| one.mode == Mode::Unmarked)
                .for_each(|one| one.mode = Mode::NotDefault);
        }
        branches
    }

    fn same_branch(&self, a: &Branch<'a>, b: &Branch<'a>) -> bool {
        let next = |branch: &Branch<'a>| {
            branch.open.map(|open| (open.disjunction.items.as_ptr(), open.tasks_left, open.outsiders))
        };
        // Every pair of products is compared, and each choice made them larger.
        self.spend(STEPS_OF_A_CHOICE * a.choices.len(), *a.vertex.span.get()).is_ok()
            && next(a) == next(b)
            && self.is_closed(a.vertex) == self.is_closed(b.vertex)
            && self.equivalent(a.vertex, b.vertex, Depth::EXACT)
    }

    /// Evaluates `left` with one more choice made.
    fn choose(
        &self,
        owner: &'a Vertex<'a>,
        left: &Branch<'a>,
        open: &Open<'a>,
        index: usize,
    ) -> Res<'a, Branch<'a>> {
        self.count(|stats| stats.branches += 1);
        self.spend(1, open.disjunction.items[index].expr.span)?;
        let expr = open.disjunction.items[index].expr;
        let scalar = Cell::new(open.scalar);
        let mut is_constant = false;
        match expr.op {
            Op::Const(Val::Struct(_) | Val::List(_) | Val::Choice(_)) => {}
            Op::Const(value) => {
                self.constrain(&scalar, value, &expr.span)?;
                is_constant = true;
            }
            Op::Struct(literal) if !literal.embeds => self.restrict(&scalar, Kinds::STRUCT, &expr.span)?,
            Op::List(_) => self.restrict(&scalar, Kinds::LIST, &expr.span)?,
            _ => {}
        }
        let vertex = self.alloc(Vertex::new(owner.parent, Place::Branch(owner)));
        if is_constant && open.is_scalar_only {
            vertex.result.set(Ok(self.scalar_value(scalar.get())?));
            vertex.span.set(scalar.get().span);
            vertex.state.set(State::Done);
            vertex.last.set(owner.last.get());
            return Ok(Branch {
                vertex,
                choices: &[],
                open: None,
                mode: Mode::Unmarked,
                took_default: false,
            });
        }
        let taken = left.choices.len();
        let choices =
            self.bump.alloc_slice_fill_with(taken + 1, |at| *left.choices.get(at).unwrap_or(&(index as u32)));
        vertex.last.set(owner.last.get());
        vertex.taint.set(owner.taint.get());
        vertex.state.set(State::Busy);
        owner.forward.set(Some(vertex));
        let mark = self.provisional.borrow().len();
        let outcome = self.pass(vertex, choices);
        self.forget_since(mark);
        vertex.state.set(State::Done);
        vertex.taint.set(super::vertex::CLEAN);
        owner.set(vertex.flags.get() & flag::COMPOSITE);
        vertex.result.get()?;
        let open = if let Outcome::Open(open) = outcome { Some(self.alloc(open)) } else { None };
        Ok(Branch { vertex, choices, open, mode: Mode::Unmarked, took_default: false })
    }

    /// Fails if anything below an alternative is wrong, or if a finished one cannot be computed.
    fn verify(&self, owner: &'a Vertex<'a>, branch: &Branch<'a>) -> Res<'a, ()> {
        if branch.vertex.body.get().is_none() && branch.vertex.forward.get().is_none() {
            return Ok(());
        }
        owner.forward.set(Some(branch.vertex));
        let mark = self.provisional.borrow().len();
        let verdict = self
            .check(branch.vertex)
            .and_then(|()| if branch.open.is_none() { self.computable(branch.vertex) } else { Ok(()) });
        self.forget_since(mark);
        verdict
    }

    /// Fails if an expression below `vertex` lacks an operand. As in cue, the search of a struct ends
    /// at its first absent optional field or `let`, and does not enter what is shared.
    fn computable(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        if vertex.state.get() != State::Done {
            return Ok(());
        }
        let Some(body) = vertex.body.get() else {
            return vertex
                .result
                .get()
                .err()
                .filter(|error| error.severity == Severity::Incomplete)
                .map_or(Ok(()), Err);
        };
        let stops = |leaf: &Leaf<'a>| {
            let absent =
                leaf.literal.optional.iter().filter(|field| self.find_field(body, field.label).is_none());
            let offsets = absent
                .map(|field| field.span.start)
                .chain(leaf.literal.lets.iter().map(|value| value.span.start));
            offsets.min().map(|offset| leaf.site.turn.at(offset))
        };
        let end = body.leaves.borrow().iter().filter_map(stops).min().unwrap_or(u64::MAX);
        let mut children = body
            .all_fields()
            .filter(|field| field.rank.get() < end)
            .chain(body.elements.get().iter().copied());
        children.try_for_each(|child| crate::with_stack(|| self.computable(child)))
    }

    /// The alternatives of a disjunction of scalars, to be added to another vertex.
    pub(super) fn constants(&self, choice: &'a Choice<'a>) -> &'a [Disjunct<'a>] {
        let constants = choice.constants.get().unwrap_or_else(|| {
            self.bump.alloc_slice_fill_iter(choice.alternatives.iter().enumerate().map(|(index, one)| {
                let op = one.result.get().map_or(Op::Bottom, Op::Const);
                Disjunct { expr: self.expr(op, *one.span.get()), is_default: index < choice.defaults }
            }))
        });
        choice.constants.set(Some(constants));
        constants
    }
}
