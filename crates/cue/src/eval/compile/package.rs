//! Compiles whole packages, and the values in them that were put off.

use std::rc::Rc;

use cuechart_data::{Diagnostics, Span, parallel};
use rustc_hash::FxHashMap;

use super::scope::Frame;
use super::{Compiler, Imported};
use crate::eval::ir::{Deferred, Expr, Member, Op, Struct};
use crate::eval::label::Label;
use crate::eval::session::Session;
use crate::eval::vertex::{Env, Vertex};
use crate::load::{Package, PackageFile};
use crate::syntax as ast;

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

impl<'a> Session<'a> {
    /// The root of a package, which is compiled once a session.
    pub(crate) fn root_of(&self, package: &Rc<Package>) -> Result<&'a Vertex<'a>, Diagnostics> {
        if let Some(root) = self.roots.borrow().get(&package.number) {
            return Ok(root);
        }
        let package: &'a Package = self.arena.packages.alloc(package.clone());
        let mut compiler = Compiler::new(self, package);
        let mut files: Vec<_> = package
            .files
            .iter()
            .map(|file| self.site(self.empty).with(self.compile_file(&mut compiler, file)))
            .collect();
        // The files are one struct, so what one of them embeds does not close the others out.
        if files.len() > 1
            && files.iter().any(|file| matches!(file.expr.op, Op::Struct(literal) if literal.embeds))
        {
            let embeddings = files.iter().map(|file| Member::Embed(file.expr)).collect::<Vec<_>>();
            let whole =
                Struct { members: self.slice(&embeddings), embeds: true, is_data: true, ..Struct::default() };
            files = vec![self.site(self.empty).with(self.expr(Op::Struct(self.alloc(whole)), Span::NONE))];
        }
        if !compiler.errors.is_empty() {
            return Err(compiler.errors);
        }
        let root = self.vertex(None, &files);
        self.roots.borrow_mut().insert(package.number, root);
        Ok(root)
    }

    fn compile_file(&self, compiler: &mut Compiler<'_, 'a, 'a>, file: &'a PackageFile) -> &'a Expr<'a> {
        let (literal, frame) = compiler.file(file);
        let imports = std::mem::take(&mut compiler.imports);
        if !file.deferred.is_empty() {
            let paused =
                Paused { package: compiler.package, file, shared: compiler.shared.clone(), imports, frame };
            self.paused.borrow_mut().push(paused);
        }
        self.expr(Op::Struct(literal), file.span)
    }

    /// `expr`, after compiling it if that was deferred.
    #[inline]
    pub(crate) fn force(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let Op::Deferred(deferred) = expr.op else { return expr };
        deferred.compiled.get().unwrap_or_else(|| {
            let compiled = self.resume(deferred).unwrap_or_else(|errors| {
                self.fatal.set(self.fatal.get().or(Some(self.outside(errors.0, expr.span))));
                self.expr(Op::Bottom, expr.span)
            });
            deferred.compiled.set(Some(compiled));
            compiled
        })
    }

    /// The value of `wanted`, if it is plain data. Other large parts of the same field are about to be needed
    /// too, so all are read at once, on several cores.
    fn read_ahead(&self, wanted: &Deferred<'a>) -> Option<&'a Expr<'a>> {
        let paused = self.paused.borrow();
        let place = |deferred: &Deferred<'a>| {
            let file = paused[deferred.file].file;
            (&*file.source, file.deferred[deferred.index].0)
        };
        let is_large = |deferred: &Deferred<'a>| place(deferred).1.range().len() >= WORTH_A_THREAD;
        let (all, mut parts) = (self.deferred.borrow(), vec![wanted]);
        if is_large(wanted) {
            parts.extend(all.iter().filter(|other| {
                std::ptr::eq(other.name, wanted.name)
                    && !std::ptr::eq(**other, wanted)
                    && paused
                        .get(other.file)
                        .is_some_and(|own| std::ptr::eq(own.package, paused[wanted.file].package))
                    && is_large(other)
                    && !other.is_tried.replace(true)
            }));
        }
        if wanted.is_tried.replace(true) {
            return None;
        }
        let places = Vec::from_iter(parts.iter().map(|part| place(part)));
        let nodes = parallel::map(&places, usize::MAX, |&(source, span)| ast::read_data(source, span));
        for (part, node) in parts.into_iter().zip(nodes) {
            part.compiled.set(node.map(|node| self.plain(self.arena.data.alloc(node))));
        }
        wanted.compiled.get()
    }

    /// Compiles all that was put off in the packages so far, and gives the mistakes.
    pub(crate) fn compile_deferred(&self) -> Diagnostics {
        let all = self.deferred.borrow().clone();
        let waiting = all.into_iter().filter(|deferred| deferred.compiled.get().is_none());
        let compile =
            |deferred: &Deferred<'a>| self.resume(deferred).map(|expr| deferred.compiled.set(Some(expr)));
        Diagnostics(waiting.filter_map(|deferred| compile(deferred).err()).flatten().collect())
    }

    fn resume(&self, deferred: &Deferred<'a>) -> Result<&'a Expr<'a>, Diagnostics> {
        if let Some(data) = self.read_ahead(deferred) {
            return Ok(data);
        }
        let Paused { package, file, shared, imports, frame } = self.paused.borrow()[deferred.file].clone();
        // The syntax is not kept, so that the next value's can have its memory.
        let syntax = ast::parse_deferred(&file.source, file.deferred[deferred.index].0)?;
        let (frames, field_names, errors) = (vec![frame], vec![deferred.name], Diagnostics::default());
        let mut compiler = Compiler {
            session: self,
            package,
            shared,
            imports,
            frames,
            file: Some(file),
            field_names,
            open_lets: Vec::new(),
            errors,
        };
        let compiled = compiler.expr(&syntax);
        if compiler.errors.is_empty() { Ok(compiled) } else { Err(compiler.errors) }
    }

    /// A constant of the standard library.
    pub(crate) fn compile_constant(&self, source: &str) -> Option<Op<'a>> {
        let package = Package::empty();
        let syntax = ast::parse_expr(&self.program.sources().add("standard library", source)).ok()?;
        Some(Compiler::new(self, &package).op(&syntax))
    }

    /// A vertex for `expr`, which may refer to the fields of `root` and to the standard library.
    pub(crate) fn compile_in(
        &self,
        package: &Package,
        root: &'a Vertex<'a>,
        expr: &ast::Expr,
    ) -> Result<&'a Vertex<'a>, Diagnostics> {
        let mut compiler = Compiler::new(self, package);
        let vertex = self.holder(root.into()).vertex;
        let labels =
            vertex.body.get().into_iter().flat_map(|body| body.all_fields()).filter_map(Vertex::label);
        Rc::make_mut(&mut compiler.shared).extend(labels.map(|label| (label.text(), label)));
        compiler.frames.push(Frame::default());
        let expr = compiler.expr(expr);
        let env = self.alloc(Env { vertex, ..*self.empty });
        if compiler.errors.is_empty() {
            Ok(self.vertex(None, &[self.site(env).with(expr)]))
        } else {
            Err(compiler.errors)
        }
    }
}
