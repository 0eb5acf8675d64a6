//! Whose an object is: Helm's ownership marks, its keep policy, and its field manager.

use cuechart_bundle::Bundle;
use cuechart_data::{Map, Node, json};

use crate::{ApiError, Client};

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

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
        (Some(_), _) if live.str_in(&["metadata", "labels", MANAGED_BY]) == Some("Helm") => {
            Owner::ThisRelease
        }
        _ => Owner::Nobody,
    }
}

pub(crate) fn is_kept(object: &Node) -> bool {
    annotation(object, "helm.sh/resource-policy")
        .is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Sets the value under nested `keys`, making maps on the way.
pub(crate) fn set(node: &mut Node, keys: &[&str], value: impl Into<Node>) {
    let Some((key, rest)) = keys.split_first() else {
        *node = value.into();
        return;
    };
    if node.as_map().is_none() {
        *node = Map::new().into();
    }
    if let Some(map) = node.as_map_mut() {
        set(map.get_or_insert_with(key, Node::default), rest, value);
    }
}

/// Marks an object as the release's.
pub(crate) fn mark(object: &mut Node, bundle: &Bundle) {
    set(object, &["metadata", "labels", MANAGED_BY], "Helm");
    set(object, &["metadata", "annotations", RELEASE_NAME], bundle.name.as_str());
    set(object, &["metadata", "annotations", RELEASE_NAMESPACE], bundle.namespace.as_str());
}

fn managers(live: &Node) -> &[Node] {
    live.get_in(&["metadata", "managedFields"]).and_then(|entries| entries.as_list()).unwrap_or_default()
}

fn is_helms(entry: &Node) -> bool {
    entry.str_in(&["manager"]) == Some("helm") && entry.str_in(&["subresource"]).is_none_or(str::is_empty)
}

pub(crate) fn was_written_by_helm(live: &Node) -> bool {
    managers(live).iter().any(is_helms)
}

/// Whether Helm has written the object client-side. To the server that is another manager, whose
/// fields would conflict with ours, and would stay when the chart drops them.
pub(crate) fn needs_folding(live: &Node) -> bool {
    managers(live).iter().any(|entry| is_helms(entry) && entry.str_in(&["operation"]) == Some("Update"))
}

/// Unites all that Helm has written into one server-side entry.
pub(crate) fn fold(client: &Client, path: &str) -> Result<(), ApiError> {
    let mut attempts = 0;
    loop {
        let Some(live) = client.get(path)?.filter(needs_folding) else { return Ok(()) };
        let (helms, mut entries): (Vec<Node>, Vec<Node>) =
            managers(&live).iter().cloned().partition(is_helms);
        let mut fields = Map::new();
        helms.iter().filter_map(|entry| entry.get("fieldsV1")).for_each(|more| unite(&mut fields, more));
        let mut folded = helms[0].clone();
        set(&mut folded, &["operation"], "Apply");
        set(&mut folded, &["fieldsV1"], fields);
        entries.push(folded);
        let mut patch = Node::default();
        set(&mut patch, &["metadata", "managedFields"], entries);
        set(
            &mut patch,
            &["metadata", "resourceVersion"],
            live.str_in(&["metadata", "resourceVersion"]).unwrap_or(""),
        );
        attempts += 1;
        match client.merge(path, &patch) {
            Err(error) if error.status() == Some(409) && attempts < 5 => {}
            result => return result.map(drop),
        }
    }
}

fn unite(fields: &mut Map, more: &Node) {
    for (key, inner) in more.as_map().into_iter().flat_map(Map::iter) {
        if let Some(own) = fields.get_or_insert_with(key, || Map::new().into()).as_map_mut() {
            unite(own, inner);
        }
    }
}

/// Whether a dry run's answer is the live object, but for the server's bookkeeping.
pub(crate) fn is_same(live: &Node, tried: &Node) -> bool {
    let essence = |object: &Node| {
        let own_fields =
            managers(object).iter().filter(|entry| is_helms(entry)).filter_map(|entry| entry.get("fieldsV1"));
        let own_fields: Vec<String> = own_fields.map(|fields| json::to_go_string(fields)).collect();
        let mut object = object.clone();
        set(&mut object, &["status"], Node::default());
        set(&mut object, &["metadata", "managedFields"], Node::default());
        set(&mut object, &["metadata", "resourceVersion"], Node::default());
        (object, own_fields)
    };
    !needs_folding(live) && essence(live) == essence(tried)
}
