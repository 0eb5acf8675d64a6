//! JSON, YAML and TOML as cue reads and writes them: with exact numbers, and YAML 1.2's booleans.

pub(crate) mod json;
pub(crate) mod toml;
pub(crate) mod yaml;

use cuechart_data::limits::check_entries;
use cuechart_data::{Code, Diagnostic, FileId, SourceFile, Span};

use crate::eval::ir::Expr;
use crate::eval::session::Session;

/// Text to decode, and the file that it is, if it is one.
#[derive(Clone, Copy)]
pub(crate) struct Input<'t> {
    pub text: &'t str,
    pub file: FileId,
}

impl Input<'_> {
    fn span(self, start: usize, end: usize) -> Span {
        if self.file == FileId::NONE { Span::NONE } else { Span::new(self.file, start, end) }
    }

    fn check_entries(self) -> Result<(), Diagnostic> {
        check_entries([self.text]).map_err(|error| error.at(self.span(0, 0)))
    }

    fn error(self, format: &str, at: usize, cause: impl std::fmt::Display) -> Diagnostic {
        let line = self.text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1;
        let place = if self.file == FileId::NONE { format!(" on line {line}") } else { String::new() };
        Diagnostic::error(Code::CueData, format!("invalid {format}{place}: {cause}")).at(self.span(at, at))
    }
}

impl<'a> Session<'a> {
    /// The documents of a file whose extension is `kind`.
    pub(crate) fn documents(&self, source: &SourceFile, kind: &str) -> Result<Vec<&'a Expr<'a>>, Diagnostic> {
        let input = Input { text: &source.text, file: source.id };
        match kind {
            "json" | "jsonl" | "ndjson" => json::read(self, input),
            "toml" => toml::read(self, input).map(|document| vec![document]),
            _ => yaml::read(self, input),
        }
    }
}
