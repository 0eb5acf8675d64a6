//! The CUE language. This crate knows nothing of Helm or Kubernetes.
//!
//! A [`Program`] reads and parses packages. A [`Session`] evaluates them, on demand, into [`Value`]s
//! that live as long as its [`Arena`].
//!
//! ```
//! use cuechart_cue::{Arena, MemoryFiles, Program, Session};
//! use cuechart_data::{SourceMap, json};
//!
//! let mut files = MemoryFiles::default();
//! files.insert("a.cue", "package a\nvalues: replicas: *1 | int\npods: values.replicas * 2");
//! let program = Program::new(files, SourceMap::new());
//! let package = program.load("")?;
//!
//! let arena = Arena::new();
//! let session = Session::new(&program, &arena);
//! let root = session.instantiate(&package)?.fill("values", &json::parse(r#"{"replicas": 3}"#)?);
//! assert_eq!(root.lookup(&["pods"])?.export()?.as_i64(), Some(6));
//! # Ok::<(), cuechart_data::Diagnostics>(())
//! ```

mod bindings;
mod codec;
mod eval;
mod files;
mod host;
mod inject;
mod inspect;
mod load;
mod module;
mod stdlib;
pub mod syntax;
mod vet;

pub use bindings::{Bindings, Intrinsic};
pub use eval::number::MAX_EXPONENT;
pub use eval::session::{Arena, Session, Stats};
pub use eval::value::Kinds;
pub use files::{DiskFiles, Files, LayeredFiles, MemoryFiles};
pub use host::{Encoding, Field, Natives, Value};
pub use inspect::comment_above;
pub use load::{Package, PackageFile, Program};
pub use module::{DEPENDENCIES_FOLDER, MODULE_FILE, Module, Requirement};

/// Whether `path` imports a package of the standard library.
pub fn is_standard_package(path: &str) -> bool {
    stdlib::has_package(syntax::Import::split(path).0)
}

/// Runs `work` with room on the stack, so that only stated limits bound the depth of an input.
#[inline]
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(192 << 10, 4 << 20, work)
}
