//! Finds the mistakes in values that rendering does not show: keys that nothing reads, blocks of
//! the wrong shape, and text where a condition is meant. Where the analysis cannot see, it accepts.

use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Entry, Kinds, Node, Path, Severity, Step, nearest};
use cuechart_helm::{Chart, KubeVersion, Tree, UserValues};
use cuechart_package::{Excuses, misspelt};
use cuechart_schema::Schemas;

use crate::analysis::{Analyzer, Levels};
use crate::chart::Unit;
use crate::defines;
use crate::infer::{Known, ShapeId, Shapes};

/// The mistakes in a user's values for a chart. They are errors if `is_strict`, and else warnings.
/// A chart that does not load has none, since rendering it says why.
pub fn check_values(chart: &Arc<Chart>, user: &UserValues, is_strict: bool) -> Diagnostics {
    if !is_strict && follows_defaults(&user.root, &chart.values) {
        return Diagnostics::default();
    }
    let Some(shapes) = shapes_of(chart) else { return Diagnostics::default() };
    let mut checker = Checker { shapes: &shapes, excuses: Excuses::of(user), found: Diagnostics::default() };
    checker.fields(Shapes::ROOT, &user.root, &Path::default(), false);
    for mistake in checker.found.iter_mut().filter(|_| !is_strict) {
        mistake.severity = Severity::Warning;
    }
    checker.found
}

/// Whether every value has a default of its own kind, or lies in one that is empty. Reading the
/// templates costs more than rendering them, and is then unlikely to find anything.
fn follows_defaults(values: &Node, defaults: &Node) -> bool {
    match (values.as_map(), defaults.as_map()) {
        (Some(given), Some(known)) => given.iter().all(|(key, value)| {
            known.get(key).is_some_and(|default| {
                default.as_map().is_some_and(|map| map.is_empty()) && value.as_map().is_some()
                    || follows_defaults(value, default)
            })
        }),
        _ => values.is_null() || defaults.is_null() || Kinds::of(values) == Kinds::of(defaults),
    }
}

/// The keys and types of a chart's values; `None` if it does not load, or is too large to tell.
pub fn shapes_of(chart: &Arc<Chart>) -> Option<Arc<Shapes>> {
    chart.learnt(|| infer(chart).ok()?)
}

fn infer(chart: &Arc<Chart>) -> Result<Option<Shapes>, Diagnostic> {
    let tree = Tree::all(chart)?;
    let (top, defines, schemas) =
        (Unit::new(&tree)?, defines::read_defines(&tree)?, Schemas::new(KubeVersion::default().minor));
    let analysis = Analyzer { top: &top, defines: &defines, samples: &[], schemas: &schemas }
        .analyze(&Levels::default());
    Ok((!analysis.is_cut_short).then_some(analysis.shapes))
}

struct Checker<'a> {
    shapes: &'a Shapes,
    excuses: Excuses,
    found: Diagnostics,
}

