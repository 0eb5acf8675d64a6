//! From a stack to its releases' sources, objects and bundles.

use std::sync::Arc;

use cuechart_apply::History;
use cuechart_bundle::Bundle;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap};
use cuechart_helm::{Document, RenderOptions};
use cuechart_registry::{Client, PublicKey, Wanted};

use super::lock::Pin;
use super::walk::all_done;
use super::{Clusters, Direction, Lock, Release, Stack};
use crate::check::{Report, Run, assume_real_apis};
use crate::distribution::{Content, Found, plain, steady};
use crate::live::Live;
use crate::release::Request;
use crate::{Sealer, Source};

/// A stack, with the source of each release at hand.
pub struct Fetched<'a> {
    /// The stack.
    pub stack: &'a Stack,
    /// Each release's source.
    pub found: Vec<Found>,
    client: &'a Client,
    pub(super) sources: &'a SourceMap,
    parallel: usize,
}

/// One release, rendered and checked without a cluster.
#[derive(Debug, Default)]
pub struct Checked {
    /// What the checks found.
    pub report: Report,
    /// The release, if it has no errors.
    pub bundle: Option<Bundle>,
    /// The CustomResourceDefinitions that it installs.
    pub crds: Vec<Node>,
}

impl Stack {
    /// Finds each source, as `lock` pins it, and pins those that it does not.
    pub fn fetch<'a>(
        &'a self,
        lock: &mut Lock,
        key: Option<&PublicKey>,
        parallel: usize,
        client: &'a Client,
        sources: &'a SourceMap,
    ) -> Result<Fetched<'a>, Diagnostics> {
        let find = |release: &Release| {
            let (mut address, client) = (release.address(key)?, release.client(client));
            let pinned = lock.pinned(release);
            if let Some((version, digest)) = pinned {
                (address.version, address.pin) = (Wanted::parse(version)?, Some(digest.clone()));
            } else if lock.is_binding && address.remote(&client)?.is_some() {
                let error = Diagnostic::error(
                    Code::StaleLock,
                    format!("{} does not pin this source", lock.path.display()),
                );
                return Err(error.with_help("run `cuechart stack lock`").into());
            }
            let found = address.find(&client)?;
            let pin = match &found.content {
                Content::Archive(archive) if found.remote.is_some() && pinned.is_none() => {
                    let metadata = found.source(&client, sources)?.metadata();
                    Some(Pin::new(release, metadata.str_in(&["version"]).unwrap_or(""), &archive.digest))
                }
                _ => None,
            };
            Ok::<_, Diagnostics>((found, pin))
        };
        let results = self.for_each(parallel, |position| {
            find(&self.releases[position]).map_err(|errors| self.releases[position].blame("source", errors))
        })?;
        let (found, pins): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        lock.pins.extend(
            self.releases.iter().zip(pins).filter_map(|(release, pin)| Some((release.key.clone(), pin?))),
        );
        Ok(Fetched { stack: self, found, client, sources, parallel })
    }
}

