//! One repository of an OCI registry, by the distribution protocol and through the cache.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use cuechart_data::{Code, Diagnostic};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::address::{follow, parse_url};
use crate::http::{Request, Response};
use crate::{Client, Digest, Reference, Result};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// Docker's forms are asked for too, so that a container image is refused for what it is, not as missing.
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";
const LARGEST_MANIFEST: u64 = 4 << 20;
const MOST_REFERRERS: usize = 100;
const MOST_TAG_PAGES: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Manifest {
    schema_version: u32,
    media_type: String,
    pub config: Option<Descriptor>,
    pub layers: Vec<Descriptor>,
    /// What it lists, if it is an index.
    #[serde(skip_serializing)]
    pub manifests: Vec<Descriptor>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl Manifest {
    pub fn new(config: Descriptor, layers: Vec<Descriptor>) -> Manifest {
        Manifest {
            schema_version: 2,
            media_type: MANIFEST.into(),
            config: Some(config),
            layers,
            ..Manifest::default()
        }
    }
}

pub(crate) struct OciRepository<'c> {
    client: &'c Client,
    pub reference: Reference,
    /// The registry's `/v2/`.
    root: Url,
}

impl Client {
    pub(crate) fn repository(&self, reference: &Reference, plain_http: bool) -> Result<OciRepository<'_>> {
        let host = if reference.host == "docker.io" { "registry-1.docker.io" } else { &reference.host };
        let (root, _) = parse_url(&format!("{}://{host}/v2/", if plain_http { "http" } else { "https" }))?;
        Ok(OciRepository {
            client: self,
            reference: Reference { tag: None, digest: None, ..reference.clone() },
            root,
        })
    }
}

