//! The inputs on which a package is compared with its chart.
//!
//! They are the defaults and the examples, then values made from the templates' own conditions until no further arm
//! can be reached, then variations of those. The number of renderings is fixed by the chart's size and work, and not
//! by the clock, so the same chart always gets the same scenarios.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use cuechart_data::{Diagnostics, Kinds, Node, Path, SourceMap, Step};
use cuechart_helm::{Chart, RenderOptions, Rendered, UserValues, is_refusal, merge_values, render};
use cuechart_template::{Branch, Coverage};
use rustc_hash::FxHashSet;

use crate::Example;
use crate::draft::{Draft, Want, difference};
use crate::solve::{Solver, inputs};
use crate::stir;
use cuechart_analyze::{Analysis, Compiled, Shape, ShapeId, Shapes, Way};
use cuechart_term::{Id, Monoid};

/// How many sets of values are made to reach further arms, and how many to reach a `fail`.
const MOST_ROUNDS: usize = 8;
const MOST_REFUSALS: usize = 8;
/// How many bytes of templates the search for one set of values may render, within bounds on the renderings.
const BYTES_PER_SEARCH: usize = 12 << 20;
const RENDERINGS: std::ops::RangeInclusive<usize> = 10..=60;
const EXPORT_RENDERINGS: std::ops::RangeInclusive<usize> = 3..=30;
/// No more values are made once their renderings have taken this much work, which only a very slow chart reaches.
const MOST_STEPS: usize = 100_000_000;
/// A chart gets one set of random values for each time that its templates fit in so many bytes.
const BYTES_TO_STIR: usize = 200 << 10;
const STIRS: std::ops::RangeInclusive<usize> = 1..=16;
/// How many terms may be visited to reach one arm, and to get round one chart's refusals.
const GOAL_BUDGET: usize = 600;
const REPAIR_BUDGET: usize = 20_000;

/// One set of inputs, and what the chart makes of it.
pub struct Scenario {
    /// What the report calls it.
    pub name: String,
    /// The user's values.
    pub values: UserValues,
    /// The release and the cluster.
    pub options: RenderOptions,
    /// Whether the values are made up, so that a package may refuse them.
    pub is_generated: bool,
    /// What the chart gives, or how it refuses.
    pub expected: Result<Rendered, Diagnostics>,
    /// The arms that ran.
    pub branches: FxHashSet<Branch>,
    /// About how much work that was.
    pub steps: usize,
}

/// Which side of a comparison a chart is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A package was made of it.
    Original,
    /// It was made of a package. Its schema has that package's types, and it is slower to render than its size says.
    Export,
}

/// One thing that a set of values should bring about.
#[derive(Clone)]
enum Goal<'a> {
    /// An arm in the chart at this position.
    Reach(usize, &'a Way),
    Value(Vec<Step>, Want),
}

struct Generator<'a> {
    role: Role,
    chart: &'a Arc<Chart>,
    analysis: &'a Analysis<'a>,
    sources: &'a SourceMap,
    /// The arms that the scenarios so far have run.
    covered: FxHashSet<Branch>,
    /// Each chart's refusals, but for those that the solver cannot see a way round even in the first values.
    refusals: Vec<Vec<(Id, bool)>>,
    /// How many sets of values have been made to reach further arms.
    rounds: usize,
    /// The work of all renderings so far.
    steps: usize,
    found: Vec<Scenario>,
}

/// Renders the chart. Randomness and the clock are held still.
pub fn run(
    chart: &Arc<Chart>,
    name: &str,
    values: UserValues,
    options: RenderOptions,
    sources: &SourceMap,
) -> Scenario {
    let (options, coverage) =
        (RenderOptions { deterministic: true, ..options }, Arc::new(Coverage::default()));
    let expected = render(
        chart,
        &values,
        &RenderOptions { coverage: Some(coverage.clone()), ..options.clone() },
        sources,
    );
    let (branches, steps) = (coverage.take(), coverage.steps());
    Scenario { name: name.into(), values, options, is_generated: false, expected, branches, steps }
}

