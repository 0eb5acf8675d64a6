//! Releases as an artifact for Flux's `OCIRepository`, whose top folder a `Kustomization` applies.

mod names;

use std::collections::BTreeMap;

use cuechart_bundle::{Bundle, Object, is_kept};
use cuechart_data::{Code, Diagnostic, Map, Node, json, yaml};
use cuechart_registry::{Artifact, Kind};
use serde_json::json;

use super::plain;
use crate::stack::{Release, Stack};
pub use names::Earlier;

type Files = BTreeMap<String, Vec<u8>>;

/// The file that has the objects of a folder.
const OBJECTS: &str = "objects.yaml";

/// Flux labels every object with the name of its `Kustomization`, and no label's value is longer than this.
const LONGEST_NAME: usize = 63;

/// The objects of one release.
pub fn of_release(mut bundle: Bundle) -> Result<Artifact, Diagnostic> {
    plain::place(&mut bundle, &[]);
    let (name, mut files) = (bundle.name.clone(), Files::new());
    add_folder(&mut files, "", manifests(bundle));
    artifact(&name, &files)
}

/// How a stack is pushed.
#[derive(Debug)]
pub struct Target<'a> {
    /// The namespace of the `OCIRepository` that has the stack's name.
    pub namespace: &'a str,
    /// The artifact that is replaced.
    pub earlier: Earlier,
    /// Whether a release may go while another comes.
    pub prunes: bool,
}

/// A folder for each release, and at the top a `Kustomization` for each, which waits for those that it needs.
pub fn of_stack(stack: &Stack, bundles: Vec<Bundle>, target: &Target<'_>) -> Result<Artifact, Diagnostic> {
    let folders = names::choose(stack, &bundles, &target.earlier);
    let names: Vec<String> = folders.iter().map(|folder| format!("{}-{folder}", stack.name)).collect();
    if !target.prunes {
        target.earlier.check_not_renamed(&names)?;
    }
    let by_key = stack.releases.iter().map(|release| release.key.as_str()).zip(names).collect();
    let mut namespaces = stack.created_namespaces();
    namespaces.iter_mut().for_each(keep);
    let (mut files, mut top) = (Files::new(), plain::stream(&namespaces));
    for ((release, bundle), folder) in stack.releases.iter().zip(bundles).zip(folders) {
        add_folder(&mut files, &format!("releases/{folder}/"), manifests(bundle));
        top +=
            &format!("---\n{}", to_yaml(&kustomization(stack, release, &folder, &by_key, target.namespace)?));
    }
    add_folder(&mut files, "", top);
    artifact(&stack.name, &files)
}

/// `names` has that of each release's `Kustomization`, by its key.
fn kustomization(
    stack: &Stack,
    release: &Release,
    folder: &str,
    names: &BTreeMap<&str, String>,
    namespace: &str,
) -> Result<serde_json::Value, Diagnostic> {
    let name = |key: &str| names.get(key).map_or("", String::as_str);
    let own_name = name(&release.key);
    if own_name.len() > LONGEST_NAME {
        let message =
            format!("the Kustomization {own_name} has a name of more than {LONGEST_NAME} characters");
        return Err(Diagnostic::error(Code::InvalidName, message)
            .with_help("Flux puts it in a label; shorten the name of the stack or of the release"));
    }
    let mut spec = json!({
        "interval": "10m",
        "path": format!("./releases/{folder}"),
        "prune": true,
        "sourceRef": {"kind": "OCIRepository", "name": stack.name},
        "timeout": release.text("timeout").unwrap_or("5m"),
        "wait": release.waits(),
    });
    if !release.needs.is_empty() {
        spec["dependsOn"] = release.needs.iter().map(|key| json!({"name": name(key)})).collect();
    }
    Ok(json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": own_name, "namespace": namespace},
        "spec": spec,
    }))
}

fn keep(object: &mut Object) {
    plain::annotate(object, "kustomize.toolkit.fluxcd.io/prune", "disabled");
}

/// What the applier never deletes, Flux must not either. Nor can it tell whether a namespace or a CRD would
/// take other people's objects with it.
fn manifests(mut bundle: Bundle) -> String {
    let holds_others = |object: &Object| {
        matches!(
            (object.group(), object.kind()),
            ("", "Namespace") | ("apiextensions.k8s.io", "CustomResourceDefinition")
        )
    };
    let kept =
        bundle.stages.iter_mut().flatten().filter(|object| is_kept(&object.node) || holds_others(object));
    bundle.crds.iter_mut().chain(kept).for_each(keep);
    plain::normal_stream(bundle.crds.iter().chain(bundle.objects()))
}

fn add_folder(files: &mut Files, folder: &str, manifests: String) {
    let list = json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": [OBJECTS]});
    files.insert(format!("{folder}kustomization.yaml"), to_yaml(&list).into());
    files.insert(format!("{folder}{OBJECTS}"), manifests.into());
}

fn to_yaml(value: &serde_json::Value) -> String {
    yaml::to_string(&json::parse(&value.to_string()).unwrap_or_default())
}

fn artifact(name: &str, files: &Files) -> Result<Artifact, Diagnostic> {
    Ok(Artifact {
        kind: Kind::Flux,
        metadata: Node::from(Map::from_iter([("name", name)])),
        file_name: format!("{name}.tgz"),
        bytes: cuechart_helm::pack(".", files)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_applier_keeps_is_never_pruned() {
        for (policy, is_marked) in [("keep", true), ("' Keep'", true), ("delete", false)] {
            let text = format!("{{metadata: {{annotations: {{helm.sh/resource-policy: {policy}}}}}}}");
            let object = Object::from_node("a.yaml".into(), yaml::parse_text(&text).unwrap());
            let written = manifests(Bundle { stages: vec![vec![object]], ..Bundle::default() });
            assert_eq!(
                written.contains("kustomize.toolkit.fluxcd.io/prune: disabled"),
                is_marked,
                "{policy}"
            );
        }
    }

    #[test]
    fn what_may_hold_other_objects_is_never_pruned() {
        for (version, kind, is_marked) in [
            ("v1", "Namespace", true),
            ("apiextensions.k8s.io/v1", "CustomResourceDefinition", true),
            ("example.com/v1", "Namespace", false),
        ] {
            let text = format!("{{apiVersion: {version}, kind: {kind}, metadata: {{name: a}}}}");
            let object = Object::from_node("a.yaml".into(), yaml::parse_text(&text).unwrap());
            let written = manifests(Bundle { stages: vec![vec![object]], ..Bundle::default() });
            assert_eq!(written.contains("prune: disabled"), is_marked, "{version} {kind}");
        }
    }
}
