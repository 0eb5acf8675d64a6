//! From YAML text to values, in one pass.
//!
//! The syntax is that of Helm's parser, which follows no version of the standard: a comment may touch a
//! quote, `*name:` is a key, and what is in brackets or quotes needs no indentation. Whatever that
//! parser takes gets the same value here. A few harmless forms that it refuses are taken too.

mod block;
mod cursor;
mod flow;
mod nodes;
mod scalars;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::{NESTING, check_entries};
use crate::{Diagnostic, Entry, Node, SourceFile, Span, Str};
use block::Slot;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The first document of a file; null if there is none.
pub fn parse(file: &SourceFile) -> Result<Node> {
    Ok(Reader::new(file).next_document()?.unwrap_or_default())
}

/// Every document of a file.
pub fn parse_all(file: &SourceFile) -> Result<Vec<Node>> {
    let mut reader = Reader::new(file);
    std::iter::from_fn(|| reader.next_document().transpose()).collect()
}

/// The first document of text that is no file. Values get no origin, and errors name the line.
pub fn parse_text(text: &str) -> Result<Node> {
    Ok(Reader::of_part(text, Span::NONE).next_document()?.unwrap_or_default())
}

/// The documents of a file of values. Helm cuts such a file at its `---` lines and copies each part line
/// by line, so a part may start with a byte order mark, and always ends with a line break.
pub fn parse_values(file: &SourceFile, remarks: &mut Vec<Remark>) -> Result<Vec<Node>> {
    check_entries([file.text.as_str()]).map_err(|error| error.at(Span::new(file.id, 0, 0)))?;
    let read = |part: std::ops::Range<usize>| {
        let mut reader = Reader::of_part(&file.text[part.clone()], Span::new(file.id, part.start, part.end));
        reader.is_copied_by_lines = true;
        let document = reader.next_document()?.unwrap_or_default();
        remarks.append(&mut reader.remarks);
        remarks.extend(reader.unread().map(Remark::Unread));
        Ok(document)
    };
    parts(&file.text).into_iter().map(read).collect()
}

/// Where the documents of a file of values are.
fn parts(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1) {
        let line = text[end..].split_inclusive('\n').next().unwrap_or_default();
        let is_alone = matches!(line[3..].trim_start().chars().next(), None | Some('#'));
        let follows_directive =
            text[start..end].lines().next_back().is_some_and(|last| last.starts_with('%'));
        if end > start && !follows_directive && (is_alone || line[3..].starts_with([' ', '\t'])) {
            parts.push(start..end);
            start = if is_alone { end + line.len() } else { end };
        }
    }
    parts.push(start..text.len());
    parts
}

/// Something legal that the values no longer show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// A key was written twice in one map; the second won.
    RepeatedKey {
        /// The key.
        key: Str,
        /// Where it was written first.
        first: Span,
        /// Where it was written again.
        second: Span,
    },
    /// The value at this span has an anchor that an alias uses.
    Aliased(Span),
    /// The document had ended before this line, so nothing was read from here to the next `---`.
    Unread(Span),
}

/// Reads documents one by one.
#[derive(Default)]
pub struct Reader<'a> {
    text: &'a str,
    origin: Span,
    at: usize,
    line_start: usize,
    /// The number of spaces that the current line starts with.
    indent: usize,
    /// Whether the text has line breaks other than `\n`, which are slower to find.
    has_other_breaks: bool,
    /// See [`parse_values`].
    is_copied_by_lines: bool,
    /// See [`Reader::with_two_booleans`].
    has_two_booleans: bool,
    has_begun: bool,
    depth: usize,
    most_depth: usize,
    /// What `%TAG` has declared: each handle with its prefix.
    tag_prefixes: FxHashMap<&'a str, &'a str>,
    anchors: FxHashMap<&'a str, nodes::Anchor>,
    nodes_from_aliases: usize,
    /// The keys that `<<` has brought in. To write one of them again is no mistake.
    merged_keys: FxHashSet<Span>,
    /// The members of the open collections, so that each is allocated once, at its final size.
    entries: Vec<Entry>,
    items: Vec<Node>,
    /// The scalar being read, and the line breaks that may become part of it.
    scratch: String,
    breaks: String,
    /// The offset of each comment's `#`, if they are wanted.
    comments: Option<Vec<usize>>,
    /// What was noticed so far.
    pub remarks: Vec<Remark>,
}

