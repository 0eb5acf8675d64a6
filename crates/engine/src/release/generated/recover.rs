//! Finding, in a field's old text, what stands where its new text has a generated value.

use std::ops::Range;

use cuechart_bundle::decoded;

/// Text shorter than this turns up by chance.
const SHORTEST_PART: usize = 4;

/// How many layers of base64 are looked through.
pub(crate) const MOST_LAYERS: usize = 3;

/// The old counterpart of a generated value.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Found {
    pub text: String,
    /// Whether it is all of its field, and so needed no guessing.
    pub is_whole: bool,
}

/// Whether `text` shows the generated `value`, perhaps in base64.
pub(super) fn shows(text: &str, value: &str) -> bool {
    counterpart(value, text, text).is_some()
}

/// What `old` has where `new` has the generated `value`.
pub(super) fn counterpart(value: &str, new: &str, old: &str) -> Option<Found> {
    search(value, new, old, MOST_LAYERS)
}

fn search(value: &str, new: &str, old: &str, layers: usize) -> Option<Found> {
    if value.starts_with("-----BEGIN ") {
        if let Some(text) = pem_counterpart(value, new, old) {
            return Some(Found { text, is_whole: true });
        }
    } else if is_form_of(value, new) {
        let text = if new.ends_with('\n') { old.trim_end_matches('\n') } else { old };
        return Some(Found { text: text.into(), is_whole: true });
    } else if let Some(at) =
        new.to_ascii_lowercase().find(&value.to_ascii_lowercase()).filter(|_| value.len() >= SHORTEST_PART)
    {
        return Some(Found {
            text: in_place_of(at..at + value.len(), new, old, false)?.into(),
            is_whole: false,
        });
    }
    base64_runs(new).filter(|_| layers > 0).find_map(|run| {
        let (inner, is_whole) = (decoded(&new[run.clone()])?, run.len() == new.len());
        // Finding the old run takes time, so first see whether the value is in the new one.
        search(value, &inner, &inner, layers - 1)?;
        let old = if is_whole { old } else { in_place_of(run, new, old, true)? };
        let found = search(value, &inner, &decoded(old)?, layers - 1)?;
        Some(Found { is_whole: is_whole && found.is_whole, ..found })
    })
}

/// Whether `text` is `value`, or comes from it by what would leave the old text as it is: a change of
/// case, cutting it short, or dropping its punctuation.
fn is_form_of(value: &str, text: &str) -> bool {
    let letters = |text: &str| text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let text = text.trim_end_matches('\n');
    let is_cut = || {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || value.contains(c));
        is_plain
            && text.len() < value.len()
            && letters(text).len() >= SHORTEST_PART
            && letters(value).contains(&letters(text))
    };
    !value.is_empty() && (text.eq_ignore_ascii_case(value) || is_cut())
}

/// The PEM blocks of a text, without their indentation.
fn pem_blocks(text: &str) -> Vec<String> {
    let block = |(start, _)| {
        let rest: &str = &text[start..];
        let end = rest.find("-----END ")? + "-----END ".len();
        let block = rest[..end + rest[end..].find("-----")? + "-----".len()].replace("\\n", "\n");
        Some(
            block
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .map(|line| format!("{line}\n"))
                .collect(),
        )
    };
    text.match_indices("-----BEGIN ").filter_map(block).collect()
}

/// The old block of the same sort and in the same position.
fn pem_counterpart(value: &str, new: &str, old: &str) -> Option<String> {
    let is_key = |block: &str| block.lines().next().is_some_and(|line| line.contains("KEY"));
    let [new, old] =
        [new, old].map(|text| pem_blocks(text).into_iter().filter(|block| is_key(block) == is_key(value)));
    new.zip(old).find(|(block, _)| block.trim() == value.trim()).map(|(_, old)| old)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// The run of base64 that starts at `start`, with its padding.
fn run_from(text: &[u8], start: usize) -> Range<usize> {
    let end = start + text[start..].iter().take_while(|&&byte| is_base64(byte)).count();
    start..end + text[end..].iter().take(2).take_while(|&&byte| byte == b'=').count()
}

pub(crate) fn base64_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let starts =
        (0..bytes.len()).filter(|&at| is_base64(bytes[at]) && (at == 0 || !is_base64(bytes[at - 1])));
    starts.map(|start| run_from(bytes, start)).filter(|run| run.len() % 4 == 0)
}

