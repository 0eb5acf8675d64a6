//! What a registry's tags lead to, beside Helm: which are versions, and charts behind an index.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Test;
use super::registries::open_registry;
use super::scene::{Scene, has};

pub const TESTS: &[Test] = &[("tags-as-versions", versions), ("tags-of-indexes", indexes)];

const INDEX: &str = "application/vnd.oci.image.index.v1+json";

/// Has Helm push a chart to `HOST/team/NAME:VERSION`.
fn push(scene: &Scene<'_>, host: &str, name: &str, version: &str) -> Result<()> {
    scene.write(
        &format!("{name}/Chart.yaml"),
        &format!("{{apiVersion: v2, name: {name}, version: {version}}}"),
    )?;
    scene.run(&format!("helm package {name}"))?;
    scene.run(&format!("helm push {name}-{version}.tgz oci://{host}/team --plain-http")).map(drop)
}

fn versions(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let app = format!("{}/team/app", registry.host);
    for version in ["1.0.0", "2.0.0"] {
        push(scene, &registry.host, "app", version)?;
    }
    scene.run(&format!("oras tag --plain-http {app}:1.0.0 20260131 9.1 v9.0.0 08.0.0 77-abc"))?;
    for program in ["helm", "cuechart"] {
        let show = |flags: &str| format!("{program} show chart oci://{app} --plain-http {flags}");
        for flags in ["", "--devel", "--version >=2"] {
            has(&scene.run(&show(flags))?, &["version: 2.0.0"]).with_context(|| show(flags))?;
        }
        for flags in ["--version 20260131", "--version 9.1", "--version v9.0.0"] {
            has(&scene.run(&show(flags))?, &["version: 1.0.0"]).with_context(|| show(flags))?;
        }
        scene.fails(&show("--version >=3"), &[])?;
    }
    for flags in ["", "--offline"] {
        let line = format!("cuechart show oci://{app} --plain-http --version 2.0 {flags}");
        has(&scene.run(&line)?, &["version: 2.0.0"]).context(line)?;
    }
    Ok(())
}

fn indexes(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let (host, app) = (&registry.host, format!("{}/team/app", registry.host));
    push(scene, host, "app", "1.0.0")?;
    for name in ["other", "third"] {
        push(scene, host, name, "1.0.0")?;
        scene.run(&format!(
            "oras cp --from-plain-http --to-plain-http {host}/team/{name}:1.0.0 {app}:{name}"
        ))?;
    }
    scene.write("note.txt", "not a chart")?;
    scene.run(&format!("oras push --plain-http {app}:note note.txt"))?;
    let index = |tag: &str, listed: &[&str]| {
        let describe = |tag: &&str| -> Result<Value> {
            let text = scene.run(&format!("oras manifest fetch --plain-http --descriptor {app}:{tag}"))?;
            Ok(serde_json::from_str(&text)?)
        };
        let manifests = listed.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests});
        scene.write("index.json", &index.to_string())?;
        scene.run(&format!("oras manifest push --plain-http {app}:{tag} index.json"))
    };
    index("2.0.0", &["note", "1.0.0"])?;
    index("3.0.0", &["2.0.0"])?;
    index("mixed", &["other", "1.0.0", "third"])?;
    index("unclear", &["other", "third"])?;
    index("empty", &["note"])?;

    for line in ["helm show chart", "cuechart show"] {
        has(&scene.run(&format!("{line} oci://{app}:2.0.0 --plain-http"))?, &["name: app"])?;
    }
    let show = |tag: &str| format!("cuechart show oci://{app}{tag} --plain-http");
    has(&scene.run(&show(""))?, &["name: app"])?;
    has(&scene.run(&show(":mixed"))?, &["name: app"])?;
    scene.fails(&show(":unclear"), &["wrong-artifact", "several"])?;
    scene.fails(&show(":empty"), &["wrong-artifact", "is not a chart"])?;
    let offline = show(":3.0.0 --offline");
    drop(registry);
    has(&scene.run(&offline)?, &["name: app"])
}
