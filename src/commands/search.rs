//! `cuechart search`.

use cuechart_data::{Code, Diagnostic, Severity, SourceMap};
use cuechart_registry::Entry;
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, table};
use crate::fetch_flags::{NetworkFlags, wanted};
use crate::report;

const LONGEST_DESCRIPTION: usize = 60;

/// Search the indexes of your repositories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart search repo postgres --versions")]
pub struct Args {
    #[command(subcommand)]
    place: Place,
}

#[derive(clap::Subcommand)]
enum Place {
    /// Search names, descriptions and keywords
    #[command(after_help = "Example:\n  cuechart search repo postgres --versions")]
    Repo(Query),
}

#[derive(clap::Args)]
struct Query {
    /// Words that must all be found [default: list everything]
    words: Vec<String>,
    /// List every version, not only the newest
    #[arg(short = 'l', long)]
    versions: bool,
    /// List only versions that meet this
    #[arg(long, value_name = "CONSTRAINT")]
    version: Option<String>,
    /// Without --version, list pre-releases too
    #[arg(long)]
    devel: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    network: NetworkFlags,
}

pub fn run(Args { place: Place::Repo(query) }: Args, sources: &SourceMap) -> Outcome {
    let (client, wanted) = (query.network.client(), wanted(query.version.as_deref(), query.devel)?);
    let repositories = client.repositories()?;
    if repositories.is_empty() {
        let error = Diagnostic::error(Code::NoSuchRepository, "there are no repositories to search");
        return Err(error.with_help("add one with `cuechart repo add NAME URL`").into());
    }
    let words: Vec<String> = query.words.iter().map(|word| word.to_lowercase()).collect();
    let has_words = |text: &str| {
        let text = text.to_lowercase();
        words.iter().all(|word| text.contains(word))
    };
    let mut found: Vec<(String, Entry)> = Vec::new();
    for repository in &repositories {
        let index = match client.index(repository) {
            Ok(index) => index,
            Err(mut error) => {
                error.severity = Severity::Warning;
                report::print(&[error], sources);
                continue;
            }
        };
        for (name, entries) in &index.0 {
            let name = format!("{}/{name}", repository.name);
            let offered = entries.iter().filter(|entry| wanted.admits(&entry.version));
            let shown = offered.take(if query.versions { usize::MAX } else { 1 });
            let matches = |entry: &&Entry| {
                has_words(&format!("{name} {} {}", entry.description, entry.keywords.join(" ")))
            };
            found.extend(shown.filter(matches).map(|entry| (name.clone(), entry.clone())));
        }
    }
    found.sort_by_cached_key(|(name, _)| (!has_words(name), name.clone()));
    let data = found.iter().map(|(name, entry)| {
        json!({"name": name, "version": entry.version, "app_version": entry.app_version, "description": entry.description})
    });
    // An index is someone else's text, which must not drive the terminal.
    let plain = |text: &str| text.replace(char::is_control, " ");
    let rows = found.iter().map(|(name, entry)| {
        let description = plain(&entry.description).chars().take(LONGEST_DESCRIPTION).collect();
        [plain(name), entry.version.clone(), plain(&entry.app_version), description]
    });
    Ok(query.output.print(data.collect(), table(["NAME", "VERSION", "APP VERSION", "DESCRIPTION"], rows))?)
}
