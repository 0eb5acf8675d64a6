//! Helm's `.prov` files: a chart's metadata and the digest of its archive, signed with OpenPGP.
//!
//! GnuPG's `gpgv` checks the signature. It reads only the keyring that it is given.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cuechart_data::{Code, Diagnostic, yaml};

use crate::keys::wrong_signature;
use crate::{Digest, Result};

/// The layer of a chart in a registry that holds its `.prov` file.
pub(crate) const LAYER: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";

/// Whether `bytes` start as a keyring does: with the packet of a public key, or as a keybox.
pub(crate) fn is_keyring(bytes: &[u8]) -> bool {
    matches!(bytes.first(), Some(0x98..=0x9a | 0xc6)) || bytes.get(8..12) == Some(b"KBXf")
}

/// Refuses the archive `name` unless a key of `keyring` has signed `provenance`, and that lists the archive.
pub(crate) fn check(keyring: &Path, name: &str, archive: &[u8], provenance: &[u8]) -> Result<()> {
    let failed = |error: std::io::Error| {
        Diagnostic::io("run", "gpgv".as_ref(), &error)
            .with_help("it comes with GnuPG, and checks .prov files")
    };
    let folder = tempfile::tempdir().map_err(failed)?;
    let [given, signed]: [PathBuf; 2] = ["given", "signed"].map(|file| folder.path().join(file));
    std::fs::write(&given, provenance).map_err(failed)?;
    let mut gpgv = Command::new("gpgv");
    gpgv.args(["--status-fd", "1", "--keyring"]).arg(std::path::absolute(keyring).map_err(failed)?);
    let output =
        gpgv.arg("--output").arg(&signed).arg(&given).stdin(Stdio::null()).output().map_err(failed)?;
    // It succeeds for a key that has expired or was revoked too, and then says another word.
    let is_good =
        String::from_utf8_lossy(&output.stdout).lines().any(|line| line.starts_with("[GNUPG:] GOODSIG "));
    // Only what was signed is read. The file may hold any text around that.
    let text = std::fs::read_to_string(signed).ok().filter(|_| output.status.success() && is_good);
    if text.is_some_and(|text| lists(&text, archive)) { Ok(()) } else { Err(wrong_signature(name)) }
}

fn lists(signed: &str, archive: &[u8]) -> bool {
    let sums = signed.rsplit_once("\n...\n").and_then(|(_, sums)| yaml::parse_text(sums).ok());
    let (files, own) =
        (sums.as_ref().and_then(|sums| sums.get("files")?.as_map()), Digest::of(archive).to_string());
    files.is_some_and(|files| files.iter().any(|(_, digest)| digest.as_str() == Some(&own)))
}

pub(crate) fn missing(name: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsigned, format!("{name} has no .prov file"))
        .with_help("`helm package --sign` writes one")
}
