//! Types the definitions that `helpers` made, and their calls.
//!
//! A definition cannot see which values it is given, so it decides nothing by itself. It takes a shortcut only where
//! each of the inlined calls that it stands for has taken it, and so has put the shortcut's rule on its own values.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Head, Id, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reach, Simplifier};
use crate::helpers::Helpers;

/// Where null has to be told from absent. A use may ask for that after the definition has been typed, which then has
/// to be done again.
#[derive(Clone, Default, PartialEq)]
pub struct Demands {
    /// Of the arguments for a parameter.
    parameters: FxHashMap<Id, Reach>,
    /// The parameters for which that changed some argument.
    pruned: FxHashSet<Id>,
    /// Of a definition's result.
    results: FxHashMap<u32, Reach>,
}

pub struct Calls<'a> {
    helpers: &'a Helpers,
    /// The same chart with each call inlined.
    pub inlined: Box<Simplifier<'a>>,
    pub demands: Demands,
    /// The typed body of each definition that is called.
    pub bodies: FxHashMap<u32, Id>,
    /// The first definition without parameters that has a template and a typed body.
    forms: FxHashMap<(Str, Id), u32>,
}

impl<'a> Calls<'a> {
    pub fn new(helpers: &'a Helpers, inlined: Box<Simplifier<'a>>, demands: Demands) -> Calls<'a> {
        Calls { helpers, inlined, demands, bodies: FxHashMap::default(), forms: FxHashMap::default() }
    }

    fn originals(&self, term: Id) -> &'a [Id] {
        self.helpers.originals.get(&term).map_or(&[], |originals| originals)
    }
}

fn widen<K: std::hash::Hash + Eq>(demands: &mut FxHashMap<K, Reach>, key: K, reach: Reach) {
    demands.entry(key).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
}

