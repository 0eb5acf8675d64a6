//! Helm's built-in objects, with the Go types that templates can observe.

use cuechart_data::{Map, Node, Str, yaml};
use cuechart_template::{Dict, Engine, Error, GoType, Numbers, Result, Struct, Value, types};

use crate::functions::observe;
use crate::{Capabilities, Release, Tree};

static VALUES: GoType = GoType { name: "common.Values", methods: Some(values_methods) };
static CAPABILITIES: GoType = GoType { name: "*common.Capabilities", methods: Some(capabilities_methods) };
static KUBE_VERSION: GoType = GoType { name: "common.KubeVersion", methods: Some(kube_version_methods) };
static VERSION_SET: GoType = GoType { name: "common.VersionSet", methods: Some(version_set_methods) };
static BUILD_INFO: GoType = GoType { name: "version.BuildInfo", methods: None };

/// The same map with the type and the methods of `.Values`.
pub fn values_value(dict: &Dict) -> Value {
    dict.with_type(&VALUES).into()
}

fn values_methods(
    _: &mut Engine,
    receiver: &Value,
    name: &str,
    arguments: &[Value],
) -> Option<Result<Value>> {
    let at_path = |path: &str, wants_map: bool| {
        let found = path.split('.').try_fold(receiver.clone(), |value, key| value.dict().ok()?.get(key));
        let found = found.filter(|value| value.dict().is_ok() == wants_map);
        found.ok_or_else(|| {
            Error::new(format!("{path:?} is not a {}", if wants_map { "table" } else { "value" }))
        })
    };
    Some(match (name, arguments) {
        ("AsMap", []) => receiver.dict().map(|dict| dict.with_type(&types::DICT).into()),
        ("YAML", []) => receiver.to_node().map(|node| yaml::to_helm_string(&node).into()),
        ("Table", [Value::String(path)]) => {
            at_path(path, true).and_then(|found| found.dict().map(values_value))
        }
        ("PathValue", [Value::String(path)]) => at_path(path, false),
        _ => return None,
    })
}

/// `.Release`.
pub fn release_value(release: &Release) -> Value {
    let fields = [
        ("Name", release.name.clone().into()),
        ("Namespace", release.namespace.clone().into()),
        ("IsInstall", (!release.is_upgrade).into()),
        ("IsUpgrade", release.is_upgrade.into()),
        ("Revision", Value::Int(release.revision.into())),
        ("Service", "Helm".into()),
    ];
    Dict::from_iter(fields).into()
}

/// `.Capabilities`.
pub fn capabilities_value(capabilities: &Capabilities) -> Value {
    let version = &capabilities.kube_version;
    let fields = vec![
        ("Version", version.version.clone().into()),
        ("Major", version.major.to_string().into()),
        ("Minor", version.minor.to_string().into()),
    ];
    let kube_version = Struct { text: Some(version.plain.clone()), ..Struct::new(&KUBE_VERSION, fields) };
    // Charts tell Helm's versions apart by how this prints, so it has Helm's shape.
    let build = [
        ("Version", "version", "v4.2.0"),
        ("GitCommit", "git_commit", "06468084e85c244c712834933d25ea232a4c2093"),
        ("GitTreeState", "git_tree_state", "clean"),
        ("GoVersion", "go_version", "go1.26.3"),
        ("KubeClientVersion", "kube_client_version", "v1.36"),
    ];
    let helm_version = Struct {
        json: Some(Map::from_iter(build.map(|(_, key, text)| (key, text))).into()),
        ..Struct::new(&BUILD_INFO, build.map(|(name, _, text)| (name, text.into())).into())
    };
    let apis = Value::typed_list(&VERSION_SET, capabilities.api_versions.iter().cloned().map(Value::from));
    let fields = vec![
        ("KubeVersion", kube_version.into()),
        ("APIVersions", apis),
        ("HelmVersion", helm_version.into()),
    ];
    Struct::new(&CAPABILITIES, fields).into()
}

