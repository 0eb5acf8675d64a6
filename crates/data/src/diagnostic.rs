//! Errors and warnings as data. The command line decides how they look.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::{Code, SourceMap, Span};

/// Whether a diagnostic refuses the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is used, but is probably not what was meant.
    Warning,
}

/// A position that matters to a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// Where.
    pub span: Span,
    /// What part it played; may be empty.
    pub message: String,
}

/// One problem. It is boxed so that `Result` stays small; its fields are those of [`Details`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

/// The fields of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    /// Error or warning.
    pub severity: Severity,
    /// The kind of problem.
    pub code: Code,
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// The path of the value or field concerned.
    pub path: Option<String>,
    /// The positions, the one to change first.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error.
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, code, message.into())
    }

    /// A warning.
    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, code, message.into())
    }

    /// A failure to `verb` a file.
    pub fn io(verb: &str, path: &std::path::Path, error: &dyn fmt::Display) -> Diagnostic {
        Diagnostic::error(Code::Io, format!("cannot {verb} {}: {error}", path.display()))
    }

    fn new(severity: Severity, code: Code, message: String) -> Diagnostic {
        Diagnostic(Box::new(Details { severity, code, message, path: None, labels: Vec::new(), help: None }))
    }

    /// Adds a position, unless it points nowhere or is there already.
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        if !span.is_none() && self.labels.iter().all(|label| label.span != span) {
            self.labels.push(Label { span, message: message.into() });
        }
        self
    }

    /// Adds a position that needs no words.
    pub fn at(self, span: Span) -> Diagnostic {
        self.with_label(span, "")
    }

    /// Names the value or field concerned.
    pub fn with_path(mut self, path: impl fmt::Display) -> Diagnostic {
        self.path = Some(path.to_string());
        self
    }

    /// Says what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Whether this refuses the input.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether this says that a limit was passed or the run was cancelled, so that trying anything else is in vain.
    pub fn ends_the_run(&self) -> bool {
        matches!(self.code, Code::Limit | Code::Interrupted)
    }

    /// One line: `file:line:column: path: message`.
    pub fn summary(&self, sources: &SourceMap) -> String {
        match self.labels.first().and_then(|label| sources.locate(label.span)) {
            Some(location) => format!("{location}: {self}"),
            None => self.to_string(),
        }
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_deref() {
            Some(path) if !path.is_empty() => write!(f, "{path}: {}", self.message),
            _ => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// Independent problems, reported together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Whether any of them refuses the input.
    pub fn has_errors(&self) -> bool {
        self.iter().any(Diagnostic::is_error)
    }

    /// A line for each, as [`Diagnostic::summary`] writes it.
    pub fn summary(&self, sources: &SourceMap) -> String {
        self.iter().map(|diagnostic| diagnostic.summary(sources)).collect::<Vec<_>>().join("\n")
    }
}

impl Deref for Diagnostics {
    type Target = Vec<Diagnostic>;

    fn deref(&self) -> &Vec<Diagnostic> {
        &self.0
    }
}

impl DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut Vec<Diagnostic> {
        &mut self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics(vec![diagnostic])
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
