//! Getting archives from OCI registries and chart repositories, and putting them there. This crate
//! knows nothing of CUE or templates, and never opens a chart, a package or a bundle.
//!
//! A [`Client`] costs nothing until it is asked for something. Whatever it hands out has been
//! checked against its digest, also when it comes from the cache.

mod address;
mod artifact;
mod auth;
mod cache;
mod client;
mod digest;
mod downloads;
mod files;
mod http;
mod index;
mod keys;
mod logins;
mod modules;
mod oci;
mod places;
mod provenance;
mod reference;
mod repositories;
mod signature;
mod tls;
mod trust;
mod versions;

pub use address::shown;
pub use artifact::{Artifact, Kind, Pushed};
pub use client::{Client, Fetched, MAX_DOWNLOAD_BYTES, Remote, Settings, Watcher};
pub use digest::Digest;
pub use http::Credentials;
pub use index::{Entry, Index, IndexFile};
pub use keys::{PrivateKey, PublicKey};
pub use modules::ModuleRegistries;
pub use places::Places;
pub use reference::Reference;
pub use repositories::Repository;
pub use tls::Tls;
pub use versions::Wanted;

type Result<T> = std::result::Result<T, cuechart_data::Diagnostic>;
