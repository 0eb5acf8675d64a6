//! Bringing a new version of a chart into a package that has been edited.
//!
//! A package keeps the converter's output as it was written. What differs from that is the maintainer's work, also
//! after cuechart itself has changed, and it is merged line by line with the output for the new chart.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use cuechart_cue::{DiskFiles, Files as _, LayeredFiles, MemoryFiles};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap, Span};
use cuechart_helm::{RenderOptions, UserValues};
use cuechart_package::{Options, Package};
use similar::TextMerge;

/// The archive of what the converter wrote. It is hidden, so it is neither published nor a part of the digest.
pub const ORIGIN: &str = "cue.mod/.cuechart-origin.tgz";

/// What starts the first line of a conflict.
const CONFLICT: &str = "<<<<<<< yours";

/// Files, by their paths in a package.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The converter's `files`, with the record of them that a later update starts from.
pub fn with_origin(mut files: Files) -> Result<Files, Diagnostic> {
    let archive = cuechart_helm::pack("origin", &files)?;
    files.insert(ORIGIN.to_owned(), archive);
    Ok(files)
}

/// What the converter wrote into the package in `folder`.
pub fn origin(folder: &Path) -> Result<Files, Diagnostic> {
    let path = folder.join(ORIGIN);
    if !path.exists() {
        let message = format!("{} does not say what it was converted from", folder.display());
        return Err(Diagnostic::error(Code::NoOrigin, message).with_help("name its old chart with --from"));
    }
    cuechart_helm::unpack(&path.to_string_lossy(), &crate::source::read_archive(&path)?)
}

/// What an update does to a package's folder.
#[derive(Debug, Default)]
pub struct Update {
    /// The files to write.
    pub writes: Files,
    /// The files to remove.
    pub removals: Vec<String>,
    /// The files that keep edits.
    pub edited: Vec<String>,
    /// One error for each conflict. Its file is among the `writes`, with git's markers.
    pub conflicts: Diagnostics,
}

/// Merges the changes from `old` to `new` into the package in `folder`, and writes nothing.
pub fn merge(folder: &Path, old: &Files, new: &Files, sources: &SourceMap) -> Result<Update, Diagnostics> {
    let (disk, mut update) = (DiskFiles(folder.into()), Update::default());
    for path in BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().filter(|path| *path != ORIGIN) {
        let own = match disk.read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| Diagnostic::io("read", &folder.join(path), &error))?),
        };
        let (old, new) = (old.get(path), new.get(path));
        let text = |bytes: Option<&Vec<u8>>| {
            bytes.map(|bytes| sources.add_bytes(disk.name(path), bytes.clone())).transpose()
        };
        if own.as_ref() == new {
            continue;
        } else if own.as_ref() == old {
            update.put(path, new.cloned());
            continue;
        }
        let [old, own, new] = [text(old)?, text(own.as_ref())?, text(new)?];
        if let Some(unresolved) =
            own.iter().find_map(|file| markers(&file.text).next().map(|at| (file.id, at)))
        {
            let error = Diagnostic::error(Code::MergeConflict, "an earlier update has left a conflict here");
            let span = Span::new(unresolved.0, unresolved.1, unresolved.1 + CONFLICT.len());
            return Err(error.at(span).with_help("resolve it first; nothing was written").into());
        }
        // An editor or git may have changed the ends of the lines, which is no edit.
        let has_returns = own.as_ref().is_some_and(|file| file.text.contains("\r\n"));
        let [old, own, new] = [old, own, new].map(|file| file.map(|file| with_line_feeds(&file.text)));
        if own != old {
            update.edited.push(path.clone());
        }
        let merged = match (&old, &own, &new) {
            _ if old == new => continue,
            _ if own == old => new,
            (_, Some(_), Some(_)) => Some(merged_lines(&old, &own, &new)),
            // One side has deleted the file, and the other has changed it.
            _ => Some(format!(
                "{CONFLICT}\n{}=======\n{}>>>>>>> upstream\n",
                own.unwrap_or_default(),
                new.unwrap_or_default()
            )),
        };
        let merged = merged.map(|text| if has_returns { text.replace('\n', "\r\n") } else { text });
        if let Some(file) = merged.as_ref().map(|text| sources.add(disk.name(path), text)) {
            update.conflicts.extend(markers(&file.text).map(|at| {
                Diagnostic::error(Code::MergeConflict, "your edit and the new chart change the same lines")
                    .at(Span::new(file.id, at, at + CONFLICT.len()))
            }));
        }
        update.put(path, merged.map(String::into_bytes));
    }
    Ok(update)
}

fn with_line_feeds(text: &str) -> String {
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    text.replace("\r\n", "\n") + ending
}

fn merged_lines(old: &Option<String>, own: &Option<String>, new: &Option<String>) -> String {
    let [old, own, new] = [old, own, new].map(|text| text.as_deref().unwrap_or_default());
    TextMerge::from_lines(old, own, new).labels("before", "yours", "upstream").to_string()
}

/// Where each conflict in a text starts.
fn markers(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(CONFLICT).map(|(at, _)| at).filter(|&at| at == 0 || text[..at].ends_with('\n'))
}

impl Update {
    fn put(&mut self, path: &str, bytes: Option<Vec<u8>>) {
        match bytes {
            Some(bytes) => _ = self.writes.insert(path.to_owned(), bytes),
            None => self.removals.push(path.to_owned()),
        }
    }
}

/// Lines can merge and still not fit, as when an edit uses a helper that the new chart lacks. This gives what is
/// wrong with the `merged` package and was not with the converter's `new` files.
pub fn misfits(merged: &Package, new: &Files, sources: &SourceMap) -> Result<Diagnostics, Diagnostics> {
    let mistakes = |package: &Package| {
        let options =
            Options { render: &RenderOptions::default(), validate: false, crds: false, notes: true };
        let (program, main) = package.code();
        let mut found = program.vet(main, &["values", "release", "cluster"]);
        if found.is_empty() {
            found = package.render(&UserValues::default(), options).err().unwrap_or_default();
        }
        found
    };
    let files = LayeredFiles { place: "upstream".into(), is_folder: false, memory: MemoryFiles(new.clone()) };
    let mut found = mistakes(merged);
    if !found.is_empty() {
        // A chart may refuse its own defaults.
        let known = mistakes(&Package::open(files, sources)?);
        found.retain(|error| known.iter().all(|own| own.message != error.message));
    }
    Ok(found)
}
