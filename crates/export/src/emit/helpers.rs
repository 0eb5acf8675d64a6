//! The terms that become named templates.

use std::collections::{BTreeSet, VecDeque};

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Ir, Monoid};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::ARGUMENTS;
use super::files::Destination;
use super::fragile::fragile_terms;
use super::names::{Names, TemplateNames, made_up_name, name_of, one_word, words_read};
use super::{Body, Code, Writer, dot_of};
use crate::eval::Defined;
use crate::go::Go;

/// A shared term is named if it weighs this much: used by several files, within one, or in a loop.
const NAMED_WEIGHTS: [usize; 3] = [4, 25, 40];
/// A shared term is only worth a call at this weight, unless it is a hidden field or a text with a name.
const NAMELESS_WEIGHT: usize = 12;
/// A named template that runs more operations than this remembers its result.
const REPEATED_COST: usize = 400;
/// What a call of a function weighs besides its arguments.
const CALL_WEIGHT: usize = 6;
/// How often a shared structure is written out as YAML. Equal copies are put together again later.
const MOST_COPIES: usize = 4;
/// One that is lighter than the first of these always is, and one that is not lighter than the second never.
const COPIED_WEIGHTS: [usize; 2] = [40, 150];

/// How a named template gives its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    /// "true" or nothing.
    Test,
    Yaml(Monoid),
    /// In the chart's memory, which is how any value can be given, and is computed only once.
    Remembered,
    /// In the dict that it gets the variables of its loops from.
    Passed,
}

#[derive(Default)]
struct Usage {
    uses: usize,
    files: usize,
    weight: usize,
    cost: usize,
    copies: usize,
    /// Whether it holds one of Helm's objects, which do not survive being printed.
    is_live: bool,
    /// Whether it is the dot of some template text.
    is_dot: bool,
    /// How many of its uses are as the value of a key or an item, where YAML can stand.
    placed: usize,
}

pub struct Plan<'t> {
    pub names: TemplateNames<'t>,
    usage: FxHashMap<Id, Usage>,
    fragile: FxHashSet<Id>,
    helpers: FxHashMap<Id, (String, Form)>,
    /// The helpers that have been called, and those of them that are still to be written.
    called: FxHashSet<Id>,
    pending: VecDeque<(Id, Option<usize>)>,
    /// The same for functions, by their numbers.
    pub function_names: FxHashMap<u32, String>,
    pub forms: FxHashMap<u32, Option<Form>>,
    pub pending_functions: VecDeque<(u32, Option<usize>)>,
    /// The parameters for which every call gives the same remembered term, and that term.
    pub fixed_arguments: FxHashMap<Id, Id>,
}

/// The key under which a named template leaves its result in the chart's memory.
fn key_of(name: &str) -> String {
    name.replace('.', "_")
}

/// The terms that are written as parts of this one.
pub fn parts(terms: &Ir, term: Id) -> Vec<Id> {
    let mut parts = terms.args(term).to_vec();
    match terms.head(term) {
        Head::Element | Head::Key | Head::State => parts.clear(),
        Head::For(_) | Head::Steps => parts[0] = terms.arg(parts[0], 0),
        _ => {}
    }
    parts
}

/// Whether a term is written out wherever it is used.
fn is_never_named(terms: &Ir, term: Id) -> bool {
    matches!(
        terms.head(term),
        Head::Entry | Head::Item | Head::Not | Head::Call(Function::Fail) | Head::Truthy | Head::Input(_)
    )
}

