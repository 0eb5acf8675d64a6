//! Prints typed terms as CUE.
//!
//! A term that is used twice gets a `let`, as near to its uses as may be. A helper
//! becomes a hidden field, or a function if it has parameters.

mod awaited;
mod calls;
mod collections;
mod comments;
mod common;
mod conditions;
mod definitions;
mod derived;
mod expressions;
mod files;
mod loops;
mod loose;
mod naming;
mod package;
mod prefixes;
mod reading;
mod refusals;
mod scope;
mod strict;
mod subcharts;
pub mod targets;
mod text;
mod tidy;
mod values;
mod wrap;

use cuechart_cue::syntax::{BinaryOp, Decl, Expr, Label, Layout};
use cuechart_data::Str;
use rustc_hash::{FxHashMap, FxHashSet};

use cuechart_analyze::Defines;
use cuechart_analyze::Shapes;
use cuechart_analyze::Unit;
use cuechart_term::{Id, Ir};
use definitions::Definitions;
pub use package::{Module, Needs, print_chart, whole_chart};
pub use reading::reading;
use scope::Body;
pub use strict::Strict;

pub struct Printer<'a> {
    ir: &'a mut Ir,
    unit: &'a Unit,
    defines: &'a Defines,
    shapes: &'a Shapes,
    /// Why each call of the template engine is there.
    kept: &'a FxHashMap<Id, cuechart_analyze::Unliftable>,
    routines: &'a [cuechart_analyze::Routine],
    typed: &'a crate::simplify::Typed,
    /// The files that have one document.
    single_files: Vec<Str>,
    /// The errors that the chart's defaults may lead to.
    awaited: FxHashSet<Id>,
    definitions: Definitions,
    /// The hidden field of each term that has one.
    common: std::collections::BTreeMap<Id, String>,
    derived: derived::Derived,
    /// The file or definition that is being printed.
    body: Body,
    weights: FxHashMap<Id, usize>,
    assumed: FxHashMap<Id, Vec<Id>>,
}

/// A label for data. `tidy` takes the quotes off where that shadows nothing.
fn data_label(key: impl Into<Str>) -> Label {
    Label::String(key.into())
}

/// `(function & {arguments}).out`
fn apply(function: Expr, arguments: Vec<(&str, Expr)>) -> Expr {
    let is_long = arguments.iter().any(|(_, value)| tidy::is_multiline(value));
    let layout = if is_long && arguments.len() > 1 { Layout::Block } else { Layout::Line };
    let fields = arguments.into_iter().map(|(name, value)| Decl::field(data_label(name), value)).collect();
    Expr::binary(BinaryOp::Unify, function, Expr::inline_struct(fields).with_layout(layout)).dot("out")
}

/// A call of the `helm` library.
fn library(function: &str, arguments: Vec<(&str, Expr)>) -> Expr {
    apply(Expr::ident("helm").dot(function), arguments)
}

fn builtin(package: &str, function: &str, arguments: Vec<Expr>) -> Expr {
    if package.is_empty() { Expr::ident(function) } else { Expr::ident(package).dot(function) }
        .call(arguments)
}
