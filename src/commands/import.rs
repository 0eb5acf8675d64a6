//! `cuechart import`.

use std::path::{Path, PathBuf};

use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_iac::{Origin, Plan, helmfile, terraform};

use super::Outcome;
use crate::{output, report};

/// Make a stack of the releases that another tool declares
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart import helmfile\n  cuechart import terraform ./infra -o stack.cue"
)]
pub struct Args {
    #[command(subcommand)]
    tool: Tool,
}

#[derive(clap::Subcommand)]
enum Tool {
    Helmfile(Helmfile),
    Terraform(Terraform),
}

/// Read a helmfile with its environments; no command that it names is run, and no secret is read
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart import helmfile helmfile.yaml.gotmpl -o stack.cue")]
struct Helmfile {
    /// A helmfile, a folder that has one, or a folder of them
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Import only this environment [default: all]
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    environment: Vec<String>,
    #[command(flatten)]
    target: Target,
}

/// Read each helm_release, and print the `removed` blocks that make Terraform let go of them
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart import terraform ./infra -o stack.cue --var-file prod.tfvars > removed.tf"
)]
struct Terraform {
    /// A folder of .tf files, a state file, or the JSON of `terraform show`
    path: PathBuf,
    #[command(flatten)]
    target: Target,
    /// A file of variables, besides those that Terraform reads by itself
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Set one variable
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
}

#[derive(clap::Args)]
struct Target {
    /// The stack to write
    #[arg(short, long, value_name = "FILE", default_value = "stack.cue")]
    output: PathBuf,
    /// Replace FILE if it exists, and keep a copy of it
    #[arg(long)]
    force: bool,
    /// The stack's name [default: the folder's, with a digest of the releases' names]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    match args.tool {
        Tool::Helmfile(args) => args.run(sources),
        Tool::Terraform(args) => args.run(sources),
    }
}

impl Helmfile {
    fn run(self, sources: &SourceMap) -> Outcome {
        self.target.check(&files_in(&self.path, &[".yaml", ".yml", ".gotmpl"]))?;
        let variables = std::env::vars_os()
            .filter_map(|(name, text)| name.into_string().ok().zip(text.into_string().ok()));
        let import = helmfile::Import {
            path: &self.path,
            environments: &self.environment,
            destination: self.target.folder(),
            name: self.target.name.as_deref(),
            variables: &Vec::from_iter(variables),
        };
        let (plan, warnings) = helmfile::import(&import, sources)?;
        self.target.write(plan, &warnings, sources)
    }
}

impl Terraform {
    fn run(self, sources: &SourceMap) -> Outcome {
        self.target.check(
            &[files_in(&self.path, &[".tf", ".tofu", ".tfvars", ".tfstate"]), self.var_file.clone()].concat(),
        )?;
        let import = terraform::Import {
            path: &self.path,
            variable_files: &self.var_file,
            variables: &self.var,
            destination: self.target.folder(),
            name: self.target.name.as_deref(),
        };
        let imported = terraform::import(&import, sources)?;
        self.target.write(imported.plan, &imported.warnings, sources)?;
        Ok(output::print_whole(imported.removed.as_bytes())?)
    }
}

/// `path`, and the files in it that have one of these `ends`.
fn files_in(path: &Path, ends: &[&str]) -> Vec<PathBuf> {
    let is_input = |path: &PathBuf| {
        ends.iter().any(|end| path.to_string_lossy().trim_end_matches(".json").ends_with(end))
    };
    let inner = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    inner.filter(is_input).chain([path.into()]).collect()
}

impl Target {
    fn folder(&self) -> &Path {
        self.output.parent().unwrap_or(&self.output)
    }

    fn check(&self, inputs: &[PathBuf]) -> Outcome {
        output::check_not_input(&self.output, inputs)?;
        if self.output.exists() && !self.force {
            let error = Diagnostic::error(Code::OutputFile, format!("{} exists", self.output.display()));
            return Err(error.with_help("choose another file, or pass --force").into());
        }
        Ok(())
    }

    fn write(&self, mut plan: Plan, warnings: &[Diagnostic], sources: &SourceMap) -> Outcome {
        // The releases in the cluster carry the name of the stack that this one follows.
        let earlier =
            (self.name.is_none() && self.output.is_file()).then(|| sources.read(&self.output).ok()).flatten();
        if let Some(name) = earlier.and_then(|file| plan.name_in(&file)) {
            plan.name = name;
        }
        report::print(warnings, sources);
        output::replace_private_file(&self.output, plan.to_stack().as_bytes())?;
        report::note(&format!(
            "wrote {} to {}",
            report::count(plan.releases.len(), "release"),
            self.output.display()
        ));
        for (_, hole) in plan.used_holes(&[]) {
            let way = match &hole.origin {
                Origin::Sops(path) => format!("sops, to read {path}"),
                Origin::File(_) => continue,
                _ if hole.is_secret => format!("the secret ${}", hole.variable()),
                _ => format!("--input {}", hole.name),
            };
            report::note(&format!("  it needs {way}"));
        }
        Ok(())
    }
}
