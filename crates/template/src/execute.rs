//! The walk over a syntax tree, following Go's `text/template` with `missingkey=zero`.

use cuechart_data::limits::{BYTES_PER_STEP, INCLUDE_DEPTH};

use crate::syntax::{Branches, Command, Expr, ExprKind, Item, Name, Pipeline, Range};
use crate::value::is_exported;
use crate::work::{self, check_count, check_length};
use crate::{Engine, Error, Function, Result, Value, bail, format};

/// Bounds the native stack, which grows with the product of calls and their nesting.
const LEVELS_PER_CALL: usize = 12;

/// How a block ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flow {
    Done,
    Break,
    Continue,
}

/// What is handed to the head of a command.
struct Arguments<'a> {
    written: &'a [Expr],
    piped: Option<Value>,
}

impl Arguments<'_> {
    const NONE: Arguments<'static> = Arguments { written: &[], piped: None };

    fn is_empty(&self) -> bool {
        self.written.is_empty() && self.piped.is_none()
    }
}

impl Engine {
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        INCLUDE_DEPTH.check(self.nesting / LEVELS_PER_CALL, "calls and controls are nested too deep")?;
        self.nesting += 1;
        let result = walk(self);
        self.nesting -= 1;
        result
    }

    pub(crate) fn block(&mut self, items: &[Item], dot: &Value, out: &mut String) -> Result<Flow> {
        work::spend(1 + items.len() / 2)?;
        for item in items {
            let outer_variables = self.variables.len();
            let flow = match item {
                Item::Text(text) => {
                    out.push_str(&text.text);
                    check_length(out.len()).and(work::spend(text.text.len() / BYTES_PER_STEP))?;
                    continue;
                }
                Item::Action(action) => {
                    let value = self.pipeline(&action.pipeline, dot)?;
                    if action.pipeline.variables.is_empty() {
                        print(&value, out).map_err(|error| error.at(action.span))?;
                    }
                    continue;
                }
                Item::Template(call) => {
                    let argument = call.argument.as_ref().map(|argument| self.pipeline(argument, dot));
                    let argument = argument.transpose()?.unwrap_or_default();
                    self.run_named(&call.name, &argument, out).map_err(|error| error.at(call.span))?;
                    continue;
                }
                Item::Comment(_) | Item::Define(_) => continue,
                Item::If(branches) => self.nested(|engine| engine.branches(branches, false, dot, out))?,
                Item::With(branches) => self.nested(|engine| engine.branches(branches, true, dot, out))?,
                Item::Range(range) => self.nested(|engine| engine.range(range, dot, out))?,
                Item::Break(_) => Flow::Break,
                Item::Continue(_) => Flow::Continue,
            };
            self.variables.truncate(outer_variables);
            if flow != Flow::Done {
                return Ok(flow);
            }
        }
        Ok(Flow::Done)
    }

    fn branches(
        &mut self,
        branches: &Branches,
        moves_dot: bool,
        dot: &Value,
        out: &mut String,
    ) -> Result<Flow> {
        for arm in &branches.arms {
            let value = self.pipeline(&arm.pipeline, dot)?;
            self.cover(&arm.pipeline, value.is_true());
            if value.is_true() {
                return self.block(&arm.body, if moves_dot { &value } else { dot }, out);
            }
        }
        self.block(branches.otherwise.as_deref().unwrap_or_default(), dot, out)
    }

    fn cover(&self, pipeline: &Pipeline, outcome: bool) {
        self.coverage.iter().for_each(|coverage| coverage.note((pipeline.span, outcome)));
    }

    fn range(&mut self, range: &Range, dot: &Value, out: &mut String) -> Result<Flow> {
        let subject = self.pipeline(&range.pipeline, dot)?;
        let index = |at: usize| Value::Int(at as i64);
        let refuse = |message: String| Err(Error::new(message).at(range.pipeline.span));
        let turns = match &subject {
            Value::List(list) => self.turns(
                range,
                list.items.iter().enumerate().map(|(at, item)| (index(at), item.clone())),
                out,
            )?,
            Value::Bytes(bytes) => {
                let items = bytes.iter().enumerate().map(|(at, &byte)| (index(at), Value::Int(byte.into())));
                self.turns(range, items, out)?
            }
            Value::Dict(dict) => {
                let entries = dict.entries();
                self.turns(
                    range,
                    entries.iter().map(|(key, value)| (key.clone().into(), value.clone())),
                    out,
                )?
            }
            Value::Int(_) | Value::Int64(_) if range.pipeline.variables.len() > 1 => {
                return refuse("a range over a number takes one variable".into());
            }
            Value::Int(count) => self.turns(range, (0..*count).map(|n| (Value::Nil, Value::Int(n))), out)?,
            Value::Int64(count) => {
                self.turns(range, (0..*count).map(|n| (Value::Nil, Value::Int64(n))), out)?
            }
            Value::Missing | Value::Nil => 0,
            other => return refuse(format!("cannot range over {}", other.describe())),
        };
        self.cover(&range.pipeline, turns > 0);
        match &range.otherwise {
            // Go lets the loop itself catch a `break` in its `else`, but not a `continue`.
            Some(otherwise) if turns == 0 => match self.block(otherwise, dot, out)? {
                Flow::Continue => Ok(Flow::Continue),
                _ => Ok(Flow::Done),
            },
            _ => Ok(Flow::Done),
        }
    }

    fn turns(
        &mut self,
        range: &Range,
        elements: impl Iterator<Item = (Value, Value)>,
        out: &mut String,
    ) -> Result<usize> {
        let outer_variables = self.variables.len();
        let mut turns = 0;
        for (key, element) in elements {
            turns += 1;
            check_count(turns as u128).map_err(|error| error.at(range.pipeline.span))?;
            match range.pipeline.variables.as_slice() {
                [name] => *self.variable(&name.text)? = element.clone(),
                [key_name, name] => {
                    *self.variable(&key_name.text)? = key;
                    *self.variable(&name.text)? = element.clone();
                }
                _ => {}
            }
            let flow =
                self.block(&range.body, &element, out).map_err(|error| error.or_at(range.pipeline.span))?;
            self.variables.truncate(outer_variables);
            if flow == Flow::Break {
                break;
            }
        }
        Ok(turns)
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value> {
        match self.variables[self.frame..].iter_mut().rev().find(|(known, _)| known.as_str() == name) {
            Some((_, value)) => Ok(value),
            None => bail!("the variable {name} is not defined"),
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match self.command(command, piped, dot)? {
                Value::Nil => Value::Missing,
                value => value,
            });
        }
        let value = piped.unwrap_or_default();
        for name in &pipeline.variables {
            if pipeline.is_assignment {
                *self.variable(&name.text).map_err(|error| error.at(name.span))? = value.clone();
            } else {
                self.variables.push((name.text.clone(), value.clone()));
            }
        }
        Ok(value)
    }

    fn command(&mut self, command: &Command, piped: Option<Value>, dot: &Value) -> Result<Value> {
        let arguments = Arguments { written: &command.arguments, piped };
        match &command.head.kind {
            ExprKind::Nil => Err(Error::new("nil is not a command").at(command.span)),
            ExprKind::Function(name) => self.call_written(name, arguments, command.span, dot),
            _ => self.operand(&command.head, arguments, dot),
        }
    }

    fn operand(&mut self, expr: &Expr, arguments: Arguments<'_>, dot: &Value) -> Result<Value> {
        match &expr.kind {
            ExprKind::Field(names) => self.fields(dot, names, arguments, dot),
            ExprKind::Variable(name, names) if !names.is_empty() => {
                let receiver = self.variable(name).map_err(|error| error.at(expr.span))?.clone();
                self.fields(&receiver, names, arguments, dot)
            }
            ExprKind::Chain(receiver, names) => {
                let receiver = self.operand(receiver, Arguments::NONE, dot)?;
                self.fields(&receiver, names, arguments, dot)
            }
            ExprKind::Function(name) => self.call_written(name, arguments, expr.span, dot),
            _ if !arguments.is_empty() => {
                Err(Error::new("this is not a function, so it takes no arguments").at(expr.span))
            }
            ExprKind::Variable(name, _) => self.variable(name).cloned().map_err(|error| error.at(expr.span)),
            ExprKind::Pipeline(pipeline) => self.nested(|engine| engine.pipeline(pipeline, dot)),
            ExprKind::Nil => Ok(Value::Missing),
            ExprKind::Bool(value) => Ok(Value::Bool(*value)),
            ExprKind::Int(value) => Ok(Value::Int(*value)),
            ExprKind::Float(value) => Ok(Value::Float(*value)),
            ExprKind::String(text) => Ok(Value::String(text.clone())),
            ExprKind::Dot => Ok(dot.clone()),
        }
    }

    fn fields(
        &mut self,
        receiver: &Value,
        names: &[Name],
        arguments: Arguments<'_>,
        dot: &Value,
    ) -> Result<Value> {
        let Some((last, leading)) = names.split_last() else { return Ok(receiver.clone()) };
        let mut reached = None;
        for name in leading {
            let next = self.member(reached.as_ref().unwrap_or(receiver), &name.text, &[]);
            reached = Some(next.map_err(|error| error.at(names[0].span.to(name.span)))?);
        }
        let receiver = reached.as_ref().unwrap_or(receiver);
        let mut values = Vec::new();
        if !matches!(receiver, Value::Missing) {
            for expr in arguments.written {
                values.push(self.operand(expr, Arguments::NONE, dot)?);
            }
            values.extend(arguments.piped);
        }
        self.member(receiver, &last.text, &values).map_err(|error| error.at(names[0].span.to(last.span)))
    }

    /// Calls the method `name` of `receiver` or, if there is none, reads its field or key.
    pub fn member(&mut self, receiver: &Value, name: &str, arguments: &[Value]) -> Result<Value> {
        if let Some(methods) = receiver.go_type().and_then(|go_type| go_type.methods)
            && let Some(result) = methods(self, receiver, name, arguments)
        {
            return result;
        }
        let value = match receiver {
            Value::Missing => return Ok(Value::Missing),
            Value::Dict(dict) if self.refuses_missing_keys && dict.get(name).is_none() => {
                bail!("the map has no key {name:?}")
            }
            Value::Dict(dict) => Some(dict.get_or_zero(name)),
            Value::Struct(object) => match &object.text {
                Some(text) if name == "String" => Some(text.clone().into()),
                _ => object.field(name).filter(|_| is_exported(name)).cloned(),
            },
            _ => None,
        };
        match value {
            Some(value) if arguments.is_empty() => Ok(value),
            Some(_) => bail!(".{name} is not a method, so it takes no arguments"),
            None => bail!("cannot read .{name} of {}", receiver.describe()),
        }
    }

    fn call_written(
        &mut self,
        name: &str,
        arguments: Arguments<'_>,
        span: cuechart_data::Span,
        dot: &Value,
    ) -> Result<Value> {
        if matches!(name, "and" | "or") && !arguments.is_empty() {
            let mut last = Value::Missing;
            for expr in arguments.written {
                last = self.operand(expr, Arguments::NONE, dot)?;
                if last.is_true() == (name == "or") {
                    return Ok(last);
                }
            }
            return Ok(arguments.piped.unwrap_or(last));
        }
        let function = self.function(name).map_err(|error| error.at(span))?;
        let mut values = self.spare_arguments.pop().unwrap_or_default();
        for (index, expr) in arguments.written.iter().enumerate() {
            values.push(self.argument(function, index, expr, dot)?);
        }
        values.extend(arguments.piped);
        let result = self.invoke(name, function, &mut values).map_err(|error| error.at(span));
        values.clear();
        self.spare_arguments.push(values);
        match (result, &mut self.refusals) {
            (Err(error), Some(refusals)) if error.is_refusal() => {
                refusals.push(error.into());
                Ok(Value::String("".into()))
            }
            (result, _) => result,
        }
    }

    /// A number that is written as an argument takes the type of its parameter, as in Go.
    fn argument(&mut self, function: &Function, index: usize, expr: &Expr, dot: &Value) -> Result<Value> {
        match expr.kind {
            ExprKind::Int(value) if function.parameter(index) == b'f' => Ok(Value::Float(value as f64)),
            ExprKind::Float(value) if function.parameter(index) == b'i' && value.fract() == 0.0 => {
                Ok(Value::Int(value as i64))
            }
            _ => self.operand(expr, Arguments::NONE, dot),
        }
    }
}

fn print(value: &Value, out: &mut String) -> Result<()> {
    match value {
        Value::Missing | Value::Nil => out.push_str("<no value>"),
        value => format::write(value, out)?,
    }
    check_length(out.len()).and(work::spend(work::weight(value)))
}
