//! The API server's rules that involve more than one field. Those about a single field are data, in
//! `schemas/constraints.yaml`.

mod network;
mod pod;
mod workload;

use cuechart_data::{Code, Node, Step};

use crate::check::{Checker, is_set};
use crate::formats;

/// The most that a ConfigMap or a Secret may hold.
const MOST_DATA_BYTES: usize = 1 << 20;

/// The most that an object's annotations may hold.
const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// Applies the rules of the definition `name` to `node`, which is a map.
pub(crate) fn apply(name: &str, node: &Node, checker: &mut Checker<'_>) {
    let rule = match name {
        "meta.v1.ObjectMeta" => annotations,
        "meta.v1.LabelSelectorRequirement" | "core.v1.NodeSelectorRequirement" => requirement,
        "core.v1.ConfigMap" => config_map,
        "core.v1.Secret" => secret,
        "core.v1.PodSpec" => pod::spec,
        "core.v1.Container" => pod::container,
        "core.v1.EnvVar" => pod::variable,
        "core.v1.ObjectFieldSelector" => pod::field_selector,
        "core.v1.ResourceRequirements" => pod::resources,
        "core.v1.SecurityContext" => pod::security_context,
        "core.v1.SeccompProfile" | "core.v1.AppArmorProfile" => pod::profile,
        "core.v1.Toleration" => pod::toleration,
        "core.v1.PersistentVolumeClaim" => workload::claim,
        "core.v1.ServiceSpec" => network::service,
        "networking.v1.IngressSpec" => network::ingress,
        "networking.v1.IngressRule" => network::ingress_rule,
        "networking.v1.HTTPIngressPath" => network::ingress_path,
        "networking.v1.NetworkPolicyPort" => network::policy_port,
        "networking.v1.NetworkPolicyPeer" => network::policy_peer,
        "apps.v1.DeploymentSpec"
        | "apps.v1.DaemonSetSpec"
        | "apps.v1.ReplicaSetSpec"
        | "apps.v1.StatefulSetSpec" => workload::controller,
        "apps.v1.DeploymentStrategy" | "apps.v1.StatefulSetUpdateStrategy" => workload::strategy,
        "apps.v1.RollingUpdateDeployment" => workload::rolling_update,
        "apps.v1.RollingUpdateDaemonSet" => workload::rolling_daemons,
        "batch.v1.JobSpec" => workload::job,
        "autoscaling.v1.HorizontalPodAutoscalerSpec" | "autoscaling.v2.HorizontalPodAutoscalerSpec" => {
            workload::autoscaler
        }
        "autoscaling.v2.MetricSpec" => workload::metric,
        "policy.v1.PodDisruptionBudgetSpec" => workload::disruption_budget,
        "rbac.v1.PolicyRule" => policy_rule,
        "rbac.v1.RoleBinding" | "rbac.v1.ClusterRoleBinding" => binding,
        "apiextensions.v1.CustomResourceDefinition" => definition,
        _ => return,
    };
    rule(node, checker);
}

fn text<'n>(node: &'n Node, key: &str) -> &'n str {
    node.str_in(&[key]).unwrap_or("")
}

fn integer(node: &Node, key: &str) -> Option<i64> {
    node.get(key)?.as_i64()
}

fn is_true(node: &Node, key: &str) -> bool {
    node.get(key).is_some_and(|flag| flag.as_bool() == Some(true))
}

fn list<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).and_then(|items| items.as_list()).unwrap_or_default()
}

/// The items of the list under `key`, each with the steps to it.
fn items<'n>(node: &'n Node, key: &'static str) -> impl Iterator<Item = ([Step; 2], &'n Node)> {
    list(node, key).iter().enumerate().map(move |(index, item)| ([key.into(), Step::Index(index)], item))
}

fn entries<'n>(node: &'n Node, keys: &[&str]) -> impl Iterator<Item = (&'n str, &'n Node)> + use<'n> {
    node.get_in(keys)
        .and_then(|map| map.as_map())
        .into_iter()
        .flat_map(|map| map.iter())
        .map(|(key, node)| (key.as_str(), node))
}

