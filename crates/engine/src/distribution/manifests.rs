//! A folder of plain manifests as a chart that has no values.

use std::collections::BTreeMap;
use std::path::Path;

use cuechart_data::{Code, Diagnostic, SourceMap};
use cuechart_helm::NO_VALUE;
use cuechart_package::Package;

/// Whether `folder` is neither a chart nor a package.
pub(crate) fn is_at(folder: &Path) -> bool {
    folder.is_dir() && !folder.join("Chart.yaml").exists() && !Package::is_at(folder)
}

/// The files of a chart that gives the objects of each YAML and JSON file below `folder`, as they are.
pub(crate) fn chart_files(folder: &Path) -> Result<BTreeMap<String, String>, Diagnostic> {
    let refusal = |path: &Path, cause: &str| {
        Diagnostic::error(Code::InvalidChart, format!("{} {cause}", path.display()))
    };
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Diagnostic::io("read", folder, &error))?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        if name.starts_with("kustomization.") || name == "Chart.yaml" {
            return Err(refusal(path, "is among manifests, which are taken as they are").with_help(
                "name a folder that holds only objects, such as the output of `kustomize build`",
            ));
        } else if entry.file_type().is_file()
            && [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end))
        {
            let file = SourceMap::new().read(path)?;
            if file.text.contains(NO_VALUE) {
                return Err(refusal(path, &format!("has the text {NO_VALUE}, which no release can hold")));
            }
            // Helm would take a file whose name starts with `_` for helpers.
            let parts = path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_string_lossy());
            let inner: String = parts
                .map(|part| format!("/{}{part}", if part.starts_with('_') { "-" } else { "" }))
                .collect();
            files.insert(format!("templates{inner}"), file.text.replace("{{", "{{\"{{\"}}"));
        }
    }
    if files.is_empty() {
        return Err(refusal(folder, "has no Chart.yaml, no package and no manifests"));
    }
    files.insert("Chart.yaml".into(), "apiVersion: v2\nname: manifests\nversion: 0.0.0\n".into());
    Ok(files)
}
