//! The Bicep extension: each call through grpcurl, and a deployment under the real Bicep.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Test;
use super::objects::{config_map, hook_job, secret, widget_crd};
use super::scene::{Running, Scene, has, lacks, same};
use crate::tools;

pub const TESTS: &[Test] = &[("bicep-calls", calls), ("bicep-deploys", deploys)];

/// The extension's binary.
pub const EXTENSION: &str = "bicep-extension-cuechart";

/// The messages with their fields, in the order of their numbers.
const MESSAGES: [(&str, &str); 8] = [
    ("Nothing", ""),
    ("Given", "string config, string type, string version, string properties"),
    ("Named", "string identifiers, string config, string type"),
    ("Answer", "Made made, Failure failure"),
    ("Made", "string type, string version, string identifiers, string properties, string status"),
    ("Failure", "Cause cause"),
    ("Cause", "string code, string target, string message"),
    ("Types", "string index, map<string,string> files"),
];

/// Each call, with what it takes and what it gives.
const CALLS: [[&str; 3]; 6] = [
    ["CreateOrUpdate", "Given", "Answer"],
    ["Preview", "Given", "Answer"],
    ["Get", "Named", "Answer"],
    ["Delete", "Named", "Answer"],
    ["GetTypeFiles", "Nothing", "Types"],
    ["Ping", "Nothing", "Nothing"],
];

/// What grpcurl must know of the protocol.
fn description() -> String {
    let fields = |list: &str| {
        String::from_iter(
            list.split_terminator(", ").zip(1..).map(|(field, number)| format!("{field} = {number}; ")),
        )
    };
    let messages =
        String::from_iter(MESSAGES.map(|(name, list)| format!("message {name} {{ {} }}\n", fields(list))));
    let calls = String::from_iter(
        CALLS.map(|[name, takes, gives]| format!("rpc {name}({takes}) returns ({gives});\n")),
    );
    format!("syntax = \"proto3\";\npackage extension;\n{messages}service BicepExtension {{\n{calls}}}\n")
}

/// Runs `bicep` in `folder`, with a text for the parameter `sensitive`, and gives all that it printed.
pub fn bicep(scene: &Scene<'_>, folder: &str, line: &str) -> Result<String> {
    let prefix =
        tools::program("bicep=0.29.47", "bicep")?.ancestors().nth(2).context("no prefix")?.to_owned();
    let mut command = scene
        .command(&format!("DOTNET_ROLL_FORWARD=Major DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 bicep {line}"));
    std::fs::create_dir_all(scene.path("home"))?;
    command
        .env("CONDA_PREFIX", &prefix)
        .env("DOTNET_ROOT", prefix.join("lib/dotnet"))
        .env("SENSITIVE", "canary-6");
    let output = command.current_dir(scene.path(folder)).output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    ensure!(output.status.success(), "`bicep {line}` failed:\n{said}");
    Ok(said)
}

fn write_chart(scene: &Scene<'_>, group: &str) -> Result<()> {
    scene.chart(&[
        config_map("app", "", "level: '<% .Values.level %>'"),
        secret("app", "token: '<% .Values.token %>'"),
        hook_job("migrate", "shop", "helm.sh/hook: pre-install"),
        format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}, spec: {{size: <% .Values.size %>}}}}"),
    ])?;
    scene.write("chart/crds/widget.yaml", &widget_crd(group, "size: {type: integer}"))?;
    scene.write("chart/values.yaml", "{level: warn, size: 1, token: none}")?;
    scene.write("chart/templates/NOTES.txt", "Log in with {{ .Values.token }}.")
}

fn calls(scene: &Scene<'_>) -> Result<()> {
    write_chart(scene, "calls.example.com")?;
    scene.write("described.proto", &description())?;
    let mut extension = Command::new(scene.world.cuechart.with_file_name(EXTENSION));
    let _running =
        Running::start(extension.args(["--socket", "socket"]).current_dir(scene.path("")).env_clear())?;
    let call = |name: &str, request: Value| -> Result<Value> {
        let mut grpcurl = scene.command("grpcurl -plaintext -proto described.proto -d");
        grpcurl.arg(request.to_string()).arg(format!("unix://{}", scene.path("socket").display()));
        let output = grpcurl.arg(format!("extension.BicepExtension/{name}")).output()?;
        ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr));
        lacks(&String::from_utf8_lossy(&output.stdout), &["canary"])?;
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    scene.world.cluster.wait_until("the extension", || scene.path("socket").exists())?;
    call("Ping", json!({}))?;
    has(&call("GetTypeFiles", json!({}))?["files"].to_string(), &["secureValues"])?;

    let config = json!({"kubeconfigText": scene.read("kubeconfig")?}).to_string();
    let given = |values: Value| {
        let properties = json!({
            "name": "app", "namespace": scene.namespace, "source": "chart", "createNamespace": true,
            "values": values, "secureValues": {"token": "canary-5"},
        });
        json!({"type": "Release", "config": config, "properties": properties.to_string()})
    };
    let named = json!({"type": "Release", "config": config, "identifiers": json!({"name": "app", "namespace": scene.namespace}).to_string()});
    let properties = |answer: Value| -> Result<Value> {
        Ok(serde_json::from_str(answer["made"]["properties"].as_str().with_context(|| answer.to_string())?)?)
    };
    has(&properties(call("Preview", given(json!({})))?)?["changes"].to_string(), &["ConfigMap/app"])?;
    same(scene.writes()?, [""; 0])?;
    same(&properties(call("CreateOrUpdate", given(json!({})))?)?["revision"], 1)?;
    same(
        (scene.secret("app", "token")?.as_str(), scene.exists("batch/v1 Job migrate")?),
        ("canary-5", true),
    )?;
    has(
        &properties(call("Preview", given(json!({"level": "info"})))?)?["changes"].to_string(),
        &["data.level"],
    )?;
    call("CreateOrUpdate", given(json!({"level": "info"})))?;
    same(&properties(call("Get", named.clone())?)?["revision"], 2)?;
    same(scene.history("app")?, ["superseded", "deployed"])?;

    let refusal = call("CreateOrUpdate", given(json!({"size": "large"})))?;
    same(
        ["code", "target"].map(|field| &refusal["failure"]["cause"][field]),
        [&json!("WrongType"), &json!("/properties/values/size")],
    )?;
    properties(call("Delete", named.clone())?)?;
    same(&call("Get", named)?["failure"]["cause"]["code"], "NoRelease")?;
    same(scene.exists("v1 ConfigMap app")?, false)
}

fn deploys(scene: &Scene<'_>) -> Result<()> {
    write_chart(scene, "deploys.example.com")?;
    scene.run("cuechart export bicep app chart --extension -o out --create-namespace --set level=${info} --set-sensitive token=canary-5")?;
    lacks(&scene.read("out/main.bicep")?, &["canary"])?;
    let extension = scene.world.cuechart.with_file_name(EXTENSION);
    ensure!(Command::new(&extension).arg("--types").arg(scene.path("out/types")).status()?.success());
    bicep(
        scene,
        "out",
        &format!(
            "publish-extension types/index.json --target cuechart.tgz --bin-linux-x64 {}",
            extension.display()
        ),
    )?;
    lacks(&bicep(scene, "out", "local-deploy main.bicepparam")?, &["canary"])?;
    same(
        [scene.live("v1 ConfigMap app", "data.level")?, scene.secret("app", "token")?],
        ["\"${info}\"", "canary-6"],
    )?;
    same(scene.history("app")?, ["deployed"])
}