fn below(steps: &[Step], key: &str) -> Vec<Step> {
    [steps, &[key.into()]].concat()
}

/// Whether `key` is absent or an empty list. A value of the wrong type has been reported already.
fn lacks(node: &Node, key: &str) -> bool {
    !is_set(node.get(key)) || node.get(key).and_then(|items| items.as_list()).is_some_and(<[Node]>::is_empty)
}

impl Checker<'_> {
    fn missing(&mut self, steps: &[Step], message: impl Into<String>) {
        self.report(steps, Code::MissingField, message);
    }

    fn conflict(&mut self, steps: &[Step], message: impl Into<String>) {
        self.report(steps, Code::ConflictingFields, message);
    }

    fn kind(&self) -> &str {
        text(self.root, "kind")
    }

    /// Reports each item of a list whose text under `key` an earlier item has too.
    fn unique<'n>(&mut self, items: impl Iterator<Item = ([Step; 2], &'n Node)>, key: &str) {
        let mut seen = std::collections::HashSet::new();
        for (steps, item) in items {
            if !text(item, key).is_empty() && !seen.insert(text(item, key)) {
                self.report(
                    &steps,
                    Code::RepeatedItem,
                    format!("an earlier item also has {key} {:?}", text(item, key)),
                );
            }
        }
    }
}

/// Every object needs a name, whose form depends on its kind.
pub(crate) fn object_name(checker: &mut Checker<'_>) {
    let object = checker.root;
    let steps = ["metadata".into(), "name".into()];
    let Some(name) = object.at(&steps).filter(|&name| is_set(Some(name))) else {
        if !is_set(object.get_in(&["metadata", "generateName"])) {
            checker.missing(
                &steps[..usize::from(object.get("metadata").is_some())],
                "`metadata.name` is required",
            );
        }
        return;
    };
    let Some(name) = name.as_str() else { return };
    let (format, longest) = match (text(object, "apiVersion"), text(object, "kind")) {
        ("v1", "Service") if checker.schemas.api.minor < crate::api::RELAXED_SERVICE_NAMES => {
            ("dns-1035-label", 63)
        }
        ("v1", "Service" | "Namespace") | ("apps/v1", "StatefulSet") => ("dns-label", 63),
        ("batch/v1", "CronJob") => ("dns-subdomain", 52),
        ("batch/v1", "Job") => ("dns-subdomain", 63),
        (
            "rbac.authorization.k8s.io/v1"
            | "certificates.k8s.io/v1"
            | "apiregistration.k8s.io/v1"
            | "policy/v1",
            _,
        )
        | (_, "Event" | "IPAddress" | "CSIDriver") => ("path-segment", usize::MAX),
        _ => ("dns-subdomain", 253),
    };
    if let Some((code, problem)) = formats::problem(format, name) {
        checker.report(&steps, code, format!("{name:?} {problem}"));
    } else if name.len() > longest {
        checker.report(
            &steps,
            Code::InvalidName,
            format!("the name of a {} may have at most {longest} characters", checker.kind()),
        );
    }
}

fn bytes_under(node: &Node, key: &str) -> usize {
    entries(node, &[key]).map(|(_, value)| value.as_str().map_or(0, str::len)).sum()
}

fn annotations(metadata: &Node, checker: &mut Checker<'_>) {
    if bytes_under(metadata, "annotations") > MOST_ANNOTATION_BYTES {
        checker.report(&["annotations".into()], Code::OutOfRange, "annotations may hold at most 256 KiB");
    }
}

fn requirement(node: &Node, checker: &mut Checker<'_>) {
    match (text(node, "operator"), list(node, "values").len()) {
        (operator @ ("In" | "NotIn"), _) if lacks(node, "values") => {
            checker.missing(&[], format!("the operator {operator} needs `values`"))
        }
        (operator @ ("Exists" | "DoesNotExist"), 1..) => {
            checker.conflict(&["values".into()], format!("the operator {operator} takes no values"))
        }
        (operator @ ("Gt" | "Lt"), 0 | 2..) => {
            checker.conflict(&["operator".into()], format!("the operator {operator} takes one value"))
        }
        _ => {}
    }
}

