//! Runs that share a process keep their limits, their cancellation and their memory to themselves.

use std::collections::BTreeMap;
use std::sync::{Arc, Barrier};

use cuechart_data::{Code, Scope, SourceMap};
use cuechart_engine::check::{Checks, vet};
use cuechart_engine::source::Options;
use cuechart_engine::{Source, run};
use cuechart_helm::{Chart, UserValues};
use cuechart_package::Package;

const OBJECT: &str = r#"{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "a"}}"#;

fn files(files: [(&str, String); 2]) -> BTreeMap<String, Vec<u8>> {
    files.into_iter().map(|(path, text)| (path.to_owned(), text.into_bytes())).collect()
}

fn chart(actions: &str, sources: &SourceMap) -> Source {
    let metadata = "{apiVersion: v2, name: a, version: 1.0.0}".into();
    let files = files([("Chart.yaml", metadata), ("templates/a.yaml", format!("{actions}\n{OBJECT}"))]);
    Source::Chart(Chart::from_files("a", files, sources).unwrap())
}

/// A package whose object needs `count`.
fn package(count: &str, sources: &SourceMap) -> Source {
    let code = format!(
        "package a\nimport \"list\"\nmeta: {{name: \"a\", version: \"1.0.0\"}}\n\
         objects: a: {OBJECT} & {{data: n: \"\\({count})\"}}"
    );
    let module = "module: \"a.test/a\"\nlanguage: version: \"v0.16.0\"".into();
    let files = files([("cue.mod/module.cue", module), ("package.cue", code)]);
    Source::Package(Box::new(Package::from_files(files, sources).unwrap()))
}

fn codes(source: impl Fn(&SourceMap) -> Source, sources: &SourceMap) -> Vec<Code> {
    let options = Options { validate: true, ..Options::default() };
    let report = vet(&source(sources), &UserValues::default(), options, Checks::default(), sources);
    report.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

fn limited(setting: &str) -> Scope {
    Scope { limits: [setting.parse().unwrap()].into_iter().collect(), ..Scope::default() }
}

#[test]
fn runs_at_the_same_time_keep_their_own_limits_and_cancellation() {
    cuechart_data::parallel::start();
    let cancelled = Scope::default();
    cancelled.cancellation.cancel();
    let cases = [
        (limited("loop-length=10"), vec![Code::Limit]),
        (cancelled, vec![Code::Interrupted]),
        (Scope::default(), vec![]),
    ];
    let all_inside = &Barrier::new(cases.len());
    std::thread::scope(|threads| {
        for (scope, expected) in &cases {
            threads.spawn(move || {
                let found = run(scope, || {
                    all_inside.wait();
                    let found = codes(|sources| chart("{{ range 20 }}{{ end }}", sources), &SourceMap::new());
                    all_inside.wait();
                    found
                });
                assert_eq!(found, *expected);
            });
        }
    });
}

#[test]
fn the_limit_on_memory_counts_what_the_run_holds() {
    let under = |limit, source: &dyn Fn(&SourceMap) -> Source| {
        run(&limited(limit), || codes(source, &SourceMap::new()))
    };
    let keeping = |sources: &_| {
        chart(
            "{{ $all := list }}{{ range 30 }}{{ $all = append $all (repeat 1000000 `a`) }}{{ end }}",
            sources,
        )
    };
    let dropping = |sources: &_| chart("{{ range 30 }}{{ $one := repeat 1000000 `a` }}{{ end }}", sources);
    let long = |sources: &_| package("len([for n in list.Range(0, 60000, 1) {n}])", sources);
    assert_eq!(under("memory=8MiB", &keeping), [Code::Limit]);
    assert_eq!(under("memory=64MiB", &keeping), []);
    assert_eq!(under("memory=8MiB", &dropping), []);
    assert_eq!(under("memory=8MiB", &long), [Code::Limit]);
    assert_eq!(under("memory=256MiB", &long), []);
}

#[test]
fn nothing_keeps_the_inputs_of_a_finished_run() {
    let cyclic = |sources: &_| chart(r#"{{ $_ := set .Values "root" $ }}"#, sources);
    let short = |sources: &_| package("len(list.Range(0, 3, 1))", sources);
    for source in [&cyclic as &dyn Fn(&SourceMap) -> Source, &short] {
        let sources = SourceMap::new();
        let loaded = source(&sources);
        let chart =
            if let Source::Chart(chart) = &loaded { Arc::downgrade(chart) } else { Default::default() };
        let file = Arc::downgrade(&sources.add("probe", ""));
        let render = || loaded.render(&UserValues::default(), &Options::default(), &sources).map(drop);
        run(&Scope::default(), render).unwrap();
        drop((loaded, sources));
        assert_eq!((file.strong_count(), chart.strong_count()), (0, 0));
    }
}
