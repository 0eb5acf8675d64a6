//! CUE packages: the contract that they keep, and rendering them to Kubernetes objects. This crate
//! knows nothing of the network.
//!
//! A package is a CUE module with the fields `meta`, `#Values`, `values` and `objects`, and
//! optionally `#Strict`, `release`, `cluster`, `crds` and `notes`.

mod bindings;
pub mod compare;
mod data;
mod files;
mod natives;
mod objects;
mod package;
mod render;
mod scaffold;
mod templates;
mod timoni;
mod twins;
mod values;
mod values_file;
mod vendor;

pub use data::normalise_numbers;
use data::{pruned, without_nulls};
pub use files::{DEFINES, HELM_LIBRARY, KEPT_TEMPLATES, KUBERNETES_MINOR, WithLibraries, module_files};
pub use package::Package;
pub use render::{Options, Part, QUOTED_NUMBERS};
pub use scaffold::scaffold;
pub use twins::call_function;
pub use values::Excuses;
pub use values_file::read_cue_values;
pub use vendor::{Vendored, vendor};
