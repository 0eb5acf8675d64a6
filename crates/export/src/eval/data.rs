//! From a vertex's facts to the term for its data.

use cuechart_cue::syntax::Presence;
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Known, Monoid};

use super::comprehension::Member;
use super::lists::is_closed;
use super::{Evaluator, Fact, Vertex};
use crate::go::Go;

impl<'a> Evaluator<'a> {
    pub fn term(&mut self, written: Vertex) -> Id {
        let vertex = self.expand(written);
        let term = match self.cells[vertex].term {
            Some(term) => term,
            None if self.cells[vertex].is_busy => {
                return self.unsupported("a value that depends on itself", self.span(vertex), &[]);
            }
            None => {
                self.settle(vertex);
                self.cells[vertex].is_busy = true;
                let term =
                    self.nested(self.span(vertex), |this| this.apart(|this| this.checked_value(vertex)).0);
                let term = term.unwrap_or_else(|| self.terms.undefined());
                (self.cells[vertex].is_busy, self.cells[vertex].term) = (false, Some(term));
                term
            }
        };
        if let Some(name) = self.cells[written].name.as_ref().filter(|name| *name != "out") {
            // A name that was chosen for a shared value says more than that of a field or a parameter.
            let is_chosen = name.starts_with(['_', '#'])
                || name.starts_with(char::is_uppercase)
                || self.cells[written].parent.is_none();
            let old = self.terms.names.get(&term);
            if old.is_none() || is_chosen && old.is_some_and(|old| !old.starts_with('_')) {
                self.terms.names.insert(term, name.clone());
            }
        }
        term
    }

    fn checked_value(&mut self, vertex: Vertex) -> Id {
        if let Some(condition) = self.split(vertex) {
            let [then, otherwise] = [true, false].map(|holds| {
                let case = self.restricted(vertex, condition, holds);
                self.term(case)
            });
            return self.terms.choose(condition, then, otherwise);
        }
        let value = self.value(vertex);
        self.errors(vertex)
            .into_iter()
            .rev()
            .fold(value, |rest, (guard, error)| self.terms.choose(guard, error, rest))
    }

    /// The errors that are written in the vertex, and when.
    pub fn errors(&mut self, vertex: Vertex) -> Vec<(Id, Id)> {
        let (vertex, mut errors) = (self.expand(vertex), Vec::new());
        self.settle(vertex);
        for (place, fact) in self.cells[vertex].facts.clone() {
            if let Fact::Error(message) = fact {
                errors.push((
                    self.guard(&place.frames),
                    self.terms.raw(Head::Call(Function::Fail), &[message]),
                ));
            }
        }
        errors
    }

    /// The data that the vertex is unified with, and when.
    pub fn data_cases(&mut self, vertex: Vertex) -> Vec<(Id, Id)> {
        let mut cases = Vec::new();
        for position in 0..self.cells[vertex].facts.len() {
            let (place, Fact::Data(value)) = &self.cells[vertex].facts[position] else { continue };
            let case = (self.terms.and(&place.frames), *value);
            if !cases.contains(&case) {
                cases.push(case);
            }
        }
        cases
    }

    pub fn is_struct(&self, vertex: Vertex) -> bool {
        self.cells[vertex].leaves.iter().any(|leaf| leaf.literal.is_struct)
    }

    /// Whether the vertex is a struct in any case.
    pub fn is_certain_struct(&mut self, vertex: Vertex) -> bool {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        self.cells[vertex].leaves.iter().any(|leaf| leaf.literal.is_struct && leaf.place.frames.is_empty())
    }

    pub fn makes_struct(&mut self, fact: &Fact<'a>) -> bool {
        matches!(fact, Fact::Struct(decls, env) if self.literal(decls, &env.unit).is_struct)
    }

