//! What a published chart has besides its logic: documents, copyright headers and the list of its dependencies.

use std::collections::BTreeMap;

use cuechart_data::{Diagnostic, Map, Node, Str, yaml};
use cuechart_package::{CHART_FILES, headers, is_document};

use super::Builder;
use crate::compile::SUBCHART;

impl Builder<'_> {
    /// Adds the documents of the package in `folder` to the `files` of its chart, and starts those with its headers.
    pub(super) fn belongings(
        &self,
        folder: &str,
        files: &mut BTreeMap<String, String>,
    ) -> Result<(), Diagnostic> {
        let own = self.kept_files(folder)?;
        let texts = own.iter().filter_map(|(path, bytes)| Some((path, str::from_utf8(bytes).ok()?)));
        let code = texts.clone().filter(|(path, _)| path.ends_with(".cue") && !path.contains('/'));
        let all = headers::of_files(code.map(|(_, text)| text));
        for (path, text) in files.iter_mut() {
            let count = if path == "templates/_helpers.tpl" { all.len() } else { 1 };
            let header = all.iter().take(count).cloned().collect::<Vec<_>>().join("\n\n");
            match path.as_str() {
                _ if header.is_empty() || text.starts_with(&headers::commented(&header, "#")) => {}
                "Chart.yaml" | "values.yaml" => {
                    text.insert_str(0, &(headers::commented(&header, "#") + "\n"))
                }
                _ if path.starts_with("templates/") => {
                    text.insert_str(0, &format!("{{{{- /*\n{}\n*/ -}}}}\n", header.replace("*/", "* /")))
                }
                _ => {}
            }
        }
        files.extend(
            texts.filter(|(path, _)| is_document(path)).map(|(path, text)| (path.clone(), text.to_owned())),
        );
        Ok(())
    }

    /// The entries for the library charts that `meta` lists. Their templates have become a part of the package, so
    /// each is left with its description and its documents.
    pub(super) fn libraries(&mut self, folder: &str, meta: &Node) -> Result<Vec<Node>, Diagnostic> {
        let mut entries = Vec::new();
        for name in listed(meta).iter().filter_map(name_of) {
            let path = format!("{folder}{SUBCHART}{name}/Chart.yaml");
            let Some(file) = self.package.file(&format!("{CHART_FILES}/{path}"))? else { continue };
            let mut own = yaml::parse_text(&file.text)?;
            own.as_map_mut().into_iter().for_each(|fields| _ = fields.insert("name", Node::from(name)));
            entries.push(dependency(meta, &name.into(), &own, false));
            self.files.insert(path, yaml::to_string(&super::chart_file(own, Vec::new())).into_bytes());
        }
        Ok(entries)
    }
}

fn listed(meta: &Node) -> &[Node] {
    meta.get("dependencies").and_then(|all| all.as_list()).unwrap_or_default()
}

/// The name of a dependency's folder and of its values.
fn name_of(entry: &Node) -> Option<&str> {
    entry.str_in(&["alias"]).or(entry.str_in(&["name"]))
}

/// The entry of Chart.yaml for a subchart whose own is `own`, with what the `parent`'s says about it.
pub fn dependency(parent: &Node, name: &Str, own: &Node, is_always_on: bool) -> Node {
    let listed = listed(parent).iter().find(|entry| name_of(entry) == Some(name));
    // Each alias has become a chart of that name, which no repository has.
    let is_kept = |key: &str| match key {
        "repository" => listed.is_some_and(|entry| entry.str_in(&["name"]) == Some(name)),
        _ => !is_always_on,
    };
    let others = ["repository", "condition", "tags"].into_iter().filter(|key| is_kept(key));
    let others = others.map(|key| (key, listed.and_then(|entry| entry.get(key).cloned())));
    let fields = [("name", Some(name.clone().into())), ("version", own.get("version").cloned())];
    fields.into_iter().chain(others).filter_map(|(key, value)| Some((key, value?))).collect::<Map>().into()
}

/// Puts entries in the order of the `parent`'s list.
pub fn sort_as_listed(entries: &mut [Node], parent: &Node) {
    entries.sort_by_key(|entry| {
        listed(parent).iter().position(|own| name_of(own) == name_of(entry)).unwrap_or(usize::MAX)
    });
}
