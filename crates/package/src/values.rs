//! Gives the user's values Helm's meaning before they meet `#Values`.

use cuechart_cue::{Kinds, Value};
use cuechart_data::yaml::Remark;
use cuechart_data::{Diagnostic, Diagnostics, Entry, Map, Node, Path, Span, Step, Value as Data};
use cuechart_helm::UserValues;

use crate::normalise_numbers;

/// The user's values, with each null turned into what deleting the default leaves. Keys that
/// `#Values` does not know are dropped, unless they are to be refused.
pub(crate) fn prepare(
    schema: Value<'_>,
    user: &UserValues,
    refuses_unknown: bool,
) -> Result<Node, Diagnostics> {
    let anchors = user
        .remarks
        .iter()
        .filter_map(|remark| if let Remark::Aliased(span) = remark { Some(*span) } else { None });
    let mut preparer =
        Preparer { anchors: anchors.collect(), refuses_unknown, errors: Diagnostics::default() };
    let mut values = user.root.clone();
    normalise_numbers(&mut values);
    preparer.prepare(schema, &mut values, &Path::default());
    if preparer.errors.is_empty() { Ok(values) } else { Err(preparer.errors) }
}

struct Preparer {
    anchors: Vec<Span>,
    refuses_unknown: bool,
    errors: Diagnostics,
}

impl Preparer {
    fn prepare(&mut self, schema: Value<'_>, node: &mut Node, path: &Path) {
        let structs: Vec<Value<'_>> = schema
            .alternatives()
            .into_iter()
            .map(|(one, _)| one)
            .filter(|one| one.kinds().admits(Kinds::STRUCT))
            .collect();
        let Some(map) = node.as_map_mut().filter(|_| !structs.is_empty()) else { return };
        for mut entry in std::mem::take(map) {
            let path = path.join(Step::Key(entry.key.clone()));
            let is_kept = match structs.iter().find_map(|one| one.field(&entry.key)) {
                // Where there is no default to delete, Helm keeps the null.
                Some(field)
                    if entry.node.is_null()
                        && field.kinds() == Kinds::ANY
                        && field.alternatives().len() == 1 =>
                {
                    true
                }
                Some(field) if entry.node.is_null() => match self.deleted(field, entry.key_span, &path) {
                    Some(left) => {
                        entry.node = left;
                        true
                    }
                    None => false,
                },
                Some(field) => {
                    self.prepare(field, &mut entry.node, &path);
                    true
                }
                None => {
                    !entry.node.is_null()
                        && (schema.allows(&entry.key)
                            || self.refuses_unknown && !self.only_holds_anchors(&entry))
                }
            };
            if is_kept {
                map.insert_entry(entry);
            }
        }
    }

    /// What is left when a field's default is deleted; `None` if it has none.
    fn deleted(&mut self, field: Value<'_>, span: Span, path: &Path) -> Option<Node> {
        let default = field.default()?;
        let kinds = default.kinds();
        let is_container = kinds == Kinds::STRUCT || kinds == Kinds::LIST;
        if !is_container && default.export().ok()?.is_null() {
            return None;
        }
        let left = if field.kinds().admits(Kinds::NULL) {
            Data::Null
        } else if kinds == Kinds::STRUCT {
            let fields = default
                .fields()
                .into_iter()
                .filter(|field| field.presence == cuechart_cue::syntax::Presence::Regular);
            let left = fields.filter_map(|own| {
                Some((own.name, self.deleted(own.value, span, &path.join(Step::Key(own.name.into())))?))
            });
            left.collect::<Map>().into()
        } else if kinds == Kinds::LIST {
            Vec::new().into()
        } else if kinds == Kinds::STRING {
            "".into()
        } else if kinds == Kinds::BOOL {
            false.into()
        } else {
            let message =
                format!("{path} cannot be deleted: its type is {}, which has no null", field.describe());
            self.errors.push(Diagnostic::error("wrong-type", message).at(span).with_path(path));
            return None;
        };
        Some(Node::new(left, span))
    }

    fn only_holds_anchors(&self, entry: &Entry) -> bool {
        fn holds(anchors: &[Span], node: &Node) -> bool {
            anchors.contains(&node.span)
                || node
                    .as_map()
                    .is_some_and(|map| !map.is_empty() && map.iter().all(|(_, field)| holds(anchors, field)))
                || node
                    .as_list()
                    .is_some_and(|items| !items.is_empty() && items.iter().all(|item| holds(anchors, item)))
        }
        holds(&self.anchors, &entry.node)
    }
}

/// Removes from `values` the keys that the user deleted, which a package may hold as empty values.
pub(crate) fn remove_deleted(values: &mut Node, user: &Node) {
    let (Some(given), Some(map)) = (user.as_map(), values.as_map_mut()) else { return };
    for (key, node) in given.iter() {
        if node.is_null() {
            map.remove(key);
        } else if let Some(inner) = map.get_mut(key) {
            remove_deleted(inner, node);
        }
    }
}
