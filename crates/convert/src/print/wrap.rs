//! Breaks lines that are too long, from the outside in.

use cuechart_cue::syntax::{
    BinaryOp, Clause, Decl, DeclKind, Expr, ExprKind, Label, Layout, format_expr, is_plain_label,
};

use super::tidy::is_multiline;

const WIDTH: usize = 116;
const TAB: usize = 4;

/// Lays out members that each start a line, `depth` tabs in.
pub fn members(decls: &mut [Decl], depth: usize) {
    let label =
        |decl: &Decl| if let DeclKind::Field(field) = &decl.kind { label_width(&field.label) } else { 0 };
    // The values of neighbouring fields are aligned.
    let is_inline = |decl: &Decl| matches!(&decl.kind, DeclKind::Field(field) if !is_multiline(&field.value));
    for run in decls.chunk_by_mut(|a, b| is_inline(a) && is_inline(b)) {
        let widest = run.iter().map(label).max().unwrap_or(0);
        for decl in run {
            member(decl, depth * TAB + widest - label(decl), depth);
        }
    }
    // `cue fmt` would take the last line of a broken condition for a row of the fields after it.
    for at in 1..decls.len() {
        let is_broken =
            matches!(&decls[at - 1].kind, DeclKind::Field(field) if has_broken_operator(&field.value));
        decls[at].trivia.blank_before |= is_broken;
    }
}

fn label_width(label: &Label) -> usize {
    match label {
        Label::Ident(name) => name.len() + 2,
        Label::String(name) => name.len() + if is_plain_label(name) { 2 } else { 4 },
        Label::Dynamic(key) | Label::Pattern(_, key) => width(key) + 4,
    }
}

/// The length of an expression's first line.
fn width(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Struct(_) | ExprKind::List(_) if expr.layout == Layout::Block => 1,
        _ => format_expr(expr).lines().next().map_or(0, str::len),
    }
}

fn member(decl: &mut Decl, column: usize, depth: usize) {
    match &mut decl.kind {
        // A helper's lines break alike whether or not it is a function, so a new caller moves none of them.
        DeclKind::Field(field)
            if depth == 1 && matches!(&field.label, Label::Ident(name) if name == "out") =>
        {
            fit(&mut field.value, column + label_width(&field.label) - TAB, 0)
        }
        DeclKind::Field(field) => fit(&mut field.value, column + label_width(&field.label), depth),
        DeclKind::Let(name, value) => {
            let column = column + name.name.len() + "let  = ".len();
            // Here a struct of one field has braces, so they get lines of their own as any other's do.
            if value.layout == Layout::Bare && (is_multiline(value) || column + width(value) > WIDTH) {
                value.layout = Layout::Block;
            }
            fit(value, column, depth)
        }
        DeclKind::Embed(value) => fit(value, column, depth),
        DeclKind::Comprehension(clauses, body) => comprehension(clauses, body, column, depth),
        _ => {}
    }
}

fn comprehension(clauses: &mut Vec<Clause>, body: &mut Expr, mut column: usize, depth: usize) {
    let parts = |clause: &mut Clause| -> (usize, Expr) {
        match clause {
            Clause::For { key, value, source } => {
                (9 + value.name.len() + key.as_ref().map_or(0, |key| key.name.len() + 2), source.clone())
            }
            Clause::If(condition) => (4, condition.clone()),
            Clause::Let(name, value) => (8 + name.name.len(), value.clone()),
        }
    };
    let length = |clauses: &mut [Clause]| -> usize {
        clauses.iter_mut().map(parts).map(|(words, value)| words + width(&value)).sum()
    };
    if let (true, ExprKind::Struct(inner)) = (column + length(clauses) + width(body) > WIDTH, &mut body.kind)
    {
        body.layout = Layout::Block;
        // A last `let` means the same inside the body, where it has a line of its own.
        while let Some(Clause::Let(name, value)) = clauses.pop_if(|last| matches!(last, Clause::Let(..))) {
            inner.insert(0, Decl::binding(name.name, value));
        }
    }
    let is_tall = |clause: &mut Clause| is_multiline(&parts(clause).1);
    let breaks = clauses.len() > 1
        && (column + length(clauses) > WIDTH || clauses.iter_mut().rev().skip(1).any(is_tall));
    if breaks && matches!(body.kind, ExprKind::Struct(_)) {
        body.layout = Layout::Block;
    }
    for (at, clause) in clauses.iter_mut().enumerate() {
        column = if breaks && at > 0 { depth * TAB } else { column } + parts(clause).0;
        let (Clause::For { source: value, .. } | Clause::If(value) | Clause::Let(_, value)) = clause;
        value.on_new_line = breaks;
        fit(value, column, depth);
        let text = format_expr(value);
        column =
            text.rsplit_once('\n').map_or(column + text.len(), |(_, last)| (depth + 1) * TAB + last.len());
    }
    fit(body, column, depth);
}

