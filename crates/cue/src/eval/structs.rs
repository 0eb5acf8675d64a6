//! Adds struct and list literals to a vertex, and finds its children.

use std::cell::{Cell, RefCell};

use bumpalo::collections::Vec as BumpVec;
use cuechart_data::Span;
use smallvec::SmallVec;

use super::closed::{Scope, ScopeKind};
use super::error::Res;
use super::ir::{Clause, Expr, Item, List, Member, Op, Struct};
use super::label::Label;
use super::schedule::{Elements, Job, Work};
use super::session::Session;
use super::value::{Kinds, Test, Val, checks};
use super::vertex::{Binding, Body, Conjunct, Constraint, Env, Leaf, Lineage, Place, Site, Vertex, flag};
use crate::syntax::{BinaryOp, Presence};

/// Binding an element, and trying the clauses that follow.
const STEPS_OF_A_TURN: usize = 4;

/// Structs with more fields than this are searched through [`Session::index`].
const SCANNED_FIELDS: usize = 24;

impl<'a> Session<'a> {
    pub(super) fn body_for(&self, vertex: &'a Vertex<'a>) -> &'a Body<'a> {
        vertex.body.get().unwrap_or_else(|| {
            let body = self.alloc(Body {
                fields: RefCell::new(BumpVec::new_in(self.bump)),
                leaves: RefCell::new(BumpVec::new_in(self.bump)),
                constraints: RefCell::new(BumpVec::new_in(self.bump)),
                elements: Cell::new(&[]),
                rest: Cell::new(None),
                stalled: Cell::new(&[]),
                is_enumerated: Cell::new(false),
                checks: Cell::new(None),
            });
            vertex.body.set(Some(body));
            vertex.set(flag::COMPOSITE);
            body
        })
    }

    pub(crate) fn find_field(&self, body: &'a Body<'a>, label: Label<'a>) -> Option<&'a Vertex<'a>> {
        let fields = body.fields.borrow();
        if fields.len() <= SCANNED_FIELDS {
            return fields.iter().copied().find(|field| field.label() == Some(label));
        }
        self.index.borrow().get(&(std::ptr::from_ref(body).addr(), label)).copied()
    }

    fn declare(
        &self,
        vertex: &'a Vertex<'a>,
        body: &'a Body<'a>,
        label: Label<'a>,
        presence: Presence,
    ) -> &'a Vertex<'a> {
        if let Some(field) = self.find_field(body, label) {
            field.presence.set(field.presence.get().min(presence));
            return field;
        }
        let field = self.alloc(Vertex::new(Some(vertex), Place::Field(label)));
        field.presence.set(presence);
        let mut fields = body.fields.borrow_mut();
        fields.push(field);
        if fields.len() > SCANNED_FIELDS {
            let unindexed = if fields.len() == SCANNED_FIELDS + 1 { 0 } else { fields.len() - 1 };
            let key = std::ptr::from_ref(body).addr();
            let entries =
                fields[unindexed..].iter().filter_map(|field| Some(((key, field.label()?), *field)));
            self.index.borrow_mut().extend(entries);
        }
        field
    }

    /// Adds a struct literal. The body of a comprehension is `yielded`: it joins its enclosing literal.
    pub(super) fn add_struct(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        literal: &'a Struct<'a>,
        mut site: Site<'a>,
        yielded: bool,
    ) {
        if literal.has_regular
            || (!literal.embeds
                && !literal.may_be_anything
                && (!yielded || work.scalar.get().kinds.admits(Kinds::STRUCT)))
        {
            work.record(self.compose(&work.scalar, Kinds::STRUCT, &literal.span, literal.is_data));
        }
        if !site.is_cyclic() {
            work.has_acyclic.set(true);
        }
        if !literal.is_data {
            let Site { trail, lineage, .. } = if yielded { self.site(site.env) } else { site };
            site.env = self.alloc(Env {
                up: Some(site.env),
                vertex,
                trail,
                lineage,
                binding: Binding::Lets(literal.lets),
            });
        }
        if literal.embeds && !yielded {
            site.scope = Scope::inside(self, site.scope, ScopeKind::Host(vertex));
        }
        let body = self.body_for(vertex);
        let leaf = body.leaves.borrow().len() as u32;
        if leaf == 0 {
            body.leaves.borrow_mut().reserve_exact(1);
            body.fields.borrow_mut().reserve_exact(literal.fields.len());
        }
        site.turn = site.turn.in_leaf(leaf);
        body.leaves.borrow_mut().push(Leaf { literal, site });
        for (index, field) in literal.fields.iter().enumerate() {
            let child = self.declare(vertex, body, field.label, field.presence);
            site.turn.rank(child, if literal.is_data { index as u32 } else { field.span.start });
            self.link(child, site.with(field.value), &field.span, Some(leaf));
        }
        if !literal.optional.is_empty() {
            body.constraints.borrow_mut().push(Constraint::Optional(leaf));
        }
        site.turn.is_operand = false;
        if yielded {
            site.turn = site.turn.later();
        }
        for member in literal.members {
            match *member {
                Member::Embed(value) => self.embed(vertex, work, site.with(value)),
                Member::Pattern { pattern, value } if let Op::Const(pattern) = pattern.op => {
                    body.constraints
                        .borrow_mut()
                        .push(Constraint::Pattern(pattern, self.alloc(site.with(value))));
                }
                _ => work.push(Job::Member(member, leaf), site),
            }
        }
    }

