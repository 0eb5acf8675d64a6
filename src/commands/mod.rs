//! One module for each command.

mod apply;
mod argocd;
mod bundle;
mod compare;
mod completion;
mod convert;
mod create;
mod dependency;
mod diff;
mod diff_flags;
mod eval;
mod export;
mod get;
mod history;
mod import;
mod install;
mod list;
mod lsp;
mod manual;
mod migrate;
mod package;
mod pull;
mod push;
mod registry;
mod release_flags;
mod release_output;
mod repo;
mod rollback;
mod save_schemas;
mod schema;
mod search;
mod show;
mod stack;
mod status;
mod template;
mod test;
mod uninstall;
mod unittest;
mod upgrade;
mod values;
mod vendor;
mod version;
mod vet;

use cuechart_data::{Diagnostics, SourceMap};

/// How a command ends. Its errors are printed for it; one that has already reported returns none.
pub type Outcome = Result<(), Diagnostics>;

#[derive(clap::Subcommand)]
#[command(defer = true)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    Template(template::Args),
    #[command(alias = "lint")]
    Vet(vet::Args),
    Lsp(lsp::Args),
    Values(values::Args),
    Schema(schema::Args),
    SaveSchemas(save_schemas::Args),
    Convert(convert::Args),
    Export(export::Args),
    Compare(compare::Args),
    Migrate(migrate::Args),
    Unittest(unittest::Args),
    Bundle(bundle::Args),
    Apply(apply::Args),
    Install(install::Args),
    Upgrade(upgrade::Args),
    Diff(diff::Args),
    Rollback(rollback::Args),
    #[command(aliases = ["delete", "del", "un"])]
    Uninstall(uninstall::Args),
    #[command(alias = "ls")]
    List(list::Args),
    Status(status::Args),
    #[command(alias = "hist")]
    History(history::Args),
    Get(get::Args),
    Test(test::Args),
    Package(package::Args),
    Push(push::Args),
    Pull(pull::Args),
    Show(show::Args),
    Registry(registry::Args),
    Repo(repo::Args),
    Search(search::Args),
    #[command(aliases = ["dep", "dependencies"])]
    Dependency(dependency::Args),
    Stack(stack::Args),
    Argocd(argocd::Args),
    Import(import::Args),
    Create(create::Args),
    Vendor(vendor::Args),
    Eval(eval::Args),
    #[command(alias = "completions")]
    Completion(completion::Args),
    Manual(manual::Args),
    Version(version::Args),
}

impl Command {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        match self {
            Command::Template(args) => template::run(args, sources),
            Command::Convert(args) => convert::run(args, sources),
            Command::Export(args) => export::run(args, sources),
            Command::Compare(args) => compare::run(args, sources),
            Command::Migrate(args) => migrate::run(args, sources),
            Command::Unittest(args) => unittest::run(args, sources),
            Command::Create(args) => create::run(args, sources),
            Command::Vendor(args) => vendor::run(args, sources),
            Command::Eval(args) => eval::run(args, sources),
            Command::Vet(args) => vet::run(args, sources),
            Command::Values(args) => values::run(args, sources),
            Command::Bundle(args) => bundle::run(args, sources),
            Command::Apply(args) => apply::run(args, sources),
            Command::Install(args) => install::run(args, sources),
            Command::Upgrade(args) => upgrade::run(args, sources),
            Command::Diff(args) => diff::run(args, sources),
            Command::Rollback(args) => rollback::run(args, sources),
            Command::Uninstall(args) => uninstall::run(args, sources),
            Command::List(args) => list::run(args),
            Command::Status(args) => status::run(args),
            Command::History(args) => history::run(args),
            Command::Get(args) => get::run(args),
            Command::Test(args) => test::run(args, sources),
            Command::Package(args) => package::run(args, sources),
            Command::Push(args) => push::run(args, sources),
            Command::Pull(args) => pull::run(args, sources),
            Command::Show(args) => show::run(args, sources),
            Command::Registry(args) => registry::run(args),
            Command::Repo(args) => repo::run(args, sources),
            Command::Search(args) => search::run(args, sources),
            Command::Dependency(args) => dependency::run(args, sources),
            Command::Stack(args) => stack::run(args, sources),
            Command::Argocd(args) => argocd::run(args, sources),
            Command::Import(args) => import::run(args, sources),
            Command::Schema(args) => schema::run(args, sources),
            Command::Completion(args) => completion::run(args),
            Command::Lsp(args) => lsp::run(args),
            Command::Manual(args) => manual::run(args),
            Command::SaveSchemas(args) => save_schemas::run(args),
            Command::Version(args) => version::run(args),
        }
    }
}
