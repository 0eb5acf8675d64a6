//! Which cluster to talk to, and as whom, by the rules of kubectl and Helm.

mod credentials;
mod kubeconfig;

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{Code, Diagnostic, Node};
use hyper_util::client::proxy::matcher::Matcher;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use crate::nodes::{remove, set};
pub(crate) use credentials::Credentials;
use kubeconfig::Context;

/// Which cluster to talk to.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    /// A kubeconfig file; without one, `KUBECONFIG`, the home folder's, or the pod's own account.
    pub kubeconfig: Option<PathBuf>,
    /// A context other than the current one.
    pub context: Option<String>,
}

/// Settings that win over a kubeconfig's. With a `server`, no kubeconfig is needed.
#[derive(Clone, Default)]
pub struct Overrides {
    /// The API server's address.
    pub server: Option<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// A file with the certificates of the authorities to trust.
    pub ca_file: Option<PathBuf>,
    /// The same certificates as text, in PEM. This wins over `ca_file`.
    pub ca_text: Option<String>,
    /// The name that the server's certificate must have, if that is not the address's.
    pub tls_server_name: Option<String>,
    /// Takes any certificate.
    pub is_insecure: bool,
    /// The user to act as.
    pub as_user: Option<String>,
    /// The groups to act as.
    pub as_groups: Vec<String>,
    /// A user as a kubeconfig has one, with a client certificate or an `exec` plugin, in place of the context's.
    pub user: Option<Node>,
}

/// Without the token.
impl std::fmt::Debug for Overrides {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Overrides").field("as_user", &self.as_user).finish_non_exhaustive()
    }
}

/// Reads a variable of the environment. One that is empty counts as unset.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Only the first line of the cause: a parser's message may go on to quote the file, with its credentials.
pub(crate) fn unusable(cause: impl ToString) -> Diagnostic {
    let cause = cause.to_string();
    Diagnostic::error(
        Code::Kubeconfig,
        format!("cannot use the kubeconfig: {}", cause.lines().next().unwrap_or("")),
    )
}

