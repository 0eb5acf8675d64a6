//! Names that differ: a stem, and then the stem with a number.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Names {
    used: FxHashSet<String>,
    /// The lowest number that may be free, for each stem.
    next: FxHashMap<String, usize>,
}

impl Names {
    /// The first name with this stem that is neither in use nor reserved.
    pub fn take(&mut self, stem: &str, is_reserved: impl Fn(&str) -> bool) -> String {
        let next = self.next.entry(stem.to_owned()).or_insert(1);
        loop {
            let number = std::mem::replace(next, *next + 1);
            let name = if number == 1 { stem.to_owned() } else { format!("{stem}{number}") };
            if !is_reserved(&name) && self.used.insert(name.clone()) {
                return name;
            }
        }
    }
}
