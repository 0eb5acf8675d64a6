//! Runs the commands of the README and of `docs/`, page by page, as a reader would.
//!
//! A block of commands is fenced as `sh`, or is indented and starts with `cuechart`. One that starts with `$` is a
//! transcript: a command, and all that it prints. Each block starts in a folder that holds `examples/`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Test;
use super::registries::open_registry;
use super::scene::{Scene, same};
use super::system::symlink;
use crate::tools;

/// The manual names its own namespaces, and installs the examples' CRDs.
pub const ALONE: Test = ("manual", manual);

/// Stands for the reader's registry.
const REGISTRY: &str = "oci://registry.example.com";

/// Lines that start these are left out: they build, or need a service that the tests lack.
const NOT_RUN: [&str; 4] = ["cargo ", "git ", "flux ", "pulumi "];

fn blocks(page: &str) -> Vec<String> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines().peekable());
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block: Vec<_> = lines.by_ref().take_while(|line| *line != "```").collect();
            blocks.extend((language == "sh").then(|| block.join("\n")));
        } else if let Some(first) = line.strip_prefix("    ") {
            let rest =
                std::iter::from_fn(|| lines.next_if(|line| line.is_empty() || line.starts_with("    ")));
            let block: Vec<_> =
                [first].into_iter().chain(rest.map(|line| line.get(4..).unwrap_or(""))).collect();
            let has_commands = first.trim_start_matches("$ ").starts_with("cuechart ");
            blocks.extend(has_commands.then(|| block.join("\n")));
        }
    }
    blocks
}

/// The block's lines, with the tests' own registry in place of the reader's.
fn script(block: &str, registry: &str) -> Result<String> {
    let adapted = |line: &str| {
        let rest = line.replace(REGISTRY, "").replace("file://", "");
        ensure!(!rest.contains("://"), "`{line}` names a server that the tests lack");
        Ok(match line.contains(REGISTRY) {
            true => format!("{} --plain-http\n", line.replace(REGISTRY, &format!("oci://{registry}"))),
            false => format!("{line}\n"),
        })
    };
    let commands = block.lines().map(|line| line.split("  #").next().unwrap_or(line));
    commands.filter(|line| !NOT_RUN.iter().any(|start| line.starts_with(start))).map(adapted).collect()
}

fn follow(scene: &Scene<'_>, page: &Path) -> Result<usize> {
    let blocks = blocks(&std::fs::read_to_string(page)?);
    let (world, registry) = (scene.world, open_registry(scene)?);
    scene.copy(&tools::root().join("examples"), "top/examples")?;
    scene.create_namespace()?;
    std::fs::create_dir(scene.path("bin"))?;
    for program in [&world.cuechart, &world.helm, &world.cue].into_iter().chain(&world.programs) {
        symlink(program, scene.path("bin").join(program.file_name().context("a program has no name")?))?;
    }
    let shell = |script: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).current_dir(scene.path("top")).stdin(Stdio::null()).env_clear();
        shell.env("PATH", format!("{}:/usr/bin:/bin", scene.path("bin").display()));
        shell.env("HOME", scene.path("home")).env("KUBECONFIG", scene.path("kubeconfig"));
        shell.env("HELM_NAMESPACE", scene.namespace);
        let output = shell.env("COSIGN_PASSWORD", "typed at the prompt").output()?;
        anyhow::Ok((output.status, String::from_utf8([output.stdout, output.stderr].concat())?))
    };
    for block in &blocks {
        if let Some((command, expected)) = block.strip_prefix("$ ").and_then(|rest| rest.split_once('\n')) {
            let (_, said) = shell(&script(command, &registry.host)?)?;
            let found: Vec<_> = said.trim_end().lines().map(str::trim_end).collect();
            same(found.join("\n"), expected.trim_end()).with_context(|| command.to_owned())?;
        } else {
            let (status, said) = shell(&script(block, &registry.host)?)?;
            ensure!(status.success(), "this block ended with {status}:\n{block}\n{said}");
        }
    }
    Ok(blocks.len())
}

fn manual(scene: &Scene<'_>) -> Result<()> {
    let mut pages = vec![tools::root().join("README.md")];
    for entry in tools::root().join("docs").read_dir()? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|end| end == "md")));
    }
    pages.sort();
    let (mut count, mut failures) = (0, String::new());
    for (at, page) in pages.iter().enumerate() {
        match follow(&Scene::new(scene.world, format!("manual-{at}").leak())?, page) {
            Ok(blocks) => count += blocks,
            Err(error) => failures += &format!("\n{}: {error:#}", page.display()),
        }
    }
    ensure!(failures.is_empty(), "{failures}");
    ensure!(count >= pages.len(), "only {count} blocks of commands were found");
    Ok(())
}
