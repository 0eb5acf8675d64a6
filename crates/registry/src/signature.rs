//! cosign's signatures in a registry. Under the tag `sha256-DIGEST.sig`, each layer is a claim that
//! names the digest, and an annotation of the layer holds the claim's signature.

use cuechart_data::{Code, Diagnostic};
use serde_json::{Value, json};

use crate::keys::wrong_signature;
use crate::oci::{Descriptor, Manifest, OciRepository, optional};
use crate::{Digest, PrivateKey, PublicKey, Result};

const CLAIM: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const CLAIM_TYPE: &str = "cosign container image signature";
const ANNOTATION: &str = "dev.cosignproject.cosign/signature";

fn tag(digest: &Digest) -> String {
    format!("sha256-{}.sig", digest.hex())
}

/// Adds a signature to those that the manifest `digest` has, unless one of them is this key's.
pub(crate) fn sign(repository: &OciRepository<'_>, digest: &Digest, key: &PrivateKey) -> Result<()> {
    let earlier = optional(repository.tagged(&tag(digest)))?;
    let mut layers = earlier.map(|(_, manifest)| manifest.layers).unwrap_or_default();
    if is_signed(repository, &layers, digest, &key.public())? {
        return Ok(());
    }
    let identity = format!("{}/{}", repository.reference.host, repository.reference.path);
    let claim = json!({
        "critical": {
            "identity": {"docker-reference": identity},
            "image": {"docker-manifest-digest": digest},
            "type": CLAIM_TYPE,
        },
        "optional": null,
    })
    .to_string();
    let mut layer = repository.put_blob(CLAIM, claim.as_bytes())?;
    layer.annotations.insert(ANNOTATION.into(), key.sign(claim.as_bytes())?);
    layers.push(layer);
    let digests: Vec<&Digest> = layers.iter().map(|layer| &layer.digest).collect();
    let config = json!({"architecture": "", "os": "", "config": {}, "rootfs": {"type": "layers", "diff_ids": digests}});
    let config =
        repository.put_blob("application/vnd.oci.image.config.v1+json", config.to_string().as_bytes())?;
    repository.put_manifest(&tag(digest), &Manifest::new(config, layers)).map(drop)
}

pub(crate) fn verify(
    repository: &OciRepository<'_>,
    name: &str,
    digest: &Digest,
    key: &PublicKey,
) -> Result<()> {
    let Some((signatures, manifest)) = optional(repository.tagged(&tag(digest)))? else {
        return Err(Diagnostic::error(Code::Unsigned, format!("{name} has no signature")).with_help(
            "sign it with `cuechart push --sign`, or with `cosign sign --new-bundle-format=false`",
        ));
    };
    if !is_signed(repository, &manifest.layers, digest, key)? {
        return Err(wrong_signature(name));
    }
    repository.remember(&tag(digest), &signatures)
}

fn is_signed(
    repository: &OciRepository<'_>,
    layers: &[Descriptor],
    digest: &Digest,
    key: &PublicKey,
) -> Result<bool> {
    for layer in layers.iter().filter(|layer| layer.media_type == CLAIM) {
        let bytes = repository.blob(&format!("the signature of {}", repository.reference), layer, false)?;
        let claim: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        // A true signature proves nothing if it was copied from another artifact.
        if claim["critical"]["image"]["docker-manifest-digest"] == json!(digest)
            && claim["critical"]["type"] == CLAIM_TYPE
            && layer
                .annotations
                .get(ANNOTATION)
                .is_some_and(|signature| key.has_signed(&bytes, signature.as_bytes()))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
