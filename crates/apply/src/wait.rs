//! Waiting for objects, by watching them.

use std::time::{Duration, Instant};

use cuechart_data::{Diagnostic, Node};

use crate::Client;
use crate::client::escape;
use crate::readiness::{State, pod_trouble};
use crate::target::Target;

/// A watch is begun anew this often, in case it has gone quiet without ending.
const LONGEST_WATCH: Duration = Duration::from_secs(20);

/// Waits until `judge`, given a group, a kind and the object, finds it ready.
pub(crate) fn until_ready(
    client: &Client,
    target: &Target,
    deadline: Instant,
    judge: fn(&str, &str, &Node) -> State,
) -> Result<(), Diagnostic> {
    until(client, target, deadline, |live| match live {
        Some(live) => judge(target.object.group(), target.object.kind(), live),
        None => State::Failed("it has been deleted".into()),
    })
}

/// Waits until `old` no longer exists.
pub(crate) fn until_gone(
    client: &Client,
    target: &Target,
    old: &Node,
    deadline: Instant,
) -> Result<(), Diagnostic> {
    until(client, target, deadline, |live| match live {
        Some(live) if live.get_in(&["metadata", "uid"]) == old.get_in(&["metadata", "uid"]) => {
            State::Pending("it is still being deleted".into())
        }
        _ => State::Ready,
    })
}

fn until(
    client: &Client,
    target: &Target,
    deadline: Instant,
    judge: impl Fn(Option<&Node>) -> State,
) -> Result<(), Diagnostic> {
    let mut live = target.read(client)?;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let (code, message) = match judge(live.as_ref()) {
            State::Ready => return Ok(()),
            State::Failed(reason) => ("not-ready", format!("{} has failed: {reason}", target.object)),
            State::Pending(reason) if left.is_zero() => {
                ("timeout", format!("timed out waiting for {}: {reason}", target.object))
            }
            State::Pending(_) => {
                let version = live
                    .as_ref()
                    .and_then(|live| live.str_in(&["metadata", "resourceVersion"]))
                    .unwrap_or("");
                let query = format!(
                    "resourceVersion={version}&fieldSelector=metadata.name%3D{}",
                    escape(target.object.name())
                );
                let mut is_settled = false;
                // A watch that is refused or cut short falls back on asking again.
                let _ = client.watch(
                    &target.resource.collection(&target.namespace),
                    &query,
                    left.min(LONGEST_WATCH),
                    |event, object| {
                        if matches!(event, "ADDED" | "MODIFIED" | "DELETED") {
                            live = Some(object.clone());
                            is_settled = !matches!(judge(live.as_ref()), State::Pending(_));
                        }
                        is_settled || matches!(event, "DELETED" | "ERROR")
                    },
                );
                if !is_settled {
                    std::thread::sleep(Duration::from_millis(100));
                    live = target.read(client)?;
                }
                continue;
            }
        };
        let mut found = Diagnostic::error(code, message);
        found.help = live.and_then(|live| clue(client, target, &live));
        return Err(found);
    }
}

/// What the object's pods say or, failing that, its latest warning.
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
    (!target.namespace.is_empty()).then(|| from_pods().or_else(from_events))?
}
