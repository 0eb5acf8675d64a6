//! Runs the lowered terms of a chart in the interpreter. No verification stands in between, so each fault shows.

use std::sync::Arc;

use cuechart_analyze::{Lowerer, Unit, folder, read_defines};
use cuechart_data::{Diagnostics, Node, yaml};
use cuechart_helm::{Chart, Nulls, Tree, UserValues, coalesce_tables};
use cuechart_term::{Inputs, Interpreter, Ir, is_truthy};

const MOST_STEPS: usize = 1_000_000;

/// The objects for each set of values, or `None` where the terms refuse it. There are no sets if a piece stays a template.
pub fn objects(chart: &Arc<Chart>, sets: &[&UserValues]) -> Result<Vec<Option<Vec<Node>>>, Diagnostics> {
    let tree = Tree::all(chart)?;
    let (unit, defines) = (Unit::new(&tree)?, read_defines(&tree)?);
    let mut ir = Ir::new(folder(), unit.meta.clone(), unit.defaults.clone());
    let mut lowerer = Lowerer::new(&mut ir, &unit, &defines);
    let files: Vec<_> = unit.templates.iter().map(|template| lowerer.file(template, false, None)).collect();
    if !lowerer.kept.is_empty() || lowerer.whole.is_some() {
        return Ok(Vec::new());
    }
    let run = |user: &&UserValues| {
        let mut values = user.root.as_map().cloned().unwrap_or_default();
        coalesce_tables(&mut values, unit.defaults.as_map()?, Nulls::Delete);
        let inputs = Inputs { values: values.into(), release: Node::default(), cluster: Node::default() };
        let mut interpreter = Interpreter::new(&ir, &inputs, MOST_STEPS);
        let mut objects = Vec::new();
        for file in &files {
            interpreter.value(file.refusals).filter(|errors| !is_truthy(errors))?;
            objects.push(yaml::parse_text(interpreter.value(file.text)?.as_str()?).ok()?);
        }
        Some(objects)
    };
    Ok(sets.iter().map(run).collect())
}
