//! `cuechart bundle`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cuechart::check::assume_real_apis;
use cuechart::release::{Request, Reuse};
use cuechart_apply::Options;
use cuechart_bundle::{Bundle, Filling, Hole};
use cuechart_data::{Code, Diagnostic, Diagnostics, Node, SourceMap};

use super::Outcome;
use crate::fetch_flags::{SignFlag, write_signature};
use crate::flags::{Input, InputFlags};
use crate::progress::Reporter;
use crate::{output, report};

/// Render and check a release, and seal it in one file for `apply`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart bundle shop ./chart -f prod.yaml -n shop -o shop.bundle")]
pub struct Args {
    /// The name of the release
    name: String,
    /// A chart or a package
    source: PathBuf,
    /// The bundle to write; only its owner can read it, since it may hold secrets
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace FILE even if it is not a bundle, and keep a copy of it
    #[arg(long)]
    force: bool,
    /// The revision to render as [default: 1, or 2 with --is-upgrade]
    #[arg(long, value_name = "NUMBER", conflicts_with = "cluster", value_parser = clap::value_parser!(u32).range(1..))]
    revision: Option<u32>,
    /// With --cluster, replace generated passwords, keys and certificates with fresh ones
    #[arg(long, requires = "cluster")]
    rotate_generated: bool,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    input: InputFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    // A slip in `-o` must not cost the user a values file.
    output::check_not_input(&args.output, [&args.source])?;
    let is_foreign = output::is_foreign(&args.output, Bundle::is_archive);
    if is_foreign && !args.force {
        let message = format!("{} exists, and is not a bundle", args.output.display());
        return Err(Diagnostic::error(Code::OutputFile, message)
            .with_help("choose another file, or pass --force")
            .into());
    }
    let key = args.sign.key()?;
    let mut input = args.input.load(Some(&args.name), &args.source, sources)?;
    output::check_not_input(&args.output, &files_of(&input.values.root, sources))?;
    input.checks.includes_crds = true;
    let bundle = match input.cluster.clone() {
        Some(cluster) => {
            let Input { source, values, options, checks, .. } = input;
            let mut request =
                Request { source: &source, values, options, checks, reuse: Reuse::Nothing, sources };
            let options = Options { rotate_generated: args.rotate_generated, ..Options::default() };
            let reporter = Reporter::new(sources);
            request.seal(&cluster, &options, &|progress| reporter.show(progress))?
        }
        None => {
            let render = &mut input.options.render;
            render.release.revision = args.revision.unwrap_or(1 + u32::from(render.release.is_upgrade));
            seal_offline(input, cuechart::seal_with_holes, sources)?
        }
    };
    let bytes = bundle.to_bytes().map_err(|error| Diagnostic::io("write", &args.output, &error))?;
    let write = if is_foreign { output::replace_private_file } else { output::write_private_file };
    write(&args.output, &bytes)?;
    write_signature(key.as_ref(), &args.output, &bytes)?;
    let (objects, hooks) =
        (report::count(bundle.objects().count(), "object"), report::count(bundle.hooks.len(), "hook"));
    report::note(&format!(
        "sealed {objects}, {hooks} and {} in {}",
        report::count(bundle.crds.len(), "CRD"),
        args.output.display()
    ));
    report_holes(&bundle);
    Ok(())
}

/// Names the holes that hold a secret of their own, rather than an encoding of another.
fn report_holes(bundle: &Bundle) {
    let is_own = |hole: &&Hole| match &hole.filling {
        Filling::Call { function, .. } => !hole.name.contains(&format!(".{function}")),
        Filling::Secret { .. } => true,
    };
    let names: Vec<&str> = bundle.holes.iter().filter(is_own).map(|hole| hole.name.as_str()).collect();
    if !names.is_empty() {
        report::note(&format!("left for `apply` to find or draw: {}", names.join(", ")));
    }
}

/// The files that `values` were read from.
fn files_of(values: &Node, sources: &SourceMap) -> BTreeSet<PathBuf> {
    let own = sources.get(values.span.file).map(|file| PathBuf::from(file.name.as_str()));
    let fields = values.as_map().into_iter().flat_map(|map| map.iter());
    own.into_iter().chain(fields.flat_map(|(_, inner)| files_of(inner, sources))).collect()
}

/// Seals for a new cluster of the version that `input` names, and prints the warnings.
pub fn seal_offline(
    mut input: Input,
    seal: cuechart::Sealer,
    sources: &SourceMap,
) -> Result<Bundle, Diagnostics> {
    assume_real_apis(&mut input.options.render.capabilities);
    let (bundle, warnings) = seal(&input.run(sources), &input.values, &input.render(sources)?)?;
    report::print(&warnings, sources);
    Ok(bundle)
}
