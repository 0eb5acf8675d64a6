//! The commands on stacks that change no cluster.

use std::path::PathBuf;
use std::sync::Arc;

use cuechart::check::Report;
use cuechart::distribution::{flux, plain, signature_path};
use cuechart::stack::{Assumed, Checked, Stack};
use cuechart_bundle::{Bundle, Event};
use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_helm::{KubeVersion, Rendered};
use cuechart_registry::Kind;

use super::{FetchFlags, Opened, save};
use crate::commands::push::{self, PublishFlags};
use crate::commands::release_output::table;
use crate::commands::{Outcome, vet};
use crate::fetch_flags::SignFlag;
use crate::flags::ConnectionFlags;
use crate::output::{self, Access, Folder};
use crate::report;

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
        Assumed {
            kube_version,
            api_versions: self.api_versions.clone(),
            is_upgrade: self.is_upgrade,
            clusters: None,
        }
    }
}

/// What is assumed of the clusters, or how to ask them.
#[derive(clap::Args)]
struct ClusterFlags {
    #[command(flatten)]
    assumed: AssumedFlags,
    /// Ask each release's cluster for its version, APIs, schemas and the answers to `lookup`
    #[arg(long, conflicts_with_all = ["kube_version", "api_versions", "is_upgrade"], help_heading = "Rendering")]
    cluster: bool,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl ClusterFlags {
    fn get(&self, stack: &Stack) -> Result<Assumed, Diagnostic> {
        let clusters = self.cluster.then(|| super::live::connect(stack, &self.connection)).transpose()?;
        Ok(Assumed { clusters: clusters.map(Arc::new), ..self.assumed.get() })
    }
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
    assumed: ClusterFlags,
}

impl Vet {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let (mut whole, mut documents) = (Report::default(), Vec::new());
        match self
            .fetch
            .with(false, sources, |fetched, _| fetched.check(&self.assumed.get(fetched.stack)?, true))
        {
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
    assumed: ClusterFlags,
}

impl Template {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let mut bundles = self.fetch.with(false, sources, |fetched, _| {
            fetched.placed_objects(&self.assumed.get(fetched.stack)?, |found| report::print(found, sources))
        })?;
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
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: ClusterFlags,
}

impl Seal {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        output::check_folder(&self.output, &self.fetch.scope.file.stack, self.force)?;
        let key = self.sign.key()?;
        self.fetch.with(true, sources, |fetched, _| {
            fetched.stack.check_one_cluster()?;
            let bundles =
                fetched.bundles(&self.assumed.get(fetched.stack)?, |found| report::print(found, sources))?;
            let width = bundles.len().to_string().len().max(2);
            let (mut files, mut listing) = (Vec::new(), String::new());
            for ((bundle, release), number) in bundles.iter().zip(&fetched.stack.releases).zip(1..) {
                let name = format!("{number:0width$}-{}.bundle", release.key);
                let path = self.output.join(&name);
                let bytes = bundle.to_bytes().map_err(|error| Diagnostic::io("write", &path, &error))?;
                if let Some(key) = &key {
                    files.push((
                        signature_path(name.as_ref()).display().to_string(),
                        key.sign(&bytes)?.into_bytes(),
                    ));
                }
                files.push((name, bytes));
                listing += &format!("{}\n", path.display());
            }
            let may_be_stale = &|path: &str| {
                path.starts_with(|c: char| c.is_ascii_digit())
                    && !path.contains('/')
                    && path.trim_end_matches(".sig").ends_with(".bundle")
            };
            Folder {
                path: &self.output,
                output: "bundles",
                record_in: "",
                access: Access::Private,
                may_be_stale,
            }
            .write(files)?;
            Ok(output::print(listing.as_bytes())?)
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
        let secrets = &Default::default();
        let outline = scope.file.load_outline(scope.worked_on(secrets, sources)?, secrets, sources)?;
        let Opened { part, mut lock, client, .. } = self.fetch.open(outline)?;
        let keys = scope.keys(&part)?;
        lock.unpin(|key| self.update && (keys.is_empty() || keys.iter().any(|named| named == key)));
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
    /// Let Flux delete the objects of one release while another is added, which may be a renaming
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    fetch: FetchFlags,
    #[command(flatten)]
    assumed: AssumedFlags,
}

impl Push {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        if !self.fetch.scope.only.is_empty() || !self.fetch.scope.selector.is_empty() {
            return Err(Diagnostic::error(
                Code::Usage,
                "Flux would delete the releases that --only or --selector leaves out",
            )
            .into());
        }
        self.fetch.with(true, sources, |fetched, stack| {
            stack.check_one_cluster()?;
            let warn = |found: &[Diagnostic]| report::print(found, sources);
            let bundles = fetched.placed_bundles(&self.assumed.get(), warn, |bundle, again| {
                self.publish.prepare_for_flux(bundle, &again()?)
            })?;
            let tag = if stack.environment.is_empty() { "latest" } else { &stack.environment };
            let (client, remote) =
                (self.fetch.scope.file.network.client(), push::target(&self.remote, &stack.name, tag)?);
            let replaced = client.replaced_by_push(&remote, Kind::Flux)?;
            let earlier =
                replaced.map(|bytes| flux::Earlier::read(&remote.to_string(), &bytes)).transpose()?;
            let target = flux::Target {
                namespace: &self.flux_namespace,
                earlier: earlier.unwrap_or_default(),
                prunes: self.prune,
            };
            Ok(self.publish.push(&client, &remote, &flux::of_stack(stack, bundles, &target)?)?)
        })
    }
}
