//! The board commands. Each receives its mission and package as a [`MissionSelector`].

mod claim;
mod merge;
mod moves;
mod selector;
mod status;

pub(crate) use claim::{NextOutput, StepResult, run_implement, run_next, run_review, verify_review_prompt};
pub(crate) use merge::{MergeRequest, abort_merge, dry_run_merge, run_merge};
pub(crate) use moves::{MarkStatusOutput, finalize_tasks, mark_subtasks, move_task, run_guard};
pub(crate) use selector::{MissionSelector, create_context_token, load_context_token};
pub(crate) use status::{MaterializeOutput, StatusOutput, load_boards, materialize_boards};

use super::ExitStatus;
use crate::workflow::board::Mission;

/// The result of a board command for one mission.
pub(crate) struct MissionResult<T> {
    pub mission_slug: String,
    pub result: T,
    pub exit_status: ExitStatus,
}

impl<T> MissionResult<T> {
    fn new(mission: &Mission, result: T) -> Self {
        Self { mission_slug: mission.slug().to_owned(), result, exit_status: ExitStatus::Success }
    }
}
