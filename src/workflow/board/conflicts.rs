//! Merges commits and automatically resolves conflicts in the board's own files.

use crate::base::diagnostic::Result;
use crate::base::git::{ConflictSide, Git, GitError, MergeMethod, ObjectId};
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::model::event_log;

pub(crate) enum MergeOutcome {
    Committed,
    /// The merge is in progress, and these files need manual resolution.
    Conflicted(Vec<RepoPath>),
    /// Git failed without reporting a conflict.
    Failed(GitError),
}

/// Merges `commit` with `git`, which must run at a work tree root. A conflicting event log is resolved by union, and a
/// path that satisfies `should_keep_ours` keeps the checkout's version.
pub(crate) fn merge_commit(
    git: &Git,
    method: MergeMethod<'_>,
    commit: &ObjectId,
    should_keep_ours: impl Fn(&RepoPath) -> bool,
) -> Result<MergeOutcome> {
    let Err(error) = git.integrate_commit(method, commit) else { return Ok(MergeOutcome::Committed) };
    let conflicts = git.list_conflicted_files()?;
    if conflicts.is_empty() {
        return Ok(MergeOutcome::Failed(error));
    }
    let mut unresolved = Vec::new();
    for path in conflicts {
        if event_log::is_log_file(&path) || should_keep_ours(&path) {
            resolve_conflict(git, &path)?;
        } else {
            unresolved.push(path);
        }
    }
    if !unresolved.is_empty() {
        return Ok(MergeOutcome::Conflicted(unresolved));
    }
    git.commit_merge()?;
    Ok(MergeOutcome::Committed)
}

fn resolve_conflict(git: &Git, path: &RepoPath) -> Result<()> {
    let absolute_path = path.to_absolute(git.directory());
    let ours = git.read_conflict_stage(path, ConflictSide::Ours);
    if event_log::is_log_file(path) {
        let theirs = git.read_conflict_stage(path, ConflictSide::Theirs);
        atomic::write_text(
            &absolute_path,
            &event_log::merge_logs(&ours.unwrap_or_default(), &theirs.unwrap_or_default()),
        )?;
    } else if ours.is_some() {
        git.check_out_ours(path)?;
    } else {
        // The file may already be deleted.
        let _ = std::fs::remove_file(absolute_path);
    }
    Ok(git.mark_resolved(path)?)
}
