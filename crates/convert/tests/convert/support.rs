//! Small charts, converted and compared with their packages.

use std::sync::Arc;

use cuechart_convert::{Conversion, convert};
use cuechart_data::{Code, Diagnostics, Node, SourceMap};
use cuechart_helm::{Chart, RenderOptions, Rendered, UserValues};
use cuechart_package::{DEFINES, Options, Package};

pub const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

pub struct Case {
    pub chart: Arc<Chart>,
    pub sources: SourceMap,
}

impl Case {
    pub fn new(files: &[(&str, &str)]) -> Case {
        let sources = SourceMap::new();
        let meta = [("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")];
        let all: std::collections::BTreeMap<_, _> = meta
            .iter()
            .chain(files)
            .map(|(path, text)| (path.to_string(), text.replace("HEAD\n", HEAD).into_bytes()))
            .collect();
        Case { chart: Chart::from_files("a", all, &sources).unwrap(), sources }
    }

    pub fn of(values: &str, data: &str) -> Case {
        Case::new(&[("values.yaml", values), ("templates/t.yaml", &format!("{HEAD}data:\n{data}\n"))])
    }

    pub fn convert(&self) -> Result<Conversion, Diagnostics> {
        convert(&self.chart, &[], &self.sources, &|_| {})
    }

    pub fn values(&self, text: &str) -> UserValues {
        let mut values = UserValues::default();
        values.add_file(&self.sources.add("user.yaml", text)).unwrap();
        values
    }

    pub fn render_package(
        &self,
        conversion: &Conversion,
        values: &str,
        validate: bool,
    ) -> Result<Rendered, Diagnostics> {
        let files = conversion.files.iter().filter(|(path, _)| *path != DEFINES || values.contains("{{"));
        let package = Package::from_files(
            files.map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect(),
            &self.sources,
        )?;
        package.render(
            &self.values(values),
            Options { render: &RenderOptions::default(), validate, crds: true, notes: true },
        )
    }

    /// Converts, and compares on the defaults and on each of `values`.
    pub fn agrees(&self, values: &[&str]) -> Conversion {
        let conversion = self.convert().unwrap();
        for values in [""].iter().chain(values) {
            let wanted = cuechart_helm::render(
                &self.chart,
                &self.values(values),
                &RenderOptions::default(),
                &self.sources,
            );
            let found = self.render_package(&conversion, values, false);
            assert_eq!(outcome(found), outcome(wanted), "with {values}");
        }
        conversion
    }

    pub fn agrees_or_refuses(&self, conversion: &Conversion, values: &str) {
        let wanted = cuechart_helm::render(
            &self.chart,
            &self.values(values),
            &RenderOptions::default(),
            &self.sources,
        );
        let found = outcome(self.render_package(conversion, values, false));
        assert!(found.is_none() || found == outcome(wanted), "with {values}");
    }

    /// As `agrees`, with everything in plain CUE.
    pub fn lifts(&self, values: &[&str]) {
        assert_eq!(self.agrees(values).report.remainders, []);
    }
}

pub fn outcome(rendered: Result<Rendered, Diagnostics>) -> Option<(Vec<Node>, String)> {
    pub fn without_nulls(node: &mut Node) {
        node.as_list_mut().into_iter().flatten().for_each(without_nulls);
        if let Some(map) = node.as_map_mut() {
            map.retain(|_, field| {
                without_nulls(field);
                !field.is_null()
            });
        }
    }
    let rendered = rendered.ok()?;
    let mut objects: Vec<Node> =
        rendered.documents.iter().flat_map(|document| document.objects().to_vec()).collect();
    objects.iter_mut().for_each(without_nulls);
    Some((objects, rendered.notes))
}

/// The code of the error with which the package refuses values that the chart takes.
pub fn refusal(case: &Case, values: &str) -> Code {
    cuechart_helm::render(&case.chart, &case.values(values), &Default::default(), &case.sources).unwrap();
    case.render_package(&case.convert().unwrap(), values, false).unwrap_err()[0].code
}

/// Converts, and expects the package to refuse `values` for a reason that holds `why`.
#[track_caller]
pub fn assert_refuses(case: &Case, values: &str, why: &str) {
    let error = case.render_package(&case.agrees(&[]), values, false).unwrap_err();
    assert!(error.to_string().contains(why), "{error}");
}

/// A file of the package, with each run of white space as one space.
pub fn flat(conversion: &Conversion, path: &str) -> String {
    conversion.files[path].split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(conversion: &Conversion, path: &str, text: &str) {
    assert!(flat(conversion, path).contains(text), "{}", conversion.files[path]);
}
