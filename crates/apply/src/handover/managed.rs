//! The server's notes on who has set which field of an object: `metadata.managedFields`.
//!
//! Each manager has a tree whose keys are `f:NAME` for a field, `k:{KEYS}` for an item of a keyed list,
//! `v:VALUE` for a member of a set, and `.` for the map or the item itself.

use std::collections::BTreeSet;
use std::fmt;

use cuechart_bundle::is_secret;
use cuechart_data::{Map, Node, Path, Step, Str, json, yaml};

use crate::nodes::{entries, items, set};

/// The way from an object's root to one of its fields, in the server's notation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field(pub Vec<Str>);

pub(crate) type Fields = BTreeSet<Field>;

impl Field {
    /// The field under nested `keys`.
    pub fn named(keys: &[&str]) -> Field {
        Field(Vec::new()).below(keys)
    }

    pub fn below(&self, keys: &[&str]) -> Field {
        Field(self.0.iter().cloned().chain(keys.iter().map(|key| format!("f:{key}").into())).collect())
    }

    pub fn join(&self, part: Str) -> Field {
        Field(self.0.iter().cloned().chain([part]).collect())
    }

    /// The fields that hold it, outermost first, and then itself.
    pub fn lineage(&self) -> impl Iterator<Item = Field> + '_ {
        (1..=self.0.len()).map(|length| Field(self.0[..length].to_vec()))
    }

    pub fn is_within(&self, outer: &Field) -> bool {
        self.0.starts_with(&outer.0)
    }

    /// Its key; `None` if it is an item of a list.
    pub fn name(&self) -> Option<&str> {
        self.0.last()?.strip_prefix("f:")
    }

    /// Where it is in `object`, and what it holds.
    fn locate<'n>(&self, object: &'n Node) -> Option<(Vec<Step>, &'n Node)> {
        self.0.iter().try_fold((Vec::new(), object), |(mut steps, node), part| {
            let step = match part.strip_prefix("f:") {
                Some(key) => Step::from(key),
                None => Step::Index(node.as_list()?.iter().position(|item| names(part, item))?),
            };
            let inner = node.at(std::slice::from_ref(&step))?;
            steps.push(step);
            Some((steps, inner))
        })
    }

    /// What it holds in `object`, null included.
    pub fn find<'n>(&self, object: &'n Node) -> Option<&'n Node> {
        self.locate(object).map(|(_, node)| node)
    }

    pub fn remove_from(&self, object: &mut Node) {
        if let Some((steps, _)) = self.locate(object) {
            crate::nodes::remove(object, &steps);
        }
    }

    /// Those of `fields` that are strictly inside it.
    pub fn inside<'f>(&'f self, fields: &'f Fields) -> impl Iterator<Item = &'f Field> {
        fields.range(self..).skip_while(move |other| *other == self).take_while(|other| other.is_within(self))
    }
}

/// Whether `part`, which is a list's keys or a set's member, stands for `item`.
pub(super) fn names(part: &str, item: &Node) -> bool {
    let Some(key) = part.get(2..).and_then(|text| json::parse_trusted(text).ok()) else { return false };
    if part.starts_with("v:") {
        return key == *item;
    }
    // A manifest may leave out a key that has a default. In Kubernetes' own kinds that is a port's protocol.
    entries(&key).all(|(name, value)| match item.get(name) {
        Some(own) => own == value,
        None => entries(&key).count() > 1 && (name != "protocol" || value.as_str() == Some("TCP")),
    })
}

/// As a diff names it, such as `spec.containers[name=web].image`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, part) in self.0.iter().enumerate() {
            if let Some(key) = part.strip_prefix("f:") {
                let step = Path(vec![key.into()]).to_string();
                write!(f, "{}{step}", if at == 0 || step.starts_with('[') { "" } else { "." })?;
                continue;
            }
            let key = part.get(2..).and_then(|text| json::parse_trusted(text).ok()).unwrap_or_default();
            let text = |value: &Node| yaml::key_text(value).unwrap_or_default();
            let pairs: Vec<String> =
                entries(&key).map(|(name, value)| format!("{name}={}", text(value))).collect();
            write!(f, "[{}{}]", pairs.join(","), text(&key))?;
        }
        Ok(())
    }
}

