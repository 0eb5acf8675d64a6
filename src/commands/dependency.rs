//! `cuechart dependency`.

use std::path::{Path, PathBuf};

use cuechart::distribution::{dependencies, modules};
use cuechart_cue::{DEPENDENCIES_FOLDER, LayeredFiles, MODULE_FILE};
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart_helm::{Chart, Dependency};
use cuechart_package::Package;
use cuechart_registry::{Client, shown};
use serde_json::json;

use super::Outcome;
use super::release_output::{OutputFlag, table};
use crate::fetch_flags::{NetworkFlags, VerifyFlag};
use crate::{output, report};

/// Fetch what a chart or a package depends on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart dependency update ./chart")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Move to the newest versions that are allowed, note them, and fetch them
    #[command(alias = "up")]
    #[command(after_help = "Example:\n  cuechart dependency update ./chart")]
    Update(Fetch),
    /// Fetch the versions that Chart.lock or cue.mod/module.cue notes
    #[command(after_help = "Example:\n  cuechart dependency build ./chart")]
    Build(Fetch),
    /// List the dependencies, and whether each is there
    #[command(alias = "ls")]
    #[command(after_help = "Example:\n  cuechart dependency list ./chart")]
    List {
        /// A chart, or the folder of a package
        #[arg(default_value = ".")]
        source: PathBuf,
        #[command(flatten)]
        output: OutputFlag,
    },
}

#[derive(clap::Args)]
struct Fetch {
    /// The folder of a chart or a package
    #[arg(default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    verify: VerifyFlag,
    #[command(flatten)]
    network: NetworkFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    match args.action {
        Action::Update(fetch) => fetch.run(false, sources),
        Action::Build(fetch) => fetch.run(true, sources),
        Action::List { source, output } => {
            let rows = if Package::is_at(&source) {
                package_rows(&source, sources)?
            } else {
                chart_rows(&source, sources)?
            };
            let data = rows.iter().map(|[name, version, repository, status]| {
                json!({"name": name, "version": version, "repository": repository, "status": status})
            });
            Ok(output
                .print(data.collect(), table(["NAME", "VERSION", "REPOSITORY", "STATUS"], rows.clone()))?)
        }
    }
}

impl Fetch {
    fn run(&self, keeps_versions: bool, sources: &SourceMap) -> Outcome {
        let (folder, client, key) = (&self.folder, self.network.client(), self.verify.key()?);
        let resolver = dependencies::Resolver { folder, client: &client, key, sources };
        let resolved = if Package::is_at(folder) {
            self.fetch_modules(keeps_versions, &resolver)?;
            let Some(package) = package_in(folder, &client, sources)? else { return Ok(()) };
            resolver.resolve_package(&package, keeps_versions)?
        } else {
            resolver.resolve(keeps_versions)?
        };
        let mut change = output::Change::of(folder, &resolved.files);
        resolved.outdated.iter().for_each(|path| change.remove(path.strip_prefix(folder).unwrap_or(path)));
        change.commit()?;
        resolved
            .files
            .keys()
            .for_each(|path| report::note(&format!("wrote {}", folder.join(path).display())));
        Ok(())
    }

    fn fetch_modules(&self, keeps_versions: bool, resolver: &dependencies::Resolver<'_>) -> Outcome {
        let dependencies::Resolver { folder, client, sources, .. } = *resolver;
        if resolver.key.is_some() && !module_rows(folder, sources)?.is_empty() {
            return Err(Diagnostic::error(Code::Unsigned, "CUE modules have no signatures to verify").into());
        }
        if !keeps_versions && let Some(text) = modules::updated_declaration(folder, client, sources)? {
            output::write_file(&folder.join(MODULE_FILE), text.as_bytes())?;
        }
        let files = modules::fetch_all(folder, client, sources)?.0;
        let mut change = output::Change::of(folder, &files);
        change.remove(DEPENDENCIES_FOLDER);
        change.commit()?;
        if !files.is_empty() {
            let carried = folder.join(DEPENDENCIES_FOLDER);
            report::note(&format!("wrote {} to {}", report::count(files.len(), "file"), carried.display()));
        }
        Ok(())
    }
}

/// The package in a folder of CUE; `None` if that is a plain module, which has no `meta`.
fn package_in(folder: &Path, client: &Client, sources: &SourceMap) -> Result<Option<Package>, Diagnostics> {
    match Package::open(modules::complete(LayeredFiles::of_folder(folder), client, sources)?, sources) {
        Err(errors) if errors.iter().all(|error| error.code == Code::InvalidPackage) => Ok(None),
        loaded => loaded.map(Some),
    }
}

/// The modules, and then the Helm charts.
fn package_rows(folder: &Path, sources: &SourceMap) -> Result<Vec<[String; 4]>, Diagnostics> {
    let mut rows = module_rows(folder, sources)?;
    if let Some(package) = package_in(folder, &NetworkFlags::default().client(), sources)? {
        let carried = package.carried_charts()?;
        rows.extend(package.chart_dependencies().into_iter().map(|one| chart_row(&carried, one)));
    }
    Ok(rows)
}

fn chart_rows(path: &Path, sources: &SourceMap) -> Result<Vec<[String; 4]>, Diagnostics> {
    let chart = Chart::load(path, sources)?;
    Ok(chart.metadata.dependencies.iter().map(|one| chart_row(&chart, one)).collect())
}

fn chart_row(parent: &Chart, dependency: &Dependency) -> [String; 4] {
    let status = match dependencies::present(parent, dependency) {
        Some(subchart) if dependencies::is_met(dependency, &subchart.metadata.version) => "ok",
        Some(_) => "wrong version",
        None => "missing",
    };
    [&dependency.name, &dependency.version, shown(&dependency.repository).as_str(), status].map(String::from)
}

fn module_rows(folder: &Path, sources: &SourceMap) -> Result<Vec<[String; 4]>, Diagnostics> {
    let files = LayeredFiles::of_folder(folder);
    let rows = modules::declaration(&files, MODULE_FILE, sources)?.requirements.into_iter().map(|one| {
        let status = if modules::is_carried(&files, &one) { "ok" } else { "fetched on use" };
        [&format!("{}@{}", one.path, one.major()), one.version.as_str(), "CUE_REGISTRY", status]
            .map(String::from)
    });
    Ok(rows.collect())
}
