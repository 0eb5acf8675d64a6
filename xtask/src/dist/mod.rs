//! Builds what a release publishes: an archive, a Python wheel, and their checksums.

mod wheel;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::tools;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// The target to build for [default: this machine's, and on Linux its static one, which needs musl-gcc]
    #[arg(long)]
    target: Option<String>,
    /// The folder to write into
    #[arg(long, default_value = "target/dist")]
    output: PathBuf,
}

/// A file's path, its bytes, and whether it is a program.
type File = (String, Vec<u8>, bool);

pub fn run(args: &Args) -> Result<()> {
    let target = args.target.clone().map_or_else(own_target, Ok)?;
    let binary = match std::env::var_os("CUECHART_BINARY") {
        Some(path) => path.into(),
        None => build(&target)?,
    };
    write(&binary, &target, &args.output)?.iter().for_each(|path| eprintln!("wrote {}", path.display()));
    Ok(())
}

pub fn own_target() -> Result<String> {
    let system = match std::env::consts::OS {
        "linux" => "unknown-linux-musl",
        "macos" => "apple-darwin",
        "windows" => "pc-windows-msvc",
        other => bail!("name the target for {other} with --target"),
    };
    Ok(format!("{}-{system}", std::env::consts::ARCH))
}

fn build(target: &str) -> Result<PathBuf> {
    output(Command::new("rustup").args(["target", "add", target]))?;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["build", "--release", "--locked", "--bin", "cuechart", "--target", target])
        .current_dir(tools::root());
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(tools::root().join("target").join(target).join("release").join(program(target)))
}

fn program(target: &str) -> &'static str {
    if target.contains("windows") { "cuechart.exe" } else { "cuechart" }
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

/// Writes the archive and the wheel of a `binary` that runs here, each with a checksum, and gives their paths.
pub fn write(binary: &Path, target: &str, folder: &Path) -> Result<[PathBuf; 2]> {
    let mut files: Vec<File> = vec![(program(target).into(), std::fs::read(binary)?, true)];
    for name in ["README.md", "CHANGELOG.md", "LICENSE"] {
        files.push((name.into(), std::fs::read(tools::root().join(name))?, false));
    }
    for (shell, name) in [
        ("bash", "cuechart.bash"),
        ("zsh", "_cuechart"),
        ("fish", "cuechart.fish"),
        ("powershell", "cuechart.ps1"),
    ] {
        files.push((
            format!("completions/{name}"),
            output(Command::new(binary).args(["completion", shell]))?,
            false,
        ));
    }
    let pages = tempfile::tempdir()?;
    output(Command::new(binary).arg("manual").arg(pages.path()))?;
    for page in pages.path().read_dir()? {
        let page = page?;
        files.push((format!("man/{}", page.file_name().display()), std::fs::read(page.path())?, false));
    }
    files[1..].sort();

    std::fs::create_dir_all(folder)?;
    let stem = format!("cuechart-{VERSION}-{target}");
    let save = |(name, bytes): (String, Vec<u8>)| {
        let digest = hex::encode(Sha256::digest(&bytes));
        std::fs::write(folder.join(format!("{name}.sha256")), format!("{digest}  {name}\n"))?;
        std::fs::write(folder.join(&name), bytes).map(|()| folder.join(name))
    };
    Ok([save((format!("{stem}.tar.gz"), archive(&stem, &files)?))?, save(wheel::build(&files[0], target)?)?])
}

/// The same files give the same bytes.
fn archive(stem: &str, files: &[File]) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes, is_program) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(if *is_program { 0o755 } else { 0o644 });
        archive.append_data(&mut header, format!("{stem}/{path}"), &bytes[..])?;
    }
    Ok(archive.into_inner()?.finish()?)
}
