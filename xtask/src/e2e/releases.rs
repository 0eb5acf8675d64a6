//! Installs and upgrades: their order, their hooks, and sharing them with Helm.

use anyhow::{Result, ensure};

use super::Test;
use super::scene::{Scene, config_map, deployment, hook_job, same, widget_crd};

pub const TESTS: &[Test] = &[
    ("order-of-writes", order_of_writes),
    ("failed-hook", failed_hook),
    ("failed-rollout", failed_rollout),
    ("nothing-changed", nothing_changed),
    ("shared-with-helm-3", |scene| shared_with(scene, "helm3")),
    ("shared-with-helm-4", |scene| shared_with(scene, "helm")),
    ("killed-midway", killed_midway),
    ("live-schemas", live_schemas),
];

fn order_of_writes(scene: &Scene<'_>) -> Result<()> {
    let hook = |name, annotations| config_map(name, &format!("annotations: {{{annotations}}}"), "");
    scene.write("chart/crds/widget.yaml", &widget_crd("order.example.com", "size: {type: integer}"))?;
    let objects = [
        "{apiVersion: inline.example.com/v1, kind: Widget, metadata: {name: inline}}".into(),
        config_map("last", "annotations: {cuechart.dev/after: Widget/inline}", ""),
        deployment("web", "shop"),
        widget_crd("inline.example.com", "size: {type: integer}"),
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: account}}".into(),
        hook("b", "helm.sh/hook: pre-install"),
        hook("a", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded"),
        hook_job(
            "z",
            "shop",
            "helm.sh/hook: pre-install, helm.sh/hook-weight: '-5', helm.sh/hook-delete-policy: hook-succeeded",
        ),
        hook("after", "helm.sh/hook: 'post-install, post-upgrade'"),
        hook("never", "helm.sh/hook: test"),
    ];
    scene.release(&objects)?;
    let expected = [
        "create namespaces/order-of-writes",
        "create record r.v1",
        "patch customresourcedefinitions/widgets.order.example.com",
        "patch jobs/z",
        "patch configmaps/a",
        "patch configmaps/b",
        "delete configmaps/a",
        "delete jobs/z",
        "patch serviceaccounts/account",
        "patch customresourcedefinitions/widgets.inline.example.com",
        "patch deployments/web",
        "patch widgets/inline",
        "patch configmaps/last",
        "patch configmaps/after",
    ];
    same(scene.writes()?, expected)?;
    scene.release(&objects[3..])?;
    let expected = [
        "create record r.v2",
        "delete widgets/inline",
        "delete deployments/web",
        "delete configmaps/last",
        "delete configmaps/after",
        "patch configmaps/after",
    ];
    same(scene.writes()?, expected)?;
    same(scene.history("r")?, ["superseded", "deployed"])
}

fn failed_hook(scene: &Scene<'_>) -> Result<()> {
    let objects = |image| {
        [
            hook_job("check", image, "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-failed"),
            config_map("a", "", ""),
        ]
    };
    scene.seal(&objects("broken"))?;
    scene.fails("cuechart apply b --create-namespace", &["Job/check has failed", "exited with 1"])?;
    same(&scene.writes()?[2..], &["patch jobs/check", "delete jobs/check"][..])?;
    scene.release(&objects("mended"))?;
    same(scene.writes()?, ["create record r.v2", "patch jobs/check", "patch configmaps/a"])?;
    same(scene.history("r")?, ["failed", "deployed"])
}

fn failed_rollout(scene: &Scene<'_>) -> Result<()> {
    scene.release(&[deployment("web", "shop")])?;
    scene.seal(&[deployment("web", "broken"), config_map("of-the-failure", "", "")])?;
    scene.fails(
        "cuechart apply b --wait --timeout 5s",
        &["timed out waiting for Deployment/web", "CrashLoopBackOff"],
    )?;
    same(scene.history("r")?, ["deployed", "failed"])?;
    scene.release(&[deployment("web", "shop")])?;
    same(scene.live("v1 ConfigMap of-the-failure", "kind")?, "absent")?;
    same(scene.history("r")?, ["superseded", "failed", "deployed"])
}

