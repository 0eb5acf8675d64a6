//! OCI registries and signatures, beside Helm, oras, cosign and cue.

use anyhow::{Context, Result, ensure};
use cuechart_data::json;

use super::Test;
use super::objects::config_map;
use super::scene::{Scene, same};
use crate::servers::{BASIC, PASSWORD, Registry, USER, Web, answer};
use crate::tools;

pub const TESTS: &[Test] = &[
    ("registry-versions", versions),
    ("registry-shared-with-helm", shared_with_helm),
    ("registry-logins", logins),
    ("registry-tokens", tokens),
    ("registry-signatures", signatures),
    ("registry-bundles", bundles),
    ("registry-cue-modules", cue_modules),
];

/// These keep cosign from calling Sigstore's public services.
const SIGN: &str = "cosign sign -y --use-signing-config=false --tlog-upload=false --new-bundle-format=false --allow-http-registry";
const VERIFY: &str = "cosign verify --insecure-ignore-tlog --new-bundle-format=false --allow-http-registry";

pub fn open_registry(scene: &Scene<'_>) -> Result<Registry> {
    Registry::start(&scene.path("registry"), false)
}

/// The `HOST/PATH@DIGEST` of what a push printed.
fn by_digest(pushed: &str) -> Result<String> {
    let (tagged, digest) = pushed.trim().trim_start_matches("oci://").split_once('@').context("no digest")?;
    Ok(format!("{}@{digest}", tagged.rsplit_once(':').context("no tag")?.0))
}

/// Where the registry keeps the blob with the same bytes as `file`.
fn stored_blob(scene: &Scene<'_>, file: &str) -> Result<String> {
    let digest = cuechart::registry::Digest::of(std::fs::read(scene.path(file))?);
    Ok(format!("registry/docker/registry/v2/blobs/sha256/{}/{}/data", &digest.hex()[..2], digest.hex()))
}

fn versions(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let (place, mut pushed) = (format!("oci://{}/team", registry.host), Vec::new());
    scene.copy(&tools::root().join("examples/stack/orders"), "orders")?;
    let text = std::fs::read_to_string(scene.path("orders/orders.cue"))?;
    for version in ["1.0.0", "1.1.0", "2.0.0-rc.1"] {
        scene.write("orders/orders.cue", &text.replace("1.0.0", version))?;
        scene.run("cuechart package orders -d dist")?;
        pushed.push(scene.run(&format!("cuechart push dist/orders-{version}.tgz {place} --plain-http"))?);
    }
    let runs = |version: &str| {
        let containers = scene.live("apps/v1 Deployment r", "spec.template.spec.containers")?;
        ensure!(containers.contains(&format!("orders:{version}\"")), "{version} is not in {containers}");
        Ok(())
    };
    scene.fails(&format!("cuechart template {place}/orders"), &["--plain-http"])?;
    scene.fails(
        &format!("cuechart template {place}/orders --plain-http --version ^3"),
        &["no-such-version", "1.1.0"],
    )?;
    scene
        .run(&format!("cuechart install r {place}/orders --version ~1.0 --plain-http --create-namespace"))?;
    runs("1.0.0")?;
    scene.run(&format!("cuechart upgrade r {place}/orders --version ^1 --plain-http"))?;
    runs("1.1.0")?;
    scene.run("cuechart rollback r")?;
    runs("1.0.0")?;
    same(scene.history("r")?, ["superseded", "superseded", "deployed"])?;

    ensure!(
        scene
            .run(&format!("cuechart show oci://{} --plain-http", by_digest(&pushed[0])?))?
            .contains("version: 1.0.0")
    );
    scene.run(&format!("oras pull --plain-http -o pulled {}/team/orders:1.1.0", registry.host))?;
    same(
        std::fs::read(scene.path("pulled/orders-1.1.0.tgz"))?,
        std::fs::read(scene.path("dist/orders-1.1.0.tgz"))?,
    )?;

    let blob = stored_blob(scene, "dist/orders-2.0.0-rc.1.tgz")?;
    scene.copy(&scene.path("dist/orders-1.0.0.tgz"), &blob)?;
    scene.fails(&format!("cuechart template {place}/orders --devel --plain-http"), &["wrong-digest"])?;
    drop(registry);
    ensure!(
        scene.run(&format!("cuechart show {place}/orders --devel --offline"))?.contains("version: 1.1.0")
    );
    scene.fails(&format!("cuechart show {place}/other --offline"), &["not in the cache"]).map(drop)
}

