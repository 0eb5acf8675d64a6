//! Stacks in a cluster, and as Flux gets them.

use anyhow::{Context, Result, ensure};
use cuechart_data::json;

use super::Test;
use super::objects::{config_map, deployment, secret};
use super::registries::open_registry;
use super::repositories::{publish, serve};
use super::scene::{Scene, same};
use crate::tools;

pub const TESTS: &[Test] = &[
    ("stack-example", example),
    ("stack-goes-on-after-a-failure", goes_on),
    ("stack-ownership", ownership),
    ("stack-lock", lock),
    ("stack-for-flux", for_flux),
    ("stack-for-flux-means-what-helm-reads", flux_reads_as_helm),
    ("stack-for-flux-generates-no-secret", flux_generated),
    ("stack-for-flux-renamed-key", flux_renamed_key),
];

/// Each release's name and result, from what a command printed with `-o json`.
fn results(printed: &str) -> Result<Vec<String>> {
    let rows = json::parse(printed)?;
    let row =
        |row: &cuechart_data::Node| Some(format!("{} {}", row.str_in(&["name"])?, row.str_in(&["result"])?));
    Ok(rows.as_list().unwrap_or_default().iter().filter_map(row).collect())
}

fn write_stack(scene: &Scene<'_>, releases: &str) -> Result<()> {
    let name = scene.namespace;
    let shared = format!(
        "releases: [_]: {{namespace: \"{name}\", createNamespace: true, source: *\"./chart\" | string}}"
    );
    scene.write(
        "stack.cue",
        &format!("name: \"{name}\"\nenvironments: other: {{}}\n{shared}\nreleases: {{{releases}}}\n"),
    )
}

fn example(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("examples/stack"), ".")?;
    let line = |command: &str| {
        format!(
            "BROKER_PASSWORD=hunter2 cuechart stack {command} -e prod --input namespace={}",
            scene.namespace
        )
    };
    scene.run(&line("vet"))?;
    let diff = scene.run(&line("diff"))?;
    ensure!(
        diff.contains("Queue/orders") && !diff.contains("hunter2") && !diff.contains("aHVudGVyMg"),
        "{diff}"
    );
    scene.run(&line("apply --dry-run"))?;
    same(scene.writes()?, [""; 0])?;

    same(
        results(&scene.run(&line("apply -o json"))?)?,
        ["crds installed", "broker installed", "orders installed"],
    )?;
    same(scene.live("market.example.com/v1 Queue orders", "spec.partitions")?, "6")?;
    same(scene.live("apps/v1 Deployment orders", "status.readyReplicas")?, "3")?;
    scene.writes()?;
    same(
        results(&scene.run(&line("apply -o json"))?)?,
        ["crds unchanged", "broker unchanged", "orders unchanged"],
    )?;
    same(scene.run(&line("diff --detailed-exitcode"))?, "")?;
    same(scene.writes()?, [""; 0])?;

    let text = std::fs::read_to_string(scene.path("stack.cue"))?;
    let (start, end) =
        (text.find("\torders: {").context("no orders")?, text.find("}\n\nenvironments").context("no end")?);
    scene.write(
        "stack.cue",
        &[&text[..start], &text[end..]].concat().replace("orders: values: logLevel: \"warn\"", ""),
    )?;
    scene.run(&line("apply"))?;
    same(scene.live("apps/v1 Deployment orders", "kind")?, "\"Deployment\"")?;
    ensure!(scene.run(&line("diff --prune"))?.contains("would be pruned"));
    same(
        results(&scene.run(&line("apply --prune -o json"))?)?,
        ["crds unchanged", "broker unchanged", "orders pruned"],
    )?;
    same(scene.live("apps/v1 Deployment orders", "kind")?, "absent")?;

    scene.writes()?;
    scene.run(line("delete").trim_start_matches("BROKER_PASSWORD=hunter2 "))?;
    let records: Vec<String> = scene.writes()?.into_iter().filter(|write| write.contains("record")).collect();
    same(records, ["delete record broker.v1", "delete record crds.v1"])
}

fn goes_on(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("'<% .Release.Name %>'", "", "")])?;
    scene.write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")?;
    scene.write("web/templates/web.yaml", &deployment("web", "'{{ .Values.image }}'"))?;
    let releases = |image: &str| {
        format!(
            "a: {{}}, web: {{source: \"./web\", needs: [\"a\"], timeout: \"4s\", values: image: \"{image}\"}}, b: needs: [\"web\"], c: needs: [\"b\"], free: {{}}"
        )
    };
    write_stack(scene, &releases("broken"))?;
    let output = scene.command("cuechart stack apply -o json").output()?;
    same(output.status.code(), Some(1))?;
    let printed = String::from_utf8(output.stdout)?;
    same(results(&printed)?, ["a installed", "web failed", "b skipped", "c skipped", "free installed"])?;
    same(printed.matches("web failed").count(), 2)?;
    write_stack(scene, &releases("sound").replace("4s", "1m"))?;
    let expected = ["a unchanged", "web installed", "b installed", "c installed", "free unchanged"];
    same(results(&scene.run("cuechart stack apply -o json")?)?, expected)?;
    write_stack(scene, "a: needs: [\"b\"], b: needs: [\"a\"]")?;
    scene.refuses("cuechart stack apply --prune", &["a -> b -> a"])?;
    write_stack(scene, "free: {}")?;
    let expected = ["free unchanged", "c pruned", "b pruned", "web pruned", "a pruned"];
    same(results(&scene.run("cuechart stack apply --prune -o json")?)?, expected)
}

