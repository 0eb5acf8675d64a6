//! Imported helmfiles, beside the real helmfile.

use anyhow::Result;
use cuechart_data::{SourceMap, json, yaml};

use super::Test;
use super::layers::encrypt;
use super::objects::config_map;
use super::repositories::{publish, serve};
use super::scene::{Scene, has, lacks, same};

pub const TESTS: &[Test] = &[("helmfile-import", import), ("helmfile-secrets", secrets)];

const HELMFILE: &str = r#"environments:
  default:
    values: [{size: 1, extra: {enabled: false}}]
  prod:
    values: [prod.yaml, {extra: {enabled: true}}]
---
repositories:
  - {name: site, url: "http://HOST"}
helmDefaults: {wait: true, timeout: 120}
templates:
  usual: {namespace: NAMESPACE, chart: ./mirror, labels: {tier: app}, missingFileHandler: Warn}
helmfiles:
  - path: nested/helmfile.yaml.gotmpl
    values: [{edition: {{ .Environment.Name }}}]
releases:
  - name: web
    inherit: [{template: usual}]
    needs: [db]
    values:
      - "values/{{`{{ .Release.Name }}`}}.yaml.gotmpl"
      - values/absent.yaml
      - {big: 123456789012, list: [a, b]}
    set:
      - {name: exact, value: 123456789012}
      - {name: 'a\.b.c', value: "x"}
      - {name: tags, values: [one, 2]}
  - name: db
    inherit: [{template: usual}]
    values: [{size: {{ mul .Values.size 2 }}}]
  - {name: listed, namespace: NAMESPACE, chart: site/chart, version: "~1.0", condition: extra.enabled}
"#;

const VALUES: &str = r#"size: {{ .Values.size }}
who: {{ .Release.Name }}.{{ .Release.Namespace }}
region: {{ .Values | get "region" "none" | quote }}
token: {{ requiredEnv "TOKEN" | quote }}
file: {{ readFile "note.txt" | toJson }}
list: [z]
"#;

/// The objects in what was printed, in one order and one form. A stack names each one's namespace, and Helm does not.
pub fn objects(printed: &str) -> Result<Vec<String>> {
    let mut documents = yaml::parse_all(&SourceMap::new().add("printed", printed))?;
    for object in &mut documents {
        object.as_map_mut().and_then(|fields| fields.get_mut("metadata")?.as_map_mut()?.remove("namespace"));
    }
    let mut objects =
        Vec::from_iter(documents.iter().filter(|one| !one.is_null()).map(|one| json::to_go_string(one)));
    objects.sort();
    Ok(objects)
}

fn mirror_chart(scene: &Scene<'_>) -> Result<()> {
    let data = "values: {{ toJson .Values | quote }}, numbers: '{{ kindOf .Values.big }} {{ kindOf .Values.exact }}'";
    scene.write("mirror/Chart.yaml", "{apiVersion: v2, name: mirror, version: 1.0.0}")?;
    scene.write("mirror/templates/all.yaml", &config_map("'{{ .Release.Name }}'", "", data))
}

fn import(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.3", "1.1.0"])?;
    mirror_chart(scene)?;
    let site = serve(scene)?;
    scene.write(
        "helmfile.yaml.gotmpl",
        &HELMFILE.replace("HOST", &site.host).replace("NAMESPACE", scene.namespace),
    )?;
    let nested = format!(
        "name: inner, namespace: {}, chart: ../mirror, values: [{{edition: '{{{{ .Values.edition }}}}'}}]",
        scene.namespace
    );
    scene.write(
        "nested/helmfile.yaml.gotmpl",
        &format!("environments: {{default: {{}}, prod: {{}}}}\n---\nreleases: [{{{nested}}}]\n"),
    )?;
    scene.write("prod.yaml", "{size: 3, region: \"eu \\\\(west)\"}")?;
    scene.write("values/web.yaml.gotmpl", VALUES)?;
    scene.write("values/note.txt", "two\nlines\n")?;

    scene.run("cuechart import helmfile")?;
    for environment in ["default", "prod"] {
        let [theirs, ours] = ["helmfile template", "cuechart stack template"]
            .map(|command| objects(&scene.run(&format!("TOKEN=canary-1 {command} -e {environment}"))?));
        same(ours?, theirs?)?;
    }
    scene.run("TOKEN=canary-1 helmfile sync -e prod")?;
    scene.run("TOKEN=canary-1 cuechart stack diff -e prod --detailed-exitcode")?;
    same(scene.run("helm list -q")?, "db\ninner\nlisted\nweb\n")
}

fn secrets(scene: &Scene<'_>) -> Result<()> {
    mirror_chart(scene)?;
    let key = encrypt(scene, "secrets.yaml", "db: {password: canary-from-sops}\n")?;
    let helmfile = r#"releases:
  - name: app
    chart: ./mirror
    secrets: [secrets.yaml]
    values: [{db: {user: shop}, token: {{ exec "sh" (list "-c" "touch ran; printf canary-from-command") | quote }}}]
    hooks: [{events: [prepare], command: touch, args: [hooked]}]
"#;
    scene.write("helmfile.yaml.gotmpl", helmfile)?;
    has(&scene.says(&format!("{key} cuechart import helmfile"))?, &["no-counterpart", "hooks"])?;
    same(["ran", "hooked"].map(|file| scene.path(file).exists()), [false; 2])?;
    let stack = scene.read("stack.cue")?;
    has(&stack, &["`hooks` has no counterpart"])?;
    lacks(&stack, &["canary-from-sops"])?;
    has(
        &scene.run(&format!("{key} APP_TOKEN=canary-from-variable cuechart stack template"))?,
        &["canary-from-sops", "canary-from-variable", "shop"],
    )
}
