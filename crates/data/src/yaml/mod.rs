//! YAML as Helm and Kubernetes read and write it: version 1.1's scalars in JSON's data model.

mod comments;
mod read;
mod scalar;
mod write;

pub use comments::Comments;
pub use read::{Reader, Remark, parse, parse_all, parse_text, parse_values};
pub use scalar::{coerced_text, key_text, resolve};
pub use write::{escape, is_printable, to_helm_string, to_pretty_string, to_string};
