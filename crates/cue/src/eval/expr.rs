//! Expressions as operands: what a reference points at, and what anything evaluates to.

use cuechart_data::Span;
use smallvec::SmallVec;

use super::error::{Cause, Res, Severity};
use super::ir::{Expr, Import, Item, List, Op};
use super::label::Label;
use super::reference::Target;
use super::session::Session;
use super::value::{Kinds, Val};
use super::vertex::{Binding, Body, Env, Place, State, Vertex, flag};
use crate::syntax::Presence;

impl<'a> Session<'a> {
    /// The value of `expr`, without choosing a default.
    pub(crate) fn eval(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Val<'a>> {
        let span = expr.span;
        match expr.op {
            Op::Const(value) => Ok(value),
            Op::Bottom => self.wrong(span, "explicit error (_|_ literal) in source"),
            Op::Fail(message) => {
                Err(self.error(Severity::Wrong, Cause::User(self.message(message, env)?), span))
            }
            Op::Key(up) => Ok(match bound(env.above(up)).place {
                Place::Field(label) => Val::Str(label.text()),
                Place::Element(index) => Val::Int(index as i64),
                _ => Val::Null,
            }),
            Op::Slice(base, low, high) => self.slice_of(base, low, high, env, span),
            Op::Call(callee, arguments) => crate::with_stack(|| self.call(callee, arguments, env, span)),
            Op::Unary(op, operand) => crate::with_stack(|| self.unary(op, operand, env, span)),
            Op::Binary(op, left, right) => crate::with_stack(|| self.binary(op, left, right, env, span)),
            Op::Interpolation { bytes, parts } => crate::with_stack(|| self.interpolate(bytes, parts, env)),
            Op::Native(native) => self.native_field(native, env, span),
            _ => self.value_of(self.resolve(expr, env)?.vertex),
        }
    }

    /// The value of `expr`, which must be concrete once its default is chosen.
    pub(crate) fn concrete(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Val<'a>> {
        self.require_concrete(self.eval(expr, env)?, expr.span)
    }

    /// The literal that `expr` was given, if it is a parameter in a call such as `(f & {x: 2}).out`.
    ///
    /// An operator or an interpolation in cue takes the literal as soon as it sees it, and nothing ever finishes
    /// the struct. So what `f` says of `x` through a reference is not checked.
    pub(super) fn literal_argument(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Option<Val<'a>> {
        let Op::Field(up, label) = expr.op else { return None };
        let call = env.above(up).vertex;
        let body = call.body.get().filter(|_| is_inline(call) && call.state.get() == State::Done)?;
        let field = self.find_field(body, label).filter(|field| field.state.get() == State::Fresh)?;
        let mut written = field.links().map(|link| link.conjunct.expr).filter(|expr| !expr.is_reference());
        match (written.next()?.op, written.next()) {
            (Op::Const(value @ (Val::Bool(_) | Val::Int(_) | Val::Float(_) | Val::Str(_))), None) => {
                Some(value)
            }
            _ => None,
        }
        .filter(|_| field.presence.get() == Presence::Regular)
    }

    pub(crate) fn require_concrete(&self, value: Val<'a>, span: Span) -> Res<'a, Val<'a>> {
        match self.default_of(value)? {
            value if value.is_concrete() => Ok(value),
            value => Err(self.error(Severity::Incomplete, Cause::NotConcrete(value), span)),
        }
    }

    pub(crate) fn default_of(&self, value: Val<'a>) -> Res<'a, Val<'a>> {
        match value {
            Val::Choice(choice) if choice.defaults == 1 => choice.alternatives[0].result.get(),
            _ => Ok(value),
        }
    }

    /// A concrete value of one of `kinds`. One that can never be is wrong, and not just incomplete.
    pub(crate) fn require(&self, value: Val<'a>, kinds: Kinds, span: Span) -> Res<'a, Val<'a>> {
        let value = self.default_of(value)?;
        if !value.kinds().admits(kinds) {
            return self.wrong(span, format!("expected {kinds}, found {}", self.describe_typed(value)));
        }
        self.require_concrete(value, span)
    }