impl OciRepository<'_> {
    fn url(&self, rest: &str) -> Result<Url> {
        if self.reference.path.is_empty() {
            return Err(Diagnostic::error(
                Code::InvalidReference,
                format!("{} names no repository", self.reference),
            ));
        }
        follow(&self.root, &format!("./{}/{rest}", self.reference.path))
    }

    /// Sends a request, and once more if the registry itself asks who we are.
    fn send(&self, name: &str, mut request: Request<'_>) -> Result<Response> {
        let client = self.client;
        client.check_online(name)?;
        let key = self.reference.to_string();
        let known = || client.authorizations.lock().unwrap_or_else(PoisonError::into_inner);
        let is_registry = |url: &Url| url.origin() == self.root.origin();
        request.authorization = known().get(&key).filter(|_| is_registry(&request.url)).cloned();
        let response = client.http.send(&request, &client.settings.tls)?;
        let is_challenge =
            response.status() == 401 && is_registry(&response.url) && is_registry(&request.url);
        let Some(challenge) = response.header("www-authenticate").filter(|_| is_challenge) else {
            return Ok(response);
        };
        let Some(answer) = client.answer(&self.reference.host, &self.root, challenge)? else {
            return Ok(response);
        };
        known().insert(key, answer.clone());
        client.http.send(&Request { authorization: Some(answer), ..request }, &client.settings.tls)
    }

    pub fn ping(&self) -> Result<()> {
        self.send("the login", Request::get(self.root.clone()))?.success("the login").map(drop)
    }

    /// All tags; offline, those that were pulled.
    pub fn tags(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let name = self.reference.to_string();
        if self.client.settings.offline {
            let tags = self.client.cache.names(&name);
            return if tags.is_empty() { self.client.check_online(&name).map(|()| tags) } else { Ok(tags) };
        }
        let (mut tags, mut url) = (Vec::new(), self.url("tags/list")?);
        for _ in 0..MOST_TAG_PAGES {
            let response = self.send(&name, Request::get(url.clone()))?.success(&name)?;
            let link = response.header("link").and_then(|link| link.split_once('<')?.1.split_once('>'));
            let next = link.map(|(next, _)| follow(&url, next)).transpose()?;
            let page: Page = parse(&name, &response.read(&name, LARGEST_MANIFEST, &|_| {})?)?;
            tags.extend(page.tags.unwrap_or_default());
            let Some(next) = next else { return Ok(tags) };
            url = next;
        }
        Err(Diagnostic::error(Code::TooLarge, format!("{name} has more than {MOST_TAG_PAGES} pages of tags")))
    }

    fn download_manifest(&self, name: &str, tag_or_digest: &str) -> Result<Vec<u8>> {
        let request =
            Request { accept: ACCEPTED, ..Request::get(self.url(&format!("manifests/{tag_or_digest}"))?) };
        let response = self.send(name, request)?.success(name)?;
        let stated = response.header("docker-content-digest").and_then(|text| text.parse::<Digest>().ok());
        let bytes = response.read(name, LARGEST_MANIFEST, &|_| {})?;
        stated.map_or(Ok(()), |digest| digest.check(name, &bytes)).map(|()| bytes)
    }

    pub fn manifest(&self, digest: &Digest) -> Result<Manifest> {
        parse(&format!("{}@{digest}", self.reference), &self.manifest_bytes(digest)?)
    }

    pub fn manifest_bytes(&self, digest: &Digest) -> Result<Vec<u8>> {
        let name = format!("{}@{digest}", self.reference);
        self.client.cached(&name, digest, || self.download_manifest(&name, &digest.to_string()))
    }

    /// The first manifests that are about the one with this `digest`. A registry that cannot tell has their list under
    /// a tag, and so does the cache.
    pub fn referrers(&self, digest: &Digest) -> Result<Vec<Descriptor>> {
        let (name, tag) = (format!("{}@{digest}", self.reference), format!("sha256-{}", digest.hex()));
        let ask = || {
            self.send(
                &name,
                Request { accept: ACCEPTED, ..Request::get(self.url(&format!("referrers/{digest}"))?) },
            )
        };
        let answer =
            (!self.client.settings.offline).then(ask).transpose()?.filter(|answer| answer.status() == 200);
        let found = match answer.map(|answer| answer.read(&name, LARGEST_MANIFEST, &|_| {})).transpose()? {
            Some(bytes) => Some((self.client.cache.put(&bytes)?, parse::<Manifest>(&name, &bytes)?)),
            None => optional(self.tagged(&tag))?,
        };
        let Some((list, index)) = found else { return Ok(Vec::new()) };
        self.remember(&tag, &list)?;
        Ok(index.manifests.into_iter().take(MOST_REFERRERS).collect())
    }

    /// What a tag points to now; offline, what it last pointed to.
    pub fn tagged(&self, tag: &str) -> Result<(Digest, Manifest)> {
        let (cache, place) = (&self.client.cache, self.reference.to_string());
        if let Some(digest) = cache.recall(&place, tag).filter(|_| self.client.settings.offline) {
            return self.manifest(&digest).map(|manifest| (digest, manifest));
        }
        let name = format!("{place}:{tag}");
        let bytes = self.download_manifest(&name, tag)?;
        Ok((cache.put(&bytes)?, parse(&name, &bytes)?))
    }

    /// Lets offline runs find a tag, once all that it needs is in the cache.
    pub fn remember(&self, tag: &str, digest: &Digest) -> Result<()> {
        let (cache, place) = (&self.client.cache, self.reference.to_string());
        if cache.recall(&place, tag).as_ref() == Some(digest) {
            Ok(())
        } else {
            cache.remember(&place, tag, digest)
        }
    }

    /// A layer. If it must be downloaded and `is_watched`, the user sees the progress.
    pub fn blob(&self, name: &str, layer: &Descriptor, is_watched: bool) -> Result<Vec<u8>> {
        self.client.cached(name, &layer.digest, || {
            let response = self
                .send(name, Request::get(self.url(&format!("blobs/{}", layer.digest))?))?
                .success(name)?;
            if is_watched {
                self.client.download(name, response)
            } else {
                response.read(name, LARGEST_MANIFEST, &|_| {})
            }
        })
    }

    pub fn put_blob(&self, media_type: &str, bytes: &[u8]) -> Result<Descriptor> {
        let (name, digest) = (self.reference.to_string(), Digest::of(bytes));
        let probe = Request { method: "HEAD", ..Request::get(self.url(&format!("blobs/{digest}"))?) };
        if self.send(&name, probe)?.status() != 200 {
            let upload = |method, url, bytes| {
                let request =
                    Request { method, body: Some(("application/octet-stream", bytes)), ..Request::get(url) };
                self.send(&name, request)?.success(&name)
            };
            let opened = upload("POST", self.url("blobs/uploads/")?, &[])?;
            let mut url = follow(&opened.url, opened.header("location").unwrap_or(""))?;
            url.query_pairs_mut().append_pair("digest", &digest.to_string());
            upload("PUT", url, bytes)?;
        }
        Ok(Descriptor {
            media_type: media_type.into(),
            digest,
            size: bytes.len() as u64,
            annotations: BTreeMap::new(),
        })
    }

    pub fn put_manifest(&self, tag: &str, manifest: &Manifest) -> Result<Digest> {
        let name = format!("{}:{tag}", self.reference);
        let bytes = serde_json::json!(manifest).to_string().into_bytes();
        let url = self.url(&format!("manifests/{tag}"))?;
        self.send(&name, Request { method: "PUT", body: Some((MANIFEST, &bytes)), ..Request::get(url) })?
            .success(&name)?;
        Ok(Digest::of(bytes))
    }
}

/// `None` in place of the error that something does not exist.
pub(crate) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code == Code::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn parse<T: serde::de::DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| {
        Diagnostic::error(Code::ServerRefused, format!("{name}: the answer is not a registry's: {error}"))
    })
}
