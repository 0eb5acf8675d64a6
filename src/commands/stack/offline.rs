//! The commands on stacks that need no cluster.

use std::path::PathBuf;

use cuechart::check::Report;
use cuechart::distribution::{flux, plain};
use cuechart::stack::{Assumed, Checked, Fetched};
use cuechart_bundle::{Bundle, Event};
use cuechart_data::{Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::{KubeVersion, Rendered};

use super::{FetchFlags, Opened, save};
use crate::commands::push::PublishFlags;
use crate::commands::release_output::table;
use crate::commands::{Outcome, vet};
use crate::fetch_flags::{SignFlag, write_signature};
use crate::{output, report};

#[derive(clap::Args)]
#[command(next_help_heading = "Rendering")]
struct AssumedFlags {
    /// The version of Kubernetes to render for and check against [default: 1.34.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
    /// More APIs that the cluster serves, as group/version or group/version/Kind
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Render as upgrades rather than as installs
    #[arg(long)]
    is_upgrade: bool,
}

impl AssumedFlags {
    fn get(&self) -> Assumed {
        let kube_version = self.kube_version.clone().unwrap_or_default();
        Assumed { kube_version, api_versions: self.api_versions.clone(), is_upgrade: self.is_upgrade }
    }
}

/// Every release's bundle, after any warnings; or every mistake.
fn bundles(checked: &mut [Checked], sources: &SourceMap) -> Result<Vec<Bundle>, Diagnostics> {
    let found = Diagnostics(checked.iter().flat_map(|one| one.report.diagnostics.clone()).collect());
    let Some(bundles) = checked.iter_mut().map(|one| one.bundle.take()).collect() else { return Err(found) };
    report::print(&found, sources);
    Ok(bundles)
}

/// The same for tools that take plain objects: each names its namespace, and what a release leaves out is gone.
pub fn placed_bundles(
    fetched: &Fetched<'_>,
    assumed: &Assumed,
    sources: &SourceMap,
) -> Result<Vec<Bundle>, Diagnostics> {
    let mut checked = fetched.check(assumed, false)?;
    let mut bundles = bundles(&mut checked, sources)?;
    for (position, (bundle, release)) in bundles.iter_mut().zip(&fetched.stack.releases).enumerate() {
        plain::place(bundle, &fetched.earlier_crds(position, &checked));
        bundle.crds.retain(|_| release.flag("skipCrds") != Some(true));
        bundle.hooks.retain(|_| release.flag("noHooks") != Some(true));
    }
    Ok(bundles)
}

/// Report every mistake in every release, also against CRDs that an earlier release has yet to install
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack vet -e prod")]
pub struct Vet {
    /// The form of the report
    #[arg(short, long, value_enum, default_value = "text")]
    output: vet::Format,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: AssumedFlags,
}

impl Vet {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let (mut whole, mut documents) = (Report::default(), Vec::new());
        match self.fetch.with(false, sources, |fetched, _| fetched.check(&self.assumed.get(), true)) {
            Ok(checked) => checked.into_iter().for_each(|Checked { report, .. }| {
                whole.diagnostics.extend(report.diagnostics);
                whole.unchecked.extend(report.unchecked);
                documents.extend(report.rendered.into_iter().flat_map(|rendered| rendered.documents));
            }),
            Err(diagnostics) => whole.diagnostics = diagnostics,
        }
        whole.rendered =
            (!whole.diagnostics.has_errors()).then(|| Rendered { documents, ..Rendered::default() });
        vet::conclude(&whole, self.output, sources)
    }
}

/// Print every release's objects, each with its namespace
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack template -e prod --only broker")]
pub struct Template {
    /// Also print the files of crds/
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out test hooks
    #[arg(long)]
    skip_tests: bool,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: AssumedFlags,
}

impl Template {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let mut bundles = self
            .fetch
            .with(false, sources, |fetched, _| placed_bundles(fetched, &self.assumed.get(), sources))?;
        for bundle in &mut bundles {
            bundle.crds.retain(|_| self.include_crds);
            bundle.hooks.retain(|hook| {
                !(self.no_hooks || self.skip_tests && hook.hook.events.contains(&Event::Test))
            });
        }
        Ok(output::print_whole(plain::stream(bundles.iter().flat_map(Bundle::everything)).as_bytes())?)
    }
}

/// Seal each release in a bundle; their names sort in the order to apply them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack bundle -e prod -o bundles")]
pub struct Seal {
    /// The folder to write the bundles into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write into a folder that is not empty, replacing files of the same names
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: AssumedFlags,
}

impl Seal {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        output::check_folder(&self.output, &self.fetch.scope.file.stack, self.force)?;
        let key = self.sign.key()?;
        self.fetch.with(true, sources, |fetched, _| {
            let bundles = bundles(&mut fetched.check(&self.assumed.get(), false)?, sources)?;
            let width = bundles.len().to_string().len().max(2);
            for ((bundle, release), number) in bundles.iter().zip(&fetched.stack.releases).zip(1..) {
                let path = self.output.join(format!("{number:0width$}-{}.bundle", release.key));
                let bytes = bundle.to_bytes().map_err(|error| Diagnostic::io("write", &path, &error))?;
                output::write_private_file(&path, &bytes)?;
                write_signature(key.as_ref(), &path, &bytes)?;
                output::print(format!("{}\n", path.display()).as_bytes())?;
            }
            Ok(())
        })
    }
}

/// Pin each published source to a digest, in a lock file beside the stack
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack lock -e prod --update")]
pub struct Pin {
    /// Move to the newest versions that the stack allows; with --only, just those releases
    #[arg(long, conflicts_with = "locked")]
    update: bool,
    #[command(flatten)]
    fetch: FetchFlags,
}

impl Pin {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let scope = &self.fetch.scope;
        let Opened { part, mut lock, client, .. } = self.fetch.open(scope.file.load_outline(sources)?)?;
        lock.unpin(|key| {
            self.update && (scope.only.is_empty() || scope.only.iter().any(|named| named == key))
        });
        part.fetch(&mut lock, self.fetch.verify.key()?.as_ref(), scope.parallel, &client, sources)?;
        save(&lock)?;
        let rows = part.releases.iter().filter_map(|release| {
            lock.pinned(release)
                .map(|(version, digest)| [release.key.clone(), version.into(), digest.to_string()])
        });
        Ok(output::print(table(["RELEASE", "VERSION", "DIGEST"], rows).as_bytes())?)
    }
}

/// Push the stack's objects as an OCI artifact that Flux reads
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart stack push oci://registry.example.com/fleet/market:prod -e prod"
)]
pub struct Push {
    /// oci://HOST/PATH:TAG; without a tag, NAME:ENVIRONMENT or NAME:latest below the path
    remote: String,
    /// The namespace of the OCIRepository, which must have the stack's name
    #[arg(long, value_name = "NAMESPACE", default_value = "flux-system")]
    flux_namespace: String,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: AssumedFlags,
}

impl Push {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        if !self.fetch.scope.only.is_empty() {
            return Err(
                Diagnostic::error("usage", "Flux would delete the releases that --only leaves out").into()
            );
        }
        self.fetch.with(true, sources, |fetched, stack| {
            let bundles = placed_bundles(fetched, &self.assumed.get(), sources)?;
            bundles.iter().try_for_each(|bundle| self.publish.check(bundle, true))?;
            let artifact = flux::of_stack(stack, bundles, &self.flux_namespace)?;
            let tag = if stack.environment.is_empty() { "latest" } else { &stack.environment };
            Ok(self.publish.push(&self.fetch.scope.file.network.client(), &self.remote, tag, &artifact)?)
        })
    }
}
