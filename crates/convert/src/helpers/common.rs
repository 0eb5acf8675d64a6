//! The term that several calls have in common.
//!
//! It walks all the calls' terms in step. Where they have one head, the common term has it too. Where they have not,
//! it first looks for a call whose term, given another call's arguments, folds to that call's term: `if tier` is gone
//! from a call that gave `"web"`, but is there in one that gave a value. Only then does it make a new parameter.

use cuechart_data::{Kinds, Str};
use cuechart_term::{Function, Head, Id, Input, Monoid};
use rustc_hash::FxHashMap;

use super::tuples::{Model, all_equal, present};
use super::{Parameter, Sharer, Tuple, naming};

/// The calls differ in something that cannot be passed to them.
#[derive(Clone, Copy)]
pub struct Misfit;

const CONTEXT: &str = "context";

pub type Found = Result<Id, Misfit>;

pub struct Common<'s, 'a> {
    pub sharer: &'s mut Sharer<'a>,
    /// None outside any definition, where there is only one term at a time.
    pub calls: Vec<Id>,
    pub parameters: Vec<Parameter>,
    done: FxHashMap<Tuple, Found>,
    /// For each pair of calls, what the terms of the first are with the arguments of the second.
    pub moved: FxHashMap<(Model, usize), FxHashMap<Id, Id>>,
}

impl<'s, 'a> Common<'s, 'a> {
    pub fn new(sharer: &'s mut Sharer<'a>, calls: &[Id]) -> Common<'s, 'a> {
        let (done, moved) = Default::default();
        let mut common = Common { sharer, calls: calls.to_vec(), parameters: Vec::new(), done, moved };
        common.add_offers();
        common
    }

    /// The parameters that a body has, each with a name of its own.
    pub fn used_by(mut self, body: Id) -> Vec<Parameter> {
        let free = self.sharer.ir.free(body);
        self.parameters.retain(|parameter| free.contains(&parameter.term));
        naming::tell_apart(self.sharer.ir, &mut self.parameters);
        self.parameters
    }

    /// `hint` is the nearest key above, as a name of last resort.
    pub fn term(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let Some(first) = present(tuple).next() else { return Ok(self.sharer.ir.undefined()) };
        if all_equal(tuple) && self.sharer.ir.is_constant(first) {
            return Ok(first);
        }
        if let Some(&known) = self.done.get(tuple) {
            return known;
        }
        // One call's term, with another's arguments, may hold these very terms. They cannot explain themselves.
        self.done.insert(tuple.to_vec(), Err(Misfit));
        let found = self
            .known(tuple)
            .or_else(|| self.printed(tuple))
            .map_or_else(|| self.unknown(tuple, first, hint), Ok);
        if let Some(name) = present(tuple).find_map(|term| self.sharer.ir.names.get(&term)).cloned()
            && let Ok(found) = found
        {
            self.sharer.ir.names.entry(found).or_insert(name);
        }
        self.done.insert(tuple.to_vec(), found);
        found
    }

    fn unknown(&mut self, tuple: &[Option<Id>], first: Id, hint: &str) -> Found {
        let has =
            |this: &Self, test: fn(&Head) -> bool| present(tuple).any(|term| test(this.sharer.ir.head(term)));
        if has(self, |head| matches!(head, Head::Helper(_))) {
            if let Some(maps) = self.coerced(tuple) {
                return self.node(Head::Join(Monoid::Map), vec![maps], hint);
            }
            return self.call(tuple, hint);
        }
        if has(self, |head| *head == Head::Sure) {
            return self.sure(tuple, hint);
        }
        if self.is_outer_variable(tuple) || self.is_other_path(tuple) {
            return self.explained(tuple, hint).or_else(|_| self.parameter(tuple, hint));
        }
        if all_equal(tuple) {
            return self.alike(tuple, first, hint).or_else(|_| self.parameter(tuple, hint));
        }
        let is_sequence = matches!(self.sharer.ir.head(first), Head::Join(_))
            && (!self.are_in_step(tuple) || self.has_given_text(tuple));
        (if is_sequence { Err(Misfit) } else { self.alike(tuple, first, hint) })
            .or_else(|_| self.explained(tuple, hint))
            .or_else(|_| self.aligned(tuple, hint))
            .or_else(|_| self.parameter(tuple, hint))
    }

