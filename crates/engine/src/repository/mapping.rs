//! How a plain file of values names its source: in a comment on its first line, or through `.cuechart.yaml`.

use std::path::{Path, PathBuf};

use cuechart_data::{Code, Diagnostic, Entry, Map, Node, SourceFile, Span, nearest, yaml};
use cuechart_helm::{Glob, KubeVersion};

use super::loader::Origin;
use super::release::Release;
use super::{Repository, items, text};

/// The file at a repository's root that maps files of values to their sources.
pub const MAPPING_FILE: &str = ".cuechart.yaml";

const SETTINGS: [&str; 6] = ["source", "version", "repo", "name", "namespace", "base"];

#[derive(Default)]
pub struct Mapping {
    pub kube_version: Option<KubeVersion>,
    targets: Vec<(Glob, Target)>,
    /// The starts of addresses, each with what replaces it.
    mirrors: Vec<(String, String)>,
}

/// The source of a file of values.
#[derive(Clone)]
pub struct Target {
    /// A map of [`SETTINGS`].
    settings: Node,
    /// Where its paths start.
    folder: PathBuf,
}

fn invalid(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::InvalidMapping, message).at(span)
}

/// Refuses what is no map, or has other keys than the `known`.
fn check_keys(node: &Node, known: &[&str]) -> Result<(), Diagnostic> {
    let map = node
        .as_map()
        .ok_or_else(|| invalid(format!("expected a map, found a {}", node.kind_name()), node.span))?;
    let Some(entry) = map.entries().iter().find(|entry| !known.contains(&entry.key.as_str())) else {
        return Ok(());
    };
    let help = nearest(&entry.key, known.iter().copied())
        .map_or(format!("there are {}", known.join(", ")), |near| format!("did you mean `{near}`?"));
    Err(invalid(format!("there is no setting `{}`", entry.key), entry.key_span).with_help(help))
}

impl Mapping {
    pub fn read(file: &SourceFile, root: &Path) -> Result<Mapping, Diagnostic> {
        let (top, mut mapping) = (yaml::parse(file)?, Mapping::default());
        if top.is_null() {
            return Ok(mapping);
        }
        check_keys(&top, &["kubeVersion", "values", "mirrors"])?;
        if let Some(version) = top.get("kubeVersion") {
            let text =
                version.as_str().ok_or_else(|| invalid("write the version in quotes", version.span))?;
            mapping.kube_version = Some(text.parse().map_err(|error: Diagnostic| error.at(version.span))?);
        }
        if let Some(values) =
            top.get("values").filter(|values| !values.is_null() && values.as_list().is_none())
        {
            return Err(invalid("`values` must be a list", values.span));
        }
        for entry in items(&top, &["values"]) {
            check_keys(entry, &[&SETTINGS[..], &["files"]].concat())?;
            let pattern =
                text(entry, &["files"]).and_then(Glob::new).filter(|_| text(entry, &["source"]).is_some());
            let pattern = pattern
                .ok_or_else(|| invalid("an entry needs a pattern of `files`, and a `source`", entry.span))?;
            mapping.targets.push((pattern, Target { settings: entry.clone(), folder: root.to_owned() }));
        }
        if let Some(mirrors) = top.get("mirrors").filter(|mirrors| !mirrors.is_null()) {
            let wrong = |span: Span| invalid("`mirrors` maps addresses to addresses or folders", span);
            for (start, mirror) in mirrors.as_map().ok_or_else(|| wrong(mirrors.span))?.iter() {
                mapping
                    .mirrors
                    .push((start.to_string(), mirror.as_str().ok_or_else(|| wrong(mirror.span))?.to_owned()));
            }
        }
        Ok(mapping)
    }

    /// The first entry for a path from the root.
    pub fn target_of(&self, path: &Path) -> Option<&Target> {
        let path = path.to_string_lossy().replace('\\', "/");
        self.targets.iter().find(|(pattern, _)| pattern.matches(&path)).map(|(_, target)| target)
    }

    /// The address with the longest start that has a mirror replaced. A folder has only one version.
    pub fn mirrored(&self, address: &str) -> Option<String> {
        let fits = self
            .mirrors
            .iter()
            .filter_map(|(start, mirror)| Some((address.strip_prefix(start.as_str())?, mirror)));
        let (rest, mirror) = fits.min_by_key(|(rest, _)| rest.len())?;
        let rest = if mirror.contains("://") { rest } else { rest.split([':', '@']).next().unwrap_or(rest) };
        Some(format!("{mirror}{rest}"))
    }
}

impl Target {
    /// Reads a first line such as `# cuechart: ../shop version=^1 base=common.yaml`.
    pub fn of_comment(file: &SourceFile, folder: &Path) -> Result<Option<Target>, Diagnostic> {
        let line = file.text.lines().next().unwrap_or("");
        let Some(words) = line.strip_prefix('#').and_then(|rest| rest.trim_start().strip_prefix("cuechart:"))
        else {
            return Ok(None);
        };
        let (span, mut settings) = (Span::new(file.id, 0, line.len()), Map::new());
        for word in words.split_whitespace() {
            let (key, value) = word.split_once('=').unwrap_or(("source", word));
            if settings
                .insert_entry(Entry { key: key.into(), key_span: span, node: Node { span, ..value.into() } })
                .is_some()
            {
                return Err(invalid(format!("`{key}` is given twice"), span));
            }
        }
        let settings = Node::new(settings, span);
        check_keys(&settings, &SETTINGS)?;
        text(&settings, &["source"]).ok_or_else(|| invalid("this comment names no source", span))?;
        Ok(Some(Target { settings, folder: folder.to_owned() }))
    }

    /// The release that has the values of the file at the canonical `path`.
    pub fn release(&self, repository: &Repository, path: &Path) -> Result<Release, Diagnostic> {
        let setting = |key: &str| text(&self.settings, &[key]);
        let span = self.settings.get("source").map_or(self.settings.span, |source| source.span);
        let existing = |name: &str| {
            self.folder
                .join(name)
                .canonicalize()
                .map_err(|_| Diagnostic::error(Code::Io, format!("there is no {name}")).at(span))
        };
        let version = self.settings.get("version").and_then(|node| yaml::key_text(node)).unwrap_or_default();
        let origin = match (setting("source").unwrap_or(""), setting("repo")) {
            (name, Some(place)) => Origin::published(repository, place, Some(name), &version, span)?,
            (source, None) => match existing(source) {
                Ok(folder) => Origin::local(repository, folder),
                Err(absent) if source.starts_with(['.', '/']) || !source.contains('/') => return Err(absent),
                Err(_) => Origin::published(repository, source, None, &version, span)?,
            },
        };
        let mut release = Release::new(setting("name"), setting("namespace"), origin, span);
        let listed = items(&self.settings, &["base"]).iter().filter_map(|name| name.as_str());
        for name in setting("base").into_iter().flat_map(|names| names.split(',')).chain(listed) {
            let file = existing(name)?;
            if file != path {
                release.add_file(file.clone(), repository.shown(&file));
            }
        }
        release.add_file(path.to_owned(), repository.shown(path));
        Ok(release)
    }
}
