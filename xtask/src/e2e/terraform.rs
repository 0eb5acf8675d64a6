//! Releases that go to and from Terraform's real Helm provider.

use anyhow::{Context, Result};
use cuechart_data::{Node, json};

use super::Test;
use super::objects::config_map;
use super::repositories::{publish, serve};
use super::scene::{Scene, has, lacks, same};
use super::tofu::{NEW, PIN, TOKEN, Tofu};

const OLD: &str = "2.17.0";

pub const TESTS: &[Test] = &[
    ("provider-2-takeover", |scene| takeover(scene, OLD)),
    ("provider-3-takeover", |scene| takeover(scene, NEW)),
    ("provider-2-export", |scene| export(scene, OLD)),
    ("provider-3-export", |scene| export(scene, NEW)),
    ("provider-2-secrets", |scene| secrets(scene, OLD)),
    ("provider-3-secrets", |scene| secrets(scene, NEW)),
];

/// Shows whether a chart gets integers or floats.
pub const NUMBERS: &str = "numbers: '<% .Values.exact %> <% kindOf .Values.exact %> <% .Values.float %> \
                       <% range .Values.ports %><% kindOf . %> <% end %>'";
pub const PRINTED_NUMBERS: &str = r#""9007199254740993 int64 1.23456789012e+11 float64 int64 ""#;

fn takeover(scene: &Scene<'_>, version: &str) -> Result<()> {
    let (tofu, namespace) = (Tofu::new(scene, "tofu", version)?, scene.namespace);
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
    let (tofu, namespace) = (Tofu::new(scene, "tofu", version)?, scene.namespace);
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
    let (tofu, namespace) = (Tofu::new(scene, "tofu", version)?, scene.namespace);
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
