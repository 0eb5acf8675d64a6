//! The charts that a chart or a package depends on: fetching them for `charts/`, and the lock file that Helm shares.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, SourceMap, Span, json, yaml};
use cuechart_helm::{Chart, Dependency, Metadata};
use cuechart_package::{LOCK, Package};
use cuechart_registry::{Artifact, Client, Digest, Kind, PublicKey, Wanted};

use super::{Address, artifact_of};

/// A dependency's fields in the order in which Helm hashes them.
const HASHED_FIELDS: [&str; 8] =
    ["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];

/// What to write into a chart's folder.
#[derive(Debug, Default)]
pub struct Resolved {
    /// The archives and perhaps the lock file, by their paths in the chart.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The archives in `charts/` that these replace.
    pub outdated: Vec<PathBuf>,
}

/// The subchart in `charts/` that has this dependency's name, preferring one of its version.
pub fn present<'c>(chart: &'c Chart, dependency: &Dependency) -> Option<&'c Arc<Chart>> {
    let named = || chart.subcharts.iter().filter(|subchart| subchart.metadata.name == dependency.name);
    named().find(|subchart| is_met(dependency, &subchart.metadata.version)).or(named().next())
}

/// Whether `version` meets the dependency's constraint.
pub fn is_met(dependency: &Dependency, version: &str) -> bool {
    Wanted::parse(&dependency.version).is_ok_and(|wanted| wanted.is_open() || wanted.admits(version))
}

/// A chart or a package in a folder, whose dependencies are wanted.
pub struct Resolver<'a> {
    /// The folder.
    pub folder: &'a Path,
    /// Fetches them.
    pub client: &'a Client,
    /// The key that must have signed those that are fetched.
    pub key: Option<PublicKey>,
    /// Where the inputs' text goes.
    pub sources: &'a SourceMap,
}

