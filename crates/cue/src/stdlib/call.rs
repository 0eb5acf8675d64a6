//! How builtins get their arguments and give their results.

use std::borrow::Cow;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use cuechart_data::Span;

use crate::eval::error::{Cause, Error, Res};
use crate::eval::export::Exact;
use crate::eval::ir::{Expr, Item, Op};
use crate::eval::number;
use crate::eval::session::Session;
use crate::eval::value::{Check, Kinds, Test, Val};
use crate::eval::vertex::{Conjunct, Env, Vertex};
use crate::syntax::Presence;

type Run = for<'s, 'a> fn(&Call<'s, 'a>) -> Res<'a, Val<'a>>;
type Form = for<'a> fn(&'a Expr<'a>) -> Op<'a>;

pub(crate) struct Builtin {
    pub name: &'static str,
    parameters: usize,
    /// How many of the last arguments may be left out.
    optional: usize,
    /// The kinds that it can validate; none if it is no validator.
    validates: Kinds,
    run: Run,
    /// What a call compiles to, if the evaluator has to handle it.
    pub form: Option<Form>,
}

pub(super) const fn function(name: &'static str, parameters: usize, run: Run) -> Builtin {
    Builtin { name, parameters, optional: 0, validates: Kinds::NONE, run, form: None }
}

pub(super) const fn validator(name: &'static str, parameters: usize, validates: Kinds, run: Run) -> Builtin {
    Builtin { validates, ..function(name, parameters, run) }
}

/// A function of one argument that is an expression of the language.
pub(super) const fn special(name: &'static str, form: Form) -> Builtin {
    let run: Run = |call| match call.builtin.form {
        Some(form) => call.session.eval(call.session.expr(form(call.expr(0)), call.span), call.env),
        None => call.fail("cannot be called"),
    };
    Builtin { form: Some(form), ..function(name, 1, run) }
}

impl Builtin {
    pub(super) const fn with_optional(self, optional: usize) -> Builtin {
        Builtin { optional, ..self }
    }

    /// Whether a definition that embeds it stays open, as it leaves the fields to its schemas.
    pub fn opens(&self) -> bool {
        self.validates == Kinds::ANY
    }

    /// Whether its name alone is a constraint, as in `a: list.UniqueItems`.
    pub fn is_bare_validator(&self) -> bool {
        self.parameters == 1 && self.validates != Kinds::NONE
    }
}

impl<'a> Session<'a> {
    pub(crate) fn call(
        &self,
        callee: &'a Expr<'a>,
        arguments: &'a [&'a Expr<'a>],
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        let builtin = match self.concrete(callee, env) {
            Ok(Val::Function(builtin)) => builtin,
            Err(Error { cause: Cause::NotConcrete(Val::Type(_, Some(check))), .. })
                if let (Test::Validator(builtin, [], made_in), None) = (check.test, check.next)
                    && std::ptr::eq(made_in, self.empty) =>
            {
                builtin
            }
            other => {
                return self.wrong(callee.span, format!("{} is not a function", self.describe_typed(other?)));
            }
        };
        if (builtin.parameters - builtin.optional..=builtin.parameters).contains(&arguments.len()) {
            return (builtin.run)(&Call { session: self, builtin, subject: None, arguments, env, span });
        }
        if builtin.validates == Kinds::NONE || arguments.len() + 1 != builtin.parameters {
            return self.wrong(
                span,
                format!("{} takes {} arguments, not {}", builtin.name, builtin.parameters, arguments.len()),
            );
        }
        for argument in arguments.iter().filter(|argument| matches!(argument.op, Op::Bottom | Op::Binary(..)))
        {
            if builtin.validates != Kinds::ANY {
                self.eval(argument, env)?;
            }
        }
        Ok(self.validator(builtin, arguments, env, span))
    }

    pub(crate) fn validator(
        &self,
        builtin: &'static Builtin,
        arguments: &'a [&'a Expr<'a>],
        env: &'a Env<'a>,
        span: Span,
    ) -> Val<'a> {
        let check = Check { test: Test::Validator(builtin, arguments, env), span, next: None };
        Val::Type(builtin.validates, Some(self.alloc(check)))
    }

    pub(crate) fn validate(
        &self,
        builtin: &'static Builtin,
        subject: Val<'a>,
        arguments: &'a [&'a Expr<'a>],
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, bool> {
        let call = Call { session: self, builtin, subject: Some(subject), arguments, env, span };
        Ok(!matches!(crate::with_stack(|| (builtin.run)(&call))?, Val::Bool(false)))
    }
}

/// One call. Arguments are evaluated when they are asked for.
pub(crate) struct Call<'s, 'a> {
    pub session: &'s Session<'a>,
    builtin: &'static Builtin,
    /// The first argument, when the builtin is used as a validator.
    subject: Option<Val<'a>>,
    arguments: &'a [&'a Expr<'a>],
    env: &'a Env<'a>,
    pub span: Span,
}

