//! Operations that modify a repository: board transitions, merges and setup.

pub(crate) mod board;
pub(crate) mod merge;
pub(crate) mod setup;
