//! Whether an object has become what it asks to be, judged by its status.

use cuechart_data::Node;

use crate::ownership::is_being_deleted;

/// How far an object has come.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum State {
    Ready,
    /// Not yet, for this reason.
    Pending(String),
    /// It never will be, for this reason.
    Failed(String),
}

fn number(object: &Node, keys: &[&str]) -> Option<i64> {
    object.get_in(keys)?.as_i64()
}

/// A condition's status, and its reason and message.
fn condition<'n>(object: &'n Node, kind: &str) -> Option<(&'n str, String)> {
    let found = object
        .get_in(&["status", "conditions"])?
        .as_list()?
        .iter()
        .find(|entry| entry.str_in(&["type"]) == Some(kind))?;
    let words: Vec<&str> = ["reason", "message"].iter().filter_map(|key| found.str_in(&[key])).collect();
    Some((found.str_in(&["status"])?, words.join(": ")))
}

fn when_true(object: &Node, kind: &str) -> Option<String> {
    condition(object, kind).filter(|(status, _)| *status == "True").map(|(_, reason)| reason)
}

fn unless(is_ready: bool, reason: impl Into<String>) -> State {
    if is_ready { State::Ready } else { State::Pending(reason.into()) }
}

/// The first of these counts that falls short of `wanted`.
fn counts(object: &Node, wanted: i64, fields: &[(&str, &str)]) -> State {
    let short = fields
        .iter()
        .map(|&(field, word)| (number(object, &["status", field]).unwrap_or(0), word))
        .find(|&(count, _)| count < wanted);
    short.map_or(State::Ready, |(count, word)| State::Pending(format!("{count} of {wanted} pods are {word}")))
}

/// For `--wait`. A Job is ready as soon as it exists; see [`completion`].
pub(crate) fn readiness(group: &str, kind: &str, object: &Node) -> State {
    if is_being_deleted(object) {
        return State::Failed("it is being deleted".into());
    }
    let observed = number(object, &["status", "observedGeneration"]);
    let is_behind = observed.unwrap_or(0) < number(object, &["metadata", "generation"]).unwrap_or(0);
    if is_behind
        && ((observed.is_some() && kind != "Pod") || (group == "apps" && kind != "ControllerRevision"))
    {
        return State::Pending("its controller has not seen the change yet".into());
    }
    let wanted = number(object, &["spec", "replicas"]).unwrap_or(1);
    let is_manual = object.str_in(&["spec", "updateStrategy", "type"]) == Some("OnDelete");
    match (group, kind) {
        ("apps", "Deployment") => deployment(object, wanted),
        ("apps", "StatefulSet") => {
            let partition =
                number(object, &["spec", "updateStrategy", "rollingUpdate", "partition"]).unwrap_or(0);
            match counts(
                object,
                if is_manual { 0 } else { wanted - partition },
                &[("updatedReplicas", "updated")],
            ) {
                State::Ready => counts(object, wanted, &[("readyReplicas", "ready")]),
                pending => pending,
            }
        }
        ("apps", "DaemonSet") => {
            let fields = [("updatedNumberScheduled", "updated"), ("numberAvailable", "available")];
            counts(
                object,
                number(object, &["status", "desiredNumberScheduled"]).unwrap_or(0),
                &fields[usize::from(is_manual)..],
            )
        }
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            counts(object, wanted, &[("availableReplicas", "available")])
        }
        ("", "Pod") if when_true(object, "Ready").is_some() => State::Ready,
        ("", "Pod") => completion(group, kind, object),
        ("", "PersistentVolumeClaim") => {
            unless(object.str_in(&["status", "phase"]) == Some("Bound"), "it is not bound to a volume")
        }
        // As in Helm 4, a load balancer is not waited for: many clusters never provide one.
        ("", "Service") => State::Ready,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => match condition(object, "NamesAccepted") {
            Some(("False", reason)) => State::Failed(reason),
            _ => unless(when_true(object, "Established").is_some(), "it is not established"),
        },
        _ => match (when_true(object, "Stalled"), condition(object, "Ready")) {
            (Some(reason), _) => State::Failed(reason),
            (None, Some((status, reason))) => unless(status == "True", format!("it is not ready: {reason}")),
            (None, None) => when_true(object, "Reconciling").map_or(State::Ready, State::Pending),
        },
    }
}

fn deployment(object: &Node, wanted: i64) -> State {
    let old = number(object, &["status", "replicas"]).unwrap_or(0) - wanted;
    match (
        condition(object, "Progressing"),
        counts(object, wanted, &[("updatedReplicas", "updated"), ("availableReplicas", "available")]),
    ) {
        _ if object.get_in(&["spec", "paused"]).is_some_and(|flag| flag.as_bool() == Some(true)) => {
            State::Ready
        }
        (_, State::Ready) if old <= 0 => State::Ready,
        (Some((_, reason)), _) if reason.starts_with("ProgressDeadlineExceeded") => State::Failed(reason),
        (_, State::Ready) => State::Pending(format!("{old} old pods have not been replaced")),
        (_, pending) => when_true(object, "ReplicaFailure").map_or(pending, State::Pending),
    }
}

