//! Comparing two pieces of data field by field, with the items of lists matched by their keys.

use cuechart_data::{Node, Path, Step, yaml};

use crate::nodes::entries;

/// The keys that Kubernetes' lists go by, where the server has not said.
const USUAL_KEYS: [&str; 8] = ["name", "mountPath", "containerPort", "port", "key", "host", "path", "type"];

/// One field that differs.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldChange {
    /// Such as `spec.containers[name=web].image`.
    pub path: String,
    /// What it is, if it exists.
    pub old: Option<Node>,
    /// What it would be, if it would exist.
    pub new: Option<Node>,
    /// Whether the cause is an edit in the cluster, rather than another source or other values.
    pub is_drift: bool,
}

impl FieldChange {
    /// Whether its field or the one at the path `other` is, or holds, the other.
    pub(crate) fn overlaps(&self, other: &str) -> bool {
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        holds(&self.path, other) || holds(other, &self.path)
    }
}

/// The fields in which `new` differs from `old`. `list_keys` are the keys to try before the usual ones.
pub fn changes(old: &Node, new: &Node, list_keys: &[Vec<String>]) -> Vec<FieldChange> {
    let usual = USUAL_KEYS.iter().map(|key| vec![key.to_string()]);
    let mut comparison =
        Comparison { list_keys: list_keys.iter().cloned().chain(usual).collect(), found: Vec::new() };
    comparison.list_keys.sort_by_key(|keys| keys != &["name"]);
    comparison.compare(String::new(), Some(old), Some(new));
    comparison.found
}

/// Each field of `node` that holds no others, under the path that [`changes`] gives it. A list of plain items
/// is one field.
pub fn leaves(node: &Node) -> Vec<(String, &Node)> {
    fn walk<'n>(path: String, node: &'n Node, found: &mut Vec<(String, &'n Node)>) {
        match node
            .as_list()
            .filter(|items| !items.is_empty() && items.iter().all(|item| item.as_map().is_some()))
        {
            Some(items) => {
                let named = USUAL_KEYS.iter().find_map(|key| names(items, &[key.to_string()]));
                let names =
                    named.unwrap_or_else(|| (0..items.len()).map(|index| index.to_string()).collect());
                items.iter().zip(names).for_each(|(item, name)| walk(format!("{path}[{name}]"), item, found));
            }
            None if entries(node).next().is_some() => {
                entries(node).for_each(|(key, inner)| walk(joined(&path, key), inner, found));
            }
            None => found.extend((!node.is_null()).then_some((path, node))),
        }
    }
    let mut found = Vec::new();
    walk(String::new(), node, &mut found);
    found
}

fn joined(path: &str, key: &str) -> String {
    let step = Path(vec![Step::Key(key.into())]).to_string();
    format!("{path}{}{step}", if path.is_empty() || step.starts_with('[') { "" } else { "." })
}

struct Comparison {
    list_keys: Vec<Vec<String>>,
    found: Vec<FieldChange>,
}

/// Each item's name, such as `port=80,protocol=TCP`, if all have these keys and no two the same.
fn names(items: &[Node], keys: &[String]) -> Option<Vec<String>> {
    let name = |item: &Node| {
        let parts = keys.iter().map(|key| Some(format!("{key}={}", yaml::key_text(item.get(key)?)?)));
        Some(parts.collect::<Option<Vec<_>>>()?.join(","))
    };
    let names: Vec<String> = items.iter().map(name).collect::<Option<_>>()?;
    (names.iter().collect::<std::collections::HashSet<_>>().len() == names.len()).then_some(names)
}

impl Comparison {
    fn compare(&mut self, path: String, old: Option<&Node>, new: Option<&Node>) {
        let [old, new] = [old, new].map(|node| node.filter(|node| !node.is_null()));
        if old == new {
            return;
        }
        let sides = || old.into_iter().chain(new);
        // An item that comes or goes is one change, but a map is one for each of its fields.
        let is_whole_item = path.ends_with(']') && sides().count() == 1;
        if sides().all(|side| side.as_map().is_some())
            && sides().flat_map(entries).count() > 0
            && !is_whole_item
        {
            let added = new
                .into_iter()
                .flat_map(entries)
                .filter(|(key, _)| old.is_none_or(|old| old.get(key).is_none()));
            for (key, _) in old.into_iter().flat_map(entries).chain(added) {
                let [old, new] = [old, new].map(|map| map.and_then(|map| map.get(key)));
                self.compare(joined(&path, key), old, new);
            }
        } else if let Some((old, new)) =
            old.and_then(|old| old.as_list()).zip(new.and_then(|new| new.as_list()))
        {
            self.compare_lists(path, old, new);
        } else {
            self.add(path, old.cloned(), new.cloned());
        }
    }

    fn compare_lists(&mut self, path: String, old: &[Node], new: &[Node]) {
        let named = self.list_keys.iter().find_map(|keys| names(old, keys).zip(names(new, keys)));
        let Some((old_names, new_names)) = named else {
            if old.len() != new.len() || old.iter().any(|item| item.as_map().is_none()) {
                return self.add(path, Some(old.to_vec().into()), Some(new.to_vec().into()));
            }
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                self.compare(format!("{path}[{index}]"), Some(old), Some(new));
            }
            return;
        };
        for name in old_names.iter().chain(new_names.iter().filter(|name| !old_names.contains(name))) {
            let [old, new] = [(old, &old_names), (new, &new_names)]
                .map(|(items, names)| names.iter().position(|other| other == name).map(|at| &items[at]));
            self.compare(format!("{path}[{name}]"), old, new);
        }
        let [old_order, new_order] =
            [(&old_names, &new_names), (&new_names, &old_names)].map(|(names, others)| {
                names
                    .iter()
                    .filter(|name| others.contains(name))
                    .map(|name| name.as_str().into())
                    .collect::<Vec<Node>>()
            });
        if old_order != new_order {
            self.add(format!("{path}[order]"), Some(old_order.into()), Some(new_order.into()));
        }
    }

    fn add(&mut self, path: String, old: Option<Node>, new: Option<Node>) {
        self.found.push(FieldChange { path, old, new, is_drift: false });
    }
}

#[cfg(test)]
mod tests {
    use cuechart_data::json;

    use super::*;

    fn lines(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|text| yaml::parse_text(text).unwrap());
        let show = |node: Option<Node>| node.map_or("-".into(), |node| json::to_string(&node));
        let line = |change: FieldChange| format!("{} {} {}", change.path, show(change.old), show(change.new));
        changes(&old, &new, &[vec!["id".into()]]).into_iter().map(line).collect()
    }

    #[test]
    fn items_are_matched_by_their_keys() {
        assert_eq!(
            lines(
                "env: [{name: a, value: 1}, {name: b}]",
                "env: [{name: c}, {name: a, value: 2}, {name: b}]"
            ),
            ["env[name=a].value 1 2", r#"env[name=c] - {"name":"c"}"#]
        );
        assert_eq!(
            lines("l: [{id: 1}, {id: 2}]", "l: [{id: 2}, {id: 1}]"),
            [r#"l[order] ["id=1","id=2"] ["id=2","id=1"]"#]
        );
        assert_eq!(lines("l: [a]", "l: [a, b]"), [r#"l ["a"] ["a","b"]"#]);
        assert_eq!(lines("{a: null}", "{m: {a.b: 1}}"), [r#"m["a.b"] - 1"#]);
    }
}
