//! Tokens that are fetched: from a file, or from a kubeconfig's `exec` plugin.
//!
//! A plugin may be slow, or ask the user to log in. So it runs once, and again only if the server stops
//! accepting what it gave.

use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{Diagnostic, Map, Node, json};

use super::unusable;
use crate::nodes::{entries, items, remove, set};

/// The extension of a cluster that its plugin is shown.
const EXTENSION: &str = "client.authentication.k8s.io/exec";

enum Supplier {
    File(String),
    /// The kubeconfig's `exec`, and what the plugin is told of the cluster.
    Plugin(Node, Node),
}

#[derive(Default)]
struct Token {
    text: Option<String>,
    was_accepted: bool,
}

#[derive(Default)]
pub(crate) struct Credentials {
    supplier: Option<Supplier>,
    token: Mutex<Token>,
}

impl Credentials {
    /// Fetches the token that `user` refers to, and takes the reference out. A plugin's certificate goes in.
    pub(super) fn take(
        user: &mut Node,
        cluster: &Node,
        authority: Option<&[u8]>,
    ) -> Result<Credentials, Diagnostic> {
        let [file, exec] = ["tokenFile", "exec"].map(|key| remove(user, &[key.into()]));
        let has_others =
            ["token", "username", "client-key", "client-key-data"].iter().any(|key| user.get(key).is_some());
        let supplier = match (file.as_ref().and_then(|file| file.as_str()), exec) {
            (Some(file), _) => Supplier::File(file.into()),
            (None, Some(exec)) if !has_others => Supplier::Plugin(exec, described(cluster, authority)),
            _ => return Ok(Credentials::default()),
        };
        let status = match supplier.fetch() {
            Err(_) if user.get("token").is_some() => return Ok(Credentials::default()),
            status => status?,
        };
        remove(user, &["token".into()]);
        for (given, key) in
            [("clientCertificateData", "client-certificate-data"), ("clientKeyData", "client-key-data")]
        {
            status
                .str_in(&[given])
                .into_iter()
                .for_each(|pem| set(user, &[key], BASE64_STANDARD.encode(pem)));
        }
        let token = Token { text: status.str_in(&["token"]).map(String::from), was_accepted: false };
        Ok(Credentials { supplier: Some(supplier), token: Mutex::new(token) })
    }

    fn lock(&self) -> MutexGuard<'_, Token> {
        self.token.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn token(&self) -> Option<String> {
        self.lock().text.clone()
    }

    /// Hears what the server made of the token `used`. Tells whether there is another one to try.
    pub fn answered(&self, used: Option<&str>, is_accepted: bool) -> bool {
        let mut token = self.lock();
        if token.text.as_deref() != used {
            return !is_accepted;
        }
        if !std::mem::replace(&mut token.was_accepted, is_accepted) || is_accepted {
            return false;
        }
        let status = self.supplier.as_ref().and_then(|supplier| supplier.fetch().ok()).unwrap_or_default();
        status.str_in(&["token"]).map(|fresh| token.text = Some(fresh.into())).is_some()
    }
}

impl Supplier {
    /// The `status` of an `ExecCredential`.
    fn fetch(&self) -> Result<Node, Diagnostic> {
        match self {
            Supplier::File(path) => {
                let text = std::fs::read_to_string(path)
                    .map_err(|error| unusable(format!("cannot read {path}: {error}")))?;
                Ok(Map::from_iter([("token", text.trim())]).into())
            }
            Supplier::Plugin(exec, cluster) => run(exec, cluster),
        }
    }
}

fn described(cluster: &Node, authority: Option<&[u8]>) -> Node {
    let is_shown =
        |key: &str| ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"].contains(&key);
    let mut shown: Map =
        entries(cluster).filter(|(key, _)| is_shown(key)).map(|(key, node)| (key, node.clone())).collect();
    if let Some(pem) = authority {
        shown.insert("certificate-authority-data", BASE64_STANDARD.encode(pem));
    }
    let own = items(cluster, &["extensions"]).iter().find(|entry| entry.str_in(&["name"]) == Some(EXTENSION));
    if let Some(config) = own.and_then(|entry| entry.get("extension")) {
        shown.insert("config", config.clone());
    }
    shown.into()
}

fn run(exec: &Node, cluster: &Node) -> Result<Node, Diagnostic> {
    let program = exec.str_in(&["command"]).ok_or_else(|| unusable("its exec plugin has no command"))?;
    let is_interactive = exec.str_in(&["interactiveMode"]) != Some("Never") && std::io::stdin().is_terminal();
    let mut request = Node::default();
    set(&mut request, &["apiVersion"], exec.str_in(&["apiVersion"]).unwrap_or(""));
    set(&mut request, &["kind"], "ExecCredential");
    set(&mut request, &["spec", "interactive"], is_interactive);
    if exec.get("provideClusterInfo").and_then(|flag| flag.as_bool()) == Some(true) {
        set(&mut request, &["spec", "cluster"], cluster.clone());
    }
    let variables = items(exec, &["env"]).iter();
    let output = Command::new(program)
        .args(items(exec, &["args"]).iter().filter_map(|argument| argument.as_str()))
        .envs(
            variables
                .filter_map(|entry| Some((entry.str_in(&["name"])?, entry.str_in(&["value"]).unwrap_or("")))),
        )
        .env("KUBERNETES_EXEC_INFO", json::to_string(&request))
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| {
            let mut refusal = unusable(format!("cannot run its plugin {program}: {error}"));
            refusal.help = exec.str_in(&["installHint"]).map(String::from);
            refusal
        })?;
    if !output.status.success() {
        return Err(unusable(format!("its plugin {program} ended with {}", output.status)));
    }
    let answer =
        cuechart_data::yaml::parse_text(&String::from_utf8_lossy(&output.stdout)).unwrap_or_default();
    let mut status = answer.get("status").cloned().unwrap_or_default();
    _ = status.as_map_mut().map(|status| status.retain(|_, value| value.as_str() != Some("")));
    match status.get("token").or(status.get("clientKeyData")) {
        Some(_) => Ok(status),
        None => Err(unusable(format!("its plugin {program} printed no token and no key"))),
    }
}
