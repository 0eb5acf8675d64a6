//! Builds a chart's terms again with the types of its values known.
//!
//! The constructors do most of the work: with `on` known to be a boolean, `Truthy(Values.on)` is just `Values.on`.
//! Two things are decided here. `holes` says whether text without quotes has to be read as YAML again, and `nulls`
//! where the null that stands for a deleted default has to be taken out. `calls` carries both through definitions.

mod calls;
mod chart;
mod ending;
mod guards;
mod holes;
mod nulls;

use calls::Calls;
pub use chart::{Typed, simplified};
use cuechart_data::Kinds;
use cuechart_package::Rule;
use cuechart_term::Function;
pub use nulls::{Reach, show_nulls};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::helpers::Types;
use cuechart_analyze::{Compiled, Reads};
use cuechart_analyze::{ShapeId, Shapes, Sinks};
use cuechart_term::{Head, Id, Ir, Monoid};

pub struct Simplifier<'a> {
    old: &'a Ir,
    pub ir: Ir,
    shapes: &'a Shapes,
    pub types: std::rc::Rc<Types>,
    sinks: &'a Sinks,
    reads: &'a Reads,
    /// None while the calls of helpers are still inlined.
    pub calls: Option<Calls<'a>>,
    done: FxHashMap<Id, Id>,
    exact: FxHashMap<(Id, Reach), Id>,
    /// The old terms that depend on running a template or reading YAML.
    after_template: FxHashSet<Id>,
    /// What the shortcuts that were taken ask of the values: of a key, or of what lies at some further keys under it.
    pub preconditions: Vec<(ShapeId, Vec<cuechart_data::Str>, Rule)>,
}

/// Whether a function can tell a null field from an absent one.
fn shows_nulls(function: Function) -> bool {
    matches!(
        function,
        Function::ToYaml | Function::ToJson | Function::Keys | Function::Values | Function::Len
    ) || function.signature().parameters.is_none()
}

