//! The functions that print values into text.

use cuechart_data::Kinds;
use cuechart_term::Function;

use super::Lowerer;
use cuechart_term::{Head, Id, Input, Monoid, Quoting, Style};

impl Lowerer<'_> {
    /// `printf` as a join of text, if its format is a constant.
    pub(super) fn printf(&mut self, format: Id, values: &[Id]) -> Option<Id> {
        let Some(format) = self.ir.as_str(format).cloned() else {
            // People write `printf .x` for `print .x`, which it equals while the text has no `%`.
            let has_verb = |&term: &Id| self.ir.as_str(term).is_some_and(|text| text.contains('%'));
            if !values.is_empty() || self.ir.terms(&[format]).iter().any(has_verb) {
                return None;
            }
            self.ir.assumed.push((format, Quoting::Format));
            return Some(self.show(Style::Action, format));
        };
        let (verbs, rest) = verbs(&format)?;
        let mut pieces = Vec::new();
        let mut values = values.iter();
        for (before, verb) in verbs {
            pieces.push(self.ir.str(before));
            if verb == "%" {
                pieces.push(self.ir.str("%"));
                continue;
            }
            let value = *values.next()?;
            pieces.push(match verb {
                "s" => self.show(Style::String, value),
                "v" => self.show(Style::Value, value),
                "d" if self.ir.kinds(value).may_be(Kinds::INT) => self.show(Style::Value, value),
                "t" => {
                    let (is_bool, format) = (self.ir.is(Kinds::BOOL, value), self.ir.str("%t"));
                    let (word, complaint) =
                        (self.show(Style::Value, value), self.ir.call(Function::Printf, &[format, value]));
                    self.ir.choose(is_bool, word, complaint)
                }
                "T" => self.ir.call(Function::TypeOf, &[value]),
                "q" => {
                    let text = self.show(Style::Action, value);
                    self.ir.call(Function::Quote, &[text])
                }
                _ => {
                    let format = self.ir.str(&format!("%{verb}"));
                    self.ir.call(Function::Printf, &[format, value])
                }
            });
        }
        pieces.push(self.ir.str(rest));
        values.next().is_none().then(|| self.ir.text(&pieces))
    }

    /// Whether a `printf` has a verb for whole numbers, such as `%d`, on one of the values. Helm holds a number from a
    /// file as a float and prints a complaint for it, but takes one from `--set`. CUE has them alike.
    pub(super) fn needs_whole_value(&self, args: &[Id]) -> bool {
        let format = args.first().and_then(|&format| self.ir.as_str(format));
        let Some((verbs, _)) = format.and_then(|format| verbs(format)) else { return false };
        let verbs = verbs.iter().map(|&(_, verb)| verb).filter(|&verb| verb != "%");
        verbs
            .zip(&args[1..])
            .any(|(verb, &value)| verb.ends_with(['d', 'o', 'c']) && self.may_be_value(value))
    }

    fn may_be_value(&self, term: Id) -> bool {
        let args = self.ir.args(term);
        match self.ir.head(term) {
            Head::If => args[1..].iter().any(|&arm| self.may_be_value(arm)),
            Head::Get | Head::Sure | Head::Element | Head::Loop(_) => self.may_be_value(args[0]),
            head => *head == Head::Input(Input::Values),
        }
    }

    /// `print` puts a space between two values when neither is a string; `println` always does.
    pub(super) fn print(&mut self, values: &[Id], is_line: bool) -> Id {
        let space = self.ir.str(" ");
        let mut pieces = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            if position > 0 {
                let strings =
                    [self.ir.is(Kinds::STRING, values[position - 1]), self.ir.is(Kinds::STRING, value)];
                let either = self.ir.or(&strings);
                let is_spaced = if is_line { self.ir.bool(true) } else { self.ir.not(either) };
                pieces.push(self.ir.when(Monoid::Text, is_spaced, space));
            }
            pieces.push(self.show(Style::Value, value));
        }
        pieces.push(self.ir.str(if is_line { "\n" } else { "" }));
        self.ir.text(&pieces)
    }

    /// `cat`, `quote` and `squote`: the values that are not null, with spaces between.
    pub(super) fn words(&mut self, name: Function, values: &[Id]) -> Id {
        let (space, mark) = (self.ir.str(" "), self.ir.str("'"));
        let mut pieces = Vec::new();
        let mut is_started = self.ir.bool(false);
        for &value in values {
            let text = self.show(Style::Action, value);
            let word = match name {
                Function::Quote => self.ir.call(Function::Quote, &[text]),
                Function::Squote => self.ir.text(&[mark, text, mark]),
                _ => text,
            };
            let is_there = self.ir.is(Kinds::ANY - Kinds::NULL, value);
            let gap = self.ir.when(Monoid::Text, is_started, space);
            let word = self.ir.text(&[gap, word]);
            pieces.push(self.ir.when(Monoid::Text, is_there, word));
            is_started = self.ir.or(&[is_started, is_there]);
        }
        self.ir.text(&pieces)
    }
}

/// Each verb of a format, without its `%` and with the text before it, and the text after the last. There is no result
/// if a verb is cut off or picks its argument.
fn verbs(format: &str) -> Option<(Vec<(&str, &str)>, &str)> {
    let (mut found, mut rest) = (Vec::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        let verb;
        (verb, rest) = after.split_at(after.find(|c: char| c.is_ascii_alphabetic() || c == '%')? + 1);
        found.push((before, Some(verb).filter(|verb| !verb.contains(['[', '*']))?));
    }
    Some((found, rest))
}
