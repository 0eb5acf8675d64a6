//! Maps and lists that are laid out by indentation.

use super::cursor::OUTSIDE;
use super::nodes::{Item, Key, Properties};
use super::{Reader, Result};
use crate::{Diagnostic, Node, Span};

/// The place that a value fills.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The column of the collection around it.
    outer: isize,
    /// Whether a map or a list may begin on the same line, as after a dash.
    may_nest_in_line: bool,
    /// Whether it belongs to a map, so that a list in it needs no indentation.
    is_in_map: bool,
    /// Where the value is said to be if it has no text.
    empty: Span,
}

impl Slot {
    pub(super) fn document(empty: Span) -> Slot {
        Slot { outer: OUTSIDE, may_nest_in_line: false, is_in_map: false, empty }
    }

    fn after_key(column: isize, key: &Key) -> Slot {
        Slot { outer: column, may_nest_in_line: false, is_in_map: true, empty: key.span }
    }
}

impl<'a> Reader<'a> {
    /// Any value. `above` is an anchor or a tag that stood on an earlier line.
    pub(super) fn block(&mut self, slot: Slot, above: Option<&Properties<'a>>) -> Result<Node> {
        self.skip_in_block()?;
        let (column, starts_line) = (self.column(), self.starts_line());
        if column == OUTSIDE || starts_line && column <= slot.outer && !self.needs_no_indentation(slot) {
            return self.finish(Item::empty(slot.empty), above);
        }
        let may_nest = starts_line || slot.may_nest_in_line;
        if may_nest && (self.is_at(b'-') || self.is_at(b'?')) {
            let node = if self.is_at(b'-') { self.list(column, slot)? } else { self.map(None, column)? };
            return self.finish(Item::complete(node), above);
        }
        let (start, line) = (self.at, self.line_start);
        let own = self.properties()?;
        if own.is_some() && self.ends_line() {
            let both = self.joined(above, own)?;
            return self.block(slot, both.as_ref());
        }
        let item = self.item_in_block(slot, own.is_some())?;
        if may_nest && self.takes_colon(line) {
            let key = self.key(item, own.as_ref(), start)?;
            let node = self.map(Some(key), column)?;
            return self.finish(Item::complete(node), above);
        }
        let both = self.joined(above, own)?;
        self.finish(item, both.as_ref())
    }

    /// Whether what stands here fills `slot` although it is not indented.
    fn needs_no_indentation(&self, slot: Slot) -> bool {
        self.column() == slot.outer
            && (matches!(self.byte(self.at), b'|' | b'>') || slot.is_in_map && self.is_at(b'-'))
    }

    /// A value that has no indented parts, and so may turn out to be a key.
    fn item_in_block(&mut self, slot: Slot, may_be_empty: bool) -> Result<Item> {
        match self.byte(self.at) {
            b'|' | b'>' => self.block_scalar(slot.outer, slot.empty),
            b'*' | b'[' | b'{' | b'"' | b'\'' => self.delimited(),
            b':' if may_be_empty && self.is_at(b':') => Ok(Item::empty(slot.empty)),
            _ => self.plain(Some(slot.outer)),
        }
    }

    /// Passes the colon of a key that began on `line`.
    fn takes_colon(&mut self, line: usize) -> bool {
        let is_found = self.line_start == line && {
            self.skip_blanks();
            self.is_at(b':')
        };
        self.at += usize::from(is_found);
        is_found
    }

    /// Whether the collection at `column` has another line.
    fn continues(&mut self, column: isize) -> Result<bool> {
        self.skip_in_block()?;
        match self.column() {
            OUTSIDE => Ok(false),
            own if own <= column && self.starts_line() => Ok(own == column),
            _ => Err(self.unexpected_after_value()),
        }
    }

    pub(super) fn unexpected_after_value(&self) -> Diagnostic {
        self.error(match (self.starts_line(), self.byte(self.at)) {
            (true, _) => "this line's indentation fits no map or list above it",
            (false, b':') => "mapping values are not allowed in this context",
            (false, _) => "more text follows a value that has ended",
        })
    }

    /// `first` is its first key, if that has been read with its colon.
    fn map(&mut self, mut first: Option<Key>, column: isize) -> Result<Node> {
        let start = first.as_ref().map_or(self.at, |key| key.start);
        let from = self.entries.len();
        self.nest()?;
        loop {
            let (key, value) = if first.is_none() && self.is_at(b'?') {
                self.explicit_entry(column)?
            } else {
                let key = first.take().map_or_else(|| self.next_key(column), Ok)?;
                let value = self.block(Slot::after_key(column, &key), None)?;
                (key, value)
            };
            self.add_entry(key, value)?;
            if !self.continues(column)? {
                return Ok(self.finish_map(from, self.span(start, start)));
            }
        }
    }

    fn next_key(&mut self, column: isize) -> Result<Key> {
        let (start, line) = (self.at, self.line_start);
        if self.is_at(b'-') {
            return Err(self.error("a list's item cannot stand among a map's keys"));
        }
        let properties = self.properties()?;
        let slot = Slot { outer: column, ..Slot::document(self.span(start, start)) };
        let item = self.item_in_block(slot, properties.is_some())?;
        if !self.takes_colon(line) {
            return Err(self.error_at(start, "a key needs a colon and a space after it"));
        }
        self.key(item, properties.as_ref(), start)
    }

    /// `? key`, and on a later line perhaps `: value`.
    fn explicit_entry(&mut self, column: isize) -> Result<(Key, Node)> {
        let start = self.at;
        let slot =
            Slot { outer: column, may_nest_in_line: true, is_in_map: true, empty: self.span(start, start) };
        self.at += 1;
        self.skip();
        let is_plain = self.byte(self.at) == b'<';
        let node = self.block(slot, None)?;
        let key = self.key(Item { node, is_plain }, None, start)?;
        let mut value = Node { span: key.span, ..Node::default() };
        if self.continues(column)? && self.is_at(b':') {
            self.at += 1;
            value = self.block(Slot { empty: key.span, ..slot }, None)?;
        }
        Ok((key, value))
    }

    fn list(&mut self, column: isize, slot: Slot) -> Result<Node> {
        let (from, span) = (self.items.len(), self.span(self.at, self.at));
        self.nest()?;
        loop {
            self.at += 1;
            let empty = self.span(self.at, self.at);
            let item =
                self.block(Slot { outer: column, may_nest_in_line: true, is_in_map: false, empty }, None)?;
            self.add_item(item)?;
            match self.continues(column)? {
                true if self.is_at(b'-') => {}
                true if column != slot.outer => return Err(self.error("a list's item needs a dash")),
                _ => return Ok(self.finish_list(from, span)),
            }
        }
    }
}