/// For `--wait=legacy`, under which a load balancer must have an address, as in Helm 3.
pub(crate) fn addressed(service: &Node) -> State {
    let has_any = |keys: &[&str]| !crate::nodes::items(service, keys).is_empty();
    let has_address = has_any(&["status", "loadBalancer", "ingress"]) || has_any(&["spec", "externalIPs"]);
    match readiness("", "Service", service) {
        State::Ready => unless(
            has_address || service.str_in(&["spec", "type"]) != Some("LoadBalancer"),
            "its load balancer has no address",
        ),
        other => other,
    }
}

/// For hooks: a Job or a Pod must run to its end, and anything else need only exist.
pub(crate) fn completion(group: &str, kind: &str, object: &Node) -> State {
    let state = match (group, kind) {
        ("batch", "Job") => when_true(object, "Failed").map_or_else(
            || unless(when_true(object, "Complete").is_some(), "it has not completed"),
            State::Failed,
        ),
        ("", "Pod") => match object.str_in(&["status", "phase"]) {
            Some("Succeeded") => State::Ready,
            Some("Failed") => State::Failed(pod_trouble(object).unwrap_or("it has failed".into())),
            phase => State::Pending(
                pod_trouble(object).unwrap_or(format!("it is {}", phase.unwrap_or("new").to_lowercase())),
            ),
        },
        ("apiextensions.k8s.io", _) => readiness(group, kind, object),
        _ => State::Ready,
    };
    match state {
        State::Pending(_) if is_being_deleted(object) => {
            State::Failed("it is being deleted before it has finished".into())
        }
        state => state,
    }
}

/// Why a pod is not running, if it says.
pub(crate) fn pod_trouble(pod: &Node) -> Option<String> {
    let statuses = ["initContainerStatuses", "containerStatuses"]
        .into_iter()
        .filter_map(|key| pod.get_in(&["status", key])?.as_list());
    let of_container = statuses.flatten().find_map(|status| {
        let exit = number(status, &["state", "terminated", "exitCode"]).filter(|&code| code != 0);
        let state = status.str_in(&["state", "waiting", "reason"]).map(|reason| format!("is in {reason}"));
        Some(format!(
            "the container {} {}",
            status.str_in(&["name"])?,
            state.or(exit.map(|code| format!("exited with {code}")))?
        ))
    });
    of_container.or_else(|| {
        condition(pod, "PodScheduled").filter(|(status, _)| *status == "False").map(|(_, reason)| reason)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(kind: &str, rest: &str) -> State {
        readiness(
            "apps",
            kind,
            &cuechart_data::yaml::parse_text(&format!("{{metadata: {{generation: 2}}, {rest}}}")).unwrap(),
        )
    }

    #[test]
    fn what_is_being_deleted_will_never_be_ready() {
        let object = |status: &str| {
            cuechart_data::yaml::parse_text(&format!(
                "{{metadata: {{deletionTimestamp: now}}, status: {{{status}}}}}"
            ))
            .unwrap()
        };
        assert!(matches!(readiness("", "Service", &object("")), State::Failed(_)));
        assert!(matches!(completion("batch", "Job", &object("")), State::Failed(_)));
        assert_eq!(
            completion("batch", "Job", &object("conditions: [{type: Complete, status: 'True'}]")),
            State::Ready
        );
    }

    #[test]
    fn a_rollout_is_not_ready_while_old_pods_serve() {
        let pending = |reason: &str| State::Pending(reason.into());
        let status =
            "status: {observedGeneration: 2, updatedReplicas: 1, availableReplicas: 1, readyReplicas: 2";
        assert_eq!(state("Deployment", &format!("{status}, replicas: 1}}")), State::Ready);
        assert_eq!(
            state("Deployment", &format!("{status}, replicas: 2}}")),
            pending("1 old pods have not been replaced")
        );
        assert_eq!(
            state("Deployment", "status: {observedGeneration: 1}"),
            pending("its controller has not seen the change yet")
        );
        assert_eq!(
            state("StatefulSet", &format!("spec: {{replicas: 2}}, {status}}}")),
            pending("1 of 2 pods are updated")
        );
        assert_eq!(
            state(
                "StatefulSet",
                &format!("spec: {{replicas: 2, updateStrategy: {{type: OnDelete}}}}, {status}}}")
            ),
            State::Ready
        );
    }
}
