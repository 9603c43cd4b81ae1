//! A changed work item at the base and at the head, and what the changeset does to it.

use serde::Serialize;

use super::{ChangedItem, ItemSnapshot, ItemStatus, LayoutContext, progress_detection};
use crate::analysis::discovery::members;
use crate::analysis::evaluate::SpecDiff;
use crate::base::util::path::RepoPath;
use crate::model::event_log::EventLog;
use crate::model::item::Item;
use crate::model::layout::Layout;

/// An item that exists at the head, compared with its base.
pub(crate) struct ItemComparison<'a> {
    /// `None` if the changeset adds the item.
    pub base: Option<ItemSnapshot<'a>>,
    /// `base` with its encoding errors replaced. `None` if it has none, or the changeset contains code.
    lossy_base: Option<ItemSnapshot<'a>>,
    pub head: ItemSnapshot<'a>,
    pub diff: SpecDiff,
    pub policy: ItemPolicy,
    /// `None` if the item is evaluated as if the changeset contained no code.
    pub first_code_file: Option<&'a RepoPath>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EvaluationScope {
    /// The nodes that are started at the head or at the base.
    #[default]
    #[serde(rename = "so-far")]
    StartedNodes,
    /// Every agent node, because the changeset makes progress on the item and contains code.
    #[serde(rename = "whole")]
    AllNodes,
}

/// The conditions that determine which of one item's findings fail the gate.
#[derive(Clone, Copy, Default)]
pub(crate) struct ItemPolicy {
    pub scope: EvaluationScope,
    pub has_progress: bool,
    /// Whether the item is archived, or moved to a directory that no later gate will evaluate.
    pub leaves_layout: bool,
    pub allows_baseline_suppression: bool,
    /// Whether `--strict` leaves `item-deleted` a warning.
    pub allows_deletion: bool,
}

impl<'a> ItemComparison<'a> {
    /// Returns the snapshot that progress and inherited findings are determined from.
    pub(crate) fn decoded_base(&self) -> Option<&ItemSnapshot<'a>> {
        self.lossy_base.as_ref().or(self.base.as_ref())
    }
}

impl LayoutContext<'_> {
    /// Evaluates `changed_item` at the base. Returns `None` if the changeset adds it.
    pub(crate) fn evaluate_base(&self, changed_item: &ChangedItem) -> Option<ItemSnapshot<'_>> {
        Some(ItemSnapshot::evaluate(&self.evaluator, &self.changeset.base_tree, changed_item.base_directory()?))
    }

    /// Evaluates `changed_item`, which must not be deleted, at the base and at the head.
    pub(crate) fn compare_item<'a>(
        &'a self,
        changed_item: &ChangedItem,
        first_code_file: Option<&'a RepoPath>,
    ) -> ItemComparison<'a> {
        let base = self.evaluate_base(changed_item);
        let head = ItemSnapshot::evaluate(&self.evaluator, &self.changeset.head_tree, &changed_item.directory);
        let lossy_base =
            base.as_ref().filter(|_| first_code_file.is_none()).and_then(|snapshot| self.evaluate_lossily(snapshot));
        let policy =
            self.compute_item_policy(changed_item, lossy_base.as_ref().or(base.as_ref()), &head, first_code_file);
        let diff = self.diff_spec(base.as_ref(), Some(&head));
        ItemComparison { base, lossy_base, head, diff, policy, first_code_file }
    }

    /// Compares the specs of `base` and `head`. An unreadable file is reported only if the changeset modifies it, since
    /// no other file can hide a regression.
    pub(crate) fn diff_spec(&self, base: Option<&ItemSnapshot<'_>>, head: Option<&ItemSnapshot<'_>>) -> SpecDiff {
        let mut diff = self.evaluator.diff_spec(
            &self.changeset.base_tree,
            base.map(ItemSnapshot::as_revision),
            head.map(ItemSnapshot::as_revision),
        );
        diff.uncompared_findings
            .retain(|finding| finding.unread_paths.iter().any(|path| self.changeset.has_changes_under(path)));
        diff
    }

    /// Evaluates `base` again with its changed artifacts decoded lossily. Returns `None` if it has no encoding error.
    /// Without this, converting a file to UTF-8 would make each of its existing findings and completed tasks count as
    /// new.
    fn evaluate_lossily(&self, base: &ItemSnapshot<'_>) -> Option<ItemSnapshot<'_>> {
        if !base.item.has_encoding_error() {
            return None;
        }
        let item = Item::with_lossy_decoding(&self.changeset.base_tree, base.item.directory.clone());
        let log = EventLog::read(&item);
        Some(ItemSnapshot { verdict: self.evaluator.evaluate_as_committed(&item, &log), item, log })
    }

    fn compute_item_policy(
        &self,
        changed_item: &ChangedItem,
        base: Option<&ItemSnapshot<'_>>,
        head: &ItemSnapshot<'_>,
        first_code_file: Option<&RepoPath>,
    ) -> ItemPolicy {
        let leaves_layout = match changed_item.status {
            ItemStatus::Renamed { .. } => !self.is_in_any_layout(&changed_item.directory),
            _ => self.head_layout.find_archived_directory(&EventLog::get_path(&changed_item.directory)).is_some(),
        };
        // An item that keeps its name while `specDir` changes keeps its identity.
        let is_renamed = base.is_some_and(|base| base.item.id() != head.item.id());
        let has_new_identity = leaves_layout || is_renamed;
        let graph = self.evaluator.graph;
        let has_progress =
            !graph.is_reference && (has_new_identity || progress_detection::has_progress(graph, base, head));
        ItemPolicy {
            scope: if has_progress && first_code_file.is_some() {
                EvaluationScope::AllNodes
            } else {
                EvaluationScope::StartedNodes
            },
            has_progress,
            leaves_layout,
            // Disable baseline suppression when the item is renamed or archived and the changeset contains code.
            allows_baseline_suppression: !(has_new_identity && first_code_file.is_some()),
            allows_deletion: first_code_file.is_none(),
        }
    }

    /// Whether later gates will find an item at `item_directory`, in any layout of the graph and in any project.
    fn is_in_any_layout(&self, item_directory: &RepoPath) -> bool {
        let head_tree = &self.changeset.head_tree;
        let contains_item = |layout: Layout| {
            !layout.is_required_marker_missing(head_tree)
                && layout.resolve(head_tree).is_ok_and(|layout| layout.is_item_location(head_tree, item_directory))
        };
        let mut projects = members::list_enclosing_members(item_directory).into_iter().chain([RepoPath::root()]);
        self.head_layout.is_item_location(head_tree, item_directory)
            || projects.any(|project| {
                self.item_root.graph.layouts().any(|layout| {
                    (project.is_root() || self.item_root.graph.source.bundle_name.is_some())
                        && contains_item(layout.with_prefix(&project))
                })
            })
    }
}
