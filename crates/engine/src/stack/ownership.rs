//! Which releases of a cluster are a stack's. Labels on their records say so, and Helm carries those along.

use cuechart_apply::{Client, Record};
use cuechart_data::{Code, Diagnostic};

use super::{Release, Stack};

const STACK: &str = "cuechart.dev/stack";
const ENVIRONMENT: &str = "cuechart.dev/environment";
/// Once a release has left the file, only this tells what to delete first.
const DEPTH: &str = "cuechart.dev/depth";

/// Whose a release in the cluster is.
#[derive(Debug, PartialEq, Eq)]
pub enum Standing {
    /// There is no such release.
    Absent,
    /// This stack's, in this environment.
    Own,
    /// No stack's.
    Free,
    /// That of another stack or environment, which this names.
    Foreign(String),
}

/// A release that a stack installed.
#[derive(Debug)]
pub struct Installed {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
}

fn label<'r>(record: &'r Record, key: &str) -> &'r str {
    record.labels.get(key).map_or("", String::as_str)
}

impl Stack {
    pub(super) fn labels(&self, release: &Release) -> [(String, String); 3] {
        [
            (STACK, self.name.clone()),
            (ENVIRONMENT, self.environment.clone()),
            (DEPTH, self.depth(release).to_string()),
        ]
        .map(|(key, value)| (key.into(), value))
    }

    fn standing_of(&self, record: &Record) -> Standing {
        match (label(record, STACK), label(record, ENVIRONMENT)) {
            _ if record.status() == "uninstalled" => Standing::Absent,
            ("", _) => Standing::Free,
            (name, environment) if name == self.name && environment == self.environment => Standing::Own,
            (name, "") => Standing::Foreign(format!("the stack {name}")),
            (name, environment) => {
                Standing::Foreign(format!("the stack {name} in the environment {environment}"))
            }
        }
    }

    /// Whose the release of this name is now.
    pub fn standing(&self, release: &Release, client: &Client) -> Result<Standing, Diagnostic> {
        let records = cuechart_apply::list(client, &release.namespace, &format!("name={}", release.name))?;
        Ok(records.first().map_or(Standing::Absent, |record| self.standing_of(record)))
    }

    /// Refuses to prune with a stack that has no releases: a wrong folder or a mistyped input gives one, and
    /// everything would go.
    pub fn check_prunable(&self, client: &Client) -> Result<(), Diagnostic> {
        let left = if self.releases.is_empty() { self.left_behind(client)? } else { Vec::new() };
        if left.is_empty() {
            return Ok(());
        }
        let names: Vec<&str> = left.iter().map(|release| release.name.as_str()).collect();
        let message = format!(
            "{} has no releases, so pruning would uninstall {}",
            self.path.display(),
            names.join(", ")
        );
        Err(Diagnostic::error(Code::EmptyStack, message).with_help("if that is meant, add --allow-empty"))
    }

    /// The records that have the stack's label: in every namespace or, without that right, in the stack's own.
    fn labelled(&self, client: &Client) -> Result<Vec<Record>, Diagnostic> {
        let list =
            |namespace: &str| cuechart_apply::list(client, namespace, &format!("{STACK}={}", self.name));
        let own = std::collections::BTreeSet::from_iter(
            self.releases.iter().chain(&self.disabled).map(|one| one.namespace.as_str()),
        );
        match list("") {
            Err(error)
                if error.code == Code::ClusterRefused
                    && error.message.contains("is forbidden")
                    && !own.is_empty() =>
            {
                Ok(own.into_iter().map(list).collect::<Result<Vec<_>, _>>()?.concat())
            }
            all => all,
        }
    }

    /// The releases that this stack installed and no longer lists, in the order to delete them.
    pub fn left_behind(&self, client: &Client) -> Result<Vec<Installed>, Diagnostic> {
        let is_listed = |record: &Record| {
            self.releases
                .iter()
                .any(|release| release.name == record.name() && release.namespace == record.namespace())
        };
        let mut records = Vec::new();
        for candidate in self.labelled(client)? {
            // An older revision may carry the label of a stack that has since given the release up.
            records.extend(cuechart_apply::list(
                client,
                candidate.namespace(),
                &format!("name={}", candidate.name()),
            )?);
        }
        records.retain(|record| !is_listed(record) && self.standing_of(record) == Standing::Own);
        records.sort_by_key(|record| std::cmp::Reverse(label(record, DEPTH).parse::<usize>().unwrap_or(0)));
        Ok(records
            .iter()
            .map(|record| Installed { name: record.name().into(), namespace: record.namespace().into() })
            .collect())
    }
}
