//! The releases that Argo CD's `Application`s declare.

use cuechart_data::{Code, Diagnostic, Node, Step, json, yaml};
use cuechart_helm::SetKind;

use super::kustomize::Object;
use super::loader::Origin;
use super::release::{Layer, Place, Release, steps};
use super::{Declared, Repository, is_true, items, own, text, unresolved};

const GROUP: &str = "argoproj.io/";

/// Adds a release for each of the sources of `object` that is a chart.
pub fn declare(repository: &Repository, object: &Object, declared: &mut Declared) {
    let names_chart =
        |node: &Node| ["\"helm\":", "\"chart\":"].iter().any(|key| json::to_go_string(node).contains(key));
    if object.is(GROUP, "ApplicationSet") && names_chart(&object.node) {
        declared.add(
            object.files.clone(),
            Err(unresolved("the Applications of an ApplicationSet are not generated", object.span())),
        );
    }
    if !object.is(GROUP, "Application") {
        return;
    }
    let (sources, path) = match items(&object.node, &["spec", "sources"]) {
        [] => (
            object.node.get_in(&["spec", "source"]).map_or(&[][..], std::slice::from_ref),
            steps(&["spec", "source"]),
        ),
        several => (several, [steps(&["spec", "sources"]), vec![Step::Index(0)]].concat()),
    };
    for source in sources {
        if let Some(origin) = origin(repository, source).transpose() {
            declared.add(
                object.files.clone(),
                origin.and_then(|origin| release(repository, object, source, &path, origin)),
            );
        }
    }
}

/// `None` if the source is no chart.
fn origin(repository: &Repository, source: &Node) -> Result<Option<Origin>, Diagnostic> {
    let url = text(source, &["repoURL"]).unwrap_or("");
    let revision = source.get("targetRevision").filter(|node| !node.is_null());
    let version =
        revision.and_then(|node| yaml::key_text(node)).filter(|text| text != "HEAD").unwrap_or_default();
    let span = revision.map_or(source.span, |node| node.span);
    match (text(source, &["chart"]), text(source, &["path"])) {
        (chart, _) if url.starts_with("oci://") && (chart.is_some() || source.get("helm").is_some()) => {
            let chart = chart.filter(|name| url.trim_end_matches('/').rsplit('/').next() != Some(name));
            Origin::published(repository, url, chart, &version, span).map(Some)
        }
        (Some(chart), _) => {
            let place = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
            Origin::published(repository, &place, Some(chart), &version, span).map(Some)
        }
        (None, Some(path)) => {
            match repository.find(&repository.root, path).filter(|folder| own::is_source(folder)) {
                Some(folder) => Ok(Some(Origin::local(repository, folder))),
                None if source.get("helm").is_none() => Ok(None),
                None => Err(unresolved(format!("the chart {path} is in another repository"), source.span)),
            }
        }
        (None, None) => Ok(None),
    }
}

/// `path` leads to the `source` in the object.
fn release(
    repository: &Repository,
    object: &Object,
    source: &Node,
    path: &[Step],
    origin: Origin,
) -> Result<Release, Diagnostic> {
    let helm = &source.get("helm").cloned().unwrap_or_default();
    let namespace = text(helm, &["namespace"]).or(text(&object.node, &["spec", "destination", "namespace"]));
    let mut release =
        Release::new(text(helm, &["releaseName"]).or(object.name()), namespace, origin, object.span());
    (release.remarks, release.gaps) = (object.remarks.clone(), object.gaps.clone());
    release.skips_values_schema = is_true(helm, &["skipSchemaValidation"]);

    for entry in items(helm, &["valueFiles"]) {
        let name = entry.as_str().unwrap_or("");
        // `$values/a.yaml` is in another source, which is taken to be this repository.
        let (folder, inner) = match name.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            Some((_, inner)) => (Some(&repository.root), inner),
            None if name.starts_with('/') => {
                (release.origin.folder.as_ref().and(Some(&repository.root)), name)
            }
            None => (release.origin.folder.as_ref(), name),
        };
        let is_certain = folder.is_some() && !name.starts_with('$') && !name.contains(['*', ':', '$']);
        match folder.and_then(|folder| repository.find(folder, inner)) {
            Some(file)
                if release
                    .origin
                    .folder
                    .as_ref()
                    .is_some_and(|folder| file == folder.join("values.yaml")) => {}
            Some(file) => release.add_file(file.clone(), repository.shown(&file)),
            None if is_true(helm, &["ignoreMissingValueFiles"]) || name == "values.yaml" => {}
            None if is_certain => {
                return Err(Diagnostic::error(Code::Io, format!("there is no file {name}")).at(entry.span));
            }
            None => release.gaps.push(unresolved("this file of values is not in the repository", entry.span)),
        }
    }
    // Argo CD reads `values` only where there is no `valuesObject`.
    let text_layer = || {
        helm.get("values")
            .filter(|text| text.as_str().is_some())
            .map(|text| Layer::Text { text: text.clone(), is_secret: false })
    };
    release.layers.extend(
        helm.get("valuesObject").filter(|map| !map.is_null()).cloned().map(Layer::Map).or_else(text_layer),
    );
    for parameter in items(helm, &["parameters"]) {
        let written = parameter.get("value");
        let value = written.and_then(|node| yaml::key_text(node)).unwrap_or_default();
        let span = written.map_or(parameter.span, |node| node.span);
        if value.contains("$ARGOCD_") || value.contains("${ARGOCD_") {
            release.gaps.push(unresolved("this depends on a variable of Argo CD's", span));
            continue;
        }
        let kind = if is_true(parameter, &["forceString"]) { SetKind::String } else { SetKind::Typed };
        let value = if value.starts_with('{') && value.ends_with('}') {
            value.to_string()
        } else {
            value.replace("\\,", ",").replace(",", "\\,").to_string()
        };
        release.layers.push(Layer::Set(
            kind,
            format!("{}={value}", text(parameter, &["name"]).unwrap_or("")),
            span,
        ));
    }
    let from_file = items(helm, &["fileParameters"]).first();
    release.gaps.extend(from_file.map(|one| unresolved("`fileParameters` are not read", one.span)));

    for (file, start) in &object.parts {
        let start = if object.parts.len() == 1 { source.span.start } else { *start };
        let place =
            |key: &str| Place { file: file.clone(), start, path: [path, &steps(&["helm", key])].concat() };
        release.places.extend(["values", "valuesObject"].map(place));
    }
    Ok(release)
}
