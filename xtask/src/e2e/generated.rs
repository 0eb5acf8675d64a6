//! Generated passwords and certificates, from one revision to the next.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Test;
use super::objects::{config_map, secret};
use super::scene::{Scene, has, lacks, same};

pub const TESTS: &[Test] = &[
    ("generated-in-a-chart", |scene| kept_everywhere(scene, "cuechart", "chart")),
    ("generated-in-a-package", |scene| kept_everywhere(scene, "cuechart", "package")),
    ("generated-by-helm", |scene| kept_everywhere(scene, "helm", "chart")),
    ("generated-and-lost", lost),
    ("generated-certificates", certificates),
    ("generated-in-bundles", in_bundles),
    ("generated-nonces", nonces),
];

const SECRETS: &str = r#"
{{- $password := randAlphaNum 16 }}
{{- $ca := genCA "ca" 365 }}
{{- $server := genSignedCert "web" nil (list "web.example.com") 365 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: main
data:
  password: {{ $password | b64enc }}
  other: {{ randAlphaNum 16 | lower | b64enc }}
  tls.crt: {{ $server.Cert | b64enc }}
  tls.key: {{ $server.Key | b64enc }}
  ca.crt: {{ $ca.Cert | b64enc }}
---
apiVersion: v1
kind: Secret
metadata:
  name: client
stringData:
  url: "pg://app:{{ $password }}@{{ .Values.host }}/shop"
  hash: {{ htpasswd "app" $password | quote }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}
webhooks:
  - name: web.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: web, namespace: {{ .Release.Namespace | quote }}}
      caBundle: {{ $ca.Cert | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum: {{ print $password $server.Cert | sha256sum | quote }}
    spec:
      containers: [{name: main, image: shop}]
"#;

const INCLUDER: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: includer
spec:
  selector:
    matchLabels: {app: includer}
  template:
    metadata:
      labels: {app: includer}
      annotations:
        checksum: {{ include (print .Template.BasePath "/token.yaml") . | sha256sum | quote }}
    spec:
      containers: [{name: main, image: shop}]
"#;

const TOKEN: &str =
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: token\ndata:\n  token: {{ randAlpha 20 | b64enc }}\n";

fn kept_everywhere(scene: &Scene<'_>, installer: &str, source: &str) -> Result<()> {
    scene.chart(&[SECRETS.into()])?;
    scene.write("chart/values.yaml", "host: db\n")?;
    scene.write("chart/templates/token.yaml", TOKEN)?;
    scene.write("chart/templates/includer.yaml", INCLUDER)?;
    if source == "package" {
        scene.run("cuechart convert chart -o package")?;
    }
    let webhook =
        format!("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration {}", scene.namespace);
    let checksum = |name: &str| scene.live(&format!("apps/v1 Deployment {name}"), "spec.template.metadata");
    let state = || {
        let secrets = [
            scene.live("v1 Secret main", "data")?,
            scene.secret("client", "hash")?,
            scene.secret("token", "token")?,
        ];
        has(&scene.live(&webhook, "webhooks")?, &[&BASE64_STANDARD.encode(scene.secret("main", "ca.crt")?)])?;
        has(&scene.secret("client", "url")?, &[&scene.secret("main", "password")?])?;
        anyhow::Ok((secrets, checksum("web")?))
    };
    scene.run(&format!("{installer} install r {source} --create-namespace"))?;
    let (first, installed_checksum) = (state()?, checksum("includer")?);
    let said = scene.says(&format!("cuechart upgrade r {source} --set host=elsewhere"))?;
    has(&said, &["kept the generated", "password", "Secret/main", "--rotate-generated"])?;
    lacks(&said, &[&scene.secret("main", "password")?])?;
    same(&state()?, &first)?;
    has(&scene.secret("client", "url")?, &["@elsewhere/"])?;
    has(&scene.run("helm get manifest r")?, &[&BASE64_STANDARD.encode(scene.secret("main", "tls.key")?)])?;
    // Helm's checksum is of a draw that it threw away, so that one changes once.
    let steady = if installer == "helm" { checksum("includer")? } else { installed_checksum };
    scene.writes()?;
    has(&scene.run(&format!("cuechart upgrade r {source}"))?, &["nothing has changed"])?;
    same(scene.writes()?, [""; 0])?;

    scene.client().delete(&scene.locate("v1 Secret main")?, None)?;
    scene.run(&format!("cuechart upgrade r {source} --set host=db"))?;
    same((&state()?, &checksum("includer")?), (&first, &steady))?;
    scene.run(&format!("cuechart upgrade r {source} --rotate-generated"))?;
    let rotated = state()?;
    ensure!(rotated.0.iter().zip(&first.0).all(|(new, old)| new != old), "something was not rotated");
    ensure!(rotated.1 != first.1 && checksum("includer")? != steady, "the pods keep the old secrets");
    Ok(())
}

fn lost(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[
        secret("s", "key: '<% randAlphaNum 16 | sha256sum %>'"),
        config_map("a", "", "k: '<% .Values.k %>'"),
    ])?;
    scene.run("cuechart install r chart --create-namespace")?;
    let first = scene.secret("s", "key")?;
    has(&scene.run("cuechart upgrade r chart")?, &["nothing has changed"])?;
    scene.refuses("cuechart upgrade r chart --set k=1", &["key of Secret/s", "--rotate-generated"])?;
    scene.run("cuechart upgrade r chart --set k=1 --rotate-generated")?;
    ensure!(scene.secret("s", "key")? != first);
    Ok(())
}

fn certificates(scene: &Scene<'_>) -> Result<()> {
    let chart = |more: &str| {
        let draws =
            "<% $ca := genCA `ca` 3650 %><% $leaf := genSignedCert `web` nil (list .Values.host) 10 $ca %>\n";
        let data = format!(
            "ca: <% quote $ca.Cert %>, crt: <% quote $leaf.Cert %>, key: <% quote $leaf.Key %>, {more}"
        );
        scene.chart(&[format!("{draws}{}", secret("s", &data))])
    };
    chart("")?;
    scene.run("cuechart install r chart --create-namespace --set host=a")?;
    has(&scene.says("cuechart upgrade r chart")?, &["certificate-expiry", "crt of Secret/s expires"])?;
    // The authority's key was never stored, so it can neither sign another name nor be shown.
    scene.refuses("cuechart upgrade r chart --set host=b", &["crt", "--rotate-generated"])?;
    chart("ca.key: <% quote $ca.Key %> ")?;
    scene.refuses("cuechart upgrade r chart", &["ca.key", "--rotate-generated"])?;
    scene.run("cuechart upgrade r chart --rotate-generated")?;
    let (authority, leaf) = (scene.secret("s", "ca")?, scene.secret("s", "crt")?);
    has(&scene.says("cuechart upgrade r chart --set host=b")?, &["generated crt, key of Secret/s anew"])?;
    ensure!(scene.secret("s", "ca")? == authority && scene.secret("s", "crt")? != leaf);
    Ok(())
}

fn in_bundles(scene: &Scene<'_>) -> Result<()> {
    let objects =
        [secret("s", "password: 'p<% randAlphaNum 16 %>'"), config_map("a", "", "k: '<% .Values.k %>'")];
    let password = || scene.secret("s", "password");
    scene.release(&objects)?;
    let first = password()?;
    scene.run("cuechart apply b")?;
    scene.seal(&objects)?;
    scene.run("cuechart apply b")?;
    same(&password()?, &first)?;
    scene.run("cuechart bundle r chart -o kept --cluster --set k=1")?;
    scene.run("cuechart apply kept")?;
    same(&password()?, &first)?;
    scene.run("cuechart bundle r chart -o rotated --cluster --rotate-generated")?;
    scene.run("cuechart apply rotated")?;
    ensure!(password()? != first, "the password stayed");
    scene.refuses(
        "cuechart apply kept",
        &["replace password in Secret/s", "bundle --cluster", "--rotate-generated"],
    )?;
    let second = password()?;
    scene.run("cuechart apply b --rotate-generated")?;
    ensure!(password()? != second, "the password stayed");
    Ok(())
}

fn nonces(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[
        config_map(
            "a",
            "annotations: {roll: 'r<% randAlphaNum 12 %>', at: '<% now %>'}",
            "k: '<% .Values.k %>'",
        ),
        config_map("named-<% randAlphaNum 8 | lower %>", "", ""),
    ])?;
    let state = || {
        anyhow::Ok([
            scene.live("v1 ConfigMap a", "metadata.annotations.roll")?,
            scene.names("v1 ConfigMap")?.concat(),
        ])
    };
    scene.run("cuechart install r chart --create-namespace")?;
    let first = state()?;
    same(scene.run("cuechart diff r chart --detailed-exitcode")?, "")?;
    has(&scene.run("cuechart upgrade r chart")?, &["nothing has changed"])?;
    scene.run("cuechart upgrade r chart --set k=1")?;
    ensure!(state()?.iter().zip(&first).all(|(new, old)| new != old), "a nonce was kept");
    Ok(())
}
