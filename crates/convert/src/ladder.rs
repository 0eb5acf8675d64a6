//! Converts a chart in the most readable form that verification finds right.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, json};
use cuechart_helm::{Chart, KubeVersion, Tree, UserValues};
use cuechart_package::{DEFINES, Package};
use cuechart_schema::Schemas;
use cuechart_template::Branch;
use rustc_hash::FxHashSet;

use crate::build::{Built, build};
use crate::print::Strict;
use crate::{Conversion, Example, Form, Remainder, Report, Verified, names, whole};
use cuechart_analyze::Defines;
use cuechart_analyze::Unit;
use cuechart_analyze::Unliftable;
use cuechart_analyze::{Analyzer, Level, Levels, read_defines};
use cuechart_verify::{self as verify, Findings, Scenario, Taken};

/// How often the chart is converted before it is kept whole. A file has three forms after its first.
const MOST_ROUNDS: usize = 6;

/// How often made-up values are tried, each time without those that the package refused.
const MOST_RETRIES: usize = 4;

struct Ladder<'a> {
    chart: &'a Arc<Chart>,
    examples: &'a [Example],
    tests: &'a [Example],
    sources: &'a SourceMap,
    progress: &'a dyn Fn(&str),
    defines: Defines,
    scenarios: Vec<Scenario>,
    /// The arms that the chart's files lead to.
    branches: FxHashSet<Branch>,
    /// Whether the chart fails whatever the values, as far as is known.
    is_broken: bool,
    refuses_defaults: bool,
    /// The scenarios that showed a difference in the last round.
    witnesses: Vec<usize>,
}

pub fn convert(
    chart: &Arc<Chart>,
    examples: &[Example],
    tests: &[Example],
    sources: &SourceMap,
    progress: &dyn Fn(&str),
) -> Result<Conversion, Diagnostics> {
    let scenarios = verify::given(chart, examples, sources);
    let failure = scenarios[0].expected.as_ref().err().cloned().unwrap_or_default();
    let refuses_defaults = scenarios[0].expected.is_err();
    let scenarios = scenarios.into_iter().filter(|scenario| !scenario.is_crash()).collect();
    let (defines, branches) = (Defines::default(), FxHashSet::default());
    let mut ladder = Ladder {
        chart,
        examples,
        tests,
        sources,
        progress,
        defines,
        scenarios,
        branches,
        is_broken: true,
        refuses_defaults,
        witnesses: Vec::new(),
    };
    match ladder.lifted() {
        Ok(conversion) => Ok(conversion),
        Err(_) if ladder.is_broken && ladder.scenarios.is_empty() => Err(failure),
        Err(why) => ladder.whole(&why),
    }
}

fn because(reason: impl ToString) -> Unliftable {
    Unliftable::new(reason.to_string(), cuechart_data::Span::NONE)
}

