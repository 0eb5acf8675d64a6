//! Names: which terms get a `let`, where it goes, and what it is called.

use std::collections::BTreeSet;

use cuechart_cue::syntax::{Decl, DeclKind, Expr};
use cuechart_data::{Kinds, Str};
use cuechart_term::Function;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use crate::names::{camel_case, capitalise, first_free};
use cuechart_term::{Head, Id, Ir, Monoid};

/// A term this heavy is worth a name when it is used twice.
const NAMED_WEIGHT: usize = 4;
/// With this many uses, or a name from the chart, half of that is enough.
const MANY_USES: usize = 3;
/// A hole this heavy would not fit in a line.
const LONG_HOLE: usize = 12;

/// The state of one file or definition.
#[derive(Default)]
pub struct Body {
    pub parameters: FxHashMap<Id, String>,
    /// The common term whose field this is.
    pub own: Option<Id>,
    uses: FxHashMap<Id, usize>,
    /// The field that each term is the value of, or the condition of. The first counts, but a map of several has none.
    keys: FxHashMap<Id, Option<Str>>,
    /// The lists of states that are being printed: the loop and the name of each.
    pub steps: Vec<(Id, String)>,
    /// The selections that the conditions around this place have shown to be there and not null.
    pub present: Vec<Id>,
    /// The tests of those conditions.
    pub passed: Vec<Id>,
    pub loose: super::loose::Loose,
    /// The outermost has no loop.
    pub scopes: Vec<Scope>,
    /// The nearest term through which every use of each term goes.
    holders: FxHashMap<Id, Id>,
    /// The names of all lets and parameters, of those whose scope is still open, and of the variables of the open loops.
    lets: FxHashSet<String>,
    open_lets: FxHashSet<String>,
    variables: FxHashSet<String>,
    /// CUE lets no `let` share its name with a loop variable that it can see.
    past_variables: FxHashSet<String>,
    /// The names in the members that will join the outermost struct.
    beside: FxHashSet<String>,
}

#[derive(Default)]
pub struct Scope {
    pub binder: Option<Id>,
    /// The map or the arm whose struct it is, if it is no loop.
    map: Option<Id>,
    /// The lets and variables of the scopes inside it that have ended. Its own must not be hidden by them.
    inner_names: FxHashSet<String>,
    /// The loop's variables that have been referred to.
    pub variables: Vec<(Head, String)>,
    named: FxHashMap<Id, String>,
    pub lets: Vec<Decl>,
    /// The keys that have been selected from each of its calls of `helm.Truths`.
    pub tested: FxHashMap<Id, BTreeSet<String>>,
}

impl Scope {
    /// The let or the loop's variable that a term is here.
    fn name_of(&self, ir: &Ir, id: Id) -> Option<&String> {
        let is_it = |(head, _): &&(Head, String)| head == ir.head(id) && self.binder == Some(ir.arg(id, 0));
        self.named.get(&id).or_else(|| self.variables.iter().find(is_it).map(|(_, name)| name))
    }

    /// Completes the lets that depend on all that the scope has used.
    fn finished(mut self) -> Scope {
        for (call, keys) in std::mem::take(&mut self.tested) {
            let value = self.lets.iter_mut().find_map(|binding| match &mut binding.kind {
                DeclKind::Let(name, value)
                    if Some(name.name.as_str()) == self.named.get(&call).map(String::as_str) =>
                {
                    Some(value)
                }
                _ => None,
            });
            value.into_iter().for_each(|value| super::loose::list_keys(value, keys.clone()));
        }
        self
    }
}

