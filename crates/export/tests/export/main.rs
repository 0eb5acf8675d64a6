//! Whole exports: the chart must give what the package does, also on values that it was not verified on.

mod brevity;
mod converted;
mod language;
mod subcharts;
mod verification;

use std::collections::BTreeMap;

use cuechart_data::{Diagnostics, SourceMap, json};
use cuechart_export::{Export, Options, export};
use cuechart_helm::{Chart, RenderOptions, Rendered, UserValues};
use cuechart_package::Package;

const IMPORTS: &str =
    "list math strings strconv encoding/json encoding/yaml encoding/hex crypto/sha256 uuid cuechart.dev/helm";

struct Case {
    package: Package,
    sources: SourceMap,
}

impl Case {
    fn with_files(code: &str, files: &[(&str, &str)]) -> Case {
        let is_used = |path: &&str| code.contains(&format!("{}.", path.rsplit('/').next().unwrap()));
        let imports: String =
            IMPORTS.split(' ').filter(is_used).map(|path| format!("import \"{path}\"\n")).collect();
        let code = format!(
            "package a\n{imports}{code}\nmeta: {{name: \"a\", version: \"1.0.0\"}}\nrelease: name: *\"r\" | string\nvalues: #Values\n"
        );
        let own = [("a.cue", code.as_str()), ("cue.mod/module.cue", "module: \"example.com/a\"")];
        let files = own
            .iter()
            .chain(files)
            .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()))
            .collect();
        let sources = SourceMap::new();
        Case {
            package: Package::from_files(files, &sources).map_err(|errors| errors.summary(&sources)).unwrap(),
            sources,
        }
    }

    /// A package of one object, whose `spec` is given.
    fn of(values: &str, spec: &str) -> Case {
        let object = "apiVersion: \"v1\", kind: \"A\", metadata: name: release.name";
        Case::with_files(&format!("#Values: {{{values}}}\nobjects: a: {{{object}, spec: {{{spec}}}}}"), &[])
    }

    fn export(&self, options: &Options) -> Result<Export, String> {
        export(&self.package, options, &self.sources).map_err(|errors| errors.summary(&self.sources))
    }

    fn values(&self, text: &str) -> UserValues {
        let mut values = UserValues::default();
        values.add_file(&self.sources.add("user.yaml", text)).unwrap();
        values
    }

    fn render_chart(&self, export: &Export, values: &str) -> Result<Rendered, Diagnostics> {
        let files: BTreeMap<_, _> =
            export.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
        let chart = Chart::from_files("a", files, &self.sources)?;
        cuechart_helm::render(&chart, &self.values(values), &RenderOptions::default(), &self.sources)
    }

    /// Asserts that chart and package give the same objects for the first values, and both refuse the second.
    fn agrees(&self, accepted: &[&str], refused: &[&str]) -> Export {
        let export = self.export(&Options::default()).unwrap();
        let options = cuechart_package::Options {
            render: &RenderOptions::default(),
            validate: false,
            crds: false,
            notes: true,
        };
        let objects = |rendered: Rendered| {
            let mut all: Vec<_> = rendered.documents.iter().flat_map(|one| one.objects().to_vec()).collect();
            all.sort_by_key(|object| object.str_in(&["kind"]).map(str::to_owned));
            all
        };
        for values in accepted {
            let expected = objects(self.package.render(&self.values(values), options).unwrap());
            let found = objects(self.render_chart(&export, values).unwrap());
            let mut allowed = Default::default();
            let difference = cuechart_package::compare::objects(&expected, &found, &mut allowed);
            let [found, expected] = [found, expected].map(|objects| json::to_string(&objects.into()));
            assert!(difference.is_none() && allowed.is_empty(), "{values}:\n{found}\n{expected}");
        }
        for values in refused {
            assert!(self.package.render(&self.values(values), options).is_err(), "{values}");
            assert!(self.render_chart(&export, values).is_err(), "{values}");
        }
        export
    }
}

/// A package as the converter writes one, with rules for reading its values.
fn converted(values: &str, reading: &str, spec: &str) -> Case {
    let object = format!("objects: a: {{kind: \"A\", spec: {{{spec}}}}}");
    Case::with_files(
        &format!("#Values: {{{values}}}\n_readsQuotedNumbers: true\n_reading: {{{reading}}}\n{object}"),
        &[],
    )
}