    pub(crate) fn typed(&self, expr: &'a Expr<'a>, env: &'a Env<'a>, kinds: Kinds) -> Res<'a, Val<'a>> {
        self.require(self.eval(expr, env)?, kinds, expr.span)
    }

    pub(super) fn boolean(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, bool> {
        Ok(matches!(self.typed(expr, env, Kinds::BOOL)?, Val::Bool(true)))
    }

    pub(super) fn computed_label(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Label<'a>> {
        match self.typed(expr, env, Kinds::STRING)? {
            Val::Str(name) => Ok(self.label(name)),
            _ => self.wrong(expr.span, "a label must be a string"),
        }
    }

    /// The vertex that `expr` refers to, or a vertex of its own if it is no reference.
    pub(crate) fn resolve(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Target<'a>> {
        match expr.op {
            Op::Field(up, label) => {
                let vertex = self.child(env.above(up).vertex, label, expr.span)?;
                Ok(Target { vertex, is_closed: label.is_definition() })
            }
            Op::DynamicField(up, label) => {
                let env = env.above(up);
                Ok(self.child(env.vertex, self.computed_label(label, env)?, expr.span)?.into())
            }
            Op::Let(up, index) => {
                let env = env.above(up);
                let Binding::Lets(lets) = env.binding else { return self.wrong(expr.span, "no such `let`") };
                let value = lets[index as usize];
                if is_path(value) { self.resolve(value, env) } else { Ok(self.operand(value, env).into()) }
            }
            Op::Bound(up) => Ok(bound(env.above(up)).into()),
            Op::Import(import) => self.import(import).map(Target::from),
            Op::Vertex(vertex) => Ok(vertex.into()),
            Op::Definition(vertex) => Ok(Target { vertex, is_closed: true }),
            Op::Select(base, label) => {
                if let Some(result) = self.native_call(base, label, env, expr.span) {
                    return result.map(Target::from);
                }
                self.select(self.base(base, env)?, label, expr.span)
            }
            Op::Index(base, index) => crate::with_stack(|| self.index(base, index, env, expr.span)),
            _ => Ok(self.operand(expr, env).into()),
        }
    }

    /// Resolves the left side of a selector or an index.
    fn base(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, Target<'a>> {
        let target = crate::with_stack(|| self.resolve(expr, env))?;
        Ok(Target { is_closed: target.is_closed && !matches!(expr.op, Op::Let(..)), ..target })
    }

    fn import(&self, import: &'a Import<'a>) -> Res<'a, &'a Vertex<'a>> {
        if let Some(root) = import.root.get() {
            return Ok(root);
        }
        let root = self.program.import(import.path, import.span).and_then(|package| self.root_of(&package));
        import.root.set(root.as_ref().ok().copied());
        root.map_err(|errors| {
            // No alternative of a disjunction may hide that a package is broken.
            let error = self.outside(errors.0, import.span);
            self.fatal.set(self.fatal.get().or(Some(error)));
            error
        })
    }