impl Fetched<'_> {
    /// Loads the source of the release at `position`.
    pub fn source(&self, position: usize) -> Result<Source, Diagnostics> {
        self.found[position]
            .source(self.client, self.sources)
            .map_err(|errors| self.stack.releases[position].blame("source", errors))
    }

    /// Hands `work` the release at `position`, to be checked against `crds` too. The stack's values are all that it has.
    pub fn with_request<T>(
        &self,
        position: usize,
        crds: Vec<Node>,
        work: impl FnOnce(Request<'_>) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let source = self.source(position)?;
        let mut request = self.stack.releases[position].request(&source, self.sources)?;
        request.checks.crds.extend(crds);
        work(request)
    }

    /// Renders and checks every release as `like` says. Each sees the CRDs of those that it needs as if
    /// they were installed. With `is_strict`, as in `vet`, an unknown key is an error.
    pub fn check(&self, like: &Assumed, is_strict: bool) -> Result<Vec<Checked>, Diagnostics> {
        self.check_and_seal(like, is_strict, None)
    }

    /// Without a `sealer`, the bundles lack their assumptions, which take several renderings to find.
    fn check_and_seal(
        &self,
        like: &Assumed,
        is_strict: bool,
        sealer: Option<Sealer>,
    ) -> Result<Vec<Checked>, Diagnostics> {
        let asked = like.clusters.iter().flat_map(|clusters| clusters.all());
        let known =
            asked.map(|live| Ok((live, Arc::new(live.api()?)))).collect::<Result<Vec<_>, Diagnostic>>()?;
        all_done(self.stack.walk(Direction::Forward, self.parallel, |position, earlier: Vec<&Checked>| {
            let (release, crds) =
                (&self.stack.releases[position], earlier.iter().flat_map(|one| one.crds.clone()));
            let checked = self.with_request(position, crds.collect(), |mut request| {
                like.impose(&mut request.options.render, &request.checks.crds);
                (request.checks.is_strict, request.checks.includes_crds) = (is_strict, true);
                let Some(cluster) = like.clusters.as_ref().map(|all| all.for_release(release)).transpose()?
                else {
                    return check(&request, release, sealer.unwrap_or(crate::seal::assemble));
                };
                request.checks.api =
                    known.iter().find(|(live, _)| Arc::ptr_eq(live, cluster)).map(|(_, api)| api.clone());
                ask(cluster, &mut request)?;
                let mut checked = check(&request, release, crate::seal::assemble)?;
                if let Some(bundle) = checked.bundle.as_mut().filter(|_| sealer.is_some()) {
                    *bundle = request.seal(cluster, &Default::default(), &|_| {})?;
                }
                Ok(checked)
            });
            // One release's mistakes must not hide another's.
            Ok(checked.unwrap_or_else(|diagnostics| Checked {
                report: Report { diagnostics, ..Report::default() },
                ..Checked::default()
            }))
        }))
    }

    /// Every release's bundle, or every mistake. `warn` is given the warnings.
    pub fn bundles(&self, like: &Assumed, warn: impl Fn(&[Diagnostic])) -> Result<Vec<Bundle>, Diagnostics> {
        take_bundles(&mut self.check_and_seal(like, false, Some(crate::seal_with_holes))?, warn)
    }

    /// The same for tools that take plain objects: each names its namespace, and what a release leaves out is
    /// gone. `finish` may then change or refuse each bundle.
    pub fn placed_bundles(
        &self,
        like: &Assumed,
        warn: impl Fn(&[Diagnostic]),
        finish: impl Fn(&mut Bundle, Again<'_>) -> Result<(), Diagnostics>,
    ) -> Result<Vec<Bundle>, Diagnostics> {
        self.place(self.check_and_seal(like, false, Some(crate::seal))?, like, warn, finish)
    }

    /// The same, sooner, for showing the objects: the bundles do not say what they assume or generate.
    pub fn placed_objects(
        &self,
        like: &Assumed,
        warn: impl Fn(&[Diagnostic]),
    ) -> Result<Vec<Bundle>, Diagnostics> {
        self.place(self.check(like, false)?, like, warn, |_, _| Ok(()))
    }

    fn place(
        &self,
        mut checked: Vec<Checked>,
        like: &Assumed,
        warn: impl Fn(&[Diagnostic]),
        finish: impl Fn(&mut Bundle, Again<'_>) -> Result<(), Diagnostics>,
    ) -> Result<Vec<Bundle>, Diagnostics> {
        let (mut bundles, mut errors) = (take_bundles(&mut checked, warn)?, Diagnostics::default());
        for (position, (bundle, release)) in bundles.iter_mut().zip(&self.stack.releases).enumerate() {
            let crds = self.earlier_crds(position, &checked);
            plain::place(bundle, &crds);
            bundle.crds.retain(|_| release.flag("skipCrds") != Some(true));
            bundle.hooks.retain(|_| release.flag("noHooks") != Some(true));
            if let Err(found) = finish(bundle, &|| self.render_again(position, like, crds.clone())) {
                errors.extend(found);
            }
        }
        if errors.is_empty() { Ok(bundles) } else { Err(errors) }
    }

    /// The objects of another rendering of the release at `position`, which [`Fetched::check`] gave `crds`.
    pub fn render_again(
        &self,
        position: usize,
        like: &Assumed,
        crds: Vec<Node>,
    ) -> Result<Vec<Node>, Diagnostics> {
        self.with_request(
            position,
            crds,
            |Request { source, values, mut options, checks, sources, .. }| {
                like.impose(&mut options.render, &checks.crds);
                steady::render_again(&Run { source, options: &options, checks: &checks, sources }, &values)
            },
        )
    }

    /// The CRDs of all that the release at `position` needs, from the results of [`Fetched::check`].
    pub fn earlier_crds(&self, position: usize, checked: &[Checked]) -> Vec<Node> {
        self.stack
            .before(position, Direction::Forward)
            .into_iter()
            .flat_map(|other| checked[other].crds.clone())
            .collect()
    }
}

/// Gives the objects of another rendering of a release.
pub type Again<'a> = &'a dyn Fn() -> Result<Vec<Node>, Diagnostics>;

fn take_bundles(checked: &mut [Checked], warn: impl Fn(&[Diagnostic])) -> Result<Vec<Bundle>, Diagnostics> {
    let found = Diagnostics(checked.iter().flat_map(|one| one.report.diagnostics.clone()).collect());
    let Some(bundles) = checked.iter_mut().map(|one| one.bundle.take()).collect() else { return Err(found) };
    warn(&found);
    Ok(bundles)
}

/// What is assumed of a cluster that is not asked.
#[derive(Clone, Debug, Default)]
pub struct Assumed {
    /// Its version.
    pub kube_version: cuechart_helm::KubeVersion,
    /// The APIs that it serves besides Kubernetes' own.
    pub api_versions: Vec<String>,
    /// Whether the releases exist already.
    pub is_upgrade: bool,
    /// If given, each release's cluster is asked instead.
    pub clusters: Option<Arc<Clusters>>,
}

impl Assumed {
    /// Makes `options` assume the same, and that `crds` are installed.
    pub fn impose(&self, options: &mut RenderOptions, crds: &[Node]) {
        (options.release.is_upgrade, options.release.revision) =
            (self.is_upgrade, 1 + u32::from(self.is_upgrade));
        let capabilities = &mut options.capabilities;
        capabilities.kube_version = self.kube_version.clone();
        capabilities.api_versions.extend(
            self.api_versions.iter().cloned().chain(crds.iter().flat_map(served_apis)).map(Into::into),
        );
        assume_real_apis(capabilities);
    }
}

pub(crate) fn served_apis(crd: &Node) -> Vec<String> {
    let [group, kind] =
        [&["spec", "group"][..], &["spec", "names", "kind"]].map(|path| crd.str_in(path).unwrap_or(""));
    let versions = crd.get_in(&["spec", "versions"]).and_then(|list| list.as_list()).unwrap_or_default();
    let served =
        versions.iter().filter(|version| version.get("served").and_then(|flag| flag.as_bool()) == Some(true));
    served
        .filter_map(|version| version.str_in(&["name"]))
        .flat_map(|name| [format!("{group}/{name}"), format!("{group}/{name}/{kind}")])
        .collect()
}

/// Makes `request` see `cluster` as it will be once the request's CRDs are installed.
fn ask(cluster: &Arc<Live>, request: &mut Request<'_>) -> Result<(), Diagnostic> {
    let render = &mut request.options.render;
    let history = History::read(&cluster.0, &render.release.namespace, &render.release.name)?;
    (render.release.is_upgrade, render.release.revision) = (history.is_installed(), history.next_revision());
    render.capabilities = cluster.capabilities()?;
    render.lookup = Some(cluster.clone());
    render.capabilities.api_versions.extend(request.checks.crds.iter().flat_map(served_apis).map(Into::into));
    Ok(())
}

fn check(request: &Request<'_>, release: &Release, seal: Sealer) -> Result<Checked, Diagnostics> {
    let run = &request.run();
    let mut checked = Checked { report: run.check(&release.values), ..Checked::default() };
    if let Some(rendered) = &checked.report.rendered {
        let (bundle, warnings) = seal(run, &release.values, rendered)?;
        checked.report.diagnostics.extend(warnings);
        checked.bundle = Some(bundle);
    }
    // A release with a mistake still tells what its CRDs are, as long as it renders.
    if let Some(rendered) = checked.report.rendered.clone().or_else(|| run.render(&release.values).ok()) {
        let shipped = if release.flag("skipCrds") == Some(true) {
            Vec::new()
        } else {
            rendered.crd_documents(run.sources)?
        };
        let objects = shipped.iter().chain(&rendered.documents).flat_map(Document::objects);
        checked.crds = objects
            .filter(|object| object.str_in(&["kind"]) == Some("CustomResourceDefinition"))
            .cloned()
            .collect();
    }
    Ok(checked)
}
