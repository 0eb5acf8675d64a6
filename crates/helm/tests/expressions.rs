//! Runs each template of `expressions/cases.txt`, and expects what Helm gives.

use std::path::Path;

use cuechart_data::{SourceMap, json};
use cuechart_helm::{Chart, RenderOptions, UserValues, render};

fn run(template: &str) -> Result<String, String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/expressions/chart");
    let paths = ["Chart.yaml", "values.yaml", "conf/a.txt", "conf/deep/b.yaml", "templates/_helpers.tpl"];
    let files = paths.map(|path| (path.to_owned(), std::fs::read(folder.join(path)).unwrap()));
    let case = ("templates/NOTES.txt".to_owned(), template.into());
    let sources = SourceMap::new();
    let chart = Chart::from_files("probe", files.into_iter().chain([case]), &sources).unwrap();
    let rendered = render(&chart, &UserValues::default(), &RenderOptions::default(), &sources);
    rendered.map(|rendered| rendered.notes).map_err(|error| error.to_string())
}

#[test]
fn every_expression_gives_what_helm_gives() {
    let check = || {
        let lines: Vec<&str> = include_str!("expressions/cases.txt").lines().collect();
        let cases: Vec<_> =
            lines.windows(2).filter_map(|pair| Some((pair[0], pair[1].strip_prefix("  => ")?))).collect();
        assert!(cases.len() > 100);
        let mut failures = String::new();
        for (template, expected) in cases {
            let found = run(template);
            if found.as_deref().ok() != json::parse(expected).unwrap_or_default().as_str() {
                failures += &format!("{template}\n  Helm: {expected}\n  ours: {found:?}\n");
            }
        }
        assert!(failures.is_empty(), "{failures}");
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}
