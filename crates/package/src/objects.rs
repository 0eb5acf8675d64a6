//! Finds the Kubernetes objects in the nested structs and lists of `objects` and `crds`.

use cuechart_data::{Code, Diagnostic, Node, Value};
use cuechart_helm::Document;

use crate::without_nulls;

/// Adds the objects under `node` to `found`, without their null fields.
pub(crate) fn collect(node: &Node, found: &mut Vec<Node>) -> Result<(), Diagnostic> {
    let is_text = |key: &str| node.get(key).is_some_and(|field| field.as_str().is_some());
    match &node.value {
        Value::Null => {}
        // Without its `items`, Kubernetes would take a list for an object.
        Value::Map(_) if is_text("kind") && is_empty_list(node) => {}
        // In a CRD's schema, null is a value like any other.
        Value::Map(_) if node.str_in(&["kind"]) == Some("CustomResourceDefinition") => {
            found.push(node.clone())
        }
        Value::Map(_) if is_text("kind") || is_text("apiVersion") => found.push(without_nulls(node.clone())),
        Value::Map(map) => map.iter().try_for_each(|(_, inner)| collect(inner, found))?,
        Value::List(items) => items.iter().try_for_each(|item| collect(item, found))?,
        other => {
            let message = format!("`objects` holds a {} where an object belongs", other.kind_name());
            return Err(Diagnostic::error(Code::InvalidPackage, message)
                .at(node.span)
                .with_help("an object has `apiVersion` and `kind`"));
        }
    }
    Ok(())
}

fn is_empty_list(node: &Node) -> bool {
    Document::objects_of(node).is_empty()
        || node.str_in(&["kind"]) == Some("List") && node.get("items").is_none()
}

/// What Helm would call the file that gives the field `key` of a chart's `objects`.
pub(crate) fn source(chart: &str, key: &str) -> String {
    let has_extension = [".yml", ".tpl", ".txt", ".json"].iter().any(|extension| key.ends_with(extension));
    format!("{chart}/templates/{key}{}", if has_extension { "" } else { ".yaml" })
}
