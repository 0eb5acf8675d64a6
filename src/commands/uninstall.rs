//! `cuechart uninstall`.

use cuechart_apply::Options;
use cuechart_data::{Code, Diagnostics, SourceMap};

use super::Outcome;
use super::release_flags::{RunFlags, reported};
use super::release_output::{OutputFlag, intentions, outcome_data, subject};
use crate::flags::PlaceFlags;

/// Delete releases, with their objects
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart uninstall shop -n shop --wait")]
pub struct Args {
    /// The names of the releases
    #[arg(required = true)]
    names: Vec<String>,
    /// Keep the records, so that the release can be rolled back
    #[arg(long)]
    keep_history: bool,
    /// Succeed also if a release does not exist
    #[arg(long)]
    ignore_not_found: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    place: PlaceFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (client, namespace) = args.place.connect()?;
    let options = Options { keep_history: args.keep_history, ..args.run.options() };
    let is_excused = |errors: &Diagnostics| {
        args.ignore_not_found && errors.iter().all(|error| error.code == Code::NoRelease)
    };
    reported([&client], sources, |progress| {
        for name in &args.names {
            let outcome = match cuechart_apply::uninstall(&client, &namespace, name, &options, progress) {
                Err(errors) if is_excused(&errors) => continue,
                outcome => outcome?,
            };
            let text = match outcome.is_dry_run {
                true => format!("{}would uninstall {}\n", intentions(&outcome), subject(&outcome)),
                false => format!("uninstalled {}\n", subject(&outcome)),
            };
            args.output.print(outcome_data(&outcome, "uninstalled"), text)?;
        }
        Ok(())
    })
}
