//! `index.yaml`: reading one down to what is needed, and writing one.

use std::collections::BTreeMap;

use cuechart_data::semver::Version;
use cuechart_data::{Code, Diagnostic, Map, Node, SourceMap, json, yaml};
use serde::{Deserialize, Serialize};

use crate::versions::sort_newest_first;
use crate::{Digest, Result};

/// What a repository offers: for each name its versions, the newest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index(pub BTreeMap<String, Vec<Entry>>);

/// One published version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The version.
    pub version: String,
    /// The version of what it installs; may be empty.
    pub app_version: String,
    /// What it is for; may be empty.
    pub description: String,
    /// Further words to find it by.
    pub keywords: Vec<String>,
    /// Where its archive is, perhaps relative to the repository.
    pub url: String,
    /// The archive's digest, if the index has it.
    pub digest: Option<Digest>,
}

fn parse(name: &str, bytes: Vec<u8>) -> Result<Node> {
    let sources = SourceMap::new();
    let file = sources.add_bytes(name, bytes)?;
    let parsed = match file.text.starts_with("{\"") {
        true => json::parse(&file.text),
        false => yaml::parse(&file),
    };
    let invalid = |cause: &str| {
        Diagnostic::error(Code::InvalidIndex, format!("{name} is not a repository's index: {cause}"))
    };
    let root = parsed.map_err(|error| invalid(&error.summary(&sources)))?;
    if root.get("apiVersion").is_none() { Err(invalid("it has no apiVersion")) } else { Ok(root) }
}

fn listed(root: &Node) -> impl Iterator<Item = (String, &[Node])> {
    let entries = root.get("entries").and_then(|entries| entries.as_map()).into_iter().flat_map(Map::iter);
    entries.map(|(name, versions)| (name.to_string(), versions.as_list().unwrap_or_default()))
}

fn text(node: Option<&Node>) -> String {
    node.filter(|node| !node.is_null()).and_then(|node| yaml::key_text(node)).unwrap_or_default().into()
}

impl Index {
    /// Reads YAML or JSON. As in Helm, an entry without a version or an address is passed over.
    pub(crate) fn parse(name: &str, bytes: Vec<u8>) -> Result<Index> {
        let entry = |node: &Node| {
            let list = |key| node.get(key).and_then(|list| list.as_list()).unwrap_or_default();
            let digest = text(node.get("digest"));
            Some(Entry {
                version: Some(text(node.get("version")))
                    .filter(|version| Version::parse(version).is_some())?,
                app_version: text(node.get("appVersion")),
                description: text(node.get("description")),
                keywords: list("keywords").iter().map(|word| text(Some(word))).collect(),
                url: list("urls").first()?.as_str()?.into(),
                digest: Digest::from_hex(digest.trim_start_matches("sha256:")),
            })
        };
        let root = parse(name, bytes)?;
        let mut index = Index::default();
        for (name, versions) in listed(&root) {
            let mut entries: Vec<Entry> = versions.iter().filter_map(entry).collect();
            sort_newest_first(&mut entries, |entry| &entry.version);
            index.0.insert(name, entries);
        }
        Ok(index)
    }
}

/// An `index.yaml` that is being written. It keeps every field of the entries that it has read.
#[derive(Debug, Default)]
pub struct IndexFile(BTreeMap<String, Vec<Node>>);

impl IndexFile {
    /// Starts from an existing index.
    pub fn parse(name: &str, bytes: Vec<u8>) -> Result<IndexFile> {
        Ok(IndexFile(
            listed(&parse(name, bytes)?).map(|(name, versions)| (name, versions.to_vec())).collect(),
        ))
    }

    /// Lists the archive at `path` below `base`, in place of any other of its name and version.
    pub fn add(&mut self, metadata: &Node, base: Option<&str>, path: &str, archive: &[u8]) {
        let digest = Digest::of(archive);
        let versions = self.0.entry(text(metadata.get("name"))).or_default();
        let earlier = versions.extract_if(.., |one| one.get("version") == metadata.get("version")).last();
        let unchanged = earlier.filter(|one| one.str_in(&["digest"]) == Some(digest.hex()));
        let path = path.replace('%', "%25").replace(' ', "%20").replace('#', "%23").replace('?', "%3F");
        let url = base.map_or(path.clone(), |base| format!("{}/{path}", base.trim_end_matches('/')));
        let mut fields = metadata.as_map().cloned().unwrap_or_default();
        fields.insert("created", unchanged.and_then(|one| one.get("created").cloned()).unwrap_or_else(now));
        fields.insert("digest", digest.hex());
        fields.insert("urls", vec![Node::from(url)]);
        versions.push(fields.into());
    }

    /// The file's text.
    pub fn into_yaml(self) -> String {
        let sorted = |(name, mut versions): (String, Vec<Node>)| {
            sort_newest_first(&mut versions, |one| one.str_in(&["version"]).unwrap_or(""));
            (name, versions)
        };
        let entries: Map = self.0.into_iter().map(sorted).collect();
        let root =
            Map::from_iter([("apiVersion", "v1".into()), ("entries", entries.into()), ("generated", now())]);
        yaml::to_helm_string(&root.into())
    }
}

fn now() -> Node {
    jiff::Timestamp::now().to_string().into()
}
