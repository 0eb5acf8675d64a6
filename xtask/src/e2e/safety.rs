//! What the applier must never delete, adopt or overwrite.

use anyhow::{Result, ensure};

use super::Test;
use super::objects::{config_map, deployment, secret, widget_crd};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[
    ("never-deleted", never_deleted),
    ("what-remains-of-a-chart", |scene| what_remains(scene, "chart")),
    ("what-remains-of-a-package", |scene| what_remains(scene, "package")),
    ("refused-by-the-server", refused_by_the_server),
    ("own-lookups", own_lookups),
    ("never-adopted", never_adopted),
    ("refused-before-writing", refused_before_writing),
    ("crd-changes", crd_changes),
    ("false-assumptions", false_assumptions),
];

fn never_deleted(scene: &Scene<'_>) -> Result<()> {
    let keep = "annotations: {helm.sh/resource-policy: keep}";
    scene.write("chart/crds/widget.yaml", &widget_crd("kept.example.com", "size: {type: integer}"))?;
    let moved = widget_crd("moved.example.com", "size: {type: integer}");
    let plain = |name| config_map(name, "", "");
    scene.release(&[
        config_map("kept", keep, ""),
        plain("kept-later"),
        plain("given-away"),
        plain("dropped"),
        moved.clone(),
    ])?;
    scene.edit("v1 ConfigMap kept-later", &format!("metadata: {{{keep}}}"))?;
    scene.edit("v1 ConfigMap given-away", "metadata: {annotations: {meta.helm.sh/release-name: other}}")?;
    scene.write("chart/crds/widget.yaml", &moved)?;
    scene.writes()?;
    scene.release(&[])?;
    let deletions: Vec<String> =
        scene.writes()?.into_iter().filter(|write| write.starts_with("delete")).collect();
    same(deletions, ["delete configmaps/dropped"])?;
    scene.run("helm uninstall r")?;
    same(
        scene.live(
            "apiextensions.k8s.io/v1 CustomResourceDefinition widgets.kept.example.com",
            "spec.scope",
        )?,
        "\"Namespaced\"",
    )
}

fn never_adopted(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("theirs", "", "k: theirs")])?;
    scene.run("helm install other chart --create-namespace")?;
    scene.create("/api/v1/namespaces/never-adopted/configmaps", &config_map("loose", "", ""))?;
    scene.seal(&[
        config_map("theirs", "", "k: ours"),
        config_map("loose", "", ""),
        config_map("new", "", ""),
    ])?;
    scene.refuses(
        "cuechart apply b",
        &["ConfigMap/theirs", "belongs to the release other", "ConfigMap/loose", "--take-ownership"],
    )?;
    scene.seal(&[config_map("theirs", "annotations: {helm.sh/hook: pre-install}", "")])?;
    scene.refuses("cuechart apply b", &["belongs to the release other"])?;
    scene.seal(&[config_map("loose", "", "k: ours")])?;
    scene.run("cuechart apply b --take-ownership")?;
    same(scene.live("v1 ConfigMap loose", "data.k")?, "\"ours\"")?;
    same(scene.live("v1 ConfigMap theirs", "data.k")?, "\"theirs\"")
}

fn refused_before_writing(scene: &Scene<'_>) -> Result<()> {
    scene.seal(&[
        config_map("a", "", ""),
        "{apiVersion: absent.example.com/v1, kind: Widget, metadata: {name: w}}".into(),
    ])?;
    scene.refuses("cuechart apply b", &["--create-namespace"])?;
    scene.refuses("cuechart apply b --create-namespace", &["does not serve absent.example.com/v1 Widget"])?;

    let secret = |value| secret("s", &format!("k: {value}"));
    scene.release(&[config_map("a", "", "k: one"), deployment("web", "shop"), secret("text")])?;
    scene.seal(&[config_map("a", "", "k: two"), deployment("renamed", "shop")])?;
    scene.refuses("cuechart apply b", &["Deployment/web", "spec.selector", "immutable"])?;
    scene.chart(&[secret("8675309")])?;
    scene.run("cuechart bundle r chart -o b --no-validate")?;
    ensure!(
        !scene.refuses("cuechart apply b", &["Secret/s"])?.contains("8675309"),
        "the Secret's data was shown"
    );
    Ok(())
}

