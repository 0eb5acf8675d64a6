//! Golden tests of single passes. In `tests/passes/PASS.txt`, a case is a line `--- NAME`, a
//! template, a line `===` and what the pass makes of it. `UPDATE_GOLDEN=1` records the results.

use cuechart_data::SourceMap;
use cuechart_helm::{Chart, Tree};
use cuechart_schema::Schemas;

use cuechart_analyze::{Analyzer, Levels, Lowerer, Unit, folder, read_defines};
use cuechart_term::Ir;

use crate::build::{Built, build};

/// A case may start with its defaults, ended by a line `...`.
fn with_analyzer(case: &str, pass: impl Fn(&Analyzer<'_>, &SourceMap) -> String) -> String {
    let (values, template) = case.split_once("...\n").unwrap_or(("", case));
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("values.yaml", values),
        ("templates/t.yaml", template.trim_end()),
    ];
    let sources = SourceMap::new();
    let chart =
        Chart::from_files("a", files.map(|(path, text)| (path.to_owned(), text.into())), &sources).unwrap();
    let tree = Tree::all(&chart).unwrap();
    let (top, defines) = (Unit::new(&tree).unwrap(), read_defines(&tree).unwrap());
    pass(&Analyzer { top: &top, defines: &defines, samples: &[], schemas: &Schemas::new(34) }, &sources)
}

fn check(name: &str, pass: impl Fn(&Analyzer<'_>, &SourceMap) -> String) {
    let path = format!("{}/tests/passes/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let recorded = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut found = String::new();
    for case in format!("\n{recorded}").split("\n--- ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let (input, _) = rest.split_once("===").unwrap();
        found += &format!("--- {title}\n{input}===\n{}\n\n", with_analyzer(input, &pass).trim_end());
    }
    assert!(!found.is_empty());
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        return std::fs::write(&path, found.trim_end().to_owned() + "\n").unwrap();
    }
    for (found, recorded) in found.trim_end().split("\n--- ").zip(recorded.trim_end().split("\n--- ")) {
        assert_eq!(found, recorded);
    }
}

fn built<'a>(analyzer: &Analyzer<'a>, sources: &SourceMap) -> Built<'a> {
    build(analyzer.analyze(&Levels::default()), analyzer, false, sources).unwrap()
}

#[test]
fn lower() {
    check("lower", |analyzer, _| {
        let unit = analyzer.top;
        let mut ir = Ir::new(folder(), unit.meta.clone(), unit.defaults.clone());
        let lowered = Lowerer::new(&mut ir, unit, analyzer.defines).file(&unit.templates[0], false, None);
        let refusals =
            if ir.is_empty(lowered.refusals) { String::new() } else { ir.display(lowered.refusals) };
        format!("{}\n{refusals}", ir.display(lowered.text))
    });
}

#[test]
fn recover() {
    check("recover", |analyzer, _| {
        let chart = &analyzer.analyze(&Levels::default()).charts[0];
        chart.ir.display(chart.pieces[0].result)
    });
}

#[test]
fn infer() {
    check("infer", |analyzer, sources| {
        built(analyzer, sources).files["values.cue"].replace("package a\n\n", "")
    });
}

#[test]
fn simplify() {
    check("simplify", |analyzer, sources| {
        let chart = &built(analyzer, sources).charts[0];
        chart.ir.display(chart.pieces[0].result)
    });
}

#[test]
fn print() {
    check("print", |analyzer, sources| {
        let files = built(analyzer, sources).files;
        ["helpers.cue", "t.cue"]
            .iter()
            .filter_map(|name| files.get(*name))
            .map(|text| text.replace("package a\n\n", ""))
            .collect()
    });
}