impl Connection {
    /// Reads the configuration, and runs its plugin if it has one.
    pub(crate) fn resolve(&self, overrides: &Overrides) -> Result<(kube::Config, Credentials), Diagnostic> {
        self.resolve_in(overrides, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    pub(crate) fn resolve_in(
        &self,
        overrides: &Overrides,
        variable: Environment<'_>,
    ) -> Result<(kube::Config, Credentials), Diagnostic> {
        let mut context = Context::find(self, overrides.server.is_some(), variable)?;
        overrides.impose(&mut context);
        let Context { cluster, mut user, namespace } = context;
        let authority = authority(&cluster)?;
        let is_insecure =
            cluster.get("insecure-skip-tls-verify").and_then(|flag| flag.as_bool()) == Some(true);
        let server = match cluster.str_in(&["server"]).ok_or_else(|| unusable("its cluster has no server"))? {
            server if server.contains("://") => server.to_owned(),
            server => {
                let has_certificate =
                    user.get("client-certificate").or(user.get("client-certificate-data")).is_some();
                format!(
                    "{}://{server}",
                    if authority.is_some() || is_insecure || has_certificate { "https" } else { "http" }
                )
            }
        };
        let mut config =
            kube::Config::new(server.parse().map_err(|error| unusable(format!("its server: {error}")))?);
        if config.cluster_url.scheme_str() != Some("https") {
            // Like kubectl, send no credentials in the clear.
            _ = user.as_map_mut().map(|user| user.retain(|key, _| key == "as" || key.starts_with("as-")));
        }
        let credentials = Credentials::take(&mut user, &cluster, authority.as_deref())?;
        config.auth_info = serde_json::from_value(serde_json::json!(user))
            .map_err(|_| unusable("a field of its user has the wrong type"))?;
        let certificates =
            |pem: &[u8]| CertificateDer::pem_slice_iter(pem).map(|der| Ok(der?.to_vec())).collect();
        let roots: Option<Result<_, rustls_pki_types::pem::Error>> = authority.as_deref().map(certificates);
        config.root_cert = roots.transpose().map_err(|error| unusable(format!("its authority: {error}")))?;
        config.accept_invalid_certs = is_insecure;
        config.tls_server_name = cluster.str_in(&["tls-server-name"]).map(String::from);
        config.proxy_url = proxy(&cluster, &config.cluster_url, variable)?;
        config.default_namespace = namespace.unwrap_or("default".into());
        config.connect_timeout = Some(Duration::from_secs(10));
        config.default_retry = false;
        Ok((config, credentials))
    }
}

impl Overrides {
    fn impose(&self, Context { cluster, user, .. }: &mut Context) {
        if self.ca_file.is_some() || self.ca_text.is_some() || self.is_insecure {
            for key in ["certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify"] {
                remove(cluster, &[key.into()]);
            }
            set(cluster, &["insecure-skip-tls-verify"], self.is_insecure);
        }
        if let Some(own) = &self.user {
            user.clone_from(own);
        }
        if self.server.is_some() {
            remove(cluster, &["tls-server-name".into()]);
        }
        if self.token.is_some() {
            remove(user, &["tokenFile".into()]);
        }
        let ca_file = self.ca_file.as_ref().map(|path| path.display().to_string());
        let ca_data = self.ca_text.as_ref().map(|text| BASE64_STANDARD.encode(text));
        let settings = [
            ("certificate-authority-data", &ca_data),
            ("server", &self.server),
            ("certificate-authority", &ca_file),
            ("tls-server-name", &self.tls_server_name),
        ];
        for (node, settings) in
            [(cluster, &settings[..]), (&mut *user, &[("token", &self.token), ("as", &self.as_user)])]
        {
            for (key, value) in settings {
                value.iter().for_each(|value| set(node, &[key], value.as_str()));
            }
        }
        if !self.as_groups.is_empty() {
            set(
                user,
                &["as-groups"],
                self.as_groups.iter().map(|group| group.as_str().into()).collect::<Vec<Node>>(),
            );
        }
    }
}

/// The certificates of the cluster's authorities, in PEM.
fn authority(cluster: &Node) -> Result<Option<Vec<u8>>, Diagnostic> {
    if let Some(data) = cluster.str_in(&["certificate-authority-data"]) {
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        return decoded.map(Some).map_err(|_| unusable("its certificate-authority-data is not base64"));
    }
    let read = |path| std::fs::read(path).map_err(|error| unusable(format!("cannot read {path}: {error}")));
    cluster.str_in(&["certificate-authority"]).map(read).transpose()
}

/// The cluster's own proxy, or else the environment's, which is never used to reach this machine.
fn proxy(
    cluster: &Node,
    server: &http::Uri,
    variable: Environment<'_>,
) -> Result<Option<http::Uri>, Diagnostic> {
    let either_case = |name: &str| variable(&name.to_uppercase()).or_else(|| variable(&name.to_lowercase()));
    let host = server.host().unwrap_or("").trim_matches(['[', ']']);
    let is_local =
        host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    let port = format!(
        ":{}",
        server.port_u16().unwrap_or(if server.scheme_str() == Some("https") { 443 } else { 80 })
    );
    let is_covered =
        |entry: &str| Matcher::builder().all("http://proxy").no(entry).build().intercept(server).is_none();
    let is_excepted = either_case("no_proxy").is_some_and(|list| {
        let mut hosts = list.split(',').map(|entry| entry.trim().trim_end_matches(&port));
        hosts.any(|entry| entry == "*" || is_covered(entry.trim_start_matches('*')))
    });
    let inherited =
        || either_case(&format!("{}_proxy", server.scheme_str()?)).filter(|_| !is_local && !is_excepted);
    let parse = |url: String| {
        let url = if url.contains("://") { url } else { format!("http://{url}") };
        url.parse().map_err(|error| unusable(format!("the address of its proxy: {error}")))
    };
    cluster.str_in(&["proxy-url"]).map(String::from).or_else(inherited).map(parse).transpose()
}

#[cfg(test)]
mod tests;
