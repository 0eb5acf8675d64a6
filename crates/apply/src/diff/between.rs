//! How the objects of two bundles differ, with no cluster.

use std::collections::BTreeMap;

use cuechart_bundle::{Bundle, Mask, Object, stored_form};
use cuechart_data::Node;

use super::{Action, Diff, ObjectChange, is_crd, is_identity, without_secrets};
use crate::compare::changes;

/// Each object under its kind, name, group and namespace, and a number that tells apart those which share all these.
type Objects<'b> = BTreeMap<([String; 3], usize), &'b Object>;

/// Compares by field. Secrets are hidden, and still shown as changed. The values are not compared.
pub fn compare(old: &Bundle, new: &Bundle) -> Diff {
    let mut mask = old.mask();
    mask.add_sensitive(&new.sensitive);
    mask.add_values(&new.values);
    new.everything().for_each(|object| mask.add_object(&object.node));
    [old, new].into_iter().for_each(|bundle| mask.add_what_feeds_secrets(&bundle.values));
    let [objects, hooks] = [false, true].map(|wants_hooks| {
        let [old, new] = [old, new].map(|bundle| by_identity(bundle, wants_hooks));
        let deleted =
            old.iter().filter(|(key, _)| !new.contains_key(key)).map(|(_, &object)| (Some(object), None));
        let pairs = new.iter().map(|(key, &object)| (old.get(key).copied(), Some(object))).chain(deleted);
        pairs.filter_map(|(old, new)| change(old, new, &mask)).collect()
    });
    Diff { values: Vec::new(), objects, hooks }
}

fn by_identity(bundle: &Bundle, wants_hooks: bool) -> Objects<'_> {
    let all: Vec<&Object> = match wants_hooks {
        true => bundle.hooks.iter().map(|hook| &hook.object).collect(),
        false => bundle.crds.iter().chain(bundle.objects()).collect(),
    };
    let (mut found, mut counts) = (Objects::new(), BTreeMap::new());
    for object in all {
        // So a release in one namespace can be compared with its like in another.
        let namespace = Some(object.namespace(&bundle.namespace)).filter(|own| *own != bundle.namespace);
        let key = [object.to_string(), object.group().into(), namespace.unwrap_or_default().into()];
        let count = counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
        found.insert((key, *count), object);
    }
    found
}

fn change(old: Option<&Object>, new: Option<&Object>, mask: &Mask) -> Option<ObjectChange> {
    let object = new.or(old)?;
    let (action, fields) = match (old, new) {
        (Some(old), Some(new)) => {
            let fields = changes(&stored_form(&old.node), &stored_form(&new.node), &[]);
            (Action::Change, Some(fields).filter(|fields| !fields.is_empty())?)
        }
        (Some(_), None) => (Action::Delete, Vec::new()),
        _ if is_crd(&object.to_string()) => (Action::Create, Vec::new()),
        _ => {
            let fields = changes(&Node::default(), &stored_form(&object.node), &[]);
            (Action::Create, fields.into_iter().filter(|field| !is_identity(field)).collect())
        }
    };
    Some(without_secrets(object, object.namespace(""), action, fields, mask))
}
