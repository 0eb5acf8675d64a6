//! End-to-end tests: the real binary against a real control plane, beside the real Helm.

mod adoption;
mod bicep;
mod certainty;
mod certificates;
mod colour;
mod commands;
mod diff;
mod export;
mod fleet;
mod flow;
mod generated;
mod helmfile;
mod holes;
mod infrastructure;
mod interruptions;
mod language;
mod layers;
mod library;
pub mod lifecycle;
mod manual;
mod mutation;
mod objects;
mod provider;
pub mod provider_bench;
mod proxy;
mod references;
mod registries;
pub mod release_bench;
mod released;
mod releases;
mod repositories;
mod reuse;
mod safety;
mod scene;
mod sharing;
mod sparing;
pub mod stack_bench;
mod stacks;
mod system;
mod tags;
pub mod takeover;
mod terraform;
mod tofu;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::control_plane::ControlPlane;
use crate::{schemas, tools};
use scene::Scene;

type Test = (&'static str, fn(&Scene<'_>) -> Result<()>);

/// Further programs that a test's commands may start with, each after its package.
const PROGRAMS: [(&str, &str); 10] = [
    ("oras=1.2.3", "oras"),
    ("cosign=3.0.4", "cosign"),
    ("kubernetes-client=1.34.3", "kubectl"),
    ("opentofu=1.11.5", "tofu"),
    ("terraform=1.15.5", "terraform"),
    ("bicep=0.29.47", "bicep"),
    ("grpcurl=1.9.3", "grpcurl"),
    ("helmfile=1.5.2", "helmfile"),
    ("go-sops=3.13.1", "sops"),
    ("age=1.3.1", "age-keygen"),
];

/// What all tests share.
pub struct World {
    cluster: ControlPlane,
    cuechart: PathBuf,
    helm: PathBuf,
    helm3: PathBuf,
    cue: PathBuf,
    /// The paths of [`PROGRAMS`].
    programs: Vec<PathBuf>,
}

/// How many tests run at once. They mostly wait.
const WORKERS: usize = 3;

impl World {
    fn start(profile: &str) -> Result<World> {
        let mut world = World {
            cuechart: build(profile)?,
            helm: tools::helm()?,
            helm3: tools::program("kubernetes-helm=3.19.0", "helm")?,
            cue: tools::cue()?,
            programs: PROGRAMS
                .iter()
                .map(|(package, name)| tools::program(package, name))
                .collect::<Result<_>>()?,
            cluster: ControlPlane::start(schemas::NEWEST)?,
        };
        world.cluster.run_workloads()?;
        Ok(world)
    }

    /// Runs the tests, several at once, and gives the number that failed.
    fn test(&self, tests: &[Test]) -> usize {
        let (queue, failures) = (Mutex::new(tests.iter()), AtomicUsize::new(0));
        let next = || queue.lock().ok()?.next();
        let work = || {
            while let Some((name, test)) = next() {
                let start = Instant::now();
                match Scene::new(self, name).and_then(|scene| test(&scene)) {
                    Ok(()) => println!("ok      {name} ({} s)", start.elapsed().as_secs()),
                    Err(error) => {
                        failures.fetch_add(1, Ordering::Relaxed);
                        println!("FAILED  {name}: {error:#}");
                    }
                }
            }
        };
        std::thread::scope(|scope| (0..WORKERS).for_each(|_| _ = scope.spawn(work)));
        failures.into_inner()
    }
}

/// Runs the tests whose names contain one of `filters`, or all. Each has a namespace of its own name.
pub fn run(filters: &[String]) -> Result<()> {
    let together = [
        mutation::TESTS,
        export::TESTS,
        adoption::TESTS,
        language::TESTS,
        references::TESTS,
        flow::TESTS,
        releases::TESTS,
        commands::TESTS,
        colour::TESTS,
        diff::TESTS,
        generated::TESTS,
        sharing::TESTS,
        takeover::TESTS,
        safety::TESTS,
        sparing::TESTS,
        certainty::TESTS,
        interruptions::TESTS,
        registries::TESTS,
        tags::TESTS,
        certificates::TESTS,
        reuse::TESTS,
        repositories::TESTS,
        stacks::TESTS,
        fleet::TESTS,
        holes::TESTS,
        layers::TESTS,
        helmfile::TESTS,
        library::TESTS,
        infrastructure::TESTS,
        released::TESTS,
        terraform::TESTS,
        provider::TESTS,
        bicep::TESTS,
    ];
    // The first needs a cluster without CRDs, and the last ones have it to themselves.
    let mut rounds = vec![vec![references::FIRST], together.concat()];
    rounds.extend([manual::ALONE].iter().chain(interruptions::ALONE).map(|&test| vec![test]));
    for tests in &mut rounds {
        tests.retain(|(name, _)| filters.is_empty() || filters.iter().any(|filter| name.contains(filter)));
    }
    let count: usize = rounds.iter().map(Vec::len).sum();
    ensure!(count > 0, "no test has one of {filters:?} in its name");
    let world = World::start("dev")?;
    let failures: usize = rounds.iter().map(|tests| world.test(tests)).sum();
    ensure!(failures == 0, "{failures} of {count} tests failed");
    println!("all {count} tests passed");
    Ok(())
}

/// Builds the binary, and gives its path. The plugins are built beside it.
/// The variable `CUECHART_BINARY` names one to use instead.
pub fn build(profile: &str) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("CUECHART_BINARY") {
        return std::fs::canonicalize(path).context("cannot find CUECHART_BINARY");
    }
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--quiet", "--profile", profile, "--message-format=json-render-diagnostics"]);
    // Tests share the dependencies of the whole workspace. What is measured is built as users build it.
    if profile == "release" {
        let mut plugins = Command::new(cargo.get_program());
        plugins.args(["build", "--quiet", "--release", "--package", "cuechart-provider"]);
        ensure!(plugins.current_dir(tools::root()).status()?.success(), "cannot build the plugins");
    } else {
        cargo.args(["--workspace", "--bin", tofu::PROVIDER, "--bin", bicep::EXTENSION]);
    }
    cargo.args(["--bin", "cuechart"]);
    let output = cargo.current_dir(tools::root()).stderr(std::process::Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot build cuechart");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    messages
        .flatten()
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .find(|path| path.file_stem().is_some_and(|name| name == "cuechart"))
        .context("cargo built no binary")
}
