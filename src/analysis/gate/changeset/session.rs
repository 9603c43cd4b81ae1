//! The base for an agent's session: the default base, without the commits that the session created.
//!
//! A commit on the default branch is part of the default base, so the gate would never evaluate it. Comparing with the
//! session's first commit instead would also evaluate every commit that was pulled since.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::base::git::{BlobEntry, FileChange, Git, GitError, ObjectId, ReflogAction, ReflogEntry, RevisionRange};

const MAX_REFLOG_ENTRIES: usize = 2000;
const MAX_ENTRIES_PER_SECOND: usize = 100;

/// The state of a checkout when a session began.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SessionStart {
    /// HEAD, or the default branch if HEAD is unborn. `None` if neither has a commit.
    commit: Option<ObjectId>,
    /// The latest reflog entry. `None` if there was no entry.
    reflog_position: Option<ReflogPosition>,
    /// The base of the latest evaluation. It contains no commit of the session, so it needs no further git query.
    pub last_base: Option<ObjectId>,
}

/// Identifies a reflog entry. An index would not, because git expires old entries.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct ReflogPosition {
    key: String,
    /// The number of older entries with the same key, as when a script repeats a checkout within a second.
    duplicate_count: usize,
}

/// What one of the session's commits changed.
#[derive(Clone)]
struct SessionEdit {
    /// The parent, or the commit from outside the session that it amends. `None` for a root commit.
    old_commit: Option<ObjectId>,
    new_commit: ObjectId,
    amends_other_commit: bool,
}

impl SessionStart {
    pub(crate) fn capture(git: &Git) -> Result<Self, GitError> {
        let entries = git.read_reflog(MAX_ENTRIES_PER_SECOND).unwrap_or_default();
        if let Some(latest_entry) = entries.first() {
            let duplicate_count = entries.iter().skip(1).filter(|entry| entry.key == latest_entry.key).count();
            let reflog_position = Some(ReflogPosition { key: latest_entry.key.clone(), duplicate_count });
            return Ok(Self { commit: Some(latest_entry.commit.clone()), reflog_position, last_base: None });
        }
        // A failure of git must not be recorded as an empty history, or every commit would count as the session's.
        git.read_clone_state()?;
        let commit = git.resolve_head().or_else(|| git.resolve_commit(&git.find_default_branch(true)?));
        Ok(Self { commit, reflog_position: None, last_base: None })
    }

    /// Returns `default_base` with the edits of the session's commits reverted.
    pub(super) fn find_base(&self, git: &Git, default_base: &ObjectId) -> Result<ObjectId, GitError> {
        if [&self.commit, &self.last_base].into_iter().flatten().any(|commit| commit == default_base) {
            return Ok(default_base.clone());
        }
        let Some(entries) = self.read_session_reflog(git)? else {
            // With no reflog, every commit since the start counts as the session's.
            let common_ancestor = self.commit.as_ref().and_then(|start| git.find_merge_base(start, default_base));
            return Ok(common_ancestor.unwrap_or_else(|| default_base.clone()));
        };
        let mut edits = collect_edits(self.commit.as_ref(), &entries);
        let merged_commits = list_merged_commits(git, self.commit.as_ref(), &entries)?;
        for commit in &merged_commits {
            let old_commit = git.resolve_commit(&format!("{commit}^"));
            edits.entry(commit.as_str()).or_insert(SessionEdit {
                old_commit,
                new_commit: commit.clone(),
                amends_other_commit: false,
            });
        }
        let mut base = default_base.clone();
        if edits.is_empty() {
            return Ok(base);
        }
        let new_commits = git.list_commits(&RevisionRange::from_tip(default_base).excluding(&self.commit))?;
        for edit in new_commits.iter().rev().filter_map(|commit| edits.get(commit.as_str())) {
            base = edit.revert(git, &base)?;
        }
        Ok(base)
    }

    /// Returns the entries since the session began, oldest first, or `None` if the reflog does not reach back that far.
    fn read_session_reflog(&self, git: &Git) -> Result<Option<Vec<ReflogEntry>>, GitError> {
        let mut entries = git.read_reflog(MAX_REFLOG_ENTRIES)?;
        entries.reverse();
        let Some(position) = &self.reflog_position else { return Ok(self.commit.is_none().then_some(entries)) };
        let mut matching_indexes = (0..entries.len()).filter(|&index| entries[index].key == position.key);
        let start_index = matching_indexes.nth(position.duplicate_count);
        Ok(start_index.map(|index| entries.split_off(index + 1)))
    }
}

