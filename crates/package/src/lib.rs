//! CUE packages: the contract that they keep, and rendering them to Kubernetes objects. This crate
//! knows nothing of the network.
//!
//! A package is a CUE module with the fields `meta`, `#Values`, `values` and `objects`, and
//! optionally `#Strict`, `release`, `cluster`, `crds` and `notes`.

mod absent;
mod bindings;
pub mod compare;
mod context;
mod crds;
mod data;
mod dependencies;
mod ending;
mod excuses;
mod files;
mod globals;
pub mod headers;
mod helm_view;
mod kept_chart;
mod natives;
mod objects;
mod package;
mod reading;
mod render;
mod restamp;
mod scaffold;
mod stale;
mod template_files;
mod templates;
mod timoni;
mod twins;
mod values;
mod values_file;
mod vendor;

pub use absent::{OWN_DEFAULTS, WHILE_OFF, WHILE_SET};
pub use data::normalise_numbers;
use data::{pruned, without_nulls};
pub use dependencies::{LOCK, Subcharts};
pub use ending::has_margin;
pub use excuses::Excuses;
pub use files::{
    CHART_FILES, DEFINES, HELM_LIBRARY, KEPT_TEMPLATES, KUBERNETES_MINOR, WithLibraries, is_document,
    module_files,
};
pub use kept_chart::{ENCODED, KEPT_CHART};
pub use package::Package;
pub use reading::{ANY_ITEM, OWN_RULES, READING, Rule, is_plain};
pub use render::{Options, Part, QUOTED_NUMBERS};
pub use scaffold::scaffold;
pub use stale::{DEFINE_SUMS, define_sums};
pub use template_files::template_file_line;
pub use twins::call_function;
pub use values::misspelt;
pub use values_file::read_cue_values;
pub use vendor::{Vendored, vendor};
