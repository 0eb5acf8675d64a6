//! Lowers templates to terms by running them on symbolic values.
//!
//! Both arms of a condition run, and the variables and dicts that they changed are joined with a
//! choice. Named templates are inlined, so each is specialised on its argument; a mark keeps the
//! name, and printing turns the marks into definitions again.

mod accumulation;
mod aliases;
mod builtins;
mod carried;
mod chosen;
mod detach;
mod draws;
mod expression;
mod format;
mod fuse;
mod globals;
mod include;
mod item_leaks;
mod items;
mod leaks;
mod links;
mod live;
mod loops;
mod marks;
mod merge;
mod nil;
mod null_writes;
mod objects;
mod quirks;
mod recursion;
mod remember;
mod set;
mod sharing;
mod states;
mod store;
mod tpl;
mod watch;

use cuechart_data::limits::WORK;
use cuechart_data::{Span, Str};
use cuechart_template::Branch;
use cuechart_template::syntax::{Arm, Item};
use cuechart_term::Function;
use rustc_hash::FxHashMap;

use crate::chart::{Template, Unit};
use crate::defines::Defines;
use cuechart_term::{Id, Ir, Monoid, Style};
pub use marks::{CHECKS, PART};
pub use null_writes::NULL_WRITTEN;
pub use objects::is_on;
pub use quirks::NULL_READ_BACK;
use recursion::Recursion;
use store::{Place, State};

/// Hidden variables: whether the rest of this round is skipped, and whether the loop has ended.
const SKIP: &str = "skip";
const STOP: &str = "stop";
/// How many of the steps that the limit on work allows one action counts as.
const STEPS_OF_AN_ACTION: usize = 15;
/// How many of the ways to one arm are kept.
const WAYS_TO_AN_ARM: usize = 3;

/// Why a piece of template has no functional form.
#[derive(Clone, Debug)]
pub struct Unliftable {
    /// A clause for the report.
    pub reason: String,
    /// The action that is the cause.
    pub span: Span,
    /// The named template that calls itself, if that is the reason.
    recursive: Option<Str>,
    /// What stays a template must hold all but this many of the running calls.
    depth: usize,
}

/// A way to an arm of a condition or a loop.
#[derive(Clone, PartialEq)]
pub struct Way {
    /// The arm.
    pub branch: Branch,
    /// What must hold, outermost first.
    pub conditions: Vec<Id>,
    /// Whether the arm calls `fail`.
    pub refuses: bool,
}

/// A running include or `tpl`.
#[derive(Clone)]
struct Call {
    /// The template's name, or the text.
    name: Str,
    span: Span,
    /// Tells it from every other call.
    number: usize,
}

type Lifted<T = Id> = Result<T, Unliftable>;

fn unliftable<T>(reason: impl Into<String>, span: Span) -> Lifted<T> {
    Err(Unliftable::new(reason.into(), span))
}

/// The paths into the values that are read, and whether every read fails if the parent is absent.
pub type Reads = FxHashMap<Vec<Str>, bool>;

/// What one template file does.
#[derive(Clone, Copy)]
pub struct Lowered {
    /// What it prints.
    pub text: Id,
    /// The list of errors from `fail` and `required`.
    pub refusals: Id,
}

