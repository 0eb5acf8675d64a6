//! Records in the cluster: one Secret for each revision, in Helm's encoding.

use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_bundle::Object;
use cuechart_data::{Code, Diagnostic, Map, Node, json};
use flate2::Compression;
use serde_json::json;

use crate::client::escape;
use crate::nodes::{entries, from_json, set};
use crate::ownership::annotation;
use crate::{Client, Record};

/// The most that a Secret holds.
const MOST_BYTES: usize = 1 << 20;

/// What a new record leaves free, for a failure's description and the hooks' times.
const SPARE_BYTES: usize = 8 << 10;

/// The most that a record may unpack to.
const MOST_UNPACKED_BYTES: u64 = 256 << 20;

/// On a pending record that was written under the lock. Helm does not copy annotations onward.
const UNDER_LOCK: &str = "cuechart.dev/under-lock";

/// The labels by which Helm finds its records.
pub(crate) const HELMS_LABELS: [&str; 6] = ["owner", "name", "status", "version", "createdAt", "modifiedAt"];

/// What is known of a record's Secret.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    version: String,
    status: String,
    pub created: String,
}

impl Stored {
    fn of(secret: &Node) -> Stored {
        let text = |keys: &[&str]| {
            secret.get("metadata").and_then(|metadata| metadata.str_in(keys)).unwrap_or("").to_owned()
        };
        Stored {
            version: text(&["resourceVersion"]),
            status: text(&["labels", "status"]),
            created: text(&["creationTimestamp"]),
        }
    }
}

fn secrets(namespace: &str) -> String {
    match namespace {
        "" => "/api/v1/secrets".into(),
        _ => format!("/api/v1/namespaces/{}/secrets", escape(namespace)),
    }
}

/// The Secrets of the records that match `selector`.
pub(crate) fn find(client: &Client, namespace: &str, selector: &str) -> Result<Vec<Node>, Diagnostic> {
    Ok(client
        .list(&secrets(namespace), &format!("labelSelector={}", escape(&format!("owner=helm,{selector}"))))?)
}

fn busy(message: String) -> Diagnostic {
    Diagnostic::error(Code::ReleaseBusy, message)
}

fn pack(release: &Node, level: Compression) -> Result<String, Diagnostic> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), level);
    let packed = packer.write_all(json::to_string(release).as_bytes()).and_then(|()| packer.finish());
    Ok(BASE64_STANDARD.encode(packed.map_err(|error| Diagnostic::error(Code::Io, error.to_string()))?))
}

fn unpack(secret: &Node) -> Option<Node> {
    let packed =
        BASE64_STANDARD.decode(BASE64_STANDARD.decode(secret.str_in(&["data", "release"])?).ok()?).ok()?;
    let text = match packed.starts_with(b"\x1f\x8b") {
        true => std::io::read_to_string(flate2::read::GzDecoder::new(&packed[..]).take(MOST_UNPACKED_BYTES))
            .ok()?,
        false => String::from_utf8(packed).ok()?,
    };
    json::parse_trusted(&text)
        .ok()
        .filter(|release| release.get("version").is_some_and(|version| version.as_i64().is_some()))
}

impl Record {
    pub(crate) fn decode(secret: &Node) -> Result<Record, Diagnostic> {
        let Some(release) = unpack(secret) else {
            let name = secret.str_in(&["metadata", "name"]).unwrap_or("");
            let message = format!("the Secret {name} is not a readable release record");
            return Err(Diagnostic::error(Code::InvalidRecord, message)
                .with_help("restore it, or delete it to forget that revision"));
        };
        let labels = secret.get_in(&["metadata", "labels"]).into_iter().flat_map(entries);
        let labels = labels
            .filter(|(key, _)| !HELMS_LABELS.contains(key))
            .filter_map(|(key, value)| Some((key.into(), value.as_str()?.into())));
        Ok(Record {
            release,
            labels: labels.collect(),
            is_under_lock: annotation(secret, UNDER_LOCK).is_some(),
            stored: Some(Stored::of(secret)),
        })
    }

    fn secret_name(&self) -> String {
        format!("sh.helm.release.v1.{}.v{}", self.name(), self.revision())
    }

    fn path(&self) -> String {
        format!("{}/{}", secrets(self.namespace()), escape(&self.secret_name()))
    }

    pub(crate) fn is_stored_in(&self, secret: &Node) -> bool {
        secret.str_in(&["metadata", "name"]) == Some(&self.secret_name())
            && secret.str_in(&["metadata", "namespace"]) == Some(self.namespace())
    }

