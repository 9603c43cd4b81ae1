//! The table of allowed lane transitions, and the preconditions of each.

use crate::model::event_log::Lane::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precondition {
    /// The package's dependencies are approved or done, and the worktree of its lane is free.
    Unblocked,
    WorkspaceExists,
    SubtasksDone,
    /// No file is left uncommitted.
    Committed,
    /// There is an approving review with a reference, and no later rejecting review.
    Approval,
    /// The reviewer has described the required changes.
    Feedback,
    Reason,
}

const TRANSITIONS: &[(Lane, &[Lane], &[Precondition])] = &[
    (Planned, &[Claimed], &[Precondition::Unblocked]),
    (Planned, &[Blocked, Canceled], &[]),
    (Claimed, &[InProgress], &[Precondition::WorkspaceExists]),
    (Claimed, &[Blocked, Canceled], &[]),
    (InProgress, &[ForReview], &[Precondition::SubtasksDone, Precondition::Committed]),
    (InProgress, &[Approved], &[Precondition::Approval, Precondition::Committed]),
    (InProgress, &[Planned], &[Precondition::Reason]),
    (InProgress, &[Blocked, Canceled], &[]),
    (ForReview, &[InReview, Blocked, Canceled], &[]),
    (InReview, &[Approved, Done], &[Precondition::Approval, Precondition::Committed]),
    (InReview, &[InProgress, Planned, Blocked, Canceled], &[Precondition::Feedback]),
    (Approved, &[Done], &[Precondition::Approval, Precondition::Committed]),
    (Approved, &[InProgress], &[Precondition::Feedback, Precondition::Unblocked]),
    (Approved, &[Planned], &[Precondition::Feedback]),
    (Approved, &[Blocked, Canceled], &[]),
    (Blocked, &[InProgress], &[Precondition::Unblocked, Precondition::WorkspaceExists]),
    (Blocked, &[Canceled], &[]),
];

/// Returns `None` if the transition from `from` to `to` is not allowed.
pub(crate) fn get_preconditions(from: Lane, to: Lane) -> Option<&'static [Precondition]> {
    TRANSITIONS
        .iter()
        .find(|(source, targets, _)| *source == from && targets.contains(&to))
        .map(|(.., preconditions)| *preconditions)
}

pub(crate) fn iter_target_lanes(from: Lane) -> impl Iterator<Item = Lane> {
    TRANSITIONS.iter().filter(move |(source, ..)| *source == from).flat_map(|(_, targets, _)| targets.iter().copied())
}

/// Returns the progress of a package in `lane`, from 0 to 100.
pub(crate) fn get_progress_percent(lane: Lane) -> u32 {
    match lane {
        Claimed => 5,
        InProgress => 30,
        ForReview => 60,
        InReview => 70,
        Approved => 80,
        Done => 100,
        Planned | Blocked | Canceled => 0,
    }
}