impl Printer<'_> {
    /// Prints terms as a body of their own, and gives the lets that they need.
    pub(super) fn in_body<T>(
        &mut self,
        roots: &[Id],
        parameters: &[(String, Id)],
        print: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Decl>, T) {
        let body = Body {
            parameters: parameters.iter().map(|(name, value)| (*value, name.clone())).collect(),
            lets: parameters.iter().map(|(name, _)| name.clone()).collect(),
            open_lets: parameters.iter().map(|(name, _)| name.clone()).collect(),

            scopes: vec![Scope::default()],
            ..Body::default()
        };
        self.within(body, roots, print)
    }

    /// Prints a common term as the value of its field.
    pub(super) fn in_field(&mut self, term: Id) -> (Vec<Decl>, Expr) {
        let body = Body { own: Some(term), scopes: vec![Scope::default()], ..Body::default() };
        self.within(body, &[term], |this| this.spell(term))
    }

    fn within<T>(&mut self, body: Body, roots: &[Id], print: impl FnOnce(&mut Self) -> T) -> (Vec<Decl>, T) {
        let outer = std::mem::replace(&mut self.body, body);
        self.body.holders = self.holders(roots);
        roots.iter().for_each(|&root| self.count_use(root));
        self.body.loose = self.loose_keys(self.body.uses.iter().map(|(&term, &uses)| (term, uses)).collect());
        let printed = print(self);
        let mut body = std::mem::replace(&mut self.body, outer);
        (body.scopes.pop().unwrap_or_default().finished().lets, printed)
    }

    /// The dominators of the terms under `roots`. A term is newer than its parts, so they are settled from the newest down.
    fn holders(&mut self, roots: &[Id]) -> FxHashMap<Id, Id> {
        let mut terms =
            self.ir.reachable(roots, |term| if self.common_name(term).is_some() { 0 } else { usize::MAX });
        terms.sort_unstable_by(|a, b| b.cmp(a));
        let mut holders: FxHashMap<Id, Option<Id>> = roots.iter().map(|&root| (root, None)).collect();
        for term in terms {
            for part in if holders.contains_key(&term) && self.common_name(term).is_none() {
                self.parts(term)
            } else {
                Vec::new()
            } {
                let (mut own, mut other) = (Some(term), holders.get(&part).copied().unwrap_or(Some(term)));
                while let (Some(first), Some(second), true) = (own, other, own != other) {
                    (own, other) = (holders[&first.min(second)], Some(first.max(second)));
                }
                holders.insert(part, own.and(other));
            }
        }
        holders.into_iter().filter_map(|(term, holder)| Some((term, holder?))).collect()
    }

    /// Prints a map's struct, or an arm of a choice, with the lets that only it uses.
    pub(super) fn in_struct(&mut self, map: Id, print: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let inner_names = std::mem::take(&mut self.body.beside);
        self.body.scopes.push(Scope { map: Some(map), inner_names, ..Scope::default() });
        let value = print(self);
        let lets = self.leave_scope().lets;
        if lets.is_empty() { value } else { super::tidy::embed(lets, value) }
    }

    /// Where a term's `let` goes: in the innermost loop that it depends on, and there in the innermost struct that
    /// holds all its uses.
    pub(super) fn depth_for(&self, id: Id) -> usize {
        if self.ir.is_constant(id) {
            return 0;
        }
        let (scopes, free) = (&self.body.scopes, self.ir.free(id));
        let start = scopes
            .iter()
            .rposition(|scope| scope.binder.is_some_and(|binder| free.contains(&binder)))
            .unwrap_or(0);
        let holders: Vec<Id> =
            std::iter::successors(self.body.holders.get(&id), |term| self.body.holders.get(term))
                .copied()
                .collect();
        let structs = (start + 1..scopes.len()).map_while(|depth| Some((depth, scopes[depth].map?)));
        structs.filter(|(_, map)| holders.contains(map)).last().map_or(start, |(depth, _)| depth)
    }

    /// The terms that are printed as parts of this one.
    pub(super) fn parts(&mut self, id: Id) -> Vec<Id> {
        match self.ir.head(id) {
            Head::Element | Head::Key | Head::Round | Head::State => Vec::new(),
            _ => self.ir.args(id).to_vec(),
        }
    }

    /// Whether a term has a name that this body does not declare.
    pub(super) fn is_given(&self, id: Id) -> bool {
        self.body.parameters.contains_key(&id) || self.common_name(id).is_some()
    }

    fn count_use(&mut self, id: Id) {
        if self.is_given(id) {
            return;
        }
        self.note_key(id);
        let uses = self.body.uses.entry(id).or_default();
        *uses += 1;
        // What only marks, negates or loops over a term is printed as often as it is used.
        if *uses == 1 || matches!(self.ir.head(id), Head::Sure | Head::Not | Head::Loop(_)) {
            self.parts(id).into_iter().for_each(|part| self.count_use(part));
            // A hole cannot be broken into lines, so a long one gets a name, as if it were used again.
            self.long_holes(id).into_iter().for_each(|hole| self.count_use(hole));
            if self.repeats_condition(id) {
                self.count_use(self.ir.arg(id, 0));
            }
        }
    }

    /// What a term puts into an interpolation, if that is long: one value, or several calls within calls.
    fn long_holes(&mut self, id: Id) -> Vec<Id> {
        let mut holes = self.ir.args(id).to_vec();
        match self.ir.head(id) {
            Head::Show(_) => holes.retain(|&value| {
                self.ir.kinds(value).within(Kinds::SCALAR) && self.ir.kinds(value) != Kinds::STRING
            }),
            Head::Join(Monoid::Text) => holes.retain(|&hole| self.is_nested_call(hole)),
            _ => holes.clear(),
        }
        let weight: usize = holes.iter().map(|&hole| self.weight(hole).min(LONG_HOLE)).sum();
        if weight >= LONG_HOLE && (holes.len() > 1 || matches!(self.ir.head(id), Head::Show(_))) {
            holes
        } else {
            Vec::new()
        }
    }

    fn is_nested_call(&self, id: Id) -> bool {
        let is_call = |&term: &Id| matches!(self.ir.head(term), Head::Call(_));
        is_call(&id) && self.ir.args(id).iter().any(is_call)
    }

    /// If `piece` is a field, offers its key as a name for its value, and for the condition that it stands under.
    fn note_key(&mut self, piece: Id) {
        let guarded = self.ir.as_guarded(piece);
        let entry = guarded.map_or(piece, |(_, inner)| inner);
        let is_entry = *self.ir.head(entry) == Head::Entry;
        let Some(key) = is_entry.then(|| self.ir.as_str(self.ir.arg(entry, 0))).flatten() else { return };
        let mut terms = vec![self.ir.arg(entry, 1)];
        if *self.ir.head(terms[0]) == Head::If && *self.ir.head(self.ir.arg(terms[0], 2)) == Head::Null {
            terms.extend_from_slice(&self.ir.args(terms[0])[..2]);
        }
        for term in terms.into_iter().chain(guarded.map(|(condition, _)| condition)) {
            // Two fields may have like blocks by chance, and neither then names the other.
            let is_block = self.ir.kinds(term) == Kinds::MAP;
            self.body
                .keys
                .entry(term)
                .or_insert_with(|| Some(key.clone()))
                .take_if(|known| is_block && known != key);
        }
    }

    pub(super) fn key_of(&self, id: Id) -> Option<&Str> {
        self.body.keys.get(&id)?.as_ref()
    }

    /// Whether a choice is printed as several guarded members, each with the condition.
    fn repeats_condition(&self, id: Id) -> bool {
        let args = self.ir.args(id);
        *self.ir.head(id) == Head::If
            && self.ir.kinds(id).within(Kinds::COLLECTION)
            && (!self.ir.is_empty(args[2]) || self.ir.pieces(Monoid::List, args[1]).len() == 2)
    }

    /// Roughly how much there is to read in a term.
    pub(super) fn weight(&mut self, id: Id) -> usize {
        if let Some(&known) = self.weights.get(&id) {
            return known;
        }
        let own = match self.ir.head(id) {
            Head::Str(text) => text.len() / 40,
            Head::Get if self.ir.as_str(self.ir.arg(id, 1)).is_some() => 0,
            Head::Sure | Head::Not | Head::Show(_) | Head::Loop(_) | Head::Item | Head::Truthy => 0,
            Head::Undefined => 0,
            Head::Apply(_) if self.ir.args(id).iter().all(|&arg| *self.ir.head(arg) == Head::Undefined) => 1,
            Head::Call(Function::Prune) => NAMED_WEIGHT,
            Head::If | Head::Call(_) | Head::For(_) | Head::Apply(_) => 2,
            _ => 1,
        };
        let weight = self.parts(id).into_iter().fold(own, |sum, part| sum.saturating_add(self.weight(part)));
        self.weights.insert(id, weight);
        weight
    }

    /// Whether a term is used more than once and weighs at least `weight`.
    pub(super) fn is_shared(&mut self, id: Id, weight: usize) -> bool {
        self.body.uses.get(&id).is_some_and(|&uses| uses > 1)
            && !matches!(self.ir.head(id), Head::Sure | Head::Not)
            && self.ir.as_call(id, Function::Fail).is_none()
            && self.weight(id) >= weight
    }

    pub(super) fn is_named(&mut self, id: Id) -> bool {
        let uses = self.body.uses.get(&id).copied().unwrap_or(0);
        let inner = self.ir.args(id).first().map_or(Kinds::NONE, |&inner| self.ir.kinds(inner));
        let is_derivable = self.is_derivable(id);
        let is_plain_test = *self.ir.head(id) == Head::Truthy && self.listed_key(id).is_some();
        let least = match self.ir.head(id) {
            _ if is_derivable || is_plain_test => usize::MAX,
            // These are calls of the library, though light ones.
            Head::Truthy if self.needs_library_test(self.ir.arg(id, 0)) => 0,
            Head::Show(_) if uses >= MANY_USES && !inner.within(Kinds::SCALAR) => 0,
            Head::Call(Function::Join) => 0,
            Head::If | Head::Call(_) | Head::Apply(_) | Head::Equal | Head::Has
                if uses >= MANY_USES || self.ir.names.contains_key(&id) =>
            {
                NAMED_WEIGHT / 2
            }
            _ => NAMED_WEIGHT,
        };
        self.is_given(id) || self.is_compared_again(id) || self.is_shared(id, least)
    }

    /// The name that a term already has here, or else the chart's for it.
    pub(super) fn name_of(&self, id: Id) -> Option<String> {
        let given = self.body.parameters.get(&id).or_else(|| self.common.get(&id));
        let printed = given.or_else(|| self.body.scopes.iter().find_map(|scope| scope.name_of(self.ir, id)));
        // Any helper may have a variable of its own for the values.
        let own = self.ir.names.get(&id).filter(|_| !matches!(self.ir.head(id), Head::Input(_)));
        printed.map(String::as_str).or(own.map(|name| name.as_str())).map(camel_case)
    }

    /// A reference to the term's name, which is declared on first use.
    pub(super) fn named(&mut self, id: Id) -> Expr {
        if let Some(name) = self.body.parameters.get(&id).map(String::as_str).or(self.common_name(id)) {
            return Expr::ident(name);
        }
        let depth = self.depth_for(id);
        if let Some(name) = self.body.scopes[depth].named.get(&id) {
            return Expr::ident(name.as_str());
        }
        let inner = self.body.scopes.split_off(depth + 1);
        let known = (std::mem::take(&mut self.body.present), std::mem::take(&mut self.body.passed));
        let value = self.spell(id);
        (self.body.present, self.body.passed) = known;
        self.body.scopes.extend(inner);
        let mut candidates = self.candidates(id);
        candidates.extend(self.longer_names(candidates.first(), id));
        let name = first_free(&candidates, |name| {
            [&self.body.open_lets, &self.body.variables, &self.body.past_variables]
                .into_iter()
                .chain(self.body.scopes[depth..].iter().map(|scope| &scope.inner_names))
                .any(|names| names.contains(name))
        });
        self.body.lets.insert(name.clone());
        self.body.open_lets.insert(name.clone());
        let scope = &mut self.body.scopes[depth];
        scope.lets.push(Decl::binding(name.as_str(), value));
        scope.named.insert(id, name.clone());
        Expr::ident(name)
    }

    /// A reference to one of a loop's variables.
    pub(super) fn variable(&mut self, head: Head, binder: Id) -> String {
        let depth = self.body.scopes.iter().rposition(|scope| scope.binder == Some(binder)).unwrap_or(0);
        if let Some((_, name)) = self.body.scopes[depth].variables.iter().find(|(own, _)| *own == head) {
            return name.clone();
        }
        let term = self.ir.raw(head.clone(), &[binder]);
        let collection = self.subject(self.ir.arg(binder, 0)).pop().unwrap_or_default();
        let singular = collection.strip_suffix('s').filter(|rest| {
            rest.len() > 2 && !rest.ends_with(['s', 'e']) || rest.ends_with("me") || rest.ends_with("le")
        });
        let mut candidates: Vec<String> =
            self.ir.names.get(&term).map(|name| camel_case(name)).into_iter().collect();
        candidates.extend(match head {
            Head::Element => {
                singular.into_iter().chain(["item", "element", "member"]).map(str::to_owned).collect()
            }
            Head::Key => vec!["key".to_owned(), format!("{collection}Key"), "innerKey".to_owned()],
            Head::State => vec![
                "previous".to_owned(),
                format!("previous{}", capitalise(&collection)),
                "earlier".to_owned(),
            ],
            Head::Round => ["i", "j", "k"].map(str::to_owned).to_vec(),
            _ => {
                let own = self.body.scopes[depth].variables.iter().map(|(_, name)| format!("{name}Entry"));
                std::iter::once("entry".to_owned()).chain(own).collect()
            }
        });
        // A variable is named on its first use, which may come after the loops inside its own.
        let is_taken = |name: &str| {
            let inner = self.body.scopes[depth..].iter().map(|scope| &scope.inner_names);
            inner.chain([&self.body.lets, &self.body.variables]).any(|names| names.contains(name))
        };
        let name = first_free(&candidates, is_taken);
        self.body.variables.insert(name.clone());
        self.body.scopes[depth].variables.push((head, name.clone()));
        name
    }

    /// Notes that what has been printed so far may be put into the struct that comes next.
    pub(super) fn reserve_inner_names(&mut self) {
        self.body.beside.extend(self.body.scopes.iter().flat_map(|scope| scope.inner_names.clone()));
    }

    pub(super) fn enter_scope(&mut self, binder: Id) {
        self.body.scopes.push(Scope { binder: Some(binder), ..Scope::default() });
    }

    /// Ends the innermost scope. A loop's variables are then free for the loops beside it.
    pub(super) fn leave_scope(&mut self) -> Scope {
        let mut scope = self.body.scopes.pop().unwrap_or_default().finished();
        scope.named.values().for_each(|name| _ = self.body.open_lets.remove(name));
        let variables = scope.variables.iter().map(|(_, name)| name);
        variables.clone().for_each(|name| _ = self.body.variables.remove(name));
        self.body.past_variables.extend(variables.clone().cloned());
        let names =
            scope.named.values().chain(variables).cloned().chain(std::mem::take(&mut scope.inner_names));
        if let Some(outer) = self.body.scopes.last_mut() {
            outer.inner_names.extend(names);
        }
        scope
    }
}