    /// The record without what Helm never reads back: the chart's files, and the manifest's comments.
    fn slimmed(&self) -> Result<Node, Diagnostic> {
        let mut release = self.release.clone();
        let chart = entries(self.release.get("chart").unwrap_or(&release));
        let chart: Map = chart
            .filter(|(key, _)| matches!(*key, "metadata" | "values"))
            .map(|(key, node)| (key, node.clone()))
            .collect();
        set(&mut release, &["chart"], chart);
        let documents = self
            .objects()?
            .into_iter()
            .map(|object| Object::from_node(object.source, object.node).document());
        set(&mut release, &["manifest"], documents.collect::<String>());
        Ok(release)
    }

    /// The Secret, with the time under the label `stamp`, and with data of at most `most` bytes.
    fn encode(&self, stamp: &str, most: usize) -> Result<Node, Diagnostic> {
        let mut data = pack(&self.release, Compression::new(3))?;
        if data.len() > most {
            data = pack(&self.slimmed()?, Compression::best())?;
        }
        if data.len() > most {
            let message = format!(
                "the release's record would take {} KiB, and a Secret holds 1024",
                (data.len() + MOST_BYTES - most) >> 10
            );
            return Err(Diagnostic::error(Code::TooLarge, message)
                .with_help("move large CRDs to crds/, or split the release"));
        }
        let mut labels = from_json(json!(self.labels));
        set(&mut labels, &["owner"], "helm");
        set(&mut labels, &["name"], self.name());
        set(&mut labels, &["status"], self.status());
        set(&mut labels, &["version"], self.revision().to_string());
        set(&mut labels, &[stamp], jiff::Timestamp::now().as_second().to_string());
        let mut secret = from_json(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "helm.sh/release.v1",
            "metadata": {"name": self.secret_name(), "labels": labels},
            "data": {"release": BASE64_STANDARD.encode(data)},
        }));
        if self.is_under_lock && self.is_pending() {
            set(&mut secret, &["metadata", "annotations", UNDER_LOCK], "true");
        }
        Ok(secret)
    }

    /// The Secret of a new record. Fails if it is too large.
    pub(crate) fn new_secret(&self) -> Result<Node, Diagnostic> {
        self.encode("createdAt", MOST_BYTES - SPARE_BYTES)
    }

    /// Fails if the revision exists, which is the one lock that Helm respects too.
    pub(crate) fn create(&mut self, client: &Client) -> Result<(), Diagnostic> {
        let secret = self.new_secret()?;
        let stored = match client.create(&secrets(self.namespace()), &secret) {
            // A request that was sent again, its answer having been lost, meets its own work.
            Err(error) if error.status() == Some(409) => self
                .find_revision(client, self.revision())?
                .filter(|found| found.get("data") == secret.get("data"))
                .ok_or_else(|| busy(format!("someone else has just begun revision {}", self.revision())))?,
            result => result?,
        };
        self.stored = Some(Stored::of(&stored));
        Ok(())
    }

    /// Fails if someone else has deleted it or changed its status. Helm's uninstall and rollback heed no lock.
    pub(crate) fn save(&mut self, client: &Client) -> Result<(), Diagnostic> {
        let mut secret = self.encode("modifiedAt", MOST_BYTES)?;
        loop {
            let (version, status) = self.stored.as_ref().map_or(("", ""), |own| (&own.version, &own.status));
            set(&mut secret, &["metadata", "resourceVersion"], version);
            let found = match client.replace(&self.path(), &secret) {
                Err(error) if matches!(error.status(), Some(404 | 409)) => {
                    self.find_revision(client, self.revision())?
                }
                result => Some(result?),
            };
            let is_saved = |found: &Node| found.get("data") == secret.get("data");
            let is_only_touched =
                |found: &Node| Stored::of(found).status == status && Stored::of(found).version != version;
            let found = found.filter(|found| is_saved(found) || is_only_touched(found)).ok_or_else(|| {
                busy(format!("someone else has just changed or deleted revision {}", self.revision()))
            })?;
            self.stored = Some(Stored::of(&found));
            if is_saved(&found) {
                return Ok(());
            }
        }
    }

    /// The Secret of one of the release's revisions. Helm needs only the right to list them, so this does too.
    fn find_revision(&self, client: &Client, revision: u32) -> Result<Option<Node>, Diagnostic> {
        Ok(find(client, self.namespace(), &format!("name={},version={revision}", self.name()))?.pop())
    }

    /// Fails if a later revision exists.
    pub(crate) fn check_newest(&self, client: &Client) -> Result<(), Diagnostic> {
        let next = self.revision().saturating_add(1);
        self.find_revision(client, next)?
            .map_or(Ok(()), |_| Err(busy(format!("someone else has just made revision {next}"))))
    }

    /// Saves it with another status and, if one is given, a new description.
    pub(crate) fn conclude(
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

    pub(crate) fn delete(&self, client: &Client) -> Result<(), Diagnostic> {
        Ok(client.delete(&self.path(), None)?)
    }
}
