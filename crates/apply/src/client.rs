//! Requests to an API server, as blocking calls on plain data. Any number of threads may share a client.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cuechart_data::{Code, Diagnostic, Map, Node, Scope, json};
use http::Method;
use http_body_util::BodyExt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::connection::{Connection, Credentials, Overrides, unusable};
use crate::error::{ApiError, answer};
use crate::network::Network;
use crate::nodes::items;

/// How long to keep trying a server that is busy or, having answered before, has gone away.
const PATIENCE: Duration = Duration::from_secs(90);

/// How long one request may take.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

/// How soon a wait notices that it should stop.
pub(crate) const GLANCE: Duration = Duration::from_millis(100);

/// How often a read is tried while the server answers that it has failed. Some APIs are down for good.
const MOST_READS: usize = 3;

const PAGE_SIZE: usize = 500;

type Result<T> = std::result::Result<T, ApiError>;

/// A connection to one API server.
pub struct Client {
    inner: kube::Client,
    network: Network,
    credentials: Credentials,
    has_answered: AtomicBool,
    /// Whether the server has gone away, and has not said since that it is ready.
    is_restarting: AtomicBool,
    is_interrupted: Arc<AtomicBool>,
    pub(crate) discovered: Mutex<crate::discovery::Cache>,
    /// The server's address.
    pub server: String,
    /// The namespace that the kubeconfig's context names, or else `default`.
    pub default_namespace: String,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Client({})", self.server)
    }
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

impl Client {
    /// Reads the configuration. Nothing is sent yet.
    pub fn new(connection: &Connection) -> std::result::Result<Client, Diagnostic> {
        Client::with_overrides(connection, &Overrides::default())
    }

    /// The same, with settings that win over the kubeconfig's.
    pub fn with_overrides(
        connection: &Connection,
        overrides: &Overrides,
    ) -> std::result::Result<Client, Diagnostic> {
        Client::configured(connection.resolve(overrides)?)
    }

    /// A client for `server` that reads no kubeconfig and no variable. `authority` has the certificates to
    /// trust, in PEM.
    pub fn with_token(server: &str, token: &str, authority: &str) -> std::result::Result<Client, Diagnostic> {
        let overrides = Overrides {
            server: Some(server.into()),
            token: Some(token.into()),
            ca_text: Some(authority.into()),
            ..Overrides::default()
        };
        Client::without_kubeconfig(&overrides)
    }

    /// A client that has all its settings from `overrides`, and reads no kubeconfig and no variable.
    pub fn without_kubeconfig(overrides: &Overrides) -> std::result::Result<Client, Diagnostic> {
        Client::configured(Connection::default().resolve_in(overrides, &|_| None)?)
    }

    fn configured(
        (config, credentials): (kube::Config, Credentials),
    ) -> std::result::Result<Client, Diagnostic> {
        let network = Network::start().map_err(unusable)?;
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let inner = network.wait(async { kube::Client::try_from(config) }).map_err(unusable)?;
        Ok(Client {
            default_namespace: inner.default_namespace().into(),
            inner,
            network,
            credentials,
            is_restarting: AtomicBool::new(false),
            is_interrupted: Arc::default(),
            has_answered: AtomicBool::new(false),
            discovered: Mutex::default(),
            server,
        })
    }