impl<'t> Plan<'t> {
    pub fn new(
        terms: &Ir,
        defined: &[Defined],
        roots: &[Id],
        prefix: &str,
        taken: &'t dyn Fn(&str) -> bool,
    ) -> Plan<'t> {
        let mut plan = Plan {
            names: TemplateNames::new(prefix, taken),
            usage: Default::default(),
            fragile: Default::default(),
            helpers: Default::default(),
            called: Default::default(),
            pending: Default::default(),
            function_names: Default::default(),
            forms: Default::default(),
            fixed_arguments: Default::default(),
            pending_functions: Default::default(),
        };
        let mut pending = roots.to_vec();
        while let Some(term) = pending.pop() {
            let usage = plan.usage.entry(term).or_default();
            usage.uses += 1;
            if usage.uses == 1 || usage.uses == 2 && is_never_named(terms, term) {
                pending.extend(parts(terms, term));
                if matches!(terms.head(term), Head::Entry | Head::Item) {
                    terms
                        .args(term)
                        .last()
                        .into_iter()
                        .for_each(|&value| plan.usage.entry(value).or_default().placed += 1);
                }
                if let Some(dot) = dot_of(terms, term) {
                    plan.usage.entry(dot).or_default().is_dot = true;
                }
            }
        }
        for term in roots.iter().flat_map(|&root| terms.terms(&[root])) {
            plan.usage.entry(term).and_modify(|usage| usage.files += 1);
        }
        for (function, number) in
            defined.iter().zip(0..).filter(|(function, _)| roots.contains(&function.body))
        {
            let stem = one_word(&function.name).unwrap_or_else(|| "function".to_owned());
            plan.function_names.insert(number, plan.names.take(&stem, &[]));
        }
        let used: BTreeSet<Id> = plan.usage.keys().copied().collect();
        plan.fragile = fragile_terms(terms, &used, defined);
        for term in used {
            let Some(form) = plan.weigh(terms, term) else { continue };
            let is_dot = plan.usage.get(&term).is_some_and(|usage| usage.is_dot);
            let stem = if is_dot { Some("context".to_owned()) } else { name_of(terms, term) };
            let stem = stem.unwrap_or_else(|| made_up_name(terms, term));
            plan.helpers.insert(term, (plan.names.take(&stem, &words_read(terms, term)), form));
        }
        plan.fixed_arguments = plan.same_arguments(terms, defined);
        plan
    }

    fn same_arguments(&self, terms: &Ir, defined: &[Defined]) -> FxHashMap<Id, Id> {
        let mut given: FxHashMap<Id, FxHashSet<Id>> = FxHashMap::default();
        for &call in self.usage.keys() {
            let Head::Apply(number) = *terms.head(call) else { continue };
            let parameters =
                defined.get(number as usize).into_iter().flat_map(|function| &function.parameters);
            for (&(_, parameter), &argument) in parameters.zip(terms.args(call).iter()) {
                given.entry(parameter).or_default().insert(argument);
            }
        }
        let only = |all: FxHashSet<Id>| all.iter().next().copied().filter(|_| all.len() == 1);
        let same = given.into_iter().filter_map(|(parameter, all)| Some((parameter, only(all)?)));
        same.filter(|(_, argument)| matches!(self.helpers.get(argument), Some((_, Form::Remembered))))
            .collect()
    }

    /// Notes what a term weighs, once its parts are weighed, and gives its form if it is to be named.
    fn weigh(&mut self, terms: &Ir, term: Id) -> Option<Form> {
        let head = terms.head(term);
        let is_value_of_parts = matches!(
            head,
            Head::Join(_) | Head::For(_) | Head::Entry | Head::Item | Head::If | Head::As(Monoid::Map)
        );
        let (mut weight, mut cost) = (terms.as_str(term).map_or(1, |text| 1 + text.len() / 100), 1);
        weight += if matches!(head, Head::Apply(_)) { CALL_WEIGHT } else { 0 };
        let mut is_live = matches!(head, Head::Call(function) if terms.kinds(term) == Kinds::ANY && !super::runtime::has(function.name()));
        // All the values are too many to print, and a dot must be able to recognise them.
        is_live |=
            *head == Head::Entry && terms.as_str(terms.arg(term, 0)).is_some_and(|key| key == "Values");
        for part in parts(terms, term).into_iter().filter(|_| terms.path(term).is_none()) {
            let (usage, form) = (self.usage.get(&part)?, self.helpers.get(&part).map(|&(_, form)| form));
            weight = weight.saturating_add(if form.is_some() { 1 } else { usage.weight });
            cost = usize::saturating_add(cost, if form == Some(Form::Remembered) { 1 } else { usage.cost });
            is_live |= usage.is_live && is_value_of_parts;
        }
        let usage = self.usage.get_mut(&term)?;
        (usage.weight, usage.cost, usage.is_live) = (weight, cost, is_live);
        let is_closed = terms.free(term).is_empty();
        let is_chosen = terms.names.get(&term).is_some_and(|name| name.starts_with('_'));
        let least = NAMED_WEIGHTS[if !is_closed { 2 } else { usize::from(usage.files < 2 && !is_chosen) }];
        let is_named_text = terms.kinds(term) == Kinds::STRING && terms.names.contains_key(&term);
        let least = if is_chosen || is_named_text { least } else { least.max(NAMELESS_WEIGHT) };
        if usage.is_dot && is_closed && weight > 2 {
            return Some(Form::Remembered);
        }
        if usage.uses < 2 || weight < least || is_never_named(terms, term) {
            return None;
        }
        Some(match (terms.kinds(term), head) {
            _ if !is_closed => Form::Passed,
            (_, Head::Join(monoid @ (Monoid::Map | Monoid::List)))
                if usage.placed >= usage.uses && !is_live =>
            {
                Form::Yaml(*monoid)
            }
            _ if cost > REPEATED_COST || is_live => Form::Remembered,
            (Kinds::STRING, _) => Form::Text,
            (Kinds::BOOL, _) => Form::Test,
            (_, Head::Join(monoid) | Head::For(monoid)) => Form::Yaml(*monoid),
            _ => Form::Remembered,
        })
    }

    pub fn is_used(&self, term: Id) -> bool {
        self.usage.contains_key(&term)
    }

    pub fn is_live(&self, term: Id) -> bool {
        self.usage.get(&term).is_some_and(|usage| usage.is_live)
    }

    pub fn is_shared(&self, term: Id) -> bool {
        self.uses(term) > 1
    }

    pub fn uses(&self, term: Id) -> usize {
        self.usage.get(&term).map_or(0, |usage| usage.uses)
    }

    pub fn is_helper(&self, term: Id) -> bool {
        self.helpers.contains_key(&term)
    }

    pub fn weight(&self, term: Id) -> usize {
        self.usage.get(&term).map_or(1, |usage| usage.weight)
    }

    pub fn is_fragile(&self, term: Id) -> bool {
        self.fragile.contains(&term)
    }

    /// Whether a structure may be written out once more.
    pub fn may_inline(&mut self, term: Id) -> bool {
        let Some(usage) = self.usage.get_mut(&term).filter(|_| self.helpers.contains_key(&term)) else {
            return true;
        };
        usage.copies += 1;
        usage.weight < COPIED_WEIGHTS[0] || usage.weight < COPIED_WEIGHTS[1] && usage.copies <= MOST_COPIES
    }
}

