//! Evaluating expressions as far as they can be.
//!
//! What is computed from a hole is a new hole. So is the smallest expression that fails, outside
//! `try` and `can`: the rest is still worth importing, and the hole keeps the cause for a warning.

use std::collections::BTreeMap;
use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, Severity, Span};
use hcl_edit::expr::{BinaryOp, BinaryOperator, Expression, ForExpr, Object, ObjectKey, UnaryOperator};

use super::Context;
use super::config::Origin;
use super::module::Module;
use super::value::{Cause, Value};
use crate::Hole;

/// How many values one import may compute.
const MOST_WORK: usize = 20_000_000;
/// How deep expressions may nest, through all the locals and templates that they use.
const DEEPEST: usize = 200;
const LONGEST_QUOTE: usize = 160;

pub(super) type Result<T> = std::result::Result<T, Diagnostic>;

/// Where an expression stands.
#[derive(Clone)]
pub(super) struct Scope<'s, 'a> {
    pub module: &'s Module<'a>,
    pub origin: Origin,
    /// `each`, `count`, and the variables of loops and templates; the innermost last.
    pub bindings: Vec<Rc<(String, Value)>>,
    /// Whether it is inside `try` or `can`.
    pub is_trying: bool,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(module: &'s Module<'a>, origin: &Origin) -> Scope<'s, 'a> {
        Scope { module, origin: origin.clone(), bindings: Vec::new(), is_trying: false }
    }

    pub fn context(&self) -> &'a Context<'a> {
        self.module.context
    }

    pub fn with(&self, bindings: impl IntoIterator<Item = (String, Value)>) -> Scope<'s, 'a> {
        let mut scope = self.clone();
        scope.bindings.extend(bindings.into_iter().map(Rc::new));
        scope
    }

    pub fn spend(&self, work: usize, span: Span) -> Result<()> {
        let context = self.context();
        context.work.update(|done| done.saturating_add(work));
        if context.work.get() > MOST_WORK || context.depth.get() > DEEPEST {
            return Err(Diagnostic::error(
                Code::TooLarge,
                "the configuration computes too much, or nests too deep",
            )
            .at(span));
        }
        Ok(())
    }

    pub fn eval(&self, expression: &Expression) -> Result<Value> {
        let (depth, span) = (&self.context().depth, self.origin.span(expression));
        self.spend(1, span)?;
        depth.update(|depth| depth + 1);
        let result = self.compute(expression);
        depth.update(|depth| depth - 1);
        match result {
            Ok(value) => self.spend(value.weight(), span).map(|()| value),
            Err(error) if self.is_trying || error.code != Code::NotEvaluated => Err(error),
            Err(error) => Ok(self.unknown(expression, &[], Some(error))),
        }
    }

    /// The error for an expression whose operands will not do.
    pub fn failure(&self, expression: &dyn hcl_edit::Span) -> impl Fn(Cause) -> Diagnostic + use<> {
        let span = self.origin.span(expression);
        move |cause| Diagnostic::error(Code::NotEvaluated, cause).at(span)
    }

    /// An expression's text, on one line.
    pub fn quote(&self, expression: &dyn hcl_edit::Span) -> String {
        let line = self.origin.text(expression).split_whitespace().collect::<Vec<_>>().join(" ");
        line.char_indices().nth(LONGEST_QUOTE).map_or(line.clone(), |(end, _)| format!("{}...", &line[..end]))
    }

    /// The hole for an expression that is computed from `operands`. It is secret if any of them is.
    pub fn unknown(
        &self,
        expression: &dyn hcl_edit::Span,
        operands: &[Value],
        cause: Option<Diagnostic>,
    ) -> Value {
        let (context, span) = (self.context(), self.origin.span(expression));
        context.hole(format!("{}{span:?}{:?}", self.module.address, self.bindings), || {
            let is_secret = operands.iter().any(|operand| context.is_secret(operand));
            let what = if is_secret { "The sensitive expression".into() } else { self.quote(expression) };
            let cause = cause.map(|mut cause| {
                cause.severity = Severity::Warning;
                cause.with_help("the stack has an input in its place")
            });
            Hole { is_secret, note: format!("{what} at {}", context.place(span)), cause, ..Hole::default() }
        })
    }

    /// Whether there is a hole anywhere in a value.
    pub fn is_open(&self, value: &Value) -> bool {
        !self.context().holes_in(value).is_empty()
    }

