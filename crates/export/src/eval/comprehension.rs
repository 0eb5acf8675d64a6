//! The rounds of a comprehension.

use cuechart_cue::syntax::Clause;
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::scope::{self, Binding, Env};
use super::{Evaluator, Vertex};
use crate::go::Go;

/// A field or an element, inside its conditions and loops.
pub struct Member {
    pub frames: Vec<Id>,
    pub key: Id,
    pub value: Vertex,
}

impl<'a> Evaluator<'a> {
    /// The frames and the scope of each round. A loop over data that is not known is one round.
    /// With `is_ordered`, as for a list, one such loop gives only one.
    pub(super) fn rounds(
        &mut self,
        clauses: &'a [Clause],
        env: &Env<'a>,
        is_ordered: bool,
    ) -> Vec<(Vec<Id>, Env<'a>)> {
        let mut rounds = vec![(Vec::new(), env.clone())];
        for clause in clauses {
            for (frames, env) in std::mem::take(&mut rounds) {
                self.terms.budget.spend(1 + frames.len());
                match clause {
                    _ if self.terms.budget.is_spent() => {}
                    Clause::If(condition) => {
                        let condition = self.operand(condition, &env);
                        let condition = self.terms.decide(&env.known, condition);
                        if !matches!(self.terms.head(condition), Head::Bool(false) | Head::Undefined) {
                            rounds.push(([frames, self.terms.conjuncts(condition)].concat(), env));
                        }
                    }
                    Clause::Let(name, value) => {
                        let value = self.delay_named(&name.name, value, &env);
                        rounds.push((frames, scope::named(&env, &name.name, value)));
                    }
                    Clause::For { key, value, source } => {
                        let (source, key) =
                            (self.delay(source, &env), key.as_ref().filter(|key| key.name != "_"));
                        let members = match is_ordered {
                            true => self.ordered_members(source, key.is_some(), &frames, env.depth),
                            false => self.members(source, key.is_some(), env.depth),
                        };
                        self.terms.budget.spend(members.len() * (1 + frames.len()));
                        for member in members {
                            let binding = Binding::Name(&value.name, member.value);
                            let mut env = scope::inside(
                                &env,
                                binding,
                                env.known.clone(),
                                self.depth_in(&member.frames),
                            );
                            self.name_variables(&member, key.map(|key| &key.name), &value.name);
                            if let Some(key) = key {
                                env = scope::named(&env, &key.name, self.data(member.key, env.depth));
                            }
                            rounds.push(([&frames[..], &member.frames].concat(), env));
                        }
                    }
                }
            }
        }
        rounds
    }

    fn name_variables(
        &mut self,
        member: &Member,
        key: Option<&cuechart_data::Str>,
        value: &cuechart_data::Str,
    ) {
        let Some(&binder) = member.frames.last().filter(|&&frame| self.is_loop(frame)) else { return };
        for (head, name) in [(Head::Key, key), (Head::Element, Some(value).filter(|name| *name != "_"))] {
            let variable = self.terms.raw(head, &[binder]);
            if let Some(name) = name {
                self.terms.names.entry(variable).or_insert_with(|| name.clone());
            }
        }
    }

