//! References, operators and calls.

use cuechart_cue::syntax::{BinaryOp, Expr, ExprKind, Part, UnaryOp};
use cuechart_data::{Code, Kinds, Span};
use cuechart_term::{Function, Id, Input};

use super::scope::{Env, Found};
use super::{Evaluator, Fact, Test, Vertex};
use crate::go::Go;

impl<'a> Evaluator<'a> {
    /// The vertex that an expression refers to, if it is a reference.
    pub(super) fn reference(&mut self, expr: &'a Expr, env: &Env<'a>) -> Option<Vertex> {
        match &expr.kind {
            ExprKind::Paren(inner) => self.reference(inner, env),
            ExprKind::Ident(name) if name != "_" => {
                if let Found::Vertex(vertex) = self.find(name, env) {
                    Some(vertex)
                } else {
                    None
                }
            }
            ExprKind::Select(base, label) if self.standard_name(expr, env).is_none() => {
                if label.name().is_some_and(|name| name == "out")
                    && let Some(result) = self.nested(expr.span, |this| this.applied(base, env)).flatten()
                {
                    return Some(result);
                }
                let base = self.resolve(base, env);
                Some(self.child(base, &env.unit.label(label)?))
            }
            ExprKind::Index(base, key) => {
                if let ExprKind::Ident(name) = &base.kind
                    && let Found::Previous(state) = self.find(name, env)
                {
                    return Some(self.data(state, env.depth));
                }
                let (base, key) = (self.resolve(base, env), self.apart(|this| this.operand(key, env)).0);
                Some(self.index(base, key, env.depth))
            }
            _ => None,
        }
    }

    fn resolve(&mut self, expr: &'a Expr, env: &Env<'a>) -> Vertex {
        let target = self.nested(expr.span, |this| this.reference(expr, env)).flatten();
        target.unwrap_or_else(|| self.delay(expr, env))
    }

