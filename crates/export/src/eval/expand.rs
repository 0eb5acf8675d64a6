//! From a vertex's conjuncts to its facts.

use std::cell::RefCell;

use cuechart_cue::syntax::{self, BinaryOp, DeclKind, Expr, ExprKind, UnaryOp};
use cuechart_data::{Kinds, Span};
use cuechart_term::{Function, Head, Id, Monoid};

use super::scope::{self, Binding, Env, Found, Label};
use super::{Alternative, Computed, Evaluator, Fact, Leaf, Place, Source, Task, Test, Vertex};
use crate::go::Go;

/// The most facts under conditions that a copy takes along one by one.
const MOST_COPIED_CASES: usize = 24;

/// Most vertices have one fact and at most one literal, and a vector starts with room for four.
fn push<T>(all: &mut Vec<T>, new: T) {
    if all.is_empty() {
        all.reserve_exact(1);
    }
    all.push(new);
}

impl Place {
    pub(super) fn under(&self, frames: &[Id]) -> Place {
        Place { frames: [&self.frames, frames].concat(), rank: self.rank.clone() }
    }

    pub(super) fn at(&self, position: usize) -> Place {
        Place { frames: self.frames.clone(), rank: [&self.rank[..], &[position]].concat() }
    }
}

impl<'a> Evaluator<'a> {
    /// Expands a vertex, and gives the one that holds its facts.
    pub(super) fn expand(&mut self, vertex: Vertex) -> Vertex {
        if !std::mem::replace(&mut self.cells[vertex].is_expanded, true) {
            self.nested(self.span(vertex), |this| {
                let conjuncts = this.cells[vertex].conjuncts.clone();
                for (position, (place, source)) in conjuncts.iter().enumerate() {
                    let Some(frames) = this.narrow(vertex, &place.frames) else { continue };
                    let target = match source {
                        _ if conjuncts.len() > 1 || !frames.is_empty() => None,
                        Source::Expr(expr, env) => this.reference(expr, env),
                        Source::Vertex(target) => Some(*target),
                        _ => None,
                    };
                    match target {
                        Some(target) => this.share(vertex, target),
                        None => this.add(vertex, &Place { frames, rank: vec![position] }, source),
                    }
                }
                this.cells[vertex].primary = this.cells[vertex].facts.len();
                this.share_if_same(vertex);
            });
        }
        self.cells[vertex].forward.unwrap_or(vertex)
    }

    fn share(&mut self, vertex: Vertex, target: Vertex) {
        let holder = self.expand(target);
        let is_there = self.is_there(target);
        push(&mut self.cells[vertex].facts, (Place::default(), Fact::Needs(is_there)));
        self.cells[vertex].forward = Some(holder).filter(|&holder| holder != vertex);
    }

