//! Carrying releases to the clusters that they are meant for.

use anyhow::Result;
use serde_json::json;

use super::Test;
use super::objects::config_map;
use super::registries::open_registry;
use super::repositories::serve;
use super::scene::{Scene, has, same};
use crate::control_plane::ControlPlane;
use crate::schemas;

pub const TESTS: &[Test] = &[
    ("fleet-bundles-travel", bundles_travel),
    ("fleet-idle-lookup", idle_lookup),
    ("fleet-contexts", contexts),
    ("fleet-provenance", provenance),
    ("fleet-recreate", recreate),
];

fn write_chart(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("{{ .Release.Name }}", "", "a: '{{ .Values.text }}'")])?;
    scene.write("chart/values.yaml", "text: first\n")
}

fn bundles_travel(scene: &Scene<'_>) -> Result<()> {
    let (registry, namespace) = (open_registry(scene)?, scene.namespace);
    let (place, password) = (format!("oci://{}/fleet", registry.host), "COSIGN_PASSWORD=example");
    write_chart(scene)?;
    scene.run(&format!("{password} cosign generate-key-pair"))?;
    scene.run(&format!("{password} cosign generate-key-pair --output-key-prefix other"))?;
    scene.write("stack.cue", &format!("name: \"fleet\"\nreleases: [_]: {{source: \"./chart\", namespace: \"{namespace}\"}}\nreleases: {{b: needs: [\"a\"], a: {{}}}}\n"))?;
    scene.run(&format!("{password} cuechart stack bundle -o sealed --sign cosign.key"))?;
    scene.refuses("cuechart apply sealed --create-namespace --verify other.pub", &["wrong-signature"])?;
    has(
        &scene.run("cuechart apply sealed --create-namespace --verify cosign.pub")?,
        &["installed a", "installed b"],
    )?;

    // The next version is signed by cosign in its default form, and travels as files.
    scene.run("cuechart bundle a chart --set text=second -o next.bundle")?;
    scene.run(&format!("cuechart push sealed/01-a.bundle {place} --plain-http"))?;
    scene.fails(&format!("cuechart push next.bundle {place} --plain-http"), &["tag-in-use"])?;
    let pushed = scene.run(&format!("cuechart push next.bundle {place}/a:next --plain-http"))?;
    let signed = pushed.trim().replace("oci://", "").replace(":next@", "@");
    scene.run(&format!("{password} cosign sign -y --use-signing-config=false --tlog-upload=false --allow-http-registry --key cosign.key {signed}"))?;
    scene.fails(
        &format!("cuechart pull {place}/a:next --plain-http --verify other.pub"),
        &["wrong-signature"],
    )?;
    let pulled =
        scene.run(&format!("cuechart pull {place}/a:next --plain-http --verify cosign.pub -d carried"))?;
    let pulled = pulled.trim();
    scene.refuses(&format!("cuechart diff {pulled} --verify other.pub --offline"), &["wrong-signature"])?;
    has(
        &scene.run(&format!("cuechart diff {pulled} --verify cosign.pub --offline"))?,
        &[r#"data.a: "first" -> "second""#],
    )?;
    // The proof is of that archive alone.
    std::fs::copy(scene.path(&format!("{pulled}.sig")), scene.path("sealed/01-a.bundle.sig"))?;
    scene.refuses("cuechart apply sealed/01-a.bundle --verify cosign.pub", &["wrong-signature"])?;
    scene.run(&format!("cuechart apply {pulled} --verify cosign.pub --offline"))?;
    same(scene.live("v1 ConfigMap a", "data.a")?, r#""second""#)
}

fn idle_lookup(scene: &Scene<'_>) -> Result<()> {
    let read =
        r#"{{- $key := dig "data" .Values.key "none" (lookup "v1" "Secret" .Release.Namespace "given") }}"#;
    let object =
        config_map("{{ .Release.Name }}", "", "a: '{{ ternary (len $key) \"fixed\" .Values.copy }}'");
    scene.chart(&[format!("{read}\n{object}")])?;
    scene.write("chart/values.yaml", "{key: tls.key, copy: false}")?;
    scene.run("cuechart bundle idle chart -o idle.bundle")?;
    scene.run("cuechart bundle used chart --set copy=true -o used.bundle")?;
    scene.create_namespace()?;
    scene.run(&format!(
        "kubectl create secret generic given --from-literal=tls.key=a -n {}",
        scene.namespace
    ))?;
    scene.fails("cuechart apply used.bundle", &["false-assumption"])?;
    has(&scene.says("cuechart diff used.bundle")?, &["false-assumption"])?;
    scene.run("cuechart apply idle.bundle").map(drop)
}

/// Starts a second control plane. The kubeconfig then has the context `east`, and the new one as `west`, its current.
pub fn second_cluster(scene: &Scene<'_>) -> Result<(ControlPlane, serde_json::Value)> {
    let second = ControlPlane::start(schemas::NEWEST)?;
    let mut kubeconfig = json!({"apiVersion": "v1", "kind": "Config", "current-context": "west"});
    let planes = [("east", &scene.world.cluster), ("west", &second)];
    for (list, field) in [("clusters", "cluster"), ("users", "user")] {
        let named = |(name, plane): &(&str, &ControlPlane)| {
            Ok(
                json!({"name": name, field: plane.kubeconfig(scene.namespace, &["system:masters"])?[list][0][field]}),
            )
        };
        kubeconfig[list] = planes.iter().map(named).collect::<Result<_>>()?;
    }
    kubeconfig["contexts"] = planes
        .iter()
        .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": name}}))
        .collect();
    scene.write("kubeconfig", &kubeconfig.to_string())?;
    Ok((second, kubeconfig))
}

fn contexts(scene: &Scene<'_>) -> Result<()> {
    let ((_second, mut kubeconfig), namespace) = (second_cluster(scene)?, scene.namespace);
    write_chart(scene)?;
    let write_stack = |releases: &str| {
        let shared = format!(
            "releases: [_]: {{source: \"./chart\", namespace: \"{namespace}\", createNamespace: true}}"
        );
        scene.write(
            "stack.cue",
            &format!("name: \"{namespace}\"\nkubeContext: \"east\"\n{shared}\nreleases: {{{releases}}}\n"),
        )
    };
    let listed = |context: &str| scene.run(&format!("helm list -q --kube-context {context}"));

    write_stack(r#"a: {}, b: {needs: ["a"], kubeContext: "west"}, twin: {name: "a", kubeContext: "west"}"#)?;
    let rows = scene.json("cuechart stack apply --dry-run")?;
    same(
        rows.as_array().into_iter().flatten().map(|row| row["result"].to_string()).collect::<String>(),
        r#""installed""#.repeat(3),
    )?;
    scene.run("cuechart stack apply")?;
    same([listed("east")?, listed("west")?], ["a\n", "a\nb\n"])?;

    write_stack(
        r#"a: {}, b: {enabled: false, kubeContext: "west"}, twin: {name: "a", kubeContext: "west"}"#,
    )?;
    has(&scene.says("cuechart stack diff")?, &["release b in the namespace", "stays until --prune"])?;
    // This user has rights in one namespace only.
    for context in ["east", "west"] {
        scene.run(&format!("kubectl create rolebinding own --clusterrole=cluster-admin --user=tenant -n {namespace} --context {context}"))?;
    }
    for user in kubeconfig["users"].as_array_mut().into_iter().flatten() {
        (user["user"]["as"], user["user"]["as-groups"]) = (json!("tenant"), json!([]));
    }
    scene.write("tenant", &kubeconfig.to_string())?;
    scene.run("cuechart stack apply --prune --kubeconfig tenant")?;
    same([listed("east")?, listed("west")?], ["a\n", "a\n"])
}

fn provenance(scene: &Scene<'_>) -> Result<()> {
    write_chart(scene)?;
    scene.write("home/.keep", "")?;
    let make_keys = || {
        for name in ["maker", "other"] {
            scene.run(&format!("gpg --batch --passphrase= --quick-generate-key {name} rsa2048"))?;
            scene.run(&format!("gpg --output {name}.gpg --export {name}"))?;
        }
        scene.run("gpg --output secret.gpg --export-secret-keys maker")
    };
    make_keys().and(scene.run("gpgconf --kill gpg-agent"))?;
    scene.run("helm package chart -d site --sign --key maker --keyring secret.gpg")?;
    scene.run("helm package chart -d site --version 0.9.0")?;
    scene.run("helm repo index site")?;
    let (site, registry) = (serve(scene)?, open_registry(scene)?);
    scene.run(&format!("helm push site/chart-1.0.0.tgz oci://{} --plain-http", registry.host))?;

    let listed = format!("chart --repo http://{}", site.host);
    scene.run(&format!("cuechart pull {listed} --verify maker.gpg -d carried"))?;
    scene.run("helm verify carried/chart-1.0.0.tgz --keyring maker.gpg")?;
    for source in [&listed, &format!("oci://{}/chart --plain-http", registry.host), "carried/chart-1.0.0.tgz"]
    {
        has(&scene.run(&format!("cuechart template r {source} --verify maker.gpg"))?, &["first"])?;
        scene.fails(&format!("cuechart template r {source} --verify other.gpg"), &["wrong-signature"])?;
    }
    scene
        .fails(&format!("cuechart template r {listed} --version 0.9.0 --verify maker.gpg"), &["unsigned"])?;
    std::fs::copy(scene.path("site/chart-0.9.0.tgz"), scene.path("carried/chart-1.0.0.tgz"))?;
    scene
        .fails("cuechart template r carried/chart-1.0.0.tgz --verify maker.gpg", &["wrong-signature"])
        .map(drop)
}

fn recreate(scene: &Scene<'_>) -> Result<()> {
    let pod = "{metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}";
    scene.chart(&[format!(
        "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, \
         spec: {{serviceName: <% .Values.service %>, selector: {{matchLabels: {{app: db}}}}, template: {pod}}}}}"
    )])?;
    scene.run("cuechart install r chart --create-namespace --wait --set service=old")?;
    let pod = scene.live("v1 Pod db-0", "metadata.uid")?;
    scene.refuses("cuechart upgrade r chart --set service=new", &["--recreate StatefulSet/db"])?;
    scene.run("cuechart upgrade r chart --wait --set service=new --recreate statefulset/db")?;
    same(scene.live("apps/v1 StatefulSet db", "spec.serviceName")?, "\"new\"")?;
    same(scene.live("v1 Pod db-0", "metadata.uid")?, pod)?;
    // Nothing is made anew that need not be.
    let set = scene.live("apps/v1 StatefulSet db", "metadata.uid")?;
    scene.run("cuechart upgrade r chart --set service=new --recreate StatefulSet/db")?;
    same(scene.live("apps/v1 StatefulSet db", "metadata.uid")?, set)
}
