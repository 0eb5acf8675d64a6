//! What a change of values does to the objects, in a form that two versions of a chart can share.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_data::{Node, Value, json, regex, yaml};
use cuechart_helm::Document;

/// These may replace each other from one version to the next.
const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];

/// An object's kind and name.
pub type Identity = (String, String);

/// Something that an object has with one of two values, and lacks with the other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub object: Identity,
    /// The keys that lead to a leaf, without positions. It is empty where the whole object comes or goes.
    pub field: String,
    /// The leaf, or one of its lines.
    pub text: String,
    /// Whether it is there with the user's value, and not with the other.
    pub is_with_own: bool,
}

pub type Effect = BTreeSet<Fact>;

pub fn identity(object: &Node) -> Identity {
    let kind = object.str_in(&["kind"]).unwrap_or("");
    let kind = if WORKLOADS.contains(&kind) { WORKLOADS[0] } else { kind };
    (kind.to_owned(), object.str_in(&["metadata", "name"]).unwrap_or("").to_owned())
}

/// How the objects with the user's `own` value differ from those with an `other`.
pub fn between(own: &[Document], other: &[Document]) -> Effect {
    let sides = [own, other].map(|documents| {
        BTreeMap::from_iter(
            documents.iter().flat_map(Document::objects).map(|object| (identity(object), object)),
        )
    });
    let mut effect = Effect::new();
    for (is_with_own, [side, opposite]) in [(true, [&sides[0], &sides[1]]), (false, [&sides[1], &sides[0]])] {
        for (object, node) in side {
            let fact =
                |(field, text): (String, String)| Fact { object: object.clone(), field, text, is_with_own };
            match opposite.get(object) {
                None => _ = effect.insert(fact(Default::default())),
                Some(twin)
                    if twin
                        .as_map()
                        .zip(node.as_map())
                        .is_some_and(|(a, b)| std::ptr::eq(a, b) || a == b) => {}
                Some(twin) => {
                    let [mine, theirs] = [node, twin].map(|node| leaves(node));
                    let more = mine
                        .into_iter()
                        .filter(|(leaf, count)| theirs.get(leaf).is_none_or(|other| other < count));
                    effect.extend(more.map(|(leaf, _)| fact(leaf)));
                }
            }
        }
    }
    effect
}

/// The effect with each text that holds one of the two `values` cut down to that and the characters beside it. So a
/// tag is still known after the rest of the image's name has changed.
pub fn narrowed(effect: &Effect, values: [Option<&Node>; 2]) -> Effect {
    let [own, other] = values
        .map(|value| value.filter(|node| node.as_bool().is_none()).and_then(|node| yaml::key_text(node)));
    let narrow = |fact: &Fact| {
        let value = if fact.is_with_own { &own } else { &other }
            .as_ref()
            .filter(|text| !text.is_empty())?
            .to_lowercase();
        let (before, after) = fact.text.split_once(value.as_str())?;
        // The name of a flag or of a line's key is a part of the field.
        let name = before.split_once('=').or(before.split_once(": ")).map_or("", |(name, _)| name);
        let text = name
            .chars()
            .chain(before.chars().next_back())
            .chain(value.chars())
            .chain(after.chars().next())
            .collect();
        Some(Fact { text, ..fact.clone() })
    };
    effect.iter().map(|fact| narrow(fact).unwrap_or_else(|| fact.clone())).collect()
}

/// How often an object has each field with each text.
fn leaves(object: &Node) -> BTreeMap<(String, String), usize> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![(String::new(), object)]);
    // A checksum follows every change, and tells nothing about it.
    let digest = regex::compile("^[0-9a-f]{32,64}$").ok();
    while let Some((field, node)) = pending.pop() {
        let mut add =
            |text: &str| *found.entry((field.clone(), text.trim().to_lowercase())).or_default() += 1;
        match &node.value {
            Value::Null => {}
            Value::Map(map) => {
                pending.extend(map.iter().map(|(key, inner)| (format!("{field}.{key}"), inner)))
            }
            Value::List(items) => pending.extend(items.iter().map(|item| {
                // The names of containers are the chart's own business.
                let name = item.str_in(&["name"]).filter(|_| !field.ends_with("ontainers"));
                (format!("{field}[{}]", name.unwrap_or("")), item)
            })),
            Value::String(text) if digest.as_ref().is_some_and(|digest| digest.is_match(text)) => {}
            Value::String(text) => text.split('\n').for_each(add),
            scalar => add(&json::to_string(scalar)),
        }
    }
    found
}
