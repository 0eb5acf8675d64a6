//! The releases that Flux's `HelmRelease`s declare.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{Diagnostic, Node, Span};
use cuechart_helm::SetKind;

use super::kustomize::Object;
use super::loader::Origin;
use super::release::{Layer, Place, Release, steps};
use super::{Declared, Repository, is_true, items, text, unresolved};

/// Flux shortens a longer name of a release.
const LONGEST_NAME: usize = 53;

/// Adds the release, if `object` is one.
pub fn declare(repository: &Repository, object: &Object, all: &[Object], declared: &mut Declared) {
    if object.is("helm.toolkit.fluxcd.io/", "HelmRelease") {
        let mut reader = Reader { repository, object, all, used: vec![object] };
        let release = reader.release();
        declared.add(reader.used.iter().flat_map(|object| object.files.clone()), release);
    }
}

struct Reader<'a> {
    repository: &'a Repository,
    object: &'a Object,
    all: &'a [Object],
    /// The objects that the release is made from.
    used: Vec<&'a Object>,
}

impl<'a> Reader<'a> {
    fn release(&mut self) -> Result<Release, Diagnostic> {
        let (object, span) = (self.object, self.object.span());
        let spec =
            object.node.get("spec").ok_or_else(|| unresolved("this HelmRelease has no `spec`", span))?;
        let (origin, chart) = self.origin(spec)?;
        let target = text(spec, &["targetNamespace"]);
        let usual: String = [target, object.name()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("-")
            .chars()
            .take(LONGEST_NAME)
            .collect();
        let name = text(spec, &["releaseName"]).unwrap_or(usual.trim_end_matches('-'));
        let mut release = Release::new(Some(name), target.or(object.namespace()), origin, span);
        (release.has_variables, release.remarks, release.gaps) =
            (true, object.remarks.clone(), object.gaps.clone());
        release.skips_values_schema = is_true(spec, &["install", "disableSchemaValidation"]);

        for name in chart.into_iter().flat_map(|chart| items(chart, &["valuesFiles"])) {
            let file = name.as_str().and_then(|name| self.repository.find(&self.repository.root, name));
            match (file, &release.origin.folder) {
                (Some(file), Some(folder)) if file == folder.join("values.yaml") => {}
                (Some(file), Some(_)) => release.add_file(file.clone(), self.repository.shown(&file)),
                _ if name.as_str() == Some("values.yaml") => {}
                _ => release.gaps.push(unresolved("this file of values is not in the repository", name.span)),
            }
        }
        // One value at a path outranks even those that are written in the release.
        let (single, whole): (Vec<&Node>, _) =
            items(spec, &["valuesFrom"]).iter().partition(|one| text(one, &["targetPath"]).is_some());
        whole.into_iter().for_each(|reference| self.add_values(reference, &mut release));
        release.layers.extend(spec.get("values").cloned().map(Layer::Map));
        single.into_iter().for_each(|reference| self.add_values(reference, &mut release));
        let place = |(file, start): &(_, u32)| Place {
            file: Clone::clone(file),
            start: *start,
            path: steps(&["spec", "values"]),
        };
        release.places.extend(object.parts.iter().map(place));
        let renderer = items(spec, &["postRenderers"]).first();
        release.gaps.extend(
            renderer.map(|one| unresolved("the objects are checked without the post-renderers", one.span)),
        );
        Ok(release)
    }

    /// The object that a `reference` names. Of several, it is the one whose files are nearest.
    fn find(&mut self, reference: &Node, kind: &str) -> Result<&'a Object, Diagnostic> {
        let (kind, name) =
            (text(reference, &["kind"]).unwrap_or(kind), text(reference, &["name"]).unwrap_or(""));
        let namespace = text(reference, &["namespace"]).or(self.object.namespace());
        let is_named = |other: &&Object| {
            other.is("", kind)
                && other.name() == Some(name)
                && other.namespace().zip(namespace).is_none_or(|(a, b)| a == b)
        };
        let shared = |a: &std::path::Path, b: &std::path::Path| {
            a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
        };
        let nearness = |other: &&Object| {
            (
                shared(&other.home, &self.object.home),
                other.home == self.object.home,
                shared(&other.parts[0].0, &self.object.parts[0].0),
            )
        };
        let found = self.all.iter().filter(is_named).max_by_key(nearness);
        let span = reference.get("name").map_or(reference.span, |name| name.span);
        self.used.extend(found);
        found.ok_or_else(|| unresolved(format!("the {kind} {name} is not in the repository"), span))
    }

    /// The source, and the `spec` of the chart that names it.
    fn origin(&mut self, spec: &'a Node) -> Result<(Origin, Option<&'a Node>), Diagnostic> {
        let Some(reference) = spec.get("chartRef") else {
            return self.chart(spec.get_in(&["chart", "spec"]));
        };
        let source = self.find(reference, "OCIRepository")?;
        if source.is("", "HelmChart") {
            return self.chart(source.node.get("spec"));
        }
        let field = |keys: &[&str]| source.node.get("spec").and_then(|spec| text(spec, keys));
        let url = field(&["url"]).ok_or_else(|| unresolved("this source has no `url`", source.span()))?;
        let (place, version) = match (field(&["ref", "digest"]), field(&["ref", "semver"])) {
            (Some(digest), _) => (format!("{url}@{digest}"), ""),
            (None, Some(range)) => (url.to_owned(), range),
            (None, None) => (format!("{url}:{}", field(&["ref", "tag"]).unwrap_or("latest")), ""),
        };
        let origin = Origin::published(self.repository, &place, None, version, source.span())?;
        Ok((Origin { is_plain_http: is_true(&source.node, &["spec", "insecure"]), ..origin }, None))
    }

