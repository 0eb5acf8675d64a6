//! The Helm charts that a package depends on, which become subcharts as they are.
//!
//! Constants reach them through values.yaml. Helm has no way to give a subchart a computed value, but it runs the
//! most deeply nested template first, and that one can write into the subchart's values.

use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, Map, Node, Str};
use cuechart_helm::{Chart, Dependency, Tree};

use super::Builder;
use crate::compile::Passed;
use crate::values::Declared;

impl Builder<'_> {
    /// Adds the files of the charts, and gives their entries for Chart.yaml.
    pub(super) fn carried_charts(&mut self) -> Result<Vec<Node>, Diagnostic> {
        let Some(parent) = &self.parent else { return Ok(Vec::new()) };
        let entries = self.package.metadata.fields.get("dependencies").and_then(|all| all.as_list());
        let is_carried =
            |one: &Dependency| parent.metadata.dependencies.iter().any(|own| own.key() == one.key());
        let all = self.package.metadata.dependencies.iter().zip(entries.unwrap_or_default());
        let entries = all.filter(|(one, _)| is_carried(one)).map(|(_, entry)| entry.clone()).collect();
        self.files.extend(self.package.chart_files()?);
        Ok(entries)
    }
}

/// The keys of the values that Helm hands to the subcharts of `parent`.
pub fn keys(parent: &Chart) -> Vec<Str> {
    parent.metadata.dependencies.iter().map(|one| one.key().clone()).chain(["global".into()]).collect()
}

/// The path of a template that runs before all those of the tree.
pub fn first_template(tree: &Tree) -> String {
    let deepest = tree.units().iter().map(|unit| unit.name.matches('/').count()).max().unwrap_or(0);
    format!("templates/{}values.yaml", "first/".repeat(deepest.saturating_sub(1)))
}

/// Notes the subchart's own default for each value that the package computes, and refuses those that Helm
/// could not pass on.
pub fn plan(passed: &mut [Passed], tree: &Tree) -> Result<(), Diagnostic> {
    let defaults = tree.coalesce(&Map::new().into())?;
    for one in passed {
        let path = one.path.join(".");
        let refusal = |reason: &str, help: &str| {
            let message = format!("Helm cannot give a subchart {path}, {reason}");
            Diagnostic::error(Code::NotExportable, message).at(one.span).with_help(help)
        };
        if tree
            .children
            .iter()
            .flat_map(|child| &child.dependency)
            .any(|own| own.conditions.contains(&path.as_str().into()))
        {
            return Err(refusal(
                "since it reads conditions before anything is computed",
                "give it a constant default",
            ));
        }
        if one.path[0] == "global" {
            return Err(refusal(
                "since it copies globals before anything is computed",
                "give it a constant default",
            ));
        }
        let keys: Vec<&str> = one.path.iter().map(Str::as_str).collect();
        let default = defaults.get_in(&keys).filter(|default| !default.is_null()).cloned();
        if default.is_some() && !one.is_fixed {
            let reason = "since a template cannot tell the subchart's own default from a user's value";
            return Err(refusal(
                reason,
                "give it a constant default, or compute it from a value of the package's own",
            ));
        }
        one.default = default;
    }
    Ok(())
}

/// Makes each of the `constants` a default, so that values.yaml has it.
pub fn add_constants(values: &mut Declared, constants: &[(Vec<Str>, Node)]) {
    for (path, constant) in constants {
        let field = path.iter().try_fold(&mut *values, |map, key| map.fields.get_mut(key).map(Rc::make_mut));
        field.into_iter().for_each(|field| field.default = Some(constant.clone()));
    }
}
