//! Tests the passes of the analysis one by one: the interpreter must make of their terms what the engine renders.

use std::collections::BTreeSet;

use cuechart_analyze::{Analyzer, Levels, Lowerer, Unit, folder, read_defines};
use cuechart_data::{Map, Node, SourceMap};
use cuechart_helm::{Chart, Tree, render};
use cuechart_package::compare;
use cuechart_schema::Schemas;
use cuechart_term::{Id, Inputs, Interpreter, Ir, is_truthy};

use super::{Dice, templates};

/// Gives each file's name, the graph, the file's term and its refusals.
type Pass = fn(&Analyzer<'_>, &mut dyn FnMut(&str, &Ir, Id, Id));

/// `read` turns the value of a term into the file's object.
fn check(pass: Pass, read: fn(Node) -> Option<Node>) {
    let (schemas, mut compared) = (Schemas::new(34), 0);
    for seed in 0..150 {
        let (sources, files) = (SourceMap::new(), templates::chart(&mut Dice::new(seed)).0);
        let chart = Chart::from_files(
            "top",
            files.into_iter().map(|(path, text)| (path, text.into_bytes())),
            &sources,
        )
        .unwrap();
        let Ok(rendered) = render(&chart, &Default::default(), &Default::default(), &sources) else {
            continue;
        };
        let tree = Tree::all(&chart).unwrap();
        let (top, defines) = (Unit::new(&tree).unwrap(), read_defines(&tree).unwrap());
        let release = Map::from_iter([("name", "release-name"), ("namespace", "default")]).into();
        let inputs = Inputs { values: top.defaults.clone(), release, cluster: Node::default() };
        let mut visit = |file: &str, ir: &Ir, term: Id, refusals: Id| {
            let mut interpreter = Interpreter::new(ir, &inputs, 1_000_000);
            let is_taken = interpreter.value(refusals).is_some_and(|errors| !is_truthy(&errors));
            let Some(found) = interpreter.value(term).filter(|_| is_taken).and_then(read) else { return };
            let wanted = rendered.documents.iter().find(|document| document.source == file).unwrap();
            assert_eq!(
                compare::objects(wanted.objects(), &[found], &mut BTreeSet::new()),
                None,
                "seed {seed}"
            );
            compared += 1;
        };
        if top.subcharts.is_empty() {
            pass(&Analyzer { top: &top, defines: &defines, samples: &[], schemas: &schemas }, &mut visit);
        }
    }
    assert!(compared > 80, "{compared}");
}

#[test]
fn lowering_gives_the_text() {
    let pass: Pass = |analyzer, visit| {
        let unit = analyzer.top;
        let mut ir = Ir::new(folder(), unit.meta.clone(), unit.defaults.clone());
        let mut lowerer = Lowerer::new(&mut ir, unit, analyzer.defines);
        for template in &unit.templates {
            let lowered = lowerer.file(template, false, None);
            visit(&template.name, lowerer.ir, lowered.text, lowered.refusals);
        }
    };
    check(pass, |text| cuechart_data::yaml::parse_text(text.as_str()?).ok());
}

#[test]
fn recovery_gives_the_data() {
    let pass: Pass = |analyzer, visit| {
        let chart = &analyzer.analyze(&Levels::default()).charts[0];
        chart.pieces.iter().for_each(|piece| visit(&piece.file, &chart.ir, piece.result, piece.refusals));
    };
    check(pass, |documents| documents.as_list()?.first().cloned());
}
