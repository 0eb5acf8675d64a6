//! Archives of sources and bundles, described for a registry.

use std::path::Path;

use cuechart_bundle::Bundle;
use cuechart_data::semver::Version;
use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, SourceMap, yaml};
use cuechart_helm::{Chart, Metadata};
use cuechart_registry::{Artifact, Client, Kind};

use super::{Content, Found, dependencies};
use crate::Source;

/// The file that says what cuechart wrote into a folder. It is never published.
pub const RECORD: &str = ".cuechart-written";
/// The folder for copies of the files that cuechart replaced. It is never published.
pub const COPIES: &str = ".cuechart-replaced";

/// Fields of `Chart.yaml` to replace in the archive, such as `version`.
pub type Restamp<'a> = [(&'a str, &'a str)];

/// The archive of a source that was loaded from `folder`. Its bytes depend only on what the files hold.
pub fn pack(
    source: &Source,
    folder: &Path,
    restamp: &Restamp<'_>,
    sources: &SourceMap,
) -> Result<Artifact, Diagnostics> {
    let mut metadata = source.metadata();
    let mut files = match source {
        Source::Package(_) if !restamp.is_empty() => {
            let error = Diagnostic::error(Code::Usage, "a package's versions cannot be replaced");
            return Err(error.with_help("change them in its `meta`").into());
        }
        Source::Package(package) => package.parent_of_charts().and_then(|_| package.files())?,
        Source::Chart(chart) => {
            check_dependencies(chart)?;
            cuechart_helm::read_folder(folder, sources)?
        }
    };
    if let Some(text) = files.get_mut("Chart.yaml").filter(|_| !restamp.is_empty()) {
        let mut fields = yaml::parse(&*sources.add_bytes("Chart.yaml", text.clone())?)?;
        for map in [&mut fields, &mut metadata].into_iter().filter_map(|node| node.as_map_mut()) {
            restamp.iter().for_each(|&(key, value)| _ = map.insert(key, value));
        }
        Metadata::from_node(&fields)?;
        *text = yaml::to_helm_string(&fields).into_bytes();
    }
    let name = metadata.str_in(&["name"]).unwrap_or("").to_owned();
    // Packing into the source's own folder must not change the next archive.
    files.retain(|path, _| {
        let file = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".sig");
        path.starts_with("charts/") || !is_archive_of(&name, file)
    });
    files.retain(|path, _| !path.split('/').any(|part| [RECORD, COPIES].contains(&part)));
    Ok(described(source, metadata, cuechart_helm::pack(&name, &files)?))
}

/// Whether `file` is called as an archive of some version of `name` is.
pub(super) fn is_archive_of(name: &str, file: &str) -> bool {
    file.strip_prefix(name)
        .and_then(|rest| Version::parse(rest.strip_prefix('-')?.strip_suffix(".tgz")?))
        .is_some()
}

fn check_dependencies(chart: &Chart) -> Result<(), Diagnostic> {
    match chart.metadata.dependencies.iter().find(|one| dependencies::present(chart, one).is_none()) {
        Some(missing) => {
            Err(Diagnostic::error(Code::MissingDependency, format!("{} is not in charts/", missing.name))
                .at(missing.span)
                .with_help("run `cuechart dependency build`"))
        }
        None => Ok(()),
    }
}

fn described(source: &Source, metadata: Node, bytes: Vec<u8>) -> Artifact {
    let kind = if matches!(source, Source::Chart(_)) { Kind::Chart } else { Kind::Package };
    Artifact { kind, file_name: file_name(&metadata, "tgz"), metadata, bytes }
}

fn file_name(metadata: &Node, extension: &str) -> String {
    let [name, version] = ["name", "version"].map(|key| metadata.str_in(&[key]).unwrap_or(""));
    format!("{name}-{version}.{extension}").replace(['/', '\\'], "-")
}

/// A bundle's archive. It goes by the name of its release and the version of its source.
fn bundle_artifact(bundle: &Bundle, bytes: Vec<u8>) -> Artifact {
    let version = bundle.metadata.str_in(&["version"]).unwrap_or("");
    let fields = [("name", bundle.name.as_str()), ("namespace", &bundle.namespace), ("version", version)];
    let metadata = Map::from_iter(fields).into();
    let file_name = file_name(&metadata, "bundle");
    Artifact { kind: Kind::Bundle, file_name, metadata, bytes }
}

/// An archive as it is, or a folder packed. Either is loaded first, so nothing broken is passed on.
pub fn artifact_of(found: &Found, client: &Client, sources: &SourceMap) -> Result<Artifact, Diagnostics> {
    match &found.content {
        Content::Archive(archive) if found.is_bundle() => {
            Ok(bundle_artifact(&found.bundle()?, archive.bytes.clone()))
        }
        Content::Archive(archive) => {
            let source = found.source(client, sources)?;
            Ok(described(&source, source.metadata(), archive.bytes.clone()))
        }
        Content::Folder(folder) => pack(&found.source(client, sources)?, folder, &[], sources),
    }
}

/// Refuses a bundle that would show secrets to whoever can read the registry.
pub fn check_publishable(bundle: &Bundle) -> Result<(), Diagnostic> {
    if !bundle.holds_secrets() {
        return Ok(());
    }
    Err(Diagnostic::error(
        Code::HoldsSecrets,
        format!("the release {} holds Secret data or sensitive values", bundle.name),
    )
    .with_help("everyone who can pull it could read them; if that is right, pass --include-secrets"))
}
