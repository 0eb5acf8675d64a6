//! Installs and upgrades: their order, their hooks, and sharing them with Helm.

use anyhow::{Result, ensure};

use super::Test;
use super::objects::{config_map, deployment, hook_job, widget_crd};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[
    ("order-of-writes", order_of_writes),
    ("failed-hook", failed_hook),
    ("failed-rollout", failed_rollout),
    ("rollback-on-failure", rollback_on_failure),
    ("example-lifecycle", example_lifecycle),
    ("only-helms-rights", only_helms_rights),
    ("large-records", large_records),
    ("nothing-changed", nothing_changed),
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
        "delete deployments/web",
        "delete configmaps/last",
        "delete configmaps/after",
        "patch configmaps/after",
        "delete widgets/inline",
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
    has(&scene.run("cuechart upgrade r chart")?, &["nothing has changed"])?;
    same(scene.writes()?, [""; 0])?;
    scene.client().delete(&scene.locate("v1 ConfigMap a")?, None)?;
    ensure!(scene.run("cuechart apply b --dry-run")?.contains("would create ConfigMap/a"));
    scene.run("cuechart apply b")?;
    same(scene.writes()?, ["create record r.v2", "patch configmaps/a", "patch configmaps/hook"])?;
    scene.run("cuechart apply b --force-revision --no-hooks --history-max 2")?;
    same(scene.writes()?, ["create record r.v3", "delete record r.v1"])?;
    scene.run("cuechart upgrade r chart --force-revision")?;
    same(scene.writes()?, ["create record r.v4", "delete configmaps/hook", "patch configmaps/hook"])?;
    scene.write("chart/README.md", "The source's digest is another now.")?;
    scene.run("cuechart upgrade r chart --no-hooks")?;
    same(scene.writes()?, ["create record r.v5"])
}

fn live_schemas(scene: &Scene<'_>) -> Result<()> {
    scene.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        &widget_crd("live.example.com", "size: {type: integer}"),
    )?;
    scene.wait_for_schema("live.example.com/v1")?;
    scene.chart(&["{apiVersion: live.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: <% .Values.size %>}}".into()])?;
    ensure!(scene.run("cuechart vet chart --set size=big -o json")?.contains("live.example.com/v1 Widget w"));
    scene.run("cuechart vet chart --set size=3 --cluster")?;
    scene.refuses("cuechart vet chart --set size=big --cluster", &["size: expected an integer"]).map(drop)
}

fn rollback_on_failure(scene: &Scene<'_>) -> Result<()> {
    let definitions = |fields| {
        scene.write("chart/crds/widget.yaml", &widget_crd("atomic.example.com", fields))?;
        Ok::<_, anyhow::Error>(widget_crd("templated.atomic.example.com", fields))
    };
    let (old, new) = ("size: {type: integer}", "size: {type: integer}, colour: {type: string}");
    scene.chart(&[hook_job("check", "broken", "helm.sh/hook: post-install"), config_map("a", "", "")])?;
    scene.fails(
        "cuechart install r chart --create-namespace --atomic",
        &["Job/check has failed", "uninstalled"],
    )?;
    same((scene.exists("v1 ConfigMap a")?, scene.names("v1 Secret")?.len()), (false, 0))?;

    scene.chart(&[deployment("web", "shop"), definitions(old)?])?;
    scene.run("cuechart install r chart --wait")?;
    scene.chart(&[deployment("web", "broken"), definitions(new)?, config_map("of-the-failure", "", "")])?;
    let phrases = ["timed out waiting for Deployment/web", "rolled back to revision 1"];
    scene.fails("cuechart upgrade r chart --rollback-on-failure --timeout 8s", &phrases)?;
    same(scene.history("r")?, ["superseded", "failed", "deployed"])?;
    has(&scene.live("apps/v1 Deployment web", "spec.template")?, &[r#""image":"shop""#])?;
    ensure!(!scene.exists("v1 ConfigMap of-the-failure")?);
    // No resource holds the new field, so the CRD from the templates can go back too.
    for (group, is_new) in [("atomic", true), ("templated.atomic", false)] {
        let definition =
            format!("apiextensions.k8s.io/v1 CustomResourceDefinition widgets.{group}.example.com");
        same(scene.live(&definition, "spec.versions")?.contains("colour"), is_new)?;
    }
    Ok(())
}

fn example_lifecycle(scene: &Scene<'_>) -> Result<()> {
    let examples = crate::tools::root().join("examples");
    super::lifecycle::both_forms(scene, &examples.join("shop"), Some(&examples.join("prod.yaml")))
}

fn only_helms_rights(scene: &Scene<'_>) -> Result<()> {
    let (namespace, rbac) = (scene.namespace, "/apis/rbac.authorization.k8s.io/v1/namespaces");
    scene.create_namespace()?;
    let rules = "[{apiGroups: [''], resources: [secrets], verbs: [list, create, update]}, \
        {apiGroups: ['', apps], resources: [configmaps, deployments], verbs: [get, create, patch, delete]}]";
    scene.create(
        &format!("{rbac}/{namespace}/roles"),
        &format!("{{metadata: {{name: helm}}, rules: {rules}}}"),
    )?;
    let binding = "{metadata: {name: helm}, roleRef: {kind: Role, name: helm}, subjects: [{kind: Group, name: limited}]}";
    scene.create(&format!("{rbac}/{namespace}/rolebindings"), binding)?;
    scene.write("limited", &scene.world.cluster.kubeconfig(namespace, &["limited"])?.to_string())?;

    let mut objects: Vec<String> =
        (0..30).map(|at| config_map(&format!("c{at}"), "", "k: 'v<% .Values.v %>'")).collect();
    objects.push(deployment("web", "shop"));
    scene.chart(&objects)?;
    has(
        &scene.says("cuechart install r chart --set v=1 --wait --kubeconfig limited")?,
        &["no-lock", "Leases"],
    )?;
    scene.chart(&objects[1..])?;
    has(&scene.says("cuechart upgrade r chart --set v=2 --kubeconfig limited")?, &["no-lock"])?;
    same(
        (scene.exists("v1 ConfigMap c0")?, scene.live("v1 ConfigMap c1", "data.k")?),
        (false, r#""v2""#.into()),
    )?;
    objects.push("{apiVersion: v1, kind: ServiceAccount, metadata: {name: account}}".into());
    scene.chart(&objects)?;
    scene.refuses(
        "cuechart upgrade r chart --set v=3 --kubeconfig limited",
        &["ServiceAccount/account", "forbidden"],
    )?;
    same(scene.history("r")?, ["superseded", "deployed"])
}

fn large_records(scene: &Scene<'_>) -> Result<()> {
    let noise = "<% randBytes 800000 %>";
    scene.chart(&[config_map("a", "", &format!("k: '{noise}'"))])?;
    scene.refuses(
        "cuechart install r chart --create-namespace --no-validate",
        &["too-large", "a Secret holds 1024"],
    )?;
    scene.chart(&[format!("# {noise}\n{}", config_map("a", "", "k: v"))])?;
    scene.write("chart/unused.txt", &scene.run("cuechart template chart")?)?;
    scene.fails("helm install r chart --create-namespace", &["Too long"])?;
    scene.run("cuechart install r chart")?;
    has(&scene.run("helm get manifest r")?, &["name: a"])?;
    scene.run("helm uninstall r")?;
    same(scene.exists("v1 ConfigMap a")?, false)
}
