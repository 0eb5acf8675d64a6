//! cosign's signatures in a registry. Each signs a claim that names a manifest's digest.
//!
//! In the form that is written here, the claims are the layers under the tag `sha256-DIGEST.sig`, and an annotation of
//! each holds its signature. cosign 3 by default puts both into a Sigstore bundle, which refers to the manifest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::{Code, Diagnostic};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::keys::wrong_signature;
use crate::oci::{Descriptor, Manifest, OciRepository, optional};
use crate::{Digest, PrivateKey, PublicKey, Result};

const CLAIM: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const CLAIM_TYPE: &str = "cosign container image signature";
const ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const STATEMENT: &str = "application/vnd.in-toto+json";
/// Tells a signature from an attestation, which is a statement too.
const STATEMENT_TYPE: &str = "https://sigstore.dev/cosign/sign/v1";

/// A signed text about a manifest.
#[derive(Serialize, Deserialize)]
struct Claim {
    text: String,
    /// Whether the text is an in-toto statement, which is signed inside an envelope.
    is_statement: bool,
    signature: String,
}

impl Claim {
    /// A true signature proves nothing if it was copied from another artifact.
    fn vouches_for(&self, digest: &Digest, key: &PublicKey) -> bool {
        let (text, data) = (&self.text, serde_json::from_str::<Value>(&self.text).unwrap_or_default());
        let (is_about_it, message) = if self.is_statement {
            let names_it = |subject: &Value| subject["digest"]["sha256"] == digest.hex();
            (
                data["predicateType"] == STATEMENT_TYPE
                    && data["subject"].as_array().is_some_and(|all| all.iter().any(names_it)),
                format!("DSSEv1 {} {STATEMENT} {} {text}", STATEMENT.len(), text.len()),
            )
        } else {
            (
                data["critical"]["image"]["docker-manifest-digest"] == json!(digest)
                    && data["critical"]["type"] == CLAIM_TYPE,
                text.clone(),
            )
        };
        is_about_it && key.has_signed(message.as_bytes(), self.signature.as_bytes())
    }
}

/// All that leads from a key to an archive, for checking it where there is no registry.
#[derive(Serialize, Deserialize)]
pub(crate) struct Proof {
    /// As the registry has it, since its digest is what was signed.
    manifest: String,
    claims: Vec<Claim>,
}

impl Proof {
    /// `None` if nobody has signed the manifest `digest`.
    pub fn fetch(repository: &OciRepository<'_>, digest: &Digest) -> Result<Option<Proof>> {
        let tagged = optional(repository.tagged(&tag(digest)))?.map(|(_, manifest)| manifest.layers);
        let mut claims = plain_claims(repository, &tagged.unwrap_or_default())?;
        claims.extend(bundled_claims(repository, digest)?);
        let manifest = String::from_utf8_lossy(&repository.manifest_bytes(digest)?).into_owned();
        Ok((!claims.is_empty()).then_some(Proof { manifest, claims }))
    }

    pub fn vouches_for(&self, archive: &[u8], key: &PublicKey) -> bool {
        let manifest: Manifest = serde_json::from_str(&self.manifest).unwrap_or_default();
        let (digest, own) = (Digest::of(&self.manifest), Digest::of(archive));
        manifest.layers.iter().any(|layer| layer.digest == own)
            && self.claims.iter().any(|claim| claim.vouches_for(&digest, key))
    }
}

fn tag(digest: &Digest) -> String {
    format!("sha256-{}.sig", digest.hex())
}

/// Adds a signature to those that the manifest `digest` has, unless one of them is this key's.
pub(crate) fn sign(repository: &OciRepository<'_>, digest: &Digest, key: &PrivateKey) -> Result<()> {
    let earlier = optional(repository.tagged(&tag(digest)))?;
    let mut layers = earlier.map(|(_, manifest)| manifest.layers).unwrap_or_default();
    if plain_claims(repository, &layers)?.iter().any(|claim| claim.vouches_for(digest, &key.public())) {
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
    let holds = |claims: &[Claim]| claims.iter().any(|claim| claim.vouches_for(digest, key));
    let tagged = repository.tagged(&tag(digest));
    if let Ok((signatures, manifest)) = &tagged
        && holds(&plain_claims(repository, &manifest.layers)?)
    {
        return repository.remember(&tag(digest), signatures);
    }
    let bundled = bundled_claims(repository, digest);
    if bundled.as_ref().is_ok_and(|claims| holds(claims)) {
        return Ok(());
    }
    if optional(tagged)?.is_some() || !bundled?.is_empty() {
        return Err(wrong_signature(name));
    }
    Err(Diagnostic::error(Code::Unsigned, format!("{name} has no signature"))
        .with_help("sign it with `cuechart push --sign`, or with `cosign sign --key`"))
}

fn read(repository: &OciRepository<'_>, layer: &Descriptor) -> Result<Vec<u8>> {
    repository.blob(&format!("the signature of {}", repository.reference), layer, false)
}

fn plain_claims(repository: &OciRepository<'_>, layers: &[Descriptor]) -> Result<Vec<Claim>> {
    let claim = |layer: &Descriptor| {
        let text = String::from_utf8_lossy(&read(repository, layer)?).into_owned();
        Ok(Claim {
            text,
            is_statement: false,
            signature: layer.annotations.get(ANNOTATION).cloned().unwrap_or_default(),
        })
    };
    layers.iter().filter(|layer| layer.media_type == CLAIM).map(claim).collect()
}

fn bundled_claims(repository: &OciRepository<'_>, digest: &Digest) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    for referrer in repository.referrers(digest)? {
        let layers = optional(repository.manifest(&referrer.digest))?.unwrap_or_default().layers;
        for layer in layers.iter().filter(|layer| layer.media_type == BUNDLE) {
            let bundle: Value = serde_json::from_slice(&read(repository, layer)?).unwrap_or_default();
            let envelope = &bundle["dsseEnvelope"];
            let payload = envelope["payload"].as_str().and_then(|payload| STANDARD.decode(payload).ok());
            let text = String::from_utf8_lossy(&payload.unwrap_or_default()).into_owned();
            let signatures =
                envelope["signatures"].as_array().into_iter().flatten().filter_map(|one| one["sig"].as_str());
            claims.extend(signatures.map(|signature| Claim {
                text: text.clone(),
                is_statement: true,
                signature: signature.into(),
            }));
        }
    }
    Ok(claims)
}
