//! Render, check and seal Helm charts and CUE packages.
//!
//! [`Source`] is the way in. The engines behind it are re-exported for work at a lower level.

pub use cuechart_bundle as bundle;
pub use cuechart_convert as convert;
pub use cuechart_data as data;
pub use cuechart_engine::{
    Sealer, Shape, Source, check, comparable, distribution, editor, live, migrate, release, repository, run,
    seal, seal_with_holes, source, stack, stack_bytes, unittest, update,
};
pub use cuechart_export as export;
pub use cuechart_helm as helm;
pub use cuechart_iac as iac;
pub use cuechart_package as package;
pub use cuechart_registry as registry;
pub use cuechart_schema as schema;

/// Installing, upgrading, rolling back and uninstalling.
pub mod apply {
    pub use cuechart_apply::*;
    pub use cuechart_engine::release::sealed::{apply, review};
}

/// Makes `cargo test` try the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