fn crd_changes(scene: &Scene<'_>) -> Result<()> {
    let seal = |fields, spec| {
        scene.write("chart/crds/widget.yaml", &widget_crd("changing.example.com", fields))?;
        scene.seal(&[format!(
            "{{apiVersion: changing.example.com/v1, kind: Widget, metadata: {{name: w}}, spec: {spec}}}"
        )])
    };
    seal("size: {type: integer}", "{size: 1}")?;
    scene.run("cuechart apply b --create-namespace")?;
    seal("size: {type: integer}, colour: {type: string}", "{size: 1, colour: red}")?;
    scene.run("cuechart apply b")?;
    same(scene.live("changing.example.com/v1 Widget w", "spec.colour")?, "\"red\"")?;
    seal("size: {type: integer}", "{size: 1}")?;
    scene
        .refuses("cuechart apply b", &["would lose the field spec.colour of v1", "--allow-crd-data-loss"])?;
    let schema = || {
        scene.live("apiextensions.k8s.io/v1 CustomResourceDefinition widgets.changing.example.com", "spec")
    };
    scene.run("cuechart rollback r 1")?;
    has(&schema()?, &["colour"])?;
    scene.run("cuechart upgrade r chart --skip-crds")?;
    has(&schema()?, &["colour"])?;
    scene.run("cuechart upgrade r chart --allow-crd-data-loss")?;
    ensure!(!schema()?.contains("colour"));
    let renamed = widget_crd("changing.example.com", "size: {type: integer}").replace("name: v1", "name: v2");
    scene.write("chart/crds/widget.yaml", &renamed)?;
    scene.chart(&[])?;
    scene.refuses("cuechart upgrade r chart", &["would lose the stored version v1"]).map(drop)
}

fn false_assumptions(scene: &Scene<'_>) -> Result<()> {
    scene.write("chart/crds/widget.yaml", &widget_crd("assumed.example.com", "size: {type: integer}"))?;
    scene.release(&[config_map(
        "a",
        "",
        "k: 'first <% .Capabilities.APIVersions.Has `apps/v1/Deployment` %>'",
    )])?;
    let cases = [
        (".Release.IsUpgrade", "--is-upgrade", "true"),
        (".Release.Revision", "--revision 3", "3"),
        (
            ".Capabilities.APIVersions.Has `assumed.example.com/v1`",
            "--api-versions assumed.example.com/v1",
            "true",
        ),
        ("(lookup `v1` `ConfigMap` .Release.Namespace `a`).kind", "--cluster", "ConfigMap"),
    ];
    for (action, remedy, expected) in cases {
        scene.seal(&[config_map("a", "", &format!("k: '<% {action} %>'"))])?;
        scene.refuses("cuechart apply b", &[remedy])?;
        scene.run(&format!("cuechart bundle r chart -o b {remedy}"))?;
        scene.run("cuechart apply b")?;
        same(scene.live("v1 ConfigMap a", "data.k")?, format!("{expected:?}"))?;
    }
    scene.chart(&[config_map(
        "a",
        "",
        "k: '<% semverCompare `>=1.33-0` .Capabilities.KubeVersion.Version %>'",
    )])?;
    scene.run("cuechart bundle r chart -o b --kube-version 1.32.0")?;
    scene.refuses("cuechart apply b", &["renders differently for v1.34"])?;
    scene.run("cuechart bundle r chart -o b --kube-version 1.33.0")?;
    scene.run("cuechart apply b").map(drop)
}

