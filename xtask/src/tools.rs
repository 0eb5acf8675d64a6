//! The reference programs, installed from conda-forge under `target/tools`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The repository's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// The Helm that cuechart must agree with.
pub fn helm() -> Result<PathBuf> {
    program("kubernetes-helm=4.2.0", "helm")
}

/// The cue that cuechart must agree with.
pub fn cue() -> Result<PathBuf> {
    program("cue=0.16.1", "cue")
}

/// The path of `program` from `package`, such as `cue=0.16.1`, which is installed if need be.
pub fn program(package: &str, program: &str) -> Result<PathBuf> {
    installed(package, &format!("bin/{program}"))
}

/// The same for any file or folder of `package`.
pub fn installed(package: &str, file: &str) -> Result<PathBuf> {
    let prefix = root().join("target/tools").join(package.replace('=', "-"));
    let path = prefix.join(file);
    if !path.exists() {
        eprintln!("installing {package}");
        let mut install = Command::new("micromamba");
        install
            .args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .arg(package);
        let status =
            install.status().context("cannot run micromamba, which installs the reference programs")?;
        ensure!(status.success() && path.exists(), "micromamba could not install {file} from {package}");
    }
    Ok(path)
}
