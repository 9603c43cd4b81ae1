//! Counts an agent's attempts to stop in the current turn.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::HookFailure;
use super::session_state::SessionStateFile;
use crate::model::agent::HookPayload;

/// The agent may stop on this consecutive attempt with identical findings.
const MAX_CONSECUTIVE_ATTEMPTS: u32 = 3;
/// The agent may stop on this attempt in a turn, even if the findings have changed.
const MAX_ATTEMPTS_PER_TURN: u32 = 8;
/// The minimum attempt count if the agent reports that the attempt is a repeat.
const MIN_REPEATED_ATTEMPT_COUNT: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
struct StopAttempts {
    turn: Option<String>,
    #[serde(rename = "in_turn")]
    count_in_turn: u32,
    /// Hash of the failure that last blocked the agent. `consecutive_count` counts its consecutive occurrences.
    #[serde(rename = "findings")]
    failure_hash: u64,
    #[serde(rename = "in_a_row")]
    consecutive_count: u32,
    /// True if the agent reported the previous attempt as a repeat. A following non-repeat attempt then starts a new
    /// turn.
    was_repeat: bool,
}

/// Records a stop attempt in `state_file`. Returns the turn's attempt count if a limit is reached, otherwise `None`.
pub(super) fn record_attempt_and_check_limit(
    state_file: &SessionStateFile,
    payload: &HookPayload,
    failure: &HookFailure,
) -> Option<u32> {
    let (turn, failure_hash, is_repeat) =
        (payload.turn_id().map(str::to_owned), hash_failure(failure), payload.is_repeated_stop());
    let is_this_turn =
        |previous: &StopAttempts| previous.turn == turn && !(previous.was_repeat && is_repeat == Some(false));
    let previous = state_file.read_state().filter(is_this_turn).unwrap_or_default();
    let attempts = StopAttempts {
        count_in_turn: previous.count_in_turn.saturating_add(1),
        consecutive_count: if previous.failure_hash == failure_hash {
            previous.consecutive_count.saturating_add(1)
        } else {
            1
        },
        was_repeat: is_repeat == Some(true),
        turn,
        failure_hash,
    };
    // If the count cannot be saved, rely on the agent's repeat flag. Otherwise the agent would be blocked indefinitely.
    if state_file.write_state(&attempts).is_err() && attempts.was_repeat {
        return Some(MIN_REPEATED_ATTEMPT_COUNT);
    }
    (attempts.consecutive_count >= MAX_CONSECUTIVE_ATTEMPTS || attempts.count_in_turn >= MAX_ATTEMPTS_PER_TURN)
        .then_some(attempts.count_in_turn)
}

fn hash_failure(failure: &HookFailure) -> u64 {
    let (message, findings) = match failure {
        HookFailure::Findings(findings) => ("", findings),
        HookFailure::EvaluationError(error) => (error.message.as_str(), &error.findings),
    };
    let text: String = findings.iter().map(ToString::to_string).collect();
    xxh3_64(format!("{message}{text}").as_bytes())
}