fn what_remains(scene: &Scene<'_>, source: &str) -> Result<()> {
    let group = format!("{source}.remains.example.com");
    let kept = |name| config_map(name, "annotations: {helm.sh/resource-policy: keep}", "");
    let prepare = |objects: &[String]| {
        scene.chart(objects)?;
        let _ = std::fs::remove_dir_all(scene.path("package"));
        scene.run("cuechart convert chart -o package")
    };
    let remains = |names: &[&str]| {
        ensure!(scene.exists(&format!("{group}/v1 Widget theirs"))?, "the CRD's resource is gone");
        same(scene.names("v1 ConfigMap")?, names)
    };
    scene.write("chart/crds/widget.yaml", &widget_crd(&group, "size: {type: integer}"))?;
    prepare(&[kept("first"), kept("second"), config_map("plain", "", "")])?;
    scene.run(&format!("cuechart install r {source} --create-namespace"))?;
    scene.create(
        &format!("/apis/{group}/v1/namespaces/{}/widgets", scene.namespace),
        &format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: theirs}}}}"),
    )?;
    has(&scene.says("cuechart uninstall r --wait")?, &["left ConfigMap/first"])?;
    remains(&["first", "second"])?;
    scene.run(&format!("cuechart install r {source}"))?;
    std::fs::remove_dir_all(scene.path("chart/crds"))?;
    prepare(&[kept("second")])?;
    scene.run(&format!("cuechart upgrade r {source}"))?;
    remains(&["first", "second"])
}

fn refused_by_the_server(scene: &Scene<'_>) -> Result<()> {
    let stateful = |service: &str| {
        deployment("db", "shop")
            .replace("Deployment", "StatefulSet")
            .replace("spec: {selector", &format!("spec: {{serviceName: {service}, selector"))
    };
    let frozen = |value| config_map("frozen", "", value).replace("kind:", "immutable: true, kind:");
    let first = |value| config_map("first", "", value);
    scene.chart(&[first("k: one"), frozen("k: one"), stateful("db")])?;
    scene.run("cuechart install r chart --create-namespace")?;
    scene.chart(&[first("k: two"), frozen("k: two"), stateful("renamed")])?;
    let phrases = ["ConfigMap/frozen", "StatefulSet/web", "spec.serviceName", "--recreate StatefulSet/web"];
    scene.refuses("cuechart upgrade r chart", &phrases)?;
    let service = "{apiVersion: v1, kind: Service, metadata: {name: new}, spec: {ports: [{port: 99999}]}}";
    scene.chart(&[first("k: two"), service.into()])?;
    scene.refuses("cuechart upgrade r chart --no-validate", &["cannot create Service/new", "65535"]).map(drop)
}

fn own_lookups(scene: &Scene<'_>) -> Result<()> {
    let old = "(lookup `v1` `Secret` .Release.Namespace `s`)";
    let seal = |expression: &str, password| {
        scene.chart(&[secret("s", &format!("k: '<% {expression} %>'"))])?;
        scene.run(&format!("cuechart bundle r chart -o b --set given={password}"))
    };
    let (prefers_old, prefers_given) = (
        format!("dig `data` `k` `` {old} | b64dec | default .Values.given"),
        format!(".Values.given | default (dig `data` `k` `` {old})"),
    );
    seal(&prefers_old, "one")?;
    scene.run("cuechart apply b --create-namespace")?;
    scene.write("chart/templates/more.yaml", &config_map("more", "", ""))?;
    seal(&prefers_old, "one")?;
    scene.run("cuechart apply b")?;
    seal(&prefers_old, "two")?;
    scene.run("cuechart apply b")?;
    same(scene.secret("s", "k")?, "one")?;
    // No hole can stand for a piece of what is found.
    seal(&format!("{prefers_old} | trunc 3"), "two")?;
    scene.refuses("cuechart apply b", &["looks up Secret/s", "bundle --cluster"])?;
    seal(&prefers_given, "two")?;
    scene.run("cuechart apply b")?;
    same(scene.secret("s", "k")?, "two")
}
