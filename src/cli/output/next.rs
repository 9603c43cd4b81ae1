//! Formats the next step as text for an agent or as Spec Kitty's JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::board::build_progress_json;
use crate::model::board::Board;
use crate::workflow::board::next::{NextStep, NextStepKind};

/// Returns `next_step` as JSON. If `is_query` is true, `preview_step` names the step and `outcome` is the result that
/// advancing would have.
pub(crate) fn build_next_step_json(next_step: &NextStep, board: &Board, is_query: bool) -> Value {
    let executed_step = next_step.step.as_ref().filter(|_| !is_query);
    json!({
        "kind": if is_query { json!("query") } else { json!(next_step.kind) },
        "outcome": next_step.kind,
        "mission_slug": board.slug(),
        "action": executed_step.filter(|_| next_step.kind == NextStepKind::Step),
        "step_id": executed_step,
        "preview_step": next_step.step.as_ref().filter(|_| is_query),
        "wp_id": next_step.wp_id,
        "self_review": next_step.is_self_review,
        "holder": next_step.assignee,
        "workspace_path": next_step.workspace.as_deref().map(Path::to_string_lossy),
        "prompt_file": next_step.prompt_file.as_deref().map(Path::to_string_lossy),
        "prompt": next_step.prompt,
        "reason": next_step.reason,
        "guard_failures": next_step.blockers,
        "progress": (!board.packages.is_empty()).then(|| build_progress_json(board)),
    })
}

pub(crate) fn format_next_step(next_step: &NextStep, board: &Board) -> Vec<String> {
    let words = next_step.step.iter().cloned().chain(next_step.wp_id.iter().map(ToString::to_string));
    let step = words.collect::<Vec<_>>().join(" ");
    let reason = json!(next_step.reason);
    let headline = match next_step.kind {
        NextStepKind::Step => step,
        NextStepKind::Blocked if step.is_empty() => format!("blocked ({})", reason.as_str().unwrap_or_default()),
        NextStepKind::Blocked => format!("blocked at {step} ({})", reason.as_str().unwrap_or_default()),
        NextStepKind::Terminal => "finished".to_owned(),
    };
    let blockers = next_step.blockers.iter().filter(|_| next_step.step.is_none()).map(|blocker| format!("- {blocker}"));
    let review_prompt_file = next_step.prompt_file.iter().filter(|_| next_step.kind == NextStepKind::Blocked);
    let lines = [format!("{}: {headline}", board.slug())]
        .into_iter()
        .chain(blockers)
        .chain(next_step.prompt.lines().map(str::to_owned));
    lines.chain(review_prompt_file.map(|file| format!("The review's prompt is {}", file.display()))).collect()
}
