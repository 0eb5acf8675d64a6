//! What one test works with: a folder, a namespace, the programs, and the audit log.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_apply::{Client, Connection};
use cuechart_data::{Node, json, yaml};

use super::{PROGRAMS, World};

pub struct Scene<'w> {
    pub world: &'w World,
    /// The test's name, which is also its namespace.
    pub namespace: &'static str,
    folder: tempfile::TempDir,
    /// How many bytes of the audit log have been looked at.
    audited: Cell<u64>,
}

/// A command that was started.
pub struct Running {
    pub child: Child,
    said: tempfile::NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Running> {
        let said = tempfile::NamedTempFile::new()?;
        let child = command.stdout(Stdio::null()).stderr(said.reopen()?).spawn()?;
        Ok(Running { child, said })
    }

    /// Does what Ctrl-C does.
    pub fn interrupt(&self) -> Result<()> {
        let sent = Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status()?;
        ensure!(sent.success(), "cannot interrupt the command");
        Ok(())
    }

    /// Waits for its end. Gives its exit code, and what it printed on standard error.
    pub fn finish(mut self) -> Result<(Option<i32>, String)> {
        Ok((self.child.wait()?.code(), std::fs::read_to_string(&self.said)?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Fails unless `text` has each of `phrases`.
#[track_caller]
pub fn has(text: &str, phrases: &[&str]) -> Result<()> {
    let missing: Vec<_> = phrases.iter().filter(|phrase| !text.contains(**phrase)).collect();
    ensure!(missing.is_empty(), "{}: {missing:?} is missing from:\n{text}", std::panic::Location::caller());
    Ok(())
}

/// Fails if `text` has any of `phrases`.
#[track_caller]
pub fn lacks(text: &str, phrases: &[&str]) -> Result<()> {
    let found: Vec<_> = phrases.iter().filter(|phrase| text.contains(**phrase)).collect();
    ensure!(found.is_empty(), "{}: {found:?} should not be in:\n{text}", std::panic::Location::caller());
    Ok(())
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

impl<'w> Scene<'w> {
    pub fn new(world: &'w World, namespace: &'static str) -> Result<Scene<'w>> {
        let scene = Scene { world, namespace, folder: tempfile::tempdir()?, audited: Cell::new(0) };
        scene.write("kubeconfig", &world.cluster.kubeconfig(namespace, &["system:masters"])?.to_string())?;
        Ok(scene)
    }

    /// A client whose writes count as this test's.
    pub fn audited_client(&self) -> Result<Client> {
        Ok(Client::new(&Connection { kubeconfig: Some(self.path("kubeconfig")), context: None })?)
    }

    /// Starts a command, which is killed if it is dropped before it ends.
    pub fn spawn(&self, line: &str) -> Result<Running> {
        Running::start(&mut self.command(line))
    }

    /// Runs a command that must succeed, and gives all that it printed on either stream.
    pub fn says(&self, line: &str) -> Result<String> {
        let output = self.command(line).output()?;
        let said = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(output.status.success(), "`{line}` failed:\n{said}");
        Ok(said)
    }

    /// Runs a command that must succeed and print JSON.
    pub fn json(&self, line: &str) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&self.run(&format!("{line} -o json"))?)?)
    }

    pub fn read(&self, name: &str) -> Result<String> {
        std::fs::read_to_string(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn exists(&self, object: &str) -> Result<bool> {
        Ok(self.live(object, "kind")? != "absent")
    }

    pub fn wait_until_exists(&self, object: &str) -> Result<()> {
        self.world.cluster.wait_until(object, || self.exists(object).unwrap_or(false))
    }

    /// The API server publishes a CRD's schema a moment after it serves the kind.
    pub fn wait_for_schema(&self, api_version: &str) -> Result<()> {
        let is_there = || self.client().openapi(&[api_version.into()]).is_ok_and(|found| !found.is_empty());
        self.world.cluster.wait_until(api_version, is_there)
    }

    /// The names of the namespace's objects of `apiVersion Kind`.
    pub fn names(&self, kind: &str) -> Result<Vec<String>> {
        let objects = self.client().list(self.locate(&format!("{kind} "))?.trim_end_matches('/'), "")?;
        Ok(objects
            .iter()
            .filter_map(|object| object.str_in(&["metadata", "name"]))
            .map(String::from)
            .collect())
    }

    /// The text under `key` of a live Secret.
    pub fn secret(&self, name: &str, key: &str) -> Result<String> {
        let secret = self.client().get(&self.locate(&format!("v1 Secret {name}"))?)?.unwrap_or_default();
        let encoded =
            secret.str_in(&["data", key]).with_context(|| format!("the Secret {name} has no {key}"))?;
        Ok(String::from_utf8(BASE64_STANDARD.decode(encoded)?)?)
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

    /// A command line that sees only this test's cluster. It may set variables before the program's name.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace().peekable();
        let variables: Vec<_> =
            std::iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('=')).collect();
        let mut command = Command::new(match words.next() {
            Some("helm") => &self.world.helm,
            Some("helm3") => &self.world.helm3,
            Some("cue") => &self.world.cue,
            Some(name @ ("gpg" | "gpgconf")) => Path::new(name),
            name => PROGRAMS
                .iter()
                .position(|(_, known)| Some(*known) == name)
                .map_or(&self.world.cuechart, |at| &self.world.programs[at]),
        });
        command.args(words).current_dir(self.folder.path()).env_clear().env("HOME", self.path("home"));
        command.env("KUBECONFIG", self.path("kubeconfig")).env("HELM_NAMESPACE", self.namespace);
        // helmfile runs helm, and a stack may run sops and gpgv.
        let own =
            std::iter::once(&self.world.helm).chain(&self.world.programs).filter_map(|path| path.parent());
        let folders = own.chain(["/usr/bin", "/bin"].map(Path::new));
        command.env("PATH", std::env::join_paths(folders).unwrap_or_default()).envs(variables);
        command
    }

    /// Runs a command that must succeed, and gives what it printed.
    pub fn run(&self, line: &str) -> Result<String> {
        self.run_in("", line)
    }

    /// Like [`Scene::run`], inside one of the test's folders.
    pub fn run_in(&self, folder: &str, line: &str) -> Result<String> {
        let output = self.command(line).current_dir(self.path(folder)).output()?;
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

    /// Changes a live object as a controller would.
    pub fn edit(&self, object: &str, patch: &str) -> Result<Node> {
        self.edit_as("someone", object, patch)
    }

    /// Changes a live object as a person would.
    pub fn edit_by_hand(&self, object: &str, patch: &str) -> Result<Node> {
        self.edit_as("kubectl-edit", object, patch)
    }

    fn edit_as(&self, manager: &str, object: &str, patch: &str) -> Result<Node> {
        let path = format!("{}?fieldManager={manager}", self.locate(object)?);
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
        self.audited_client()?
            .delete(&format!("/api/v1/namespaces/{}/configmaps/{marker}", self.namespace), None)?;
        let (mut log, user) =
            (String::new(), format!(r#""impersonatedUser":{{"username":"{}""#, self.namespace));
        self.world.cluster.wait_until("the audit log", || {
            log = self.world.cluster.audit_log(self.audited.get()).unwrap_or_default();
            log.truncate(log.rfind('\n').map_or(0, |end| end + 1));
            log.lines().any(|line| line.contains(&marker) && line.contains(&user))
        })?;
        self.audited.set(self.audited.get() + log.len() as u64);
        let own = log.lines().filter(|line| line.contains(&user));
        let mut events = own.map(json::parse).collect::<Result<Vec<_>, _>>()?;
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
                // A write that met a newer version of its object is made again.
                ("patch", _)
                    if event.get_in(&["responseStatus", "code"]).and_then(|code| code.as_i64())
                        == Some(409) => {}
                ("update", Some(_)) => {}
                (verb, Some(record)) => writes.push(format!("{verb} record {record}")),
                (verb, None) => writes.push(format!("{verb} {resource}/{name}")),
            }
        }
        Ok(writes)
    }
}
