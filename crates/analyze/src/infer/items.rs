//! Types for the items of lists.
//!
//! For `range .Values.hosts` with `.name`, the package declares `hosts: [...{name: *null | _, ...}]`, and can then
//! write `host.name`. That gives an item keys which it lacked, so it is done only where no template sees an item whole.

use cuechart_data::{Kinds, Node};

use super::{ShapeId, Shapes};

impl Shapes {
    /// The items of a list, if the package declares them: as maps with their keys, or as scalars.
    pub fn typed_item(&self, list: ShapeId) -> Option<ShapeId> {
        self[list].element.filter(|&item| self[item].item_kinds.is_some())
    }

    /// Declares the keys of the items of a list whose kinds are settled, if that cannot show.
    pub(super) fn type_items(&mut self, list: ShapeId) {
        let defaults = self[list].default.as_list().unwrap_or_default().to_vec();
        if self[list].kinds - Kinds::NULL == Kinds::LIST {
            self.declare_items(list, &defaults);
        }
    }

    /// `defaults` are the items that the chart's defaults have here.
    fn declare_items(&mut self, list: ShapeId, defaults: &[Node]) -> bool {
        let Some(item) = self[list].element.filter(|_| !self[list].uses.is_whole) else { return false };
        let (uses, is_kind_told) = (self[item].uses, self[item].tells.kind);
        let is_only_printed = uses.is_printed
            && !(uses.is_whole || uses.is_ranged || uses.has_read_fields || uses.is_kind_tested);
        let given =
            defaults.iter().fold(self[item].sampled | uses.expected, |all, value| all | Kinds::of(value));
        if is_only_printed && !self[item].tells.is_parsed && given.within(Kinds::SCALAR) {
            self[item].item_kinds = Some(Kinds::SCALAR);
            return true;
        }
        let is_seen = uses.is_whole || uses.is_printed || uses.is_ranged || uses.is_tested || is_kind_told;
        let are_maps =
            self[item].sampled.within(Kinds::MAP) && defaults.iter().all(|item| item.as_map().is_some());
        if is_seen || !uses.has_read_fields || !are_maps {
            return false;
        }
        self[item].item_kinds = Some(Kinds::MAP);
        for (key, field) in self[item].fields.clone() {
            // A default is not unified with the type beside it, so it would not get the key.
            self[field].tells.presence |= defaults.iter().any(|item| item.get(&key).is_none());
            let given = defaults.iter().filter_map(|item| item.get(&key));
            let kinds =
                given.clone().fold(self[field].sampled, |all, value| all | Kinds::of(value)) - Kinds::NULL;
            let inner: Vec<Node> = given.filter_map(|value| value.as_list()).flatten().cloned().collect();
            let uses = self[field].uses;
            let is_single = !(uses.is_whole || uses.is_ranged || uses.has_read_fields || uses.is_kind_tested);
            self[field].item_kinds = Some(match () {
                () if kinds == Kinds::LIST && !uses.is_kind_tested && self.declare_items(field, &inner) => {
                    Kinds::LIST | Kinds::NULL
                }
                () if is_single && uses.is_printed && (kinds | uses.expected).within(Kinds::SCALAR) => {
                    Kinds::SCALAR | Kinds::NULL
                }
                () => Kinds::ANY,
            });
        }
        true
    }
}
