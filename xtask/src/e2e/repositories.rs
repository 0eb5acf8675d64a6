//! Chart repositories, dependencies and the cache, beside Helm.

use anyhow::{Result, ensure};
use cuechart_data::json;

use super::Test;
use super::objects::config_map;
use super::registries::open_registry;
use super::scene::{Scene, same};
use crate::servers::{self, BASIC, PASSWORD, USER, Web, answer};

pub const TESTS: &[Test] = &[
    ("repository-shared-with-helm", shared_with_helm),
    ("repository-credentials-stay", credentials_stay),
    ("repository-bad-downloads", bad_downloads),
    ("repository-bad-archives", bad_archives),
    ("repository-dependencies", dependencies),
];

/// Makes `site/` a repository of the chart `chart` in these versions too.
pub fn publish(scene: &Scene<'_>, versions: &[&str]) -> Result<()> {
    scene.chart(&[config_map(
        "'<% .Release.Name %>-<% .Chart.Name %>'",
        "",
        "version: '<% .Chart.Version %>'",
    )])?;
    versions.iter().try_for_each(|version| {
        scene.run(&format!("cuechart package chart -d site --version {version}")).map(drop)
    })?;
    scene.run("cuechart repo index site").map(drop)
}

pub fn serve(scene: &Scene<'_>) -> Result<Web> {
    let site = scene.path("site");
    Web::start(move |asked| servers::file(&site, asked))
}

fn shared_with_helm(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0", "1.10.0", "2.0.0-rc.1"])?;
    let site = scene.path("site");
    let web = Web::start(move |asked| {
        if asked.authorization == BASIC { servers::file(&site, asked) } else { answer(401, "", b"") }
    })?;
    let (url, login) = (format!("http://{}", web.host), format!("--username {USER} --password {PASSWORD}"));
    scene.fails(&format!("cuechart repo add ours {url}"), &["unauthorized"])?;
    scene.run(&format!("helm repo add helms {url} {login}"))?;
    for flags in ["", "--versions", "--devel", "--version ~1.0"] {
        let [helms, ours] = ["helm", "cuechart"]
            .map(|program| scene.run(&format!("{program} search repo chart -o json {flags}")));
        same(json::parse(&ours?)?, json::parse(&helms?)?)?;
    }
    same(scene.run("cuechart template r helms/chart")?, scene.run("helm template r helms/chart")?)?;

    scene.run("helm repo index site")?;
    scene.run("helm repo remove helms")?;
    ensure!(scene.run(&format!("cuechart show chart --repo {url} {login}"))?.contains("version: 1.10.0"));
    scene.run(&format!("cuechart repo add ours {url} {login}"))?;
    ensure!(!scene.run("cuechart repo list -o json")?.contains(PASSWORD));
    publish(scene, &["1.11.0"])?;
    ensure!(!scene.run("cuechart search repo")?.contains("1.11.0"));
    scene.run("cuechart repo update")?;
    ensure!(scene.run("cuechart search repo")?.contains("1.11.0"));
    drop(web);
    ensure!(scene.run("cuechart show ours/chart --offline")?.contains("version: 1.10.0"));
    scene.run("cuechart repo remove ours")?;
    scene.fails("cuechart search repo", &["no repositories"]).map(drop)
}

fn credentials_stay(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0"])?;
    let elsewhere = serve(scene)?;
    let target = elsewhere.host.clone();
    let front =
        Web::start(move |asked| answer(302, &format!("Location: http://{target}{}\r\n", asked.path), b""))?;
    let url = format!("http://{USER}:{PASSWORD}@{}", front.host);
    scene.run(&format!("cuechart pull chart --repo {url}"))?;
    ensure!(front.asked().iter().all(|asked| asked.authorization == BASIC));
    // An index may also name another host outright.
    scene.run("cuechart package chart -d site --version 2.0.0")?;
    scene.run(&format!("cuechart repo index site --url http://{}", elsewhere.host))?;
    scene.run(&format!("cuechart pull chart --repo {url}"))?;
    same(elsewhere.asked().iter().map(|asked| asked.authorization.as_str()).collect::<Vec<_>>(), [""; 4])?;

    let echo = Web::start(|asked| answer(500, "", asked.authorization.as_bytes()))?;
    for source in [
        format!("none --repo {url}"),
        format!("{url}/none.tgz?token={PASSWORD}"),
        format!("http://{USER}:{PASSWORD}@{}/a.tgz", echo.host),
    ] {
        let said = scene.fails(&format!("cuechart pull {source}"), &[])?;
        ensure!(!said.contains(PASSWORD) && !said.contains(BASIC), "{said}");
    }
    Ok(())
}

