//! Changes to the values that a chart refuses, because it was seen to get them wrong.

use cuechart_data::{Node, Str, json, regex};
use cuechart_term::{Function, Head, Id, Ir, Monoid};

use super::Declared;
use crate::go::Go;

/// A message names this many changes. A search that was cut short may leave hundreds.
const MOST_NAMED: usize = 4;

/// The chart fails where all of these hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(pub Vec<Change>);

/// A value that is not at its default.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: Vec<Str>,
    /// The sorts of text of which it must hold one. With none, any change counts.
    pub oddities: Vec<&'static Oddity>,
}

/// A sort of text that YAML or a template might take for something else.
#[derive(Debug, PartialEq)]
pub struct Oddity {
    pub example: &'static str,
    /// Finds it in a value's JSON.
    pattern: &'static str,
    name: &'static str,
}

pub static ODDITIES: [Oddity; 6] = [
    Oddity {
        example: "yes",
        pattern: r#""(?i:y|yes|n|no|on|off|true|false)""#,
        name: "a word that YAML reads as a boolean",
    },
    Oddity { example: "007", pattern: r#""0[0-9]+""#, name: "digits that start with 0" },
    Oddity { example: "a: b", pattern: ": ", name: "a colon before a space" },
    Oddity { example: "two\nlines", pattern: r"\\n", name: "a line break" },
    Oddity { example: "{{ x }}", pattern: r"\{\{", name: "a template's braces" },
    Oddity {
        example: "1e3",
        pattern: r#""[0-9.]+[eE][-+]?[0-9]+""#,
        name: "a number with an exponent, as text",
    },
];

impl Refusal {
    /// Whether the chart would refuse a user's values.
    pub fn covers(&self, user: &Node, values: &Declared) -> bool {
        self.0.iter().all(|change| change.covers(user, values))
    }

    /// The check, as a list of at most one error.
    pub fn term(&self, terms: &mut Ir, values: &Declared) -> Id {
        let tests: Vec<Id> = self.0.iter().flat_map(|change| change.tests(terms, values)).collect();
        let (holds, error) = (terms.and(&tests), terms.fail(&format!("this chart cannot render {self}")));
        terms.when(Monoid::List, holds, error)
    }
}

impl Change {
    fn covers(&self, user: &Node, values: &Declared) -> bool {
        let default = values.at(&self.path).and_then(Declared::defaults).unwrap_or_default();
        let given =
            self.path.iter().try_fold(user, |map, key| map.get(key)).filter(|&given| *given != default);
        let has =
            |text: &str, oddity: &Oddity| regex::compile(oddity.pattern).is_ok_and(|own| own.is_match(text));
        given.map(|given| json::to_go_string(given)).is_some_and(|text| {
            self.oddities.is_empty() || self.oddities.iter().any(|oddity| has(&text, oddity))
        })
    }

    fn tests(&self, terms: &mut Ir, values: &Declared) -> Vec<Id> {
        let default: Node = values.at(&self.path).and_then(Declared::defaults).unwrap_or_default();
        let (given, default) = (terms.given(&self.path), terms.constant(&default));
        let is_default = terms.equal(given, default);
        let mut tests = vec![terms.not(is_default)];
        if !self.oddities.is_empty() {
            let patterns: Vec<&str> = self.oddities.iter().map(|oddity| oddity.pattern).collect();
            let text = terms.raw(Head::Call(Function::ToJson), &[given]);
            tests.push(terms.apply_with(Function::RegexMatch, &[&patterns.join("|")], &[text]));
        }
        tests
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = |change: &Change| {
            let names: Vec<&str> = change.oddities.iter().map(|oddity| oddity.name).collect();
            match change.path.join(".") {
                path if names.is_empty() => format!("a change to {path}"),
                path => format!("{} in {path}", names.join(" or ")),
            }
        };
        if self.0.is_empty() {
            return formatter.write_str("another release or cluster");
        }
        let (named, others) = self.0.split_at(self.0.len().min(MOST_NAMED));
        formatter.write_str(&named.iter().map(words).collect::<Vec<_>>().join(" together with "))?;
        if others.is_empty() { Ok(()) } else { write!(formatter, " and {} more", others.len()) }
    }
}
