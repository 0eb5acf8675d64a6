//! Releases that pass between Helm and cuechart.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::Test;
use super::objects::{config_map, deployment, secret};
use super::scene::{Scene, has, same};

pub const TESTS: &[Test] = &[
    ("helm-3-installs", |scene| take_turns(scene, "helm3", "cuechart")),
    ("helm-4-installs", |scene| take_turns(scene, "helm", "cuechart")),
    ("helm-3-upgrades", |scene| take_turns(scene, "cuechart", "helm3")),
    ("helm-4-upgrades", |scene| take_turns(scene, "cuechart", "helm")),
    ("left-by-helm-3", left_by_helm_3),
    ("left-pending-by-helm", left_pending_by_helm),
    ("repeated-list-key", repeated_list_key),
    ("removed-api", removed_api),
];

fn take_turns(scene: &Scene<'_>, first: &str, second: &str) -> Result<()> {
    let turn = |line: String, data: Option<&str>, expected: &str| {
        data.map(|data| scene.chart(&[config_map("a", "", data), deployment("web", "shop")])).transpose()?;
        scene.run(&line)?;
        same(scene.live("v1 ConfigMap a", "data")?, expected)
    };
    let (one, two) = (r#"{"changed":"one","dropped":"x"}"#, r#"{"added":"x","changed":"two"}"#);
    turn(format!("{first} install r chart --create-namespace"), Some("changed: one, dropped: x"), one)?;
    turn(format!("{second} upgrade r chart"), Some("changed: two, added: x"), two)?;
    turn(format!("{first} upgrade r chart"), Some("changed: three"), r#"{"changed":"three"}"#)?;
    turn(format!("{first} rollback r 2"), None, two)?;
    turn(format!("{second} rollback r 1"), None, one)?;
    turn(format!("{first} upgrade r chart"), Some("changed: two, added: x"), two)?;
    has(&scene.live("apps/v1 Deployment web", "metadata.annotations")?, &[r#"revision":"1""#])?;
    same(
        scene.history("r")?,
        ["superseded", "superseded", "superseded", "superseded", "superseded", "deployed"],
    )?;
    scene.run(&format!("{second} uninstall r"))?;
    same((scene.names("v1 ConfigMap")?.len(), scene.names("v1 Secret")?.len()), (0, 0))
}

fn left_by_helm_3(scene: &Scene<'_>) -> Result<()> {
    let objects = |data| [config_map("a", "", data), secret("s", data), deployment("web", "shop")];
    scene.chart(&objects("k: one, dropped: x"))?;
    scene.run("helm3 install r chart --create-namespace")?;
    scene.writes()?;
    has(&scene.run("cuechart upgrade r chart")?, &["nothing has changed"])?;
    same(scene.writes()?, [""; 0])?;
    scene.chart(&objects("k: one"))?;
    has(&scene.run("cuechart diff r chart")?, &[r#"- data.dropped: "x""#, "- data.dropped: (hidden)"])?;
    scene.edit_by_hand("v1 ConfigMap a", "data: {k: edited}")?;
    scene.edit_by_hand("v1 Secret s", "stringData: {k: rotated}")?;
    scene.refuses("cuechart upgrade r chart", &["Secret/s", "kubectl-edit", "--force-conflicts"])?;
    scene.run("cuechart upgrade r chart --force-conflicts")?;
    same(scene.live("v1 ConfigMap a", "data")?, r#"{"k":"one"}"#)?;
    same(scene.live("v1 Secret s", "data.dropped")?, "absent")?;

    scene.chart(&objects("k: two, dropped: x"))?;
    scene.run("helm upgrade r chart")?;
    scene.chart(&objects("k: two"))?;
    scene.run("cuechart upgrade r chart")?;
    same(scene.live("v1 Secret s", "data")?, r#"{"k":"dHdv"}"#)
}

fn left_pending_by_helm(scene: &Scene<'_>) -> Result<()> {
    scene.create_namespace()?;
    scene.chart(&[deployment("web", "broken")])?;
    let helm = scene.spawn("helm install r chart --wait")?;
    scene.wait_until_exists("apps/v1 Deployment web")?;
    drop(helm);
    scene.seal(&[deployment("web", "shop")])?;
    for line in ["apply b", "upgrade r chart", "install r chart", "rollback r 1", "uninstall r"] {
        scene.refuses(&format!("cuechart {line}"), &["pending-install", "--take-over"])?;
    }
    scene.run("cuechart upgrade r chart --take-over --wait")?;
    same(scene.history("r")?, ["failed", "deployed"])
}

fn repeated_list_key(scene: &Scene<'_>) -> Result<()> {
    let objects =
        |value, env: &str| [config_map("a", "", value), deployment("web", &format!("shop, env: [{env}]"))];
    let repeated = "{name: MODE, value: a}, {name: MODE, value: b}";
    scene.chart(&objects("k: one", repeated))?;
    scene.run("helm3 install r chart --create-namespace")?;
    scene.chart(&objects("k: two", repeated))?;
    has(&scene.says("cuechart upgrade r chart")?, &["repeated-item", "MODE"])?;
    same(scene.live("v1 ConfigMap a", "data.k")?, "\"two\"")?;
    scene.chart(&objects("k: two", "{name: MODE, value: b}"))?;
    scene.run("cuechart upgrade r chart")?;
    has(&scene.live("apps/v1 Deployment web", "spec.template")?, &[r#""env":[{"name":"MODE","value":"b"}]"#])
}

fn removed_api(scene: &Scene<'_>) -> Result<()> {
    let budget = |version: &str, name: &str| {
        format!(
            "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: {name}}}, spec: {{minAvailable: 1}}}}"
        )
    };
    let policy = |annotations| {
        format!(
            "{{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {{name: old, annotations: {{{annotations}}}}}}}"
        )
    };
    // The record becomes what Helm would have written while those APIs were served.
    let age = |revision: u32| {
        let mut release = scene.json("helm status r")?;
        release["chart"] = json!({"metadata": {"name": "chart", "version": "1.0.0"}});
        release["manifest"] =
            [budget("v1beta1", "stays"), budget("v1beta1", "goes"), policy("")].join("\n---\n").into();
        release["hooks"] = json!([{"name": "old", "events": ["pre-delete"], "manifest": policy("helm.sh/hook: pre-delete")}]);
        let patch = json!({"stringData": {"release": BASE64_STANDARD.encode(release.to_string())}});
        scene.edit(&format!("v1 Secret sh.helm.release.v1.r.v{revision}"), &patch.to_string())
    };
    scene.chart(&[budget("v1", "stays"), budget("v1", "goes")])?;
    scene.run("helm install r chart --create-namespace")?;
    age(1)?;
    scene.chart(&[budget("v1", "stays")])?;
    ensure!(scene.run("helm upgrade r chart").is_err(), "Helm copes too, so this tests nothing");
    scene.run("cuechart upgrade r chart")?;
    same(scene.names("policy/v1 PodDisruptionBudget")?, ["stays"])?;
    age(2)?;
    scene.run("cuechart uninstall r")?;
    same(scene.names("policy/v1 PodDisruptionBudget")?, [""; 0])
}
