//! Helm charts: loading them, layering values over their defaults, and rendering them as Helm 4.2
//! does. This crate knows nothing of CUE or the network.
//!
//! A [`Chart`] is what is on disk. A [`Tree`] is a chart with its dependencies resolved, for one
//! set of [`UserValues`]. [`render`] turns the two into [`Rendered`] documents.

mod archive;
mod capabilities;
mod chart;
mod coalesce;
mod files;
mod folder;
mod functions;
mod glob;
mod metadata;
mod objects;
mod render;
mod rendered;
mod schema_dialect;
mod schema_references;
mod set;
mod tree;
mod values;
mod values_schema;

pub use archive::{pack, unpack};
pub use capabilities::{
    Capabilities, DEFAULT_API_VERSIONS, DEFAULT_KUBE_MINOR, DEFAULT_KUBE_VERSION, KubeVersion,
};
pub use chart::{Chart, ChartFile, TemplateFile};
pub use coalesce::{Nulls, coalesce_tables, without_nulls};
pub use cuechart_template::{Draw, Draws, Origin, Sampler};
pub use files::files_value;
pub use folder::read_folder;
pub use functions::{Lookup, NO_VALUE, Observations, library};
pub use glob::Glob;
pub use metadata::{Dependency, Import, Metadata};
pub use objects::{capabilities_value, chart_value, release_value, values_value};
pub use render::{
    Release, RenderOptions, Runner, check_kube_version, is_refusal, render, render_files, render_some_files,
};
pub use rendered::{Document, Manifest, Rendered, split_documents};
pub use set::SetKind;
pub use tree::{Tree, Unit};
pub use values::{UserValues, merge_values};
pub use values_schema::ValuesSchema;
