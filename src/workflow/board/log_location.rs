//! Locates the authoritative event log for an item's board.

use std::path::{Path, PathBuf};

use crate::analysis::evaluate::{Evaluator, Verdict};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::git::{Branch, Checkout, Git, ObjectId};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::board::{Board, MissionMetadata, WORKTREES_DIRECTORY};
use crate::model::event_log::EventLog;
use crate::model::item::Item;

pub(crate) enum LogLocation {
    /// The checkout directory that the item's path is relative to.
    Checkout(PathBuf),
    /// The coordination branch, which is not checked out and may exist only on a remote.
    Branch { branch: Branch, tip: ObjectId, worktree: PathBuf },
}

impl LogLocation {
    /// Locates the log of `item_directory`. `root` must be in the primary checkout, or in the only checkout that has
    /// the item.
    pub(crate) fn resolve(root: &Path, item_directory: &RepoPath, metadata: &MissionMetadata) -> Self {
        let local_checkout = || Self::Checkout(root.to_path_buf());
        let Some((branch, checkout)) = metadata.coordination_branch.as_ref().zip(Checkout::discover(root)) else {
            return local_checkout();
        };
        let default_worktree = root.join(WORKTREES_DIRECTORY).join(format!("{}-coord", item_directory.name()));
        let is_on_branch = |worktree: Checkout| worktree.is_on_branch(branch);
        let git = Git::new(root);
        // Check the default worktree path first, since that needs no git subprocess.
        let worktree_root = Some(default_worktree.clone()).filter(|default_worktree| {
            Checkout::is_ready_worktree(default_worktree)
                && Checkout::discover(default_worktree).is_some_and(is_on_branch)
        });
        let find_other_checkout = || git.find_branch_checkout(branch).ok()?;
        match worktree_root
            .or_else(find_other_checkout)
            .filter(|worktree_root| Checkout::is_ready_worktree(worktree_root))
        {
            Some(worktree_root) => Self::Checkout(checkout.prefix.to_absolute(&worktree_root)),
            None => {
                let tip = git.resolve_branch_tip(branch).or_else(|| find_remote_tip(&git, branch, item_directory));
                tip.map_or_else(local_checkout, |tip| Self::Branch {
                    branch: branch.clone(),
                    tip,
                    worktree: default_worktree,
                })
            }
        }
    }

    pub(crate) fn open_tree(&self, root: &Path, item_directory: &RepoPath) -> std::io::Result<FileTree> {
        match self {
            Self::Checkout(log_root) => Ok(FileTree::from_single_directory(log_root, item_directory)),
            Self::Branch { tip, .. } => FileTree::from_commit(root, tip),
        }
    }
}

/// Returns the remote tip of `branch`, for a fresh clone. Returns `None` if the local log has transitions, because the
/// mission is then merged and the remote branch is obsolete.
fn find_remote_tip(git: &Git, branch: &Branch, item_directory: &RepoPath) -> Option<ObjectId> {
    let has_no_local_transitions = || {
        EventLog::read(&Item::new(&FileTree::from_disk(git.directory()), item_directory.clone())).transition_count == 0
    };
    git.find_remote_tip(branch).filter(|_| has_no_local_transitions())
}

/// Evaluates `item` in a checkout, with the current state of its board.
pub fn evaluate_with_live_board(evaluator: &Evaluator<'_>, item: &Item<'_>) -> Verdict {
    let log = EventLog::read(item);
    evaluator.evaluate(item, &log, read_live_board(item, &log))
}

/// Reads the current board of `item` from its authoritative log. Returns `None` if the item has no packages.
pub(crate) fn read_live_board(item: &Item<'_>, local_log: &EventLog) -> Option<Board> {
    Board::may_exist(item, local_log).then(|| read_board(item, Some(local_log))).filter(Board::has_packages)
}

/// Reads the board of `item`. `local_log` is the log in the item's own directory, if the caller has already read it.
pub(super) fn read_board(item: &Item<'_>, local_log: Option<&EventLog>) -> Board {
    let read_local_board = || match local_log {
        Some(log) => Board::read(item, item, log),
        None => Board::read(item, item, &EventLog::read(item)),
    };
    match find_authoritative_log_tree(item) {
        Ok(Some(tree)) => {
            let log_item = Item::new(&tree, item.directory.clone());
            Board::read(item, &log_item, &EventLog::read(&log_item))
        }
        Ok(None) => read_local_board(),
        Err(finding) => Board { log_errors: vec![*finding], ..read_local_board() },
    }
}

/// Returns the tree of the other checkout or branch that has the authoritative log, or `None` if the log of `item` is
/// authoritative.
fn find_authoritative_log_tree(item: &Item<'_>) -> Result<Option<FileTree>, Box<Finding>> {
    let Some(root) = item.tree.disk_root() else { return Ok(None) };
    let primary_root = Checkout::discover(root).and_then(|checkout| checkout.get_primary_checkout_path());
    let primary_root = primary_root.filter(|primary_root| item.directory.to_absolute(primary_root).is_dir());
    let location =
        LogLocation::resolve(primary_root.as_deref().unwrap_or(root), &item.directory, &MissionMetadata::read(item)?);
    if matches!(&location, LogLocation::Checkout(log_root) if log_root == root) {
        return Ok(None);
    }
    location.open_tree(root, &item.directory).map(Some).map_err(|error| {
        let message = format!("event log could not be read: {error}");
        let help = "the log is stored on the coordination_branch of meta.json; run `git fsck`";
        Box::new(Finding::new(Rule::LogUnreadable, EventLog::get_path(&item.directory), message).help(help))
    })
}
