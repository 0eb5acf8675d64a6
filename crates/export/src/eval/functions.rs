//! The package's own functions, which stay functions.
//!
//! `(_port & {name: "web"}).out` could be evaluated in place, but then each call would be a copy. So the function is
//! evaluated once, on parameters that are not known, and the call becomes a term that applies it to `"web"`. That is
//! also what lets a function call itself.
//!
//! A result and an argument then travel as plain data, which says less than CUE: it has no defaults that could still
//! be replaced, and no order of fields. Wherever either could matter, the call is evaluated in place after all.

use cuechart_cue::syntax::{BinaryOp, Expr, ExprKind, Presence};
use cuechart_data::{Kinds, Str};
use cuechart_term::{Head, Id, Ir, Known};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::{Env, Label};
use super::{Evaluator, Fact, Place, Source, Vertex};
use crate::go::Go;
use crate::values::{Declared, parameter};

/// A function of fewer terms is no shorter as a call.
const LEAST_TERMS: usize = 16;
/// The loops of each function are numbered from a multiple of this, so that no caller's loop is taken for one.
const LOOPS_PER_FUNCTION: u32 = 1024;

/// A function, for one set of the names of its arguments.
#[derive(Clone)]
pub struct Defined {
    pub name: Str,
    pub parameters: Vec<(Str, Id)>,
    /// What its calls are known to give.
    pub kinds: Kinds,
    pub body: Id,
    /// What the arguments must meet for it to have a value.
    needs: Id,
    state: State,
    is_recursive: bool,
    /// Whether it visits the fields of an argument in their order.
    is_ordered: bool,
    /// Whether it unifies an argument with other data, which may replace a default.
    is_unifying: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    InPlace,
    Called,
    /// It reads nothing but its arguments, so constants give a constant.
    Pure,
}

#[derive(Default)]
pub struct Functions {
    pub all: Vec<Defined>,
    numbers: FxHashMap<(Vertex, Vec<Label>), u32>,
    /// Each call, and the function that is unified with its arguments.
    calls: FxHashMap<Id, Vertex>,
}

/// `roots`, and the body of every function that they lead to.
pub fn with_bodies(terms: &Ir, functions: &[Defined], roots: &[Id]) -> Vec<Id> {
    let (mut all, mut seen, mut next) = (roots.to_vec(), FxHashSet::default(), 0);
    while next < all.len() {
        let parts = terms.terms(&all[next..]);
        next = all.len();
        for part in parts {
            if let Head::Apply(number) = *terms.head(part)
                && seen.insert(number)
            {
                all.push(functions[number as usize].body);
            }
        }
    }
    all
}

impl<'a> Evaluator<'a> {
    /// The result of `call.out`, unless that is to be evaluated in place.
    pub(super) fn applied(&mut self, call: &'a Expr, env: &Env<'a>) -> Option<Vertex> {
        let ExprKind::Paren(inner) = &call.kind else { return None };
        let ExprKind::Binary(BinaryOp::Unify, function, arguments) = &inner.kind else { return None };
        let ExprKind::Struct(decls) = &arguments.kind else { return None };
        let function = self.reference(function, env)?;
        let (function, given) = (self.expand(function), self.literal(decls, &env.unit));
        let mut labels: Vec<Label> = given.fields.keys().cloned().collect();
        labels.sort_by(|a, b| a.name().cmp(b.name()));
        let is_plain = given.tasks.is_empty() && given.patterns.is_empty() && !labels.contains(&out());
        (is_plain && self.is_function(function)).then_some(())?;

        let number = self.define(function, &labels);
        let Defined { state, is_recursive, is_ordered, .. } = self.functions.all[number as usize];
        (state != State::InPlace).then_some(())?;
        let unified = self.delay(call, env);
        let mut values = Vec::new();
        for label in &labels {
            let argument = self.child(unified, label);
            self.cells[argument].name = None;
            values.push(self.term(argument));
        }
        let is_folded = state == State::Pure && values.iter().all(|&value| self.terms.is_constant(value));
        // A template works out each argument, and CUE only those that are used.
        let is_risky = values.iter().any(|&value| self.terms.is_wrong(value))
            || self.terms.terms(&values).iter().any(|&part| *self.terms.head(part) == Head::Undefined)
            || is_ordered && values.iter().any(|&value| has_written_map(&self.terms, value, 0));
        if is_folded || is_risky && !is_recursive {
            return None;
        }
        values.iter().filter(|_| is_ordered).for_each(|&value| self.note_order(value));
        let Defined { parameters, needs, .. } = &self.functions.all[number as usize];
        let (mut done, needs) =
            (parameters.iter().map(|&(_, own)| own).zip(values.iter().copied()).collect(), *needs);
        let (needs, result) =
            (substituted(&mut self.terms, needs, &mut done), self.terms.raw(Head::Apply(number), &values));
        self.functions.calls.extend((!is_recursive).then_some((result, unified)));
        let facts =
            [Fact::Needs(needs), Fact::Data(result)].map(|fact| (Place::default(), Source::Fact(fact)));
        Some(self.vertex(facts.into(), env.known.clone(), env.depth))
    }

