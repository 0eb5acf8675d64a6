//! `cuechart pull`.

use std::path::PathBuf;

use cuechart::distribution::{Content, artifact_of, signature_path};
use cuechart_data::{Diagnostic, SourceMap};
use cuechart_registry::{Kind, Remote};

use super::Outcome;
use crate::fetch_flags::SourceFlags;
use crate::output::{self, Access, Folder};
use crate::report;

/// Download a chart, a package or a bundle
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart pull oci://registry.example.com/charts/shop --version ^1.2 --untar"
)]
pub struct Args {
    /// oci://HOST/PATH, REPOSITORY/NAME, an archive's address, or a name in --repo
    source: PathBuf,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    destination: PathBuf,
    /// Unpack it into a folder of its name
    #[arg(long)]
    untar: bool,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long, requires = "untar")]
    force: bool,
    #[command(flatten)]
    origin: SourceFlags,
}

/// Whether the file at this path of a chart may give objects.
pub(super) fn is_rendered(path: &str) -> bool {
    ["templates/", "crds/", "charts/"].iter().any(|folder| path.starts_with(folder))
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (found, client) = args.origin.find(&args.source)?;
    let (Content::Archive(archive), Some(_)) = (&found.content, &found.remote) else {
        return Err(Diagnostic::io("pull", &args.source, &"it is on this machine").into());
    };
    let artifact = artifact_of(&found, &client, sources)?;
    let mut path = args.destination.join(&artifact.file_name);
    let signatures = match &found.remote {
        // A registry may keep them from those who only pull, which need not stop the pull.
        Some(Remote::Registry(reference)) if !args.untar => {
            client.signatures(reference, archive).ok().flatten()
        }
        _ => None,
    };
    match artifact.kind {
        Kind::Bundle if args.untar => {
            return Err(Diagnostic::io("unpack", &args.source, &"it is a bundle").into());
        }
        Kind::Bundle => output::write_private_file(&path, &artifact.bytes)?,
        _ if args.untar => {
            let name = artifact.metadata.str_in(&["name"]).unwrap_or("");
            path.set_file_name(name);
            output::check_folder(&path, &args.source, args.force)?;
            let (files, inner) = (cuechart_helm::unpack(&archive.name, &artifact.bytes)?, format!("{name}/"));
            let is_code = |path: &str| {
                if artifact.kind == Kind::Chart { is_rendered(path) } else { path.ends_with(".cue") }
            };
            // The record is beside the folder, which then has exactly what was published.
            Folder {
                path: &args.destination,
                output: &format!("pull {name}"),
                record_in: "",
                access: Access::Shared,
                may_be_stale: &|path| path.strip_prefix(&inner).is_some_and(is_code),
            }
            .write(files.iter().map(|(path, bytes)| (format!("{inner}{path}"), bytes)))?;
        }
        _ => output::write_file(&path, &artifact.bytes)?,
    }
    if let Some(signatures) = signatures {
        output::write_file(&signature_path(&path), signatures.as_bytes())?;
    }
    if let Some((extension, bytes)) = archive.signature.as_ref().filter(|_| !args.untar) {
        output::write_file(&path.with_added_extension(extension), bytes)?;
    }
    report::note(&format!("pulled {}, {}", archive.name, archive.digest));
    Ok(output::print(format!("{}\n", path.display()).as_bytes())?)
}
