//! Values that come with a chart.

use std::sync::Arc;

use cuechart_data::{Map, Node, SourceMap, json, yaml};
use cuechart_helm::{Chart, RenderOptions, SetKind, UserValues};
use cuechart_template::Branch;
use rustc_hash::FxHashSet;

use crate::scenarios::{Scenario, run};

/// Values that the chart is meant to accept. They inform the types, and are verified.
#[derive(Clone, Debug)]
pub struct Example {
    /// What the report calls them.
    pub name: String,
    /// The values.
    pub values: UserValues,
}

impl Example {
    /// A file at `path` in a chart, if that is values under `ci/`. One that does not parse is no example of anything.
    pub fn of_test_file(path: &str, bytes: &[u8], sources: &SourceMap) -> Option<Example> {
        let is_values = path.starts_with("ci/") && (path.ends_with(".yaml") || path.ends_with(".yml"));
        let mut values = UserValues::default();
        values.add_file(&*sources.add_bytes(path, is_values.then(|| bytes.to_vec())?).ok()?).ok()?;
        Some(Example { name: path.into(), values })
    }
}

/// How many tests of a chart's suites are tried, and how many of them are compared.
const MOST_TRIED: usize = 600;
const MOST_KEPT: usize = 24;

/// The values of each test in a helm-unittest suite. `read` gives a file by its path from the suite's folder.
pub fn suite_values(
    name: &str,
    bytes: &[u8],
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
    sources: &SourceMap,
) -> Vec<Example> {
    let suites = sources.add_bytes(name, bytes.to_vec()).ok().and_then(|file| yaml::parse_all(&file).ok());
    let add = |values: &mut UserValues, part: &Node| {
        for path in part.get("values").and_then(|files| files.as_list()).unwrap_or_default() {
            values.add_file(&*sources.add_bytes(path.as_str()?, read(path.as_str()?)?).ok()?).ok()?;
        }
        for (key, value) in part.get("set").and_then(|set| set.as_map()).into_iter().flat_map(Map::iter) {
            values.set(SetKind::Json, &format!("{key}={}", json::to_string(value)), sources).ok()?;
        }
        Some(())
    };
    let mut found = Vec::new();
    for suite in suites.unwrap_or_default() {
        for test in suite.get("tests").and_then(|tests| tests.as_list()).unwrap_or_default() {
            let mut values = UserValues::default();
            let name = format!("{name}: {}", test.str_in(&["it"]).unwrap_or("a test"));
            found.extend(
                add(&mut values, &suite)
                    .and_then(|()| add(&mut values, test))
                    .map(|()| Example { name, values }),
            );
        }
    }
    found
}

/// Those of a chart's tests that run arms which no `known` scenario does. A test may give
/// values that no user would, so a package may refuse them.
pub fn useful_tests(
    chart: &Arc<Chart>,
    tests: &[Example],
    known: &[Scenario],
    sources: &SourceMap,
) -> Vec<Scenario> {
    let mut covered: FxHashSet<Branch> =
        known.iter().flat_map(|scenario| scenario.branches.iter().copied()).collect();
    let mut seen = FxHashSet::default();
    let distinct =
        tests.iter().filter(|test| seen.insert(json::to_string(&test.values.root))).take(MOST_TRIED);
    let mut candidates = Vec::new();
    for test in distinct {
        let scenario = Scenario {
            is_generated: true,
            ..run(chart, &test.name, test.values.clone(), RenderOptions::default(), sources)
        };
        if !scenario.is_crash() && !scenario.branches.is_subset(&covered) {
            covered.extend(&scenario.branches);
            candidates.push(scenario);
        }
    }
    candidates.sort_by_key(|scenario| std::cmp::Reverse(scenario.branches.len()));
    candidates.truncate(MOST_KEPT);
    candidates
}