impl Ladder<'_> {
    /// The chart as CUE, or why it cannot be that.
    fn lifted(&mut self) -> Result<Conversion, Unliftable> {
        let (chart, sources) = (self.chart, self.sources);
        let tree = Tree::all(chart).map_err(because)?;
        let (top, defines) = (Unit::new(&tree).map_err(because)?, read_defines(&tree).map_err(because)?);
        self.defines = read_defines(&tree).map_err(because)?;
        let samples: Vec<Node> = self.examples.iter().map(|example| example.values.root.clone()).collect();
        let schemas = Schemas::new(KubeVersion::default().minor);
        let analyzer = Analyzer { top: &top, defines: &defines, samples: &samples, schemas: &schemas };
        let mut levels = Levels::default();
        let files: Vec<_> =
            top.walk().into_iter().flat_map(|unit| &unit.templates).map(|file| &file.name).collect();
        let mut round = 0;
        loop {
            (self.progress)("converting the templates");
            let analysis = analyzer.analyze(&levels);
            self.is_broken = analysis.charts[0].always_fails;
            if round == 0 && !analysis.is_cut_short {
                (self.progress)("rendering the chart on values for each of its arms");
                self.branches
                    .extend(analysis.charts.iter().flat_map(|chart| &chart.ways).map(|way| way.branch));
                self.scenarios.extend(verify::generated(chart, &analysis, &self.scenarios, sources));
                self.scenarios.extend(verify::useful_tests(chart, self.tests, &self.scenarios, sources));
            }
            analysis.whole.clone().map_or(Ok(()), Err)?;
            if self.scenarios.iter().all(|scenario| scenario.expected.is_err()) {
                return Err(because(
                    "no values were found that the chart accepts, so nothing could be compared",
                ));
            }
            let mut built = build(analysis, &analyzer, self.refuses_defaults, sources).map_err(because)?;
            crate::belongings::add_libraries(&tree, &mut built.files);
            (self.progress)("comparing the package with the chart");
            let (findings, compared) = self.check(&built.files).map_err(because)?;
            if findings.is_empty() {
                let report =
                    self.report(Report::new(&built, &defines, &levels, sources), &findings, &compared);
                return Ok(Conversion {
                    files: with_strict(&built, &analyzer, self.examples, sources).map_err(because)?,
                    report,
                });
            }
            if findings.general.is_some() && levels.len() < files.len() {
                // No one file is to blame, so all give up their shortcuts, and with them the rules on the values.
                let reason = findings.general.clone().unwrap_or_default();
                files.iter().for_each(|&file| {
                    _ = levels.entry(file.clone()).or_insert((Level::Exact, reason.clone()))
                });
            } else {
                demote(&findings, &mut levels, round + 1 >= MOST_ROUNDS)?;
            }
            round += 1;
        }
    }

    fn whole(&mut self, why: &Unliftable) -> Result<Conversion, Diagnostics> {
        (self.progress)("keeping the chart as templates");
        let mut attempt = |has_all_files: bool| {
            let files = whole::files(self.chart, has_all_files, &why.reason, self.sources);
            self.witnesses.clear();
            self.check(&files).map(|(findings, compared)| (files, findings, compared))
        };
        // A template that prints its whole dot shows every file.
        let (files, findings, compared) = match attempt(false)? {
            (_, findings, _) if !findings.is_empty() => attempt(true)?,
            first => first,
        };
        if let Some(difference) = findings.general.iter().chain(findings.wrong.values()).next() {
            let error = Diagnostic::error(
                Code::ConversionDiffers,
                format!("the package differs from the chart {difference}"),
            );
            return Err(error.with_help("nothing was written; the chart still renders unconverted").into());
        }
        let place = self
            .sources
            .locate(why.span)
            .map_or(self.chart.metadata.name.to_string(), |location| location.to_string());
        let remainder = Remainder { place, form: Form::Chart, reason: why.reason.clone() };
        let report =
            self.report(Report::of_whole(self.chart, &self.defines, remainder), &findings, &compared);
        Ok(Conversion { files, report })
    }

    /// The differences, and the scenarios whose values the package took. Those that showed the last differences are
    /// tried first, and the others only if they pass.
    fn check(&mut self, files: &BTreeMap<String, String>) -> Result<(Findings, Vec<usize>), Diagnostics> {
        let load = |has_defines: bool| {
            load_package(files.iter().filter(|(path, _)| has_defines || *path != DEFINES), self.sources)
        };
        // The chart's own text must work without the templates that are kept for users' text.
        let (plain, mut with_defines) = (load(false)?, None);
        let (mut findings, mut compared, suspects) =
            (Findings::default(), Vec::new(), std::mem::take(&mut self.witnesses));
        let others: Vec<usize> =
            (0..self.scenarios.len()).filter(|position| !suspects.contains(position)).collect();
        for &position in suspects.iter().chain(&others) {
            if findings.general.is_some() || (others.first() == Some(&position) && !findings.is_empty()) {
                break;
            }
            let (scenario, known) = (&self.scenarios[position], findings.wrong.len());
            let has_actions = json::to_string(&scenario.values.root).contains("{{");
            if has_actions && with_defines.is_none() {
                with_defines = Some(load(true)?);
            }
            let package = with_defines.as_ref().filter(|_| has_actions).unwrap_or(&plain);
            for _ in 0..MOST_RETRIES {
                let scenario = &self.scenarios[position];
                let Taken::No(paths) = findings.compare(package, scenario, self.sources) else {
                    compared.push(position);
                    break;
                };
                let Some(fewer) = scenario.without(&paths, self.chart, self.sources) else { break };
                self.scenarios[position] = fewer;
            }
            self.witnesses.extend((findings.wrong.len() > known).then_some(position));
        }
        compared.sort_unstable();
        Ok((findings, compared))
    }

    fn report(&self, report: Report, findings: &Findings, compared: &[usize]) -> Report {
        let scenarios: Vec<&Scenario> = compared.iter().map(|&position| &self.scenarios[position]).collect();
        let (branches, unreached) = verify::measure(&self.defines, &self.branches, &scenarios, self.sources);
        let verified = |scenario: &&Scenario| Verified {
            values: scenario.name.clone(),
            refused: scenario.expected.is_err(),
        };
        let differences =
            findings.allowed.iter().map(|(allowance, file)| format!("{file}: {allowance}")).collect();
        Report {
            verified: scenarios.iter().map(verified).collect(),
            branches,
            unreached,
            differences,
            ..report
        }
    }
}

/// Moves each wrong file to the next safer level. Fails if there is none.
fn demote(findings: &Findings, levels: &mut Levels, is_last_round: bool) -> Result<(), Unliftable> {
    findings.general.as_ref().map_or(Ok(()), |difference| Err(because(difference)))?;
    for (file, difference) in &findings.wrong {
        let (level, reason) = levels.entry(file.clone()).or_default();
        *level = match level {
            Level::Readable if !is_last_round => Level::Exact,
            Level::Exact if !is_last_round => Level::Text,
            Level::Text if !is_last_round => Level::Template,
            _ => return Err(because(format!("{file} was wrong in every form: {difference}"))),
        };
        if reason.is_empty() {
            reason.clone_from(difference);
        }
    }
    Ok(())
}

/// The package's files with `#Strict`, less the limits that the defaults or the examples break: the
/// chart must have a reason that the analysis did not see.
fn with_strict(
    built: &Built<'_>,
    analyzer: &Analyzer<'_>,
    examples: &[Example],
    sources: &SourceMap,
) -> Result<BTreeMap<String, String>, Diagnostics> {
    let files = |excused: &BTreeSet<String>| -> Result<BTreeMap<String, String>, Diagnostic> {
        let strict = Strict { shapes: &built.shapes, schemas: analyzer.schemas, excused }
            .files(&names::package_name(&analyzer.top.path))?;
        Ok(built.files.clone().into_iter().chain(strict).collect())
    };
    let mut excused = BTreeSet::new();
    // The evaluator reports only so many errors at a time.
    loop {
        let (files, known) = (files(&excused)?, excused.len());
        let package = load_package(files.iter(), sources)?;
        for values in examples.iter().map(|example| &example.values).chain([&UserValues::default()]) {
            excused.extend(package.broken_limits(values).into_iter().filter_map(|error| error.path.clone()));
        }
        if excused.len() == known {
            return Ok(files);
        }
    }
}

fn load_package<'a>(
    files: impl Iterator<Item = (&'a String, &'a String)>,
    sources: &SourceMap,
) -> Result<Package, Diagnostics> {
    Package::from_files(
        files.map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect(),
        sources,
    )
}
