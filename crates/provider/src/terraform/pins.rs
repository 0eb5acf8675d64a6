//! The version that a plan has chosen for a constraint.
//!
//! Terraform plans each resource once more just before it applies it, and tells the provider nothing of the first
//! plan. So the choice is noted in Terraform's own working folder, until it is applied. Without the note, Terraform
//! refuses the apply if a newer version has appeared meanwhile.

use std::path::PathBuf;
use std::time::Duration;

use cuechart_registry::Digest;

use super::value::Attributes;

/// After this, a plan that was never applied no longer holds others back.
const LIFE: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Pin(PathBuf);

impl Pin {
    pub fn of(planned: &Attributes, prior: Option<&Attributes>) -> Pin {
        let asked = ["name", "namespace", "source", "repository", "version"].map(|name| planned.text(name));
        let digest = Digest::of(format!("{asked:?} {:?}", prior.map(|prior| prior.get("revision"))));
        let folder = std::env::var_os("TF_DATA_DIR")
            .filter(|folder| !folder.is_empty())
            .unwrap_or(".terraform".into());
        Pin(PathBuf::from(folder).join("cuechart").join(digest.hex()))
    }

    pub fn version(&self) -> Option<String> {
        self.0.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|age| *age < LIFE)?;
        std::fs::read_to_string(&self.0).ok().filter(|version| !version.is_empty())
    }

    /// A folder that cannot be written only costs the note.
    pub fn hold(&self, version: &str) {
        if self.version().is_none() {
            let _ = self.0.parent().map(std::fs::create_dir_all);
            let _ = std::fs::write(&self.0, version);
        }
    }

    pub fn release(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
