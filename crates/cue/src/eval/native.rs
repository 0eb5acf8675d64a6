//! Functions that the host computes in place of their CUE.
//!
//! A function is a struct with parameters and a field `out`, and a call is `(F & {of: x}).out`. If the host binds
//! `F`, the arguments are exported as plain data, and the host's result stands for `out`. For a call of exactly
//! that shape the struct is never built.
//!
//! The host gets only concrete arguments. If one is incomplete, or the host declines, the CUE is evaluated
//! instead. That the two agree is the host's duty: see [`crate::Bindings`].

use cuechart_data::{Node, Span};

use super::error::Res;
use super::ir::{Expr, Native, Op};
use super::label::Label;
use super::session::{Origin, Session};
use super::value::Val;
use super::vertex::{Binding, CLEAN, Env, Vertex};
use crate::syntax::Presence;

impl<'a> Session<'a> {
    /// Evaluates a field marked `@native` inside its struct.
    pub(super) fn native_field(
        &self,
        native: &'a Native<'a>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        let argument =
            |label| self.select(env.vertex.into(), label, span).and_then(|field| self.argument(field.vertex));
        match native.parameters.iter().map(|label| argument(*label)).collect::<Res<'a, Vec<_>>>() {
            Ok(arguments) => match self.run_native(native, &arguments, span) {
                Some(result) => self.value_of(result?),
                None => self.eval(native.pure, env),
            },
            // The twin may not need the argument that is missing.
            Err(error) => self.eval(native.pure, env).map_err(|_| error),
        }
    }

    /// Evaluates `(F & {a: x}).out` without building the struct, if `out` is native.
    pub(super) fn native_call(
        &self,
        base: &'a Expr<'a>,
        label: Label<'a>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Option<Res<'a, &'a Vertex<'a>>> {
        let Op::Unify([function, Expr { op: Op::Struct(given), .. }]) = base.op else { return None };
        if self.natives.is_none()
            || given.refers_to_itself
            || !given.members.is_empty()
            || !function.is_reference()
        {
            return None;
        }
        let function = self.resolve(function, env).ok()?.vertex;
        let only = function.last.get().filter(|link| link.previous.is_none())?;
        let Op::Struct(literal) = self.force(only.conjunct.expr).op else { return None };
        let (_, native) = literal.native.filter(|(output, _)| *output == label)?;
        let is_argument = |field: &super::ir::Field<'a>| {
            field.presence == Presence::Regular && native.parameters.contains(&field.label)
        };
        if given.fields.len() > native.parameters.len() || !given.fields.iter().all(is_argument) {
            return None;
        }
        let inner = self.alloc(Env { up: Some(env), binding: Binding::Lets(&[]), ..*env });
        let mut arguments = Vec::with_capacity(native.parameters.len());
        for &parameter in native.parameters {
            let argument = match given.fields.iter().find(|field| field.label == parameter) {
                Some(field) if field.value.is_reference() => {
                    self.resolve(field.value, inner).and_then(|target| self.argument(target.vertex))
                }
                Some(field) => {
                    self.eval(field.value, inner).and_then(|value| self.export_value(value, field.value.span))
                }
                None => self
                    .select(function.into(), parameter, span)
                    .and_then(|field| self.argument(field.vertex)),
            };
            match argument {
                Ok(argument) => arguments.push(argument),
                Err(error) if error.is_wrong() => return Some(Err(error)),
                Err(_) => return None,
            }
        }
        self.run_native(native, &arguments, span)
    }

    fn argument(&self, vertex: &'a Vertex<'a>) -> Res<'a, Node> {
        let holder = self.holder(vertex.into()).vertex;
        let Some(key) = holder.body.get().map(|body| std::ptr::from_ref(body).addr()) else {
            return self.export(vertex);
        };
        if let Some(node) = self.exported.borrow().get(&key) {
            return Ok(node.clone());
        }
        let outer_taint = self.taint.replace(CLEAN);
        let node = self.export::<Node>(vertex);
        if let (Ok(node), CLEAN) = (&node, self.taint.get()) {
            self.exported.borrow_mut().insert(key, node.clone());
        }
        self.taint.set(self.taint.get().min(outer_taint));
        node
    }

    fn run_native(
        &self,
        native: &'a Native<'a>,
        arguments: &[Node],
        span: Span,
    ) -> Option<Res<'a, &'a Vertex<'a>>> {
        Some(match self.natives?.call(native.package, native.function, arguments)? {
            Ok(node) => {
                Ok(self.standalone(self.data(&Node { span: node.span.or(span), ..node }, Origin::Native)))
            }
            Err(error) => Err(self.outside(vec![error.at(span)], span)),
        })
    }
}