impl<'a> Call<'_, 'a> {
    pub fn fail<T>(&self, cause: impl std::fmt::Display) -> Res<'a, T> {
        self.session.wrong(self.span, format!("{}: {cause}", self.builtin.name))
    }

    /// Fails in a way that more fields or elements could mend.
    pub fn undecided<T>(&self, cause: impl std::fmt::Display) -> Res<'a, T> {
        self.session.incomplete(self.span, format!("{}: {cause}", self.builtin.name))
    }

    pub fn check<T>(&self, result: Result<T, impl std::fmt::Display>) -> Res<'a, T> {
        result.or_else(|cause| self.fail(cause))
    }

    pub fn is_validating(&self) -> bool {
        self.subject.is_some()
    }

    pub fn has(&self, index: usize) -> bool {
        index < self.arguments.len() + usize::from(self.is_validating())
    }

    fn expr(&self, index: usize) -> &'a Expr<'a> {
        match self.subject {
            Some(subject) if index == 0 => self.session.constant(subject, self.span),
            _ => self.arguments[index - usize::from(self.is_validating())],
        }
    }

    /// An argument as something to unify with.
    pub fn conjunct(&self, index: usize) -> Conjunct<'a> {
        self.session.site(self.env).with(self.expr(index))
    }

    pub fn value(&self, index: usize) -> Res<'a, Val<'a>> {
        self.session.eval(self.expr(index), self.env)
    }

    pub fn typed(&self, index: usize, kinds: Kinds) -> Res<'a, Val<'a>> {
        self.session.typed(self.expr(index), self.env, kinds)
    }

    pub fn get<T: FromVal<'a>>(&self, index: usize) -> Res<'a, T> {
        T::from_val(self, self.value(index)?, self.expr(index).span)
    }

    pub fn of<T: FromVal<'a>>(&self, vertex: &'a Vertex<'a>) -> Res<'a, T> {
        T::from_val(self, self.session.value_of(vertex)?, vertex.span.get().or(self.span))
    }

    pub fn str(&self, index: usize) -> Res<'a, &'a str> {
        self.get(index)
    }

    /// A string or bytes.
    pub fn bytes(&self, index: usize) -> Res<'a, &'a [u8]> {
        self.get(index)
    }

    /// A string or bytes, as text.
    pub fn text(&self, index: usize) -> Res<'a, Cow<'a, str>> {
        self.bytes(index).map(String::from_utf8_lossy)
    }

    pub fn int(&self, index: usize) -> Res<'a, i64> {
        self.get(index)
    }

    pub fn list(&self, index: usize) -> Res<'a, &'a [&'a Vertex<'a>]> {
        self.get(index)
    }

    /// An argument that must be concrete at every depth.
    pub fn data(&self, index: usize) -> Res<'a, Exact<'a>> {
        self.session.export_value(self.value(index)?, self.expr(index).span)
    }

    pub fn give(&self, result: impl IntoOp<'a>) -> Res<'a, Val<'a>> {
        match result.into_op(self) {
            Op::Const(value) => Ok(value),
            op => self.session.value_of(self.session.standalone(self.session.expr(op, self.span))),
        }
    }

    /// The items, unless they are too many for one list. No more than that are made.
    pub fn gather<T>(&self, items: impl Iterator<Item = T>) -> Res<'a, Vec<T>> {
        self.session.within_limits(cuechart_data::limits::gather(items), self.span)
    }

    pub fn expr_of(&self, result: impl IntoOp<'a>) -> &'a Expr<'a> {
        self.session.expr(result.into_op(self), self.span)
    }

    /// A struct of the given fields.
    pub fn record<'n>(&self, fields: impl IntoIterator<Item = (&'n str, &'a Expr<'a>)>) -> &'a Expr<'a> {
        let fields: Vec<_> = fields
            .into_iter()
            .map(|(name, value)| self.session.data_field(name, value, Span::NONE))
            .collect();
        self.session.struct_expr(&fields, self.span)
    }

    /// The data of a value, without the closedness and validators of its outermost struct or list.
    pub fn snapshot(&self, value: Val<'a>) -> Res<'a, &'a Expr<'a>> {
        let session = self.session;
        let (Val::Struct(vertex) | Val::List(vertex)) = value else { return Ok(self.expr_of(value)) };
        let body = session.settled_body(vertex)?;
        let child =
            |child: &'a Vertex<'a>| match session.value_of(child).and_then(|value| session.default_of(value))
            {
                Ok(value @ (Val::Struct(inner) | Val::List(inner)))
                    if inner.depth > vertex.depth || session.check(inner).is_ok() =>
                {
                    crate::with_stack(|| self.snapshot(value))
                }
                Ok(value) if value.is_concrete() => Ok(session.constant(value, *child.span.get())),
                _ => Ok(session.reference(child)),
            };
        if let Val::List(_) = value {
            return Ok(self.expr_of(
                body.elements.get().iter().map(|element| child(element)).collect::<Res<'a, Vec<_>>>()?,
            ));
        }
        let fields = body.data_fields().map(|(label, field)| Ok((label.text(), child(field)?)));
        Ok(self.record(fields.collect::<Res<'a, Vec<_>>>()?))
    }

    /// Unifies data with a schema. Fails on a conflict, and on what is required but missing.
    pub fn conform(&self, data: &'a Expr<'a>, schema: Conjunct<'a>) -> Res<'a, &'a Vertex<'a>> {
        let session = self.session;
        let unified =
            session.vertex(session.current.get(), &[schema, session.site(session.empty).with(data)]);
        session.check(unified)?;
        self.require_complete(unified).map(|()| unified)
    }

    fn require_complete(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let session = self.session;
        let (Val::Struct(holder) | Val::List(holder)) = session.default_of(session.value_of(vertex)?)? else {
            return Ok(());
        };
        let body = session.settled_body(holder)?;
        for field in body.all_fields().filter(|field| field.presence.get() == Presence::Required) {
            if let Some(label) = field.label().filter(|label| label.is_regular()) {
                return self.undecided(format!("the required field {label} is missing"));
            }
        }
        let mut children =
            body.data_fields().map(|(_, field)| field).chain(body.elements.get().iter().copied());
        children.try_for_each(|child| crate::with_stack(|| self.require_complete(child)))?;
        session.run_validators(holder)
    }
}

/// A type that an argument can be read as.
pub(crate) trait FromVal<'a>: Sized {
    fn from_val(call: &Call<'_, 'a>, value: Val<'a>, span: Span) -> Res<'a, Self>;
}

macro_rules! from_val {
    ($($target:ty: $kinds:expr, $call:ident => { $($pattern:pat => $result:expr),* })*) => {$(
        impl<'a> FromVal<'a> for $target {
            fn from_val($call: &Call<'_, 'a>, value: Val<'a>, span: Span) -> Res<'a, Self> {
                match $call.session.require(value, $kinds, span)? {
                    $($pattern => Ok($result),)*
                    other => $call.fail(format!("{} is out of range", $call.session.describe(other))),
                }
            }
        }
    )*};
}

from_val! {
    bool: Kinds::BOOL, call => { Val::Bool(value) => value }
    i64: Kinds::INT, call => { Val::Int(value) => value }
    usize: Kinds::INT, call => { Val::Int(value @ 0..) => value as usize }
    BigInt: Kinds::INT, call => { Val::Int(value) => value.into(), Val::Big(value) => number::to_integer(value) }
    BigDecimal: Kinds::NUMBER, call => { Val::Int(value) => value.into(), Val::Big(value) | Val::Float(value) => value.clone() }
    f64: Kinds::NUMBER, call => { Val::Int(value) => value as f64, Val::Big(value) | Val::Float(value) => number::to_f64(value) }
    &'a str: Kinds::STRING, call => { Val::Str(text) => text }
    &'a [u8]: Kinds::TEXT, call => { Val::Str(text) => text.as_bytes(), Val::Bytes(bytes) => bytes }
    &'a [&'a Vertex<'a>]: Kinds::LIST, call => { Val::List(list) => call.session.settled_body(list)?.elements.get() }
}

impl<'a, T: FromVal<'a>> FromVal<'a> for Vec<T> {
    fn from_val(call: &Call<'_, 'a>, value: Val<'a>, span: Span) -> Res<'a, Vec<T>> {
        call.session.elements_of(value, span)?.iter().map(|element| call.of(element)).collect()
    }
}

/// A type that a builtin can return.
pub(crate) trait IntoOp<'a> {
    fn into_op(self, call: &Call<'_, 'a>) -> Op<'a>;
}

macro_rules! into_op {
    ($($source:ty: |$value:ident, $call:pat_param| $op:expr;)*) => {$(
        impl<'a> IntoOp<'a> for $source {
            fn into_op(self, $call: &Call<'_, 'a>) -> Op<'a> {
                let $value = self;
                $op
            }
        }
    )*};
}

into_op! {
    Val<'a>: |value, _| Op::Const(value);
    bool: |value, _| Op::Const(Val::Bool(value));
    i64: |value, _| Op::Const(Val::Int(value));
    usize: |value, _| Op::Const(Val::Int(value as i64));
    BigInt: |value, call| Op::Const(call.session.integer(value));
    &str: |text, call| Op::Const(call.session.string(text));
    String: |text, call| Op::Const(call.session.string(&text));
    &[u8]: |bytes, call| Op::Const(Val::Bytes(call.session.slice(bytes)));
    &'a Vertex<'a>: |vertex, _| Op::Vertex(vertex);
    &'a Expr<'a>: |expr, _| expr.op;
}

impl<'a, T: IntoOp<'a>> IntoOp<'a> for Vec<T> {
    fn into_op(self, call: &Call<'_, 'a>) -> Op<'a> {
        let items: Vec<_> = self.into_iter().map(|item| Item::Value(call.expr_of(item))).collect();
        call.session.list_expr(&items, false, call.span).op
    }
}
