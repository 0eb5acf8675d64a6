//! Making values of what was read: tags, anchors and aliases, keys and merges.

use super::{Reader, Remark, Result};
use crate::limits::{NESTING, YAML_ALIASES};
use crate::yaml::scalar::{coerced_text, resolve, resolve_typed};
use crate::{Entry, Map, Node, Span, Str, Value};

const TOO_DEEP: &str = "the YAML is nested too deep";
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// A value to which its anchor and its tag are yet to be applied.
pub(super) struct Item {
    pub node: Node,
    /// Whether it is text without quotes, which may mean a number, a boolean or null.
    pub is_plain: bool,
}

impl Item {
    pub(super) fn empty(span: Span) -> Item {
        Item { node: Node::new("", span), is_plain: true }
    }

    pub(super) fn complete(node: Node) -> Item {
        Item { node, is_plain: false }
    }
}

pub(super) struct Key {
    text: Str,
    pub span: Span,
    /// Its offset, with any anchor or tag.
    pub start: usize,
    is_merge: bool,
}

/// What may stand before a value.
#[derive(Clone, Default)]
pub(super) struct Properties<'a> {
    /// The name, and the offset of its `&`.
    anchor: Option<(&'a str, usize)>,
    tag: Option<Str>,
}

pub(super) enum Anchor {
    /// Its value is being read. This is the offset of its `&`.
    Open(usize),
    Closed(Node),
}

impl<'a> Reader<'a> {
    /// The anchor and the tag that stand here, on one line.
    #[inline]
    pub(super) fn properties(&mut self) -> Result<Option<Properties<'a>>> {
        let mut found = None;
        while let mark @ (b'&' | b'!') = self.byte(self.at) {
            let (start, mut next) = (self.at, Properties::default());
            if mark == b'&' {
                let name = self.anchor_name()?;
                self.anchors.insert(name, Anchor::Open(start));
                next.anchor = Some((name, start));
            } else {
                next.tag = Some(self.tag()?);
            }
            found = self.joined(found.as_ref(), Some(next))?;
            self.skip_blanks();
            if self.byte(self.at) == b'*' {
                return Err(self.error("an alias takes no anchor and no tag"));
            }
        }
        Ok(found)
    }

    #[inline]
    pub(super) fn joined(
        &self,
        earlier: Option<&Properties<'a>>,
        later: Option<Properties<'a>>,
    ) -> Result<Option<Properties<'a>>> {
        let (Some(a), Some(b)) = (earlier, &later) else { return Ok(later.or_else(|| earlier.cloned())) };
        if a.anchor.and(b.anchor).is_some() || a.tag.is_some() && b.tag.is_some() {
            return Err(self.error("a value has only one anchor and one tag"));
        }
        Ok(Some(Properties { anchor: a.anchor.or(b.anchor), tag: a.tag.clone().or(b.tag.clone()) }))
    }

    /// Passes the mark that stands here, and the characters after it that are `allowed`.
    fn word(&mut self, allowed: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at + 1..];
        let word = &rest[..rest.find(|c| !allowed(c)).unwrap_or(rest.len())];
        self.at += 1 + word.len();
        word
    }

    fn anchor_name(&mut self) -> Result<&'a str> {
        let (start, name) = (self.at, self.word(|c| c.is_alphanumeric() || "-_./".contains(c)));
        if name.is_empty() || !self.is_blank(self.at) && !b"?:,]}".contains(&self.byte(self.at)) {
            return Err(
                self.error_at(start, "this is no name of an anchor; text that starts so needs quotes")
            );
        }
        Ok(name)
    }

    /// A tag, with its handle spelt out.
    fn tag(&mut self) -> Result<Str> {
        let start = self.at;
        let word = self.word(|c| c.is_ascii_graphic() && !"\"#\\^`{|}".contains(c));
        let verbatim = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
        if !self.is_blank(self.at) || verbatim.unwrap_or(word).contains(['<', '>']) {
            return Err(self.error_at(start, "this is no tag; text that starts so needs quotes"));
        }
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let handle_length = word.find('!').filter(|&end| is_name(&word[..end])).map_or(1, |end| end + 2);
        let (handle, suffix) = self.text[start..self.at].split_at(handle_length);
        let prefix = match (self.tag_prefixes.get(handle), handle) {
            _ if let Some(whole) = verbatim => return Ok(whole.into()),
            (Some(declared), _) => declared,
            (None, "!") => "!",
            (None, "!!") if !suffix.is_empty() => STANDARD_TAGS,
            _ => return Err(self.error_at(start, "this tag is not known; text that starts so needs quotes")),
        };
        Ok(Str::from(prefix) + suffix)
    }

    #[inline]
    pub(super) fn finish(&mut self, item: Item, properties: Option<&Properties<'a>>) -> Result<Node> {
        let Item { mut node, is_plain } = item;
        let typed = match (node.as_str(), properties.and_then(|found| found.tag.as_ref())) {
            (Some(text), Some(tag)) => {
                tagged(text, tag).map_err(|cause| self.error_about(node.span, cause))?
            }
            (Some(text), None) if is_plain => resolve_typed(text).filter(|value| {
                !(self.has_two_booleans && value.as_bool().is_some() && text.len() < "true".len())
            }),
            _ => None,
        };
        if let Some(value) = typed {
            node.value = value;
        }
        // If the name was given again inside the value, that later anchor stays.
        if let Some((name, start)) = properties.and_then(|found| found.anchor)
            && matches!(self.anchors.get(name), Some(Anchor::Open(own)) if *own == start)
        {
            self.anchors.insert(name, Anchor::Closed(node.clone()));
        }
        Ok(node)
    }

    pub(super) fn alias(&mut self) -> Result<Node> {
        let (start, name) = (self.at, self.anchor_name()?);
        let node = match self.anchors.get(name) {
            Some(Anchor::Closed(node)) => node.clone(),
            Some(Anchor::Open(_)) => return Err(self.error_at(start, "this alias is inside its own anchor")),
            None => return Err(self.error_at(start, "no anchor above has this alias's name")),
        };
        let levels = measure(&node, &mut self.nodes_from_aliases);
        let checked = YAML_ALIASES.check(self.nodes_from_aliases, "aliases add too many values");
        checked
            .and(NESTING.check(self.depth + levels, TOO_DEEP))
            .map_err(|error| error.at(self.span(start, self.at)))?;
        self.remarks.push(Remark::Aliased(node.span));
        Ok(node)
    }

    pub(super) fn key(
        &mut self,
        item: Item,
        properties: Option<&Properties<'a>>,
        start: usize,
    ) -> Result<Key> {
        let is_merge = item.node.as_str() == Some("<<")
            && match properties.and_then(|found| found.tag.as_ref()) {
                Some(tag) => tag == "!" || tag.strip_prefix(STANDARD_TAGS) == Some("merge"),
                None => item.is_plain,
            };
        let Node { value, span } = self.finish(item, properties)?;
        let text = match value {
            Value::String(text) => text,
            other => coerced_text(&other)
                .ok_or_else(|| self.error_at(start, &format!("a {} cannot be a key", other.kind_name())))?,
        };
        Ok(Key { text, span, start, is_merge })
    }

    pub(super) fn finite(&self, node: Node) -> Result<Node> {
        match node.value {
            Value::Float(number) if !number.is_finite() => {
                Err(self.error_about(node.span, "JSON has no infinite or undefined numbers"))
            }
            _ => Ok(node),
        }
    }

    /// Opens a collection, which [`Reader::finish_map`] or [`Reader::finish_list`] closes.
    pub(super) fn nest(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > self.most_depth {
            return Err(NESTING.error(TOO_DEEP).at(self.span(self.at, self.at)));
        }
        Ok(())
    }

    pub(super) fn add_item(&mut self, node: Node) -> Result<()> {
        self.finite(node).map(|node| self.items.push(node))
    }

    pub(super) fn add_entry(&mut self, key: Key, node: Node) -> Result<()> {
        if !key.is_merge {
            let node = self.finite(node)?;
            self.entries.push(Entry { key: key.text, key_span: key.span, node });
            return Ok(());
        }
        for source in node.as_list().unwrap_or(std::slice::from_ref(&node)).iter().rev() {
            let source = source.as_map().ok_or_else(|| self.error_at(key.start, "`<<` needs a map"))?;
            self.merged_keys.extend(source.entries().iter().map(|entry| entry.key_span));
            self.entries.extend_from_slice(source.entries());
        }
        Ok(())
    }

    /// The map of the entries that were added since there were `from`.
    pub(super) fn finish_map(&mut self, from: usize, span: Span) -> Node {
        let mut map = Map::with_capacity(self.entries.len() - from);
        for entry in self.entries.drain(from..) {
            let second = entry.key_span;
            if let Some(old) = map.insert_entry(entry)
                && !self.merged_keys.contains(&old.key_span)
                && !self.merged_keys.contains(&second)
            {
                self.remarks.push(Remark::RepeatedKey { key: old.key, first: old.key_span, second });
            }
        }
        self.depth -= 1;
        Node::new(map, span)
    }

    pub(super) fn finish_list(&mut self, from: usize, span: Span) -> Node {
        let mut items = Vec::with_capacity(self.items.len() - from);
        items.extend(self.items.drain(from..));
        self.depth -= 1;
        Node::new(items, span)
    }
}

