//! Go's maps: shared, mutable, and visited in the order of their keys.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use cuechart_data::{Map, Str};

use crate::{GoType, Numbers, Result, Value, types};

/// Up to this many keys, a scan beats a binary search: most comparisons end at the length.
const SCAN_LIMIT: usize = 32;

/// A map with string keys. Clones are the same map.
#[derive(Clone)]
pub struct Dict {
    state: Rc<RefCell<State>>,
    /// The map's type.
    pub go_type: &'static GoType,
}

/// Sorted by key. Shared with whoever is looping over them, and copied if written meanwhile.
type Entries = Rc<Vec<(Str, Value)>>;

enum State {
    /// Plain data that nothing has looked into yet. Most of a chart's values stay so.
    Untouched(Arc<Map>, Numbers),
    Open(Entries),
}

impl Dict {
    /// An empty `map[string]any`.
    pub fn new() -> Dict {
        Dict::of(State::Open(Entries::default()))
    }

    fn of(state: State) -> Dict {
        Dict { state: Rc::new(RefCell::new(state)), go_type: &types::DICT }
    }

    pub(crate) fn from_map(map: Arc<Map>, numbers: Numbers) -> Dict {
        Dict::of(State::Untouched(map, numbers))
    }

    /// The same map under another type.
    pub fn with_type(&self, go_type: &'static GoType) -> Dict {
        Dict { state: self.state.clone(), go_type }
    }

    pub(crate) fn untouched(&self) -> Option<Arc<Map>> {
        if let State::Untouched(map, _) = &*self.state.borrow() { Some(map.clone()) } else { None }
    }

    fn open<T>(&self, action: impl FnOnce(&mut Entries) -> T) -> T {
        let state = &mut *self.state.borrow_mut();
        match state {
            State::Open(entries) => action(entries),
            State::Untouched(map, numbers) => {
                let mut entries: Vec<_> =
                    map.iter().map(|(key, node)| (key.clone(), Value::from_node(node, numbers))).collect();
                entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                let mut entries = Rc::new(entries);
                let result = action(&mut entries);
                *state = State::Open(entries);
                result
            }
        }
    }

    /// The entries as they are now, sorted by key.
    pub fn entries(&self) -> Rc<Vec<(Str, Value)>> {
        self.open(|entries| entries.clone())
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        match &*self.state.borrow() {
            State::Untouched(map, _) => map.len(),
            State::Open(entries) => entries.len(),
        }
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.open(|entries| {
            let at = match entries.len() {
                ..=SCAN_LIMIT => entries.iter().position(|entry| entry.0.as_str() == key),
                _ => search(entries, key).ok(),
            };
            at.map(|at| entries[at].1.clone())
        })
    }

    /// The value of `key`, or the zero of the map's element type.
    pub(crate) fn get_or_zero(&self, key: &str) -> Value {
        let is_of_strings = std::ptr::eq(self.go_type, &types::STRING_DICT);
        self.get(key).unwrap_or_else(|| if is_of_strings { "".into() } else { Value::Nil })
    }

    /// Sets `key`.
    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) {
        let (key, value) = (key.into(), value.into().stored());
        crate::memory::note_write(self, &value);
        self.open(|entries| match search(entries, &key) {
            Ok(at) => Rc::make_mut(entries)[at].1 = value,
            Err(at) => Rc::make_mut(entries).insert(at, (key, value)),
        });
    }

    /// Removes `key`.
    pub fn remove(&self, key: &str) {
        self.open(|entries| search(entries, key).ok().map(|at| Rc::make_mut(entries).remove(at)));
    }

    pub(crate) fn downgrade(&self) -> WeakDict {
        WeakDict(Rc::downgrade(&self.state))
    }

    pub(crate) fn is_same(&self, other: &Dict) -> bool {
        Rc::ptr_eq(&self.state, &other.state)
    }

    pub(crate) fn deep_copy(&self, depth: usize) -> Result<Dict> {
        let state = match &*self.state.borrow() {
            State::Untouched(map, numbers) => State::Untouched(map.clone(), numbers.clone()),
            State::Open(entries) => {
                let copies =
                    entries.iter().map(|(key, value)| Ok((key.clone(), value.deep_copy(depth + 1)?)));
                State::Open(Rc::new(copies.collect::<Result<_>>()?))
            }
        };
        Ok(Dict { state: Rc::new(RefCell::new(state)), go_type: self.go_type })
    }
}

/// Refers to a dict without keeping it alive.
pub(crate) struct WeakDict(Weak<RefCell<State>>);

impl WeakDict {
    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn empty(self) {
        if let Some(state) = self.0.upgrade() {
            state.replace(State::Open(Entries::default()));
        }
    }
}

fn search(entries: &[(Str, Value)], key: &str) -> std::result::Result<usize, usize> {
    entries.binary_search_by(|entry| entry.0.as_str().cmp(key))
}

impl Default for Dict {
    fn default() -> Dict {
        Dict::new()
    }
}

/// Shows no entries, since a dict may contain itself.
impl std::fmt::Debug for Dict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Dict({} keys)", self.len())
    }
}

impl<K: Into<Str>, V: Into<Value>> FromIterator<(K, V)> for Dict {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Dict {
        let mut entries: Vec<(Str, Value)> =
            pairs.into_iter().map(|(key, value)| (key.into(), value.into().stored())).collect();
        // The last of a key wins.
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Dict::of(State::Open(Rc::new(entries)))
    }
}