    /// The result of a call, evaluated in place, for a use that sees the order of its fields.
    pub(super) fn in_place(&mut self, call: Id) -> Option<Vertex> {
        let unified = *self.functions.calls.get(&call)?;
        Some(self.child(unified, &out()))
    }

    /// Notes that the order of a value's fields shows, or else that it is unified with other data.
    pub(super) fn note_use(&mut self, value: Id, is_ordered: bool) {
        let free = self.terms.free(value);
        let is_own = |function: &&mut Defined| function.parameters.iter().any(|(_, own)| free.contains(own));
        for function in self.functions.all.iter_mut().filter(|_| !free.is_empty()).filter(is_own) {
            *if is_ordered { &mut function.is_ordered } else { &mut function.is_unifying } = true;
        }
    }

    /// Whether a vertex is one struct with a field `out`, the same wherever it is used.
    fn is_function(&mut self, vertex: Vertex) -> bool {
        let is_there = self.is_there(vertex);
        let cell = &self.cells[vertex];
        let [leaf] = &cell.leaves[..] else { return false };
        leaf.literal.fields.contains_key(&out())
            && leaf.literal.tasks.is_empty()
            && cell.facts.len() == 1
            && leaf.place.frames.is_empty()
            && leaf.env.depth == 0
            && self.terms.as_bool(is_there) == Some(true)
            && !self.library.contains_key(&leaf.literal.decls.as_ptr())
    }

    /// The number of a function, which is evaluated when it is first met.
    fn define(&mut self, function: Vertex, labels: &[Label]) -> u32 {
        let number = self.functions.all.len() as u32;
        let known = *self.functions.numbers.entry((function, labels.to_vec())).or_insert(number);
        if let Some(defined) = self.functions.all.get_mut(known as usize) {
            defined.is_recursive |= defined.state == State::Open;
            return known;
        }
        let (depth, kinds) = ((number + 1).saturating_mul(LOOPS_PER_FUNCTION), self.foreseen_kinds(function));
        let (body, needs) = (self.terms.undefined(), self.terms.bool(true));
        let (name, state) = (self.cells[function].name.clone().unwrap_or_default(), State::Open);
        let [is_recursive, is_ordered, is_unifying] = [false; 3];
        self.functions.all.push(Defined {
            name,
            parameters: Vec::new(),
            kinds,
            body,
            needs,
            state,
            is_recursive,
            is_ordered,
            is_unifying,
        });
        self.declarations.set_result(number, Declared { kinds, ..Declared::default() });

        let instance = self.vertex(
            vec![(Place::default(), Source::Fact(self.cells[function].facts[0].1.clone()))],
            Known::default(),
            depth,
        );
        self.expand(instance);
        for label in labels {
            let written = self.child(function, label);
            let declared = parameter::declared(self, written, 0);
            let parameter = self.declarations.parameter(&mut self.terms, declared);
            let value = self.data(parameter, depth);
            self.cells[instance].children.insert(label.clone(), value);
            self.terms.names.insert(parameter, label.name().clone());
            self.functions.all[number as usize].parameters.push((label.name().clone(), parameter));
        }
        let result = self.child(instance, &out());
        let (body, holder) = (self.term(result), self.expand(result));
        let needs = [self.is_there(result), self.is_sound(holder)];
        let (needs, state) = (self.terms.and(&needs), self.judge(number, result, body));
        let defined = &mut self.functions.all[number as usize];
        (defined.body, defined.needs, defined.state) = (body, needs, state);
        if !defined.is_recursive {
            defined.kinds = self.terms.kinds(body);
            self.declarations.set_result(number, parameter::result(&self.terms, body));
        }
        number
    }

