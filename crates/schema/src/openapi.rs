//! From an API server's `/openapi/v3` documents to the lines that [`crate::Api`] reads.

use std::collections::BTreeMap;

use cuechart_data::{Map, Node, Value, json};

/// Keywords that say nothing about whether an object is valid.
const DROPPED: [&str; 7] = [
    "description",
    "uniqueItems",
    "x-kubernetes-group-version-kind",
    "x-kubernetes-map-type",
    "x-kubernetes-patch-merge-key",
    "x-kubernetes-patch-strategy",
    "x-kubernetes-unions",
];

/// One line for each kind that can be created, and one for each definition that those lead to.
pub fn condense(documents: &[Node]) -> String {
    let mut definitions = BTreeMap::new();
    let mut lines = BTreeMap::new();
    for document in documents {
        let scopes = scopes(document);
        for (name, schema) in entries(document.get_in(&["components", "schemas"])) {
            definitions.insert(name, schema);
            let kinds = schema.get("x-kubernetes-group-version-kind").and_then(|kinds| kinds.as_list());
            for kind in kinds.unwrap_or_default().iter().map(kind_key) {
                if let Some(&is_namespaced) = scopes.get(&kind) {
                    let line =
                        Map::from_iter([("$ref", Node::from(name)), ("namespaced", is_namespaced.into())]);
                    lines.insert(kind, Node::from(line));
                }
            }
        }
    }
    let mut pending: Vec<String> =
        lines.values().filter_map(|line| line.str_in(&["$ref"])).map(String::from).collect();
    while let Some(name) = pending.pop() {
        if let Some(schema) = definitions.remove(name.as_str()) {
            let line = special(&name)
                .unwrap_or_else(|| condensed(schema, crate::api::is_built_in(&name), &mut pending));
            lines.insert(name, line);
        }
    }
    lines.iter().map(|(name, line)| format!("{name}\t{}\n", json::to_go_string(line))).collect()
}

fn entries(node: Option<&Node>) -> impl Iterator<Item = (&str, &Node)> {
    node.and_then(|node| node.as_map())
        .into_iter()
        .flat_map(Map::iter)
        .map(|(key, node)| (key.as_str(), node))
}

fn kind_key(kind: &Node) -> String {
    let [group, version, kind] = ["group", "version", "kind"].map(|key| kind.str_in(&[key]).unwrap_or(""));
    format!("{group}{}{version} {kind}", if group.is_empty() { "" } else { "/" })
}

/// For each kind that can be both created and listed, whether it lives in a namespace.
fn scopes(document: &Node) -> BTreeMap<String, bool> {
    let collections = entries(document.get("paths"))
        .filter(|(path, verbs)| !path.contains("{name}") && verbs.get("get").is_some());
    let scope = |(path, verbs): (&str, &Node)| {
        Some((
            kind_key(verbs.get_in(&["post", "x-kubernetes-group-version-kind"])?),
            path.contains("{namespace}"),
        ))
    };
    collections.filter_map(scope).collect()
}

/// Definitions whose OpenAPI is not what their Go types accept.
fn special(name: &str) -> Option<Node> {
    let (key, value) = match name.strip_prefix("io.k8s.")?.rsplit('.').next()? {
        "Quantity" => ("type", Node::from("quantity")),
        "IntOrString" => ("x-kubernetes-int-or-string", true.into()),
        "RawExtension" | "FieldsV1" | "CustomResourceSubresourceStatus" => {
            ("x-kubernetes-preserve-unknown-fields", true.into())
        }
        // Its schema is only "anything", which would leave the items of every array unchecked.
        "JSONSchemaPropsOrArray" => ("$ref", name.trim_end_matches("OrArray").into()),
        _ => return None,
    };
    Some(Map::from_iter([(key, value)]).into())
}

fn condensed(schema: &Node, is_built_in: bool, references: &mut Vec<String>) -> Node {
    let mut out = Map::new();
    for (key, value) in entries(Some(schema)).filter(|(key, _)| !DROPPED.contains(key)) {
        let sole_reference =
            value.as_list().filter(|items| items.len() == 1).and_then(|items| items[0].get("$ref"));
        match (key, sole_reference.unwrap_or(value).as_str()) {
            ("$ref" | "allOf", Some(target)) => {
                let name = target.rsplit('/').next().unwrap_or(target);
                references.push(name.into());
                out.insert("$ref", name);
            }
            ("properties", _) => {
                let fields = entries(Some(value))
                    .map(|(name, field)| (name, condensed(field, is_built_in, references)));
                out.insert(key, fields.collect::<Map>());
            }
            ("items" | "additionalProperties", _) if value.as_map().is_some() => {
                out.insert(key, condensed(value, is_built_in, references));
            }
            // A Go type's zero is listed as a default, but does not make a required field optional.
            ("default", _) if is_built_in && is_zero(value) => {}
            ("x-kubernetes-list-type", Some("atomic" | "map")) => {}
            _ => drop(out.insert(key, value.clone())),
        }
    }
    out.into()
}

fn is_zero(value: &Value) -> bool {
    value.as_str() == Some("")
        || value.as_i64() == Some(0)
        || value.as_bool() == Some(false)
        || value.as_map().is_some_and(Map::is_empty)
}