fn config_map(node: &Node, checker: &mut Checker<'_>) {
    for (key, _) in entries(node, &["binaryData"]).filter(|(key, _)| node.get_in(&["data", key]).is_some()) {
        checker.conflict(&["binaryData".into(), key.into()], "this key is also in `data`");
    }
    if bytes_under(node, "data") + bytes_under(node, "binaryData") / 4 * 3
        > MOST_DATA_BYTES + 2 * entries(node, &["binaryData"]).count()
    {
        checker.report(&["data".into()], Code::OutOfRange, "a ConfigMap may hold at most 1 MiB");
    }
}

fn secret(node: &Node, checker: &mut Checker<'_>) {
    let has = |key: &&str| node.get_in(&["data", key]).or(node.get_in(&["stringData", key])).is_some();
    let kind = text(node, "type");
    let needed: &[&str] = match kind {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/basic-auth" if !has(&"username") => &["password"],
        _ => &[],
    };
    for key in needed.iter().filter(|key| !has(key)) {
        checker.missing(&[], format!("a Secret of type {kind} needs the key `{key}`"));
    }
    if bytes_under(node, "stringData").max(bytes_under(node, "data") / 4 * 3 * 76 / 78) > MOST_DATA_BYTES {
        checker.report(&[], Code::OutOfRange, "a Secret may hold at most 1 MiB");
    }
}

fn policy_rule(rule: &Node, checker: &mut Checker<'_>) {
    if lacks(rule, "nonResourceURLs") {
        for key in ["apiGroups", "resources"].into_iter().filter(|key| lacks(rule, key)) {
            checker.missing(&[], format!("a rule needs `{key}`"));
        }
    } else if checker.kind() == "Role" || !lacks(rule, "apiGroups") || !lacks(rule, "resources") {
        checker.conflict(
            &["nonResourceURLs".into()],
            "only a ClusterRole's rule without resources may have these",
        );
    }
}

fn binding(node: &Node, checker: &mut Checker<'_>) {
    let is_cluster_wide = checker.kind() == "ClusterRoleBinding";
    if is_cluster_wide && node.str_in(&["roleRef", "kind"]) == Some("Role") {
        checker.conflict(
            &["roleRef".into(), "kind".into()],
            "a ClusterRoleBinding can only refer to a ClusterRole",
        );
    }
    for (steps, subject) in
        items(node, "subjects").filter(|(_, subject)| text(subject, "kind") == "ServiceAccount")
    {
        if is_cluster_wide && lacks(subject, "namespace") {
            checker.missing(&steps, "a ServiceAccount in a ClusterRoleBinding needs a `namespace`");
        }
        if !lacks(subject, "apiGroup") {
            checker.conflict(&below(&steps, "apiGroup"), "a ServiceAccount has no API group");
        }
        if let Some((code, problem)) =
            subject.str_in(&["name"]).and_then(|name| formats::problem("dns-subdomain", name))
        {
            checker.report(&below(&steps, "name"), code, format!("{:?} {problem}", text(subject, "name")));
        }
    }
}

fn definition(node: &Node, checker: &mut Checker<'_>) {
    let Some(spec) = node.get("spec") else { return };
    let expected = format!("{}.{}", spec.str_in(&["names", "plural"]).unwrap_or(""), text(spec, "group"));
    if node.str_in(&["metadata", "name"]).is_some_and(|name| name != expected) {
        checker.report(
            &["metadata".into(), "name".into()],
            Code::InvalidName,
            format!("this CRD must be called {expected}"),
        );
    }
    if list(spec, "versions").iter().filter(|version| is_true(version, "storage")).count() != 1 {
        checker
            .conflict(&["spec".into(), "versions".into()], "exactly one version must have `storage: true`");
    }
}
