//! Terraform's functions, as far as releases are built with them.

mod collections;
mod encoding;
mod files;
mod text;

use std::path::PathBuf;

use hcl_edit::expr::{Expression, FuncCall};

use super::eval::{Result, Scope};
use super::value::{Cause, Value};
use cuechart_data::Code;

/// What a function gives; `None` if there is no function of that name.
type Called = std::result::Result<Option<Value>, Cause>;

/// How the positions of a function's arguments may hold holes without hiding its result.
#[derive(Clone, Copy)]
enum Tolerance {
    /// Nowhere.
    None,
    /// Inside collections and strings, as long as each argument's own shape is known.
    Inside,
    /// Anywhere.
    Anywhere,
}

fn tolerance(name: &str, position: usize) -> Tolerance {
    match (name, position) {
        ("yamlencode" | "jsonencode" | "tostring" | "nonsensitive" | "trimspace" | "chomp" | "list", _) => {
            Tolerance::Anywhere
        }
        ("format" | "indent" | "map", 1..) | ("lookup", 2) | ("join", 0) => Tolerance::Anywhere,
        (
            "merge" | "concat" | "tolist" | "tomap" | "toset" | "keys" | "values" | "compact"
            | "coalescelist" | "coalesce",
            _,
        ) => Tolerance::Inside,
        ("lookup" | "element" | "yamldecode" | "jsondecode" | "one" | "slice", 0)
        | ("join" | "zipmap" | "templatefile", 1) => Tolerance::Inside,
        _ => Tolerance::None,
    }
}

/// A function's arguments.
struct Arguments<'v>(&'v [Value]);

impl Arguments<'_> {
    fn at(&self, position: usize) -> std::result::Result<&Value, Cause> {
        self.0.get(position).ok_or("an argument is missing".into())
    }

    fn text(&self, position: usize) -> std::result::Result<String, Cause> {
        self.at(position)?.text()
    }

    fn items(&self, position: usize) -> std::result::Result<&[Value], Cause> {
        self.at(position)?.items()
    }
}

impl Scope<'_, '_> {
    pub(in super::super) fn call(&self, call: &FuncCall, whole: &Expression) -> Result<Value> {
        let (name, failure) =
            (if call.name.is_namespaced() { "" } else { call.name.name.as_str() }, self.failure(whole));
        if matches!(name, "try" | "can") {
            return self.attempt(call, whole);
        }
        let mut values = call.args.iter().map(|argument| self.eval(argument)).collect::<Result<Vec<_>>>()?;
        if name == "sensitive" {
            return Ok(self
                .context()
                .secret(
                    "",
                    format!("The sensitive value at {}", self.context().place(self.origin.span(whole))),
                )
                .into());
        }
        let is_spread_known =
            !call.args.expand_final() || values.last().is_some_and(|last| last.items().is_ok());
        if call.args.expand_final() && is_spread_known {
            let last = values.pop().unwrap_or_default();
            values.extend_from_slice(last.items().unwrap_or_default());
        }
        let hides = |(position, value): (usize, &Value)| match tolerance(name, position) {
            // How many members a collection has is known, whatever they are.
            Tolerance::None => self.is_open(value) && (name != "length" || value.as_text().is_some()),
            Tolerance::Inside => self.context().whole_hole(value).is_some(),
            Tolerance::Anywhere => false,
        };
        if !is_spread_known || values.iter().enumerate().any(hides) {
            return Ok(self.unknown(whole, &values, None));
        }
        let arguments = Arguments(&values);
        let path = || arguments.text(0).map(|path| self.context().root.join(path)).map_err(&failure);
        let read = |path: PathBuf| {
            self.context().sources.read(&path).map_err(|error| failure(error.message.clone()))
        };
        match name {
            "file" => return Ok(read(path()?)?.text.as_str().into()),
            "templatefile" => {
                return self.render(
                    read(path()?)?,
                    arguments.at(1).and_then(Value::map).map_err(&failure)?,
                    whole,
                );
            }
            _ => {}
        }
        let holes = self.context().holes.borrow();
        let result = (|| {
            Ok(text::call(name, &arguments)?
                .or(collections::call(name, &arguments)?)
                .or(files::call(name, &arguments, &self.context().root)?)
                .or(encoding::call(name, &arguments, &holes)?))
        })();
        drop(holes);
        match result {
            Ok(Some(value)) => Ok(value),
            Err(_) if values.iter().any(|value| self.is_open(value)) => {
                Ok(self.unknown(whole, &values, None))
            }
            Err(cause) => Err(failure(cause)),
            // Not an error that `try` may catch: Terraform would have a value.
            Ok(None) => Ok(self.unknown(
                whole,
                &values,
                Some(failure(format!("the function {} is not evaluated", self.origin.text(&call.name.name)))),
            )),
        }
    }

    fn attempt(&self, call: &FuncCall, whole: &Expression) -> Result<Value> {
        let (scope, is_can) = (Scope { is_trying: true, ..self.clone() }, call.name.name.as_str() == "can");
        for argument in call.args.iter() {
            match scope.eval(argument) {
                Ok(value) if is_can && self.context().whole_hole(&value).is_some() => {
                    return Ok(self.unknown(whole, &[], None));
                }
                Ok(value) => return Ok(if is_can { true.into() } else { value }),
                Err(error) if error.code != Code::NotEvaluated => return Err(error),
                Err(_) => {}
            }
        }
        if is_can {
            Ok(false.into())
        } else {
            Err(self.failure(whole)("no argument of try has a value".into()))
        }
    }
}