    /// What some calls turn into a map, where the others know it to be one.
    fn coerced(&self, tuple: &[Option<Id>]) -> Option<Tuple> {
        let ir = &*self.sharer.ir;
        let is_coerced = |term: Id| *ir.head(term) == Head::Join(Monoid::Map) && ir.args(term).len() == 1;
        let inner = |term: Id| if is_coerced(term) { ir.arg(term, 0) } else { term };
        (present(tuple).any(is_coerced) && present(tuple).all(|term| ir.kinds(term) == Kinds::MAP))
            .then(|| tuple.iter().map(|term| term.map(inner)).collect())
    }

    /// Calls of one definition stay a call. Others are passed in as results, or else looked into.
    fn call(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let text = |term: &Option<Id>| {
            term.map_or(Some(None), |test| self.sharer.tested.get(&test).copied().map(Some))
        };
        if let Some(texts) = tuple.iter().map(text).collect::<Option<Tuple>>() {
            return self.node(Head::Truthy, vec![texts], hint);
        }
        let places: Vec<_> = tuple.iter().map(|term| self.sharer.definition_of((*term)?)).collect();
        let mut numbers = tuple
            .iter()
            .zip(&places)
            .filter(|(term, _)| term.is_some())
            .map(|(_, place)| place.map(|place| place.0));
        if let Some(number) =
            numbers.next().flatten().filter(|&first| numbers.all(|other| other == Some(first)))
        {
            let parameters = self.sharer.helpers.definitions[number].parameters.clone();
            let argument = |parameter: Parameter| {
                let given: Tuple = places.iter().map(|place| parameter.arguments[(*place)?.1]).collect();
                if parameter.name == CONTEXT {
                    self.context(&given)
                } else {
                    self.term(&given, &parameter.name)
                }
            };
            if let Ok(arguments) = parameters.into_iter().map(argument).collect::<Result<Vec<Id>, Misfit>>() {
                let call =
                    self.sharer.ir.raw(Head::Apply((self.sharer.helpers.first + number) as u32), &arguments);
                self.note(call, present(tuple));
                return Ok(call);
            }
        }
        let ir = &*self.sharer.ir;
        let is_marked = |term: Id| matches!(ir.head(term), Head::Helper(_));
        let has_inline =
            tuple.iter().zip(&places).any(|(term, place)| term.is_some_and(is_marked) && place.is_none());
        let opened =
            |(term, place): (&Option<Id>, &Option<_>)| {
                term.map(|term| {
                    if is_marked(term) && (place.is_none() || !has_inline) { ir.arg(term, 0) } else { term }
                })
            };
        let inner: Tuple = tuple.iter().zip(&places).map(opened).collect();
        let name = present(tuple).find_map(|term| naming::of_helper(ir, term));
        if !has_inline {
            return self.parameter(tuple, hint).or_else(|_| self.term(&inner, hint));
        }
        let found = self.term(&inner, hint)?;
        if let Some(name) = name {
            let is_test = self.sharer.ir.kinds(found) == Kinds::BOOL;
            let name = if is_test { naming::of_test(name) } else { name };
            self.sharer.ir.names.entry(found).or_insert(name.into());
        }
        Ok(found)
    }

    /// What one call has shown not to be empty, another may not have.
    fn sure(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let ir = &mut *self.sharer.ir;
        let is_filled = present(tuple).all(|term| {
            let test = ir.truthy(term);
            ir.as_bool(test) == Some(true)
        });
        let inner = |term: Id| if *ir.head(term) == Head::Sure { ir.arg(term, 0) } else { term };
        let inner: Tuple = tuple.iter().map(|term| term.map(inner)).collect();
        let found = self.term(&inner, hint)?;
        Ok(if is_filled { self.sharer.ir.sure(found) } else { found })
    }

    /// Whether some term is a variable of a loop around its call.
    fn is_outer_variable(&self, tuple: &[Option<Id>]) -> bool {
        let ir = &*self.sharer.ir;
        tuple.iter().zip(&self.calls).any(|(term, &call)| {
            term.is_some_and(|term| match ir.head(term) {
                Head::Element | Head::Key | Head::Round | Head::State => {
                    ir.free(call).contains(&ir.arg(term, 0))
                }
                Head::Parameter(_) => true,
                _ => false,
            })
        })
    }

