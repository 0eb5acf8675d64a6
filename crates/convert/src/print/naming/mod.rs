//! What to call a term that gets a `let`. The first name that is free wins, so the later ones say what tells the term
//! from others of its name.

mod conditions;
mod subjects;

use cuechart_data::Kinds;
use cuechart_term::{Function, Head, Id, Monoid};

use super::Printer;
use crate::names::{camel_case, capitalise};

/// How many of the values that a term reads are tried as parts of its name.
const MOST_QUALIFIERS: usize = 12;

impl Printer<'_> {
    /// Names for a term, the best first.
    pub(super) fn candidates(&self, id: Id) -> Vec<String> {
        let subject = self.subject(id);
        if let Some(map) = self.ir.as_call(id, Function::Truths) {
            let words = self.name_of(map[0]).into_iter().chain(endings(&subject)).chain(["item".to_owned()]);
            return words.map(|word| word + "Has").collect();
        }
        let is_test = self.ir.kinds(id) == Kinds::BOOL;
        let own = self.ir.names.get(&id).map(|name| camel_case(name));
        let found =
            [self.call_names(id), if is_test { self.condition_names(id) } else { self.value_names(id) }]
                .concat();
        let Some(first) = own.clone().or(found.first().cloned()) else { return Vec::new() };
        let (steps, topic) = (self.step_names(&first, id), self.topic(id));
        // The chart's word for a term, and what a function has made of it, say more than the values that it reads.
        let role = match self.ir.head(id) {
            Head::Call(name) => compound(&first, name.name()),
            _ => compound(&first, "holds").filter(|_| is_test && own.is_some()),
        };
        let vague = compound(&first, if is_test { "holds" } else { "value" });
        let vague = vague.into_iter().chain(topic.last().and_then(|last| compound(last, &first)));
        let (early, late) = if own.is_some() { (steps, Vec::new()) } else { (Vec::new(), steps) };
        [vec![first], early, Vec::from_iter(role), found, late, vague.collect()].concat()
    }

    /// Names for what a helper gives, or for what is drawn at random.
    fn call_names(&self, id: Id) -> Vec<String> {
        if matches!(self.ir.head(id), Head::Call(name) if name.is_random()) {
            let site = self.ir.args(id).last().and_then(|&site| self.ir.as_str(site)?.rsplit('/').next());
            let Some(word) = site.map(|word| camel_case(word.trim_end_matches(char::is_numeric))) else {
                return Vec::new();
            };
            let pieces = self.ir.pieces(Monoid::Text, self.ir.arg(id, 0));
            let owner = pieces.into_iter().find_map(|piece| self.ir.as_str(piece));
            let longer = owner.map(|owner| camel_case(&format!("{owner} {word}")));
            return [word.clone(), format!("new{}", capitalise(&word))].into_iter().chain(longer).collect();
        }
        // The last word of `common.tplvalues.merge` says what is done, and not to what.
        let (mut words, topic) = (self.helper_words(id), self.topic(id));
        let Some(word) = words.pop() else { return Vec::new() };
        let object = topic.last().filter(|&last| !words.is_empty() && *last != word);
        object.map(|object| format!("{object}{}", capitalise(&word))).into_iter().chain([word]).collect()
    }

    /// Names for a term that is no condition: the field that it fills, or the value that it comes from.
    fn value_names(&self, id: Id) -> Vec<String> {
        let mut subject = self.subject(id);
        // What a switch only chooses is not itself `enabled`, or whatever else the switch is called.
        let has_fixed_arms = *self.ir.head(id) == Head::If && self.ir.has_constant_arms(id, 0);
        let is_chosen = !self.ir.kinds(id).may_be(Kinds::BOOL)
            && (subject.len() > 1 && subject.pop_if(|last| last == "enabled").is_some() || has_fixed_arms);
        // What is written around a value is not that value.
        let (prefix, suffix) = match self.ir.head(id) {
            _ if self.is_lines(id) => ("", "Lines"),
            _ if is_chosen => ("for", ""),
            _ if self.is_written_around(id) => ("with", ""),
            Head::Show(_) => ("", "Text"),
            _ => ("", ""),
        };
        let named =
            |path: String| if prefix.is_empty() { path } else { prefix.to_owned() + &capitalise(&path) };
        let field = self.key_of(id).map(|key| camel_case(key));
        let own = [field, self.only_key(id).map(|key| key + "Field"), self.plural(id)];
        own.into_iter().flatten().chain(endings(&subject).map(|path| named(path) + suffix)).collect()
    }

    /// What tells one state of `name` from the others: the switch that chose it, or the key that it got last.
    fn step_names(&self, name: &str, id: Id) -> Vec<String> {
        let term = if *self.ir.head(id) == Head::Opaque { self.ir.arg(id, 0) } else { id };
        let args = self.ir.args(term);
        let (link, path) = match self.ir.head(term) {
            Head::If => {
                let is_earlier = |arm: &Id| self.ir.names.get(arm).is_some_and(|own| camel_case(own) == name);
                (if args[1..].iter().any(is_earlier) { "After" } else { "By" }, self.topic(args[0]))
            }
            Head::Join(Monoid::Map) if let Some(key) = args.last().and_then(|&last| self.only_key(last)) => {
                ("With", vec![key])
            }
            _ => return Vec::new(),
        };
        let words = endings(&path).filter(|word| is_new_in(name, word));
        words.map(|word| format!("{name}{link}{}", capitalise(&word))).collect()
    }

    /// The names of last resort: `base` with each value that a term reads, and then with each word in it.
    pub(super) fn longer_names(&self, base: Option<&String>, id: Id) -> Vec<String> {
        let base = base.map_or("value", String::as_str);
        let parts =
            self.ir.reachable(&[id], |term| if term != id && self.is_given(term) { 0 } else { usize::MAX });
        let words = parts.into_iter().filter_map(|term| self.ir.as_str(term)).filter(|text| is_word(text));
        let words =
            words.take(MOST_QUALIFIERS).map(|word| format!("{base}For{}", capitalise(&camel_case(word))));
        self.path_name(id)
            .into_iter()
            .chain(self.qualified(base, "By", &self.reads(id)))
            .chain(words)
            .collect()
    }

    /// For a selection, the name of the nearest map above it that has one, with all the keys from there.
    fn path_name(&self, id: Id) -> Option<String> {
        let map = (*self.ir.head(id) == Head::Get).then(|| self.ir.peel(self.ir.arg(id, 0)))?;
        let key = camel_case(self.ir.as_str(self.ir.arg(id, 1))?);
        Some(self.name_of(map).or_else(|| self.path_name(map))? + &capitalise(&key))
    }

    /// Longer names, for when those are taken: `base` with each of some `reads`.
    pub(super) fn qualified(&self, base: &str, link: &str, reads: &[Id]) -> Vec<String> {
        let paths: Vec<Vec<String>> =
            reads.iter().take(MOST_QUALIFIERS).map(|&read| self.topic(read)).collect();
        let by_length =
            (1..=3).flat_map(|length| paths.iter().filter_map(move |path| endings(path).nth(length - 1)));
        by_length
            .filter(|word| is_new_in(base, word))
            .map(|word| format!("{base}{link}{}", capitalise(&word)))
            .collect()
    }

    /// `images` for a list of values that are each an `image`.
    fn plural(&self, list: Id) -> Option<String> {
        let key = |item: Id| {
            let value = (*self.ir.head(item) == Head::Item).then(|| self.ir.arg(item, 0))?;
            self.ir.values_path(value)?.pop()
        };
        let keys: Vec<_> = self.ir.pieces(Monoid::List, list).into_iter().map(key).collect::<Option<_>>()?;
        let [first, _, ..] = &keys[..] else { return None };
        keys.iter().all(|key| key == first).then(|| camel_case(first.trim_end_matches('s')) + "s")
    }

    /// Whether a term is a text in which the chart spells out a line break.
    fn is_lines(&self, id: Id) -> bool {
        let follow = |id: Id| match self.ir.head(id) {
            Head::If | Head::For(Monoid::Text) | Head::Join(Monoid::Text) => usize::MAX,
            _ => 0,
        };
        let has_break = |&piece: &Id| self.ir.as_str(piece).is_some_and(|text| text.contains('\n'));
        self.ir.kinds(id) == Kinds::STRING && self.ir.reachable(&[id], follow).iter().any(has_break)
    }

    /// Whether a term is a map, a list or some words that the chart spells out, in its first arm.
    fn is_written_around(&self, id: Id) -> bool {
        match self.ir.head(id) {
            Head::If => self.is_written_around(self.ir.arg(id, 1)),
            Head::Join(Monoid::Map | Monoid::List) => {
                self.ir.args(id).first().is_some_and(|&first| self.is_written_around(first))
            }
            Head::Join(Monoid::Text) => self
                .ir
                .args(id)
                .iter()
                .any(|&piece| self.ir.as_str(piece).is_some_and(|text| text.contains(' '))),
            head => matches!(head, Head::Entry | Head::Item),
        }
    }

    /// The only key of a map that is written out, in the first arm that has one.
    fn only_key(&self, id: Id) -> Option<String> {
        match self.ir.head(id) {
            Head::Entry => self.ir.as_str(self.ir.arg(id, 0)).map(|key| camel_case(key)),
            Head::If => self.only_key(self.ir.arg(id, 1)),
            _ => None,
        }
    }
}

/// The last key of a path, then its last two, then its last three, each as one word.
pub fn endings(path: &[String]) -> impl Iterator<Item = String> + Clone {
    (1..=path.len().min(3)).map(|length| camel_case(&path[path.len() - length..].join(".")))
}

/// Whether a text is short and plain enough to stand in a name.
fn is_word(text: &str) -> bool {
    text.len() < 20 && text.trim_start_matches('.').starts_with(char::is_alphabetic)
}

/// Whether a word would add something to a name.
fn is_new_in(name: &str, word: &str) -> bool {
    !name.to_lowercase().contains(&word.to_lowercase())
}

/// Two words as one name, unless one only repeats the other.
fn compound(first: &str, second: &str) -> Option<String> {
    (is_new_in(first, second) && is_new_in(second, first)).then(|| format!("{first}{}", capitalise(second)))
}
