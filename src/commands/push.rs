//! `cuechart push`.

use std::path::PathBuf;

use cuechart::distribution::{Address, artifact_of, check_publishable, flux, plain, steady};
use cuechart_bundle::Bundle;
use cuechart_data::{Code, Diagnostic, Node, SourceMap};
use cuechart_registry::{Artifact, Client, Kind, Reference};

use super::Outcome;
use crate::fetch_flags::{ServerFlags, SignFlag};
use crate::{output, report};

/// Upload a chart, a package or a bundle to an OCI registry
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cuechart push shop-1.0.0.tgz oci://registry.example.com/charts --sign cosign.key"
)]
pub struct Args {
    /// An archive, a bundle, or a folder to pack
    source: PathBuf,
    /// oci://HOST/PATH, below which it becomes NAME:VERSION; or the whole reference, with a tag
    remote: String,
    /// Push a bundle's objects as an artifact that Flux reads
    #[arg(long)]
    flux: bool,
    /// Move the tag although it holds another bundle
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    publish: PublishFlags,
    #[command(flatten)]
    server: ServerFlags,
}

#[derive(clap::Args)]
pub struct PublishFlags {
    /// Push although there is Secret data or a sensitive value
    #[arg(long, help_heading = None)]
    include_secrets: bool,
    /// For Flux, which runs no hooks: leave them out
    #[arg(long, help_heading = None)]
    no_hooks: bool,
    #[command(flatten)]
    sign: SignFlag,
}

impl PublishFlags {
    /// Refuses a release that must not be pushed as it is.
    fn check(&self, bundle: &Bundle) -> Outcome {
        Ok(if self.include_secrets { Ok(()) } else { check_publishable(bundle) }?)
    }

    /// The same for Flux, which gets no hooks. `again` has the objects of another rendering, if there is one.
    pub fn prepare_for_flux(&self, bundle: &mut Bundle, again: &[Node]) -> Outcome {
        if !self.no_hooks {
            plain::check_hookless(bundle, "Flux")?;
        }
        bundle.hooks.clear();
        steady::check_steady(bundle, again, "Flux")?;
        self.check(bundle)
    }

    /// Pushes, and prints the reference with its digest.
    pub fn push(&self, client: &Client, target: &Reference, artifact: &Artifact) -> Result<(), Diagnostic> {
        let pushed = client.push(target, artifact, self.sign.key()?.as_ref())?;
        if let Some(earlier) = pushed.replaced {
            report::note(&format!("the tag no longer points to {earlier}"));
        }
        output::print(format!("{target}@{}\n", pushed.digest).as_bytes())
    }
}

/// `remote` if that has a tag, and otherwise NAME:VERSION below it.
pub fn target(remote: &str, name: &str, version: &str) -> Result<Reference, Diagnostic> {
    let target: Reference = remote.parse()?;
    if target.tag.is_none() && target.digest.is_none() {
        target.join(name)?.at_version(version)
    } else {
        Ok(target)
    }
}

pub fn run(args: Args, sources: &SourceMap) -> Outcome {
    let client = args.server.client()?;
    let reader = client.with(|settings| settings.credentials = None);
    let found = Address { source: args.source, ..Address::default() }.find(&reader)?;
    let mut artifact = artifact_of(&found, &reader, sources)?;
    let version = artifact.metadata.str_in(&["version"]).unwrap_or("").to_owned();
    if found.is_bundle() {
        let mut bundle = found.bundle()?;
        if args.flux {
            bundle = cuechart::release::sealed::freshly_filled(&bundle)?;
            args.publish.prepare_for_flux(&mut bundle, &[])?;
            artifact = flux::of_release(bundle)?;
        } else {
            args.publish.check(&bundle)?;
        }
    } else if args.flux {
        return Err(Diagnostic::error(Code::WrongArtifact, "--flux takes a bundle")
            .with_help("make one with `cuechart bundle`")
            .into());
    }
    let target = target(&args.remote, artifact.metadata.str_in(&["name"]).unwrap_or(""), &version)?;
    // A bundle's version is its source's, so two bundles with other values get the same tag.
    if artifact.kind == Kind::Bundle
        && !args.replace
        && client.replaced_by_push(&target, Kind::Bundle)?.is_some_and(|earlier| earlier != artifact.bytes)
    {
        let error = Diagnostic::error(Code::TagInUse, format!("{target} holds another bundle"));
        return Err(error.with_help("name a tag of its own, or pass --replace").into());
    }
    Ok(args.publish.push(&client, &target, &artifact)?)
}
