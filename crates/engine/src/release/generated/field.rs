//! The fields in which two renderings differ.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_bundle::is_secret;
use cuechart_data::{Node, Path, Step, Value, yaml};

/// A text or a number in an object.
pub(crate) struct Field<'d> {
    pub object: &'d Node,
    pub path: Path,
    pub text: String,
}

impl Field<'_> {
    pub fn is_in_metadata(&self) -> bool {
        self.path.0.contains(&"metadata".into())
    }

    pub fn is_secret(&self) -> bool {
        is_secret(self.object) && self.path.0.first() == Some(&"data".into())
    }

    pub fn owner(&self) -> String {
        format!("{}/{}", text(self.object, &["kind"]), text(self.object, &["metadata", "name"]))
    }

    pub fn last_key(&self) -> &str {
        if let Some(Step::Key(key)) = self.path.0.last() { key } else { "item" }
    }

    pub fn name(&self) -> String {
        match self.path.0.last() {
            Some(Step::Key(key)) if self.is_secret() => key.to_string(),
            _ => self.path.to_string(),
        }
    }

    /// The same field of another version of the object. Items of lists go by their names if they have any.
    pub fn in_version(&self, version: &Node) -> Option<String> {
        let (mut own, mut other) = (self.object, version);
        for step in &self.path.0 {
            own = own.at(std::slice::from_ref(step))?;
            other = match (step, own.get("name")) {
                (Step::Index(_), Some(name)) => {
                    other.as_list()?.iter().find(|item| item.get("name") == Some(name))?
                }
                _ => other.at(std::slice::from_ref(step))?,
            };
        }
        yaml::key_text(other).filter(|text| !text.is_empty() && !other.is_null()).map(String::from)
    }
}

pub(super) fn text<'n>(node: &'n Node, keys: &[&str]) -> &'n str {
    node.str_in(keys).unwrap_or("")
}

/// The fields of `objects` that have another value in `others`.
pub(crate) fn differing<'d>(objects: &'d [Node], others: &[Node]) -> Vec<Field<'d>> {
    fn walk<'d>(object: &'d Node, path: Path, own: &Node, other: Option<&Node>, found: &mut Vec<Field<'d>>) {
        let mut descend = |step: Step, inner| {
            let other = other.and_then(|other| other.at(std::slice::from_ref(&step)));
            walk(object, path.join(step), inner, other, found);
        };
        match &own.value {
            _ if Some(own) == other => {}
            Value::Map(map) => map.iter().for_each(|(key, inner)| descend(Step::Key(key.clone()), inner)),
            Value::List(items) => {
                items.iter().enumerate().for_each(|(at, inner)| descend(Step::Index(at), inner))
            }
            value => {
                found.extend(yaml::key_text(value).map(|text| Field { object, path, text: text.into() }))
            }
        }
    }
    let mut found = Vec::new();
    for (at, object) in objects.iter().enumerate() {
        walk(object, Path::default(), object, others.get(at), &mut found);
    }
    found
}

/// An annotation that is a digest exists to restart pods. Its text means nothing, as long as it changes in time.
fn is_checksum(text: &str) -> bool {
    text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The data with an empty text for each such annotation.
pub(crate) fn without_checksums(node: &Node, is_annotation: bool) -> Node {
    match (node.as_map(), node.as_str()) {
        (Some(map), _) => {
            let inner = |key: &str, inner| without_checksums(inner, is_annotation || key == "annotations");
            map.iter()
                .map(|(key, node)| (key.clone(), inner(key, node)))
                .collect::<cuechart_data::Map>()
                .into()
        }
        (_, Some(text)) if is_annotation && is_checksum(text) => "".into(),
        _ => match node.as_list() {
            Some(items) => Vec::from_iter(items.iter().map(|item| without_checksums(item, false))).into(),
            None => node.clone(),
        },
    }
}

/// The names of the fields of each object, as a list for a message.
pub(super) fn by_owner<'f>(
    fields: impl IntoIterator<Item = &'f Field<'f>>,
) -> impl Iterator<Item = (String, String)> {
    let mut names: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    fields.into_iter().for_each(|field| _ = names.entry(field.owner()).or_default().insert(field.name()));
    names.into_iter().map(|(owner, names)| (owner, Vec::from_iter(names).join(", ")))
}

/// Whether `new` differs from `old` only where it differs from `other` too.
pub(super) fn differs_by_chance(new: &Node, other: &Node, old: &Node) -> bool {
    let holds_at = |step: Step, inner: &Node| {
        let steps = [step];
        other.at(&steps).zip(old.at(&steps)).is_some_and(|(other, old)| differs_by_chance(inner, other, old))
    };
    match (&new.value, &old.value) {
        _ if new == old => true,
        (Value::Map(map), Value::Map(old)) => {
            map.len() == old.len() && map.iter().all(|(key, inner)| holds_at(Step::Key(key.clone()), inner))
        }
        (Value::List(items), Value::List(old)) => {
            items.len() == old.len()
                && items.iter().enumerate().all(|(at, inner)| holds_at(Step::Index(at), inner))
        }
        _ => new != other,
    }
}