    /// What a `for` clause inside `depth` loops visits. Without `needs_key`, a list's keys are wrong.
    pub fn members(&mut self, vertex: Vertex, needs_key: bool, depth: u32) -> Vec<Member> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        let mut members = Vec::new();
        if self.split(vertex).is_none() {
            if let Some(items) = self.items(vertex).filter(|items| self.can_enter(items, needs_key, depth)) {
                let member = |((frames, value), index): (&(Vec<Id>, Vertex), i64)| Member {
                    frames: frames.clone(),
                    key: self.terms.int(index),
                    value: *value,
                };
                return items.iter().zip(0..).map(member).collect();
            }
            if self.is_struct(vertex) {
                let (fields, rest) = self.struct_members(vertex);
                if !fields.iter().any(|field| self.has_loop(&field.frames)) {
                    members = fields;
                    self.add_members(rest, &[], true, depth, &mut members);
                    return members;
                }
            }
        }
        let whole = self.term(vertex);
        self.add_members(whole, &[], needs_key, depth, &mut members);
        members
    }

    /// The same inside the frames `outer`. Each member becomes a loop of its own, so several that are in one
    /// loop would come out one after the other. A single loop over them all keeps their turns.
    pub(super) fn ordered_members(
        &mut self,
        vertex: Vertex,
        needs_key: bool,
        outer: &[Id],
        depth: u32,
    ) -> Vec<Member> {
        let members = self.members(vertex, needs_key, depth);
        let first_loop =
            |member: &Member| outer.iter().chain(&member.frames).copied().find(|&frame| self.is_loop(frame));
        if !members
            .windows(2)
            .any(|pair| first_loop(&pair[0]).is_some_and(|own| first_loop(&pair[1]) == Some(own)))
        {
            return members;
        }
        let whole = self.term(vertex);
        if self.terms.kinds(whole) != Kinds::MAP {
            let [binder, key, element] = self.terms.bind(depth, whole);
            return vec![Member { frames: vec![binder], key, value: self.data(element, depth + 1) }];
        }
        // A loop over the map itself would sort its keys.
        let mut entries = Vec::new();
        for member in &members {
            let value = self.term(member.value);
            let entry = self.terms.record(&[("key", member.key), ("value", value)]);
            entries.push((&member.frames[..], self.terms.item(entry)));
        }
        let entries = self.terms.group(Monoid::List, &entries);
        let [binder, _, entry] = self.terms.bind(depth, entries);
        let [key, value] = ["key", "value"].map(|name| self.terms.field(entry, name));
        vec![Member { frames: vec![binder], key, value: self.data(value, depth + 1) }]
    }

    /// Whether written elements can stand for themselves in another loop.
    fn can_enter(&self, items: &[(Vec<Id>, Vertex)], needs_key: bool, depth: u32) -> bool {
        let is_free = |&frame: &Id| !matches!(self.terms.head(frame), Head::Loop(own) if *own < depth);
        items.iter().all(|(frames, _)| frames.is_empty() || !needs_key && frames.iter().all(is_free))
    }

    fn add_members(
        &mut self,
        collection: Id,
        frames: &[Id],
        needs_key: bool,
        depth: u32,
        members: &mut Vec<Member>,
    ) {
        let (head, args) = (self.terms.head(collection).clone(), self.terms.args(collection));
        let mut add = |this: &mut Self, frames: Vec<Id>, key: Id, value: Id, depth: u32| {
            members.push(Member { frames, key, value: this.data(value, depth) });
        };
        match head {
            _ if self.terms.is_empty(collection)
                || !self.terms.kinds(collection).may_be(Kinds::COLLECTION) => {}
            Head::Item | Head::Entry | Head::Join(_)
                if args.len() < 64 && self.terms.is_constant(collection) || head == Head::Item =>
            {
                let monoid =
                    if self.terms.kinds(collection) == Kinds::MAP { Monoid::Map } else { Monoid::List };
                for (piece, index) in self.terms.pieces(monoid, collection).into_iter().zip(0..) {
                    let parts = self.terms.args(piece);
                    let key = if monoid == Monoid::Map { parts[0] } else { self.terms.int(index) };
                    add(self, frames.to_vec(), key, parts[parts.len() - 1], depth);
                }
            }
            Head::Join(Monoid::List) if !needs_key => {
                args.iter().for_each(|&piece| self.add_members(piece, frames, false, depth, members));
            }
            Head::If if self.terms.is_empty(args[2]) => {
                self.add_members(args[1], &[frames, &[args[0]]].concat(), needs_key, depth, members);
            }
            Head::For(Monoid::List)
                if !needs_key
                    && let Head::Loop(own) = *self.terms.head(args[0])
                    && own >= depth =>
            {
                self.add_members(args[1], &[frames, &[args[0]]].concat(), false, own + 1, members);
            }
            Head::Apply(_)
                if self.terms.kinds(collection).may_be(Kinds::MAP)
                    && let Some(result) = self.in_place(collection) =>
            {
                let own = self.members(result, needs_key, depth).into_iter();
                members
                    .extend(own.map(|member| Member { frames: [frames, &member.frames].concat(), ..member }));
            }
            _ => {
                self.note_order(collection);
                let [binder, key, element] = self.terms.bind(depth, collection);
                add(self, [frames, &[binder]].concat(), key, element, depth + 1);
            }
        }
    }

    /// Helm gives a chart its maps without the order of their keys.
    pub(super) fn note_order(&mut self, map: Id) {
        if self.terms.kinds(map).may_be(Kinds::MAP) {
            self.note_use(map, true);
        }
        if let Head::For(Monoid::Map) = self.terms.head(map) {
            return self.note_order(self.terms.arg(self.terms.arg(map, 0), 0));
        }
        let map = self.terms.as_call(map, Function::Omit).map_or(map, |args| args[0]);
        if self.terms.is_input(map) && self.terms.kinds(map) - Kinds::NULL == Kinds::MAP {
            self.ordered_inputs.insert(map);
        }
    }
}
