//! Charts, packages, bundles and Flux's artifacts in a registry: one layer each, told apart by media type.

use std::collections::HashSet;
use std::fmt;

use cuechart_data::{Code, Diagnostic, Node, json};

use crate::oci::{Descriptor, Manifest, OciRepository, optional};
use crate::versions::versions_among;
use crate::{
    Client, Digest, Fetched, PrivateKey, PublicKey, Reference, Result, Wanted, provenance, signature,
};

/// What Helm called a chart's layer before 3.7.
const OLD_CHART_LAYER: &str = "application/tar+gzip";
const TITLE: &str = "org.opencontainers.image.title";
/// How many manifests are read below one index.
const MOST_LISTED: usize = 100;

/// What an artifact holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A Helm chart.
    Chart,
    /// A CUE package.
    Package,
    /// A sealed release.
    Bundle,
    /// Manifests for Flux.
    Flux,
}

impl Kind {
    const ALL: [Kind; 4] = [Kind::Chart, Kind::Package, Kind::Bundle, Kind::Flux];

    /// The media types of the configuration and of the layer.
    fn media_types(self) -> [&'static str; 2] {
        match self {
            Kind::Chart => [
                "application/vnd.cncf.helm.config.v1+json",
                "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
            ],
            Kind::Package => [
                "application/vnd.cuechart.package.config.v1+json",
                "application/vnd.cuechart.package.content.v1.tar+gzip",
            ],
            Kind::Bundle => [
                "application/vnd.cuechart.bundle.config.v1+json",
                "application/vnd.cuechart.bundle.content.v1.tar+gzip",
            ],
            Kind::Flux => {
                ["application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip"]
            }
        }
    }

    fn of(manifest: &Manifest) -> Option<(Kind, &Descriptor)> {
        manifest.layers.iter().find_map(|layer| {
            let kind = Kind::ALL.into_iter().find(|kind| kind.media_types()[1] == layer.media_type);
            Some((kind.or((layer.media_type == OLD_CHART_LAYER).then_some(Kind::Chart))?, layer))
        })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Chart => "chart",
            Kind::Package => "package",
            Kind::Bundle => "bundle",
            Kind::Flux => "Flux artifact",
        })
    }
}

/// Something to push.
#[derive(Debug)]
pub struct Artifact {
    /// What it is.
    pub kind: Kind,
    /// Its name, version and so on, in the form of `Chart.yaml`.
    pub metadata: Node,
    /// The name under which other clients save it.
    pub file_name: String,
    /// The archive.
    pub bytes: Vec<u8>,
}

/// What a push did.
#[derive(Debug)]
pub struct Pushed {
    /// The digest of the manifest.
    pub digest: Digest,
    /// What the tag pointed to before, if that was something else.
    pub replaced: Option<Digest>,
}

impl Client {
    /// Uploads an artifact to the tag of `target`. The same artifact always gets the same digest.
    pub fn push(&self, target: &Reference, artifact: &Artifact, key: Option<&PrivateKey>) -> Result<Pushed> {
        let (Some(tag), None) = (&target.tag, &target.digest) else {
            return Err(Diagnostic::error(
                Code::InvalidReference,
                format!("{target} must have a tag and no digest"),
            ));
        };
        let repository = self.repository(target, self.settings.plain_http)?;
        // Some registries deny that a repository exists until its first push, so no failure here is final.
        let earlier = repository.tagged(tag).ok();
        if earlier
            .as_ref()
            .is_some_and(|(_, manifest)| Kind::of(manifest).is_none_or(|(kind, _)| kind != artifact.kind))
        {
            let message = format!("{target} already holds something other than a {}", artifact.kind);
            return Err(Diagnostic::error(Code::TagInUse, message).with_help("push to another path or tag"));
        }
        let [config_type, layer_type] = artifact.kind.media_types();
        let config = repository.put_blob(config_type, json::to_go_string(&artifact.metadata).as_bytes())?;
        let mut layer = repository.put_blob(layer_type, &artifact.bytes)?;
        layer.annotations.insert(TITLE.into(), artifact.file_name.clone());
        let mut manifest = Manifest::new(config, vec![layer]);
        for (field, name) in
            [("name", "title"), ("version", "version"), ("description", "description"), ("home", "url")]
        {
            let text = artifact.metadata.str_in(&[field]);
            manifest
                .annotations
                .extend(text.map(|text| (format!("org.opencontainers.image.{name}"), text.into())));
        }
        let digest = repository.put_manifest(tag, &manifest)?;
        key.map_or(Ok(()), |key| signature::sign(&repository, &digest, key))?;
        Ok(Pushed {
            replaced: earlier.map(|(earlier, _)| earlier).filter(|earlier| *earlier != digest),
            digest,
        })
    }

    /// The signatures of what was pulled from a registry, as the contents of a `.sig` file; `None` if it has none.
    pub fn signatures(&self, reference: &Reference, pulled: &Fetched) -> Result<Option<String>> {
        let proof =
            signature::Proof::fetch(&self.repository(reference, self.settings.plain_http)?, &pulled.digest)?;
        Ok(proof.map(|proof| serde_json::json!(proof).to_string() + "\n"))
    }

