//! Terraform's `helm_release`: reading configurations and states, and writing configurations.
//!
//! A configuration is evaluated (`config`, `module`, `eval`) and a state is decoded (`state`) to the
//! same list of `Declared` resources. `release` and `values` then do what the provider would do with each.

mod blocks;
mod config;
mod context;
mod eval;
mod functions;
mod graph;
mod module;
mod native;
mod overrides;
mod providers;
mod references;
mod release;
mod secrets;
mod state;
mod template;
mod value;
mod values;
mod variables;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap, Span};

use crate::Plan;
use context::Context;
pub use native::write_native;
use value::Value;
pub use write::write;

const RESOURCE_TYPE: &str = "helm_release";

/// What to import.
#[derive(Debug)]
pub struct Import<'a> {
    /// A folder of HCL, a state file, or the JSON of `terraform show`.
    pub path: &'a Path,
    /// Further `.tfvars` files; later ones win.
    pub variable_files: &'a [PathBuf],
    /// Variables as `NAME=VALUE`, which outrank the files.
    pub variables: &'a [String],
    /// The folder that the stack will be in, from which its paths start.
    pub destination: &'a Path,
    /// The stack's name, unless it is made up from the folder and the releases.
    pub name: Option<&'a str>,
}

/// What an import gives.
#[derive(Debug)]
pub struct Imported {
    /// The releases.
    pub plan: Plan,
    /// The `removed` blocks that make Terraform forget them and leave them in the cluster.
    pub removed: String,
    /// What could not be carried over, and what is probably not what was meant.
    pub warnings: Vec<Diagnostic>,
}

/// One instance of a `helm_release`.
#[derive(Debug, Default)]
struct Declared {
    /// Such as `module.a["x"].helm_release.b`, without the resource's own key.
    address: String,
    /// Its `count.index` or `each.key`.
    key: Option<String>,
    /// A hole, if it is not known whether it exists.
    condition: Option<String>,
    attributes: Vec<Attribute>,
    /// The configuration of the provider that it uses.
    provider: providers::Provider,
    /// The addresses of the releases that it depends on.
    needs: BTreeSet<String>,
    span: Span,
}

/// An argument, or one nested block as a list of one object.
#[derive(Clone, Debug)]
struct Attribute {
    name: String,
    value: Value,
    /// Whether it is in the form of the provider's version 2.
    is_block: bool,
    span: Span,
}

/// Reads every `helm_release`.
pub fn import(import: &Import<'_>, sources: &SourceMap) -> Result<Imported, Diagnostics> {
    let is_code = import.path.is_dir() || config::is_code(&import.path.to_string_lossy());
    let root = if import.path.is_dir() { import.path } else { import.path.parent().unwrap_or(import.path) };
    let context = Context::new(sources, root.into());
    import.path.metadata().map_err(|error| Diagnostic::io("read", import.path, &error))?;
    let declared =
        if is_code { module::read(&context, import)? } else { state::read(&context, import.path)? };
    if declared.is_empty() {
        let error = Diagnostic::error(
            Code::NoReleases,
            format!("{} has no instance of a {RESOURCE_TYPE}", import.path.display()),
        );
        return Err(Diagnostics(context.warnings.take().into_iter().chain([error]).collect()));
    }
    let releases = release::translate(&context, &declared, import.destination)?;
    let mut plan = Plan { releases, holes: context.holes.take(), ..Plan::default() };
    plan.name = import.name.map_or_else(|| plan.default_name(root), String::from);
    plan.used_holes(&[]).into_iter().filter_map(|(_, hole)| hole.cause).for_each(|cause| context.warn(cause));
    let addresses: BTreeSet<String> = declared.iter().map(|one| without_keys(&one.address)).collect();
    let block = |address: &String| {
        format!("removed {{\n  from = {address}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n")
    };
    Ok(Imported {
        plan,
        removed: addresses.iter().map(block).collect::<Vec<_>>().join("\n"),
        warnings: context.warnings.take(),
    })
}

/// An address without the keys of instances, which a `removed` block must not have.
fn without_keys(address: &str) -> String {
    static KEY: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"\[("(\\.|[^"\\])*"|[^\]"]*)\]"#).expect("the pattern is valid")
    });
    KEY.replace_all(address, "").into()
}
