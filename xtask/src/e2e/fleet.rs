//! Carrying releases to the clusters that they are meant for.

use anyhow::Result;
use serde_json::json;

use super::Test;
use super::objects::config_map;
use super::registries::open_registry;
use super::scene::{Scene, has, same};
use crate::control_plane::ControlPlane;
use crate::schemas;

pub const TESTS: &[Test] = &[
    ("fleet-bundles-travel", bundles_travel),
    ("fleet-idle-lookup", idle_lookup),
    ("fleet-contexts", contexts),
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
    let object = config_map("{{ .Release.Name }}", "", "a: '{{ ternary $key \"fixed\" .Values.copy }}'");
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

fn contexts(scene: &Scene<'_>) -> Result<()> {
    let (second, namespace) = (ControlPlane::start(schemas::NEWEST)?, scene.namespace);
    let mut kubeconfig = json!({"apiVersion": "v1", "kind": "Config", "current-context": "west"});
    let planes = [("east", &scene.world.cluster), ("west", &second)];
    for (list, field) in [("clusters", "cluster"), ("users", "user")] {
        let named = |(name, plane): &(&str, &ControlPlane)| {
            Ok(
                json!({"name": name, field: plane.kubeconfig(namespace, &["system:masters"])?[list][0][field]}),
            )
        };
        kubeconfig[list] = planes.iter().map(named).collect::<Result<_>>()?;
    }
    kubeconfig["contexts"] = planes
        .iter()
        .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": name}}))
        .collect();
    scene.write("kubeconfig", &kubeconfig.to_string())?;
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
