//! The order that `needs` gives.

use std::collections::HashMap;

use cuechart_data::{Code, Diagnostic, Span, nearest};

use super::{Direction, Release, Stack};

/// The enabled releases, each after those that it needs and otherwise as they are written.
pub(super) fn arrange(mut waiting: Vec<Release>) -> Result<Vec<Release>, Diagnostic> {
    for release in &waiting {
        if let Some(need) = release.needs.iter().find(|need| waiting.iter().all(|other| other.key != **need))
        {
            return Err(no_such_release(need, &waiting).at(span_of_need(release, need)));
        }
    }
    waiting.retain(|release| release.flag("enabled") != Some(false));
    let keys: Vec<String> = waiting.iter().map(|release| release.key.clone()).collect();
    waiting.iter_mut().for_each(|release| release.needs.retain(|need| keys.contains(need)));

    let mut arranged: Vec<Release> = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |release: &Release| {
            release.needs.iter().all(|need| arranged.iter().any(|done| done.key == *need))
        };
        let release = waiting.remove(waiting.iter().position(is_ready).ok_or_else(|| cycle(&waiting))?);
        if let Some(twin) = arranged.iter().find(|other| {
            (&other.name, &other.namespace, other.context())
                == (&release.name, &release.namespace, release.context())
        }) {
            let message =
                format!("two releases are called {} in the namespace {}", release.name, release.namespace);
            return Err(Diagnostic::error(Code::InvalidStack, message)
                .at(release.span)
                .with_label(twin.span, "the other"));
        }
        arranged.push(release);
    }
    Ok(arranged)
}

fn span_of_need(release: &Release, need: &str) -> Span {
    let written = release.fields.get("needs").and_then(|list| list.as_list()).unwrap_or_default();
    written.iter().find(|node| node.as_str() == Some(need)).map_or(release.span, |node| node.span)
}

/// Each of `stuck` needs another of them, so following those needs comes round.
fn cycle(stuck: &[Release]) -> Diagnostic {
    let next = |release: &&Release| {
        release.needs.iter().find_map(|need| stuck.iter().find(|other| other.key == *need))
    };
    let mut trail: Vec<&Release> = Vec::new();
    for release in std::iter::successors(stuck.first(), next) {
        let start = trail.iter().position(|seen| seen.key == release.key);
        trail.push(release);
        if let Some(start) = start {
            trail.drain(..start);
            break;
        }
    }
    let keys: Vec<&str> = trail.iter().map(|release| release.key.as_str()).collect();
    let error =
        Diagnostic::error(Code::NeedsCycle, format!("the releases need each other: {}", keys.join(" -> ")));
    trail.windows(2).fold(error, |error, pair| {
        error
            .with_label(span_of_need(pair[0], &pair[1].key), format!("{} needs {}", pair[0].key, pair[1].key))
    })
}

pub(super) fn no_such_release(key: &str, releases: &[Release]) -> Diagnostic {
    let error = Diagnostic::error(Code::NoSuchRelease, format!("the stack has no release {key:?}"));
    suggest(error, key, releases.iter().map(|release| release.key.as_str()))
}

pub(super) fn suggest<'a>(error: Diagnostic, name: &str, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    match nearest(name, known) {
        Some(near) => error.with_help(format!("did you mean {near}?")),
        None => error,
    }
}

impl Stack {
    /// The positions of all releases that must be handled before the one at `position`, directly or not.
    pub(super) fn before(&self, position: usize, direction: Direction) -> Vec<usize> {
        let needs = |a: usize, b: usize| self.releases[a].needs.contains(&self.releases[b].key);
        let mut found = vec![position];
        // Releases are in order, so one pass away from `position` finds them all.
        match direction {
            Direction::Forward => (0..position).rev().for_each(|other| {
                found.extend(found.iter().any(|&one| needs(one, other)).then_some(other));
            }),
            Direction::Backward => (position + 1..self.releases.len()).for_each(|other| {
                found.extend(found.iter().any(|&one| needs(other, one)).then_some(other));
            }),
        }
        found.split_off(1)
    }

    /// The length of the longest chain of releases that `release` needs.
    pub fn depth(&self, release: &Release) -> usize {
        let mut depths: HashMap<&String, usize> = HashMap::new();
        for one in &self.releases {
            let depth =
                one.needs.iter().filter_map(|need| depths.get(need)).max().map_or(0, |deepest| deepest + 1);
            depths.insert(&one.key, depth);
        }
        depths.get(&release.key).copied().unwrap_or(0)
    }
}
