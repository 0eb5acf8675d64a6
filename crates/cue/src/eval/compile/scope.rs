//! Lexical scopes: what each name stands for.

use cuechart_data::{Code, Diagnostic, Span, nearest};
use rustc_hash::FxHashMap;

use super::{Compiler, SavedFrame};
use crate::eval::ir::Op;
use crate::eval::label::Label;
use crate::eval::value::{Kinds, Val};
use crate::stdlib;
use crate::syntax::{self as ast, DeclKind, ExprKind};

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning<'s, 'a> {
    Field(Label<'a>),
    /// An alias of a field with a fixed label.
    FieldAlias(Label<'a>),
    DynamicField(&'s ast::Expr),
    Let(u32),
    Bound,
    Key,
}

/// One lexical scope, which is one environment at run time.
#[derive(Clone, Default)]
pub(super) struct Frame<'s, 'a> {
    pub names: Vec<(&'s str, Meaning<'s, 'a>)>,
    /// The same for scopes that are too large to scan.
    pub index: FxHashMap<&'s str, Meaning<'s, 'a>>,
    pub is_used: bool,
    /// Whether it is a comprehension's clause, whose names count as fields rather than as aliases.
    pub is_clause: bool,
    pub has_alias: bool,
    /// Whether it or a scope around it has an alias.
    pub sees_alias: bool,
    /// Its lasting copy, once a value inside it has been deferred.
    pub saved: Option<&'a SavedFrame<'a>>,
    /// The aliases and `let`s that nothing has referred to yet.
    pub unused: Vec<&'s ast::Ident>,
}

impl<'s, 'a> Frame<'s, 'a> {
    pub(super) fn of(names: Vec<(&'s str, Meaning<'s, 'a>)>) -> Frame<'s, 'a> {
        let index =
            if names.len() > 16 { names.iter().rev().copied().collect() } else { FxHashMap::default() };
        Frame { names, index, ..Frame::default() }
    }

    pub(super) fn is_alias(&self, meaning: Meaning<'s, 'a>) -> bool {
        !self.is_clause && !matches!(meaning, Meaning::Field(_))
    }

    pub(super) fn find(&self, name: &str) -> Option<Meaning<'s, 'a>> {
        if self.index.is_empty() {
            self.names.iter().find(|(known, _)| *known == name).map(|(_, meaning)| *meaning)
        } else {
            self.index.get(name).copied()
        }
    }
}

impl<'s, 'a> Compiler<'_, 's, 'a> {
    /// Opens a scope. As in cue, an alias or a `let` may not hide a field, nor a field one of them.
    pub(super) fn enter(&mut self, mut frame: Frame<'s, 'a>, span: Span) {
        let outer_alias = self.frames.last().is_some_and(|outer| outer.sees_alias);
        frame.has_alias = frame.names.iter().any(|(_, meaning)| frame.is_alias(*meaning));
        frame.sees_alias = outer_alias || frame.has_alias;
        for &(name, meaning) in if frame.sees_alias { &frame.names[..] } else { &[] } {
            let may_be_alias = |outer: &Frame<'s, 'a>| outer.has_alias && outer.find(name).is_some();
            if name == "_" || !(frame.is_alias(meaning) || self.frames.iter().any(may_be_alias)) {
                continue;
            }
            let hidden = self.frames.iter().rev().find_map(|outer| Some(outer.is_alias(outer.find(name)?)));
            if hidden.is_some_and(|is_alias| is_alias != frame.is_alias(meaning))
                && !self.open_lets.contains(&name)
            {
                let span =
                    frame.unused.iter().find(|alias| alias.name == name).map_or(span, |alias| alias.span);
                self.error(
                    span,
                    format!(
                        "`{name}` names both a field and an alias or `let`, one inside the scope of the other"
                    ),
                );
            }
        }
        self.frames.push(frame);
    }

    pub(super) fn leave(&mut self) -> Frame<'s, 'a> {
        let frame = self.frames.pop().unwrap_or_default();
        for alias in &frame.unused {
            if (self.frames.is_empty() || frame.saved.is_some()) && self.may_be_used_later(&alias.name) {
                continue;
            }
            self.error(alias.span, format!("`{}` is declared and not used", alias.name));
        }
        frame
    }

    /// The scope that the declarations of a struct make.
    pub(super) fn frame(&mut self, decls: &'s [ast::Decl]) -> Frame<'s, 'a> {
        let mut names = Vec::with_capacity(decls.len());
        let mut aliases = Vec::new();
        let mut lets = 0;
        for decl in decls {
            match &decl.kind {
                DeclKind::Field(field) => {
                    let label = self.label(&field.label);
                    if let (ast::Label::Ident(name), Some(label)) = (&field.label, label) {
                        names.push((name.as_str(), Meaning::Field(label)));
                    }
                    match (&field.alias, &field.label, label) {
                        (Some(alias), _, Some(label)) => aliases.push((alias, Meaning::FieldAlias(label))),
                        (Some(alias), ast::Label::Dynamic(name), _) => {
                            aliases.push((alias, Meaning::DynamicField(name)))
                        }
                        _ => {}
                    }
                }
                DeclKind::Let(name, _) => {
                    aliases.push((name, Meaning::Let(lets)));
                    lets += 1;
                }
                _ => {}
            }
        }
        let unused = aliases.iter().map(|(alias, _)| *alias).collect();
        for (alias, meaning) in aliases {
            if names.iter().any(|(known, _)| *known == alias.name) {
                self.error(alias.span, format!("`{}` is declared twice in this scope", alias.name));
            }
            names.push((&alias.name, meaning));
        }
        Frame { unused, ..Frame::of(names) }
    }

    /// The path of the standard package that `expr` names, if it names one.
    pub(super) fn standard_package(&mut self, expr: &'s ast::Expr) -> Option<&'s str> {
        let ExprKind::Ident(name) = &expr.kind else { return None };
        let is_shadowed = || self.frames.iter().any(|frame| frame.find(name).is_some());
        if self.file.is_none() {
            return stdlib::package_named(name)
                .filter(|_| !is_shadowed() && !self.shared.contains_key(name.as_str()));
        }
        let at =
            self.imports.iter().position(|import| import.slot.is_none() && import.name == name.as_str())?;
        if is_shadowed() {
            return None;
        }
        self.imports[at].is_used = true;
        Some(ast::Import::split(&self.imports[at].syntax.path).0)
    }

    pub(super) fn reference(&mut self, name: &str, span: Span) -> Op<'a> {
        if name == "_" {
            return Op::Const(Val::Type(Kinds::ANY, None));
        }
        let found =
            self.frames.iter().rev().enumerate().find_map(|(up, frame)| Some((up, frame.find(name)?)));
        if let Some((up, meaning)) = found {
            let at = self.frames.len() - 1 - up;
            self.frames[at].is_used = true;
            self.frames[at].unused.retain(|alias| alias.name != name);
            let up = up as u32;
            return match meaning {
                Meaning::Field(label) | Meaning::FieldAlias(label) => Op::Field(up, label),
                Meaning::Let(index) => Op::Let(up, index),
                Meaning::Bound => Op::Bound(up),
                Meaning::Key => Op::Key(up),
                Meaning::DynamicField(label)
                    if label.span.file == span.file && label.span.range().contains(&span.range().start) =>
                {
                    self.error(span, format!("the label of `{name}` depends on itself"))
                }
                Meaning::DynamicField(label) => {
                    let inner = self.frames.split_off(at + 1);
                    let own = std::mem::take(&mut self.frames[at]);
                    // Without the alias itself, labels that name each other cannot recurse.
                    self.frames[at] =
                        Frame::of(own.names.iter().copied().filter(|(other, _)| *other != name).collect());
                    let label = self.expr(label);
                    self.frames[at] = own;
                    self.frames.extend(inner);
                    Op::DynamicField(up, label)
                }
            };
        }
        if let Some(import) = self.imports.iter_mut().find(|import| import.name == name) {
            import.is_used = true;
            return match import.slot {
                Some(slot) => Op::Import(slot),
                None => stdlib::whole(self.session, ast::Import::split(&import.syntax.path).0, span).op,
            };
        }
        if let Some(label) = self.shared.get(name) {
            return Op::Field(self.frames.len() as u32 - 1, *label);
        }
        if let Some(value) = stdlib::predeclared(self.session, name.strip_prefix("__").unwrap_or(name), span)
        {
            return Op::Const(value);
        }
        let mut error =
            Diagnostic::error(Code::CueUndefined, format!("reference `{name}` not found")).at(span);
        let known = self
            .frames
            .iter()
            .flat_map(|frame| &frame.names)
            .map(|(name, _)| *name)
            .chain(self.shared.keys().copied());
        if let Some(path) = stdlib::package_named(name) {
            error = error.with_help(format!("add `import \"{path}\"`"));
        } else if let Some(meant) =
            nearest(name, known.chain(["string", "bool", "int", "number", "float", "bytes"]))
        {
            error = error.with_help(format!("did you mean `{meant}`?"));
        }
        self.errors.push(error);
        Op::Bottom
    }
}
