//! Translates between cuechart's stacks and helmfile, Terraform, Pulumi and Bicep. This crate knows
//! nothing of the network, and runs none of those tools.
//!
//! A [`Plan`] is the form between them: releases as plain data, with [`Holes`] where a value is not
//! known or must not be written.

pub mod bicep;
pub mod helmfile;
mod holes;
mod names;
mod plan;
pub mod pulumi;
mod settings;
mod stack;
pub mod terraform;

pub use holes::{Hole, Holes, Kind, Origin};
pub use names::relative_path;
pub use plan::{LocalChart, Plan, Release, Written};