impl Scenario {
    /// The same without the made-up values at `paths`, if the chart still renders it.
    pub fn without(&self, paths: &[String], chart: &Arc<Chart>, sources: &SourceMap) -> Option<Scenario> {
        fn remove(node: &mut Node, path: &Path, paths: &[&str]) {
            node.as_map_mut().into_iter().for_each(|map| {
                map.retain(|key, inner| {
                    let path = path.join(Step::from(key));
                    let own = path.to_string();
                    let mut rests = paths.iter().filter_map(|path| path.strip_prefix(&own));
                    if rests.clone().next().is_some() {
                        remove(inner, &path, paths);
                    }
                    !rests.any(|rest| rest.is_empty() || rest.starts_with('[') && inner.as_list().is_some())
                })
            });
        }
        let mut values = self.values.clone();
        let paths: Vec<&str> =
            paths.iter().map(|path| path.strip_prefix("values.").unwrap_or(path)).collect();
        remove(&mut values.root, &Path::default(), &paths);
        let fewer = (self.is_generated && values.root != self.values.root)
            .then(|| run(chart, &self.name, values, self.options.clone(), sources))?;
        Some(Scenario { is_generated: true, ..fewer }).filter(|fewer| !fewer.is_crash())
    }

    /// Whether the chart broke on it, rather than rendered or refused it. Then there is nothing to agree with.
    pub fn is_crash(&self) -> bool {
        /// `fromYaml` reports broken YAML by giving a map with the key `Error`.
        fn holds_parse_error(node: &Node) -> bool {
            node.str_in(&["Error"]).is_some_and(|text| text.starts_with("error "))
                || node.as_str().is_some_and(|text| {
                    text.contains("Error: 'error ") || text.contains("\"Error\":\"error ")
                })
                || node.as_list().unwrap_or_default().iter().any(holds_parse_error)
                || node.as_map().is_some_and(|map| map.iter().any(|(_, field)| holds_parse_error(field)))
        }
        match &self.expected {
            Ok(rendered) => {
                let mut objects = rendered.documents.iter().flat_map(|document| document.objects());
                self.is_generated
                    && objects.any(|object| object.str_in(&["kind"]).is_none() || holds_parse_error(object))
            }
            Err(errors) => !errors.iter().any(is_refusal),
        }
    }
}

/// The defaults and the examples.
pub fn given(chart: &Arc<Chart>, examples: &[Example], sources: &SourceMap) -> Vec<Scenario> {
    let defaults = Example { name: "the defaults".to_owned(), values: UserValues::default() };
    let scenario = |example: &Example| {
        run(chart, &example.name, example.values.clone(), RenderOptions::default(), sources)
    };
    std::iter::once(&defaults).chain(examples).map(scenario).collect()
}

/// Scenarios that take the chart where `given` do not.
pub fn generated(
    chart: &Arc<Chart>,
    analysis: &Analysis<'_>,
    given: &[Scenario],
    sources: &SourceMap,
) -> Vec<Scenario> {
    generated_for(Role::Original, chart, analysis, given, sources)
}

/// The same for either side.
pub fn generated_for(
    role: Role,
    chart: &Arc<Chart>,
    analysis: &Analysis<'_>,
    given: &[Scenario],
    sources: &SourceMap,
) -> Vec<Scenario> {
    let rendered = given.iter().filter(|scenario| scenario.expected.is_ok());
    let covered = rendered.clone().flat_map(|scenario| scenario.branches.iter().copied()).collect();
    let mut generator = Generator {
        role,
        chart,
        analysis,
        sources,
        covered,
        refusals: Vec::new(),
        rounds: 0,
        steps: 0,
        found: Vec::new(),
    };
    let mut base = Draft { values: generator.defaults().clone(), ..Draft::default() };
    let first = rendered.clone().next();
    first.into_iter().for_each(|scenario| merge_values(&mut base.values, scenario.values.root.clone()));
    generator.refusals =
        (0..analysis.charts.len()).map(|chart| generator.solvable_refusals(chart, &base)).collect();
    if first.is_none() {
        base = generator.accepted(base);
    }
    let fullest = generator.cover(&base);
    generator.vary(&base, &fullest);
    if role == Role::Original {
        generator.stir(&base);
    }
    generator.refuse(&base);
    generator.found
}