/// What kind of program a field manager is, which decides who has the last word on its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Helm, or a program that has Helm inside. All that it wrote, it wrote for the release.
    Helm,
    /// Another that wrote the release's marks, such as a backup tool. It may have written more than the release.
    Installer,
    /// A tool with which people edit by hand.
    Person,
    /// Anything else. It is taken to have its reasons, and to write again if it is overruled.
    Controller,
}

/// How the names of the tools for editing by hand begin. A browser's client is called `Mozilla`.
const HAND_TOOLS: [&str; 7] = ["kubectl", "k9s", "Mozilla", "node-fetch", "curl", "dashboard", "headlamp"];

/// One entry of `managedFields`.
#[derive(Clone, Debug)]
pub(crate) struct Manager {
    pub entry: Node,
    pub fields: Fields,
}

impl Manager {
    /// The managers of `live`.
    pub fn all(live: &Node) -> Vec<Manager> {
        let read = |entry: &Node| {
            let mut fields = Fields::new();
            if let Some(tree) = entry.get("fieldsV1") {
                flatten(tree, &Field(Vec::new()), &mut fields);
            }
            Manager { entry: entry.clone(), fields }
        };
        items(live, &["metadata", "managedFields"]).iter().map(read).collect()
    }

    pub fn name(&self) -> &str {
        self.entry.str_in(&["manager"]).unwrap_or("")
    }

    /// Such as `status` or `scale`; empty for the object itself.
    pub fn subresource(&self) -> &str {
        self.entry.str_in(&["subresource"]).unwrap_or("")
    }

    pub fn is_server_side(&self) -> bool {
        self.entry.str_in(&["operation"]) == Some("Apply")
    }

    /// Whether it is the one that cuechart and Helm 4 write as.
    pub fn is_ours(&self) -> bool {
        self.name() == "helm" && self.is_server_side() && self.subresource().is_empty()
    }

    /// Helm's library names the manager after the program that it is built into.
    pub fn role(&self) -> Role {
        let (name, is_whole) = (self.name(), self.subresource().is_empty());
        if is_whole && (name.contains("helm") || name.starts_with("pulumi-resource-kubernetes")) {
            Role::Helm
        } else if is_whole && self.fields.contains(&Field::named(&crate::ownership::RELEASE_NAME_FIELD)) {
            Role::Installer
        } else if name == "oc" || HAND_TOOLS.iter().any(|tool| name.starts_with(tool)) {
            Role::Person
        } else {
            Role::Controller
        }
    }

    /// Its entry, with its fields as they are now.
    pub fn to_entry(&self) -> Node {
        let mut tree = Node::from(Map::new());
        for field in &self.fields {
            let mut keys: Vec<&str> = field.0.iter().map(Str::as_str).collect();
            keys.extend(field.inside(&self.fields).next().map(|_| "."));
            set(&mut tree, &keys, Map::new());
        }
        let mut entry = self.entry.clone();
        set(&mut entry, &["fieldsV1"], tree);
        entry
    }
}

fn flatten(tree: &Node, at: &Field, found: &mut Fields) {
    for (key, inner) in entries(tree).filter(|(key, _)| *key != ".") {
        let field = at.join(key.into());
        flatten(inner, &field, found);
        if inner.get(".").is_some() || entries(inner).next().is_none() {
            found.insert(field);
        }
    }
}

/// The field as the server stores it. What is given as a Secret's `stringData` is noted under that name.
pub(super) fn stored(mut field: Field, live: &Node) -> Field {
    if let Some(first) = field.0.first_mut().filter(|first| *first == "f:stringData" && is_secret(live)) {
        *first = "f:data".into();
    }
    field
}

/// The names of the keys of each keyed list that any manager of `live` has written.
pub(crate) fn list_keys(live: &Node) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    let managers = Manager::all(live);
    for part in managers.iter().flat_map(|manager| &manager.fields).flat_map(|field| &field.0) {
        if let Some(keys) = part.strip_prefix("k:").and_then(|keys| json::parse_trusted(keys).ok()) {
            let names: Vec<String> = entries(&keys).map(|(name, _)| name.to_owned()).collect();
            if !found.contains(&names) {
                found.push(names);
            }
        }
    }
    found
}
