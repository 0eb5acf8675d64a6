//! Why an API server did not do what was asked.

use cuechart_data::{Code, Diagnostic, Node, json};

use crate::nodes::items;

/// Why a request failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    /// No answer came.
    #[error("cannot reach the cluster at {server}: {cause}")]
    Unreachable {
        /// The server's address.
        server: String,
        /// What went wrong.
        cause: String,
    },
    /// The server said no.
    #[error("{message}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The server's words.
        message: String,
        /// The fields that it objects to.
        causes: Vec<Cause>,
    },
}

/// One field in a refusal.
#[derive(Clone, Debug)]
pub struct Cause {
    /// Its path.
    pub field: String,
    /// What is wrong with it.
    pub message: String,
}

impl ApiError {
    /// The HTTP status, if there was an answer.
    pub fn status(&self) -> Option<u16> {
        if let ApiError::Refused { status, .. } = self { Some(*status) } else { None }
    }

    /// The fields that the server objects to.
    pub(crate) fn causes(&self) -> &[Cause] {
        if let ApiError::Refused { causes, .. } = self { causes } else { &[] }
    }
}

impl From<ApiError> for Diagnostic {
    fn from(error: ApiError) -> Diagnostic {
        Diagnostic::error(
            if error.status().is_some() { Code::ClusterRefused } else { Code::ClusterUnreachable },
            error.to_string(),
        )
    }
}

impl From<ApiError> for cuechart_data::Diagnostics {
    fn from(error: ApiError) -> cuechart_data::Diagnostics {
        Diagnostic::from(error).into()
    }
}

/// The text of a success, or else the refusal that it describes.
pub(crate) fn answer(status: http::StatusCode, text: String) -> Result<String, ApiError> {
    if status.is_success() {
        return Ok(text);
    }
    let node = json::parse_trusted(&text).unwrap_or_default();
    let message =
        node.str_in(&["message"]).map_or_else(|| format!("the server answered {status}"), String::from);
    let cause = |cause: &Node| {
        Some(Cause { field: cause.str_in(&["field"])?.into(), message: cause.str_in(&["message"])?.into() })
    };
    let causes = items(&node, &["details", "causes"]).iter().filter_map(cause).collect();
    Err(ApiError::Refused { status: status.as_u16(), message, causes })
}
