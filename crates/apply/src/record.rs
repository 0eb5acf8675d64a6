//! Helm's release records: one Secret for each revision.

use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::{Bundle, HookObject, Object};
use cuechart_data::{Diagnostic, Node, json, yaml};
use serde_json::json;

use crate::Client;
use crate::client::escape;
use crate::ownership::{annotation, set};

/// The most that a Secret holds, less room for a failure's description and the hooks' times.
const MOST_RECORD_BYTES: usize = (1 << 20) - (8 << 10);

/// The most that a record may unpack to.
const MOST_UNPACKED_BYTES: u64 = 256 << 20;

/// On a pending record that was written under the lock. Helm does not copy annotations onward.
const UNDER_LOCK: &str = "cuechart.dev/under-lock";

/// One revision.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// Helm's JSON.
    pub release: Node,
    /// The labels that users added, which pass from one revision to the next.
    labels: Node,
    pub is_under_lock: bool,
}

/// The revisions of one release.
#[derive(Debug, Default)]
pub struct History {
    /// Oldest first.
    pub(crate) records: Vec<Record>,
}

pub(crate) fn now() -> String {
    jiff::Timestamp::now().to_string()
}

fn node(value: serde_json::Value) -> Node {
    serde_json::from_value(value).unwrap_or_default()
}

fn secrets(namespace: &str) -> String {
    format!("/api/v1/namespaces/{}/secrets", escape(namespace))
}

impl History {
    /// Reads the records of the release `name`.
    pub fn read(client: &Client, namespace: &str, name: &str) -> Result<History, Diagnostic> {
        let selector = format!("labelSelector={}", escape(&format!("owner=helm,name={name}")));
        let mut records = client
            .list(&secrets(namespace), &selector)?
            .iter()
            .map(Record::decode)
            .collect::<Result<Vec<_>, _>>()?;
        records.sort_by_key(Record::revision);
        Ok(History { records })
    }

    /// The number of the next revision.
    pub fn next_revision(&self) -> u32 {
        self.records.last().map_or(1, |last| last.revision().saturating_add(1))
    }

    /// Whether the next revision is an upgrade: one has succeeded since the last uninstall.
    pub fn is_installed(&self) -> bool {
        let current = self.records.iter().rev().take_while(|record| record.status() != "uninstalled");
        current.map(Record::status).any(|status| matches!(status, "deployed" | "superseded"))
    }

    /// The records whose objects may be in the cluster: the newest deployed one and all since.
    pub(crate) fn in_force(&self) -> &[Record] {
        match self.records.iter().rposition(|record| matches!(record.status(), "deployed" | "uninstalled")) {
            Some(at) => &self.records[at + usize::from(self.records[at].status() == "uninstalled")..],
            None => &self.records,
        }
    }
}

impl Record {
    /// A pending record of the revision that follows `history`.
    pub fn new(bundle: &Bundle, history: &History, is_under_lock: bool) -> Record {
        let (status, description) = if history.is_installed() {
            ("pending-upgrade", "Preparing upgrade")
        } else {
            ("pending-install", "Initial install underway")
        };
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
        let previous = history.in_force().last();
        let now = now();
        let first_deployed =
            previous.and_then(|record| record.release.str_in(&["info", "first_deployed"])).unwrap_or(&now);
        let release = node(json!({
            "name": bundle.name,
            "namespace": bundle.namespace,
            "version": history.next_revision(),
            "apply_method": "ssa",
            "info": {"status": status, "description": description, "notes": bundle.notes, "first_deployed": first_deployed, "last_deployed": now},
            "chart": {"metadata": bundle.metadata, "values": bundle.defaults},
            "config": bundle.values,
            "manifest": bundle.manifest(),
            "hooks": bundle.hooks.iter().map(hook).collect::<Vec<_>>(),
        }));
        Record {
            release,
            labels: previous.map(|record| record.labels.clone()).unwrap_or_default(),
            is_under_lock,
        }
    }

    fn decode(secret: &Node) -> Result<Record, Diagnostic> {
        let release = (|| {
            let packed = BASE64_STANDARD
                .decode(BASE64_STANDARD.decode(secret.str_in(&["data", "release"])?).ok()?)
                .ok()?;
            let text = match packed.starts_with(b"\x1f\x8b") {
                true => std::io::read_to_string(
                    flate2::read::GzDecoder::new(&packed[..]).take(MOST_UNPACKED_BYTES),
                )
                .ok()?,
                false => String::from_utf8(packed).ok()?,
            };
            json::parse(&text)
                .ok()
                .filter(|release| release.get("version").is_some_and(|version| version.as_i64().is_some()))
        })();
        let Some(release) = release else {
            let name = secret.str_in(&["metadata", "name"]).unwrap_or("");
            let found = Diagnostic::error(
                "invalid-record",
                format!("the Secret {name} is not a readable release record"),
            );
            return Err(found.with_help("restore it, or delete it to forget that revision"));
        };
        let mut labels = secret.get_in(&["metadata", "labels"]).cloned().unwrap_or_default();
        if let Some(labels) = labels.as_map_mut() {
            labels.retain(|key, _| {
                !matches!(key, "owner" | "name" | "status" | "version" | "createdAt" | "modifiedAt")
            });
        }
        Ok(Record { release, labels, is_under_lock: annotation(secret, UNDER_LOCK).is_some() })
    }

    pub fn revision(&self) -> u32 {
        self.release.get("version").and_then(|version| u32::try_from(version.as_i64()?).ok()).unwrap_or(0)
    }

    pub fn status(&self) -> &str {
        self.release.str_in(&["info", "status"]).unwrap_or("unknown")
    }

