//! `cuechart completion`.

use clap::CommandFactory;

use super::Outcome;
use crate::output;

/// Print a script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart completion bash > ~/.local/share/bash-completion/completions/cuechart"
)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "cuechart", &mut script);
    Ok(output::print_whole(&script)?)
}
