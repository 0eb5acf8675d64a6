//! Where in a document the cursor is, told from indentation alone, so that the text need not be valid.

use std::ops::Range;

use cuechart_data::{Step, Str};

#[derive(Debug, PartialEq)]
pub struct Cursor {
    /// The path to the map that the line is in. Every position in a list is 0.
    pub parents: Vec<Step>,
    /// The line's key, if its colon is written.
    pub key: Option<Str>,
    pub is_in_value: bool,
    /// The key or the value that is being written.
    pub word: Range<usize>,
    /// The offset at which the document starts.
    pub document: usize,
}

struct Line<'t> {
    /// The columns of the dashes that it starts with.
    dashes: Vec<usize>,
    /// The column of what follows them.
    column: usize,
    /// The key as it is written.
    key: Option<&'t str>,
}

impl<'t> Line<'t> {
    fn read(text: &'t str) -> Line<'t> {
        let (mut dashes, mut rest) = (Vec::new(), text.trim_start_matches(' '));
        while let Some(after) = rest.strip_prefix("- ").or(Some("").filter(|_| rest == "-")) {
            dashes.push(text.len() - rest.len());
            rest = after.trim_start_matches(' ');
        }
        let key = rest.split_once(": ").map(|(key, _)| key).or(rest.strip_suffix(':'));
        Line { dashes, column: text.len() - rest.len(), key }
    }

    fn key(&self) -> Option<Str> {
        self.key.map(|key| key.trim_end().trim_matches(['"', '\'']).into())
    }
}

impl Cursor {
    /// `None` in a comment.
    pub fn at(text: &str, offset: usize) -> Option<Cursor> {
        let start = text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
        let written = text[start..].lines().next().unwrap_or("");
        let before = &text[start..offset];
        if before.trim_start().starts_with('#') || before.contains(" #") {
            return None;
        }
        let written = written.split(" #").next().unwrap_or(written);
        let line = Line::read(if written.trim().is_empty() { before } else { written });
        let key_end = start + line.column + line.key.map_or(0, str::len);
        let is_in_value = line.key.is_some() && offset > key_end;
        let end = offset.max(start + written.trim_end().len());
        let word = match line.key {
            Some(_) if is_in_value => offset - text[key_end + 1..offset].trim_start().len()..end,
            Some(_) => start + line.column..key_end,
            None => offset.min(start + line.column)..end,
        };

        let document = text[..start].rfind("\n---").map_or(0, |at| at + 1);
        let mut parents = vec![Step::Index(0); line.dashes.len()];
        let (mut column, mut is_item) =
            (line.dashes.first().copied().unwrap_or(line.column), !line.dashes.is_empty());
        let has_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        for above in text[document..start].lines().rev().filter(has_content).map(Line::read) {
            // A list may stand in the column of its key.
            if let Some(key) =
                above.key().filter(|_| above.column < column || is_item && above.column == column)
            {
                parents.push(Step::Key(key));
                (column, is_item) = (above.column, false);
            }
            for &dash in above.dashes.iter().rev() {
                if dash < column {
                    parents.push(Step::Index(0));
                    (column, is_item) = (dash, true);
                }
            }
        }
        parents.reverse();
        Some(Cursor { parents, key: line.key(), is_in_value, word, document })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_and_the_word_follow_from_the_lines() {
        for (marked, path, word, is_in_value) in [
            ("a:\n  b: 1\n  |\nc: 2", "a", "", false),
            ("a:\n  # note\n  re|pl\n", "a", "repl", false),
            ("a:\n- x: 1\n- y: 2\n  z|z: 3", "a[0]", "zz", false),
            ("a:\r\n  - b:\r\n      c: Al|w # x\r\n", "a[0].b", "Alw", true),
            ("x: 1\n---\n\"a\":\n  - |", "a[0]", "", false),
            ("a: |", "", "", true),
        ] {
            let text = marked.replace('|', "");
            let cursor = Cursor::at(&text, marked.find('|').unwrap()).unwrap();
            assert_eq!(
                (
                    cuechart_data::Path(cursor.parents).to_string().as_str(),
                    &text[cursor.word],
                    cursor.is_in_value
                ),
                (path, word, is_in_value)
            );
        }
        assert_eq!(Cursor::at("a: 1 # b", 8), None);
    }
}
