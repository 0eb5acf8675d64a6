//! Why a template stopped.

use cuechart_data::{Code, Diagnostic, Span};

/// The result of running a template or a function.
pub type Result<T> = std::result::Result<T, Error>;

/// A chain of calls is shown only this far.
const MOST_LABELS: usize = 6;

/// A failure, which gathers the places that it passes on its way out.
#[derive(Clone, Debug)]
pub struct Error(Diagnostic);

impl Error {
    /// A template did something that cannot be done.
    pub fn new(message: impl Into<String>) -> Error {
        Error(Diagnostic::error(Code::TemplateError, message))
    }

    /// A template refused its input on purpose, with `fail` or `required`.
    pub fn refusal(message: impl Into<String>) -> Error {
        Error(Diagnostic::error(Code::ChartRefused, message))
    }

    /// Whether the template stopped on purpose.
    pub fn is_refusal(&self) -> bool {
        self.0.code == Code::ChartRefused
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Records where it happened, unless that is known.
    pub(crate) fn or_at(self, span: Span) -> Error {
        if self.0.labels.is_empty() { self.at(span) } else { self }
    }

    /// Records where it happened or, once that is known, a call that led there.
    pub(crate) fn at(self, span: Span) -> Error {
        match self.0.labels.len() {
            0 => Error(self.0.at(span)),
            1..MOST_LABELS => Error(self.0.with_label(span, "called from here")),
            _ => self,
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error(diagnostic)
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Diagnostic {
        error.0
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format!($($message)*)))
    };
}
