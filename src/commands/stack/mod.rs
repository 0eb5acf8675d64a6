//! `cuechart stack`.

mod live;
mod offline;
mod secrets;
mod summary;

use std::path::PathBuf;

use cuechart::stack::{Choices, Direction, Fetched, Lock, Missing, Stack, Supplier};
use cuechart_data::{Diagnostic, Diagnostics, SourceMap};
use cuechart_registry::Client;

use super::Outcome;
use crate::fetch_flags::{NetworkFlags, VerifyFlag};
use crate::{output, redact, report};
use secrets::Secrets;

/// How many releases are worked on at once, unless the user says otherwise.
pub const PARALLEL: usize = 8;

/// Work on all the releases of a stack, in the order that their needs give
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart stack diff -e prod\n  cuechart stack apply -e prod --prune")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Vet(offline::Vet),
    Template(offline::Template),
    Bundle(offline::Seal),
    Lock(offline::Pin),
    Push(offline::Push),
    Diff(live::Diff),
    Apply(live::Apply),
    Delete(live::Delete),
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    match args.action {
        Action::Vet(action) => action.run(sources),
        Action::Template(action) => action.run(sources),
        Action::Bundle(action) => action.run(sources),
        Action::Lock(action) => action.run(sources),
        Action::Push(action) => action.run(sources),
        Action::Diff(action) => action.run(sources),
        Action::Apply(action) => action.run(sources),
        Action::Delete(action) => action.run(sources),
    }
}

/// Which stack, and for which environment.
#[derive(clap::Args)]
#[command(next_help_heading = "Stack")]
pub struct StackFlags {
    /// A CUE file, or a folder with a package
    #[arg(default_value = "stack.cue", help_heading = None)]
    pub stack: PathBuf,
    /// The environment
    #[arg(short, long, value_name = "NAME")]
    environment: Option<String>,
    /// Set one of the stack's inputs
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,
    /// A YAML file of inputs
    #[arg(long, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub network: NetworkFlags,
}

impl StackFlags {
    pub fn load(&self, supplier: Supplier<'_>, sources: &SourceMap) -> Result<Stack, Diagnostics> {
        self.load_as(Choices::default(), supplier, sources)
    }

    fn load_as(
        &self,
        extent: Choices,
        supplier: Supplier<'_>,
        sources: &SourceMap,
    ) -> Result<Stack, Diagnostics> {
        let choices = Choices {
            environment: self.environment.clone(),
            input_files: self.inputs.clone(),
            inputs: self.input.clone(),
            ..extent
        };
        Stack::load(&self.stack, &choices, supplier, &self.network.client(), sources)
    }

    /// Loads the stack without values, and with the logins of the releases `keys`. A secret that is not at hand does
    /// not matter for that.
    fn load_outline(
        &self,
        keys: Vec<String>,
        secrets: &Secrets,
        sources: &SourceMap,
    ) -> Result<Stack, Diagnostics> {
        let supply = |missing: &Missing<'_>| {
            let Missing::Secret { is_yaml, .. } = missing else { return Ok(None) };
            Ok(secrets.read(missing)?.or(Some(if *is_yaml { "{}" } else { "" }.into())))
        };
        self.load_as(Choices { only: Some(keys), skips_values: true, ..Choices::default() }, &supply, sources)
    }
}

/// Which of a stack's releases, and how many at once.
#[derive(clap::Args)]
#[command(next_help_heading = "Stack")]
struct ScopeFlags {
    /// Work only on this release, and on those that must come before it
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    only: Vec<String>,
    /// The same for the releases that have all these labels, such as tier=web,name!=old; several selectors add up
    #[arg(long, value_name = "LABELS")]
    selector: Vec<String>,
    /// Leave out those that must come before the chosen releases
    #[arg(long)]
    skip_needs: bool,
    /// How many releases to work on at once
    #[arg(long, value_name = "COUNT", default_value_t = PARALLEL)]
    parallel: usize,
    #[command(flatten)]
    file: StackFlags,
}

impl ScopeFlags {
    /// The keys of the releases that are worked on.
    fn worked_on(&self, secrets: &Secrets, sources: &SourceMap) -> Result<Vec<String>, Diagnostics> {
        let part = self.part(&self.file.load_outline(Vec::new(), secrets, sources)?, Direction::Forward)?;
        Ok(part.releases.into_iter().map(|release| release.key).collect())
    }

    /// Loads the stack with the values and the secrets of those releases.
    fn load(&self, sources: &SourceMap) -> Result<Stack, Diagnostics> {
        let (secrets, is_narrowed) = (Secrets::default(), !self.only.is_empty() || !self.selector.is_empty());
        let only = is_narrowed.then(|| self.worked_on(&secrets, sources)).transpose()?;
        let stack =
            self.file.load_as(Choices { only, ..Choices::default() }, &|one| secrets.read(one), sources)?;
        stack.releases.iter().for_each(|release| redact::hide_values(&release.values));
        Ok(stack)
    }

    /// The keys of the chosen releases; none means all.
    fn keys(&self, whole: &Stack) -> Result<Vec<String>, Diagnostic> {
        Ok([self.only.clone(), whole.selected(&self.selector)?].concat())
    }

    fn part(&self, whole: &Stack, direction: Direction) -> Result<Stack, Diagnostic> {
        let keys = self.keys(whole)?;
        let mut part = whole.narrowed(&keys, direction)?;
        if self.skip_needs && !keys.is_empty() {
            part.keep_only(&keys);
        }
        Ok(part)
    }
}

/// For the commands that need the releases' sources.
#[derive(clap::Args)]
struct FetchFlags {
    #[command(flatten)]
    scope: ScopeFlags,
    /// Refuse a published source that the lock file does not pin
    #[arg(long, help_heading = "Stack")]
    locked: bool,
    #[command(flatten)]
    verify: VerifyFlag,
}

/// A stack, the part of it that is worked on, and its lock file.
struct Opened {
    whole: Stack,
    part: Stack,
    lock: Lock,
    client: Client,
}

impl FetchFlags {
    fn open(&self, whole: Stack) -> Result<Opened, Diagnostics> {
        let mut lock = Lock::read(&whole)?;
        lock.is_binding = self.locked;
        Ok(Opened {
            part: self.scope.part(&whole, Direction::Forward)?,
            whole,
            lock,
            client: self.scope.file.network.client(),
        })
    }

    /// Fetches the sources and hands them to `work`, with the whole stack. With `may_pin`, new pins are saved first.
    fn with<T>(
        &self,
        may_pin: bool,
        sources: &SourceMap,
        work: impl FnOnce(&Fetched<'_>, &Stack) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let Opened { whole, part, mut lock, client } = self.open(self.scope.load(sources)?)?;
        let fetched =
            part.fetch(&mut lock, self.verify.key()?.as_ref(), self.scope.parallel, &client, sources)?;
        if may_pin && !self.locked {
            save(&lock)?;
        }
        work(&fetched, &whole)
    }
}

fn save(lock: &Lock) -> Outcome {
    if let Some(text) = lock.changed_text() {
        output::write_file(&lock.path, text.as_bytes())?;
        report::note(&format!("wrote {}", lock.path.display()));
    }
    Ok(())
}