/// Adds the size of `node` to `count`, and gives the levels of collections in it.
fn measure(node: &Node, count: &mut usize) -> usize {
    let size = |text: &str| 1 + text.len() / 32;
    *count += size(node.as_str().unwrap_or_default());
    let below = match &node.value {
        Value::List(items) => items.iter().map(|item| measure(item, count)).max(),
        Value::Map(map) => {
            *count += map.iter().map(|(key, _)| size(key)).sum::<usize>();
            map.iter().map(|(_, value)| measure(value, count)).max()
        }
        _ => return 0,
    };
    1 + below.unwrap_or(0)
}

/// What a tag makes of a scalar; `None` if it stays text.
fn tagged(text: &str, tag: &str) -> std::result::Result<Option<Value>, &'static str> {
    let Some(name) = tag.strip_prefix(STANDARD_TAGS) else { return Ok(None) };
    Ok(match (name, resolve(text)) {
        ("int", value @ Value::Int(_))
        | ("float", value @ (Value::Int(_) | Value::Float(_)))
        | ("bool", value @ Value::Bool(_))
        | ("null", value @ Value::Null) => Some(value),
        ("int" | "float" | "bool" | "null", _) => return Err("the value does not fit its tag"),
        ("binary", _) => {
            let packed: String = text.split_whitespace().collect();
            let bytes = crate::go::decode_base64(&packed).map_err(|_| "invalid base64")?;
            // Go's JSON replaces each byte that is not UTF-8.
            let pieces = bytes
                .utf8_chunks()
                .map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len()));
            Some(pieces.collect::<String>().into())
        }
        _ => None,
    })
}
