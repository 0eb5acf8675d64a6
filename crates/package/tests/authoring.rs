//! Packages that people write: Kubernetes' types, vendoring, the scaffold, and Timoni modules.

use std::collections::BTreeMap;

use cuechart_cue::{Arena, MemoryFiles, Program, Session};
use cuechart_data::{Code, Node, SourceMap, json, yaml};
use cuechart_helm::{RenderOptions, UserValues};
use cuechart_package::{Options, Package, read_cue_values, scaffold, vendor};
use cuechart_schema::Schemas;
use cuechart_schema::cue::Place;

type Tree = BTreeMap<String, Vec<u8>>;

fn tree(files: &[(&str, &str)]) -> Tree {
    files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
}

fn render(files: Tree, values: &str) -> Result<Vec<Node>, String> {
    let sources = SourceMap::new();
    let mut user = UserValues::default();
    user.add_file(&sources.add("prod.yaml", values)).unwrap();
    let options = Options { render: &RenderOptions::default(), validate: true, crds: true, notes: true };
    let rendered = Package::from_files(files, &sources).and_then(|package| package.render(&user, options));
    let documents = rendered.map_err(|errors| errors.summary(&sources))?.documents;
    Ok(documents.into_iter().map(|document| document.node).collect())
}

/// Whether the module evaluates without the built-in libraries.
fn stands_alone(files: &Tree) -> Result<(), String> {
    let (sources, arena) = (SourceMap::new(), Arena::new());
    let program = Program::new(MemoryFiles(files.clone()), sources.clone());
    let session = Session::new(&program, &arena);
    let checked = program.load("").and_then(|package| session.instantiate(&package)?.validate());
    checked.map_err(|errors| errors.summary(&sources))
}

fn vendored(mut files: Tree, crds: &[Node], replace: bool) -> (Tree, Vec<String>) {
    let paths: Vec<_> = files.keys().cloned().collect();
    let found = vendor(&MemoryFiles(files.clone()), &paths, crds, 34, replace, &SourceMap::new()).unwrap();
    files.extend(found.files.into_iter().map(|(path, text)| (path, text.into())));
    (files, found.kept.into_iter().collect())
}

const POD: &str = r#"package a
import corev1 "k8s.io/api/core/v1"
meta: {name: "a", version: "1.0.0"}
#Values: {...}
values: #Values
objects: corev1.#Pod & {spec: containers: [{name: "a", image: "a"}, ...]} & values"#;

#[test]
fn kubernetes_types_have_their_gaps_filled() {
    let pod = |values: &str| render(tree(&[("a.cue", POD)]), values);
    let container = |fields: &str| pod(&format!("spec: {{containers: [{fields}]}}"));
    assert_eq!(pod("").unwrap()[0].str_in(&["kind"]), Some("Pod"));
    for (right, wrong) in [
        ("{resources: {limits: {memory: 1.5Gi, cpu: 2}}}", "{resources: {limits: {memory: 1GB}}}"),
        ("{ports: [{containerPort: 65535}]}", "{ports: [{containerPort: 65536}]}"),
        ("{livenessProbe: {httpGet: {port: http}}}", "{livenessProbe: {httpGet: {port: '80'}}}"),
        ("{imagePullPolicy: Never}", "{imagePullPolicy: never}"),
    ] {
        container(right).unwrap();
        assert!(container(wrong).unwrap_err().starts_with("prod.yaml:1:"), "{wrong}");
    }
    pod("metadata: {namespace: a-1, labels: {example.com/tier: ''}}").unwrap();
    for wrong in ["namespace: A", "labels: {a: b c}", "labels: {a/b/c: d}", "creationTimestamp: today"] {
        assert!(pod(&format!("metadata: {{{wrong}}}")).unwrap_err().starts_with("prod.yaml:1:"), "{wrong}");
    }
}

#[test]
fn every_kubernetes_definition_compiles_once_vendored() {
    let schemas = Schemas::new(34);
    let places: BTreeMap<_, _> =
        schemas.api.definitions().map(Place::of).map(|place| (place.import_path, place.definition)).collect();
    let imports: String =
        places.keys().enumerate().map(|(at, path)| format!("import p{at} \"{path}\"\n")).collect();
    let uses: String = (0..places.len()).map(|at| format!("#P{at}: p{at}\n")).collect();
    assert!(places.contains_key("k8s.io/api/apps/v1"));
    stands_alone(&vendored(tree(&[("a.cue", &format!("package a\n{imports}{uses}"))]), &[], false).0)
        .unwrap();
}

