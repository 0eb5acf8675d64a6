//! Names that differ: a stem, and then the stem with a number.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Names {
    /// The stem and the number of each name in use.
    used: FxHashMap<String, (String, usize)>,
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
            if !self.used.contains_key(&name) && !is_reserved(&name) {
                self.used.insert(name.clone(), (stem.to_owned(), number));
                return name;
            }
        }
    }

    pub fn free(&mut self, name: &str) {
        if let Some((stem, number)) = self.used.remove(name) {
            self.next.entry(stem).and_modify(|next| *next = number.min(*next));
        }
    }
}
