//! The board workflow: lane transitions and their preconditions, worktrees, reviews, context tokens and `next`.

mod clean_check;
pub(super) mod conflicts;
mod event_builder;
mod file_ownership;
mod finalize;
mod guard;
mod implement;
mod lane_assignment;
pub(super) mod log_location;
pub(super) mod merge_status;
mod move_task;
pub(crate) mod next;
mod preconditions;
mod prompt;
mod rejection;
mod review;
mod review_record;
mod subtasks;
mod token;
mod transaction;
mod workspace;

use std::path::PathBuf;

pub(crate) use event_builder::{EventBuilder, TransitionDetails};
pub use finalize::FinalizeOptions;
pub(crate) use finalize::FinalizeOutput;
pub(crate) use guard::{GuardOutput, check_staged_files, find_worktree_mission};
pub(crate) use implement::PackageAssignment;
pub use log_location::evaluate_with_live_board;
pub(crate) use log_location::read_live_board;
pub(crate) use move_task::MoveOutput;
pub use move_task::MoveRequest;
pub(crate) use prompt::ReviewPromptHeader;
pub(crate) use review::ReviewContext;
use serde::Serialize;
use serde_json::Value;
pub(crate) use subtasks::SubtaskState;
pub(crate) use token::{ContextToken, TokenContext};
pub(crate) use transaction::BoardTransaction;
pub(crate) use workspace::Workspace;

use crate::analysis::discovery::members;
use crate::analysis::evaluate::Evaluator;
use crate::base::diagnostic::{Error, Result, Warnings};
use crate::base::git::{Branch, Checkout, Git};
use crate::base::util::path::{RepoPath, is_safe_name};
use crate::base::util::text::quote_shell_argument;
use crate::base::vfs::FileTree;
use crate::model::board::{Board, MissionMetadata, project};
use crate::model::graph::Graph;
use crate::model::item::Item;

/// A work item that is run as a board, in the checkout that stores its state.
#[derive(Debug)]
pub struct Mission {
    pub root: PathBuf,
    pub directory: RepoPath,
    pub metadata: MissionMetadata,
    /// Problems that are reported without failing the command.
    pub warnings: Warnings,
    prefix: RepoPath,
}

impl Mission {
    pub fn open(root: PathBuf, item_directory: RepoPath, warnings: Warnings) -> Result<Self> {
        let tree = FileTree::from_single_directory(&root, &item_directory);
        let item = Item::new(&tree, item_directory);
        let metadata = item
            .check_readable()
            .map_or_else(|| MissionMetadata::read(&item), |error| Err(error.into()))
            .map_err(|error| {
                Error::new(format!("the board of {} cannot be read", item.id()), error.help.clone())
                    .with_findings(vec![*error])
            })?;
        Ok(Self { directory: item.directory.clone(), prefix: Checkout::find_prefix(&root), root, metadata, warnings })
    }

    /// Loads an evaluator for `graph` with the templates of the mission's project, which may be a monorepo member.
    fn load_evaluator<'graph>(&self, graph: &'graph Graph, tree: &FileTree) -> Result<Evaluator<'graph>> {
        let contains_item = |member: &RepoPath| {
            graph.layouts().any(|layout| self.directory.is_within(layout.with_prefix(member).parent()))
        };
        Evaluator::load_for_project(
            graph,
            tree,
            &members::list_enclosing_members(&self.directory).into_iter().find(contains_item).unwrap_or_default(),
        )
    }

    /// Returns a copy of the mission with its metadata reread from disk.
    fn reopen(&self) -> Result<Self> {
        Self::open(self.root.clone(), self.directory.clone(), self.warnings.clone())
    }

    pub fn slug(&self) -> &str {
        self.directory.name()
    }

    /// Returns the name of the mission's directories under `.kittify/runtime`.
    pub fn id(&self) -> &str {
        self.metadata.mission_id.as_deref().filter(|id| is_safe_name(id)).unwrap_or(self.slug())
    }

    /// Reads the current board without locking or writing anything.
    pub fn read_board(&self) -> Result<Board> {
        log_location::read_board(
            &Item::new(&FileTree::from_single_directory(&self.root, &self.directory), self.directory.clone()),
            None,
        )
        .ensure_readable()
    }

    pub(crate) fn report_board_warnings(&self, board: &Board) {
        for warning in &board.warnings {
            self.warnings.add(format!("{warning}; {}", warning.help));
        }
    }

    /// Returns the branch that the mission merges into, or an error if none is configured.
    pub fn target_branch(&self) -> Result<&Branch> {
        self.metadata.target_branch.as_ref().ok_or_else(|| {
            Error::new(
                format!("{} has no target branch", self.slug()),
                format!("run `{}`", self.format_command("finalize-tasks")),
            )
        })
    }

    /// Formats a `the-loop` command line with `arguments` and this mission's `--mission` option, for use in messages.
    pub fn format_command(&self, arguments: &str) -> String {
        format!("the-loop {arguments} --mission {}", quote_shell_argument(self.slug()))
    }

    /// Serializes `record`, which contains this mission's `root`. Returns an error if `root` is not valid UTF-8.
    fn serialize_record(&self, record: &impl Serialize) -> Result<Value> {
        serde_json::to_value(record).map_err(|error| {
            Error::new(
                format!("the repository path {} cannot be stored: {error}", self.root.display()),
                "move the repository to a path that is valid UTF-8",
            )
        })
    }

    /// Returns the path of `root` relative to the work tree root.
    pub fn prefix(&self) -> RepoPath {
        self.prefix.clone()
    }

    /// Returns the item directory relative to the work tree root, as git reports paths.
    pub fn work_tree_relative_directory(&self) -> RepoPath {
        self.prefix().join(self.directory.as_str())
    }

    /// Returns the directory that contains a merge's state and workspace.
    pub fn merge_state_directory(&self) -> PathBuf {
        self.root.join(project::RUNTIME_DIRECTORY).join("merge").join(self.id())
    }

    /// Returns the path of the marker file that exists while a merge writes the target branch's checkout.
    pub fn target_update_marker_path(&self) -> PathBuf {
        self.merge_state_directory().join("landing")
    }

    /// Returns the root of the work tree that contains `root`.
    pub fn work_tree_root(&self) -> &std::path::Path {
        self.root.ancestors().nth(self.prefix.segments().count()).unwrap_or(&self.root)
    }

    pub fn git(&self) -> Git {
        Git::new(&self.root)
    }
}
