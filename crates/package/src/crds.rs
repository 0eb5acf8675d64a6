//! A package's `crds`, as the files that a chart would have in `crds/`.

use cuechart_data::{Diagnostic, Node, Str, parallel, yaml};
use cuechart_helm::Manifest;

use crate::objects;
use crate::render::SUBCHART;

/// One field of `crds`.
pub(crate) struct CrdFile {
    /// What Helm would call its file.
    source: Str,
    pub objects: Vec<Node>,
}

/// Adds the files of the chart that Helm would call `chart` to `found`, with those of its subcharts.
pub(crate) fn collect(crds: &Node, chart: &str, found: &mut Vec<CrdFile>) -> Result<(), Diagnostic> {
    let files = match crds.as_map().filter(|_| crds.str_in(&["kind"]).is_none()) {
        Some(map) => map.iter().map(|(key, node)| (key.as_str(), node)).collect(),
        None => vec![("crds.yaml", crds)],
    };
    for (key, node) in files {
        if key.starts_with(SUBCHART) {
            collect(node, &format!("{chart}/{key}"), found)?;
            continue;
        }
        let mut objects = Vec::new();
        objects::collect(node, &mut objects)?;
        found.push(CrdFile { source: format!("{chart}/crds/{key}").into(), objects });
    }
    Ok(())
}

/// The files as YAML. They may run to megabytes, so several cores write them.
pub(crate) fn manifests(files: &[CrdFile]) -> Vec<Manifest> {
    parallel::map(files, usize::MAX, |file| {
        let documents = file.objects.iter().map(|object| yaml::to_string(object));
        let text = documents.reduce(|text, next| text + "---\n" + &next).unwrap_or_default();
        Manifest { source: file.source.clone(), text }
    })
}
