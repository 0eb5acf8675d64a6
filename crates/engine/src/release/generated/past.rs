//! What generated values were in the revision before.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_apply::History;
use cuechart_bundle::{Object, stored_form};
use cuechart_data::{Diagnostic, Node};
use cuechart_helm::{Draw, Lookup};

use super::field::{Field, text};
use super::recover::{counterpart, shows};

/// Shorter random text outside a Secret is a nonce, not a password.
pub(crate) const SHORTEST_PASSWORD: usize = 8;

/// The earlier versions of the objects that hold generated values: the live one, and the stored one.
pub(super) struct Past {
    namespace: String,
    versions: BTreeMap<[String; 3], [Option<Node>; 2]>,
}

pub(super) fn identity(object: &Node, default_namespace: &str) -> [String; 3] {
    let namespace = object.str_in(&["metadata", "namespace"]).filter(|name| !name.is_empty());
    [text(object, &["kind"]), namespace.unwrap_or(default_namespace), text(object, &["metadata", "name"])]
        .map(String::from)
}

impl Past {
    pub fn read(cluster: &dyn Lookup, history: &History, fields: &[Field<'_>]) -> Result<Past, Diagnostic> {
        let mut past = Past { namespace: history.namespace.clone(), versions: BTreeMap::new() };
        let mut stored: Vec<Object> = Vec::new();
        if let Some(current) = history.current().filter(|_| !fields.is_empty()) {
            stored = current.objects()?;
            stored.extend(current.hooks()?.into_iter().map(|hook| hook.object));
        }
        for Field { object, .. } in fields.iter().filter(|field| !field.is_in_metadata()) {
            let own = identity(object, &past.namespace);
            let [kind, namespace, name] = &own;
            if !name.is_empty() && !past.versions.contains_key(&own) {
                let live = cluster.get(text(object, &["apiVersion"]), kind, namespace, name)?;
                let stored = stored.iter().find(|other| identity(&other.node, &past.namespace) == own);
                past.versions.insert(own, [live, stored.map(|object| stored_form(&object.node))]);
            }
        }
        Ok(past)
    }

    pub fn is_empty(&self) -> bool {
        self.versions.values().flatten().all(Option::is_none)
    }

    /// What the field holds in the cluster, and in the stored manifest.
    pub fn texts(&self, field: &Field<'_>) -> [Option<String>; 2] {
        let versions = self.versions.get(&identity(field.object, &self.namespace));
        [0, 1].map(|at| field.in_version(versions?[at].as_ref()?))
    }

    /// The draw as it was, if that is known and worth keeping. Random names and the annotations that are
    /// meant to restart pods are not.
    pub fn offer(&self, draw: &Draw, fields: &[Field<'_>]) -> Option<Draw> {
        let is_name = |field: &Field<'_>| field.path.0 == ["metadata".into(), "name".into()];
        if fields.iter().any(|field| is_name(field) && shows(&field.text, &draw.parts[0])) {
            return None;
        }
        let mut parts = draw.parts.iter().map(|part| self.old_value(part, fields));
        let first = parts.next()??;
        // A certificate's key may be nowhere in the release, and then it need not be known.
        let others = parts.zip(&draw.parts[1..]).map(|(old, fresh)| old.map_or(fresh.clone(), Into::into));
        Some(Draw { parts: [first.into()].into_iter().chain(others).collect(), ..draw.clone() })
    }

    /// A value that fills a whole field is preferred to one that was cut out of a field. A value from the cluster
    /// is preferred to one from the manifest, unless the cluster holds different ones.
    fn old_value(&self, value: &str, fields: &[Field<'_>]) -> Option<String> {
        let mut ranks: [BTreeSet<String>; 4] = Default::default();
        let counts = |field: &&Field<'_>| {
            field.is_secret() || (!field.is_in_metadata() && value.len() >= SHORTEST_PASSWORD)
        };
        for field in fields.iter().filter(counts) {
            for (at, old) in self.texts(field).iter().enumerate() {
                if let Some(found) = old.as_ref().and_then(|old| counterpart(value, &field.text, old)) {
                    ranks[at + if found.is_whole { 0 } else { 2 }].insert(found.text);
                }
            }
        }
        let believed = ranks.chunks(2).find(|pair| pair.iter().any(|texts| !texts.is_empty()))?;
        believed.iter().find(|texts| texts.len() == 1)?.first().cloned()
    }
}
