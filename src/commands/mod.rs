//! One function per command, which takes a typed request and returns typed output with an exit status. This module
//! never prints.

pub(crate) mod agent_hooks;
pub(crate) mod board;
pub(crate) mod check;
pub(crate) mod decision;
pub(crate) mod explain;
pub(crate) mod gate;
pub(crate) mod graph;
mod graph_source;
mod invocation;
pub(crate) mod new;
pub(crate) mod parity;
pub(crate) mod setup;
mod test_evaluation;
pub(crate) mod trace;

pub use invocation::Invocation;
pub(crate) use test_evaluation::TestRequest;

use crate::base::diagnostic::Error;

/// A command's exit status: 0 for `Success`, 1 for `Failure` (a failed check or a refusal), 2 for `Error`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    Failure,
    Error,
}

impl ExitStatus {
    pub fn from_success(is_success: bool) -> Self {
        if is_success { Self::Success } else { Self::Failure }
    }

    pub fn from_error(error: &Error) -> Self {
        if error.is_policy_violation { Self::Failure } else { Self::Error }
    }
}
