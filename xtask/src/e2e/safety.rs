//! What the applier must never delete, adopt or overwrite.

use anyhow::{Result, ensure};

use super::Test;
use super::scene::{Scene, config_map, deployment, same, widget_crd};

pub const TESTS: &[Test] = &[
    ("never-deleted", never_deleted),
    ("never-adopted", never_adopted),
    ("refused-before-writing", refused_before_writing),
    ("crd-changes", crd_changes),
    ("false-assumptions", false_assumptions),
    ("generated-secrets", generated_secrets),
    ("left-pending-by-helm", left_pending_by_helm),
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
    scene.seal(&[config_map("a", "", "k: '<% randBytes 780000 %>'")])?;
    scene.refuses("cuechart apply b --create-namespace", &["a Secret holds 1024"])?;

    let secret = |value| {
        format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{k: {value}}}}}")
    };
    scene.release(&[config_map("a", "", "k: one"), deployment("web", "shop"), secret("text")])?;
    scene.seal(&[config_map("a", "", "k: two"), deployment("renamed", "shop")])?;
    scene.refuses("cuechart apply b", &["Deployment/web", "spec.selector", "immutable"])?;
    scene.chart(&[secret("8675309")])?;
    scene.run("cuechart bundle r chart -o b --no-validate")?;
    ensure!(
        !scene.refuses("cuechart apply b", &["Secret/s"])?.contains("8675309"),
        "the Secret's data was shown"
    );
    scene.edit("v1 ConfigMap a", "data: {k: edited}")?;
    scene.seal(&[config_map("a", "", "k: two")])?;
    scene.refuses("cuechart apply b", &["someone", ".data.k", "--force-conflicts"])?;
    scene.run("cuechart apply b --force-conflicts")?;
    same(scene.live("v1 ConfigMap a", "data.k")?, "\"two\"")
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
        .refuses("cuechart apply b", &["would lose the field spec.colour of v1", "--allow-crd-data-loss"])
        .map(drop)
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

fn generated_secrets(scene: &Scene<'_>) -> Result<()> {
    let objects = ["{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: 'p<% randAlphaNum 16 %>'}}".to_owned()];
    let password = || scene.live("v1 Secret s", "data.password");
    scene.release(&objects)?;
    let first = password()?;
    scene.run("cuechart apply b")?;
    scene.seal(&objects)?;
    scene.refuses("cuechart apply b", &["replace password in Secret/s", "--rotate-generated"])?;
    scene.run("cuechart apply b --rotate-generated")?;
    ensure!(password()? != first, "the password stayed");
    Ok(())
}

fn left_pending_by_helm(scene: &Scene<'_>) -> Result<()> {
    scene.create_namespace()?;
    scene.chart(&[deployment("web", "broken")])?;
    let mut helm = scene.command("helm install r chart --wait").spawn()?;
    let began = scene.world.cluster.wait_until("the Deployment", || {
        scene.live("apps/v1 Deployment web", "kind").is_ok_and(|kind| kind != "absent")
    });
    helm.kill()?;
    helm.wait()?;
    began?;
    scene.seal(&[deployment("web", "shop")])?;
    scene.refuses("cuechart apply b", &["pending-install", "--take-over"])?;
    scene.run("cuechart apply b --take-over --wait")?;
    same(scene.history("r")?, ["failed", "deployed"])
}
