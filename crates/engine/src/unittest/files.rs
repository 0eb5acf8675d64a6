//! Where a source's tests are.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use cuechart_cue::{Files, LayeredFiles, MemoryFiles};
use cuechart_data::{Code, Diagnostic, SourceFile, SourceMap};
use cuechart_helm::{Chart, Glob};
use cuechart_package::Package;

use super::{snapshots, suite};
use crate::distribution::{Content, Found};

/// The files of a source, as its tests see them. `.helmignore` hides none of them.
#[derive(Debug)]
pub struct Suites {
    pub(super) files: LayeredFiles,
    paths: Vec<String>,
}

impl Suites {
    /// Those of a folder or an archive.
    pub fn of(found: &Found) -> Result<Suites, Diagnostic> {
        match &found.content {
            Content::Folder(folder) => Ok(Suites::of_folder(folder)),
            Content::Archive(archive) => Ok(Suites::in_memory(
                archive.name.as_ref(),
                cuechart_helm::unpack(&archive.name, &archive.bytes)?,
            )),
        }
    }

    /// Those of a chart that was loaded from `place`.
    pub fn of_chart(chart: &Chart, place: &Path) -> Suites {
        let files = chart.files.iter().map(|file| (file.path.to_string(), file.bytes.to_vec()));
        if place.is_dir() { Suites::of_folder(place) } else { Suites::in_memory(place, files.collect()) }
    }

    fn of_folder(folder: &Path) -> Suites {
        let mut paths = Package::paths_in(folder);
        paths.sort();
        Suites { files: LayeredFiles::of_folder(folder), paths }
    }

    fn in_memory(place: &Path, files: BTreeMap<String, Vec<u8>>) -> Suites {
        let paths = files.keys().cloned().collect();
        Suites {
            files: LayeredFiles { place: place.into(), is_folder: false, memory: MemoryFiles(files) },
            paths,
        }
    }

    /// The files of tests that match one of the `patterns`, or without any, those with the usual names.
    pub(super) fn paths(&self, patterns: &[Glob]) -> Vec<&str> {
        let is_usual = |path: &str| {
            let is_in_folder = ["tests/", "unittests/"].iter().any(|folder| path.starts_with(folder));
            let is_suite =
                ["_test.yaml", "-test.yaml", "_test.yml", "-test.yml"].iter().any(|end| path.ends_with(end));
            is_in_folder && is_suite || path.ends_with("_test.cue") && (is_in_folder || !path.contains('/'))
        };
        let is_wanted = |path: &&str| match patterns {
            [] => is_usual(path),
            _ => patterns.iter().any(|pattern| pattern.matches(path)) && !path.ends_with(".snap"),
        };
        self.paths.iter().map(String::as_str).filter(is_wanted).collect()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|own| own.as_str().cmp(path)).is_ok()
    }

    fn bytes(&self, path: &str) -> Result<Vec<u8>, Diagnostic> {
        self.files.read(path).map_err(|error| Diagnostic::io("read", self.files.name(path).as_ref(), &error))
    }

    pub(super) fn text(&self, path: &str, sources: &SourceMap) -> Result<Arc<SourceFile>, Diagnostic> {
        sources.add_bytes(self.files.name(path), self.bytes(path)?)
    }

    /// What a converted package needs in order to run the same tests: the suites, their snapshots and their values.
    pub fn files_to_keep(&self, sources: &SourceMap) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let mut wanted = Vec::new();
        for path in self.paths(&[]) {
            wanted.extend([path.to_owned(), snapshots::path_for(path)]);
            // A suite that cannot be read says so when it runs.
            let suites = self.text(path, sources).and_then(|file| suite::read(&file)).unwrap_or_default();
            let files = suites.iter().flat_map(|suite| &suite.tests).flat_map(|test| &test.files);
            wanted.extend(files.filter_map(|file| beside(path, file.as_str()?).ok()));
        }
        // With a Chart.yaml, the folder would be a chart.
        wanted.retain(|path| self.has(path) && path != "Chart.yaml");
        wanted.into_iter().map(|path| self.bytes(&path).map(|bytes| (path, bytes))).collect()
    }
}

/// The path in the source of a file that the `suite` at that path names.
pub(super) fn beside(suite: &str, file: &str) -> Result<String, Diagnostic> {
    let outside = || Diagnostic::error(Code::InvalidTest, format!("{file} is outside the source"));
    let mut parts: Vec<&str> = suite.split('/').collect();
    parts.pop();
    for part in file.split('/') {
        match part {
            "" if file.starts_with('/') => return Err(outside()),
            "" | "." => {}
            ".." => _ = parts.pop().ok_or_else(outside)?,
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}