    fn embed(&self, vertex: &'a Vertex<'a>, work: &'a Work<'a>, mut conjunct: Conjunct<'a>) {
        conjunct.site.scope = Scope::inside(self, conjunct.site.scope, ScopeKind::Embed);
        crate::with_stack(|| self.add(vertex, work, conjunct));
    }

    pub(super) fn add_member(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        member: &'a Member<'a>,
        site: Site<'a>,
        leaf: u32,
    ) -> Res<'a, ()> {
        let body = self.body_for(vertex);
        match *member {
            Member::Embed(value) => self.embed(vertex, work, site.with(value)),
            Member::Dynamic { label, presence, value } => {
                let name = self.computed_label(label, site.env)?;
                if let Some(late) = self.too_late(body, name, value) {
                    let message =
                        format!("cannot add {late} to a struct whose fields have already been listed");
                    return self.wrong(label.span, message);
                }
                let field = self.declare(vertex, body, name, presence);
                site.turn.later().in_leaf(0).rank(field, 0);
                self.link(field, site.with(value), &label.span, Some(leaf));
            }
            Member::Pattern { pattern, value } => {
                let pattern = self.eval(pattern, site.env)?;
                body.constraints
                    .borrow_mut()
                    .push(Constraint::Pattern(pattern, self.alloc(site.with(value))));
            }
            Member::Comprehension(comprehension) => {
                let mut envs = SmallVec::<[_; 4]>::new();
                self.each(comprehension.clauses, site.env, &mut |env| {
                    envs.push(env);
                    true
                })?;
                for env in envs {
                    let (site, start) = (Site { env, ..site }, work.tasks.borrow().len());
                    match comprehension.body.op {
                        Op::Struct(literal) => self.add_struct(vertex, work, literal, site, true),
                        _ => self.embed(vertex, work, site.with(comprehension.body)),
                    }
                    // Running these now keeps the fields in the order of the loop.
                    self.run_tasks(vertex, work, start, |_| true);
                    work.drop_finished(start);
                }
            }
        }
        Ok(())
    }

    /// A field that `name: value` would add to `body`, or to its field `name`, after `for` or `len` has read that.
    fn too_late(&self, body: &'a Body<'a>, name: Label<'a>, value: &Expr<'a>) -> Option<Label<'a>> {
        if !body.is_enumerated.get() {
            return None;
        }
        let Some(field) = self.find_field(body, name) else { return Some(name) };
        let inner = field.body.get().filter(|inner| inner.is_enumerated.get())?;
        let Op::Struct(literal) = value.op else { return None };
        let mut labels = literal.fields.iter().map(|field| field.label);
        labels.find(|&label| label.is_regular() && self.find_field(inner, label).is_none())
    }

    /// Calls `visit` with the environment of each result, until it returns false.
    pub(super) fn each(
        &self,
        clauses: &'a [Clause<'a>],
        env: &'a Env<'a>,
        visit: &mut dyn FnMut(&'a Env<'a>) -> bool,
    ) -> Res<'a, bool> {
        // A comprehension can end a recursion, so operands inside one start a new trail.
        let Some((clause, rest)) = clauses.split_first() else {
            return Ok(visit(if env.trail.is_some() {
                self.alloc(Env { trail: None, lineage: Lineage::Plain, ..*env })
            } else {
                env
            }));
        };
        let bind = |binding| self.alloc(Env { up: Some(env), binding, ..*env });
        let mut proceed = |env| crate::with_stack(|| self.each(rest, env, visit));
        match *clause {
            Clause::If(condition) if self.boolean(condition, env)? => proceed(env),
            Clause::If(_) => Ok(true),
            Clause::Let(value) => proceed(bind(Binding::Lets(value))),
            Clause::For(source) => {
                for element in self.members_of(source, env)? {
                    self.spend(STEPS_OF_A_TURN, source.span)?;
                    if !proceed(bind(Binding::Element(element)))? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }

    /// Gives `field` the optional fields and patterns of `body` that it has not been tried against.
    pub(crate) fn apply_constraints(&self, body: &'a Body<'a>, field: &'a Vertex<'a>) {
        let Some(label) = field.label() else { return };
        loop {
            let index = field.constrained.get();
            let Some(constraint) = body.constraints.borrow().get(index as usize).copied() else { return };
            field.constrained.set(index + 1);
            match constraint {
                Constraint::Optional(leaf) => {
                    let Leaf { literal, site, .. } = body.leaves.borrow()[leaf as usize];
                    let first = literal.optional.partition_point(|other| other.label.id() < label.id());
                    for optional in literal.optional[first..].iter().take_while(|other| other.label == label)
                    {
                        site.turn.rank(field, optional.span.start);
                        self.link(field, site.optional().with(optional.value), &optional.span, Some(leaf));
                    }
                }
                Constraint::Pattern(pattern, &Conjunct { expr, site }) => {
                    if let Some(failure) = label.is_regular().then(|| self.malformed(pattern)).flatten() {
                        self.link(field, site.with(failure), &Span::NONE, None);
                    } else if label.is_regular() && self.matches(pattern, Val::Str(label.text())) {
                        let binding = Binding::Element(field);
                        let env = self.alloc(Env { up: Some(site.env), binding, ..*site.env });
                        self.link(field, Site { env, ..site }.optional().with(expr), &Span::NONE, None);
                    }
                }
            }
        }
    }

    /// An expression that fails, if `pattern` holds a regular expression that does not compile.
    fn malformed(&self, pattern: Val<'a>) -> Option<&'a Expr<'a>> {
        let Val::Type(_, first) = pattern else { return None };
        checks(first).find_map(|check| {
            let Test::Bound(BinaryOp::Match | BinaryOp::NotMatch, Val::Str(text)) = check.test else {
                return None;
            };
            let message = self.string(&cuechart_data::regex::compile(text).err()?.message);
            Some(self.expr(Op::Fail(self.constant(message, check.span)), check.span))
        })
    }

    /// What `label` would be if `vertex` had it. The result has no conjuncts if nothing constrains it.
    pub(crate) fn probe_field(
        &self,
        vertex: &'a Vertex<'a>,
        body: &'a Body<'a>,
        label: Label<'a>,
    ) -> &'a Vertex<'a> {
        self.find_field(body, label).unwrap_or_else(|| {
            let field = self.alloc(Vertex::new(Some(vertex), Place::Field(label)));
            field.presence.set(Presence::Optional);
            self.apply_constraints(body, field);
            field
        })
    }

    pub(super) fn add_list(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        conjunct: Conjunct<'a>,
        list: &'a List<'a>,
    ) {
        work.record(self.compose(&work.scalar, Kinds::LIST, &conjunct.expr.span, list.from_host));
        self.body_for(vertex);
        work.has_acyclic.set(work.has_acyclic.get() || !conjunct.site.is_cyclic());
        work.has_host_list.set(work.has_host_list.get() || list.from_host);
        if list.has_comprehension {
            work.push(Job::Add(conjunct.expr), conjunct.site);
        } else {
            work.record(self.expand_list(work, conjunct, list));
        }
    }

    pub(super) fn expand_list(
        &self,
        work: &'a Work<'a>,
        conjunct: Conjunct<'a>,
        list: &'a List<'a>,
    ) -> Res<'a, ()> {
        let site = conjunct.site;
        let mut items = SmallVec::<[_; 8]>::new();
        for item in list.items {
            match *item {
                Item::Value(value) => items.push(site.with(value)),
                Item::Comprehension(comprehension) => {
                    self.each(comprehension.clauses, site.env, &mut |env| {
                        items.push(Site { env, ..site }.with(comprehension.body));
                        true
                    })?;
                }
            }
        }
        let rest = list.rest.map(|rest| site.optional().with(rest));
        work.lists.borrow_mut().push(Elements { items: self.slice(&items), rest, literal: conjunct.expr });
        Ok(())
    }

    /// Makes the elements from every list that was added.
    pub(super) fn merge_lists(
        &self,
        vertex: &'a Vertex<'a>,
        work: &'a Work<'a>,
        body: &'a Body<'a>,
    ) -> Res<'a, ()> {
        let lists = work.lists.borrow();
        let Some(longest) = lists.iter().max_by_key(|list| list.items.len()) else { return Ok(()) };
        let length = longest.items.len();
        if let Some(short) = lists.iter().find(|list| list.rest.is_none() && list.items.len() < length) {
            let message = format!("incompatible list lengths ({} and {length})", short.items.len());
            return self.wrong(longest.literal.span, message);
        }
        body.elements.set(self.bump.alloc_slice_fill_with(length, |index| {
            let element = self.alloc(Vertex::new(Some(vertex), Place::Element(index)));
            for conjunct in lists.iter().filter_map(|list| list.items.get(index).copied().or(list.rest)) {
                self.link(element, conjunct, &Span::NONE, None);
            }
            element
        }));
        let rest: Option<SmallVec<[_; 2]>> = lists.iter().map(|list| list.rest).collect();
        body.rest.set(rest.map(|rest| self.slice(&rest)));
        Ok(())
    }
}
