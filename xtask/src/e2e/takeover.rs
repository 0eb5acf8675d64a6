//! An upgrade gives what a new install would, whoever wrote the release.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use cuechart_data::{Node, Value, json};

use super::objects::{config_map, deployment, hook_job};
use super::scene::{Scene, has, lacks, same};
use super::{Test, World};

pub const TESTS: &[Test] = &[
    ("after-helm-3", |scene| after(scene, "helm3")),
    ("after-helm-4", |scene| after(scene, "helm")),
    ("after-another-installer", after_another_installer),
    ("after-a-restore", after_a_restore),
    ("left-to-controllers", left_to_controllers),
    ("hooks-of-every-shape", hooks_of_every_shape),
    ("hook-clears-the-way", hook_clears_the_way),
];

const WEB: &str = "apps/v1 Deployment web";

/// Each leaf of each object, by the object's path and its own.
type Leaves = BTreeMap<String, String>;

/// Tries each of `charts`, which are written `CHART=VALUES,VALUES`, from either file to the other.
pub fn run(charts: &[String]) -> Result<()> {
    let (world, mut failures) = (World::start("quick")?, 0);
    for (at, argument) in charts.iter().enumerate() {
        let files = argument.split_once('=').and_then(|(chart, files)| Some((chart, files.split_once(',')?)));
        let (chart, (one, other)) = files.context("expected CHART=VALUES,VALUES")?;
        for (way, from, to) in [("there", one, other), ("back", other, one)] {
            let scene = Scene::new(&world, format!("{way}-{at}").leak())?;
            [(chart, "chart"), (from, "from.yaml"), (to, "to.yaml")]
                .iter()
                .try_for_each(|(path, name)| scene.copy(path.as_ref(), name))?;
            match compare(&scene, "helm3", "-f from.yaml", "-f to.yaml") {
                Ok(Some(leaves)) => println!("equal   {chart}, {from} to {to}: {leaves} leaves"),
                Ok(None) => println!("refused {chart}, {from} to {to}: Helm cannot upgrade it either"),
                Err(error) => {
                    failures += 1;
                    println!("FAILED  {chart}, {from} to {to}: {error:#}");
                    let _ = scene.run("helm3 uninstall r --no-hooks");
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} upgrades failed", 2 * charts.len());
    Ok(())
}

/// Installs with `helm`, upgrades with cuechart, and compares the objects with those of a new install by
/// Helm 4, whose rendering cuechart follows. Gives the number of leaves, or `None` if neither can make that upgrade.
fn compare(scene: &Scene<'_>, helm: &str, from: &str, to: &str) -> Result<Option<usize>> {
    let fresh = || {
        scene.run(&format!("helm install r chart {to} --create-namespace --server-side=false"))?;
        let paths = object_paths(scene)?;
        leaves(scene, &paths).and_then(|leaves| clear(scene, &paths).map(|()| leaves))
    };
    let first = fresh()?;
    scene.run(&format!("{helm} install r chart {from}"))?;
    let mut paths = object_paths(scene)?;
    if let Err(error) = scene.run(&format!("cuechart upgrade r chart --reset-values {to}")) {
        let is_possible = scene.run(&format!("{helm} upgrade r chart --reset-values {to}")).is_ok();
        paths.extend(object_paths(scene)?);
        clear(scene, &paths)?;
        return if is_possible { Err(error) } else { Ok(None) };
    }
    paths.extend(object_paths(scene)?);
    let upgraded = leaves(scene, &paths)?;
    let again = scene.run(&format!("cuechart upgrade r chart --reset-values {to}"))?;
    clear(scene, &paths)?;
    let second = fresh()?;
    // What the new installs before and after disagree on is drawn, allocated, or tells the time.
    let differs =
        |path: &&String| first.get(*path) == second.get(*path) && upgraded.get(*path) != first.get(*path);
    let paths: BTreeSet<&String> = upgraded.keys().chain(first.keys()).filter(differs).collect();
    let describe =
        |path: &&String| format!("\n  {path}: {:?}, and new {:?}", upgraded.get(*path), first.get(*path));
    ensure!(paths.is_empty(), "these differ:{}", paths.iter().take(20).map(describe).collect::<String>());
    has(&again, &["nothing has changed"])?;
    Ok(Some(first.len()))
}

/// The API paths of the objects in the release's manifest, except for those that it never deletes.
fn object_paths(scene: &Scene<'_>) -> Result<BTreeSet<String>> {
    let history = cuechart_apply::History::read(scene.client(), scene.namespace, "r")?;
    let client = scene.audited_client()?;
    let mut paths = BTreeSet::new();
    for object in
        history.record(None)?.objects()?.iter().filter(|object| !cuechart_bundle::is_kept(&object.node))
    {
        let resource =
            client.resource(object.api_version(), object.kind())?.context("a kind is not served")?;
        let namespace = object.node.str_in(&["metadata", "namespace"]).unwrap_or(scene.namespace);
        paths.insert(resource.path(namespace, object.name()));
    }
    Ok(paths)
}

fn clear(scene: &Scene<'_>, paths: &BTreeSet<String>) -> Result<()> {
    let history = cuechart_apply::History::read(scene.client(), scene.namespace, "r")?;
    scene.run("helm3 uninstall r --no-hooks")?;
    // Kept objects would keep the next install from being a new one.
    for object in history.records.iter().flat_map(|record| record.objects().unwrap_or_default()) {
        if let Some(resource) = scene.client().resource(object.api_version(), object.kind())? {
            scene.client().delete(&resource.path(scene.namespace, object.name()), None)?;
        }
    }
    let is_gone = |path: &String| scene.client().get(path).is_ok_and(|found| found.is_none());
    scene.world.cluster.wait_until("the objects to go", || paths.iter().all(is_gone))
}

fn leaves(scene: &Scene<'_>, paths: &BTreeSet<String>) -> Result<Leaves> {
    fn collect(path: String, node: &Node, leaves: &mut Leaves) {
        match &node.value {
            Value::Map(map) => {
                map.iter().for_each(|(key, inner)| collect(format!("{path}.{key}"), inner, leaves))
            }
            Value::List(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| collect(format!("{path}[{at}]"), item, leaves));
            }
            _ => _ = leaves.insert(path, json::to_string(node)),
        }
    }
    let mut leaves = Leaves::new();
    for path in paths {
        scene.client().get(path)?.inspect(|object| collect(format!("{path} "), object, &mut leaves));
    }
    // These tell of an object's past.
    let history = [
        " .status",
        " .metadata.managedFields",
        " .metadata.generation",
        " .metadata.creationTimestamp",
        " .metadata.finalizers",
        ".deployment.kubernetes.io/revision",
        ".deprecated.daemonset.template.generation",
    ];
    leaves.retain(|path, _| !history.iter().any(|part| path.contains(part)));
    Ok(leaves)
}

/// Objects in which `--set on=true` swaps, adds and drops many kinds of field.
fn switchable() -> Vec<String> {
    let either = |on: &str, off: &str| format!("<% if .Values.on %> {on} <% else %> {off} <% end %>");
    let container = [
        "name: main".into(),
        either("image: 'shop:1'", "image: shop"),
        format!(
            "env: [{{name: A, {} }}, {}]",
            either("value: a", "valueFrom: {fieldRef: {fieldPath: metadata.name} }"),
            either("{name: DEBUG, value: '1'}", "")
        ),
        format!("readinessProbe: {{ {} }}", either("httpGet: {port: 80}", "tcpSocket: {port: 80}")),
        format!("ports: [{{name: http, protocol: null, containerPort: {} }}]", either("8080", "80")),
    ];
    let pod = format!(
        "{{metadata: {{labels: {{app: web}} }}, spec: {{ {} containers: [{{ {} }}], volumes: [{{name: v, {} }}] }} }}",
        either("serviceAccountName: other, nodeSelector: {disk: ssd},", ""),
        container.join(", "),
        either("secret: {secretName: s}", "emptyDir: {}"),
    );
    let workload = |kind: &str, more: String| {
        format!(
            "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: web}}, \
             spec: {{ {more} selector: {{matchLabels: {{app: web}} }}, template: {pod} }} }}"
        )
    };
    let object = |api: &str, kind: &str, rest: String| {
        format!("{{apiVersion: {api}, kind: {kind}, metadata: {{name: web}}, {rest} }}")
    };
    vec![
        workload("Deployment", either("strategy: {type: Recreate}, replicas: 2,", "")),
        workload("StatefulSet", either("updateStrategy: {type: OnDelete},", "")),
        workload("DaemonSet", either("updateStrategy: {type: OnDelete},", "")),
        object(
            "v1",
            "Service",
            format!(
                "spec: {{ {} }}",
                either(
                    "type: LoadBalancer, externalTrafficPolicy: Local, sessionAffinity: ClientIP, ports: [{name: a, port: 81}]",
                    "clusterIP: null, ports: [{name: a, port: 80}]",
                )
            ),
        ),
        object("v1", "Secret", format!("stringData: {{ {} }}", either("a: one, b: two", "a: other"))),
        object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            format!("spec: {{podSelector: {{}}, {} }}", either("egress: [{}]", "")),
        ),
        object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            format!(
                "spec: {{maxReplicas: 3, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: absent}}, {} }}",
                either("behavior: {scaleDown: {stabilizationWindowSeconds: 10} }", ""),
            ),
        ),
        either(&config_map("only-when-on", "", "k: v"), ""),
    ]
}

