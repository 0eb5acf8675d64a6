//! The values as Helm would hold them, for templates and for `values.schema.json`.
//!
//! A package holds a deleted default as an empty value, drops keys that it does not know, and turns some
//! values into the kind that it expects. Each such change is noted, so that it can be undone.

use cuechart_data::{Map, Node, Path, Step};

/// One place at which the package's values differ from Helm's.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub path: Path,
    /// What the package holds, without its null fields. Null is the same as nothing.
    pub held: Node,
    /// What Helm holds.
    pub original: Option<Node>,
}

/// Undoes the `differences` in `values`, which are the package's at `place`, without their nulls. A value that
/// is no longer what the package held has been written by the chart, and stays.
pub(crate) fn restore<'d>(
    values: &mut Node,
    place: &[Step],
    differences: impl IntoIterator<Item = &'d Difference>,
) {
    for Difference { path, held, original } in differences {
        let is_global = path.0.first() == Some(&Step::from("global"));
        let Some(inner) = path.0.strip_prefix(place).or(is_global.then_some(&path.0[..])) else { continue };
        let Some((Step::Key(key), parents)) = inner.split_last() else { continue };
        if values.at(inner).map_or(!held.is_null(), |found| found != held) {
            continue;
        }
        match (map_at(values, parents, original.is_some()), original) {
            (Some(map), Some(original)) => _ = map.insert(key.clone(), original.clone()),
            (Some(map), None) => _ = map.remove(key),
            (None, _) => {}
        }
    }
}

pub(crate) fn map_at<'n>(node: &'n mut Node, path: &[Step], may_create: bool) -> Option<&'n mut Map> {
    let map = node.as_map_mut()?;
    match path.split_first() {
        None => Some(map),
        Some((Step::Key(key), rest)) if may_create => {
            map_at(map.get_or_insert_with(key, || Map::new().into()), rest, true)
        }
        Some((Step::Key(key), rest)) => map_at(map.get_mut(key)?, rest, false),
        Some((Step::Index(_), _)) => None,
    }
}

/// The keys that lead to the values of the chart in a folder such as `shop/charts/db/templates`.
pub(crate) fn place_of(folder: &str) -> Vec<Step> {
    folder.split("/charts/").skip(1).filter_map(|rest| rest.split('/').next()).map(Step::from).collect()
}
