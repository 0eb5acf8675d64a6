//! Input variables: where the root module's come from, and the types that they declare.

use std::collections::BTreeMap;

use cuechart_data::{Code, Diagnostic, json};
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;

use super::Import;
use super::config::{self, Origin, argument};
use super::eval::{Result, Scope};
use super::module::Module;
use super::value::Value;
use crate::{Hole, Kind};

/// The values from `.tfvars` files and from flags, in Terraform's order.
pub(super) fn given(root: &Module<'_>, import: &Import<'_>) -> Result<BTreeMap<String, Value>> {
    let (context, names) = (root.context, config::file_names(&root.context.root)?);
    let first =
        names.iter().filter(|name| ["terraform.tfvars", "terraform.tfvars.json"].contains(&name.as_str()));
    let automatic =
        names.iter().filter(|name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));
    let mut values = BTreeMap::new();
    for path in first
        .chain(automatic)
        .map(|name| context.root.join(name))
        .chain(import.variable_files.iter().cloned())
    {
        let file = context.sources.read(&path)?;
        if file.name.ends_with(".json") {
            let node = json::parse(&file.text).map_err(|error| Diagnostic::io("read", &path, &error))?;
            values.extend(
                Value::from(&node).map().map_err(|cause| Diagnostic::io("read", &path, &cause))?.clone(),
            );
            continue;
        }
        let (origin, body) = config::parse(file)?;
        for attribute in body.attributes() {
            values.insert(attribute.key.as_str().into(), Scope::new(root, &origin).eval(&attribute.value)?);
        }
    }
    for flag in import.variables {
        let (name, text) = flag.split_once('=').unwrap_or((flag, ""));
        let (_, block) = root
            .config
            .block("variable", &[name])
            .ok_or_else(|| Diagnostic::error(Code::UnknownInput, format!("there is no variable {name:?}")))?;
        let mut value = Value::from(text);
        if argument(block, "type").is_some_and(|declared| declared.as_func_call().is_some()) {
            let origin = Origin { file: context.sources.add("--var", text), offset: 0 };
            value = Scope::new(root, &origin).eval(&origin.parse(text, hcl_edit::parser::parse_expr)?)?;
        }
        values.insert(name.into(), value);
    }
    Ok(values)
}

impl Scope<'_, '_> {
    /// The value of the variable that `block` declares. That of a sensitive one is never used.
    pub(super) fn variable(&self, name: &str, block: &Block) -> Result<Value> {
        let is_on = |key| argument(block, key).and_then(Expression::as_bool);
        let is_secret = is_on("sensitive") == Some(true) || is_on("ephemeral") == Some(true);
        let given = self
            .module
            .arguments
            .borrow()
            .get(name)
            .filter(|value| **value != Value::Null || is_on("nullable") != Some(false))
            .cloned();
        let value = given
            .map(Ok)
            .or_else(|| argument(block, "default").map(|default| self.eval(default)))
            .transpose()?;
        let declared = argument(block, "type");
        // Whether an optional secret is there at all gives nothing away, and conditions ask.
        let is_harmless = |value: &Value| {
            *value == Value::Null
                || value.as_text() == Some("")
                || (self.context().whole_hole(value).is_some() && self.context().is_secret(value))
        };
        if let Some(value) = value.filter(|value| !is_secret || is_harmless(value)) {
            return declared.map_or(Ok(value.clone()), |declared| self.conform(value, declared));
        }
        let kind = match declared.map(|declared| self.origin.text(declared).trim_matches('"')) {
            Some("string") => Kind::Text,
            Some("number") => Kind::Number,
            Some("bool") => Kind::Bool,
            _ => Kind::Any,
        };
        let address = format!("{}var.{name}", self.module.address);
        let description = argument(block, "description")
            .and_then(Expression::as_str)
            .map_or(String::new(), |text| format!(": {}", text.trim()));
        let note = format!("{address}{description}");
        Ok(self.context().hole(address, || Hole {
            name: name.into(),
            is_secret,
            kind,
            note,
            ..Hole::default()
        }))
    }

    /// Converts a value to a type, and fills in the defaults of optional attributes.
    fn conform(&self, value: Value, declared: &Expression) -> Result<Value> {
        if value == Value::Null || self.context().whole_hole(&value).is_some() {
            return Ok(value);
        }
        let call = declared.as_func_call();
        let name = call.map_or(self.origin.text(declared).trim_matches('"'), |call| call.name.name.as_str());
        let each = |items: Vec<Value>, inner| {
            items.into_iter().map(|item| self.conform(item, inner)).collect::<Result<Vec<_>>>()
        };
        Ok(match (name, call.and_then(|call| call.args.get(0)), value) {
            ("string", _, value) => value.text().map_or(value, Value::Text),
            ("number", _, value) => value.to_number().unwrap_or(value),
            ("bool", _, value) => value.flag().map_or(value, Value::Bool),
            ("list", Some(inner), Value::List(items) | Value::Set(items)) => Value::List(each(items, inner)?),
            ("set", Some(inner), Value::List(items) | Value::Set(items)) => Value::set(each(items, inner)?),
            ("optional", Some(inner), value) => self.conform(value, inner)?,
            ("map", Some(inner), Value::Map(map)) => Value::Map(
                map.into_iter()
                    .map(|(key, item)| Ok((key, self.conform(item, inner)?)))
                    .collect::<Result<_>>()?,
            ),
            ("object", Some(Expression::Object(attributes)), Value::Map(mut map)) => {
                let mut conformed = BTreeMap::new();
                for (key, inner) in attributes.iter() {
                    let key = if let ObjectKey::Ident(name) = key {
                        self.origin.key(name)
                    } else {
                        key.as_expr().and_then(Expression::as_str).unwrap_or("")
                    };
                    let default = inner
                        .expr()
                        .as_func_call()
                        .filter(|call| call.name.name.as_str() == "optional")
                        .and_then(|call| call.args.get(1));
                    let given = map.remove(key).filter(|item| *item != Value::Null).map(Ok);
                    let item = given
                        .or_else(|| default.map(|default| self.eval(default)))
                        .transpose()?
                        .unwrap_or_default();
                    conformed.insert(key.to_owned(), self.conform(item, inner.expr())?);
                }
                Value::Map(conformed)
            }
            (_, _, value) => value,
        })
    }
}