/// The one part of `old` whose surroundings are most like those of `place` in `new`. It has the same
/// length or, with `is_run`, is a run of base64.
fn in_place_of<'o>(place: Range<usize>, new: &str, old: &'o str, is_run: bool) -> Option<&'o str> {
    /// More of the surroundings than this settles nothing further.
    const FURTHEST: usize = 4096;
    fn likeness<'b>(own: impl Iterator<Item = &'b u8>, other: impl Iterator<Item = &'b u8>) -> usize {
        // The end of the text counts as one more byte.
        let pairs = own.map(Some).chain([None]).zip(other.map(Some).chain([None]));
        pairs.take(FURTHEST).take_while(|(a, b)| a == b).count()
    }
    let (before, after, bytes) =
        (&new.as_bytes()[..place.start], &new.as_bytes()[place.end..], old.as_bytes());
    let scored = (0..bytes.len()).filter_map(|start| {
        let left =
            Some(likeness(before.iter().rev(), bytes[..start].iter().rev())).filter(|&left| left > 0)?;
        let range = if is_run { run_from(bytes, start) } else { start..start + place.len() };
        let right =
            Some(likeness(after.iter(), bytes.get(range.end..)?.iter())).filter(|&right| right > 0)?;
        old.get(range)
            .filter(|text| !text.is_empty() && !text.contains('\n'))
            .map(|text| (left + right, text))
    });
    let scored: Vec<(usize, &str)> = scored.collect();
    let &(best, text) = scored.iter().max()?;
    scored.iter().all(|&(score, other)| score < best || other == text).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old(value: &str, new: &str, old: &str) -> Option<(String, bool)> {
        counterpart(value, new, old).map(|found| (found.text, found.is_whole))
    }

    #[test]
    fn finds_a_value_through_what_templates_do_to_it() {
        let found = |text: &str, is_whole| Some((text.to_owned(), is_whole));
        assert_eq!(old("NewPass1", "NewPass1", "typed by hand"), found("typed by hand", true));
        assert_eq!(old("NewPass1", "newpas", "oldpas"), found("oldpas", true));
        assert_eq!(old("ab12-cd34", "ab12cd34", "ef56ab78"), found("ef56ab78", true));
        assert_eq!(old("NewPass1", "TmV3UGFzczE=", "T2xkUGFzczE="), found("OldPass1", true));
        assert_eq!(
            old("NewPass1", "pg://bob:NewPass1@db2/x", "pg://al:OldPass1@db/x"),
            found("OldPass1", false)
        );
        assert_eq!(
            old("NewPass1", r#"{"auth":"dTpOZXdQYXNzMQ=="}"#, r#"{"auth":"dTpPbGRQYXNzMQ=="}"#),
            found("OldPass1", false)
        );
        assert_eq!(
            old("NewPass1", "b=NewPass1\na=12345678\n", "a=12345678\nb=OldPass1\n"),
            found("OldPass1", false)
        );
    }

    #[test]
    fn does_not_guess() {
        assert_eq!(old("NewPass1", "pg://bob:NewPass1@db", "pg://bob:short@db"), None);
        assert_eq!(old("NewPass1", "c=NewPass1;", "a=OldPass1; b=OldPass2; "), None);
        assert_eq!(old("NewPass1", "5f4dcc3b5aa765d6", "e10adc3949ba59ab"), None);
    }

    #[test]
    fn finds_an_indented_block_by_its_position() {
        let block =
            |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n");
        let file = |leaf, authority| {
            let blocks =
                block("CERTIFICATE", leaf) + &block("PRIVATE KEY", "key") + &block("CERTIFICATE", authority);
            format!("chain: |\n  {}", blocks.replace('\n', "\n  "))
        };
        let found = old(&block("CERTIFICATE", "ca2"), &file("leaf2", "ca2"), &file("leaf1", "ca1"));
        assert_eq!(found, Some((block("CERTIFICATE", "ca1"), true)));
    }
}
