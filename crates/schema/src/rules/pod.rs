//! Rules about pods and their containers.

use cuechart_data::{Code, Node, Step, json, nearest};

use super::{below, entries, integer, is_true, items, lacks, list, text};
use crate::check::Checker;
use crate::quantity::Quantity;

pub(super) fn spec(pod: &Node, checker: &mut Checker<'_>) {
    let containers = || items(pod, "containers").chain(items(pod, "initContainers"));
    checker.unique(containers(), "name");
    let claims = checker.root.get("spec").map_or(&[][..], |spec| list(spec, "volumeClaimTemplates"));
    let volumes: Vec<&str> = (list(pod, "volumes").iter().map(|volume| text(volume, "name")))
        .chain(claims.iter().filter_map(|claim| claim.str_in(&["metadata", "name"])))
        .collect();
    // Volumes of the wrong shape have been reported, and say nothing about the mounts.
    let volumes_are_known = lacks(pod, "volumes") || (!volumes.is_empty() && !volumes.contains(&""));
    for (steps, container) in containers() {
        for (inner, mount) in items(container, "volumeMounts").chain(items(container, "volumeDevices")) {
            let name = text(mount, "name");
            if volumes_are_known && !name.is_empty() && !volumes.contains(&name) {
                let steps = below(&[&steps[..], &inner].concat(), "name");
                let finding = checker.report(
                    &steps,
                    Code::MissingVolume,
                    format!("the pod has no volume called {name:?}"),
                );
                finding.help =
                    nearest(name, volumes.iter().copied()).map(|near| format!("did you mean `{near}`?"));
            }
        }
        for (inner, port) in items(container, "ports").filter(|_| is_true(pod, "hostNetwork")) {
            if integer(port, "hostPort")
                .is_some_and(|host| host != 0 && Some(host) != integer(port, "containerPort"))
            {
                let steps = below(&[&steps[..], &inner].concat(), "hostPort");
                checker.conflict(&steps, "on the host's network, this must equal `containerPort`");
            }
        }
    }
    for (steps, container) in
        items(pod, "initContainers").filter(|(_, container)| lacks(container, "restartPolicy"))
    {
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            if !lacks(container, key) {
                checker.conflict(
                    &below(&steps, key),
                    "an init container may only have this with `restartPolicy: Always`",
                );
            }
        }
    }
    let grace = integer(pod, "terminationGracePeriodSeconds").unwrap_or(30);
    for (steps, _) in containers() {
        let steps = [&steps[..], &["lifecycle", "preStop", "sleep", "seconds"].map(Step::from)].concat();
        if pod.at(&steps).and_then(|seconds| seconds.as_i64()).is_some_and(|seconds| seconds > grace) {
            checker
                .conflict(&steps, format!("this is longer than `terminationGracePeriodSeconds` ({grace})"));
        }
    }
    if text(pod, "dnsPolicy") == "None"
        && pod.get("dnsConfig").is_none_or(|config| lacks(config, "nameservers"))
    {
        checker.conflict(&["dnsPolicy".into()], "the policy None needs `dnsConfig.nameservers`");
    }
    if is_true(pod, "hostPID") && is_true(pod, "shareProcessNamespace") {
        checker.conflict(&["shareProcessNamespace".into()], "this cannot be set together with `hostPID`");
    }
}

pub(super) fn container(container: &Node, checker: &mut Checker<'_>) {
    checker.unique(items(container, "ports"), "name");
    for key in ["livenessProbe", "startupProbe"] {
        if container
            .get(key)
            .and_then(|probe| integer(probe, "successThreshold"))
            .is_some_and(|count| count > 1)
        {
            checker.report(
                &[key.into(), "successThreshold".into()],
                Code::OutOfRange,
                "must be 1 in this probe",
            );
        }
    }
    let steps = ["readinessProbe".into(), "terminationGracePeriodSeconds".into()];
    if container.at(&steps).is_some_and(|seconds| !seconds.is_null()) {
        checker.conflict(&steps, "a readiness probe may not have this");
    }
    let is_privileged =
        container.get("securityContext").is_some_and(|context| is_true(context, "privileged"));
    for (steps, mount) in items(container, "volumeMounts") {
        if text(mount, "mountPropagation") == "Bidirectional" && !is_privileged {
            checker.conflict(
                &below(&steps, "mountPropagation"),
                "only a privileged container may use Bidirectional",
            );
        }
    }
}

