//! The order of work inside one vertex, and results that depend on unfinished vertices.
//!
//! A task may read the very struct that it belongs to:
//!
//! ```cue
//! a: {b: int, if b > 0 {c: 2}, if true {b: 1}}
//! ```
//!
//! The first comprehension reads `b`, which only the second makes concrete. So a read of an unfinished vertex first
//! runs the other tasks that could add to that field, as [`Job::may_touch`] tells from their syntax. The read
//! then sees every conjunct that the field can get, other than those of tasks that are waiting for this read.
//!
//! If one of those matters, the fields depend on each other, and the read gives a cycle error or a partial
//! answer. Whatever is computed from it is *tainted* with the unfinished vertex's height on the evaluation stack.
//! A tainted result is kept only until that vertex has finished its current task, and is computed again when it
//! is next needed. In `a: 1 & b, b: a + 0`, evaluating `b` first takes `a` to be 1 without checking it against
//! `b`. That `a` is tainted, so it is evaluated again, and checked, once `b` is known.

use std::cell::{Cell, RefCell};

use bumpalo::collections::Vec as BumpVec;
use cuechart_data::Span;

use super::closed::Scope;
use super::disjunction::Pending;
use super::error::{Error, Res, Severity};
use super::ir::{Expr, Member, Op, Reach};
use super::label::Label;
use super::reference::Watched;
use super::scalar::Scalar;
use super::session::Session;
use super::vertex::{Conjunct, Env, Site, Vertex};

/// The state of a vertex while it is being evaluated. It is reused afterwards.
pub(crate) struct Work<'a> {
    pub scalar: Cell<Scalar<'a>>,
    pub tasks: RefCell<BumpVec<'a, Task<'a>>>,
    /// Every task before this index is finished.
    pub settled: Cell<usize>,
    pub disjunctions: RefCell<BumpVec<'a, Pending<'a>>>,
    /// How many disjunctions enclose the alternative that is being added.
    pub level: Cell<u32>,
    /// The index of the first task that came from an alternative.
    pub first_chosen: Cell<usize>,
    pub added: RefCell<BumpVec<'a, Added<'a>>>,
    /// References that close a cycle, and wait for a conjunct that ends it.
    pub cyclic: RefCell<BumpVec<'a, Conjunct<'a>>>,
    /// Whether a value that is not cyclic was added.
    pub has_acyclic: Cell<bool>,
    /// Whether any conjunct was added that no cycle has led to.
    pub has_fresh: Cell<bool>,
    /// Whether `_` was added, which keeps a literal without fields from making a struct.
    pub has_top: Cell<bool>,
    /// Its own fields whose conjuncts were copied, and may get more.
    pub watched: RefCell<BumpVec<'a, Watched<'a>>>,
    /// Comparisons with `_|_` that read unfinished vertices, to be confirmed at the end.
    pub guesses: RefCell<BumpVec<'a, (&'a Expr<'a>, &'a Env<'a>, bool)>>,
    /// Its own fields that conditions compared with `_|_`.
    pub tested: RefCell<BumpVec<'a, Tested<'a>>>,
    pub lists: RefCell<BumpVec<'a, Elements<'a>>>,
    pub has_host_list: Cell<bool>,
    pub failure: Cell<Option<&'a Error<'a>>>,
}

/// A target that was added, the scope that it was added in, and whether it closed that.
pub(crate) type Added<'a> = (&'a Vertex<'a>, Option<&'a Scope<'a>>, bool);

/// A field that a condition of its own struct compared with `_|_`.
#[derive(Clone, Copy)]
pub(crate) struct Tested<'a> {
    field: &'a Vertex<'a>,
    /// How many conjuncts it had then.
    conjuncts: usize,
    /// Whether a comprehension that declares the field was waiting for this condition.
    is_mutual: bool,
    span: Span,
}

/// One list literal with its comprehensions expanded.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a> {
    pub items: &'a [Conjunct<'a>],
    pub rest: Option<Conjunct<'a>>,
    pub literal: &'a Expr<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub job: Job<'a>,
    pub site: Site<'a>,
    pub progress: Progress<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Job<'a> {
    /// An expression to evaluate and add.
    Add(&'a Expr<'a>),
    /// A member of the leaf with this index.
    Member(&'a Member<'a>, u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Progress<'a> {
    Waiting,
    Running,
    Stalled(&'a Error<'a>),
    Done,
}

