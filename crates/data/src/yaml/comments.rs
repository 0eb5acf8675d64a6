//! The comments of a YAML file, for documentation that must outlive it.

use super::Reader;
use crate::{SourceFile, Span};

/// Finds the comments that belong to a key.
pub struct Comments<'a> {
    text: &'a str,
    /// The offset of each comment's `#`, in order.
    starts: Vec<usize>,
}

impl<'a> Comments<'a> {
    /// The comments of `file`, up to its first syntax error.
    pub fn of(file: &'a SourceFile) -> Comments<'a> {
        Comments { text: &file.text, starts: Reader::comments(file) }
    }

    /// The lines between the line of `key` and the content before it: a comment's text after its
    /// `#`, or `None` for a blank line.
    pub fn above(&self, key: Span) -> Vec<Option<&'a str>> {
        let mut lines = Vec::new();
        let mut end = self.line_start(key.start as usize);
        while end > 0 {
            let start = self.line_start(end - 1);
            let line = self.text[start..end].trim_start_matches([' ', '\t']);
            if line.trim().is_empty() {
                lines.push(None);
            } else if self.starts.binary_search(&(end - line.len())).is_ok() {
                lines.push(Some(line[1..].trim_end()));
            } else {
                break;
            }
            end = start;
        }
        lines.reverse();
        lines
    }

    /// The comment at the end of the line of `key`.
    pub fn beside(&self, key: Span) -> Option<&'a str> {
        let from = key.end as usize;
        let start = *self.starts.get(self.starts.partition_point(|&start| start < from))?;
        if self.text.get(from..start)?.contains('\n') {
            return None;
        }
        self.text[start + 1..].lines().next().map(str::trim_end)
    }

    fn line_start(&self, offset: usize) -> usize {
        let before = self.text.as_bytes().get(..offset).unwrap_or_default();
        before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
    }
}
