//! `cuechart package`.

use std::path::PathBuf;

use cuechart::distribution::{Address, Content, pack};
use cuechart_data::{Code, Diagnostic, SourceMap};

use super::Outcome;
use crate::fetch_flags::{NetworkFlags, SignFlag, write_signature};
use crate::output;

/// Pack a chart or a package as NAME-VERSION.tgz; the same files give the same bytes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart package ./shop -d dist")]
pub struct Args {
    /// The folders of charts or packages
    #[arg(required = true)]
    source: Vec<PathBuf>,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    destination: PathBuf,
    /// Give a chart this version
    #[arg(long)]
    version: Option<String>,
    /// Give a chart this appVersion
    #[arg(long, value_name = "VERSION")]
    app_version: Option<String>,
    #[command(flatten)]
    sign: SignFlag,
    #[command(flatten)]
    network: NetworkFlags,
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let (client, key) = (args.network.client(), args.sign.key()?);
    let given = [("version", &args.version), ("appVersion", &args.app_version)];
    let restamp: Vec<_> =
        given.into_iter().filter_map(|(field, text)| Some((field, text.as_deref()?))).collect();
    let mut archives: Vec<(PathBuf, &PathBuf, Vec<u8>)> = Vec::new();
    for folder in &args.source {
        let found = Address { source: folder.clone(), ..Address::default() }.find(&client)?;
        if !matches!(found.content, Content::Folder(_)) {
            return Err(Diagnostic::io("pack", folder, &"it is not a folder").into());
        }
        let artifact = pack(&found.source(&client, sources)?, folder, &restamp, sources)?;
        let path = args.destination.join(&artifact.file_name);
        if let Some((_, other, _)) =
            archives.iter().find(|(taken, _, bytes)| *taken == path && *bytes != artifact.bytes)
        {
            let message =
                format!("{} and {} would both be {}", other.display(), folder.display(), path.display());
            return Err(Diagnostic::error(Code::OutputFile, message)
                .with_help("pack them into separate folders")
                .into());
        }
        archives.push((path, folder, artifact.bytes));
    }
    for (path, folder, bytes) in archives {
        match output::Access::like(folder) {
            output::Access::Shared => output::write_file(&path, &bytes)?,
            output::Access::Private => output::write_private_file(&path, &bytes)?,
        }
        write_signature(key.as_ref(), &path, &bytes)?;
        output::print(format!("{}\n", path.display()).as_bytes())?;
    }
    Ok(())
}
