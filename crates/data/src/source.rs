//! The text of every input, and positions in it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use encoding_rs::Encoding;

use crate::{Code, Diagnostic, Str};

/// Names one file of a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    /// The file of text that no user wrote.
    pub const NONE: FileId = FileId(u32::MAX);
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The position of a value that was computed rather than written.
    pub const NONE: Span = Span { file: FileId::NONE, start: 0, end: 0 };

    /// The bytes `start..end` of `file`.
    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        let clamp = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { file, start: clamp(start), end: clamp(end) }
    }

    /// Whether this points nowhere.
    pub fn is_none(self) -> bool {
        self.file == FileId::NONE
    }

    /// This span, or `other` if this one points nowhere.
    pub fn or(self, other: Span) -> Span {
        if self.is_none() { other } else { self }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    /// The offsets, for slicing the file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

/// One input: a file, or the text of a flag.
#[derive(Debug)]
pub struct SourceFile {
    /// Its id in the map that holds it.
    pub id: FileId,
    /// What the user calls it.
    pub name: Str,
    /// Its whole text.
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// The line and column of a byte offset, both counted from 1.
    pub fn line_and_column(&self, offset: u32) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.text.get(starts[line - 1] as usize..offset as usize).unwrap_or("");
        (line, before.chars().count() + 1)
    }
}

/// A position as people name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: Str,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Every input of one run. Clones share the same files, also across threads.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Arc<RwLock<Vec<Arc<SourceFile>>>>,
    /// See [`SourceMap::shadow`].
    unsaved: Arc<RwLock<BTreeMap<PathBuf, String>>>,
}

impl SourceMap {
    /// An empty map.
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    /// Registers text under a name, dropping a byte order mark.
    pub fn add(&self, name: impl Into<Str>, text: impl Into<String>) -> Arc<SourceFile> {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.drain(..'\u{feff}'.len_utf8());
        }
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file = Arc::new(SourceFile { id, name: name.into(), text, line_starts: OnceLock::new() });
        files.push(file.clone());
        file
    }

    /// Registers bytes, which must be UTF-8, or UTF-16 after a byte order mark.
    pub fn add_bytes(&self, name: impl Into<Str>, bytes: Vec<u8>) -> Result<Arc<SourceFile>, Diagnostic> {
        let name = name.into();
        if let Some((encoding, mark)) = Encoding::for_bom(&bytes)
            && let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])
        {
            return Ok(self.add(name, text));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(self.add(name, text)),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
                Err(Diagnostic::error(Code::NotUtf8, format!("{name}:{line}: the text is not UTF-8"))
                    .with_help("save the file as UTF-8"))
            }
        }
    }

    /// Reads a file from disk and registers it under its path.
    pub fn read(&self, path: &std::path::Path) -> Result<Arc<SourceFile>, Diagnostic> {
        let unsaved = self.unsaved.read().unwrap_or_else(PoisonError::into_inner);
        if !unsaved.is_empty()
            && let Some(text) = path.canonicalize().ok().and_then(|path| unsaved.get(&path))
        {
            return Ok(self.add(path.to_string_lossy().as_ref(), text));
        }
        let bytes = crate::limits::read_file(path)?;
        self.add_bytes(path.to_string_lossy().as_ref(), bytes)
    }

    /// Makes [`SourceMap::read`] give an editor's `text` for the file at the canonical `path`. `None` ends that.
    pub fn shadow(&self, path: PathBuf, text: Option<String>) {
        let mut unsaved = self.unsaved.write().unwrap_or_else(PoisonError::into_inner);
        match text {
            Some(text) => _ = unsaved.insert(path, text),
            None => _ = unsaved.remove(&path),
        }
    }

    /// How many bytes of text it holds.
    pub fn size(&self) -> usize {
        self.files.read().unwrap_or_else(PoisonError::into_inner).iter().map(|file| file.text.len()).sum()
    }

    /// The file with this id.
    pub fn get(&self, id: FileId) -> Option<Arc<SourceFile>> {
        self.files.read().unwrap_or_else(PoisonError::into_inner).get(id.0 as usize).cloned()
    }

    /// Where a span starts.
    pub fn locate(&self, span: Span) -> Option<Location> {
        let file = self.get(span.file)?;
        let (line, column) = file.line_and_column(span.start);
        Some(Location { file: file.name.clone(), line, column })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locates_by_line_and_character() {
        let sources = SourceMap::new();
        let file = sources.add("a.yaml", "\u{feff}a: 1\r\né: 2\n");
        let location = sources.locate(Span::new(file.id, 10, 11)).unwrap();
        assert_eq!(location.to_string(), "a.yaml:2:4");
        assert_eq!(sources.locate(Span::NONE), None);
    }

    #[test]
    fn names_the_line_that_is_not_utf8() {
        let error = SourceMap::new().add_bytes("a.yaml", b"a: 1\nb: \xe9\n".to_vec()).unwrap_err();
        assert_eq!(error.message, "a.yaml:2: the text is not UTF-8");
    }
}