    /// Whether the terms select different values. One parameter for the value reads better than one for a key.
    fn is_other_path(&mut self, tuple: &[Option<Id>]) -> bool {
        let ir = &*self.sharer.ir;
        if all_equal(tuple) || present(tuple).any(|term| *ir.head(term) != Head::Get) {
            return false;
        }
        let part = |position: usize| -> Tuple {
            tuple.iter().map(|term| Some(ir.arg((*term)?, position))).collect()
        };
        let (bases, keys) = (part(0), part(1));
        // Only the selection itself knows the kind of a certificate's field, or that a file has one object.
        let is_fixed = present(tuple).any(|term| ir.kinds(term) != Kinds::ANY)
            || present(&bases).any(|base| matches!(ir.head(base), Head::Objects(_)));
        let has_other_keys = !all_equal(&keys) && present(&keys).all(|key| ir.is_constant(key));
        let bases: Tuple = bases.iter().map(|base| base.map(|base| self.bare(base))).collect();
        let is_path = present(&bases).all(|base| self.sharer.ir.values_path(base).is_some());
        self.can_pass(tuple)
            && (is_fixed
                || has_other_keys
                || self.known(&bases).is_none()
                    && (self.is_other_path(&bases) || is_path && !self.is_rooted(&bases)))
    }

    /// Whether the terms are one selection from a parameter, or from the same value.
    fn is_rooted(&mut self, tuple: &[Option<Id>]) -> bool {
        let ir = &*self.sharer.ir;
        let part = |position: usize| -> Option<Tuple> {
            let part = |term: Id| (*ir.head(term) == Head::Get).then(|| ir.arg(term, position));
            tuple.iter().map(|term| term.map_or(Some(None), |term| part(term).map(Some))).collect()
        };
        let bases = part(1).filter(|keys| all_equal(keys)).and(part(0));
        all_equal(tuple) || self.known(tuple).is_some() || bases.is_some_and(|bases| self.is_rooted(&bases))
    }

    /// Terms of one head, argument by argument.
    fn alike(&mut self, tuple: &[Option<Id>], first: Id, hint: &str) -> Found {
        let ir = &*self.sharer.ir;
        let (head, count) = (ir.head(first).clone(), ir.args(first).len());
        if present(tuple).any(|term| *ir.head(term) != head || ir.args(term).len() != count) {
            return Err(Misfit);
        }
        let parts =
            (0..count).map(|at| tuple.iter().map(|term| Some(ir.arg((*term)?, at))).collect()).collect();
        self.node(head, parts, hint)
    }

    /// The common term of those that `head` makes of `parts`.
    pub fn node(&mut self, head: Head, mut parts: Vec<Tuple>, hint: &str) -> Found {
        // The package keeps only the templates whose names it can see.
        if head == Head::Call(Function::Include) && !all_equal(&parts[0]) {
            return Err(Misfit);
        }
        // A loop that shares its variables with one around the call would lose them to the parameters.
        let is_captured = |(binder, call): (&Option<Id>, &Id)| {
            binder.is_some_and(|binder| self.sharer.ir.free(*call).contains(&binder))
        };
        if matches!(head, Head::For(_) | Head::Steps) && parts[0].iter().zip(&self.calls).any(is_captured) {
            return Err(Misfit);
        }
        let ir = &mut *self.sharer.ir;
        let originals: Vec<Id> = (0..parts.first().map_or(0, Vec::len))
            .filter_map(|call| parts.iter().map(|part| part[call]).collect::<Option<Vec<Id>>>())
            .map(|args| ir.raw(head.clone(), &args))
            .collect();
        if head == Head::If {
            for call in 0..parts[0].len() {
                let outcome = parts[0][call].and_then(|condition| ir.as_bool(condition));
                outcome.into_iter().for_each(|holds| parts[1 + usize::from(holds)][call] = None);
            }
        }
        let hint = originals
            .first()
            .and_then(|&term| naming::of_container(ir, term, hint))
            .unwrap_or(hint.to_owned());
        let argument = |(at, part): (usize, &Tuple)| match head {
            Head::Call(name) if name.is_random() && at + 1 == parts.len() => self.term(part, "drawId"),
            Head::Call(name) if name.runs_tpl() && at == 1 => self.context(part),
            _ => self.term(part, &hint),
        };
        let args = parts.iter().enumerate().map(argument).collect::<Result<Vec<Id>, Misfit>>()?;
        let built = self.sharer.ir.raw(head, &args);
        self.note(built, originals.into_iter());
        Ok(built)
    }