/// Lowers the files of one chart.
pub struct Lowerer<'a> {
    /// The graph that it builds in.
    pub ir: &'a mut Ir,
    unit: &'a Unit,
    defines: &'a Defines,
    state: State,
    /// What each dict held when it was made.
    cells: Vec<Id>,
    /// Where the running template's own variables start.
    frame: usize,
    /// The values that the enclosing conditions show not to be empty.
    filled: Vec<Id>,
    refusals: Vec<Id>,
    /// The enclosing loops.
    loops: Vec<Id>,
    items: Vec<items::Items>,
    calls: Vec<Call>,
    /// The conditions that hold here.
    conditions: Vec<Id>,
    /// The action that is running.
    at: Span,
    writes: Vec<Place>,
    /// The writes into the values, in all files.
    lasting: Vec<(Place, Span)>,
    /// The helpers that stay templates at all further calls, and why.
    given_up: FxHashMap<Str, Unliftable>,
    /// The terms that the running helper's own calls have added.
    added_by_calls: usize,
    written_parts: FxHashMap<Id, Option<(Id, bool)>>,
    stale: Vec<aliases::Stale>,
    links: links::Links,
    lent: Vec<items::Lent>,
    leaks: Vec<leaks::Leak>,
    /// Those whose operand the file has read again.
    late_leaks: Vec<leaks::Leak>,
    /// The first stale place that the running action has read.
    conflict: Option<aliases::Stale>,
    shared: std::collections::BTreeMap<u32, sharing::Shared>,
    /// For a pure term that `default` or its like chose among places, the choice of those places.
    named: FxHashMap<Id, Id>,
    /// The places that `default` or its like chose, each with the test that it is filled.
    filled_choices: Vec<(Place, Id)>,
    /// The dicts of which it matters whether they have a key: a loop asks, or a `default` replaces them while empty.
    counted: Vec<Place>,
    /// The dicts of which a loop changes the keys in a way that no field shows.
    rekeyed: Vec<Place>,
    /// What each kept template may write.
    effects: FxHashMap<Str, Vec<crate::effects::Write>>,
    memories: Vec<remember::Memory>,
    /// The pieces that earlier files left in the top-level dot.
    inherited: Vec<Id>,
    /// The name of each place that draws at random, by the calls that lead to it.
    sites: FxHashMap<Vec<Span>, Str>,
    /// The mark of each helper's result, by its name, its body and its arguments.
    marks: FxHashMap<(Str, Id, Vec<marks::Offer>), Id>,
    /// What each result of `tpl` was made from.
    expansions: FxHashMap<Id, Id>,
    /// The results of `concat` that may be empty.
    concatenations: rustc_hash::FxHashSet<Id>,
    /// The places of the results of `fromJson` that may be nil, and when each is.
    nil_cells: FxHashMap<Id, Id>,
    /// The key of each `set` so far that may have put a null among the values, and when it has.
    null_writes: Vec<(Id, Id)>,
    /// The results of functions that have seen `<no value>`, by what Helm's cleaning leaves of them.
    cleaned: FxHashMap<Id, Id>,
    /// The texts that actions printed of values that may be null.
    printed: rustc_hash::FxHashSet<Id>,
    /// Each result of `fromYaml`, and the same without its guards against `<no value>`, which printing does not need.
    read_back: FxHashMap<Id, Id>,
    carried: u32,

    steps: usize,
    file: Str,
    /// Whether to give up the shortcuts that are nearly always right.
    is_exact: bool,
    /// What has been read of the values.
    pub reads: Reads,
    /// The maps of the values that are selected from whatever the other values are, so that it fails without them.
    pub(crate) needed: std::collections::BTreeSet<Vec<Str>>,
    /// The keys of the values that a template asks for, as `hasKey` does.
    pub(crate) asked: std::collections::BTreeSet<Vec<Str>>,
    /// The keys of the values that a template takes out with `unset`.
    pub(crate) removed: std::collections::BTreeSet<Vec<Str>>,
    /// The includes that stay as templates, by the term that runs them.
    pub kept: FxHashMap<Id, Unliftable>,
    /// Whether users' template text gets the values without the chart's writes, and the states that it would get with them.
    pub hides_writes: bool,
    pub(crate) states_for_text: rustc_hash::FxHashSet<Id>,
    /// Whether it includes a template that is not there, whatever the values.
    pub(crate) always_fails: bool,
    /// Whether it reads files that are not known yet.
    pub reads_files: bool,
    /// The named templates that call themselves.
    pub(crate) recursions: Vec<Recursion>,
    /// Some ways to each arm that has been met.
    pub ways: Vec<Way>,
    way_counts: FxHashMap<Branch, usize>,
    /// Why the whole chart has to stay as templates, if it has.
    pub whole: Option<Unliftable>,
}

