//! Whose an object is: Helm's ownership marks.

use cuechart_bundle::Bundle;
use cuechart_data::Node;

use crate::nodes::set;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

pub(crate) const MANAGED_BY_FIELD: [&str; 3] = ["metadata", "labels", MANAGED_BY];
pub(crate) const RELEASE_NAME_FIELD: [&str; 3] = ["metadata", "annotations", RELEASE_NAME];

/// To whom a live object belongs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    ThisRelease,
    /// Another release, described for a message.
    Other(String),
    Nobody,
}

pub(crate) fn annotation<'n>(object: &'n Node, key: &str) -> Option<&'n str> {
    object.str_in(&["metadata", "annotations", key])
}

pub(crate) fn owner(live: &Node, bundle: &Bundle) -> Owner {
    match (annotation(live, RELEASE_NAME), annotation(live, RELEASE_NAMESPACE).unwrap_or("")) {
        (Some(name), namespace) if name != bundle.name || namespace != bundle.namespace => {
            Owner::Other(format!("the release {name} in the namespace {namespace}"))
        }
        (Some(_), _) if live.str_in(&MANAGED_BY_FIELD) == Some("Helm") => Owner::ThisRelease,
        _ => Owner::Nobody,
    }
}

/// Marks an object as the release's.
pub(crate) fn mark(object: &mut Node, bundle: &Bundle) {
    set(object, &MANAGED_BY_FIELD, "Helm");
    set(object, &RELEASE_NAME_FIELD, bundle.name.as_str());
    set(object, &["metadata", "annotations", RELEASE_NAMESPACE], bundle.namespace.as_str());
}

/// Whether an object's deletion has begun, and only finalizers or its contents still hold it.
pub(crate) fn is_being_deleted(live: &Node) -> bool {
    live.str_in(&["metadata", "deletionTimestamp"]).is_some()
}

/// What tells an object from an earlier or a later one of the same name.
pub(crate) fn uid(live: &Node) -> &str {
    live.str_in(&["metadata", "uid"]).unwrap_or("")
}

/// An object without the server's bookkeeping.
pub(crate) fn essence(object: &Node) -> Node {
    let mut object = object.clone();
    if let Some(fields) = object.as_map_mut() {
        fields.remove("status");
        if let Some(metadata) = fields.get_mut("metadata").and_then(|metadata| metadata.as_map_mut()) {
            let bookkeeping = ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"];
            metadata.retain(|key, _| !bookkeeping.contains(&key));
        }
    }
    object
}
