//! The user's list of chart repositories.

use std::path::{Path, PathBuf};

use cuechart_data::{Code, Diagnostic, Map, Node, SourceMap, yaml};

use crate::address::parse_url;
use crate::{Client, Credentials, Result, Tls, files};

/// A web server with an `index.yaml`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repository {
    /// The user's name for it; empty if it is known only by its address.
    pub name: String,
    /// Its address, without credentials.
    pub url: String,
    /// For basic authentication.
    pub credentials: Option<Credentials>,
    /// Whether archives that the index lists on other hosts get the credentials too.
    pub passes_credentials: bool,
    /// Its certificates.
    pub tls: Tls,
    /// Whether it comes from Helm's list, which is never changed.
    pub is_helms: bool,
}

impl Repository {
    /// The repository at `address`, with the credentials that the address holds.
    pub fn at(address: &str) -> Result<Repository> {
        let (url, credentials) = parse_url(address)?;
        Ok(Repository {
            url: url.as_str().trim_end_matches('/').into(),
            credentials,
            ..Repository::default()
        })
    }

    /// Reads an entry in the form of Helm's `repositories.yaml`, which ours shares.
    fn from_node(node: &Node, is_helms: bool) -> Option<Repository> {
        let text = |key| {
            Some(yaml::key_text(node.get(key).filter(|one| !one.is_null())?)?.to_string())
                .filter(|text| !text.is_empty())
        };
        let is_set = |key| node.get(key).and_then(|flag| flag.as_bool()) == Some(true);
        let plain = Repository::at(&text("url")?).ok()?;
        let credentials = text("username")
            .map(|username| Credentials { username, password: text("password").unwrap_or_default() });
        let [ca_file, cert_file, key_file] =
            ["caFile", "certFile", "keyFile"].map(|key| text(key).map(PathBuf::from));
        Some(Repository {
            name: text("name")?,
            url: plain.url,
            credentials: credentials.or(plain.credentials),
            passes_credentials: is_set("pass_credentials_all"),
            tls: Tls { ca_file, cert_file, key_file, is_insecure: is_set("insecure_skip_tls_verify") },
            is_helms,
        })
    }

    fn to_node(&self) -> Node {
        let path = |path: &Option<PathBuf>| {
            Some(std::path::absolute(path.as_ref()?).ok()?.display().to_string().into())
        };
        let fields: [(&str, Option<Node>); 9] = [
            ("name", Some(self.name.as_str().into())),
            ("url", Some(self.url.as_str().into())),
            ("username", self.credentials.as_ref().map(|one| one.username.as_str().into())),
            ("password", self.credentials.as_ref().map(|one| one.password.as_str().into())),
            ("caFile", path(&self.tls.ca_file)),
            ("certFile", path(&self.tls.cert_file)),
            ("keyFile", path(&self.tls.key_file)),
            ("insecure_skip_tls_verify", self.tls.is_insecure.then(|| true.into())),
            ("pass_credentials_all", self.passes_credentials.then(|| true.into())),
        ];
        fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Map>().into()
    }
}

fn read_list(path: &Path, is_helms: bool) -> Result<Vec<Repository>> {
    let Some(bytes) = files::read_optional(path)? else { return Ok(Vec::new()) };
    // The file holds passwords, so an error names its line without showing it.
    let sources = SourceMap::new();
    let root = yaml::parse(&*sources.add_bytes(path.display().to_string(), bytes)?)
        .map_err(|error| Diagnostic::error(Code::InvalidYaml, error.summary(&sources)))?;
    let entries = root.get("repositories").and_then(|list| list.as_list()).unwrap_or_default();
    Ok(entries.iter().filter_map(|node| Repository::from_node(node, is_helms)).collect())
}

impl Client {
    fn list_path(&self) -> PathBuf {
        self.settings.places.config.join("repositories.yaml")
    }

    /// Our own repositories, and those of Helm's that have other names.
    pub fn repositories(&self) -> Result<Vec<Repository>> {
        let mut own = read_list(&self.list_path(), false)?;
        let mut helms = read_list(&self.settings.places.helm_repositories, true)?;
        helms.retain(|one| own.iter().all(|other| other.name != one.name));
        own.append(&mut helms);
        Ok(own)
    }

    /// The repository with this name or address. An address need not be on the list.
    pub fn find_repository(&self, place: &str) -> Result<Repository> {
        let mut known = self.repositories()?.into_iter();
        if place.contains("://") {
            let given = Repository::at(place)?;
            let same = known.find(|one| one.url == given.url && given.credentials.is_none());
            // Without its name, its index is fetched afresh, as for any other address.
            return Ok(Repository { name: String::new(), ..same.unwrap_or(given) });
        }
        known.find(|one| one.name == place).ok_or_else(|| {
            Diagnostic::error(Code::NoSuchRepository, format!("there is no repository called {place:?}"))
                .with_help("add it with `cuechart repo add NAME URL`")
        })
    }

    /// The listed repository that the file at `address` lies in, or else one that stands for its server.
    pub(crate) fn repository_of(&self, address: &str) -> Result<Repository> {
        let given = Repository::at(address)?;
        let holds =
            |one: &Repository| given.credentials.is_none() && given.url.starts_with(&format!("{}/", one.url));
        Ok(self.repositories()?.into_iter().find(holds).unwrap_or(given))
    }

    fn change_list(&self, change: impl FnOnce(&mut Vec<Repository>) -> Result<()>) -> Result<()> {
        let path = self.list_path();
        let _lock = files::lock(&path)?;
        let mut list = read_list(&path, false)?;
        change(&mut list)?;
        let entries: Vec<Node> = list.iter().map(Repository::to_node).collect();
        files::replace(
            &path,
            yaml::to_helm_string(&Map::from_iter([("repositories", entries)]).into()).as_bytes(),
        )
    }

    /// Puts a repository on our list, once its index has been read.
    pub fn add_repository(&self, repository: &Repository, may_replace: bool) -> Result<()> {
        let name = &repository.name;
        if name.is_empty() || name.contains(['/', '\\', ':']) || name.starts_with('.') {
            return Err(Diagnostic::error(
                Code::InvalidRepository,
                format!("{name:?} cannot name a repository"),
            ));
        }
        if !may_replace
            && self.repositories()?.iter().any(|one| one.name == *name && one.url != repository.url)
        {
            return Err(Diagnostic::error(
                Code::InvalidRepository,
                format!("the repository {name} has another address"),
            )
            .with_help("--force-update replaces it"));
        }
        self.refresh(repository)?;
        self.change_list(|list| {
            list.retain(|one| one.name != *name);
            list.push(repository.clone());
            Ok(())
        })
    }

    /// Takes a repository off our list.
    pub fn remove_repository(&self, name: &str) -> Result<()> {
        if self.find_repository(name)?.is_helms {
            return Err(Diagnostic::error(
                Code::InvalidRepository,
                format!("{name} is on Helm's list, which is only read"),
            )
            .with_help(format!("run `helm repo remove {name}`")));
        }
        self.change_list(|list| {
            list.retain(|one| one.name != name);
            Ok(())
        })
    }
}
