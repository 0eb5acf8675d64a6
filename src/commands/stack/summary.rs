//! The table that ends a run over a stack.

use cuechart::stack::{Stack, Status};
use cuechart_data::{Diagnostics, SourceMap};
use serde_json::json;

use crate::commands::Outcome;
use crate::commands::release_output::{OutputFlag, table};
use crate::report;

/// What became of each release.
#[derive(Default)]
pub struct Summary {
    /// The name, the namespace, the result, and what more there is to say.
    rows: Vec<[String; 4]>,
    pub errors: Diagnostics,
}

/// A result in one word, and what more there is to say.
pub type Done = (&'static str, String);

impl Summary {
    pub fn add(&mut self, name: &str, namespace: &str, status: Status<Done>) {
        let (result, detail) = match status {
            Status::Done(done) => done,
            Status::Skipped(cause) => ("skipped", format!("{cause} failed")),
            Status::Failed(errors) => {
                let first = errors
                    .iter()
                    .find(|error| error.is_error())
                    .map_or("", |error| error.code.as_str())
                    .into();
                self.errors.extend(errors);
                ("failed", first)
            }
        };
        self.rows.push([name.into(), namespace.into(), result.into(), detail]);
    }

    pub fn add_all(&mut self, stack: &Stack, statuses: Vec<Status<Done>>) {
        for (release, status) in stack.releases.iter().zip(statuses) {
            let status = if let Status::Failed(errors) = status {
                Status::Failed(release.blame("", errors))
            } else {
                status
            };
            self.add(&release.name, &release.namespace, status);
        }
    }

    /// If any release failed its rehearsal, adds those as failed and all others as skipped.
    pub fn add_refused(&mut self, stack: &Stack, statuses: Vec<Status<()>>) {
        let Some(first) = statuses.iter().position(|status| matches!(status, Status::Failed(_))) else {
            return;
        };
        let refused = |status| match status {
            Status::Done(()) => Status::Skipped(stack.releases[first].key.clone()),
            Status::Skipped(cause) => Status::Skipped(cause),
            Status::Failed(errors) => Status::Failed(errors),
        };
        self.add_all(stack, statuses.into_iter().map(refused).collect());
    }

    /// The name of the first release that failed.
    pub fn first_failed(&self) -> Option<&String> {
        self.rows.iter().find(|[_, _, result, _]| result == "failed").map(|[name, ..]| name)
    }

    /// Prints the errors, and then the table, so that it is the last thing to be seen.
    pub fn conclude(self, format: &OutputFlag, is_dry_run: bool, sources: &SourceMap) -> Outcome {
        report::print(&self.errors, sources);
        let data = self.rows.iter().map(|[name, namespace, result, detail]| {
            json!({"name": name, "namespace": namespace, "result": result, "detail": detail, "isDryRun": is_dry_run})
        });
        let result = if is_dry_run { "WOULD BE" } else { "RESULT" };
        format.print(data.collect(), table(["RELEASE", "NAMESPACE", result, "DETAIL"], self.rows.clone()))?;
        if self.errors.is_empty() { Ok(()) } else { Err(Diagnostics::default()) }
    }
}