pub(super) fn variable(variable: &Node, checker: &mut Checker<'_>) {
    if !lacks(variable, "value") && !lacks(variable, "valueFrom") {
        checker.conflict(&["valueFrom".into()], "`valueFrom` cannot be set together with `value`");
    }
}

pub(super) fn field_selector(selector: &Node, checker: &mut Checker<'_>) {
    const FIELDS: [&str; 12] = [
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "metadata.labels",
        "metadata.annotations",
        "spec.nodeName",
        "spec.host",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    let path = text(selector, "fieldPath");
    let field = path.split_once("['").map_or(path, |(field, _)| field);
    if !path.is_empty() && !FIELDS.contains(&field) {
        let finding = checker.report(
            &["fieldPath".into()],
            Code::InvalidChoice,
            format!("a pod cannot read its own {path:?}"),
        );
        finding.help = nearest(field, FIELDS).map(|near| format!("did you mean `{near}`?"));
    }
}

pub(super) fn resources(resources: &Node, checker: &mut Checker<'_>) {
    const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
    for section in ["limits", "requests"] {
        for (name, _) in entries(resources, &[section]) {
            if !name.contains('/') && !name.starts_with("hugepages-") && !STANDARD.contains(&name) {
                let message = format!("{name:?} is not a resource of containers");
                let finding = checker.report(&[section.into(), name.into()], Code::UnknownField, message);
                finding.help = nearest(name, STANDARD).map(|near| format!("did you mean `{near}`?"));
                finding.is_about_key = true;
            }
        }
    }
    for (name, request) in entries(resources, &["requests"]) {
        let Some(limit) = resources.get_in(&["limits", name]) else { continue };
        if limit.is_null() && Quantity::of(request).is_some_and(|request| request.0 > 0.0) {
            let finding = checker.report(
                &["limits".into(), name.into()],
                Code::RequestAboveLimit,
                "a null limit counts as 0, which is below the request",
            );
            finding.help("leave the limit out instead");
        }
        if Quantity::of(request)
            .zip(Quantity::of(limit))
            .is_some_and(|(request, limit)| request.exceeds(limit))
        {
            let message = format!(
                "the request {} is above the limit {}",
                json::to_string(request),
                json::to_string(limit)
            );
            checker.report(&["requests".into(), Step::from(name)], Code::RequestAboveLimit, message);
        }
    }
}

pub(super) fn security_context(context: &Node, checker: &mut Checker<'_>) {
    let forbids_escalation =
        context.get("allowPrivilegeEscalation").is_some_and(|flag| flag.as_bool() == Some(false));
    if forbids_escalation && is_true(context, "privileged") {
        checker.conflict(
            &["privileged".into()],
            "this cannot be true while `allowPrivilegeEscalation` is false",
        );
    }
}

pub(super) fn profile(profile: &Node, checker: &mut Checker<'_>) {
    match (text(profile, "type"), profile.get("localhostProfile").is_some_and(|name| !name.is_null())) {
        ("Localhost", false) => checker.missing(&[], "the type Localhost needs `localhostProfile`"),
        ("RuntimeDefault" | "Unconfined", true) => {
            checker.conflict(&["localhostProfile".into()], "only the type Localhost may have this")
        }
        _ => {}
    }
}

pub(super) fn toleration(toleration: &Node, checker: &mut Checker<'_>) {
    match text(toleration, "operator") {
        "Exists" if !lacks(toleration, "value") => {
            checker.conflict(&["value".into()], "the operator Exists takes no value")
        }
        "" | "Equal" if lacks(toleration, "key") => {
            checker.missing(&[], "a toleration needs a `key`, or the operator Exists")
        }
        _ => {}
    }
    if !lacks(toleration, "tolerationSeconds") && text(toleration, "effect") != "NoExecute" {
        checker.conflict(&["tolerationSeconds".into()], "only the effect NoExecute may have this");
    }
}
