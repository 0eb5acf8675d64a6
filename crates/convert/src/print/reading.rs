//! The file that says how the chart read its values.

use std::collections::BTreeMap;

use cuechart_cue::syntax::{Decl, Expr, Label, is_plain_label};
use cuechart_data::{Node, Str};

use super::files::{Package, field};

/// `reading.cue` of the top chart, whose package has this `name`.
pub fn reading(
    name: String,
    [rules, while_off, while_set, own_defaults]: [Node; 4],
    out: &mut BTreeMap<String, String>,
) {
    let mut package = Package::new(name, String::new());
    let parts = [
        (
            cuechart_package::READING,
            rules,
            "How the chart read each value, which decides what else cuechart takes there, and what it refuses.\nThe manual's page on converting explains the words.",
        ),
        (
            cuechart_package::WHILE_OFF,
            while_off,
            "While a subchart is off, Helm leaves out its defaults. cuechart then puts these under your values.",
        ),
        (
            cuechart_package::WHILE_SET,
            while_set,
            "Once you give a subchart any value, Helm keeps these nulls. cuechart then puts them under your values.",
        ),
        (
            cuechart_package::OWN_DEFAULTS,
            own_defaults,
            "Template text does not see these defaults while their subchart is off.",
        ),
    ];
    for (name, data, comment) in parts.into_iter().filter(|(name, data, _)| {
        *name == cuechart_package::READING || data.as_map().is_some_and(|map| !map.is_empty())
    }) {
        package.add("reading", [field(name, without_repeats(&data)).with_comment(comment)]);
    }
    package.write(out);
}

/// Data in which a large map that equals an earlier one beside it refers to that.
fn without_repeats(data: &Node) -> Expr {
    const LEAST_LEAVES: usize = 4;
    let Some(map) = data.as_map().filter(|map| !map.is_empty()) else { return Expr::from_value(data) };
    let member = |(key, value): (&Str, &Node)| {
        let is_large = value.scalars().len() >= LEAST_LEAVES;
        let first = is_large
            .then(|| map.iter().find(|(own, other)| *other == value && is_plain_label(own)))
            .flatten();
        let first = first.map(|(first, _)| first).filter(|first| *first != key);
        Decl::field(
            Label::key(key.clone()),
            first.map_or_else(|| without_repeats(value), |first| Expr::ident(first.clone())),
        )
    };
    Expr::structure(map.iter().map(member).collect())
}
