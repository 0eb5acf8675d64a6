//! The table that ends a run over a stack.

use cuechart::stack::{Change, Handled, Standing, Status, Summary};
use cuechart_data::{Diagnostics, SourceMap};
use serde_json::json;

use crate::commands::Outcome;
use crate::commands::release_output::{OutputFlag, table};
use crate::report;

/// Prints the errors, and then the table, so that it is the last thing to be seen.
pub fn conclude(summary: &Summary, format: &OutputFlag, is_dry_run: bool, sources: &SourceMap) -> Outcome {
    let (errors, rows) = (summary.errors(), Vec::from_iter(summary.releases.iter().map(row)));
    report::print(&errors, sources);
    let data = rows.iter().map(|[name, namespace, result, detail]| {
        json!({"name": name, "namespace": namespace, "result": result, "detail": detail, "isDryRun": is_dry_run})
    });
    let result = if is_dry_run { "WOULD BE" } else { "RESULT" };
    format.print(data.collect(), table(["RELEASE", "NAMESPACE", result, "DETAIL"], rows.clone()))?;
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics::default()) }
}

fn row(release: &Handled) -> [String; 4] {
    let (result, detail) = match &release.status {
        Status::Done(change) => describe(change),
        Status::Skipped(cause) => ("skipped", format!("{cause} failed")),
        Status::Failed(errors) => {
            let first = errors.iter().find(|error| error.is_error());
            ("failed", first.map(|error| error.code.to_string()).unwrap_or_default())
        }
    };
    [release.name.clone(), release.namespace.clone(), result.into(), detail]
}

/// The result in one word, and what more there is to say.
fn describe(change: &Change) -> (&'static str, String) {
    let spared =
        |kept: &[String]| if kept.is_empty() { String::new() } else { format!("spared {}", kept.join(", ")) };
    match change {
        Change::Applied(outcome) => {
            let result = match (outcome.is_new_revision, outcome.is_upgrade) {
                (false, _) => "unchanged",
                (true, true) => "upgraded",
                (true, false) => "installed",
            };
            (result, format!("revision {}", outcome.revision))
        }
        Change::Compared(diff) => {
            (if diff.is_empty() { "unchanged" } else { "changed" }, "after those that it needs".into())
        }
        Change::New => ("installed", "after those that it needs".into()),
        Change::Pruned(outcome) => ("pruned", spared(&outcome.kept)),
        Change::Deleted(outcome) => ("deleted", spared(&outcome.kept)),
        Change::Left(Standing::Absent) => ("absent", String::new()),
        Change::Left(Standing::Foreign(owner)) => ("left", format!("it belongs to {owner}")),
        Change::Left(_) => ("left", "no stack installed it".into()),
    }
}
