//! The keys that sign and verify. cosign's are ECDSA on P-256, with the private key under scrypt and NaCl's secretbox.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crypto_secretbox::aead::{Aead, KeyInit};
use cuechart_data::{Code, Diagnostic};
use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, KeyPair, UnparsedPublicKey};
use serde_json::Value;

use crate::{Result, provenance};

/// The DER of a P-256 public key, up to its point.
const PUBLIC_KEY_PREFIX: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
/// The dearest scrypt that cosign writes has N = 2^17.
const LARGEST_LOG_N: u32 = 17;

fn invalid(path: &Path, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidKey, format!("{} {cause}", path.display())).with_help(
        "`cosign generate-key-pair` writes cosign.key, which signs, and cosign.pub, which verifies",
    )
}

fn read_pem(path: &Path) -> Result<pem::Pem> {
    let bytes = std::fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    pem::parse(bytes).map_err(|_| invalid(path, "is not a PEM file"))
}

/// A key that verifies.
#[derive(Clone, Debug)]
pub struct PublicKey(Public);

#[derive(Clone, Debug)]
enum Public {
    /// The point of a key of cosign's.
    Cosign(Vec<u8>),
    /// A file of OpenPGP keys, for Helm's `.prov` files.
    Keyring(PathBuf),
}

impl PublicKey {
    /// Reads a file such as `cosign.pub`, or a keyring such as `pubring.gpg`.
    pub fn read(path: &Path) -> Result<PublicKey> {
        let bytes = std::fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))?;
        if provenance::is_keyring(&bytes) {
            return Ok(PublicKey(Public::Keyring(path.into())));
        } else if bytes.trim_ascii_start().starts_with(b"-----BEGIN PGP") {
            return Err(
                invalid(path, "is an OpenPGP key as text").with_help("`gpg --dearmor` makes a keyring of it")
            );
        }
        let pem = read_pem(path)?;
        let point = pem.contents().strip_prefix(PUBLIC_KEY_PREFIX);
        point
            .map(|point| PublicKey(Public::Cosign(point.into())))
            .ok_or_else(|| invalid(path, "is not a public key of ECDSA P-256"))
    }

    /// The extension of the file beside an archive that holds the signatures which this key checks.
    pub fn extension(&self) -> &'static str {
        if self.is_keyring() { "prov" } else { "sig" }
    }

    pub(crate) fn is_keyring(&self) -> bool {
        matches!(self.0, Public::Keyring(_))
    }

    pub(crate) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let Public::Cosign(point) = &self.0 else { return false };
        let key = UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_ASN1, point);
        STANDARD.decode(signature.trim_ascii()).is_ok_and(|signature| key.verify(message, &signature).is_ok())
    }

    /// Refuses the file `name` unless `signature`, the contents of the file [beside it](Self::extension), is this key's.
    pub fn check_file(&self, name: &str, bytes: &[u8], signature: Option<&[u8]>) -> Result<()> {
        if let Public::Keyring(keyring) = &self.0 {
            return provenance::check(
                keyring,
                name,
                bytes,
                signature.ok_or_else(|| provenance::missing(name))?,
            );
        }
        let proves = |text: &[u8]| {
            serde_json::from_slice::<crate::signature::Proof>(text)
                .is_ok_and(|proof| proof.vouches_for(bytes, self))
        };
        match signature {
            Some(signature) if self.has_signed(bytes, signature) || proves(signature) => Ok(()),
            Some(_) => Err(wrong_signature(name)),
            None => Err(Diagnostic::error(Code::Unsigned, format!("{name} has no .sig file beside it"))),
        }
    }
}

pub(crate) fn wrong_signature(name: &str) -> Diagnostic {
    Diagnostic::error(Code::WrongSignature, format!("{name} is not signed by this key"))
        .with_help("it was changed, or another key signed it; it has not been used")
}

/// A key that signs.
#[derive(Debug)]
pub struct PrivateKey(EcdsaKeyPair);

impl PrivateKey {
    /// Reads a file such as `cosign.key`. `password` is called only if the key is encrypted.
    pub fn read(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<PrivateKey> {
        let pem = read_pem(path)?;
        let der = match pem.tag() {
            "ENCRYPTED SIGSTORE PRIVATE KEY" | "ENCRYPTED COSIGN PRIVATE KEY" => {
                decrypt(pem.contents(), &password()?).ok_or_else(|| {
                    Diagnostic::error(
                        Code::InvalidKey,
                        format!("the password does not open {}", path.display()),
                    )
                    .with_help("give it in COSIGN_PASSWORD")
                })?
            }
            _ => pem.into_contents(),
        };
        EcdsaKeyPair::from_pkcs8(&signature::ECDSA_P256_SHA256_ASN1_SIGNING, &der, &SystemRandom::new())
            .map(PrivateKey)
            .map_err(|_| invalid(path, "is not a private key of ECDSA P-256"))
    }

    /// The signature of the message's SHA-256, as DER in base64.
    pub fn sign(&self, message: &[u8]) -> Result<String> {
        let signature = self.0.sign(&SystemRandom::new(), message);
        signature
            .map(|bytes| STANDARD.encode(bytes))
            .map_err(|_| Diagnostic::error(Code::Io, "the system gives no randomness"))
    }

    pub(crate) fn public(&self) -> PublicKey {
        PublicKey(Public::Cosign(self.0.public_key().as_ref().into()))
    }
}

fn decrypt(envelope: &[u8], password: &str) -> Option<Vec<u8>> {
    let envelope: Value = serde_json::from_slice(envelope).ok()?;
    let bytes = |value: &Value| STANDARD.decode(value.as_str()?).ok();
    let log_n =
        envelope["kdf"]["params"]["N"].as_u64()?.checked_ilog2().filter(|&log| log <= LARGEST_LOG_N)?;
    let mut key = [0; 32];
    let cost = scrypt::Params::new(log_n as u8, 8, 1).ok()?;
    scrypt::scrypt(password.as_bytes(), &bytes(&envelope["kdf"]["salt"])?, &cost, &mut key).ok()?;
    let nonce: [u8; 24] = bytes(&envelope["cipher"]["nonce"])?.try_into().ok()?;
    crypto_secretbox::XSalsa20Poly1305::new(&key.into())
        .decrypt(&nonce.into(), &bytes(&envelope["ciphertext"])?[..])
        .ok()
}
