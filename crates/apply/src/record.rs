//! Helm's record of one revision.

use std::collections::BTreeMap;

use cuechart_bundle::{Bundle, HookObject, Mask, Object, Role};
use cuechart_data::{Code, Diagnostic, Node, yaml};
use serde_json::json;

use crate::History;
use crate::nodes::{from_json, items, remove, set};
use crate::storage::Stored;
use crate::target::Identity;

/// The key of what is recorded beyond Helm's fields. Helm ignores it, and drops it when it rewrites the record.
const OWN: &str = "cuechart";

/// One revision.
#[derive(Clone, Debug)]
pub struct Record {
    /// Helm's JSON.
    pub release: Node,
    /// The labels that users added, which pass from one revision to the next.
    pub labels: BTreeMap<String, String>,
    /// Whether it became pending under the lock, so that its writer is gone once the lock is free.
    pub(crate) is_under_lock: bool,
    /// Its Secret as it was last read or written; `None` until there is one.
    pub(crate) stored: Option<Stored>,
}

pub(crate) fn now() -> String {
    jiff::Timestamp::now().to_string()
}

impl Record {
    /// A pending record of the revision that follows `history`.
    pub(crate) fn new(bundle: &Bundle, history: &History) -> Record {
        let hook = |HookObject { object, hook }: &HookObject| {
            json!({
                "name": object.name(),
                "kind": object.kind(),
                "path": object.source.as_str(),
                "manifest": object.text,
                "events": hook.events,
                "weight": hook.weight,
                "delete_policies": hook.delete_policies,
                "last_run": {"phase": ""},
            })
        };
        let mut release = from_json(json!({
            "name": bundle.name,
            "namespace": bundle.namespace,
            "info": {"notes": bundle.notes},
            "hooks": bundle.hooks.iter().map(hook).collect::<Vec<_>>(),
            OWN: {
                "digest": bundle.source_digest,
                "sensitive": bundle.sensitive,
                "crds": bundle.crds.iter().map(Object::name).collect::<Vec<_>>(),
            },
        }));
        set(&mut release, &["chart", "metadata"], bundle.metadata.clone());
        set(&mut release, &["chart", "values"], bundle.defaults.clone());
        set(&mut release, &["config"], bundle.values.clone());
        set(&mut release, &["manifest"], bundle.manifest());
        match history.is_installed() {
            true => Record::following(history, release, "pending-upgrade", "Preparing upgrade"),
            false => Record::following(history, release, "pending-install", "Initial install underway"),
        }
    }

    /// A pending record that brings this revision back.
    pub(crate) fn revived(&self, history: &History) -> Record {
        let mut release = self.release.clone();
        set(
            &mut release,
            &["info"],
            from_json(json!({"notes": self.notes(), "rollback_revision": self.revision()})),
        );
        Record::following(history, release, "pending-rollback", &format!("Rollback to {}", self.revision()))
    }

    fn following(history: &History, mut release: Node, status: &str, description: &str) -> Record {
        let (previous, now) = (history.in_force().last(), now());
        let first_deployed = previous.map_or(now.as_str(), |record| record.text(&["info", "first_deployed"]));
        set(&mut release, &["version"], i64::from(history.next_revision()));
        set(&mut release, &["apply_method"], "ssa");
        set(&mut release, &["info", "status"], status);
        set(&mut release, &["info", "description"], description);
        set(
            &mut release,
            &["info", "first_deployed"],
            if first_deployed.is_empty() { &now } else { first_deployed },
        );
        set(&mut release, &["info", "last_deployed"], now.as_str());
        let labels = previous.map(|record| record.labels.clone()).unwrap_or_default();
        Record { release, labels, is_under_lock: false, stored: None }
    }

    pub(crate) fn add_labels(&mut self, labels: &BTreeMap<String, String>) {
        self.labels.extend(labels.clone());
        self.labels.retain(|_, value| value != "null");
    }

    /// The text under nested `keys` of its JSON; empty if there is none.
    pub fn text(&self, keys: &[&str]) -> &str {
        self.release.str_in(keys).unwrap_or("")
    }

    fn number(&self, keys: &[&str]) -> Option<u32> {
        u32::try_from(self.release.get_in(keys)?.as_i64()?).ok()
    }

