//! The revisions of a release, and the releases of a cluster.

use cuechart_data::{Code, Diagnostic};

use crate::{Client, Record, parallel, storage};

/// The revisions of one release.
#[derive(Debug, Default)]
pub struct History {
    /// The release's name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// Oldest first.
    pub records: Vec<Record>,
}

/// The newest record of each release in `namespace`, or in all if that is empty, by name. The records'
/// labels must match `selector`, which may be empty. Like Helm, it skips a record that cannot be read.
pub fn list(client: &Client, namespace: &str, selector: &str) -> Result<Vec<Record>, Diagnostic> {
    let secrets = storage::find(client, namespace, "status!=superseded")?;
    let mut records: Vec<Record> = parallel::map(&secrets, Record::decode).into_iter().flatten().collect();
    records.sort_by(|a, b| {
        (a.name(), a.namespace(), b.revision()).cmp(&(b.name(), b.namespace(), a.revision()))
    });
    records.dedup_by(|a, b| (a.name(), a.namespace()) == (b.name(), b.namespace()));
    if !selector.is_empty() {
        let matching = storage::find(client, namespace, &format!("status!=superseded,{selector}"))?;
        records.retain(|record| matching.iter().any(|secret| record.is_stored_in(secret)));
    }
    Ok(records)
}

impl History {
    pub(crate) fn empty(namespace: &str, name: &str) -> History {
        History { name: name.into(), namespace: namespace.into(), records: Vec::new() }
    }

    /// Reads the records of the release `name`.
    pub fn read(client: &Client, namespace: &str, name: &str) -> Result<History, Diagnostic> {
        let secrets = storage::find(client, namespace, &format!("name={name}"))?;
        let mut records =
            parallel::map(&secrets, Record::decode).into_iter().collect::<Result<Vec<_>, _>>()?;
        records.sort_by_key(Record::revision);
        Ok(History { records, ..History::empty(namespace, name) })
    }

    /// The record of `revision`, or else the newest.
    pub fn record(&self, revision: Option<u32>) -> Result<&Record, Diagnostic> {
        let (Some(first), Some(last)) = (self.records.first(), self.records.last()) else {
            return Err(self.absence());
        };
        let Some(revision) = revision else { return Ok(last) };
        self.records.iter().find(|record| record.revision() == revision).ok_or_else(|| {
            Diagnostic::error(
                Code::NoRevision,
                format!("the release {} has no revision {revision}", self.name),
            )
            .with_help(format!(
                "its history reaches from {} to {}",
                first.revision(),
                last.revision()
            ))
        })
    }

    pub(crate) fn absence(&self) -> Diagnostic {
        let message = format!("the release {} was not found in the namespace {}", self.name, self.namespace);
        Diagnostic::error(Code::NoRelease, message)
    }

    /// The number of the next revision.
    pub fn next_revision(&self) -> u32 {
        self.records.last().map_or(1, |last| last.revision().saturating_add(1))
    }

    /// Whether the next revision is an upgrade: one has succeeded since the last uninstall began.
    pub fn is_installed(&self) -> bool {
        let current =
            self.records.iter().rev().take_while(|record| !record.status().starts_with("uninstall"));
        current.map(Record::status).any(|status| matches!(status, "deployed" | "superseded"))
    }

    /// The records whose objects may be in the cluster: the newest deployed one and all since.
    pub(crate) fn in_force(&self) -> &[Record] {
        match self.records.iter().rposition(|record| matches!(record.status(), "deployed" | "uninstalled")) {
            Some(at) => &self.records[at + usize::from(self.records[at].status() == "uninstalled")..],
            None => &self.records,
        }
    }

    /// The revision that an upgrade starts from: the deployed one or, if there is none, the last attempt.
    pub fn current(&self) -> Option<&Record> {
        self.deployed().or(self.in_force().last())
    }

    pub(crate) fn deployed(&self) -> Option<&Record> {
        self.in_force().first().filter(|record| record.status() == "deployed")
    }

    /// Marks as superseded what a later revision has replaced, and deletes the oldest beyond `most`.
    pub(crate) fn tidy(&mut self, client: &Client, most: usize) -> Result<(), Diagnostic> {
        let spent = self.records.len() - self.in_force().len();
        let surplus = if most == 0 { 0 } else { self.records.len().saturating_sub(most).min(spent) };
        for record in self.records[surplus..spent]
            .iter_mut()
            .filter(|record| matches!(record.status(), "deployed" | "uninstalling"))
        {
            record.conclude(client, "superseded", None)?;
        }
        self.records.drain(..surplus).try_for_each(|record| record.delete(client))
    }
}
