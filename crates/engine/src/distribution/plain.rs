//! A release as plain objects, for tools that keep no record of it and so know neither its namespace nor its hooks.

use cuechart_bundle::{Bundle, Event, Object};
use cuechart_data::{Code, Diagnostic, Map, Node};
use cuechart_helm::Document;

/// The kinds of Kubernetes' own that belong to no namespace.
const CLUSTER_KINDS: [&str; 32] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ClusterTrustBundle",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "IPAddress",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "ResourceSlice",
    "RuntimeClass",
    "ServiceCIDR",
    "StorageClass",
    "StorageVersion",
    "StorageVersionMigration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "VolumeAttributesClass",
];

/// Refuses a release that has hooks other than tests, which `tool` would not run.
pub fn check_hookless(bundle: &Bundle, tool: &str) -> Result<(), Diagnostic> {
    let hooks = bundle.hooks.iter().filter(|hook| hook.hook.events.iter().any(|event| *event != Event::Test));
    let names: Vec<String> = hooks.map(|hook| hook.object.to_string()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let message =
        format!("the release {} needs hooks, which {tool} does not run: {}", bundle.name, names.join(", "));
    Err(Diagnostic::error(Code::NeedsHooks, message).with_help("--no-hooks leaves them out"))
}

/// Gives the release's namespace to each object that needs one and names none. `crds` are those of other releases.
pub fn place(bundle: &mut Bundle, crds: &[Node]) {
    let definitions = bundle.everything().map(|object| &object.node).chain(crds);
    let unscoped: Vec<[String; 2]> = definitions
        .filter(|crd| crd.str_in(&["spec", "scope"]) == Some("Cluster"))
        .filter_map(|crd| {
            Some([crd.str_in(&["spec", "group"])?.into(), crd.str_in(&["spec", "names", "kind"])?.into()])
        })
        .collect();
    let namespace = bundle.namespace.clone();
    for object in objects_mut(bundle) {
        let is_built_in = !object.group().contains('.') || object.group().ends_with(".k8s.io");
        let is_unscoped = (is_built_in && CLUSTER_KINDS.contains(&object.kind()))
            || unscoped.iter().any(|known| *known == [object.group(), object.kind()]);
        if !is_unscoped && object.namespace("").is_empty() {
            set(object, &["metadata"], "namespace", &namespace);
        }
    }
}

/// The objects of `crds/`, of the stages and of the hooks.
pub fn objects_mut(bundle: &mut Bundle) -> impl Iterator<Item = &mut Object> {
    let hooks = bundle.hooks.iter_mut().map(|hook| &mut hook.object);
    bundle.crds.iter_mut().chain(bundle.stages.iter_mut().flatten()).chain(hooks)
}

/// Sets an annotation.
pub fn annotate(object: &mut Object, key: &str, value: &str) {
    set(object, &["metadata", "annotations"], key, value);
}

fn set(object: &mut Object, path: &[&str], key: &str, value: &str) {
    let wrap = |inner: Node, key: &&str| Map::from_iter([(*key, inner)]).into();
    cuechart_helm::merge_values(&mut object.node, path.iter().rfold(wrap(value.into(), &key), wrap));
    object.text = Document::from_node(object.source.clone(), object.node.clone()).text;
}

/// The objects as a stream of YAML documents.
pub fn stream<'o>(objects: impl IntoIterator<Item = &'o Object>) -> String {
    objects.into_iter().map(Object::document).collect()
}

/// The same, written anew from the data. Other tools do not read a template's text as Helm does: to them
/// `no` is a string, and a repeated key an error.
pub fn normal_stream<'o>(objects: impl IntoIterator<Item = &'o Object>) -> String {
    objects
        .into_iter()
        .map(|object| Object::from_node(object.source.clone(), object.node.clone()).document())
        .collect()
}

/// A Namespace.
pub fn namespace(name: &str) -> Object {
    let metadata = Map::from_iter([("name", name)]);
    let node: Node = Map::from_iter([
        ("apiVersion", Node::from("v1")),
        ("kind", "Namespace".into()),
        ("metadata", metadata.into()),
    ])
    .into();
    Object { text: Document::from_node("".into(), node.clone()).text, source: "createNamespace".into(), node }
}
