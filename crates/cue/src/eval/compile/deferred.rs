//! Values that are parsed and compiled only when evaluation comes to them.
//!
//! Most of a package is switched off by its values. So the parser skips large values, and each becomes an
//! [`Op::Deferred`] that holds its place in the text and the names that are in scope there.
//!
//! ```cue
//! ingress: {
//!     if values.enabled {
//!         kind: "Ingress"
//!         spec: {…}
//!     }
//! }
//! ```
//!
//! Loading this skips the value of `ingress`. Evaluating `ingress` compiles that value except for the one of
//! `spec`, which is never read unless `values.enabled` is true.
//!
//! The result is what compiling at once would give, since the same names are in scope. Only two things cannot be
//! known of skipped text: which names it uses, so it counts as using all that it mentions, and whether it has a
//! mistake. [`Program::vet`](crate::Program::vet) compiles everything to find those.

use std::cell::Cell;
use std::rc::Rc;

use cuechart_data::{Diagnostics, parallel};
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::scope::{Frame, Meaning};
use super::{Compiler, Imported};
use crate::eval::ir::{Deferred, Expr, Op};
use crate::eval::label::Label;
use crate::eval::session::Session;
use crate::load::{Package, PackageFile};
use crate::syntax as ast;

/// A smaller value in a comprehension costs less to compile than to put off.
const WORTH_DEFERRING: usize = 100;

/// Reading less data than this does not repay waking a thread.
const WORTH_A_THREAD: usize = 16 << 10;

/// What it takes to go on compiling at the top of a file.
#[derive(Clone)]
pub(crate) struct Paused<'a> {
    package: &'a Package,
    file: &'a PackageFile,
    shared: Rc<FxHashMap<&'a str, Label<'a>>>,
    imports: Vec<Imported<'a, 'a>>,
    frame: Frame<'a, 'a>,
}

/// A scope around a deferred value, which outlives the syntax that declared it.
pub(crate) struct SavedFrame<'a> {
    up: Option<&'a SavedFrame<'a>>,
    names: &'a [(&'a str, Meaning<'a, 'a>)],
    is_clause: bool,
    has_alias: bool,
    sees_alias: bool,
}

impl<'a> SavedFrame<'a> {
    fn new(session: &Session<'a>, frame: &Frame<'_, 'a>, up: Option<&'a SavedFrame<'a>>) -> SavedFrame<'a> {
        let names = frame.names.iter().filter_map(|&(name, meaning)| {
            let meaning = match meaning {
                Meaning::Field(label) => return Some((label.text(), Meaning::Field(label))),
                Meaning::FieldAlias(label) => Meaning::FieldAlias(label),
                Meaning::Let(index) => Meaning::Let(index),
                Meaning::Bound => Meaning::Bound,
                Meaning::Key => Meaning::Key,
                // The parser skips nothing in the scope of these.
                Meaning::DynamicField(_) => return None,
            };
            Some((session.text(name), meaning))
        });
        let Frame { is_clause, has_alias, sees_alias, .. } = *frame;
        SavedFrame { up, names: session.slice(&names.collect::<Vec<_>>()), is_clause, has_alias, sees_alias }
    }

    fn restore(&'a self) -> Frame<'a, 'a> {
        let SavedFrame { is_clause, has_alias, sees_alias, .. } = *self;
        Frame { is_clause, has_alias, sees_alias, saved: Some(self), ..Frame::of(self.names.to_vec()) }
    }
}

impl<'a> Compiler<'_, '_, 'a> {
    /// What stands in for the value of a field, if the parser skipped that.
    pub(super) fn defer(&mut self, value: &ast::Expr) -> Option<&'a Expr<'a>> {
        if !matches!(value.kind, ast::ExprKind::Bottom) {
            return None;
        }
        let index = self.skipped.binary_search_by_key(&value.span, |skipped| skipped.span).ok()?;
        let (session, mut scope) = (self.session, None);
        for frame in self.frames.iter_mut().skip(1) {
            scope = frame.saved.or_else(|| Some(session.alloc(SavedFrame::new(session, frame, scope))));
            (frame.saved, frame.is_used) = (scope, true);
        }
        let deferred = session.alloc(Deferred {
            file: self.resumed.map_or_else(|| session.paused.borrow().len(), |outer| outer.file),
            skipped: self.skipped[index],
            name: session.label(self.field_names.first()?).text(),
            scope,
            open_lets: session
                .bump
                .alloc_slice_fill_iter(self.open_lets.iter().map(|name| session.text(name))),
            is_tried: Cell::new(false),
            compiled: Cell::new(None),
        });
        if scope.is_none() {
            session.deferred.borrow_mut().push(deferred);
        }
        Some(session.expr(Op::Deferred(deferred), value.span))
    }

