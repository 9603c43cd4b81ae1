//! `merge`, with `--dry-run`, `--resume` and `--abort`.

use super::selector::{CheckoutRoots, ResolvedMission};
use super::{MissionResult, MissionSelector};
use crate::base::diagnostic::Result;
use crate::commands::{ExitStatus, Invocation};
use crate::workflow::merge::{
    self, DryRunOutput, MergeGraphs, MergeOperation, MergeOptions, MergeOutput, MergeStrategy,
};

pub(crate) struct MergeRequest {
    pub selector: MissionSelector,
    /// Overrides the strategy in `options`. If `None`, the project's configured strategy overrides it.
    pub strategy: Option<MergeStrategy>,
    pub options: MergeOptions,
}

/// Merges the selected mission. If `should_resume` is true, continues an unfinished merge with its original options.
pub(crate) fn run_merge(
    invocation: &Invocation,
    request: &MergeRequest,
    should_resume: bool,
) -> Result<MissionResult<MergeOutput>> {
    let resolved = if should_resume {
        resolve_mission_for_merge(invocation, &request.selector)?
    } else {
        request.selector.resolve_mission(invocation)?
    };
    Ok(MissionResult::new(&resolved.mission, prepare_merge(&resolved, request)?.run(should_resume)?))
}

pub(crate) fn abort_merge(invocation: &Invocation, request: &MergeRequest) -> Result<MissionResult<MergeOutput>> {
    let resolved = resolve_mission_for_merge(invocation, &request.selector)?;
    Ok(MissionResult::new(&resolved.mission, prepare_merge(&resolved, request)?.abort()?))
}

/// Computes the merge without applying it. The exit status is `Failure` if the merge would conflict.
pub(crate) fn dry_run_merge(invocation: &Invocation, request: &MergeRequest) -> Result<MissionResult<DryRunOutput>> {
    let resolved = request.selector.resolve_mission(invocation)?;
    let output = prepare_merge(&resolved, request)?.dry_run()?;
    Ok(MissionResult {
        exit_status: ExitStatus::from_success(output.is_conflict_free()),
        ..MissionResult::new(&resolved.mission, output)
    })
}

/// Resolves `selector`. If it names no mission, defaults to the only mission with a merge in progress.
fn resolve_mission_for_merge(invocation: &Invocation, selector: &MissionSelector) -> Result<ResolvedMission> {
    let unfinished_missions: Vec<_> = CheckoutRoots::discover(invocation)?
        .into_paths()
        .iter()
        .flat_map(|root| merge::find_unfinished_merges(root))
        .collect();
    match unfinished_missions.as_slice() {
        [mission_name] if !selector.has_mission() => {
            MissionSelector { mission: Some(mission_name.to_string()), ..selector.clone() }.resolve_mission(invocation)
        }
        _ => selector.resolve_mission(invocation),
    }
}

fn prepare_merge<'a>(resolved: &'a ResolvedMission, request: &MergeRequest) -> Result<MergeOperation<'a>> {
    let strategy = request.strategy.map_or_else(|| merge::read_configured_strategy(&resolved.mission), Ok)?;
    let graphs =
        MergeGraphs { graph: resolved.graph()?, graph_override: resolved.repository.settings.graph_override() };
    MergeOperation::new(&resolved.mission, graphs, MergeOptions { strategy, ..request.options.clone() })
}
