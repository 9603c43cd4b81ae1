//! An error that stops a command, as opposed to a finding about the files that it evaluated.

use super::Finding;
use crate::base::util::atomic::WriteError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// The suggested fix.
    pub help: String,
    /// The findings that locate the cause in a file, if any.
    pub findings: Vec<Finding>,
    /// Whether the input was valid but the workflow forbids the operation. The exit status is then 1 instead of 2.
    pub is_policy_violation: bool,
}

impl Error {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), findings: Vec::new(), is_policy_violation: false }
    }

    pub fn policy_violation(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { is_policy_violation: true, ..Self::new(message, help) }
    }

    pub fn write_failed(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(format!("{} could not be written: {cause}", path.display()), "check that you can write there")
    }

    pub fn with_findings(self, findings: Vec<Finding>) -> Self {
        Self { findings, ..self }
    }
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        Self::write_failed(&error.path, error.cause)
    }
}