impl<'a> Lowerer<'a> {
    /// A lowerer that has run no file yet.
    pub fn new(ir: &'a mut Ir, unit: &'a Unit, defines: &'a Defines) -> Lowerer<'a> {
        let root = objects::define_root(ir, unit);
        Lowerer {
            ir,
            unit,
            defines,
            state: State::default(),
            cells: vec![root],
            frame: 0,
            filled: Vec::new(),
            refusals: Vec::new(),
            loops: Vec::new(),
            items: Vec::new(),
            calls: Vec::new(),
            conditions: Vec::new(),
            at: Span::NONE,
            writes: Vec::new(),
            lasting: Vec::new(),
            given_up: Default::default(),
            added_by_calls: 0,
            written_parts: FxHashMap::default(),
            stale: Vec::new(),
            links: Default::default(),
            lent: Vec::new(),
            leaks: Vec::new(),
            late_leaks: Vec::new(),
            conflict: None,
            shared: Default::default(),
            named: FxHashMap::default(),
            filled_choices: Vec::new(),
            counted: Vec::new(),
            rekeyed: Vec::new(),
            effects: FxHashMap::default(),
            memories: Vec::new(),
            inherited: Vec::new(),
            sites: FxHashMap::default(),
            marks: FxHashMap::default(),
            expansions: FxHashMap::default(),
            concatenations: Default::default(),
            nil_cells: FxHashMap::default(),
            null_writes: Vec::new(),
            cleaned: FxHashMap::default(),
            printed: Default::default(),
            read_back: FxHashMap::default(),
            carried: 0,
            steps: 0,
            file: Str::new(),
            is_exact: false,
            reads: Reads::default(),
            needed: Default::default(),
            asked: Default::default(),
            removed: Default::default(),
            kept: FxHashMap::default(),
            hides_writes: false,
            states_for_text: Default::default(),
            always_fails: false,
            reads_files: false,
            recursions: Vec::new(),
            ways: Vec::new(),
            way_counts: FxHashMap::default(),
            whole: None,
        }
    }

    /// Lowers a file. Call it in Helm's order: what a file writes into the values, later ones see.
    ///
    /// With a reason to `keep` it, its text comes from the template engine, and only its writes from here.
    pub fn file(&mut self, template: &Template, is_exact: bool, keep: Option<Unliftable>) -> Lowered {
        (self.file, self.is_exact, self.at) = (template.name.clone(), is_exact, template.span);
        let (root, name) = (self.root(), self.ir.str(&template.name));
        let kept = keep.map(|why| self.run_natively(name, root, why));
        let text = match (self.attempt(|this| this.run(&template.syntax.body, root)), kept) {
            (Ok(text), None) => text,
            (Ok(_), Some(kept)) => {
                self.refusals.clear();
                self.late_leaks.retain(|leak| leak.place.cell == store::ROOT);
                kept
            }
            (Err(why), _) => self.keep(name, root, why),
        };
        _ = self.check_conflict();
        self.refuse_late_leaks();
        self.forget_dicts();
        self.forget_stale();
        let refusals = std::mem::take(&mut self.refusals);
        Lowered { text, refusals: self.ir.join(Monoid::List, &refusals) }
    }

    /// Runs a template's body with its own variables.
    fn run(&mut self, body: &[Item], dot: Id) -> Lifted {
        let outer = std::mem::replace(&mut self.frame, self.state.variables.len());
        let no = self.ir.bool(false);
        for (name, value) in [("$", dot), (".", dot), (SKIP, no)] {
            self.declare(name, value);
        }
        let text = self.block(body);
        self.state.variables.truncate(self.frame);
        self.frame = outer;
        text
    }

    /// Runs `work`, and undoes what it did if it fails.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Lifted) -> Lifted {
        let saved = (self.state.clone(), self.frame, self.filled.clone(), self.refusals.clone());
        let depths = (self.loops.len(), self.calls.len(), self.conditions.len(), self.stale.len());
        let links = self.links.count();
        work(self).inspect_err(|_| {
            self.links.truncate(links);
            (self.state, self.frame, self.filled, self.refusals) = saved;
            self.loops.truncate(depths.0);
            self.items.truncate(depths.0);
            self.calls.truncate(depths.1);
            self.conditions.truncate(depths.2);
            self.stale.truncate(depths.3);
            self.conflict = None;
        })
    }