    /// What a function that calls itself is taken to give, before its body is known.
    fn foreseen_kinds(&mut self, function: Vertex) -> Kinds {
        let leaf = self.cells[function].leaves[0].clone();
        let value = leaf
            .literal
            .fields
            .get(&out())
            .and_then(|fields| leaf.env.unit.file.value(&fields.first()?.1.value).ok());
        match value.map(|value| &value.kind) {
            Some(ExprKind::Interpolation(_)) => Kinds::STRING,
            Some(ExprKind::Call(name, _))
                if self.standard_name(name, &leaf.env).as_deref() == Some("strings.Join") =>
            {
                Kinds::STRING
            }
            _ => Kinds::ANY,
        }
    }

    fn judge(&mut self, number: u32, result: Vertex, body: Id) -> State {
        let is_finished = self.is_finished(result, &mut FxHashSet::default());
        let (defined, terms) = (&self.functions.all[number as usize], &self.terms);
        let parts = terms.terms(&[body]);
        let is_closed =
            terms.free(body).iter().all(|free| defined.parameters.iter().any(|(_, own)| own == free));
        let is_whole =
            !parts.iter().any(|&part| matches!(terms.head(part), Head::Unknown(_) | Head::Undefined));
        let is_pure = |&part: &Id| match *terms.head(part) {
            Head::Apply(other) => other == number || self.functions.all[other as usize].state == State::Pure,
            Head::Call(function) => !function.is_impure() && !function.runs_tpl(),
            ref head => !matches!(head, Head::Input(_)),
        };
        let is_fit = is_finished && is_whole && !defined.is_unifying && parts.len() >= LEAST_TERMS;
        match is_closed && (is_fit || defined.is_recursive) {
            true if parts.iter().all(is_pure) => State::Pure,
            true => State::Called,
            false => State::InPlace,
        }
    }

    /// Whether the data of a vertex says all that there is to it.
    pub(super) fn is_finished(&mut self, vertex: Vertex, seen: &mut FxHashSet<Vertex>) -> bool {
        let vertex = self.expand(vertex);
        let is_input = self.cells[vertex].term.is_some_and(|term| self.terms.is_input(term));
        if !seen.insert(vertex) || is_input || self.is_plain_data(vertex) {
            return true;
        }
        let is_plain = |leaf: &super::Leaf<'_>| {
            let is_regular = |(label, fields): (&Label, &Vec<(usize, &cuechart_cue::syntax::Field)>)| {
                label.is_regular() && fields.iter().all(|(_, field)| field.presence == Presence::Regular)
            };
            leaf.literal.patterns.is_empty() && leaf.literal.fields.iter().all(is_regular)
        };
        for (_, fact) in self.cells[vertex].facts.clone() {
            if matches!(fact, Fact::Choice(alternatives) if !self.only_reads(&alternatives)) {
                return false;
            }
        }
        let labels: Vec<Label> = self.declarations(vertex).into_iter().map(|field| field.label).collect();
        let mut inner: Vec<Vertex> = labels.iter().map(|label| self.child(vertex, label)).collect();
        inner.extend(self.cells[vertex].items.iter().flat_map(|items| items.iter().map(|&(_, item)| item)));
        self.cells[vertex].leaves.iter().all(is_plain)
            && inner
                .into_iter()
                .all(|part| self.nested(self.span(part), |this| this.is_finished(part, seen)) == Some(true))
    }
}

fn out() -> Label {
    Label::Regular("out".into())
}

/// Whether a value has a map that the package spells out, and whose fields therefore have an order.
fn has_written_map(terms: &Ir, value: Id, depth: usize) -> bool {
    const DEEPEST: usize = 6;
    let args = terms.args(value);
    match terms.head(value) {
        Head::Entry | Head::Apply(_) | Head::Parameter(_) => terms.kinds(value).may_be(Kinds::COLLECTION),
        Head::Join(_) | Head::Item | Head::If | Head::For(_) => {
            depth == DEEPEST || args.iter().any(|&part| has_written_map(terms, part, depth + 1))
        }
        _ => false,
    }
}

/// A term with each key of `done` replaced. Calls stay as they are, since some only change a number's type in Go.
fn substituted(terms: &mut Ir, term: Id, done: &mut FxHashMap<Id, Id>) -> Id {
    if let Some(known) = done.get(&term).copied().or(terms.free(term).is_empty().then_some(term)) {
        return known;
    }
    let args: Vec<Id> = terms
        .args(term)
        .iter()
        .map(|&arg| cuechart_cue::with_stack(|| substituted(terms, arg, done)))
        .collect();
    let built = match terms.head(term).clone() {
        head @ Head::Call(_) => terms.raw(head, &args),
        head => terms.build(head, &args),
    };
    done.insert(term, built);
    built
}