    fn operand(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> &'a Vertex<'a> {
        let key = (std::ptr::from_ref(expr).addr(), std::ptr::from_ref(env).addr());
        let mut operands = self.operands.borrow_mut();
        operands.entry(key).or_insert_with(|| self.vertex(Some(env.vertex), &[self.site(env).with(expr)]))
    }

    /// The vertex that holds the children of `target`: its default, or what it shares.
    pub(crate) fn holder(&self, mut target: Target<'a>) -> Target<'a> {
        loop {
            let vertex = target.vertex;
            self.evaluate(vertex);
            target.is_closed |= vertex.has(flag::SHARES_CLOSED);
            target.vertex = match (vertex.forward.get(), vertex.state.get(), vertex.result.get()) {
                (Some(next), State::Busy, _) => {
                    self.depend_on(vertex);
                    next
                }
                (Some(next), ..) => next,
                (None, State::Done, Ok(Val::Choice(choice))) if choice.defaults == 1 => {
                    choice.alternatives[0]
                }
                _ => return target,
            };
        }
    }

    pub(crate) fn select(&self, base: Target<'a>, label: Label<'a>, span: Span) -> Res<'a, Target<'a>> {
        let (vertex, is_closed) = (self.holder(base).vertex, base.is_closed);
        if vertex.state.get() == State::Done {
            let exists = || vertex.body.get().is_some_and(|body| self.find_field(body, label).is_some());
            let may_come = || {
                vertex.body.get().is_none_or(|body| {
                    body.stalled
                        .get()
                        .iter()
                        .any(|job| if exists() { job.declares(label) } else { job.may_touch(label, false) })
                })
            };
            match vertex.result.get() {
                Ok(Val::Struct(_)) => {}
                Err(error) if matches!(error.cause, Cause::NotAllowed) && exists() => {}
                // `{p: {x: p, y: 1}}.p.x.y` takes a finite way through a struct that is never output.
                Err(error)
                    if matches!(error.cause, Cause::StructuralCycle)
                        && let Some(target) = self.enclosing_target(vertex) =>
                {
                    return self.select(Target { vertex: target, is_closed }, label, span);
                }
                Err(error) if error.is_wrong() || may_come() => return Err(error),
                Ok(value) if !exists() && (vertex.body.get().is_none() || label.is_regular()) => {
                    self.require(value, Kinds::STRUCT, span)?;
                }
                _ => {}
            }
        }
        Ok(Target { vertex: self.child(vertex, label, span)?, is_closed: is_closed || label.is_definition() })
    }

    /// The struct around `vertex` that it is only a reference to, if they lie in an operand.
    fn enclosing_target(&self, vertex: &'a Vertex<'a>) -> Option<&'a Vertex<'a>> {
        let only = vertex.last.get().filter(|link| link.previous.is_none())?.conjunct;
        let target = is_path(only.expr).then(|| self.resolve(only.expr, only.site.env).ok())??.vertex;
        let above = || std::iter::successors(vertex.parent, |above| above.parent);
        (above().any(|above| above.is(target)) && above().any(is_inline)).then_some(target)
    }

    /// The field `label` of the vertex itself, which may be unfinished.
    fn child(&self, vertex: &'a Vertex<'a>, label: Label<'a>, span: Span) -> Res<'a, &'a Vertex<'a>> {
        self.evaluate(vertex);
        let work = vertex.work.get();
        let may_come = work.is_some_and(|work| self.prepare_field(vertex, work, label));
        let Some(body) = vertex.body.get() else {
            if vertex.state.get() == State::Busy {
                self.depend_on(vertex);
                return Err(self.cycle(vertex));
            }
            return match vertex.forward.get() {
                Some(next) => self.child(next, label, span),
                None => vertex.result.get().and_then(|value| {
                    self.incomplete(span, format!("{} has no field {label}", self.describe(value)))
                }),
            };
        };
        let field = self.find_field(body, label);
        if let Some(field) = field.filter(|field| field.presence.get() == Presence::Regular) {
            self.apply_constraints(body, field);
            return Ok(field);
        }
        let is_optional = || {
            body.leaves
                .borrow()
                .iter()
                .any(|leaf| leaf.literal.optional.iter().any(|field| field.label == label))
        };
        if let Some(declarer) = self.declarer(vertex, label).filter(|_| !is_optional()) {
            self.depend_on(declarer);
            return Err(self.error(
                Severity::Cycle,
                Cause::Text(self.text(&format!("cyclic reference to the field {label}"))),
                span,
            ));
        }
        if may_come || (work.is_some() && field.is_some()) {
            self.depend_on(vertex);
        }
        if field.is_some_and(|field| field.presence.get() == Presence::Required) {
            return self.incomplete(span, format!("the required field {label} is missing"));
        }
        let is_hopeless = work.is_none()
            && field.is_none()
            && vertex.result.get().is_ok()
            && self.rules_out(vertex, body, label);
        Err(self.error(
            if is_hopeless { Severity::Wrong } else { Severity::Incomplete },
            Cause::Missing(vertex, label),
            span,
        ))
    }

    fn index(
        &self,
        base: &'a Expr<'a>,
        index: &'a Expr<'a>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Target<'a>> {
        let position = match self.typed(index, env, Kinds::STRING | Kinds::INT)? {
            Val::Str(name) => return self.select(self.base(base, env)?, self.label(name), span),
            Val::Int(position) if position >= 0 => position as usize,
            other => {
                return self.wrong(index.span, format!("index {} is out of range", self.describe(other)));
            }
        };
        if let Op::List(list) = base.op
            && let Some((expr, env)) = self.pick(list, position, env)?
        {
            return self.resolve(expr, env);
        }
        let list = self.base(base, env)?;
        let (vertex, is_closed) = (self.holder(list).vertex, list.is_closed);
        self.require(self.value_of(vertex)?, Kinds::LIST, base.span)?;
        let body = self.settled_body(vertex)?;
        let elements = body.elements.get();
        if let Some(&vertex) = elements.get(position) {
            return Ok(Target { vertex, is_closed });
        }
        let message = format!("index {position} is out of range: the list has {} elements", elements.len());
        if body.rest.get().is_some() { self.incomplete(span, message) } else { self.wrong(span, message) }
    }

    /// One element of a list literal. The conditions after it are not evaluated.
    fn pick(
        &self,
        list: &'a List<'a>,
        position: usize,
        env: &'a Env<'a>,
    ) -> Res<'a, Option<(&'a Expr<'a>, &'a Env<'a>)>> {
        let mut seen = 0;
        let mut picked = None;
        for item in list.items {
            let mut visit = |expr, env| {
                picked = (seen == position).then_some((expr, env));
                seen += 1;
                picked.is_none()
            };
            let goes_on = match *item {
                Item::Value(expr) => visit(expr, env),
                Item::Comprehension(inner) => {
                    self.each(inner.clauses, env, &mut |env| visit(inner.body, env))?
                }
            };
            if !goes_on {
                break;
            }
        }
        Ok(picked)
    }

    /// The body of a struct or a list, with all the children that it can have by now.
    pub(crate) fn settled_body(&self, vertex: &'a Vertex<'a>) -> Res<'a, &'a Body<'a>> {
        let vertex = self.holder(vertex.into()).vertex;
        let Some(work) = vertex.work.get() else {
            return vertex
                .body
                .get()
                .ok_or_else(|| vertex.result.get().err().unwrap_or_else(|| self.cycle(vertex)));
        };
        self.run_tasks(vertex, work, 0, |_| true);
        self.depend_on(vertex);
        let body = vertex.body.get().ok_or_else(|| self.cycle(vertex))?;
        if work.scalar.get().kinds == Kinds::LIST {
            if work.lists.borrow().is_empty() {
                return Err(self.cycle(vertex));
            }
            self.merge_lists(vertex, work, body)?;
        }
        body.all_fields().for_each(|field| self.apply_constraints(body, field));
        Ok(body)
    }

    /// The same for `for` and `len`. Their result would be stale if the struct gained a field afterwards.
    pub(crate) fn enumerated_body(&self, vertex: &'a Vertex<'a>) -> Res<'a, &'a Body<'a>> {
        let body = self.settled_body(vertex)?;
        body.is_enumerated.set(true);
        Ok(body)
    }