fn after(scene: &Scene<'_>, helm: &str) -> Result<()> {
    // Helm 4 cannot apply a port whose protocol is null.
    let fit = |object: &String| {
        if helm == "helm" { object.replace("protocol: null, ", "") } else { object.clone() }
    };
    scene.chart(&switchable().iter().map(fit).collect::<Vec<_>>())?;
    for (from, to) in [("--set on=true", ""), ("", "--set on=true")] {
        let leaves = compare(scene, helm, from, to)?.context("the upgrade was refused")?;
        ensure!(leaves > 100, "only {leaves} leaves were compared");
    }
    Ok(())
}

fn web(image: &str, env: &str) -> String {
    deployment("web", &format!("{image}, env: [{env}]"))
}

/// Gives all of the Deployment's fields to `manager`, or to nobody.
fn hand_to(scene: &Scene<'_>, manager: Option<&str>) -> Result<()> {
    let managers = scene.live(WEB, "metadata.managedFields")?;
    let managers = manager.map_or("[{}]".into(), |name| managers.replace("\"helm\"", &format!("{name:?}")));
    scene.edit(WEB, &format!("metadata: {{managedFields: {managers}}}")).map(drop)
}

fn loses_its_variable(scene: &Scene<'_>, helm: &str, manager: Option<&str>) -> Result<()> {
    scene.chart(&[web("shop", "{name: DISABLE_AUTH, value: '1'}")])?;
    scene.run(&format!("{helm} install r chart --create-namespace --wait"))?;
    hand_to(scene, manager)?;
    let generation = scene.live(WEB, "metadata.generation")?;
    scene.run("cuechart upgrade r chart --force-revision")?;
    same(scene.live(WEB, "metadata.generation")?, generation)?;
    scene.chart(&[web("other", "")])?;
    scene.run("cuechart upgrade r chart")?;
    let pod = scene.live(WEB, "spec.template")?;
    has(&pod, &["other"]).and(lacks(&pod, &["DISABLE_AUTH"]))?;
    scene.chart(&[web("third", "")])?;
    scene.run("helm upgrade r chart")?;
    has(&scene.live(WEB, "spec.template")?, &["third"])?;
    scene.run("cuechart uninstall r --wait").map(drop)
}

