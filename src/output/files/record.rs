//! The record of what was written into a folder, which tells cuechart's files from the user's.

use std::collections::BTreeMap;
use std::path::Path;

use cuechart_data::{Code, Diagnostic};
use cuechart_registry::Digest;

use super::change::read_if_file;

/// The digest of each file, by its path.
pub type Digests = BTreeMap<String, Digest>;

/// Several outputs may share a folder, so each has its own files, under its name.
#[derive(Default)]
pub struct Record(pub BTreeMap<String, Digests>);

impl Record {
    /// Reads the file, if there is one.
    pub fn read(path: &Path) -> Result<Record, Diagnostic> {
        let Some(bytes) = read_if_file(path)? else { return Ok(Record::default()) };
        serde_json::from_slice(&bytes).map(Record).map_err(|error| {
            Diagnostic::error(Code::OutputFolder, format!("{} is damaged: {error}", path.display()))
                .with_help("restore it, or delete it")
        })
    }

    /// What the outputs wrote to `path`.
    pub fn digests(&self, path: &str) -> impl Iterator<Item = &Digest> {
        self.0.values().filter_map(move |digests| digests.get(path))
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self.0))
    }
}