fn shared_with_helm(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let place = format!("oci://{}", registry.host);
    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    scene.run("cuechart package shop --version 1.2.0+build.7")?;
    scene.run(&format!("cuechart push shop-1.2.0+build.7.tgz {place}/ours --plain-http"))?;
    scene.run("helm package shop --version 1.2.0+build.7 -d helm")?;
    scene.run(&format!("helm push helm/shop-1.2.0+build.7.tgz {place}/helms --plain-http"))?;
    std::fs::create_dir(scene.path("got"))?;
    for helm in ["helm", "helm3"] {
        scene.run(&format!("{helm} pull {place}/ours/shop --version ^1 --plain-http -d got"))?;
        same(
            scene.run(&format!("{helm} template got/shop-1.2.0+build.7.tgz"))?,
            scene.run(&format!("{helm} template helm/shop-1.2.0+build.7.tgz"))?,
        )?;
    }
    scene.run(&format!("cuechart pull {place}/helms/shop --version ^1 --plain-http -d got"))?;
    same(
        std::fs::read(scene.path("got/shop-1.2.0+build.7.tgz"))?,
        std::fs::read(scene.path("helm/shop-1.2.0+build.7.tgz"))?,
    )
}

fn logins(scene: &Scene<'_>) -> Result<()> {
    let registry = Registry::start(&scene.path("registry"), true)?;
    let (host, trust) = (&registry.host, "--ca-file registry/ca.crt");
    scene.chart(&[config_map("a", "", "")])?;
    let push = format!("cuechart push chart oci://{host}/team {trust}");
    scene.fails(&format!("cuechart push chart oci://{host}/team"), &["--ca-file"])?;
    scene.fails(&push, &["unauthorized"])?;
    let said = scene
        .fails(&format!("cuechart registry login {host} {trust} -u {USER} -p not{PASSWORD}"), &["401"])?;
    ensure!(!said.contains(PASSWORD));

    scene.run(&format!("cuechart registry login {host} {trust} -u {USER} -p {PASSWORD}"))?;
    same(super::system::mode(&scene.path("home/.config/cuechart/logins.json"))?, 0o600)?;
    scene.run(&push)?;
    scene.run(&format!("cuechart registry logout {host}"))?;
    scene.fails(&push, &["unauthorized"])?;
    // oras saves its login in Docker's file.
    scene.run(&format!("oras login {host} {trust} -u {USER} -p {PASSWORD}"))?;
    scene.run(&push)?;
    std::fs::remove_file(scene.path("home/.docker/config.json"))?;
    scene.run(&format!("helm registry login {host} {trust} -u {USER} -p {PASSWORD}"))?;
    scene.run(&push).map(drop)
}

