//! Finds, in one rendering, the values that wrong fields are copies of.
//!
//! Each value that equals a wrong field is a suspect, and gets a mark of its own: `256MB` becomes `zq7q256MB`. The
//! source is rendered again, and the mark that turns up in the field names the value. That is proof, whatever
//! functions the value went through on its way. A field in which no mark turns up is left to the slower search.

use std::collections::{BTreeMap, HashMap};

use cuechart_data::{Entry, Node, Path, Step, Str, json, yaml};
use cuechart_helm::UserValues;
use cuechart_schema::Finding;

use super::Run;
use super::objects::{Problem, objects};
use super::setting::{Setting, resemblance};

/// Starts a mark. No word does, and it survives `lower`, `trunc` and a lack of quotes.
const START: &str = "zq";

/// A number stays one, since templates compute with it. Its mark is this plus its position.
const FIRST_NUMBER: i64 = 70_001;

/// What a suspect has in common with a field.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Key(Str),
    Scalar(Str),
    Map(String),
}

impl Likeness {
    fn of_key(path: &Path) -> Option<Likeness> {
        if let Step::Key(key) = path.0.last()? { Some(Likeness::Key(key.clone())) } else { None }
    }

    fn of_value(node: &Node) -> Option<Likeness> {
        match node.as_map() {
            Some(map) => (!map.is_empty()).then(|| Likeness::Map(json::to_go_string(node))),
            None if node.is_null() => None,
            None => yaml::key_text(node).filter(|text| !text.is_empty()).map(Likeness::Scalar),
        }
    }
}

/// The position among the `settings` of the one that each problem's field is a copy of, by the position of the
/// object and the path of the field. `present` takes out the values that the problems were found without.
pub(super) fn follow(
    run: &Run<'_>,
    values: &UserValues,
    settings: &[Setting],
    problems: &[Problem],
    present: impl FnOnce(UserValues) -> UserValues,
) -> HashMap<(usize, Path), usize> {
    let suspects = suspects(settings, problems);
    if suspects.is_empty() {
        return HashMap::new();
    }
    let mut marked = values.clone();
    // Children come after their parents, and are marked while those still have their keys.
    for (&at, &is_key) in suspects.iter().rev() {
        mark(&mut marked.root, &settings[at].path.0, at, is_key);
    }
    let documents = run.experiment(&present(marked)).unwrap_or_default();
    let twins: Vec<_> = objects(&documents).collect();
    let traced = |problem: &Problem| {
        let Problem::Refused { source, position: Some(position), finding, .. } = problem else { return None };
        let (_, twin) = twins.get(*position).filter(|(document, _)| document.source == *source)?;
        let at = mark_in(twin, finding).filter(|at| suspects.get(at) == Some(&finding.is_about_key))?;
        Some(((*position, finding.path.clone()), at))
    };
    problems.iter().filter_map(traced).collect()
}

/// The positions of the settings to mark, each with whether its key is suspected.
fn suspects(settings: &[Setting], problems: &[Problem]) -> BTreeMap<usize, bool> {
    let mut wanted: HashMap<Likeness, Vec<(&Node, &Finding)>> = HashMap::new();
    for problem in problems {
        let Problem::Refused { object, finding, position: Some(_), .. } = problem else { continue };
        let likeness = match finding.is_about_key {
            true => Likeness::of_key(&finding.path),
            false => object.at(&finding.path.0).and_then(Likeness::of_value),
        };
        let Some(fields) = likeness.map(|likeness| wanted.entry(likeness).or_default()) else { continue };
        if fields.iter().all(|(_, known)| known.path != finding.path) {
            fields.push((object, finding));
        }
    }
    let mut alike: HashMap<Likeness, Vec<usize>> = HashMap::new();
    for (at, setting) in settings.iter().enumerate().filter(|_| !wanted.is_empty()) {
        let own = [Likeness::of_key(&setting.path), Likeness::of_value(&setting.node)].into_iter().flatten();
        own.filter(|own| wanted.contains_key(own)).for_each(|own| alike.entry(own).or_default().push(at));
    }
    let mut suspects = BTreeMap::new();
    for (likeness, positions) in &alike {
        // A mark on an innocent value may change the objects, so only the likeliest get one.
        for (object, finding) in &wanted[likeness] {
            let score = |at: &usize| resemblance(&settings[*at], object, finding);
            let best = positions.iter().map(score).max();
            for &at in positions.iter().filter(|at| Some(score(at)) == best) {
                *suspects.entry(at).or_default() |= finding.is_about_key;
            }
        }
    }
    suspects
}

/// Gives the key or the value at `path` the mark `number`.
fn mark(node: &mut Node, path: &[Step], number: usize, is_key: bool) -> Option<()> {
    let text = |rest: &str| Str::from(format!("{START}{number}q{rest}"));
    match path {
        [Step::Key(key)] if is_key => {
            let map = node.as_map_mut()?;
            let entry = Entry { key: text(key), ..map.entry(key)?.clone() };
            map.remove(key);
            map.insert_entry(entry);
        }
        [Step::Key(key), rest @ ..] => mark(node.as_map_mut()?.get_mut(key)?, rest, number, is_key)?,
        [Step::Index(at), rest @ ..] => mark(node.as_list_mut()?.get_mut(*at)?, rest, number, is_key)?,
        [] if node.as_map().is_some() => _ = node.as_map_mut()?.insert(text(""), "x"),
        [] if node.as_f64().is_some() => *node = (FIRST_NUMBER + number as i64).into(),
        [] => *node = text(&yaml::key_text(node)?).into(),
    }
    Some(())
}

/// The number of the mark that stands where the finding was.
fn mark_in(object: &Node, finding: &Finding) -> Option<usize> {
    let read = |text: &str| {
        let (number, rest) = text.strip_prefix(START)?.split_once('q')?;
        Some((number.parse::<usize>().ok()?, rest.to_owned()))
    };
    let of_key = |map: &Node, key: &str| {
        map.as_map()?
            .keys()
            .filter_map(|key| read(key))
            .find(|(_, rest)| rest == key)
            .map(|(number, _)| number)
    };
    if finding.is_about_key {
        let (Step::Key(key), parent) = finding.path.0.split_last()? else { return None };
        return of_key(object.at(parent)?, key);
    }
    let field = object.at(&finding.path.0)?;
    of_key(field, "").or_else(|| {
        let text = yaml::key_text(field)?;
        let number = || usize::try_from(text.parse::<i64>().ok()?.checked_sub(FIRST_NUMBER)?).ok();
        read(&text).map(|(number, _)| number).or_else(number)
    })
}