fn fit(expr: &mut Expr, column: usize, depth: usize) {
    let is_wide = column + width(expr) > WIDTH;
    if !is_wide && !is_multiline(expr) {
        return;
    }
    // `cue fmt` gives the closing brace of such a struct a line of its own.
    let is_ragged = matches!(&expr.kind, ExprKind::Struct(inner) if inner.last().is_some_and(|last| !ends_in_bracket(last)))
        && has_block(expr);
    match &mut expr.kind {
        ExprKind::Struct(inner) if expr.layout == Layout::Bare && inner.len() == 1 => {
            member(&mut inner[0], column, depth)
        }
        ExprKind::Struct(inner) | ExprKind::List(inner)
            if !inner.is_empty() && (is_wide || expr.layout == Layout::Block || is_ragged) =>
        {
            expr.layout = Layout::Block;
            members(inner, depth + 1);
        }
        ExprKind::Struct(inner) | ExprKind::List(inner) => {
            inner.iter_mut().for_each(|decl| member(decl, column + 1, depth))
        }
        // What follows on the line needs room too.
        ExprKind::Select(inner, _) | ExprKind::Index(inner, _) => fit(inner, column + ").out(".len(), depth),
        ExprKind::Paren(inner) | ExprKind::Unary(_, inner) => fit(inner, column + 1, depth),
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
            fit(left, column + " &&".len(), depth);
            right.on_new_line = is_wide || is_multiline(right);
            fit(right, (depth + 1) * TAB, depth + usize::from(right.on_new_line));
        }
        ExprKind::Binary(BinaryOp::Unify, left, right) => {
            fit(right, column + width(left) + " & ".len(), depth)
        }
        ExprKind::Binary(_, left, right) => {
            fit(left, column + width(right).min(WIDTH / 4) + " == ".len(), depth);
            fit(right, depth * TAB + 2 * TAB, depth);
        }
        // `cue fmt` would not indent arguments on lines of their own, so the lines break inside the widest one.
        ExprKind::Call(function, arguments) => {
            let widths: Vec<usize> = arguments.iter().map(|argument| width(argument) + ", ".len()).collect();
            let (start, all) = (column + width(function) + 1, widths.iter().sum::<usize>());
            let widest = widths.iter().copied().max();
            for (argument, own) in arguments.iter_mut().zip(widths) {
                fit(argument, start + if Some(own) == widest { all - own } else { 0 }, depth);
            }
        }
        _ => {}
    }
}

fn ends_in_bracket(member: &Decl) -> bool {
    let value = match &member.kind {
        DeclKind::Field(field) => &field.value,
        DeclKind::Embed(value) | DeclKind::Comprehension(_, value) => value,
        _ => return false,
    };
    match &value.kind {
        ExprKind::Struct(inner) if value.layout == Layout::Bare => inner.last().is_some_and(ends_in_bracket),
        kind => matches!(kind, ExprKind::Struct(_) | ExprKind::List(_) | ExprKind::Index(..)),
    }
}

fn has_broken_operator(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Paren(inner) | ExprKind::Unary(_, inner) => has_broken_operator(inner),
        ExprKind::Binary(_, left, right) => {
            right.on_new_line || has_broken_operator(left) || has_broken_operator(right)
        }
        _ => false,
    }
}

/// Whether it has a struct or a list of several lines. To `cue fmt`, the lines of a text do not count.
fn has_block(expr: &Expr) -> bool {
    let mut found =
        expr.layout == Layout::Block && matches!(expr.kind, ExprKind::Struct(_) | ExprKind::List(_));
    expr.for_each_child(&mut |child| found = found || has_block(child));
    found
}
