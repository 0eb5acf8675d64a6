//! Runs that are killed, stopped, raced, throttled, or lose their server.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

use super::Test;
use super::objects::{config_map, deployment};
use super::proxy::{self, Verdict};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[("ctrl-c", ctrl_c), ("two-at-once", two_at_once), ("throttled", throttled)];

/// These load the machine, or take the server away.
pub const ALONE: &[Test] = &[("killed", killed), ("server-restarts", server_restarts)];

const LEASE: &str = "coordination.k8s.io/v1 Lease cuechart.r";

/// At how many of its writes each operation is killed, from its first to its last.
const POINTS: usize = 10;

/// What is run beforehand, what is killed, what is run next, and the variant that must then be there.
type Story = (&'static [&'static str], &'static str, &'static str, Option<&'static str>);

const STORIES: [Story; 4] = [
    (&[], "install r chart --set v=a", "install r chart --set v=c", Some("c")),
    (&["install r chart --set v=a"], "upgrade r chart --set v=b", "upgrade r chart --set v=c", Some("c")),
    (&["install r chart --set v=a", "upgrade r chart --set v=b"], "rollback r", "rollback r", Some("a")),
    (&["install r chart --set v=a"], "uninstall r", "uninstall r", None),
];

fn killed(scene: &Scene<'_>) -> Result<()> {
    let world = scene.world;
    let tell = |story: usize, point: usize, write: Option<usize>| {
        let name = format!("killed-{story}-{point}").leak();
        let scene = Scene::new(world, name)?;
        kill_and_recover(&scene, STORIES[story], write)
            .with_context(|| format!("`{}`, at write {write:?}", STORIES[story].1))
    };
    // Each recovery waits for a lock to expire, so they all wait together.
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (story, (_, killed, ..)) in STORIES.iter().enumerate() {
            let writes = tell(story, POINTS, None)?;
            ensure!(writes > POINTS, "`{killed}` makes only {writes} writes");
            // The very last write frees the lock, and then the run is over.
            let spread = move |point| 1 + point * (writes - 2) / (POINTS - 1);
            threads.extend(
                (0..POINTS).map(|point| scope.spawn(move || tell(story, point, Some(spread(point))))),
            );
        }
        threads.into_iter().try_for_each(|thread| thread.join().ok().context("a thread panicked")?.map(drop))
    })
}

/// Kills the story's operation after its `write`-th write, if one is given. Gives the number of its writes.
fn kill_and_recover(
    scene: &Scene<'_>,
    (before, killed, next, variant): Story,
    write: Option<usize>,
) -> Result<usize> {
    let events = "pre-install, post-install, pre-upgrade, post-upgrade, pre-rollback, post-rollback, pre-delete, post-delete";
    let annotations =
        format!("annotations: {{helm.sh/hook: '{events}', helm.sh/hook-delete-policy: hook-succeeded}}");
    scene.chart(&[
        config_map("hook-<% .Values.v %>", &annotations, ""),
        config_map("always", "", "k: <% .Values.v %>"),
        config_map("only-<% .Values.v %>", "", ""),
        "{apiVersion: v1, kind: Service, metadata: {name: only-<% .Values.v %>}, spec: {ports: [{port: 80}]}}".into(),
    ].map(|object| object.replace("%>}", "%> }")))?;
    scene.create_namespace()?;
    before.iter().try_for_each(|line| scene.run(&format!("cuechart {line}")).map(drop))?;
    let writes = AtomicUsize::new(0);
    let (code, said) = proxy::run(scene, &format!("cuechart {killed}"), |method, path| {
        let is_renewal = method == "PUT" && path.contains("/leases/");
        let is_write = method != "GET" && !path.contains("dryRun") && !is_renewal;
        let count = writes.fetch_add(is_write.into(), Ordering::Relaxed) + usize::from(is_write);
        match write {
            Some(last) if count == last && is_write => Verdict::Kill,
            Some(last) if count >= last => Verdict::Drop,
            _ => Verdict::Pass,
        }
    })?;
    ensure!(code == write.map_or(Some(0), |_| None), "it ended with {code:?}:\n{said}");
    if write.is_some() {
        let lifetime: u32 = scene.live(LEASE, "spec.leaseDurationSeconds")?.parse()?;
        ensure!(lifetime <= 15, "the next run must wait {lifetime} seconds");
        scene.run(&format!("cuechart {next}"))?;
        let only = Vec::from_iter(variant.map(|variant| format!("only-{variant}")));
        let always = variant.map(|_| "always".to_owned());
        same(scene.names("v1 ConfigMap")?, always.into_iter().chain(only.clone()).collect::<Vec<_>>())?;
        same(scene.names("v1 Service")?, only)?;
        same(
            scene.live("v1 ConfigMap always", "data.k")?,
            variant.map_or("absent".into(), |variant| format!("{variant:?}")),
        )?;
        same(scene.exists(LEASE)?, false)?;
        let history = cuechart_apply::History::read(scene.client(), scene.namespace, "r")?;
        let mut statuses: Vec<&str> = history.records.iter().map(cuechart_apply::Record::status).collect();
        same(statuses.pop(), variant.map(|_| "deployed"))?;
        ensure!(statuses.iter().all(|status| matches!(*status, "superseded" | "failed")), "{statuses:?}");
    }
    Ok(writes.into_inner())
}

