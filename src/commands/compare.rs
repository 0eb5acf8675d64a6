//! `cuechart compare`.

use std::path::{Path, PathBuf};

use cuechart::source::add_values_file;
use cuechart_bundle::Bundle;
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use serde_json::json;

use super::Outcome;
use super::diff_flags::DiffFlags;
use crate::fetch_flags::OldVersionFlag;
use crate::flags::{Input, InputFlags};
use crate::{redact, report};

/// Show how the objects of two charts, packages, bundles or sets of values differ, with no cluster
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart compare ./shop-1.0.0.tgz ./shop -f prod.yaml --ignore helm.sh/chart\n  \
    cuechart compare ./shop --old-values staging.yaml --new-values prod.yaml"
)]
pub struct Args {
    /// A chart, a package or a bundle
    old: PathBuf,
    /// Another [default: the same]
    new: Option<PathBuf>,
    /// A file of values for OLD alone, over those that both get
    #[arg(long, value_name = "FILE")]
    old_values: Vec<PathBuf>,
    /// A file of values for NEW alone, over those that both get
    #[arg(long, value_name = "FILE")]
    new_values: Vec<PathBuf>,
    /// The name of the release [default: that of a bundle, or release-name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    old_version: OldVersionFlag,
    #[command(flatten)]
    output: DiffFlags,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (origin, version) = (args.input.origin(), args.input.origin().version());
    let old_version = args.old_version.version.as_deref().or(version.filter(|_| args.new.is_none()));
    let sides: [(&Path, Option<&str>, &[PathBuf]); 2] = [
        (&args.old, old_version, &args.old_values),
        (args.new.as_ref().unwrap_or(&args.old), version, &args.new_values),
    ];
    let (mut bundles, mut unsealed) = ([None, None], Vec::new());
    for (at, (place, version, files)) in sides.into_iter().enumerate() {
        let (found, client) = origin.find_version(place, version)?;
        if !found.is_bundle() {
            unsealed.push((at, found.source(&client, sources)?, files));
        } else if files.is_empty() {
            bundles[at] = Some(found.bundle()?);
        } else {
            return Err(takes_no_values(place).into());
        }
    }
    if unsealed.is_empty() && args.input.common.has_values() {
        return Err(takes_no_values(&args.old).into());
    }
    let sealed =
        bundles.iter().flatten().next().map(|bundle| (bundle.name.clone(), bundle.namespace.clone()));
    let name = args.name.as_deref().or(sealed.as_ref().map(|(name, _)| name.as_str()));
    // Values may come from standard input, so they are read once.
    let mut shared: Option<Input> = None;
    for (at, source, files) in unsealed {
        let mut input = match shared.take() {
            Some(input) => Input { source, ..input },
            None => args.input.with_source(name, source, sources)?,
        };
        if let Some((_, namespace)) = sealed.as_ref().filter(|_| !args.input.common.has_namespace()) {
            input.options.render.release.namespace = namespace.into();
        }
        bundles[at] = Some(rendered(&input, files, sources)?);
        shared = Some(input);
    }
    let [old, new] = bundles.map(Option::unwrap_or_default);
    redact::hide(&[&old.sensitive[..], &new.sensitive].concat());
    let mut diff = cuechart_apply::compare(&old, &new);
    diff.ignore(&args.input.common.ignored_fields())?;
    Ok(args.output.conclude(json!(diff), &args.output.text(&diff), diff.is_empty())?)
}

fn takes_no_values(bundle: &Path) -> Diagnostic {
    Diagnostic::error(Code::Usage, format!("{} is a bundle, whose values are sealed in it", bundle.display()))
}

fn rendered(input: &Input, files: &[PathBuf], sources: &SourceMap) -> Result<Bundle, Diagnostics> {
    let mut values = input.values.clone();
    for path in files {
        add_values_file(&mut values, &sources.read(path)?, sources)?;
        redact::hide_values(&values);
    }
    let (bundle, warnings) = cuechart::comparable(&input.run(sources), &values)?;
    report::print(&warnings, sources);
    Ok(bundle)
}