impl Simplifier<'_> {
    /// A call of a definition, unless the number is that of a template that calls itself.
    pub(super) fn call(&mut self, number: u32, mut args: Vec<Id>) -> Option<Id> {
        let helpers = self.calls.as_ref()?.helpers;
        let definition = &helpers.definitions[(number as usize).checked_sub(helpers.first)?];
        if !self.calls.as_ref()?.bodies.contains_key(&number) {
            for parameter in &definition.parameters {
                let (calls, Head::Parameter(own)) = (self.calls.as_mut()?, self.old.head(parameter.term))
                else {
                    continue;
                };
                let given: Vec<Id> =
                    parameter.arguments.iter().flatten().map(|&term| calls.inlined.term(term)).collect();
                // Types can make one map of what two calls gave in different forms.
                let forms: FxHashSet<Id> = given.iter().map(|&term| calls.inlined.ir.bare(term)).collect();
                let is_one_map = forms.len() == 1 && calls.inlined.ir.kinds(given[0]) == Kinds::MAP;
                let is_value = |&&term: &&Id| self.old.values_path(term).is_some();
                if let Some(&value) = parameter
                    .arguments
                    .iter()
                    .flatten()
                    .find(is_value)
                    .filter(|_| is_one_map && !parameter.is_named)
                {
                    let value = self.term(value);
                    self.done.insert(parameter.term, value);
                    continue;
                }
                self.types.set_parameter(
                    *own,
                    &calls.inlined.ir,
                    &given,
                    calls.demands.pruned.contains(&parameter.term),
                );
                if parameter
                    .arguments
                    .iter()
                    .flatten()
                    .any(|term| calls.inlined.after_template.contains(term))
                {
                    self.after_template.insert(parameter.term);
                }
            }
            let mut body = self.term(definition.body);
            if let Some(&reach) = self.calls.as_ref()?.demands.results.get(&number) {
                body = self.with_true_nulls(body, reach);
            }
            self.types.set_result(number, &self.ir, body);
            self.calls.as_mut()?.bodies.insert(number, body);
        }
        let body = self.calls.as_ref()?.bodies[&number];
        if self.ir.is_constant(body)
            && self.ir.terms(&[body]).len() == 1
            && self.ir.as_str(body).is_none_or(|text| text.len() < 40)
        {
            return Some(body);
        }
        // Types can make two forms of a helper the same, such as its text and what YAML reads that as.
        if definition.parameters.is_empty() {
            let first =
                *self.calls.as_mut()?.forms.entry((definition.template.clone(), body)).or_insert(number);
            return Some(self.ir.raw(Head::Apply(first), &[]));
        }
        for (parameter, arg) in definition.parameters.iter().zip(&mut args) {
            let typed = self.term(parameter.term);
            if !self.ir.free(body).contains(&typed) {
                *arg = self.ir.undefined();
                continue;
            }
            let given = *arg;
            if let Some(&reach) = self.calls.as_ref()?.demands.parameters.get(&typed) {
                *arg = self.with_true_nulls(given, reach);
            }
            if *arg != given || self.ir.shape(given).is_some_and(|shape| self.types.is_pruned(shape)) {
                self.calls.as_mut()?.demands.pruned.insert(parameter.term);
            }
        }
        Some(self.ir.raw(Head::Apply(number), &args))
    }

    /// Whether the result of a call may be an error.
    pub(super) fn call_may_fail(&self, number: u32) -> bool {
        let own = |calls: &Calls<'_>| {
            Some(calls.helpers.definitions[(number as usize).checked_sub(calls.helpers.first)?].body)
        };
        self.calls.as_ref().and_then(own).is_none_or(|body| self.after_template.contains(&body))
    }

    /// Asks the callers, or the definition, for true nulls in data that comes from them. Tells whether it does.
    pub(super) fn demand_true_nulls(&mut self, data: Id, reach: Reach) -> bool {
        let mut root = data;
        while matches!(self.ir.head(root), Head::Get | Head::Sure) {
            root = self.ir.arg(root, 0);
        }
        let Some(calls) = &mut self.calls else { return false };
        let keys = self.ir.shape(data).and_then(|shape| self.types.members(shape));
        let count =
            |keys: Vec<_>| keys.into_iter().filter(|&key| super::show_nulls(self.shapes, key, reach)).count();
        let deepest = if root == data || *self.ir.head(data) == Head::Sure && self.ir.arg(data, 0) == root {
            reach
        } else {
            Reach::All
        };
        match *self.ir.head(root) {
            Head::Parameter(_) if keys.map(count) == Some(0) => {}
            Head::Parameter(_) => widen(&mut calls.demands.parameters, root, deepest),
            Head::Apply(number) => widen(&mut calls.demands.results, number, deepest),
            _ => return false,
        }
        true
    }

    /// Whether a term holds a parameter or a call, through which no rule can reach the values.
    pub(super) fn hides_values(&self, term: Id) -> bool {
        let is_hiding = |&term: &Id| matches!(self.ir.head(term), Head::Parameter(_) | Head::Apply(_));
        self.calls.is_some() && self.ir.terms(&[term]).iter().any(is_hiding)
    }

    /// The value of such a `hole`, if each inlined one is taken as it is.
    pub(super) fn plain_in_all_calls(&mut self, hole: Id) -> Option<Id> {
        let (old, calls) = (self.old, self.calls.as_mut()?);
        let shown = |text: Id| (*old.head(text) == Head::Show(Style::Action)).then(|| old.arg(text, 0));
        let value = shown(old.arg(hole, 0));
        let originals = calls.originals(hole);
        let is_plain = originals.iter().all(|&original| {
            let text = old.arg(original, 0);
            calls.inlined.term(original) == calls.inlined.term(value.and(shown(text)).unwrap_or(text))
        });
        (is_plain && !originals.is_empty()).then(|| self.term(value.unwrap_or(old.arg(hole, 0))))
    }

    /// Whether each inlined form of a selection has a map to select from.
    pub(super) fn has_parent_in_all_calls(&mut self, read: Id) -> bool {
        let (old, Some(calls)) = (self.old, &mut self.calls) else { return false };
        let originals = calls.originals(read);
        let has_parent = |&original: &Id| {
            let parent = calls.inlined.term(old.arg(original, 0));
            calls.inlined.ir.kinds(parent) == Kinds::MAP || calls.inlined.needs_parent(original, parent)
        };
        !originals.is_empty() && originals.iter().all(has_parent)
    }
}
