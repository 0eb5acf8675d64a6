//! A bundle on disk: a gzipped tar whose bytes depend on nothing but its contents.

use std::collections::BTreeMap;
use std::io::Read;

use cuechart_data::limits::UNPACKED_SIZE;
use cuechart_data::{Code, Diagnostic, Node, json, yaml};
use flate2::Compression;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Assumptions, Bundle, Hole, Hook, HookObject, Object, hex};

/// The newest version of the format. Version 1 is the same without holes, and is written where it will do.
const FORMAT_VERSION: i64 = 2;

const INDEX: &str = "bundle.json";
const SUMS: &str = "SHA256SUMS";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Index {
    format_version: i64,
    release: Release,
    source: Source,
    assumptions: Assumptions,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    holes: Vec<Hole>,
    crds: Vec<Entry>,
    stages: Vec<Vec<Entry>>,
    hooks: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Release {
    name: String,
    namespace: String,
    version: String,
}

#[derive(Serialize, Deserialize)]
struct Source {
    digest: String,
    metadata: Node,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    object: String,
    file: String,
    source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hook: Option<Hook>,
}

fn sums<'f>(files: impl Iterator<Item = (&'f String, &'f String)>) -> String {
    let sorted: BTreeMap<_, _> = files.collect();
    sorted.into_iter().map(|(path, text)| format!("{}  {path}\n", hex(&Sha256::digest(text)))).collect()
}

impl Bundle {
    /// The archive.
    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let mut objects = Vec::new();
        let mut entry = |object: &Object, hook: Option<&Hook>| {
            let file = format!("objects/{:04}.yaml", objects.len() + 1);
            objects.push((file.clone(), format!("{}\n", object.text)));
            Entry { object: object.to_string(), file, source: object.source.to_string(), hook: hook.cloned() }
        };
        let version = self.metadata.str_in(&["version"]).unwrap_or("").into();
        let index = Index {
            format_version: if self.holes.is_empty() { 1 } else { FORMAT_VERSION },
            holes: self.holes.clone(),
            release: Release { name: self.name.clone(), namespace: self.namespace.clone(), version },
            source: Source { digest: self.source_digest.clone(), metadata: self.metadata.clone() },
            assumptions: self.assumptions.clone(),
            crds: self.crds.iter().map(|object| entry(object, None)).collect(),
            stages: self
                .stages
                .iter()
                .map(|stage| stage.iter().map(|object| entry(object, None)).collect())
                .collect(),
            hooks: self.hooks.iter().map(|hook| entry(&hook.object, Some(&hook.hook))).collect(),
        };
        let pretty = |node: &Node| {
            json::write(node, json::Format { sort_keys: true, escape_html: false, indent: "  " }) + "\n"
        };
        let mut files = vec![
            (INDEX.to_owned(), serde_json::to_string_pretty(&index)? + "\n"),
            ("defaults.json".into(), pretty(&self.defaults)),
            ("values.json".into(), pretty(&self.values)),
            ("sensitive.json".into(), serde_json::to_string_pretty(&self.sensitive)? + "\n"),
            ("NOTES.txt".into(), self.notes.clone()),
        ];
        files.append(&mut objects);
        files.push((SUMS.into(), sums(files.iter().map(|(path, text)| (path, text)))));
        pack(&files)
    }

    /// Whether `bytes` start as a bundle of any version does.
    pub fn is_archive(bytes: impl Read) -> bool {
        let mut start = [0; INDEX.len()];
        flate2::read::GzDecoder::new(bytes).read_exact(&mut start).is_ok() && start == INDEX.as_bytes()
    }

    /// Reads and verifies an archive, which messages call `name`.
    pub fn read(name: &str, bytes: impl Read) -> Result<Bundle, Diagnostic> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Diagnostic::error(Code::InvalidBundle, format!("{name} is damaged, or is not a bundle: {cause}"))
                .with_help("make it again with `cuechart bundle`")
        };
        let unpacked = inflate(bytes).map_err(|error| damaged(&error))?;
        UNPACKED_SIZE.check(unpacked.len(), &format!("{name} unpacks to too much"))?;
        let mut files = unpack(&unpacked).map_err(|error| damaged(&error))?;
        let recorded_sums = files.remove(SUMS);
        let file = |path: &str| files.get(path).ok_or_else(|| damaged(&format!("it has no {path}")));
        let data = |path: &str| {
            json::parse(file(path)?).map_err(|error| match error.code {
                Code::Limit => error,
                _ => damaged(&format!("{path}: {error}")),
            })
        };
        if let Some(version) = data(INDEX)?.get("formatVersion").and_then(|version| version.as_i64())
            && !(1..=FORMAT_VERSION).contains(&version)
        {
            let message = format!(
                "{name} has format version {version}, and this cuechart reads up to version {FORMAT_VERSION}"
            );
            return Err(Diagnostic::error(Code::InvalidBundle, message)
                .with_help("apply it with the cuechart that made it"));
        }
        if recorded_sums != Some(sums(files.iter())) {
            return Err(damaged(&format!("its files do not match its {SUMS}")));
        }
        let index: Index =
            serde_json::from_str(file(INDEX)?).map_err(|error| damaged(&format!("{INDEX}: {error}")))?;
        let object = |entry: &Entry| {
            let mut text = file(&entry.file)?.clone();
            let node =
                yaml::parse_text(&text).map_err(|error| damaged(&format!("{}: {error}", entry.file)))?;
            text.pop();
            let object = Object { source: entry.source.as_str().into(), text, node };
            object.check().map(|()| object).map_err(|error| damaged(&error))
        };
        let objects =
            |entries: &Vec<Entry>| entries.iter().map(object).collect::<Result<Vec<_>, Diagnostic>>();
        let hook = |entry: &Entry| {
            let hook =
                entry.hook.clone().ok_or_else(|| damaged(&format!("{} has no events", entry.object)))?;
            Ok(HookObject { object: object(entry)?, hook })
        };
        Ok(Bundle {
            defaults: data("defaults.json")?,
            values: data("values.json")?,
            sensitive: serde_json::from_str(file("sensitive.json")?)
                .map_err(|_| damaged(&"sensitive.json is not a list of texts"))?,
            notes: file("NOTES.txt")?.clone(),
            crds: objects(&index.crds)?,
            stages: index.stages.iter().map(objects).collect::<Result<_, _>>()?,
            hooks: index.hooks.iter().map(hook).collect::<Result<_, Diagnostic>>()?,
            name: index.release.name,
            namespace: index.release.namespace,
            metadata: index.source.metadata,
            source_digest: index.source.digest,
            assumptions: index.assumptions,
            holes: index.holes,
        })
    }
}

