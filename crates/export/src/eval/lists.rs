//! The elements of a list.

use std::rc::Rc;

use cuechart_cue::syntax::{Clause, Decl, DeclKind, Expr, ExprKind};
use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::scope::{self, Binding, Env};
use super::{Evaluator, Fact, Place, Source, Vertex};
use crate::go::Go;

/// The elements of a list, each after its conditions and loops.
pub(super) type Items = Rc<[(Vec<Id>, Vertex)]>;

pub fn is_closed(list: &[Decl]) -> bool {
    !matches!(list, [Decl { kind: DeclKind::Ellipsis(_), .. }])
}

impl<'a> Evaluator<'a> {
    /// The elements, each with its conditions and loops, if the vertex is a list that is written out.
    pub(super) fn items(&mut self, vertex: Vertex) -> Option<Items> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        self.data_cases(vertex).is_empty().then(|| self.own_items(vertex))?
    }

    /// The same, whatever data the list is unified with.
    pub(super) fn own_items(&mut self, vertex: Vertex) -> Option<Items> {
        if self.cells[vertex].items.is_some() {
            return self.cells[vertex].items.clone();
        }
        let mut lists: Vec<Vec<(Vec<Id>, Source<'a>)>> = Vec::new();
        for (place, fact) in self.cells[vertex].facts.clone() {
            if let Fact::List(decls, env) = fact
                && is_closed(decls)
                && place.frames.is_empty()
            {
                let env = scope::inside(&env, Binding::File, env.known.clone(), self.cells[vertex].depth);
                lists.push(self.apart(|this| this.written_items(decls, &env)).0);
            }
        }
        lists.sort_by_key(|list| std::cmp::Reverse(list.len()));
        let (longest, always) = (lists.first()?, self.terms.bool(true));
        let mut items = Vec::new();
        for (position, (frames, _)) in longest.iter().enumerate() {
            let alike = lists.iter().filter_map(|list| list.get(position)).filter(|(own, _)| own == frames);
            let mut conjuncts: Vec<_> = alike.map(|(_, source)| (Place::default(), source.clone())).collect();
            self.add_element_types(vertex, &mut conjuncts);
            let item = self.part(vertex, conjuncts, always, self.depth_in(frames));
            items.extend(self.narrow(vertex, frames).map(|frames| (frames, item)));
        }
        Some(self.cells[vertex].items.insert(items.into()).clone())
    }

    fn written_items(&mut self, decls: &'a [Decl], env: &Env<'a>) -> Vec<(Vec<Id>, Source<'a>)> {
        let mut items = Vec::new();
        for decl in decls {
            match &decl.kind {
                DeclKind::Embed(value) => items.push((Vec::new(), Source::Expr(value, env.clone()))),
                DeclKind::Comprehension(clauses, body) => {
                    items.extend(
                        self.rounds(clauses, env, true)
                            .into_iter()
                            .map(|(frames, env)| (frames, Source::Expr(body, env))),
                    );
                }
                _ => {}
            }
        }
        items
    }

    fn add_element_types(&self, vertex: Vertex, conjuncts: &mut Vec<(Place, Source<'a>)>) {
        for (place, fact) in &self.cells[vertex].facts {
            if let Fact::List([.., Decl { kind: DeclKind::Ellipsis(Some(rest)), .. }], env) = fact {
                conjuncts.push((place.clone(), Source::Expr(rest, env.clone())));
            }
        }
    }

    /// The binder of a loop over some data of the vertex, and each element under the vertex's types.
    pub fn any_element(&mut self, vertex: Vertex, list: Id) -> Option<([Id; 3], Vertex)> {
        let vertex = self.expand(vertex);
        self.settle(vertex);
        let mut conjuncts = Vec::new();
        self.add_element_types(vertex, &mut conjuncts);
        if conjuncts.is_empty() {
            return None;
        }
        let (depth, always) = (self.cells[vertex].depth, self.terms.bool(true));
        let variables = self.terms.bind(depth, list);
        // Where there are elements at all, the alternative that is a list was taken.
        conjuncts.iter_mut().for_each(|(place, _)| place.frames.clear());
        conjuncts.push((Place::default(), Source::Fact(Fact::Data(variables[2]))));
        Some((variables, self.part(vertex, conjuncts, always, depth + 1)))
    }

    /// `list[position]`, if the list is written out. The first element may be a choice.
    pub(super) fn element(&mut self, list: Vertex, position: i64, depth: u32) -> Option<Vertex> {
        let (items, position) = (self.items(list)?, usize::try_from(position).ok()?);
        if items.get(..=position).is_some_and(|before| before.iter().all(|(frames, _)| frames.is_empty())) {
            return Some(items[position].1);
        }
        if position > 0 || items.iter().any(|(frames, _)| self.has_loop(frames)) {
            return None;
        }
        let (mut conjuncts, mut cases, mut place) = (Vec::new(), Vec::new(), Place::default());
        for (frames, item) in items.iter() {
            let (guard, holder) = (self.guard(frames), self.expand(*item));
            // A part of the values is complete as it is, and need not bring its type along.
            let is_input = self.data_cases(holder).iter().any(|&(_, value)| self.terms.is_input(value));
            let value = is_input.then(|| self.term(holder)).filter(|&value| self.terms.is_input(value));
            conjuncts.push((
                place.under(&[guard]),
                value.map_or(Source::Vertex(*item), |value| Source::Fact(Fact::Data(value))),
            ));
            cases.push(guard);
            place.frames.push(self.terms.not(guard));
            if frames.is_empty() {
                break;
            }
        }
        let (exists, list) = (self.terms.or(&cases), self.expand(list));
        Some(self.part(list, conjuncts, exists, depth))
    }

    pub(super) fn list_term(&mut self, items: &[(Vec<Id>, Vertex)]) -> Id {
        let mut pieces = Vec::new();
        for (frames, item) in items {
            let value = self.term(*item);
            let piece = if *self.terms.head(value) == Head::Call(Function::Fail) {
                value
            } else {
                self.terms.item(value)
            };
            pieces.push((&frames[..], piece));
        }
        self.terms.group(Monoid::List, &pieces)
    }

    /// `steps: [first, for i, x in list {next}]`, where `next` refers to `steps[i]`.
    pub(super) fn recurrence(&mut self, vertex: Vertex, decls: &'a [Decl], env: &Env<'a>) -> Option<Id> {
        let [first, later] = decls else { return None };
        let (DeclKind::Embed(first), DeclKind::Comprehension(clauses, body)) = (&first.kind, &later.kind)
        else {
            return None;
        };
        let start = clauses.iter().position(|clause| !matches!(clause, Clause::If(_)))?;
        let Clause::For { key: Some(index), value, source } = &clauses[start] else { return None };
        let lets = clauses[start + 1..]
            .iter()
            .map(|clause| if let Clause::Let(_, value) = clause { Some(value) } else { None });
        let (lets, own) = (lets.collect::<Option<Vec<&Expr>>>()?, self.cells[vertex].name.as_ref()?);
        let name = lets.into_iter().chain([body]).find_map(|expr| previous(expr, own, &index.name))?;

        let (frames, _) = self.rounds(&clauses[..start], env, true).pop()?;
        let (first, over, guard) = (self.operand(first, env), self.operand(source, env), self.guard(&frames));
        let over = self.terms.when(Monoid::List, guard, over);
        let depth = env.depth.max(self.cells[vertex].depth);
        let [binder, key, element] = self.terms.bind(depth, over);
        // A state is always a map, so any other value travels inside one.
        let (held, is_map) = (self.terms.raw(Head::State, &[binder]), self.terms.kinds(first) == Kinds::MAP);
        let state = if is_map { held } else { self.terms.field(held, "of") };
        let mut env = scope::inside(env, Binding::Previous(name, state), env.known.clone(), depth + 1);
        for (name, variable) in [(index, key), (value, element)] {
            env = scope::named(&env, &name.name, self.data(variable, depth + 1));
        }
        let (_, env) = self.rounds(&clauses[start + 1..], &env, true).pop()?;
        let next = self.operand(body, &env);
        if is_map {
            let next = self.terms.coerce(Monoid::Map, next);
            return Some(self.terms.raw(Head::Steps, &[binder, first, next]));
        }
        let [first, next] = [first, next].map(|value| self.terms.record(&[("of", value)]));
        let steps = self.terms.raw(Head::Steps, &[binder, first, next]);
        Some(self.terms.flat_map(Monoid::List, steps, depth, &|terms, held, _| {
            let value = terms.field(held, "of");
            terms.item(value)
        }))
    }
}

/// The name in `list[index]`, if the expression has that anywhere.
fn previous<'a>(expr: &'a Expr, list: &str, index: &str) -> Option<&'a str> {
    if let ExprKind::Index(base, position) = &expr.kind
        && let (ExprKind::Ident(name), ExprKind::Ident(position)) = (&base.kind, &position.kind)
        && (name.as_str(), position.as_str()) == (list, index)
    {
        return Some(name);
    }
    let mut found = None;
    expr.for_each_child(&mut |child| found = found.or_else(|| previous(child, list, index)));
    found
}
