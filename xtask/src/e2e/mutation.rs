//! Breaks valid objects in every small way, and compares our verdict on each with the server's.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use cuechart_data::{Map, Node, Path, SourceMap, Step, Value, json, yaml};
use cuechart_schema::Schemas;

use super::Test;
use super::scene::Scene;
use crate::tools;

pub const TESTS: &[Test] = &[("mutations", compare)];

const FEWEST_KINDS: usize = 15;
const LEAST_CAUGHT: f64 = 0.95;

#[derive(Clone, Debug)]
enum Change {
    Remove,
    /// Misspells a key, or repeats an item.
    Slip,
    Set(Node),
}

fn compare(scene: &Scene<'_>) -> Result<()> {
    let seeds = yaml::parse_all(&*SourceMap::new().read(&tools::root().join("xtask/valid-objects.yaml"))?)?;
    let mut schemas = Schemas::new(34);
    scene.create_namespace()?;
    for definition in seeds.iter().filter(|seed| schemas.add_crd(seed)) {
        scene.client().create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)?;
    }
    let (mut total, mut refused, mut missed, mut false_alarms) = (0, 0, Vec::new(), Vec::new());
    for seed in &seeds {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| seed.str_in(&[key]).unwrap_or(""));
        let is_served =
            || scene.client().get(&format!("/apis/{api_version}")).is_ok_and(|found| found.is_some());
        scene.world.cluster.wait_until(kind, || api_version == "v1" || is_served())?;
        let resource = scene.client().resource(api_version, kind)?.context("the kind is not served")?;
        let ask = |object: &Node| {
            let name = object.str_in(&["metadata", "name"]).unwrap_or("unnamed");
            scene.client().apply(&resource.path(scene.namespace, name), object, true, true).err()
        };
        scene.world.cluster.wait_until("the namespace's account", || {
            ask(seed).is_none_or(|error| error.status() != Some(403))
        })?;
        ensure!(ask(seed).is_none(), "the server refuses the valid {kind}: {:?}", ask(seed));
        ensure!(
            schemas.check(seed).findings.is_empty(),
            "we refuse the valid {kind}: {:?}",
            schemas.check(seed)
        );
        // Its own name and kind are in the URL, and a CRD that exists is updated, not created.
        for (path, change) in
            mutations(seed, &Path::default()).into_iter().filter(|_| kind != "CustomResourceDefinition")
        {
            let is_name = path.to_string() == "metadata.name"
                && matches!(&change, Change::Set(name) if name.as_str().is_some_and(|name| !name.is_empty() && !name.contains(['/', '%'])));
            if !is_name
                && matches!(path.to_string().as_str(), "apiVersion" | "kind" | "metadata" | "metadata.name")
            {
                continue;
            }
            let mut object = seed.clone();
            mutate(&mut object, &path.0, &change);
            let described = format!(
                "{kind} {path} {}",
                if let Change::Set(node) = &change { json::to_string(node) } else { format!("{change:?}") }
            );
            total += 1;
            match (ask(&object), schemas.check(&object).findings.first()) {
                (Some(error), None) => missed.push(format!("{described}: {error}")),
                (Some(_), Some(_)) => refused += 1,
                (None, Some(finding)) => {
                    false_alarms.push(format!("{described}: {}: {}", finding.path, finding.message))
                }
                (None, None) => {}
            }
        }
    }
    let kinds: BTreeSet<_> = seeds.iter().map(|seed| seed.str_in(&["kind"])).collect();
    let share = f64::from(refused) / (f64::from(refused) + missed.len() as f64);
    let report = tools::root().join("target/missed-mutations.txt");
    std::fs::write(&report, missed.join("\n"))?;
    println!(
        "        {total} mutations of {} kinds: caught {refused} of {} refusals ({:.1}%), {} false alarms; the rest are in {}",
        kinds.len() - 1,
        refused as usize + missed.len(),
        share * 100.0,
        false_alarms.len(),
        report.display()
    );
    ensure!(false_alarms.is_empty(), "we refuse what the server accepts:\n{}", false_alarms.join("\n"));
    ensure!(kinds.len() > FEWEST_KINDS && share >= LEAST_CAUGHT, "too few refusals were caught");
    Ok(())
}

fn mutations(node: &Node, path: &Path) -> Vec<(Path, Change)> {
    let children: Vec<(Step, &Node)> = match &node.value {
        Value::Map(map) => map.iter().map(|(key, child)| (Step::Key(key.clone()), child)).collect(),
        Value::List(items) => items.iter().enumerate().map(|(at, child)| (Step::Index(at), child)).collect(),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (step, child) in children {
        let path = path.join(step);
        let others: Vec<Node> = match &child.value {
            Value::String(text) => {
                vec![
                    7.into(),
                    "".into(),
                    "Not valid!".into(),
                    "other".into(),
                    text.to_uppercase().into(),
                    "x".repeat(70).into(),
                ]
            }
            Value::Int(number) => {
                vec![(-1).into(), 0.into(), 70_000.into(), 1.5.into(), number.to_string().into()]
            }
            Value::Bool(flag) => vec![(!flag).into(), flag.to_string().into()],
            Value::Map(_) => vec![Map::new().into(), vec![child.clone()].into()],
            _ => vec![Vec::new().into(), "text".into()],
        };
        let changes = [Change::Remove, Change::Slip, Change::Set(Node::default())].into_iter();
        found.extend(
            changes
                .chain(others.into_iter().filter(|other| other != child).map(Change::Set))
                .map(|change| (path.clone(), change)),
        );
        found.extend(mutations(child, &path));
    }
    found
}

fn mutate(node: &mut Node, steps: &[Step], change: &Change) -> Option<()> {
    match (steps, change) {
        ([], Change::Set(value)) => *node = value.clone(),
        ([Step::Key(key)], Change::Remove | Change::Slip) => {
            let value = node.as_map_mut()?.remove(key)?;
            if matches!(change, Change::Slip) {
                node.as_map_mut()?.insert(format!("{key}z"), value);
            }
        }
        ([Step::Index(at)], Change::Remove) => _ = node.as_list_mut()?.remove(*at),
        ([Step::Index(at)], Change::Slip) => node.as_list_mut()?.extend_from_within(*at..=*at),
        ([Step::Key(key), rest @ ..], _) => mutate(node.as_map_mut()?.get_mut(key)?, rest, change)?,
        ([Step::Index(at), rest @ ..], _) => mutate(node.as_list_mut()?.get_mut(*at)?, rest, change)?,
        ([], _) => {}
    }
    Some(())
}
