//! Infrastructure with no knowledge of specs: paths, diagnostics, YAML, git and file trees.

pub(crate) mod diagnostic;
pub(crate) mod git;
pub(crate) mod util;
pub(crate) mod vfs;
pub(crate) mod yaml;
