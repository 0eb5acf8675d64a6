//! Getting sources and bundles from wherever they are, and making them fit to publish.

pub mod dependencies;
pub mod flux;
pub(crate) mod manifests;
pub mod modules;
mod pack;
pub mod plain;
pub mod steady;
mod workspace;

use std::path::{Path, PathBuf};

use cuechart_bundle::Bundle;
use cuechart_cue::LayeredFiles;
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap};
use cuechart_package::Package;
use cuechart_registry::{Client, Digest, Fetched, PublicKey, Remote, Wanted};

use crate::Source;
pub use pack::{COPIES, RECORD, Restamp, artifact_of, check_publishable, pack};
pub use workspace::Workspace;

/// A SOURCE, with all that says which one is meant.
#[derive(Clone, Debug, Default)]
pub struct Address {
    /// A path, `oci://...`, `https://...`, `REPOSITORY/NAME`, or a name in `repository`.
    pub source: PathBuf,
    /// The folder that a path starts from.
    pub base: PathBuf,
    /// The name or the address of a repository.
    pub repository: Option<String>,
    /// The versions that will do.
    pub version: Wanted,
    /// The only digest that will do.
    pub pin: Option<Digest>,
    /// The key that must have signed it.
    pub key: Option<PublicKey>,
    /// Whether a folder that is neither a chart nor a package is taken for plain manifests.
    pub may_be_manifests: bool,
}

/// What an [`Address`] led to. Unlike a [`Source`], it can pass between threads.
#[derive(Debug)]
pub struct Found {
    /// The folder or the archive.
    pub content: Content,
    /// Where it is published; `None` if it is on this machine.
    pub remote: Option<Remote>,
    /// The versions that it must be among, if they had no part in finding it.
    unchecked: Wanted,
    /// Whether it is a folder of plain manifests.
    pub(crate) is_manifests: bool,
}

/// A folder or an archive.
#[derive(Debug)]
pub enum Content {
    /// A chart or a package in a folder.
    Folder(PathBuf),
    /// A packed chart or package, or a bundle.
    Archive(Fetched),
}

impl Address {
    /// Where it is published; `None` if it is on this machine.
    pub fn remote(&self, client: &Client) -> Result<Option<Remote>, Diagnostic> {
        if self.repository.is_none() && self.path().exists() {
            return Ok(None);
        }
        client.locate(&self.source.to_string_lossy(), self.repository.as_deref())
    }

    /// The path that it is, if it is not published.
    pub fn path(&self) -> PathBuf {
        let inner = self.source.strip_prefix(".").ok().filter(|_| !self.base.as_os_str().is_empty());
        self.base.join(inner.unwrap_or(&self.source))
    }

    /// Finds it, fetching it if need be, and checks its digest and its signature.
    pub fn find(&self, client: &Client) -> Result<Found, Diagnostic> {
        let remote = self.remote(client)?;
        let content = match &remote {
            Some(remote) => {
                Content::Archive(client.fetch(remote, &self.version, self.pin.as_ref(), self.key.as_ref())?)
            }
            None => self.read(self.path())?,
        };
        let is_chosen = match &remote {
            Some(Remote::Registry(reference)) => reference.tag.is_none() && reference.digest.is_none(),
            other => matches!(other, Some(Remote::Repository(..))),
        };
        Ok(Found {
            is_manifests: matches!(&content, Content::Folder(folder) if self.may_be_manifests && manifests::is_at(folder)),
            content,
            remote,
            unchecked: if is_chosen { Wanted::default() } else { self.version.clone() },
        })
    }

    /// The first half of a source such as `team/web`, if no folder has that name either.
    fn unknown_repository(&self) -> Option<&str> {
        let (first, name) = self.source.to_str()?.split_once('/')?;
        (!first.is_empty() && !name.contains('/') && !self.base.join(first).exists()).then_some(first)
    }

    fn read(&self, path: PathBuf) -> Result<Content, Diagnostic> {
        let name = path.display().to_string();
        if path.is_dir() && self.key.is_some() {
            return Err(Diagnostic::error(
                Code::Unsigned,
                format!("{name} is a folder, which cannot be signed"),
            ));
        } else if path.is_dir() {
            return Ok(Content::Folder(path));
        }
        let bytes = crate::source::read_archive(&path).map_err(|error| match self.unknown_repository() {
            Some(first) => {
                error.with_help(format!("if {first} is a repository, add it with `cuechart repo add`"))
            }
            None => error,
        })?;
        if let Some(key) = &self.key {
            key.check_file(
                &name,
                &bytes,
                std::fs::read(path.with_added_extension(key.extension())).ok().as_deref(),
            )?;
        }
        Ok(Content::Archive(Fetched { name, digest: Digest::of(&bytes), bytes, signature: None }))
    }
}

/// Where the signature of the file at `path` is.
pub fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("sig")
}

impl Found {
    /// Whether it is a bundle rather than a source.
    pub fn is_bundle(&self) -> bool {
        matches!(&self.content, Content::Archive(archive) if Bundle::is_archive(&archive.bytes[..]))
    }

    /// The chart or the package. `client` fetches the modules that a package depends on and does not carry.
    pub fn source(&self, client: &Client, sources: &SourceMap) -> Result<Source, Diagnostics> {
        let complete = |files| modules::complete(files, client, sources);
        let source = match &self.content {
            Content::Folder(folder) if Package::is_at(folder) => {
                Source::Package(Box::new(Package::open(complete(LayeredFiles::of_folder(folder))?, sources)?))
            }
            Content::Folder(folder) if self.is_manifests => {
                let files =
                    manifests::chart_files(folder)?.into_iter().map(|(path, text)| (path, text.into_bytes()));
                Source::Chart(cuechart_helm::Chart::from_files(&folder.to_string_lossy(), files, sources)?)
            }
            Content::Folder(folder) => Source::load(folder, sources)?,
            Content::Archive(archive) if self.is_bundle() => {
                let message = format!("{} is a bundle, not a chart or a package", archive.name);
                return Err(Diagnostic::error(Code::WrongArtifact, message)
                    .with_help("`apply` and `show` take it")
                    .into());
            }
            Content::Archive(archive) => Source::unpack(&archive.name, &archive.bytes, complete, sources)?,
        };
        self.check_version(source.metadata().str_in(&["version"]))?;
        Ok(source)
    }

    /// The bundle.
    pub fn bundle(&self) -> Result<Bundle, Diagnostic> {
        let bundle = match &self.content {
            Content::Archive(archive) => Bundle::read(&archive.name, &archive.bytes[..])?,
            Content::Folder(folder) => {
                return Err(Diagnostic::io("read", folder, &"it is a folder, not a bundle"));
            }
        };
        self.check_version(bundle.metadata.str_in(&["version"])).map(|()| bundle)
    }

    fn check_version(&self, version: Option<&str>) -> Result<(), Diagnostic> {
        let version = version.unwrap_or("");
        if self.unchecked.is_open() || self.unchecked.admits(version) {
            return Ok(());
        }
        Err(Diagnostic::error(
            Code::NoSuchVersion,
            format!("the version is {version}, which does not meet {}", self.unchecked),
        ))
    }
}
