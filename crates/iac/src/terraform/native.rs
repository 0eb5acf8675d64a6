//! A plan as a configuration for cuechart's own provider.

use std::collections::BTreeSet;

use cuechart_data::{Map, Node};

use super::write::{Fields, Writer, assignments, depends_on, label, list};
use crate::holes::take_secrets;
use crate::names::{Unique, identifier};
use crate::{Plan, Release, Written};

const RESOURCE: &str = "cuechart_release";

/// The address under which the manual installs the provider.
const PROVIDER: &str = "cuechart.dev/cuechart/cuechart";

/// The fields that mean something only in a stack, or that evaluating it has used up.
const SPENT: [&str; 4] = ["enabled", "labels", "optionalValuesFiles", "kubeContext"];

const PATHS: [&str; 8] = ["source", "verify", "caFile", "certFile", "keyFile", "patches", "policies", "crds"];

/// `main.tf`. With `adopts` it has `import` blocks, for releases that exist already.
pub fn write_native(plan: &Plan, adopts: bool) -> Written {
    let writer = Writer::new(plan);
    let source = assignments(&[("source".into(), format!("\"{PROVIDER}\""))], 2);
    let mut blocks =
        vec![format!("terraform {{\n  required_providers {{\n    cuechart = {source}\n  }}\n}}\n")];
    blocks.extend(writer.variables());
    let (mut names, mut aliases) = (Unique::default(), Map::new());
    for context in BTreeSet::from_iter(plan.releases.iter().filter_map(|release| release.text("kubeContext")))
    {
        let alias = names.take(&identifier(context), "_");
        let fields = [("alias".into(), format!("\"{alias}\"")), ("context".into(), writer.text(context))];
        blocks.push(format!("provider \"cuechart\" {}\n", assignments(&fields, 0)));
        aliases.insert(context, alias);
    }
    for release in &plan.releases {
        let alias = release.text("kubeContext").and_then(|context| aliases.get(context)?.as_str());
        let provider = alias.map(|alias| ("provider".into(), format!("cuechart.{alias}")));
        let fields = provider
            .into_iter()
            .chain(arguments(&writer, plan, release))
            .chain(depends_on(RESOURCE, release));
        blocks.push(format!(
            "resource \"{RESOURCE}\" \"{}\" {}\n",
            label(&release.key),
            assignments(&Vec::from_iter(fields), 0)
        ));
        blocks.extend(adopts.then(|| writer.import(RESOURCE, release)));
    }
    Written { files: vec![("main.tf".into(), blocks.join("\n"))], warnings: Vec::new() }
}

fn arguments(writer: &Writer<'_>, plan: &Plan, release: &Release) -> Fields {
    let path = |node: &Node| writer.path(node.as_str().unwrap_or(""), "");
    let spell = |name: &str, value: &Node| match value.as_list() {
        _ if !PATHS.contains(&name) => writer.value(value, 1),
        Some(paths) => list(paths.iter().map(path), 1),
        None => path(value),
    };
    let settings = release.fields.iter().filter(|(name, _)| !SPENT.contains(&name.as_str()));
    let mut fields: Fields = settings.map(|(name, value)| (snake_case(name), spell(name, value))).collect();
    let Some(mut values) = release.values.first().cloned() else { return fields };
    let secrets = take_secrets(&mut values, &|text| {
        plan.holes.within(text).iter().any(|&number| plan.holes.0[number].is_secret)
    });
    // A stack's other numbers are those of a values file, and the provider would make integers of them.
    let integers = release.integers.iter().map(|path| writer.set_name(path));
    fields
        .push(("integers".into(), if release.integers.is_empty() { "[]".into() } else { list(integers, 1) }));
    let layers = [("values", values), ("sensitive_values", secrets.into())]
        .into_iter()
        .filter(|(_, layer)| *layer != Map::new().into());
    fields.into_iter().chain(layers.map(|(name, layer)| (name.into(), writer.value(&layer, 1)))).collect()
}

fn snake_case(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}
