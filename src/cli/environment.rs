//! Reads the process's environment variables and working directory once, for the lower layers.

use std::env;
use std::path::PathBuf;

use crate::analysis::discovery::{ItemSelectionContext, WORK_ITEM_ENV_VAR};
use crate::analysis::gate::CiVariables;
use crate::base::git;

pub(crate) fn read_user_context() -> ItemSelectionContext {
    let work_item = env::var_os(WORK_ITEM_ENV_VAR).map(|name| name.to_string_lossy().trim().to_owned());
    ItemSelectionContext {
        // With --repo, a deleted working directory is not an error.
        working_directory: env::current_dir().unwrap_or_else(|_| ".".into()),
        work_item: work_item.filter(|name| !name.is_empty()),
    }
}

pub(crate) fn read_ci_variables() -> CiVariables {
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    CiVariables::from_environment(variables)
}

pub(crate) fn read_git_environment() -> git::GitEnvironment {
    git::GitEnvironment {
        is_work_tree_set: env::var_os("GIT_WORK_TREE").is_some(),
        index_file: env::var_os("GIT_INDEX_FILE").and_then(|file| std::path::absolute(file).ok()),
        login: env::var("USER").or_else(|_| env::var("USERNAME")).ok(),
    }
}

/// Returns the path of the GitHub job summary file, or `None` if `GITHUB_STEP_SUMMARY` is unset or empty.
pub(crate) fn read_job_summary_path() -> Option<PathBuf> {
    env::var_os("GITHUB_STEP_SUMMARY").filter(|file| !file.is_empty()).map(PathBuf::from)
}
