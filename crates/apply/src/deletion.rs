//! Which of the objects that leave a release stay in the cluster, and when the others go.

use std::collections::HashSet;

use cuechart_bundle::{Bundle, is_kept};
use cuechart_data::Node;

use crate::nodes::items;
use crate::ownership::{self, Owner, annotation, is_being_deleted, uid};
use crate::target::{Identity, Target};
use crate::{ApiError, Client, Resource, crds, parallel};

/// What the decision depends on, besides the object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Deletion {
    pub is_uninstall: bool,
    /// Whether a namespace or a CRD may take others' objects with it.
    pub allows_cascade: bool,
    /// What only a failed revision had, and was there before it.
    pub predating: HashSet<Identity>,
    /// The uids of what this operation deletes.
    pub doomed: HashSet<String>,
}

impl Deletion {
    /// Why an object that has left the release stays in the cluster.
    pub fn reason_to_spare(
        &self,
        client: &Client,
        target: &Target,
        live: &Node,
        bundle: &Bundle,
    ) -> Option<String> {
        self.own_reason(target, live, bundle).or_else(|| self.contents_reason(client, target, live, bundle))
    }

    /// The reasons that lie in the object itself.
    pub fn own_reason(&self, target: &Target, live: &Node, bundle: &Bundle) -> Option<String> {
        // Helm's uninstall passes over an object with any policy at all.
        let policy = |object: &Node| {
            let policy = annotation(object, "helm.sh/resource-policy")
                .filter(|_| self.is_uninstall || is_kept(object));
            policy.map(|policy| format!("its resource policy is {policy:?}"))
        };
        match ownership::owner(live, bundle) {
            Owner::Other(owner) => Some(format!("it belongs to {owner}")),
            Owner::Nobody => Some("it is not marked as this release's".into()),
            Owner::ThisRelease if self.predating.contains(&target.identity()) => {
                Some("it was there before the revision that failed".into())
            }
            Owner::ThisRelease => policy(live).or_else(|| policy(&target.object.node)),
        }
    }

    /// The reason to spare a namespace or a CRD that would take other objects with it. Not knowing is one too.
    pub fn contents_reason(
        &self,
        client: &Client,
        target: &Target,
        live: &Node,
        bundle: &Bundle,
    ) -> Option<String> {
        let (kinds, namespace) = match (target.object.group(), target.object.kind()) {
            _ if self.allows_cascade || is_being_deleted(live) => return None,
            ("", "Namespace") => (client.namespace_contents(), target.object.name()),
            _ if target.is_crd() => match crds::resources(live).into_iter().next() {
                Some(resource) => (Ok(vec![resource]), ""),
                None => {
                    return Some("none of its versions is served, so its resources cannot be counted".into());
                }
            },
            _ => return None,
        };
        let others = |kind: &Resource| {
            let objects = client.list(&kind.collection(namespace), "")?;
            let others = objects.iter().filter(|object| {
                self.is_anothers(kind, object, bundle)
                    && (namespace.is_empty() || stands_alone(client, kind, object, &self.doomed))
            });
            Ok(others
                .map(|object| format!("{}/{}", kind.kind, object.str_in(&["metadata", "name"]).unwrap_or("")))
                .collect())
        };
        let found = kinds.and_then(|kinds| {
            parallel::map(&kinds, others).into_iter().collect::<Result<Vec<Vec<String>>, ApiError>>()
        });
        let reason = match found.map(|found| found.concat()).as_deref() {
            Ok([]) => return None,
            Ok([only]) => format!("deleting it would also delete {only}"),
            Ok([first, more @ ..]) => {
                format!("deleting it would also delete {first} and {} more", more.len())
            }
            Err(error) => format!("what would be deleted with it cannot be listed ({error})"),
        };
        Some(format!("{reason}; --allow-cascade deletes it all the same"))
    }

