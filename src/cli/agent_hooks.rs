//! `stop-hook` and `edit-hook`

use std::io::{self, IsTerminal};

use clap::Args;

use super::CommandContext;
use crate::base::diagnostic::{Error, MIB, Result, SourceText};
use crate::base::util::text::join_with_commas;
use crate::cli::output::agent_hooks::{self, HookResponse};
use crate::cli::output::json;
use crate::commands::ExitStatus;
use crate::commands::agent_hooks::{HookRequest, record_session_start, run_edit_hook, run_stop_hook};
use crate::model::agent::{Agent, HookPayload, HookProtocol};

/// A payload may contain the entire content of an edited file.
const MAX_PAYLOAD_BYTES: u64 = 64 * MIB;

#[derive(Args)]
pub(crate) struct AgentHookArgs {
    /// The agent protocol to use; Cursor and Copilot are also detected from their payloads
    #[arg(long, value_enum, default_value = "claude")]
    agent: Agent,
    /// Only record the commit at which the session begins; for the agent's session-start hook
    #[arg(long)]
    session_start: bool,
}

pub(crate) fn handle_stop_hook(arguments: &AgentHookArgs, context: &CommandContext) -> Result<ExitStatus> {
    let (request, protocol) = arguments.read_request(context)?;
    if arguments.session_start {
        return handle_session_start(&request, context);
    }
    print_hook_response(
        &agent_hooks::build_stop_response(&run_stop_hook(&context.invocation, &request), protocol),
        context,
    )
}

pub(crate) fn handle_edit_hook(arguments: &AgentHookArgs, context: &CommandContext) -> Result<ExitStatus> {
    let (request, protocol) = arguments.read_request(context)?;
    if arguments.session_start {
        return handle_session_start(&request, context);
    }
    let failure = run_edit_hook(&context.invocation, &request);
    print_hook_response(
        &failure.map(|failure| agent_hooks::build_edit_response(&failure, protocol)).unwrap_or_default(),
        context,
    )
}

/// Prints nothing, because agents add a session-start hook's output to the model's context.
fn handle_session_start(request: &HookRequest, context: &CommandContext) -> Result<ExitStatus> {
    record_session_start(&context.invocation, request)?;
    Ok(ExitStatus::Success)
}

impl AgentHookArgs {
    fn read_request(&self, context: &CommandContext) -> Result<(HookRequest, HookProtocol)> {
        let payload = read_stdin_payload().unwrap_or_else(|| {
            context
                .invocation
                .warnings
                .add("the agent's payload is empty, truncated or not a JSON object, so it was not used");
            HookPayload::default()
        });
        let protocol = payload.detect_agent(self.agent).hook_protocol().ok_or_else(|| {
            let supported_agents =
                join_with_commas(Agent::all().filter(|agent| agent.hook_protocol().is_some()).map(Agent::name));
            Error::new(
                format!("there are no hooks for {}", self.agent.name()),
                format!("hooks are supported for {supported_agents}"),
            )
        })?;
        Ok((HookRequest { installed_for: self.agent, payload, temporary_directory: std::env::temp_dir() }, protocol))
    }
}

fn read_stdin_payload() -> Option<HookPayload> {
    if io::stdin().is_terminal() {
        return Some(HookPayload::default());
    }
    HookPayload::parse(SourceText::from_stream(io::stdin(), MAX_PAYLOAD_BYTES).ok()?.text())
}

fn print_hook_response(response: &HookResponse, context: &CommandContext) -> Result<ExitStatus> {
    context.console.flush_warnings();
    context.console.print_to_stderr(&response.stderr);
    if let Some(body) = &response.stdout {
        context.console.print_text(&json::render_json_document(body)?)?;
    }
    // Claude Code is blocked by exit status 2, which is also the status for an error.
    Ok(if response.exits_with_status_2 { ExitStatus::Error } else { ExitStatus::Success })
}
