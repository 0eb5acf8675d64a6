//! End-to-end tests: the real binary against a real control plane, beside the real Helm.

mod flow;
mod language;
mod mutation;
mod references;
mod releases;
mod safety;
mod scene;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::control_plane::ControlPlane;
use crate::{schemas, tools};
use scene::Scene;

type Test = (&'static str, fn(&Scene<'_>) -> Result<()>);

/// What all tests share.
pub struct World {
    cluster: ControlPlane,
    cuechart: PathBuf,
    helm: PathBuf,
    helm3: PathBuf,
    cue: PathBuf,
}

/// Runs the tests whose names contain `filter`. Each has a namespace of its own name.
pub fn run(filter: &str) -> Result<()> {
    let all =
        [references::TESTS, language::TESTS, flow::TESTS, releases::TESTS, safety::TESTS, mutation::TESTS]
            .concat();
    let tests: Vec<Test> = all.into_iter().filter(|(name, _)| name.contains(filter)).collect();
    ensure!(!tests.is_empty(), "no test has {filter:?} in its name");
    let mut world = World {
        cuechart: build("dev")?,
        helm: tools::program("kubernetes-helm=4.2.0", "helm")?,
        helm3: tools::program("kubernetes-helm=3.19.0", "helm")?,
        cue: tools::program("cue=0.16.1", "cue")?,
        cluster: ControlPlane::start(schemas::RELEASES[schemas::RELEASES.len() - 1])?,
    };
    world.cluster.run_workloads()?;
    let mut failures = 0;
    for (name, test) in &tests {
        match Scene::new(&world, name).and_then(|scene| test(&scene)) {
            Ok(()) => println!("ok      {name}"),
            Err(error) => {
                failures += 1;
                println!("FAILED  {name}: {error:#}");
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} tests failed", tests.len());
    println!("all {} tests passed", tests.len());
    Ok(())
}

/// Builds the binary, and gives its path.
pub fn build(profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "build",
        "--quiet",
        "--workspace",
        "--profile",
        profile,
        "--bin",
        "cuechart",
        "--message-format=json-render-diagnostics",
    ]);
    let output = cargo.current_dir(tools::root()).stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot build cuechart");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    messages
        .flatten()
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .context("cargo built no binary")
}
