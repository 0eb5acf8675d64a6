//! What one test works with: a folder, a namespace, the programs, and the audit log.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuechart_apply::Client;
use cuechart_data::{Node, json, yaml};

use super::World;

pub struct Scene<'w> {
    pub world: &'w World,
    /// The test's name, which is also its namespace.
    pub namespace: &'static str,
    folder: tempfile::TempDir,
    /// How many bytes of the audit log have been looked at.
    audited: Cell<usize>,
}

/// Fails with both values unless they are equal.
#[track_caller]
pub fn same<A: PartialEq<B> + std::fmt::Debug, B: std::fmt::Debug>(found: A, expected: B) -> Result<()> {
    ensure!(
        found == expected,
        "{}:\n   found {found:?}\nexpected {expected:?}",
        std::panic::Location::caller()
    );
    Ok(())
}

/// A ConfigMap; `metadata` and `data` are the insides of flow maps.
pub fn config_map(name: &str, metadata: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, data: {{{data}}}, metadata: {{name: {name}, {metadata}}}}}")
}

/// A Job that is a hook; `annotations` is the inside of a flow map.
pub fn hook_job(name: &str, image: &str, annotations: &str) -> String {
    let pod = format!("{{restartPolicy: Never, containers: [{{name: main, image: {image}}}]}}");
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}, annotations: {{{annotations}}}}}, spec: {{backoffLimit: 0, template: {{spec: {pod}}}}}}}"
    )
}

/// A Deployment `web` whose pods have the label `app`.
pub fn deployment(app: &str, image: &str) -> String {
    let template = format!(
        "{{metadata: {{labels: {{app: {app}}}}}, spec: {{containers: [{{name: main, image: {image}}}]}}}}"
    );
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{selector: {{matchLabels: {{app: {app}}}}}, template: {template}}}}}"
    )
}

/// The CRD of the kind `Widget` in `group`; `fields` is the inside of its spec's properties.
pub fn widget_crd(group: &str, fields: &str) -> String {
    let schema = format!(
        "{{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, properties: {{{fields}}}}}}}}}}}"
    );
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: widgets.{group}}}, spec: {{group: {group}, \
         scope: Namespaced, names: {{kind: Widget, plural: widgets}}, versions: [{{name: v1, served: true, storage: true, schema: {schema}}}]}}}}"
    )
}

