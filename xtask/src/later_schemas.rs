//! Derives the schemas of the versions of Kubernetes that conda-forge has no server for.
//!
//! The crate `k8s-openapi` has their kinds and fields, but no enums, defaults or list keys. So each field that the newest
//! dump has keeps what the dump says of it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuechart_schema::NEWEST_DUMPED;
use regex::Regex;
use serde_json::{Value, json};

use crate::tools;

const MINORS: [u32; 3] = [35, 36, 37];

/// The choices that later versions add: the first such version, the definition, the field and the choice.
const NEW_CHOICES: [(u32, &str, &str, &str); 3] = [
    (35, "io.k8s.api.core.v1.Toleration", "operator", "Gt"),
    (35, "io.k8s.api.core.v1.Toleration", "operator", "Lt"),
    (35, "io.k8s.api.resource.v1.DeviceTaint", "effect", "None"),
];

/// Definitions by their names, and kinds by `apiVersion kind`.
type Lines = BTreeMap<String, Value>;

pub fn generate() -> Result<()> {
    // The method must give the dump where there is one. Only of an Event does the crate require less than the server.
    let dump = std::fs::read_to_string(path(NEWEST_DUMPED))?;
    let derived = derive(NEWEST_DUMPED)?;
    let differing: Vec<_> = derived
        .lines()
        .zip(dump.lines())
        .filter(|(a, b)| a != b && !a.contains("events.v1.Event\t"))
        .collect();
    ensure!(
        differing.is_empty() && derived.lines().count() == dump.lines().count(),
        "the method fails: {differing:?}"
    );
    for minor in MINORS {
        std::fs::write(path(minor), derive(minor)?)?;
        eprintln!("wrote {}", path(minor).display());
    }
    Ok(())
}

fn path(minor: u32) -> PathBuf {
    tools::root().join(format!("schemas/1.{minor}.tsv"))
}

fn derive(minor: u32) -> Result<String> {
    let mut dump = Lines::new();
    for (name, data) in
        std::fs::read_to_string(path(NEWEST_DUMPED))?.lines().filter_map(|line| line.split_once('\t'))
    {
        dump.insert(name.into(), serde_json::from_str(data)?);
    }
    let mut published = Lines::new();
    read_folder(&crate_folder()?.join(format!("src/v1_{minor}")), &mut published)?;

    // A server has only its stable kinds switched on.
    let is_served =
        |name: &str| !name.contains("alpha") && !name.contains("beta") && name != "v1 ComponentStatus";
    let kinds = published.iter().filter(|(name, _)| name.contains(' ') && is_served(name));
    let mut lines: Lines = kinds.map(|(name, line)| (name.clone(), line.clone())).collect();
    let mut pending = Vec::new();
    lines.values().for_each(|line| references(line, &mut pending));
    while let Some(name) = pending.pop() {
        if let Entry::Vacant(free) = lines.entry(name.clone()) {
            let line = merged(dump.get(&name), published.get(&name))
                .with_context(|| format!("{name} is unknown"))?;
            references(free.insert(line), &mut pending);
        }
    }
    for (_, definition, field, choice) in NEW_CHOICES.into_iter().filter(|(since, ..)| *since <= minor) {
        let choices =
            lines.get_mut(definition).and_then(|line| line["properties"][field]["enum"].as_array_mut());
        choices.with_context(|| format!("{definition}.{field} has no choices"))?.push(choice.into());
    }
    lines.values_mut().for_each(Value::sort_all_objects);
    Ok(lines.iter().map(|(name, line)| format!("{name}\t{line}\n")).collect())
}

/// The `published` fields, each as the dump has it if it does.
fn merged(dumped: Option<&Value>, published: Option<&Value>) -> Option<Value> {
    let Some((dumped, published)) = dumped.zip(published) else { return dumped.or(published).cloned() };
    let (Some(known), Some(fields)) = (dumped["properties"].as_object(), published["properties"].as_object())
    else {
        return Some(dumped.clone());
    };
    let mut line = dumped.clone();
    for (name, field) in fields.iter().filter(|(name, _)| !known.contains_key(*name)) {
        line["properties"][name] = field.clone();
    }
    // The crate invents some requirements, so of the old fields only those stay required that were so before.
    let [before, now] =
        [dumped, published].map(|line| line["required"].as_array().cloned().unwrap_or_default());
    let required: Vec<Value> =
        before.into_iter().filter(|name| now.contains(name) || name == "metadata").collect();
    line.as_object_mut()?.remove("required");
    if !required.is_empty() {
        line["required"] = required.into();
    }
    Some(line)
}

fn references(line: &Value, found: &mut Vec<String>) {
    found.extend(line["$ref"].as_str().map(String::from));
    line.as_object()
        .into_iter()
        .flat_map(|fields| fields.values())
        .for_each(|inner| references(inner, found));
}

fn crate_folder() -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    let output =
        cargo.args(["metadata", "--format-version=1", "--locked"]).current_dir(tools::root()).output()?;
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let package =
        metadata["packages"].as_array().into_iter().flatten().find(|one| one["name"] == "k8s-openapi");
    let manifest =
        package.and_then(|one| one["manifest_path"].as_str()).context("k8s-openapi is no dependency")?;
    Ok(Path::new(manifest).with_file_name(""))
}

/// Adds what the crate's files say. Each has its definition in a macro whose argument is nearly JSON.
fn read_folder(folder: &Path, lines: &mut Lines) -> Result<()> {
    let kind = Regex::new(r#"API_VERSION: &'static str = "(.*)";\n.*\n.*KIND: &'static str = "(.*)";"#)?;
    let block = Regex::new(r"\(\{\n.*(__gen\.subschema_for::<.*>\(\));\n.*\n.*\n *\}\)")?;
    let reference = Regex::new(r"\(?__gen\.subschema_for::<crate::(.*)>\(\)\)?")?;
    let (description, comma) = (Regex::new(r#"(?m)^ *"description": ".*\n"#)?, Regex::new(r",(\s*[}\]])")?);
    let (mut pending, mut names, mut bodies) = (vec![folder.to_owned()], BTreeMap::new(), Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir()?.flatten().map(|entry| entry.path()));
            continue;
        }
        let text = std::fs::read_to_string(&path)?;
        let name = text.lines().next().and_then(|line| line.strip_prefix("// Generated from definition "));
        let body = text.split_once("json_schema!(").and_then(|(_, rest)| rest.rsplit_once("})"));
        let (Some(name), Some((body, _))) = (name, body) else { continue };
        let module = path.strip_prefix(folder)?.with_file_name(name.rsplit('.').next().unwrap_or(name));
        names.insert(module.to_string_lossy().replace('/', "::"), name.to_owned());
        bodies.push((name.to_owned(), format!("{body}}}")));
        if let Some(found) = kind.captures(&text).filter(|_| text.contains("ListableResource for")) {
            let is_namespaced = text.contains("NamespaceResourceScope");
            lines.insert(
                format!("{} {}", &found[1], &found[2]),
                json!({"$ref": name, "namespaced": is_namespaced}),
            );
        }
    }
    for (name, body) in bodies {
        let body = block.replace_all(&body, "$1");
        let body = reference.replace_all(&body, |found: &regex::Captures<'_>| {
            json!({"$ref": names.get(&found[1])}).to_string()
        });
        // The few that are no JSON have special forms, which the dump knows.
        if let Ok(line) = serde_json::from_str(&comma.replace_all(&description.replace_all(&body, ""), "$1"))
        {
            lines.insert(name, line);
        }
    }
    Ok(())
}