    /// Such as `strings.Join` or `uuid.ns.DNS`, if the expression selects from the standard library.
    pub(super) fn standard_name(&mut self, expr: &'a Expr, env: &Env<'a>) -> Option<String> {
        match &expr.kind {
            ExprKind::Select(base, label) => {
                Some(format!("{}.{}", self.standard_name(base, env)?, label.name()?))
            }
            ExprKind::Ident(name)
                if env.unit.file.syntax.imports.iter().any(|import| import.name() == name.as_str()) =>
            {
                if let Found::Standard(package) = self.find(name, env) {
                    Some(package.to_owned())
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    pub(super) fn operand(&mut self, expr: &'a Expr, env: &Env<'a>) -> Id {
        // Nothing can refer to an operator's result, so it needs no vertex.
        let is_operation = match &expr.kind {
            ExprKind::Binary(operator, ..) => !matches!(operator, BinaryOp::Unify | BinaryOp::Disjoin),
            ExprKind::Null | ExprKind::Bool(_) | ExprKind::String(_) | ExprKind::Number(_) => true,
            kind => matches!(kind, ExprKind::Unary(UnaryOp::Not, _) | ExprKind::Interpolation(_)),
        };
        if is_operation
            && let Some(Fact::Data(value)) = self.nested(expr.span, |this| this.compute(expr, env))
        {
            return value;
        }
        let vertex = self.resolve(expr, env);
        self.use_value(vertex)
    }

    fn use_value(&mut self, vertex: Vertex) -> Id {
        let (value, holder) = (self.term(vertex), self.expand(vertex));
        let needs = [self.is_there(vertex), self.is_sound(holder)];
        self.needs.extend(needs);
        value
    }

    /// What a literal, an operator or a call gives.
    pub(super) fn compute(&mut self, expr: &'a Expr, env: &Env<'a>) -> Fact<'a> {
        Fact::Data(match &expr.kind {
            ExprKind::Null => self.terms.null(),
            ExprKind::Bool(value) => self.terms.bool(*value),
            ExprKind::String(text) => self.terms.str(text),
            ExprKind::Number(text) => match text.parse() {
                Ok(number) => self.terms.int(number),
                Err(_) => self.fold(expr).unwrap_or_else(|| self.unsupported("this number", expr.span, &[])),
            },
            ExprKind::Interpolation(parts) | ExprKind::Bytes(parts) => {
                let pieces: Vec<Id> = parts.iter().map(|part| self.text_part(part, env, expr.span)).collect();
                self.terms.text(&pieces)
            }
            ExprKind::Unary(operator, operand) => {
                let (operand, zero) = (self.operand(operand, env), self.terms.int(0));
                match operator {
                    UnaryOp::Not => self.terms.not(operand),
                    UnaryOp::Minus => self.operate(BinaryOp::Subtract, zero, operand),
                    _ => operand,
                }
            }
            ExprKind::Binary(operator @ (BinaryOp::Equal | BinaryOp::NotEqual), left, right)
                if left.kind == ExprKind::Bottom || right.kind == ExprKind::Bottom =>
            {
                let is_concrete =
                    self.is_concrete(if left.kind == ExprKind::Bottom { right } else { left }, env);
                if *operator == BinaryOp::Equal { self.terms.not(is_concrete) } else { is_concrete }
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.operand(left, env), self.operand(right, env));
                self.operate(*operator, left, right)
            }
            ExprKind::Slice(list, low, high) => {
                let list = self.operand(list, env);
                let (zero, length) = (self.terms.int(0), self.terms.apply(Function::Len, &[list]));
                let [low, high] = [(low, zero), (high, length)]
                    .map(|(end, open)| end.as_ref().map_or(open, |end| self.operand(end, env)));
                self.slice(list, low, high)
            }
            ExprKind::Call(function, arguments) => return self.call(function, arguments, env, expr.span),
            _ => match self.standard_name(expr, env) {
                Some(name) => match self.fold(&selection(&name)) {
                    Some(constant) => constant,
                    None => return validator(&name, Vec::new()),
                },
                None => self.unsupported("this expression", expr.span, &[]),
            },
        })
    }

    fn text_part(&mut self, part: &'a Part, env: &Env<'a>, span: Span) -> Id {
        match part {
            Part::Text(text) => self.terms.str(text),
            Part::Byte(byte) if byte.is_ascii() => self.terms.str(&char::from(*byte).to_string()),
            Part::Byte(_) => self.unsupported("bytes that are not text", span, &[]),
            Part::Expr(hole) => {
                let value = self.operand(hole, env);
                self.terms.printed(value)
            }
        }
    }

    /// The value of an expression without references, by the real evaluator.
    fn fold(&mut self, expr: &Expr) -> Option<Id> {
        match self.program.constant(expr) {
            Ok(value) => Some(self.terms.constant(&value)),
            Err(errors) => {
                self.terms.budget.stop(errors.into_iter().find(|error| error.code == Code::Limit)?);
                None
            }
        }
    }

    /// The result of a function of the standard library, if the arguments are constants that it takes.
    pub(super) fn fold_call(&mut self, name: &str, arguments: &[Id]) -> Option<Id> {
        let arguments =
            arguments.iter().map(|&argument| Some(Expr::from_value(&*self.terms.value(argument)?)));
        self.fold(&selection(name).call(arguments.collect::<Option<_>>()?))
    }

    pub(super) fn operate(&mut self, operator: BinaryOp, left: Id, right: Id) -> Id {
        let terms = &mut self.terms;
        match operator {
            BinaryOp::And => terms.and(&[left, right]),
            BinaryOp::Or => terms.or(&[left, right]),
            BinaryOp::Equal => terms.equal(left, right),
            BinaryOp::Match => terms.apply(Function::RegexMatch, &[right, left]),
            BinaryOp::NotEqual | BinaryOp::NotMatch => {
                let opposite = if operator == BinaryOp::NotEqual { BinaryOp::Equal } else { BinaryOp::Match };
                let holds = self.operate(opposite, left, right);
                self.terms.not(holds)
            }
            _ if let (Some(left), Some(right)) = (terms.value(left), terms.value(right)) => {
                let result =
                    self.fold(&Expr::binary(operator, Expr::from_value(&left), Expr::from_value(&right)));
                result.unwrap_or_else(|| self.terms.undefined())
            }
            BinaryOp::Less => terms.compare(Function::Lt, left, right),
            BinaryOp::LessEqual => terms.compare(Function::Le, left, right),
            BinaryOp::Greater => terms.compare(Function::Gt, left, right),
            BinaryOp::GreaterEqual => terms.compare(Function::Ge, left, right),
            BinaryOp::Subtract => terms.arithmetic(Function::Sub, left, right),
            BinaryOp::Divide => terms.apply(Function::Divf, &[left, right]),
            BinaryOp::Multiply
                if terms.kinds(left) == Kinds::STRING || terms.kinds(right) == Kinds::STRING =>
            {
                let (text, count) =
                    if terms.kinds(left) == Kinds::STRING { (left, right) } else { (right, left) };
                let count = terms.go_int(count);
                terms.apply(Function::Repeat, &[count, text])
            }
            BinaryOp::Multiply => terms.arithmetic(Function::Mul, left, right),
            BinaryOp::Add | BinaryOp::Unify | BinaryOp::Disjoin => {
                let is_text = match terms.kinds(left) & terms.kinds(right) & Kinds::SCALAR {
                    Kinds::STRING => terms.bool(true),
                    kinds if kinds.may_be(Kinds::STRING) => terms.is(Kinds::STRING, left),
                    _ => terms.bool(false),
                };
                let texts = [terms.printed(left), terms.printed(right)];
                let (text, sum) = (terms.text(&texts), terms.arithmetic(Function::Add, left, right));
                terms.choose(is_text, text, sum)
            }
        }
    }

    fn call(&mut self, function: &'a Expr, written: &'a [Expr], env: &Env<'a>, span: Span) -> Fact<'a> {
        let name =
            self.standard_name(function, env).or_else(|| self.predeclared(function, env).map(str::to_owned));
        let Some(mut name) = name else {
            return Fact::Data(self.unsupported("a call of a function that is a value", span, &[]));
        };
        // The `helm` library's way to finish an argument.
        if let ("json.Unmarshal", [Expr { kind: ExprKind::Call(inner, data), .. }]) = (name.as_str(), written)
            && let ([data], Some("json.Marshal")) = (&data[..], self.standard_name(inner, env).as_deref())
        {
            return Fact::Data(self.operand(data, env));
        }
        let mut written = written;
        if let ("list.Sort" | "list.SortStable", [_, order]) = (name.as_str(), written) {
            name =
                self.standard_name(order, env).unwrap_or_else(|| "list.Sort with its own order".to_owned());
            written = &written[..1];
        }
        if name.starts_with("match") || name == "list.MatchN" {
            return validator(&name, Vec::new());
        }
        let vertices: Vec<Vertex> = written.iter().map(|argument| self.resolve(argument, env)).collect();
        if let Some(text) = self.marshal(&name, &vertices, env.depth) {
            return Fact::Data(text);
        }
        let arguments: Vec<Id> = vertices.into_iter().map(|argument| self.use_value(argument)).collect();
        if let Some(result) = self.standard(&name, &arguments, env.depth) {
            return Fact::Data(result);
        }
        // Given one argument more, a validator gives an answer.
        let subject = self.terms.input(Input::Root);
        let is_validator = self.apart(|this| this.validate(&name, subject, &arguments)).0.is_some();
        if is_validator || arguments.iter().all(|&argument| self.terms.is_constant(argument)) {
            return validator(&name, arguments);
        }
        Fact::Data(self.unsupported(name, span, &arguments))
    }
}

fn selection(name: &str) -> Expr {
    let mut parts = name.split('.');
    let first = Expr::ident(parts.next().unwrap_or_default());
    parts.fold(first, Expr::dot)
}

fn validator<'a>(name: &str, arguments: Vec<Id>) -> Fact<'a> {
    let kinds = match name.split('.').next() {
        Some("strings" | "time" | "regexp" | "uuid") => Kinds::STRING,
        Some("net") => Kinds::STRING | Kinds::LIST,
        Some("list") => Kinds::LIST,
        Some("struct") => Kinds::MAP,
        Some("math") => Kinds::NUMBER,
        _ => Kinds::ANY,
    };
    Fact::Type(kinds, Some(Test::Validator(name.into(), arguments)))
}