    pub(crate) fn elements_of(&self, value: Val<'a>, span: Span) -> Res<'a, &'a [&'a Vertex<'a>]> {
        match self.require(value, Kinds::LIST, span)? {
            Val::List(list) => Ok(self.settled_body(list)?.elements.get()),
            _ => Ok(&[]),
        }
    }

    pub(crate) fn elements(&self, expr: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, &'a [&'a Vertex<'a>]> {
        self.elements_of(self.eval(expr, env)?, expr.span)
    }

    /// What a `for` clause ranges over.
    pub(super) fn members_of(
        &self,
        expr: &'a Expr<'a>,
        env: &'a Env<'a>,
    ) -> Res<'a, SmallVec<[&'a Vertex<'a>; 8]>> {
        let source = match self.typed(expr, env, Kinds::LIST | Kinds::STRUCT)? {
            Val::Struct(source) => self.enumerated_body(source)?,
            list => return self.elements_of(list, expr.span).map(SmallVec::from_slice),
        };
        let is_missing = |field: &&Vertex<'a>| field.presence.get() == Presence::Required;
        if let Some(label) = source.all_fields().filter(is_missing).find_map(Vertex::label) {
            return self.incomplete(expr.span, format!("the required field {label} is missing"));
        }
        let mut fields: SmallVec<[_; 8]> = source.data_fields().map(|(_, field)| field).collect();
        fields.sort_by_key(|field| field.rank.get());
        Ok(fields)
    }

    /// A list of values that exist already.
    pub(crate) fn list_of(
        &self,
        elements: impl IntoIterator<Item = &'a Vertex<'a>>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        let items: Vec<_> =
            elements.into_iter().map(|element| Item::Value(self.reference(element))).collect();
        self.value_of(self.standalone(self.list_expr(&items, false, span)))
    }

    fn slice_of(
        &self,
        base: &'a Expr<'a>,
        low: Option<&'a Expr<'a>>,
        high: Option<&'a Expr<'a>>,
        env: &'a Env<'a>,
        span: Span,
    ) -> Res<'a, Val<'a>> {
        let range = |length: usize| {
            let end = |expr: Option<&'a Expr<'a>>, default| match expr
                .map(|expr| self.typed(expr, env, Kinds::INT))
            {
                None => Ok(default),
                Some(Ok(Val::Int(at))) if (0..=length as i64).contains(&at) => Ok(at as usize),
                Some(other) => self.wrong(span, format!("index {} is out of range", self.describe(other?))),
            };
            match (end(low, 0)?, end(high, length)?) {
                (low, high) if low <= high => Ok(low..high),
                (low, high) => self.wrong(span, format!("invalid slice: {low} > {high}")),
            }
        };
        match self.typed(base, env, Kinds::LIST | Kinds::BYTES)? {
            Val::Bytes(bytes) => Ok(Val::Bytes(&bytes[range(bytes.len())?])),
            list => {
                let elements = self.elements_of(list, span)?;
                self.list_of(elements[range(elements.len())?].iter().copied(), span)
            }
        }
    }

    fn interpolate(&self, bytes: bool, parts: &'a [&'a Expr<'a>], env: &'a Env<'a>) -> Res<'a, Val<'a>> {
        let mut text = SmallVec::<[u8; 256]>::new();
        for part in parts {
            let value = self.literal_argument(part, env).map_or_else(|| self.eval(part, env), Ok)?;
            match self.require(value, Kinds::BOOL | Kinds::NUMBER | Kinds::TEXT, part.span)? {
                Val::Str(more) => text.extend_from_slice(more.as_bytes()),
                Val::Bytes(more) => text.extend_from_slice(more),
                other => text.extend_from_slice(self.describe(other).as_bytes()),
            }
            self.limit_size(text.len(), part.span)?;
        }
        Ok(if bytes { Val::Bytes(self.slice(&text)) } else { self.string(&String::from_utf8_lossy(&text)) })
    }

    /// The text of `error(message)`. Holes that are not concrete are described, so that it never fails.
    fn message(&self, message: &'a Expr<'a>, env: &'a Env<'a>) -> Res<'a, &'a str> {
        let Op::Interpolation { parts, .. } = message.op else {
            return Ok(if let Val::Str(text) = self.typed(message, env, Kinds::STRING)? { text } else { "" });
        };
        let words =
            parts.iter().map(|part| match self.eval(part, env).and_then(|value| self.default_of(value)) {
                Ok(Val::Str(text)) => text.to_string(),
                Ok(value) => self.describe(value),
                Err(_) => "_|_".to_string(),
            });
        Ok(self.text(&words.collect::<String>()))
    }
}

fn bound<'a>(env: &'a Env<'a>) -> &'a Vertex<'a> {
    if let Binding::Element(vertex) = env.binding { vertex } else { env.vertex }
}

/// Whether `vertex` is an operand or a `let`, which no path from a root leads to.
fn is_inline(vertex: &Vertex<'_>) -> bool {
    matches!(vertex.place, Place::Inline) && vertex.parent.is_some()
}

/// Whether `expr` is `a.b.c`.
fn is_path(mut expr: &Expr<'_>) -> bool {
    while let Op::Select(base, _) = expr.op {
        expr = base;
    }
    matches!(expr.op, Op::Field(..))
}
