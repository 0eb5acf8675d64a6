//! What a bundle's CustomResourceDefinitions serve, and whether changing one would destroy data.

use cuechart_bundle::Bundle;
use cuechart_data::{Node, Path, Step, Value};

use crate::Resource;
use crate::nodes::items;

fn versions(definition: &Node) -> &[Node] {
    items(definition, &["spec", "versions"])
}

/// The kinds that will be served once the bundle's own definitions are in place.
pub(crate) fn defined(bundle: &Bundle, with_crds_folder: bool) -> Vec<Resource> {
    let hooks = bundle.hooks.iter().map(|hook| &hook.object);
    let objects = bundle.crds.iter().filter(|_| with_crds_folder).chain(bundle.objects()).chain(hooks);
    objects
        .filter(|object| object.kind() == "CustomResourceDefinition")
        .flat_map(|object| resources(&object.node))
        .collect()
}

/// The kinds that one definition serves.
pub(crate) fn resources(definition: &Node) -> Vec<Resource> {
    let text = |keys: &[&str]| definition.str_in(keys).unwrap_or("");
    let resource = |version: &Node| Resource {
        api_version: format!("{}/{}", text(&["spec", "group"]), version.str_in(&["name"]).unwrap_or(""))
            .into(),
        kind: text(&["spec", "names", "kind"]).into(),
        plural: text(&["spec", "names", "plural"]).into(),
        is_namespaced: text(&["spec", "scope"]) != "Cluster",
    };
    let is_served = |version: &&Node| version.get("served").and_then(|flag| flag.as_bool()) == Some(true);
    versions(definition).iter().filter(is_served).map(resource).collect()
}

/// What stored objects would lose if `live` became `new`. `list` gives the objects in one version, if it can.
/// If it cannot, they are taken to have every field of the schema.
pub(crate) fn loss(live: &Node, new: &Node, list: impl Fn(&Resource) -> Option<Vec<Node>>) -> Option<String> {
    // The versions may be another manager's, and then they stay.
    new.get_in(&["spec", "versions"])?;
    let served = resources(live);
    let objects =
        |version: &str| list(served.iter().find(|own| own.api_version.ends_with(&format!("/{version}")))?);
    let name = |version: &Node| version.str_in(&["name"]).unwrap_or("").to_owned();
    let successor = |name: &str| versions(new).iter().find(|version| version.str_in(&["name"]) == Some(name));
    let mut stored = items(live, &["status", "storedVersions"]).iter().filter_map(|name| name.as_str());
    if let Some(name) =
        stored.find(|name| successor(name).is_none() && objects(name).is_none_or(|all| !all.is_empty()))
    {
        return Some(format!("the stored version {name}"));
    }
    let mut pairs: Vec<_> =
        versions(live).iter().filter_map(|old| Some((old, successor(&name(old))?))).collect();
    // Without a webhook to convert it, an object is pruned to the schema of the version that is stored now.
    if new.str_in(&["spec", "conversion", "strategy"]) != Some("Webhook") {
        let is_stored =
            |version: &&Node| version.get("storage").and_then(|flag| flag.as_bool()) == Some(true);
        pairs.extend(versions(live).iter().find(is_stored).zip(versions(new).iter().find(is_stored)));
    }
    pairs.into_iter().find_map(|(old, new)| {
        let root = ["schema", "openAPIV3Schema"];
        let schema = new.get_in(&root)?;
        let dropped = dropped_field(old.get_in(&root)?, schema, Path::default())?;
        let path = match objects(&name(old)) {
            Some(objects) => {
                objects.iter().find_map(|object| pruned_field(object, schema, &Path::default()))?
            }
            None => dropped,
        };
        Some(format!("the field {path} of {}", name(old)))
    })
}

fn is_open(schema: &Node) -> bool {
    schema.get("x-kubernetes-preserve-unknown-fields").is_some_and(|flag| flag.as_bool() == Some(true))
}

/// A field of `data` for which `schema` has no place.
fn pruned_field(data: &Node, schema: &Node, path: &Path) -> Option<Path> {
    let is_object = path.0.is_empty() || schema.get("x-kubernetes-embedded-resource").is_some();
    match &data.value {
        Value::List(items) => items.iter().find_map(|item| pruned_field(item, schema.get("items")?, path)),
        Value::Map(map) => map.iter().find_map(|(name, inner)| {
            let path = path.join(Step::Key(name.clone()));
            match schema.get_in(&["properties", name]).or(schema.get("additionalProperties")) {
                _ if is_object && matches!(name.as_str(), "apiVersion" | "kind" | "metadata") => None,
                Some(schema) => pruned_field(inner, schema, &path),
                None => (!is_open(schema)).then_some(path),
            }
        }),
        _ => None,
    }
}

