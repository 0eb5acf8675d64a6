//! Waiting for objects, by watching them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cuechart_data::{Code, Diagnostic, Diagnostics, Node};

use crate::client::{GLANCE, escape};
use crate::ownership::uid;
use crate::readiness::{State, addressed, completion, pod_trouble, readiness};
use crate::session::Session;
use crate::target::Target;
use crate::{Client, Progress, crds, parallel};

/// A watch is begun anew this often, in case it has gone quiet without ending.
const LONGEST_WATCH: Duration = Duration::from_secs(20);

/// How long the server gets to tell what has already happened to an object.
const LONGEST_REPLAY: Duration = Duration::from_secs(5);

/// How many objects are watched at once at most.
const MOST_WATCHES: usize = 64;

/// What an object is waited for to be.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    Ready,
    /// As a Service, reachable through its load balancer.
    Addressed,
    /// Run to its end.
    Complete,
    /// As a CRD, established and listed by discovery.
    Served,
    /// No longer this object.
    Gone(&'a Node),
}

impl Goal<'_> {
    fn judge(self, target: &Target, live: Option<&Node>) -> State {
        let (group, kind) = (target.object.group(), target.object.kind());
        match (self, live) {
            (Goal::Gone(old), Some(live)) if uid(live) == uid(old) => {
                let finalizers = crate::nodes::items(live, &["metadata", "finalizers"]).iter();
                let finalizers: Vec<&str> = finalizers.filter_map(|name| name.as_str()).collect();
                State::Pending(match finalizers.is_empty() {
                    true => "it is still being deleted".into(),
                    false => format!("it is held by the finalizers {}", finalizers.join(", ")),
                })
            }
            (Goal::Gone(_), _) => State::Ready,
            (_, None) => State::Failed("it has been deleted".into()),
            (Goal::Addressed, Some(live)) => addressed(live),
            (Goal::Complete, Some(live)) => completion(group, kind, live),
            (Goal::Ready | Goal::Served, Some(live)) => readiness(group, kind, live),
        }
    }
}

/// How a watch ended.
enum Watched {
    /// With this state, which decides the wait.
    Settled(Node),
    Deleted,
    /// The server no longer knows what came after the version.
    Expired,
    /// It was refused, was cut short, or has lasted long enough.
    Undecided,
}

/// Several objects' wait, which the first failure ends.
struct Wait<'a> {
    session: &'a Session<'a>,
    deadline: Instant,
    has_failed: AtomicBool,
    /// Why each object that is not there yet is not.
    pending: Mutex<BTreeMap<String, String>>,
}