    fn compute(&self, expression: &Expression) -> Result<Value> {
        match expression {
            Expression::Null(_) => Ok(Value::Null),
            Expression::Bool(flag) => Ok(Value::Bool(**flag)),
            Expression::Number(number) => {
                Ok(number.as_i64().map_or(Value::Number(number.as_f64().unwrap_or_default()), Value::whole))
            }
            Expression::String(text) => Ok(text.as_str().into()),
            Expression::Array(items) => {
                items.iter().map(|item| self.eval(item)).collect::<Result<_>>().map(Value::List)
            }
            Expression::Object(object) => self.construct(object),
            Expression::StringTemplate(template) => self.quoted(template, expression),
            Expression::HeredocTemplate(_) => self.heredoc(expression),
            Expression::Parenthesis(inner) => self.eval(inner.inner()),
            Expression::Variable(_) => self.traverse(expression, expression, &[]),
            Expression::Traversal(traversal) => {
                self.traverse(expression, &traversal.expr, &traversal.operators)
            }
            Expression::FuncCall(call) => self.call(call, expression),
            Expression::ForExpr(each) => self.comprehend(each, expression),
            Expression::BinaryOp(operation) => self.operate(operation, expression),
            Expression::UnaryOp(operation) => match self.eval(&operation.expr)? {
                operand if self.is_open(&operand) => Ok(self.unknown(expression, &[operand], None)),
                operand if *operation.operator == UnaryOperator::Not => {
                    operand.flag().map(|flag| Value::Bool(!flag)).map_err(self.failure(expression))
                }
                Value::Large(number) if number != i64::MIN => Ok(Value::Large(-number)),
                operand => operand
                    .number()
                    .map(|number| Value::Number(0.0 - number))
                    .map_err(self.failure(expression)),
            },
            Expression::Conditional(choice) => match self.eval(&choice.cond_expr)? {
                condition if self.is_open(&condition) => Ok(self.unknown(
                    expression,
                    &[self.eval(&choice.true_expr)?, self.eval(&choice.false_expr)?],
                    None,
                )),
                condition => self.eval(if condition.flag().map_err(self.failure(expression))? {
                    &choice.true_expr
                } else {
                    &choice.false_expr
                }),
            },
        }
    }

    fn construct(&self, object: &Object) -> Result<Value> {
        let entry = |(key, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
            let key = match key {
                ObjectKey::Ident(name) => self.origin.key(name).to_owned(),
                ObjectKey::Expression(Expression::Null(_)) => "null".into(),
                ObjectKey::Expression(key) => self.eval(key)?.text().map_err(self.failure(key))?,
            };
            Ok((key, self.eval(value.expr())?))
        };
        object.iter().map(entry).collect::<Result<_>>().map(Value::Map)
    }

    fn comprehend(&self, each: &ForExpr, expression: &Expression) -> Result<Value> {
        let (collection, failure) = (self.eval(&each.intro.collection_expr)?, self.failure(expression));
        if self.context().whole_hole(&collection).is_some() {
            return Ok(self.unknown(expression, &[collection], None));
        }
        let (mut items, mut map) = (Vec::new(), BTreeMap::new());
        for (key, value) in collection.pairs().map_err(&failure)? {
            let key = each.intro.key_var.as_ref().map(|name| (name.as_str().to_owned(), key));
            let scope = self.with(key.into_iter().chain([(each.intro.value_var.as_str().to_owned(), value)]));
            match each.cond.as_ref().map(|condition| scope.eval(&condition.expr)).transpose()? {
                Some(condition) if self.is_open(&condition) => {
                    return Ok(self.unknown(expression, &[collection], None));
                }
                Some(condition) if !condition.flag().map_err(&failure)? => continue,
                _ => {}
            }
            let value = scope.eval(&each.value_expr)?;
            match each.key_expr.as_ref().map(|key| scope.eval(key)?.text().map_err(&failure)).transpose()? {
                Some(key) if each.grouping => {
                    if let Value::List(group) = map.entry(key).or_insert(Value::List(Vec::new())) {
                        group.push(value);
                    }
                }
                Some(key) => _ = map.insert(key, value),
                None => items.push(value),
            }
        }
        Ok(if each.key_expr.is_some() { Value::Map(map) } else { Value::List(items) })
    }

    fn operate(&self, operation: &BinaryOp, expression: &Expression) -> Result<Value> {
        use BinaryOperator::{
            And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus,
        };
        let (operator, operands) =
            (*operation.operator, [self.eval(&operation.lhs_expr)?, self.eval(&operation.rhs_expr)?]);
        if matches!(operator, And | Or) && operands.iter().any(|operand| operand.flag() == Ok(operator == Or))
        {
            return Ok(Value::Bool(operator == Or));
        }
        if operands.iter().any(|operand| self.is_open(operand)) {
            return Ok(self.unknown(expression, &[], None));
        }
        let [left, right] = &operands;
        let whole = left.integer().zip(right.integer()).and_then(|(left, right)| match operator {
            Plus => left.checked_add(right),
            Minus => left.checked_sub(right),
            Mul => left.checked_mul(right),
            Div => left.checked_div(right).filter(|_| left % right == 0),
            Mod => left.checked_rem(right),
            _ => None,
        });
        if let Some(whole) = whole {
            return Ok(Value::whole(whole));
        }
        let result = (|| {
            let number = |number: f64| Value::Number(number).number().map(Value::Number);
            match operator {
                Eq | NotEq => Ok(Value::Bool((left == right) == (operator == Eq))),
                And | Or => left.flag().and(right.flag()).map(Value::Bool),
                Less => Ok(Value::Bool(left.number()? < right.number()?)),
                LessEq => Ok(Value::Bool(left.number()? <= right.number()?)),
                Greater => Ok(Value::Bool(left.number()? > right.number()?)),
                GreaterEq => Ok(Value::Bool(left.number()? >= right.number()?)),
                Plus => number(left.number()? + right.number()?),
                Minus => number(left.number()? - right.number()?),
                Mul => number(left.number()? * right.number()?),
                Div => number(left.number()? / right.number()?),
                Mod => number(left.number()? % right.number()?),
            }
        })();
        result.map_err(self.failure(expression))
    }
}
