//! Leading a problem back to its value takes few renderings, however many values there are.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cuechart_data::{Diagnostic, Node, SourceMap};
use cuechart_engine::Source;
use cuechart_engine::check::{Checks, Run};
use cuechart_engine::source::Options;
use cuechart_helm::{Chart, Lookup, UserValues};

/// Each rendering asks it once.
#[derive(Debug, Default)]
struct Counter(AtomicUsize);

impl Lookup for Counter {
    fn get(&self, _: &str, _: &str, _: &str, _: &str) -> Result<Option<Node>, Diagnostic> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(None)
    }
}

/// The path that is blamed for `wrong` among 200 other values, and how many renderings that took.
fn blame(template: &str, wrong: &str) -> (String, usize) {
    let sources = SourceMap::new();
    let others: String = (0..200).map(|number| format!("key{number}: text-{number}.\n")).collect();
    let template = format!(
        "{{{{ $_ := lookup \"v1\" \"Secret\" \"a\" \"a\" }}}}{{{{ $_ := toJson .Values }}}}\napiVersion: v1\nkind: Service\n{template}"
    );
    let files =
        [("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"), ("templates/a.yaml", &template)];
    let files: BTreeMap<_, _> =
        files.into_iter().map(|(path, text)| (path.to_owned(), text.into())).collect();
    let source = Source::Chart(Chart::from_files("a", files, &sources).unwrap());
    let mut values = UserValues::default();
    values.add_file(&sources.add("user.yaml", format!("{wrong}\n{others}"))).unwrap();
    let (counter, mut options) =
        (Arc::new(Counter::default()), Options { validate: true, ..Options::default() });
    options.render.lookup = Some(counter.clone());
    let report = Run { source: &source, options: &options, checks: &Checks::default(), sources: &sources }
        .check(&values);
    let error = report.diagnostics.iter().find(|diagnostic| diagnostic.is_error()).unwrap();
    (error.path.clone().unwrap(), counter.0.load(Ordering::Relaxed))
}

const PORTS: &str = "spec: {ports: [{port: 80}]}";

#[test]
fn a_value_that_shows_in_a_computed_field_is_tried_first() {
    let template = format!("metadata: {{name: 'web-{{{{ .Values.name | default \"a\" }}}}'}}\n{PORTS}");
    assert_eq!(blame(&template, "name: Not_A_Name"), ("name".to_owned(), 3));
}

#[test]
fn the_values_are_halved_for_a_refusal() {
    let template =
        format!("metadata: {{name: a}}\n{PORTS}\n{{{{ if .Values.old }}}}{{{{ fail \"no\" }}}}{{{{ end }}}}");
    let (path, renderings) = blame(&template, "old: true");
    assert_eq!(path, "old");
    assert!(renderings <= 20, "{renderings}");
}

#[test]
fn two_values_that_are_wrong_only_together_are_found() {
    let check = "{{ if eq (empty .Values.a) (empty .Values.b) }}{{ fail \"set one\" }}{{ end }}";
    let (path, _) = blame(&format!("metadata: {{name: a}}\n{PORTS}\n{check}"), "a: 1\nb: 2");
    assert!(path == "a" || path == "b", "{path}");
}
