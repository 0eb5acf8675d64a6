//! Why a key that the chart does not know may be no mistake.

use cuechart_data::yaml::Remark;
use cuechart_data::{Code, Diagnostic, Entry, Node, Span};
use cuechart_helm::UserValues;

/// The reasons for which a user's values may have a key that the chart does not know.
#[derive(Debug)]
pub struct Excuses {
    anchors: Vec<Span>,
    /// All the template text in the values.
    templates: String,
}

impl Excuses {
    /// The excuses that these values offer.
    pub fn of(user: &UserValues) -> Excuses {
        let anchors = user
            .remarks
            .iter()
            .filter_map(|remark| if let Remark::Aliased(span) = remark { Some(*span) } else { None });
        let mut templates = String::new();
        let mut pending = vec![&user.root];
        while let Some(node) = pending.pop() {
            templates.extend(node.as_str().filter(|text| text.contains("{{")));
            pending.extend(parts(node));
        }
        Excuses { anchors: anchors.collect(), templates }
    }

    /// Whether a key only holds anchors that are used elsewhere, or is named by template text.
    pub fn cover(&self, entry: &Entry) -> bool {
        // An alias has the span of its anchor, which stands before the key.
        let is_own =
            |node: &Node| self.anchors.contains(&node.span) && node.span.start > entry.key_span.start;
        self.holds_anchors(&entry.node) && has_part(&entry.node, &is_own) || self.is_mentioned(&entry.key)
    }

    /// Whether an error is only about a key that template text names.
    pub(crate) fn explain(&self, error: &Diagnostic) -> bool {
        let key = error.path.as_ref().and_then(|path| path.rsplit('.').next());
        error.code == Code::CueNotAllowed && key.is_some_and(|key| self.is_mentioned(key))
    }

    fn is_mentioned(&self, key: &str) -> bool {
        self.templates.contains(&format!(".{key}")) || self.templates.contains(&format!("\"{key}\""))
    }

    fn holds_anchors(&self, node: &Node) -> bool {
        let mut parts = parts(node).peekable();
        self.anchors.contains(&node.span)
            || parts.peek().is_some() && parts.all(|part| self.holds_anchors(part))
    }
}

/// The fields of a map, or the items of a list.
fn parts(node: &Node) -> impl Iterator<Item = &Node> {
    let fields = node.as_map().into_iter().flat_map(|map| map.iter().map(|(_, field)| field));
    fields.chain(node.as_list().unwrap_or_default())
}

fn has_part(node: &Node, test: &dyn Fn(&Node) -> bool) -> bool {
    test(node) || parts(node).any(|part| has_part(part, test))
}

#[cfg(test)]
mod tests {
    use cuechart_data::SourceMap;

    use super::*;

    #[test]
    fn a_key_is_excused_for_holding_an_anchor_and_not_for_using_one() {
        let text = "one: &a 1\nseveral: {first: *a, second: &b 2}\nuser: *b\nusers: [*a, *b]\nplain: 1\n";
        let mut values = UserValues::default();
        values.add_file(&SourceMap::new().add("values.yaml", text)).unwrap();
        let excuses = Excuses::of(&values);
        let entries = values.root.as_map().unwrap().entries();
        let excused: Vec<_> =
            entries.iter().filter(|entry| excuses.cover(entry)).map(|entry| entry.key.as_str()).collect();
        assert_eq!(excused, ["one", "several"]);
    }
}
