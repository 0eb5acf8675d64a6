//! `cuechart get`.

use cuechart_apply::{History, Record};
use cuechart_data::{Diagnostic, Node, yaml};
use cuechart_helm::merge_values;
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, metadata, updated};
use super::status::summary;
use crate::flags::PlaceFlags;

/// Print a part of a release's record, secrets included
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart get values shop -n shop --revision 3")]
pub struct Args {
    /// What to print
    part: Part,
    /// The name of the release
    name: String,
    /// An earlier revision
    #[arg(long, value_name = "NUMBER")]
    revision: Option<u32>,
    /// With `values`, include the defaults
    #[arg(short, long)]
    all: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    place: PlaceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The values that the user gave
    Values,
    /// The objects
    Manifest,
    /// The hooks
    Hooks,
    /// The source's notes
    Notes,
    /// The name, the versions and the status
    Metadata,
    /// All of these
    All,
}

pub fn run(args: Args) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let history = History::read(&client, &namespace, &args.name)?;
    let (data, text) = part(args.part, history.record(args.revision)?, args.all)?;
    Ok(args.output.print_whole(data, text)?)
}

/// One part, as data and as text.
fn part(
    wanted: Part,
    record: &Record,
    with_defaults: bool,
) -> Result<(serde_json::Value, String), Diagnostic> {
    let plain = |text: String| (json!(text), text);
    Ok(match wanted {
        Part::Values => {
            let values = if with_defaults { over_defaults(record) } else { record.values() };
            (json!(values), yaml::to_string(&values))
        }
        Part::Manifest => plain(record.manifest().into()),
        Part::Hooks => plain(record.hooks()?.iter().map(|hook| hook.object.document()).collect()),
        Part::Notes => plain(record.notes().into()),
        Part::Metadata => {
            let data = json!({
                "name": record.name(),
                "chart": metadata(record, "name"),
                "version": metadata(record, "version"),
                "appVersion": metadata(record, "appVersion"),
                "labels": record.labels,
                "namespace": record.namespace(),
                "revision": record.revision(),
                "status": record.status(),
                "deployedAt": updated(record),
            });
            (data, summary(record))
        }
        Part::All => {
            let (mut data, mut text) = (json!({}), String::new());
            let parts = [
                ("metadata", Part::Metadata),
                ("values", Part::Values),
                ("hooks", Part::Hooks),
                ("manifest", Part::Manifest),
                ("notes", Part::Notes),
            ];
            for (name, inner) in parts {
                let (inner_data, inner_text) = part(inner, record, with_defaults)?;
                data[name] = inner_data;
                text += &format!("{}:\n{inner_text}\n", name.to_uppercase());
            }
            (data, text)
        }
    })
}

/// A user's null deletes a default.
fn over_defaults(record: &Record) -> Node {
    fn drop_deleted(merged: &mut Node, defaults: &Node) {
        let Some(map) = merged.as_map_mut() else { return };
        map.retain(|key, inner| {
            let Some(default) = defaults.get(key) else { return true };
            drop_deleted(inner, default);
            !inner.is_null()
        });
    }
    let mut merged = record.defaults();
    merge_values(&mut merged, record.values());
    drop_deleted(&mut merged, &record.defaults());
    merged
}