fn after_another_installer(scene: &Scene<'_>) -> Result<()> {
    loses_its_variable(scene, "helm3", Some("helm-controller"))?;
    loses_its_variable(scene, "helm", Some("helm-controller"))?;
    loses_its_variable(scene, "helm3", Some("pulumi-resource-kubernetes"))?;
    loses_its_variable(scene, "helm3", Some("some-program-with-a-library"))
}

fn after_a_restore(scene: &Scene<'_>) -> Result<()> {
    loses_its_variable(scene, "helm3", None)
}

fn left_to_controllers(scene: &Scene<'_>) -> Result<()> {
    let role = |name: &str, labels: &str, rest: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}, labels: {{{labels} }} }}, {rest}}}"
        )
    };
    scene.chart(&[
        deployment("web", "<% .Values.image %> ")
            .replace("spec: {selector", "spec: {replicas: <% .Values.count %>, selector"),
        role(
            "gathers",
            "image: <% .Values.image %>",
            "rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {gathered: 'yes'} }]}",
        ),
        role("gathered", "gathered: 'yes'", "rules: [{apiGroups: [''], resources: [pods], verbs: [watch]}]"),
    ])?;
    scene.run("cuechart install r chart --create-namespace --set image=one,count=1")?;
    let rules =
        || scene.live("rbac.authorization.k8s.io/v1 ClusterRole gathers", "rules").unwrap_or_default();
    scene.world.cluster.wait_until("the rules", || rules().contains("watch"))?;
    scene.run("kubectl -n left-to-controllers patch deploy/web --subresource=scale --field-manager=autoscaler --type=merge -p {\"spec\":{\"replicas\":3}}")?;
    has(&scene.run("cuechart upgrade r chart")?, &["nothing has changed"])?;
    scene.run("cuechart upgrade r chart --set image=two,count=1")?;
    same(scene.live(WEB, "spec.replicas")?, "3")?;
    has(&rules(), &["watch"]).and(has(&scene.live(WEB, "spec.template")?, &["two"]))?;
    scene.run("cuechart upgrade r chart --set image=two,count=2")?;
    same(scene.live(WEB, "spec.replicas")?, "2")
}

