//! From a problem in what was rendered back to the value that causes it.
//!
//! The tracer knows nothing of templates or CUE, so it sees through `toYaml`, `include` and `tpl` alike, and costs
//! nothing while all is well. Most wrong fields are copies of a value, and one rendering finds all those (see
//! [`marks`]). For the others it takes some of the user's values out, renders again, and sees whether the problem
//! has gone. It starts with the values that show in the field, which mostly settles it. Otherwise it halves them.
//!
//! Several values may each make a problem vanish: the wrong one, and the switch that turns its
//! object on. Of those, it blames the one that most resembles the offending field.

use std::cmp::Reverse;
use std::collections::HashMap;

use cuechart_data::{Code, Diagnostic, Label, Map, Node, Path, Span, Step, Value};
use cuechart_helm::{UserValues, merge_values};

use super::objects::{self, Problem};
use super::setting::{Setting, remove, resemblance};
use super::{Run, marks};

/// The most renderings that one run spends on tracing.
const MOST_RENDERINGS: usize = 400;

/// The problems of each rendering are kept, so this many count as one more rendering.
const PROBLEMS_PER_RENDERING: usize = 32;

/// A value that resembles a field this much shows in it, which says more than any likeness of their paths or shapes.
const SHOWS: usize = 10;

/// Halving no more values than this saves no rendering.
const FEW_VALUES: usize = 3;

/// What a rendering gave: its problems, and how many documents.
type Trial = (Vec<Problem>, usize);

/// How well a value explains a problem: its likeness, whether the objects stay without it, and how deep it lies.
type Rank = (usize, bool, usize);

