//! HTTP requests. Redirects are followed here, so that credentials stay with the server that they are for.

use std::collections::HashMap;
use std::fmt;
use std::io::Read;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuechart_data::{Code, Diagnostic};
use rustls::CertificateError;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use url::Url;

use crate::Result;
use crate::address::{follow, is_loopback, shown};
use crate::tls::{Tls, TlsConnector};

const MOST_REDIRECTS: usize = 10;
/// How long a server may be silent.
const PATIENCE: Duration = Duration::from_secs(60);
/// The pauses before asking a busy server again.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(2)];

/// A user's name and password.
#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    /// The name.
    pub username: String,
    /// The password or token.
    pub password: String,
}

impl Credentials {
    pub(crate) fn encoded(&self) -> String {
        STANDARD.encode(format!("{}:{}", self.username, self.password))
    }

    pub(crate) fn header(&self) -> String {
        format!("Basic {}", self.encoded())
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credentials")
    }
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: &'static str,
    pub url: Url,
    pub accept: &'a str,
    /// The media type and the bytes.
    pub body: Option<(&'a str, &'a [u8])>,
    /// Sent only to the scheme, host and port of `url`.
    pub authorization: Option<String>,
    /// Whether the body must stay with that server too.
    pub has_secret_body: bool,
}

impl Request<'_> {
    pub fn get(url: Url) -> Self {
        Request { method: "GET", url, accept: "*/*", body: None, authorization: None, has_secret_body: false }
    }
}

pub(crate) struct Response {
    /// Who answered, after redirects.
    pub url: Url,
    inner: ureq::http::Response<ureq::Body>,
}

impl Response {
    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.inner.headers().get(name)?.to_str().ok()
    }

    /// Refuses any answer but a success. Of the body only a registry's error code is shown, since a
    /// server may repeat the request in it.
    pub fn success(self, name: &str) -> Result<Response> {
        let (status, host) = (self.inner.status(), self.url.authority().to_owned());
        if status.is_success() {
            return Ok(self);
        }
        let body: serde_json::Value =
            serde_json::from_slice(&self.read(name, 1 << 16, &|_| {}).unwrap_or_default())
                .unwrap_or_default();
        let is_code = |code: &&str| code.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        let code = body["errors"][0]["code"].as_str().filter(is_code);
        let message = format!(
            "{name}: {host} answered {status}{}",
            code.map_or(String::new(), |code| format!(" ({code})"))
        );
        Err(match status.as_u16() {
            401 | 403 => Diagnostic::error(Code::Unauthorized, message)
                .with_help("check the name, and log in with `cuechart registry login` or pass --username"),
            404 => Diagnostic::error(Code::NotFound, message),
            _ => Diagnostic::error(Code::ServerRefused, message),
        })
    }

    /// The whole body. `advance` hears of each piece's length.
    pub fn read(self, name: &str, limit: u64, advance: &dyn Fn(u64)) -> Result<Vec<u8>> {
        let too_large =
            || Diagnostic::error(Code::TooLarge, format!("{name} is larger than {} KiB", limit >> 10));
        if self.length().is_some_and(|length| length > limit) {
            return Err(too_large());
        }
        let (mut reader, mut bytes) = (self.inner.into_body().into_reader(), Vec::new());
        loop {
            let length = reader.by_ref().take(1 << 16).read_to_end(&mut bytes).map_err(|error| {
                Diagnostic::error(Code::BrokenDownload, format!("the download of {name} broke off: {error}"))
            })?;
            match length {
                0 => return Ok(bytes),
                _ if bytes.len() as u64 > limit => return Err(too_large()),
                _ => advance(length as u64),
            }
        }
    }

    pub fn length(&self) -> Option<u64> {
        self.header("content-length")?.parse().ok()
    }
}

/// The connections of one run.
#[derive(Default)]
pub(crate) struct Http {
    agents: Mutex<HashMap<(Option<Tls>, bool), ureq::Agent>>,
}

impl Http {
    pub fn send(&self, request: &Request<'_>, tls: &Tls) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let mut response = self.send_once(request, &url, tls)?;
            for pause in PAUSES {
                if matches!(response.status(), 429 | 502..=504) {
                    std::thread::sleep(pause);
                    response = self.send_once(request, &url, tls)?;
                }
            }
            let is_redirect = matches!(response.status(), 301..=303 | 307 | 308);
            let Some(location) = response.header("location").filter(|_| is_redirect) else {
                return Ok(response);
            };
            url = follow(&url, location)?;
            if request.has_secret_body && url.origin() != request.url.origin() {
                return Ok(response);
            }
        }
        Err(Diagnostic::error(
            Code::ServerRefused,
            format!("{} redirects without end", shown(request.url.as_str())),
        ))
    }

    fn send_once(&self, request: &Request<'_>, url: &Url, tls: &Tls) -> Result<Response> {
        let mut builder = ureq::http::Request::builder()
            .method(request.method)
            .uri(url.as_str())
            .header("accept", request.accept);
        if let Some(value) = request.authorization.as_ref().filter(|_| url.origin() == request.url.origin()) {
            builder = builder.header("authorization", value);
        }
        let agent = self.agent(url, tls)?;
        let sent = match request.body {
            Some((kind, bytes)) => {
                builder.header("content-type", kind).body(bytes).map(|whole| agent.run(whole))
            }
            None => builder.body(()).map(|whole| agent.run(whole)),
        };
        match sent.map_err(ureq::Error::from).flatten() {
            Ok(inner) => Ok(Response { url: url.clone(), inner }),
            Err(error) => Err(unreachable(url, &error)),
        }
    }

    /// Certificates are read only for a server that speaks TLS, and proxies are not for this machine.
    fn agent(&self, url: &Url, tls: &Tls) -> Result<ureq::Agent> {
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_loopback(url));
        let key = ((url.scheme() == "https" || proxy.is_some()).then(|| tls.clone()), proxy.is_some());
        let mut agents = self.agents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(agent) = agents.get(&key) {
            return Ok(agent.clone());
        }
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("cuechart/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE))
            .timeout_per_write(Some(PATIENCE))
            .proxy(proxy);
        let secure = TlsConnector::new(key.0.as_ref())?;
        let connector =
            ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default()).chain(secure);
        let agent = ureq::Agent::with_parts(config.build(), connector, DefaultResolver::default());
        Ok(agents.entry(key).or_insert(agent).clone())
    }
}

fn unreachable(url: &Url, error: &ureq::Error) -> Diagnostic {
    let found = Diagnostic::error(Code::Unreachable, format!("cannot reach {}: {error}", url.authority()));
    let cause = match error {
        ureq::Error::Io(error) => error.get_ref().and_then(|cause| cause.downcast_ref()),
        ureq::Error::Rustls(cause) => Some(cause),
        _ => None,
    };
    match cause {
        Some(rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::Other(_) | CertificateError::BadSignature,
        )) => found.with_help("name its authority with --ca-file"),
        Some(rustls::Error::InvalidMessage(_)) => {
            found.with_help("a registry without TLS needs --plain-http")
        }
        _ => found,
    }
}