impl<'w> Scene<'w> {
    pub fn new(world: &'w World, namespace: &'static str) -> Result<Scene<'w>> {
        let audited = Cell::new(world.cluster.audit_log()?.len());
        Ok(Scene { world, namespace, folder: tempfile::tempdir()?, audited })
    }

    pub fn client(&self) -> &Client {
        &self.world.cluster.client
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().context("no parent")?)?;
        Ok(std::fs::write(path, text)?)
    }

    pub fn copy(&self, from: &Path, name: &str) -> Result<()> {
        if from.is_file() {
            std::fs::create_dir_all(self.path(name).parent().context("no parent")?)?;
            return Ok(std::fs::copy(from, self.path(name)).map(drop)?);
        }
        from.read_dir()?.try_for_each(|entry| {
            let entry = entry?;
            self.copy(&entry.path(), &format!("{name}/{}", entry.file_name().display()))
        })
    }

    /// Makes `chart/` a chart of these objects. They are templates, but only `<%` and `%>` mark actions.
    pub fn chart(&self, objects: &[String]) -> Result<()> {
        self.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")?;
        self.write(
            "chart/templates/all.yaml",
            &objects.join("\n---\n").replace("<%", "{{").replace("%>", "}}"),
        )
    }

    /// A command line that starts with cuechart, helm, helm3 or cue, and sees only this test's cluster.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(match words.next() {
            Some("helm") => &self.world.helm,
            Some("helm3") => &self.world.helm3,
            Some("cue") => &self.world.cue,
            _ => &self.world.cuechart,
        });
        command.args(words).current_dir(self.folder.path()).env_clear().env("HOME", self.path("home"));
        command.env("KUBECONFIG", self.world.cluster.kubeconfig()).env("HELM_NAMESPACE", self.namespace);
        command
    }

    /// Runs a command that must succeed, and gives what it printed.
    pub fn run(&self, line: &str) -> Result<String> {
        let output = self.command(line).output()?;
        ensure!(output.status.success(), "`{line}` failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Runs a command that must exit 1, and say each of `phrases`.
    pub fn fails(&self, line: &str, phrases: &[&str]) -> Result<String> {
        let output = self.command(line).output()?;
        let said = String::from_utf8(output.stderr)?;
        let is_expected =
            output.status.code() == Some(1) && phrases.iter().all(|phrase| said.contains(phrase));
        ensure!(
            is_expected,
            "`{line}` should exit 1 and say {phrases:?}, but ended with {}:\n{said}",
            output.status
        );
        Ok(said)
    }

    /// Like [`Scene::fails`], and the command must write nothing.
    pub fn refuses(&self, line: &str, phrases: &[&str]) -> Result<String> {
        self.writes()?;
        let said = self.fails(line, phrases)?;
        same(self.writes()?, [""; 0])?;
        Ok(said)
    }

    /// Seals a chart of these objects in the file `b`, as the release `r`.
    pub fn seal(&self, objects: &[String]) -> Result<()> {
        self.chart(objects)?;
        self.run("cuechart bundle r chart -o b").map(drop)
    }

    /// Seals and applies.
    pub fn release(&self, objects: &[String]) -> Result<String> {
        self.seal(objects)?;
        self.run("cuechart apply b --create-namespace --wait")
    }

    /// The status of each revision of `release`, as Helm lists them.
    pub fn history(&self, release: &str) -> Result<Vec<String>> {
        let revisions = json::parse(&self.run(&format!("helm history {release} -o json"))?)?;
        Ok(revisions
            .as_list()
            .unwrap_or_default()
            .iter()
            .filter_map(|entry| entry.str_in(&["status"]))
            .map(String::from)
            .collect())
    }

    /// The API path of `apiVersion Kind name`.
    pub fn locate(&self, object: &str) -> Result<String> {
        let [api_version, kind, name] = object.split(' ').collect::<Vec<_>>()[..] else {
            anyhow::bail!("bad name: {object}")
        };
        Ok(self
            .client()
            .resource(api_version, kind)?
            .context("the kind is not served")?
            .path(self.namespace, name))
    }

    /// The value at a dotted `path` of a live object, as JSON; `absent` if either is missing.
    pub fn live(&self, object: &str, path: &str) -> Result<String> {
        let found = self.client().get(&self.locate(object)?)?;
        let keys: Vec<&str> = path.split('.').collect();
        Ok(found
            .as_ref()
            .and_then(|node| node.get_in(&keys))
            .map_or("absent".into(), |node| json::to_go_string(node)))
    }

    /// Changes a live object as another field manager would.
    pub fn edit(&self, object: &str, patch: &str) -> Result<Node> {
        let path = format!("{}?fieldManager=someone", self.locate(object)?);
        Ok(self.client().request(
            "PATCH".parse()?,
            &path,
            Some(("application/merge-patch+json", &yaml::parse_text(patch)?)),
        )?)
    }

    /// Creates an object as someone else would.
    pub fn create(&self, collection: &str, object: &str) -> Result<()> {
        let path = format!("{collection}?fieldManager=someone");
        self.client().request(
            "POST".parse()?,
            &path,
            Some(("application/json", &yaml::parse_text(object)?)),
        )?;
        Ok(())
    }

    pub fn create_namespace(&self) -> Result<()> {
        self.create("/api/v1/namespaces", &format!("{{metadata: {{name: {}}}}}", self.namespace))
    }

    /// The writes since the last call, in the server's order, as `verb resource/name`. Dry runs and
    /// the lock are left out, and so are the updates of a record that note its hooks' progress.
    pub fn writes(&self) -> Result<Vec<String>> {
        // The log is written after the answer. Once a later write is in it, so are the earlier ones.
        let marker = format!("marker-{}", self.audited.get());
        Client::new(&cuechart_apply::Connection {
            kubeconfig: Some(self.world.cluster.kubeconfig()),
            context: None,
        })?
        .delete(&format!("/api/v1/namespaces/{}/configmaps/{marker}", self.namespace), None)?;
        let mut log = String::new();
        self.world.cluster.wait_until("the audit log", || {
            log = self.world.cluster.audit_log().unwrap_or_default();
            log.ends_with('\n') && log[self.audited.get()..].contains(&marker)
        })?;
        let mut events =
            log[self.audited.replace(log.len())..].lines().map(json::parse).collect::<Result<Vec<_>, _>>()?;
        events.sort_by(|a, b| {
            a.str_in(&["requestReceivedTimestamp"]).cmp(&b.str_in(&["requestReceivedTimestamp"]))
        });
        let mut writes = Vec::new();
        for event in
            events.iter().filter(|event| !event.str_in(&["requestURI"]).unwrap_or("").contains("dryRun"))
        {
            let [resource, name] =
                ["resource", "name"].map(|key| event.str_in(&["objectRef", key]).unwrap_or(""));
            match (event.str_in(&["verb"]).unwrap_or(""), name.strip_prefix("sh.helm.release.v1.")) {
                _ if resource == "leases" || name == marker => {}
                ("update", Some(_)) => {}
                (verb, Some(record)) => writes.push(format!("{verb} record {record}")),
                (verb, None) => writes.push(format!("{verb} {resource}/{name}")),
            }
        }
        Ok(writes)
    }
}
