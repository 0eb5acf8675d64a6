//! `cuechart status`.

use cuechart_apply::{History, ObjectStatus, Record};
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, chart, description, paragraph, short_time, table, updated};
use crate::flags::PlaceFlags;

/// Show a release's status, and how its objects are doing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart status shop -n shop")]
pub struct Args {
    /// The name of the release
    name: String,
    /// An earlier revision
    #[arg(long, value_name = "NUMBER")]
    revision: Option<u32>,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    place: PlaceFlags,
}

pub fn run(args: Args) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let history = History::read(&client, &namespace, &args.name)?;
    let record = history.record(args.revision)?;
    let objects = cuechart_apply::status(&client, record)?;
    let mask = record.mask();
    let mut info = json!(record.release.get("info"));
    for (_, field) in info.as_object_mut().into_iter().flatten() {
        if let serde_json::Value::String(text) = field {
            *text = mask.prose(text);
        }
    }
    let data = json!({
        "name": record.name(),
        "namespace": record.namespace(),
        "version": record.revision(),
        "info": info,
        "chart": {"metadata": record.release.get_in(&["chart", "metadata"])},
        "labels": record.labels,
        "objects": objects,
    });
    let row = |found: &ObjectStatus| [found.object.clone(), found.state.into(), found.reason.clone()];
    let objects = table(["OBJECT", "STATE", "REASON"], objects.iter().map(row));
    Ok(args
        .output
        .print(data, format!("{}\n{objects}{}", summary(record), paragraph(&mask.prose(record.notes()))))?)
}

/// A revision's main facts, a line each.
pub fn summary(record: &Record) -> String {
    let facts = [
        ("NAME", record.name()),
        ("NAMESPACE", record.namespace()),
        ("REVISION", &record.revision().to_string()),
        ("STATUS", record.status()),
        ("CHART", &chart(record)),
        ("LAST DEPLOYED", &short_time(updated(record))),
        ("DESCRIPTION", &description(record)),
    ];
    facts.iter().map(|(name, fact)| format!("{name}: {fact}\n")).collect()
}
