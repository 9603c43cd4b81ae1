//! Formats a hook's response in each agent's protocol.

use serde_json::{Value, json};

use super::sanitize_line;
use crate::base::diagnostic::Finding;
use crate::commands::agent_hooks::{HookFailure, StopDecision, StopHookOutput};
use crate::model::agent::{FeedbackField, HookProtocol, StopBlockMethod};

#[derive(Debug, Default)]
pub(crate) struct HookResponse {
    pub stdout: Option<Value>,
    pub stderr: String,
    /// Exit status 2 blocks Claude Code from stopping.
    pub exits_with_status_2: bool,
}

pub(crate) fn build_stop_response(output: &StopHookOutput, protocol: HookProtocol) -> HookResponse {
    let regressions = match output.regressions.as_slice() {
        [] => String::new(),
        regressions => {
            format!(
                "\nwarning: this change has spec regressions:\n{}",
                join_sanitized_lines(&format_finding_lines(regressions))
            )
        }
    };
    let format_unresolved_warning = |circumstance: &str, failure| {
        format!(
            "warning: the-loop let the agent stop {circumstance}, with these findings unresolved:\n{}{regressions}",
            format_failure(failure)
        )
    };
    let warning = match &output.decision {
        StopDecision::Allow => regressions.trim_start().to_owned(),
        StopDecision::AllowAfterMaxAttempts { failure, attempt_count } => {
            format_unresolved_warning(&format!("after {attempt_count} tries"), failure)
        }
        StopDecision::AllowWhileWaiting(failure) => {
            format_unresolved_warning("while its background tasks run", failure)
        }
        StopDecision::Block(failure) => {
            let reason = format!(
                "the-loop: the work is not finished. Fix these findings, then stop. If one needs human input, ask, and invent nothing:\n{}{regressions}",
                format_failure(failure)
            );
            return build_block_response(reason, protocol.stop_block_method);
        }
    };
    let stdout = match protocol.user_message_key {
        Some(key) => (!warning.is_empty()).then(|| json!({key: warning})),
        None => Some(json!({})),
    };
    HookResponse { stdout, stderr: warning, exits_with_status_2: false }
}

fn build_block_response(reason: String, block_method: StopBlockMethod) -> HookResponse {
    let decision = json!({"decision": "block", "reason": reason});
    match block_method {
        StopBlockMethod::Decision => HookResponse { stdout: Some(decision), ..HookResponse::default() },
        StopBlockMethod::FollowUp => {
            HookResponse { stdout: Some(json!({"followup_message": reason})), ..HookResponse::default() }
        }
        // If stdout is empty, Claude Code interprets "No such file" as a missing hook executable.
        StopBlockMethod::ExitStatus => HookResponse {
            stdout: reason.contains("No such file").then_some(decision),
            stderr: reason,
            exits_with_status_2: true,
        },
    }
}

/// Builds an informational response for `failure`. The edit is not reverted, and the agent is not blocked.
pub(crate) fn build_edit_response(failure: &HookFailure, protocol: HookProtocol) -> HookResponse {
    let intro = match failure {
        HookFailure::Findings(_) => "your edit leaves these findings. Continue, and fix them before you stop",
        HookFailure::EvaluationError(_) => "your edit was not checked",
    };
    let text = format!("the-loop: {intro}:\n{}", format_failure(failure));
    let stdout = match protocol.edit {
        Some((trigger, FeedbackField::Nested)) => {
            json!({"hookSpecificOutput": {"hookEventName": trigger.event, "additionalContext": text}})
        }
        Some((_, FeedbackField::TopLevel(key))) => json!({key: text}),
        None => return HookResponse { stderr: text, ..HookResponse::default() },
    };
    HookResponse { stdout: Some(stdout), ..HookResponse::default() }
}

fn format_failure(failure: &HookFailure) -> String {
    match failure {
        HookFailure::Findings(findings) => join_sanitized_lines(&format_finding_lines(findings)),
        HookFailure::EvaluationError(error) => {
            let finding_lines = error.findings.iter().map(|finding| format!("  {finding}"));
            join_sanitized_lines(
                &[vec![format!("- {}", error.message)], finding_lines.collect(), vec![format!("  {}", error.help)]]
                    .concat(),
            )
        }
    }
}

fn format_finding_lines(findings: &[Finding]) -> Vec<String> {
    const MAX_FINDING_COUNT: usize = 30;
    let overflow_line =
        (findings.len() > MAX_FINDING_COUNT).then(|| format!("- and {} more", findings.len() - MAX_FINDING_COUNT));
    findings
        .iter()
        .take(MAX_FINDING_COUNT)
        .flat_map(|finding| [format!("- {finding}"), format!("  {}", finding.help)])
        .chain(overflow_line)
        .collect()
}

fn join_sanitized_lines(lines: &[String]) -> String {
    lines.iter().map(|line| sanitize_line(line)).collect::<Vec<_>>().join("\n")
}
