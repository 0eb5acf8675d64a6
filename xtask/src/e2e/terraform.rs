//! Releases that go to and from Terraform's real Helm provider.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use cuechart_data::{Node, json};

use super::Test;
use super::objects::config_map;
use super::repositories::{publish, serve};
use super::scene::{Scene, has, lacks, same};
use crate::tools;

const OLD: &str = "2.17.0";
const NEW: &str = "3.1.2";

pub const TESTS: &[Test] = &[
    ("provider-2-takeover", |scene| takeover(scene, OLD)),
    ("provider-3-takeover", |scene| takeover(scene, NEW)),
    ("provider-2-export", |scene| export(scene, OLD)),
    ("provider-3-export", |scene| export(scene, NEW)),
    ("provider-2-secrets", |scene| secrets(scene, OLD)),
    ("provider-3-secrets", |scene| secrets(scene, NEW)),
];

/// Whatever `--set` would read as syntax, around a word that is easy to look for.
const TOKEN: &str = r#"{Xq9word,a=b\,c}[0]$1"\"#;
const PIN: &str = "448812377";

/// OpenTofu in the folder `tf`, with one version of the provider and no registry.
struct Tofu<'s>(&'s Scene<'s>);

impl<'s> Tofu<'s> {
    fn new(scene: &'s Scene<'s>, version: &str) -> Result<Tofu<'s>> {
        static INSTALLING: Mutex<()> = Mutex::new(());
        let _turn = INSTALLING.lock().unwrap_or_else(PoisonError::into_inner);
        let package = format!("terraform-provider-helm={version}");
        let provider =
            tools::installed(&package, &format!("plugins/registry.terraform.io/hashicorp/helm/{version}"))?;
        let mirrored = scene.path("mirror/registry.opentofu.org/hashicorp/helm").join(version);
        for platform in provider.read_dir()? {
            let platform = platform?;
            std::fs::create_dir_all(&mirrored)?;
            super::system::symlink(platform.path(), mirrored.join(platform.file_name()))?;
        }
        let mirror = scene.path("mirror");
        scene.write(
            "tofurc",
            &format!("provider_installation {{\nfilesystem_mirror {{ path = {mirror:?} }}\n}}\n"),
        )?;
        scene.create_namespace()?;
        Ok(Tofu(scene))
    }

    /// Runs a command that must exit with `status`, and gives all that it printed.
    fn run(&self, line: &str, status: i32) -> Result<String> {
        let mut command =
            self.0.command(&format!("CHECKPOINT_DISABLE=1 TF_INPUT=0 tofu -chdir=tf {line} -no-color"));
        command
            .env("TF_CLI_CONFIG_FILE", self.0.path("tofurc"))
            .env("KUBE_CONFIG_PATH", self.0.path("kubeconfig"));
        let output = command.env("TF_VAR_token", TOKEN).env("TF_VAR_pin", PIN).output()?;
        let said = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(output.status.code() == Some(status), "`tofu {line}` should exit {status}:\n{said}");
        Ok(said)
    }

    /// Applies a change, after which the plan must be empty. Gives what was printed.
    fn apply(&self) -> Result<String> {
        self.run("init", 0)?;
        let said = self.run("apply -auto-approve", 0)?;
        lacks(&said, &["No changes."])?;
        self.run("plan -detailed-exitcode", 0).map(|_| said)
    }
}

/// Shows whether a chart gets integers or floats.
const NUMBERS: &str = "numbers: '<% .Values.exact %> <% kindOf .Values.exact %> <% .Values.float %> \
                       <% range .Values.ports %><% kindOf . %> <% end %>'";
const PRINTED_NUMBERS: &str = r#""9007199254740993 int64 1.23456789012e+11 float64 int64 ""#;