impl Resolver<'_> {
    /// Fetches each dependency: with `keeps_lock` at the version that the lock file has, if there is
    /// that file, and otherwise at the newest that meets its constraint.
    pub fn resolve(&self, keeps_lock: bool) -> Result<Resolved, Diagnostics> {
        let (metadata, declared) = self.declared()?;
        let is_old = metadata.fields.str_in(&["apiVersion"]) == Some("v1");
        let lock_name = if is_old { "requirements.lock" } else { LOCK };
        self.resolve_all(&Vec::from_iter(&metadata.dependencies), declared, lock_name, keeps_lock)
    }

    /// The same for the Helm charts that the package in the folder depends on.
    pub fn resolve_package(&self, package: &Package, keeps_lock: bool) -> Result<Resolved, Diagnostics> {
        let wanted = package.chart_dependencies();
        let all = package.metadata.dependencies.iter().zip(entries(&package.metadata.fields));
        let declared = all.filter(|(one, _)| wanted.iter().any(|own| own.key() == one.key()));
        self.resolve_all(&wanted, declared.map(|(_, fields)| fields).collect(), LOCK, keeps_lock)
    }

    /// `declared` has the fields of each of the `dependencies`.
    fn resolve_all(
        &self,
        dependencies: &[&Dependency],
        mut declared: Vec<Map>,
        lock_name: &str,
        keeps_lock: bool,
    ) -> Result<Resolved, Diagnostics> {
        let lock_path = self.folder.join(lock_name);
        let lock = lock_path.exists().then(|| yaml::parse(&*self.sources.read(&lock_path)?)).transpose()?;
        for (dependency, fields) in dependencies.iter().zip(&mut declared) {
            fields.insert(
                "repository",
                self.address_of(dependency).map_err(|error| error.at(dependency.span))?,
            );
        }
        let earlier = lock.as_ref().map(entries).unwrap_or_default();
        let kept = lock.as_ref().filter(|_| keeps_lock);
        if kept.is_some_and(|lock| {
            earlier.len() != declared.len() || lock.str_in(&["digest"]) != Some(&digest(&declared, &earlier))
        }) {
            let error = Diagnostic::error(
                Code::StaleLock,
                format!("{} does not match the dependencies", lock_path.display()),
            );
            let is_unlocked = |one: &&&Dependency| {
                !earlier.iter().any(|old| text(old, "name") == one.name && is_met(one, &text(old, "version")))
            };
            let changed = dependencies.iter().find(is_unlocked).or(dependencies.first());
            return Err(error
                .at(changed.map_or(Span::NONE, |one| one.span))
                .with_help("run `cuechart dependency update`")
                .into());
        }

        let (mut resolved, mut locked) = (Resolved::default(), Vec::new());
        for (position, dependency) in dependencies.iter().enumerate() {
            let repository = text(&declared[position], "repository");
            let mut version =
                kept.map_or(dependency.version.to_string(), |_| text(&earlier[position], "version"));
            if !repository.is_empty() {
                let artifact =
                    self.fetch(dependency, &repository, &version, kept.is_some()).map_err(|mut errors| {
                        errors.iter_mut().for_each(|error| *error = error.clone().at(dependency.span));
                        errors
                    })?;
                version = artifact.metadata.str_in(&["version"]).unwrap_or("").into();
                resolved.files.insert(format!("charts/{}", artifact.file_name), artifact.bytes);
            }
            locked.push(Map::from_iter([
                ("name", dependency.name.to_string()),
                ("repository", repository),
                ("version", version),
            ]));
        }
        resolved.outdated = self.outdated(declared.iter().chain(&earlier), &resolved);
        let digest = digest(&declared, &locked);
        if kept.is_none()
            && !locked.is_empty()
            && lock.is_none_or(|lock| lock.str_in(&["digest"]) != Some(&digest))
        {
            let dependencies = Node::from(locked.into_iter().map(Node::from).collect::<Vec<_>>());
            let generated = jiff::Timestamp::now().to_string();
            let fields =
                [("dependencies", dependencies), ("digest", digest.into()), ("generated", generated.into())];
            resolved
                .files
                .insert(lock_name.into(), yaml::to_helm_string(&Map::from_iter(fields).into()).into_bytes());
        }
        Ok(resolved)
    }

    /// The metadata, and each dependency's fields. `charts/` is not read, since it may be what is broken.
    fn declared(&self) -> Result<(Metadata, Vec<Map>), Diagnostic> {
        let read = |name: &str| yaml::parse(&*self.sources.read(&self.folder.join(name))?);
        let mut root = read("Chart.yaml")?;
        if self.folder.join("requirements.yaml").exists()
            && let (Some(fields), Some(list)) =
                (root.as_map_mut(), read("requirements.yaml")?.get("dependencies"))
        {
            fields.insert("dependencies", list.clone());
        }
        let metadata = Metadata::from_node(&root)?;
        let mut declared = entries(&metadata.fields);
        for (fields, written) in declared.iter_mut().zip(entries(&root)) {
            if written.get("enabled").and_then(|flag| flag.as_bool()) == Some(true) {
                fields.insert("enabled", true);
            }
        }
        Ok((metadata, declared))
    }

    /// The repository as the lock file has it: a name becomes its address.
    fn address_of(&self, dependency: &Dependency) -> Result<String, Diagnostic> {
        let written = dependency.repository.as_str();
        match written.strip_prefix('@').or(written.strip_prefix("alias:")) {
            Some(name) => Ok(self.client.find_repository(name)?.url),
            None if written.is_empty() && !self.folder.join("charts").join(&*dependency.name).exists() => {
                let message =
                    format!("{} has no repository, and is not a folder in charts/", dependency.name);
                Err(Diagnostic::error(Code::MissingDependency, message))
            }
            None => Ok(written.into()),
        }
    }

    fn fetch(
        &self,
        dependency: &Dependency,
        repository: &str,
        version: &str,
        is_locked: bool,
    ) -> Result<Artifact, Diagnostics> {
        let mut address =
            Address { version: Wanted::parse(version)?, base: self.folder.into(), ..Address::default() };
        match repository.strip_prefix("file://") {
            Some(path) => address.source = Path::new(".").join(path),
            None => {
                address.source = dependency.name.as_str().into();
                (address.repository, address.key) = (Some(repository.into()), self.key.clone());
            }
        }
        let artifact = artifact_of(&address.find(self.client)?, self.client, self.sources)?;
        let found = artifact.metadata.str_in(&["version"]).unwrap_or("");
        if artifact.kind != Kind::Chart || (is_locked && !address.version.admits(found)) {
            let message = format!("{} is not the chart that the dependency asks for", artifact.file_name);
            return Err(Diagnostic::error(Code::WrongArtifact, message).into());
        }
        Ok(artifact)
    }

    /// Other archives of the charts that are, or were, fetched. What the user put there by hand stays.
    fn outdated<'m>(&self, known: impl Iterator<Item = &'m Map>, resolved: &Resolved) -> Vec<PathBuf> {
        let names: Vec<String> =
            known.filter(|one| !text(one, "repository").is_empty()).map(|one| text(one, "name")).collect();
        let is_outdated = |file: &String| {
            names.iter().any(|name| super::pack::is_archive_of(name, file))
                && !resolved.files.contains_key(&format!("charts/{file}"))
        };
        let folder = self.folder.join("charts");
        let files = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        files.filter(is_outdated).map(|file| folder.join(file)).collect()
    }
}

fn entries(root: &Node) -> Vec<Map> {
    let list = root.get("dependencies").and_then(|list| list.as_list()).unwrap_or_default();
    list.iter().filter_map(|entry| entry.as_map().cloned()).collect()
}

fn text(fields: &Map, key: &str) -> String {
    fields
        .get(key)
        .filter(|node| !node.is_null())
        .and_then(|node| yaml::key_text(node))
        .unwrap_or_default()
        .into()
}

/// Helm's digest: of both lists as Go writes them in JSON, which leaves out each empty field but `repository`.
fn digest(declared: &[Map], locked: &[Map]) -> String {
    let entry = |fields: &Map| {
        let field = |key: &&str| match (*key, fields.get(key)) {
            ("name" | "repository", _) => {
                Some(format!("\"{key}\":{}", json::to_go_string(&text(fields, key).into())))
            }
            ("version", _) if text(fields, key).is_empty() => None,
            (_, value) => Some(format!("\"{key}\":{}", json::to_go_string(value?))),
        };
        format!("{{{}}}", HASHED_FIELDS.iter().filter_map(field).collect::<Vec<_>>().join(","))
    };
    let [declared, locked] =
        [declared, locked].map(|list| list.iter().map(entry).collect::<Vec<_>>().join(","));
    Digest::of(format!("[[{declared}],[{locked}]]")).to_string()
}
