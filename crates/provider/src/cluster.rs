//! Which cluster a provider or an extension is configured for.

use std::io::Write;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_apply::{Client, Connection, Overrides};
use cuechart_data::{Code, Diagnostic, Map, Node};
use cuechart_engine::live::Live;

/// Connects as `settings` say, whose names are in camel case. Nothing is sent yet.
pub(crate) fn connect(settings: &Node) -> Result<Arc<Live>, Diagnostic> {
    let text = |name: &str| settings.str_in(&[name]).filter(|text| !text.is_empty()).map(String::from);
    let unusable = |cause: &str| {
        Diagnostic::error(Code::Kubeconfig, format!("cannot tell which cluster is meant: {cause}"))
    };
    // Such a setting is mostly the output of a cluster that is yet to be made. It must not lead to any other.
    if let Some(name) = ["host", "kubeconfig", "kubeconfigText", "context"]
        .iter()
        .find(|name| settings.str_in(&[name]) == Some(""))
    {
        return Err(unusable(&format!("`{name}` is empty")));
    }
    let overrides = Overrides {
        server: text("host"),
        token: text("token"),
        ca_text: text("clusterCaCertificate"),
        tls_server_name: text("tlsServerName"),
        is_insecure: settings.get("insecure").and_then(|flag| flag.as_bool()) == Some(true),
        user: user(settings),
        ..Overrides::default()
    };
    let mut connection = Connection { kubeconfig: text("kubeconfig").map(at_home), context: text("context") };
    let written = text("kubeconfigText")
        .map(|text| private_file(&text))
        .transpose()
        .map_err(|error| unusable(&error.to_string()))?;
    connection.kubeconfig = written.as_ref().map(|file| file.path().into()).or(connection.kubeconfig);
    let client =
        match overrides.server.is_some() && connection.kubeconfig.is_none() && connection.context.is_none() {
            true => Client::without_kubeconfig(&overrides)?,
            false => {
                let of_helm =
                    || std::env::var("KUBE_CONFIG_PATH").ok().filter(|path| !path.is_empty()).map(at_home);
                Client::with_overrides(
                    &Connection { kubeconfig: connection.kubeconfig.or_else(of_helm), ..connection },
                    &overrides,
                )?
            }
        };
    Ok(Arc::new(Live(client)))
}

fn at_home(path: String) -> std::path::PathBuf {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(path.as_str().into(), |(rest, home)| home.join(rest))
}

/// Azure gives a kubeconfig in base64.
fn private_file(kubeconfig: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(&BASE64_STANDARD.decode(kubeconfig.trim()).unwrap_or(kubeconfig.into())).map(|()| file)
}

/// The user as a kubeconfig would have it, if a certificate or a plugin is given.
fn user(settings: &Node) -> Option<Node> {
    let mut user = Map::new();
    for (name, field) in [("clientCertificate", "client-certificate-data"), ("clientKey", "client-key-data")]
    {
        settings
            .str_in(&[name])
            .filter(|pem| !pem.is_empty())
            .and_then(|pem| user.insert(field, BASE64_STANDARD.encode(pem)));
    }
    if let Some(exec) = settings.get("exec").filter(|exec| exec.as_map().is_some()) {
        let variables = exec.get("env").and_then(|env| env.as_map()).into_iter().flat_map(Map::iter);
        let variable = |(name, value): (&cuechart_data::Str, &Node)| {
            Map::from_iter([("name", name.clone().into()), ("value", value.clone())]).into()
        };
        let fields = [
            ("apiVersion", exec.str_in(&["api_version"]).unwrap_or("client.authentication.k8s.io/v1").into()),
            ("command", exec.get("command").cloned().unwrap_or_default()),
            ("args", exec.get("args").and_then(|args| args.as_list()).unwrap_or_default().to_vec().into()),
            ("env", Vec::<Node>::from_iter(variables.map(variable)).into()),
            ("interactiveMode", "Never".into()),
        ];
        user.insert("exec", Map::from_iter(fields));
    }
    (!user.is_empty()).then(|| user.into())
}
