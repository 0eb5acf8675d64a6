//! Generators and end-to-end tests: `cargo xtask --help`.

mod bench;
mod charts;
mod control_plane;
mod cue_fuzz;
mod dist;
mod e2e;
mod install;
mod kubelet;
mod later_schemas;
mod schemas;
mod search_bench;
mod servers;
mod tools;

use clap::Parser;

/// Development tasks. They install the reference programs from conda-forge with micromamba.
/// CUECHART_BINARY names a binary to try instead of building one.
#[derive(Parser)]
enum Task {
    /// Regenerate schemas/ from real API servers
    Schemas {
        /// Only derive the versions that conda-forge has no server for
        #[arg(long)]
        later: bool,
    },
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
    /// Convert and export random charts, and compare them on random values. Use `cargo run --profile quick` for many
    Charts {
        /// How many charts to try
        #[arg(default_value_t = 1000)]
        count: u64,
        /// The seed of the first
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// What the charts do
        #[arg(long, value_enum, default_value = "mixed")]
        style: charts::Style,
        /// How far to take them
        #[arg(long, value_enum, default_value = "export")]
        up_to: charts::Stage,
    },
    /// Measure speed and memory beside Helm and cue
    Bench(bench::Args),
    /// Time an install, an upgrade and an upgrade that changes nothing beside Helm, on one control plane
    ReleaseBench {
        /// How many ConfigMaps the chart has
        #[arg(default_value_t = 500)]
        objects: usize,
    },
    /// Time `stack template`, and a `stack apply` that changes nothing, beside helmfile
    StackBench {
        /// How many releases the stack has
        #[arg(default_value_t = 50)]
        releases: usize,
        /// The folder of their chart [default: examples/shop]
        #[arg(long)]
        chart: Option<std::path::PathBuf>,
    },
    /// Time a plan that changes nothing beside Helm's provider with its manifest experiment
    ProviderBench {
        /// Folders of charts. The same limit holds as for `lifecycle`
        #[arg(required = true)]
        charts: Vec<String>,
    },
    /// Install, upgrade, roll back and uninstall charts, as they are and converted
    Lifecycle {
        /// Folders of charts, each perhaps with a values file: CHART[=VALUES]. They must register no
        /// APIService or conversion webhook, which the API server would dial
        #[arg(required = true)]
        charts: Vec<String>,
    },
    /// Install charts with Helm 3, upgrade them to other values, and compare the objects with a new install's
    Takeover {
        /// Folders of charts, each with two values files: CHART=VALUES,VALUES. The same limit holds as for `lifecycle`
        #[arg(required = true)]
        charts: Vec<String>,
    },
    /// Time `search repo` beside Helm, on an index of 30 MB
    SearchBench {
        /// The profile to build cuechart with
        #[arg(long, default_value = "release")]
        profile: String,
    },
    /// Build the archive and the Python wheel of a release, with checksums
    Dist(dist::Args),
    /// Install the binary from the archives of `cargo package`, and run the main job with it
    Install,
    /// Test the binary against a real control plane and against Helm
    E2e {
        /// Run only the tests whose names contain one of these
        filters: Vec<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas { later: true } => later_schemas::generate(),
        Task::Schemas { later: false } => schemas::generate(),
        Task::CueFuzz { count, seed, tolerate } => {
            cue_fuzz::run(&tools::cue()?, seed..seed.saturating_add(count), tolerate)
        }
        Task::Charts { count, seed, style, up_to } => {
            charts::run(seed..seed.saturating_add(count), style, up_to)
        }
        Task::Bench(args) => bench::run(&args),
        Task::ReleaseBench { objects } => e2e::release_bench::run(objects),
        Task::StackBench { releases, chart } => e2e::stack_bench::run(releases, chart.as_deref()),
        Task::ProviderBench { charts } => e2e::provider_bench::run(&charts),
        Task::Lifecycle { charts } => e2e::lifecycle::run(&charts),
        Task::Takeover { charts } => e2e::takeover::run(&charts),
        Task::SearchBench { profile } => search_bench::run(&profile),
        Task::Dist(args) => dist::run(&args),
        Task::Install => install::run(),
        Task::E2e { filters } => e2e::run(&filters),
    }
}