    /// Whether `object` would outlive this operation, and is more than a leftover of the release's hooks.
    fn is_anothers(&self, kind: &Resource, object: &Node, bundle: &Bundle) -> bool {
        let name = object.str_in(&["metadata", "name"]).unwrap_or("");
        let is_own_hook = annotation(object, "helm.sh/hook").is_some()
            && !is_kept(object)
            && bundle.hooks.iter().any(|hook| (hook.object.kind(), hook.object.name()) == (&kind.kind, name));
        let owners = items(object, &["metadata", "ownerReferences"]);
        let is_doomed = |owner: &Node| self.doomed.contains(owner.str_in(&["uid"]).unwrap_or(""));
        let goes_anyway =
            self.doomed.contains(uid(object)) || (!owners.is_empty() && owners.iter().all(is_doomed));
        !goes_anyway && !is_being_deleted(object) && !is_own_hook
    }
}

/// Whether an object of a namespace counts by itself. What Kubernetes makes does not, and nor does a part of
/// another object there, such as a Deployment's pod, since its owner is counted.
fn stands_alone(client: &Client, kind: &Resource, object: &Node, doomed: &HashSet<String>) -> bool {
    let is_inside = |owner: &Node| {
        let [api_version, kind, uid] =
            ["apiVersion", "kind", "uid"].map(|key| owner.str_in(&[key]).unwrap_or(""));
        doomed.contains(uid)
            || client
                .resource(api_version, kind)
                .is_ok_and(|found| found.is_some_and(|found| found.is_namespaced))
    };
    let owners = items(object, &["metadata", "ownerReferences"]);
    !is_made_by_kubernetes(kind, object) && (owners.is_empty() || !owners.iter().all(is_inside))
}

fn is_made_by_kubernetes(kind: &Resource, object: &Node) -> bool {
    let name = object.str_in(&["metadata", "name"]).unwrap_or("");
    match (kind.api_version.as_str(), kind.kind.as_str()) {
        ("v1" | "events.k8s.io/v1", "Event") => true,
        ("v1", "ServiceAccount") => name == "default",
        ("v1", "ConfigMap") => name == "kube-root-ca.crt",
        ("v1", "Endpoints") => {
            object.get_in(&["metadata", "labels", "endpoints.kubernetes.io/managed-by"]).is_some()
        }
        _ => false,
    }
}

/// When an object that has left the release is deleted. What a failed revision has deleted, a rollback can
/// make again, but not with its data. So each goes as late as it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// The new objects may be unable to become ready while it exists.
    BeforeWaiting,
    /// As with Helm, the hooks that follow an upgrade find it gone.
    BeforeHooks,
    /// It may hold data.
    Last,
}

impl Turn {
    pub fn of(live: &Node) -> Turn {
        match group_and_kind(live) {
            _ if may_block(live) => Turn::BeforeWaiting,
            ("", "ConfigMap" | "Pod" | "Service" | "ServiceAccount")
            | ("apps", "DaemonSet" | "Deployment")
            | ("batch" | "networking.k8s.io" | "policy" | "rbac.authorization.k8s.io", _) => {
                Turn::BeforeHooks
            }
            _ => Turn::Last,
        }
    }
}

fn group_and_kind(object: &Node) -> (&str, &str) {
    let group = object.str_in(&["apiVersion"]).and_then(|version| version.split_once('/'));
    (group.map_or("", |(group, _)| group), object.str_in(&["kind"]).unwrap_or(""))
}

