//! What a bundle's CustomResourceDefinitions serve, and whether changing one would destroy data.

use cuechart_bundle::{Bundle, Object};
use cuechart_data::{Node, Path, Step};

use crate::Resource;

fn versions(definition: &Node) -> &[Node] {
    definition.get_in(&["spec", "versions"]).and_then(|versions| versions.as_list()).unwrap_or_default()
}

/// The kinds that will be served once the bundle's own definitions are in place.
pub(crate) fn defined(bundle: &Bundle, with_crds_folder: bool) -> Vec<Resource> {
    let hooks = bundle.hooks.iter().map(|hook| &hook.object);
    let objects = bundle.crds.iter().filter(|_| with_crds_folder).chain(bundle.objects()).chain(hooks);
    let resources = |object: &Object| {
        let text = |keys: &[&str]| object.node.str_in(keys).unwrap_or("");
        let resource = |version: &Node| Resource {
            api_version: format!("{}/{}", text(&["spec", "group"]), version.str_in(&["name"]).unwrap_or(""))
                .into(),
            kind: text(&["spec", "names", "kind"]).into(),
            plural: text(&["spec", "names", "plural"]).into(),
            is_namespaced: text(&["spec", "scope"]) != "Cluster",
        };
        versions(&object.node).iter().map(resource).collect::<Vec<_>>()
    };
    objects.filter(|object| object.kind() == "CustomResourceDefinition").flat_map(resources).collect()
}

/// What stored objects would lose if `live` became `new`.
pub(crate) fn loss(live: &Node, new: &Node) -> Option<String> {
    let stored =
        live.get_in(&["status", "storedVersions"]).and_then(|names| names.as_list()).unwrap_or_default();
    stored.iter().filter_map(|name| name.as_str()).find_map(|name| {
        let [old, new] = [live, new].map(|definition| {
            versions(definition).iter().find(|version| version.str_in(&["name"]) == Some(name))
        });
        let Some(new) = new else { return Some(format!("the stored version {name}")) };
        let root = ["schema", "openAPIV3Schema"];
        dropped_field(old?.get_in(&root)?, new.get_in(&root)?, Path::default())
            .map(|path| format!("the field {path} of {name}"))
    })
}

fn dropped_field(old: &Node, new: &Node, path: Path) -> Option<Path> {
    let is_open =
        new.get("x-kubernetes-preserve-unknown-fields").is_some_and(|flag| flag.as_bool() == Some(true));
    let is_implied = |name: &str| path.0.is_empty() && matches!(name, "apiVersion" | "kind" | "metadata");
    for (name, inner) in
        old.get("properties").and_then(|fields| fields.as_map()).into_iter().flat_map(|map| map.iter())
    {
        let path = path.join(Step::Key(name.clone()));
        let dropped = match new.get_in(&["properties", name]).or(new.get("additionalProperties")) {
            Some(kept) => dropped_field(inner, kept, path),
            None => (!is_open && !is_implied(name)).then_some(path),
        };
        if dropped.is_some() {
            return dropped;
        }
    }
    ["items", "additionalProperties"]
        .into_iter()
        .find_map(|key| dropped_field(old.get(key)?, new.get(key)?, path.clone()))
}
