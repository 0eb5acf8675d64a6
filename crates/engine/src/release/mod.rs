//! From a source to a release in a cluster: rendering for what is there, then applying or comparing.
//!
//! Rolling back, uninstalling and listing need no source, so they are [`cuechart_apply`]'s alone.

mod forecast;
pub(crate) mod generated;
mod reuse;
pub mod sealed;

use std::collections::BTreeSet;
use std::sync::Arc;

use cuechart_apply::{Diff, History, Listener, Outcome, Progress};
use cuechart_bundle::Bundle;
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap, Str};
use cuechart_helm::{Capabilities, Lookup, UserValues};
use cuechart_schema::Api;

use crate::check::{Checks, Run, without_secrets};
use crate::live::{Live, Snapshot};
use crate::seal;
use crate::source::{Options, Source};
pub use forecast::{Forecast, Subject};
use generated::Keeper;
pub use reuse::Reuse;

/// Helm leaves room for suffixes in the 63 characters of a label.
const LONGEST_RELEASE_NAME: usize = 53;

/// What one release should be. Any number of requests may work on one cluster at once.
#[derive(Debug)]
pub struct Request<'a> {
    /// What is rendered.
    pub source: &'a Source,
    /// The user's values. The sensitive texts that are taken over from the current revision are added to them.
    pub values: UserValues,
    /// Names the release. The revision and `lookup` are taken from the cluster and, unless `lookup` is
    /// set already, so are the capabilities.
    pub options: Options,
    /// What the objects are checked against.
    pub checks: Checks,
    /// What is taken over from the current revision.
    pub reuse: Reuse,
    /// Where the inputs' text is.
    pub sources: &'a SourceMap,
}

impl Request<'_> {
    /// Its source, options and checks, for work without a cluster.
    pub fn run(&self) -> Run<'_> {
        Run { source: self.source, options: &self.options, checks: &self.checks, sources: self.sources }
    }

    /// Installs or upgrades the release.
    pub fn apply(
        &mut self,
        cluster: &Arc<Live>,
        options: &cuechart_apply::Options,
        progress: Listener<'_>,
    ) -> Result<Outcome, Diagnostics> {
        let release = self.options.render.release.clone();
        cuechart_apply::apply_with(
            &cluster.0,
            &release.namespace,
            &release.name,
            options,
            progress,
            |history| self.bundle(cluster, cluster.clone(), history, options, progress, false),
        )
    }

    /// What [`Request::apply`] would change.
    pub fn diff(
        &mut self,
        cluster: &Arc<Live>,
        options: &cuechart_apply::Options,
        progress: Listener<'_>,
    ) -> Result<Diff, Diagnostics> {
        let history = self.history(cluster)?;
        let bundle = self.bundle(cluster, cluster.clone(), &history, options, progress, false)?;
        cuechart_apply::diff(&cluster.0, &bundle, &history, options, progress)
    }

    /// A bundle for the release as it is now, to be applied later.
    pub fn seal(
        &mut self,
        cluster: &Arc<Live>,
        options: &cuechart_apply::Options,
        progress: Listener<'_>,
    ) -> Result<Bundle, Diagnostics> {
        let history = self.history(cluster)?;
        self.bundle(cluster, cluster.clone(), &history, options, progress, true)
    }

    /// The bundle that an apply would make if `lookup` were answered by `expected`, with the request's own capabilities.
    pub(crate) fn rehearse(
        &mut self,
        cluster: &Live,
        expected: Arc<dyn Lookup>,
        options: &cuechart_apply::Options,
    ) -> Result<Bundle, Diagnostics> {
        self.options.render.lookup = Some(expected.clone());
        self.bundle(cluster, expected, &self.history(cluster)?, options, &|_| {}, false)
    }

    fn history(&self, cluster: &Live) -> Result<History, Diagnostics> {
        let release = &self.options.render.release;
        Ok(History::read(&cluster.0, &release.namespace, &release.name)?)
    }

    fn bundle(
        &mut self,
        cluster: &Live,
        answers: Arc<dyn Lookup>,
        history: &History,
        applying: &cuechart_apply::Options,
        progress: Listener<'_>,
        is_for_later: bool,
    ) -> Result<Bundle, Diagnostics> {
        check_name(&self.options.render.release.name)?;
        let mut options = self.options.clone();
        let render = &mut options.render;
        (render.release.is_upgrade, render.release.revision) =
            (history.is_installed(), history.next_revision());
        if render.lookup.is_none() {
            render.capabilities = cluster.capabilities()?;
        }
        let answers = Arc::new(Snapshot::of(answers));
        render.lookup = Some(answers.clone());
        let now = render.draws.as_ref().map_or_else(jiff::Timestamp::now, |draws| draws.now);
        let layers = self.reuse.layer(self.source, &self.values, history.current());
        let values = &layers.rendered;
        self.values.sensitive.clone_from(&values.sensitive);

        let (source, sources, checks) = (self.source, self.sources, &self.checks);
        let brief = Options { skip_crds: true, skip_notes: true, ..options.clone() };
        let objects = &|draws| {
            let mut options = brief.clone();
            options.render.draws = Some(draws);
            Ok(seal::objects(&Run { source, options: &options, checks, sources }.render(values)?.documents))
        };
        let keeper = Keeper { objects, cluster: &*answers, history };
        // If rendering fails, checking will say why, at the user's line.
        let drawn =
            keeper.first(now).ok().map(|first| keeper.keep(first, applying.rotate_generated)).transpose();
        let drawn = drawn.map_err(|errors| without_secrets(errors, values, None))?;
        let mut api = self.checks.api.clone();
        if let Some(drawn) = drawn.as_ref().filter(|_| api.is_none() && options.validate) {
            api = schemas_for(cluster, &options.render.capabilities, &drawn.objects)?.map(Arc::new);
        }
        options.render.draws = drawn.as_ref().map(|drawn| Arc::new(drawn.replay()));

        let checks = &Checks { api, ..checks.clone() };
        let run = Run { source, options: &options, checks, sources };
        let report = run.check(values);
        let Some(rendered) = report.rendered else { return Err(report.diagnostics) };
        cluster.confirm(&rendered)?;
        let (mut bundle, warnings) = seal::assemble(&run, values, &rendered)?;
        (bundle.values, bundle.defaults) = (layers.given.clone(), layers.defaults.clone());
        report.diagnostics.into_iter().chain(warnings).map(Progress::Warning).for_each(progress);

        if let Some(drawn) = drawn {
            let wants_fresh = applying.force_revision || applying.rotate_generated;
            let is_settled = !wants_fresh && keeper.settle(&drawn, &rendered.observations, &mut bundle)?;
            if !is_settled && !drawn.refusals.is_empty() {
                return Err(drawn.refusals);
            }
            drawn.news.into_iter().for_each(progress);
        }
        if is_for_later {
            bundle.assumptions = seal::assumptions(&run, values, &rendered)?;
            generated::allow_known_replacements(&mut bundle, cluster)?;
        }
        Ok(bundle)
    }
}

