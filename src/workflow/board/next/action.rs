//! Selects a board's next action. Both querying and advancing use it.

use crate::model::board::{Board, MissionMetadata, WorkPackage};
use crate::model::event_log::Lane;

#[derive(Debug)]
pub enum NextAction<'a> {
    /// Claim or resume the package.
    Implement(&'a WorkPackage),
    Review(&'a WorkPackage),
    /// Another agent has claimed the package, and stays its assignee.
    ClaimedByOther(&'a WorkPackage),
    UnderReview(&'a WorkPackage),
    /// Every package is approved, done or canceled.
    Accept,
    Finished,
    /// The reason that each remaining package is blocked.
    Blocked(Vec<String>),
}

/// Returns the next action for `agent`. If `agent` is `None`, any agent's package may be resumed.
pub fn select_next_action<'a>(board: &'a Board, metadata: &MissionMetadata, agent: Option<&str>) -> NextAction<'a> {
    let find_first_in_lane = |lane: Lane| board.filter_by_lane(move |candidate| candidate == lane).next();
    let started_packages = || board.filter_by_lane(Lane::is_being_implemented);
    let is_own = |package: &&WorkPackage| {
        agent.zip(package.state.get_assignee()).is_none_or(|(agent, assignee)| agent == assignee)
    };
    let find_claimable = || {
        board
            .filter_by_lane(|lane| lane == Lane::Planned)
            .find(|package| metadata.find_start_blocker(board, package).is_none())
    };
    if let Some(package) = started_packages().find(is_own).or_else(find_claimable) {
        NextAction::Implement(package)
    } else if let Some(package) = board.select_package_to_review(agent.unwrap_or_default()) {
        NextAction::Review(package)
    } else if let Some(package) = started_packages().next() {
        NextAction::ClaimedByOther(package)
    } else if let Some(package) = find_first_in_lane(Lane::InReview) {
        NextAction::UnderReview(package)
    } else if board.packages.iter().any(|package| !package.lane().is_accepted_or_canceled()) {
        NextAction::Blocked(
            board
                .filter_by_lane(|lane| !lane.is_accepted_or_canceled())
                .map(|package| format_blocked_reason(board, metadata, package))
                .collect(),
        )
    } else if find_first_in_lane(Lane::Approved).is_some() {
        NextAction::Accept
    } else {
        NextAction::Finished
    }
}

fn format_blocked_reason(board: &Board, metadata: &MissionMetadata, package: &WorkPackage) -> String {
    match (package.lane(), metadata.find_start_blocker(board, package), &package.state.reason) {
        (Lane::Planned, Some(blocker), _) => blocker,
        (lane, _, Some(reason)) => format!("{} is {lane}: {reason}", package.id),
        (lane, _, None) => format!("{} is {lane}", package.id),
    }
}
