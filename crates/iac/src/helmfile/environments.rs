//! One stack for several environments: what they share is written once, and each has the rest.

use cuechart_data::{Code, Diagnostic, Map, Node};

use super::{Context, DEFAULT_ENVIRONMENT};
use crate::names::{Unique, set_name, slug};
use crate::{Plan, Release};

pub(super) fn plan(mut environments: Vec<(String, Vec<Release>)>, context: &Context) -> Plan {
    let mut plan = Plan { holes: context.holes.take(), ..Plan::default() };
    // As fields, these can differ between environments like any other.
    for release in environments.iter_mut().flat_map(|(_, releases)| releases) {
        let integers = std::mem::take(&mut release.integers).iter().map(set_name).collect();
        for (field, texts) in [("needs", std::mem::take(&mut release.needs)), ("integers", integers)] {
            if !texts.is_empty() {
                release.fields.insert(field, Vec::from_iter(texts.into_iter().map(Node::from)));
            }
        }
    }
    let mut keys: Vec<String> = Vec::new();
    for release in environments.iter().flat_map(|(_, releases)| releases) {
        keys.extend((!keys.contains(&release.key)).then(|| release.key.clone()));
    }
    let mut overrides = vec![Vec::new(); environments.len()];
    for key in keys {
        let mut own: Vec<Option<Release>> = environments
            .iter_mut()
            .map(|(_, releases)| releases.extract_if(.., |release| release.key == key).next())
            .collect();
        let shared = take_shared(&key, &mut own);
        for (list, release) in overrides.iter_mut().zip(own) {
            let off = || Release {
                key: key.clone(),
                fields: Map::from_iter([("enabled", false)]),
                ..Release::default()
            };
            let release = release.or_else(|| shared.fields.get("enabled").is_none().then(off));
            list.extend(
                release
                    .filter(|own| !own.fields.is_empty() || !own.values.is_empty())
                    .map(|own| with_files(own, &plan)),
            );
        }
        plan.releases.push(with_files(shared, &plan));
    }
    if matches!(&environments[..], [(name, _)] if name == DEFAULT_ENVIRONMENT) {
        return plan;
    }
    let mut names = Unique::default();
    for ((name, _), releases) in environments.iter().zip(overrides) {
        let own = names.take(&slug(&name.to_lowercase(), "-"), "-");
        if own != *name {
            context.warn(Diagnostic::warning(
                Code::NoCounterpart,
                format!("the environment {name} is called {own} in the stack"),
            ));
        }
        if name == DEFAULT_ENVIRONMENT || environments.len() == 1 {
            plan.default_environment = Some(own.clone());
        }
        plan.environments.push((own, releases));
    }
    plan
}

/// Moves what all the `versions` of a release have into one of its own.
fn take_shared(key: &str, versions: &mut [Option<Release>]) -> Release {
    let mut present: Vec<&mut Release> = versions.iter_mut().flatten().collect();
    let mut remarks: Vec<String> =
        present.iter_mut().flat_map(|one| std::mem::take(&mut one.remarks)).collect();
    remarks.sort();
    remarks.dedup();
    let first = present.first().map(|first| (**first).clone()).unwrap_or_default();
    let mut fields = take_common(&mut present.iter_mut().map(|one| &mut one.fields).collect::<Vec<_>>());
    // An environment that lacks the release switches it off, but even then it needs a source.
    first.fields.get("source").map(|source| fields.get_or_insert_with("source", || source.clone()));

    // A release that is switched off has no values, and any will do for it.
    present.retain(|one| one.fields.get("enabled").is_none());
    let mut values = Vec::new();
    while let Some(layer) = present.first().and_then(|first| first.values.first()).cloned() {
        if present.iter().all(|one| one.values.first() == Some(&layer)) {
            present.iter_mut().for_each(|one| _ = one.values.remove(0));
            values.push(layer);
            continue;
        }
        let maps: Option<Vec<&mut Map>> =
            present.iter_mut().map(|one| one.values.first_mut()?.as_map_mut()).collect();
        values.extend(
            maps.map(|mut maps| take_common(&mut maps)).filter(|common| !common.is_empty()).map(Node::from),
        );
        present.iter_mut().for_each(|one| one.values.retain(|layer| *layer != Map::new().into()));
        break;
    }
    Release { key: key.into(), fields, values, remarks, span: first.span, ..Release::default() }
}

/// Takes out of the `maps` what all of them have, at any depth. Merging one of them over that gives it back.
fn take_common(maps: &mut [&mut Map]) -> Map {
    let mut common = Map::new();
    for (key, value) in maps.first().map(|first| (**first).clone()).unwrap_or_default().iter() {
        if maps.iter().all(|map| map.get(key) == Some(value)) {
            maps.iter_mut().for_each(|map| _ = map.remove(key));
            common.insert(key.clone(), value.clone());
        } else if let Some(mut inner) =
            maps.iter_mut().map(|map| map.get_mut(key)?.as_map_mut()).collect::<Option<Vec<_>>>()
        {
            let shared = take_common(&mut inner);
            if !shared.is_empty() {
                common.insert(key.clone(), shared);
                maps.iter_mut()
                    .for_each(|map| map.retain(|own, rest| own != key || *rest != Map::new().into()));
            }
        }
    }
    common
}

/// Makes the files that come before all other values the release's `valuesFiles`.
fn with_files(mut release: Release, plan: &Plan) -> Release {
    let is_file = |layer: &&Node| layer.as_str().is_some_and(|text| plan.holes.whole(text).is_none());
    let files: Vec<Node> =
        release.values.drain(..release.values.iter().take_while(is_file).count()).collect();
    if !files.is_empty() {
        release.fields.insert("valuesFiles", files);
    }
    release
}