    /// Whether a skipped value has `name` in its text.
    pub(super) fn may_be_used_later(&self, name: &str) -> bool {
        let (Some(file), finder) = (self.file, Finder::new(name)) else { return false };
        let text = file.source.text.as_bytes();
        self.skipped.iter().any(|skipped| finder.find(&text[skipped.span.range()]).is_some())
    }
}

impl<'a> Compiler<'_, 'a, 'a> {
    /// Ends a file, and keeps its scope if a value in it was deferred.
    pub(super) fn pause(&mut self, file: &'a PackageFile, frame: Frame<'a, 'a>) {
        let imports = std::mem::take(&mut self.imports);
        if !file.deferred.is_empty() {
            let frame = Frame { unused: Vec::new(), ..frame };
            let paused = Paused { package: self.package, file, shared: self.shared.clone(), imports, frame };
            self.session.paused.borrow_mut().push(paused);
        }
    }
}

impl<'a> Session<'a> {
    /// `expr`, after compiling it if that was deferred.
    #[inline]
    pub(crate) fn force(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let Op::Deferred(deferred) = expr.op else { return expr };
        deferred.compiled.get().unwrap_or_else(|| {
            let compiled = self.resume(deferred, WORTH_DEFERRING).unwrap_or_else(|errors| {
                self.fatal.set(self.fatal.get().or(Some(self.outside(errors.0, expr.span))));
                self.expr(Op::Bottom, expr.span)
            });
            deferred.compiled.set(Some(compiled));
            compiled
        })
    }

    /// Compiles all that was put off in the packages so far, and gives the mistakes.
    pub(crate) fn compile_deferred(&self) -> Diagnostics {
        let all = self.deferred.borrow().clone();
        let waiting = all.into_iter().filter(|deferred| deferred.compiled.get().is_none());
        let compile = |deferred: &Deferred<'a>| {
            self.resume(deferred, usize::MAX).map(|expr| deferred.compiled.set(Some(expr)))
        };
        Diagnostics(waiting.filter_map(|deferred| compile(deferred).err()).flatten().collect())
    }

    /// Compiles a deferred value. Values inside it of `least_skipped` bytes may be deferred again.
    fn resume(&self, deferred: &Deferred<'a>, least_skipped: usize) -> Result<&'a Expr<'a>, Diagnostics> {
        if let Some(data) = self.read_ahead(deferred) {
            return Ok(data);
        }
        let Paused { package, file, shared, imports, frame } = self.paused.borrow()[deferred.file].clone();
        // The syntax is not kept, so that the next value's can have its memory.
        let (syntax, skipped) = ast::parse_skipped(&file.source, deferred.skipped, least_skipped)?;
        let saved = std::iter::successors(deferred.scope, |scope| scope.up);
        let mut frames: Vec<_> = saved.map(SavedFrame::restore).chain([frame]).collect();
        frames.reverse();
        // An inner value is no member of the top-level field, so it is never that field's native result.
        let field_names = [deferred.name].into_iter().chain(deferred.scope.map(|_| "")).collect();
        let mut compiler = Compiler {
            session: self,
            package,
            shared,
            imports,
            frames,
            file: Some(file),
            field_names,
            open_lets: deferred.open_lets.to_vec(),
            skipped,
            resumed: Some(deferred),
            errors: Diagnostics::default(),
        };
        let compiled = compiler.expr(&syntax);
        if compiler.errors.is_empty() { Ok(compiled) } else { Err(compiler.errors) }
    }

    /// The value of `wanted`, if it is plain data. Other large parts of the same top-level field are about to be
    /// needed too, so all are read at once, on several cores.
    fn read_ahead(&self, wanted: &Deferred<'a>) -> Option<&'a Expr<'a>> {
        if wanted.is_tried.replace(true) {
            return None;
        }
        let paused = self.paused.borrow();
        let is_large = |deferred: &Deferred<'a>| deferred.skipped.span.range().len() >= WORTH_A_THREAD;
        let (all, mut parts) = (self.deferred.borrow(), vec![wanted]);
        if wanted.scope.is_none() && is_large(wanted) {
            parts.extend(all.iter().filter(|other| {
                std::ptr::eq(other.name, wanted.name)
                    && paused
                        .get(other.file)
                        .is_some_and(|own| std::ptr::eq(own.package, paused[wanted.file].package))
                    && is_large(other)
                    && !other.is_tried.replace(true)
            }));
        }
        let place = |part: &&Deferred<'a>| (&*paused[part.file].file.source, part.skipped.span);
        let places = Vec::from_iter(parts.iter().map(place));
        let nodes = parallel::map(&places, usize::MAX, |&(source, span)| ast::read_data(source, span));
        for (part, node) in parts.into_iter().zip(nodes) {
            part.compiled.set(node.map(|node| self.plain(self.arena.data.alloc(node))));
        }
        wanted.compiled.get()
    }
}