fn ctrl_c(scene: &Scene<'_>) -> Result<()> {
    let interrupt = |flags: &str, object: &str| {
        let running = scene.spawn(&format!("cuechart upgrade -i r chart --create-namespace {flags}"))?;
        scene.wait_until_exists(object)?;
        running.interrupt()?;
        let (code, said) = running.finish()?;
        has(&said, &["interrupted"])?;
        same((code, scene.exists(LEASE)?), (Some(1), false))
    };
    scene.chart(&[deployment("web", "broken")])?;
    interrupt("--wait", "apps/v1 Deployment web")?;
    same(scene.history("r")?, ["failed"])?;
    scene.chart(&[deployment("web", "shop")])?;
    ensure!(!scene.says("cuechart install r chart --wait")?.contains("the lock"));
    scene.chart(&[deployment("web", "broken"), config_map("of-the-failure", "", "")])?;
    interrupt("--atomic", "v1 ConfigMap of-the-failure")?;
    same(scene.history("r")?, ["failed", "superseded", "failed", "deployed"])
}

fn two_at_once(scene: &Scene<'_>) -> Result<()> {
    let objects: Vec<String> =
        (0..20).map(|at| config_map(&format!("c{at}"), "", "k: 'v<% .Values.v %>'")).collect();
    scene.chart(&objects)?;
    scene.run("cuechart install r chart --create-namespace --set v=0")?;
    let racers = (1..=3).map(|at| scene.spawn(&format!("cuechart upgrade r chart --set v={at}")));
    let mut history = vec!["deployed"];
    for racer in racers.collect::<Result<Vec<_>>>()? {
        match racer.finish()? {
            (Some(0), _) => history.insert(0, "superseded"),
            (_, said) => has(&said, &["release-busy"])?,
        }
    }
    ensure!(history.len() > 1, "every upgrade was refused");
    same(scene.history("r")?, history)?;
    let winner = format!("\"v{}\"", scene.json("helm get values r")?["v"]);
    (0..20).try_for_each(|at| same(&scene.live(&format!("v1 ConfigMap c{at}"), "data.k")?, &winner))?;

    scene.chart(&[deployment("web", "broken")])?;
    let _waiting = scene.spawn("cuechart upgrade r chart --wait")?;
    scene.wait_until_exists("apps/v1 Deployment web")?;
    scene.fails("cuechart rollback r", &["is being changed by"])?;
    scene.fails("helm upgrade r chart", &["in progress"]).map(drop)
}

fn throttled(scene: &Scene<'_>) -> Result<()> {
    scene.create_namespace()?;
    // More than one page of a list.
    let objects =
        "<% range until 520 %>\n---\n".to_owned() + &config_map("c<% . %>", "", "k: v") + "\n<% end %>";
    scene.chart(&[objects])?;
    let (requests, pages) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (code, said) = proxy::run(scene, "cuechart install r chart", |_, _| {
        if requests.fetch_add(1, Ordering::Relaxed) % 100 == 0 { Verdict::Throttle } else { Verdict::Pass }
    })?;
    ensure!(code == Some(0), "{said}");
    same(scene.names("v1 ConfigMap")?.len(), 520)?;
    let (code, said) = proxy::run(scene, "cuechart upgrade r chart", |_, path| {
        pages.fetch_add(path.contains("/configmaps").into(), Ordering::Relaxed);
        Verdict::Pass
    })?;
    ensure!(code == Some(0), "{said}");
    same((pages.into_inner(), scene.history("r")?.len()), (2, 1))
}

fn server_restarts(scene: &Scene<'_>) -> Result<()> {
    // Nothing binds the claim but this test, so the install cannot end before the restart.
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, \
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let mut objects: Vec<String> = (0..400).map(|at| config_map(&format!("c{at}"), "", "")).collect();
    objects.extend([claim.into(), config_map("last", "annotations: {helm.sh/hook: post-install}", "")]);
    scene.chart(&objects)?;
    let running = scene.spawn("cuechart install r chart --create-namespace --wait")?;
    scene.wait_until_exists("v1 ConfigMap c0")?;
    scene.world.cluster.restart()?;
    let claim = "v1 PersistentVolumeClaim data";
    scene.wait_until_exists(claim)?;
    let bound = cuechart_data::yaml::parse_text("status: {phase: Bound}")?;
    scene.client().merge(&format!("{}/status", scene.locate(claim)?), &bound)?;
    let (code, said) = running.finish()?;
    ensure!(code == Some(0), "{said}");
    same((scene.names("v1 ConfigMap")?.len(), scene.exists(LEASE)?), (401, false))?;
    same(scene.history("r")?, ["deployed"])
}
