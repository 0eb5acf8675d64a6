//! Names for what a chart computes, and how they are made to differ.

use cuechart_data::Kinds;
use cuechart_term::{Head, Id, Ir};
use rustc_hash::{FxHashMap, FxHashSet};

use super::helpers::parts;
use crate::go::Go;

/// How many parts of a term are looked at for the values that it reads.
const MOST_PARTS: usize = 60;

/// What the CUE called a term, as one word.
pub fn name_of(terms: &Ir, term: Id) -> Option<String> {
    one_word(terms.names.get(&term)?)
}

pub fn one_word(text: &str) -> Option<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let word = |(position, word): (usize, &str)| if position == 0 { word[..1].to_lowercase() } else { word[..1].to_uppercase() } + &word[1..];
    Some(words.enumerate().map(word).collect::<String>()).filter(|name| name.starts_with(char::is_alphabetic))
}

/// A name after the first value that a term reads.
pub fn made_up_name(terms: &Ir, term: Id) -> String {
    let role = if terms.kinds(term) == Kinds::BOOL { "test" } else { "value" };
    let first = words_read(terms, term).into_iter().next().unwrap_or_default();
    one_word(&format!("{first} {role}")).unwrap_or_else(|| role.to_owned())
}

/// The last two keys of each value that a term reads. What a choice gives says more of it than its condition does.
pub fn words_read(terms: &Ir, term: Id) -> Vec<String> {
    let (mut words, mut pending) = (Vec::new(), vec![term]);
    for _ in 0..MOST_PARTS {
        let Some(part) = pending.pop() else { break };
        if let Some(path) = terms.path(part) {
            let keys: Vec<&str> = path.iter().skip(1).rev().take(2).rev().map(|key| key.as_str()).collect();
            words.extend(one_word(&keys.join(" ")));
            continue;
        }
        let mut inner = parts(terms, part);
        if *terms.head(part) == Head::If {
            inner.rotate_left(1);
        }
        pending.extend(inner.into_iter().rev().filter(|&inner| !terms.is_constant(inner)));
    }
    words
}

/// The names of a chart's named templates, without its prefix.
pub struct TemplateNames<'t> {
    prefix: String,
    /// Whether another template has a full name.
    taken: &'t dyn Fn(&str) -> bool,
    names: Names,
}

impl<'t> TemplateNames<'t> {
    pub fn new(prefix: &str, taken: &'t dyn Fn(&str) -> bool) -> TemplateNames<'t> {
        TemplateNames { prefix: prefix.to_owned(), taken, names: Names::default() }
    }

    /// The converted chart's own helper of a name may still be there, for text in the values.
    pub fn take(&mut self, stem: &str, words: &[String]) -> String {
        let is_taken = |name: &str| (self.taken)(&format!("{}.{name}", self.prefix));
        let is_runtime = |name: &str| {
            name.strip_prefix("cue.").is_some_and(|own| own == "setup" || super::runtime::has(own))
        };
        let stem = if is_taken(stem) { format!("cue.{stem}") } else { stem.to_owned() };
        self.names.take_qualified(&stem, words, |name| is_taken(name) || is_runtime(name))
    }
}

#[derive(Default)]
pub struct Names {
    used: FxHashSet<String>,
    /// The lowest number that may be free, for each stem.
    next: FxHashMap<String, usize>,
}

impl Names {
    /// As [`Names::take`], but before a number each of the `words` is tried, as in `labelsForPodLabels`.
    fn take_qualified(&mut self, stem: &str, words: &[String], is_reserved: impl Fn(&str) -> bool) -> String {
        let is_new = |word: &&String| !stem.to_lowercase().contains(&word.to_lowercase());
        let longer = words
            .iter()
            .filter(is_new)
            .map(|word| format!("{stem}For{}{}", word[..1].to_uppercase(), &word[1..]));
        let free = std::iter::once(stem.to_owned())
            .chain(longer)
            .find(|name| !self.used.contains(name) && !is_reserved(name));
        self.take(free.as_deref().unwrap_or(stem), is_reserved)
    }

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
