//! The values that a user gives, layered as Helm layers them. Every leaf keeps its origin.

use std::rc::Rc;

use cuechart_data::yaml::{self, Remark};
use cuechart_data::{Code, Diagnostic, FileId, Map, Node, Path, SourceFile, Value};
use cuechart_template::Numbers;

/// Beyond this, not every integer is a `float64`.
const LARGEST_EXACT: u64 = 1 << 53;

/// Files and flags, merged in the order that they were added.
#[derive(Clone, Debug)]
pub struct UserValues {
    /// The values; always a map.
    pub root: Node,
    /// The `--set` flags. Their integers are `int64` to templates, where all others are `float64`.
    pub flags: Vec<FileId>,
    /// What the files showed that the values do not: repeated keys, anchors in use, and unread text.
    pub remarks: Vec<Remark>,
    /// The texts among the values that must never be shown.
    pub sensitive: Vec<String>,
}

impl Default for UserValues {
    fn default() -> UserValues {
        UserValues { root: Map::new().into(), flags: Vec::new(), remarks: Vec::new(), sensitive: Vec::new() }
    }
}

impl UserValues {
    /// Layers each document of a YAML or JSON file over the values so far.
    pub fn add_file(&mut self, file: &SourceFile) -> Result<(), Diagnostic> {
        yaml::parse_values(file, &mut self.remarks)?.into_iter().try_for_each(|document| self.add(document))
    }

    /// Layers a map over the values so far. Null adds nothing.
    pub fn add(&mut self, mut values: Node) -> Result<(), Diagnostic> {
        match values.value {
            Value::Null => {}
            Value::Map(_) if values.str_in(&["sops", "mac"]).is_some_and(|mac| mac.starts_with("ENC[")) => {
                let mark = values
                    .as_map()
                    .and_then(|map| map.entry("sops"))
                    .map_or(values.span, |entry| entry.key_span);
                let error =
                    Diagnostic::error(Code::Encrypted, "these values are encrypted with SOPS").at(mark);
                return Err(
                    error.with_help("decrypt them into `-f -`, or into the variable of a stack's secret")
                );
            }
            Value::Map(_) => {
                round_large_integers(&mut values);
                merge_values(&mut self.root, values);
            }
            _ => {
                let message = format!("values must be a map of keys, not a {}", values.kind_name());
                return Err(Diagnostic::error(Code::InvalidValues, message).at(values.span));
            }
        }
        Ok(())
    }

    /// The paths of the integers that `--set` gave.
    pub fn integers(&self) -> Vec<Path> {
        let is_set = |(_, node): &(Path, &Node)| {
            matches!(node.value, Value::Int(_)) && self.flags.contains(&node.span.file)
        };
        self.root.scalars().into_iter().filter(is_set).map(|(path, _)| path).collect()
    }

    /// How templates see the integers of these values and of the defaults under them.
    pub fn numbers(&self) -> Numbers {
        if self.flags.is_empty() { Numbers::Float } else { Numbers::Int64In(Rc::new(self.flags.clone())) }
    }
}

/// Puts `over` on `base`: maps merge at every depth, and anything else replaces, null included.
pub fn merge_values(base: &mut Node, over: Node) {
    let (Some(additions), Some(map)) = (over.as_map(), base.as_map_mut().filter(|map| !map.is_empty()))
    else {
        *base = over;
        return;
    };
    for entry in additions.entries() {
        match map.get_mut(&entry.key) {
            Some(old) if old.as_map().is_some() && entry.node.as_map().is_some() => {
                merge_values(old, entry.node.clone())
            }
            _ => drop(map.insert_entry(entry.clone())),
        }
    }
}

/// Helm reads every number as a `float64`.
pub(crate) fn round_large_integers(node: &mut Node) {
    fn has_any(node: &Node) -> bool {
        match &node.value {
            Value::Int(number) => number.unsigned_abs() > LARGEST_EXACT,
            Value::List(items) => items.iter().any(has_any),
            Value::Map(map) => map.iter().any(|(_, node)| has_any(node)),
            _ => false,
        }
    }
    if !has_any(node) {
        return;
    }
    if let Value::Int(number) = node.value {
        node.value = Value::Float(number as f64);
    }
    node.as_list_mut().into_iter().flatten().for_each(round_large_integers);
    node.as_map_mut().into_iter().flat_map(Map::iter_mut).for_each(|(_, node)| round_large_integers(node));
}
