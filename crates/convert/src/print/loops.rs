//! Loops as comprehensions.

use cuechart_cue::syntax::{BinaryOp, Clause, Decl, DeclKind, Expr, ExprKind, Ident, Label, Layout};
use cuechart_data::Kinds;

use super::{Printer, library, tidy};
use cuechart_term::{Head, Id, Monoid};

impl Printer<'_> {
    /// A loop whose body is the struct that `print` gives.
    pub(super) fn comprehension(
        &mut self,
        binder: Id,
        monoid: Monoid,
        print: impl FnOnce(&mut Self) -> Expr,
    ) -> Decl {
        let (clauses, body) = self.in_loop(binder, monoid, print);
        if monoid == Monoid::Map { tidy::guarded(clauses, body) } else { Decl::comprehension(clauses, body) }
    }

    /// A loop that adds the members that `print` gives to a list.
    pub(super) fn loop_of_items(&mut self, binder: Id, print: impl FnOnce(&mut Self) -> Vec<Decl>) -> Decl {
        let (mut clauses, mut members) = self.in_loop(binder, Monoid::List, print);
        match members.pop() {
            Some(only) if members.is_empty() => tidy::prefixed(clauses, only),
            last => {
                clauses.push(Clause::each(None, "x", tidy::list(members.into_iter().chain(last).collect())));
                Decl::comprehension(clauses, Expr::ident("x"))
            }
        }
    }

    /// `{steps: [first, for i, x in list let previous = steps[i] {next}]}.steps`
    pub(super) fn steps(&mut self, args: &[Id]) -> Expr {
        // An inner list would hide an outer one of its name, which it may refer to.
        let level = "sub".repeat(self.body.steps.len());
        let (name, rounds) = (format!("{level}steps"), format!("{level}rounds"));
        self.body.steps.push((args[0], name.clone()));
        let first = self.expression(args[1]);
        let (mut clauses, next) =
            self.in_loop(args[0], Monoid::List, |this| tidy::embed(Vec::new(), this.expression(args[2])));
        self.body.steps.pop();
        let mut members = Vec::new();
        // The stock cue may take the list for finished while it is still in a call that the loop runs over.
        if let Some(Clause::For { source, .. }) = clauses.first_mut()
            && is_call(source)
        {
            let call = std::mem::replace(source, Expr::ident(rounds.as_str()));
            members.push(Decl::binding(rounds.as_str(), call));
        }
        let states = tidy::list(vec![first.into(), Decl::comprehension(clauses, next)]);
        let layout = if members.is_empty() { Layout::Line } else { Layout::Block };
        members.push(Decl::field(Label::Ident(name.as_str().into()), states));
        Expr::inline_struct(members).with_layout(layout).dot(name.as_str())
    }

    /// The state before the present round.
    pub(super) fn state(&mut self, binder: Id) -> Expr {
        self.variable(Head::Round, binder);
        Expr::ident(self.variable(Head::State, binder))
    }

    fn in_loop<T>(
        &mut self,
        binder: Id,
        monoid: Monoid,
        print: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Clause>, T) {
        let over = self.ir.arg(binder, 0);
        let (kinds, is_short) = (self.kinds_here(over), self.is_named(over) || self.weight(over) < 3);
        let source = self.expression(over);
        self.enter_scope(binder);
        let body = print(self);
        let used = |this: &Self, head: Head| {
            let scope = this.body.scopes.last()?;
            scope.variables.iter().find(|(own, _)| *own == head).map(|(_, name)| name.clone())
        };
        let (key, element, round) =
            (used(self, Head::Key), used(self, Head::Element), used(self, Head::Round));
        let previous = used(self, Head::State).zip(round.clone());
        let bind = |name: &str, value: Expr| Clause::Let(Ident::new(name), value);
        let is_there = |value: Expr| Clause::If(Expr::binary(BinaryOp::NotEqual, value, Expr::null()));
        let guard = kinds.may_be(Kinds::NULL).then(|| is_there(source.clone()));
        let mut clauses = Vec::new();
        match kinds - Kinds::NULL {
            Kinds::LIST if is_short || guard.is_none() => {
                clauses.extend(guard);
                clauses.push(Clause::each(
                    round.as_deref().or(key.as_deref()),
                    element.as_deref().unwrap_or("_"),
                    source,
                ));
                clauses.extend(key.zip(round).map(|(key, round)| bind(&key, Expr::ident(round))));
            }
            // Helm visits keys in order, which only shows in a list or in text.
            Kinds::MAP if (is_short || guard.is_none()) && monoid == Monoid::Map && round.is_none() => {
                clauses.extend(guard);
                clauses.push(Clause::each(key.as_deref(), element.as_deref().unwrap_or("_"), source));
            }
            Kinds::MAP if is_short => {
                let key = self.variable(Head::Key, binder);
                clauses.push(Clause::each(
                    round.as_deref(),
                    &key,
                    library("Keys", vec![("of", source.clone())]),
                ));
                clauses.extend(element.map(|element| bind(&element, source.index(Expr::ident(key)))));
            }
            _ if key.is_none() => {
                let items = library("Values", vec![("of", source)]);
                clauses.push(Clause::each(round.as_deref(), element.as_deref().unwrap_or("_"), items));
            }
            _ => {
                let entry = self.variable(Head::Entry, binder);
                clauses.push(Clause::each(
                    round.as_deref(),
                    &entry,
                    library("Entries", vec![("of", source)]),
                ));
                for (name, field) in [(key, "key"), (element, "value")] {
                    clauses.extend(name.map(|name| bind(&name, Expr::ident(entry.as_str()).dot(field))));
                }
            }
        }
        if let Some((name, round)) = previous {
            let steps = self.body.steps.iter().rfind(|(own, _)| *own == binder);
            let state = Expr::ident(steps.map_or("steps", |(_, name)| name)).index(Expr::ident(round));
            clauses.push(bind(&name, library("Data", vec![("of", state)])));
        }
        for binding in self.leave_scope().lets {
            if let DeclKind::Let(name, value) = binding.kind {
                clauses.push(Clause::Let(name, value));
            }
        }
        (clauses, body)
    }
}

/// Whether an expression is `(function & {arguments}).out`.
fn is_call(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Select(inner, _) if matches!(inner.kind, ExprKind::Binary(..) | ExprKind::Paren(_)))
}
