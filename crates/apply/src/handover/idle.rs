//! Telling without the server that applying an object would change nothing.
//!
//! If our fields are just those of the object, and hold its values, an apply is idle. In any doubt the
//! answer is no, and a dry run decides.

use cuechart_data::{Node, Value};

use super::managed::names;
use crate::nodes::entries;

/// Whether applying `body` over `live`, of which we own the tree `owned`, is certain to change nothing.
pub(super) fn is_idle(body: &Node, live: &Node, owned: &Node) -> bool {
    let mut body = body.clone();
    if let Some(fields) = body.as_map_mut() {
        fields.retain(|key, _| !matches!(key, "apiVersion" | "kind"));
        if let Some(metadata) = fields.get_mut("metadata").and_then(|metadata| metadata.as_map_mut()) {
            metadata.retain(|key, _| !matches!(key, "name" | "namespace"));
        }
    }
    holds(&body, live, owned)
}

fn holds(wanted: &Node, live: &Node, owned: &Node) -> bool {
    let parts: Vec<(&str, &Node)> = entries(owned).filter(|(key, _)| *key != ".").collect();
    match &wanted.value {
        _ if parts.is_empty() => wanted == live,
        Value::Map(fields) => {
            fields.len() == parts.len()
                && fields.iter().all(|(key, inner)| {
                    let found = live.get(key).zip(owned.get(&format!("f:{key}")));
                    found.is_some_and(|(live, owned)| holds(inner, live, owned))
                })
        }
        Value::List(items) => {
            let live = live.as_list().unwrap_or_default();
            let item_holds = |(item, live): (&Node, &Node)| {
                let found = parts.iter().find(|(key, _)| names(key, live));
                found.is_some_and(|(_, owned)| holds(item, live, owned))
            };
            items.len() == parts.len() && items.len() == live.len() && items.iter().zip(live).all(item_holds)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use cuechart_data::yaml::parse_text;

    #[test]
    fn only_the_very_fields_that_we_own_are_idle() {
        let [live, owned] = [
            "spec: {selector: {a: b, c: d}, ports: [{port: 80, protocol: TCP}], type: ClusterIP}",
            r#"{"f:spec": {"f:selector": {}, "f:ports": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:port": {}}}}}"#,
        ]
        .map(|text| parse_text(text).unwrap());
        let is_idle =
            |spec: &str| super::is_idle(&parse_text(&format!("spec: {{{spec}}}")).unwrap(), &live, &owned);
        assert!(is_idle("selector: {a: b, c: d}, ports: [{port: 80}]"));
        assert!(!is_idle("selector: {a: b}, ports: [{port: 80}]"));
        assert!(!is_idle("selector: {a: b, c: d}, ports: [{port: 81}]"));
        assert!(!is_idle("selector: {a: b, c: d}, ports: []"));
        assert!(!is_idle("selector: {a: b, c: d}"));
        assert!(!is_idle("selector: {a: b, c: d}, ports: [{port: 80}], type: ClusterIP"));
    }
}
