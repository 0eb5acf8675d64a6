//! What a cluster serves, and where.

use std::collections::HashMap;

use cuechart_data::{Code, Diagnostic, Map, Node, Str};
use http::Method;

use crate::client::escape;
use crate::nodes::items;
use crate::{ApiError, Client, parallel};

/// What the server has said of each API version that was asked about.
#[derive(Default)]
pub(crate) struct Cache {
    pub resources: HashMap<Str, Vec<Resource>>,
    down: HashMap<Str, ApiError>,
}

/// Where the objects of one kind are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Such as `apps/v1`.
    pub api_version: Str,
    /// Such as `Deployment`.
    pub kind: Str,
    /// Such as `deployments`.
    pub plural: Str,
    /// Whether its objects live in namespaces.
    pub is_namespaced: bool,
}

fn root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

impl Resource {
    /// From an entry of the listing of `api_version`; `None` for a subresource.
    fn listed(api_version: &str, entry: &Node) -> Option<Resource> {
        Some(Resource {
            api_version: api_version.into(),
            kind: entry.str_in(&["kind"])?.into(),
            plural: entry.str_in(&["name"]).filter(|name| !name.contains('/'))?.into(),
            is_namespaced: entry.get("namespaced")?.as_bool()?,
        })
    }

    /// The path of its objects in `namespace`, or in all if that is empty.
    pub fn collection(&self, namespace: &str) -> String {
        let scope = if self.is_namespaced && !namespace.is_empty() {
            format!("/namespaces/{}", escape(namespace))
        } else {
            String::new()
        };
        format!("{}{scope}/{}", root(&self.api_version), escape(&self.plural))
    }

    /// The path of one object.
    pub fn path(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), escape(name))
    }
}

impl Client {
    /// The kinds of an API version; none if it is not served.
    pub fn resources(&self, api_version: &str) -> Result<Vec<Resource>, ApiError> {
        if let Some(known) = self.cache().resources.get(api_version) {
            return Ok(known.clone());
        }
        let listing = self.get(&root(api_version))?.unwrap_or_default();
        let entries = items(&listing, &["resources"]).iter();
        let resources: Vec<Resource> =
            entries.filter_map(|entry| Resource::listed(api_version, entry)).collect();
        self.cache().resources.insert(api_version.into(), resources.clone());
        Ok(resources)
    }

    /// Where a kind is served, if it is.
    pub fn resource(&self, api_version: &str, kind: &str) -> Result<Option<Resource>, ApiError> {
        Ok(self.resources(api_version)?.into_iter().find(|resource| resource.kind == kind))
    }

    /// Every served `group/version` and `group/version/Kind`. An API that is down still counts, as it does
    /// for Helm, but has no kinds; see [`Client::check_discovered`].
    pub fn served(&self) -> Result<Vec<Str>, ApiError> {
        let versions = self.api_versions()?;
        let mut served = versions.clone();
        for (version, resources) in
            versions.iter().zip(parallel::map(&versions, |version| self.resources(version)))
        {
            match resources {
                Ok(resources) => {
                    served.extend(resources.iter().map(|found| format!("{version}/{}", found.kind).into()))
                }
                Err(error) if error.status() == Some(503) => {
                    _ = self.cache().down.insert(version.clone(), error)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(served)
    }

    /// Fails if [`Client::served`] has had to leave out the kinds of `api_version`.
    pub fn check_discovered(&self, api_version: &str) -> Result<(), Diagnostic> {
        self.cache().down.get(api_version).map_or(Ok(()), |error| {
            let message = format!("the cluster does not say which kinds of {api_version} it serves: {error}");
            Err(Diagnostic::error(Code::ClusterUnreachable, message))
        })
    }

    /// Each kind that a namespace can hold, and takes with it when it is deleted.
    pub(crate) fn namespace_contents(&self) -> Result<Vec<Resource>, ApiError> {
        let versions = self.api_versions()?;
        let mut kinds: Vec<Resource> = Vec::new();
        for (version, listing) in
            versions.iter().zip(parallel::map(&versions, |version| self.get(&root(version))))
        {
            let listing = listing?.unwrap_or_default();
            let is_stored = |entry: &&Node| {
                ["list", "delete"].iter().all(|&verb| items(entry, &["verbs"]).contains(&verb.into()))
            };
            let listed = items(&listing, &["resources"]).iter().filter(is_stored);
            for found in listed.filter_map(|entry| Resource::listed(version, entry)) {
                let group = |resource: &Resource| resource.api_version.split('/').next().map(String::from);
                if found.is_namespaced
                    && !kinds.iter().any(|known| known.kind == found.kind && group(known) == group(&found))
                {
                    kinds.push(found);
                }
            }
        }
        Ok(kinds)
    }

    /// What Helm's `lookup` finds: an object or, with an empty `name`, a list.
    pub fn look_up(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, ApiError> {
        let Some(resource) = self.resource(api_version, kind)? else { return Ok(None) };
        if !name.is_empty() {
            return self.get(&resource.path(namespace, name));
        }
        let mut items = self.list(&resource.collection(namespace), "")?;
        for item in items.iter_mut().filter_map(|item| item.as_map_mut()) {
            item.insert("apiVersion", api_version);
            item.insert("kind", kind);
        }
        let list = [
            ("apiVersion", Node::from(api_version)),
            ("kind", format!("{kind}List").into()),
            ("items", items.into()),
        ];
        Ok(Some(Map::from_iter(list).into()))
    }

    /// The server's version, such as `v1.34.3`.
    pub fn version(&self) -> Result<String, ApiError> {
        Ok(self.request(Method::GET, "/version", None)?.str_in(&["gitVersion"]).unwrap_or("").into())
    }

    /// Every served `group/version`, the preferred one of each group first.
    pub fn api_versions(&self) -> Result<Vec<Str>, ApiError> {
        let groups = self.request(Method::GET, "/apis", None)?;
        let versions = items(&groups, &["groups"]).iter().flat_map(|group| items(group, &["versions"]));
        Ok(["v1"]
            .into_iter()
            .chain(versions.filter_map(|version| version.str_in(&["groupVersion"])))
            .map(Str::from)
            .collect())
    }

    /// The OpenAPI documents of those API versions that are served, and not down.
    pub fn openapi(&self, api_versions: &[Str]) -> Result<Vec<Node>, ApiError> {
        let fetch = |version: &Str| match self.get(&format!("/openapi/v3{}", root(version))) {
            Err(error) if error.status() == Some(503) => None,
            found => found.transpose(),
        };
        parallel::map(api_versions, fetch).into_iter().flatten().collect()
    }
}