fn bad_downloads(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0", "1.1.0"])?;
    let (site, marker) = (scene.path("site"), scene.path("cut"));
    let web = Web::start(move |asked| {
        let mut whole = servers::file(&site, asked);
        whole.truncate(whole.len() - if marker.exists() && asked.path.ends_with(".tgz") { 40 } else { 0 });
        whole
    })?;
    let show = format!("cuechart show chart --repo http://{}", web.host);
    let cache = scene.path("home/.cache/cuechart/sha256");
    scene.write("cut", "")?;
    scene.fails(&show, &["broken-download"])?;
    std::fs::remove_file(scene.path("cut"))?;
    scene.copy(&scene.path("site/chart-1.1.0.tgz"), "site/chart-1.0.0.tgz")?;
    scene.fails(&format!("{show} --version 1.0.0"), &["wrong-digest"])?;
    ensure!(!cache.exists(), "a bad download reached the cache");

    let racing: Vec<_> = (0..6)
        .map(|_| {
            scene
                .command(&show)
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
        })
        .collect();
    for run in racing {
        ensure!(run?.wait()?.success());
    }
    let cached: Vec<_> = cache.read_dir()?.collect::<Result<_, _>>()?;
    same(cached.len(), 1)?;
    std::fs::write(cached[0].path(), "damaged")?;
    scene.fails(&format!("{show} --offline"), &["not in the cache"])?;
    scene.run(&show)?;
    web.asked();
    scene.run(&format!("{show} --offline"))?;
    same(web.asked().len(), 0)
}

fn bad_archives(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0"])?;
    let web = serve(scene)?;
    let refused = |flags: &[&str], phrase: &str| {
        let mut tar = std::process::Command::new("tar");
        tar.args(["-czPf", "site/bad.tgz"]).args(flags).arg("chart").current_dir(scene.path("."));
        ensure!(tar.status()?.success(), "tar failed");
        let source = format!("http://{}/bad.tgz --limit unpacked-size=1MiB", web.host);
        scene.fails(&format!("cuechart template {source}"), &[phrase])?;
        scene.fails(&format!("cuechart pull {source} --untar -d got/inner"), &[phrase])?;
        same(scene.path("got").exists(), false)
    };
    scene.write("chart/stray", "")?;
    refused(&["--transform=s,stray,../../stray,"], "is outside the chart's folder")?;
    super::system::symlink("../kubeconfig", scene.path("chart/link"))?;
    refused(&[], "links outside the chart's folder")?;
    scene.write("chart/stray", &" ".repeat(2 << 20))?;
    refused(&["--exclude=link"], "the limit unpacked-size")
}

fn dependencies(scene: &Scene<'_>) -> Result<()> {
    publish(scene, &["1.0.0"])?;
    let (web, registry) = (serve(scene)?, open_registry(scene)?);
    for name in ["near", "far"] {
        scene.write(
            &format!("{name}/Chart.yaml"),
            &format!("{{apiVersion: v2, name: {name}, version: 0.3.0}}"),
        )?;
    }
    scene.run(&format!("cuechart push far oci://{}/team --plain-http", registry.host))?;
    scene.run(&format!("helm repo add site http://{}", web.host))?;
    let parent = format!(
        "apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies:\n\
         - {{name: chart, version: '>=1 <2', repository: '@site', alias: one, condition: one.enabled, tags: [a], enabled: true}}\n\
         - {{name: near, version: 0.x, repository: 'file://../near', import-values: [{{parent: p, child: c}}]}}\n\
         - {{name: far, version: ~0.3, repository: 'oci://{}/team'}}\n",
        registry.host
    );
    scene.write("parent/Chart.yaml", &parent)?;
    let locked = || {
        Ok::<_, anyhow::Error>(
            std::fs::read_to_string(scene.path("parent/Chart.lock"))?
                .split("generated")
                .next()
                .map(String::from),
        )
    };
    scene.fails("cuechart package parent", &["missing-dependency", "Chart.yaml:5"])?;
    scene.run("helm dependency update parent --plain-http")?;
    let helms = locked()?;
    std::fs::remove_file(scene.path("parent/Chart.lock"))?;
    scene.run("cuechart dependency update parent --plain-http")?;
    same(locked()?, helms)?;
    scene.run("helm dependency build parent --plain-http")?;

    publish(scene, &["1.1.0"])?;
    std::fs::remove_dir_all(scene.path("parent/charts"))?;
    ensure!(scene.run("cuechart dependency list parent")?.contains("missing"));
    scene.run("cuechart dependency build parent --plain-http")?;
    ensure!(scene.run("helm template parent")?.contains("version: '1.0.0'"));
    scene.run("cuechart dependency update parent --plain-http")?;
    ensure!(scene.run("helm template parent")?.contains("version: '1.1.0'"));
    same(scene.path("parent/charts").read_dir()?.count(), 3)?;
    scene.write("parent/Chart.yaml", &parent.replace("~0.3", "~0.4"))?;
    scene.fails("cuechart dependency build parent --plain-http", &["stale-lock"]).map(drop)
}
