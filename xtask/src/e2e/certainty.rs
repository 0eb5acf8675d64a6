//! What cannot be known to have succeeded has not.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use super::Test;
use super::objects::{config_map, deployment, hook_job};
use super::proxy::{self, Verdict};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[
    ("vanished-hook", vanished_hook),
    ("being-deleted", being_deleted),
    ("failed-discovery", failed_discovery),
    ("lost-lock", lost_lock),
    ("uninstalled-meanwhile", uninstalled_meanwhile),
    ("helms-connection", helms_connection),
    ("expired-watch", expired_watch),
];

fn vanished_hook(scene: &Scene<'_>) -> Result<()> {
    let never_runs = "suspend: true, ttlSecondsAfterFinished: 600";
    let hook =
        hook_job("migrate", "shop", "helm.sh/hook: pre-install").replace("backoffLimit: 0", never_runs);
    scene.chart(&[hook, config_map("a", "", "")])?;
    let install = scene.spawn("cuechart install r chart --create-namespace")?;
    scene.wait_until_exists("batch/v1 Job migrate")?;
    scene.client().delete(&scene.locate("batch/v1 Job migrate")?, None)?;
    let (code, said) = install.finish()?;
    has(&said, &["Job/migrate", "deleted"])?;
    same((code, scene.exists("v1 ConfigMap a")?), (Some(1), false))
}

fn being_deleted(scene: &Scene<'_>) -> Result<()> {
    scene.release(&[config_map("held", "finalizers: [example.com/hold]", "")])?;
    scene.run("cuechart uninstall r")?;
    scene.fails("cuechart install r chart --timeout 2s", &["ConfigMap/held", "being deleted"])?;
    scene.edit("v1 ConfigMap held", "metadata: {finalizers: null}")?;
    scene.run("cuechart install r chart")?;
    same(scene.live("v1 ConfigMap held", "metadata.deletionTimestamp")?, "absent")
}

fn failed_discovery(scene: &Scene<'_>) -> Result<()> {
    let condition = "<% if .Capabilities.APIVersions.Has `policy/v1/PodDisruptionBudget` %>";
    scene.chart(&[format!("{condition} {} <% end %>", config_map("a", "", ""))])?;
    scene.run("cuechart install r chart --create-namespace")?;
    let (code, said) = proxy::run(scene, "cuechart upgrade r chart --set k=v", |_, path| match path {
        "/apis/policy/v1" => Verdict::Answer(503, "{}".into()),
        _ => Verdict::Pass,
    })?;
    has(&said, &["policy/v1"])?;
    same((code, scene.exists("v1 ConfigMap a")?), (Some(1), true))
}

fn lost_lock(scene: &Scene<'_>) -> Result<()> {
    let hook =
        hook_job("first", "shop", "helm.sh/hook: pre-upgrade").replace("backoffLimit: 0", "suspend: true");
    scene.release(&[config_map("a", "", "k: old")])?;
    scene.chart(&[hook, config_map("a", "", "k: new")])?;
    let upgrade = scene.spawn("cuechart upgrade r chart")?;
    scene.wait_until_exists("batch/v1 Job first")?;
    scene.edit("coordination.k8s.io/v1 Lease cuechart.r", "spec: {holderIdentity: another}")?;
    let (code, said) = upgrade.finish()?;
    has(&said, &["another run has taken"])?;
    same((code, scene.live("v1 ConfigMap a", "data.k")?.as_str()), (Some(1), "\"old\""))
}

fn uninstalled_meanwhile(scene: &Scene<'_>) -> Result<()> {
    scene.release(&[deployment("web", "shop")])?;
    scene.chart(&[deployment("web", "broken")])?;
    let upgrade = scene.spawn("cuechart upgrade r chart --atomic --timeout 20s")?;
    let pod = || scene.live("apps/v1 Deployment web", "spec.template").unwrap_or_default();
    scene.world.cluster.wait_until("the new image", || pod().contains("broken"))?;
    scene.run("helm uninstall r")?;
    same(upgrade.finish()?.0, Some(1))?;
    same((scene.exists("apps/v1 Deployment web")?, scene.names("v1 Secret")?.len()), (false, 0))
}

fn helms_connection(scene: &Scene<'_>) -> Result<()> {
    scene.release(&[config_map("a", "", "")])?;
    // The port is free again once this listener has gone.
    let nowhere = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    scene.refuses(
        &format!("HELM_KUBEAPISERVER=https://{nowhere} cuechart uninstall r"),
        &[&nowhere.to_string()],
    )?;
    scene.fails("cuechart uninstall r --kube-as-user nobody --kube-as-group none", &["nobody"])?;
    scene.write("broken", "clusters: [")?;
    scene.refuses("KUBERNETES_SERVICE_HOST=127.0.0.1 KUBECONFIG=broken cuechart uninstall r", &["broken"])?;
    has(
        &scene.run(&format!("KUBECONFIG=absent:kubeconfig HTTPS_PROXY=http://{nowhere} cuechart list"))?,
        &["deployed"],
    )?;
    same(scene.exists("v1 ConfigMap a")?, true)
}

fn expired_watch(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[deployment("web", "broken")])?;
    scene.create_namespace()?;
    let watches = AtomicUsize::new(0);
    let (code, said) = proxy::run(scene, "cuechart install r chart --wait --timeout 3s", |_, path| {
        if !path.contains("watch=true") {
            return Verdict::Pass;
        }
        watches.fetch_add(1, Ordering::Relaxed);
        Verdict::Answer(
            200,
            "{\"type\": \"ERROR\", \"object\": {\"kind\": \"Status\", \"code\": 410}}\n".into(),
        )
    })?;
    has(&said, &["timed out"])?;
    let watches = watches.into_inner();
    ensure!(code == Some(1) && (1..30).contains(&watches), "{code:?} after {watches} watches");
    Ok(())
}