impl<'a> Reader<'a> {
    /// Reads a whole file.
    pub fn new(file: &'a SourceFile) -> Reader<'a> {
        Reader::of_part(&file.text, Span::new(file.id, 0, file.text.len()))
    }

    /// Reads `text`, which stands at `origin`; with [`Span::NONE`], values get no origin.
    pub fn of_part(text: &'a str, origin: Span) -> Reader<'a> {
        Reader { text, origin, most_depth: NESTING.get(), ..Reader::default() }
    }

    /// Reads `yes`, `on` and their kin as text, as YAML 1.2 does.
    pub fn with_two_booleans(self) -> Reader<'a> {
        Reader { has_two_booleans: true, ..self }
    }

    /// The offsets of the comments of `file`, up to its first syntax error.
    pub(super) fn comments(file: &'a SourceFile) -> Vec<usize> {
        let mut reader = Reader { comments: Some(Vec::new()), ..Reader::new(file) };
        while let Ok(Some(_)) = reader.next_document() {}
        reader.comments.unwrap_or_default()
    }

    /// The next document, or `None` at the end. As in Helm, a map or a list at the top ends where it can
    /// go no further, and only the next call minds what follows it.
    pub fn next_document(&mut self) -> Result<Option<Node>> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        if is_first {
            self.begin()?;
        }
        let has_ended = self.skip_end_markers()? || is_first;
        self.directives()?;
        if self.at == self.text.len() {
            return Ok(None);
        }
        if self.is_at_marker("---") {
            self.at += 3;
        } else if !has_ended {
            return Err(self.error("the document has ended before this; check the indentation above"));
        }
        self.anchors.clear();
        let node = self.block(Slot::document(self.span(self.at, self.at)), None)?;
        if node.as_map().is_none() && node.as_list().is_none() {
            self.skip_in_block()?;
            if !self.is_at_end() && !self.starts_line() {
                return Err(self.unexpected_after_value());
            }
        }
        self.finite(node).map(Some)
    }

    fn begin(&mut self) -> Result<()> {
        check_entries([self.text])
            .map_err(|error| error.at(Span { end: self.origin.start, ..self.origin }))?;
        self.check_characters()?;
        self.at = if self.text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        self.begin_line();
        Ok(())
    }

    /// Tells whether there was a `...`.
    fn skip_end_markers(&mut self) -> Result<bool> {
        let mut is_found = false;
        self.skip_in_block()?;
        while self.is_at_marker("...") {
            (self.at, is_found) = (self.at + 3, true);
            self.skip_in_block()?;
        }
        Ok(is_found)
    }

    fn directives(&mut self) -> Result<()> {
        self.tag_prefixes.clear();
        while self.is_at_directive() {
            let (text, end) = (self.text, self.line_end());
            if let ["%TAG", handle, prefix, ..] =
                text[self.at..end].split_whitespace().collect::<Vec<_>>()[..]
            {
                self.tag_prefixes.insert(handle, prefix);
            }
            self.at = end;
            self.skip_in_block()?;
            if !self.is_at_directive() && !self.is_at_marker("---") {
                return Err(self.error("`---` must follow a directive"));
            }
        }
        Ok(())
    }

    /// The line at which text follows the document that was read.
    fn unread(&mut self) -> Option<Span> {
        let is_over = self.skip_end_markers().is_ok() && self.at == self.text.len();
        (!is_over).then(|| self.span(self.at, self.line_end()))
    }
}