fn capabilities_methods(
    engine: &mut Engine,
    receiver: &Value,
    name: &str,
    _: &[Value],
) -> Option<Result<Value>> {
    if name == "KubeVersion" {
        observe(engine, |seen| seen.read_kube_version = true);
    }
    (name == "Copy").then(|| Ok(receiver.clone()))
}

fn kube_version_methods(
    engine: &mut Engine,
    receiver: &Value,
    name: &str,
    _: &[Value],
) -> Option<Result<Value>> {
    (name == "GitVersion").then(|| engine.member(receiver, "Version", &[]))
}

fn version_set_methods(
    engine: &mut Engine,
    receiver: &Value,
    name: &str,
    arguments: &[Value],
) -> Option<Result<Value>> {
    let ("Has", [Value::String(api)]) = (name, arguments) else { return None };
    observe(engine, |seen| _ = seen.asked_apis.insert(api.clone()));
    Some(receiver.items().map(|served| served.iter().any(|served| served.text() == api.as_str()).into()))
}

/// `.Chart`, which in Helm 4 is a map with Go's field names.
pub fn chart_value(tree: &Tree, is_root: bool) -> Value {
    let fields = &tree.chart.metadata.fields;
    let text = |node: &Node, key: &str| Value::from(node.str_in(&[key]).unwrap_or(""));
    let items = |key: &str| fields.get(key).and_then(|node| node.as_list()).unwrap_or_default();
    let texts =
        |key: &str| Value::list(items(key).iter().map(|item| Value::from_node(item, &Numbers::Float)));
    let names = [
        ("APIVersion", "apiVersion"),
        ("AppVersion", "appVersion"),
        ("Condition", "condition"),
        ("Description", "description"),
        ("Home", "home"),
        ("Icon", "icon"),
        ("KubeVersion", "kubeVersion"),
        ("Tags", "tags"),
        ("Type", "type"),
        ("Version", "version"),
    ];
    let chart = Dict::from_iter(names.map(|(name, key)| (name, text(fields, key))));
    chart.insert("Name", tree.name.clone());
    chart.insert("IsRoot", is_root);
    chart.insert("Deprecated", fields.get("deprecated").is_some());
    chart.insert("Keywords", texts("keywords"));
    chart.insert("Sources", texts("sources"));
    let annotations =
        fields.get("annotations").and_then(|node| node.as_map()).into_iter().flat_map(Map::iter);
    let annotations: Dict =
        annotations.map(|(key, node)| (key.clone(), node.as_str().unwrap_or(""))).collect();
    chart.insert("Annotations", annotations.with_type(&types::STRING_DICT));
    let maintainer = |entry: &Node| {
        Dict::from_iter(
            [("Name", "name"), ("Email", "email"), ("URL", "url")]
                .map(|(name, key)| (name, text(entry, key))),
        )
        .into()
    };
    chart.insert("Maintainers", Value::list(items("maintainers").iter().map(maintainer)));
    let dependencies = tree.children.iter().filter_map(|child| child.dependency.as_ref()).map(|dependency| {
        let imports = dependency.imports.iter().map(|import| {
            Dict::from_iter([("child", import.child.clone()), ("parent", import.parent.clone())]).into()
        });
        let fields = [
            ("Name", dependency.key().clone().into()),
            ("Alias", dependency.alias.clone().into()),
            ("Version", dependency.version.clone().into()),
            ("Repository", dependency.repository.clone().into()),
            ("Condition", Value::from(Str::from(dependency.conditions.join(",")))),
            ("Tags", Value::list(dependency.tags.iter().cloned().map(Value::from))),
            ("Enabled", true.into()),
            ("ImportValues", Value::list(imports)),
        ];
        Dict::from_iter(fields).into()
    });
    chart.insert("Dependencies", Value::list(dependencies));
    chart.into()
}
