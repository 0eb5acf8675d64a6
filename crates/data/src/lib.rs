//! Plain values that remember where they were written, and the errors that point there.
//!
//! Every other crate speaks in these types; this one knows none of them.

mod code;
pub mod dag;
mod diagnostic;
pub mod go;
pub mod json;
mod kinds;
pub mod limits;
mod map;
pub mod parallel;
mod path;
pub mod regex;
mod scope;
pub mod semver;
mod source;
mod suggest;
pub mod toml;
mod value;
pub mod yaml;

pub use code::Code;
pub use diagnostic::{Details, Diagnostic, Diagnostics, Label, Severity};
pub use kinds::Kinds;
pub use map::{Entry, Map};
pub use path::{Path, Step};
pub use scope::{Cancellation, Scope};
pub use source::{FileId, Location, SourceFile, SourceMap, Span};
pub use suggest::nearest;
pub use value::{Node, Value, share};

/// Text that is cheap to clone, and stored inline when short.
pub type Str = ecow::EcoString;
