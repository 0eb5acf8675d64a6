//! Variables for the maps deep in the values that a template reads over and over.

use super::outline::{Part, indent, parts};
use super::{ROOT, leading_fields, mentions};
use crate::emit::arms;
use crate::emit::variables::Variables;

/// A variable hides the path from a search, so it must save this many bytes.
const LEAST_SAVED: usize = 120;
/// How many keys below `.Values` a map must be.
const LEAST_DEPTH: usize = 2;
/// How many lines after its declaration count for a variable.
const LONGEST_REACH: usize = 400;

pub fn with_aliases(mut lines: Vec<String>, variables: &mut Variables) -> Vec<String> {
    let mut declarations = Vec::new();
    declare(&parts(&lines), &mut lines, variables, &mut declarations);
    declarations.into_iter().rev().for_each(|(at, declaration)| lines.insert(at, declaration));
    lines
}

/// A variable is declared just before a line that is sure to read its map, so it cannot fail where the template did not.
fn declare(
    parts: &[Part],
    lines: &mut [String],
    variables: &mut Variables,
    found: &mut Vec<(usize, String)>,
) {
    let end = parts.last().map_or(0, |last| last.lines.end);
    for part in parts {
        let start = part.lines.start;
        if let Some(map) = best_map(&lines[start..end.min(start + LONGEST_REACH)]) {
            let variable = variables.add(last_key(&map));
            for line in &mut lines[start..end] {
                let places: Vec<usize> = mentions(line, &map).collect();
                places.into_iter().rev().for_each(|at| line.replace_range(at..at + map.len(), &variable));
            }
            found.push((
                start,
                format!("{}{{{{- {variable} := {map} }}}}", " ".repeat(indent(&lines[start]))),
            ));
        }
        for inner in &part.inner {
            cuechart_cue::with_stack(|| declare(inner, lines, variables, found));
        }
    }
}

/// The map that is most worth a variable, among those that the first line is sure to read.
fn best_map(lines: &[String]) -> Option<String> {
    let (before, after) = lines[0].split_once(ROOT).filter(|(_, after)| after.starts_with(".Values."))?;
    let before = arms::without_marks(before);
    let mut words = before.split([' ', '(']).filter(|word| !word.is_empty());
    let is_lazy = words.clone().any(|word| ["and", "or"].contains(&word));
    if is_lazy && !words.all(|word| ["{{-", "if", "and", "or", "not", "eq", "ne"].contains(&word)) {
        return None;
    }
    let fields = leading_fields(after);
    let ends = fields.match_indices('.').map(|(at, _)| at).chain([fields.len()]).skip(1 + LEAST_DEPTH);
    let saved = |map: &String| {
        let count: usize = lines.iter().map(|line| mentions(line, map).count()).sum();
        (count * (map.len() - last_key(map).len() - "$.".len())).saturating_sub(2 * map.len())
    };
    ends.map(|end| format!("{ROOT}{}", &fields[..end]))
        .max_by_key(saved)
        .filter(|map| saved(map) >= LEAST_SAVED)
}

fn last_key(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
