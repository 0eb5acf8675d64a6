//! Finds a call's arguments again in texts that have taken them in.
//!
//! Lowering joins neighbouring fixed texts, so `printf "no %s here" .key` with the key `"tls"` is just `"no tls here"`.

use cuechart_term::{Id, Ir, Monoid};

use super::Tuple;
use super::align::{SHORT_TEXT, flat};
use super::common::{Common, Found, Misfit};
use super::tuples::{all_equal, present};

/// Makes one piece again of each run of `pieces` that spells out `text`, whose fixed end has joined what follows it.
fn restore(ir: &mut Ir, pieces: &mut Vec<Id>, text: Id) {
    let own = ir.pieces(Monoid::Text, text);
    let Some((&last, start)) = own.split_last().filter(|(_, start)| !start.is_empty()) else { return };
    let Some(end) = ir.as_str(last).cloned() else { return };
    let mut at = 0;
    while let Some(run) = pieces.get(at..at + own.len()) {
        let rest = ir.as_str(run[start.len()]).and_then(|found| found.strip_prefix(end.as_str()));
        if let Some(rest) = rest.filter(|_| run.starts_with(start)).map(str::to_owned) {
            let rest = (!rest.is_empty()).then(|| ir.str(&rest));
            pieces.splice(at..at + own.len(), [text].into_iter().chain(rest));
        }
        at += 1;
    }
}

/// A text as its words and what stands between them.
fn words(text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    text.split_inclusive(|c| !is_in_word(c))
        .flat_map(|word| <[&str; 2]>::from(word.split_at(word.trim_end_matches(|c| !is_in_word(c)).len())))
        .filter(|word| !word.is_empty())
        .collect()
}

impl Common<'_, '_> {
    /// The pieces of a call's text, in which each text that the call was given is one.
    pub(super) fn with_given_texts(&mut self, text: Id, call: usize) -> Vec<Id> {
        let mut pieces = self.sharer.ir.pieces(Monoid::Text, text);
        let given = self.parameters.iter().filter(|own| own.is_named).filter_map(|own| own.arguments[call]);
        given.for_each(|given| restore(self.sharer.ir, &mut pieces, given));
        pieces
    }

    /// Whether some call's text holds one that it was given.
    pub(super) fn has_given_text(&mut self, tuple: &[Option<Id>]) -> bool {
        let mut texts = tuple.iter().enumerate().filter_map(|(call, text)| Some((call, (*text)?)));
        texts.any(|(call, text)| {
            self.with_given_texts(text, call) != self.sharer.ir.pieces(Monoid::Text, text)
        })
    }

    /// Fixed texts that are the same around a constant that each call was given.
    pub(super) fn around_argument(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let ir = &mut *self.sharer.ir;
        for parameter in &self.parameters {
            let cut = |(text, given): (&Option<Id>, &Option<Id>)| {
                let Some(text) = *text else { return Some((None, None)) };
                let given = ir.as_str((*given)?).filter(|given| !given.is_empty())?.clone();
                let whole = ir.as_str(text)?.clone();
                let (before, after) = whole.split_once(given.as_str())?;
                Some((Some(ir.str(before)), Some(ir.str(after))))
            };
            let cuts: Option<(Tuple, Tuple)> = tuple.iter().zip(&parameter.arguments).map(cut).collect();
            if let Some((before, after)) = cuts.filter(|(before, _)| all_equal(before)) {
                let given = parameter.term;
                let pieces = [self.term(&before, hint)?, given, self.term(&after, hint)?];
                return Ok(flat(self.sharer.ir, Monoid::Text, &pieces));
            }
        }
        Err(Misfit)
    }

    /// Sentences that are the same but for some words in them, which the helper has worked out from constants.
    pub(super) fn around_words(&mut self, tuple: &[Option<Id>], hint: &str) -> Found {
        let ir = &mut *self.sharer.ir;
        let texts: Vec<_> = present(tuple).filter_map(|term| ir.as_str(term).cloned()).collect();
        let all: Vec<Vec<&str>> = texts.iter().map(|text| words(text)).collect();
        let (first, shortest) = (all.first().ok_or(Misfit)?, all.iter().map(Vec::len).min().unwrap_or(0));
        let before = (0..shortest).take_while(|&at| all.iter().all(|own| own[at] == first[at])).count();
        let is_shared =
            |&back: &usize| all.iter().all(|own| own[own.len() - back] == first[first.len() - back]);
        let after = (1..=shortest - before).take_while(is_shared).count();
        let (start, end) = (first[..before].concat(), first[first.len() - after..].concat());
        if start.len() + end.len() < SHORT_TEXT || !first.contains(&" ") {
            return Err(Misfit);
        }
        let mut middles = all.iter().map(|own| ir.str(&own[before..own.len() - after].concat()));
        let middles: Tuple = tuple.iter().map(|term| term.and_then(|_| middles.next())).collect();
        let (start, end) = (ir.str(&start), ir.str(&end));
        let pieces = [start, self.term(&middles, hint)?, end];
        Ok(flat(self.sharer.ir, Monoid::Text, &pieces))
    }
}