impl Checker<'_> {
    /// `is_free` says that some parent is used whole, so that any key has an effect.
    fn fields(&mut self, id: ShapeId, values: &Node, path: &Path, is_free: bool) {
        let shape = &self.shapes[id];
        let is_free = is_free || shape.shows_any_key() || !shape.uses.has_read_fields && !shape.is_chart;
        for entry in values.as_map().map(|map| map.entries()).unwrap_or_default() {
            let inner = path.join(Step::Key(entry.key.clone()));
            match self.shapes.field(id, &entry.key) {
                Some(field) if shape.is_chart && entry.key == "global" => {
                    self.fields(field, &entry.node, &inner, true);
                    if !is_free {
                        self.globals(&self.shapes.globals(id), &entry.node, &inner, true);
                    }
                }
                Some(field) => self.value(field, entry, &inner, is_free),
                None if entry.node.is_null()
                    || shape.also_known.contains(&entry.key)
                    || self.excuses.cover(entry) => {}
                None if shape.is_dumped => self.found.extend(misspelt(
                    entry,
                    &inner,
                    shape.fields.iter().map(|(key, _)| key.as_str()),
                )),
                None if is_free => {}
                None => {
                    let error = self.unknown(id, entry, &inner);
                    self.found.push(error);
                }
            }
        }
    }

    /// Globals are often shared with other releases, so at their top a key is only an error if it looks
    /// like one that is read.
    fn globals(&mut self, known: &Known, values: &Node, path: &Path, is_top: bool) {
        for entry in values.as_map().filter(|_| !known.is_free).map(|map| map.entries()).unwrap_or_default() {
            let path = path.join(Step::Key(entry.key.clone()));
            if let Some(inner) = known.field(&entry.key) {
                self.globals(inner, &entry.node, &path, false);
            } else if !entry.node.is_null() && !self.excuses.cover(entry) {
                let mut mistake = never_read(entry, &path);
                match similar(&entry.key, known.fields.iter().map(|(key, _)| key.as_str())) {
                    Some(key) => mistake = mistake.with_help(format!("did you mean `{key}`?")),
                    None if is_top => mistake.severity = Severity::Warning,
                    None => {}
                }
                self.found.push(mistake);
            }
        }
    }

    fn value(&mut self, id: ShapeId, entry: &Entry, path: &Path, is_free: bool) {
        let (shape, given) = (&self.shapes[id], Kinds::of(&entry.node));
        let report =
            |code: Code, message: String| Diagnostic::error(code, message).at(entry.key_span).with_path(path);
        let is_switch = shape.uses.is_tested
            && shape.default.as_bool().is_some()
            && !shape.uses.expected.may_be(Kinds::STRING);
        let is_misshapen = !entry.node.is_null()
            && !shape.kinds.may_be(given)
            && (given | Kinds::of(&shape.default)).may_be(Kinds::COLLECTION);
        match entry.node.as_str() {
            Some(text)
                if is_switch && ["false", "no", "off", "0"].contains(&text.to_lowercase().as_str()) =>
            {
                let message = format!("{path} is the text {text:?}, which a condition takes as true");
                self.found
                    .push(report(Code::TextInCondition, message).with_help("write false, without quotes"));
            }
            // Charts are told to leave a block out with `false` or "".
            Some("") => {}
            _ if entry.node.as_bool() == Some(false)
                || entry.node.as_list().is_some_and(<[_]>::is_empty)
                || entry.node.as_map().is_some_and(|map| map.is_empty()) => {}
            // Go prints such a list as `[a]`, which YAML reads as the same list. The field that it becomes decides.
            _ if shape.uses.is_printed
                && shape.default.is_null()
                && matches!(entry.node.as_list(), Some([item]) if item.as_str().is_some()) => {}
            // Rendering already refuses a subchart's values that are no map.
            _ if is_misshapen && !shape.is_chart && shape.uses != Default::default() => {
                let wanted = if shape.default.is_null() {
                    describe(shape.kinds)
                } else {
                    describe(Kinds::of(&shape.default))
                };
                self.found.push(report(
                    Code::WrongShape,
                    format!("{path} is {}, where the chart expects {wanted}", describe(given)),
                ));
            }
            _ => {
                self.fields(id, &entry.node, path, is_free);
                let element = shape.element.filter(|_| !is_free && !shape.uses.is_whole);
                for (index, item) in entry.node.as_list().unwrap_or_default().iter().enumerate() {
                    element.into_iter().for_each(|element| {
                        self.fields(element, item, &path.join(Step::Index(index)), false)
                    });
                }
            }
        }
    }

    fn unknown(&self, parent: ShapeId, entry: &Entry, path: &Path) -> Diagnostic {
        let error = never_read(entry, path);
        let siblings = || self.shapes[parent].fields.iter().map(|(key, _)| key.as_str());
        let help =
            similar(&entry.key, siblings()).map(|key| format!("did you mean `{key}`?")).or_else(|| {
                let inner = entry.node.as_map().filter(|map| {
                    !map.is_empty() && map.keys().all(|key| siblings().any(|sibling| key == sibling))
                });
                inner.map(|_| format!("the keys under `{}` belong one level higher", entry.key))
            });
        if let Some(help) = help { error.with_help(help) } else { error }
    }
}

fn never_read(entry: &Entry, path: &Path) -> Diagnostic {
    Diagnostic::error(Code::UnknownKey, format!("the chart never reads {path}"))
        .at(entry.key_span)
        .with_path(path)
}

/// The known key that was most likely meant: in another case, misspelt, or without its first word.
fn similar<'k>(key: &str, known: impl Iterator<Item = &'k str> + Clone) -> Option<&'k str> {
    let ending = crate::names::capitalise(key);
    known.clone().find(|own| own.eq_ignore_ascii_case(key)).or_else(|| nearest(key, known.clone())).or_else(
        || {
            known.clone().find(|own| {
                ending.contains(char::is_lowercase)
                    && key.contains(char::is_uppercase)
                    && own.ends_with(&ending)
            })
        },
    )
}

fn describe(kinds: Kinds) -> &'static str {
    match kinds - Kinds::NULL {
        Kinds::MAP => "a map",
        Kinds::LIST => "a list",
        Kinds::BOOL => "a boolean",
        Kinds::STRING => "text",
        kinds if kinds.within(Kinds::NUMBER) => "a number",
        kinds if kinds.within(Kinds::COLLECTION) => "a list or a map",
        _ => "a single value",
    }
}
