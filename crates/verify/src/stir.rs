//! Random changes to all the values at once.
//!
//! Some faults show only when keys are missing from an item, or when the maps that a write joins hold different things,
//! and no condition asks for that. So each text gets a value of its own, and keys come and go.

use std::hash::BuildHasher;

use cuechart_analyze::{Shape, ShapeId, Shapes};
use cuechart_data::{Kinds, Step};

use crate::draft::Want;

/// How deep into a value without a default the changes go.
const MOST_DEPTH: usize = 6;

/// What each value should be in the set numbered `set`, outer ones first.
pub fn wants(shapes: &Shapes, set: usize) -> Vec<(Vec<Step>, Want)> {
    let mut found = Vec::new();
    let mut pending: Vec<(Vec<Step>, ShapeId)> = vec![(Vec::new(), Shapes::ROOT)];
    while let Some((path, id)) = pending.pop() {
        let (shape, roll) = (&shapes[id], rustc_hash::FxBuildHasher.hash_one((&path, set, &path)) >> 16);
        let want = if path.is_empty() || shape.is_chart { None } else { want(shape, roll) };
        // An item that is empty or missing would mostly try whether the chart's own YAML breaks.
        let is_item = matches!(path.last(), Some(Step::Index(_)));
        let want = want.filter(|want| !is_item || !want.holds(None) && !want.holds(Some(&"".into())));
        if want != Some(Want::Absent) && path.len() < MOST_DEPTH {
            let fields = shape.fields.iter().map(|(key, field)| (Step::Key(key.clone()), *field));
            let inner = fields.chain(shape.element.map(|element| (Step::Index(0), element)));
            pending.extend(inner.map(|(step, inner)| ([&path[..], &[step]].concat(), inner)));
        }
        found.extend(want.map(|want| (path, want)));
    }
    found
}

fn want(shape: &Shape, roll: u64) -> Option<Want> {
    let is_text = shape.default.as_str().is_some() || shape.default.is_null() && shape.fields.is_empty();
    let is_free_text = is_text && shape.kinds.may_be(Kinds::STRING) && shape.choices.is_empty();
    match (shape.default.as_bool(), roll % 8) {
        (Some(_), choice) => Some(Want::truth(choice < 4)),
        (_, 0) => Some(Want::Absent),
        (_, 1 | 2) if is_free_text => Some(Want::Equal("".into())),
        (_, 3..=6) if is_free_text => Some(Want::Equal(format!("my-{}", roll % 9973).into())),
        (_, 3..=6) => Some(Want::Filled),
        _ => None,
    }
}
