//! How the commands that compare show their result.

use cuechart_apply::{Diff, View};
use cuechart_data::Diagnostic;

use super::release_output::as_yaml;
use crate::{output, redact, report};

/// What `--detailed-exitcode` ends with if there are changes, as Terraform and helm-diff do.
const HAS_CHANGES: i32 = 2;

#[derive(clap::Args)]
pub struct DiffFlags {
    /// The form of the result
    #[arg(short, long, value_enum, default_value = "text", help_heading = None)]
    output: Format,
    /// Show one line for each object
    #[arg(long, help_heading = None)]
    summary: bool,
    /// List the changes to the schemas of CRDs, where they are only counted
    #[arg(long, help_heading = None)]
    expand_crds: bool,
    /// Exit with 2 if there are changes
    #[arg(long, help_heading = None)]
    detailed_exitcode: bool,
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
    /// For a pull request
    #[value(alias = "md")]
    Markdown,
}

impl DiffFlags {
    /// A diff as text or as Markdown.
    pub fn text(&self, diff: &Diff) -> String {
        let view = View { is_summary: self.summary, expands_crds: self.expand_crds };
        if matches!(self.output, Format::Markdown) { diff.markdown(view) } else { diff.text(view) }
    }

    /// Prints `data`, or `text` for people, and ends as `--detailed-exitcode` asks.
    pub fn conclude(&self, data: serde_json::Value, text: &str, is_empty: bool) -> Result<(), Diagnostic> {
        match self.output {
            Format::Json => output::print_json(data),
            Format::Yaml => output::print_whole(redact::printable(&as_yaml(redact::data(data))).as_bytes()),
            Format::Text if report::is_coloured(&std::io::stdout()) => output::print_coloured(text, colour),
            Format::Text | Format::Markdown => output::print(text.as_bytes()),
        }?;
        if is_empty {
            report::note("nothing would change");
        } else if self.detailed_exitcode {
            std::process::exit(HAS_CHANGES);
        }
        Ok(())
    }
}

/// The colour of a line's sign, by its number in ANSI's codes.
fn colour(line: &str) -> u8 {
    match line.trim_start().chars().next() {
        _ if line.starts_with(&" ".repeat(10)) => 0,
        Some('+') => 32,
        Some('-') => 31,
        Some('~') => 33,
        _ => 0,
    }
}
