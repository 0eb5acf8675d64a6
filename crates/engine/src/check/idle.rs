//! Misspelt keys in maps that a source hands on whole, as to a library chart, so that no analysis knows their keys.
//!
//! They are found by experiment. A key is a slip if the source never spells it, if leaving it out changes nothing,
//! and if a field that the source reads is nearly the same word, and would change the objects in its place.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use cuechart_data::{Code, Diagnostic, Map, Node, Path, Step, Str, nearest};
use cuechart_helm::{Document, UserValues};
use cuechart_package::Excuses;

use super::Run;
use super::setting::{Setting, remove};
use crate::stack::at_mut;

/// Each costs a rendering, and one more for each guess.
const MOST_SUSPECTS: usize = 16;
const MOST_GUESSES: usize = 3;

/// One key of the user's.
struct Suspect {
    setting: Setting,
    parent: Path,
    key: Str,
}

/// The slips among the keys that have not been `reported`. There are no `documents` if the source refuses the values.
pub(super) fn find(
    run: &Run<'_>,
    values: &UserValues,
    documents: &[Document],
    reported: &[Diagnostic],
) -> Vec<Diagnostic> {
    if values.root.as_map().is_none_or(Map::is_empty) {
        return Vec::new();
    }
    let suspects = unseen(run, values, documents, reported);
    let files = if suspects.is_empty() { Vec::new() } else { run.source.code() };
    let (mut words, mut fields) = (BTreeSet::new(), BTreeSet::new());
    for file in &files {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        words.extend(file.text.split(|c| !is_in_word(c)));
        fields.extend(file.text.split(['.', '"']).filter_map(|rest| rest.split(|c| !is_in_word(c)).next()));
    }
    let objects = |values: &UserValues| {
        Some(Vec::from_iter(run.experiment(values)?.into_iter().map(|document| document.node)))
    };
    let before = LazyCell::new(|| objects(values));
    let slip = |(Suspect { setting, parent, .. }, guesses): (Suspect, Vec<&str>)| {
        let mut without = values.clone();
        remove(&mut without.root, &setting.path.0);
        let has_effect = |word: &&str| {
            let mut renamed = without.clone();
            at_mut(&mut renamed.root, &parent)
                .and_then(|map| map.as_map_mut()?.insert(*word, setting.node.clone()));
            objects(&renamed).is_some_and(|objects| Some(objects) != *before)
        };
        let meant = (objects(&without) == *before).then(|| guesses.into_iter().find(has_effect))??;
        let error = Diagnostic::error(Code::UnknownKey, format!("the source never reads {}", setting.path));
        Some(
            error.at(setting.key_span).with_path(&setting.path).with_help(format!("did you mean `{meant}`?")),
        )
    };
    let unspelt = suspects.into_iter().filter(|suspect| !words.contains(suspect.key.as_str()));
    let guessed = unspelt.filter_map(|suspect| {
        Some(guesses(&suspect, &values.root, &fields)).filter(|all| !all.is_empty()).map(|all| (suspect, all))
    });
    guessed.take(MOST_SUSPECTS).filter_map(slip).collect()
}

/// The `fields` that are nearest to a key, and that its map lacks.
fn guesses<'f>(
    Suspect { parent, key, .. }: &Suspect,
    values: &Node,
    fields: &BTreeSet<&'f str>,
) -> Vec<&'f str> {
    let is_possible = |field: &&str| {
        field.len().abs_diff(key.len()) <= 2
            && values.at(&parent.0).is_some_and(|map| map.get(field).is_none())
    };
    // Of two spellings, templates mostly use the capital for Helm's own objects.
    let mut left = Vec::from_iter(
        fields.iter().copied().filter(is_possible).filter(|field| !field.starts_with(char::is_uppercase)),
    );
    let next = || nearest(key, left.iter().copied()).inspect(|guess| left.retain(|field| field != guess));
    std::iter::from_fn(next).take(MOST_GUESSES).collect()
}

/// The user's keys that have no default and show in no object.
fn unseen(
    run: &Run<'_>,
    values: &UserValues,
    documents: &[Document],
    reported: &[Diagnostic],
) -> Vec<Suspect> {
    let (defaults, excuses) =
        (run.source.merged_values(&UserValues::default()).unwrap_or_default(), Excuses::of(values));
    let is_reported = |setting: &Setting| {
        let mut spans = reported.iter().filter_map(|one| one.labels.first());
        spans.any(|label| label.span == setting.key_span)
    };
    let mut passed_over: Vec<Path> = Vec::new();
    let suspect = |setting: Setting| {
        passed_over.extend(is_reported(&setting).then(|| setting.path.clone()));
        let (Step::Key(key), parent) = setting.path.0.split_last()? else { return None };
        let is_known = defaults.at(&setting.path.0).is_some()
            || setting.node.is_null()
            || passed_over.iter().any(|path| setting.path.0.starts_with(&path.0))
            || excuses.cover(values.root.at(parent)?.as_map()?.entry(key)?)
            || documents.iter().any(|document| has_word(&document.text, key));
        (!is_known).then(|| Suspect {
            parent: Path(parent.to_vec()),
            key: key.clone(),
            setting: setting.clone(),
        })
    };
    Setting::all(&values.root, &Path::default()).into_iter().filter_map(suspect).collect()
}

fn has_word(text: &str, word: &str) -> bool {
    let is_apart = |at: usize| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(word).any(|(at, _)| is_apart(at))
}
