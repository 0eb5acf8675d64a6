//! Values that come with a chart.

use cuechart_data::SourceMap;
use cuechart_helm::UserValues;

/// Values that the chart is meant to accept. They inform the types, and are verified.
#[derive(Clone, Debug)]
pub struct Example {
    /// What the report calls them.
    pub name: String,
    /// The values.
    pub values: UserValues,
}

impl Example {
    /// A file at `path` in a chart, if that is values under `ci/`. One that does not parse is no example of anything.
    pub fn of_test_file(path: &str, bytes: &[u8], sources: &SourceMap) -> Option<Example> {
        let is_values = path.starts_with("ci/") && (path.ends_with(".yaml") || path.ends_with(".yml"));
        let mut values = UserValues::default();
        values.add_file(&*sources.add_bytes(path, is_values.then(|| bytes.to_vec())?).ok()?).ok()?;
        Some(Example { name: path.into(), values })
    }
}
