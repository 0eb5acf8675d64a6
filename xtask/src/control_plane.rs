//! A throwaway Kubernetes control plane on 127.0.0.1. It stops when it is dropped.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cuechart_apply::{Client, Connection};
use rand::RngExt;
use serde_json::json;

use crate::kubelet::Kubelet;
use crate::tools;

/// Those that make pods and clean up. The rest would want nodes or a cloud.
const CONTROLLERS: &str = "deployment,replicaset,statefulset,daemonset,job,garbagecollector,namespace,serviceaccount,pvc-protection,clusterrole-aggregation";

/// The user whose writes the audit log records.
const USER: &str = "user";

/// The user of the controllers and of the tests' own requests.
const SYSTEM: &str = "harness";

/// Field order is the order of stopping.
pub struct ControlPlane {
    kubelet: Option<Kubelet>,
    api_server: Mutex<Processes>,
    processes: Processes,
    /// The API server's program and arguments.
    command: (PathBuf, Vec<String>),
    /// A client whose requests are not audited.
    pub client: Client,
    release: String,
    folder: tempfile::TempDir,
}

#[derive(Default)]
struct Processes(Vec<Child>);

impl Processes {
    fn spawn(&mut self, program: &Path, arguments: &[String], folder: &Path) -> Result<()> {
        let log = File::create(folder.join(program.file_name().unwrap_or_default()).with_extension("log"))?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(folder)
            .env_clear()
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        self.0.push(command.spawn()?);
        Ok(())
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for child in self.0.iter_mut().rev() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn flags(pairs: &[(&str, &str)]) -> Vec<String> {
    pairs.iter().map(|(name, value)| format!("--{name}={value}")).collect()
}

impl ControlPlane {
    /// A client like [`ControlPlane::client`] that has read no kubeconfig.
    pub fn client_by_token(&self) -> Result<Client> {
        let (authority, token) = self.login()?;
        Ok(Client::with_token(&self.client.server, &token, &authority)?)
    }

    /// The server's certificate, and a token with all rights.
    pub fn login(&self) -> Result<(String, String)> {
        let read = |name| std::fs::read_to_string(self.folder.path().join(name));
        let tokens = read("tokens.csv")?;
        let token = tokens.lines().find_map(|line| Some(line.split_once(&format!(",{SYSTEM},"))?.0));
        Ok((read("server.crt")?, token.unwrap_or_default().into()))
    }

    /// Starts etcd and the API server of a release such as `1.34.3`.
    pub fn start(release: &str) -> Result<ControlPlane> {
        let etcd = tools::program("etcd", "etcd")?;
        let api_server = tools::program(&format!("kubernetes-server={release}"), "kube-apiserver")?;
        let folder = tempfile::Builder::new().prefix("cuechart-cluster").tempdir()?;
        let listeners = (0..3).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
        let ports = listeners
            .into_iter()
            .map(|listener| Ok(listener.local_addr()?.port()))
            .collect::<Result<Vec<_>>>()?;
        let server = format!("https://127.0.0.1:{}", ports[0]);
        let [store, peer] = [ports[1], ports[2]].map(|port| format!("http://127.0.0.1:{port}"));
        write_credentials(folder.path(), &server)?;

        let mut processes = Processes::default();
        let arguments = flags(&[
            ("data-dir", "etcd-data"),
            ("listen-client-urls", &store),
            ("advertise-client-urls", &store),
            ("listen-peer-urls", &peer),
            ("initial-advertise-peer-urls", &peer),
            ("initial-cluster", &format!("default={peer}")),
        ]);
        processes.spawn(&etcd, &arguments, folder.path())?;
        let arguments = flags(&[
            ("bind-address", "127.0.0.1"),
            ("advertise-address", "127.0.0.1"),
            ("secure-port", &ports[0].to_string()),
            ("etcd-servers", &store),
            ("endpoint-reconciler-type", "none"),
            ("service-cluster-ip-range", "10.96.0.0/16"),
            ("tls-cert-file", "server.crt"),
            ("tls-private-key-file", "server.key"),
            ("service-account-issuer", &server),
            ("service-account-key-file", "server.crt"),
            ("service-account-signing-key-file", "server.key"),
            ("token-auth-file", "tokens.csv"),
            ("authorization-mode", "RBAC"),
            ("allow-privileged", "true"),
            // With webhooks, the server would dial addresses beyond this machine.
            ("disable-admission-plugins", "MutatingAdmissionWebhook,ValidatingAdmissionWebhook"),
            ("audit-policy-file", "audit-policy.json"),
            ("audit-log-path", "audit.log"),
            ("audit-log-maxsize", "10000"),
        ]);
        let client =
            Client::new(&Connection { kubeconfig: Some(folder.path().join(SYSTEM)), context: None })?;
        let (command, release) = ((api_server, arguments), release.into());
        let cluster = ControlPlane {
            kubelet: None,
            api_server: Mutex::default(),
            processes,
            command,
            client,
            release,
            folder,
        };
        cluster.restart()?;
        cluster.wait_for("/api/v1/namespaces/default")?;
        Ok(cluster)
    }

    /// Kills the API server, if it runs, and starts it on the same port.
    pub fn restart(&self) -> Result<()> {
        let mut running = self.api_server.lock().unwrap_or_else(PoisonError::into_inner);
        *running = Processes::default();
        running.spawn(&self.command.0, &self.command.1, self.folder.path())?;
        self.wait_for("/readyz")
    }

    /// Adds the controllers and a stand-in for the kubelet, so that workloads become ready.
    pub fn run_workloads(&mut self) -> Result<()> {
        let manager =
            tools::program(&format!("kubernetes-server={}", self.release), "kube-controller-manager")?;
        let arguments = flags(&[
            ("kubeconfig", SYSTEM),
            ("controllers", CONTROLLERS),
            ("bind-address", "127.0.0.1"),
            ("secure-port", "0"),
            ("leader-elect", "false"),
            ("kube-api-qps", "200"),
            ("kube-api-burst", "400"),
        ]);
        self.processes.spawn(&manager, &arguments, self.folder.path())?;
        self.kubelet = Some(Kubelet::start(&self.folder.path().join(SYSTEM))?);
        self.wait_for("/api/v1/namespaces/default/serviceaccounts/default")
    }

    /// A kubeconfig whose requests the audit log puts down to `user`, who has the rights of `groups`.
    pub fn kubeconfig(&self, user: &str, groups: &[&str]) -> Result<serde_json::Value> {
        let mut kubeconfig: serde_json::Value =
            serde_json::from_reader(File::open(self.folder.path().join(USER))?)?;
        kubeconfig["users"][0]["user"]["as"] = user.into();
        kubeconfig["users"][0]["user"]["as-groups"] = groups.into();
        Ok(kubeconfig)
    }

    /// A line of JSON for each write by those kubeconfigs, from the byte `start` on.
    pub fn audit_log(&self, start: u64) -> Result<String> {
        let mut log = File::open(self.folder.path().join("audit.log"))?;
        log.seek(SeekFrom::Start(start))?;
        Ok(std::io::read_to_string(log)?)
    }

    fn wait_for(&self, path: &str) -> Result<()> {
        self.wait_until(path, || self.client.text(Default::default(), path, None).is_ok())
    }

    /// Polls until `holds`, for up to two minutes.
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
        let start = Instant::now();
        while !holds() {
            if start.elapsed() > Duration::from_secs(120) {
                let log = std::fs::read_to_string(self.folder.path().join("kube-apiserver.log"))?;
                bail!(
                    "gave up waiting for {what}; the API server last said: {}",
                    log.lines().last().unwrap_or("")
                );
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

fn write_credentials(folder: &Path, server: &str) -> Result<()> {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    std::fs::write(folder.join("server.crt"), identity.cert.pem())?;
    std::fs::write(folder.join("server.key"), identity.signing_key.serialize_pem())?;
    let mut tokens = String::new();
    for user in [USER, SYSTEM] {
        let token = format!("{:032x}", rand::rng().random::<u128>());
        tokens += &format!("{token},{user},{user},system:masters\n");
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": server, "certificate-authority": folder.join("server.crt")}}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
        });
        std::fs::write(folder.join(user), kubeconfig.to_string())?;
    }
    std::fs::write(folder.join("tokens.csv"), tokens)?;
    let policy = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": [USER], "verbs": ["create", "update", "patch", "delete"]}],
    });
    Ok(std::fs::write(folder.join("audit-policy.json"), policy.to_string())?)
}
