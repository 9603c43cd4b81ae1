//! Finds the work package that a task belongs to.

use std::collections::HashMap;

use super::Task;
use crate::base::util::path::RepoPath;
use crate::model::board::{Board, WorkPackage};
use crate::model::event_log::PackageId;
use crate::parse::markdown::Document;

/// Maps tasks to a board's work packages. A package's lane determines whether its tasks are done, regardless of their
/// checkboxes.
#[derive(Default)]
pub(super) struct PackageLookup<'a> {
    board: Option<&'a Board>,
    pub by_file: HashMap<&'a RepoPath, &'a WorkPackage>,
    by_subtask: HashMap<String, &'a WorkPackage>,
    is_all_accepted: bool,
}

impl<'a> PackageLookup<'a> {
    pub(crate) fn from_board(board: Option<&'a Board>) -> Self {
        let is_all_accepted = board.is_some_and(|board| {
            !board.packages.is_empty() && board.packages.iter().all(|package| package.lane().is_accepted())
        });
        let mut package_lookup = Self { board, is_all_accepted, ..Self::default() };
        for package in board.into_iter().flat_map(|board| &board.packages) {
            package_lookup.by_file.extend(package.file.path.iter().map(|path| (path, package)));
            package_lookup.by_subtask.extend(package.file.subtasks.iter().map(|id| (id.to_uppercase(), package)));
        }
        package_lookup
    }

    /// Whether `task` is done. A task that belongs to no package is done if it is checked or all packages are accepted.
    pub(crate) fn is_task_done(&self, document: &Document, task: Task<'_>) -> bool {
        match self.find_package(document, task) {
            Some(package) => package.lane().is_accepted(),
            None => task.is_done() || self.is_all_accepted,
        }
    }

    /// Returns the package that `task` or an ancestor task names or is a subtask of, or else the package that an
    /// enclosing heading names. Returns `None` if there is none.
    fn find_package(&self, document: &Document, task: Task<'_>) -> Option<&'a WorkPackage> {
        let board = self.board?;
        let find_by_name = |text: &str| board.get_package(&PackageId::from_title(text)?);
        let find_by_subtask = |task: Task<'_>| self.by_subtask.get(&task.number()?.to_string().to_uppercase()).copied();
        let ancestor_package = task.ancestors().find_map(|task| find_by_name(task.text()).or(find_by_subtask(task)));
        ancestor_package.or_else(|| {
            document
                .list_enclosing_headings(task.span().start)
                .find_map(|heading| find_by_name(document.get_heading_text(heading)))
        })
    }
}
