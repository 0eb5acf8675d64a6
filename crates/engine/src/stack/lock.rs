//! The lock file, which pins each published source to a digest.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cuechart_data::{Code, Diagnostic};
use cuechart_registry::{Digest, shown};
use serde::{Deserialize, Serialize};

use super::{Release, Stack};

/// The section of a stack that has no environment. No environment can have this name.
const NO_ENVIRONMENT: &str = "(default)";

/// What a release asked for, and what that gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pin {
    source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    repository: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    constraint: String,
    pub version: String,
    pub digest: Digest,
}

impl Pin {
    pub fn new(release: &Release, version: &str, digest: &Digest) -> Pin {
        let [source, repository, constraint] =
            ["source", "repository", "version"].map(|field| shown(release.text(field).unwrap_or("")));
        Pin { source, repository, constraint, version: version.into(), digest: digest.clone() }
    }
}

/// A stack's lock file. Each environment has pins of its own.
#[derive(Debug)]
pub struct Lock {
    /// Where it is: beside the stack, with the extension `lock`.
    pub path: PathBuf,
    /// Whether a published source that has no pin is refused.
    pub is_binding: bool,
    section: String,
    read: BTreeMap<String, BTreeMap<String, Pin>>,
    pub(super) pins: BTreeMap<String, Pin>,
}

impl Lock {
    /// Reads the file, if there is one. The pins of releases that left the stack are dropped.
    pub fn read(stack: &Stack) -> Result<Lock, Diagnostic> {
        let path = if stack.path.is_dir() {
            stack.path.join("stack.lock")
        } else {
            stack.path.with_extension("lock")
        };
        let read: BTreeMap<String, BTreeMap<String, Pin>> = match std::fs::read_to_string(&path) {
            Ok(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
                Diagnostic::error(Code::InvalidLock, format!("{}: {error}", path.display()))
                    .with_help("restore it, or delete it")
            })?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => BTreeMap::new(),
            Err(error) => return Err(Diagnostic::io("read", &path, &error)),
        };
        let section =
            if stack.environment.is_empty() { NO_ENVIRONMENT } else { &stack.environment }.to_owned();
        let mut pins = read.get(&section).cloned().unwrap_or_default();
        pins.retain(|key, pin| {
            stack
                .releases
                .iter()
                .any(|release| release.key == *key && *pin == Pin::new(release, &pin.version, &pin.digest))
        });
        Ok(Lock { path, is_binding: false, section, read, pins })
    }

    /// Lets the releases whose keys are `chosen` move to the newest versions that they allow.
    pub fn unpin(&mut self, chosen: impl Fn(&str) -> bool) {
        self.pins.retain(|key, _| !chosen(key));
    }

    /// The version and the digest that a release is pinned to.
    pub fn pinned(&self, release: &Release) -> Option<(&str, &Digest)> {
        self.pins.get(&release.key).map(|pin| (pin.version.as_str(), &pin.digest))
    }

    /// The file's new text, if it has changed.
    pub fn changed_text(&self) -> Option<String> {
        let mut all = self.read.clone();
        all.insert(self.section.clone(), self.pins.clone());
        all.retain(|_, pins| !pins.is_empty());
        (all != self.read).then(|| format!("{:#}\n", serde_json::json!(all)))
    }
}
