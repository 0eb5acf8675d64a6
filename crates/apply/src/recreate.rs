//! Making an object anew, where the server will not change one of its fields.

use cuechart_data::{Code, Diagnostic, Node};

use crate::nodes::entries;
use crate::target::{Target, Work};

/// What goes with these cannot be made again from a source.
const HOLDING_DATA: [&str; 4] =
    ["PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"];

/// These adopt the pods that their selector finds.
const ADOPTING: [&str; 4] = ["StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"];

/// How `target` takes the place of `live`, or why it must not.
pub(crate) fn work(target: &Target, live: &Node) -> Result<Work, Diagnostic> {
    let (object, kind) = (&target.object, target.object.kind());
    let labels = live.get_in(&["spec", "template", "metadata", "labels"]);
    let selector =
        object.node.get_in(&["spec", "selector"]).filter(|one| one.get("matchExpressions").is_none());
    let finds_its_pods = selector.and_then(|selector| selector.get("matchLabels")).is_some_and(|wanted| {
        entries(wanted).all(|(key, value)| labels.and_then(|labels| labels.get(key)) == Some(value))
    });
    // Pods that the new object does not adopt would run on for ever.
    let keeps_pods = object.group() == "apps" && ADOPTING.contains(&kind) && finds_its_pods;
    let owns_claims =
        live.str_in(&["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"]) == Some("Delete");
    if HOLDING_DATA.contains(&kind) || (owns_claims && !keeps_pods) {
        let message = format!("{object} is not made anew, since data would be deleted with it");
        return Err(Diagnostic::error(Code::ClusterRefused, message)
            .with_help("keep its fields, or delete it yourself"));
    }
    Ok(Work::Recreate { keeps_pods })
}

#[cfg(test)]
mod tests {
    use cuechart_bundle::Object;
    use cuechart_data::yaml::parse_text;

    use super::*;
    use crate::Resource;

    fn work_of(kind: &str, selector: &str, policy: &str) -> Option<Work> {
        let new = format!(
            "{{apiVersion: apps/v1, kind: {kind}, spec: {{selector: {{matchLabels: {{{selector}}}}}}}}}"
        );
        let live = format!(
            "spec: {{template: {{metadata: {{labels: {{a: b, c: d}}}}}}, persistentVolumeClaimRetentionPolicy: {{whenDeleted: {policy}}}}}"
        );
        let resource =
            Resource { api_version: "".into(), kind: kind.into(), plural: "".into(), is_namespaced: true };
        let target = Target::new(&Object::from_node("".into(), parse_text(&new).unwrap()), resource, "n");
        work(&target, &parse_text(&live).unwrap()).ok()
    }

    #[test]
    fn pods_stay_only_if_they_are_adopted_and_claims_never_go() {
        assert_eq!(work_of("StatefulSet", "a: b", "Delete"), Some(Work::Recreate { keeps_pods: true }));
        assert_eq!(work_of("StatefulSet", "a: x", "Retain"), Some(Work::Recreate { keeps_pods: false }));
        assert_eq!(work_of("StatefulSet", "a: x", "Delete"), None);
        assert_eq!(work_of("PersistentVolumeClaim", "a: b", "Retain"), None);
    }
}
