//! `stop-hook`: decides whether an agent may stop.

use super::session::AgentSession;
use super::session_state::SessionStateFile;
use super::{HookFailure, HookRequest, build_agent_policy, deduplicate_findings, run_gate_for_agent, stop_attempts};
use crate::analysis::discovery::{ItemRef, Repository};
use crate::analysis::evaluate::Evaluator;
use crate::analysis::gate::{self, BaseSelector, Changeset, ItemResult};
use crate::base::diagnostic::{Finding, Result, Rule};
use crate::base::git::Git;
use crate::base::vfs::FileTree;
use crate::commands::Invocation;
use crate::commands::gate::load_graph_override;
use crate::model::settings::{self, Settings};
use crate::workflow::board::evaluate_with_live_board;

pub(crate) struct StopHookOutput {
    pub decision: StopDecision,
    /// The spec regressions in the changeset that are only warnings.
    pub regressions: Vec<Finding>,
}

pub(crate) enum StopDecision {
    Allow,
    Block(HookFailure),
    /// The attempt limit is reached, so the agent may stop despite `failure`.
    AllowAfterMaxAttempts {
        failure: HookFailure,
        attempt_count: u32,
    },
    /// The agent is waiting for its background tasks, and is evaluated again when it stops after they finish.
    AllowWhileWaiting(HookFailure),
}

#[derive(Default)]
struct StopFindings {
    failures: Vec<Finding>,
    regressions: Vec<Finding>,
}

/// Decides whether the agent may stop. An evaluation error blocks the agent, as findings do.
pub(crate) fn run_stop_hook(invocation: &Invocation, request: &HookRequest) -> StopHookOutput {
    let (invocation, payload) = (request.build_agent_invocation(invocation), &request.payload);
    let root = invocation.resolve_root(None).unwrap_or_default();
    let state_file = SessionStateFile::new(request, &root, "stop");
    let session = AgentSession::open(request, &root, &invocation.warnings);
    let evaluation = if payload.is_interrupted_or_planning() {
        Ok(StopFindings::default())
    } else {
        collect_stop_findings(&invocation, &session)
    };
    let (failure, regressions) = match evaluation {
        Ok(StopFindings { failures, regressions }) => {
            ((!failures.is_empty()).then_some(HookFailure::Findings(failures)), regressions)
        }
        Err(error) => (Some(HookFailure::EvaluationError(error)), Vec::new()),
    };
    let decision = match failure {
        None => StopDecision::Allow,
        Some(failure) if payload.awaits_background_tasks() => StopDecision::AllowWhileWaiting(failure),
        Some(failure) => match stop_attempts::record_attempt_and_check_limit(&state_file, payload, &failure) {
            Some(attempt_count) => StopDecision::AllowAfterMaxAttempts { failure, attempt_count },
            None => StopDecision::Block(failure),
        },
    };
    if !matches!(decision, StopDecision::Block(_)) {
        // Reset the attempt count for the next turn.
        state_file.remove_state();
    }
    StopHookOutput { decision, regressions }
}

/// Evaluates the item that `THE_LOOP_WORK_ITEM` names, or else the changeset, and returns the deduplicated findings.
fn collect_stop_findings(invocation: &Invocation, session: &AgentSession) -> Result<StopFindings> {
    let Some(repository) = open_repository_for_named_item(invocation)? else {
        let gate_output = match run_gate_for_agent(invocation, session) {
            Err(_) if is_empty_repository(invocation) => return Ok(StopFindings::default()),
            gate_output => gate_output?,
        };
        let regressions = gate_output
            .result
            .items
            .iter()
            .flat_map(ItemResult::iter_regressions)
            .filter(|finding| !finding.is_blocking());
        return Ok(StopFindings {
            failures: deduplicate_findings(gate_output.result.failures()),
            regressions: deduplicate_findings(regressions),
        });
    };
    let item = repository.resolve_item_or_current(None)?.ensure_evaluable()?;
    let mut failures = collect_item_failures(&repository, &item, &repository.settings, &repository.tree)?;
    let find_changeset = |base| Changeset::from_working_tree(&repository.root, base, &invocation.ci_variables, &[]);
    let changeset = match find_changeset(session.select_base()).or_else(|_| find_changeset(BaseSelector::Named("HEAD")))
    {
        Ok(changeset) => changeset,
        // Outside git, and before the first commit, there is nothing to compare with.
        Err(_) if Git::new(&repository.root).resolve_head().is_none() => {
            return Ok(StopFindings { failures: deduplicate_findings(failures.iter()), regressions: Vec::new() });
        }
        Err(error) => return Err(error),
    };
    let graph_override = load_graph_override(invocation, &changeset)?;
    // An agent must not be able to bypass a check by editing the settings or the graph.
    if invocation.graph.is_some() || settings::read_source(&changeset.base_tree)?.text() != repository.settings.text() {
        let settings = Settings::load_at_base(&changeset.base_tree, graph_override.base_graph.clone())?;
        let item = repository.locate_with_settings(&item, &settings)?.ensure_evaluable()?;
        failures.extend(collect_item_failures(&repository, &item, &settings, &changeset.base_tree)?);
    }
    let gate_result = gate::evaluate_changeset(&changeset, graph_override, &build_agent_policy(), None)?;
    let (blocking_regressions, regressions): (Vec<_>, Vec<_>) =
        gate_result.items.iter().flat_map(ItemResult::iter_regressions).partition(|finding| finding.is_blocking());
    let test_failures =
        gate_result.failures().filter(|finding| matches!(finding.rule, Rule::RequirementUntested | Rule::TestRemoved));
    Ok(StopFindings {
        failures: deduplicate_findings(failures.iter().chain(blocking_regressions).chain(test_failures)),
        regressions: deduplicate_findings(regressions.into_iter()),
    })
}

/// True if the repository has neither commits nor work items.
fn is_empty_repository(invocation: &Invocation) -> bool {
    invocation.open_repository().is_ok_and(|repository| {
        repository.list_all_items().is_ok_and(|items| items.is_empty())
            && Git::new(&repository.root).resolve_head().is_none()
    })
}

/// Returns `None` if `THE_LOOP_WORK_ITEM` is unset or names an archived item. An archived item is evaluated at its new
/// path, as part of the changeset.
fn open_repository_for_named_item(invocation: &Invocation) -> Result<Option<Repository>> {
    let Some(name) = &invocation.item_selection_context.work_item else { return Ok(None) };
    let repository = invocation.open_repository()?;
    let is_archived = repository.has_archived_item(name) && repository.resolve_item(name).is_err();
    Ok((!is_archived).then_some(repository))
}

/// Returns the blocking findings of `item`, even if `settings` ignores it, because the agent is working on it.
/// Templates and signers are read from `config_tree`.
fn collect_item_failures(
    repository: &Repository,
    item: &ItemRef,
    settings: &Settings,
    config_tree: &FileTree,
) -> Result<Vec<Finding>> {
    let mut evaluator = Evaluator::load_for_project(&item.graph, config_tree, &item.project)?;
    evaluator.severity_config.strict = settings.gate_options().strict;
    Ok(evaluate_with_live_board(&evaluator, &repository.open_item(item)).iter_reached_failures().cloned().collect())
}
