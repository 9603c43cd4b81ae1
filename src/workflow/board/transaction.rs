//! A single write to a board: lock, read, let the caller build events, append, commit.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::PathBuf;

use super::Mission;
use super::log_location::LogLocation;
use crate::base::diagnostic::{Error, Result, Rule};
use crate::base::git::{Checkout, Git};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::board::{Board, WORKTREES_DIRECTORY, project};
use crate::model::event_log::{EventLog, EventLogWriter, ItemLock, NewEvent};
use crate::model::item::Item;

/// A write transaction that owns the item's lock. Dropping it before [`BoardTransaction::append_and_try_commit`] changes
/// nothing.
pub struct BoardTransaction<'a> {
    pub mission: &'a Mission,
    pub board: Board,
    /// Runs git in the mission's root.
    pub git: Git,
    /// The root of the checkout that contains the event log.
    pub log_root: PathBuf,
    writer: RefCell<Option<EventLogWriter>>,
}

impl Mission {
    pub fn begin_transaction(&self) -> Result<BoardTransaction<'_>> {
        let git = ItemLock::acquire(&self.root, self.slug())?.create_git(&self.root);
        self.ensure_no_interrupted_merge()?;
        self.begin_transaction_with_lock(git)
    }

    /// Begins a transaction with `locked_git`, which must already own the item's lock.
    pub fn begin_transaction_with_lock(&self, locked_git: Git) -> Result<BoardTransaction<'_>> {
        let log_root = match LogLocation::resolve(&self.root, &self.directory, &self.metadata) {
            LogLocation::Checkout(log_root) => log_root,
            LogLocation::Branch { branch, tip, worktree: default_worktree } => {
                if locked_git.resolve_branch_tip(&branch).is_none() {
                    locked_git.create_branch(&branch, &tip)?;
                }
                project::create_ignored_directory(&self.root, WORKTREES_DIRECTORY)?;
                self.prefix().to_absolute(&locked_git.ensure_worktree(&branch, &default_worktree)?)
            }
        };
        if log_root == self.root {
            self.ensure_head_attached(&locked_git)?;
        }
        let (writer, log) = EventLogWriter::open(&log_root, &self.directory)?;
        if log_root == self.root {
            self.ensure_log_up_to_date(&locked_git, &log)?;
        }
        let trees = [&self.root, &log_root].map(|root| FileTree::from_single_directory(root, &self.directory));
        let [item, log_item] = trees.each_ref().map(|tree| Item::new(tree, self.directory.clone()));
        let board = Board::read(&item, &log_item, &log).ensure_valid()?;
        Ok(BoardTransaction { mission: self, board, git: locked_git, log_root, writer: Some(writer).into() })
    }
}

impl BoardTransaction<'_> {
    /// Appends `events` to the log, then commits the log and `extra_paths`. The events take effect once appended, so a
    /// failed commit is only a warning.
    pub fn append_and_try_commit(&self, events: &[NewEvent], extra_paths: &[RepoPath], message: &str) -> Result<()> {
        let log_path = EventLog::get_path(&self.mission.directory);
        let writer = self.writer.take().ok_or_else(|| Error::new("the log was already written", "run this again"))?;
        writer.append(events)?;
        let paths = [extra_paths, std::slice::from_ref(&log_path)].concat();
        if self.board.log_errors.iter().any(|finding| finding.rule == Rule::LogTorn) {
            self.add_warning(format!("{log_path} ended in a truncated event, which was moved to {log_path}.torn"));
        }
        self.commit_paths(&self.git.with_directory(&self.log_root), &paths, message);
        Ok(())
    }

    pub fn commit_paths(&self, git: &Git, paths: &[RepoPath], message: &str) {
        if let Err(error) = git.commit_paths(paths, &format!("chore({}): {message}", self.mission.slug())) {
            self.add_warning(format!("recorded, but not committed: {error}"));
        }
    }

    pub fn add_warning(&self, warning: String) {
        self.mission.warnings.add(warning);
    }

    /// Returns an error unless `finalize-tasks` has run.
    pub fn ensure_finalized(&self) -> Result<()> {
        if self.mission.is_finalized(&self.board) {
            return Ok(());
        }
        let help = format!("run `{}`", self.mission.format_command("finalize-tasks"));
        Err(Error::policy_violation(format!("the tasks of {} are not finalized", self.mission.slug()), help))
    }
}

impl Mission {
    /// Returns an error on a detached HEAD, where the transition's commit would be lost at the next checkout.
    pub fn ensure_head_attached(&self, git: &Git) -> Result<()> {
        let Some(checkout) = Checkout::discover(&self.root) else { return Ok(()) };
        if self.metadata.target_branch.as_ref().is_some_and(|target| checkout.is_on_branch(target))
            || git.get_current_branch().is_some()
        {
            return Ok(());
        }
        let branch = self.metadata.target_branch.as_ref().map_or("a branch".to_owned(), ToString::to_string);
        Err(Error::policy_violation(
            format!("nothing was recorded: {} is on a detached HEAD, where a move would be lost", self.root.display()),
            format!("finish any rebase or bisect, keep any new commits with `git branch NAME`, and switch to {branch}"),
        ))
    }

    /// Returns an error if a merge was interrupted while writing the checkout. The log may then be partially written,
    /// or contain `done` events that the target branch lacks.
    pub(super) fn ensure_no_interrupted_merge(&self) -> Result<()> {
        if !self.target_update_marker_path().exists() {
            return Ok(());
        }
        Err(Error::policy_violation(
            format!("nothing was recorded: a merge of {} stopped while it was writing the checkout", self.slug()),
            format!("run `{}`, or cancel the merge with --abort", self.format_command("merge --resume")),
        ))
    }

    /// Returns an error if the target branch has events that `log` lacks. An outdated log would offer packages that are
    /// already claimed.
    fn ensure_log_up_to_date(&self, git: &Git, log: &EventLog) -> Result<()> {
        let Some((target, checkout)) = self.metadata.target_branch.as_ref().zip(Checkout::discover(&self.root)) else {
            return Ok(());
        };
        let target_tip = (!checkout.is_on_branch(target)).then(|| git.resolve_branch_tip(target)).flatten();
        let Some(tree) = target_tip.and_then(|target_tip| FileTree::from_commit(&self.root, &target_tip).ok()) else {
            return Ok(());
        };
        let known_event_ids: HashSet<_> = log.board_events.iter().map(|event| &event.event_id).collect();
        if EventLog::read(&Item::new(&tree, self.directory.clone()))
            .board_events
            .iter()
            .all(|event| known_event_ids.contains(&event.event_id))
        {
            return Ok(());
        }
        Err(Error::policy_violation(
            format!("the board of {} in {} is behind the one on {target}", self.slug(), self.root.display()),
            format!("check out {target} in the primary checkout, or merge it into the branch that is there"),
        ))
    }

    pub fn is_finalized(&self, board: &Board) -> bool {
        board.has_transitions || (self.metadata.lanes_file.is_some() && !board.packages.is_empty())
    }
}
