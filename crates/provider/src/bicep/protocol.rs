//! The messages of Bicep's protocol for local extensions, by their numbers. Their data is JSON in strings.

use std::collections::BTreeMap;

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Specification {
    #[prost(string, optional, tag = "1")]
    pub config: Option<String>,
    #[prost(string, tag = "2")]
    pub kind: String,
    #[prost(string, optional, tag = "3")]
    pub api_version: Option<String>,
    #[prost(string, tag = "4")]
    pub properties: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Reference {
    #[prost(string, tag = "1")]
    pub identifiers: String,
    #[prost(string, optional, tag = "2")]
    pub config: Option<String>,
    #[prost(string, tag = "3")]
    pub kind: String,
    #[prost(string, optional, tag = "4")]
    pub api_version: Option<String>,
}

/// It has one of its fields.
#[derive(Clone, PartialEq, Message)]
pub struct Response {
    #[prost(message, optional, tag = "1")]
    pub resource: Option<Resource>,
    #[prost(message, optional, tag = "2")]
    pub failure: Option<Failure>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Resource {
    #[prost(string, tag = "1")]
    pub kind: String,
    #[prost(string, optional, tag = "2")]
    pub api_version: Option<String>,
    #[prost(string, tag = "3")]
    pub identifiers: String,
    #[prost(string, tag = "4")]
    pub properties: String,
    #[prost(string, optional, tag = "5")]
    pub status: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Failure {
    #[prost(message, optional, tag = "1")]
    pub error: Option<Error>,
}

/// Its `target` is a JSON pointer. The `details` have no details themselves.
#[derive(Clone, PartialEq, Message)]
pub struct Error {
    #[prost(string, tag = "1")]
    pub code: String,
    #[prost(string, optional, tag = "2")]
    pub target: Option<String>,
    #[prost(string, tag = "3")]
    pub message: String,
    #[prost(message, repeated, tag = "4")]
    pub details: Vec<Error>,
}

/// The `index` is the text of that file, and the others are under their names.
#[derive(Clone, PartialEq, Message)]
pub struct TypeFiles {
    #[prost(string, tag = "1")]
    pub index: String,
    #[prost(btree_map = "string, string", tag = "2")]
    pub files: BTreeMap<String, String>,
}