impl<'a> Job<'a> {
    /// References run first, as they bring the fields and alternatives that the rest may read.
    fn is_early(self) -> bool {
        matches!(self, Job::Add(expr) if expr.is_reference() || matches!(expr.op, Op::Fold(..)))
    }

    pub fn declares(self, label: Label<'a>) -> bool {
        matches!(self, Job::Member(Member::Comprehension(inner), _) if inner.labels.contains(&label))
    }

    pub fn may_touch(self, label: Label<'a>, exists: bool) -> bool {
        let reach = match self {
            Job::Add(expr) if expr.is_reference() || matches!(expr.op, Op::Call(..) | Op::Fold(..)) => {
                Reach::Any
            }
            Job::Add(..) => Reach::None,
            Job::Member(Member::Comprehension(inner), _) if inner.labels.contains(&label) => Reach::Any,
            Job::Member(Member::Comprehension(inner), _) => inner.reach,
            Job::Member(Member::Pattern { .. }, _) => return label.is_regular(),
            Job::Member(..) => Reach::New,
        };
        reach == Reach::Any || (reach == Reach::New && !exists && label.is_regular())
    }
}

impl<'a> Work<'a> {
    pub fn push(&self, job: Job<'a>, site: Site<'a>) {
        self.tasks.borrow_mut().push(Task { job, site, progress: Progress::Waiting });
    }

    fn task(&self, index: usize) -> Option<Task<'a>> {
        self.tasks.borrow().get(index).copied()
    }

    fn mark(&self, index: usize, progress: Progress<'a>) {
        let mut tasks = self.tasks.borrow_mut();
        tasks[index].progress = progress;
        while tasks.get(self.settled.get()).is_some_and(|task| matches!(task.progress, Progress::Done)) {
            self.settled.set(self.settled.get() + 1);
        }
    }

    /// Drops the finished tasks at the end, back to `start`, so that long loops leave none to scan.
    pub fn drop_finished(&self, start: usize) {
        let mut tasks = self.tasks.borrow_mut();
        while tasks.len() > start && tasks.last().is_some_and(|task| matches!(task.progress, Progress::Done))
        {
            tasks.pop();
        }
    }

    pub fn unfinished(&self) -> usize {
        self.tasks.borrow()[self.settled.get()..]
            .iter()
            .filter(|task| !matches!(task.progress, Progress::Done))
            .count()
    }

    /// The gravest reason for which a task could not finish.
    pub fn stalled(&self) -> Option<&'a Error<'a>> {
        let tasks = self.tasks.borrow();
        let errors = tasks[self.settled.get()..].iter().filter_map(|task| match task.progress {
            Progress::Stalled(error) => Some(error),
            _ => None,
        });
        errors.rev().max_by_key(|error| error.severity)
    }

    pub fn stalls_in_choice(&self) -> bool {
        self.tasks
            .borrow()
            .iter()
            .skip(self.first_chosen.get())
            .any(|task| matches!(task.progress, Progress::Stalled(_)))
    }

    pub fn stalled_jobs(&self) -> Vec<Job<'a>> {
        self.tasks
            .borrow()
            .iter()
            .filter(|task| matches!(task.progress, Progress::Stalled(_)))
            .map(|task| task.job)
            .collect()
    }

    /// Where a field was tested and then added to, by conditions that wait for each other. Whichever of them
    /// runs first would decide the outcome.
    pub fn changed_after_mutual_test(&self) -> Option<Span> {
        let tested = self.tested.borrow();
        let mut mutual = tested.windows(2).filter(|pair| pair[1].is_mutual).flatten();
        mutual.find(|test| test.field.links().count() > test.conjuncts).map(|test| test.span)
    }

    fn is_running(&self, wanted: impl Fn(Job<'a>) -> bool) -> bool {
        let tasks = self.tasks.borrow();
        tasks[self.settled.get()..]
            .iter()
            .any(|task| matches!(task.progress, Progress::Running) && wanted(task.job))
    }

    /// Whether a reference is being followed, whose target may add to any field.
    pub fn is_following_a_reference(&self) -> bool {
        self.is_running(Job::is_early)
    }

    pub fn fail(&self, error: &'a Error<'a>) {
        if self.failure.get().is_none() {
            self.failure.set(Some(error));
        }
    }

    pub fn record(&self, result: Res<'a, ()>) {
        if let Err(error) = result {
            self.fail(error);
        }
    }
}

