//! What the calls' arguments explain of the differences between the calls.

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Ir, Monoid, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use super::common::{Common, Found, Misfit};
use super::{Tuple, naming};

/// How many of the calls' terms are tried as the one that explains the others.
const MOST_MODELS: usize = 3;

/// The call whose terms explain the others'. Where it gives two parameters the same argument, `true` takes that for the later.
pub type Model = (usize, bool);

pub fn present(tuple: &[Option<Id>]) -> impl Iterator<Item = Id> + Clone {
    tuple.iter().flatten().copied()
}

pub fn all_equal(tuple: &[Option<Id>]) -> bool {
    let first = present(tuple).next();
    present(tuple).all(|term| Some(term) == first)
}

/// Whether working a term out may be an error, so that it must stay under the conditions around it.
fn may_fail(head: &Head) -> bool {
    use Function as F;
    match head {
        Head::Call(name) => {
            name.parses()
                || name.runs_tpl()
                || name.signature().parameters.is_none()
                || matches!(name, F::Fail | F::Include | F::Semver | F::SemverCompare | F::Div | F::Mod)
        }
        Head::Apply(_) | Head::Objects(_) => true,
        _ => false,
    }
}

impl Common<'_, '_> {
    /// Makes a parameter of each thing that the chart named for these calls.
    pub(super) fn add_offers(&mut self) {
        let (null, count) = (self.sharer.ir.null(), self.calls.len());
        let ir = &*self.sharer.ir;
        let mut offers: Vec<(Id, Tuple)> = Vec::new();
        for (position, &call) in self.calls.iter().enumerate() {
            for offer in ir.pieces(Monoid::Map, ir.arg(call, 1)) {
                let (key, value) = (ir.arg(offer, 0), ir.arg(offer, 1));
                let at = offers.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
                    offers.push((key, vec![Some(if ir.as_str(key).is_some() { null } else { key }); count]));
                    offers.len() - 1
                });
                let is_in_scope = ir.free(value).iter().all(|free| ir.free(call).contains(free));
                offers[at].1[position] = is_in_scope.then_some(value);
            }
        }
        for (key, arguments) in offers {
            let ir = &*self.sharer.ir;
            let is_written = ir.as_str(key).is_none();
            // What all calls write alike, or give as one constant, is a part of the definition.
            let is_shared =
                all_equal(&arguments) && (is_written || present(&arguments).all(|term| ir.is_constant(term)));
            let name = naming::of_offer(ir, key, &arguments);
            if is_written && !is_shared && self.can_pass(&arguments) {
                let arguments = arguments.iter().map(|term| term.map(|term| self.bare(term))).collect();
                self.add(name, arguments, None);
            } else if !is_written && !is_shared {
                self.add(name, arguments, None);
            }
        }
    }

    /// The parameter that holds these terms.
    pub(super) fn known(&mut self, tuple: &[Option<Id>]) -> Option<Id> {
        let ir = &*self.sharer.ir;
        if present(tuple).any(|term| *ir.head(term) == Head::Sure) {
            return None;
        }
        // Two calls give one pair of flags for many reasons, and only one of them fits the parameter's name.
        let is_chance = present(tuple).all(|term| ir.as_bool(term).is_some());
        let wanted: Tuple = tuple.iter().map(|term| term.map(|term| self.bare(term))).collect();
        (0..self.parameters.len()).find_map(|position| {
            let holds = (0..wanted.len()).all(|call| {
                let given = self.parameters[position].arguments[call];
                wanted[call].is_none_or(|wanted| given.is_some_and(|given| self.bare(given) == wanted))
            });
            let parameter = &self.parameters[position];
            (holds && (parameter.is_named || !is_chance)).then_some(parameter.term)
        })
    }

    /// The text of a named parameter, if the terms are that. Some calls have had it folded away.
    pub(super) fn printed(&mut self, tuple: &[Option<Id>]) -> Option<Id> {
        let ir = &*self.sharer.ir;
        let style = |term: Id| if let Head::Show(style) = *ir.head(term) { Some(style) } else { None };
        let style: Style = present(tuple).find_map(style)?;
        let is_text = |term: Id| ir.kinds(term) == Kinds::STRING;
        present(tuple).all(is_text).then_some(())?;
        let shown = |term: Id| if *ir.head(term) == Head::Show(style) { ir.arg(term, 0) } else { term };
        let values: Tuple = tuple.iter().map(|term| term.map(shown)).collect();
        present(tuple).any(|term| shown(term) == term).then_some(())?;
        let is_sure =
            present(&values).all(|term| *ir.head(term) == Head::Sure || is_text(term) && !ir.is_empty(term));
        let values: Tuple = values.iter().map(|term| term.map(|term| self.bare(term))).collect();
        let parameter = self.known(&values)?;
        let value = if is_sure { self.sharer.ir.sure(parameter) } else { parameter };
        Some(self.sharer.ir.raw(Head::Show(style), &[value]))
    }

    /// Whether each call could work its term out beforehand.
    pub(super) fn can_pass(&self, tuple: &[Option<Id>]) -> bool {
        let ir = &*self.sharer.ir;
        let can_pass = |(position, term): (usize, &Option<Id>)| {
            let (Some(term), Some(&call)) = (*term, self.calls.get(position)) else { return term.is_none() };
            let given = self.parameters.iter().filter(|parameter| parameter.is_named);
            let given: FxHashSet<Id> = given.filter_map(|parameter| parameter.arguments[position]).collect();
            let follow = |id: Id| match ir.head(id) {
                _ if given.contains(&id) => 0,
                Head::Helper(_) => 1,
                _ => usize::MAX,
            };
            // `bare` leaves the arguments of a helper and the collection of a loop as they are.
            let is_safe = |id: Id| match ir.head(id) {
                Head::Helper(_) => ir.is_bare(ir.arg(id, 1)),
                Head::Loop(_) => ir.is_bare(id) || ir.free(call).contains(&id),
                head => !may_fail(head),
            };
            let is_value = !matches!(ir.head(term), Head::Loop(_) | Head::Comment(_) | Head::OrNull);
            is_value
                && ir.free(term).iter().all(|free| ir.free(call).contains(free))
                && ir.reachable(&[term], follow).iter().all(|id| given.contains(id) || is_safe(*id))
        };
        tuple.iter().enumerate().all(can_pass)
    }

    /// A term that relies on no condition around it. Helpers have never relied on any.
    pub(super) fn bare(&mut self, term: Id) -> Id {
        if self.sharer.ir.is_bare(term) {
            return term;
        }
        if let Some(&known) = self.sharer.bare.get(&term) {
            return known;
        }
        let (head, old) = (self.sharer.ir.head(term).clone(), self.sharer.ir.args(term));
        let bare = match head {
            Head::Sure => self.bare(old[0]),
            // An arm may rely on the choice's own condition.
            Head::If if self.only_relies_on(old[0], &old[1..]) => term,
            Head::Helper(_) | Head::Loop(_) => term,
            _ => {
                let args: Vec<Id> = old.iter().map(|&arg| self.bare(arg)).collect();
                if args[..] == old[..] { term } else { self.sharer.ir.raw(head, &args) }
            }
        };
        self.sharer.ir.inherit_name(term, bare);
        self.sharer.bare.insert(term, bare);
        bare
    }

    /// Whether `condition` relies on nothing, and its first arm only on the value that it tests.
    fn only_relies_on(&mut self, condition: Id, arms: &[Id]) -> bool {
        let ir = &*self.sharer.ir;
        let is_default = *ir.head(condition) == Head::Truthy
            && *ir.head(arms[0]) == Head::Sure
            && ir.arg(arms[0], 0) == ir.arg(condition, 0);
        is_default && self.bare(condition) == condition && self.bare(arms[1]) == arms[1]
    }

    /// The common term, if one call's term folds to each other's once it is given that call's arguments.
    pub(super) fn explained(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        if self.parameters.is_empty() {
            return Err(Misfit);
        }
        let ir = &*self.sharer.ir;
        let mut models: Vec<(usize, Id)> =
            tuple.iter().enumerate().filter_map(|(at, term)| Some((at, (*term)?))).collect();
        models.retain(|&(_, term)| !ir.is_constant(term) && !ir.args(term).is_empty());
        models.dedup_by_key(|(_, term)| *term);
        models.sort_by_cached_key(|&(_, term)| std::cmp::Reverse(self.sharer.size(&[term])));
        // Many calls may have had the same thing folded away, so one of each form is tried first.
        let mut heads = Vec::new();
        models.sort_by_cached_key(|&(_, term)| {
            let head = self.sharer.ir.head(term);
            heads.push(head);
            heads[..heads.len() - 1].contains(&head)
        });
        for (model, term) in models
            .into_iter()
            .take(MOST_MODELS)
            .flat_map(|(call, term)| [false, true].map(|is_later| ((call, is_later), term)))
        {
            let (head, args) = (self.sharer.ir.head(term).clone(), self.sharer.ir.args(term));
            let mut parts: Vec<Tuple> = vec![vec![None; tuple.len()]; args.len()];
            let fits = !matches!(head, Head::Element | Head::Key | Head::Round | Head::State)
                && tuple.iter().enumerate().all(|(call, wanted)| {
                    let Some(wanted) = *wanted else { return true };
                    let moved: Vec<Id> = args.iter().map(|&arg| self.moved(arg, model, call)).collect();
                    parts.iter_mut().zip(&moved).for_each(|(part, &arg)| part[call] = Some(arg));
                    let built =
                        if call == model.0 { term } else { folded(self.sharer.ir, head.clone(), &moved) };
                    self.is_same(built, wanted)
                });
            if let Some(found) = fits.then(|| self.node(head, parts, hint).ok()).flatten() {
                return Ok(found);
            }
        }
        Err(Misfit)
    }

    fn is_same(&mut self, first: Id, second: Id) -> bool {
        self.bare(first) == self.bare(second)
    }

    /// What a term of the call `from` would be with the arguments of the call `to`.
    fn moved(&mut self, term: Id, model: Model, to: usize) -> Id {
        let (from, is_later) = model;
        if from == to {
            return term;
        }
        let mut done = self.moved.remove(&(model, to)).unwrap_or_default();
        for position in 0..self.parameters.len() {
            let arguments = &self.parameters
                [if is_later { self.parameters.len() - 1 - position } else { position }]
            .arguments;
            if let (Some(old), Some(new)) = (arguments[from], arguments[to]) {
                let [old, new] = [old, new].map(|term| self.bare(term));
                if !self.sharer.ir.is_constant(old) {
                    done.entry(old).or_insert(new);
                }
            }
        }
        let moved = self.replaced(term, &mut done);
        self.moved.insert((model, to), done);
        moved
    }

    fn replaced(&mut self, term: Id, done: &mut FxHashMap<Id, Id>) -> Id {
        let (head, old) = (self.sharer.ir.head(term).clone(), self.sharer.ir.args(term));
        let key = if head == Head::Get { self.bare(term) } else { term };
        if let Some(&known) = done.get(&term).or(done.get(&key).filter(|&&known| known != key)) {
            return known;
        }
        let args: Vec<Id> = old.iter().map(|&arg| self.replaced(arg, done)).collect();
        let new = if args[..] == old[..] { term } else { folded(self.sharer.ir, head, &args) };
        done.insert(term, new);
        new
    }
}

/// A term, with what reading YAML would have made of a constant hole, or of data that cannot be a text.
fn folded(ir: &mut Ir, head: Head, args: &[Id]) -> Id {
    match head {
        Head::Scalar if ir.is_constant(args[0]) => ir.call(Function::Parse, args),
        // A call that joins a text by itself needs no test for it, and has its pieces among those around it.
        Head::Sure if *ir.head(args[0]) == Head::Join(Monoid::Text) => args[0],
        Head::Call(Function::Render) if !ir.kinds(args[0]).may_be(Kinds::STRING) => {
            ir.call(Function::TplYaml, args)
        }
        head => ir.build(head, args),
    }
}
