//! The keys that have an effect, where one value is read in several places.

use cuechart_data::Str;

use super::{Shape, ShapeId, Shapes};

/// The keys of a map that something reads.
#[derive(Default)]
pub struct Known {
    /// Whether any other key may have an effect too.
    pub is_free: bool,
    /// Each key, with what is read under it.
    pub fields: Vec<(Str, Known)>,
}

impl Known {
    /// What is read under one key.
    pub fn field(&self, key: &str) -> Option<&Known> {
        self.fields.iter().find(|(own, _)| own == key).map(|(_, known)| known)
    }
}

impl Shape {
    /// Whether keys that no template names may still show in the result.
    pub fn shows_any_key(&self) -> bool {
        self.uses.is_whole || self.uses.is_ranged || self.is_seen_by_template
    }
}

impl Shapes {
    /// The values of a chart, and those of the charts below it.
    pub fn charts(&self, chart: ShapeId) -> Vec<ShapeId> {
        let mut charts = vec![chart];
        let mut position = 0;
        while let Some(&chart) = charts.get(position) {
            charts.extend(
                self[chart].fields.iter().map(|&(_, field)| field).filter(|&field| self[field].is_chart),
            );
            position += 1;
        }
        charts
    }

    /// What a chart and the charts below it read of `global`.
    pub fn globals(&self, chart: ShapeId) -> Known {
        let charts = self.charts(chart);
        if charts.iter().any(|&chart| self[chart].shows_any_key()) {
            return Known { is_free: true, fields: Vec::new() };
        }
        self.known(&charts.into_iter().filter_map(|chart| self.field(chart, "global")).collect::<Vec<_>>())
    }

    /// What is read of each item of a list, if that is all that can show of it.
    pub fn items(&self, list: ShapeId) -> Option<Known> {
        let element = self[list].element.filter(|_| !self[list].uses.is_whole)?;
        Some(self.known(&[element])).filter(|known| !known.is_free)
    }

    fn known(&self, shapes: &[ShapeId]) -> Known {
        let each = || shapes.iter().map(|&shape| &self[shape]);
        if each().any(|shape| shape.shows_any_key() || shape.uses.is_printed)
            || !each().any(|shape| shape.uses.has_read_fields)
        {
            return Known { is_free: true, fields: Vec::new() };
        }
        let mut known = Known::default();
        for key in each().flat_map(|shape| shape.fields.iter().map(|(key, _)| key).chain(&shape.also_known)) {
            if known.field(key).is_none() {
                let fields: Vec<ShapeId> =
                    shapes.iter().filter_map(|&shape| self.field(shape, key)).collect();
                known.fields.push((key.clone(), self.known(&fields)));
            }
        }
        known
    }
}
