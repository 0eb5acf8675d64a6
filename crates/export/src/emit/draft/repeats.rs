//! Lines that a chart has in several places become a named template.
//!
//! A run of whole parts qualifies if it shares no variable with the lines around it. It then prints the same from a
//! template of its own, apart from blank lines between the members of its YAML.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::outline::{Part, Role, indent, is_item, nindent, parts, role};
use super::titles::{Title, title};
use super::{ARGUMENTS, Draft, ROOT};
use crate::emit::{arms, variables};

/// The most parts of a run.
const LONGEST_RUN: usize = 16;
/// About what a call and a definition take, in bytes.
const CALL_SIZE: usize = 70;
const DEFINITION_SIZE: usize = 70;
/// A reader has to look a named template up, so it must save this many bytes.
const LEAST_SAVED: usize = 120;
/// Each round finds the repeats inside those of the last.
const ROUNDS: usize = 4;

/// Some neighbouring parts of a draft.
#[derive(Clone)]
struct Run {
    draft: usize,
    lines: Range<usize>,
}

/// Adds a draft for each repeated run, and calls it from where the run was. `name` gives the full name for a new
/// template. Gives the names of the added drafts.
pub fn share_repeats(drafts: &mut Vec<Draft>, name: &mut dyn FnMut(Title) -> String) -> Vec<String> {
    let mut names = Vec::new();
    for _ in 0..ROUNDS {
        let mut calls = Vec::new();
        for runs in repeats(drafts) {
            let first = &runs[0];
            let own = name(title(&drafts[first.draft].lines, first.lines.clone()));
            let mut lines = dedented(first.of(drafts));
            for run in &runs[1..] {
                lines.iter_mut().zip(run.of(drafts)).for_each(|(line, copy)| arms::add_tests(line, copy));
            }
            calls.extend(runs.iter().map(|run| (run.clone(), call(&own, run.of(drafts)))));
            drafts.push(Draft { lines, ..Draft::default() });
            names.push(own);
        }
        if calls.is_empty() {
            break;
        }
        calls.sort_by_key(|(run, _)| Reverse(run.lines.start));
        calls.into_iter().for_each(|(run, call)| drop(drafts[run.draft].lines.splice(run.lines, [call])));
    }
    names
}

impl Run {
    fn of<'a>(&self, drafts: &'a [Draft]) -> &'a [String] {
        &drafts[self.draft].lines[self.lines.clone()]
    }
}

/// Sets of equal runs, none of which overlap. Those that save the most are chosen first.
fn repeats(drafts: &[Draft]) -> Vec<Vec<Run>> {
    let mut alike: FxHashMap<u64, Vec<Run>> = FxHashMap::default();
    for (number, draft) in drafts.iter().enumerate().filter(|(_, draft)| !has_crd(draft)) {
        let spans = variables::spans(&draft.lines);
        let finder = Finder { draft: number, lines: &draft.lines, spans: &spans };
        finder.add_runs(&parts(&draft.lines), &mut alike);
    }
    let saved = |runs: &[Run]| {
        let size = |run: &Run| run.of(drafts).iter().map(|line| line.len() + 1).sum::<usize>();
        let calls: usize = runs.iter().map(|run| CALL_SIZE + indent(&run.of(drafts)[0])).sum();
        runs.iter().skip(1).map(size).sum::<usize>().saturating_sub(calls + DEFINITION_SIZE)
    };
    let mut alike: Vec<Vec<Run>> = alike.into_values().filter(|runs| saved(runs) >= LEAST_SAVED).collect();
    alike.sort_by_cached_key(|runs| {
        (Reverse(saved(runs)), runs[0].draft, runs[0].lines.start, runs[0].lines.end)
    });
    let mut taken: Vec<Vec<bool>> = drafts.iter().map(|draft| vec![false; draft.lines.len()]).collect();
    let mut chosen = Vec::new();
    for runs in alike {
        let (mut equal, mut text) = (Vec::<Run>::new(), None);
        for run in runs.into_iter().filter(|run| !taken[run.draft][run.lines.clone()].contains(&true)) {
            let overlaps =
                equal.last().is_some_and(|last| last.draft == run.draft && last.lines.end > run.lines.start);
            let own = variables::renumbered(&arms::without_marks(&dedented(run.of(drafts)).join("\n")));
            if !overlaps && *text.get_or_insert_with(|| own.clone()) == own {
                equal.push(run);
            }
        }
        if saved(&equal) >= LEAST_SAVED {
            equal.iter().for_each(|run| taken[run.draft][run.lines.clone()].fill(true));
            chosen.push(equal);
        }
    }
    chosen
}

