//! `finalize-tasks`, `move-task`, `mark-status` and `guard`.

use std::path::Path;

use super::selector::{CheckoutRoots, ResolvedMission, open_all_missions};
use super::{MissionResult, MissionSelector};
use crate::analysis::discovery::ItemRef;
use crate::base::diagnostic::{Error, Result};
use crate::commands::{ExitStatus, Invocation};
use crate::model::event_log::{Lane, PackageId};
use crate::workflow::board::{
    self, FinalizeOptions, FinalizeOutput, GuardOutput, Mission, MoveOutput, MoveRequest, SubtaskState,
};

pub(crate) struct MarkStatusOutput {
    pub wp_ids: Vec<PackageId>,
    pub subtasks: Vec<String>,
    pub status: SubtaskState,
}

pub(crate) fn finalize_tasks(
    invocation: &Invocation,
    selector: &MissionSelector,
    options: &FinalizeOptions,
) -> Result<MissionResult<FinalizeOutput>> {
    let resolved = selector.resolve_mission(invocation)?;
    resolved.ensure_not_rejected()?;
    Ok(MissionResult::new(&resolved.mission, resolved.mission.finalize_tasks(options)?))
}

pub(crate) fn move_task(
    invocation: &Invocation,
    selector: &MissionSelector,
    request: &MoveRequest,
) -> Result<MissionResult<MoveOutput>> {
    let resolved = selector.resolve_mission(invocation)?;
    let Some(package_id) = &resolved.package_id else {
        return Err(Error::new("no work package given", "name one, such as WP01, or give a --context that has one"));
    };
    // Besides claiming, unblocking is the only transition that starts work on a package.
    let is_unblocking = request.to == Lane::InProgress
        && resolved.mission.read_board()?.resolve_package(package_id)?.lane() == Lane::Blocked;
    if (request.to == Lane::Claimed || is_unblocking) && !request.force {
        resolved.ensure_not_rejected()?;
    }
    let output = resolved.mission.begin_transaction()?.move_task(package_id, request)?;
    Ok(MissionResult::new(&resolved.mission, output))
}

pub(crate) fn mark_subtasks(
    invocation: &Invocation,
    selector: &MissionSelector,
    subtasks: Vec<String>,
    status: SubtaskState,
) -> Result<MissionResult<MarkStatusOutput>> {
    let ResolvedMission { mission, package_id, .. } = selector.resolve_mission(invocation)?;
    let wp_ids = mission.begin_transaction()?.mark_subtasks(
        package_id.as_ref(),
        &subtasks,
        status,
        selector.agent.as_deref(),
    )?;
    Ok(MissionResult::new(&mission, MarkStatusOutput { wp_ids, subtasks, status }))
}

/// Checks the staged files against the selected mission, or against every mission if none is selected. A repository
/// without missions passes.
pub(crate) fn run_guard(invocation: &Invocation, selector: &MissionSelector) -> Result<MissionResult<GuardOutput>> {
    let roots = CheckoutRoots::discover(invocation)?;
    let (missions, package_id) = if selector.has_mission() || selector.package_id.is_some() {
        let ResolvedMission { mission, package_id, .. } = selector.resolve_mission(invocation)?;
        (vec![mission], package_id)
    } else if roots.primary.is_some() || has_items(invocation)? {
        let missions: Vec<_> = open_all_missions(invocation)?.into_iter().collect::<Result<_>>()?;
        if roots.primary.is_some() && board::find_worktree_mission(&roots.current, &missions).is_none() {
            ensure_not_lane_worktree(invocation, &roots.current)?;
        }
        (missions, None)
    } else {
        (Vec::new(), None)
    };
    let result = board::check_staged_files(&roots.current, &missions, package_id.as_ref())?;
    Ok(MissionResult {
        mission_slug: result.mission.clone().unwrap_or_default(),
        result,
        exit_status: ExitStatus::Success,
    })
}

fn has_items(invocation: &Invocation) -> Result<bool> {
    // Listing items this way does not fail if there are none.
    Ok(!invocation.open_repository()?.list_all_items()?.is_empty())
}

/// Fails if the linked worktree at `root` is a lane of one of its own items, which the primary checkout lacks.
fn ensure_not_lane_worktree(invocation: &Invocation, root: &Path) -> Result<()> {
    let items = invocation.open_repository_at(root.to_path_buf())?.list_all_items()?;
    let open_mission = |item: ItemRef| Mission::open(root.to_path_buf(), item.directory, invocation.warnings.clone());
    let missions: Vec<_> = items.into_iter().map(open_mission).collect::<Result<_>>()?;
    match board::find_worktree_mission(root, &missions) {
        Some(mission) => Err(Error::new(
            format!(
                "guard context error: this worktree is a lane of {}, which is not in the primary checkout",
                mission.slug()
            ),
            "check out the mission's target branch in the primary checkout",
        )),
        None => Ok(()),
    }
}
