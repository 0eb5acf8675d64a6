//! Finding the mistakes of every release before the first is written.

use std::sync::Arc;

use cuechart_apply::Options;
use cuechart_bundle::{Object, stored_form};
use cuechart_data::{Diagnostic, Diagnostics, Map, Node, SourceMap, Str};
use cuechart_helm::{Capabilities, Lookup};

use super::render::served_apis;
use super::{Clusters, Direction, Fetched, Release, Status};
use crate::live::Live;

/// The cluster as a release will find it, once those that it needs are there.
#[derive(Debug)]
struct Expected {
    cluster: Arc<Live>,
    /// The objects of those releases, each with its namespace.
    coming: Vec<(String, Node)>,
    /// If set, any missing object is taken to have been made by then, unless its name starts with this.
    hopes_for_all_but: Option<String>,
}

impl Lookup for Expected {
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Node>, Diagnostic> {
        let is_asked = |(place, object): &&(String, Node)| {
            object.str_in(&["kind"]) == Some(kind)
                && object.str_in(&["metadata", "name"]) == Some(name)
                && (namespace.is_empty() || namespace == place)
        };
        if let Some((_, object)) = self.coming.iter().find(is_asked) {
            return Ok(Some(stored_form(object)));
        }
        let found = self.cluster.get(api_version, kind, namespace, name)?;
        let is_empty = |found: &Node| {
            name.is_empty() && found.get("items").and_then(|items| items.as_list()?.first()).is_none()
        };
        if found.as_ref().is_some_and(|found| !is_empty(found))
            || self.hopes_for_all_but.as_ref().is_none_or(|own| name.starts_with(own))
        {
            return Ok(found);
        }
        let object = Node::from(Map::from_iter([("metadata", Map::from_iter([("name", name)]))]));
        Ok(Some(if name.is_empty() { Map::from_iter([("items", vec![object])]).into() } else { object }))
    }
}

/// `cluster` as if it had every object that the release `name` asks for, but for the release's own.
pub(crate) fn hopeful(cluster: &Arc<Live>, name: &str) -> Arc<dyn Lookup> {
    Arc::new(Expected { cluster: cluster.clone(), coming: Vec::new(), hopes_for_all_but: Some(name.into()) })
}

impl Fetched<'_> {
    /// Renders and checks each release for its cluster, as if those that it needs were installed. Writes nothing.
    ///
    /// Those releases may bring more than they list, as an operator does. So an error counts only if it stays
    /// when what the release asked for in vain is there.
    pub fn rehearse(
        &self,
        clusters: &Clusters,
        parallel: usize,
        options: impl Fn(&Release) -> Options + Sync,
    ) -> Result<Vec<Status<()>>, Diagnostic> {
        let known = clusters
            .all()
            .map(|cluster| Ok((cluster, cluster.capabilities()?)))
            .collect::<Result<Vec<_>, Diagnostic>>()?;
        // A release that cannot be rendered yet gives `None`, and leaves those that need it unknown too.
        let statuses =
            self.stack.walk(Direction::Forward, parallel, |position, earlier: Vec<&Option<Objects>>| {
                let Some(earlier) = earlier.into_iter().cloned().collect::<Option<Vec<Objects>>>() else {
                    return Ok(None);
                };
                let release = &self.stack.releases[position];
                let cluster = clusters.for_release(release)?;
                cluster.0.check_interrupt()?;
                let own = known.iter().find(|(other, _)| Arc::ptr_eq(other, cluster));
                let capabilities = own.map(|(_, capabilities)| capabilities.clone()).unwrap_or_default();
                // What is installed in another cluster cannot be looked up in this one.
                let before = self.stack.before(position, Direction::Forward).into_iter().zip(&earlier);
                let is_here = |other: &usize| self.stack.releases[*other].context() == release.context();
                let coming: Objects = before
                    .filter(|(other, _)| is_here(other))
                    .flat_map(|(_, objects)| objects.clone())
                    .collect();
                let attempt = |hoped_apis: Option<Vec<Str>>| {
                    let hopes_for_all_but = hoped_apis.is_some().then(|| release.name.clone());
                    let expected =
                        Expected { cluster: cluster.clone(), coming: coming.clone(), hopes_for_all_but };
                    let mut capabilities = capabilities.clone();
                    capabilities.api_versions.extend(hoped_apis.into_iter().flatten());
                    self.objects(position, expected, capabilities, &options(release))
                };
                let mut errors = match attempt(None) {
                    Err(errors) if !earlier.is_empty() => errors,
                    result => return result.map(Some),
                };
                let lasting = attempt(Some(apis_named_near(&errors, self.sources))).err().unwrap_or_default();
                errors.retain(|error| lasting.iter().any(|other| other.to_string() == error.to_string()));
                if errors.has_errors() { Err(errors) } else { Ok(None) }
            });
        let without_objects = |status| match status {
            Status::Done(_) => Status::Done(()),
            Status::Failed(errors) => Status::Failed(errors),
            Status::Skipped(cause) => Status::Skipped(cause),
        };
        Ok(statuses.into_iter().map(without_objects).collect())
    }

    fn objects(
        &self,
        position: usize,
        expected: Expected,
        mut capabilities: Capabilities,
        options: &Options,
    ) -> Result<Objects, Diagnostics> {
        let is_crd = |object: &&Node| object.str_in(&["kind"]) == Some("CustomResourceDefinition");
        let crds: Vec<Node> =
            expected.coming.iter().map(|(_, object)| object).filter(is_crd).cloned().collect();
        capabilities.api_versions.extend(crds.iter().flat_map(served_apis).map(Str::from));
        let bundle = self.with_request(position, crds, |mut request| {
            request.options.render.capabilities = capabilities;
            request.rehearse(&expected.cluster.clone(), Arc::new(expected), options)
        })?;
        let placed = |object: &Object| {
            let namespace = object.node.str_in(&["metadata", "namespace"]).unwrap_or(&bundle.namespace);
            (namespace.to_owned(), object.node.clone())
        };
        Ok(bundle.everything().map(placed).collect())
    }
}

type Objects = Vec<(String, Node)>;

/// The APIs, such as `"cert-manager.io/v1"`, that the files with these errors name in quotes.
pub(crate) fn apis_named_near(errors: &Diagnostics, sources: &SourceMap) -> Vec<Str> {
    let files =
        errors.iter().flat_map(|error| &error.labels).filter_map(|label| sources.get(label.span.file));
    let is_api = |text: &&str| {
        !text.contains(char::is_whitespace)
            && text.split_once("/v").is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    files.flat_map(|file| file.text.split('"').filter(is_api).map(Str::from).collect::<Vec<_>>()).collect()
}
