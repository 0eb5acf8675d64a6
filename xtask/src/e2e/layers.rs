//! What a stack reads besides charts: encrypted files, commands, plain manifests and the cluster.

use anyhow::{Context, Result};

use super::Test;
use super::objects::{config_map, secret, widget_crd};
use super::scene::{Scene, has, lacks, same};

pub const TESTS: &[Test] = &[("stack-sops", sops), ("stack-manifests", manifests)];

/// Encrypts a file in its place. Gives the variable with which `sops` can read it.
pub fn encrypt(scene: &Scene<'_>, file: &str, text: &str) -> Result<String> {
    scene.write(file, text)?;
    scene.run("age-keygen -o age.key")?;
    let key = scene.read("age.key")?;
    let public = key.lines().find_map(|line| line.strip_prefix("# public key: ")).context("no public key")?;
    scene.run(&format!("SOPS_DISABLE_VERSION_CHECK=1 sops encrypt --age {public} --in-place {file}"))?;
    Ok(format!("SOPS_AGE_KEY_FILE={}", scene.path("age.key").display()))
}

fn sops(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[secret("'<% .Release.Name %>'", "token: '<% .Values.db.token %>'")])?;
    let key = encrypt(scene, "secrets/prod.yaml", "db: {token: canary-from-sops}\n")?;
    let stack = r#"
        name: "s"
        secrets: prod: sops: "secrets/prod.yaml"
        secrets: vault: command: ["sh", "-c", "echo run >> runs; echo canary-from-command"]
        releases: a: values: [secrets.prod.value]
        releases: b: values: db: token: secrets.vault.value
        releases: c: values: db: token: "plain"
        "#;
    let shared = format!(
        "releases: [_]: {{source: \"./chart\", namespace: \"{}\", createNamespace: true}}",
        scene.namespace
    );
    scene.write("stack.cue", &format!("{stack}\n{shared}\n"))?;
    scene.run("cuechart stack apply --only c")?;
    same(scene.path("runs").exists(), false)?;
    scene.refuses("cuechart stack apply --only a", &["missing-secret", "sops"])?;
    lacks(
        &(scene.says(&format!("{key} cuechart stack diff"))?
            + &scene.says(&format!("{key} cuechart stack apply"))?),
        &["canary"],
    )?;
    same(
        [scene.secret("a", "token")?, scene.secret("b", "token")?],
        ["canary-from-sops", "canary-from-command"],
    )?;
    same(scene.read("runs")?, "run\nrun\n")?;
    scene.fails("cuechart template chart -f secrets/prod.yaml", &["encrypted"]).map(drop)
}

fn manifests(scene: &Scene<'_>) -> Result<()> {
    let widget = |size: &str| {
        format!(
            "{{apiVersion: manifests.example.com/v1, kind: Widget, metadata: {{name: w}}, spec: {{size: {size}}}}}"
        )
    };
    scene.write("crds/widget.yaml", &widget_crd("manifests.example.com", "size: {type: integer}"))?;
    scene.write("plain/text.yaml", &config_map("text", "", "a: '{{ .Values.stays }}'"))?;
    scene.write("plain/more/widget.yml", &widget("1"))?;
    let shared = format!(
        "releases: [key=_]: {{source: \"./\\(key)\", namespace: \"{}\", createNamespace: true}}",
        scene.namespace
    );
    scene.write(
        "stack.cue",
        &format!("name: \"s\"\n{shared}\nreleases: {{crds: {{}}, plain: needs: [\"crds\"]}}\n"),
    )?;
    scene.run("cuechart stack apply")?;
    same(scene.live("v1 ConfigMap text", "data.a")?, "\"{{ .Values.stays }}\"")?;
    has(&scene.run("helm get manifest plain")?, &["Widget"])?;

    // Only the cluster knows the kind now.
    scene.write("stack.cue", &format!("name: \"s\"\n{shared}\nreleases: plain: {{}}\n"))?;
    scene.write("plain/more/widget.yml", &widget("large"))?;
    scene.run("cuechart stack vet")?;
    scene.wait_for_schema("manifests.example.com/v1")?;
    scene.fails("cuechart stack vet --cluster", &["wrong-type", "widget.yml"]).map(drop)
}
