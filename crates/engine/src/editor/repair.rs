//! Text that is being typed is seldom valid YAML, yet most of it still means what it did.

use cuechart_data::{Diagnostic, SourceMap, yaml};

/// After this many broken lines the rest is left as it is.
const MOST_LINES: usize = 8;

/// How far above an error its cause is looked for.
const LOOK_BACK: usize = 3;

/// The text with its broken lines blanked, so that all else keeps its offset, and the error of each such line.
pub fn repaired(text: &str) -> (String, Vec<Diagnostic>) {
    let (mut text, mut errors) = (text.to_owned(), Vec::new());
    while let Some((offset, error)) = first_error(&text).filter(|_| errors.len() < MOST_LINES) {
        errors.push(error);
        // The parser may notice a missing colon or quote only on a later line.
        let mut start = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            start += line.len();
            (start - line.len(), line.trim_end())
        });
        let lines: Vec<_> = lines.filter(|(start, line)| *start <= offset && !line.is_empty()).collect();
        let blanked = |&(start, line): &(usize, &str)| {
            [&text[..start], &" ".repeat(line.len()), &text[start + line.len()..]].concat()
        };
        let progress = |trial: &String| first_error(trial).map_or(usize::MAX, |(offset, _)| offset);
        // Of equally good lines, one without a key is the likelier to be unfinished.
        let trials = lines[lines.len().saturating_sub(LOOK_BACK)..]
            .iter()
            .map(|line| (blanked(line), !line.1.contains(':')));
        match trials
            .max_by_key(|(trial, lacks_key)| (progress(trial), *lacks_key))
            .filter(|(trial, _)| progress(trial) > offset)
        {
            Some((trial, _)) => text = trial,
            None => break,
        }
    }
    (text, errors)
}

fn first_error(text: &str) -> Option<(usize, Diagnostic)> {
    let error = yaml::parse_all(&SourceMap::new().add("", text)).err()?;
    Some((error.labels.first().map_or(0, |label| label.span.start as usize), error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_unfinished_line_is_blanked() {
        for (text, line) in [
            ("a: 1\nrepl\nb: 2\n", "repl"),
            ("a:\n  ta\n  b: 2\nc: 3\n", "  ta"),
            ("a: 1\nb: \"é\nc: 3\n", "b: \"é"),
            ("a: [1,\nb: 2\n", "a: [1,"),
        ] {
            let (found, errors) = repaired(text);
            assert_eq!((found, errors.len()), (text.replace(line, &" ".repeat(line.len())), 1));
        }
    }
}