impl<'a> Session<'a> {
    pub(super) fn take_work(&self) -> &'a Work<'a> {
        self.spare_work.borrow_mut().pop().unwrap_or_else(|| {
            self.alloc(Work {
                scalar: Cell::new(Scalar::top()),
                tasks: RefCell::new(BumpVec::new_in(self.bump)),
                settled: Cell::new(0),
                disjunctions: RefCell::new(BumpVec::new_in(self.bump)),
                level: Cell::new(0),
                first_chosen: Cell::new(usize::MAX),
                added: RefCell::new(BumpVec::new_in(self.bump)),
                cyclic: RefCell::new(BumpVec::new_in(self.bump)),
                has_acyclic: Cell::new(false),
                has_fresh: Cell::new(false),
                has_top: Cell::new(false),
                watched: RefCell::new(BumpVec::new_in(self.bump)),
                guesses: RefCell::new(BumpVec::new_in(self.bump)),
                tested: RefCell::new(BumpVec::new_in(self.bump)),
                lists: RefCell::new(BumpVec::new_in(self.bump)),
                has_host_list: Cell::new(false),
                failure: Cell::new(None),
            })
        })
    }

    pub(super) fn return_work(&self, work: &'a Work<'a>) {
        work.scalar.set(Scalar::top());
        work.tasks.borrow_mut().clear();
        work.settled.set(0);
        work.disjunctions.borrow_mut().clear();
        work.level.set(0);
        work.first_chosen.set(usize::MAX);
        work.added.borrow_mut().clear();
        work.cyclic.borrow_mut().clear();
        work.has_acyclic.set(false);
        work.has_fresh.set(false);
        work.has_top.set(false);
        work.watched.borrow_mut().clear();
        work.guesses.borrow_mut().clear();
        work.tested.borrow_mut().clear();
        work.lists.borrow_mut().clear();
        work.has_host_list.set(false);
        work.failure.set(None);
        self.spare_work.borrow_mut().push(work);
    }

    /// Runs one task and tells whether it finished.
    fn attempt(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, index: usize, task: Task<'a>) -> bool {
        work.mark(index, Progress::Running);
        let mark = self.provisional.borrow().len();
        let outer = self.current.replace(Some(vertex));
        let result = crate::with_stack(|| match task.job {
            Job::Add(expr) => self.add_computed(vertex, work, task.site.with(expr)),
            Job::Member(member, leaf) => self.add_member(vertex, work, member, task.site, leaf),
        });
        self.current.set(outer);
        self.forget_since(mark);
        match result {
            Err(error) if !error.is_wrong() => {
                work.mark(index, Progress::Stalled(error));
                return false;
            }
            _ => work.record(result),
        }
        work.mark(index, Progress::Done);
        true
    }

