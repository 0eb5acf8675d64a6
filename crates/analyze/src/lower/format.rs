//! The functions that print values into text.

use cuechart_data::Kinds;
use cuechart_term::Function;

use super::Lowerer;
use cuechart_term::{Id, Monoid, Quoting, Style};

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
        let mut pieces = Vec::new();
        let mut values = values.iter();
        let mut rest = format.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            pieces.push(self.ir.str(before));
            let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%')? + 1;
            let (verb, after) = after.split_at(end);
            rest = after;
            if verb == "%" {
                pieces.push(self.ir.str("%"));
                continue;
            }
            if verb.contains(['[', '*']) {
                return None;
            }
            let value = *values.next()?;
            pieces.push(match verb {
                "s" => self.show(Style::String, value),
                "v" | "d" | "t" | "g" => self.show(Style::Value, value),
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
