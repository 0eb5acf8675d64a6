//! No deletion takes with it what the user did not mean.

use anyhow::Result;

use super::Test;
use super::objects::{config_map, deployment, secret, widget_crd};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[
    ("crd-with-resources", crd_with_resources),
    ("namespace-with-objects", namespace_with_objects),
    ("there-before-the-failure", there_before_the_failure),
    ("never-deployed", never_deployed),
    ("any-resource-policy", any_resource_policy),
    ("empty-stack", empty_stack),
    ("stack-rehearsal", stack_rehearsal),
];

fn crd_with_resources(scene: &Scene<'_>) -> Result<()> {
    let group = "spared.example.com";
    let crd = [widget_crd(group, "size: {type: integer}")];
    let is_there =
        || scene.exists(&format!("apiextensions.k8s.io/v1 CustomResourceDefinition widgets.{group}"));
    scene.release(&crd)?;
    let widget = format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: theirs}}}}");
    scene.create(&format!("/apis/{group}/v1/namespaces/{}/widgets", scene.namespace), &widget)?;
    scene.chart(&[])?;
    has(&scene.says("cuechart upgrade r chart")?, &["left CustomResourceDefinition", "Widget/theirs"])?;
    scene.release(&crd)?;
    has(&scene.says("cuechart rollback r 2")?, &["Widget/theirs"])?;
    scene.release(&crd)?;
    has(&scene.says("cuechart uninstall r --wait")?, &["Widget/theirs", "--allow-cascade"])?;
    same(is_there()?, true)?;
    scene.release(&crd)?;
    scene.run("cuechart uninstall r --wait --allow-cascade")?;
    same(is_there()?, false)
}

fn namespace_with_objects(scene: &Scene<'_>) -> Result<()> {
    let namespace = |name: &str| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    scene.release(&[
        namespace("spared-full"),
        namespace("spared-empty"),
        config_map("own", "namespace: spared-empty", ""),
    ])?;
    scene.create("/api/v1/namespaces/spared-full/secrets", &secret("theirs", "k: v"))?;
    let outcome = scene.json("cuechart uninstall r")?;
    same(outcome["kept"].to_string(), r#"["Namespace/spared-full"]"#)?;
    has(&outcome["deleted"].to_string(), &["Namespace/spared-empty"])?;
    same(scene.live("v1 Namespace spared-full", "status.phase")?, "\"Active\"")
}

fn there_before_the_failure(scene: &Scene<'_>) -> Result<()> {
    scene.create_namespace()?;
    scene.create(
        &format!("/api/v1/namespaces/{}/configmaps", scene.namespace),
        &config_map("older", "", ""),
    )?;
    let failing = [deployment("web", "broken"), config_map("older", "", ""), config_map("newer", "", "")];
    let fail = || {
        scene.chart(&failing)?;
        let line = "cuechart upgrade -i r chart --take-ownership --atomic --timeout 3s";
        scene.fails(line, &["left ConfigMap/older", "was there before"])?;
        same(scene.names("v1 ConfigMap")?, ["older"])
    };
    fail()?;
    scene.release(&[deployment("web", "shop")])?;
    fail()
}

fn never_deployed(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[deployment("web", "broken"), secret("db", "k: precious")])?;
    scene.fails("cuechart install r chart --create-namespace --wait --timeout 1s", &["timed out"])?;
    scene.fails("cuechart upgrade r chart --atomic --timeout 1s", &["left as it is"])?;
    same(scene.secret("db", "k")?, "precious")
}

fn any_resource_policy(scene: &Scene<'_>) -> Result<()> {
    let marked =
        |name, policy| config_map(name, &format!("annotations: {{helm.sh/resource-policy: {policy}}}"), "");
    let objects = [marked("a", "Keep"), marked("b", "retain"), config_map("c", "", "")];
    for program in ["helm", "cuechart"] {
        scene.release(&objects)?;
        scene.run(&format!("{program} uninstall r"))?;
        same(scene.names("v1 ConfigMap")?, ["a", "b"])?;
    }
    Ok(())
}

fn write_stack(scene: &Scene<'_>, releases: &str) -> Result<()> {
    let name = scene.namespace;
    let shared = format!("releases: [_]: {{namespace: {name:?}, createNamespace: true}}");
    scene.write("stack.cue", &format!("name: {name:?}\n{shared}\n{releases}\n"))
}

fn empty_stack(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("a", "", "")])?;
    write_stack(scene, r#"releases: r: source: "./chart""#)?;
    scene.run("cuechart stack apply")?;
    write_stack(scene, "")?;
    scene.refuses("cuechart stack apply --prune", &["no releases", "--allow-empty"])?;
    scene.run("cuechart stack apply --prune --allow-empty")?;
    same(scene.exists("v1 ConfigMap a")?, false)
}

fn stack_rehearsal(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("made-first", "", "k: v")])?;
    scene.copy(&scene.path("chart"), "first")?;
    write_stack(scene, r#"releases: {one: source: "./first", two: {source: "./chart", needs: ["one"]}}"#)?;
    let found = |name: &str| format!("(lookup `v1` `ConfigMap` .Release.Namespace `{name}`)");
    scene.chart(&[format!("<% $_ := {} %><% required `give a name` .Values.name %>", found("two-own"))])?;
    scene.refuses("cuechart stack apply", &["give a name"])?;
    scene.chart(&[deployment("web", "shop").replace("spec: {selector", "spec: {replicas: two, selector")])?;
    scene.refuses("cuechart stack apply", &["replicas"])?;
    // The first release's controllers might make this, so it is an error only once they have not.
    scene.chart(&[format!("<% if not {} %><% fail `not made` %><% end %>", found("made-later"))])?;
    scene.fails("cuechart stack apply", &["not made"])?;
    scene.run("cuechart uninstall one")?;
    scene.chart(&[config_map(
        "copy",
        "",
        &format!("k: <% required `no key` {}.data.k %> ", found("made-first")),
    )])?;
    scene.run("cuechart stack apply")?;
    same(scene.live("v1 ConfigMap copy", "data.k")?, "\"v\"")
}
