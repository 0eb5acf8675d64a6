//! The memory that templates hold: keeping it within the limit, and giving all of it back.

use std::cell::RefCell;
use std::rc::Rc;

use cuechart_data::limits::{MEMORY, check_memory};
use rustc_hash::FxHashSet;

use crate::dict::WeakDict;
use crate::{Dict, Engine, Result, Value};

/// The live values are counted each time that this share of the limit has been made.
const COUNTS_PER_LIMIT: usize = 4;

/// The bytes of a value, without what its items point to.
fn own_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(list) => size_of_val(&list.items[..]),
        Value::Dict(dict) => (dict.len() + 2) * (size_of::<Value>() + size_of::<cuechart_data::Str>()),
        _ => 0,
    }
}

impl Engine {
    /// Notes that a function gave `value`, and fails if the running templates hold too much. Most values are
    /// dropped at once, and real charts never make enough for the live ones to be counted.
    #[inline]
    pub(crate) fn hold(&mut self, value: &Value) -> Result<()> {
        self.made_bytes += own_bytes(value);
        if self.made_bytes < (MEMORY.get() / COUNTS_PER_LIMIT).max(self.counting_cost) {
            return Ok(());
        }
        let (bytes, visits) = live_bytes(self.variables.iter().map(|(_, value)| value).chain([value]));
        // So that counting never takes longer than making did.
        (self.made_bytes, self.counting_cost) = (0, visits * size_of::<Value>());
        Ok(check_memory(bytes)?)
    }
}

/// The bytes of all that `roots` lead to, with shared parts counted once, and how many values that visited.
#[cold]
fn live_bytes<'v>(roots: impl Iterator<Item = &'v Value>) -> (usize, usize) {
    let (mut waiting, mut seen) = (Vec::from_iter(roots.cloned()), FxHashSet::default());
    let (mut bytes, mut visits) = (0, 0);
    while let Some(value) = waiting.pop() {
        visits += 1;
        let address = match &value {
            // Shorter text is stored in the value itself.
            Value::String(text) if text.len() >= size_of_val(text) => text.as_ptr().addr(),
            Value::Bytes(bytes) => bytes.as_ptr().addr(),
            Value::List(list) => Rc::as_ptr(&list.items).addr(),
            // Plain data that nothing has looked into belongs to the caller.
            Value::Dict(dict) if dict.untouched().is_none() => Rc::as_ptr(&dict.entries()).addr(),
            _ => continue,
        };
        if seen.insert(address) {
            bytes += own_bytes(&value);
            match &value {
                Value::List(list) => waiting.extend(list.items.iter().cloned()),
                Value::Dict(dict) => waiting.extend(dict.entries().iter().map(|(_, value)| value.clone())),
                _ => {}
            }
        }
    }
    (bytes, visits)
}

thread_local! {
    /// Inside [`freeing_cycles`], the dicts that a collection was put into.
    static WRITTEN: RefCell<Option<Vec<WeakDict>>> = const { RefCell::new(None) };
}

/// Does `work`, which must not keep or return a [`Value`], and then frees the dicts that contain themselves.
///
/// After `set $d "self" $d`, counting references never frees `$d`. Only a write can close such a cycle, so
/// emptying every dict that was written to opens them all.
pub fn freeing_cycles<T>(work: impl FnOnce() -> T) -> T {
    let outer = WRITTEN.replace(Some(Vec::new()));
    let result = work();
    WRITTEN.replace(outer).into_iter().flatten().for_each(WeakDict::empty);
    result
}

pub(crate) fn note_write(dict: &Dict, value: &Value) {
    if matches!(value, Value::List(_) | Value::Dict(_) | Value::Struct(_)) {
        WRITTEN.with_borrow_mut(|written| {
            let Some(written) = written else { return };
            // Forget the dicts that are gone, but seldom enough that a write takes constant time on average.
            if written.len() == written.capacity() {
                written.retain(WeakDict::is_alive);
                written.reserve(written.len());
            }
            written.push(dict.downgrade());
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dict_that_contains_itself_is_freed() {
        let cyclic = || {
            let dict = Dict::new();
            dict.insert("self", Value::list([dict.clone().into()]));
            dict.downgrade()
        };
        assert!(cyclic().is_alive());
        assert!(!freeing_cycles(cyclic).is_alive());
    }
}