    pub fn is_pending(&self) -> bool {
        self.status().starts_with("pending-") || self.status() == "uninstalling"
    }

    pub fn manifest(&self) -> &str {
        self.release.str_in(&["manifest"]).unwrap_or("")
    }

    /// Whether it was made from the same source and values, with the same result.
    pub fn is_of(&self, bundle: &Bundle) -> bool {
        let hooks = self.release.get("hooks").and_then(|hooks| hooks.as_list()).unwrap_or_default();
        self.manifest() == bundle.manifest()
            && self.release.get("config") == Some(&bundle.values)
            && self.release.get_in(&["chart", "metadata"]) == Some(&bundle.metadata)
            && self.release.get_in(&["chart", "values"]) == Some(&bundle.defaults)
            && self.release.str_in(&["info", "notes"]).unwrap_or("") == bundle.notes
            && hooks
                .iter()
                .filter_map(|hook| hook.str_in(&["manifest"]))
                .eq(bundle.hooks.iter().map(|hook| hook.object.text.as_str()))
    }

    /// The objects of its manifest.
    pub fn objects(&self) -> Result<Vec<Object>, Diagnostic> {
        let mut objects = Vec::new();
        for text in self.manifest().split("\n---") {
            let unreadable = |_| {
                Diagnostic::error(
                    "invalid-record",
                    format!("the manifest of revision {} is not YAML", self.revision()),
                )
            };
            let document = yaml::parse_text(text).map_err(unreadable)?;
            let is_list = document.str_in(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
            let items = document.get("items").and_then(|items| items.as_list()).filter(|_| is_list);
            let source = format!("revision {}", self.revision());
            let nodes = items.unwrap_or(std::slice::from_ref(&document)).iter();
            objects.extend(nodes.map(|node| Object {
                source: source.as_str().into(),
                text: String::new(),
                node: node.clone(),
            }));
        }
        objects.retain(|object| !object.name().is_empty());
        Ok(objects)
    }

    /// Notes how the hook at `index` is doing: Running, Succeeded or Failed.
    pub fn set_hook_phase(&mut self, index: usize, phase: &str) {
        let hooks = self.release.as_map_mut().and_then(|release| release.get_mut("hooks")?.as_list_mut());
        if let Some(hook) = hooks.and_then(|hooks| hooks.get_mut(index)) {
            set(hook, &["last_run", "phase"], phase);
            set(hook, &["last_run", if phase == "Running" { "started_at" } else { "completed_at" }], now());
        }
    }

    fn place(&self) -> (String, String) {
        let [name, namespace] = ["name", "namespace"].map(|key| self.release.str_in(&[key]).unwrap_or(""));
        (secrets(namespace), format!("sh.helm.release.v1.{name}.v{}", self.revision()))
    }

    /// The Secret, with the time under the label `stamp`.
    pub fn encode(&self, stamp: &str) -> Result<Node, Diagnostic> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        let packed =
            packer.write_all(json::to_string(&self.release).as_bytes()).and_then(|()| packer.finish());
        let data =
            BASE64_STANDARD.encode(packed.map_err(|error| Diagnostic::error("io", error.to_string()))?);
        if self.is_pending() && data.len() > MOST_RECORD_BYTES {
            let message =
                format!("the release's record would take {} KiB, and a Secret holds 1024", data.len() >> 10);
            return Err(Diagnostic::error("too-large", message)
                .with_help("move large CRDs to crds/, or split the release"));
        }
        let mut labels = self.labels.clone();
        set(&mut labels, &["owner"], "helm");
        set(&mut labels, &["name"], self.release.str_in(&["name"]).unwrap_or(""));
        set(&mut labels, &["status"], self.status());
        set(&mut labels, &["version"], self.revision().to_string());
        set(&mut labels, &[stamp], jiff::Timestamp::now().as_second().to_string());
        let mut secret = node(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "helm.sh/release.v1",
            "metadata": {"name": self.place().1, "labels": labels},
            "data": {"release": BASE64_STANDARD.encode(data)},
        }));
        if self.is_under_lock && self.is_pending() {
            set(&mut secret, &["metadata", "annotations", UNDER_LOCK], "true");
        }
        Ok(secret)
    }

    /// Fails if the revision exists, which is the one lock that Helm respects too.
    pub fn create(&self, client: &Client) -> Result<(), Diagnostic> {
        match client.create(&self.place().0, &self.encode("createdAt")?) {
            Err(error) if error.status() == Some(409) => Err(Diagnostic::error(
                "release-busy",
                format!("someone else has just begun revision {}", self.revision()),
            )),
            result => Ok(result.map(drop)?),
        }
    }

    pub fn save(&self, client: &Client) -> Result<(), Diagnostic> {
        let (collection, name) = self.place();
        Ok(client
            .replace(&format!("{collection}/{}", escape(&name)), &self.encode("modifiedAt")?)
            .map(drop)?)
    }

    /// Saves it with a final status and, if one is given, a new description.
    pub fn conclude(
        &mut self,
        client: &Client,
        status: &str,
        description: Option<&str>,
    ) -> Result<(), Diagnostic> {
        set(&mut self.release, &["info", "status"], status);
        if let Some(description) = description {
            set(
                &mut self.release,
                &["info", "description"],
                &description[..description.floor_char_boundary(2000)],
            );
        }
        self.save(client)
    }

    pub fn delete(&self, client: &Client) -> Result<(), Diagnostic> {
        let (collection, name) = self.place();
        Ok(client.delete(&format!("{collection}/{}", escape(&name)), None)?)
    }
}
