//! The last resort of a conversion: the whole chart, kept inside its package and rendered as Helm would.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::{Diagnostic, Diagnostics, Map, Node};
use cuechart_helm::{Chart, Observations, UserValues};

use crate::{Options, Package};

/// The package's folder that holds the chart.
pub const KEPT_CHART: &str = "chart";

/// The ending of a kept file that is not text, and so is written in base64.
pub const ENCODED: &str = ".base64";

/// The files below one of a package's folders, by their paths in it.
pub(crate) fn files_in(package: &Package, folder: &str) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
    let decoded =
        |(path, bytes): (String, Vec<u8>)| match (path.strip_suffix(ENCODED), BASE64_STANDARD.decode(&bytes))
        {
            (Some(path), Ok(bytes)) if std::str::from_utf8(&bytes).is_err() => (path.to_owned(), bytes),
            _ => (path, bytes),
        };
    let inner = |(path, bytes): (String, Vec<u8>)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?.to_owned(), bytes))
    };
    let templates = package.template_files()?.into_iter().filter_map(inner);
    Ok(package.files_in(folder)?.into_iter().map(decoded).chain(templates).collect())
}

/// `{objects, crds, notes}` of the chart in `folder`, whose defaults are the package's.
pub(crate) fn render(
    package: &Package,
    folder: &str,
    user: &UserValues,
    options: Options<'_>,
) -> Result<(Node, Observations), Diagnostics> {
    let sources = package.program.sources();
    let mut chart = Chart::from_files(&package.name_of(folder), files_in(package, folder)?, sources)?;
    let defaults = package.inspect(|root| package.required(root, "values")?.export())?;
    if let Some(chart) = Arc::get_mut(&mut chart) {
        (chart.values, chart.metadata) = (defaults, package.metadata.clone());
    }
    let rendered = cuechart_helm::render(&chart, user, options.render, sources)?;
    let (mut objects, mut crds) = (Map::new(), Map::new());
    for document in rendered.documents.iter().filter(|document| !document.objects().is_empty()) {
        add(&mut objects, &document.source, "templates/", std::slice::from_ref(&document.node));
    }
    for document in if options.crds { rendered.crd_documents(sources)? } else { Vec::new() } {
        add(&mut crds, &document.source, "crds/", document.objects());
    }
    let parts =
        [("objects", Node::from(objects)), ("crds", crds.into()), ("notes", rendered.notes.as_str().into())];
    Ok((Map::from_iter(parts).into(), rendered.observations))
}

/// Files objects under the keys that a converted package has for their `source`.
fn add(all: &mut Map, source: &str, folder: &str, objects: &[Node]) {
    let path = source.split_once('/').map_or(source, |(_, path)| path);
    if let Some((name, _)) = path.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
        let inner = all.get_or_insert_with(&format!("charts/{name}"), || Map::new().into());
        inner
            .as_map_mut()
            .into_iter()
            .for_each(|inner| add(inner, &path["charts/".len()..], folder, objects));
        return;
    }
    let file = path.strip_prefix(folder).unwrap_or(path);
    let key = file.strip_suffix(".yaml").filter(|_| folder == "templates/").unwrap_or(file);
    let list = all.get_or_insert_with(key, || Vec::new().into());
    list.as_list_mut().into_iter().for_each(|list| list.extend_from_slice(objects));
}
