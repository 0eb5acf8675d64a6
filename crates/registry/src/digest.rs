//! SHA-256 digests, which name everything that is stored.

use std::fmt;
use std::str::FromStr;

use cuechart_data::{Code, Diagnostic};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::Result;

/// A SHA-256 digest, written as `sha256:` and 64 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(String);

impl Digest {
    /// The digest of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Digest {
        Digest(hex::encode(Sha256::digest(bytes)))
    }

    /// Reads the digits alone, as a repository's index has them.
    pub(crate) fn from_hex(hex: &str) -> Option<Digest> {
        (hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Digest(hex.to_ascii_lowercase()))
    }

    /// The digits.
    pub fn hex(&self) -> &str {
        &self.0
    }

    /// Refuses `bytes`, which messages call `name`, unless they have this digest.
    pub(crate) fn check(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let found = Digest::of(bytes);
        if found == *self {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::WrongDigest,
            format!("{name} has the digest {found}, but should have {self}"),
        )
        .with_help("it was damaged or replaced, and has not been used"))
    }
}

impl FromStr for Digest {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Digest> {
        text.strip_prefix("sha256:").and_then(Digest::from_hex).ok_or_else(|| {
            Diagnostic::error(Code::InvalidReference, format!("{text:?} is not a digest"))
                .with_help("a digest is `sha256:` and 64 hexadecimal digits")
        })
    }
}

impl TryFrom<String> for Digest {
    type Error = Diagnostic;

    fn try_from(text: String) -> Result<Digest> {
        text.parse()
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> String {
        digest.to_string()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}