fn nothing_changed(scene: &Scene<'_>) -> Result<()> {
    let objects = [
        deployment("web", "shop"),
        config_map("a", "", "k: v"),
        config_map("hook", "annotations: {helm.sh/hook: post-upgrade}", ""),
    ];
    scene.release(&objects)?;
    scene.writes()?;
    ensure!(scene.release(&objects)?.contains("nothing has changed"));
    same(scene.writes()?, [""; 0])?;
    scene.client().delete(&scene.locate("v1 ConfigMap a")?, None)?;
    ensure!(scene.run("cuechart apply b --dry-run")?.contains("would create ConfigMap/a"));
    scene.run("cuechart apply b")?;
    same(scene.writes()?, ["create record r.v2", "patch configmaps/a", "patch configmaps/hook"])?;
    scene.run("cuechart apply b --force-revision --no-hooks --history-max 2")?;
    same(scene.writes()?, ["create record r.v3", "delete record r.v1"])
}

fn shared_with(scene: &Scene<'_>, helm: &str) -> Result<()> {
    let objects = |data| [config_map("a", "", data), deployment("web", "shop")];
    let data = || scene.live("v1 ConfigMap a", "data");
    scene.chart(&objects("changed: one, dropped: x"))?;
    scene.run(&format!("{helm} install r chart --create-namespace"))?;
    scene.release(&objects("changed: two, added: x"))?;
    same(data()?, r#"{"added":"x","changed":"two"}"#)?;
    scene.chart(&objects("changed: three"))?;
    scene.run(&format!("{helm} upgrade r chart"))?;
    same(data()?, r#"{"changed":"three"}"#)?;
    scene.run(&format!("{helm} rollback r 2"))?;
    same(data()?, r#"{"added":"x","changed":"two"}"#)?;
    scene.release(&objects("changed: four"))?;
    same(data()?, r#"{"changed":"four"}"#)?;
    let revision = scene.live("apps/v1 Deployment web", "metadata.annotations")?;
    ensure!(revision.contains(r#"revision":"1""#), "the Deployment was rolled out again: {revision}");
    same(scene.history("r")?, ["superseded", "superseded", "superseded", "superseded", "deployed"])
}

fn killed_midway(scene: &Scene<'_>) -> Result<()> {
    scene.seal(&[deployment("web", "broken"), config_map("of-the-first", "", "")])?;
    let mut first = scene
        .command("cuechart apply b --create-namespace --wait")
        .stderr(std::process::Stdio::null())
        .spawn()?;
    let while_it_runs = (|| {
        scene.world.cluster.wait_until("the Deployment", || {
            scene.live("apps/v1 Deployment web", "kind").is_ok_and(|kind| kind != "absent")
        })?;
        scene.refuses("cuechart apply b", &["is being changed by"])
    })();
    first.kill()?;
    first.wait()?;
    while_it_runs?;
    same(scene.history("r")?, ["pending-install"])?;
    scene.release(&[deployment("web", "shop")])?;
    same(scene.live("v1 ConfigMap of-the-first", "kind")?, "absent")?;
    same(scene.live("coordination.k8s.io/v1 Lease cuechart.r", "kind")?, "absent")?;
    same(scene.history("r")?, ["failed", "deployed"])
}

fn live_schemas(scene: &Scene<'_>) -> Result<()> {
    scene.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        &widget_crd("live.example.com", "size: {type: integer}"),
    )?;
    scene.world.cluster.wait_until("the CRD's schema", || {
        scene.client().openapi(&["live.example.com/v1".into()]).is_ok_and(|found| !found.is_empty())
    })?;
    scene.chart(&["{apiVersion: live.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: <% .Values.size %>}}".into()])?;
    ensure!(scene.run("cuechart vet chart --set size=big -o json")?.contains("live.example.com/v1 Widget w"));
    scene.run("cuechart vet chart --set size=3 --cluster")?;
    scene.refuses("cuechart vet chart --set size=big --cluster", &["size: expected an integer"]).map(drop)
}
