//! A work item with its event log and verdict, at the base or at the head of a changeset.

use crate::analysis::evaluate::{Evaluator, ItemRevision, Verdict};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::event_log::EventLog;
use crate::model::item::Item;

pub(crate) struct ItemSnapshot<'tree> {
    pub item: Item<'tree>,
    pub log: EventLog,
    pub verdict: Verdict,
}

impl<'tree> ItemSnapshot<'tree> {
    pub(crate) fn evaluate(evaluator: &Evaluator<'_>, tree: &'tree FileTree, item_directory: &RepoPath) -> Self {
        let item = Item::new(tree, item_directory.clone());
        let log = EventLog::read(&item);
        Self { verdict: evaluator.evaluate_as_committed(&item, &log), item, log }
    }

    pub(crate) fn as_revision(&self) -> ItemRevision<'_> {
        ItemRevision { item: &self.item, board: self.verdict.board.as_ref() }
    }
}
