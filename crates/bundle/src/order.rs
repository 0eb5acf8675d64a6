//! The order in which objects are applied.

use cuechart_data::{Code, Diagnostic};

use crate::Object;

/// The annotation that lists, as `Kind/name`, the objects that must be applied before this one.
const AFTER: &str = "cuechart.dev/after";

const MOST_PASSES: usize = 100;

/// Helm's order of kinds.
const KINDS: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// Sorts kinds into Helm's install order. Those that it does not list come last, alphabetically.
pub fn kind_rank(kind: &str) -> (usize, &str) {
    (KINDS.iter().position(|&known| known == kind).unwrap_or(KINDS.len()), kind)
}

/// Groups objects by kind, in Helm's order. One that must come after an object of its own stage or
/// of a later one moves to a later pass through the kinds.
pub(crate) fn stages(objects: Vec<Object>) -> Result<Vec<Vec<Object>>, Diagnostic> {
    let edges = edges(&objects)?;
    let rank = |at: usize| kind_rank(objects[at].kind());
    let mut passes = vec![0; objects.len()];
    let least_pass = |passes: &[usize], later: usize, earlier: usize| {
        passes[earlier] + usize::from(rank(later) <= rank(earlier))
    };
    while let Some(&(later, earlier)) =
        edges.iter().find(|&&(later, earlier)| passes[later] < least_pass(&passes, later, earlier))
    {
        passes[later] = least_pass(&passes, later, earlier);
        if passes[later] > edges.len().min(MOST_PASSES) {
            let message = format!(
                "`{AFTER}` makes {} wait for itself, or for a chain of over {MOST_PASSES} objects",
                objects[later]
            );
            return Err(Diagnostic::error(Code::InvalidOrder, message));
        }
    }
    let mut placed: Vec<(usize, Object)> = passes.into_iter().zip(objects).collect();
    placed.sort_by(|a, b| (a.0, kind_rank(a.1.kind())).cmp(&(b.0, kind_rank(b.1.kind()))));
    let stages = placed.chunk_by(|a, b| a.0 == b.0 && a.1.kind() == b.1.kind());
    Ok(stages.map(|stage| stage.iter().map(|(_, object)| object.clone()).collect()).collect())
}

/// Each object's index, with that of one which it must come after.
fn edges(objects: &[Object]) -> Result<Vec<(usize, usize)>, Diagnostic> {
    let mut edges = Vec::new();
    for (later, object) in objects.iter().enumerate() {
        let wanted = object.node.str_in(&["metadata", "annotations", AFTER]).unwrap_or("");
        for reference in wanted.split(',').map(str::trim).filter(|reference| !reference.is_empty()) {
            let is_named =
                |&at: &usize| reference.split_once('/') == Some((objects[at].kind(), objects[at].name()));
            let before = edges.len();
            edges.extend((0..objects.len()).filter(is_named).map(|earlier| (later, earlier)));
            if edges.len() == before {
                let message = format!("{object} must come after {reference}, which is not in the release");
                return Err(Diagnostic::error(Code::InvalidOrder, message)
                    .with_help(format!("`{AFTER}` lists objects as Kind/name")));
            }
        }
    }
    Ok(edges)
}
