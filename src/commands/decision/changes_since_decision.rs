//! The changes since a node's last decision, which are shown to the user who makes the next decision.

use super::approved_files::ApprovedCodeFiles;
use crate::analysis::evaluate::{Evaluator, ItemRevision, SpecDiff};
use crate::base::diagnostic::Result;
use crate::base::git::{Git, PathFilter, Revision, RevisionRange};
use crate::base::vfs::FileTree;
use crate::model::event_log::{CodeDigests, DecisionKind, DecisionPayload};
use crate::model::item::Item;

/// Maximum number of the item's commits to search for the text that the last decision covered.
const MAX_COMMIT_COUNT: usize = 50;

pub struct ChangesSinceDecision {
    pub last_decision: DecisionKind,
    /// The changed artifacts, followed by the changed code files.
    pub files: Vec<String>,
    /// `None` if no commit contains the text that the last decision covered.
    pub diff: Option<SpecDiff>,
}

impl ChangesSinceDecision {
    pub(super) fn compute(
        git: &Git,
        evaluator: &Evaluator<'_>,
        item: &Item<'_>,
        node_index: usize,
        last_payload: &DecisionPayload,
        approved_files: Option<&ApprovedCodeFiles>,
    ) -> Result<Self> {
        let mut files = evaluator.approvals.list_changed_files(item, node_index, last_payload);
        let diff = if files.is_empty() {
            Some(SpecDiff::default())
        } else {
            compute_diff_since_decision(git, evaluator, item, node_index, last_payload)
        };
        if let Some(approved_files) = approved_files.filter(|_| last_payload.outcome == DecisionKind::Approved) {
            files.extend(approved_files.changeset.list_code_changed_since(
                last_payload.code_digests().unwrap_or(&CodeDigests::new()),
                &approved_files.files,
            )?);
        }
        Ok(Self { last_decision: last_payload.outcome, files, diff })
    }
}

/// Diffs `item` against the text that `last_payload` covered, or returns `None` if no recent commit contains that text.
/// A decision stores only digests, so the text must be found in git history.
fn compute_diff_since_decision(
    git: &Git,
    evaluator: &Evaluator<'_>,
    item: &Item<'_>,
    node_index: usize,
    last_payload: &DecisionPayload,
) -> Option<SpecDiff> {
    let revision_range = RevisionRange::from_tip(Revision::head())
        .with_path_filter(PathFilter::Within { directory: item.directory.clone(), except: Vec::new() });
    let commits = git.list_latest_commits(&revision_range, MAX_COMMIT_COUNT).ok()?;
    let mut trees = commits.iter().filter_map(|commit| FileTree::from_commit(git.directory(), commit).ok());
    let tree = trees.find(|tree| {
        evaluator
            .approvals
            .list_changed_files(&Item::new(tree, item.directory.clone()), node_index, last_payload)
            .is_empty()
    })?;
    let old_item = Item::new(&tree, item.directory.clone());
    let mut diff = evaluator.diff_spec(
        &tree,
        Some(ItemRevision { item: &old_item, board: None }),
        Some(ItemRevision { item, board: None }),
    );
    let covered_artifacts = evaluator.graph.list_covered_artifacts(node_index);
    diff.changes.retain(|change| {
        change
            .entry
            .path
            .strip_prefix(&item.directory)
            .is_some_and(|file| covered_artifacts.iter().any(|name| name.matches_path(file)))
    });
    Some(diff)
}