    /// Runs the waiting tasks from `start` on that `wanted` picks, and tells whether any finished.
    pub(super) fn run_tasks(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        start: usize,
        wanted: impl Fn(Job<'a>) -> bool,
    ) -> bool {
        let mut progressed = false;
        let mut index = start.max(work.settled.get());
        while let Some(task) = work.task(index)
            && work.failure.get().is_none()
        {
            if matches!(task.progress, Progress::Waiting) && wanted(task.job) {
                progressed |= self.attempt(vertex, work, index, task);
            }
            index += 1;
        }
        progressed
    }

    pub(super) fn run_early_tasks(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>) -> bool {
        self.run_tasks(vertex, work, 0, Job::is_early)
    }

    /// Puts stalled tasks back in line, and tells whether there were any.
    pub(super) fn wake_stalled(&self, work: &'a Work<'a>) -> bool {
        let mut any = false;
        for task in &mut work.tasks.borrow_mut()[work.settled.get()..] {
            if matches!(task.progress, Progress::Stalled(_)) {
                task.progress = Progress::Waiting;
                any = true;
            }
        }
        any
    }

    /// Runs what could add to one field of an unfinished vertex, and tells whether more may come.
    pub(super) fn prepare_field(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, label: Label<'a>) -> bool {
        let exists = || vertex.body.get().is_some_and(|body| self.find_field(body, label).is_some());
        if work.settled.get() < work.tasks.borrow().len() {
            self.run_tasks(vertex, work, 0, |job| job.may_touch(label, true));
            if !exists() {
                self.run_tasks(vertex, work, 0, |job| job.may_touch(label, exists()));
            }
        }
        !exists()
            && (!work.disjunctions.borrow().is_empty()
                || work.tasks.borrow()[work.settled.get()..]
                    .iter()
                    .any(|task| !matches!(task.progress, Progress::Done) && task.job.may_touch(label, false)))
    }

    /// Notes that `operand` is about to be compared with `_|_`, if it is a field of an unfinished struct.
    pub(super) fn note_test(&self, operand: &'a Expr<'a>, env: &'a Env<'a>) {
        if let Op::Field(up, label) = operand.op
            && let vertex = env.above(up).vertex
            && let (Some(work), Some(body)) = (vertex.work.get(), vertex.body.get())
            && let Some(field) = self.find_field(body, label)
        {
            // The test is mutual if a comprehension that declares the field has itself tested a field, and
            // so started another one that declares that.
            let has_started_another = |earlier: &Tested<'a>| {
                let other = earlier.field.label().filter(|&other| other != label);
                other.is_some_and(|other| work.is_running(|job| job.declares(other) && !job.declares(label)))
            };
            let is_mutual = work.is_running(|job| job.declares(label))
                && work.tested.borrow().last().is_some_and(has_started_another);
            let test = Tested { field, conjuncts: field.links().count(), is_mutual, span: operand.span };
            work.tested.borrow_mut().push(test);
        }
    }

    /// The unfinished vertex, at or above `vertex`, whose running comprehension declares the field.
    pub(super) fn declarer(&self, vertex: &'a Vertex<'a>, label: Label<'a>) -> Option<&'a Vertex<'a>> {
        let mut path = smallvec::SmallVec::<[Label<'a>; 8]>::from_elem(label, 1);
        for above in std::iter::successors(Some(vertex), |vertex| vertex.parent) {
            let is_declaring = |task: &Task<'a>| match (task.job, task.progress) {
                (
                    Job::Member(Member::Comprehension(inner), _),
                    Progress::Running | Progress::Stalled(Error { severity: Severity::Cycle, .. }),
                ) => self.spells_out(inner.body, &path),
                _ => false,
            };
            if above
                .work
                .get()
                .is_some_and(|work| work.tasks.borrow()[work.settled.get()..].iter().any(is_declaring))
            {
                return Some(above);
            }
            path.push(above.label()?);
        }
        None
    }

    /// Notes that what is being evaluated has read `vertex`, which is unfinished or tainted.
    pub(super) fn depend_on(&self, vertex: &Vertex<'a>) {
        self.taint.set(self.taint.get().min(vertex.taint.get()));
    }

    pub(super) fn forget_since(&self, mark: usize) {
        let mut provisional = self.provisional.borrow_mut();
        if provisional.len() > mark {
            provisional.drain(mark..).for_each(Vertex::reset);
        }
    }

    /// Whether a literal spells out the field at `path`, which is given from the inside out.
    fn spells_out(&self, expr: &'a Expr<'a>, path: &[Label<'a>]) -> bool {
        let Some((outermost, rest)) = path.split_last() else { return true };
        match self.force(expr).op {
            Op::Struct(literal) => literal
                .fields
                .iter()
                .any(|field| field.label == *outermost && self.spells_out(field.value, rest)),
            Op::Data(node) => self.spells_out(self.unfold(node), path),
            _ => false,
        }
    }
}
