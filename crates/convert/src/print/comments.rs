//! The comments of values.yaml, without the marks that documentation generators read.
//!
//! helm-docs writes `# -- text` and `# a.b -- text`, and Bitnami's generator `## @param a.b text`. The last two often
//! stand above some parent of the key that they name, and are moved to that key. An example stands below its key, and
//! is moved above it.

use cuechart_analyze::{ShapeId, Shapes};
use cuechart_data::yaml::Comments;
use cuechart_data::{FileId, Map, Str};
use rustc_hash::FxHashMap;

/// What is written at one key.
#[derive(Default)]
pub struct Documentation {
    pub has_blank_before: bool,
    pub above: Vec<Str>,
    pub beside: Option<Str>,
}

/// The comments of each key under `chart`.
pub fn read(
    shapes: &Shapes,
    chart: ShapeId,
    files: &[(FileId, Comments<'_>)],
) -> FxHashMap<ShapeId, Documentation> {
    let (mut found, mut moved) = (FxHashMap::<ShapeId, Documentation>::default(), Vec::new());
    let (mut pending, mut keys) = (vec![chart], Vec::new());
    while let Some(id) = pending.pop() {
        pending.extend(shapes[id].fields.iter().map(|&(_, field)| field));
        let file = files.iter().position(|(file, _)| *file == shapes[id].key_span.file && id != chart);
        keys.extend(file.map(|file| (file, shapes[id].key_span.start, id)));
    }
    keys.sort_unstable();
    for (at, &(file, _, id)) in keys.iter().enumerate() {
        let (key, comments) = (shapes[id].key_span, &files[file].1);
        let mut lines = comments.above(key);
        if let Some(&(_, _, before)) = keys[..at].last().filter(|before| before.0 == file)
            && shapes[before].default.as_map().is_none_or(Map::is_empty)
        {
            let count = trailing_lines(&lines, !cuechart_term::is_truthy(&shapes[before].default));
            let below =
                lines.drain(..count).flatten().filter_map(|line| unmarked(line.trim_start_matches('#')).1);
            found.entry(before).or_default().above.extend(below.filter(|line| !line.is_empty()));
        }
        let mut above = Vec::new();
        for line in lines.iter().map(|line| line.map_or("", |line| line.trim_start_matches('#'))) {
            let (path, text) = unmarked(line);
            let named = path.and_then(|path| shapes.at(chart, path.split('.')));
            match (named, path, text) {
                (_, _, None) => {}
                (Some(other), _, Some(text)) if other != id => moved.push((other, text)),
                (None, Some(path), Some(text)) => above.push(format!(" {path}:{text}").into()),
                (_, _, Some(text)) => above.push(text),
            }
        }
        above.dedup_by(|a: &mut Str, b| a.is_empty() && b.is_empty());
        above.pop_if(|last| last.is_empty());
        above.drain(..above.iter().take_while(|line| line.is_empty()).count());
        let beside =
            comments.beside(key).and_then(|line| unmarked(line.split("# @schema").next().unwrap_or("")).1);
        found.insert(id, Documentation { has_blank_before: lines.first() == Some(&None), above, beside });
    }
    for (id, text) in moved.into_iter().rev() {
        found.entry(id).or_default().above.insert(0, text);
    }
    found
}

/// How many of the `lines` between two keys are about the first: those up to a blank line, or else an example for a
/// value that `is_empty`.
fn trailing_lines(lines: &[Option<&str>], is_empty: bool) -> usize {
    let own = |line: &&Option<&str>| line.is_some_and(|line| !is_marked(line));
    let count = lines.iter().take_while(own).count();
    let is_yaml = |line: &str| {
        let (line, is_key) = (line.trim_start_matches(['#', ' ']), |key: &str| {
            key.starts_with(char::is_lowercase) && !key.contains(' ')
        });
        line.starts_with("- ")
            || line
                .split_once(':')
                .is_some_and(|(key, rest)| is_key(key) && key != "ref" && !rest.starts_with("//"))
    };
    match lines.get(count) {
        Some(None) => count,
        _ => lines[..count].iter().flatten().take_while(|line| is_empty && is_yaml(line)).count(),
    }
}

/// Whether a generator would take the line for the start of a key's documentation.
fn is_marked(line: &str) -> bool {
    line.trim_start_matches(['#', ' ']).starts_with('@') || line.contains(" -- ")
}

/// The path of the key that a line names, and what is left of it. Nothing is left of one that is only for a tool.
fn unmarked(line: &str) -> (Option<&str>, Option<Str>) {
    let split =
        |text: &'_ str| text.trim_start().split_once(' ').map_or(text.trim().len(), |(word, _)| word.len());
    let text = line.trim_start();
    let (word, rest) = text.split_at(split(text).min(text.len()));
    let prose = |text: &str| {
        // A type in brackets is said by the CUE now.
        let text = text.trim_start();
        let typed = text
            .strip_prefix(['(', '['])
            .and_then(|rest| rest.split_once([')', ']']))
            .filter(|(kind, _)| !kind.contains(' ') || kind.starts_with("default"));
        let text = typed
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
            .map_or(text, |(_, rest)| rest.trim_start());
        (!text.is_empty()).then(|| Str::from(format!(" {text}")))
    };
    match (word, rest.trim_start().strip_prefix("-- ")) {
        ("@param" | "@extra", _) => {
            let (path, text) = rest.trim_start().split_at(split(rest));
            (Some(path), prose(text))
        }
        ("@default", Some(text)) => (None, Some(format!(" Default: {text}").into())),
        ("@section" | "@descriptionStart", None) => (None, prose(rest)),
        (
            "@section" | "@skip" | "@ignore" | "@ignored" | "@raw" | "@notationType" | "@schema"
            | "@descriptionEnd",
            _,
        ) => (None, None),
        ("--", _) => (None, prose(rest)),
        (path, Some(text)) if path.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) => {
            (Some(path), prose(text))
        }
        _ => (None, Some(line.into())),
    }
}