/// The cluster's schemas for `objects`. They take longer to fetch than most releases to apply, so
/// they are left out if the built-in ones will do.
fn schemas_for(
    cluster: &Live,
    capabilities: &Capabilities,
    objects: &[Node],
) -> Result<Option<Api>, Diagnostic> {
    let kinds: BTreeSet<_> = objects
        .iter()
        .filter_map(|object| object.str_in(&["apiVersion"]).zip(object.str_in(&["kind"])))
        .collect();
    let built_in = Api::nearest(capabilities.kube_version.minor);
    let is_covered = |kind: &(&str, &str)| {
        let is_served = capabilities.api_versions.contains(&format!("{}/{}", kind.0, kind.1).into());
        !is_served || built_in.kinds().any(|known| known == *kind)
    };
    let is_exact =
        built_in.minor == capabilities.kube_version.minor && built_in.minor <= cuechart_schema::NEWEST_DUMPED;
    if is_exact && kinds.iter().all(is_covered) {
        return Ok(None);
    }
    let mut versions: BTreeSet<Str> = kinds.iter().map(|&(version, _)| version.into()).collect();
    versions.extend(["v1".into(), "apiextensions.k8s.io/v1".into()]);
    cluster.api_of(&Vec::from_iter(versions)).map(Some)
}

/// Refuses a name that Helm would refuse for a release.
pub fn check_name(name: &str) -> Result<(), Diagnostic> {
    let is_label = |label: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        !label.is_empty() && label.chars().all(is_allowed) && label.trim_matches('-') == label
    };
    if name.len() <= LONGEST_RELEASE_NAME && name.split('.').all(is_label) {
        return Ok(());
    }
    Err(Diagnostic::error(Code::InvalidReleaseName, format!("{name:?} cannot name a release")).with_help(
        format!("use up to {LONGEST_RELEASE_NAME} lower-case letters, digits and inner `-` or `.`"),
    ))
}
