//! Dumps the schemas of each supported version of Kubernetes from its own API server.

use anyhow::Result;

use crate::control_plane::ControlPlane;
use crate::tools;

/// The releases that are dumped. The last is the one that the end-to-end tests run.
const RELEASES: [&str; 4] = ["1.31.4", "1.32.3", "1.33.4", "1.34.3"];
/// The one that tests and benchmarks run.
pub const NEWEST: &str = RELEASES[RELEASES.len() - 1];

pub fn generate() -> Result<()> {
    for release in RELEASES {
        let text = dump(&ControlPlane::start(release)?)?;
        let path = path(release);
        std::fs::write(&path, &text)?;
        eprintln!("wrote {} lines to {}", text.lines().count(), path.display());
    }
    crate::later_schemas::generate()
}

/// The file that holds a release's schemas.
pub fn path(release: &str) -> std::path::PathBuf {
    tools::root()
        .join(format!("schemas/{}.tsv", release.rsplit_once('.').map_or(release, |(minor, _)| minor)))
}

/// The schemas of a server that has no CRDs yet.
pub fn dump(cluster: &ControlPlane) -> Result<String> {
    let versions = cluster.client.api_versions()?;
    let mut documents = Vec::new();
    // The server publishes its documents one by one after it has become ready.
    cluster.wait_until("every OpenAPI document", || {
        documents = cluster.client.openapi(&versions).unwrap_or_default();
        documents.len() == versions.len()
    })?;
    Ok(cuechart_schema::openapi::condense(&documents))
}
