//! The named templates that a package still needs as text.

use cuechart_term::Function;
use std::collections::BTreeSet;

use cuechart_data::Str;
use cuechart_template::syntax::{Command, Expr, ExprKind, Item, Pipeline};

use cuechart_analyze::Compiled;
use cuechart_analyze::Defines;
use cuechart_term::Monoid;

/// The templates that a chart's remaining includes can reach.
pub fn needed(chart: &Compiled<'_>, defines: &Defines) -> BTreeSet<Str> {
    let ir = &chart.ir;
    let mut pending: Vec<Vec<Str>> = Vec::new();
    for call in ir.terms(&chart.roots()).into_iter().filter_map(|term| ir.as_call(term, Function::Include)) {
        match ir.as_str(call[0]) {
            Some(name) => pending.push(vec![name.clone()]),
            None => {
                let parts = ir
                    .pieces(Monoid::Text, call[0])
                    .into_iter()
                    .filter_map(|piece| ir.as_str(piece).cloned());
                pending.push(std::iter::once(Str::new()).chain(parts).collect());
            }
        }
    }
    let mut needed = BTreeSet::new();
    while let Some(pattern) = pending.pop() {
        let matches = |name: &Str| match &pattern[..] {
            [whole] if !whole.is_empty() => name == whole,
            parts => parts.iter().all(|part| name.contains(part.as_str())),
        };
        // A name of which nothing is known is taken to be a helper's.
        for (name, define) in defines
            .iter()
            .filter(|(name, define)| matches(name) && (!define.is_file() || pattern.concat().contains('.')))
        {
            if needed.insert(name.clone()) {
                calls_in_block(define.body(), &mut pending);
            }
        }
    }
    needed
}

pub fn text<'a>(names: impl Iterator<Item = &'a Str>, defines: &Defines) -> String {
    names.map(|name| defines[name].text(name) + "\n").collect::<Vec<_>>().join("\n")
}

/// Adds the name of each included template: one part if it is written out, and otherwise an empty
/// part and the literal text that it is made from.
fn calls_in_block(items: &[Item], found: &mut Vec<Vec<Str>>) {
    for item in items {
        let (pipelines, blocks): (Vec<&Pipeline>, Vec<&[Item]>) = match item {
            Item::Action(action) => (vec![&action.pipeline], Vec::new()),
            Item::If(branches) | Item::With(branches) => (
                branches.arms.iter().map(|arm| &arm.pipeline).collect(),
                branches.arms.iter().map(|arm| &arm.body[..]).chain(branches.otherwise.as_deref()).collect(),
            ),
            Item::Range(range) => (
                vec![&range.pipeline],
                std::iter::once(&range.body[..]).chain(range.otherwise.as_deref()).collect(),
            ),
            Item::Template(call) => {
                found.push(vec![call.name.clone()]);
                (call.argument.iter().collect(), Vec::new())
            }
            _ => continue,
        };
        pipelines
            .into_iter()
            .flat_map(|pipeline| &pipeline.commands)
            .for_each(|command| calls_in_command(command, found));
        blocks.into_iter().for_each(|block| calls_in_block(block, found));
    }
}

fn calls_in_command(command: &Command, found: &mut Vec<Vec<Str>>) {
    // Text that `tpl` runs may include anything.
    if matches!(&command.head.kind, ExprKind::Function(name) if name == "tpl") {
        found.push(vec![Str::new()]);
    }
    if matches!(&command.head.kind, ExprKind::Function(name) if name == "include") {
        found.extend(command.arguments.first().map(|name| match &name.kind {
            ExprKind::String(whole) => vec![whole.clone()],
            _ => std::iter::once(Str::new()).chain(literals(name)).collect(),
        }));
    }
    for operand in std::iter::once(&command.head).chain(&command.arguments) {
        commands_of(operand).iter().for_each(|inner| calls_in_command(inner, found));
    }
}

fn commands_of(operand: &Expr) -> &[Command] {
    match &operand.kind {
        ExprKind::Pipeline(pipeline) => &pipeline.commands,
        ExprKind::Chain(base, _) => commands_of(base),
        _ => &[],
    }
}

/// The literal text in the arguments of a `print` or `printf`.
fn literals(operand: &Expr) -> Vec<Str> {
    let arguments = commands_of(operand).iter().flat_map(|command| &command.arguments);
    let texts = arguments
        .filter_map(|argument| if let ExprKind::String(text) = &argument.kind { Some(text) } else { None });
    texts
        .flat_map(|text| {
            text.split("%s").flat_map(|part| part.split("%v")).map(Str::from).collect::<Vec<_>>()
        })
        .collect()
}
