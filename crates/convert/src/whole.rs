//! The last resort: a package that holds the whole chart, and renders it as Helm does.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{SourceMap, yaml};
use cuechart_helm::{Chart, ChartFile};
use cuechart_package::KEPT_CHART;

use crate::{names, print};
use cuechart_analyze::{Shapes, is_about_chart};

/// Unless it `has_all_files`, a chart that never names `.Files` is kept without those that only tell about it.
pub fn files(
    chart: &Chart,
    has_all_files: bool,
    reason: &str,
    sources: &SourceMap,
) -> BTreeMap<String, String> {
    let mut defaults = chart.values.clone();
    cuechart_package::normalise_numbers(&mut defaults);
    let mut files = print::whole_chart(chart, &Shapes::unknown(&defaults), KEPT_CHART, reason, sources);
    add_chart(chart, has_all_files, KEPT_CHART, &mut files);
    // The package's own defaults take the place of these.
    files.remove(&format!("{KEPT_CHART}/values.yaml"));
    files.extend(cuechart_package::module_files(&names::module_path(&chart.metadata.name)));
    files
}

fn add_chart(chart: &Chart, has_all_files: bool, folder: &str, files: &mut BTreeMap<String, String>) {
    files.insert(format!("{folder}/Chart.yaml"), yaml::to_string(&chart.metadata.fields));
    files.extend(
        chart.values_file.iter().map(|file| (format!("{folder}/values.yaml"), file.text.to_string())),
    );
    files.extend(
        chart
            .schema
            .iter()
            .map(|schema| (format!("{folder}/values.schema.json"), schema.source.text.to_string())),
    );
    files.extend(
        chart.templates.iter().map(|file| (format!("{folder}/{}", file.path), file.source.text.to_string())),
    );
    let reads_files = has_all_files || chart.templates.iter().any(|file| file.source.text.contains(".Files"));
    let is_needed =
        |file: &&ChartFile| reads_files || file.path.starts_with("crds/") || !is_about_chart(&file.path);
    files.extend(chart.files.iter().filter(is_needed).map(|file| kept_file(folder, file)));
    for subchart in &chart.subcharts {
        let is_taken = |name: &str| files.contains_key(&format!("{folder}/charts/{name}/Chart.yaml"));
        add_chart(
            subchart,
            has_all_files,
            &format!("{folder}/charts/{}", names::unique(&subchart.metadata.name, is_taken)),
            files,
        );
    }
}

/// The path and the text under which a package keeps one of a chart's other files.
pub fn kept_file(folder: &str, file: &ChartFile) -> (String, String) {
    match std::str::from_utf8(&file.bytes) {
        Ok(text) => (format!("{folder}/{}", file.path), text.to_owned()),
        Err(_) => (
            format!("{folder}/{}{}", file.path, cuechart_package::ENCODED),
            BASE64_STANDARD.encode(&file.bytes),
        ),
    }
}