impl<'a> Generator<'a> {
    fn defaults(&self) -> &'a Node {
        &self.analysis.top.defaults
    }

    fn ways(&self) -> impl Iterator<Item = (usize, &'a Way)> + use<'a> {
        self.analysis
            .charts
            .iter()
            .enumerate()
            .flat_map(|(at, chart)| chart.ways.iter().map(move |way| (at, way)))
    }

    fn solvable_refusals(&self, chart: usize, base: &Draft) -> Vec<(Id, bool)> {
        let Compiled { ir, pieces, .. } = &self.analysis.charts[chart];
        let is_solvable = |refusal: &(Id, bool)| self.solve(chart, &mut base.clone(), true, &[*refusal]);
        let mut found = Vec::new();
        for whole in pieces.iter().map(|piece| (piece.refusals, false)) {
            let parts = ir.pieces(Monoid::List, whole.0).into_iter().map(|part| (part, false));
            found.extend(if is_solvable(&whole) { vec![whole] } else { parts.filter(is_solvable).collect() });
        }
        found
    }

    /// Values for a chart that does not render its defaults.
    fn accepted(&mut self, base: Draft) -> Draft {
        let name = "the required values filled";
        let found = self.search(name, &base, &[], RenderOptions::default()).0;
        let filled = self.edits(0, 1, |shape| {
            (shape.uses != Default::default() && shape.default.is_null()).then_some(Want::Filled)
        });
        found.or_else(|| self.search(name, &base, &filled, RenderOptions::default()).0).unwrap_or(base)
    }

    /// Makes values until no further arm is reached. Gives the first, which reach the most.
    fn cover(&mut self, base: &Draft) -> Draft {
        let mut goals: Vec<Goal<'a>> = self.ways().map(|(chart, way)| Goal::Reach(chart, way)).collect();
        let mut fullest = None;
        for round in self.rounds + 1..=MOST_ROUNDS {
            goals.retain(|goal| matches!(goal, Goal::Reach(_, way) if !self.covered.contains(&way.branch)));
            let (known, name) = (self.covered.len(), format!("values for further arms, set {round}"));
            let (Some(draft), postponed) = (if goals.is_empty() {
                break;
            } else {
                self.search(&name, base, &goals, RenderOptions::default())
            }) else {
                break;
            };
            if self.covered.len() == known {
                self.found.pop();
                break;
            }
            self.rounds = round;
            fullest.get_or_insert(draft);
            goals = postponed;
        }
        Draft { pins: Vec::new(), ..fullest.unwrap_or_else(|| base.clone()) }
    }

    fn vary(&mut self, base: &Draft, fullest: &Draft) {
        let shapes = &self.analysis.shapes;
        let flip = |shape: &Shape| shape.default.as_bool().map(|value| Want::truth(!value));
        let fill = |shape: &Shape| {
            let is_unknown = shapes[Shapes::ROOT].is_seen_by_template
                && shape.uses == Default::default()
                && shape.fields.is_empty();
            let is_read = shape.uses.is_printed || shape.uses.is_whole || shape.uses.is_ranged || is_unknown;
            (is_read && shape.default.as_bool().is_none()).then_some(Want::Filled)
        };
        let delete = |shape: &Shape| {
            let is_shallow = shape.fields.iter().all(|&(_, field)| shapes[field].fields.is_empty());
            (!shape.default.is_null() && is_shallow).then_some(Want::Absent)
        };
        let expand = |shape: &Shape| {
            (shape.tells.is_expanded && !shape.tells.is_parsed && shape.default.as_str() == Some(""))
                .then(|| Want::Equal("in-{{ .Release.Name }}".into()))
        };
        let mut elsewhere = RenderOptions::default();
        (elsewhere.release.name, elsewhere.release.namespace) =
            (format!("my-{}", self.chart.metadata.name.to_lowercase()).into(), "other".into());
        elsewhere.release.revision = 4;
        let mut older = elsewhere.clone();
        older.capabilities.kube_version = "1.20.0".parse().unwrap_or_default();
        // Filled values may open a condition that the solver cannot see into.
        let (known, goals) = (self.covered.len(), self.edits(0, 1, fill));
        let filled = (!goals.is_empty())
            .then(|| self.search("the empty values filled", base, &goals, RenderOptions::default()).0);
        if let Some(filled) = filled.flatten().filter(|_| self.covered.len() > known + known / 8) {
            self.cover(&Draft { pins: Vec::new(), ..filled });
        }
        let plans = [
            ("further arms with the empty values filled", fullest, self.edits(1, 1, fill), elsewhere.clone()),
            (
                "half of the switches flipped",
                base,
                [self.edits(2, 2, flip), self.edits(3, 2, fill)].concat(),
                RenderOptions::default(),
            ),
            ("some defaults deleted", base, self.edits(4, 12, delete), RenderOptions::default()),
            (
                "further arms with some defaults deleted",
                fullest,
                self.edits(5, 12, delete),
                RenderOptions::default(),
            ),
            ("template text in the values", base, self.edits(6, 1, expand), elsewhere),
        ];
        for (name, start, goals, options) in plans.into_iter().filter(|(_, _, goals, _)| !goals.is_empty()) {
            self.search(name, start, &goals, options);
        }
        self.search("another release in an older cluster", fullest, &[], older);
    }

    /// Makes random values, for what the conditions do not show.
    fn stir(&mut self, base: &Draft) {
        let sets = (BYTES_TO_STIR / self.size().max(1)).clamp(*STIRS.start(), *STIRS.end());
        for set in 1..=sets {
            let wants = stir::wants(&self.analysis.shapes, set);
            let goals: Vec<Goal<'a>> =
                wants.into_iter().map(|(path, want)| Goal::Value(path, want)).collect();
            self.search(&format!("random values, set {set}"), base, &goals, RenderOptions::default());
        }
    }

    /// The bytes of all templates.
    fn size(&self) -> usize {
        let files = self.analysis.charts.iter().flat_map(|chart| &chart.unit.tree.chart.templates);
        files.map(|file| file.source.text.len()).sum()
    }

    /// Makes values for some of the arms that only lead to a refusal.
    fn refuse(&mut self, base: &Draft) {
        let (mut attempts, mut count) = (2 * MOST_REFUSALS, 0);
        for (chart, way) in self.ways().filter(|(_, way)| way.refuses) {
            let mut draft = base.clone();
            if attempts == 0
                || self.steps > MOST_STEPS
                || count == MOST_REFUSALS
                || self.covered.contains(&way.branch)
                || !self.pursue(&mut draft, &Goal::Reach(chart, way))
            {
                continue;
            }
            let scenario = self.render(
                &format!("values that are refused, set {}", count + 1),
                &draft,
                RenderOptions::default(),
            );
            attempts -= 1;
            if !scenario.is_crash() && scenario.branches.contains(&way.branch) {
                count += 1;
                self.covered.insert(way.branch);
                self.found.push(scenario);
            }
        }
    }

    /// A goal for one in `one_in` of the keys for which `change` has one.
    fn edits(&self, seed: u64, one_in: u64, change: impl Fn(&Shape) -> Option<Want>) -> Vec<Goal<'a>> {
        let (shapes, mut goals) = (&self.analysis.shapes, Vec::new());
        let mut pending: Vec<(Vec<Step>, ShapeId)> = vec![(Vec::new(), Shapes::ROOT)];
        while let Some((path, id)) = pending.pop() {
            let is_chosen = (rustc_hash::FxBuildHasher.hash_one((seed, &path)) >> 8).is_multiple_of(one_in);
            if shapes[id].default.as_map().is_some() {
                let below = |(key, field): &(cuechart_data::Str, ShapeId)| {
                    ([&path[..], &[Step::Key(key.clone())]].concat(), *field)
                };
                pending.extend(shapes[id].fields.iter().rev().map(below));
            }
            let is_leaf = shapes[id].kinds != Kinds::NONE && !shapes[id].is_chart;
            goals.extend(
                change(&shapes[id]).filter(|_| is_chosen && is_leaf).map(|want| Goal::Value(path, want)),
            );
        }
        goals
    }

    /// Adds a scenario with as many of `goals` as the chart accepts together, found by halving. Gives its draft, and
    /// the goals that others stood in the way of.
    fn search(
        &mut self,
        name: &str,
        start: &Draft,
        goals: &[Goal<'a>],
        options: RenderOptions,
    ) -> (Option<Draft>, Vec<Goal<'a>>) {
        let size = self.size();
        let mut renderings = (BYTES_PER_SEARCH / size.max(1)).clamp(*RENDERINGS.start(), *RENDERINGS.end());
        if self.role == Role::Export {
            renderings = (BYTES_PER_SEARCH / 2 / size.max(1))
                .clamp(*EXPORT_RENDERINGS.start(), *EXPORT_RENDERINGS.end());
        }
        let (mut draft, mut best, mut postponed) = (start.clone(), None, Vec::new());
        let mut pending = VecDeque::from([goals]);
        while let Some(part) = pending.pop_front() {
            if renderings == 0 || self.steps > MOST_STEPS {
                postponed.extend_from_slice(part);
                continue;
            }
            let mut tried = draft.clone();
            let unmet: Vec<Goal<'a>> =
                part.iter().filter(|goal| !self.pursue(&mut tried, goal)).cloned().collect();
            let is_idle = !part.is_empty() && unmet.len() == part.len();
            let scenario =
                (!is_idle && self.repair(&mut tried)).then(|| self.render(name, &tried, options.clone()));
            renderings -= usize::from(scenario.is_some());
            match scenario.filter(|scenario| scenario.expected.is_ok() && !scenario.is_crash()) {
                Some(scenario) => (draft, best) = (tried, Some(scenario)),
                None if !is_idle => {
                    pending.extend(part.chunks(part.len().div_ceil(2).max(1)).filter(|_| part.len() > 1));
                    continue;
                }
                None => {}
            }
            postponed.extend(unmet);
        }
        let Some(scenario) = best else { return (None, postponed) };
        self.covered.extend(&scenario.branches);
        self.found.push(scenario);
        (Some(draft), postponed)
    }

    fn render(&mut self, name: &str, draft: &Draft, mut options: RenderOptions) -> Scenario {
        let values = UserValues { root: difference(&draft.values, self.defaults()), ..UserValues::default() };
        // Made-up values would break a chart's own schema, which the package applies to them in the same way anyhow.
        options.skip_values_schema =
            self.role == Role::Original || self.analysis.shapes[Shapes::ROOT].has_schema;
        options.release.is_upgrade = draft.is_upgrade || options.release.revision > 1;
        options
            .capabilities
            .api_versions
            .extend(draft.apis.iter().filter_map(|api| api.as_str()).map(Into::into));
        let scenario = run(self.chart, name, values, options, self.sources);
        self.steps += scenario.steps;
        Scenario { is_generated: true, ..scenario }
    }

    fn solve(&self, chart: usize, draft: &mut Draft, is_repair: bool, conditions: &[(Id, bool)]) -> bool {
        let (chart, inputs) = (&self.analysis.charts[chart], inputs(&RenderOptions::default()));
        let (place, budget) = (chart.unit.place(), if is_repair { REPAIR_BUDGET } else { GOAL_BUDGET });
        let mut solver = Solver {
            ir: &chart.ir,
            shapes: &self.analysis.shapes,
            place: &place,
            inputs: &inputs,
            draft,
            is_repair,
            budget,
        };
        solver.attempt(|solver| conditions.iter().all(|&(term, holds)| solver.condition(term, holds)))
            || (is_repair && solver.budget == 0)
    }

    fn pursue(&self, draft: &mut Draft, goal: &Goal<'_>) -> bool {
        let before = (draft.values.clone(), draft.pins.len());
        let is_met = match goal {
            Goal::Value(path, want) => draft.demand(&self.analysis.shapes, path, want),
            Goal::Reach(chart, way) => {
                let conditions: Vec<(Id, bool)> = way.conditions.iter().map(|&term| (term, true)).collect();
                self.analysis
                    .switches(*chart)
                    .into_iter()
                    .all(|(parent, term)| self.solve(parent, draft, false, &[(term, true)]))
                    && self.solve(*chart, draft, false, &conditions)
            }
        };
        if !is_met {
            draft.values = before.0;
            draft.pins.truncate(before.1);
        }
        is_met
    }

    /// Gets round the refusals of the charts that are on, without undoing a goal.
    fn repair(&self, draft: &mut Draft) -> bool {
        let pinned = draft.pins.len();
        let is_repaired = self.refusals.iter().enumerate().all(|(at, refusals)| {
            let is_on = |(parent, term): (usize, Id)| {
                let mut copy = Draft { values: draft.values.clone(), ..Draft::default() };
                self.solve(parent, &mut copy, true, &[(term, true)]) && copy.values == draft.values
            };

            // Meeting one demand may bring up another that came before it.
            !self.analysis.switches(at).into_iter().all(is_on)
                || (0..2).all(|_| self.solve(at, draft, true, refusals))
        });
        draft.pins.truncate(pinned);
        is_repaired
    }
}