fn may_block(live: &Node) -> bool {
    match group_and_kind(live) {
        ("admissionregistration.k8s.io", _)
        | ("apiregistration.k8s.io", "APIService")
        | ("networking.k8s.io", "NetworkPolicy")
        | ("autoscaling", "HorizontalPodAutoscaler")
        | ("", "ResourceQuota" | "LimitRange") => true,
        ("apps", _) => {
            let pod = live.get_in(&["spec", "template", "spec"]).cloned().unwrap_or_default();
            let mut ports =
                items(&pod, &["containers"]).iter().flat_map(|container| items(container, &["ports"]));
            let holds_something =
                items(&pod, &["volumes"]).iter().any(|volume| volume.get("persistentVolumeClaim").is_some())
                    || ports.any(|port| port.get("hostPort").is_some())
                    || pod.get("hostNetwork").is_some()
                    || pod
                        .get_in(&[
                            "affinity",
                            "podAntiAffinity",
                            "requiredDuringSchedulingIgnoredDuringExecution",
                        ])
                        .is_some();
            holds_something
                && live.str_in(&["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"])
                    != Some("Delete")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use cuechart_bundle::Object;
    use cuechart_data::yaml::parse_text;

    use super::*;

    fn resource(kind: &str) -> Resource {
        Resource { api_version: "v1".into(), kind: kind.into(), plural: "things".into(), is_namespaced: true }
    }

    fn bundle() -> Bundle {
        Bundle { name: "r".into(), namespace: "n".into(), ..Bundle::default() }
    }

    #[test]
    fn an_object_goes_only_if_it_is_the_releases_to_delete() {
        let reason = |deletion: &Deletion, annotations: &str, is_marked: bool| {
            let mut live = parse_text(&format!(
                "{{kind: Secret, metadata: {{name: a, annotations: {{{annotations}}}}}}}"
            ))
            .unwrap();
            let target = Target::new(&Object::from_node("".into(), live.clone()), resource("Secret"), "n");
            if is_marked {
                ownership::mark(&mut live, &bundle());
            }
            deletion.own_reason(&target, &live, &bundle()).unwrap_or_default()
        };
        let (upgrade, uninstall) =
            (Deletion::default(), Deletion { is_uninstall: true, ..Deletion::default() });
        assert_eq!(reason(&uninstall, "", true), "");
        assert!(reason(&upgrade, "", false).contains("not marked"));
        assert!(reason(&upgrade, "meta.helm.sh/release-name: other", false).contains("the release other"));
        for policy in ["keep", "Keep", "retain", "'true'"] {
            assert!(reason(&upgrade, &format!("helm.sh/resource-policy: {policy}"), true).contains("policy"));
        }
        for policy in ["delete", "''"] {
            assert_eq!(reason(&upgrade, &format!("helm.sh/resource-policy: {policy}"), true), "");
            assert!(
                reason(&uninstall, &format!("helm.sh/resource-policy: {policy}"), true).contains("policy")
            );
        }
        let predating = HashSet::from([["", "Secret", "n", "a"].map(String::from)]);
        assert!(reason(&Deletion { predating, ..upgrade }, "", true).contains("was there before"));
    }

    #[test]
    fn what_goes_anyway_does_not_hold_its_container() {
        let deletion = Deletion { doomed: HashSet::from(["ours".into()]), ..Deletion::default() };
        let counts = |metadata: &str| {
            deletion.is_anothers(
                &resource("Widget"),
                &parse_text(&format!("metadata: {{{metadata}}}")).unwrap(),
                &bundle(),
            )
        };
        assert!(counts("uid: theirs"));
        assert!(counts("uid: theirs, ownerReferences: [{uid: ours}, {uid: another}]"));
        assert!(counts("uid: theirs, annotations: {helm.sh/hook: pre-install}"));
        assert!(!counts("uid: ours"));
        assert!(!counts("uid: theirs, ownerReferences: [{uid: ours}]"));
        assert!(!counts("uid: theirs, deletionTimestamp: '2026-01-01T00:00:00Z'"));
    }

    #[test]
    fn only_what_can_hold_up_a_rollout_goes_before_it() {
        let blocks = |kind: &str, spec: &str| {
            may_block(&parse_text(&format!("{{{kind}, spec: {{{spec}}}}}")).unwrap())
        };
        let (set, claim) = (
            "apiVersion: apps/v1, kind: StatefulSet",
            "template: {spec: {volumes: [{persistentVolumeClaim: {}}]}}",
        );
        assert!(blocks(set, claim));
        assert!(blocks("apiVersion: v1, kind: ResourceQuota", ""));
        assert!(!blocks(set, "template: {spec: {volumes: [{emptyDir: {}}]}}"));
        assert!(!blocks(
            set,
            &format!("{claim}, persistentVolumeClaimRetentionPolicy: {{whenDeleted: Delete}}")
        ));
        let turn = |kind: &str| Turn::of(&parse_text(&format!("{{apiVersion: v1, kind: {kind}}}")).unwrap());
        assert_eq!(
            ["Service", "Secret", "PersistentVolumeClaim"].map(turn),
            [Turn::BeforeHooks, Turn::Last, Turn::Last]
        );
    }
}
