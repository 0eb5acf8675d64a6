//! Bundles that are sealed with no cluster, and get their passwords when they are applied.

use anyhow::{Result, ensure};

use super::Test;
use super::fleet::second_cluster;
use super::objects::config_map;
use super::registries::open_registry;
use super::scene::{Scene, has, lacks, same};

pub const TESTS: &[Test] = &[("holes-two-clusters", two_clusters)];

/// One password is looked up, one is drawn each time, and the third is an authority's key.
const SECRET: &str = r#"<% $old := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict %>
<% $kept := $old.kept | default (randAlphaNum 16 | b64enc) %><% $authority := genCA "db" 365 %>
apiVersion: v1
kind: Secret
metadata:
  name: <% .Release.Name %>
data:
  kept: <% $kept | quote %>
  url: <% printf "db://u:%s@host" (b64dec $kept) | b64enc | quote %>
  drawn: <% randAlphaNum 24 | b64enc | quote %>
  ca.crt: <% $authority.Cert | b64enc %>
  ca.key: <% $authority.Key | b64enc %>"#;

fn two_clusters(scene: &Scene<'_>) -> Result<()> {
    let (_second, registry, namespace) = (second_cluster(scene)?, open_registry(scene)?, scene.namespace);
    scene.run("COSIGN_PASSWORD=example cosign generate-key-pair")?;
    scene.chart(&[
        SECRET.into(),
        config_map("'<% .Release.Name %>'", "", "edition: '<% .Chart.Version %>'"),
    ])?;
    let shared = format!("releases: [_]: {{source: \"./chart\", namespace: \"{namespace}\"}}");
    scene.write(
        "stack.cue",
        &format!("name: \"fleet\"\n{shared}\nreleases: {{app: needs: [\"db\"], db: {{}}}}\n"),
    )?;
    let data = |context: &str| {
        scene.run(&format!(
            "kubectl get secret db app -o jsonpath={{..data}} -n {namespace} --context {context}"
        ))
    };

    let mut passwords = Vec::new();
    for version in ["1.0.0", "1.1.0"] {
        scene.write("chart/Chart.yaml", &format!("{{apiVersion: v2, name: chart, version: {version}}}"))?;
        let sealing = format!(
            "KUBECONFIG=none COSIGN_PASSWORD=example cuechart stack bundle -o sealed-{version} --sign cosign.key"
        );
        lacks(&scene.says(&sealing)?, &["generated-secret"])?;
        let mut carried = Vec::new();
        for file in ["01-db", "02-app"] {
            let push = format!(
                "cuechart push sealed-{version}/{file}.bundle oci://{}/fleet --plain-http --sign cosign.key",
                registry.host
            );
            // What stands around the password in `url` might be a secret too.
            scene.fails(&format!("COSIGN_PASSWORD=example {push}"), &["holds-secrets"])?;
            let pushed = scene.run(&format!("COSIGN_PASSWORD=example {push} --include-secrets"))?;
            carried.push(scene.run(&format!(
                "cuechart pull {} --plain-http --verify cosign.pub -d carried",
                pushed.trim()
            ))?);
        }
        for context in ["east", "west"] {
            for file in &carried {
                let flags = format!("{} --verify cosign.pub --offline --kube-context {context}", file.trim());
                let review = scene.run(&format!("cuechart diff {flags}"))?;
                has(&review, &[version])?;
                ensure!(review.contains("Secret/") == (version == "1.0.0"), "{review}");
                scene.run(&format!("cuechart apply {flags} --create-namespace"))?;
            }
            passwords.push(data(context)?);
        }
    }
    same(&passwords[2..], &passwords[..2])?;
    ensure!(passwords[0] != passwords[1], "both clusters have the same passwords");
    same(scene.secret("db", "url")?, format!("db://u:{}@host", scene.secret("db", "kept")?))?;
    lacks(&passwords.concat(), &["hole"])?;
    // Helm sees an ordinary release, and the folder applies as a whole.
    lacks(&scene.run("helm get manifest db --kube-context east")?, &["cuechart-hole"])?;
    scene.run("cuechart apply sealed-1.0.0 --verify cosign.pub --kube-context east")?;
    same(scene.live("v1 ConfigMap app", "data.edition")?, "\"1.0.0\"")?;
    same(&data("east")?, &passwords[0])
}
