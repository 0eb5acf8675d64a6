//! `cuechart template`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cuechart_bundle::{Event, Role, kind_rank};
use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_helm::{Glob, Rendered};

use super::Outcome;
use crate::flags::InputFlags;
use crate::output::{self, Access, Folder};
use crate::report;

/// Render a chart or a package, and check its objects
#[derive(clap::Args)]
#[command(
    allow_missing_positional = true,
    after_help = "Example:\n  cuechart template shop ./chart -f prod.yaml --set image.tag=1.4.2"
)]
pub struct Args {
    /// The name of the release [default: release-name]
    name: Option<String>,
    /// A chart or a package
    source: PathBuf,

    /// Also print the files of crds/
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out test hooks
    #[arg(long)]
    skip_tests: bool,
    /// Print only what this file renders, such as templates/service.yaml; may be a pattern
    #[arg(short, long, value_name = "FILE")]
    show_only: Vec<String>,
    /// Write a file for each template into this folder, instead of printing
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long, requires = "output_dir")]
    force: bool,
    #[command(flatten)]
    input: InputFlags,
}

/// The file that a document comes from, and its text.
type Piece<'a> = (&'a str, &'a str);

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    if let Some(folder) = &args.output_dir {
        output::check_folder(folder, &args.source, args.force)?;
    }
    let mut input = args.input.load(args.name.as_deref(), &args.source, sources)?;

    input.options.skip_crds = !args.include_crds && !input.options.validate;
    input.options.skip_notes = true;
    input.checks.includes_crds = true;
    let rendered = input.render(sources)?;
    let pieces = select(in_install_order(&rendered, &args, sources), &args.show_only)?;
    match &args.output_dir {
        Some(folder) => {
            write_files(folder, input.source.metadata().str_in(&["name"]).unwrap_or(""), &pieces)?
        }
        None => output::print_all(texts(&pieces).map(str::as_bytes))?,
    }
    // Freeing a large result takes longer than printing it.
    std::mem::forget((rendered, input));
    Ok(())
}

fn in_install_order<'a>(rendered: &'a Rendered, args: &Args, sources: &SourceMap) -> Vec<Piece<'a>> {
    let mut documents = Vec::new();
    for document in &rendered.documents {
        let is_hook = match Role::of(&document.node) {
            Role::Object => false,
            Role::Hook(hook) if args.no_hooks || (args.skip_tests && hook.events.contains(&Event::Test)) => {
                continue;
            }
            Role::Hook(_) => true,
            Role::UnknownHook(event) => {
                report::print(&[Role::warning(&document.source, &event)], sources);
                continue;
            }
        };
        documents.push((is_hook, kind_rank(document.node.str_in(&["kind"]).unwrap_or("")), document));
    }
    documents.sort_by_key(|&(is_hook, rank, _)| (is_hook, rank));
    let crds = rendered
        .crds
        .iter()
        .filter(|_| args.include_crds)
        .map(|file| (file.source.as_str(), file.text.as_str()));
    crds.chain(
        documents.into_iter().map(|(_, _, document)| (document.source.as_str(), document.text.as_str())),
    )
    .collect()
}

fn select<'a>(pieces: Vec<Piece<'a>>, patterns: &[String]) -> Result<Vec<Piece<'a>>, Diagnostic> {
    if patterns.is_empty() {
        return Ok(pieces);
    }
    let mut selected = Vec::new();
    for pattern in patterns {
        let (glob, before) = (Glob::new(pattern), selected.len());
        let matches = |path: &str| {
            path.split_once('/').zip(glob.as_ref()).is_some_and(|((_, path), glob)| glob.matches(path))
        };
        selected.extend(pieces.iter().filter(|(path, _)| matches(path)));
        if selected.len() == before {
            return Err(Diagnostic::error(
                Code::NoSuchTemplate,
                format!("nothing is rendered from {pattern}"),
            ));
        }
    }
    Ok(selected)
}

fn texts<'a>(pieces: &[Piece<'a>]) -> impl Iterator<Item = &'a str> {
    pieces.iter().flat_map(|&(source, text)| ["---\n# Source: ", source, "\n", text, "\n"])
}

/// The files are private, since they hold values and Secrets. Other sources may share the folder.
fn write_files(folder: &Path, source: &str, pieces: &[Piece<'_>]) -> Result<(), Diagnostic> {
    let mut files: BTreeMap<&str, Vec<Piece<'_>>> = BTreeMap::new();
    for &piece in pieces {
        files.entry(piece.0).or_default().push(piece);
    }
    let may_be_stale = &|path: &str| {
        let is_rendered =
            path.ends_with(".cue") || ["/templates/", "/crds/"].iter().any(|part| path.contains(part));
        path.starts_with(&format!("{source}/")) && is_rendered
    };
    let output = &format!("template {source}");
    Folder { path: folder, output, record_in: "", access: Access::Private, may_be_stale }
        .write(files.iter().map(|(path, pieces)| (path, texts(pieces).collect::<String>())))?;
    report::note(&format!("wrote {} to {}", report::count(files.len(), "file"), folder.display()));
    Ok(())
}
