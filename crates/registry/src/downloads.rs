//! Downloading a chart repository's index and its archives.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use cuechart_data::{Code, Diagnostic};
use url::Url;

use crate::address::{follow, parse_url};
use crate::http::{Request, Response};
use crate::oci::optional;
use crate::{
    Client, Credentials, Digest, Entry, Fetched, Index, PublicKey, Repository, Result, Tls, Wanted, files,
    shown,
};

/// The name under which the cache knows what an address last gave.
const LAST_SEEN: &str = "file";

impl Repository {
    /// The address of a file of the repository. A query, which may be a token, carries over.
    fn resolve(&self, file: &str) -> Result<Url> {
        let (mut base, _) = parse_url(&self.url)?;
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        if Url::parse(file).is_ok() {
            return Ok(parse_url(file)?.0);
        }
        let mut url = follow(&base, file)?;
        if url.origin() == base.origin() && url.query().is_none() {
            url.set_query(base.query());
        }
        Ok(url)
    }
}

impl Client {
    fn get(&self, repository: &Repository, url: Url) -> Result<Response> {
        let name = shown(url.as_str());
        self.check_online(&name)?;
        let is_own = repository.passes_credentials || parse_url(&repository.url)?.0.origin() == url.origin();
        let credentials =
            self.settings.credentials.as_ref().or(repository.credentials.as_ref()).filter(|_| is_own);
        let tls = if repository.tls == Tls::default() { &self.settings.tls } else { &repository.tls };
        let request = Request { authorization: credentials.map(Credentials::header), ..Request::get(url) };
        self.http.send(&request, tls)?.success(&name)
    }

    /// Downloads a repository's index, at most once in a run.
    pub fn refresh(&self, repository: &Repository) -> Result<Arc<Index>> {
        let fresh = || self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = fresh().get(&repository.url) {
            return Ok(index.clone());
        }
        let url = repository.resolve("index.yaml")?;
        let name = shown(url.as_str());
        let index = self.keep_index(repository, &name, self.download(&name, self.get(repository, url)?)?)?;
        fresh().insert(repository.url.clone(), index.clone());
        Ok(index)
    }

    /// An index is kept condensed, which is much quicker to read again than its YAML.
    fn keep_index(&self, repository: &Repository, name: &str, bytes: Vec<u8>) -> Result<Arc<Index>> {
        let (index, path) = (Index::parse(name, bytes)?, self.cache.index_path(&repository.url));
        let condensed = serde_json::to_vec(&index).map_err(|error| Diagnostic::io("write", &path, &error))?;
        files::replace(&path, &condensed).map(|()| Arc::new(index))
    }

    /// A repository's index. For one with a name that is the last copy that we or Helm downloaded.
    pub fn index(&self, repository: &Repository) -> Result<Arc<Index>> {
        if repository.name.is_empty() && !self.settings.offline {
            return self.refresh(repository);
        }
        let own = self.cache.index_path(&repository.url);
        let helms = self.settings.places.helm_indexes.join(format!("{}-index.yaml", repository.name));
        let changed = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        if repository.is_helms && changed(&helms) > changed(&own) {
            let bytes = std::fs::read(&helms).map_err(|error| Diagnostic::io("read", &helms, &error))?;
            return self.keep_index(repository, &helms.to_string_lossy(), bytes);
        }
        let kept = std::fs::read(own).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        kept.map_or_else(|| self.refresh(repository), |index| Ok(Arc::new(index)))
    }

    pub(crate) fn fetch_listed(
        &self,
        repository: &Repository,
        name: &str,
        wanted: &Wanted,
        pin: Option<&Digest>,
        key: Option<&PublicKey>,
    ) -> Result<Fetched> {
        let place = shown(&repository.url);
        if let Some((digest, bytes)) =
            pin.filter(|_| key.is_none()).and_then(|pin| Some((pin.clone(), self.cache.get(pin)?)))
        {
            return Ok(Fetched { name: format!("{place}/{name}"), digest, bytes, signature: None });
        }
        let entry = match self.choose(&*self.index(repository)?, &place, name, wanted) {
            // The copy of the index may be older than the version that is wanted.
            Err(_) if !self.settings.offline => {
                self.choose(&*self.refresh(repository)?, &place, name, wanted)?
            }
            chosen => chosen?,
        };
        if entry.url.starts_with("oci://") {
            let reference = crate::Reference { digest: pin.cloned(), ..entry.url.parse()? };
            return self.with(|settings| settings.credentials = None).pull(
                &reference,
                &Wanted::parse(&entry.version)?,
                key,
            );
        }
        self.fetch_file(repository, &entry.url, pin.or(entry.digest.as_ref()), key)
    }

    fn choose(&self, index: &Index, place: &str, name: &str, wanted: &Wanted) -> Result<Entry> {
        let Some(entries) = index.0.get(name) else {
            let error = Diagnostic::error(Code::NotFound, format!("{place} has nothing called {name:?}"));
            return Err(match cuechart_data::nearest(name, index.0.keys().map(String::as_str)) {
                Some(near) => error.with_help(format!("did you mean {near}?")),
                None => error,
            });
        };
        let choose = |is_offered: &dyn Fn(&&Entry) -> bool| {
            wanted.choose(name, entries.iter().filter(is_offered).collect(), |entry| &entry.version).cloned()
        };
        let is_cached = |entry: &&Entry| entry.digest.as_ref().is_some_and(|digest| self.cache.has(digest));
        let cached = if self.settings.offline { choose(&is_cached).ok() } else { None };
        cached.map_or_else(|| choose(&|_| true), Ok)
    }

    pub(crate) fn fetch_file(
        &self,
        repository: &Repository,
        file: &str,
        digest: Option<&Digest>,
        key: Option<&PublicKey>,
    ) -> Result<Fetched> {
        let url = repository.resolve(file)?;
        let name = shown(url.as_str());
        let bytes = self.file(repository, &url, digest)?;
        let mut signature = None;
        if let Some(key) = key {
            let mut beside = url.clone();
            beside.set_path(&format!("{}.{}", url.path(), key.extension()));
            signature = optional(self.file(repository, &beside, None))?.map(|bytes| (key.extension(), bytes));
            key.check_file(&name, &bytes, signature.as_ref().map(|(_, bytes)| &bytes[..]))?;
        }
        Ok(Fetched { name, digest: Digest::of(&bytes), bytes, signature })
    }

    /// A file whose digest is not known is downloaded each time, and kept for offline runs.
    fn file(&self, repository: &Repository, url: &Url, digest: Option<&Digest>) -> Result<Vec<u8>> {
        let name = shown(url.as_str());
        let download = || self.download(&name, self.get(repository, url.clone())?);
        let last_seen = self.cache.recall(url.as_str(), LAST_SEEN).filter(|_| self.settings.offline);
        if let Some(digest) = digest.or(last_seen.as_ref()) {
            return self.cached(&name, digest, download);
        }
        let bytes = download()?;
        self.cache.remember(url.as_str(), LAST_SEEN, &self.cache.put(&bytes)?).map(|()| bytes)
    }
}
