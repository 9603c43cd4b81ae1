//! `next`, `implement` and `review`: find and claim work packages.

use std::path::Path;

use super::selector::ResolvedMission;
use super::{MissionResult, MissionSelector};
use crate::base::diagnostic::{Error, Result};
use crate::commands::{ExitStatus, Invocation};
use crate::model::board::Board;
use crate::workflow::board::next::{NextAction, NextRequest, NextStep, NextStepKind, select_next_action};
use crate::workflow::board::{Mission, PackageAssignment, ReviewPromptHeader};
use std::sync::Arc;

/// The result of an agent's previous step.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum StepResult {
    /// Take the next step; exit 1 if there is none to take
    Success,
    /// Take no step, and exit 1
    #[value(alias = "blocked")]
    Failed,
}

pub(crate) struct NextOutput {
    pub next_step: NextStep,
    pub board: Board,
    /// True if the step was only queried, and nothing was written.
    pub is_query: bool,
}

pub(crate) fn run_next(
    invocation: &Invocation,
    selector: &MissionSelector,
    last_step_result: Option<StepResult>,
) -> Result<MissionResult<NextOutput>> {
    let resolved = selector.resolve_mission(invocation)?;
    let request =
        NextRequest { mission: &resolved.mission, graph: resolved.graph()?, agent: selector.agent.as_deref() };
    let is_query = last_step_result != Some(StepResult::Success);
    let (next_step, board) = if is_query { request.query_step()? } else { request.advance_step()? };
    let is_blocked =
        last_step_result == Some(StepResult::Failed) || (!is_query && next_step.kind == NextStepKind::Blocked);
    let result = MissionResult::new(&resolved.mission, NextOutput { next_step, board, is_query });
    Ok(MissionResult { exit_status: ExitStatus::from_success(!is_blocked), ..result })
}

/// Claims the selected package for implementation. The default is the package that `next` would return.
pub(crate) fn run_implement(
    invocation: &Invocation,
    selector: &MissionSelector,
) -> Result<MissionResult<PackageAssignment>> {
    let resolved = selector.resolve_mission(invocation)?;
    resolved.ensure_not_rejected()?;
    let graph = Arc::clone(resolved.graph()?);
    let ResolvedMission { mission, package_id, .. } = resolved;
    let transaction = mission.begin_transaction()?;
    let agent = selector.agent.clone().unwrap_or_else(|| transaction.git.get_user_identity());
    let package_id = match (package_id, select_next_action(&transaction.board, &mission.metadata, Some(&agent))) {
        (Some(requested_id), _) => requested_id,
        (None, NextAction::Implement(package)) => package.id.clone(),
        (None, _) => return Err(build_no_package_error(&mission, "ready to implement")),
    };
    Ok(MissionResult::new(&mission, transaction.start_implementation(&package_id, Some(&agent), &graph)?))
}

/// Claims the selected package for review. The default is the first package that is waiting for review.
pub(crate) fn run_review(
    invocation: &Invocation,
    selector: &MissionSelector,
) -> Result<MissionResult<PackageAssignment>> {
    let ResolvedMission { mission, package_id, .. } = selector.resolve_mission(invocation)?;
    let transaction = mission.begin_transaction()?;
    let agent = selector.agent.clone().unwrap_or_else(|| transaction.git.get_user_identity());
    let find_first_reviewable = || transaction.board.select_package_to_review(&agent).map(|package| package.id.clone());
    let package_id = package_id
        .or_else(find_first_reviewable)
        .ok_or_else(|| build_no_package_error(&mission, "waiting for review"))?;
    Ok(MissionResult::new(&mission, transaction.start_review(&package_id, Some(&agent))?))
}

/// `review --verify`: checks that the prompt at `prompt_path` is unchanged and belongs to a review that is still open.
pub(crate) fn verify_review_prompt(
    invocation: &Invocation,
    selector: &MissionSelector,
    prompt_path: &Path,
) -> Result<MissionResult<ReviewPromptHeader>> {
    let prompt = ReviewPromptHeader::read(prompt_path)?;
    let mut selector = selector.clone();
    if !selector.has_mission() {
        selector.mission = Some(prompt.mission_slug.clone());
    }
    let ResolvedMission { mission, package_id, .. } = selector.resolve_mission(invocation)?;
    prompt.ensure_current(&mission, &mission.read_board()?, package_id.as_ref())?;
    Ok(MissionResult::new(&mission, prompt))
}

fn build_no_package_error(mission: &Mission, state: &str) -> Error {
    let help = format!("`{}` shows the reason and the available actions", mission.format_command("next"));
    Error::policy_violation(format!("no work package is {state}"), help)
}
