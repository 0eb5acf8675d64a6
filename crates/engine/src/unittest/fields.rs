//! Reading the fields of a suite, with errors at their lines.

use cuechart_data::{Code, Diagnostic, Node, Span, Str, yaml};

pub fn invalid(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::InvalidTest, message).at(span)
}

/// A map, whose keys helm-unittest mostly takes in any case. A field that is null is absent.
#[derive(Clone, Copy)]
pub struct Fields<'n>(pub &'n Node);

impl<'n> Fields<'n> {
    /// `what` is what messages call it.
    pub fn of(node: &'n Node, what: &str) -> Result<Fields<'n>, Diagnostic> {
        match node.as_map() {
            None if !node.is_null() => {
                Err(invalid(format!("{what} must be a map, not a {}", node.kind_name()), node.span))
            }
            _ => Ok(Fields(node)),
        }
    }

    pub fn get(self, key: &str) -> Option<&'n Node> {
        let mut entries = self.0.as_map()?.iter();
        entries
            .find(|(own, _)| own.eq_ignore_ascii_case(key))
            .map(|(_, node)| node)
            .filter(|node| !node.is_null())
    }

    fn typed<T>(
        self,
        key: &str,
        kind: &str,
        read: impl Fn(&'n Node) -> Option<T>,
    ) -> Result<Option<T>, Diagnostic> {
        let read =
            |node: &'n Node| read(node).ok_or_else(|| invalid(format!("`{key}` must be {kind}"), node.span));
        self.get(key).map(read).transpose()
    }

    /// A number is taken as its text, and an empty text as none.
    pub fn text(self, key: &str) -> Result<Option<Str>, Diagnostic> {
        Ok(self.typed(key, "text", |node| yaml::key_text(node))?.filter(|text| !text.is_empty()))
    }

    pub fn flag(self, key: &str) -> Result<bool, Diagnostic> {
        Ok(self.typed(key, "true or false", |node| node.as_bool())?.unwrap_or_default())
    }

    pub fn number(self, key: &str) -> Result<Option<i64>, Diagnostic> {
        self.typed(key, "a whole number", |node| node.as_i64())
    }

    pub fn list(self, key: &str) -> Result<&'n [Node], Diagnostic> {
        Ok(self.typed(key, "a list", |node| node.as_list())?.unwrap_or_default())
    }

    pub fn texts(self, key: &str) -> Result<Vec<Str>, Diagnostic> {
        let text = |item: &Node| {
            yaml::key_text(item).ok_or_else(|| invalid(format!("`{key}` must hold texts"), item.span))
        };
        self.list(key)?.iter().map(text).collect()
    }

    /// Without such a field, a map that has none.
    pub fn map(self, key: &str) -> Result<Fields<'n>, Diagnostic> {
        static NONE: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::default);
        Fields::of(self.get(key).unwrap_or(&NONE), &format!("`{key}`"))
    }
}
