//! A release's lock: a Lease that its holder keeps renewing, so that a dead holder's expires.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use cuechart_data::{Code, Diagnostic, Node};

use crate::client::escape;
use crate::nodes::set;
use crate::{Client, Progress};

const LIFETIME: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);

/// How long after a renewal the lock is relied on. The rest of its lifetime is for requests on their way.
const TRUSTED: Duration = Duration::from_secs(4);

/// A moment by two clocks: the first stands still while the machine sleeps, and the second can be set back.
#[derive(Clone, Copy)]
struct Moment(Instant, SystemTime);

impl Moment {
    fn now() -> Moment {
        Moment(Instant::now(), SystemTime::now())
    }

    fn is_within(self, age: Duration) -> bool {
        self.0.elapsed() < age && self.1.elapsed().is_ok_and(|elapsed| elapsed < age)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A held lock. Dropping it frees it.
pub(crate) struct Lock<'c> {
    client: &'c Client,
    path: String,
    /// The Lease as last written. Whoever renews it holds this meanwhile.
    lease: Mutex<Node>,
    /// When the last renewal that succeeded was sent.
    renewed: Mutex<Moment>,
    is_lost: AtomicBool,
    /// If its last holder died with it, when that one took it, by its own clock.
    pub abandoned_since: Option<jiff::Timestamp>,
}

fn stamp(lease: &mut Node, field: &str) {
    set(lease, &["spec", field], format!("{:.6}", jiff::Timestamp::now()));
}

fn holder(lease: &Node) -> &str {
    lease.str_in(&["spec", "holderIdentity"]).unwrap_or("")
}

impl<'c> Lock<'c> {
    /// Takes the lock, waiting only to see whether its holder is alive. `None` if the user has no
    /// rights on Leases.
    pub fn take(
        client: &'c Client,
        namespace: &str,
        release: &str,
        progress: &dyn Fn(Progress),
    ) -> Result<Option<Lock<'c>>, Diagnostic> {
        let collection = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", escape(namespace));
        let name = format!("cuechart.{release}");
        let path = format!("{collection}/{}", escape(&name));
        let identity = format!("cuechart-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
        // Clocks differ between machines, so a Lease expires by being seen not to change.
        let mut watched: Option<(Node, Instant)> = None;
        loop {
            client.check_interrupt()?;
            let found = match client.get(&path) {
                Err(error) if error.status() == Some(403) => return Ok(None),
                found => found?,
            };
            let mut lease = found.clone().unwrap_or_default();
            match (&watched, holder(&lease)) {
                (_, holder) if holder.is_empty() || holder == identity => {}
                (None, _) => {
                    progress(Progress::Step("waiting to see whether the holder of the lock is alive".into()));
                    watched = Some((lease, Instant::now()));
                    continue;
                }
                (Some((seen, _)), holder) if *seen != lease => {
                    let message = format!("the release {release} is being changed by {holder}");
                    return Err(Diagnostic::error(Code::ReleaseBusy, message)
                        .with_help("try again when that has finished"));
                }
                (Some((_, since)), _) if since.elapsed() < LIFETIME => {
                    std::thread::sleep(Duration::from_millis(250));
                    continue;
                }
                _ => {}
            }
            let since = lease
                .str_in(&["spec", "acquireTime"])
                .filter(|_| watched.is_some() && !holder(&lease).is_empty());
            let abandoned_since = since.and_then(|time| time.parse().ok());
            if abandoned_since.is_none() {
                stamp(&mut lease, "acquireTime");
            }
            set(&mut lease, &["metadata", "name"], name.as_str());
            set(&mut lease, &["spec", "holderIdentity"], identity.as_str());
            set(&mut lease, &["spec", "leaseDurationSeconds"], LIFETIME.as_secs() as i64);
            stamp(&mut lease, "renewTime");
            let renewed = Mutex::new(Moment::now());
            match if found.is_some() {
                client.replace(&path, &lease)
            } else {
                client.create(&collection, &lease)
            } {
                Ok(lease) => {
                    let (lease, is_lost) = (Mutex::new(lease), AtomicBool::new(false));
                    return Ok(Some(Lock { client, path, lease, renewed, is_lost, abandoned_since }));
                }
                Err(error) if error.status() == Some(403) => return Ok(None),
                Err(error) if error.status() == Some(409) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Renews it until the other end of `stop` is dropped.
    pub fn keep(&self, stop: Receiver<()>) {
        while stop.recv_timeout(RENEW_EVERY) == Err(RecvTimeoutError::Timeout) && !self.is_lost() {
            // If this keeps failing, the next write finds the lock too old to rely on.
            let _ = self.renew(Duration::ZERO);
        }
    }

    /// Whether it is known to be someone else's.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Fails unless the lock is still ours. After a pause or an outage, that takes asking the server.
    pub fn confirm(&self) -> Result<(), Diagnostic> {
        let is_recent = locked(&self.renewed).is_within(TRUSTED);
        if is_recent && !self.is_lost() { Ok(()) } else { self.renew(TRUSTED) }
    }

    /// Renews it, unless that was done within `age`. Fails if it cannot be.
    pub fn renew(&self, age: Duration) -> Result<(), Diagnostic> {
        let mut lease = locked(&self.lease);
        while !self.is_lost() {
            if locked(&self.renewed).is_within(age) {
                return Ok(());
            }
            let sent = Moment::now();
            stamp(&mut lease, "renewTime");
            match self.client.replace(&self.path, &lease) {
                Ok(renewed) => {
                    (*lease, *locked(&self.renewed)) = (renewed, sent);
                    if sent.is_within(TRUSTED) {
                        return Ok(());
                    }
                }
                Err(error) if matches!(error.status(), Some(404 | 409)) => {
                    match self.client.get(&self.path)? {
                        Some(found)
                            if holder(&found) == holder(&lease)
                                && found.get("metadata") != lease.get("metadata") =>
                        {
                            *lease = found
                        }
                        _ => self.is_lost.store(true, Ordering::Relaxed),
                    }
                }
                Err(error) => {
                    return Err(Diagnostic::error(
                        Code::ReleaseBusy,
                        format!("cannot renew the release's lock: {error}"),
                    ));
                }
            }
        }
        Err(Diagnostic::error(Code::ReleaseBusy, "another run has taken the release over"))
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        if self.is_lost() {
            return;
        }
        let mut lease = locked(&self.lease).clone();
        // If neither works, the Lease expires by itself.
        let version = lease.str_in(&["metadata", "resourceVersion"]).unwrap_or("");
        if self.client.delete_version(&self.path, version).is_err_and(|error| error.status() == Some(403)) {
            set(&mut lease, &["spec", "holderIdentity"], "");
            let _ = self.client.replace(&self.path, &lease);
        }
    }
}
