//! What is left of a subchart whose objects became a part of its parent.

use cuechart_data::{Diagnostics, Map, Node, Str, yaml};
use cuechart_package::CHART_FILES;

use super::{Builder, SCHEMA, chart_file, dependency};
use crate::compile::{Inlined, SUBCHART, constants};

impl Builder<'_> {
    /// Adds a chart without templates for each that has a schema or files, so that Helm still applies the one
    /// and template text finds the others. Gives their entries for the `parent`'s Chart.yaml.
    pub(super) fn shells(
        &mut self,
        folder: &str,
        path: &str,
        parent: &Node,
        inlined: &[Inlined],
    ) -> Result<Vec<Node>, Diagnostics> {
        let mut dependencies = Vec::new();
        for Inlined { name, is_always_on, inner } in inlined {
            let (folder, path) = (format!("{folder}{SUBCHART}{name}/"), format!("{path}/{SUBCHART}{name}"));
            let (program, _) = self.package.code();
            // A field of `objects` may have such a name without being a package.
            let Ok(package) = program.load(folder.trim_end_matches('/')) else { continue };
            let [Some(mut meta), files] = constants(program, &package, &self.budget, ["meta", "_files"])
            else {
                continue;
            };
            let below = self.shells(&folder, &path, &meta, inner)?;
            let schema = self.package.file(&format!("{folder}{SCHEMA}"))?;
            let has_others = !self.kept_files(&format!("{CHART_FILES}/{folder}"))?.is_empty();
            if below.is_empty() && schema.is_none() && files.is_none() && !has_others {
                continue;
            }
            meta.as_map_mut()
                .into_iter()
                .for_each(|fields| _ = fields.insert("name", Node::from(name.clone())));
            let meta = chart_file(meta, below);
            let texts = files.iter().filter_map(|files| files.as_map()).flat_map(Map::iter);
            let mut own: Vec<(Str, String)> = texts
                .map(|(file, text)| (file.clone(), text.as_str().unwrap_or_default().to_owned()))
                .collect();
            own.extend(schema.map(|schema| (SCHEMA.into(), schema.text.to_string())));
            own.push(("Chart.yaml".into(), yaml::to_string(&meta)));
            self.files
                .extend(own.into_iter().map(|(file, text)| (format!("{folder}{file}"), text.into_bytes())));
            self.crds(&self.package.crds_of(&package, &path)?);
            dependencies.push(dependency(parent, name, &meta, *is_always_on));
        }
        Ok(dependencies)
    }
}
