//! Override files in JSON.
//!
//! Version 2 of the provider takes `set` and its kin as blocks, and version 3 as lists. Only Terraform's JSON
//! spells both alike, so an export has those arguments in override files.

use cuechart_data::{Map, Node, json};

use super::{RESOURCE_TYPE, values};

/// Has the `set` entries that make numbers integers.
pub(super) const INTEGERS: &str = "cuechart_integers_override.tf.json";
/// Only repeats secrets that `values` has, so that the provider hides them. An import has no use for it.
pub(super) const SECRETS: &str = "cuechart_secrets_override.tf.json";

const COMMENT: &str = "//";

/// The text of a file with the arguments of each resource; `None` if there are none.
pub(super) fn write(comment: &str, resources: Map) -> Option<String> {
    let is_needed = !resources.is_empty();
    let resources = Map::from_iter([(RESOURCE_TYPE, resources)]);
    let file = Map::from_iter([(COMMENT, Node::from(comment)), ("resource", resources.into())]);
    let format = json::Format { sort_keys: false, escape_html: false, indent: "  " };
    is_needed.then(|| json::write(&file.into(), format) + "\n")
}

/// The list of `count` entries that take their names and values from a local.
pub(super) fn entries(local: &str, count: usize, kind: &str) -> Node {
    let entry = |at| {
        let [name, value] = ["name", "value"].map(|field| format!("${{local.{local}[{at}].{field}}}"));
        Map::from_iter([("name", name), ("value", value), ("type", kind.into())]).into()
    };
    (0..count).map(entry).collect::<Vec<Node>>().into()
}

/// The same file as HCL, if it overrides nothing but the values of releases.
pub(super) fn to_hcl(text: &str) -> Option<String> {
    fn fields(node: &Node) -> Option<Vec<(&str, &Node)>> {
        let all = node.as_map()?.iter().map(|(key, inner)| (key.as_str(), inner));
        Some(all.filter(|(key, _)| *key != COMMENT).collect())
    }
    let root = json::parse(text).ok()?;
    let [("resource", types)] = fields(&root)?[..] else { return None };
    let [(RESOURCE_TYPE, resources)] = fields(types)?[..] else { return None };
    let mut hcl = String::new();
    for (name, body) in fields(resources)? {
        hcl += &format!("resource \"{RESOURCE_TYPE}\" {} {{\n", json::to_string(&name.into()));
        for (argument, value) in fields(body)? {
            values::ARGUMENTS.contains(&argument).then_some(())?;
            hcl += &format!("  {argument} = {}\n", json::to_string(value));
        }
        hcl += "}\n";
    }
    Some(hcl)
}
