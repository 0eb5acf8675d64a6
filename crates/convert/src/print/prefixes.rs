//! Gives a name to a part of the values that is selected from again and again, as `with` does in a template:
//! `let service = values.controller.service`.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_cue::syntax::{Clause, Decl, DeclKind, Expr, ExprKind, Label, Layout};
use cuechart_data::Str;

use super::naming::endings;
use super::tidy::{self, Names, for_each_part, for_each_value};
use crate::names::is_reserved;

/// A `let` is one more thing to know, so it has to save this many characters.
const LEAST_SAVING: usize = 30;

/// The keys after `values`.
type Keys = Vec<Str>;

/// Shortens the selections in a file's declarations.
pub fn shorten(decls: &mut Vec<Decl>) {
    for (keys, name) in choose(decls).into_iter().rev() {
        let count = |decls: &mut [Decl]| {
            let mut count = 0;
            for_each_value(decls, &mut |value| count += replace(value, &keys, &name));
            count
        };
        let uses = count(decls);
        let value = keys.iter().fold(Expr::ident("values"), |map, key| map.select(key));
        bind(decls, Decl::binding(name.clone(), value), &name, uses);
    }
}

/// The same for the value of a hidden field, whose names must stay inside it.
pub fn shortened(value: Expr) -> Expr {
    let mut decls = vec![Decl::from(value)];
    shorten(&mut decls);
    match decls.pop().map(|last| last.kind) {
        Some(DeclKind::Embed(value)) if decls.is_empty() => value,
        Some(DeclKind::Embed(value)) => tidy::embed(decls, value),
        _ => Expr::bottom(),
    }
}

/// The parts that deserve a name, the shortest first.
fn choose(decls: &mut [Decl]) -> Vec<(Keys, Str)> {
    let (mut paths, mut taken) = (Vec::new(), Names::new());
    note_names(decls, &mut taken);
    for_each_value(decls, &mut |value| survey(value, &mut paths, &mut taken));
    let mut chosen = Vec::new();
    for length in (1..paths.iter().map(Vec::len).max().unwrap_or(0)).rev() {
        let mut groups: BTreeMap<Keys, Vec<Option<Str>>> = BTreeMap::new();
        for path in paths.iter().filter(|path| path.len() >= length) {
            groups.entry(path[..length].to_vec()).or_default().push(path.get(length).cloned());
        }
        for (keys, uses) in groups {
            let words: Vec<String> = keys.iter().map(Str::to_string).collect();
            let is_free = |name: &String| !is_reserved(name) && !taken.contains(name.as_str());
            let Some(name) = endings(&words).find(is_free) else { continue };
            let long = "values.".len() + words.join(".").len();
            let saving = (uses.len() * long).saturating_sub((uses.len() + 1) * name.len() + long);
            if saving >= LEAST_SAVING && uses.iter().flatten().collect::<BTreeSet<_>>().len() > 1 {
                paths.retain(|path| !path.starts_with(&keys));
                taken.insert(name.as_str().into());
                chosen.insert(0, (keys, name.into()));
            }
        }
    }
    chosen
}

/// Notes each whole selection from the values, and each name that a new one must differ from.
fn survey(expr: &mut Expr, paths: &mut Vec<Keys>, taken: &mut Names) {
    if let Some(keys) = keys_of(expr) {
        return paths.push(keys);
    }
    match &expr.kind {
        ExprKind::Ident(name) => _ = taken.insert(name.clone()),
        ExprKind::Struct(members) | ExprKind::List(members) => note_names(members, taken),
        _ => {}
    }
    for_each_part(expr, &mut |part| survey(part, paths, taken));
}

fn note_names(members: &[Decl], taken: &mut Names) {
    for member in members {
        match &member.kind {
            DeclKind::Field(field) => taken.extend(field.label.name().cloned()),
            DeclKind::Let(name, _) => _ = taken.insert(name.name.clone()),
            DeclKind::Comprehension(clauses, _) => {
                let names = clauses.iter().flat_map(|clause| match clause {
                    Clause::For { key, value, .. } => [key.as_ref(), Some(value)],
                    Clause::Let(name, _) => [None, Some(name)],
                    Clause::If(_) => [None, None],
                });
                taken.extend(names.flatten().map(|name| name.name.clone()));
            }
            _ => {}
        }
    }
}

fn keys_of(expr: &Expr) -> Option<Keys> {
    let (base, key) = match &expr.kind {
        ExprKind::Ident(name) => return (name == "values").then(Vec::new),
        ExprKind::Select(base, label) => (base, Label::name(label)?),
        ExprKind::Index(base, index) if let ExprKind::String(key) = &index.kind => (base, key),
        _ => return None,
    };
    let mut keys = keys_of(base)?;
    keys.push(key.clone());
    Some(keys)
}

/// Puts `name` for each selection of `keys`, and counts them.
fn replace(expr: &mut Expr, keys: &Keys, name: &Str) -> usize {
    if keys_of(expr).as_ref() == Some(keys) {
        expr.kind = ExprKind::Ident(name.clone());
        return 1;
    }
    let mut count = 0;
    for_each_part(expr, &mut |part| count += replace(part, keys, name));
    count
}

fn mentions(expr: &mut Expr, name: &Str) -> usize {
    let mut count = usize::from(matches!(&expr.kind, ExprKind::Ident(own) if own == name));
    for_each_part(expr, &mut |part| count += mentions(part, name));
    count
}

/// Puts a `let` at the start of the innermost block that holds all its `uses`.
fn bind(decls: &mut Vec<Decl>, binding: Decl, name: &Str, uses: usize) {
    let mut binding = Some(binding);
    for_each_value(decls, &mut |value| bind_inside(value, &mut binding, name, uses));
    decls.splice(0..0, binding);
}

fn bind_inside(expr: &mut Expr, binding: &mut Option<Decl>, name: &Str, uses: usize) {
    if binding.is_none() || mentions(expr, name) < uses {
        return;
    }
    for_each_part(expr, &mut |part| bind_inside(part, binding, name, uses));
    if let (ExprKind::Struct(members), Layout::Block) = (&mut expr.kind, expr.layout) {
        // A function's parameters come before it.
        let is_out = |last: &Decl| matches!(&last.kind, DeclKind::Field(field) if field.label == Label::Ident("out".into()));
        let is_parameter = |member: &&Decl| matches!(member.kind, DeclKind::Field(_)) && !is_out(member);
        let start = if members.last().is_some_and(is_out) {
            members.iter().take_while(is_parameter).count()
        } else {
            0
        };
        members.splice(start..start, binding.take());
    }
}
