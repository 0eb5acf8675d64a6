//! Plain data that goes round unification.
//!
//! A package may hold megabytes of CRDs that it only hands on. Such a value is read as a [`Node`] and stands in
//! the graph as one [`Op::Data`]. If it is the only conjunct of its vertex, it is already the result: it has no
//! references to follow, no defaults to choose and nothing to conflict with. If something selects from it or adds
//! to it, one level of it becomes an ordinary literal whose children are [`Op::Data`] again. So
//! `crd: {…} & {metadata: name: string}` evaluates `metadata`, and leaves `spec` alone.

use cuechart_data::limits::BYTES_PER_STEP;
use cuechart_data::{Node, Value};

use super::error::Res;
use super::ir::{Expr, Item, Op, Struct};
use super::session::{Origin, Session};
use super::vertex::{State, Vertex};

impl<'a> Session<'a> {
    /// An expression for data that is written in CUE.
    pub(super) fn plain(&self, node: &'a Node) -> &'a Expr<'a> {
        match node.value {
            Value::List(_) | Value::Map(_) => self.expr(Op::Data(node), node.span),
            _ => self.data(node, Origin::Cue),
        }
    }

    /// The literal that the outermost level of `node` was written as.
    pub(super) fn unfold(&self, node: &'a Node) -> &'a Expr<'a> {
        let Some(map) = node.as_map() else {
            let items = node.as_list().unwrap_or_default().iter().map(|item| Item::Value(self.plain(item)));
            return self.list_expr(&items.collect::<Vec<_>>(), false, node.span);
        };
        let fields = map
            .entries()
            .iter()
            .map(|entry| self.data_field(&entry.key, self.plain(&entry.node), entry.key_span));
        let fields = self.slice(&fields.collect::<Vec<_>>());
        let literal = Struct { fields, has_regular: !map.is_empty(), span: node.span, ..Struct::default() };
        self.expr(Op::Struct(self.alloc(literal)), node.span)
    }

    /// The value of `vertex`, if it is nothing but plain data that has not been unfolded.
    #[inline]
    pub(super) fn untouched(&self, vertex: &'a Vertex<'a>) -> Option<&'a Node> {
        let only =
            vertex.last.get().filter(|link| link.previous.is_none() && vertex.state.get() == State::Fresh)?;
        if let Op::Data(node) = self.force(only.conjunct.expr).op { Some(node) } else { None }
    }

    /// A copy to export. It costs nothing here, but whoever walks it will take time in proportion to its text.
    pub(super) fn export_plain(&self, node: &Node) -> Res<'a, Node> {
        self.spend(node.span.range().len() / BYTES_PER_STEP, node.span).map(|()| node.clone())
    }
}
