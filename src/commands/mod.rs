//! One module for each command.

mod apply;
mod bundle;
mod convert;
mod create;
mod eval;
mod schema;
mod template;
mod values;
mod vendor;
mod version;
mod vet;

use cuechart_data::{Diagnostics, SourceMap};

/// How a command ends. Its errors are printed for it; one that has already reported returns none.
pub type Outcome = Result<(), Diagnostics>;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    Template(template::Args),
    Vet(vet::Args),
    Values(values::Args),
    Schema(schema::Args),
    Convert(convert::Args),
    Bundle(bundle::Args),
    Apply(apply::Args),
    Create(create::Args),
    Vendor(vendor::Args),
    Eval(eval::Args),
    Version(version::Args),
}

impl Command {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        match self {
            Command::Template(args) => template::run(args, sources),
            Command::Convert(args) => convert::run(args, sources),
            Command::Create(args) => create::run(args, sources),
            Command::Vendor(args) => vendor::run(args, sources),
            Command::Eval(args) => eval::run(args, sources),
            Command::Vet(args) => vet::run(args, sources),
            Command::Values(args) => values::run(args, sources),
            Command::Bundle(args) => bundle::run(args, sources),
            Command::Apply(args) => apply::run(args, sources),
            Command::Schema(args) => schema::run(args, sources),
            Command::Version(args) => version::run(args),
        }
    }
}
