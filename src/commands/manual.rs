//! `cuechart manual`.

use std::path::PathBuf;

use clap::CommandFactory;
use cuechart_data::Diagnostic;

use super::Outcome;

/// Write a page for `man` about each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart manual ~/.local/share/man/man1")]
pub struct Args {
    /// The folder for the pages
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Outcome {
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(crate::Cli::command(), &folder));
    Ok(written.map_err(|error| Diagnostic::io("write", &folder, &error))?)
}
