//! Layout, quotes and imports: the last touches on a syntax tree.

use std::collections::BTreeSet;

use cuechart_cue::syntax::{
    Clause, Decl, DeclKind, Expr, ExprKind, Label, Layout, Part, format_expr, is_plain_label,
};
use cuechart_data::Str;

/// Past this many characters, a list or a struct gets a line for each member.
const LINE: usize = 90;

pub type Names = BTreeSet<Str>;

pub fn is_multiline(expr: &Expr) -> bool {
    let mut found = expr.layout == Layout::Block;
    expr.for_each_child(&mut |child| found = found || is_multiline(child));
    found
}

/// Whether a struct or a list in it has `...`.
pub fn has_ellipsis(expr: &Expr) -> bool {
    let mut found = matches!(&expr.kind, ExprKind::Struct(members) | ExprKind::List(members)
        if members.iter().any(|member| matches!(member.kind, DeclKind::Ellipsis(_))));
    expr.for_each_child(&mut |child| found = found || has_ellipsis(child));
    found
}

pub fn is_long(expr: &Expr) -> bool {
    is_multiline(expr) || format_expr(expr).len() > LINE
}

pub fn list(members: Vec<Decl>) -> Expr {
    let has_comments = members.iter().any(|member| !member.trivia.above.is_empty());
    let has_clauses = members.iter().any(|member| matches!(member.kind, DeclKind::Comprehension(..)));
    let are_structs = members.iter().all(|member| {
        matches!(&member.kind, DeclKind::Embed(Expr { kind: ExprKind::Struct(_), layout: Layout::Block, .. }))
    });
    let is_one = members.len() == 1;
    let list = Expr::list(members);
    // `[{` ... `}, {` ... `}]` is how lists of structs are written.
    let is_block = has_comments || !are_structs && (has_clauses && !is_one || is_long(&list));
    list.with_layout(if is_block { Layout::Block } else { Layout::Line })
}

/// A struct, or the one value that it would embed.
pub fn structure(mut members: Vec<Decl>) -> Expr {
    match members.pop() {
        Some(Decl { kind: DeclKind::Embed(only), .. }) if members.is_empty() => only,
        Some(last) if !last.trivia.above.is_empty() => {
            Expr::structure(members.into_iter().chain([last]).collect()).with_layout(Layout::Block)
        }
        last => Expr::structure(members.into_iter().chain(last).collect()),
    }
}

/// Embeds `{}` in a struct of nothing but comprehensions. When such a struct is empty and is passed as
/// an argument, the stock cue otherwise takes it for `_`.
pub fn anchored(mut value: Expr) -> Expr {
    if let ExprKind::Struct(members) = &mut value.kind
        && members.iter().any(|member| matches!(member.kind, DeclKind::Comprehension(..)))
        && members.iter().all(|member| matches!(member.kind, DeclKind::Comprehension(..) | DeclKind::Let(..)))
    {
        members.push(Expr::inline_struct(Vec::new()).into());
    }
    value
}

/// Undoes [`anchored`], for a struct that is no argument.
pub fn unanchored(mut value: Expr) -> Expr {
    if let ExprKind::Struct(members) = &mut value.kind {
        members.pop_if(|last| last.kind == DeclKind::Embed(Expr::inline_struct(Vec::new())));
    }
    value
}

/// A struct that is `value`, with `lets` in scope.
pub fn embed(mut lets: Vec<Decl>, value: Expr) -> Expr {
    match value.kind {
        ExprKind::Struct(members) if !members.is_empty() => {
            let is_short = lets.is_empty() && value.layout != Layout::Block;
            lets.extend(members);
            let body = Expr::inline_struct(lets);
            if is_short && !is_long(&body) { body } else { body.with_layout(Layout::Block) }
        }
        _ => {
            let layout = if lets.is_empty() && !is_multiline(&value) { Layout::Line } else { Layout::Block };
            lets.push(value.into());
            Expr::inline_struct(lets).with_layout(layout)
        }
    }
}

/// A struct that is `value`, with a line for each member.
pub fn block(value: Expr) -> Expr {
    embed(Vec::new(), value).with_layout(Layout::Block)
}