    /// Makes Ctrl-C and SIGTERM stop every operation on this client at its next step, so that it can
    /// leave its release in order. A second signal ends the process.
    pub fn stop_on_signals(&self) {
        let is_interrupted = self.is_interrupted.clone();
        // Without a handler a signal kills the process, from which a release recovers too.
        #[cfg(unix)]
        let handlers = async {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt()), signal(SignalKind::terminate()))
        };
        #[cfg(windows)]
        let handlers = async { (tokio::signal::windows::ctrl_c(), tokio::signal::windows::ctrl_break()) };
        let (Ok(mut interrupt), Ok(mut terminate)) = self.network.wait(handlers) else { return };
        self.network.spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
                if is_interrupted.swap(true, Ordering::Relaxed) {
                    std::process::exit(1);
                }
            }
        });
    }

    /// Fails once the current [`Scope`] is cancelled, or a signal has asked to stop.
    pub fn check_interrupt(&self) -> std::result::Result<(), Diagnostic> {
        match self.is_interrupted.load(Ordering::Relaxed) {
            true => Err(Diagnostic::error(Code::Interrupted, "interrupted by a signal")),
            false => Scope::current().cancellation.check(),
        }
    }

    fn unreachable(&self, error: &(dyn std::error::Error + 'static)) -> ApiError {
        ApiError::Unreachable { server: self.server.clone(), cause: root_cause(error) }
    }

    async fn open(
        &self,
        method: &Method,
        path: &str,
        body: Option<(&str, &Node)>,
        token: Option<&str>,
    ) -> Result<http::Response<kube::client::Body>> {
        let request = http::Request::builder().method(method).uri(path).header("accept", "application/json");
        let request = request.header("user-agent", concat!("cuechart/", env!("CARGO_PKG_VERSION")));
        let request = token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        let request = match body {
            Some((kind, node)) => {
                request.header("content-type", kind).body(json::to_string(node).into_bytes().into())
            }
            None => request.body(Vec::new().into()),
        };
        let request = request.map_err(|error| ApiError::Refused {
            status: 400,
            message: error.to_string(),
            causes: Vec::new(),
        })?;
        let response = self.inner.send(request).await.map_err(|error| self.unreachable(&error))?;
        self.has_answered.store(true, Ordering::Relaxed);
        Ok(response)
    }

    /// One request, and the pause that its answer asks for.
    fn attempt(
        &self,
        method: &Method,
        path: &str,
        body: Option<(&str, &Node)>,
    ) -> (Result<String>, Option<Duration>) {
        let (mut asked_pause, token) = (None, self.credentials.token());
        let exchange = async {
            let (head, body) = self.open(method, path, body, token.as_deref()).await?.into_parts();
            let seconds = head.headers.get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            asked_pause = seconds.map(Duration::from_secs);
            let bytes = body.collect().await.map_err(|error| self.unreachable(&error))?.to_bytes();
            answer(head.status, String::from_utf8_lossy(&bytes).into_owned())
        };
        let result = self.network.wait(async { tokio::time::timeout(REQUEST_TIMEOUT, exchange).await });
        let result = result.unwrap_or_else(|error| Err(self.unreachable(&error)));
        let is_unauthorised = result.as_ref().is_err_and(|error| error.status() == Some(401));
        let has_new_token = self.credentials.answered(token.as_deref(), !is_unauthorised);
        (result, asked_pause.or(has_new_token.then_some(Duration::ZERO)))
    }

    /// A server that is starting answers wrongly for a while: it knows no rights and no custom kinds yet.
    fn await_restart(&self) -> Result<()> {
        if self.is_restarting.load(Ordering::Relaxed) {
            match self.attempt(&Method::GET, "/readyz", None).0 {
                Err(error) if error.status().is_none_or(|status| status >= 500) => return Err(error),
                _ => self.is_restarting.store(false, Ordering::Relaxed),
            }
        }
        Ok(())
    }

    /// Sends a request, again if the server is busy or restarting, and gives the answer's text.
    pub fn text(&self, method: Method, path: &str, body: Option<(&str, &Node)>) -> Result<String> {
        let (start, mut pause, mut attempts) = (Instant::now(), GLANCE, 0);
        loop {
            attempts += 1;
            let (result, asked_pause) = match self.await_restart() {
                Ok(()) => self.attempt(&method, path, body),
                Err(error) => (Err(error), Some(pause)),
            };
            let is_transient = match &result {
                Err(ApiError::Unreachable { .. }) => {
                    let has_answered = self.has_answered.load(Ordering::Relaxed);
                    self.is_restarting.store(has_answered, Ordering::Relaxed);
                    has_answered && self.check_interrupt().is_ok()
                }
                Err(error) => match error.status() {
                    Some(500 | 503) if method == Method::GET && attempts < MOST_READS => true,
                    status => matches!(status, Some(429 | 502 | 504)) || asked_pause.is_some(),
                },
                Ok(_) => false,
            };
            if !is_transient || start.elapsed() > PATIENCE {
                return result;
            }
            std::thread::sleep(asked_pause.unwrap_or(pause).min(PATIENCE));
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    /// Like [`Client::text`], for an answer in JSON. `body` has its media type first.
    pub fn request(&self, method: Method, path: &str, body: Option<(&str, &Node)>) -> Result<Node> {
        // A login page from a proxy, say, must not be taken for an empty list.
        json::parse_trusted(&self.text(method, path, body)?)
            .ok()
            .filter(|answer| answer.as_map().is_some())
            .ok_or_else(|| ApiError::Unreachable {
                server: self.server.clone(),
                cause: "its answer is not JSON".into(),
            })
    }

    /// What is at `path`, if anything.
    pub fn get(&self, path: &str) -> Result<Option<Node>> {
        absent_is_none(self.request(Method::GET, path, None))
    }

    /// Every item of a collection, a page at a time. `query` may be empty.
    pub fn list(&self, path: &str, query: &str) -> Result<Vec<Node>> {
        Ok(self.list_up_to(usize::MAX, path, query)?.unwrap_or_default())
    }

    /// Like [`Client::list`], but gives up once it has seen `most` items and there are more.
    pub(crate) fn list_up_to(&self, most: usize, path: &str, query: &str) -> Result<Option<Vec<Node>>> {
        let (mut found, mut token) = (Vec::new(), String::new());
        loop {
            let page = self.request(
                Method::GET,
                &format!("{path}?limit={PAGE_SIZE}&continue={token}&{query}"),
                None,
            )?;
            found.extend_from_slice(items(&page, &["items"]));
            token = escape(page.str_in(&["metadata", "continue"]).unwrap_or(""));
            if token.is_empty() || found.len() >= most {
                return Ok(token.is_empty().then_some(found));
            }
        }
    }

    /// Creates an object in a collection.
    pub fn create(&self, collection: &str, object: &Node) -> Result<Node> {
        self.request(
            Method::POST,
            &format!("{collection}?fieldManager=helm"),
            Some(("application/json", object)),
        )
    }

    /// Replaces an object; if it names a `resourceVersion`, only that version.
    pub fn replace(&self, path: &str, object: &Node) -> Result<Node> {
        self.request(Method::PUT, &format!("{path}?fieldManager=helm"), Some(("application/json", object)))
    }

    /// Applies a JSON merge patch.
    pub fn merge(&self, path: &str, patch: &Node) -> Result<Node> {
        self.request(
            Method::PATCH,
            &format!("{path}?fieldManager=helm"),
            Some(("application/merge-patch+json", patch)),
        )
    }

    /// A server-side apply as the field manager `helm`, in which unknown fields are errors.
    pub fn apply(&self, path: &str, object: &Node, force: bool, dry_run: bool) -> Result<Node> {
        let path = format!("{path}?{}&force={force}", strictly(dry_run));
        self.request(Method::PATCH, &path, Some(("application/apply-patch+yaml", object)))
    }

    /// Like [`Client::create`], with the checks of an apply.
    pub(crate) fn create_strictly(&self, collection: &str, object: &Node, dry_run: bool) -> Result<Node> {
        self.request(
            Method::POST,
            &format!("{collection}?{}", strictly(dry_run)),
            Some(("application/json", object)),
        )
    }

    /// Like [`Client::merge`], with the checks of an apply.
    pub(crate) fn merge_strictly(&self, path: &str, patch: &Node, dry_run: bool) -> Result<Node> {
        let path = format!("{path}?{}", strictly(dry_run));
        self.request(Method::PATCH, &path, Some(("application/merge-patch+json", patch)))
    }

    /// Deletes an object and, in the background, what it owns. With `uid`, only that very object.
    pub fn delete(&self, path: &str, uid: Option<&str>) -> Result<()> {
        self.delete_if(path, uid.map(|uid| ("uid", uid)), "Background")
    }

    /// Deletes an object, and leaves what it owns.
    pub(crate) fn delete_alone(&self, path: &str, uid: &str) -> Result<()> {
        self.delete_if(path, Some(("uid", uid)), "Orphan")
    }

    pub(crate) fn delete_version(&self, path: &str, version: &str) -> Result<()> {
        self.delete_if(path, Some(("resourceVersion", version)), "Background")
    }

    fn delete_if(&self, path: &str, precondition: Option<(&str, &str)>, propagation: &str) -> Result<()> {
        let mut options = Map::from_iter([("propagationPolicy", propagation)]);
        options.insert("preconditions", Map::from_iter(precondition));
        absent_is_none(self.request(Method::DELETE, path, Some(("application/json", &options.into()))))
            .map(drop)
    }

    /// Shows each event of a watch to `is_done`, until that says so, the server stops, or `is_over`.
    pub(crate) fn watch(
        &self,
        collection: &str,
        query: &str,
        is_over: impl Fn() -> bool,
        mut is_done: impl FnMut(&str, &Node) -> bool,
    ) -> Result<()> {
        let watching = async {
            let (path, token) = (format!("{collection}?watch=true&{query}"), self.credentials.token());
            let response = self.open(&Method::GET, &path, None, token.as_deref()).await?;
            let (head, mut body) = response.into_parts();
            let mut pending = Vec::new();
            while let Some(frame) = body.frame().await {
                pending
                    .extend(frame.map_err(|error| self.unreachable(&error))?.into_data().unwrap_or_default());
                while let Some(end) = pending.iter().position(|&byte| byte == b'\n') {
                    let line: Vec<u8> = pending.drain(..=end).collect();
                    let event = answer(head.status, String::from_utf8_lossy(&line).into_owned())?;
                    let event = json::parse_trusted(&event).unwrap_or_default();
                    if event
                        .str_in(&["type"])
                        .zip(event.get("object"))
                        .is_some_and(|(kind, object)| is_done(kind, object))
                    {
                        return Ok(());
                    }
                }
            }
            Ok(())
        };
        let over = async {
            while !is_over() {
                tokio::time::sleep(GLANCE).await;
            }
        };
        self.network.wait(async {
            tokio::select! {
                result = watching => result,
                () = over => Ok(()),
            }
        })
    }

    /// Forgets which kinds the server has, for a client that lives while others may install more.
    pub fn rediscover(&self) {
        *self.cache() = Default::default();
    }

    pub(crate) fn cache(&self) -> std::sync::MutexGuard<'_, crate::discovery::Cache> {
        self.discovered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn strictly(dry_run: bool) -> String {
    format!("fieldManager=helm&fieldValidation=Strict{}", if dry_run { "&dryRun=All" } else { "" })
}

fn absent_is_none(result: Result<Node>) -> Result<Option<Node>> {
    match result {
        Err(error) if error.status() == Some(404) => Ok(None),
        result => result.map(Some),
    }
}

/// Text as one segment of a path, or as a value in a query.
pub(crate) fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}
