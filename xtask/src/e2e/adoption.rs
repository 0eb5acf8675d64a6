//! The ways in that need no conversion: the editor, the wheel, the hook for commits, and checks of a repository.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Test;
use super::registries::open_registry;
use super::scene::{Scene, has, same};
use crate::servers::{self, Web};
use crate::{dist, tools};

pub const TESTS: &[Test] = &[
    ("editor", editor),
    ("wheel-and-hook", wheel_and_hook),
    ("workflows", workflows),
    ("vet-published-charts", vet_published_charts),
    ("saved-schemas", saved_schemas),
];

/// Runs a command in the scene's folder. Gives whether it succeeded, and all that it said.
fn run(scene: &Scene<'_>, command: &mut Command) -> Result<(bool, String)> {
    let output = command.current_dir(scene.path("")).env("HOME", scene.path("home")).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    Ok((output.status.success(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

fn succeed(scene: &Scene<'_>, command: &mut Command) -> Result<String> {
    let (is_done, said) = run(scene, command)?;
    ensure!(is_done, "{command:?} failed:\n{said}");
    Ok(said)
}

fn release(chart: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: edge}}\nspec:\n  {chart}\n  values:\n"
    )
}

fn editor(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    scene.write(".cuechart.yaml", "")?;
    scene.write(
        "release.yaml",
        &release("chart: {spec: {chart: ./shop, sourceRef: {kind: GitRepository, name: own}}}"),
    )?;
    scene.write("editor.lua", include_str!("editor.lua"))?;
    let mut nvim = Command::new(tools::program("nvim=0.11", "nvim")?);
    succeed(scene, nvim.args(["--clean", "--headless", "-l", "editor.lua"]).arg(&scene.world.cuechart))
        .map(drop)
}

fn wheel_and_hook(scene: &Scene<'_>) -> Result<()> {
    let [archive, wheel] = dist::write(&scene.world.cuechart, &dist::own_target()?, &scene.path("dist"))?;
    has(
        &succeed(scene, Command::new("tar").arg("-tzf").arg(archive))?,
        &["/cuechart\n", "/man/cuechart-vet.1", "/completions/_cuechart"],
    )?;
    succeed(scene, Command::new("sh").args(["-c", "cd dist && sha256sum --check *.sha256"]))?;

    let hooks = tools::program("pre-commit=4", "pre-commit")?;
    succeed(scene, Command::new(hooks.with_file_name("python")).args(["-m", "venv", "environment"]))?;
    let scripts = scene.path("environment/bin");
    succeed(
        scene,
        Command::new(scripts.join("pip"))
            .args(["install", "--no-index", "--disable-pip-version-check"])
            .arg(wheel),
    )?;
    scene.copy(&tools::root().join("examples/shop"), "user/shop")?;
    succeed(
        scene,
        Command::new(scripts.join("cuechart")).args(["bundle", "edge", "user/shop", "-o", "edge.bundle"]),
    )?;

    // pre-commit clones a repository, which the project's folder need not be.
    scene.write(
        "hooks/.pre-commit-hooks.yaml",
        &std::fs::read_to_string(tools::root().join(".pre-commit-hooks.yaml"))?,
    )?;
    let commit = "git -C hooks init -q && git -C hooks add . && git -C hooks -c user.name=test -c user.email=test@example.com commit -qm hooks";
    succeed(scene, Command::new("sh").args(["-c", commit]))?;
    for (memory, is_right) in [("256Mi", true), ("256MB", false)] {
        scene.write(
            "user/prod.yaml",
            &format!("# cuechart: ./shop\nresources: {{limits: {{memory: {memory}}}}}\n"),
        )?;
        let mut shell = Command::new("sh");
        shell
            .args([
                "-c",
                r#"cd user && git init -q && git add . && "$0" try-repo ../hooks cuechart-installed"#,
            ])
            .arg(&hooks);
        let (is_done, said) = run(scene, shell.env("PATH", format!("{}:/usr/bin:/bin", scripts.display())))?;
        has(&said, &[if is_right { "Passed" } else { "prod.yaml:2:30" }])?;
        same(is_done, is_right)?;
    }
    Ok(())
}

fn workflows(scene: &Scene<'_>) -> Result<()> {
    // It reads an action only where a workflow of the same repository uses it.
    scene.copy(&tools::root().join(".github"), ".github")?;
    scene.write("action.yml", &std::fs::read_to_string(tools::root().join("action.yml"))?)?;
    let steps = "[{uses: ./, with: {paths: apps, strict: 'true'}}]";
    scene.write(
        ".github/workflows/vet.yml",
        &format!("on: push\njobs:\n  vet: {{runs-on: ubuntu-24.04, steps: {steps}}}\n"),
    )?;
    succeed(scene, Command::new("git").args(["init", "-q"]))?;
    succeed(scene, &mut Command::new(tools::program("actionlint=1.7", "actionlint")?)).map(drop)
}

fn vet_published_charts(scene: &Scene<'_>) -> Result<()> {
    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    scene.run("helm package shop -d site")?;
    scene.run("helm repo index site")?;
    let (site, registry) = (scene.path("site"), open_registry(scene)?);
    let web = Web::start(move |asked| servers::file(&site, asked))?;
    scene.run(&format!("cuechart push shop oci://{}/team --plain-http", registry.host))?;

    let source = |kind: &str, spec: String| {
        format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: team}}\nspec: {{{spec}}}\n"
        )
    };
    scene.write("apps/listed.yaml", &source("HelmRepository", format!("url: 'http://{}'", web.host)))?;
    scene.write(
        "apps/pushed.yaml",
        &source(
            "OCIRepository",
            format!("url: 'oci://{}/team/shop', insecure: true, ref: {{semver: 1.x}}", registry.host),
        ),
    )?;
    let listed =
        release("chart: {spec: {chart: shop, version: ^1, sourceRef: {kind: HelmRepository, name: team}}}");
    for (name, head) in
        [("a", &listed), ("b", &listed), ("c", &release("chartRef: {kind: OCIRepository, name: team}"))]
    {
        scene.write(&format!("apps/{name}.yaml"), &format!("{head}    replicaCount: -1\n"))?;
    }
    let output = scene.command("cuechart vet --recursive apps").output()?;
    has(
        &String::from_utf8(output.stderr)?,
        &["apps/a.yaml:7:19", "apps/b.yaml:7:19", "apps/c.yaml:7:19", "3 releases: 3 errors, 0 warnings"],
    )?;
    same(web.asked().iter().filter(|asked| asked.path.ends_with(".tgz")).count(), 1)
}

fn saved_schemas(scene: &Scene<'_>) -> Result<()> {
    scene.write("saved", &scene.run("cuechart save-schemas")?)?;
    scene.copy(&tools::root().join("examples/shop"), "shop")?;
    scene.run("KUBECONFIG=absent cuechart vet shop --schemas saved --strict")?;
    let output = scene
        .command("KUBECONFIG=absent cuechart vet shop --schemas saved --set service.type=Open")
        .output()?;
    has(&String::from_utf8(output.stderr)?, &["invalid-choice"])
}
