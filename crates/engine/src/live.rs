//! A running cluster, as rendering and checking see it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cuechart_apply::Client;
use cuechart_data::{Diagnostic, Node, Str};
use cuechart_helm::{Capabilities, DEFAULT_API_VERSIONS, KubeVersion, Lookup, Rendered};
use cuechart_schema::{Api, openapi};

/// A cluster that is only read.
#[derive(Debug)]
pub struct Live(pub Client);

impl Live {
    /// Its version, and each `group/version` and `group/version/Kind` that it serves.
    pub fn capabilities(&self) -> Result<Capabilities, Diagnostic> {
        let api_versions = self.0.served()?;
        DEFAULT_API_VERSIONS.iter().try_for_each(|version| self.0.check_discovered(version))?;
        Ok(Capabilities { kube_version: self.0.version()?.parse()?, api_versions })
    }

    /// Fails if `rendered` was told that a kind is not served, when that was not known. An extension such as
    /// the metrics API is often down, which must stop only the sources that ask about its kinds.
    pub fn confirm(&self, rendered: &Rendered) -> Result<(), Diagnostic> {
        for (version, kind) in rendered.observations.asked_apis.iter().filter_map(|api| api.rsplit_once('/'))
        {
            if kind.starts_with(char::is_uppercase) {
                self.0.check_discovered(version)?;
            }
        }
        Ok(())
    }

    /// Its schemas, with those of its CRDs.
    pub fn api(&self) -> Result<Api, Diagnostic> {
        self.api_of(&self.0.api_versions()?)
    }

    /// Its schemas of some API versions.
    pub(crate) fn api_of(&self, versions: &[Str]) -> Result<Api, Diagnostic> {
        let version: KubeVersion = self.0.version()?.parse()?;
        Ok(Api::new(openapi::condense(&self.0.openapi(versions)?), version.minor))
    }
}

impl Lookup for Live {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        Ok(self.0.look_up(api_version, kind, namespace, name)?)
    }
}

/// A cluster that is asked each question once, so that several renderings get the same answers.
#[derive(Debug)]
pub(crate) struct Snapshot<C> {
    cluster: C,
    answers: Mutex<HashMap<[Str; 4], Option<Node>>>,
}

impl<C> Snapshot<C> {
    pub fn of(cluster: C) -> Snapshot<C> {
        Snapshot { cluster, answers: Mutex::default() }
    }

    fn once(
        &self,
        question: [&str; 4],
        ask: impl FnOnce(&C) -> Result<Option<Node>, Diagnostic>,
    ) -> Result<Option<Node>, Diagnostic> {
        let question = question.map(Str::from);
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.get(&question) {
            return Ok(answer.clone());
        }
        ask(&self.cluster).inspect(|answer| _ = answers.insert(question, answer.clone()))
    }
}

impl Lookup for Snapshot<Arc<dyn Lookup>> {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        self.once([api_version, kind, namespace, name], |cluster| {
            cluster.get(api_version, kind, namespace, name)
        })
    }
}

impl Lookup for Snapshot<&Client> {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        self.once([api_version, kind, namespace, name], |client| {
            Ok(client.look_up(api_version, kind, namespace, name)?)
        })
    }
}
