//! Classifies each reviewed file change by its status in the merge result.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::diagnostic::Result;
use crate::base::git::{BlobEntry, FileChange, Git, ObjectId, RevisionRange};
use crate::base::util::path::RepoPath;
use crate::model::board::WorkPackage;

/// A package's changes at the reviewed commit.
pub(crate) struct ReviewedChanges<'a> {
    pub package: &'a WorkPackage,
    pub base: ObjectId,
    pub head: ObjectId,
    pub files: BTreeMap<RepoPath, FileChange>,
    /// True if the changes were committed directly to the target branch, or have since been merged into it.
    pub is_on_target: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReviewedFileStatus {
    Unchanged,
    /// The file has its content from before the package.
    Reverted,
    /// Some of the edited lines have their content from before the package.
    PartiallyReverted,
    /// The edited lines were changed again, or the file was renamed.
    Modified,
    /// The file was deleted, or no line that the package added is left in it.
    Replaced,
}

impl ReviewedChanges<'_> {
    /// Returns the elements of `all_reviewed` that were submitted after `self` and also change `path`.
    pub(crate) fn find_later_edits<'all>(
        &self,
        path: &RepoPath,
        all_reviewed: &'all [ReviewedChanges<'_>],
    ) -> impl Iterator<Item = &'all ReviewedChanges<'all>> {
        let is_later = |other: &ReviewedChanges<'_>| other.package.state.submitted_at > self.package.state.submitted_at;
        all_reviewed.iter().filter(move |other| is_later(other) && other.files.contains_key(path))
    }

    /// Returns the status of each reviewed file. `changes_since_review` is the diff from the reviewed commit to
    /// `result`.
    pub(crate) fn classify_files(
        &self,
        work_tree_git: &Git,
        changes_since_review: &BTreeMap<RepoPath, FileChange>,
        result: &ObjectId,
    ) -> Result<BTreeMap<RepoPath, ReviewedFileStatus>> {
        let is_deleted = |path: &RepoPath| changes_since_review.get(path).is_some_and(|file| file.new.is_none());
        let mut renamed = BTreeSet::new();
        if self.files.keys().any(is_deleted) {
            renamed.extend(work_tree_git.list_rename_sources(&self.head, result)?);
        }
        let mut statuses = BTreeMap::new();
        for (path, change) in &self.files {
            let status = match changes_since_review.get(path) {
                None => ReviewedFileStatus::Unchanged,
                Some(_) if renamed.contains(path) => ReviewedFileStatus::Modified,
                Some(FileChange { new: result_blob, .. }) if *result_blob == change.old => ReviewedFileStatus::Reverted,
                Some(FileChange { new: None, .. }) => ReviewedFileStatus::Replaced,
                Some(FileChange { new: Some(result_blob), .. }) => {
                    self.classify_edit(work_tree_git, path, change, result_blob)?
                }
            };
            statuses.insert(path.clone(), status);
        }
        Ok(statuses)
    }

    /// Classifies `change` by reapplying it to `result_blob`. If that alters the content, part of the change was
    /// reverted.
    fn classify_edit(
        &self,
        work_tree_git: &Git,
        path: &RepoPath,
        change: &FileChange,
        result_blob: &BlobEntry,
    ) -> Result<ReviewedFileStatus> {
        let old_content = work_tree_git.read_blob(change.old.as_ref())?;
        let new_content = work_tree_git.read_blob(change.new.as_ref())?;
        let result_content = work_tree_git.read_blob(Some(result_blob))?;
        if change.old.is_some()
            && change.new.is_some()
            && !result_blob.is_submodule()
            && let Some(reapplied) = work_tree_git.merge_file(&result_content, &old_content, &new_content)?
        {
            return Ok(if reapplied == result_content {
                ReviewedFileStatus::Unchanged
            } else {
                ReviewedFileStatus::PartiallyReverted
            });
        }
        // The file matches its version in one of the package's earlier commits.
        if work_tree_git.has_blob_in_history(
            &RevisionRange::from_tip(&self.head).excluding([&self.base]),
            path,
            &result_blob.id,
        )? {
            return Ok(ReviewedFileStatus::PartiallyReverted);
        }
        Ok(classify_by_lines(
            &collect_significant_lines(&old_content),
            &collect_significant_lines(&new_content),
            &collect_significant_lines(&result_content),
        ))
    }
}

/// Classifies an edit that cannot be reapplied, because its lines or their context have changed since.
fn classify_by_lines(
    old_lines: &HashSet<&[u8]>,
    new_lines: &HashSet<&[u8]>,
    result_lines: &HashSet<&[u8]>,
) -> ReviewedFileStatus {
    let (added, removed) = (new_lines - old_lines, old_lines - new_lines);
    if !added.is_disjoint(result_lines) {
        ReviewedFileStatus::Modified
    } else if !removed.is_empty() && removed.is_subset(result_lines) {
        ReviewedFileStatus::PartiallyReverted
    } else if added.is_empty() {
        ReviewedFileStatus::Modified
    } else {
        ReviewedFileStatus::Replaced
    }
}

/// Returns the trimmed lines of `text`, excluding those that contain only ASCII punctuation or whitespace.
fn collect_significant_lines(text: &[u8]) -> HashSet<&[u8]> {
    let is_significant = |line: &&[u8]| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(is_significant).collect()
}
