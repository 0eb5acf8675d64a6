//! `cuechart export bicep`.

use std::path::{Path, PathBuf};

use cuechart::distribution::{Found, plain};
use cuechart_data::{Diagnostics, Map, SourceMap};
use cuechart_helm::UserValues;
use cuechart_iac::bicep::{self, Deployment};
use cuechart_iac::{Hole, Release, Written, relative_path};
use cuechart_registry::{Client, shown};

use crate::commands::{Outcome, show};
use crate::flags::InputFlags;
use crate::output::{self, Access, Folder};
use crate::report;

/// Write a release's objects for Bicep's Kubernetes extension, or the release itself for cuechart's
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
    /// Write a Release for cuechart's extension, which makes a Helm record and runs hooks
    #[arg(long, conflicts_with = "include_secrets")]
    extension: bool,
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
    let (written, parameters) = if args.extension {
        release(&args, &found, &client, sources)?
    } else {
        objects(&args, &found, &client, sources)?
    };
    Folder {
        path: &args.output,
        output: "bicep",
        record_in: "",
        access: Access::Private,
        may_be_stale: &|_| false,
    }
    .write(written.files)?;
    let caveat = match args.extension {
        true => "deploy it from that folder, with the extension in cuechart.tgz",
        false => "deploying it makes no Helm record and runs no hooks",
    };
    report::note(&format!("wrote {}; {caveat}", args.output.join("main.bicep").display()));
    parameters
        .iter()
        .for_each(|parameter| report::note(&format!("  it needs the parameter {}", parameter.name)));
    Ok(())
}

/// The files, and the parameters that they need.
type Export = Result<(Written, Vec<Hole>), Diagnostics>;

fn release(args: &Args, found: &Found, client: &Client, sources: &SourceMap) -> Export {
    let (name, namespace, values) = if found.is_bundle() {
        found.bundle().map(|bundle| (bundle.name, bundle.namespace, UserValues::default()))?
    } else {
        let input = args.input.with_source(args.name.as_deref(), found.source(client, sources)?, sources)?;
        input.render(sources)?;
        let release = input.options.render.release;
        (release.name.into(), release.namespace.into(), input.values)
    };
    let place = &|path: &Path| relative_path(&args.output, path);
    let source =
        if found.remote.is_some() { shown(&args.source.to_string_lossy()) } else { place(&args.source) };
    let mut fields = Map::from_iter([("name", name), ("namespace", namespace), ("source", source)]);
    let flags = [
        ("createNamespace", args.create_namespace),
        ("noHooks", args.no_hooks),
        ("skipCrds", args.skip_crds),
    ];
    let flags = flags.into_iter().filter(|(_, is_on)| *is_on).collect();
    for more in [args.input.origin().fields(place), args.input.common.check_fields(place), flags] {
        more.iter().for_each(|(name, value)| _ = fields.insert(name.clone(), value.clone()));
    }
    let layers = Vec::from_iter(Some(values.root.clone()).filter(|root| *root != Map::new().into()));
    let release = Release { fields, values: layers, integers: values.integers(), ..Release::default() };
    Ok(bicep::write_release(&release, &values.sensitive))
}

fn objects(args: &Args, found: &Found, client: &Client, sources: &SourceMap) -> Export {
    let mut bundle = match found.is_bundle() {
        true => cuechart::release::sealed::freshly_filled(&found.bundle()?)?,
        false => show::sealed(&args.input, args.name.as_deref(), found.source(client, sources)?, sources)?,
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
    Ok(bicep::write(&Deployment {
        name: &bundle.name,
        namespace: &bundle.namespace,
        stages: std::iter::once(first).chain(stages).collect(),
        sensitive: &bundle.sensitive,
        includes_secrets: args.include_secrets,
    }))
}