    /// The dot for template text. Where the calls have added different keys to Helm's, each hands over its own.
    fn context(&mut self, dots: &[Option<Id>]) -> Found {
        let ir = &*self.sharer.ir;
        let is_root = |&piece: &Id| *ir.head(piece) == Head::Input(Input::Root);
        let is_some_plain = present(dots).any(|dot| is_root(&dot));
        // A loop around a call may have put its variable into the dot. That is no parameter of the helper.
        let given = |term: &Id| self.parameters.iter().any(|own| own.arguments.contains(&Some(*term)));
        let is_of_round =
            present(dots).any(|dot| !ir.free(dot).is_empty() && !ir.terms(&[dot]).iter().any(given));
        if !(is_of_round || is_some_plain && !all_equal(dots)) || !self.can_pass(dots) {
            return self.term(dots, CONTEXT);
        }
        let dots: Tuple = dots.iter().map(|dot| dot.map(|dot| self.bare(dot))).collect();
        Ok(self.known(&dots).unwrap_or_else(|| self.add(CONTEXT.into(), dots, None)))
    }

    pub fn note(&mut self, built: Id, originals: impl Iterator<Item = Id>) {
        let ir = &*self.sharer.ir;
        if matches!(ir.head(built), Head::Scalar | Head::Get | Head::Apply(_) | Head::Call(Function::Include))
        {
            self.sharer.helpers.originals.entry(built).or_default().extend(originals);
        }
    }

    /// A new parameter, if each call can work its argument out beforehand.
    pub fn parameter(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        if let Some(known) = self.known(tuple) {
            return Ok(known);
        }
        if !self.can_pass(tuple) {
            return Err(Misfit);
        }
        let arguments: Tuple = tuple.iter().map(|term| term.map(|term| self.bare(term))).collect();
        let name = naming::of_arguments(self.sharer.ir, tuple, hint);
        Ok(self.add(name, arguments, Some(hint)))
    }

    /// Adds a parameter that the chart has named, or else one that is made for the key `place`.
    pub fn add(&mut self, name: String, arguments: Tuple, place: Option<&str>) -> Id {
        let (is_named, place) = (place.is_none(), place.unwrap_or_default().to_owned());
        self.sharer.parameters += 1;
        let term = self.sharer.ir.raw(Head::Parameter(self.sharer.parameters), &[]);
        self.parameters.push(Parameter { name, place, term, arguments, is_named });
        term
    }

    /// Whether texts, lists or maps have pieces that plainly belong together.
    fn are_in_step(&self, tuple: &[Option<Id>]) -> bool {
        let ir = &*self.sharer.ir;
        // A text that the call was given may be a part of each label.
        let without_given = |call: usize, text: &Str| {
            let given = self.parameters.iter().filter_map(|parameter| ir.as_str(parameter.arguments[call]?));
            given
                .filter(|given| !given.is_empty())
                .fold(text.to_string(), |text, given| text.replace(given.as_str(), ""))
        };
        let labels = |(call, term): (usize, &Option<Id>)| {
            let label = |&piece: &Id| {
                let (head, start) = super::align::label(ir, piece);
                let text = start.and_then(|start| ir.as_str(start)).filter(|_| head == Head::Item);
                (
                    head,
                    text.map(|text| without_given(call, text)).ok_or(start),
                    ir.as_guarded(piece).is_some(),
                )
            };
            Some(ir.args((*term)?).iter().map(label).collect::<Vec<_>>())
        };
        let mut all = tuple.iter().enumerate().filter_map(labels);
        let first = all.next();
        all.all(|other| Some(other) == first)
    }

    /// The kind of sequence that all the terms are, if one of them is written as that.
    pub fn monoid(&self, tuple: &[Option<Id>]) -> Option<Monoid> {
        let ir = &*self.sharer.ir;
        let monoid = present(tuple).find_map(|term| match ir.head(term) {
            Head::Join(monoid) => Some(*monoid),
            Head::Str(_) => Some(Monoid::Text),
            Head::Item => Some(Monoid::List),
            Head::Entry => Some(Monoid::Map),
            _ => None,
        })?;
        let fits = |term: Id| {
            ir.kinds(term).within(monoid.kinds())
                && (monoid != Monoid::Block || *ir.head(term) == Head::Join(monoid))
        };
        present(tuple).all(fits).then_some(monoid)
    }
}
