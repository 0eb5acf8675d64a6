//! What a check found.

use cuechart_data::{Code, Path};

/// What is known about one object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Why the server would refuse it.
    pub findings: Vec<Finding>,
    /// Whether there is no schema for its kind, so that only its metadata was checked.
    pub is_unchecked: bool,
    /// How many CEL rules of its CRD could not be run.
    pub unchecked_rules: usize,
}

/// One reason to refuse an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// A stable name for this kind of problem.
    pub code: Code,
    /// The field. For a missing one, the object that lacks it.
    pub path: Path,
    /// Whether the last key of the path is at fault, rather than its value.
    pub is_about_key: bool,
    /// The cause. It never shows a Secret's data.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl Finding {
    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Finding {
        self.help = Some(help.into());
        self
    }
}
