//! The results of the commands on releases, for people and for programs.

use cuechart_apply::{Outcome, Record};
use cuechart_data::{Diagnostic, Node, yaml};
use serde_json::json;

use crate::{output, redact};

#[derive(clap::Args)]
pub struct OutputFlag {
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text", help_heading = None)]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people
    #[value(alias = "table")]
    Text,
    /// JSON
    Json,
    /// YAML
    Yaml,
}

impl OutputFlag {
    /// Prints `data`, or `text` for people.
    pub fn print(&self, data: serde_json::Value, text: String) -> Result<(), Diagnostic> {
        match self.output {
            Format::Text => output::print(text.as_bytes()),
            Format::Json => output::print_json(data),
            Format::Yaml => output::print_whole(redact::printable(&as_yaml(redact::data(data))).as_bytes()),
        }
    }

    /// Like [`OutputFlag::print`], with the secrets.
    pub fn print_whole(&self, data: serde_json::Value, text: String) -> Result<(), Diagnostic> {
        let text = match self.output {
            Format::Text => text,
            Format::Json => format!("{data:#}\n"),
            Format::Yaml => as_yaml(data),
        };
        output::print_whole(text.as_bytes())
    }

    /// Prints what an install or an upgrade did.
    pub fn print_applied(&self, outcome: &Outcome) -> Result<(), Diagnostic> {
        self.print_revision(if outcome.is_upgrade { "upgraded" } else { "installed" }, outcome)
    }

    /// Prints how a revision came about, by the past tense `verb`.
    pub fn print_revision(&self, verb: &str, outcome: &Outcome) -> Result<(), Diagnostic> {
        let (release, revision) = (subject(outcome), outcome.revision);
        let text = if !outcome.is_new_revision {
            format!("nothing has changed: {release} stays at revision {revision}\n")
        } else if outcome.is_dry_run {
            format!("{}would make revision {revision} of {release}\n", intentions(outcome))
        } else {
            format!("{verb} {release}: revision {revision} is deployed\n{}", paragraph(&outcome.notes))
        };
        self.print(outcome_data(outcome, "deployed"), text)
    }
}

pub fn as_yaml(data: serde_json::Value) -> String {
    yaml::to_string(&serde_json::from_value::<Node>(data).unwrap_or_default())
}

/// The outcome, with the fields that scripts read in Helm's.
pub fn outcome_data(outcome: &Outcome, status: &str) -> serde_json::Value {
    let mut data = json!(outcome);
    data["version"] = outcome.revision.into();
    data["info"] = json!({"status": if outcome.is_dry_run { "dry-run" } else { status }});
    data
}

pub fn subject(outcome: &Outcome) -> String {
    format!("{} in the namespace {}", outcome.name, outcome.namespace)
}

/// A line for each thing that a dry run would do.
pub fn intentions(outcome: &Outcome) -> String {
    let Outcome { created, changed, deleted, kept, .. } = outcome;
    let changes = [("create", created), ("change", changed), ("delete", deleted), ("leave", kept)];
    let lines = changes
        .into_iter()
        .flat_map(|(verb, objects)| objects.iter().map(move |object| format!("would {verb} {object}\n")));
    lines.collect()
}

/// The text after an empty line, if there is any.
pub fn paragraph(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("\n{}\n", text.trim()) }
}

/// A field of the source's metadata.
pub fn metadata<'r>(record: &'r Record, key: &str) -> &'r str {
    record.text(&["chart", "metadata", key])
}

/// Such as `shop-1.0.0`.
pub fn chart(record: &Record) -> String {
    format!("{}-{}", metadata(record, "name"), metadata(record, "version"))
}

/// What the history says of the revision. Helm puts the server's errors there, which may quote a secret.
pub fn description(record: &Record) -> String {
    let text = record.text(&["info", "description"]);
    if text.contains(':') { record.mask().prose(text) } else { text.into() }
}

/// When the revision was made.
pub fn updated(record: &Record) -> &str {
    record.text(&["info", "last_deployed"])
}

/// A time of a record, to the second.
pub fn short_time(text: &str) -> String {
    let shown = |time: jiff::Timestamp| time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string();
    text.parse().map_or_else(|_| text.into(), shown)
}

/// Rows in aligned columns under a heading.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