    /// The fields of a struct of objects, if it is written out and is no object itself.
    pub fn plain_members(&mut self, vertex: Vertex) -> Option<Vec<Member>> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        let is_plain = self.is_struct(vertex) && self.data_cases(vertex).is_empty();
        let (members, labels) = is_plain.then(|| self.declared_members(vertex))?;
        (!labels.contains(&self.terms.str("kind"))).then_some(members)
    }

    /// A condition on which the very form of the vertex depends, so that each case is best taken alone.
    pub(super) fn split(&mut self, vertex: Vertex) -> Option<Id> {
        let cell = &self.cells[vertex];
        let lists =
            cell.facts.iter().filter(|(_, fact)| matches!(fact, Fact::List(decls, _) if is_closed(decls)));
        let lists: Vec<Vec<Id>> = lists.map(|(place, _)| place.frames.clone()).collect();
        let structs = cell.leaves.iter().filter(|leaf| leaf.literal.is_struct);
        // A loop fills a struct that is there in any round.
        let outside_loops =
            |frames: &[Id]| frames.iter().copied().take_while(|&frame| !self.is_loop(frame)).collect();
        let structs: Vec<Vec<Id>> = structs.map(|leaf| outside_loops(&leaf.place.frames)).collect();
        let is_wrapped = cell.leaves.iter().any(|leaf| leaf.place.frames.is_empty());
        if lists.iter().chain(&structs).any(|frames| frames.is_empty() || self.has_loop(frames)) {
            return None;
        }
        if let Some(list) = lists.first() {
            return Some(self.terms.and(list));
        }
        // In `if a {x: {if b {…}}}`, the cases are those of `a`, however many conditions the struct has inside.
        let innermost = structs.first()?;
        let around = self.cells[vertex].leaves.iter().map(|leaf| &leaf.place.frames);
        let around = around.filter(|frames| !frames.is_empty() && innermost.starts_with(frames));
        let first = around.min_by_key(|frames| frames.len()).unwrap_or(innermost).clone();
        let first = self.terms.and(&first);
        let known = self.terms.assuming(&Known::default(), first, true);
        let is_mixed =
            self.data_cases(vertex).iter().any(|&(_, value)| !self.terms.kinds(value).within(Kinds::MAP));
        let outcomes: Vec<Option<bool>> = (structs.iter())
            .map(|frames| {
                let guard = self.terms.and(frames);
                let guard = self.terms.decide(&known, guard);
                self.terms.as_bool(guard)
            })
            .collect();
        let is_exclusive = outcomes.contains(&Some(false)) && !outcomes.contains(&None);
        (is_mixed || is_exclusive && !is_wrapped).then_some(first)
    }

    fn value(&mut self, vertex: Vertex) -> Id {
        if self.is_struct(vertex) {
            return self.struct_term(vertex);
        }
        let mut cases = self.data_cases(vertex);
        for (_, value) in &mut cases {
            *value = self.with_element_types(vertex, *value);
        }
        if let Some(items) = self.own_items(vertex) {
            cases.insert(0, (self.terms.bool(true), self.list_term(&items)));
        }
        let mut fallback = match cases
            .iter()
            .find_map(|&(_, value)| self.terms.path(value).filter(|_| self.terms.is_input(value)))
        {
            _ if !self.cells[vertex].leaves.is_empty() => self.terms.empty(Monoid::Map),
            Some(path)
                if self.cells[vertex].facts.iter().any(|(_, fact)| matches!(fact, Fact::Type(..)))
                    && cases.len() == 1 =>
            {
                self.terms.fail(&format!("{} needs a value", path[1..].join(".")))
            }
            _ => self.terms.undefined(),
        };
        for (place, fact) in self.cells[vertex].facts.clone() {
            if let Fact::List(..) = fact {
                let (guard, empty) = (self.guard(&place.frames), self.terms.empty(Monoid::List));
                fallback = self.terms.choose(guard, empty, fallback);
            }
        }
        self.combine(&cases, fallback)
    }

    fn with_element_types(&mut self, vertex: Vertex, list: Id) -> Id {
        let may_be_list = self.terms.kinds(list).may_be(Kinds::LIST);
        let Some(([binder, _, given], element)) =
            may_be_list.then(|| self.any_element(vertex, list)).flatten()
        else {
            return list;
        };
        let typed = self.term(element);
        if typed == given {
            return list;
        }
        let (item, is_list) = (self.terms.item(typed), self.terms.is(Kinds::LIST, list));
        let all = self.terms.each(Monoid::List, binder, item);
        self.terms.choose(is_list, all, list)
    }

    /// The unification of the cases that hold, or `fallback` if none does.
    fn combine(&mut self, cases: &[(Id, Id)], fallback: Id) -> Id {
        let (mut known, mut arms) = (Known::default(), Vec::new());
        for (position, &(guard, mut value)) in cases.iter().enumerate() {
            let guard = self.terms.decide(&known, guard);
            if self.terms.as_bool(guard) == Some(false) {
                continue;
            }
            let here = self.terms.assuming(&known, guard, true);
            for &(other_guard, other) in &cases[position + 1..] {
                let both = self.terms.decide(&here, other_guard);
                if self.terms.as_bool(both) != Some(false) {
                    let unified = self.unify(value, other);
                    value = self.terms.choose(both, unified, value);
                }
            }
            arms.push((guard, value));
            known = self.terms.assuming(&known, guard, false);
            if self.terms.as_bool(guard) == Some(true) {
                break;
            }
        }
        arms.into_iter().rev().fold(fallback, |later, (guard, value)| self.terms.choose(guard, value, later))
    }

    fn unify(&mut self, first: Id, second: Id) -> Id {
        let shared = self.terms.kinds(first) & self.terms.kinds(second);
        if first == second || self.terms.kinds(second).is_none() {
            return first;
        }
        [first, second].into_iter().for_each(|value| self.note_use(value, false));
        if shared.may_be(Kinds::MAP) {
            let both = self.terms.list(&[first, second]);
            return self.terms.apply(Function::Unify, &[both]);
        }
        let (given, fixed) = if self.terms.is_input(first) { (first, second) } else { (second, first) };
        let name =
            self.terms.path(given).filter(|_| self.terms.is_input(given)).map(|path| path[1..].join("."));
        let error = self
            .terms
            .fail(&format!("{} conflicts with what the chart sets", name.as_deref().unwrap_or("a value")));
        let is_same = self.terms.equal(given, fixed);
        self.terms.choose(is_same, fixed, error)
    }

    /// The fields that the struct declares, and the map of those that only its data has.
    pub(super) fn struct_members(&mut self, vertex: Vertex) -> (Vec<Member>, Id) {
        let (members, labels) = self.declared_members(vertex);
        (members, self.undeclared(vertex, &labels, &labels))
    }

    fn declared_members(&mut self, vertex: Vertex) -> (Vec<Member>, Vec<Id>) {
        let has_data = !self.data_cases(vertex).is_empty();
        let (mut members, mut labels) = (Vec::new(), Vec::new());
        for field in self.declarations(vertex) {
            if !field.label.is_regular() || field.presence != Presence::Regular && !has_data {
                continue;
            }
            let (key, value) = (self.terms.str(field.label.name()), self.child(vertex, &field.label));
            if self.terms.as_bool(self.exists(value)) != Some(false) {
                labels.push(key);
                members.push(Member { frames: self.terms.conjuncts(self.exists(value)), key, value });
            }
        }
        members.extend(
            self.computed_fields(vertex, &labels).into_iter().map(|(frames, key, value)| Member {
                frames,
                key,
                value,
            }),
        );
        (members, labels)
    }

    /// The struct's data under its patterns, less the keys in `replaced`. `declared` are not its patterns'.
    fn undeclared(&mut self, vertex: Vertex, declared: &[Id], replaced: &[Id]) -> Id {
        let (cases, empty) = (self.data_cases(vertex), self.terms.empty(Monoid::Map));
        let data = self.combine(&cases, empty);
        if self.terms.is_empty(data) {
            return data;
        }
        let others = self.terms.restrict(data, declared, false);
        let typed = self.any_field(vertex, others).map(|(variables, field)| (variables, self.term(field)));
        let Some(([binder, key, _], typed)) = typed.filter(|([.., given], typed)| given != typed) else {
            return if replaced.is_empty() { data } else { self.terms.restrict(data, replaced, false) };
        };
        let kept: Vec<Id> = declared.iter().copied().filter(|label| !replaced.contains(label)).collect();
        let entry = self.terms.entry(key, typed);
        let pieces = [
            if kept.is_empty() { empty } else { self.terms.restrict(data, &kept, true) },
            self.terms.each(Monoid::Map, binder, entry),
        ];
        self.terms.join(Monoid::Map, &pieces)
    }

    fn struct_term(&mut self, vertex: Vertex) -> Id {
        let cases = self.data_cases(vertex);
        if let [(_, data)] = cases[..]
            && self.is_recursive(vertex)
        {
            return data;
        }
        let (members, labels) = self.declared_members(vertex);
        let (mut pieces, mut replaced, mut may_repeat) = (Vec::new(), Vec::new(), false);
        for member in &members {
            let value = self.term(member.value);
            if !cases.iter().any(|&case| self.is_in_data(member, value, case)) {
                replaced.extend(self.terms.is_constant(member.key).then_some(member.key));
                may_repeat |= self.may_repeat(member, value);
                pieces.push((&member.frames[..], self.terms.entry(member.key, value)));
            }
        }
        let rest = self.undeclared(vertex, &labels, &replaced);
        if pieces.is_empty() {
            return rest;
        }
        if may_repeat {
            let items: Vec<(&[Id], Id)> =
                pieces.iter().map(|&(frames, entry)| (frames, self.terms.item(entry))).collect();
            let parts = [self.terms.item(rest), self.terms.group(Monoid::List, &items)];
            let parts = self.terms.join(Monoid::List, &parts);
            let unified = self.terms.apply(Function::Unify, &[parts]);
            return self.terms.coerce(Monoid::Map, unified);
        }
        let (own, rest) = (self.terms.group(Monoid::Map, &pieces), self.terms.coerce(Monoid::Map, rest));
        self.terms.join(Monoid::Map, &[own, rest])
    }

    /// Whether some data has a member's value, and is there whenever the member is.
    fn is_in_data(&mut self, member: &Member, value: Id, (guard, data): (Id, Id)) -> bool {
        self.terms.get(data, member.key) == value && {
            let exists = self.guard(&member.frames);
            let known = self.terms.assuming(&Known::default(), exists, true);
            let guard = self.terms.decide(&known, guard);
            self.terms.as_bool(guard) == Some(true)
        }
    }

    /// Whether several rounds of a loop may each add to one field. An object is taken to be written once.
    fn may_repeat(&mut self, member: &Member, value: Id) -> bool {
        let (parts, kind) = (self.terms.terms(&[member.key]), self.terms.field(value, "kind"));
        let is_in_key = |&binder: &Id| {
            parts.iter().any(|&part| *self.terms.head(part) == Head::Key && self.terms.arg(part, 0) == binder)
        };
        self.terms.kinds(value) == Kinds::MAP
            && self.terms.as_str(kind).is_none()
            && !member.frames.iter().filter(|&&frame| self.is_loop(frame)).all(is_in_key)
    }

    /// Like [`Evaluator::term`], with every declared field written out in CUE's order.
    pub(super) fn ordered_term(&mut self, vertex: Vertex) -> Id {
        let vertex = self.expand(vertex);
        let term = self.cells[vertex].ordered.unwrap_or_else(|| self.in_order(vertex));
        *self.cells[vertex].ordered.insert(term)
    }

    fn in_order(&mut self, vertex: Vertex) -> Id {
        self.settle(vertex);
        let ordered =
            |this: &mut Self, value: Vertex| this.nested(this.span(value), |this| this.ordered_term(value));
        if self.split(vertex).is_some() || self.is_recursive(vertex) {
            return self.term(vertex);
        }
        let (members, rest, monoid) = match self.items(vertex) {
            Some(items) => {
                let none = self.terms.empty(Monoid::List);
                (
                    items
                        .iter()
                        .map(|(frames, value)| Member { frames: frames.clone(), key: none, value: *value })
                        .collect(),
                    none,
                    Monoid::List,
                )
            }
            None if self.is_struct(vertex) => {
                let (mut members, rest) = self.struct_members(vertex);
                members.sort_by_cached_key(|member| self.output_rank(vertex, member.key));
                self.note_order(rest);
                (members, rest, Monoid::Map)
            }
            None => return self.term(vertex),
        };
        let mut pieces = Vec::new();
        for member in &members {
            let value = ordered(self, member.value).unwrap_or(rest);
            let piece = if monoid == Monoid::Map {
                self.terms.entry(member.key, value)
            } else {
                self.terms.item(value)
            };
            pieces.push((&member.frames[..], piece));
        }
        let (own, rest) = (self.terms.group(monoid, &pieces), self.terms.coerce(monoid, rest));
        self.terms.join(monoid, &[own, rest])
    }
}
