//! What an apply will do, for tools that show a plan first and are then held to it.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuechart_apply::{Diff, History, Listener, Options, Outcome, Progress};
use cuechart_bundle::{Bundle, Lookup};
use cuechart_data::{Code, Diagnostics, Node, Severity, Value, yaml};
use cuechart_helm::Draws;
use jiff::Timestamp;

use super::generated::ANOTHER_TIME;
use super::{Request, sealed};
use crate::live::Live;
use crate::stack::{apis_named_near, hopeful};

/// What a release should be.
#[derive(Debug)]
pub enum Subject<'a> {
    /// What a source renders.
    Source(Box<Request<'a>>),
    /// What a bundle holds.
    Sealed(Box<Bundle>),
}

/// What applying a [`Subject`] would do now.
#[derive(Debug)]
pub struct Forecast {
    /// The release as it is.
    pub history: History,
    /// What it would be.
    pub bundle: Bundle,
    /// How that differs from the cluster.
    pub diff: Diff,
}

impl Forecast {
    /// Whether there is anything to do.
    pub fn is_change(&self) -> bool {
        let version = self.bundle.metadata.str_in(&["version"]).unwrap_or("");
        let is_in_order = self.history.records.last().is_some_and(|last| {
            last.status() == "deployed" && last.text(&["chart", "metadata", "version"]) == version
        });
        !is_in_order || !self.diff.is_empty()
    }
}

impl Subject<'_> {
    /// Installs or upgrades the release.
    pub fn apply(
        &mut self,
        cluster: &Arc<Live>,
        options: &Options,
        progress: Listener<'_>,
    ) -> Result<Outcome, Diagnostics> {
        match self {
            Subject::Source(request) => request.apply(cluster, options, progress),
            Subject::Sealed(bundle) => sealed::apply(&cluster.0, bundle, options, progress),
        }
    }

    /// Writes nothing. `None` if the source fails only for want of an API or an object that may yet be made.
    pub fn forecast(
        &mut self,
        cluster: &Arc<Live>,
        options: &Options,
        progress: Listener<'_>,
    ) -> Result<Option<Forecast>, Diagnostics> {
        match self {
            Subject::Source(request) => {
                let history = request.history(cluster)?;
                let bundle =
                    match request.bundle(cluster, cluster.clone(), &history, options, progress, false) {
                        Err(errors) => {
                            return request.excuse(errors, cluster, options, progress).map(|()| None);
                        }
                        Ok(bundle) => bundle,
                    };
                let diff = cuechart_apply::diff(&cluster.0, &bundle, &history, options, progress)?;
                Ok(Some(Forecast { history, bundle, diff }))
            }
            Subject::Sealed(bundle) => {
                let history = History::read(&cluster.0, &bundle.namespace, &bundle.name)?;
                let bundle = sealed::fill(&cluster.0, bundle, &history, options, progress)?;
                let diff = cuechart_apply::review(&cluster.0, &bundle, &history, options, progress)?;
                Ok(Some(Forecast { history, bundle, diff }))
            }
        }
    }

    /// The forecast's bundle at another time and with other luck: what differs is not known before the apply. `None`
    /// if it may have other objects by then, since it asks for something that the cluster does not have yet.
    pub fn again(&self, forecast: &Forecast, cluster: &Arc<Live>, options: &Options) -> Option<Bundle> {
        let history = &forecast.history;
        let mut request = match self {
            Subject::Source(request) => request.unchecked(),
            Subject::Sealed(bundle) => {
                let is_absent = |hole: &cuechart_bundle::Hole| match &hole.filling {
                    cuechart_bundle::Filling::Secret { namespace, secret, .. } => {
                        !is_own(bundle, "Secret", secret)
                            && !matches!(cluster.0.look_up("v1", "Secret", namespace, secret), Ok(Some(_)))
                    }
                    cuechart_bundle::Filling::Call { .. } => false,
                };
                let filled = sealed::fill(&cluster.0, bundle, history, options, &|_| {}).ok();
                return filled.filter(|_| !bundle.holes.iter().any(is_absent));
            }
        };
        let later = Draws { now: Timestamp::now() + ANOTHER_TIME, ..Draws::default() };
        request.options.render.draws = Some(Arc::new(later));
        let again = request.bundle(cluster, cluster.clone(), history, options, &|_| {}, true).ok()?;
        let may_come =
            |lookup: &Lookup| lookup.found.is_none() && !is_own(&again, &lookup.kind, &lookup.name);
        if again.assumptions.lookups.iter().any(may_come) {
            return None;
        }
        let absent = Vec::from_iter(
            again
                .assumptions
                .apis
                .iter()
                .filter(|(_, is_served)| !**is_served)
                .map(|(api, _)| api.as_str().into()),
        );
        if !absent.is_empty() {
            request.options.render.capabilities = cluster.capabilities().ok()?;
            request.options.render.capabilities.api_versions.extend(absent);
            let kinds = |bundle: &Bundle| {
                BTreeSet::from_iter(bundle.everything().map(|object| object.kind().to_owned()))
            };
            if request
                .rehearse(cluster, cluster.clone(), options)
                .is_ok_and(|served| kinds(&served) != kinds(&again))
            {
                return None;
            }
        }
        Some(again)
    }

    /// The forecast's bundle if its sensitive values were others: what differs is made from them. `None` if it has
    /// none, or if the source does not take others.
    pub fn with_other_secrets(
        &self,
        forecast: &Forecast,
        cluster: &Arc<Live>,
        options: &Options,
    ) -> Option<Bundle> {
        fn alter(node: &mut Node, sensitive: &[String]) {
            node.as_list_mut().into_iter().flatten().for_each(|item| alter(item, sensitive));
            node.as_map_mut()
                .into_iter()
                .flat_map(|map| map.iter_mut())
                .for_each(|(_, inner)| alter(inner, sensitive));
            if yaml::key_text(node).is_some_and(|text| sensitive.iter().any(|one| *one == text)) {
                node.value = match &node.value {
                    Value::Int(number) => Value::Int(number ^ 1),
                    Value::String(text) => format!("QUFB{text}").into(),
                    other => other.clone(),
                };
            }
        }
        let Subject::Source(request) = self else { return None };
        let mut request = Some(request.unchecked()).filter(|own| !own.values.sensitive.is_empty())?;
        alter(&mut request.values.root, &request.values.sensitive);
        request.options.render.skip_values_schema = true;
        request.bundle(cluster, cluster.clone(), &forecast.history, options, &|_| {}, false).ok()
    }
}

