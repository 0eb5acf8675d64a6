//! Writes the libraries that a module imports into its `cue.mod/`, for the stock cue and for editors.

use std::collections::{BTreeMap, BTreeSet};

use cuechart_cue::Files;
use cuechart_cue::syntax::{self, Import};
use cuechart_data::{Diagnostic, Diagnostics, Node, SourceMap};
use cuechart_schema::{Schemas, cue};

use crate::WithLibraries;

/// What [`vendor`] found.
#[derive(Debug, Default)]
pub struct Vendored {
    /// The files to write, by their paths in the module.
    pub files: BTreeMap<String, String>,
    /// The libraries that the module carries in another version, and that were left alone.
    pub kept: BTreeSet<String>,
}

/// Finds the built-in libraries that the CUE files at `paths` import, directly or not, and generates
/// packages for `crds`. Types are those of Kubernetes 1.`minor`. A library that the module carries
/// already is replaced only with `replace`.
pub fn vendor(
    own: &dyn Files,
    paths: &[String],
    crds: &[Node],
    minor: u32,
    replace: bool,
    sources: &SourceMap,
) -> Result<Vendored, Diagnostics> {
    let mut vendored = Vendored::default();
    let mut pending = Vec::new();
    let mut schemas = Schemas::new(minor);
    for generated in crds.iter().flat_map(|crd| cue::crd_files(&mut schemas, crd)) {
        let path = format!("cue.mod/gen/{}/{}", generated.import_path, generated.name);
        let text = formatted(&path, generated.text, sources)?;
        pending.extend(imports(&path, text.clone().into(), sources)?);
        vendored.files.insert(path, text);
    }
    let read = |files: &dyn Files, path: &str| {
        files.read(path).map_err(|error| Diagnostic::io("read", own.name(path).as_ref(), &error))
    };
    for path in paths.iter().filter(|path| path.ends_with(".cue") && !path.starts_with("cue.mod/")) {
        pending.extend(imports(&own.name(path), read(own, path)?, sources)?);
    }

    let built_in = WithLibraries::only(minor);
    let mut seen = BTreeSet::new();
    while let Some(import) = pending.pop() {
        if !seen.insert(import.clone()) {
            continue;
        }
        let list = |files: &dyn Files| -> Vec<String> {
            let folders = ["gen", "pkg", "usr"].map(|root| format!("cue.mod/{root}/{import}"));
            let paths = folders.iter().flat_map(|folder| {
                files.list(folder).into_iter().map(move |name| format!("{folder}/{name}"))
            });
            paths.filter(|path| path.ends_with(".cue")).collect()
        };
        let (carried, offered) = (list(own), list(&built_in));
        // Types from another generator would be unified with ours, and so are never joined by them.
        let is_foreign =
            carried.iter().any(|path| !offered.contains(path) && !path.starts_with("cue.mod/usr/"));
        for path in offered.iter().filter(|_| !is_foreign) {
            let mut text = String::from_utf8_lossy(&read(&built_in, path)?).into_owned();
            if path.starts_with("cue.mod/gen/") {
                text = formatted(path, text, sources)?;
            }
            match own.read(path) {
                Ok(existing) if existing == text.as_bytes() => {}
                Ok(_) if !replace => drop(vendored.kept.insert(import.clone())),
                _ => {
                    pending.extend(imports(path, text.clone().into(), sources)?);
                    vendored.files.insert(path.clone(), text);
                }
            }
        }
        for path in carried.iter().filter(|path| !vendored.files.contains_key(*path)) {
            pending.extend(imports(&own.name(path), read(own, path)?, sources)?);
        }
    }
    if own.read("cue.mod/module.cue").is_err() {
        vendored.files.extend([crate::files::declaration("cuechart.local/package")]);
    }
    Ok(vendored)
}

fn imports(name: &str, bytes: Vec<u8>, sources: &SourceMap) -> Result<Vec<String>, Diagnostic> {
    let header = syntax::parse_header(&*sources.add_bytes(name, bytes)?)?;
    let paths = header.imports.iter().map(|import| Import::split(&import.path).0);
    Ok(paths.filter(|path| !path.split('/').any(|part| part == "..")).map(String::from).collect())
}

fn formatted(name: &str, text: String, sources: &SourceMap) -> Result<String, Diagnostic> {
    Ok(syntax::format_file(&syntax::parse_file(&sources.add(name, text))?))
}
