//! The defaults that come and go with a subchart: a package's `_whileOff`.
//!
//! A template cannot tell a default from the same value given by the user. So `values.yaml` leaves these out,
//! and the chart puts them under the user's values once it knows whether the subchart is on.

use std::rc::Rc;

use cuechart_data::{Map, Node, Str};

use super::Declared;
use super::samples::Edit;

/// One subchart, as one of the charts above it sees it. Paths start from that chart's values.
pub struct Switched {
    pub place: Vec<Str>,
    /// What each of the values is while it is off; null if there is none.
    leaves: Vec<(Vec<Str>, Node)>,
}

impl Switched {
    /// Those below the chart whose values are at `chart`.
    pub fn below(while_off: Option<&Node>, chart: &[Str]) -> Vec<Switched> {
        let one = |(folder, values): (&Str, &Node)| {
            let place: Vec<Str> = folder.split('/').skip(1).step_by(2).map(Str::from).collect();
            let place = place.strip_prefix(chart).filter(|rest| !rest.is_empty())?.to_vec();
            let mut leaves = Vec::new();
            add_leaves(chart.iter().try_fold(values, |map, key| map.get(key))?, &mut Vec::new(), &mut leaves);
            Some(Switched { place, leaves })
        };
        while_off.and_then(|all| all.as_map()).into_iter().flat_map(Map::iter).filter_map(one).collect()
    }

    /// Whether it changes the values of the subchart `name`, which does not hold it.
    pub fn reaches(&self, name: &str) -> bool {
        self.place[0] != name
            && self.leaves.iter().any(|(path, _)| path.first().is_some_and(|key| key == name))
    }

    /// Keeps its values out of `values.yaml`.
    pub fn withhold(&self, values: &mut Declared) {
        for (path, _) in self.leaves.iter().filter(|(path, _)| !path.is_empty()) {
            let field =
                path.iter().try_fold(&mut *values, |map, key| map.fields.get_mut(key).map(Rc::make_mut));
            field.into_iter().for_each(|field| field.is_withheld = true);
        }
    }

    /// What lies under the user's values while it is on, and while it is off. If it `is_own_chart`, Helm
    /// brings its defaults.
    pub fn layers(&self, values: &Declared, is_own_chart: bool) -> [Node; 2] {
        let [mut on, mut off] = [Map::new(), Map::new()].map(Node::from);
        for (path, left) in &self.leaves {
            let default = values.at(path).and_then(Declared::defaults);
            let default = default.filter(|_| !(is_own_chart && path.starts_with(&self.place)));
            for (layer, value) in [(&mut on, default.unwrap_or_default()), (&mut off, left.clone())] {
                if !value.is_null() {
                    Edit { path: path.clone(), value }.apply(layer);
                }
            }
        }
        [&mut on, &mut off].into_iter().for_each(|layer| mark_written_maps(layer, values));
        [on, off]
    }
}

/// Gives the key `""` to each map of a layer that values.yaml has too. See the runtime's `underlay`.
fn mark_written_maps(layer: &mut Node, values: &Declared) {
    for (key, inner) in layer.as_map_mut().into_iter().flat_map(Map::iter_mut) {
        let Some(field) = values.fields.get(key).filter(|own| own.default.is_some() && !own.is_withheld)
        else {
            continue;
        };
        mark_written_maps(inner, field);
        inner.as_map_mut().into_iter().for_each(|map| _ = map.insert("", true));
    }
}

/// Marks the nulls of a package's `_whileSet` for values.yaml. In a parent's defaults, Helm lets them count just as the
/// package does: once the user gives the subchart any value.
pub fn mark_nulls(values: &mut Declared, nulls: &Node) {
    for (key, inner) in nulls.as_map().into_iter().flat_map(Map::iter) {
        let Some(field) = values.fields.get_mut(key).map(Rc::make_mut) else { continue };
        field.is_written_null = inner.is_null();
        mark_nulls(field, inner);
    }
}

fn add_leaves(values: &Node, path: &mut Vec<Str>, leaves: &mut Vec<(Vec<Str>, Node)>) {
    let Some(map) = values.as_map() else { return leaves.push((path.clone(), values.clone())) };
    for (key, inner) in map.iter() {
        path.push(key.clone());
        add_leaves(inner, path, leaves);
        path.pop();
    }
}
