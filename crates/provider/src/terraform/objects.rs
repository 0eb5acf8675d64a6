//! The attribute `objects`: each field of each object as text, so that Terraform's own diff shows what changes.
//!
//! Reading gives what the release's record has, with the edits that were made in the cluster laid over it. Planning
//! gives what the source renders. Neither has a secret, nor a digest of one.

use std::collections::BTreeMap;

use cuechart_apply::{Action, ObjectChange, Record, leaves};
use cuechart_bundle::{Bundle, Event, HIDDEN, Mask, Object, is_secret, stored_form};
use cuechart_data::{Diagnostic, Node, json};
use cuechart_registry::Digest;
use rmpv::Value;

use super::value::{is_unknown, unknown};
use crate::settings::secret_texts;

/// A longer text, such as a dashboard, is shown by its digest.
const LONGEST_TEXT: usize = 16 << 10;

/// What follows a hidden text that was edited in the cluster, which would otherwise look the same.
const EDITED: &str = " (changed in the cluster)";

/// What the keys of hooks, and of the objects of `crds/`, start with. No record says what is in the cluster for those.
const HOOK: &str = "hook ";
const SHIPPED: &str = "crds/ ";

type Fields = BTreeMap<String, String>;

/// Objects by `Kind/name`, each with its fields by path.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Objects(BTreeMap<String, Fields>);

fn key(object: &str, namespace: &str, own: &str) -> String {
    if namespace.is_empty() || namespace == own { object.into() } else { format!("{object} in {namespace}") }
}

fn text_of(node: &Node) -> String {
    node.as_str().map_or_else(|| json::to_string(node), String::from)
}

fn fields_of(object: &Object) -> Fields {
    if object.kind() == "CustomResourceDefinition" {
        return [("digest".into(), Digest::of(json::to_go_string(&object.node)).to_string())].into();
    }
    let node = stored_form(&object.node);
    let fields = leaves(&node)
        .into_iter()
        .filter(|(path, _)| !["kind", "metadata.name", "metadata.namespace"].contains(&path.as_str()));
    fields.map(|(path, leaf)| (path, text_of(leaf))).collect()
}

fn is_secret_data(object: &str, path: &str) -> bool {
    object.trim_start_matches(HOOK).starts_with("Secret/")
        && (path.starts_with("data")
            || path.starts_with("stringData")
            || path.contains("last-applied-configuration"))
}

fn shown(object: &str, path: &str, text: &str, mask: &Mask) -> String {
    match if is_secret_data(object, path) { HIDDEN.into() } else { mask.prose(text) } {
        text if text.len() > LONGEST_TEXT => format!("{} bytes, {}", text.len(), Digest::of(text)),
        text => text,
    }
}

impl Objects {
    /// With their secrets.
    fn whole(bundle: &Bundle) -> Objects {
        let hooks = bundle
            .hooks
            .iter()
            .filter(|hook| hook.hook.events != [Event::Test])
            .map(|hook| (HOOK, &hook.object));
        let all = bundle
            .objects()
            .map(|object| ("", object))
            .chain(bundle.crds.iter().map(|crd| (SHIPPED, crd)))
            .chain(hooks);
        let entry = |(start, object): (&str, &Object)| {
            (key(&format!("{start}{object}"), object.namespace(""), &bundle.namespace), fields_of(object))
        };
        Objects(all.map(entry).collect())
    }

    fn at(&self, object: &str, path: &str) -> Option<&String> {
        self.0.get(object)?.get(path)
    }

    pub fn decode(value: &Value) -> Objects {
        let pairs = |value| {
            Value::as_map(value)
                .into_iter()
                .flatten()
                .filter_map(|(key, inner)| Some((key.as_str()?.to_owned(), inner)))
        };
        let fields =
            |value| pairs(value).filter_map(|(path, text)| Some((path, text.as_str()?.to_owned()))).collect();
        Objects(pairs(value).map(|(object, inner)| (object, fields(inner))).collect())
    }

    /// Takes from `other` the fields that its objects lack.
    pub fn add_missing(&mut self, other: &Objects) {
        for (object, fields) in &mut self.0 {
            for (path, text) in other.0.get(object).into_iter().flatten() {
                fields.entry(path.clone()).or_insert_with(|| text.clone());
            }
        }
    }

    pub fn encode(&self) -> Value {
        let fields = |fields: &Fields| {
            Value::Map(
                fields.iter().map(|(path, text)| (path.as_str().into(), text.as_str().into())).collect(),
            )
        };
        Value::Map(self.0.iter().map(|(object, own)| (object.as_str().into(), fields(own))).collect())
    }

