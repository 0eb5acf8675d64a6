//! From a problem in what was rendered back to the value that causes it.
//!
//! The tracer knows nothing of templates or CUE, so it sees through `toYaml`, `include` and `tpl` alike, and costs
//! nothing while all is well. Most wrong fields are copies of a value, and one rendering finds all those (see
//! [`marks`]). For the others it takes one of the user's values out, renders again, and sees whether the problem
//! has gone; if so, it does the same inside that value.
//!
//! Several values may each make a problem vanish: the wrong one, and the switch that turns its
//! object on. Of those, it blames the one that most resembles the offending field.

use std::collections::HashMap;

use cuechart_data::{Code, Diagnostic, Label, Map, Node, Path, Span, Step, Value, yaml};
use cuechart_helm::{UserValues, merge_values};
use cuechart_schema::Finding;

use super::objects::{self, Problem};
use super::{Run, marks};

/// The most renderings that one run spends on tracing.
const MOST_RENDERINGS: usize = 400;

/// The problems of each rendering are kept, so this many count as one more rendering.
const PROBLEMS_PER_RENDERING: usize = 32;

/// One key or list item of the user's values.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub path: Path,
    /// The key, or for an item the value.
    pub key_span: Span,
    pub node: Node,
}

impl Setting {
    /// The settings directly inside `node`, which is at `path`.
    fn inside(node: &Node, path: &Path) -> Vec<Setting> {
        let setting =
            |step, key_span, node: &Node| Setting { path: path.join(step), key_span, node: node.clone() };
        match &node.value {
            Value::Map(map) => map
                .entries()
                .iter()
                .map(|entry| setting(Step::Key(entry.key.clone()), entry.key_span, &entry.node))
                .collect(),
            Value::List(items) => {
                items.iter().enumerate().map(|(at, item)| setting(Step::Index(at), item.span, item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Every setting, parents first.
    pub fn all(node: &Node, path: &Path) -> Vec<Setting> {
        let with_inner = |setting: Setting| {
            let inner = Setting::all(&setting.node, &setting.path);
            std::iter::once(setting).chain(inner)
        };
        Setting::inside(node, path).into_iter().flat_map(with_inner).collect()
    }

    fn is_scalar(&self) -> bool {
        !matches!(self.node.value, Value::Map(_) | Value::List(_))
    }
}

/// What a rendering gave: its problems, and how many documents.
type Trial = (Vec<Problem>, usize);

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
    /// By the path that was taken out; the empty path takes out nothing.
    trials: HashMap<Path, Trial>,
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

    fn trial(&mut self, without: &Path) -> Option<&Trial> {
        if !self.trials.contains_key(without) && (self.renderings < MOST_RENDERINGS || without.0.is_empty()) {
            let (rendered, problems, _) =
                objects::examine(&self.run, &self.without(self.values.clone(), without));
            self.renderings += 1 + problems.len() / PROBLEMS_PER_RENDERING;
            self.trials
                .insert(without.clone(), (problems, rendered.map_or(0, |rendered| rendered.documents.len())));
        }
        self.trials.get(without)
    }

    /// The `values` less the one at `path`, and less those that are set aside.
    fn without(&self, mut values: UserValues, path: &Path) -> UserValues {
        // Later items go first, so that the indexes of earlier ones stay right.
        let mut paths: Vec<&Path> = self.aside.iter().chain([path]).collect();
        paths.sort();
        paths.dedup();
        paths.into_iter().rev().for_each(|path| remove(&mut values.root, &path.0));
        values
    }

    /// Finds at once the settings that the fields of the present `problems` are copies of.
    pub fn follow_marks(&mut self, problems: &[Problem]) {
        let present = |marked: UserValues| self.without(marked, &Path::default());
        self.traced = marks::follow(&self.run, self.values, &self.settings, problems, present);
    }

    /// The problems of the values that have not been set aside.
    pub fn problems(&mut self) -> Vec<Problem> {
        self.trial(&Path::default()).map(|trial| trial.0.clone()).unwrap_or_default()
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
            Code::MissingField | Code::MissingVolume | Code::ChartRefused | Code::TemplateError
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
        let (before, documents) = self.trial(&Path::default())?.clone();
        let mut pending = Setting::inside(&self.values.root, &Path::default());
        let mut best: Option<((usize, bool, usize), Setting)> = None;
        while let Some(setting) = pending.pop() {
            let Some((problems, remaining)) = self.trial(&setting.path) else { break };
            // A policy reports what is absent only once nothing conflicts, so a new breach may hide this one.
            let is_hidden = |other: &Problem| {
                problem.is_breach() && other.is_breach() && !before.iter().any(|known| known.is(other))
            };
            if problems
                .iter()
                .any(|other| problem.is(other) || (problem.is_about_a_map() && is_hidden(other)))
            {
                continue;
            }
            let keeps_objects = *remaining >= documents && !problems.iter().any(Problem::stops_rendering);
            let resemblance = match problem {
                Problem::Refused { object, finding, .. } => resemblance(&setting, object, finding),
                Problem::Stopped(_) => 0,
            };
            let rank = (
                resemblance + 3 * usize::from(self.has_odd_shape(&setting)),
                keeps_objects,
                setting.path.0.len() * 2 + usize::from(setting.node.as_bool().is_none()),
            );
            pending.extend(Setting::inside(&setting.node, &setting.path));
            if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                best = Some((rank, setting));
            }
        }
        best.map(|(_, setting)| setting)
            .or_else(|| self.restated_default(problem))
            .filter(|setting| !setting.key_span.is_none())
            .or_else(|| {
                let below = self.below.as_mut()?;
                below.problems().iter().any(|other| problem.is(other)).then(|| below.culprit(problem))?
            })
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

/// How much a setting looks like the field that a finding is about.
pub(super) fn resemblance(setting: &Setting, object: &Node, finding: &Finding) -> usize {
    let alike = |(a, b): &(&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
    let shared_steps =
        setting.path.0.iter().rev().zip(finding.path.0.iter().rev()).take_while(alike).count().min(4);
    let Some(field) = object.at(&finding.path.0) else { return shared_steps };
    let key = |path: &Path| if let Some(Step::Key(key)) = path.0.last() { Some(key.clone()) } else { None };
    let own_text = yaml::key_text(&setting.node).filter(|text| !text.is_empty());
    let likeness =
        match (own_text, if finding.is_about_key { key(&finding.path) } else { yaml::key_text(field) }) {
            _ if finding.is_about_key && shared_steps > 0 => 30,
            _ if !finding.is_about_key && setting.node == *field => 20,
            (Some(own), Some(text)) if own == text => 20,
            (Some(own), Some(text)) if text.contains(own.as_str()) && setting.node.as_bool().is_none() => 10,
            (_, Some(text)) if key(&setting.path).is_some_and(|key| text == key) => 10,
            // As where `probes.readiness` gives `readinessProbe`.
            (_, Some(text))
                if finding.is_about_key
                    && key(&setting.path).is_some_and(|key| text.starts_with(key.as_str())) =>
            {
                10
            }
            _ => 0,
        };
    likeness + shared_steps
}

pub(super) fn remove(node: &mut Node, path: &[Step]) {
    match path {
        [Step::Key(key)] => _ = node.as_map_mut().and_then(|map| map.remove(key)),
        [Step::Index(at)] => {
            _ = node.as_list_mut().filter(|items| *at < items.len()).map(|items| items.remove(*at))
        }
        [Step::Key(key), rest @ ..] => node
            .as_map_mut()
            .and_then(|map| map.get_mut(key))
            .into_iter()
            .for_each(|inner| remove(inner, rest)),
        [Step::Index(at), rest @ ..] => node
            .as_list_mut()
            .and_then(|items| items.get_mut(*at))
            .into_iter()
            .for_each(|inner| remove(inner, rest)),
        [] => {}
    }
}