    fn chart(&mut self, spec: Option<&'a Node>) -> Result<(Origin, Option<&'a Node>), Diagnostic> {
        let named = spec.and_then(|spec| Some((spec, spec.get("chart")?, spec.get("sourceRef")?)));
        let (spec, chart, reference) = named.ok_or_else(|| {
            unresolved("this HelmRelease names no chart, and no overlay here adds one", self.object.span())
        })?;
        let name = chart.as_str().unwrap_or("");
        if reference.str_in(&["kind"]).is_some_and(|kind| kind != "HelmRepository") {
            let folder = self
                .repository
                .find(&self.repository.root, name)
                .filter(|folder| super::own::is_source(folder));
            let folder = folder.ok_or_else(|| {
                unresolved(format!("the chart {name} is in another repository"), chart.span)
            })?;
            return Ok((Origin::local(self.repository, folder), Some(spec)));
        }
        let source = self.find(reference, "HelmRepository")?;
        let url = text(&source.node, &["spec", "url"])
            .ok_or_else(|| unresolved("this source has no `url`", source.span()))?;
        let version = spec.get("version");
        let wanted = version
            .filter(|node| !node.is_null())
            .and_then(|node| cuechart_data::yaml::key_text(node))
            .unwrap_or_default();
        let origin =
            Origin::published(self.repository, url, Some(name), &wanted, version.unwrap_or(chart).span)?;
        Ok((Origin { is_plain_http: is_true(&source.node, &["spec", "insecure"]), ..origin }, Some(spec)))
    }

    /// Adds an entry of `valuesFrom`.
    fn add_values(&mut self, reference: &Node, release: &mut Release) {
        let key = text(reference, &["valuesKey"]).unwrap_or("values.yaml");
        let added = self.find(reference, "ConfigMap").and_then(|holder| {
            let is_secret = holder.is("", "Secret");
            let file = holder.data_files.iter().rfind(|(own, _)| own == key).map(|(_, file)| file);
            let text = match file {
                Some(file) => {
                    let read = self.repository.open(file)?;
                    release.inputs.insert(file.clone());
                    Node { span: Span::new(read.id, 0, 0), ..read.text.as_str().into() }
                }
                None => data(holder, key).ok_or_else(|| {
                    unresolved(format!("{} has no key {key}", holder.name().unwrap_or("")), reference.span)
                })?,
            };
            if holder.node.get("sops").is_some()
                || text.as_str().is_some_and(|text| text.contains("ENC[AES256_GCM,"))
            {
                return Err(unresolved("these values are encrypted", reference.span));
            }
            // No line of a Secret's values may be shown, whether or not it can be read.
            let written = [holder.node.str_in(&["data", key]), text.as_str()]
                .into_iter()
                .flatten()
                .filter(|_| is_secret);
            let lines = written
                .flat_map(str::lines)
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.ends_with(':'));
            release.secrets.extend(lines.map(String::from));
            match (super::text(reference, &["targetPath"]), file) {
                (Some(path), _) => {
                    let value = text.as_str().unwrap_or("");
                    let quoted =
                        ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
                    release.secrets.extend(is_secret.then(|| quoted.unwrap_or(value).to_owned()));
                    let kind = if quoted.is_some() { SetKind::String } else { SetKind::Typed };
                    let value = quoted.unwrap_or(value);
                    let value =
                        if value.starts_with('{') { value.to_owned() } else { value.replace(',', "\\,") };
                    release.layers.push(Layer::Set(kind, format!("{path}={value}"), reference.span));
                }
                (None, Some(file)) if !is_secret => {
                    release.add_file(file.clone(), self.repository.shown(file))
                }
                (None, _) => {
                    let path = steps(&[if is_secret { "stringData" } else { "data" }, key]);
                    release.places.extend(holder.parts.iter().map(|(file, start)| Place {
                        file: file.clone(),
                        start: *start,
                        path: path.clone(),
                    }));
                    release.layers.push(Layer::Text { text, is_secret });
                }
            }
            Ok(())
        });
        let is_absent = |gap: &Diagnostic| gap.message.ends_with("is not in the repository");
        release.gaps.extend(added.err().filter(|gap| !(is_absent(gap) && is_true(reference, &["optional"]))));
    }
}

/// The text under one key of a ConfigMap or a Secret. What is not base64 where it must be stays as it is.
fn data(holder: &Object, key: &str) -> Option<Node> {
    if let Some(text) = holder.node.get_in(&["stringData", key]) {
        return Some(text.clone());
    }
    let text = holder.node.get_in(&["data", key])?;
    let bytes = text
        .as_str()
        .filter(|_| holder.is("", "Secret"))
        .and_then(|text| BASE64_STANDARD.decode(text.trim()).ok());
    Some(bytes.map_or(text.clone(), |bytes| Node {
        span: text.span,
        ..String::from_utf8_lossy(&bytes).as_ref().into()
    }))
}