impl Writer<'_> {
    /// `include` of a term's named template, if it has one in a form that `wanted` picks.
    fn include(&mut self, term: Id, wanted: impl Fn(Form) -> bool) -> Option<(Code, Form, String)> {
        let (name, form) = self.plan.helpers.get(&term).filter(|&&(_, form)| wanted(form))?.clone();
        if self.plan.called.insert(term) {
            self.plan.pending.push_back((term, self.body.arm));
        }
        let mut argument = Code::root();
        if form == Form::Passed {
            let mut entries = vec![Code::string("root"), argument];
            for (key, variable) in self.variables_of(term) {
                entries.extend([Code::string(&key), self.expression(variable)]);
            }
            argument = self.declare(term, "call", &Code::call("dict", &entries));
        }
        let result = format!("{argument}.out");
        let call = Code::call("include", &[Code::string(&format!("{}.{name}", self.prefix)), argument]);
        Some((
            call,
            form,
            if form == Form::Passed { result } else { format!("{}.{}", Code::memory(), key_of(&name)) },
        ))
    }

    /// The parameters and the variables of outer loops that a term reads, each with a key for it.
    fn variables_of(&self, term: Id) -> Vec<(String, Id)> {
        let (terms, mut keys) = (&*self.terms, Names::default());
        let binder = |part: Id| match terms.head(part) {
            Head::Element | Head::Key | Head::State => Some(terms.arg(part, 0)),
            head => matches!(head, Head::Parameter(_)).then_some(part),
        };
        let is_open = |part: Id| !terms.free(part).is_empty() && binder(part).is_none();
        let parts = terms.reachable(&[term], |part| if is_open(part) { usize::MAX } else { 0 });
        let outer =
            parts.into_iter().filter(|&part| binder(part).is_some_and(|own| terms.free(term).contains(&own)));
        let mut key = |part: Id| {
            keys.take(&name_of(terms, part).unwrap_or_else(|| "item".to_owned()), |key| {
                ["root", "out"].contains(&key)
            })
        };
        outer.map(|part| (key(part), part)).collect()
    }

    pub(super) fn helper_call(&mut self, term: Id) -> Option<Code> {
        let (call, form, result) = self.include(term, |_| true)?;
        Some(match form {
            Form::Text => call,
            Form::Test => Code::call("eq", &[call, Code::string("true")]),
            Form::Yaml(monoid) => {
                call.piped(if monoid == Monoid::Map { "fromYaml" } else { "fromYamlArray" })
            }
            // The call prints nothing, so `or` goes on to its result.
            Form::Remembered => Code::call("or", &[call, Code::operand(result)]),
            Form::Passed => {
                self.action(call);
                let result = Code::operand(result);
                self.hold(term, &result);
                result
            }
        })
    }

    /// The name of the template that leaves a term in the chart's memory.
    pub(super) fn remembered_name(&mut self, term: Id) -> Option<Code> {
        self.include(term, |form| form == Form::Remembered)?;
        Some(Code::string(&self.plan.helpers.get(&term)?.0))
    }

    pub(super) fn test_call(&mut self, term: Id) -> Option<Code> {
        let wanted = |form| form == Form::Test;
        self.include(term, wanted).map(|(call, ..)| call).or_else(|| self.printed_call(term, wanted))
    }

    pub(super) fn yaml_call(&mut self, term: Id) -> Option<Code> {
        let wanted = |form| matches!(form, Form::Yaml(_));
        self.include(term, wanted).map(|(call, ..)| call).or_else(|| self.printed_call(term, wanted))
    }

    /// Writes the next named term that has been called and is not written yet.
    pub(super) fn next_helper(&mut self) -> Option<()> {
        let (term, arm) = self.plan.pending.pop_front()?;
        let (name, form) = self.plan.helpers.get(&term)?.clone();
        self.definition(&name, arm, |this| {
            if form != Form::Passed {
                return this.helper_body(term, &name, form);
            }
            let variables = this.variables_of(term);
            this.with_arguments(variables, |this| this.helper_body(term, &name, form));
        });
        Some(())
    }

    pub(super) fn definition(&mut self, name: &str, arm: Option<usize>, write: impl FnOnce(&mut Self)) {
        let draft = self.in_body(Body { is_named: true, arm, ..Body::default() }, write);
        self.drafts.push((Destination::Named(format!("{}.{name}", self.prefix)), draft));
    }

    /// Whether only the collection itself can tell if it is empty.
    pub(super) fn is_own_test(&mut self, term: Id) -> bool {
        let test = self.terms.truthy(term);
        *self.terms.head(test) == Head::Truthy && self.terms.arg(test, 0) == term
    }

    pub(super) fn helper_body(&mut self, term: Id, name: &str, form: Form) {
        match form {
            Form::Text => self.print(term),
            Form::Test => {
                let test = match self.terms.head(term) {
                    Head::And | Head::Or => self.connective(term, false),
                    _ => self.spell(term),
                };
                self.line(format_args!("{{{{- if {test} }}}}true{{{{ end }}}}"));
            }
            Form::Yaml(monoid) if self.layout(term).is_some() && !self.is_own_test(term) => {
                self.whole(monoid, term)
            }
            Form::Yaml(_) => {
                let value = self.spell(term);
                self.action(value.piped("toJson"));
            }
            Form::Remembered => {
                let name = key_of(name);
                self.action(format_args!("if not (hasKey {} \"{name}\")", Code::memory()));
                let value = self.spell(term);
                self.action(format_args!("$_ := set {} \"{name}\" {}", Code::memory(), value.as_argument()));
                self.action("end");
            }
            Form::Passed => {
                let value = self.spell(term);
                self.action(format_args!("$_ := set {ARGUMENTS} \"out\" {}", value.as_argument()));
            }
        }
    }
}
