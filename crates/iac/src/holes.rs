//! Values that are not known, or that must not be written.
//!
//! A hole travels as a plain word inside text. So it passes unharmed through templates, YAML and
//! Helm's `--set`, and each writer turns it into its own language's reference at the end.

use cuechart_data::{Diagnostic, Map, Node, Path, Value};

const VALUE_MARK: &str = "cuechartvalue";
/// Marks a hole that is wanted as text, whatever its kind.
const TEXT_MARK: &str = "cuecharttext";
const END_MARK: char = 'x';

/// What may fill a hole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Anything.
    #[default]
    Any,
    /// A string.
    Text,
    /// A number.
    Number,
    /// A boolean.
    Bool,
    /// A string, an integer or a boolean, as `--set` gives.
    Scalar,
    /// A whole layer of values.
    Values,
}

/// One value to be given later.
#[derive(Clone, Debug, Default)]
pub struct Hole {
    /// What to call it; if empty, it is named after the place where it is first used.
    pub name: String,
    /// Whether it must never be written or shown.
    pub is_secret: bool,
    /// What may fill it.
    pub kind: Kind,
    /// What it stands for.
    pub note: String,
    /// Why it could not be evaluated, if that was not to be expected.
    pub cause: Option<Diagnostic>,
    /// Where a stack gets it, if it is a secret.
    pub origin: Origin,
}

/// Where a stack gets a secret.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// From the variable of its own name.
    #[default]
    OwnVariable,
    /// From this variable.
    Variable(String),
    /// From this plain file.
    File(String),
    /// From this file, which SOPS has encrypted.
    Sops(String),
    /// It is a part of another hole.
    Part(usize, Path),
    /// It is the base64 of a text with other holes.
    Encoded(String),
}

/// The holes of a plan, by number.
#[derive(Clone, Debug, Default)]
pub struct Holes(pub Vec<Hole>);

/// A part of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Hole(usize),
}

impl Holes {
    /// Adds a hole, and gives the word that stands for it.
    pub fn add(&mut self, hole: Hole) -> String {
        self.0.push(hole);
        word(self.0.len() - 1)
    }

    /// Whether all of `text` is one hole that is no secret.
    pub fn is_input(&self, text: &str) -> bool {
        self.whole(text).is_some_and(|number| !self.0[number].is_secret)
    }

    /// The text, cut at its holes.
    pub(crate) fn pieces<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (start, _) in text.match_indices("cuechart") {
            let rest = &text[start..];
            let digits = rest
                .strip_prefix(VALUE_MARK)
                .or(rest.strip_prefix(TEXT_MARK))
                .and_then(|rest| rest.split_once(END_MARK));
            let number = digits.and_then(|(digits, after)| Some((digits.parse::<usize>().ok()?, after)));
            if let Some((number, after)) = number.filter(|(number, _)| *number < self.0.len()) {
                pieces.extend([Piece::Text(&text[done..start]), Piece::Hole(number)]);
                done = text.len() - after.len();
            }
        }
        pieces.push(Piece::Text(&text[done..]));
        pieces.retain(|piece| *piece != Piece::Text(""));
        pieces
    }

    /// The text in another language: `plain` spells what is known, and `hole` a hole's number.
    pub(crate) fn spell(
        &self,
        text: &str,
        plain: impl Fn(&str) -> String,
        hole: impl Fn(usize) -> String,
    ) -> String {
        let spelt = |piece| match piece {
            Piece::Text(text) => plain(text),
            Piece::Hole(number) => hole(number),
        };
        self.pieces(text).into_iter().map(spelt).collect()
    }

    /// The numbers of the holes in a text.
    pub(crate) fn within(&self, text: &str) -> Vec<usize> {
        self.pieces(text)
            .into_iter()
            .filter_map(|piece| if let Piece::Hole(number) = piece { Some(number) } else { None })
            .collect()
    }

    /// The same, with those that are made from others replaced by those.
    pub(crate) fn roots_within(&self, text: &str) -> Vec<usize> {
        let roots = |number: usize| match &self.0[number].origin {
            Origin::Part(whole, _) => vec![*whole],
            Origin::Encoded(text) => self.roots_within(text),
            _ => vec![number],
        };
        self.within(text).into_iter().flat_map(roots).collect()
    }

    /// The hole that is all of `text`, and so need not be text at all.
    pub(crate) fn whole(&self, text: &str) -> Option<usize> {
        match self.pieces(text)[..] {
            [Piece::Hole(number)] if text.starts_with(VALUE_MARK) || self.0[number].kind == Kind::Text => {
                Some(number)
            }
            _ => None,
        }
    }
}

pub(crate) fn word(number: usize) -> String {
    format!("{VALUE_MARK}{number}{END_MARK}")
}

/// The same text, with each hole in it wanted as text.
pub(crate) fn as_text(text: &str) -> String {
    text.replace(VALUE_MARK, TEXT_MARK)
}

/// Takes those values out of `values` that have a text which `is_secret`, as a layer to go over the rest. A list
/// goes whole.
pub(crate) fn take_secrets(values: &mut Node, is_secret: &dyn Fn(&str) -> bool) -> Map {
    let mut taken = Map::new();
    let Some(map) = values.as_map_mut() else { return taken };
    map.retain(|key, inner| {
        let mut has_secret = is_secret(key);
        if inner.as_map().is_some() && !has_secret {
            let own = take_secrets(inner, is_secret);
            return own.is_empty() || (taken.insert(key, own).is_none() && *inner != Map::new().into());
        }
        map_texts(inner, &mut |text| {
            has_secret |= is_secret(text);
            String::new()
        });
        !has_secret || taken.insert(key, inner.clone()).is_some()
    });
    taken
}

/// The data with `change` applied to each key and each string.
pub(crate) fn map_texts(node: &Node, change: &mut dyn FnMut(&str) -> String) -> Node {
    match &node.value {
        Value::String(text) => change(text).into(),
        Value::List(items) => items.iter().map(|item| map_texts(item, change)).collect::<Vec<_>>().into(),
        Value::Map(map) => {
            map.iter().map(|(key, item)| (change(key), map_texts(item, change))).collect::<Map>().into()
        }
        _ => node.clone(),
    }
}