fn dropped_field(old: &Node, new: &Node, path: Path) -> Option<Path> {
    let takes_any_key = |schema: &Node| is_open(schema) || schema.get("additionalProperties").is_some();
    if takes_any_key(old) && !takes_any_key(new) && new.str_in(&["type"]) == Some("object") {
        return Some(path.join("*".into()));
    }
    let is_implied = |name: &str| path.0.is_empty() && matches!(name, "apiVersion" | "kind" | "metadata");
    for (name, inner) in
        old.get("properties").and_then(|fields| fields.as_map()).into_iter().flat_map(|map| map.iter())
    {
        let path = path.join(Step::Key(name.clone()));
        let dropped = match new.get_in(&["properties", name]).or(new.get("additionalProperties")) {
            Some(kept) => dropped_field(inner, kept, path),
            None => (!is_open(new) && !is_implied(name)).then_some(path),
        };
        if dropped.is_some() {
            return dropped;
        }
    }
    ["items", "additionalProperties"]
        .into_iter()
        .find_map(|key| dropped_field(old.get(key)?, new.get(key)?, path.clone()))
}

#[cfg(test)]
mod tests {
    /// `versions` are each a name, whether it is stored, and its `spec`'s schema.
    fn definition(versions: &[(&str, bool, &str)]) -> cuechart_data::Node {
        let version = |(name, is_stored, spec): &(&str, bool, &str)| {
            format!(
                "{{name: {name}, served: true, storage: {is_stored}, schema: {{openAPIV3Schema: {{properties: {{spec: {{type: object, {spec}}}}}}}}}}}"
            )
        };
        let versions: Vec<String> = versions.iter().map(version).collect();
        let text =
            format!("{{status: {{storedVersions: [v1]}}, spec: {{versions: [{}]}}}}", versions.join(", "));
        cuechart_data::yaml::parse_text(&text).unwrap()
    }

    #[test]
    fn nothing_is_lost_that_no_object_holds() {
        let old = definition(&[("v1", true, "properties: {a: {}, b: {}, c: {}}")]);
        let loss = |version, objects: &str| {
            let objects = cuechart_data::yaml::parse_text(objects).unwrap();
            let new = definition(&[(version, true, "properties: {a: {}}")]);
            super::loss(&old, &new, |_| Some(objects.as_list()?.to_vec())).unwrap_or_default()
        };
        assert_eq!(loss("v1", "[{kind: Widget, metadata: {name: w}, spec: {a: 1}}]"), "");
        assert_eq!(loss("v1", "[{spec: {a: 1}}, {spec: {c: 1}}]"), "the field spec.c of v1");
        assert_eq!(loss("v2", "[]"), "");
        assert_eq!(loss("v2", "[{spec: {a: 1}}]"), "the stored version v1");
    }

    #[test]
    fn names_what_would_be_lost() {
        let (one, two, open) = (
            "properties: {a: {}}",
            "properties: {a: {}, b: {}}",
            "x-kubernetes-preserve-unknown-fields: true",
        );
        let loss = |old: &[_], new: &[_]| {
            super::loss(&definition(old), &definition(new), |_| None).unwrap_or_default()
        };
        assert_eq!(loss(&[("v1", true, one), ("v0", false, two)], &[("v1", true, two)]), "");
        assert_eq!(loss(&[("v1", true, two)], &[("v1", true, open)]), "");
        assert_eq!(loss(&[("v1", true, open)], &[("v1", true, two)]), r#"the field spec["*"] of v1"#);
        assert_eq!(loss(&[("v1", true, one)], &[("v2", true, one)]), "the stored version v1");
        assert_eq!(
            loss(&[("v1", true, two)], &[("v1", false, two), ("v2", true, one)]),
            "the field spec.b of v1"
        );
        let both = |spec| [("v1", true, one), ("v2", false, spec)];
        assert_eq!(loss(&both(two), &both(one)), "the field spec.b of v2");
    }
}
