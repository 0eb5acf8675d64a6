//! Maps and lists in brackets.

use super::nodes::{Item, Key, Properties};
use super::{Reader, Result};
use crate::{Node, Span};

/// What stands between two commas.
enum Member {
    Entry(Key, Node),
    Item(Node),
}

impl<'a> Reader<'a> {
    /// An alias, or a value in brackets or quotes. These read the same inside and outside brackets.
    pub(super) fn delimited(&mut self) -> Result<Item> {
        let node = match self.byte(self.at) {
            b'*' => self.alias(),
            b'[' => self.brackets(b']'),
            b'{' => self.brackets(b'}'),
            _ => self.quoted(),
        };
        node.map(Item::complete)
    }

    fn brackets(&mut self, close: u8) -> Result<Node> {
        let (open, entries, items) = (self.at, self.entries.len(), self.items.len());
        let is_map = close == b'}';
        self.nest()?;
        self.at += 1;
        while self.next_in_brackets(open)? != close {
            match self.member(is_map, open)? {
                Member::Item(item) => self.add_item(item)?,
                Member::Entry(key, value) if is_map => self.add_entry(key, value)?,
                Member::Entry(key, value) => {
                    let span = self.span(key.start, key.start);
                    self.nest()?;
                    self.add_entry(key, value)?;
                    let pair = self.finish_map(entries, span);
                    self.add_item(pair)?;
                }
            }
            match self.next_in_brackets(open)? {
                b',' => self.at += 1,
                next if next == close => {}
                _ => return Err(self.error(&format!("expected `,` or `{}`", char::from(close)))),
            }
        }
        self.at += 1;
        let span = self.span(open, open + 1);
        Ok(if is_map { self.finish_map(entries, span) } else { self.finish_list(items, span) })
    }

    fn next_in_brackets(&mut self, open: usize) -> Result<u8> {
        self.skip();
        if self.is_at_end() { Err(self.error_at(open, "unclosed bracket")) } else { Ok(self.byte(self.at)) }
    }

    fn member(&mut self, is_map: bool, open: usize) -> Result<Member> {
        let (start, line) = (self.at, self.line_start);
        let is_explicit = self.byte(start) == b'?';
        self.at += usize::from(is_explicit);
        let (item, properties) = self.item_in_brackets(open, None)?;
        let has_colon =
            self.next_in_brackets(open)? == b':' && (is_explicit || is_map || self.line_start == line);
        if !has_colon && !is_explicit && !is_map {
            return self.finish(item, properties.as_ref()).map(Member::Item);
        }
        let key = self.key(item, properties.as_ref(), start)?;
        let mut value = Node { span: key.span, ..Node::default() };
        if has_colon {
            self.at += 1;
            let (item, properties) = self.item_in_brackets(open, Some(key.span))?;
            value = self.finish(item, properties.as_ref())?;
        }
        Ok(Member::Entry(key, value))
    }

    /// After a `key`, an anchor or a tag, there may be nothing.
    fn item_in_brackets(&mut self, open: usize, key: Option<Span>) -> Result<(Item, Option<Properties<'a>>)> {
        let mut properties = None;
        while matches!(self.next_in_brackets(open)?, b'&' | b'!') {
            let more = self.properties()?;
            properties = self.joined(properties.as_ref(), more)?;
        }
        let empty = key.or(properties.as_ref().map(|_| self.span(self.at, self.at)));
        let item = match (self.byte(self.at), empty) {
            (b'*' | b'[' | b'{' | b'"' | b'\'', _) => self.delimited()?,
            (b',' | b']' | b'}', Some(span)) => Item::empty(span),
            (b':', Some(span)) if properties.is_some() => Item::empty(span),
            _ => self.plain(None)?,
        };
        Ok((item, properties))
    }
}
