//! Filling values in from a chart's defaults, with Helm 4.2's rules for null and for `global`.

use cuechart_data::{Code, Diagnostic, Map, Node};

use crate::Tree;

/// What a null in the stronger values does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// It deletes a default that is not null.
    Delete,
    /// It stays, to act later.
    Keep,
}

/// Adds to `values` what only `defaults` has, at every depth.
pub fn coalesce_tables(values: &mut Map, defaults: &Map, nulls: Nulls) {
    for entry in defaults.entries() {
        match (values.get_mut(&entry.key), entry.node.as_map()) {
            (None, _) => drop(values.insert_entry(entry.clone())),
            (Some(own), _) if own.is_null() => {
                if nulls == Nulls::Delete && !entry.node.is_null() {
                    values.remove(&entry.key);
                }
            }
            (Some(own), Some(inner)) => {
                if let Some(own) = own.as_map_mut() {
                    coalesce_tables(own, inner, nulls);
                }
            }
            (Some(_), None) => {}
        }
    }
}

/// `node` without the null entries of its maps, at every depth.
pub fn without_nulls(node: &Node) -> Node {
    fn has_nulls(node: &Node) -> bool {
        node.as_map().is_some_and(|map| map.iter().any(|(_, node)| node.is_null() || has_nulls(node)))
    }
    let mut cleaned = node.clone();
    if has_nulls(node)
        && let Some(map) = cleaned.as_map_mut()
    {
        map.retain(|_, node| {
            *node = without_nulls(node);
            !node.is_null()
        });
    }
    cleaned
}

impl Tree {
    /// `.Values` of the top chart: the user's values over the defaults of every chart in the tree.
    pub fn coalesce(&self, user_values: &Node) -> Result<Node, Diagnostic> {
        self.coalesced(user_values, Nulls::Delete)
    }

    pub(crate) fn coalesced(&self, user_values: &Node, nulls: Nulls) -> Result<Node, Diagnostic> {
        let mut values = user_values.as_map().cloned().unwrap_or_default();
        self.fill(&mut values, nulls)?;
        Ok(values.into())
    }

    fn fill(&self, values: &mut Map, nulls: Nulls) -> Result<(), Diagnostic> {
        self.fill_own(values, nulls);
        for child in &self.children {
            let globals = values.get("global").cloned();
            let section = values.get_or_insert_with(&child.name, || Map::new().into());
            let (kind, span) = (section.kind_name(), section.span);
            let Some(section) = section.as_map_mut() else {
                let message = format!("the values of a subchart must be a map, not {kind}");
                return Err(Diagnostic::error(Code::InvalidValues, message).with_path(&child.name).at(span));
            };
            pass_globals_down(section, globals);
            child.fill(section, nulls)?;
            if let (Some(filled), Some(own)) = (section.get("global").cloned(), values.get_mut("global")) {
                share_deep_globals(own, &filled);
            }
        }
        self.hand_deep_globals_back(values);
        Ok(())
    }

    /// What a later subchart added to the shared maps also reaches the subcharts before it.
    fn hand_deep_globals_back(&self, values: &mut Map) {
        let Some(globals) = values.get("global").cloned() else { return };
        for child in &self.children {
            let Some(section) = values.get_mut(&child.name).and_then(|node| node.as_map_mut()) else {
                continue;
            };
            section.get_mut("global").into_iter().for_each(|own| share_deep_globals(own, &globals));
            child.hand_deep_globals_back(section);
        }
    }

    fn fill_own(&self, values: &mut Map, nulls: Nulls) {
        let clean =
            |node: &Node, nulls| if nulls == Nulls::Delete { without_nulls(node) } else { node.clone() };
        for entry in self.defaults.as_map().map_or(&[][..], Map::entries) {
            match values.get_mut(&entry.key) {
                Some(own) if own.is_null() && nulls == Nulls::Delete => drop(values.remove(&entry.key)),
                Some(own) => {
                    // A null for a subchart must reach that chart's own defaults.
                    let nulls = if self.child(&entry.key).is_some() { Nulls::Keep } else { nulls };
                    if let (Some(defaults), Some(own)) =
                        (clean(&entry.node, nulls).as_map(), own.as_map_mut())
                    {
                        coalesce_tables(own, defaults, nulls);
                    }
                }
                None if entry.node.is_null() && nulls == Nulls::Delete => {}
                None => {
                    drop(values.insert_entry(cuechart_data::Entry {
                        node: clean(&entry.node, nulls),
                        ..entry.clone()
                    }))
                }
            }
        }
    }
}

fn pass_globals_down(section: &mut Map, globals: Option<Node>) {
    let globals = globals.unwrap_or_else(|| Map::new().into());
    let Some(globals) = globals.as_map() else { return };
    let Some(own) = section.get_or_insert_with("global", || Map::new().into()).as_map_mut() else { return };
    for entry in globals.entries() {
        let mut passed = entry.clone();
        match (own.get(&entry.key).map(|node| node.as_map()), entry.node.as_map()) {
            (Some(Some(_)), None) | (Some(None), Some(_)) => continue,
            (Some(Some(weaker)), Some(_)) => {
                passed
                    .node
                    .as_map_mut()
                    .into_iter()
                    .for_each(|map| coalesce_tables(map, weaker, Nulls::Keep));
            }
            _ => {}
        }
        own.insert_entry(passed);
    }
}

/// Helm copies globals only two levels deep, so a chart and its subcharts share the maps below that.
fn share_deep_globals(stale: &mut Node, fresh: &Node) {
    for (key, section) in stale.as_map_mut().into_iter().flat_map(Map::iter_mut) {
        for (inner_key, inner) in section.as_map_mut().into_iter().flat_map(Map::iter_mut) {
            if let Some(filled) = fresh.get_in(&[key, inner_key])
                && filled.as_map().is_some()
                && inner.as_map().is_some()
            {
                *inner = filled.clone();
            }
        }
    }
}
