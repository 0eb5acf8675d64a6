//! Compiles whole packages, and expressions that stand outside any.

use std::rc::Rc;

use cuechart_data::{Diagnostics, Span};

use super::Compiler;
use super::scope::Frame;
use crate::eval::ir::{Expr, Member, Op, Struct};
use crate::eval::session::Session;
use crate::eval::vertex::{Env, Vertex};
use crate::load::{Package, PackageFile};
use crate::syntax as ast;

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
        compiler.pause(file, frame);
        self.expr(Op::Struct(literal), file.span)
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
