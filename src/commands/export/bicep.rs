//! `cuechart export bicep`.

use std::path::PathBuf;

use cuechart::distribution::plain;
use cuechart_data::SourceMap;
use cuechart_iac::bicep::{self, Deployment};

use crate::commands::{Outcome, show};
use crate::flags::InputFlags;
use crate::output::{self, Access, Folder};
use crate::report;

/// Write a release's objects for Bicep's Kubernetes extension; that makes no Helm record and runs no hooks
#[derive(clap::Args)]
#[command(
    allow_missing_positional = true,
    after_help = "Example:\n  cuechart export bicep shop ./chart -f prod.yaml -n shop -o bicep"
)]
pub struct Args {
    /// The name of the release [default: release-name]
    name: Option<String>,
    /// A chart, a package or a bundle
    source: PathBuf,
    /// The folder to write main.bicep and bicepconfig.json into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    /// Leave out the hooks, without which a release that has any is refused
    #[arg(long)]
    no_hooks: bool,
    /// Leave out the objects of crds/
    #[arg(long)]
    skip_crds: bool,
    /// Also write the release's Namespace
    #[arg(long)]
    create_namespace: bool,
    /// Write the data of Secrets; only --set-sensitive values become parameters
    #[arg(long)]
    include_secrets: bool,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    output::check_folder(&args.output, &args.source, args.force)?;
    let (found, client) = args.input.origin().find(&args.source)?;
    let mut bundle = match found.is_bundle() {
        true => found.bundle()?,
        false => show::sealed(&args.input, args.name.as_deref(), found.source(&client, sources)?, sources)?,
    };
    if !args.no_hooks {
        plain::check_hookless(&bundle, "Bicep")?;
    }
    plain::place(&mut bundle, &[]);
    let namespace = args.create_namespace.then(|| plain::namespace(&bundle.namespace));
    let first = namespace
        .iter()
        .chain(bundle.crds.iter().filter(|_| !args.skip_crds))
        .map(|object| &object.node)
        .collect();
    let stages = bundle.stages.iter().map(|stage| stage.iter().map(|object| &object.node).collect());
    let (written, parameters) = bicep::write(&Deployment {
        name: &bundle.name,
        namespace: &bundle.namespace,
        stages: std::iter::once(first).chain(stages).collect(),
        sensitive: &bundle.sensitive,
        includes_secrets: args.include_secrets,
    });
    Folder {
        path: &args.output,
        output: "bicep",
        record_in: "",
        access: Access::Private,
        may_be_stale: &|_| false,
    }
    .write(written.files)?;
    report::note(&format!(
        "wrote {}; deploying it makes no Helm record and runs no hooks",
        args.output.join("main.bicep").display()
    ));
    parameters
        .iter()
        .for_each(|parameter| report::note(&format!("  it needs the parameter {}", parameter.name)));
    Ok(())
}
