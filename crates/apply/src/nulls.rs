//! Nulls in manifests.
//!
//! To Kubernetes' own kinds a null is an absent field. A server-side apply, though, takes it for a value:
//! it then owns the field, empties what the server has filled in, and sees another item in a port whose
//! `protocol` is null.

use cuechart_data::{Node, Path, Step, Value};

/// Maps of texts or quantities, in which the server reads a null as `""` or `0`.
const MAPS_OF_SCALARS: [&str; 14] = [
    "labels",
    "annotations",
    "data",
    "binaryData",
    "stringData",
    "nodeSelector",
    "matchLabels",
    "selector",
    "parameters",
    "volumeAttributes",
    "options",
    "limits",
    "requests",
    "hard",
];

/// Takes out the nulls that mean nothing. In a custom resource one may be a value, and so stays.
pub(crate) fn drop_idle(object: &mut Node) {
    let group = object.str_in(&["apiVersion"]).and_then(|version| version.split_once('/'));
    let is_own_kind = group.is_none_or(|(group, _)| {
        !group.contains('.') || (group.ends_with(".k8s.io") && group != "apiextensions.k8s.io")
    });
    drop_where(object, &mut Path::default(), &|path| match &path.0[..] {
        [.., Step::Key(holder), Step::Key(_)] if MAPS_OF_SCALARS.contains(&holder.as_str()) => false,
        [Step::Key(top), ..] => is_own_kind || path.0.len() == 1 || top == "metadata",
        _ => false,
    });
}

/// Takes out the nulls at the paths that the server names. It prunes those when an object is created, but
/// refuses them in an apply.
pub(crate) fn drop_named(object: &mut Node, paths: &[String]) {
    // The server writes every key after a dot.
    let plain = |path: &str| path.replace("[\"", ".").replace("\"]", "");
    drop_where(object, &mut Path::default(), &|path| paths.contains(&plain(&path.to_string())));
}

fn drop_where(node: &mut Node, path: &mut Path, is_due: &dyn Fn(&Path) -> bool) {
    if !has_null(node) {
        return;
    }
    let mut stays = |step: Step, inner: &mut Node| {
        path.0.push(step);
        drop_where(inner, path, is_due);
        let stays = !inner.is_null() || !is_due(path);
        path.0.pop();
        stays
    };
    if let Some(map) = node.as_map_mut() {
        map.retain(|key, inner| stays(key.into(), inner));
    } else if let Some(items) = node.as_list_mut() {
        items.iter_mut().enumerate().for_each(|(at, item)| _ = stays(Step::Index(at), item));
    }
}

/// Looking first spares copying data that is shared.
fn has_null(node: &Node) -> bool {
    match &node.value {
        Value::Map(map) => map.iter().any(|(_, inner)| inner.is_null() || has_null(inner)),
        Value::List(items) => items.iter().any(has_null),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use cuechart_data::yaml::parse_text;

    #[test]
    fn only_nulls_that_mean_nothing_go() {
        let check = |given: &str, sent: &str| {
            let mut object = parse_text(given).unwrap();
            super::drop_idle(&mut object);
            assert_eq!(object, parse_text(sent).unwrap());
        };
        check(
            "{apiVersion: v1, metadata: {labels: {a: null}, annotations: null}, spec: {ports: [{protocol: null}]}}",
            "{apiVersion: v1, metadata: {labels: {a: null}}, spec: {ports: [{}]}}",
        );
        check(
            "{apiVersion: example.com/v1, metadata: {labels: null}, spec: {values: {a: null}}, status: null}",
            "{apiVersion: example.com/v1, metadata: {}, spec: {values: {a: null}}}",
        );
        let mut object = parse_text("spec: {a: null, b: [{c.d: null}], e: null}").unwrap();
        super::drop_named(&mut object, &["spec.a".into(), "spec.b[0].c.d".into()]);
        assert_eq!(object, parse_text("spec: {b: [{}], e: null}").unwrap());
    }
}