/// Returns the commits that the session merged from local branches, such as one that it wrote in another worktree.
fn list_merged_commits(
    git: &Git,
    start: Option<&ObjectId>,
    entries: &[ReflogEntry],
) -> Result<Vec<ObjectId>, GitError> {
    let is_remote = |name: &str| {
        name.contains(['@', ' '])
            || name == "FETCH_HEAD"
            || git.resolve_commit(&format!("refs/remotes/{}", name.trim_start_matches("refs/remotes/"))).is_some()
    };
    let (mut commits, mut previous_head) = (Vec::new(), start);
    for entry in entries {
        if entry.merged_name.as_deref().is_some_and(|name| !is_remote(name)) {
            commits.extend(git.list_commits(&RevisionRange::from_tip(&entry.commit).excluding(previous_head))?);
        }
        previous_head = Some(&entry.commit);
    }
    Ok(commits)
}

/// Returns the edit of each commit that the session created, keyed by commit id. `entries` are oldest first.
fn collect_edits<'a>(start: Option<&'a ObjectId>, entries: &'a [ReflogEntry]) -> HashMap<&'a str, SessionEdit> {
    let mut edits: HashMap<&str, SessionEdit> = HashMap::new();
    let mut edits_by_authorship: HashMap<&str, SessionEdit> = HashMap::new();
    let mut previous_head = start;
    for entry in entries {
        let new_commit = entry.commit.clone();
        let full_commit_edit = SessionEdit {
            old_commit: entry.first_parent.clone(),
            new_commit: new_commit.clone(),
            amends_other_commit: false,
        };
        let edit = match entry.action {
            ReflogAction::Create => Some(full_commit_edit),
            ReflogAction::Amend => Some(match previous_head.and_then(|head| edits.get(head.as_str())) {
                Some(amended_edit) => SessionEdit { new_commit, ..amended_edit.clone() },
                None => SessionEdit { old_commit: previous_head.cloned(), new_commit, amends_other_commit: true },
            }),
            ReflogAction::Replay => match edits_by_authorship.get(entry.authorship.as_str()) {
                Some(original_edit) if original_edit.amends_other_commit => Some(original_edit.clone()),
                Some(_) => Some(full_commit_edit),
                None => None,
            },
            ReflogAction::Move => None,
        };
        if let Some(edit) = edit {
            edits_by_authorship.insert(&entry.authorship, edit.clone());
            edits.insert(entry.commit.as_str(), edit);
        }
        previous_head = Some(&entry.commit);
    }
    edits
}

impl SessionEdit {
    /// Returns a commit with the files of `base`, but without this edit. If it has to be created, it is on no branch.
    fn revert(&self, git: &Git, base: &ObjectId) -> Result<ObjectId, GitError> {
        let old_commit = match &self.old_commit {
            Some(commit) => commit.clone(),
            None => git.create_temporary_commit(&git.get_empty_tree()?, &[])?,
        };
        if *base == self.new_commit {
            return Ok(old_commit);
        }
        let later_changes = git.diff_files(&self.new_commit, base)?;
        let mut blobs = Vec::new();
        for (path, change) in git.diff_files(&old_commit, &self.new_commit)? {
            let blob = match later_changes.get(&path) {
                Some(later_change) => revert_file_change(git, change, later_change.new.as_ref())?,
                None => change.old,
            };
            blobs.push((path, blob));
        }
        git.create_temporary_commit(&git.write_tree_with_edits(base, &blobs)?, &[base.into()])
    }
}

/// Returns `current_blob` with `change` reverted, or the blob from before `change` if later edits conflict. Returns
/// `None` if the file should not exist.
fn revert_file_change(
    git: &Git,
    change: FileChange,
    current_blob: Option<&BlobEntry>,
) -> Result<Option<BlobEntry>, GitError> {
    // A file that a later commit deleted stays deleted.
    if current_blob.is_none() || change.old.is_none() {
        return Ok(None);
    }
    let (old_content, new_content) = (git.read_blob(change.old.as_ref())?, git.read_blob(change.new.as_ref())?);
    match git.merge_file(&git.read_blob(current_blob)?, &new_content, &old_content)?.map(String::from_utf8) {
        Some(Ok(text)) => git.write_blob(&text).map(Some),
        _ => Ok(change.old),
    }
}
