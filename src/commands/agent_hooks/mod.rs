//! The commands that an agent's hooks run: `stop-hook` and `edit-hook`.

mod edit;
mod session;
mod session_state;
mod stop;
mod stop_attempts;

use std::collections::HashSet;
use std::path::PathBuf;

pub(crate) use edit::run_edit_hook;
pub(crate) use stop::{StopDecision, StopHookOutput, run_stop_hook};

use self::session::AgentSession;
use super::gate::{GateOutput, GateRequest, run_gate};
use super::{Invocation, TestRequest};
use crate::analysis::gate::{GateMode, GatePolicy};
use crate::base::diagnostic::{Error, Finding, Result};
use crate::base::git::Checkout;
use crate::model::agent::{Agent, HookPayload};

pub(crate) struct HookRequest {
    /// The agent that the hook was configured for. Some agents run Claude's hooks in addition to their own.
    pub installed_for: Agent,
    pub payload: HookPayload,
    /// The directory for hook state files outside a git repository.
    pub temporary_directory: PathBuf,
}

/// The findings or the error that a hook reports to the agent.
pub(crate) enum HookFailure {
    Findings(Vec<Finding>),
    EvaluationError(Error),
}

impl HookRequest {
    /// Returns `invocation` with the agent's working directory, such as a worktree. If the project is a git checkout,
    /// that directory is ignored when it is outside git or in a different repository nested in the project.
    fn build_agent_invocation(&self, invocation: &Invocation) -> Invocation {
        let project = Checkout::discover(&invocation.item_selection_context.working_directory);
        let is_outside_project = |directory: &PathBuf| {
            project.as_ref().is_some_and(|project| {
                Checkout::discover(directory).is_none_or(|checkout| {
                    checkout.work_tree_root.starts_with(&project.work_tree_root)
                        && checkout.common_dir != project.common_dir
                })
            })
        };
        let mut invocation = invocation.clone();
        if let Some(directory) =
            self.payload.resolve_working_directory().filter(|directory| !is_outside_project(directory))
        {
            invocation.item_selection_context.working_directory = directory;
        }
        invocation
    }
}

/// Records the commit at which the session begins, unless it is recorded already.
pub(crate) fn record_session_start(invocation: &Invocation, request: &HookRequest) -> Result<()> {
    AgentSession::open(request, &request.build_agent_invocation(invocation).resolve_root(None)?, &invocation.warnings);
    Ok(())
}

fn build_agent_policy() -> GatePolicy {
    GatePolicy { mode: GateMode::Agent, ..GatePolicy::default() }
}

fn run_gate_for_agent(invocation: &Invocation, session: &AgentSession) -> Result<GateOutput> {
    let (base, tests) = (session.select_base(), TestRequest::default());
    let gate_output =
        run_gate(invocation, GateRequest { base, policy: build_agent_policy(), tests, output_files: Vec::new() })?;
    session.cache_base(&gate_output.result.merge_base);
    Ok(gate_output)
}

fn deduplicate_findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.filter(|finding| seen.insert(finding.deduplication_key())).cloned().collect()
}