fn ownership(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("'<% .Release.Name %>'", "", "")])?;
    scene.run("helm install joins chart --create-namespace")?;
    scene.run("helm install stranger chart")?;
    write_stack(scene, "theirs: {}")?;
    scene.run("cuechart stack apply -e other")?;
    scene.refuses("cuechart stack apply", &["in the environment other", "--take-ownership"])?;
    write_stack(scene, "joins: {}")?;
    same(results(&scene.run("cuechart stack apply --prune -o json")?)?, ["joins upgraded"])?;
    scene.run("helm upgrade joins chart")?;
    write_stack(scene, "joins: {}, stranger: {}, theirs: {}, never: {}")?;
    same(
        results(&scene.run("cuechart stack delete --prune -o json")?)?,
        ["joins deleted", "stranger left", "theirs left", "never absent"],
    )
}

fn lock(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0"])?;
    let (web, registry) = (serve(scene)?, open_registry(scene)?);
    let push = |version: &str| {
        scene.run(&format!(
            "cuechart push site/chart-{version}.tgz oci://{}/chart:1.0.0 --plain-http",
            registry.host
        ))
    };
    push("1.0.0")?;
    let listed =
        format!("listed: {{source: \"chart\", repository: \"http://{}\", version: \"^1\"}}", web.host);
    write_stack(
        scene,
        &format!("{listed}, tagged: {{source: \"oci://{}/chart\", plainHttp: true}}", registry.host),
    )?;
    scene.refuses("cuechart stack apply --locked", &["stale-lock", "stack.cue:4"])?;
    scene.run("cuechart stack apply")?;

    publish(scene, &["1.1.0"])?;
    push("1.1.0")?;
    std::fs::remove_dir_all(scene.path("home/.cache"))?;
    same(
        results(&scene.run("cuechart stack apply --locked -o json")?)?,
        ["listed unchanged", "tagged unchanged"],
    )?;
    scene.run("cuechart stack template --offline")?;
    scene.run("cuechart stack lock --update --only listed")?;
    same(results(&scene.run("cuechart stack apply -o json")?)?, ["listed upgraded", "tagged unchanged"])?;

    scene.write("chart/values.yaml", "replaced: true")?;
    scene.run("cuechart package chart -d site --version 1.1.0")?;
    scene.run("cuechart repo index site")?;
    std::fs::remove_dir_all(scene.path("home/.cache"))?;
    scene.refuses("cuechart stack apply", &["wrong-digest"]).map(drop)
}

/// Flux builds each folder with kustomize, which kubectl has built in.
fn for_flux(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    scene.copy(&tools::root().join("examples/stack"), ".")?;
    let push = format!("cuechart stack push oci://{}/fleet --plain-http", registry.host);
    scene.fails(&push, &["holds-secrets"])?;
    scene.run(&format!("{push} --include-secrets"))?;
    let reference = format!("--plain-http {}/fleet/market:latest", registry.host);
    let manifest = scene.run(&format!("oras manifest fetch {reference}"))?;
    ensure!(
        ["config.v1+json", "content.v1.tar+gzip"]
            .iter()
            .all(|end| manifest.contains(&format!("application/vnd.cncf.flux.{end}")))
    );
    pull_artifact(scene, &format!("{}/fleet/market:latest", registry.host), "flux")?;
    let top = scene.run("kubectl kustomize flux")?;
    ensure!(top.contains("kind: Namespace") && top.contains("dependsOn:\n  - name: market-broker"), "{top}");
    same(scene.run("kubectl kustomize flux/releases/broker")?.matches("namespace: market").count(), 4)?;
    ensure!(
        scene
            .run("kubectl kustomize flux/releases/crds")?
            .contains("kustomize.toolkit.fluxcd.io/prune: disabled")
    );

    let long = "n".repeat(32);
    scene.write("long/stack.cue", &format!("name: \"{long}\"\nreleases: {long}: source: \"../orders\""))?;
    let push = format!("cuechart stack push oci://{}/fleet long --plain-http", registry.host);
    scene.fails(&push, &["invalid-name", "more than 63 characters"])?;

    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    scene.run("cuechart bundle shop shop -o b --set migration.enabled=true")?;
    let push = format!("cuechart push b oci://{}/fleet --plain-http --flux", registry.host);
    scene.fails(&push, &["needs-hooks"])?;
    scene.run(&format!("{push} --no-hooks")).map(drop)
}

