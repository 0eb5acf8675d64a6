//! Generators and end-to-end tests: `cargo xtask --help`.

mod bench;
mod control_plane;
mod cue_bench;
mod cue_fuzz;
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
    /// Compare the evaluator with the real cue on generated programs
    CueFuzz {
        /// How many programs to try
        #[arg(default_value_t = 1000)]
        count: u64,
        /// The seed of the first
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// The percentage that may differ
        #[arg(long, default_value_t = 0.0)]
        tolerate: f64,
    },
    /// Time `eval` beside `cue export`, on many Deployments and on Timoni modules
    CueBench {
        /// Folders of Timoni modules
        modules: Vec<std::path::PathBuf>,
    },
    /// Time `template` beside Helm, on charts and on their converted packages
    Bench {
        /// Folders of charts [default: examples/shop]
        charts: Vec<std::path::PathBuf>,
    },
    /// Test the binary against a real control plane and against Helm
    E2e {
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas => schemas::generate(),
        Task::CueFuzz { count, seed, tolerate } => {
            cue_fuzz::run(&tools::program("cue=0.16.1", "cue")?, seed..seed.saturating_add(count), tolerate)
        }
        Task::CueBench { modules } => cue_bench::run(&modules),
        Task::Bench { charts } => bench::run(&charts),
        Task::E2e { filter } => e2e::run(filter.as_deref().unwrap_or("")),
    }
}
