//! Rules about services, ingresses and network policies.

use cuechart_data::{Code, Node};

use super::{below, integer, items, lacks, list, text};
use crate::check::Checker;
use crate::formats;

pub(super) fn service(spec: &Node, checker: &mut Checker<'_>) {
    let kind = if lacks(spec, "type") { "ClusterIP" } else { text(spec, "type") };
    let is_headless = text(spec, "clusterIP") == "None" || list(spec, "clusterIPs").contains(&"None".into());
    checker.unique(items(spec, "ports"), "name");
    if lacks(spec, "ports") && !is_headless && kind != "ExternalName" {
        checker.missing(&[], "`ports` is required");
    }
    for (steps, port) in items(spec, "ports").filter(|(_, port)| port.as_map().is_some()) {
        if list(spec, "ports").len() > 1 && lacks(port, "name") {
            checker.missing(&steps, "each of several ports needs a `name`");
        }
        if kind == "ClusterIP" && integer(port, "nodePort").is_some_and(|port| port != 0) {
            checker.conflict(&below(&steps, "nodePort"), "a Service of type ClusterIP has no node ports");
        }
    }
    match kind {
        "NodePort" | "LoadBalancer" if is_headless => {
            checker.conflict(&["clusterIP".into()], format!("a Service of type {kind} cannot be headless"))
        }
        "ExternalName" if lacks(spec, "externalName") => {
            checker.missing(&[], "a Service of this type needs `externalName`")
        }
        _ => {}
    }
    if matches!(kind, "ClusterIP" | "NodePort" | "ExternalName") {
        for key in ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"] {
            if !lacks(spec, key) {
                checker.conflict(&[key.into()], "only a Service of type LoadBalancer may have this");
            }
        }
    }
    if kind == "ClusterIP" && lacks(spec, "externalIPs") && !lacks(spec, "externalTrafficPolicy") {
        checker.conflict(
            &["externalTrafficPolicy".into()],
            "only a Service that is reachable from outside may have this",
        );
    }
}

pub(super) fn ingress(spec: &Node, checker: &mut Checker<'_>) {
    if lacks(spec, "rules") && lacks(spec, "defaultBackend") {
        checker.missing(&[], "`rules` or `defaultBackend` is required");
    }
}

pub(super) fn ingress_rule(rule: &Node, checker: &mut Checker<'_>) {
    if formats::ip(text(rule, "host")).is_some() {
        checker.report(&["host".into()], Code::InvalidName, "must be a host name, not an IP address");
    }
}

pub(super) fn ingress_path(entry: &Node, checker: &mut Checker<'_>) {
    let is_optional = text(entry, "pathType") == "ImplementationSpecific";
    match text(entry, "path") {
        _ if lacks(entry, "path") && matches!(text(entry, "pathType"), "Exact" | "Prefix") => {
            checker.missing(&[], "`path` is required")
        }
        "" => {}
        path if !path.starts_with('/') => {
            _ = checker.report(&["path".into()], Code::InvalidFormat, format!("{path:?} must start with `/`"))
        }
        path if !is_optional && ["//", "/./", "/../"].iter().any(|part| path.contains(part)) => {
            checker.report(
                &["path".into()],
                Code::InvalidFormat,
                format!("{path:?} may not hold `//`, `/./` or `/../`"),
            );
        }
        _ => {}
    }
}

pub(super) fn policy_port(entry: &Node, checker: &mut Checker<'_>) {
    if integer(entry, "endPort").is_some_and(|end| integer(entry, "port").is_none_or(|start| start > end)) {
        checker.conflict(&["endPort".into()], "this needs a numeric `port` that is not above it");
    }
}

pub(super) fn policy_peer(peer: &Node, checker: &mut Checker<'_>) {
    match (!lacks(peer, "ipBlock"), !lacks(peer, "podSelector") || !lacks(peer, "namespaceSelector")) {
        (true, true) => {
            checker.conflict(&["ipBlock".into()], "`ipBlock` cannot be set together with a selector")
        }
        (false, false) => checker.missing(&[], "one of ipBlock, namespaceSelector, podSelector is required"),
        _ => {}
    }
}
