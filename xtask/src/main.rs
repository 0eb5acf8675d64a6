//! Generators and end-to-end tests: `cargo xtask --help`.

mod control_plane;
mod e2e;
mod kubelet;
mod schemas;
mod tools;

use clap::Parser;

/// Development tasks. They install the reference programs from conda-forge with micromamba.
#[derive(Parser)]
enum Task {
    /// Regenerate schemas/ from real API servers
    Schemas,
    /// Test the binary against a real control plane and against Helm
    E2e {
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas => schemas::generate(),
        Task::E2e { filter } => e2e::run(filter.as_deref().unwrap_or("")),
    }
}
