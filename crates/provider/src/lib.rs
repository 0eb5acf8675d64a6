//! cuechart as a Terraform provider and as a Bicep extension: two thin front ends over `cuechart-engine`.
//!
//! Each turns its tool's messages into the fields of a stack's release. `settings` remembers where each field came
//! from, so that an error can point at it, and `release` does the rest. Both talk over a Unix socket.
#![cfg(unix)]

pub mod bicep;
mod cluster;
mod grpc;
mod release;
mod settings;
pub mod terraform;