impl<'a> Simplifier<'a> {
    pub fn new(
        chart: &'a Compiled<'_>,
        shapes: &'a std::rc::Rc<Shapes>,
        root: &[(&str, Id)],
        calls: Option<Calls<'a>>,
    ) -> Simplifier<'a> {
        let types = std::rc::Rc::new(Types::new(shapes.clone()));
        let mut simplifier = Simplifier {
            old: &chart.ir,
            ir: chart.ir.typed(types.clone(), chart.values),
            shapes,
            types,
            sinks: &chart.sinks,
            reads: &chart.reads,
            calls,
            done: FxHashMap::default(),
            exact: FxHashMap::default(),
            after_template: FxHashSet::default(),
            preconditions: Vec::new(),
        };
        for &(name, value) in root {
            let value = simplifier.term(value);
            simplifier.ir.define_root_field(name, value);
        }
        simplifier
    }

    /// The key of the values that a term is.
    fn key(&self, id: Id) -> Option<ShapeId> {
        self.ir.shape(id).filter(|&shape| self.types.key(shape).is_some_and(|key| key.item_kinds.is_none()))
    }

    pub fn term(&mut self, id: Id) -> Id {
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        let count = if matches!(self.old.head(id), Head::Helper(_)) { 1 } else { usize::MAX };
        let args: Vec<Id> = self.old.args(id).iter().take(count).map(|&arg| self.term(arg)).collect();
        let call =
            if let Head::Apply(number) = *self.old.head(id) { self.call(number, args.clone()) } else { None };
        let may_fail = |name: &Function| {
            matches!(name, Function::Include | Function::Fail) || name.parses() || name.runs_tpl()
        };
        if matches!(self.old.head(id), Head::Call(name) if may_fail(name))
            || matches!(*self.old.head(id), Head::Apply(number) if self.call_may_fail(number))
            || self.old.args(id).iter().any(|arg| self.after_template.contains(arg))
        {
            self.after_template.insert(id);
        }
        let built = match self.old.head(id).clone() {
            _ if let Some(call) = call => call,
            Head::Helper(_) => args[0],
            Head::Scalar
                if self.hides_values(args[0])
                    && let Some(value) = self.plain_in_all_calls(id) =>
            {
                value
            }
            Head::Scalar => self.scalar(args[0], self.sinks.get(&id)),
            Head::Get if self.may_index_text(&args) => {
                let (is_text, item) = (self.ir.is(Kinds::STRING, args[0]), self.ir.get(args[0], args[1]));
                let error = self.ir.fail("a list is expected, where the chart would take a byte of a text");
                self.ir.choose(is_text, error, item)
            }
            Head::Get
                if self.needs_parent(id, args[0])
                    || self.is_given_map(args[0]) && self.has_parent_in_all_calls(id) =>
            {
                let parent = self.ir.sure(args[0]);
                self.ir.get(parent, args[1])
            }
            // A selection with a default would hide that a template failed, or that the stock cue cannot run it.
            Head::Get if self.may_hide_error(id) && !self.ir.is_first_of_some(args[0], args[1]) => {
                let (is_there, null) = (self.ir.raw(Head::Truthy, &[args[0]]), self.ir.null());
                let field = self.ir.get(args[0], args[1]);
                self.ir.choose(is_there, field, null)
            }
            Head::Loop(depth) if self.ir.kinds(args[0]).may_be(Kinds::MAP) => {
                let over = self.with_true_nulls(args[0], Reach::All);
                self.ir.raw(Head::Loop(depth), &[over])
            }
            // So would a test for a key.
            Head::Has if self.may_hide_error(id) => {
                let map = self.with_true_nulls(args[0], Reach::Keys);
                let tests = [self.ir.raw(Head::Truthy, &[map]), self.ir.has_key(map, args[1])];
                self.ir.and(&tests)
            }
            Head::Has
                if self.ir.shape(args[0]).and_then(|shape| self.types.key(shape)).is_none()
                    || self.ir.as_str(args[1]).is_none() =>
            {
                let map = self.with_true_nulls(args[0], Reach::Keys);
                self.ir.has_key(map, args[1])
            }
            Head::Truthy if self.ir.shape(args[0]).is_none_or(|shape| !self.types.stays_filled(shape)) => {
                let value = self.with_true_nulls(args[0], Reach::Keys);
                self.ir.truthy(value)
            }
            Head::Join(monoid @ (Monoid::Map | Monoid::Block)) => self.overlay(monoid, args),
            // Each round may repeat the keys of an earlier one.
            head @ Head::For(Monoid::Map | Monoid::Block) if !self.keeps_keys(args[0], args[1]) => {
                let body = self.with_true_nulls(args[1], Reach::Keys);
                self.ir.build(head, &[args[0], body])
            }
            Head::And => self.all_of(&args),
            Head::If if let Some(pieces) = self.without_map_test(&args) => pieces,
            Head::If if let Some(pieces) = self.without_loop_test(&args) => pieces,
            Head::If if let Some(hole) = self.field_or_word(&args) => hole,
            Head::If if self.is_list_unless_empty(&args) => {
                let is_filled = self.ir.raw(Head::Truthy, &[args[1]]);
                self.ir.raw(Head::If, &[is_filled, args[1], args[2]])
            }
            Head::Show(style) => {
                let value = self.with_true_nulls(args[0], Reach::All);
                self.ir.show(style, value)
            }
            Head::Apply(number) => {
                let args: Vec<Id> = args.iter().map(|&arg| self.with_true_nulls(arg, Reach::All)).collect();
                self.ir.raw(Head::Apply(number), &args)
            }
            Head::Call(name) if name == Function::Include || name.runs_tpl() => {
                let mut args = args;
                args[1] = self.with_true_nulls(args[1], Reach::BesideValues);
                self.ir.call(name, &args)
            }
            Head::Steps => {
                let [first, next] = [args[1], args[2]].map(|state| self.with_true_nulls(state, Reach::All));
                self.ir.raw(Head::Steps, &[args[0], first, next])
            }
            // An inner map that has lost its keys is empty, and so gives way to a later value.
            Head::Call(Function::Merge) if self.has_inner_map(args[0]) => {
                let first = self.with_true_nulls(args[0], Reach::All);
                self.ir.call(Function::Merge, &[first, args[1]])
            }
            Head::Call(name @ (Function::MergeOverwrite | Function::Subchart)) => {
                let later = self.with_true_nulls(args[1], Reach::All);
                self.ir.call(name, &[args[0], later])
            }
            Head::Call(name) if shows_nulls(name) => {
                let args: Vec<Id> = args.iter().map(|&arg| self.with_true_nulls(arg, Reach::All)).collect();
                self.ir.call(name, &args)
            }
            head => self.ir.build(head, &args),
        };
        if let Some(name) = self.old.names.get(&id) {
            self.ir.names.entry(built).or_insert_with(|| name.clone());
        }
        self.done.insert(id, built);
        built
    }

    /// Whether an old term looks into what may be an error. A fixed key of a selection takes over that one's guard.
    fn may_hide_error(&self, look: Id) -> bool {
        let args = self.old.args(look);
        self.after_template.contains(&look)
            && (*self.old.head(args[0]) != Head::Get || self.old.as_str(args[1]).is_none())
    }

    /// Whether a read takes a numbered item of a user's value whose type admits a text too.
    fn may_index_text(&self, read: &[Id]) -> bool {
        self.ir.kinds(read[1]) == Kinds::INT
            && self.ir.kinds(read[0]).may_be(Kinds::STRING)
            && self.source(read[0]).is_some()
    }

    /// Whether the chart fails on this read when the user deletes its parent, so that the package
    /// need not allow for that.
    fn needs_parent(&self, read: Id, parent: Id) -> bool {
        // Go reads on without failing from a map that a variable or brackets have found missing.
        let is_reached =
            *self.ir.head(parent) != Head::Get || self.ir.kinds(self.ir.arg(parent, 0)) == Kinds::MAP;
        self.ir.kinds(parent) == Kinds::MAP | Kinds::NULL
            && is_reached
            && self.key(parent).is_none_or(|map| !self.shapes.is_soon_emptied(map))
            && self.ir.default_of(parent).is_some_and(|default| default.as_map().is_some())
            && self.old.values_path(read).is_some_and(|path| self.reads.get(&path) == Some(&true))
    }

    /// Whether a choice is null for a list without items, by a test that repeats each item's condition.
    fn is_list_unless_empty(&mut self, choice: &[Id]) -> bool {
        let is_long = self
            .ir
            .terms(&choice[..1])
            .iter()
            .any(|&test| matches!(self.ir.head(test), Head::Or | Head::For(_)));
        let is_list = matches!(self.ir.head(choice[1]), Head::Join(Monoid::List) | Head::For(Monoid::List));
        is_list && is_long && *self.ir.head(choice[2]) == Head::Null && self.ir.truthy(choice[1]) == choice[0]
    }

    /// Whether a term is a map from a definition's callers, which some of them may lack.
    fn is_given_map(&self, id: Id) -> bool {
        self.ir.kinds(id) == Kinds::MAP | Kinds::NULL && self.ir.shape(id).is_some() && self.key(id).is_none()
    }

    /// What a term became, if it has been built.
    pub fn image(&self, id: Id) -> Option<Id> {
        self.done.get(&id).copied()
    }
}