fn hooks_of_every_shape(scene: &Scene<'_>) -> Result<()> {
    let always = "helm.sh/hook: 'pre-install,pre-upgrade'";
    let unnamed = hook_job("each-", "shop", &format!("{always}, helm.sh/hook-delete-policy: hook-failed"))
        .replace("name: each-", "generateName: each-");
    let kept = hook_job("kept", "shop", &format!("{always}, helm.sh/resource-policy: keep"));
    let settings = |metadata: &str| config_map("settings", metadata, "k: v");
    scene.chart(&[unnamed.clone(), kept.clone(), settings("annotations: {helm.sh/hook: pre-install}")])?;
    scene.run("helm3 install r chart --create-namespace")?;
    let first = scene.live("batch/v1 Job kept", "metadata.uid")?;
    scene.chart(&[unnamed, kept, settings("")])?;
    scene.run("cuechart upgrade r chart")?;
    same(scene.names("batch/v1 Job")?.len(), 3)?;
    ensure!(scene.live("batch/v1 Job kept", "metadata.uid")? != first, "the kept hook did not run again");
    lacks(&scene.live("v1 ConfigMap settings", "metadata.annotations")?, &["helm.sh/hook"])?;
    scene.run("cuechart uninstall r")?;
    same(scene.exists("v1 ConfigMap settings")?, false)
}

fn hook_clears_the_way(scene: &Scene<'_>) -> Result<()> {
    let hook =
        hook_job("clear", "shop", "helm.sh/hook: pre-upgrade").replace("backoffLimit: 0", "suspend: true");
    scene.release(&[deployment("old", "shop")])?;
    scene.chart(&[deployment("new", "shop"), hook])?;
    let upgrade = scene.spawn("cuechart upgrade r chart")?;
    // No container runs, so the test does the hook's work.
    scene.wait_until_exists("batch/v1 Job clear")?;
    scene.client().delete(&scene.locate(WEB)?, None)?;
    scene.edit("batch/v1 Job clear", "spec: {suspend: false}")?;
    let (code, said) = upgrade.finish()?;
    ensure!(code == Some(0), "{said}");
    same(scene.live(WEB, "spec.selector.matchLabels.app")?, "\"new\"")
}
