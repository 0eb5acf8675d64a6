//! `cuechart import`.

use std::path::PathBuf;

use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_iac::terraform::{self, Import};

use super::Outcome;
use crate::{output, report};

/// Make a stack of the releases that another tool declares
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart import terraform ./infra -o stack.cue")]
pub struct Args {
    #[command(subcommand)]
    tool: Tool,
}

#[derive(clap::Subcommand)]
enum Tool {
    Terraform(Terraform),
}

/// Read each helm_release, and print the `removed` blocks that make Terraform let go of them
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart import terraform ./infra -o stack.cue --var-file prod.tfvars > removed.tf"
)]
struct Terraform {
    /// A folder of .tf files, a state file, or the JSON of `terraform show`
    path: PathBuf,
    /// The stack to write
    #[arg(short, long, value_name = "FILE", default_value = "stack.cue")]
    output: PathBuf,
    /// Replace FILE if it exists, and keep a copy of it
    #[arg(long)]
    force: bool,
    /// The stack's name [default: the folder's, with a digest of the releases' names]
    #[arg(long)]
    name: Option<String>,
    /// A file of variables, besides those that Terraform reads by itself
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Set one variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
}

/// The files that are Terraform's, or that the user names.
fn inputs(args: &Terraform) -> Vec<PathBuf> {
    let is_terraforms = |path: &PathBuf| {
        let name = path.to_string_lossy();
        [".tf", ".tofu", ".tfvars", ".tfstate"]
            .iter()
            .any(|end| name.trim_end_matches(".json").ends_with(end))
    };
    let inner = args.path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    inner.filter(is_terraforms).chain([args.path.clone()]).chain(args.var_file.clone()).collect()
}

pub fn run(Args { tool: Tool::Terraform(args) }: Args, sources: &SourceMap) -> Outcome {
    output::check_not_input(&args.output, inputs(&args).iter())?;
    if args.output.exists() && !args.force {
        let error = Diagnostic::error(Code::OutputFile, format!("{} exists", args.output.display()));
        return Err(error.with_help("choose another file, or pass --force").into());
    }
    let import = Import {
        path: &args.path,
        variable_files: &args.var_file,
        variables: &args.var,
        destination: args.output.parent().unwrap_or(&args.output),
        name: args.name.as_deref(),
    };
    let mut imported = terraform::import(&import, sources)?;
    // The releases in the cluster carry the name of the stack that this one follows.
    let earlier =
        (args.name.is_none() && args.output.is_file()).then(|| sources.read(&args.output).ok()).flatten();
    if let Some(name) = earlier.and_then(|file| imported.plan.name_in(&file)) {
        imported.plan.name = name;
    }
    report::print(&imported.warnings, sources);
    output::replace_private_file(&args.output, imported.plan.to_stack().as_bytes())?;
    report::note(&format!(
        "wrote {} to {}",
        report::count(imported.plan.releases.len(), "release"),
        args.output.display()
    ));
    for (_, hole) in imported.plan.used_holes(&[]) {
        let way = if hole.is_secret {
            format!("the secret ${}", hole.variable())
        } else {
            format!("--input {}", hole.name)
        };
        report::note(&format!("  it needs {way}"));
    }
    Ok(output::print_whole(imported.removed.as_bytes())?)
}
