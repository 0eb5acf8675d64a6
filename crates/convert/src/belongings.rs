//! What a chart has besides its logic: its documents, its other files and its copyright headers. A package keeps
//! them for its readers, and for the chart that is exported from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_data::yaml;
use cuechart_helm::{Chart, Tree};
use cuechart_package::{CHART_FILES, DEFINES, headers, is_document, template_file_line};

use crate::whole::kept_file;
use crate::{Conversion, Form};

/// A conversion with the belongings of its chart. One that keeps the chart whole has them already.
pub fn added(mut conversion: Conversion, chart: &Arc<Chart>) -> Conversion {
    let is_whole = conversion.report.remainders.iter().any(|remainder| remainder.form == Form::Chart);
    Tree::all(chart).into_iter().filter(|_| !is_whole).for_each(|tree| add(&tree, &mut conversion.files));
    gather_templates(&mut conversion.files);
    conversion
}

/// Moves the kept files that are templates to where the chart's other templates are.
fn gather_templates(files: &mut BTreeMap<String, String>) {
    let Some(mut defines) = files.remove(DEFINES) else { return };
    let is_template = |path: &String, text: &mut String| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_for_readers = name.contains(".md") || name.starts_with("values") || name == "Chart.yaml";
        path.starts_with(CHART_FILES) && text.contains("{{") && !is_for_readers
    };
    defines.extend(files.extract_if(.., is_template).map(|(path, text)| template_file_line(&path, &text)));
    files.insert(DEFINES.to_owned(), defines);
}

/// The `Chart.yaml` of each library chart, by which a package knows it as converted even if it gave no CUE.
pub fn add_libraries(tree: &Tree, files: &mut BTreeMap<String, String>) {
    if tree.chart.metadata.is_library {
        let path = format!("{CHART_FILES}/{}Chart.yaml", folder_of(tree));
        files.insert(path, yaml::to_string(&tree.chart.metadata.fields));
    } else {
        tree.children.iter().for_each(|child| add_libraries(child, files));
    }
}

fn folder_of(tree: &Tree) -> String {
    tree.path.split_once('/').map_or_else(String::new, |(_, rest)| format!("{rest}/"))
}

fn add(tree: &Tree, files: &mut BTreeMap<String, String>) {
    let (chart, folder) = (&tree.chart, folder_of(tree));
    let (kept, is_lifted) = (format!("{CHART_FILES}/{folder}"), !chart.metadata.is_library);
    // The lock would be for the dependencies as they were fetched, and an export has its own.
    for file in chart.files.iter().filter(|file| {
        !["Chart.lock", "requirements.lock", "requirements.yaml"].contains(&file.path.as_str())
    }) {
        let place = if is_lifted && is_document(&file.path) { &folder } else { &kept };
        let (path, text) = kept_file("", file);
        // A package lists no hidden file, and an export asks only for this one.
        let is_hidden = file.path.split('/').any(|name| name.starts_with('.'))
            && (file.path != ".helmignore" || !folder.is_empty());
        if !file.path.starts_with("crds/") && !is_hidden {
            files.entry(format!("{place}{}", path.trim_start_matches('/'))).or_insert(text);
        }
    }
    if is_lifted {
        add_headers(tree, &folder, files);
        tree.children.iter().for_each(|child| add(child, files));
    }
}

/// Starts each CUE file with the chart's usual header, and `package.cue` with all of them.
fn add_headers(tree: &Tree, folder: &str, files: &mut BTreeMap<String, String>) {
    // A library's templates become a part of the chart that uses them.
    let charts =
        std::iter::once(tree).chain(tree.children.iter().filter(|child| child.chart.metadata.is_library));
    let all = headers::of_files(charts.flat_map(|tree| &tree.chart.templates).map(|file| &*file.source.text));
    for (path, text) in files {
        let Some(name) =
            path.strip_prefix(folder).filter(|name| name.ends_with(".cue") && !name.contains('/'))
        else {
            continue;
        };
        let own = all.iter().take(if name == "package.cue" { all.len() } else { 1 });
        text.insert_str(0, &own.map(|header| headers::commented(header, "//") + "\n").collect::<String>());
    }
}

#[test]
fn a_package_keeps_its_charts_documents_files_and_headers() {
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("LICENSE", "terms"),
        ("values-ha.yaml", "count: 3"),
        (
            "templates/a.yaml",
            "{{- /*\nCopyright Someone\n*/}}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
        ),
        ("charts/lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 2.0.0, type: library}"),
        ("charts/lib/templates/_a.tpl", "# Copyright Another\n"),
    ];
    let sources = cuechart_data::SourceMap::new();
    let chart =
        Chart::from_files("a", files.map(|(path, text)| (path.to_owned(), text.into())), &sources).unwrap();
    let files = crate::convert(&chart, &[], &sources, &|_| {}).unwrap().files;
    assert_eq!([&files["LICENSE"], &files["cue.mod/files/values-ha.yaml"]], ["terms", "count: 3"]);
    assert!(files["cue.mod/files/charts/lib/Chart.yaml"].contains("version: 2.0.0"));
    assert!(files["a.cue"].starts_with("// Copyright Someone\n\npackage a\n"));
    assert!(files["package.cue"].starts_with("// Copyright Someone\n\n// Copyright Another\n\npackage a\n"));
}
