//! Defaults that the server works out from another field, once.
//!
//! Nobody owns such a default, so an apply leaves it as it is when the other field changes. The object
//! then differs from a new one, or is refused: `rollingUpdate` may not stand beside `type: Recreate`.

use cuechart_data::{Map, Node, json};

use super::managed::Field;
use crate::nodes::items;

/// What a default depends on, given the map that holds it.
type Basis = fn(&Node) -> Node;

const STRATEGY: Basis = |strategy| strategy.get("type").cloned().unwrap_or_default();
const ACCOUNT: Basis = |pod| pod.get("serviceAccountName").is_some().into();
const EGRESS: Basis = |policy| items(policy, &["egress"]).is_empty().into();
const LATEST: Basis = |container| {
    let name = container.str_in(&["image"]).and_then(|image| image.rsplit('/').next()).unwrap_or("");
    (!name.contains(':') || name.split('@').next().is_some_and(|name| name.ends_with(":latest"))).into()
};

/// The defaults in `live` that were worked out from something that `body` has otherwise than `earlier`.
pub(super) fn stale(live: &Node, body: &Node, earlier: &[Node]) -> Vec<Field> {
    let is_stale = |(holder, name, basis): &(Field, &str, Basis)| {
        let (field, of) =
            (holder.below(&[name]), |object| holder.find(object).map_or(Node::default(), basis));
        field.find(live).is_some()
            && field.find(body).is_none()
            && earlier.iter().any(|old| of(old) != of(body))
    };
    candidates(body).into_iter().filter(is_stale).map(|(holder, name, _)| holder.below(&[name])).collect()
}

/// Each as the map that holds it, its name, and what it depends on.
fn candidates(body: &Node) -> Vec<(Field, &'static str, Basis)> {
    let spec = Field::named(&["spec"]);
    let (mut found, template) = match (body.str_in(&["apiVersion"]), body.str_in(&["kind"])) {
        (Some("networking.k8s.io/v1"), Some("NetworkPolicy")) => return vec![(spec, "policyTypes", EGRESS)],
        (Some("batch/v1"), Some("CronJob")) => (Vec::new(), spec.below(&["jobTemplate", "spec", "template"])),
        (Some("apps/v1"), _) => {
            let strategies =
                ["strategy", "updateStrategy"].map(|key| (spec.below(&[key]), "rollingUpdate", STRATEGY));
            (strategies.to_vec(), spec.below(&["template"]))
        }
        _ => return Vec::new(),
    };
    let pod = template.below(&["spec"]);
    for list in ["initContainers", "containers"].map(|key| pod.below(&[key])) {
        let containers = list.find(body).and_then(|list| list.as_list()).unwrap_or_default();
        for name in containers.iter().filter_map(|container| container.get("name")) {
            let key = json::to_string(&Map::from_iter([("name", name.clone())]).into());
            found.push((list.join(format!("k:{key}").into()), "imagePullPolicy", LATEST));
        }
    }
    found.push((pod, "serviceAccount", ACCOUNT));
    found
}
