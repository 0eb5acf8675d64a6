//! What a release is called for Flux.
//!
//! Flux deletes all that a `Kustomization` applied when that goes, so a release must keep the one that it has.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use cuechart_bundle::{Bundle, Object};
use cuechart_data::limits::UNPACKED_SIZE;
use cuechart_data::{Code, Diagnostic, Node, SourceMap, yaml};

use super::OBJECTS;
use crate::stack::{Release, Stack};

/// An object's group, kind, namespace and name.
type Identity = [String; 4];

fn identity(object: &Object) -> Identity {
    [object.group(), object.kind(), object.namespace(""), object.name()].map(String::from)
}

/// The artifact that a push replaces: the objects that each of its `Kustomization`s applies, by its name.
#[derive(Debug, Default)]
pub struct Earlier(BTreeMap<String, BTreeSet<Identity>>);

impl Earlier {
    /// Reads an artifact, which messages call `name`.
    pub fn read(name: &str, packed: &[u8]) -> Result<Earlier, Diagnostic> {
        let texts = manifests(packed).map_err(|error| Diagnostic::io("unpack", name.as_ref(), &error))?;
        let objects = |path: &str| -> Result<Vec<Object>, Diagnostic> {
            let text = texts.get(path).map_or("", String::as_str);
            let nodes = yaml::parse_all(&SourceMap::new().add(path, text)).map_err(|error| {
                Diagnostic::io("read", format!("{path} of {name}").as_ref(), &error.message)
            })?;
            Ok(nodes.into_iter().map(|node: Node| Object::from_node(path.into(), node)).collect())
        };
        let mut earlier = Earlier::default();
        for top in objects(OBJECTS)?.iter().filter(|top| top.kind() == "Kustomization") {
            let folder = top.node.str_in(&["spec", "path"]).unwrap_or("").trim_start_matches("./");
            let applied = objects(&format!("{folder}/{OBJECTS}"))?.iter().map(identity).collect();
            earlier.0.insert(top.name().into(), applied);
        }
        Ok(earlier)
    }

    /// Refuses to drop a `Kustomization` while adding another, which is how a renamed release looks.
    pub(super) fn check_not_renamed(&self, names: &[String]) -> Result<(), Diagnostic> {
        let gone: Vec<&str> =
            self.0.keys().filter(|name| !names.contains(name)).map(String::as_str).collect();
        let new: Vec<&str> =
            names.iter().filter(|name| !self.0.contains_key(*name)).map(String::as_str).collect();
        if gone.is_empty() || new.is_empty() {
            return Ok(());
        }
        let message = format!(
            "Flux would delete the objects of {}, and create those of {}",
            gone.join(", "),
            new.join(", ")
        );
        Err(Diagnostic::error(Code::WouldPrune, message)
            .with_help("if you renamed a key, give the release its old `name`; or pass --prune"))
    }
}

/// The text of each file of objects, by its path.
fn manifests(packed: &[u8]) -> std::io::Result<BTreeMap<String, String>> {
    let unpacked = flate2::read::GzDecoder::new(packed).take(2 * UNPACKED_SIZE.get() as u64);
    let mut texts = BTreeMap::new();
    for entry in tar::Archive::new(unpacked).entries()? {
        let entry = entry?;
        let path = entry.path()?.to_string_lossy().into_owned();
        if path.ends_with(OBJECTS) {
            texts.insert(path, std::io::read_to_string(entry)?);
        }
    }
    Ok(texts)
}

/// What follows the stack's name in that of each release's `Kustomization`. A release keeps the one that
/// applies its objects now. Any other goes by its name in the cluster, and never by its key.
pub(super) fn choose(stack: &Stack, bundles: &[Bundle], earlier: &Earlier) -> Vec<String> {
    let prefix = format!("{}-", stack.name);
    let mut claims = Vec::new();
    for (position, (release, bundle)) in stack.releases.iter().zip(bundles).enumerate() {
        let own: BTreeSet<Identity> = bundle.crds.iter().chain(bundle.objects()).map(identity).collect();
        for (name, applied) in &earlier.0 {
            let shared = applied.intersection(&own).count();
            if let Some(name) = name.strip_prefix(&prefix).filter(|_| shared > 0) {
                claims.push((name != release.name, Reverse(shared), position, name));
            }
        }
    }
    claims.sort();
    let (mut kept, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (.., position, name) in claims {
        if !kept.contains_key(&position) && taken.insert(name.to_owned()) {
            kept.insert(position, name.to_owned());
        }
    }
    let name_of = |(position, release): (usize, &Release)| {
        kept.remove(&position).unwrap_or_else(|| {
            let is_unique = stack.releases.iter().filter(|other| other.name == release.name).count() == 1;
            let full = format!("{}-{}", release.namespace, release.name);
            let mut choices = (is_unique.then(|| release.name.clone()).into_iter())
                .chain([full.clone()])
                .chain((2usize..).map(|number| format!("{full}-{number}")));
            choices.find(|name| taken.insert(name.clone())).unwrap_or_default()
        })
    };
    stack.releases.iter().enumerate().map(name_of).collect()
}