    /// The archive of `kind` that a push to `target` would replace.
    pub fn replaced_by_push(&self, target: &Reference, kind: Kind) -> Result<Option<Vec<u8>>> {
        let repository = self.repository(target, self.settings.plain_http)?;
        // As for a push, a repository that is denied may only be new.
        let found = match target.tag.as_ref().map(|tag| repository.tagged(tag)) {
            Some(Err(error)) if [Code::NotFound, Code::Unauthorized].contains(&error.code) => None,
            other => other.transpose()?,
        };
        let layer =
            found.as_ref().and_then(|(_, manifest)| Kind::of(manifest)).filter(|(own, _)| *own == kind);
        layer.map(|(_, layer)| repository.blob(&target.to_string(), layer, true)).transpose()
    }

    pub(crate) fn pull(
        &self,
        reference: &Reference,
        wanted: &Wanted,
        key: Option<&PublicKey>,
    ) -> Result<Fetched> {
        let repository = self.repository(reference, self.settings.plain_http)?;
        let (tag, (digest, manifest)) = match (&reference.digest, &reference.tag) {
            (Some(digest), _) => (None, (digest.clone(), repository.manifest(digest)?)),
            (None, Some(tag)) => (Some(tag.clone()), repository.tagged(tag)?),
            (None, None) => choose(&repository, wanted).map(|(tag, found)| (Some(tag), found))?,
        };
        let name = Reference { tag: tag.clone().or(reference.tag.clone()), ..reference.clone() }.to_string();
        let proof = manifest.layers.iter().find(|layer| layer.media_type == provenance::LAYER).cloned();
        let layer = source_layer(&repository, &name, manifest)?;
        key.filter(|key| !key.is_keyring())
            .map_or(Ok(()), |key| signature::verify(&repository, &name, &digest, key))?;
        let (bytes, mut signature) = (repository.blob(&name, &layer, true)?, None);
        if let Some(key) = key.filter(|key| key.is_keyring()) {
            let proof = proof.map(|layer| repository.blob(&name, &layer, false)).transpose()?;
            key.check_file(&name, &bytes, proof.as_deref())?;
            signature = proof.map(|bytes| (key.extension(), bytes));
        }
        tag.map_or(Ok(()), |tag| repository.remember(&tag, &digest))?;
        Ok(Fetched { name, digest, bytes, signature })
    }
}

/// The layer that holds a chart, a package or a bundle: in `top` or, if that is an index, below it.
fn source_layer(repository: &OciRepository<'_>, name: &str, top: Manifest) -> Result<Descriptor> {
    let (mut pending, mut seen) = (vec![top], HashSet::new());
    // Each layer, and whether its manifest gives it the repository's name.
    let mut found: Vec<(Descriptor, bool)> = Vec::new();
    while let Some(manifest) = pending.pop() {
        if let Some((_, layer)) = Kind::of(&manifest).filter(|(kind, _)| *kind != Kind::Flux) {
            let title = manifest.annotations.get(TITLE).map(String::as_str);
            found.push((layer.clone(), title == repository.reference.path.rsplit('/').next()));
        }
        for listed in &manifest.manifests {
            if seen.len() >= MOST_LISTED {
                let message = format!("{name} lists more than {MOST_LISTED} manifests");
                return Err(Diagnostic::error(Code::TooLarge, message));
            }
            // A mirror may have copied only some of what an index lists.
            if seen.insert(listed.digest.to_string()) {
                pending.extend(optional(repository.manifest(&listed.digest))?);
            }
        }
    }
    if found.iter().any(|(_, is_named)| *is_named) {
        found.retain(|(_, is_named)| *is_named);
    }
    found.dedup_by(|(a, _), (b, _)| a.digest == b.digest);
    let refusal = |cause: &str| Diagnostic::error(Code::WrongArtifact, format!("{name} {cause}"));
    match &found[..] {
        [(layer, _)] => Ok(layer.clone()),
        [] => Err(refusal("is not a chart, a package or a bundle")),
        _ => Err(refusal("is an index of several sources").with_help("name one of them by its digest")),
    }
}

/// A version that is a tag needs no right to list the tags.
fn choose(repository: &OciRepository<'_>, wanted: &Wanted) -> Result<(String, (Digest, Manifest))> {
    let at = |version: &str| {
        let tag = version.replace('+', "_");
        repository.tagged(&tag).map(|found| (tag, found))
    };
    match wanted.as_tag().map(|version| optional(at(version))) {
        Some(Ok(Some(found))) => return Ok(found),
        // `1.2` is a range too, which the tags in the cache may meet.
        Some(Err(error)) if error.code != Code::Offline || wanted.exact().is_some() => return Err(error),
        _ => {}
    }
    let versions = versions_among(&repository.tags()?);
    at(&wanted.choose(&repository.reference.to_string(), versions, |one| one)?)
}
