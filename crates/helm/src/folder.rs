//! Reading a chart's folder, less what `.helmignore` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use cuechart_data::limits::{self, FILE_SIZE, UNPACKED_SIZE};
use cuechart_data::{Code, Diagnostic, SourceMap, Span, parallel};

use crate::Glob;
use crate::chart::{Budget, RawFile};

struct Rule {
    glob: Glob,
    is_negated: bool,
    only_folders: bool,
    /// Whether the pattern is for the whole path rather than for the name.
    is_anchored: bool,
}

impl Rule {
    fn parse(line: &str) -> Option<Rule> {
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        Some(Rule {
            glob: Glob::of_path(pattern.strip_prefix('/').unwrap_or(pattern))?,
            is_negated: line.starts_with('!'),
            only_folders: line.ends_with('/'),
            is_anchored: pattern.contains('/'),
        })
    }

    /// Unlike Git's, a negated rule ignores everything that it does not match.
    fn ignores(&self, path: &str, name: &str, is_folder: bool) -> bool {
        let subject = if self.is_anchored { path } else { name };
        ((is_folder || !self.only_folders) && self.glob.matches(subject)) != self.is_negated
    }
}

fn rules(folder: &Path, sources: &SourceMap) -> Result<Vec<Rule>, Diagnostic> {
    let mut rules = Vec::from_iter(Rule::parse("templates/.?*"));
    let path = folder.join(".helmignore");
    if !path.is_file() {
        return Ok(rules);
    }
    // Helm takes any bytes here, such as a comment in another encoding.
    let bytes = cuechart_data::limits::read_file(&path)?;
    let file = sources.add(path.to_string_lossy().as_ref(), String::from_utf8_lossy(&bytes));
    let mut start = 0;
    for line in file.text.split_inclusive('\n') {
        let (pattern, span) = (line.trim(), Span::new(file.id, start, start + line.trim_end().len()));
        start += line.len();
        if !pattern.is_empty() && !pattern.starts_with('#') {
            rules.push(Rule::parse(pattern).ok_or_else(|| {
                Diagnostic::error(Code::InvalidChart, "this is not a pattern that Helm accepts")
                    .at(span)
                    .with_help("`*`, `?` and `[a-z]` work, but `**` does not")
            })?);
        }
    }
    Ok(rules)
}

/// What belongs in the archive of the chart in `folder`, by path.
pub fn read_folder(folder: &Path, sources: &SourceMap) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
    Ok(read(folder, sources, &mut Budget::full())?.into_iter().map(|file| (file.path, file.bytes)).collect())
}

/// The files below `folder`, in the order of their names.
pub(crate) fn read(
    folder: &Path,
    sources: &SourceMap,
    budget: &mut Budget,
) -> Result<Vec<RawFile>, Diagnostic> {
    let found = list(folder, sources, budget)?;
    // The cores read ahead while there is room. The budget is then spent in order, so that an error always
    // names the same file.
    let total = AtomicUsize::new(0);
    let read_ahead = parallel::map(&found, usize::MAX, |(_, place)| {
        let has_room = total.load(Ordering::Relaxed) <= UNPACKED_SIZE.get();
        let bytes = has_room.then(|| limits::read_file(place))?;
        // A file that failed may have been read up to its own limit.
        total.fetch_add(bytes.as_ref().map_or(FILE_SIZE.get(), Vec::len), Ordering::Relaxed);
        Some(bytes)
    });
    let mut files = Vec::with_capacity(found.len());
    for ((path, place), bytes) in found.into_iter().zip(read_ahead) {
        let bytes = bytes.unwrap_or_else(|| limits::read_file(&place))?;
        budget.spend_on_contents(bytes.len() as u64, &path)?;
        files.push(RawFile { path, bytes });
    }
    Ok(files)
}

/// Each file's path in the chart, and on disk.
fn list(
    folder: &Path,
    sources: &SourceMap,
    budget: &mut Budget,
) -> Result<Vec<(String, PathBuf)>, Diagnostic> {
    let rules = rules(folder, sources)?;
    let relative = |path: &Path| {
        path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    };
    let is_kept = |entry: &walkdir::DirEntry| {
        let path = relative(entry.path());
        let name = path.rsplit('/').next().unwrap_or(&path);
        !rules.iter().any(|rule| rule.ignores(&path, name, entry.file_type().is_dir()))
    };
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_kept) {
        let entry = entry.map_err(|error| match error.path().zip(error.io_error()) {
            Some((path, _)) if path.is_symlink() && !path.exists() => {
                Diagnostic::io("read", path, &"it is a link to nothing")
            }
            Some((path, cause)) => Diagnostic::io("read", path, cause),
            None => Diagnostic::io("read", folder, &error),
        })?;
        let failed = |error: &dyn std::fmt::Display| Diagnostic::io("read", entry.path(), error);
        if entry.file_type().is_dir() {
            continue;
        }
        if !entry.file_type().is_file() {
            return Err(failed(&"it is not a regular file"));
        }
        let path = relative(entry.path());
        budget.spend(0, &path)?;
        files.push((path, entry.into_path()));
    }
    Ok(files)
}
