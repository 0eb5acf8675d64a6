//! `cuechart history`.

use cuechart_apply::{History, Record};
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, chart, description, metadata, short_time, table, updated};
use crate::flags::PlaceFlags;

/// List the revisions of a release
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart history shop -n shop")]
pub struct Args {
    /// The name of the release
    name: String,
    /// How many of the newest to show
    #[arg(long, value_name = "COUNT", default_value = "256")]
    max: usize,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    place: PlaceFlags,
}

pub fn run(args: Args) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let history = History::read(&client, &namespace, &args.name)?;
    history.record(None)?;
    let records = &history.records[history.records.len().saturating_sub(args.max)..];
    let entry = |record: &Record| {
        json!({
            "revision": record.revision(),
            "updated": updated(record),
            "status": record.status(),
            "chart": chart(record),
            "app_version": metadata(record, "appVersion"),
            "description": description(record),
        })
    };
    let row = |record: &Record| {
        let (revision, time) = (record.revision().to_string(), short_time(updated(record)));
        let description = description(record);
        let description = description.lines().next().unwrap_or("");
        [&revision, &time, record.status(), &chart(record), metadata(record, "appVersion"), description]
            .map(String::from)
    };
    let heading = ["REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION", "DESCRIPTION"];
    Ok(args.output.print(records.iter().map(entry).collect(), table(heading, records.iter().map(row)))?)
}
