//! `cuechart vendor`.

use std::path::PathBuf;

use cuechart_cue::DiskFiles;
use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_package::{KUBERNETES_MINOR, Package};

use super::Outcome;
use crate::{output, report};

/// Write the libraries that a package imports into its cue.mod/, for the stock cue and for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart vendor ./shop --crd certificates.yaml")]
pub struct Args {
    /// The package's folder
    #[arg(default_value = ".")]
    package: PathBuf,
    /// Also generate the package GROUP/VERSION for each CustomResourceDefinition in this file
    #[arg(long, value_name = "FILE")]
    crd: Vec<PathBuf>,
    /// The version of Kubernetes whose types are written, such as 1.33 [default: the newest built in]
    #[arg(long, value_name = "VERSION", value_parser = minor)]
    kube_version: Option<u32>,
    /// Replace libraries that the package carries in another version, and keep copies of them
    #[arg(long)]
    force: bool,
}

fn minor(version: &str) -> Result<u32, &'static str> {
    let minor = version
        .trim_start_matches('v')
        .strip_prefix("1.")
        .and_then(|rest| rest.split('.').next()?.parse().ok());
    minor.ok_or("expected a version such as 1.33")
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    if !Package::is_at(&args.package) {
        return Err(Diagnostic::error(
            Code::InvalidPackage,
            format!("{} is not a CUE package", args.package.display()),
        )
        .into());
    }
    let crds = cuechart::check::read_crds(&args.crd, sources)?;
    let (own, paths) = (DiskFiles(args.package.clone()), Package::paths_in(&args.package));
    let minor = args.kube_version.unwrap_or(KUBERNETES_MINOR);
    let vendored = cuechart_package::vendor(&own, &paths, &crds, minor, args.force, sources)?;
    let kept = vendored.kept.iter().map(|path| {
        Diagnostic::warning(Code::LibraryKept, format!("the package carries another version of {path}"))
            .with_help("--force replaces it")
    });
    report::print(&kept.collect::<Vec<_>>(), sources);
    let mut change = output::Change::of(&args.package, &vendored.files);
    // Nothing tells another version of a library from an edited one.
    change.keep_copies("cue.mod", |_| true)?;
    change.commit()?;
    let files = report::count(vendored.files.len(), "file");
    report::note(&format!("wrote {files} to {}", args.package.join("cue.mod").display()));
    Ok(())
}
