//! Laying a release's values over each other.

use std::path::Path as FilePath;

use cuechart_data::{Code, Diagnostic, Diagnostics, Map, Node, Path, SourceMap};
use cuechart_helm::{UserValues, merge_values};

use super::integers::{self, at_mut};

/// Layered maps: as Helm reads them, which rounds large integers, and as they were written.
pub(super) struct Layers {
    pub values: UserValues,
    pub written: Node,
    /// The lists that grow rather than being replaced, each with the key by which its items merge.
    pub lists: Vec<(Path, Option<String>)>,
}

impl Default for Layers {
    fn default() -> Layers {
        Layers { values: UserValues::default(), written: Map::new().into(), lists: Vec::new() }
    }
}

impl Layers {
    /// No layer yet, for the release that has these `fields`.
    pub fn of(fields: &Node) -> Result<Layers, Diagnostic> {
        let rules =
            fields.get("lists").and_then(|rules| rules.as_map()).map(Map::entries).unwrap_or_default();
        let lists = rules.iter().map(|rule| {
            Ok((integers::path(&rule.key, rule.key_span)?, rule.node.str_in(&["key"]).map(String::from)))
        });
        Ok(Layers { lists: lists.collect::<Result<_, Diagnostic>>()?, ..Layers::default() })
    }

    pub fn add(&mut self, mut layer: Node) -> Result<(), Diagnostic> {
        for (path, key) in &self.lists {
            let earlier = self.written.at(&path.0).and_then(|list| list.as_list());
            if let Some((earlier, own)) =
                earlier.zip(at_mut(&mut layer, path).and_then(|list| list.as_list_mut()))
            {
                *own = combined(earlier, own, key.as_deref())?;
            }
        }
        self.values.add(layer.clone())?;
        if !layer.is_null() {
            merge_values(&mut self.written, layer);
        }
        Ok(())
    }

    /// Adds the files and then the values of a release, or of what an environment lays over it.
    pub fn add_part(
        &mut self,
        part: &Map,
        folder: &FilePath,
        sources: &SourceMap,
    ) -> Result<(), Diagnostics> {
        let names = |field: &str| part.get(field).and_then(|list| list.as_list()).unwrap_or_default();
        let exists = |name: &&Node| folder.join(name.as_str().unwrap_or("")).exists();
        for name in names("valuesFiles").iter().chain(names("optionalValuesFiles").iter().filter(exists)) {
            self.add_file(name, folder, sources)?;
        }
        let Some(values) = part.get("values") else { return Ok(()) };
        let Some(layers) = values.as_list() else { return Ok(self.add(values.clone())?) };
        layers.iter().try_for_each(|layer| match layer.as_str().filter(|text| is_file_name(text)) {
            Some(_) => self.add_file(layer, folder, sources),
            None => Ok(self.add(layer.clone())?),
        })
    }

    fn add_file(&mut self, name: &Node, folder: &FilePath, sources: &SourceMap) -> Result<(), Diagnostics> {
        let file =
            sources.read(&folder.join(name.as_str().unwrap_or(""))).map_err(|error| error.at(name.span))?;
        let mut own = UserValues::default();
        crate::source::add_values_file(&mut own, &file, sources)?;
        self.values.remarks.append(&mut own.remarks);
        Ok(self.add(own.root)?)
    }
}

/// Text of several lines is YAML that was meant to be decoded, and may be a secret.
fn is_file_name(text: &str) -> bool {
    !text.contains('\n') && !text.contains(": ")
}

/// The items of both lists. With a `key`, a later item merges into the earlier one that has the same value there.
fn combined(earlier: &[Node], later: &[Node], key: Option<&str>) -> Result<Vec<Node>, Diagnostic> {
    let Some(key) = key else { return Ok([earlier, later].concat()) };
    if let Some(item) = earlier.iter().chain(later).find(|item| item.get(key).is_none()) {
        let message = format!("this item has no `{key}`, by which its list is merged");
        return Err(Diagnostic::error(Code::InvalidValues, message).at(item.span));
    }
    let mut items = earlier.to_vec();
    for item in later {
        match items.iter_mut().find(|known| known.get(key) == item.get(key)) {
            Some(known) => merge_values(known, item.clone()),
            None => items.push(item.clone()),
        }
    }
    Ok(items)
}