    fn map(&self, keys: &[&str]) -> Node {
        self.release.get_in(keys).and_then(|node| node.as_map()).cloned().unwrap_or_default().into()
    }

    fn own_texts(&self, key: &str) -> impl Iterator<Item = &str> {
        items(&self.release, &[OWN, key]).iter().filter_map(|text| text.as_str())
    }

    /// The release's name.
    pub fn name(&self) -> &str {
        self.text(&["name"])
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        self.text(&["namespace"])
    }

    /// Its number, from 1.
    pub fn revision(&self) -> u32 {
        self.number(&["version"]).unwrap_or(0)
    }

    /// Such as `deployed` or `pending-upgrade`.
    pub fn status(&self) -> &str {
        self.release.str_in(&["info", "status"]).unwrap_or("unknown")
    }

    /// The source's notes.
    pub fn notes(&self) -> &str {
        self.text(&["info", "notes"])
    }

    /// Its objects as YAML, without hooks and `crds/`.
    pub fn manifest(&self) -> &str {
        self.text(&["manifest"])
    }

    /// The values that the user gave.
    pub fn values(&self) -> Node {
        self.map(&["config"])
    }

    /// The source's default values.
    pub fn defaults(&self) -> Node {
        self.map(&["chart", "values"])
    }

    /// The texts among the values that must never be shown.
    pub fn sensitive(&self) -> impl Iterator<Item = &str> {
        self.own_texts("sensitive")
    }

    /// What hides those texts, and the other secrets among its values and in its objects.
    pub fn mask(&self) -> Mask {
        let mut mask = Mask::of(self.sensitive());
        mask.add_values(&self.values());
        self.objects().unwrap_or_default().iter().for_each(|object| mask.add_object(&object.node));
        mask
    }

    /// The names of the objects that came from `crds/`.
    pub(crate) fn crd_names(&self) -> impl Iterator<Item = &str> {
        self.own_texts("crds")
    }

    /// Notes the objects that are new to the release, and existed already. Undoing it must not delete them.
    pub(crate) fn set_found(&mut self, objects: &[Identity]) {
        remove(&mut self.release, &[OWN.into(), "found".into()]);
        if !objects.is_empty() {
            set(
                &mut self.release,
                &[OWN, "found"],
                from_json(objects.iter().map(|parts| parts.join("/")).collect()),
            );
        }
    }

    pub(crate) fn found(&self, object: &Identity) -> bool {
        self.own_texts("found").any(|found| found == object.join("/"))
    }

    /// When its Secret was made, by the server's clock.
    pub(crate) fn created(&self) -> Option<&str> {
        self.stored.as_ref().map(|stored| stored.created.as_str())
    }

    /// The revision that it brings back, if it is a rollback.
    pub(crate) fn rollback_revision(&self) -> Option<u32> {
        self.number(&["info", "rollback_revision"])
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.status().starts_with("pending-") || self.status() == "uninstalling"
    }

    /// Whether its manifest and hooks are the bundle's, to the letter.
    pub(crate) fn has_objects_of(&self, bundle: &Bundle) -> bool {
        let hooks = items(&self.release, &["hooks"]).iter().filter_map(|hook| hook.str_in(&["manifest"]));
        self.manifest() == bundle.manifest()
            && hooks.eq(bundle.hooks.iter().map(|hook| hook.object.text.as_str()))
    }

    /// Whether it was made from the bundle's source and values. Helm records no digest, so for its
    /// records the source is judged by its metadata, its defaults and its hooks.
    pub fn has_input_of(&self, bundle: &Bundle) -> bool {
        let is_same_source = match self.release.str_in(&[OWN, "digest"]) {
            Some(digest) => digest == bundle.source_digest && self.defaults() == bundle.defaults,
            None => {
                let has_hooks = |hooks: Vec<HookObject>| {
                    let is_among =
                        |hook: &HookObject| hooks.iter().any(|own| own.object.node == hook.object.node);
                    hooks.len() == bundle.hooks.len() && bundle.hooks.iter().all(is_among)
                };
                ["name", "version", "appVersion"].iter().all(|key| {
                    self.text(&["chart", "metadata", key]) == bundle.metadata.str_in(&[key]).unwrap_or("")
                }) && self.hooks().is_ok_and(has_hooks)
            }
        };
        is_same_source && self.values() == bundle.values
    }

