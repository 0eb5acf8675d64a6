//! `cuechart create`.

use std::path::PathBuf;

use cuechart_data::SourceMap;

use super::Outcome;
use crate::output;

/// Start a package: a small web service that renders and installs as it stands
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart create shop\n  cuechart template shop")]
pub struct Args {
    /// The folder to write; its last part names the package
    name: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let files =
        cuechart_package::scaffold(&args.name.file_name().unwrap_or_default().to_string_lossy(), sources)?;
    output::check_folder(&args.name, "".as_ref(), args.force)?;
    super::convert::write_package(&args.name, output::Access::Shared, &files)?;
    crate::report::note(&format!("created {}", args.name.display()));
    Ok(())
}
