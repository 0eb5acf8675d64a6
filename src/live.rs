//! A running cluster, as rendering and checking see it.

use cuechart_apply::Client;
use cuechart_data::{Diagnostic, Node, Str};
use cuechart_helm::{Capabilities, KubeVersion, Lookup};
use cuechart_schema::{Api, openapi};

/// A cluster that is only read.
#[derive(Debug)]
pub struct Live(pub Client);

impl Live {
    /// Its version, and each `group/version` and `group/version/Kind` that it serves.
    pub fn capabilities(&self) -> Result<Capabilities, Diagnostic> {
        let kube_version = self.0.version()?.parse()?;
        let mut api_versions = self.0.api_versions()?;
        for version in api_versions.clone() {
            // An aggregated API that is down still counts as served, as it does for Helm.
            let resources = self.0.resources(&version).unwrap_or_default();
            api_versions
                .extend(resources.iter().map(|resource| Str::from(format!("{version}/{}", resource.kind))));
        }
        Ok(Capabilities { kube_version, api_versions })
    }

    /// Its schemas, with those of its CRDs.
    pub fn api(&self) -> Result<Api, Diagnostic> {
        let version: KubeVersion = self.0.version()?.parse()?;
        let versions = self.0.api_versions()?;
        let mut documents = Vec::new();
        for version in versions.chunks(1) {
            match self.0.openapi(version) {
                Err(error) if error.status() == Some(503) => {}
                found => documents.extend(found?),
            }
        }
        Ok(Api::new(openapi::condense(&documents), version.minor))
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
