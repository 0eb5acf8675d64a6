//! Go's `text/template` and the Sprig function library. This crate knows nothing of Helm or CUE.
//!
//! [`syntax`] parses, an [`Engine`] walks the tree, and a [`Library`] holds the functions that
//! templates may call. Values follow Go's rules: dicts are shared and mutable, and `int`, `int64`
//! and `float64` are different types.

pub mod bytes;
mod coverage;
mod dict;
mod draws;
mod engine;
mod error;
mod execute;
pub mod format;
mod functions;
pub mod layout;
mod library;
mod memory;
pub mod strconv;
pub mod syntax;
mod value;
mod work;

pub use coverage::{Branch, Coverage};
pub use dict::Dict;
pub use draws::{Draw, Draws, Origin, Sampler};
pub use engine::{Engine, Template, Templates};
pub use error::{Error, Result};
pub use functions::paths::parse_url;
pub use library::{Function, Library, function};
pub use memory::freeing_cycles;
pub use value::{GoType, List, Methods, Numbers, Struct, Value, types};
