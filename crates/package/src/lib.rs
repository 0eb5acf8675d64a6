//! CUE packages: the contract that they keep, and rendering them to Kubernetes objects. This crate
//! knows nothing of the network.
//!
//! A package is a CUE module with the fields `meta`, `#Values`, `values` and `objects`, and
//! optionally `#Strict`, `release`, `cluster`, `crds` and `notes`.

mod data;
mod files;
mod natives;
mod objects;
mod package;
mod render;
mod templates;
mod twins;
mod values;

pub use data::normalise_numbers;
use data::{pruned, without_nulls};
pub use files::{DEFINES, HELM_LIBRARY, KEPT_TEMPLATES, module_files};
pub use package::Package;
pub use render::{Options, Part};
pub use twins::call_function;
