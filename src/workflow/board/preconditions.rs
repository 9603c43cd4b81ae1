//! Validates a lane transition against the transition table and its preconditions.

use super::{BoardTransaction, MoveRequest};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::text::{join_with_commas, quote_shell_argument, truncate_for_message};
use crate::model::board::{self, Precondition, WorkPackage};
use crate::model::event_log::Lane;

impl BoardTransaction<'_> {
    /// Checks the preconditions of the requested transition and returns them. A forced transition has none.
    pub(super) fn validate_transition(
        &self,
        package: &WorkPackage,
        request: &MoveRequest,
    ) -> Result<&'static [Precondition]> {
        if request.force {
            if request.agent.is_none() || request.note.is_none() {
                let help = "add --agent NAME and --note REASON; both are recorded";
                return Err(Error::policy_violation("--force needs an actor and a reason", help));
            }
            return Ok(&[]);
        }
        let preconditions = board::get_preconditions(package.lane(), request.to)
            .ok_or_else(|| self.build_invalid_transition_error(package, request.to))?;
        for precondition in preconditions {
            self.check_precondition(*precondition, package, request)?;
        }
        Ok(preconditions)
    }

    fn build_invalid_transition_error(&self, package: &WorkPackage, to_lane: Lane) -> Error {
        let (id, from_lane) = (&package.id, package.lane());
        let allowed = join_with_commas(board::iter_target_lanes(from_lane));
        let allowed = if allowed.is_empty() { "none" } else { &allowed };
        let assignee = package
            .state
            .get_assignee()
            .map(|assignee| format!(" (held by {})", truncate_for_message(assignee)))
            .unwrap_or_default();
        let help = match (from_lane, to_lane) {
            (Lane::Planned, Lane::InProgress) => {
                format!("`{}` starts it", self.mission.format_command(&format!("implement {id}")))
            }
            (Lane::ForReview, _) => {
                format!("`{}` begins its review", self.mission.format_command(&format!("review {id}")))
            }
            _ => "choose an allowed lane, or override with --force --agent NAME --note REASON".to_owned(),
        };
        Error::policy_violation(
            format!("{id}{assignee} cannot move from {from_lane} to {to_lane}; allowed from {from_lane}: {allowed}"),
            help,
        )
    }

    fn check_precondition(
        &self,
        precondition: Precondition,
        package: &WorkPackage,
        request: &MoveRequest,
    ) -> Result<()> {
        let refuse = |reason: &str, help: &str| {
            Err(Error::policy_violation(format!("{} cannot move to {}: {reason}", package.id, request.to), help))
        };
        let has_note_or_reference = request.note.is_some() || request.reference.is_some();
        match precondition {
            Precondition::Unblocked => self.ensure_not_blocked(package),
            Precondition::Committed => self.ensure_committed(package),
            Precondition::SubtasksDone if package.iter_open_subtasks().next().is_some() => {
                let open_subtasks =
                    package.iter_open_subtasks().map(|id| quote_shell_argument(id)).collect::<Vec<_>>().join(" ");
                let mark_command = self.mission.format_command(&format!("mark-status {open_subtasks} --status done"));
                refuse(
                    &format!("these subtasks are not done: {open_subtasks}"),
                    &format!("finish them, then run `{mark_command}`"),
                )
            }
            Precondition::Approval if package.lane() == Lane::InProgress && !has_note_or_reference => refuse(
                "the package has not been reviewed",
                "move it to for_review, or say where it was reviewed with --approval-ref or --note",
            ),
            // A new review supersedes a rejection only after the package was sent back and resubmitted.
            Precondition::Approval if package.lane() != Lane::InReview || !package.state.was_rejected => {
                match package.check_last_review(&self.board) {
                    Some(finding) => Err(Error::policy_violation(
                        format!("{} cannot move to {}", package.id, request.to),
                        &finding.help,
                    )
                    .with_findings(vec![finding])),
                    None => Ok(()),
                }
            }
            Precondition::Feedback if !has_note_or_reference => {
                refuse("a review must say what is wrong", "add --note TEXT, or --review-feedback-file FILE")
            }
            Precondition::Reason if request.note.is_none() => refuse("a reason is required", "add --note TEXT"),
            _ => Ok(()),
        }
    }

    pub(super) fn ensure_not_blocked(&self, package: &WorkPackage) -> Result<()> {
        match self.mission.metadata.find_start_blocker(&self.board, package) {
            Some(blocker) => Err(Error::policy_violation(
                blocker,
                format!("`{}` shows the next available step", self.mission.format_command("next")),
            )),
            None => Ok(()),
        }
    }
}