/// A struct's members under clauses, which join those of a lone inner comprehension.
pub fn guarded(mut clauses: Vec<Clause>, map: Expr) -> Decl {
    match map.kind {
        ExprKind::Struct(mut members)
            if matches!(&members[..], [Decl { kind: DeclKind::Comprehension(..), trivia, .. }] if trivia.above.is_empty())
                && clauses.len() < 2 =>
        {
            prefixed(std::mem::take(&mut clauses), members.remove(0))
        }
        _ => Decl::comprehension(clauses, block(map)),
    }
}

/// A member of a list, under more clauses.
pub fn prefixed(mut clauses: Vec<Clause>, member: Decl) -> Decl {
    let body = match member.kind {
        DeclKind::Comprehension(own, body) => {
            clauses.extend(own);
            clauses.dedup();
            body
        }
        DeclKind::Embed(value) => embed(Vec::new(), value),
        _ => return member,
    };
    Decl { trivia: member.trivia, ..Decl::comprehension(clauses, body) }
}

/// Takes the quotes off each label that would then shadow nothing and clash with no `let`. Gives
/// the names that the members refer to.
pub fn unquote(members: &mut [Decl], lets: &mut Vec<Str>) -> Names {
    let outer = lets.len();
    for member in members.iter() {
        if let DeclKind::Let(name, _) = &member.kind {
            lets.push(name.name.clone());
        }
    }
    let mut used = Names::new();
    for member in members.iter_mut() {
        let before = lets.len();
        if let DeclKind::Comprehension(clauses, _) = &member.kind {
            let bound = |clause: &Clause| {
                if let Clause::Let(name, _) = clause { Some(name.name.clone()) } else { None }
            };
            lets.extend(clauses.iter().filter_map(bound));
        }
        for_each_value(std::slice::from_mut(member), &mut |value| unquote_in(value, lets, &mut used));
        lets.truncate(before);
    }
    for member in members {
        if let DeclKind::Field(field) = &mut member.kind
            && let Label::String(name) = &field.label
            && is_plain_label(name)
            && !used.contains(name)
            && !lets.contains(name)
        {
            field.label = Label::Ident(name.clone());
        }
    }
    lets.truncate(outer);
    used
}

fn unquote_in(expr: &mut Expr, lets: &mut Vec<Str>, used: &mut Names) {
    match &mut expr.kind {
        ExprKind::Ident(name) => drop(used.insert(name.clone())),
        ExprKind::Struct(members) | ExprKind::List(members) => used.append(&mut unquote(members, lets)),
        _ => for_each_part(expr, &mut |part| unquote_in(part, lets, used)),
    }
}

/// Visits the expressions that are directly inside one that the printer has made.
pub fn for_each_part(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    match &mut expr.kind {
        ExprKind::Struct(members) | ExprKind::List(members) => for_each_value(members, visit),
        ExprKind::Interpolation(parts) => {
            for part in parts {
                if let Part::Expr(hole) = part {
                    visit(hole);
                }
            }
        }
        ExprKind::Paren(inner) | ExprKind::Select(inner, _) | ExprKind::Unary(_, inner) => visit(inner),
        ExprKind::Index(first, second) | ExprKind::Binary(_, first, second) => {
            visit(first);
            visit(second);
        }
        ExprKind::Call(function, arguments) => {
            std::iter::once(&mut **function).chain(arguments).for_each(visit)
        }
        _ => {}
    }
}

/// Visits the expressions of the members of a struct or a list.
pub fn for_each_value(members: &mut [Decl], visit: &mut impl FnMut(&mut Expr)) {
    for member in members {
        match &mut member.kind {
            DeclKind::Field(field) => {
                if let Label::Dynamic(key) | Label::Pattern(_, key) = &mut field.label {
                    visit(key);
                }
                visit(&mut field.value);
            }
            DeclKind::Let(_, value) | DeclKind::Embed(value) | DeclKind::Ellipsis(Some(value)) => {
                visit(value)
            }
            DeclKind::Comprehension(clauses, body) => {
                for Clause::For { source: value, .. } | Clause::If(value) | Clause::Let(_, value) in clauses {
                    visit(value);
                }
                visit(body);
            }
            _ => {}
        }
    }
}
