//! `cuechart import`.

use std::path::PathBuf;

use cuechart_data::{Diagnostic, SourceMap};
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
    /// Replace FILE if it exists
    #[arg(long)]
    force: bool,
    /// The stack's name [default: that of the folder]
    #[arg(long)]
    name: Option<String>,
    /// A file of variables, besides those that Terraform reads by itself
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Set one variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
}

pub fn run(Args { tool: Tool::Terraform(args) }: Args, sources: &SourceMap) -> Outcome {
    if args.output.exists() && !args.force {
        let error = Diagnostic::error("output-file", format!("{} exists", args.output.display()));
        return Err(error.with_help("choose another file, or pass --force").into());
    }
    let import = Import {
        path: &args.path,
        variable_files: &args.var_file,
        variables: &args.var,
        destination: args.output.parent().unwrap_or(&args.output),
        name: args.name.as_deref(),
    };
    let imported = terraform::import(&import, sources)?;
    report::print(&imported.warnings, sources);
    output::write_file(&args.output, imported.plan.to_stack().as_bytes())?;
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
