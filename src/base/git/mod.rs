//! Runs git. The executable is used instead of a library, so that the user's configuration applies.
//!
//! Only this module builds git arguments. Other modules call a method that is named for the operation.

mod branch;
mod checkout;
mod diff_tree;
mod environment;
mod file_history;
mod files;
mod history;
mod listing;
mod merge;
mod objects;
mod reflog;
mod remote;
mod status;
mod worktree;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

pub(crate) use branch::Branch;
pub(crate) use checkout::Checkout;
pub(crate) use diff_tree::{BlobEntry, FileChange};
pub(crate) use environment::GitEnvironment;
pub(crate) use history::{PathFilter, Revision, RevisionRange};
pub(crate) use merge::{ConflictSide, MergeMethod};
pub(crate) use objects::{CatFileProcess, ObjectId, TreeEntry};
pub(crate) use reflog::{ReflogAction, ReflogEntry};
pub(crate) use status::{CloneState, StatusEntry, UntrackedFiles};

use crate::base::diagnostic::Error;
use crate::base::util::path::RepoPath;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    Unavailable(#[from] std::io::Error),
    #[error("git {command} failed: {details}")]
    Failed { command: String, details: String },
}

impl GitError {
    fn from_output(arguments: &[&str], error_output: &str) -> Self {
        let command = arguments.iter().find(|argument| !argument.starts_with('-') && !argument.contains('='));
        let lines = error_output.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
        let details = lines.take(6).collect::<Vec<_>>().join(" ");
        Self::Failed {
            command: command.copied().unwrap_or_default().to_owned(),
            details: if details.is_empty() { "no output".to_owned() } else { details },
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        let help = match &error {
            GitError::Unavailable(_) => "install git 2.30 or later, and put it on the PATH",
            GitError::Failed { details, .. } if details.contains("worktrees") => {
                "if the repository was moved, run `git worktree repair .worktrees/*`; otherwise fix the git error above"
            }
            GitError::Failed { details, .. } if details.contains("not a git repository") => {
                "run this inside a git repository that has a commit, or name one with --repo"
            }
            GitError::Failed { .. } => "fix the git error above and rerun the command",
        };
        Self::new(error.to_string(), help)
    }
}

#[derive(Debug, Clone)]
pub struct Git {
    directory: PathBuf,
    lock: Option<Arc<File>>,
    index_file: Option<PathBuf>,
    runs_hooks: bool,
}

impl Git {
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.to_path_buf(), lock: None, index_file: None, runs_hooks: true }
    }

    /// Passes `lock` to git as its stdin, so that if this process is killed, the lock is held until git exits.
    pub fn with_lock(self, lock: Option<Arc<File>>) -> Self {
        Self { lock, ..self }
    }

    /// Uses the index of the commit in progress, which git passes to a hook in `GIT_INDEX_FILE`.
    pub fn with_hook_index(self) -> Self {
        Self { index_file: GitEnvironment::current().index_file.clone(), ..self }
    }

    /// Disables the user's git hooks, for a checkout that this tool created.
    pub fn without_hooks(&self) -> Self {
        Self { runs_hooks: false, ..self.clone() }
    }

    /// Returns a copy that runs in `directory`, under the same lock.
    pub fn with_directory(&self, directory: &Path) -> Self {
        Self { directory: directory.to_path_buf(), ..self.clone() }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Runs git and returns its stdout. Any user-supplied argument must follow `--end-of-options`.
    fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.run_for_bytes(arguments)?).into_owned())
    }

    /// Runs git and returns its stdout as bytes.
    fn run_for_bytes(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        self.run_with_exit_codes(arguments, &[0]).map(|(_, stdout)| stdout)
    }

    /// Runs a command that exits 1 for false. Returns whether it exited 0, and its stdout.
    fn run_predicate(&self, arguments: &[&str]) -> Result<(bool, String), GitError> {
        self.run_with_exit_codes(arguments, &[0, 1])
            .map(|(is_success, stdout)| (is_success, String::from_utf8_lossy(&stdout).into_owned()))
    }

    /// Runs a command that prints one object id.
    fn run_for_object_id(&self, arguments: &[&str]) -> Result<ObjectId, GitError> {
        ObjectId::parse(&self.run(arguments)?).ok_or_else(|| GitError::from_output(arguments, ""))
    }

    /// Runs a command on the literal `paths`, in batches that fit a command line. Runs nothing if `paths` is empty.
    fn run_on_paths(&self, arguments: &[&str], paths: &[RepoPath]) -> Result<String, GitError> {
        let mut output = String::new();
        for batch in paths.chunks(100) {
            let names: Vec<_> = batch.iter().map(RepoPath::as_str).collect();
            output += &self.run(&[&["--literal-pathspecs"], arguments, &["--"], &names].concat())?;
        }
        Ok(output)
    }

    fn run_ignoring_output(&self, arguments: &[&str]) -> Result<(), GitError> {
        self.run_for_bytes(arguments).map(drop)
    }

    /// Returns whether git exited 0, and its stdout. An exit code that is not in `expected_exit_codes` is an error.
    fn run_with_exit_codes(
        &self,
        arguments: &[&str],
        expected_exit_codes: &[i32],
    ) -> Result<(bool, Vec<u8>), GitError> {
        let input = match &self.lock {
            Some(file) => Stdio::from(file.try_clone()?),
            None => Stdio::null(),
        };
        let output = self.build_command(arguments).stdin(input).output()?;
        if output.status.code().is_some_and(|code| expected_exit_codes.contains(&code)) {
            return Ok((output.status.success(), output.stdout));
        }
        let error_output = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        Err(GitError::from_output(arguments, &String::from_utf8_lossy(error_output)))
    }

    /// Runs a command with `-z` output and parses it as paths.
    fn run_for_paths(&self, arguments: &[&str]) -> Result<Vec<RepoPath>, GitError> {
        Ok(self.run(arguments)?.split_terminator('\0').filter_map(RepoPath::parse).collect())
    }

    /// Returns `user.email`, `user.name`, the login name or "unknown", whichever is set first.
    pub fn get_user_identity(&self) -> String {
        self.read_config("user.email")
            .or_else(|| self.read_config("user.name"))
            .or_else(|| GitEnvironment::current().login.clone())
            .unwrap_or_else(|| "unknown".into())
    }

    /// Returns the commit that `revision` names, or `None` if it names none.
    pub fn resolve_commit(&self, revision: &str) -> Option<ObjectId> {
        let output = self
            .run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .ok()?;
        ObjectId::parse(&output)
    }

    /// Returns the git config value of `key` with a leading `~` expanded, or `None` if it is unset or empty.
    pub fn read_config(&self, key: &str) -> Option<String> {
        let value = self.run(&["config", "--type=path", "--get", key]).ok()?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // Reading must not start a monitor hook, rewrite the index, or fetch for a partial clone.
        command.args(["-c", "core.fsmonitor=false"]).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
        if !self.runs_hooks {
            command.args(["-c", "core.hooksPath=/dev/null"]);
        }
        // In a worktree's hook these variables refer to its root, and would make git treat `directory` as the root.
        if !GitEnvironment::current().is_work_tree_set {
            command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        }
        command.envs(self.index_file.iter().map(|index_file| ("GIT_INDEX_FILE", index_file)));
        command.args(arguments).current_dir(&self.directory);
        command
    }
}
