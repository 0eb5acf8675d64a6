//! `cuechart repo`.

use std::path::{Path, PathBuf};

use cuechart::Source;
use cuechart_data::{Diagnostic, Diagnostics, SourceMap};
use cuechart_package::Package;
use cuechart_registry::{Client, IndexFile, Repository, shown};
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, table};
use crate::fetch_flags::{NetworkFlags, ServerFlags};
use crate::{output, report};

/// Keep a list of repositories, or make one
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart repo add team https://charts.example.com\n  cuechart template team/shop --version ^1"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a repository, so that NAME/CHART is a SOURCE
    #[command(after_help = "Example:\n  cuechart repo add team https://charts.example.com")]
    Add {
        /// Your name for it
        name: String,
        /// The address of the folder that holds its index.yaml
        url: String,
        /// Replace a repository of that name
        #[arg(long)]
        force_update: bool,
        /// Send the password also to other hosts that its index names
        #[arg(long)]
        pass_credentials: bool,
        #[command(flatten)]
        server: ServerFlags,
    },
    /// List your repositories, and Helm's
    #[command(alias = "ls")]
    #[command(after_help = "Example:\n  cuechart repo list -o json")]
    List(OutputFlag),
    /// Download the indexes again
    #[command(alias = "up")]
    #[command(after_help = "Example:\n  cuechart repo update team")]
    Update {
        /// The repositories [default: all]
        names: Vec<String>,
        #[command(flatten)]
        network: NetworkFlags,
    },
    /// Remove repositories from the list
    #[command(alias = "rm")]
    #[command(after_help = "Example:\n  cuechart repo remove team")]
    Remove {
        /// Their names
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Write the index.yaml of a folder of archives
    #[command(after_help = "Example:\n  cuechart repo index dist --url https://charts.example.com")]
    Index {
        /// The folder
        folder: PathBuf,
        /// The address at which the folder will be served [default: addresses are relative]
        #[arg(long)]
        url: Option<String>,
        /// Keep the entries of this index too
        #[arg(long, value_name = "FILE")]
        merge: Option<PathBuf>,
    },
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let local = || NetworkFlags::default().client();
    match args.action {
        Action::Add { name, url, force_update, pass_credentials, server } => {
            let (settings, given) = (server.settings()?, Repository::at(&url)?);
            let (credentials, tls) =
                (settings.credentials.clone().or(given.credentials.clone()), settings.tls.clone());
            let repository =
                Repository { name, credentials, tls, passes_credentials: pass_credentials, ..given };
            Client::new(settings).add_repository(&repository, force_update)?;
            report::note(&format!("added {}", repository.name));
        }
        Action::List(format) => {
            let row = |one: Repository| {
                [one.name, shown(&one.url), if one.is_helms { "helm" } else { "cuechart" }.into()]
            };
            let rows: Vec<_> = local().repositories()?.into_iter().map(row).collect();
            let data = rows
                .iter()
                .map(|[name, url, list]| json!({"name": name, "url": url, "list": list}))
                .collect();
            format.print(data, table(["NAME", "URL", "LIST"], rows))?;
        }
        Action::Update { names, network } => update(&names, &network.client())?,
        Action::Remove { names } => names.iter().try_for_each(|name| local().remove_repository(name))?,
        Action::Index { folder, url, merge } => index(&folder, url.as_deref(), merge.as_deref(), sources)?,
    }
    Ok(())
}

/// One repository that is down does not hold up the others.
fn update(names: &[String], client: &Client) -> Outcome {
    let named: Vec<Repository> =
        names.iter().map(|name| client.find_repository(name)).collect::<Result<_, _>>()?;
    let repositories = if named.is_empty() { client.repositories()? } else { named };
    let settings = cuechart_data::Scope::current();
    let errors: Vec<Diagnostic> = std::thread::scope(|scope| {
        let threads: Vec<_> = repositories
            .iter()
            .map(|one| scope.spawn(|| settings.enter(|| client.refresh(one).err())))
            .collect();
        threads
            .into_iter()
            .filter_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    report::note(&format!("updated {} of {}", repositories.len() - errors.len(), repositories.len()));
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

fn index(folder: &Path, url: Option<&str>, merge: Option<&Path>, sources: &SourceMap) -> Outcome {
    let read = |path: &Path| std::fs::read(path).map_err(|error| Diagnostic::io("read", path, &error));
    folder.read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?;
    // As in Helm, the index to merge need not exist yet, so that a first run is like every other.
    let earlier =
        merge.filter(|path| path.exists()).map(|path| IndexFile::parse(&path.to_string_lossy(), read(path)?));
    let (mut index, mut paths) = (earlier.transpose()?.unwrap_or_default(), Package::paths_in(folder));
    paths.retain(|path| path.ends_with(".tgz") && path.matches('/').count() < 2);
    paths.sort();
    for path in &paths {
        let file = folder.join(path);
        index.add(&Source::load(&file, sources)?.metadata(), url, path, &read(&file)?);
    }
    output::write_file(&folder.join("index.yaml"), index.into_yaml().as_bytes())?;
    report::note(&format!("indexed {}", report::count(paths.len(), "archive")));
    Ok(())
}
