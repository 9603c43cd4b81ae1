//! The git-related environment variables of this process. `cli` reads and installs them once.

use std::path::PathBuf;
use std::sync::OnceLock;

static CURRENT: OnceLock<GitEnvironment> = OnceLock::new();

#[derive(Debug, Default)]
pub(crate) struct GitEnvironment {
    /// Whether `GIT_WORK_TREE` is set.
    pub is_work_tree_set: bool,
    /// `GIT_INDEX_FILE`, as an absolute path. Git passes the commit's index to a commit hook in this variable.
    pub index_file: Option<PathBuf>,
    /// The user's login name, used if git has no configured identity.
    pub login: Option<String>,
}

impl GitEnvironment {
    /// Sets the process-wide environment. Must be called before git first runs; later calls have no effect.
    pub(crate) fn install(self) {
        CURRENT.get_or_init(|| self);
    }

    pub(super) fn current() -> &'static Self {
        CURRENT.get_or_init(Self::default)
    }
}
