//! An ordered map. Most maps in Kubernetes objects are tiny, so only large ones get an index.

use rustc_hash::FxHashMap;

use crate::{Node, Span, Str};

/// Up to this many keys, a scan beats hashing.
const SCAN_LIMIT: usize = 24;

/// One key of a [`Map`].
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key.
    pub key: Str,
    /// Where the key was written.
    pub key_span: Span,
    /// The value.
    pub node: Node,
}

/// String keys and their values, in the order added. Equality ignores the order.
#[derive(Clone, Debug, Default)]
pub struct Map {
    entries: Vec<Entry>,
    index: Option<Box<FxHashMap<Str, usize>>>,
}

impl Map {
    /// An empty map.
    pub fn new() -> Map {
        Map::default()
    }

    /// An empty map with room for `capacity` keys.
    pub fn with_capacity(capacity: usize) -> Map {
        Map { entries: Vec::with_capacity(capacity), index: None }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The place of `key` in [`Map::entries`].
    pub fn position(&self, key: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.get(key).copied(),
            None => self.entries.iter().position(|entry| entry.key.as_str() == key),
        }
    }

    /// Whether `key` is there, even if it holds null.
    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// The entry for `key`.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|at| &self.entries[at])
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The value of `key`, for writing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|at| &mut self.entries[at].node)
    }

    /// The value of `key`, after adding `default()` if there was none.
    pub fn get_or_insert_with(&mut self, key: &str, default: impl FnOnce() -> Node) -> &mut Node {
        let at = self.position(key).unwrap_or_else(|| {
            self.push(Entry { key: key.into(), key_span: Span::NONE, node: default() });
            self.entries.len() - 1
        });
        &mut self.entries[at].node
    }

    /// Sets `key`, which has no origin, and returns the value that it had.
    pub fn insert(&mut self, key: impl Into<Str>, node: impl Into<Node>) -> Option<Node> {
        self.insert_entry(Entry { key: key.into(), key_span: Span::NONE, node: node.into() })
            .map(|old| old.node)
    }

    /// Adds an entry, or replaces the one with its key in place and returns that.
    pub fn insert_entry(&mut self, entry: Entry) -> Option<Entry> {
        match self.position(&entry.key) {
            Some(at) => Some(std::mem::replace(&mut self.entries[at], entry)),
            None => {
                self.push(entry);
                None
            }
        }
    }

    fn push(&mut self, entry: Entry) {
        if let Some(index) = &mut self.index {
            index.insert(entry.key.clone(), self.entries.len());
        }
        self.entries.push(entry);
        if self.index.is_none() {
            self.reindex();
        }
    }

    /// Removes `key`, keeping the order of the rest.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let at = self.position(key)?;
        if let Some(index) = &mut self.index {
            index.remove(key);
            index.values_mut().for_each(|other| *other -= usize::from(*other > at));
        }
        Some(self.entries.remove(at).node)
    }

    /// Keeps the entries for which `keep` holds.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &mut Node) -> bool) {
        let before = self.entries.len();
        self.entries.retain_mut(|entry| keep(&entry.key, &mut entry.node));
        if self.entries.len() != before {
            self.reindex();
        }
    }

    /// Puts the keys in byte order.
    pub fn sort_keys(&mut self) {
        self.entries.sort_by(|a, b| a.key.cmp(&b.key));
        self.reindex();
    }

    fn reindex(&mut self) {
        self.index = (self.entries.len() > SCAN_LIMIT).then(|| {
            Box::new(self.entries.iter().enumerate().map(|(at, entry)| (entry.key.clone(), at)).collect())
        });
    }

    /// The entries, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Str, &Node)> + ExactSizeIterator {
        self.entries.iter().map(|entry| (&entry.key, &entry.node))
    }

    /// The keys, and the values for writing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Node)> {
        self.entries.iter_mut().map(|entry| (&entry.key, &mut entry.node))
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.entries.iter().map(|entry| &entry.key)
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        self.len() == other.len() && self.iter().all(|(key, node)| other.get(key) == Some(node))
    }
}

impl<K: Into<Str>, V: Into<Node>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Map {
        let pairs = pairs.into_iter();
        let mut map = Map::with_capacity(pairs.size_hint().0);
        for (key, node) in pairs {
            map.insert(key, node);
        }
        map
    }
}

impl IntoIterator for Map {
    type Item = Entry;
    type IntoIter = std::vec::IntoIter<Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_map_keeps_order_and_lookups_through_edits() {
        let mut map: Map = (0..100).map(|n| (format!("k{n}"), n)).collect();
        assert_eq!(map.insert("k50", -1), Some(50.into()));
        assert_eq!(map.remove("k0"), Some(0.into()));
        map.retain(|key, _| key != "k1");
        assert_eq!(map.position("k50"), Some(48));
        assert_eq!(map.get("k99"), Some(&99.into()));
        assert_eq!(map.get("k1"), None);
    }
}