fn takeover(scene: &Scene<'_>, version: &str) -> Result<()> {
    let (tofu, namespace) = (Tofu::new(scene, version)?, scene.namespace);
    let data = format!(
        "{NUMBERS}, <% if .Values.open %>DISABLE_AUTH: 'true',<% end %> level: '<% .Values.level %>'"
    );
    scene.chart(&[config_map("app", "", &data)])?;
    let entries =
        [("exact", "9007199254740993"), ("ports[1]", "443"), ("open", "true"), ("level", "\"debug\"")]
            .map(|(name, value)| format!("{{\nname = \"{name}\"\nvalue = {value}\n}}"));
    let set = if version == OLD {
        format!("set {}", entries.join("\nset "))
    } else {
        format!("set = [{}]", entries.join(","))
    };
    scene.write(
        "tf/main.tf",
        &format!(
            "resource \"helm_release\" \"app\" {{\nname = \"app\"\nnamespace = \"{namespace}\"\nchart = \"../chart\"\n\
             values = [\"{{float: 123456789012, ports: [80, 0]}}\"]\n{set}\n}}\n"
        ),
    )?;
    tofu.apply()?;
    let live = |path| scene.live("v1 ConfigMap app", path);
    let (identity, installed) = (live("metadata.uid")?, live("data")?);
    same(live("data.numbers")?, PRINTED_NUMBERS)?;

    let mut removed = String::new();
    for source in ["tf/terraform.tfstate", "tf"] {
        removed = scene.run(&format!("cuechart import terraform {source} --force"))?;
        has(&scene.run("cuechart stack template")?, &[PRINTED_NUMBERS.trim_matches('"')])?;
    }
    let stack = std::fs::read_to_string(scene.path("stack.cue"))?;
    let change = "environments: next: releases: app: values: {open: false, level: \"warn\"}";
    scene.write("stack.cue", &format!("{stack}\n{change}\n"))?;
    scene.run("cuechart stack apply -e next")?;
    same(live("data")?, installed.replace(r#""DISABLE_AUTH":"true","#, "").replace("debug", "warn"))?;
    lacks(&live("data")?, &["DISABLE_AUTH", "debug"])?;

    scene.write("tf/main.tf", &removed)?;
    tofu.run("apply -auto-approve", 0)?;
    same(scene.history("app")?, ["superseded", "deployed"])?;
    same(live("metadata.uid")?, identity)
}

fn export(scene: &Scene<'_>, version: &str) -> Result<()> {
    let (tofu, namespace) = (Tofu::new(scene, version)?, scene.namespace);
    publish(scene, &["1.2.0", "1.10.0", "2.0.0"])?;
    let web = serve(scene)?;
    let write_sources = |edition: &str| {
        scene.chart(&[config_map("'<% .Release.Name %>'", "", &format!("{NUMBERS}, edition: {edition}"))])?;
        scene.write(
            "package/cue.mod/module.cue",
            "module: \"example.com/p\"\nlanguage: version: \"v0.16.0\"\n",
        )?;
        scene.write(
            "package/package.cue",
            &format!(
                "package p\nmeta: {{name: \"p\", version: \"1.0.0\"}}\n#Values: size: *1 | int\nvalues: #Values\nobjects: a: \
                 {{apiVersion: \"v1\", kind: \"ConfigMap\", metadata: name: \"compiled\", data: edition: \"{edition} \\(values.size)\"}}\n"
            ),
        )
    };
    let export = |values: &str| {
        let releases = format!(
            "local: {{source: \"./chart\", version: \"^1\", integers: [\"exact\", \"ports[1]\"], \
             values: {{exact: 9007199254740993, float: 123456789012, ports: [80, 443]}}}}\n\
             listed: {{source: \"chart\", repository: \"http://{}\", version: \"^1\"}}\n\
             compiled: {{source: \"./package\", {values}}}",
            web.host
        );
        scene.write(
            "stack.cue",
            &format!(
                "name: \"s\"\nreleases: [_]: namespace: \"{namespace}\"\nreleases: {{\n{releases}\n}}\n"
            ),
        )?;
        scene.run("cuechart export terraform -o tf --force")?;
        tofu.run("fmt -check -diff", 0)
    };
    let live = |name: &str, key: &str| scene.live(&format!("v1 ConfigMap {name}"), &format!("data.{key}"));
    write_sources("first")?;
    export("values: size: 2")?;
    tofu.apply()?;
    same(live("local", "numbers")?, PRINTED_NUMBERS)?;
    same(live("listed-chart", "version")?, "\"1.10.0\"")?;
    lacks(&scene.says("cuechart import terraform tf -o again.cue")?, &["not-read", "not-evaluated"])?;
    has(&scene.run("cuechart stack template again.cue")?, &[PRINTED_NUMBERS.trim_matches('"')])?;

    // A chart is read where it is, and a package only by an export. No version changes.
    write_sources("second")?;
    tofu.apply()?;
    same(live("local", "edition")?, "\"second\"")?;
    export("values: size: 2")?;
    tofu.apply()?;
    same(live("compiled", "edition")?, "\"second 2\"")?;
    export("")?;
    tofu.apply()?;
    same(live("compiled", "edition")?, "\"second 1\"")
}

fn secrets(scene: &Scene<'_>, version: &str) -> Result<()> {
    let (tofu, namespace) = (Tofu::new(scene, version)?, scene.namespace);
    scene.chart(&[config_map("mirror", "", "values: <% toJson .Values | quote %>")])?;
    let write_stack = |edition: usize, more: &str| {
        let values = format!(
            r#"{{"edition": {edition}, "db": {{"password": "@token", "pin": "@pin", "url": "db://u:@token@host"}},
            "env": [{{"name": "A,", "value": "@token"}}, {{"a.b": ["", "true", "@pin"], "z": ""}}], "args": ["--pin=@pin"]{more}}}"#
        );
        let in_cue =
            values.replace("@token", r"\(secrets.token.value)").replace("@pin", r"\(secrets.pin.value)");
        let release = format!("source: \"./chart\", namespace: \"{namespace}\", values: {in_cue}");
        scene.write(
            "stack.cue",
            &format!(
                "name: \"s\"\nsecrets: {{token: env: \"T\", pin: env: \"P\"}}\nreleases: app: {{{release}}}\n"
            ),
        )?;
        scene.run("cuechart export terraform -o tf --force")?;
        tofu.run("fmt -check -diff", 0)?;
        let token = json::to_string(&TOKEN.into());
        Ok::<_, anyhow::Error>(json::parse(
            &values.replace("@token", &token[1..token.len() - 1]).replace("@pin", PIN),
        )?)
    };
    let mirrored = || -> Result<Node> {
        let text = json::parse(&scene.live("v1 ConfigMap mirror", "data.values")?)?;
        Ok(json::parse(text.as_str().context("no values")?)?)
    };
    let hard =
        r#", "grafana.ini": {"auth.oauth": {"secret": "@token"}}, "users": [{"id": 1, "password": "@pin"}]"#;
    for (edition, more) in ["", "", hard, hard].into_iter().enumerate() {
        let expected = write_stack(edition, more)?;
        if version == OLD && !more.is_empty() {
            has(&tofu.run("init", 1)?, &[">= 3.0.0"])?;
            break;
        }
        lacks(&tofu.apply()?, &["Xq9word", PIN])?;
        same(mirrored()?, expected)?;
        lacks(&tofu.run("plan -destroy", 0)?, &["Xq9word", PIN])?;
    }
    Ok(())
}