impl Session<'_> {
    /// Waits until each target has reached its goal, for as long as the time-out allows.
    pub fn wait_for(&self, goals: &[(&Target, Goal<'_>)]) -> Result<(), Diagnostics> {
        let deadline = Instant::now() + self.run.options.timeout.min(Duration::from_secs(u32::MAX.into()));
        let wait =
            Wait { session: self, deadline, has_failed: AtomicBool::new(false), pending: Mutex::default() };
        let results = parallel::map_on(MOST_WATCHES, goals, |&(target, goal)| {
            let result = wait.until(target, goal);
            wait.note(target, None);
            if result.as_ref().is_err_and(|error| error.code != Code::Timeout) {
                wait.has_failed.store(true, Ordering::Relaxed);
            }
            result
        });
        parallel::all(results).map(drop)
    }
}

impl Wait<'_> {
    fn note(&self, target: &Target, reason: Option<&str>) {
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = match reason {
            Some(reason) => pending.insert(target.object.to_string(), reason.into()),
            None => pending.remove(&target.object.to_string()),
        };
        if earlier.as_deref() != reason {
            let lines = pending.iter().map(|(object, reason)| format!("{object}: {reason}"));
            (self.session.run.progress)(Progress::Waiting(lines.collect()));
        }
    }

    fn is_over(&self) -> bool {
        Instant::now() >= self.deadline
            || self.has_failed.load(Ordering::Relaxed)
            || self.session.run.must_stop()
    }

    fn until(&self, target: &Target, goal: Goal<'_>) -> Result<(), Diagnostic> {
        let client = self.session.run.client;
        let (mut live, mut is_expired) = (target.read(client)?, false);
        let (code, message) = loop {
            self.session.run.check()?;
            let is_gone = |written: &&Node| live.as_ref().is_none_or(|live| uid(live) != uid(written));
            let state = match target.live.as_ref().filter(is_gone) {
                Some(written) if matches!(goal, Goal::Complete) => self.ending(target, written),
                _ => goal.judge(target, live.as_ref()),
            };
            match state {
                State::Ready if matches!(goal, Goal::Served) => return self.until_discovered(target),
                State::Ready => return Ok(()),
                State::Failed(reason) => {
                    break (Code::NotReady, format!("{} has failed: {reason}", target.object));
                }
                State::Pending(_) if self.has_failed.load(Ordering::Relaxed) => return Ok(()),
                State::Pending(reason) if self.is_over() => {
                    break (Code::Timeout, format!("timed out waiting for {}: {reason}", target.object));
                }
                State::Pending(reason) => {
                    self.note(target, Some(&reason));
                    // A version that has left the server's cache is refused every time. The present needs none.
                    let since = live.as_ref().filter(|_| !is_expired);
                    live = match self.watch(target, goal, since, LONGEST_WATCH) {
                        Watched::Settled(object) => Some(object),
                        Watched::Deleted => target.read(client)?,
                        ended => {
                            is_expired = matches!(ended, Watched::Expired);
                            std::thread::sleep(if self.is_over() { Duration::ZERO } else { GLANCE * 5 });
                            target.read(client)?
                        }
                    };
                }
            }
        };
        let mut found = Diagnostic::error(code, message);
        found.help = live.and_then(|live| clue(client, target, &live));
        Err(found)
    }

    /// How a Job or a Pod ended that is gone. It may be set to remove itself, and have done so between two
    /// looks. But it may also have been deleted before it ran, so only what the server saw counts.
    fn ending(&self, target: &Target, written: &Node) -> State {
        let last = match Goal::Complete.judge(target, Some(written)) {
            State::Pending(_) => self.watch(target, Goal::Complete, Some(written), LONGEST_REPLAY),
            state => return state,
        };
        match last {
            Watched::Settled(last) if uid(&last) == uid(written) => Goal::Complete.judge(target, Some(&last)),
            _ => State::Failed("it was deleted before it was seen to finish".into()),
        }
    }

    /// Follows the object, from the state `since` or else from now.
    fn watch(&self, target: &Target, goal: Goal<'_>, since: Option<&Node>, longest: Duration) -> Watched {
        let (client, start) = (self.session.run.client, Instant::now());
        let version = since.and_then(|live| live.str_in(&["metadata", "resourceVersion"])).unwrap_or("");
        let query = format!(
            "resourceVersion={version}&fieldSelector=metadata.name%3D{}",
            escape(target.object.name())
        );
        let mut watched = Watched::Undecided;
        let is_over = || self.is_over() || start.elapsed() > longest;
        let answer = client.watch(&target.collection(), &query, is_over, |event, object| {
            match (event, goal.judge(target, Some(object))) {
                ("ERROR", _) => watched = Watched::Expired,
                ("DELETED", State::Pending(_)) => watched = Watched::Deleted,
                ("ADDED" | "MODIFIED", State::Pending(reason)) => self.note(target, Some(&reason)),
                ("DELETED", _) if !matches!(goal, Goal::Complete) => watched = Watched::Deleted,
                ("ADDED" | "MODIFIED" | "DELETED", _) => watched = Watched::Settled(object.clone()),
                _ => {}
            }
            !matches!(watched, Watched::Undecided)
        });
        if answer.is_err_and(|error| error.status() == Some(410)) { Watched::Expired } else { watched }
    }

    /// Discovery trails a CRD's condition, and whatever comes next finds the kind through it.
    fn until_discovered(&self, target: &Target) -> Result<(), Diagnostic> {
        let client = self.session.run.client;
        for resource in crds::resources(target.live.as_ref().unwrap_or(&target.object.node)) {
            while client.resource(&resource.api_version, &resource.kind)?.is_none() {
                if self.is_over() {
                    self.session.run.check()?;
                    let message = format!(
                        "timed out waiting for {}: {} is not served",
                        target.object, resource.api_version
                    );
                    return Err(Diagnostic::error(Code::Timeout, message));
                }
                std::thread::sleep(GLANCE / 5);
                client.cache().resources.remove(&resource.api_version);
            }
        }
        Ok(())
    }
}

/// What the object's pods say and its latest warning.
fn clue(client: &Client, target: &Target, live: &Node) -> Option<String> {
    let collection = |plural: &str| format!("/api/v1/namespaces/{}/{plural}", escape(&target.namespace));
    let from_pods = || {
        let labels = live.get_in(&["spec", "selector", "matchLabels"])?.as_map()?.iter();
        let selector: Vec<String> =
            labels.map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or(""))).collect();
        let pods = client
            .list(&collection("pods"), &format!("labelSelector={}", escape(&selector.join(","))))
            .ok()?;
        pods.iter().find_map(|pod| {
            Some(format!("in the pod {}, {}", pod.str_in(&["metadata", "name"])?, pod_trouble(pod)?))
        })
    };
    let from_events = || {
        let query = format!(
            "fieldSelector={}",
            escape(&format!("type=Warning,involvedObject.uid={}", live.str_in(&["metadata", "uid"])?))
        );
        let events = client.list(&collection("events"), &query).ok()?;
        let latest = events.iter().max_by_key(|event| event.str_in(&["lastTimestamp"]))?;
        Some(format!("its latest warning: {}", latest.str_in(&["message"])?))
    };
    if target.namespace.is_empty() {
        return None;
    }
    let clues: Vec<String> = from_pods().into_iter().chain(from_events()).collect();
    (!clues.is_empty()).then(|| clues.join("; "))
}
