//! Holds the crates to what docs/architecture.md says that each must not know.

use std::collections::BTreeSet;
use std::path::Path;

/// Each crate, and every crate of ours that it may depend on.
const ALLOWED: &[(&str, &[&str])] = &[
    ("data", &[]),
    ("template", &["data"]),
    // For `text/template` in its standard library.
    ("cue", &["data", "template"]),
    // For the references to Kubernetes in `values.schema.json`.
    ("helm", &["data", "template", "schema"]),
    ("schema", &["data"]),
    ("package", &["data", "cue", "template", "helm", "schema"]),
    ("term", &["data"]),
    ("analyze", &["data", "template", "helm", "schema", "package", "term"]),
    ("verify", &["data", "template", "helm", "package", "term", "analyze"]),
    ("convert", &["data", "cue", "template", "helm", "schema", "package", "term", "analyze", "verify"]),
    ("export", &["data", "cue", "template", "helm", "schema", "package", "term", "analyze", "verify"]),
    // Of the bundle, only what tells a secret, `decoded` and `hex`.
    ("iac", &["data", "cue", "template", "helm", "bundle"]),
    ("bundle", &["data"]),
    ("registry", &["data"]),
    ("apply", &["data", "bundle"]),
    ("provider", &["data", "helm", "bundle", "registry", "apply", "engine"]),
    (
        "engine",
        &[
            "data", "template", "cue", "helm", "schema", "package", "analyze", "convert", "export", "iac",
            "bundle", "registry", "apply",
        ],
    ),
];

/// What reaches the network or needs a runtime, and the crates that may use it.
const NETWORK: [&str; 7] = ["tokio", "hyper", "kube", "reqwest", "ureq", "rustls", "oci-client"];
const CONNECTED: [&str; 3] = ["apply", "registry", "provider"];

/// What an engine's own code must not use, so that a source cannot reach outside through it.
const OUTSIDE: [&str; 4] = ["std::env", "std::net::Tcp", "ToSocketAddrs", "std::process"];
const ENGINES: [&str; 7] = ["data", "template", "cue", "helm", "package", "term", "engine"];

/// What belongs to a front end: the crates for flags, terminals and signals, and the code that uses them.
const FRONT_END_CRATES: [&str; 6] = ["clap", "miette", "indicatif", "rpassword", "memory-stats", "mimalloc"];
const FRONT_END_CODE: [&str; 5] = ["println!", "stdin(", "stdout(", "stderr(", "stop_on_signals"];

fn dependencies(folder: &Path) -> BTreeSet<String> {
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    let section = manifest.split("\n[dependencies]\n").nth(1).unwrap().split("\n[").next().unwrap();
    section.lines().filter_map(|line| line.split(['.', ' ']).next()).map(String::from).collect()
}

#[test]
fn no_crate_knows_what_it_must_not() {
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").read_dir().unwrap() {
        let folder = folder.unwrap().path();
        let name = folder.file_name().unwrap().to_str().unwrap();
        let (_, allowed) =
            ALLOWED.iter().find(|(own, _)| *own == name).unwrap_or_else(|| panic!("{name} is not listed"));
        for dependency in dependencies(&folder) {
            let is_allowed = match dependency.strip_prefix("cuechart-") {
                Some(ours) => allowed.contains(&ours),
                None => CONNECTED.contains(&name) || !NETWORK.contains(&dependency.as_str()),
            };
            assert!(
                is_allowed && !FRONT_END_CRATES.contains(&dependency.as_str()),
                "{name} depends on {dependency}"
            );
        }
    }
}

#[test]
fn no_engine_uses_the_environment_the_network_or_a_terminal() {
    for engine in ENGINES {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(engine).join("src");
        for entry in walkdir::WalkDir::new(folder)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            let code = std::fs::read_to_string(entry.path()).unwrap();
            assert_eq!(
                OUTSIDE.iter().chain(&FRONT_END_CODE).find(|name| code.contains(**name)),
                None,
                "in {}",
                entry.path().display()
            );
        }
    }
}