    fn block(&mut self, items: &[Item]) -> Lifted {
        let scope = self.state.variables.len();
        let mut pieces = Vec::new();
        for (position, item) in items.iter().enumerate() {
            let before = self.variable(SKIP);
            pieces.push(self.item(item)?);
            self.check_conflict()?;
            let skip = self.variable(SKIP);
            if skip != before {
                let rest = |this: &mut Self| {
                    this.assign(SKIP, before);
                    this.block(&items[position + 1..])
                };
                pieces.push(self.branch(skip, |this| Ok(this.ir.str("")), rest)?);
                break;
            }
        }
        self.state.variables.truncate(scope);
        Ok(self.ir.text(&pieces))
    }

    /// Whether a limit on work or memory has been reached.
    pub fn is_exhausted(&self) -> bool {
        self.steps > WORK.get() / STEPS_OF_AN_ACTION || self.ir.is_exhausted()
    }

    fn item(&mut self, item: &Item) -> Lifted {
        self.steps += 1;
        self.at = if item.span().is_none() { self.at } else { item.span() };
        if self.is_exhausted() {
            let why = Unliftable::new("it grows too large once its includes are expanded".into(), self.at);
            return Err(Unliftable { depth: 0, ..self.whole.get_or_insert(why).clone() });
        }
        match item {
            Item::Text(text) => return Ok(self.ir.str(&text.text)),
            Item::Comment(_) | Item::Define(_) => {}
            Item::Action(action) => {
                let value = self.pipeline(&action.pipeline)?;
                if action.pipeline.variables.is_empty() {
                    let text = self.show(Style::Action, value);
                    self.printed
                        .extend(self.ir.kinds(value).may_be(cuechart_data::Kinds::NULL).then_some(text));
                    return Ok(text);
                }
            }
            Item::If(branches) => return self.arms(&branches.arms, branches.otherwise.as_deref(), false),
            Item::With(branches) => return self.arms(&branches.arms, branches.otherwise.as_deref(), true),
            Item::Range(range) => return self.range(range),
            Item::Template(call) => {
                let dot = match &call.argument {
                    Some(argument) => self.pipeline(argument)?,
                    None => self.ir.null(),
                };
                let name = self.ir.str(&call.name);
                return self.include(name, dot, call.span);
            }
            Item::Break(_) | Item::Continue(_) => {
                let yes = self.ir.bool(true);
                self.assign(SKIP, yes);
                if matches!(item, Item::Break(_)) {
                    self.assign(STOP, yes);
                }
            }
        }
        Ok(self.ir.str(""))
    }

    fn arms(&mut self, arms: &[Arm], otherwise: Option<&[Item]>, sets_dot: bool) -> Lifted {
        let Some((arm, later)) = arms.split_first() else { return self.block(otherwise.unwrap_or_default()) };
        let scope = self.state.variables.len();
        let value = self.pipeline(&arm.pipeline)?;
        let condition = self.test(value);
        let then = |this: &mut Self| {
            this.note_way((arm.pipeline.span, true));
            if sets_dot {
                // `with a | default b` has shown that the whole choice is not empty.
                let whole = this.read(value);
                let whole = this.ir.bare(whole);
                this.filled.push(whole);
                this.declare(".", value);
            }
            this.block(&arm.body)
        };
        let text = self.branch(condition, then, |this| {
            this.note_way((arm.pipeline.span, false));
            this.arms(later, otherwise, sets_dot)
        });
        self.state.variables.truncate(scope);
        text
    }