    /// The objects of its manifest.
    pub fn objects(&self) -> Result<Vec<Object>, Diagnostic> {
        let mut objects = Vec::new();
        for text in self.manifest().split("\n---") {
            let text = text.strip_prefix("---").unwrap_or(text).trim_start_matches(['\r', '\n']);
            let (source, text) =
                text.strip_prefix("# Source: ").and_then(|rest| rest.split_once('\n')).unwrap_or(("", text));
            objects.extend(self.parse(source, text)?);
        }
        // The line break after the last document is the manifest's own.
        if let Some(last) = objects.last_mut().filter(|last| last.text.ends_with('\n')) {
            last.text.pop();
            last.node = yaml::parse_text(&format!("{}\n", last.text))?;
        }
        Ok(objects)
    }

    /// Its hooks, in the order that those of one event run.
    pub fn hooks(&self) -> Result<Vec<HookObject>, Diagnostic> {
        let mut hooks = Vec::new();
        for entry in items(&self.release, &["hooks"]) {
            let [source, text] = ["path", "manifest"].map(|key| entry.str_in(&[key]).unwrap_or(""));
            for object in self.parse(source, text)? {
                if let Role::Hook(hook) = Role::of(&object.node) {
                    hooks.push(HookObject { object, hook });
                }
            }
        }
        hooks.sort_by(HookObject::order);
        Ok(hooks)
    }

    fn parse(&self, source: &str, text: &str) -> Result<Vec<Object>, Diagnostic> {
        let revision = format!("revision {}", self.revision());
        let document = yaml::parse_text(&format!("{text}\n")).map_err(|_| {
            Diagnostic::error(Code::InvalidRecord, format!("the manifest of {revision} is not YAML"))
        })?;
        let source = if source.is_empty() { &revision } else { source };
        let is_list = document.str_in(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
        let mut objects = match document.get("items").and_then(|items| items.as_list()).filter(|_| is_list) {
            Some(nodes) => nodes.iter().map(|node| Object::from_node(source.into(), node.clone())).collect(),
            None => vec![Object { source: source.into(), text: text.into(), node: document }],
        };
        objects.retain(|object: &Object| !object.name().is_empty() || object.is_named_by_server());
        Ok(objects)
    }

    /// Its objects, hooks, values and notes.
    pub fn as_bundle(&self) -> Result<Bundle, Diagnostic> {
        let metadata = self.map(&["chart", "metadata"]);
        let source_digest = self.text(&[OWN, "digest"]).into();
        Ok(Bundle { values: self.values(), metadata, source_digest, ..self.bundle(self.objects()?)? })
    }

    /// A bundle with its hooks, and with `objects`.
    pub(crate) fn bundle(&self, objects: Vec<Object>) -> Result<Bundle, Diagnostic> {
        let mut bundle = Bundle {
            name: self.name().into(),
            namespace: self.namespace().into(),
            sensitive: self.sensitive().map(String::from).collect(),
            notes: self.notes().into(),
            hooks: self.hooks()?,
            ..Bundle::default()
        };
        bundle.arrange(Vec::new(), objects)?;
        Ok(bundle)
    }

    /// How a hook last did: Running, Succeeded or Failed; empty if it has not run.
    pub(crate) fn hook_phase(&self, hook: &Object) -> &str {
        let entry = items(&self.release, &["hooks"]).iter().find(|entry| is_entry_of(entry, hook));
        entry.and_then(|entry| entry.str_in(&["last_run", "phase"])).unwrap_or("")
    }

    pub(crate) fn set_hook_phase(&mut self, hook: &Object, phase: &str) {
        let entries = self.release.as_map_mut().and_then(|release| release.get_mut("hooks")?.as_list_mut());
        for entry in entries.into_iter().flatten().filter(|entry| is_entry_of(entry, hook)) {
            set(entry, &["last_run", "phase"], phase);
            set(entry, &["last_run", if phase == "Running" { "started_at" } else { "completed_at" }], now());
        }
    }
}

fn is_entry_of(entry: &Node, hook: &Object) -> bool {
    entry.str_in(&["manifest"]) == Some(&hook.text)
}