fn pack(files: &[(String, String)]) -> std::io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Compression::default()));
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o600);
        header.set_mtime(0);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, text.as_bytes())?;
    }
    archive.into_inner()?.finish()
}

/// One byte more than is allowed, if there is that much. Reading to the end is what checks gzip's own checksum.
fn inflate(bytes: impl Read) -> std::io::Result<Vec<u8>> {
    let mut unpacked = Vec::new();
    flate2::read::GzDecoder::new(bytes).take(UNPACKED_SIZE.get() as u64 + 1).read_to_end(&mut unpacked)?;
    Ok(unpacked)
}

fn unpack(unpacked: &[u8]) -> std::io::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(unpacked).entries()? {
        let entry = entry.map_err(|_| std::io::Error::other("it is not a tar archive"))?;
        if entry.header().entry_type().is_file() {
            files.insert(
                String::from_utf8_lossy(&entry.path_bytes()).into_owned(),
                std::io::read_to_string(entry)?,
            );
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Bundle {
        let object = |text: &str| Object {
            source: "c/templates/a.yaml".into(),
            text: text.into(),
            node: yaml::parse_text(text).unwrap(),
        };
        let mut bundle =
            Bundle { name: "r".into(), values: json::parse(r#"{"a": 1}"#).unwrap(), ..Bundle::default() };
        let objects = [
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: late, annotations: {cuechart.dev/after: Service/s}}}",
            "{apiVersion: v1, kind: Service, metadata: {name: s}}",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: early}}",
            "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test, helm.sh/hook-weight: '2'}}}",
            "{apiVersion: v1, kind: Pod, metadata: {name: b, annotations: {helm.sh/hook: test}}}",
        ];
        assert_eq!(bundle.arrange(Vec::new(), objects.map(object).into()), Ok(Vec::new()));
        bundle
    }

    fn repacked(edit: impl Fn(&mut String)) -> Diagnostic {
        let mut files: Vec<_> =
            unpack(&inflate(&sample().to_bytes().unwrap()[..]).unwrap()).unwrap().into_iter().collect();
        files.iter_mut().for_each(|(_, text)| edit(text));
        Bundle::read("b", &pack(&files).unwrap()[..]).unwrap_err()
    }

    #[test]
    fn keeps_everything_in_order() {
        let read = Bundle::read("b", &sample().to_bytes().unwrap()[..]).unwrap();
        assert_eq!(read, sample());
        assert_eq!(read.objects().map(Object::name).collect::<Vec<_>>(), ["early", "s", "late"]);
        assert_eq!(read.hooks.iter().map(|hook| hook.object.name()).collect::<Vec<_>>(), ["b", "a"]);
    }

    #[test]
    fn no_damage_goes_unnoticed() {
        let bytes = sample().to_bytes().unwrap();
        for at in 0..bytes.len() {
            assert!(Bundle::read("b", &bytes[..at]).is_err(), "cut at {at}");
            let mut flipped = bytes.clone();
            flipped[at] ^= 0x10;
            assert!(Bundle::read("b", &flipped[..]).map_or(true, |read| read == sample()), "flipped at {at}");
        }
    }

    #[test]
    fn refuses_an_edit_and_a_newer_format() {
        assert!(repacked(|text| *text = text.replace("early", "other")).message.contains("do not match"));
        assert!(
            repacked(|text| *text = text.replace("Version\": 1", "Version\": 3"))
                .message
                .contains("format version 3")
        );
    }
}
