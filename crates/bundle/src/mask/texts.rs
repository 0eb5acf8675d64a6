//! A set of texts to hide, each in all the ways that it may be spelt.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cuechart_data::json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::HIDDEN;

/// A text of this length does not turn up by chance, unless it is a plain word.
const SHORTEST_UNIQUE: usize = 8;

/// What `urlquery` escapes.
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Where a text counts as a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Also as a part of a longer word.
    Anywhere,
    /// Only where no letter or digit touches it.
    Word,
}

#[derive(Clone, Debug, Default)]
pub struct Texts {
    known: BTreeMap<Vec<u8>, Reach>,
    /// Finds the starts of all of them in one pass. It is built for the first search after a change.
    starts: OnceLock<Option<AhoCorasick>>,
}

/// How much of each text the automaton holds, which takes dozens of bytes for each.
const START_BYTES: usize = 32;

/// Whether a text could not be an ordinary word or name.
pub fn is_unique(text: &str) -> bool {
    text.len() >= SHORTEST_UNIQUE
        && !text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-.".contains(&byte))
}

impl Texts {
    pub const fn new() -> Texts {
        Texts { known: BTreeMap::new(), starts: OnceLock::new() }
    }

    pub fn add(&mut self, text: &str, reach: Reach) {
        let quoted = json::to_string(&text.into());
        let escaped = utf8_percent_encode(text, IN_QUERY).to_string();
        let spellings = [
            text,
            text.trim(),
            &quoted[1..quoted.len() - 1],
            &text.replace('\'', "''"),
            &BASE64_STANDARD.encode(text),
            &escaped,
            &escaped.replace("%20", "+"),
            &percent_decode_str(text).decode_utf8_lossy(),
        ];
        // A key or a certificate is indented on its way into an object, so its lines are hidden one by one.
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= 16 && !line.contains(' '));
        for spelling in spellings.into_iter().chain(lines).filter(|spelling| !spelling.is_empty()) {
            let known = self.known.entry(spelling.into()).or_insert(reach);
            if reach == Reach::Anywhere {
                *known = reach;
            }
        }
        self.starts.take();
    }

    /// Whether `text` is a part of one of them.
    pub fn hold(&self, text: &str) -> bool {
        let finder = memchr::memmem::Finder::new(text);
        self.known.keys().any(|known| finder.find(known).is_some())
    }

    /// Where they are in `text`.
    pub fn find(&self, text: &str) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let starts = self.starts.get_or_init(|| {
            let starts =
                BTreeSet::from_iter(self.known.keys().map(|known| &known[..known.len().min(START_BYTES)]));
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(starts).ok()
        });
        // Without an automaton nothing is known to be harmless.
        let mut places = Vec::from_iter(starts.is_none().then_some(0..text.len()));
        for found in starts.iter().flat_map(|starts| starts.find_overlapping_iter(text)) {
            let (start, rest) = (&text.as_bytes()[found.range()], &text.as_bytes()[found.start()..]);
            let from_start = self.known.range::<[u8], _>((Bound::Included(start), Bound::Included(rest)));
            // A start that is shorter than the most is a whole text.
            let count = if start.len() < START_BYTES { 1 } else { usize::MAX };
            for (known, reach) in from_start.take(count).filter(|(known, _)| rest.starts_with(known)) {
                let place = found.start()..found.start() + known.len();
                let is_touched = text[..place.start].ends_with(char::is_alphanumeric)
                    || text[place.end..].starts_with(char::is_alphanumeric);
                places.extend((*reach == Reach::Anywhere || !is_touched).then_some(place));
            }
        }
        places.into_iter()
    }
}

/// The text with each of `places` hidden. They may overlap.
pub fn without(text: &str, places: impl Iterator<Item = std::ops::Range<usize>>) -> String {
    let shown_before = |place: &std::ops::Range<usize>| {
        // A secret such as `hidden` must not eat into what an earlier pass wrote.
        !text.match_indices(HIDDEN).any(|(at, _)| at <= place.start && place.end <= at + HIDDEN.len())
    };
    let mut places: Vec<_> = places.filter(shown_before).collect();
    places.sort_by_key(|place| place.start);
    let (mut result, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            result.extend([&text[done..place.start], HIDDEN]);
        }
        done = done.max(place.end);
    }
    result + &text[done..]
}