    /// A value that is only unified with its own definition again is still that value.
    fn share_if_same(&mut self, vertex: Vertex) {
        let size = |cell: &super::Cell<'_>| {
            cell.facts[..cell.primary].iter().filter(|(_, fact)| !matches!(fact, Fact::Needs(_))).count()
        };
        let (copied, own) = (std::mem::take(&mut self.cells[vertex].copied), size(&self.cells[vertex]));
        let is_decided = |cell: &super::Cell<'_>| {
            cell.facts[..cell.primary].iter().all(|(place, _)| place.frames.is_empty())
        };
        let is_same = |&target: &Vertex| {
            let holder = &self.cells[self.cells[target].forward.unwrap_or(target)];
            size(holder) == own && is_decided(holder)
        };
        if let Some(target) =
            copied.into_iter().find(is_same).filter(|_| self.cells[vertex].children.is_empty())
        {
            self.cells[vertex].facts.clear();
            self.share(vertex, target);
        }
    }

    /// The frames that the vertex's own conditions leave open; `None` if one of them fails.
    pub(super) fn narrow(&mut self, vertex: Vertex, frames: &[Id]) -> Option<Vec<Id>> {
        let known = self.cells[vertex].known.clone();
        let mut open = Vec::new();
        for run in frames.split_inclusive(|&frame| self.is_loop(frame)).collect::<Vec<_>>() {
            let (binder, tests): (Vec<Id>, Vec<Id>) = run.iter().partition(|&&frame| self.is_loop(frame));
            let all = self.terms.and(&tests);
            let all = self.terms.decide(&known, all);
            if matches!(self.terms.head(all), Head::Bool(false) | Head::Undefined) {
                return None;
            }
            open.extend(self.terms.conjuncts(all).into_iter().chain(binder));
        }
        Some(open)
    }

    pub(super) fn is_loop(&self, frame: Id) -> bool {
        matches!(self.terms.head(frame), Head::Loop(_))
    }

    pub(super) fn has_loop(&self, frames: &[Id]) -> bool {
        frames.iter().any(|&frame| self.is_loop(frame))
    }

    /// How many loops are open inside some frames.
    pub(super) fn depth_in(&self, frames: &[Id]) -> u32 {
        let depth = |&frame: &Id| if let Head::Loop(depth) = self.terms.head(frame) { depth + 1 } else { 0 };
        frames.iter().map(depth).max().unwrap_or(0)
    }

    /// Whether the frames hold in any round of their loops.
    pub(super) fn guard(&mut self, frames: &[Id]) -> Id {
        if !self.has_loop(frames) {
            return self.terms.and(frames);
        }
        let mark = self.terms.bool(true);
        let marks = self.collected(frames, mark);
        self.terms.truthy(marks)
    }

    fn collected(&mut self, frames: &[Id], value: Id) -> Id {
        let item = self.terms.item(value);
        self.terms.group(Monoid::List, &[(frames, item)])
    }

    pub(super) fn add(&mut self, vertex: Vertex, place: &Place, source: &Source<'a>) {
        match source {
            Source::Expr(expr, env) => {
                self.nested(expr.span, |this| this.add_expr(vertex, place, expr, env));
            }
            Source::Vertex(target) => self.copy(vertex, place, *target),
            Source::Fact(fact) => self.note(vertex, place, fact.clone()),
            Source::Library(name, call, pure, env) => {
                match self.apart(|this| this.library(name, *call, pure.span)).0 {
                    Some(result) => self.note(vertex, place, Fact::Data(result)),
                    None => self.add_expr(vertex, place, pure, env),
                }
            }
        }
    }

    fn add_expr(&mut self, vertex: Vertex, place: &Place, expr: &'a Expr, env: &Env<'a>) {
        if let Some(target) = self.reference(expr, env) {
            return self.copy(vertex, place, target);
        }
        let fact = match &expr.kind {
            ExprKind::Paren(inner) => return self.add_expr(vertex, place, inner, env),
            ExprKind::Alias(name, value) => {
                let env = scope::inside(env, Binding::Alias(&name.name, vertex), env.known.clone(), 0);
                return self.add_expr(vertex, place, value, &env);
            }
            ExprKind::Struct(decls) => match &decls[..] {
                [syntax::Decl { kind: DeclKind::Embed(only), .. }] => {
                    return self.add_expr(vertex, place, only, env);
                }
                _ => Fact::Struct(decls, env.clone()),
            },
            ExprKind::Binary(BinaryOp::Unify, left, right) => {
                self.add(vertex, &place.at(0), &Source::Expr(left, env.clone()));
                return self.add(vertex, &place.at(1), &Source::Expr(right, env.clone()));
            }
            ExprKind::Binary(BinaryOp::Disjoin, left, right) if self.leaves_only_error(left, right, env) => {
                return self.add_expr(vertex, place, left, env);
            }
            _ if self.has_loop(&place.frames)
                && matches!(expr.kind, ExprKind::List(_) | ExprKind::Binary(BinaryOp::Disjoin, ..)) =>
            {
                let own = self.delay(expr, env);
                Fact::Data(self.term(own))
            }
            ExprKind::List(decls) => match self.recurrence(vertex, decls, env) {
                Some(steps) => Fact::Data(steps),
                None => Fact::List(decls, env.clone()),
            },
            ExprKind::Binary(BinaryOp::Disjoin, ..) => Fact::Choice(self.alternatives(expr, env).into()),
            ExprKind::Unary(UnaryOp::Bound(operator), limit) => {
                let kinds = match operator {
                    BinaryOp::Match | BinaryOp::NotMatch => Kinds::STRING,
                    BinaryOp::Equal | BinaryOp::NotEqual => Kinds::ANY,
                    _ if matches!(limit.kind, ExprKind::String(_)) => Kinds::STRING,
                    _ => Kinds::NUMBER,
                };
                Fact::Type(kinds, Some(Test::Bound(*operator, self.delay(limit, env))))
            }
            ExprKind::Bottom => Fact::Error(self.terms.str("these values are not allowed")),
            ExprKind::Ident(name) => return self.add_predeclared(vertex, place, name, expr.span),
            ExprKind::Call(function, arguments) if let Some(name) = self.predeclared(function, env) => {
                match (name, &arguments[..]) {
                    ("close", [inner]) => return self.add_expr(vertex, place, inner, env),
                    ("error", [message]) => Fact::Error(self.apart(|this| this.operand(message, env)).0),
                    ("and" | "or", [list]) => return self.add_each(vertex, place, name == "and", list, env),
                    _ => return self.add_computed(vertex, place, expr, env),
                }
            }
            _ => return self.add_computed(vertex, place, expr, env),
        };
        self.note(vertex, place, fact);
    }

    fn add_computed(&mut self, vertex: Vertex, place: &Place, expr: &'a Expr, env: &Env<'a>) {
        let (fact, needs) = self.apart(|this| this.compute(expr, env));
        self.note(vertex, place, Fact::Needs(needs));
        self.note(vertex, place, fact);
    }

    /// `and(list)` or `or(list)`.
    fn add_each(&mut self, vertex: Vertex, place: &Place, is_and: bool, list: &'a Expr, env: &Env<'a>) {
        let list = self.delay(list, env);
        let rounds = self.members(list, false, env.depth);
        if is_and {
            return rounds
                .iter()
                .for_each(|round| self.copy(vertex, &place.under(&round.frames), round.value));
        }
        let alternative = |round: &super::comprehension::Member| {
            round.frames.is_empty().then_some(Alternative {
                vertex: round.value,
                is_default: false,
                written: None,
            })
        };
        let fact = match rounds.iter().map(alternative).collect() {
            Some(alternatives) => Fact::Choice(alternatives),
            None => Fact::Type(Kinds::ANY, Some(Test::Validator("or".into(), vec![self.term(list)]))),
        };
        self.note(vertex, place, fact);
    }

    fn add_predeclared(&mut self, vertex: Vertex, place: &Place, name: &str, span: Span) {
        let name = name.trim_start_matches("__");
        let bits = |prefix: &str| name.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&bits| bits < 64);
        let (kinds, low, high) = match name {
            "_" => return,
            "bool" => (Kinds::BOOL, None, None),
            "string" | "bytes" => (Kinds::STRING, None, None),
            "number" | "float" | "float32" | "float64" => (Kinds::NUMBER, None, None),
            _ if let Some(bits) = bits("uint") => (Kinds::INT, Some(0), Some((1 << bits) - 1)),
            _ if let Some(bits) = bits("int") => {
                (Kinds::INT, Some(-1 << (bits - 1)), Some((1 << (bits - 1)) - 1))
            }
            "uint" | "uint64" | "uint128" | "rune" => (Kinds::INT, Some(0), None),
            "int" | "int64" | "int128" => (Kinds::INT, None, None),
            _ => {
                let unknown = self.unsupported(format!("the reference `{name}`"), span, &[]);
                return self.note(vertex, place, Fact::Data(unknown));
            }
        };
        self.note(vertex, place, Fact::Type(kinds, None));
        for (operator, limit) in [(BinaryOp::GreaterEqual, low), (BinaryOp::LessEqual, high)] {
            let Some(limit) = limit.map(|limit| self.terms.int(limit)) else { continue };
            let test = Test::Bound(operator, self.data(limit, 0));
            self.note(vertex, place, Fact::Type(kinds, Some(test)));
        }
    }

    /// The name of a function that needs no import.
    pub(super) fn predeclared(&mut self, function: &'a Expr, env: &Env<'a>) -> Option<&'a str> {
        let ExprKind::Ident(name) = &function.kind else { return None };
        matches!(self.find(name, env), Found::Nothing).then(|| name.trim_start_matches("__"))
    }

    /// Unifies with another vertex. Its literals are added anew, so that references inside them find
    /// this one. Where it has none, its value does.
    pub(super) fn copy(&mut self, vertex: Vertex, place: &Place, target: Vertex) {
        let (holder, is_there) = (self.expand(target), self.is_there(target));
        self.note(vertex, place, Fact::Needs(is_there));
        if holder == vertex {
            return;
        }
        if self.is_plain_data(holder) || self.has_too_many_cases(holder) {
            let (value, is_valid) = (self.term(holder), self.is_sound(holder));
            self.note(vertex, place, Fact::Needs(is_valid));
            return self.note(vertex, place, Fact::Data(value));
        }
        let (has_data, source) = (!self.data_cases(holder).is_empty(), &self.cells[holder]);
        let is_definition = source.has_definition
            || !has_data && source.name.as_ref().is_some_and(|name| name.starts_with('#'));
        let is_reopened = source.is_reopened || has_data && !is_definition && source.parent.is_some();
        self.cells[vertex].has_definition |= is_definition;
        self.cells[vertex].is_reopened |= is_reopened;
        self.cells[vertex].copied.extend(place.frames.is_empty().then_some(target));
        for position in 0..self.cells[holder].primary {
            let (own, fact) = self.cells[holder].facts[position].clone();
            let rank = [&place.rank[..], &own.rank].concat();
            self.note(vertex, &Place { rank, ..place.under(&own.frames) }, fact);
        }
    }

    /// A choice between choices has the facts of them all, so each link of a chain would double them. Such a
    /// value is taken to be finished: what is unified with it later can no longer replace its defaults.
    fn has_too_many_cases(&self, vertex: Vertex) -> bool {
        let cell = &self.cells[vertex];
        let cases = cell.facts[..cell.primary].iter().filter(|(place, _)| !place.frames.is_empty());
        !cell.is_busy && cases.count() > MOST_COPIED_CASES
    }

    pub(super) fn is_plain_data(&mut self, vertex: Vertex) -> bool {
        let is_literal = |cell: &super::Cell<'_>| {
            cell.is_busy
                || cell.leaves.iter().any(|leaf| leaf.literal.is_struct || !leaf.literal.fields.is_empty())
                || cell.facts.iter().any(|(_, fact)| matches!(fact, Fact::List(..)))
        };
        let cell = &self.cells[vertex];
        let is_data =
            |(place, fact): &(Place, Fact<'_>)| matches!(fact, Fact::Data(_)) && place.frames.is_empty();
        let is_given = cell.facts[..cell.primary].iter().any(is_data);
        if is_literal(cell) {
            return false;
        }
        for position in 0..if is_given { 0 } else { cell.facts.len() } {
            let is_open = match &self.cells[vertex].facts[position].1 {
                Fact::Choice(alternatives) => !self.only_reads(&alternatives.clone()),
                fact => matches!(fact, Fact::Type(..)),
            };
            if is_open {
                return false;
            }
        }
        self.settle(vertex);
        let cell = &self.cells[vertex];
        !is_literal(cell) && cell.facts.iter().any(|(_, fact)| matches!(fact, Fact::Data(_)))
    }

    pub(super) fn note(&mut self, vertex: Vertex, place: &Place, fact: Fact<'a>) {
        let Some(frames) = self.narrow(vertex, &place.frames) else { return };
        self.terms.budget.look(self.cells[vertex].facts.len() / 4 + place.rank.len());
        if self.cells[vertex].facts.iter().any(|(known, own)| own.is_same(&fact) && known.frames == frames) {
            return;
        }
        let mut place = Place { frames, rank: place.rank.clone() };
        let fact = match fact {
            Fact::Needs(condition) if self.terms.as_bool(condition) == Some(true) => return,
            Fact::Struct(decls, env) => {
                self.add_leaf(vertex, &place, decls, &env);
                Fact::Struct(decls, env)
            }
            fact if !self.has_loop(&place.frames) => fact,
            // Each round of a loop gives the field a value, and they must agree.
            Fact::Data(value) | Fact::Error(value) => {
                let all = self.collected(&place.frames, value);
                place.frames = vec![self.terms.truthy(all)];
                match fact {
                    Fact::Error(_) => Fact::Error(self.terms.apply(Function::First, &[all])),
                    _ if self.terms.is_constant(value) => fact,
                    _ => Fact::Data(self.terms.apply(Function::Unify, &[all])),
                }
            }
            _ => return,
        };
        push(&mut self.cells[vertex].facts, (place, fact));
    }

    fn add_leaf(&mut self, vertex: Vertex, place: &Place, decls: &'a [syntax::Decl], outer: &Env<'a>) {
        let literal = self.literal(decls, &outer.unit);
        let depth = self.cells[vertex].depth.max(self.depth_in(&place.frames));
        let cell = &mut self.cells[vertex];
        let env = scope::inside(
            outer,
            Binding::Struct(literal.clone(), vertex, RefCell::default()),
            cell.known.clone(),
            depth,
        );
        let task = |&position: &usize| {
            Some(Task { decl: &decls[position], place: place.at(position), env: env.clone() })
        };
        cell.tasks.extend(literal.tasks.iter().map(task));
        push(&mut cell.leaves, Leaf { place: place.clone(), literal, env });
    }

    /// Runs all that is left to do in a vertex.
    pub(super) fn settle(&mut self, vertex: Vertex) {
        self.run_tasks(vertex, None);
    }

    /// Runs the work that may add to the field `label`, or else all of it.
    pub(super) fn run_tasks(&mut self, vertex: Vertex, label: Option<&Label>) {
        let cell = &mut self.cells[vertex];
        cell.done += cell.tasks[cell.done..].iter().take_while(|task| task.is_none()).count();
        let mut position = cell.done;
        self.terms.budget.look(cell.tasks.len() - position);
        while position < self.cells[vertex].tasks.len() || self.choose_next(vertex) {
            let Some(pending) = self.cells[vertex].tasks.get(position) else { continue };
            let pending = pending.as_ref().map(|task| (task.decl, task.env.clone()));
            if pending
                .is_some_and(|(decl, env)| label.is_none_or(|label| self.may_declare(decl, label, &env)))
                && let Some(task) = self.cells[vertex].tasks[position].take()
            {
                self.nested(task.decl.span, |this| this.apart(|this| this.run(vertex, task)));
            }
            position += 1;
        }
    }

    fn may_declare(&mut self, decl: &'a syntax::Decl, label: &Label, env: &Env<'a>) -> bool {
        match &decl.kind {
            DeclKind::Comprehension(_, Expr { kind: ExprKind::Struct(body), .. }) => {
                let literal = self.literal(body, &env.unit);
                literal.fields.contains_key(label)
                    || !literal.patterns.is_empty()
                    || literal.tasks.iter().any(|&position| self.may_declare(&body[position], label, env))
            }
            DeclKind::Field(_) => label.is_regular(),
            DeclKind::Embed(Expr { kind: ExprKind::Call(function, _), .. }) => {
                function.kind != ExprKind::Ident("error".into())
            }
            _ => true,
        }
    }

    fn run(&mut self, vertex: Vertex, Task { decl, place, env }: Task<'a>) {
        match &decl.kind {
            DeclKind::Embed(value) => self.add_expr(vertex, &place, value, &env),
            DeclKind::Comprehension(clauses, body) => {
                for (position, (frames, env)) in self.rounds(clauses, &env, false).into_iter().enumerate() {
                    self.add_expr(vertex, &place.under(&frames).at(position), body, &env);
                }
            }
            DeclKind::Field(field) if let syntax::Label::Dynamic(key) = &field.label => {
                let key = self.operand(key, &env);
                // `for k, v in map {(k): v}` is the map.
                if let Some((&binder, outer)) = place.frames.split_last()
                    && *self.terms.head(key) == Head::Key
                    && self.terms.arg(key, 0) == binder
                    && matches!(field.value.kind, ExprKind::Ident(_))
                    && self.operand(&field.value, &env) == self.terms.raw(Head::Element, &[binder])
                {
                    let map = self.terms.coerce(Monoid::Map, self.terms.arg(binder, 0));
                    return self.note(
                        vertex,
                        &Place { frames: outer.to_vec(), rank: place.rank.clone() },
                        Fact::Data(map),
                    );
                }
                self.cells[vertex].computed.push(Computed { key, place, field, env });
            }
            _ => {}
        }
    }

    /// Runs `work`, and gives what its operands need instead of passing that on.
    pub(super) fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Id) {
        let outer = std::mem::take(&mut self.needs);
        let result = work(self);
        let needs = std::mem::replace(&mut self.needs, outer);
        (result, self.terms.and(&needs))
    }
}
