//! Evaluating a block: its instances by `count` or `for_each`, its arguments, and its `dynamic` blocks.

use cuechart_data::{Code, Diagnostic, json};
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Structure};

use super::Attribute;
use super::config::{argument, labels};
use super::eval::{Result, Scope};
use super::value::Value;
use crate::{Hole, Kind};

pub(super) const MOST_INSTANCES: usize = 1000;
/// The arguments that are Terraform's own rather than the resource's or the module's.
const META_ARGUMENTS: [&str; 4] = ["count", "for_each", "depends_on", "provider"];

/// One of the instances that `count` or `for_each` makes.
#[derive(Clone, Default)]
pub(super) struct Instance {
    pub key: Option<Value>,
    pub binding: Option<(String, Value)>,
    /// A hole, if it is not known whether it exists.
    pub condition: Option<String>,
}

impl Instance {
    /// What its address ends with, such as `["x"]`.
    pub fn suffix(&self) -> String {
        self.key.as_ref().map_or(String::new(), |key| format!("[{}]", json::to_string(&key.to_node())))
    }
}

impl Scope<'_, '_> {
    /// The instances of a block. If their number is not known, one stands for all, with a warning if it `matters`.
    pub(super) fn instances(&self, block: &Block, matters: bool) -> Result<Vec<Instance>> {
        let (count, for_each) = (argument(block, "count"), argument(block, "for_each"));
        let Some(expression) = count.or(for_each) else { return Ok(vec![Instance::default()]) };
        let (value, span, context) = (self.eval(expression)?, self.origin.span(expression), self.context());
        let instance = |key: Value, value| {
            let (name, fields) = if count.is_some() {
                ("count", Value::object([("index", value)]))
            } else {
                ("each", Value::object([("key", key.clone()), ("value", value)]))
            };
            Instance { key: Some(key), binding: Some((name.into(), fields)), condition: None }
        };
        if context.whole_hole(&value).is_some() {
            let address = format!("{}{}", self.module.address, labels(block));
            let hole = |part: &str, kind, note| {
                let name = format!("{}_{part}", block.labels.last().map_or("", |label| label.as_str()));
                context.hole(format!("{address} {part}"), || Hole { name, kind, note, ..Hole::default() })
            };
            let is_switch = count.is_some()
                && matches!(expression, Expression::Conditional(choice) if [&choice.true_expr, &choice.false_expr].iter().all(|end| matches!(self.origin.text(*end), "0" | "1")));
            if matters && !is_switch {
                let warning = Diagnostic::warning(
                    Code::UnknownInstances,
                    format!("the instances of {address} are not known, so one stands for all"),
                );
                context.warn(
                    warning
                        .at(span)
                        .with_help("give the variables with --var or --var-file, or import the state"),
                );
            }
            let quoted = self.quote(expression);
            if count.is_some() {
                let condition = hole(
                    "enabled",
                    Kind::Bool,
                    format!("Whether there is a {address}, whose count is {quoted}"),
                );
                return Ok(vec![Instance {
                    condition: condition.text().ok(),
                    ..instance(0.into(), 0.into())
                }]);
            }
            let [key, value] = [("key", Kind::Text), ("value", Kind::Any)]
                .map(|(part, kind)| hole(part, kind, format!("each.{part} of {quoted}")));
            return Ok(vec![Instance { key: None, ..instance(key, value) }]);
        }
        let invalid = |cause| Diagnostic::error(Code::InvalidHcl, cause).at(span);
        let pairs = match &value {
            _ if count.is_some() => (0..value.index().map_err(invalid)?.min(MOST_INSTANCES + 1))
                .map(|index| (index.into(), index.into()))
                .collect(),
            Value::List(items) => Value::set(items.clone()).pairs().map_err(invalid)?,
            _ => value.pairs().map_err(invalid)?,
        };
        if pairs.len() > MOST_INSTANCES {
            return Err(Diagnostic::error(
                Code::TooLarge,
                format!("there are more than {MOST_INSTANCES} instances"),
            )
            .at(span));
        }
        Ok(pairs.into_iter().map(|(key, value)| instance(key, value)).collect())
    }

    /// A resource's arguments and nested blocks.
    pub(super) fn attributes(&self, block: &Block) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        for structure in block.body.iter() {
            let (name, value, span) = match structure {
                Structure::Attribute(one) if META_ARGUMENTS.contains(&one.key.as_str()) => continue,
                Structure::Attribute(one) => {
                    (one.key.as_str(), self.layers(one.key.as_str(), &one.value)?, self.origin.span(one))
                }
                Structure::Block(inner) if inner.has_ident("dynamic") => (
                    inner.labels.first().map_or("dynamic", |label| label.as_str()),
                    self.dynamic(inner)?,
                    self.origin.span(inner),
                ),
                Structure::Block(inner) => {
                    (inner.ident.as_str(), Value::List(vec![self.object(inner)?]), self.origin.span(inner))
                }
            };
            attributes.push(Attribute { name: name.into(), value, is_block: structure.is_block(), span });
        }
        Ok(attributes)
    }

    /// In a list of layers, a part of `concat` that is not known is one layer, and does not hide the others.
    fn layers(&self, name: &str, expression: &Expression) -> Result<Value> {
        let is_layered = name == "values" || name.starts_with("set");
        let concat = expression
            .as_func_call()
            .filter(|call| is_layered && call.name.name.as_str() == "concat" && !call.args.expand_final());
        let Some(call) = concat else { return self.eval(expression) };
        let parts = call.args.iter().map(|part| self.eval(part)).collect::<Result<Vec<_>>>()?;
        Ok(parts
            .iter()
            .flat_map(|part| part.items().unwrap_or(std::slice::from_ref(part)))
            .cloned()
            .collect())
    }

    /// A nested block's arguments.
    pub(super) fn object(&self, block: &Block) -> Result<Value> {
        let entries =
            block.body.attributes().map(|one| Ok((one.key.as_str().to_owned(), self.eval(&one.value)?)));
        entries.collect::<Result<_>>().map(Value::Map)
    }

    fn dynamic(&self, block: &Block) -> Result<Value> {
        let invalid =
            |cause: String| Diagnostic::error(Code::InvalidHcl, cause).at(self.origin.span(&block.ident));
        let parts = argument(block, "for_each").zip(block.body.get_blocks("content").next());
        let (for_each, content) =
            parts.ok_or_else(|| invalid("a dynamic block needs `for_each` and `content`".into()))?;
        let iterator = argument(block, "iterator")
            .map_or(labels(block), |name| self.origin.text(name).trim_matches('"').into());
        let collection = self.eval(for_each)?;
        if self.context().whole_hole(&collection).is_some() {
            return Ok(collection);
        }
        let blocks = collection.pairs().map_err(invalid)?.into_iter().map(|(key, value)| {
            self.with([(iterator.clone(), Value::object([("key", key), ("value", value)]))]).object(content)
        });
        blocks.collect::<Result<_>>().map(Value::List)
    }
}
