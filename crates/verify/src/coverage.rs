//! Which arms of a chart's conditions and loops the scenarios have not run.

use cuechart_data::SourceMap;
use cuechart_template::Branch;
use cuechart_template::syntax::{Item, Pipeline};
use rustc_hash::FxHashSet;

use crate::Scenario;
use cuechart_analyze::Defines;

/// An arm that no scenario ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Unreached {
    /// Its file and line in the chart.
    pub place: String,
    /// When it runs, in words.
    pub when: String,
}

struct Count<'a> {
    ran: FxHashSet<Branch>,
    /// The arms that some file can lead to, whatever the values.
    known: &'a FxHashSet<Branch>,
    sources: &'a SourceMap,
    total: usize,
    missed: Vec<(Branch, Unreached)>,
}

/// The number of the arms, and those that did not run. Of the templates that no file uses, none counts.
pub fn measure(
    defines: &Defines,
    known: &FxHashSet<Branch>,
    scenarios: &[&Scenario],
    sources: &SourceMap,
) -> (usize, Vec<Unreached>) {
    let ran = scenarios.iter().flat_map(|scenario| scenario.branches.iter().copied()).collect();
    let mut count = Count { ran, known, sources, total: 0, missed: Vec::new() };
    // A chart that is used twice has each of its files under two names.
    let mut seen = FxHashSet::default();
    for define in defines.values().filter(|define| seen.insert(define.body().as_ptr())) {
        count.block(define.body());
    }
    count.missed.sort_by_key(|(branch, _)| *branch);
    (count.total, count.missed.into_iter().map(|(_, unreached)| unreached).collect())
}

impl Count<'_> {
    fn block(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::If(branches) | Item::With(branches) => {
                    branches.arms.iter().for_each(|arm| self.arm(&arm.pipeline, true, "holds", &arm.body));
                    if let Some((last, otherwise)) = branches.arms.last().zip(branches.otherwise.as_ref()) {
                        self.arm(&last.pipeline, false, "does not hold", otherwise);
                    }
                }
                Item::Range(range) => {
                    self.arm(&range.pipeline, true, "has items", &range.body);
                    range
                        .otherwise
                        .iter()
                        .for_each(|otherwise| self.arm(&range.pipeline, false, "is empty", otherwise));
                }
                _ => {}
            }
        }
    }

    fn arm(&mut self, pipeline: &Pipeline, outcome: bool, words: &str, body: &[Item]) {
        let (branch, span) = ((pipeline.span, outcome), pipeline.span);
        let has_run = self.ran.contains(&branch);
        if has_run || self.known.contains(&branch) {
            self.total += 1;
        }
        if !has_run && self.known.contains(&branch) {
            let text = self
                .sources
                .get(span.file)
                .and_then(|file| Some(file.text.get(span.range())?.to_owned()))
                .unwrap_or_default();
            let when = format!("`{}` {words}", text.split_whitespace().collect::<Vec<_>>().join(" "));
            let place = self.sources.locate(span).map(|location| location.to_string()).unwrap_or_default();
            self.missed.push((branch, Unreached { place, when }));
        }
        self.block(body);
    }
}
