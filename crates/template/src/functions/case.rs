//! Sprig's changes of case.

use crate::{Function, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("upper", "s", |_, a| Ok(a[0].text().chars().map(upper).collect::<String>().into())),
    function("lower", "s", |_, a| Ok(a[0].text().chars().map(lower).collect::<String>().into())),
    function("title", "s", |_, a| {
        let separates =
            |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
        Ok(with_previous(a[0].text())
            .map(|(before, c)| if separates(before) { upper(c) } else { c })
            .collect::<String>()
            .into())
    }),
    function("untitle", "s", |_, a| {
        let untitled =
            with_previous(a[0].text()).map(|(before, c)| if before.is_whitespace() { lower(c) } else { c });
        Ok(untitled.collect::<String>().into())
    }),
    function("swapcase", "s", |_, a| {
        Ok(a[0]
            .text()
            .chars()
            .map(|c| if c.is_uppercase() { lower(c) } else { upper(c) })
            .collect::<String>()
            .into())
    }),
    function("initials", "s", |_, a| {
        Ok(a[0].text().split_whitespace().filter_map(|word| word.chars().next()).collect::<String>().into())
    }),
    function("camelcase", "s", |_, a| Ok(pascal_case(a[0].text()).into())),
    function("snakecase", "s", |_, a| Ok(separated(a[0].text(), '_').into())),
    function("kebabcase", "s", |_, a| Ok(separated(a[0].text(), '-').into())),
];

/// Go maps one character to one, so `ß` stays.
fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(c) } else { c }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn with_previous(text: &str) -> impl Iterator<Item = (char, char)> {
    std::iter::once(' ').chain(text.chars()).zip(text.chars())
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops the connector before each word and capitalises it. A run of capitals that starts a word
/// is lowered after its first letter; later capitals stay.
fn pascal_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - words.len()].to_owned();
    // Sprig repeats the last character of text that has no word.
    out.extend(text.chars().last().filter(|_| words.is_empty()));
    let mut in_leading_capitals = false;
    for (at, (before, c)) in with_previous(words).enumerate() {
        if is_connector(before) && !is_connector(c) {
            if at > 0 {
                out.pop();
            }
            in_leading_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_leading_capitals &= c.is_uppercase();
            out.push(if in_leading_capitals { lower(c) } else { c });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Capitalised,
    Letters,
    Digits,
    Other,
}

fn class(c: char) -> Class {
    match c {
        _ if is_connector(c) => Class::Connector,
        _ if c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Class::Punctuation,
        _ if c.is_uppercase() => Class::Capitalised,
        _ if c.is_alphabetic() && !('\u{3400}'..='\u{9fcc}').contains(&c) => Class::Letters,
        _ if c.is_numeric() => Class::Digits,
        _ => Class::Other,
    }
}

/// Runs of one class, where the last of several capitals goes with the letters after it.
fn words(text: &str) -> Vec<(Class, String)> {
    let chars: Vec<char> = text.chars().collect();
    let mut words: Vec<(Class, String)> = Vec::new();
    for (at, &c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| class(chars[at]));
        let letters_follow = chars.get(at + 1).is_some_and(|&next| class(next) == Class::Letters);
        let continues = match class(c) {
            Class::Capitalised => before == Some(Class::Capitalised) && !letters_follow,
            Class::Letters => matches!(before, Some(Class::Capitalised | Class::Letters)),
            Class::Connector if c != ' ' && words.last().is_some_and(|word| word.0 == Class::Punctuation) => {
                true
            }
            other => words.last().is_some_and(|word| word.0 == other),
        };
        match words.last_mut() {
            Some((_, word)) if continues => word.push(c),
            _ => words.push((class(c), c.to_string())),
        }
    }
    words
}

/// Lower-case words joined by `connector`. Digits end the word before them (`http2_server`), unless
/// small letters follow, with which they form a word (`http_2xx`).
fn separated(text: &str, connector: char) -> String {
    let words = words(text);
    let is_gap = |class| matches!(class, Class::Connector | Class::Punctuation);
    let mut out = String::new();
    let mut in_number = false;
    for (at, (class, word)) in words.iter().enumerate() {
        let continues_number = in_number && matches!(class, Class::Letters | Class::Digits);
        let follows_word = at > 0 && !is_gap(words[at - 1].0);
        let letters_follow = words.get(at + 1).is_some_and(|next| next.0 == Class::Letters);
        let ends_word = *class == Class::Digits && !letters_follow;
        if follows_word && !is_gap(*class) && !continues_number && !ends_word {
            out.push(connector);
        }
        in_number = continues_number || *class == Class::Digits;
        out.extend(word.chars().map(|c| if *class == Class::Connector { connector } else { lower(c) }));
    }
    out
}