/// A registry as the large ones are: with a token service, pages of tags, and its blobs on another host.
fn tokens(scene: &Scene<'_>) -> Result<()> {
    scene.chart(&[config_map("a", "", "")])?;
    scene.run("cuechart package chart")?;
    let archive = std::fs::read(scene.path("chart-1.0.0.tgz"))?;
    let layer = serde_json::json!({
        "mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
        "digest": cuechart::registry::Digest::of(&archive),
        "size": archive.len(),
    });
    let storage = Web::start(move |_| answer(200, "", &archive))?;
    let redirect = format!("Location: http://{}/blob\r\n", storage.host);
    let registry = Web::start(move |asked| match (asked.path.as_str(), asked.authorization.as_str()) {
        ("/token?service=s&scope=repository%3Achart%3Apull%2Cpush", BASIC) => {
            answer(200, "", br#"{"access_token": "t"}"#)
        }
        ("/v2/chart/tags/list", "Bearer t") => {
            answer(200, "Link: <?last=0.1.0>; rel=\"next\"\r\n", br#"{"tags": ["0.1.0"]}"#)
        }
        ("/v2/chart/tags/list?last=0.1.0", "Bearer t") => {
            answer(200, "", br#"{"tags": ["1.0.0", "latest"]}"#)
        }
        ("/v2/chart/manifests/1.0.0", "Bearer t") => {
            answer(200, "", format!(r#"{{"layers": [{layer}]}}"#).as_bytes())
        }
        (path, "Bearer t") if path.contains("/blobs/") => answer(307, &redirect, b""),
        _ => answer(
            401,
            "WWW-Authenticate: Bearer realm=\"/token\",service=\"s\",scope=\"repository:chart:pull,push\"\r\n",
            b"",
        ),
    })?;
    let show = format!("cuechart show oci://{}/chart --plain-http", registry.host);
    scene.fails(&show, &["unauthorized"])?;
    ensure!(
        scene.run(&format!("{show} --username {USER} --password {PASSWORD}"))?.contains("version: 1.0.0")
    );
    same(storage.asked().iter().map(|asked| asked.authorization.as_str()).collect::<Vec<_>>(), [""])
}

fn signatures(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let (host, password) = (&registry.host, format!("COSIGN_PASSWORD={PASSWORD}"));
    scene.run(&format!("{password} cosign generate-key-pair --output-key-prefix ours"))?;
    scene.run(&format!("{password} cosign generate-key-pair --output-key-prefix other"))?;
    scene.chart(&[config_map("a", "", "")])?;
    let template = |path: &str, key: &str| {
        format!("cuechart template oci://{host}/{path} --plain-http --verify {key}.pub")
    };

    let push = format!("cuechart push chart oci://{host}/a --plain-http --sign ours.key");
    scene.fails(&format!("COSIGN_PASSWORD=wrong {push}"), &["the password does not open"])?;
    let signed = by_digest(&scene.run(&format!("{password} {push}"))?)?;
    scene.run(&format!("{VERIFY} --key ours.pub {signed}"))?;
    scene.fails(&template("a/chart", "other"), &["wrong-signature"])?;
    scene.run(&format!("{password} {SIGN} --key other.key {signed}"))?;
    scene.run(&template("a/chart", "other"))?;
    scene.run(&template("a/chart", "ours"))?;
    scene.run(&format!("{} --offline", template("a/chart", "ours")))?;

    // A true signature, copied to an artifact that it is not for.
    scene.chart(&[config_map("b", "", "")])?;
    let forged = by_digest(&scene.run(&format!("cuechart push chart oci://{host}/a --plain-http"))?)?;
    scene.fails(&template("a/chart", "ours"), &["has no signature"])?;
    let tag = |reference: &str| reference.replace("@sha256:", ":sha256-") + ".sig";
    scene.run(&format!("oras cp --from-plain-http --to-plain-http {} {}", tag(&signed), tag(&forged)))?;
    scene.refuses(
        &format!("cuechart install r oci://{host}/a/chart --plain-http --verify ours.pub"),
        &["wrong-signature"],
    )?;

    scene.run(&format!("{password} cuechart bundle r chart -o b --sign ours.key"))?;
    scene.refuses("cuechart apply b --create-namespace --verify other.pub", &["wrong-signature"])?;
    scene.run("cuechart apply b --create-namespace --verify ours.pub").map(drop)
}

fn bundles(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let (host, secret) =
        (&registry.host, "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}");
    let push = format!("cuechart push b oci://{host}/team --plain-http");
    scene.chart(&[config_map("a", "", "key: '<% .Values.key %>'")])?;
    scene.run("cuechart bundle r chart -o b --set-sensitive key=hunter2")?;
    scene.fails(&push, &["holds-secrets"])?;
    scene.seal(&[secret.into()])?;
    scene.fails(&push, &["--include-secrets"])?;
    scene.fails(&format!("{push} --flux"), &["--include-secrets"])?;

    scene.run(&format!("{push} --include-secrets"))?;
    scene.run(&format!("cuechart apply oci://{host}/team/r --plain-http --create-namespace"))?;
    same(scene.live("v1 Secret s", "data.a")?, "\"aHVudGVyMg==\"")?;
    ensure!(
        !scene.run(&format!("cuechart show objects oci://{host}/team/r --plain-http"))?.contains("hunter2")
    );
    for file in scene.path("home/.cache/cuechart/sha256").read_dir()? {
        same(super::system::mode(&file?.path())?, 0o600)?;
    }
    scene.run(&format!("oras pull --plain-http -o pulled {host}/team/r:1.0.0"))?;
    same(std::fs::read(scene.path("pulled/r-1.0.0.bundle"))?, std::fs::read(scene.path("b"))?)?;
    scene
        .fails(&format!("cuechart push chart oci://{host}/team/r:1.0.0 --plain-http"), &["tag-in-use"])
        .map(drop)
}

fn cue_modules(scene: &Scene<'_>) -> Result<()> {
    let registry = open_registry(scene)?;
    let setting = format!("CUE_REGISTRY={}/modules", registry.host);
    let cue = |folder: &str, line: &str| scene.run_in(folder, &format!("{setting} cue {line}"));
    let declare = |name: &str, major: &str| {
        let text = format!(
            "module: \"example.com/{name}@{major}\"\nlanguage: version: \"v0.16.0\"\nsource: kind: \"self\"\n"
        );
        scene.write(&format!("{name}/cue.mod/module.cue"), &text)
    };
    let publish = |name: &str, version: &str, file: &str, text: &str| {
        declare(name, &version[..2])?;
        scene.write(&format!("{name}/{file}"), text)?;
        cue(name, "mod tidy")?;
        cue(name, &format!("mod publish {version}"))
    };
    publish("base", "v0.1.0", "base.cue", "package base\nname: \"old\"\n")?;
    publish(
        "team",
        "v1.0.0",
        "labels/labels.cue",
        "package labels\nimport \"example.com/base@v0\"\nowner: base.name\n",
    )?;
    publish("base", "v1.0.0", "base.cue", "package base\nname: \"new\"\n")?;

    declare("app", "v0")?;
    scene.write(
        "app/app.cue",
        "package app\nimport (\"example.com/team/labels\"\n\"example.com/base@v1\")\nmeta: {name: \"app\", version: \"1.0.0\"}\n#Values: {}\nvalues: #Values\n\
         objects: a: {apiVersion: \"v1\", kind: \"ConfigMap\", metadata: name: \"a\", data: {theirs: labels.owner, ours: base.name}}\n",
    )?;
    cue("app", "mod tidy")?;
    let expected = json::parse(&cue("app", "export -e objects")?)?;
    same(
        json::to_go_string(expected.get_in(&["a", "data"]).context("no data")?),
        r#"{"ours":"new","theirs":"old"}"#,
    )?;
    same(json::parse(&scene.run(&format!("{setting} cuechart eval app -e objects"))?)?, expected.clone())?;
    scene.run(&format!("{setting} cuechart package app"))?;

    declare("app", "v0")?;
    scene.fails(&format!("{setting} cuechart template app"), &["cuechart dependency update"])?;
    scene.run(&format!("{setting} cuechart dependency update app"))?;
    cue("app", "mod tidy --check")?;
    same(json::parse(&cue("app", "export -e objects")?)?, expected)?;
    for source in ["app", "app-1.0.0.tgz"] {
        ensure!(scene.run(&format!("CUE_REGISTRY=none cuechart template {source}"))?.contains("theirs: old"));
    }
    Ok(())
}