pub(super) struct Tracer<'a> {
    run: Run<'a>,
    values: &'a UserValues,
    settings: Vec<Setting>,
    /// The position among them of each key and each value, by where it is written.
    by_span: HashMap<Span, usize>,
    /// The position of the setting that each of the present problems is a copy of, by the object and the field.
    traced: HashMap<(usize, Path), usize>,
    defaults: Node,
    /// Mistakes already reported, which every rendering now does without.
    aside: Vec<Path>,
    /// By the paths that were taken out.
    trials: HashMap<Vec<Path>, Trial>,
    renderings: usize,
    /// Traces through the values that a package gives its Helm charts, where none of the user's is to blame.
    below: Option<Box<Tracer<'a>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(run: Run<'a>, values: &'a UserValues, below: Option<Tracer<'a>>) -> Tracer<'a> {
        let defaults = run.source.merged_values(&UserValues::default()).unwrap_or_default();
        let settings = Setting::all(&values.root, &Path::default());
        let below = below.map(Box::new);
        // Of several with one span, a key wins over a value, the last key, and the first value.
        let nodes = settings.iter().enumerate().rev().map(|(at, setting)| (setting.node.span, at));
        let by_span =
            nodes.chain(settings.iter().enumerate().map(|(at, setting)| (setting.key_span, at))).collect();
        Tracer {
            run,
            values,
            settings,
            by_span,
            traced: HashMap::new(),
            defaults,
            aside: Vec::new(),
            trials: HashMap::new(),
            renderings: 0,
            below,
        }
    }

    fn trial(&mut self, without: &[Setting]) -> Option<&Trial> {
        let paths = paths_of(without);
        if !self.trials.contains_key(&paths) && (self.renderings < MOST_RENDERINGS || paths.is_empty()) {
            let (rendered, problems, _) =
                objects::examine(&self.run, &self.without(self.values.clone(), &paths));
            self.renderings += 1 + problems.len() / PROBLEMS_PER_RENDERING;
            self.trials
                .insert(paths.clone(), (problems, rendered.map_or(0, |rendered| rendered.documents.len())));
        }
        self.trials.get(&paths)
    }

    /// The `values` less those at `paths`, and less those that are set aside.
    fn without(&self, mut values: UserValues, paths: &[Path]) -> UserValues {
        // Later items go first, so that the indexes of earlier ones stay right.
        let mut paths: Vec<&Path> = self.aside.iter().chain(paths).collect();
        paths.sort();
        paths.dedup();
        paths.into_iter().rev().for_each(|path| remove(&mut values.root, &path.0));
        values
    }

    /// Finds at once the settings that the fields of the present `problems` are copies of.
    pub fn follow_marks(&mut self, problems: &[Problem]) {
        let present = |marked: UserValues| self.without(marked, &[]);
        self.traced = marks::follow(&self.run, self.values, &self.settings, problems, present);
    }

    /// The problems of the values that have not been set aside.
    pub fn problems(&mut self) -> Vec<Problem> {
        self.trial(&[]).map(|trial| trial.0.clone()).unwrap_or_default()
    }

    /// The setting that a diagnostic points at.
    fn setting_of(&self, diagnostic: &Diagnostic) -> Option<&Setting> {
        self.settings.get(*self.by_span.get(&diagnostic.labels.first()?.span)?)
    }

    /// Goes on without the values that these errors point at; false if that changes nothing.
    pub fn set_aside(&mut self, found: &[Diagnostic]) -> bool {
        let errors = found.iter().filter(|diagnostic| diagnostic.is_error());
        let paths: Vec<Path> =
            errors.filter_map(|error| Some(self.setting_of(error)?.path.clone())).collect();
        let is_new = paths.iter().any(|path| !self.aside.contains(path));
        self.aside = paths;
        self.trials.clear();
        is_new
    }

    /// Whether `later` is about the value that `earlier` is about, or about something inside it.
    pub fn is_same_mistake(&self, earlier: &Diagnostic, later: &Diagnostic) -> bool {
        match (self.setting_of(earlier), self.setting_of(later)) {
            // These are about a map or a switch as a whole, and leave room for other mistakes.
            (Some(a), Some(b))
                if matches!(
                    earlier.code,
                    Code::MissingField | Code::Policy | Code::CrdRule | Code::ChartRefused
                ) =>
            {
                a.path == b.path && earlier.message == later.message
            }
            (Some(a), Some(b)) => b.path.0.starts_with(&a.path.0),
            _ => earlier == later,
        }
    }

    /// The problem as a diagnostic. After the first round, `None` if it may only be there because
    /// something was set aside.
    pub fn explain(&mut self, problem: &Problem, is_first_round: bool) -> Option<Diagnostic> {
        let diagnostic = match problem {
            Problem::Stopped(error) if self.setting_of(error).is_some() || !depends_on_values(error) => {
                error.clone()
            }
            Problem::Stopped(error) => {
                let mut error = error.clone();
                if let Some(setting) = self.culprit(problem) {
                    error.labels.insert(
                        0,
                        Label { span: setting.key_span, message: "this value leads to it".into() },
                    );
                    error
                        .labels
                        .iter_mut()
                        .skip(1)
                        .filter(|label| label.message.is_empty())
                        .for_each(|label| label.message = "it happens here".into());
                    error.path.get_or_insert(setting.path.to_string());
                }
                error
            }
            Problem::Refused { source, object, finding, rule, .. } => {
                let place = format!("{} of {}", finding.path, objects::describe(object));
                let place = place.strip_prefix(" of ").unwrap_or(&place);
                let mut error = Diagnostic::error(finding.code, &finding.message);
                error.help = finding.help.clone();
                let error = match self.culprit(problem) {
                    Some(setting) => {
                        let span = if setting.is_scalar() && !finding.is_about_key {
                            setting.node.span
                        } else {
                            setting.key_span
                        };
                        error.with_path(&setting.path).with_label(span, format!("gives {place}, in {source}"))
                    }
                    None => {
                        error.message += &format!(" (in {}, from {source})", objects::describe(object));
                        error.with_path(&finding.path).at(objects::own_span(object, finding))
                    }
                };
                error.with_label(*rule, "the policy says so here")
            }
        };
        let is_apart =
            |setting: &Setting| !self.aside.iter().any(|aside| aside.0.starts_with(&setting.path.0));
        let may_be_a_gap = matches!(
            diagnostic.code,
            Code::MissingField
                | Code::MissingVolume
                | Code::ChartRefused
                | Code::CueError
                | Code::TemplateError
        );
        (is_first_round || (!may_be_a_gap && self.setting_of(&diagnostic).is_some_and(is_apart)))
            .then_some(diagnostic)
    }

    fn culprit(&mut self, problem: &Problem) -> Option<Setting> {
        if let Problem::Refused { position: Some(position), finding, .. } = problem
            && let Some(&at) = self.traced.get(&(*position, finding.path.clone()))
        {
            return self.settings.get(at).cloned();
        }
        self.shown_in(problem)
            .or_else(|| self.search(problem, true))
            // Two values that are wrong only together may be wrong without both as well.
            .or_else(|| self.search(problem, false))
            .or_else(|| self.restated_default(problem))
            .filter(|setting| !setting.key_span.is_none())
            .or_else(|| {
                let below = self.below.as_mut()?;
                below.problems().iter().any(|other| problem.is(other)).then(|| below.culprit(problem))?
            })
    }

    /// The culprit among the values that show in the wrong field, trying the likeliest first.
    fn shown_in(&mut self, problem: &Problem) -> Option<Setting> {
        let scored = self.settings.iter().map(|setting| (self.likeness(setting, problem), setting));
        let mut likely: Vec<(usize, Setting)> = scored
            .filter(|(likeness, _)| *likeness >= SHOWS)
            .map(|(likeness, own)| (likeness, own.clone()))
            .collect();
        likely.sort_by_key(|(likeness, _)| Reverse(*likeness));
        likely.chunk_by(|a, b| a.0 == b.0).take_while(|equals| equals.len() <= FEW_VALUES).find_map(
            |equals| {
                let ranked =
                    equals.iter().filter_map(|(_, setting)| Some((self.rank(setting, problem)?, setting)));
                ranked.max_by_key(|(rank, _)| *rank).map(|(_, setting)| setting.clone())
            },
        )
    }

    /// The culprit among all values. With `halves`, neighbours are cleared together.
    fn search(&mut self, problem: &Problem, halves: bool) -> Option<Setting> {
        let mut pending = vec![Setting::inside(&self.values.root, &Path::default())];
        let mut best: Option<(Rank, Setting)> = None;
        while let Some(mut group) = pending.pop() {
            if halves && group.len() > FEW_VALUES {
                let second = group.split_off(group.len() / 2);
                pending.extend([group, second].into_iter().filter(|half| self.cure(half, problem).is_some()));
                continue;
            }
            let Some(setting) = group.pop() else { continue };
            pending.push(group);
            let Some(rank) = self.rank(&setting, problem) else { continue };
            pending.push(Setting::inside(&setting.node, &setting.path));
            if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                best = Some((rank, setting));
            }
        }
        best.map(|(_, setting)| setting)
    }

    /// If the problem is gone without some values, whether the objects are all still there.
    fn cure(&mut self, without: &[Setting], problem: &Problem) -> Option<bool> {
        self.trial(&[])?;
        self.trial(without)?;
        let (before, documents) = self.trials.get(&Vec::new())?;
        let (problems, remaining) = self.trials.get(&paths_of(without))?;
        // A policy reports what is absent only once nothing conflicts, so a new breach may hide this one.
        let is_hidden = |other: &Problem| {
            problem.is_breach() && other.is_breach() && !before.iter().any(|known| known.is(other))
        };
        let stays =
            problems.iter().any(|other| problem.is(other) || (problem.is_about_a_map() && is_hidden(other)));
        (!stays).then(|| remaining >= documents && !problems.iter().any(Problem::stops_rendering))
    }

    /// `None` if the problem stays without the setting.
    fn rank(&mut self, setting: &Setting, problem: &Problem) -> Option<Rank> {
        let keeps_objects = self.cure(std::slice::from_ref(setting), problem)?;
        let depth = setting.path.0.len() * 2 + usize::from(setting.node.as_bool().is_none());
        Some((self.likeness(setting, problem), keeps_objects, depth))
    }

    fn likeness(&self, setting: &Setting, problem: &Problem) -> usize {
        let resemblance = match problem {
            Problem::Refused { object, finding, .. } => resemblance(setting, object, finding),
            Problem::Stopped(_) => 0,
        };
        resemblance + 3 * usize::from(self.has_odd_shape(setting))
    }

    /// Taking out a value that equals its default changes nothing, so such a one is altered instead.
    fn restated_default(&mut self, problem: &Problem) -> Option<Setting> {
        let Problem::Refused { object, finding, .. } = problem else { return None };
        let field = object.at(&finding.path.0)?;
        let altered: Node = match &field.value {
            Value::Bool(flag) => (!flag).into(),
            Value::String(text) => format!("{text}x").into(),
            number => number.as_i64()?.wrapping_add(1).into(),
        };
        for setting in self.settings.iter().filter(|setting| setting.node == *field) {
            self.renderings += 1;
            if self.renderings > MOST_RENDERINGS {
                break;
            }
            let wrap = |inner: Node, step: &Step| {
                if let Step::Key(key) = step {
                    Some(Map::from_iter([(key.clone(), inner)]).into())
                } else {
                    None
                }
            };
            let Some(change) = setting.path.0.iter().rev().try_fold(altered.clone(), wrap) else { continue };
            let mut values = self.values.clone();
            merge_values(&mut values.root, change);
            let (rendered, problems, _) = objects::examine(&self.run, &values);
            if rendered.is_some() && !problems.iter().any(|other| problem.is(other)) {
                return Some(setting.clone());
            }
        }
        None
    }

    /// Whether it is a map, a list or a scalar where the default is another of those.
    fn has_odd_shape(&self, setting: &Setting) -> bool {
        let shape = |node: &Node| (node.as_map().is_some(), node.as_list().is_some());
        self.defaults
            .at(&setting.path.0)
            .is_some_and(|default| !default.is_null() && shape(default) != shape(&setting.node))
    }
}

fn paths_of(settings: &[Setting]) -> Vec<Path> {
    settings.iter().map(|setting| setting.path.clone()).collect()
}

fn depends_on_values(error: &Diagnostic) -> bool {
    !matches!(
        error.code,
        Code::TemplateSyntax
            | Code::InvalidChart
            | Code::MissingDependency
            | Code::KubeVersion
            | Code::InvalidPatch
    )
}