fn is_own(bundle: &Bundle, kind: &str, name: &str) -> bool {
    bundle.everything().any(|object| (object.kind(), object.name()) == (kind, name))
}

impl<'a> Request<'a> {
    /// A copy for experiments, which skips what has been checked already.
    fn unchecked(&self) -> Request<'a> {
        let options = crate::source::Options { validate: false, ..self.options.clone() };
        Request { values: self.values.clone(), options, checks: self.checks.clone(), ..*self }
    }

    /// Makes warnings of `errors` if none of them stays once all that the source asks for is there.
    fn excuse(
        &self,
        errors: Diagnostics,
        cluster: &Arc<Live>,
        options: &Options,
        progress: Listener<'_>,
    ) -> Result<(), Diagnostics> {
        let is_the_sources =
            |code: Code| matches!(code, Code::ChartRefused | Code::TemplateError | Code::CueError);
        if !errors.iter().filter(|error| error.is_error()).all(|error| is_the_sources(error.code)) {
            return Err(errors);
        }
        let mut hoping = self.unchecked();
        hoping.options.render.capabilities = cluster.capabilities()?;
        hoping.options.render.capabilities.api_versions.extend(apis_named_near(&errors, self.sources));
        let lasting =
            hoping.rehearse(cluster, hopeful(cluster, &self.options.render.release.name), options).err();
        if lasting
            .iter()
            .flat_map(|all| all.iter())
            .any(|other| errors.iter().any(|own| own.to_string() == other.to_string()))
        {
            return Err(errors);
        }
        for mut warning in errors {
            warning.severity = Severity::Warning;
            progress(Progress::Warning(
                warning.with_help("the apply fails unless what it needs is made before it"),
            ));
        }
        Ok(())
    }
}