/// Unpacks what was pushed to `reference` into `folder`.
fn pull_artifact(scene: &Scene<'_>, reference: &str, folder: &str) -> Result<()> {
    scene.run(&format!("oras pull -o {folder} --plain-http {reference}"))?;
    let archive = scene.path(folder).read_dir()?.next().context("nothing was pulled")??.path();
    ensure!(
        std::process::Command::new("tar")
            .arg("-xzf")
            .arg(archive)
            .current_dir(scene.path(folder))
            .status()?
            .success()
    );
    Ok(())
}

fn flux_reads_as_helm(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let texts = "['no', 'y', '0755', '0o17', '1e3', '1_000', '1:30', '2024-01-01', '2024-01-01T00:00:00Z', '~', '=', '<<', '.inf']";
    scene.chart(&[format!(
        "apiVersion: odd.example.com/v1\nkind: Odd\nmetadata: {{name: a, namespace: b}}\nspec:\n  off: no\n  mode: 0755\n  \
         twice: 1\n  twice: 2\n  large: 1e+06\n  day: 2024-01-01\n  1: one\n  base: &base {{a: 1}}\n  copy: {{<<: *base, b: on}}\n  \
         keys: {{'1': 1, 'y': 2}}\n  texts: {texts}"
    )])?;
    scene.write("stack.cue", "name: \"s\"\nreleases: app: source: \"./chart\"")?;
    let as_json = |text: String| {
        scene.write("read.yaml", &text)?;
        scene.json("kubectl annotate --local -f read.yaml read=yes")
    };
    let helms = as_json(scene.run("helm template app chart")?)?;
    scene.run(&format!("cuechart stack push oci://{}/s:a --plain-http", registry.host))?;
    pull_artifact(scene, &format!("{}/s:a", registry.host), "flux")?;
    same(&as_json(scene.run("kubectl kustomize flux/releases/app")?)?, &helms)?;
    scene.write("argo/objects.yaml", &scene.run("cuechart argocd")?)?;
    scene.write("argo/kustomization.yaml", "resources: [objects.yaml]")?;
    same(as_json(scene.run("kubectl kustomize argo")?)?, helms)
}

fn flux_generated(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let flags = format!("oci://{}/s:a --plain-http --include-secrets", registry.host);
    scene.chart(&[secret("db", "password: '<% .Values.password | default (randAlphaNum 16) %>'")])?;
    scene.write("chart/values.yaml", "password: ''")?;
    scene.write("stack.cue", "name: \"s\"\nreleases: db: source: \"./chart\"\nenvironments: given: releases: db: values: password: \"given\"")?;
    scene.run("cuechart bundle db chart -o b")?;
    for push in ["stack push", "push --flux b"] {
        scene.fails(
            &format!("cuechart {push} {flags}"),
            &["generated-secret", "Secret/db", "perhaps password"],
        )?;
    }
    scene.run(&format!("cuechart stack push {flags} -e given")).map(drop)
}

fn flux_renamed_key(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    scene.chart(&[config_map("'<% .Values.fixed | default .Release.Name %>'", "", "")])?;
    let push = |tag: &str, releases: &str| {
        let stack = format!("name: \"s\"\nreleases: [_]: source: \"./chart\"\nreleases: {{{releases}}}");
        scene.write("stack.cue", &stack)?;
        anyhow::Ok(format!("cuechart stack push oci://{}/s:{tag} --plain-http", registry.host))
    };
    // Each Kustomization's name, path and needs.
    let pushed = |tag: &str, releases: &str, flags: &str| {
        scene.run(&format!("{} {flags}", push(tag, releases)?))?;
        let folder = format!("flux-{tag}");
        pull_artifact(scene, &format!("{}/s:{tag}", registry.host), &folder)?;
        let top = scene.run(&format!("kubectl kustomize {folder}"))?;
        std::fs::remove_dir_all(scene.path(&folder))?;
        let words = top.split_whitespace().filter(|word| word.starts_with("s-") || word.starts_with("./"));
        anyhow::Ok(Vec::from_iter(words).join(" "))
    };
    let both = "s-db ./releases/db s-web s-db ./releases/web";
    same(pushed("a", r#"db: {}, web: needs: ["db"]"#, "")?, both)?;
    for tag in ["a", "new"] {
        same(pushed(tag, r#"store: name: "db", web: needs: ["store"]"#, "")?, both)?;
    }
    same(pushed("a", r#"store: values: fixed: "db", web: needs: ["store"]"#, "")?, both)?;
    scene.fails(&push("a", "store: {}, web: {}")?, &["would-prune", "s-db", "s-store"])?;
    same(pushed("a", "store: {}, web: {}", "--prune")?, "s-store ./releases/store s-web ./releases/web")?;
    same(pushed("a", "web: {}", "")?, "s-web ./releases/web")?;
    same(
        pushed("a", r#"a: {name: "web", namespace: "b"}, web: {}"#, "")?,
        "s-b-web ./releases/b-web s-web ./releases/web",
    )
}