    /// Runs both arms of a condition, and joins their results and effects.
    fn branch(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self) -> Lifted,
        otherwise: impl FnOnce(&mut Self) -> Lifted,
    ) -> Lifted {
        if let Some(outcome) = self.ir.as_bool(condition) {
            let (value, refusals) = if outcome {
                self.arm(condition, true, then)?
            } else {
                self.arm(condition, false, otherwise)?
            };
            self.refusals.push(refusals);
            return Ok(value);
        }
        let before = self.state.clone();
        let first = self.arm(condition, true, then)?;
        let after_then = std::mem::replace(&mut self.state, before);
        let second = self.arm(condition, false, otherwise)?;
        self.join_states(condition, after_then);
        let refusals = self.ir.choose(condition, first.1, second.1);
        self.refusals.push(refusals);
        Ok(if self.only_guards_tpl(condition, first.0, second.0) {
            first.0
        } else {
            self.ir.choose(condition, first.0, second.0)
        })
    }

    /// The result and the refusals of one arm.
    fn arm(
        &mut self,
        condition: Id,
        outcome: bool,
        work: impl FnOnce(&mut Self) -> Lifted,
    ) -> Lifted<(Id, Id)> {
        let (known, scope) = (self.filled.len(), self.state.variables.len());
        self.ir.proven_filled(condition, outcome, &mut self.filled);
        let outer = std::mem::take(&mut self.refusals);
        self.conditions.push(if outcome { condition } else { self.ir.not(condition) });
        let value = work(self)?;
        self.conditions.pop();
        let refusals = std::mem::replace(&mut self.refusals, outer);
        self.filled.truncate(known);
        self.state.variables.truncate(scope);
        Ok((value, self.ir.join(Monoid::List, &refusals)))
    }

    fn note_way(&mut self, branch: Branch) {
        let count = self.way_counts.entry(branch).or_default();
        if *count < WAYS_TO_AN_ARM {
            *count += 1;
            self.ways.push(Way { branch, conditions: self.conditions.clone(), refuses: false });
        }
    }

    fn enter(&mut self, name: Str, span: Span) {
        self.calls.push(Call { name, span, number: self.steps });
    }

    fn test(&mut self, value: Id) -> Id {
        // A merge, or a write deep inside, leaves a map as filled as it was.
        self.check_surface(value);
        let stale = self.without_deep_stale(value);
        let value = self.without_leaks(|this| this.read(value));
        self.stale.extend(stale);
        let value = self.outline(value);
        let value = self.with_no_value(value);
        self.ir.truthy(value)
    }

    fn show(&mut self, style: Style, value: Id) -> Id {
        let value = self.read(value);
        let value = self.printed_form(value);
        self.ir.show(style, value)
    }

    fn refuse(&mut self, condition: Id, message: Id) {
        if let Some(way) = self.ways.last_mut().filter(|way| way.conditions == self.conditions) {
            way.refuses |= self.ir.as_bool(condition).is_some();
        }
        let message = self.show(Style::Action, message);
        let refusal = self.refusal(condition, message);
        self.refusals.push(refusal);
    }

    fn refusal(&mut self, condition: Id, message: Id) -> Id {
        let error = self.ir.raw(cuechart_term::Head::Call(Function::Fail), &[message]);
        let error = self.ir.item(error);
        self.ir.when(Monoid::List, condition, error)
    }
}

impl Unliftable {
    /// A reason that the nearest named template can contain.
    pub fn new(reason: String, span: Span) -> Unliftable {
        Unliftable { reason, span, recursive: None, depth: usize::MAX }
    }
}
