//! Counts an item's tasks by their checkboxes or, on a board, by the lanes of the work packages.

use serde::Serialize;

use super::HookInput;
use crate::base::util::regex_pattern::RegexPattern;
use crate::model::event_log::Lane;
use crate::model::spec::{Task, TaskState, Tasks};
use crate::parse::markdown::Document;

/// Counts tasks, excluding the optional ones that are not done.
#[derive(Debug)]
pub struct TaskCounter {
    /// Whether a task marked with `*` or "(optional)" is optional.
    pub(super) allows_marked_optional: bool,
    /// A regex for the text after the checkbox of an optional task.
    pub(super) optional_pattern: Option<RegexPattern>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct TaskCounts {
    pub done: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub waived: usize,
    pub total: usize,
}

impl TaskCounts {
    pub fn open_count(self) -> usize {
        self.total - self.done - self.waived
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl TaskCounter {
    /// Whether `task` can remain unchecked, because it or one of its ancestors is optional.
    pub fn is_optional(&self, task: Task<'_>) -> bool {
        task.ancestors().any(|task| {
            (self.allows_marked_optional && task.is_marked_optional())
                || self.optional_pattern.as_ref().is_some_and(|pattern| pattern.is_match(task.text_after_checkbox()))
        })
    }

    /// Returns all tasks of `document` except the optional ones that are not done.
    pub(super) fn list_counted_tasks<'d>(&self, document: &'d Document) -> impl Iterator<Item = Task<'d>> {
        Tasks::from_document(document).iter_with_checkbox().filter(|&task| task.is_done() || !self.is_optional(task))
    }

    pub fn count_tasks(&self, input: &HookInput<'_>) -> TaskCounts {
        if let Some(board) = input.board {
            return TaskCounts {
                done: board.filter_by_lane(Lane::is_accepted_or_canceled).count(),
                waived: 0,
                total: board.packages.len(),
            };
        }
        let mut counts = TaskCounts::default();
        for task in input.documents().flat_map(|document| self.list_counted_tasks(document)) {
            counts.total += 1;
            match task.state() {
                TaskState::Done => counts.done += 1,
                TaskState::Waived => counts.waived += 1,
                TaskState::Open => {}
            }
        }
        counts
    }
}
