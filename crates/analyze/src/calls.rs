//! Which named templates a template may include, from its syntax alone.

use std::collections::BTreeSet;

use cuechart_data::{FileId, Str};
use cuechart_template::syntax::{self, Command, Expr, ExprKind, Item, Pipeline};
use cuechart_term::{Id, Ir, Monoid};

use crate::defines::Defines;

/// What is known of a template's name: the literal parts that it has, in order.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    parts: Vec<Str>,
    /// Whether the name starts with the first part, and whether it ends with the last.
    is_anchored: [bool; 2],
}

impl Pattern {
    /// The pattern of one name.
    pub fn exactly(name: &str) -> Pattern {
        Pattern { parts: vec![name.into()], is_anchored: [true; 2] }
    }

    /// The pattern of a computed name.
    pub fn of_term(ir: &Ir, name: Id) -> Pattern {
        let pieces = ir.pieces(Monoid::Text, ir.peel(name));
        let is_literal = |piece: Option<&Id>| piece.is_some_and(|&piece| ir.as_str(piece).is_some());
        let parts = pieces.iter().filter_map(|&piece| ir.as_str(piece).cloned()).collect();
        Pattern { parts, is_anchored: [is_literal(pieces.first()), is_literal(pieces.last())] }
    }

    fn matches(&self, name: &str) -> bool {
        if let ([whole], [true, true]) = (&self.parts[..], self.is_anchored) {
            return name == whole;
        }
        let starts =
            !self.is_anchored[0] || self.parts.first().is_some_and(|part| name.starts_with(part.as_str()));
        let ends =
            !self.is_anchored[1] || self.parts.last().is_some_and(|part| name.ends_with(part.as_str()));
        starts
            && ends
            && self
                .parts
                .iter()
                .try_fold(name, |rest, part| Some(rest.split_once(part.as_str())?.1))
                .is_some()
    }

    /// The templates that it fits. A file is only taken to be meant by a name that looks like a path.
    pub fn names(&self, defines: &Defines) -> BTreeSet<Str> {
        if let ([whole], [true, true]) = (&self.parts[..], self.is_anchored) {
            return defines.contains_key(whole).then(|| whole.clone()).into_iter().collect();
        }
        let is_path = self.parts.iter().any(|part| part.contains('/') || part.ends_with(".yaml"));
        let fitting =
            defines.iter().filter(|(name, define)| self.matches(name) && (is_path || !define.is_file()));
        fitting.map(|(name, _)| name.clone()).collect()
    }
}

/// The includes in some templates.
#[derive(Default)]
pub struct Calls {
    pending: Vec<Pattern>,
    /// The templates that they can lead to.
    pub reached: BTreeSet<Str>,
    /// Whether one of those calls `tpl`.
    pub runs_tpl: bool,
}

impl Calls {
    /// Adds a template, and all that it can lead to.
    pub fn add(&mut self, pattern: Pattern, defines: &Defines) {
        self.pending.push(pattern);
        while let Some(pattern) = self.pending.pop() {
            for name in pattern.names(defines) {
                if self.reached.insert(name.clone()) {
                    self.block(defines[&name].body());
                }
            }
        }
    }

    /// Adds all that template text can lead to.
    pub fn add_text(&mut self, text: &str, defines: &Defines) {
        self.text(text);
        self.pending.pop().into_iter().for_each(|pattern| self.add(pattern, defines));
    }

    fn text(&mut self, text: &str) {
        if text.contains("{{") && ["include", "template"].iter().any(|word| text.contains(word)) {
            match syntax::parse(text, FileId::NONE) {
                Ok(file) => self.block(&file.body),
                // It is a piece of some longer text.
                Err(_) => self.pending.push(Pattern::default()),
            }
        }
    }

    fn block(&mut self, items: &[Item]) {
        for item in items {
            let (pipelines, blocks): (Vec<&Pipeline>, Vec<&[Item]>) = match item {
                Item::Action(action) => (vec![&action.pipeline], Vec::new()),
                Item::If(branches) | Item::With(branches) => (
                    branches.arms.iter().map(|arm| &arm.pipeline).collect(),
                    branches
                        .arms
                        .iter()
                        .map(|arm| &arm.body[..])
                        .chain(branches.otherwise.as_deref())
                        .collect(),
                ),
                Item::Range(range) => (
                    vec![&range.pipeline],
                    std::iter::once(&range.body[..]).chain(range.otherwise.as_deref()).collect(),
                ),
                Item::Template(call) => {
                    self.pending.push(Pattern::exactly(&call.name));
                    (call.argument.iter().collect(), Vec::new())
                }
                _ => continue,
            };
            pipelines
                .into_iter()
                .flat_map(|pipeline| &pipeline.commands)
                .for_each(|command| self.command(command));
            blocks.into_iter().for_each(|block| self.block(block));
        }
    }

    fn command(&mut self, command: &Command) {
        let is = |function: &str| matches!(&command.head.kind, ExprKind::Function(name) if name == function);
        self.runs_tpl |= is("tpl");
        self.pending.extend(command.arguments.first().filter(|_| is("include")).map(pattern_of));
        for operand in std::iter::once(&command.head).chain(&command.arguments) {
            if let ExprKind::String(text) = &operand.kind {
                self.text(text);
            }
            commands_of(operand).iter().for_each(|inner| self.command(inner));
        }
    }
}

/// The pattern of a name that is written out, or made by `print` or `printf`.
pub fn pattern_of(name: &Expr) -> Pattern {
    if let ExprKind::String(whole) = &name.kind {
        return Pattern::exactly(whole);
    }
    let literals = |command: &Command| -> Vec<Str> {
        let texts = command.arguments.iter().filter_map(|argument| {
            if let ExprKind::String(text) = &argument.kind { Some(text) } else { None }
        });
        match &command.head.kind {
            ExprKind::Function(name) if name == "print" => texts.cloned().collect(),
            ExprKind::Function(name) if name == "printf" => {
                let format = texts.take(1).flat_map(|format| format.split('%').enumerate());
                format.map(|(at, part)| part.get(at.min(1)..).unwrap_or("").into()).collect()
            }
            _ => Vec::new(),
        }
    };
    Pattern { parts: commands_of(name).last().map(literals).unwrap_or_default(), is_anchored: [false; 2] }
}

fn commands_of(operand: &Expr) -> &[Command] {
    match &operand.kind {
        ExprKind::Pipeline(pipeline) => &pipeline.commands,
        ExprKind::Chain(base, _) => commands_of(base),
        _ => &[],
    }
}
