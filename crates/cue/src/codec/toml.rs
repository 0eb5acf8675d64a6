//! TOML.

use cuechart_data::Diagnostic;
use cuechart_data::toml::{self, Error, Item, Layout};

use super::Input;
use crate::eval::export::Exact;
use crate::eval::ir::Expr;
use crate::eval::session::{Origin, Session};
use crate::eval::value::Val;

pub(crate) fn read<'a>(session: &Session<'a>, input: Input<'_>) -> Result<&'a Expr<'a>, Diagnostic> {
    match toml::parse(input.text) {
        Ok(table) => Ok(session.data(&table, Origin::Cue)),
        Err(Error::Syntax { message, place }) => Err(input.error("TOML", place.start, message)),
        Err(Error::Limit(error)) => Err(error),
    }
}

pub(crate) fn write(data: &Exact<'_>) -> Result<String, &'static str> {
    match data {
        Exact::Map(_) => toml::write(&item(data), Layout::Cue).map_err(|_| "a list in TOML cannot hold null"),
        _ => Err("only a struct can be TOML"),
    }
}

fn item<'a>(data: &Exact<'a>) -> Item<'a> {
    crate::with_stack(|| match data {
        Exact::Scalar(Val::Null) => Item::Null,
        Exact::Scalar(Val::Str(text)) => Item::Text(text),
        Exact::Scalar(_) => Item::Literal(super::json::write(data, None)),
        Exact::List(items) => Item::List(items.iter().map(item).collect()),
        Exact::Map(fields) => {
            Item::Table(fields.iter().map(|(label, _, value)| (label.text(), item(value))).collect())
        }
    })
}