    /// What the cluster has for `record`. `prior` knows which fields were made from secrets.
    pub fn live(record: &Record, drift: &[ObjectChange], prior: &Objects) -> Result<Objects, Diagnostic> {
        let bundle = record.as_bundle()?;
        let (names, mut mask) = (bundle.mask(), bundle.mask());
        // Helm does not record which values were secrets, so any of them may be one.
        if bundle.source_digest.is_empty() {
            mask.add_sensitive(secret_texts(&bundle.values));
        }
        let was_hidden = |object: &str, path: &str| {
            prior.at(object, path).is_some_and(|text| text.trim_end_matches(EDITED) == HIDDEN)
        };
        let show = |object: &str, path: &str, text: &str| {
            if was_hidden(object, path) { HIDDEN.to_owned() } else { shown(object, path, text, &mask) }
        };
        let mut objects = prior.clone();
        objects.0.retain(|object, _| object.starts_with(HOOK) || object.starts_with(SHIPPED));
        for (object, fields) in
            Objects::whole(&bundle).0.into_iter().filter(|(object, _)| !object.starts_with(HOOK))
        {
            let object = names.sensitive_text(&object);
            let fields = fields.iter().map(|(path, text)| (names.sensitive_text(path), text));
            objects.0.insert(
                object.clone(),
                fields.map(|(path, text)| (path.clone(), show(&object, &path, text))).collect(),
            );
        }
        for change in drift {
            let own = key(&change.object, &change.namespace, &bundle.namespace);
            if change.action == Action::Restore {
                objects.0.remove(&own);
            }
            let Some(fields) = objects.0.get_mut(&own) else { continue };
            for field in &change.fields {
                fields.retain(|path, _| {
                    path.strip_prefix(&field.path)
                        .is_none_or(|rest| !rest.is_empty() && !rest.starts_with(['.', '[']))
                });
                for (inner, leaf) in field.old.iter().flat_map(leaves) {
                    let path = format!(
                        "{}{}{inner}",
                        field.path,
                        if inner.is_empty() || inner.starts_with('[') { "" } else { "." }
                    );
                    let text = show(&own, &path, &text_of(leaf));
                    fields.insert(path, if text.contains(HIDDEN) { text + EDITED } else { text });
                }
            }
        }
        Ok(objects)
    }

    /// `planned` with each unknown part taken from here.
    pub fn complete(&self, planned: &Value) -> Value {
        fn filled(planned: &Value, actual: &Value, absent: &[Value]) -> Value {
            match (planned, absent) {
                _ if is_unknown(planned) => actual.clone(),
                (Value::Map(entries), [absent, deeper @ ..]) => {
                    let own = |key: &Value| {
                        actual.as_map()?.iter().find(|(other, _)| other == key).map(|(_, inner)| inner)
                    };
                    let entry = |(key, inner): &(Value, Value)| match inner.is_str() {
                        true => (key.clone(), inner.clone()),
                        false => (key.clone(), filled(inner, own(key).unwrap_or(absent), deeper)),
                    };
                    Value::Map(entries.iter().map(entry).collect())
                }
                _ => planned.clone(),
            }
        }
        filled(planned, &self.encode(), &[Value::Map(Vec::new()), HIDDEN.into()])
    }
}

/// What a plan is made from.
pub(super) struct Renderings<'a> {
    pub bundle: &'a Bundle,
    /// At another time and with other luck.
    pub again: &'a Bundle,
    pub with_other_secrets: Option<&'a Bundle>,
    pub current: Option<&'a Record>,
}

impl Renderings<'_> {
    /// The planned value of the attribute, in which what is left to chance is unknown.
    pub fn planned(&self, prior: &Objects) -> Result<Value, Diagnostic> {
        let (mut own, again, mask) =
            (Objects::whole(self.bundle), Objects::whole(self.again), self.bundle.mask());
        let other = self.with_other_secrets.map(Objects::whole);
        let current =
            self.current.map(Record::as_bundle).transpose()?.as_ref().map(Objects::whole).unwrap_or_default();
        own.0.retain(|object, _| !object.starts_with(HOOK) || again.0.contains_key(object));
        if own.0.keys().any(|object| !again.0.contains_key(object)) {
            return Ok(unknown());
        }
        let field = |object: &str, path: &str, text: &String| {
            let is_from_secret = other.as_ref().is_some_and(|other| other.at(object, path) != Some(text));
            let (is_settled, is_new) =
                (again.at(object, path) == Some(text), current.at(object, path) != Some(text));
            let before = prior.at(&mask.sensitive_text(object), &mask.sensitive_text(path));
            let after =
                if is_from_secret && is_settled { HIDDEN.into() } else { shown(object, path, text, &mask) };
            match before {
                _ if !is_settled && after != HIDDEN => unknown(),
                // This is all that can be said of a secret that changes.
                Some(before) if is_new && *before == after && current.0.contains_key(object) => unknown(),
                Some(before)
                    if !is_new && after != HIDDEN && before.contains(HIDDEN) && !before.ends_with(EDITED) =>
                {
                    mask.sensitive_text(before).into()
                }
                _ => after.into(),
            }
        };
        let entry = |(object, fields): (&String, &Fields)| {
            let is_settled = again.0.get(object).is_some_and(|others| others.keys().eq(fields.keys()));
            let entries =
                fields.iter().map(|(path, text)| (mask.sensitive_text(path), field(object, path, text)));
            let value = || {
                Value::Map(
                    BTreeMap::from_iter(entries)
                        .into_iter()
                        .map(|(path, text)| (path.into(), text))
                        .collect(),
                )
            };
            (mask.sensitive_text(object).into(), if is_settled { value() } else { unknown() })
        };
        Ok(Value::Map(own.0.iter().map(entry).collect()))
    }
}

/// The objects of a bundle by their keys: those that show no secret, and the others.
pub(super) fn apart(bundle: &Bundle) -> [Node; 2] {
    let mask = bundle.mask();
    let (mut plain, mut sensitive) = (cuechart_data::Map::new(), cuechart_data::Map::new());
    for object in bundle.everything() {
        let shows_secret = |(path, leaf): &(String, &Node)| {
            [path.clone(), text_of(leaf)].iter().any(|text| mask.prose(text) != *text)
        };
        let is_sensitive = is_secret(&object.node) || leaves(&object.node).iter().any(shows_secret);
        let name = key(&object.to_string(), object.namespace(""), &bundle.namespace);
        if is_sensitive { &mut sensitive } else { &mut plain }.insert(name, object.node.clone());
    }
    [plain.into(), sensitive.into()]
}
