//! Installs cuechart from the archives that would be published, outside the checkout, and runs its main job.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tools;

pub fn run() -> Result<()> {
    let (folder, target) = (tempfile::tempdir()?, tools::root().join("target"));
    let cargo = |line: &str| {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(line.split(' ')).env("CARGO_TARGET_DIR", &target).current_dir(folder.path());
        cargo
    };
    let archives = target.join("package");
    let _ = std::fs::remove_dir_all(&archives);
    succeed(
        cargo("package --quiet --workspace --exclude xtask --no-verify --allow-dirty")
            .current_dir(tools::root()),
    )?;

    // The archives name each other by version, and no registry has them, so a workspace puts each in its place.
    let (mut members, mut patches) = (String::new(), String::new());
    for entry in archives.read_dir()? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".crate")) else {
            continue;
        };
        // Files in an archive all have one old date, with which cargo would take an earlier build for current.
        succeed(Command::new("tar").arg("-xzmf").arg(&path).current_dir(folder.path()))?;
        let (package, _) = name.rsplit_once('-').context("an archive has no version")?;
        std::fs::rename(folder.path().join(name), folder.path().join(package))?;
        members += &format!("\"{package}\", ");
        if package != "cuechart" {
            patches += &format!("{package}.path = \"{package}\"\n");
        }
    }
    let checkout = std::fs::read_to_string(tools::root().join("Cargo.toml"))?;
    // With the checkout's profiles and lock, the dependencies that are already built are used again.
    let profiles = checkout
        .split("\n[")
        .filter(|section| section.starts_with("profile."))
        .map(|section| format!("\n[{section}"));
    let manifest = format!(
        "[workspace]\nresolver = \"3\"\nmembers = [{members}]\n[patch.crates-io]\n{patches}{}",
        profiles.collect::<String>()
    );
    std::fs::write(folder.path().join("Cargo.toml"), manifest)?;
    std::fs::copy(tools::root().join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
    succeed(&mut cargo("update --quiet --offline --workspace"))?;
    succeed(&mut cargo("install --quiet --debug --locked --path cuechart --root installed"))?;
    main_job(&folder.path().join("installed/bin/cuechart"), &folder.path().join("cuechart/examples"))
}

fn main_job(cuechart: &Path, examples: &Path) -> Result<()> {
    let run =
        |line: &str| succeed(Command::new(cuechart).args(line.split(' ')).current_dir(examples).env_clear());
    run("convert shop -o converted")?;
    run("vet converted -f prod.yaml")?;
    run("bundle edge converted -f prod.yaml -o edge.bundle")?;
    ensure!(
        run("template converted -f prod.yaml")?.contains("replicas: 2"),
        "the package ignores its values"
    );
    run("create new")?;
    run("vet new")?;
    println!("the binary from the archives runs the main job");
    Ok(())
}

fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
