//! A set of texts to hide, each in all the ways that it may be spelt.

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
pub struct Texts(Vec<(String, Reach)>);

/// Whether a text could not be an ordinary word or name.
pub fn is_unique(text: &str) -> bool {
    text.len() >= SHORTEST_UNIQUE
        && !text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-.".contains(&byte))
}

impl Texts {
    pub const fn new() -> Texts {
        Texts(Vec::new())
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
        for spelling in spellings.into_iter().chain(lines) {
            // The longest go first, since one secret may be part of another.
            let place = self.0.partition_point(|(known, _)| known.len() > spelling.len());
            let mut as_long = self.0[place..].iter().take_while(|(known, _)| known.len() == spelling.len());
            if !spelling.is_empty() && !as_long.any(|known| known.0 == spelling && known.1 == reach) {
                self.0.insert(place, (spelling.into(), reach));
            }
        }
    }

    /// Whether `text` is a part of one of them.
    pub fn hold(&self, text: &str) -> bool {
        self.0.iter().any(|(known, _)| known.contains(text))
    }

    /// Where they are in `text`.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.0.iter().filter(|(known, _)| text.contains(known.as_str())).flat_map(move |(known, reach)| {
            let places = text.match_indices(known.as_str()).map(|(at, _)| at..at + known.len());
            places.filter(move |place| {
                *reach == Reach::Anywhere
                    || !(text[..place.start].ends_with(char::is_alphanumeric)
                        || text[place.end..].starts_with(char::is_alphanumeric))
            })
        })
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
