//! Leaving fields out of a diff.

use cuechart_data::{Code, Diagnostic};
use regex::RegexSet;

use super::{Action, Diff};
use crate::FieldChange;

impl Diff {
    /// Drops each field whose path holds one of the `patterns`, and the objects that had no other change. A pattern
    /// is one or more whole keys, such as `helm.sh/chart` or `metadata.labels`, in which `*` is any text.
    pub fn ignore(&mut self, patterns: &[String]) -> Result<(), Diagnostic> {
        let regex = |pattern: &String| {
            format!(r"(^|\.){}($|[.\[])", regex::escape(&dotted(pattern)).replace(r"\*", ".*"))
        };
        let patterns = RegexSet::new(patterns.iter().map(regex)).map_err(|error| {
            Diagnostic::error(Code::Usage, format!("the fields to ignore cannot be used: {error}"))
        })?;
        let is_kept = |field: &FieldChange| !patterns.is_match(&dotted(&field.path));
        self.values.retain(is_kept);
        for changes in [&mut self.objects, &mut self.hooks] {
            changes.retain_mut(|change| {
                change.fields.retain(is_kept);
                change.action != Action::Change || !change.fields.is_empty()
            });
        }
        Ok(())
    }
}

/// The path with `a["b/c"]` as `a.b/c`.
fn dotted(path: &str) -> String {
    path.replace("[\"", ".").replace("\"]", "").trim_start_matches('.').to_owned()
}
