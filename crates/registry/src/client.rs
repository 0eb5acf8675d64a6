//! The way in: fetching from wherever an archive is published.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cuechart_data::{Code, Diagnostic};

use crate::cache::Cache;
use crate::http::{Http, Response};
use crate::{Credentials, Digest, Index, Places, PublicKey, Reference, Repository, Result, Tls, Wanted};

/// The most that one archive or index may take to download.
pub const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

/// Hears that a download starts, with its name and length, and gives what hears of each piece's length.
pub type Watcher = fn(&str, Option<u64>) -> Box<dyn Fn(u64)>;

/// How a [`Client`] behaves.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Its files.
    pub places: Places,
    /// Whether to use nothing but the cache.
    pub offline: bool,
    /// Whether registries speak HTTP rather than HTTPS.
    pub plain_http: bool,
    /// Certificates. A repository's own outrank them.
    pub tls: Tls,
    /// Credentials that outrank the saved ones.
    pub credentials: Option<Credentials>,
    /// Where CUE modules come from, in the form of `CUE_REGISTRY`.
    pub cue_registry: String,
    /// Who shows progress.
    pub watcher: Option<Watcher>,
}

/// Where an archive is published.
#[derive(Clone, Debug)]
pub enum Remote {
    /// In an OCI registry.
    Registry(Reference),
    /// In a chart repository, under a name.
    Repository(Box<Repository>, String),
    /// At an address of its own.
    Address(String),
}

/// An archive that has been checked.
#[derive(Debug)]
pub struct Fetched {
    /// What messages call it.
    pub name: String,
    /// What pins it: the digest of the manifest in a registry, and elsewhere that of the archive.
    pub digest: Digest,
    /// The archive.
    pub bytes: Vec<u8>,
    /// The extension and the contents of the file that it was verified with, if that came with it.
    pub signature: Option<(&'static str, Vec<u8>)>,
}

/// Talks to registries and repositories. Any number of threads may share one.
pub struct Client {
    pub(crate) settings: Settings,
    pub(crate) cache: Cache,
    pub(crate) http: Http,
    /// What each OCI repository last accepted.
    pub(crate) authorizations: Mutex<HashMap<String, String>>,
    /// The indexes that this run has downloaded, by address.
    pub(crate) indexes: Arc<Mutex<HashMap<String, Arc<Index>>>>,
}

impl Client {
    /// How it behaves.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Reads and sends nothing yet.
    pub fn new(settings: Settings) -> Client {
        Client {
            cache: Cache(settings.places.cache.clone()),
            settings,
            http: Http::default(),
            authorizations: Mutex::default(),
            indexes: Arc::default(),
        }
    }

    /// A client with the same settings, but for what `change` does to them.
    pub fn with(&self, change: impl FnOnce(&mut Settings)) -> Client {
        let mut settings = self.settings.clone();
        change(&mut settings);
        Client { indexes: self.indexes.clone(), ..Client::new(settings) }
    }

    /// What a SOURCE means, with `repository` as the value of `--repo`; `None` if it can only be a path.
    pub fn locate(&self, source: &str, repository: Option<&str>) -> Result<Option<Remote>> {
        let listed = |repository, name: &str| Remote::Repository(Box::new(repository), name.into());
        Ok(match (repository, source.split_once("://")) {
            (_, Some(("oci", _))) => Some(Remote::Registry(source.parse()?)),
            (_, Some(_)) => Some(Remote::Address(source.into())),
            (Some(place), None) if place.starts_with("oci://") => {
                Some(Remote::Registry(place.parse::<Reference>()?.join(source)?))
            }
            (Some(place), None) => Some(listed(self.find_repository(place)?, source)),
            (None, None) => {
                match source.split_once('/').filter(|(first, _)| !matches!(*first, "" | "." | "..")) {
                    Some((first, name)) => self
                        .repositories()?
                        .into_iter()
                        .find(|one| one.name == first)
                        .map(|one| listed(one, name)),
                    None => None,
                }
            }
        })
    }

    /// Gets an archive, from the cache if it is there. With `pin`, nothing but that digest will do,
    /// and with `key`, nothing that the key has not signed.
    pub fn fetch(
        &self,
        remote: &Remote,
        wanted: &Wanted,
        pin: Option<&Digest>,
        key: Option<&PublicKey>,
    ) -> Result<Fetched> {
        match remote {
            Remote::Registry(reference) => {
                let digest = reference.digest.as_ref().or(pin).cloned();
                self.pull(&Reference { digest, ..reference.clone() }, wanted, key)
            }
            Remote::Repository(repository, name) => self.fetch_listed(repository, name, wanted, pin, key),
            Remote::Address(address) => self.fetch_file(&self.repository_of(address)?, address, pin, key),
        }
    }

    pub(crate) fn check_online(&self, name: &str) -> Result<()> {
        if !self.settings.offline {
            return Ok(());
        }
        Err(Diagnostic::error(Code::Offline, format!("{name} is not in the cache"))
            .with_help("run it once without --offline"))
    }

    /// The contents with this digest. A download enters the cache only once it has been checked.
    pub(crate) fn cached(
        &self,
        name: &str,
        digest: &Digest,
        download: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        if let Some(bytes) = self.cache.get(digest) {
            return Ok(bytes);
        }
        let bytes = download()?;
        digest.check(name, &bytes)?;
        self.cache.put(&bytes).map(|_| bytes)
    }

    /// Reads a large answer, showing the progress.
    pub(crate) fn download(&self, name: &str, response: Response) -> Result<Vec<u8>> {
        let advance = self.settings.watcher.map(|watch| watch(name, response.length()));
        response.read(name, MAX_DOWNLOAD_BYTES, advance.as_deref().unwrap_or(&|_| {}))
    }
}
