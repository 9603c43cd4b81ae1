//! Creates, merges and cherry-picks commits.

use super::{Git, GitError, ObjectId, Revision};
use crate::base::util::path::RepoPath;

/// Disables Spec Kitty's merge driver for event logs, which needs Python and may not be installed. This tool computes
/// the union itself.
pub(super) const DISABLE_LOG_MERGE_DRIVER: &str = "merge.spec-kitty-event-log.driver=false";

/// The method of integrating another commit into a checkout.
#[derive(Debug, Clone, Copy)]
pub enum MergeMethod<'a> {
    /// Creates a merge commit with this message.
    Merge(&'a str),
    /// Fast-forwards if possible, else creates a merge commit with this message.
    FastForwardOrMerge(&'a str),
    /// Applies only the changes of that commit.
    CherryPick,
}

/// A side of a conflict. The discriminants are git's index stage numbers.
#[derive(Debug, Clone, Copy)]
pub enum ConflictSide {
    Ours = 2,
    Theirs = 3,
}

impl Git {
    /// Integrates `commit` into the checkout by `method`. A conflict is an error, and is left in the checkout.
    pub fn integrate_commit(&self, method: MergeMethod<'_>, commit: &ObjectId) -> Result<(), GitError> {
        let merge_arguments = ["merge", "--quiet", "--commit", "--no-squash", "--no-verify", "--no-edit", "--message"];
        let command = match method {
            MergeMethod::Merge(message) => [&merge_arguments[..], &[message, "--no-ff"]].concat(),
            MergeMethod::FastForwardOrMerge(message) => [&merge_arguments[..], &[message, "--ff"]].concat(),
            MergeMethod::CherryPick => {
                vec!["cherry-pick", "--allow-empty", "--allow-empty-message", "--keep-redundant-commits"]
            }
        };
        self.run_ignoring_output(
            &[&["-c", DISABLE_LOG_MERGE_DRIVER, "-c", "rerere.enabled=false"], &command[..], &[commit.as_str()]]
                .concat(),
        )
    }

    /// Fails if the checkout's branch has a commit that `commit` lacks.
    pub fn fast_forward(&self, commit: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", commit.as_str()])
    }

    /// Whether a merge or a cherry-pick is not yet committed.
    pub fn is_merge_in_progress(&self) -> bool {
        ["MERGE_HEAD", "CHERRY_PICK_HEAD"].iter().any(|reference| self.resolve_commit(reference).is_some())
    }

    /// Commits a merge or a cherry-pick after its conflicts are resolved.
    pub fn commit_merge(&self) -> Result<(), GitError> {
        self.run_ignoring_output(&["commit", "--quiet", "--no-verify", "--no-edit", "--allow-empty", "--cleanup=strip"])
    }

    /// Returns the unmerged paths, relative to the work tree root.
    pub fn list_conflicted_files(&self) -> Result<Vec<RepoPath>, GitError> {
        self.run_for_paths(&["diff", "--name-only", "--no-relative", "-z", "--diff-filter=U"])
    }

    /// Returns the text of the conflicted file `path` at `stage`, or `None` if that side lacks the file.
    pub fn read_conflict_stage(&self, path: &RepoPath, stage: ConflictSide) -> Option<String> {
        self.run(&["cat-file", "blob", &format!(":{}:{path}", stage as u8)]).ok()
    }

    /// Writes our side of a file that is in conflict.
    pub fn check_out_ours(&self, path: &RepoPath) -> Result<(), GitError> {
        self.run_ignoring_output(&["checkout-index", "--force", "--stage=2", "--", path.as_str()])
    }

    /// Stages the file on disk, or its deletion, as the resolution. Unlike `add`, this works in a sparse checkout.
    pub fn mark_resolved(&self, path: &RepoPath) -> Result<(), GitError> {
        self.run_ignoring_output(&["update-index", "--add", "--remove", "--", path.as_str()])
    }

    /// Returns the tree that merging `ours` and `theirs` would produce, and its conflicted paths. Modifies no checkout.
    /// Requires git 2.38.
    pub fn write_merge_tree(&self, ours: &ObjectId, theirs: &ObjectId) -> Result<(ObjectId, Vec<RepoPath>), GitError> {
        let merge_arguments =
            ["-c", DISABLE_LOG_MERGE_DRIVER, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let (_, output) = self.run_predicate(&[&merge_arguments[..], &[ours.as_str(), theirs.as_str()]].concat())?;
        let mut fields = output.split_terminator('\0');
        let tree =
            fields.next().and_then(ObjectId::parse).ok_or_else(|| GitError::from_output(&merge_arguments, ""))?;
        Ok((tree, fields.filter_map(RepoPath::parse).collect()))
    }

    /// Creates a commit that is on no branch, with the files of `tree_ish`, which is a tree or a commit.
    pub fn create_temporary_commit(&self, tree_ish: &ObjectId, parents: &[Revision]) -> Result<ObjectId, GitError> {
        let tree = format!("{tree_ish}^{{tree}}");
        let mut arguments = vec!["-c", "user.name=scratch", "-c", "user.email=scratch"];
        arguments.extend(["commit-tree", "--no-gpg-sign", "-m", "scratch", &tree]);
        arguments.extend(parents.iter().flat_map(|Revision(parent)| ["-p", parent]));
        self.run_for_object_id(&arguments)
    }

    /// Commits the index without running commit hooks, even if the commit is empty.
    pub fn commit_staged(&self, message: &str) -> Result<(), GitError> {
        self.run_ignoring_output(&["commit", "--quiet", "--no-verify", "--allow-empty", "--message", message])
    }

    /// Commits only `paths`, regardless of what is staged. Succeeds if `paths` have no changes.
    pub fn commit_paths(&self, paths: &[RepoPath], message: &str) -> Result<(), GitError> {
        let pathspecs: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        let pathspecs: Vec<_> = pathspecs.iter().map(String::as_str).collect();
        let run_with_paths = |command: &[&str]| self.run_ignoring_output(&[command, &["--"], &pathspecs].concat());
        run_with_paths(&["add"])?;
        match run_with_paths(&["commit", "--quiet", "--message", message]) {
            Err(error) if run_with_paths(&["diff", "--cached", "--quiet"]).is_err() => Err(error),
            _ => Ok(()),
        }
    }

    /// Moves HEAD, and leaves the index and the files as they are.
    pub fn reset_soft(&self, commit: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&["reset", "--quiet", "--soft", commit.as_str()])
    }

    /// Moves HEAD and the files to `revision`. Fails if an uncommitted change would be lost.
    pub fn reset_keeping_changes(&self, revision: impl Into<Revision>) -> Result<(), GitError> {
        self.run_ignoring_output(&["reset", "--quiet", "--keep", &revision.into().0])
    }
}
