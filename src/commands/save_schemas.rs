//! `cuechart save-schemas`.

use cuechart::live::Live;

use super::Outcome;
use crate::flags::ConnectionFlags;
use crate::output;

/// Print a cluster's schemas, with those of its CRDs, for checks with --schemas and no cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart save-schemas --kube-context prod > prod.schemas")]
pub struct Args {
    #[command(flatten)]
    connection: ConnectionFlags,
}

pub fn run(args: Args) -> Outcome {
    Ok(output::print_whole(Live(args.connection.client()?).api()?.to_text().as_bytes())?)
}