/// A CRD is generated, and its reader compares it with its source, so it stays in one piece.
fn has_crd(draft: &Draft) -> bool {
    draft.lines.iter().any(|line| line == "kind: CustomResourceDefinition")
}

struct Finder<'a> {
    draft: usize,
    lines: &'a [String],
    /// The lines from the first to the last that have each variable.
    spans: &'a FxHashMap<usize, Range<usize>>,
}

impl Finder<'_> {
    /// Files the runs that could be templates under a hash, which equal ones share.
    fn add_runs(&self, parts: &[Part], alike: &mut FxHashMap<u64, Vec<Run>>) {
        let facts: Vec<Option<(u64, Range<usize>)>> = parts.iter().map(|part| self.facts(part)).collect();
        for (position, first) in parts.iter().enumerate() {
            let (start, mut hash, mut needed) = (first.lines.start, 0, first.lines.clone());
            let mut forms = Vec::new();
            for (part, facts) in parts.iter().zip(&facts).skip(position).take(LONGEST_RUN) {
                let Some((own, reach)) = facts else { break };
                let lines = &self.lines[part.lines.clone()];
                // Items and keys side by side belong to different collections.
                forms.extend(lines.iter().find(|line| role(line) == Role::Text).map(|line| is_item(line)));
                if indent(&lines[0]) != indent(&self.lines[start]) || forms.first() != forms.last() {
                    break;
                }
                hash = FxBuildHasher.hash_one((hash, own));
                needed = needed.start.min(reach.start)..needed.end.max(reach.end);
                // A call would trim an empty line before it, which may be a part of a text.
                if needed == (start..part.lines.end)
                    && self.lines[..start].last().is_none_or(|line| !line.is_empty())
                {
                    alike.entry(hash).or_default().push(Run { draft: self.draft, lines: needed.clone() });
                }
            }
            for inner in first.inner.iter().filter(|_| !starts_text(&self.lines[start])) {
                cuechart_cue::with_stack(|| self.add_runs(inner, alike));
            }
        }
    }

    /// A hash of a part, and the lines that it shares variables with. `None` if it has to stay where it is.
    fn facts(&self, part: &Part) -> Option<(u64, Range<usize>)> {
        let lines = &self.lines[part.lines.clone()];
        let (mut hash, mut reach) = (0, part.lines.clone());
        for line in lines {
            // `nindent` would fill an empty line. And a file is to show what objects it gives.
            let stays = line.is_empty()
                || ["---", "apiVersion:", "kind:"].iter().any(|start| line.starts_with(start));
            let depth = nindent(line).map_or(indent(line), |(_, width)| width.min(indent(line)));
            if stays || line.contains(ARGUMENTS) || depth < indent(&lines[0]) {
                return None;
            }
            let text = nindent(line).map_or(line.as_str(), |(start, _)| start).trim_start();
            hash = FxBuildHasher.hash_one((hash, variables::renumbered(&arms::without_marks(text))));
            for span in variables::numbers(line).filter_map(|number| self.spans.get(&number)) {
                reach = reach.start.min(span.start)..reach.end.max(span.end);
            }
        }
        Some((hash, reach))
    }
}

/// Whether a text of several lines follows a line of YAML.
fn starts_text(line: &str) -> bool {
    line.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '+').ends_with(['|', '>'])
}

/// Whether some lines print YAML, and so depend on their indentation.
fn has_yaml(lines: &[String]) -> bool {
    lines.iter().any(|line| role(line) == Role::Text || nindent(line).is_some())
}

fn dedented(lines: &[String]) -> Vec<String> {
    let depth = indent(&lines[0]);
    let moved = |line: &String| match nindent(&line[depth..]) {
        Some((start, width)) => format!("{start} {} }}}}", width - depth),
        None => line[depth..].to_owned(),
    };
    lines.iter().map(moved).collect()
}

fn call(name: &str, lines: &[String]) -> String {
    let depth = indent(&lines[0]);
    let pipe = if has_yaml(lines) { format!(" | nindent {depth}") } else { String::new() };
    format!("{:depth$}{{{{- include \"{name}\" {ROOT}{pipe} }}}}", "")
}