#[test]
fn vendoring_keeps_an_edited_library_unless_told() {
    const PATH: &str = "cue.mod/pkg/cuechart.dev/k8s/k8s.cue";
    let (fresh, _) = vendored(tree(&[("a.cue", POD)]), &[], false);
    assert!(!fresh.keys().any(|path| path.contains("apps") || path.contains("helm")));
    let mut edited = fresh.clone();
    edited.get_mut(PATH).unwrap().extend(b"#Own: 1\n");
    assert_eq!(vendored(edited.clone(), &[], false), (edited.clone(), vec!["cuechart.dev/k8s".into()]));
    assert_eq!(vendored(edited, &[], true).0, fresh);
}

#[test]
fn a_crd_becomes_a_package() {
    let crd = yaml::parse_text(
        "{kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Job}, versions: [{name: v1, schema: \
         {openAPIV3Schema: {type: object, properties: {spec: {type: string, pattern: '^a\\d$', maxLength: 2}}}}}]}}",
    );
    let with = |spec: &str| {
        let source = format!("package a\nimport \"example.com/v1\"\njob: v1.#Job & {{spec: \"{spec}\"}}");
        stands_alone(
            &vendored(tree(&[("a.cue", &source)]), std::slice::from_ref(crd.as_ref().unwrap()), false).0,
        )
    };
    with("a1").unwrap();
    assert!(with("b1").unwrap_err().contains("job.spec: \"b1\" does not satisfy"));
}

#[test]
fn a_new_package_renders_valid_objects_and_stands_alone() {
    let files = scaffold("my-shop", &SourceMap::new()).unwrap();
    let files: Tree = files.into_iter().map(|(path, text)| (path, text.into())).collect();
    stands_alone(&files).unwrap();
    let objects = render(files, "replicas: 3").unwrap();
    assert_eq!(objects[0].get_in(&["spec", "replicas"]).unwrap().as_i64(), Some(3));
    assert!(objects.iter().all(|object| Schemas::new(34).check(object).findings.is_empty()));
    assert!(scaffold("My Shop", &SourceMap::new()).is_err());
}

#[test]
fn a_timoni_module_renders_unchanged() {
    let module = tree(&[
        ("cue.mod/module.cue", "module: \"timoni.sh/demo\"\nlanguage: version: \"v0.17.1\""),
        ("values.cue", "package main\nvalues: {a: \"base\", b: \"base\"}"),
        (
            "timoni.cue",
            r#"package main
            values: close({a: string, b: string})
            timoni: apply: app: [{kind: "ConfigMap", data: values, metadata: {
                name: string @tag(name)
                labels: version: string @tag(mv, var=moduleVersion)
            }}]"#,
        ),
    ]);
    let object = &render(module.clone(), "a: given").unwrap()[0];
    assert_eq!(json::to_string(object.get("data").unwrap()), r#"{"a":"given","b":"base"}"#);
    assert_eq!(object.str_in(&["metadata", "name"]), Some("release-name"));
    assert_eq!(render(module.clone(), "c: 1").unwrap_err(), "prod.yaml:1:1: values.c: field not allowed");
    let package = Package::from_files(module, &SourceMap::new()).unwrap();
    assert_eq!((package.metadata.name.as_str(), package.warnings()[0].code), ("demo", Code::CueLanguage));
}

#[test]
fn values_can_be_written_in_cue() {
    let sources = SourceMap::new();
    for text in ["n: 1 + 1", "package main\nvalues: n: 2"] {
        assert_eq!(
            json::to_string(&read_cue_values(&sources.add("v.cue", text), &sources).unwrap()),
            r#"{"n":2}"#
        );
    }
}

#[test]
fn vendoring_completes_the_few_types_that_a_converted_package_has() {
    let path = "cue.mod/gen/k8s.io/api/core/v1/types.cue";
    let files = tree(&[
        ("a.cue", "package a\nimport corev1 \"k8s.io/api/core/v1\"\nb: corev1.#ConfigMap"),
        (path, "// Generated by cuechart from some schemas.\n\npackage v1\n\n#Toleration: {}\n"),
    ]);
    assert_eq!(vendored(files.clone(), &[], false).1, ["k8s.io/api/core/v1"]);
    stands_alone(&vendored(files, &[], true).0).unwrap();
}
