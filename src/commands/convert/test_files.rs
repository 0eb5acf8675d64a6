//! The tests in a chart's folder, which `.helmignore` often keeps out of the chart itself.

use std::path::{Path, PathBuf};

use cuechart_convert::Example;
use cuechart_data::SourceMap;

/// The values under `ci/`.
pub fn ci_values(chart: &Path, sources: &SourceMap) -> Vec<Example> {
    let mut paths: Vec<PathBuf> =
        chart.join("ci").read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let example = |path: &PathBuf| {
        let name = format!("ci/{}", path.file_name()?.to_string_lossy());
        Example::of_test_file(&name, &cuechart_data::limits::read_file(path).ok()?, sources)
    };
    paths.iter().filter_map(example).collect()
}

/// The values of the helm-unittest suites in a chart's folder.
pub fn suite_values(chart: &Path, sources: &SourceMap) -> Vec<Example> {
    let read = |path: &Path| cuechart_data::limits::read_file(path).ok();
    let walk =
        |folder: &str| walkdir::WalkDir::new(chart.join(folder)).sort_by_file_name().into_iter().flatten();
    let suite = |path: &Path| {
        let name = path
            .strip_prefix(chart)
            .ok()?
            .to_str()
            .filter(|name| name.ends_with(".yaml") || name.ends_with(".yml"))?;
        let root = chart.canonicalize().ok()?;
        let beside = |file: &str| {
            read(&path.with_file_name(file).canonicalize().ok().filter(|file| file.starts_with(&root))?)
        };
        Some(cuechart_convert::suite_values(name, &read(path)?, &beside, sources))
    };
    let files = ["tests", "unittests"].into_iter().flat_map(walk).filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| suite(entry.path())).flatten().collect()
}
