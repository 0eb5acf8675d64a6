//! Runs the lowered terms of a chart in the interpreter. No verification stands in between, so each fault shows.

use std::sync::Arc;

use cuechart_analyze::{Lowered, Lowerer, Unit, folder, read_defines};
use cuechart_data::{Diagnostics, Node, yaml};
use cuechart_helm::{Chart, Nulls, Tree, UserValues, coalesce_tables};
use cuechart_term::{Inputs, Interpreter, Ir, is_truthy};

const MOST_STEPS: usize = 1_000_000;

/// A chart of one object in each file, after the first pass.
pub struct Lowering {
    ir: Ir,
    files: Vec<Lowered>,
    defaults: Node,
}

impl Lowering {
    /// `None` if a piece stays a template.
    pub fn new(chart: &Arc<Chart>) -> Result<Option<Lowering>, Diagnostics> {
        let tree = Tree::all(chart)?;
        let (unit, defines) = (Unit::new(&tree)?, read_defines(&tree)?);
        let mut ir = Ir::new(folder(), unit.meta.clone(), unit.defaults.clone());
        let mut lowerer = Lowerer::new(&mut ir, &unit, &defines);
        let files = unit.templates.iter().map(|template| lowerer.file(template, false, None)).collect();
        let is_lifted = lowerer.kept.is_empty() && lowerer.whole.is_none();
        Ok(is_lifted.then(|| Lowering { ir, files, defaults: unit.defaults.clone() }))
    }

    /// `None` if the terms refuse the values.
    pub fn objects(&self, user: &UserValues) -> Option<Vec<Node>> {
        let mut values = user.root.as_map().cloned().unwrap_or_default();
        coalesce_tables(&mut values, self.defaults.as_map()?, Nulls::Delete);
        let inputs = Inputs { values: values.into(), release: Node::default(), cluster: Node::default() };
        let mut interpreter = Interpreter::new(&self.ir, &inputs, MOST_STEPS);
        let object = |file: &Lowered| {
            interpreter.value(file.refusals).filter(|errors| !is_truthy(errors))?;
            yaml::parse_text(interpreter.value(file.text)?.as_str()?).ok()
        };
        self.files.iter().map(object).collect()
    }

    pub fn display(&self) -> String {
        let terms = self.files.iter().flat_map(|file| [file.text, file.refusals]);
        terms.map(|term| self.ir.display(term) + "\n").collect()
    }
}
