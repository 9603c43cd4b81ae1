//! Builds the log events for one work package.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::Mission;
use crate::model::board::{BranchTopology, PackageMode, WorkPackage};
use crate::model::event_log::{
    self, Annotation, AnnotationEvent, AnnotationKind, CommitRange, ExecutionMode, FromLane, Lane, NewEvent, Review,
    ReviewEvidence, TransitionEvent, TransitionMetadata,
};

/// Builds one package's events for a single append, with strictly increasing timestamps.
pub(crate) struct EventBuilder<'a> {
    mission: &'a Mission,
    package: &'a WorkPackage,
    actor: &'a str,
    last_timestamp: Option<Timestamp>,
    current_lane: Option<Lane>,
    pub events: Vec<NewEvent>,
}

/// The fields of a transition event other than its lanes.
#[derive(Default)]
pub(crate) struct TransitionDetails<'a> {
    pub force: bool,
    pub reason: Option<&'a str>,
    pub review: Option<&'a Review>,
    pub review_ref: Option<&'a str>,
    pub work: Option<&'a CommitRange>,
    /// The fields that `upgrade` removed from the package's front matter.
    pub legacy: Option<BTreeMap<String, String>>,
}

impl<'a> EventBuilder<'a> {
    pub(crate) fn new(mission: &'a Mission, package: &'a WorkPackage, actor: &'a str) -> Self {
        let state = &package.state;
        Self {
            mission,
            package,
            actor,
            last_timestamp: state.updated_at,
            current_lane: state.has_transitions.then_some(state.lane),
            events: Vec::new(),
        }
    }

    /// Adds a transition to `to_lane` and returns its event id.
    pub(crate) fn add_transition(&mut self, to_lane: Lane, details: TransitionDetails<'_>) -> String {
        let TransitionDetails { force, reason, review, review_ref, work, legacy } = details;
        let from_lane = match self.current_lane.replace(to_lane) {
            Some(lane) => FromLane::Lane(lane),
            None if to_lane == Lane::Planned || force => FromLane::Genesis,
            None => FromLane::Lane(Lane::Planned),
        };
        let approval = review.filter(|_| to_lane.is_accepted());
        let reviewer = if to_lane == Lane::InReview {
            Some(self.actor)
        } else {
            approval.map(|approved_review| approved_review.reviewer.as_str())
        };
        let self_reviewed = reviewer.is_some_and(|reviewer| self.package.is_implemented_by(reviewer));
        let metadata = TransitionMetadata { legacy, self_reviewed, work: work.cloned() };
        let uses_mission_checkout = self.package.file.mode == PackageMode::PlanningArtifact
            || self.mission.metadata.topology == BranchTopology::SingleBranch;
        let event_id = event_log::generate_event_id();
        let event = TransitionEvent {
            actor: self.actor.to_owned(),
            at: self.advance_timestamp(),
            event_id: event_id.clone(),
            evidence: approval.map(|review| ReviewEvidence { review: review.clone() }),
            execution_mode: if uses_mission_checkout { ExecutionMode::DirectRepo } else { ExecutionMode::Worktree },
            force,
            from_lane,
            mission_id: self.mission.metadata.mission_id.clone(),
            mission_slug: self.mission.slug().to_owned(),
            policy_metadata: (metadata != TransitionMetadata::default()).then_some(metadata),
            reason: reason.map(str::to_owned),
            review_ref: review_ref.or(review.map(|review| review.reference.as_str())).map(str::to_owned),
            review_result: review.cloned(),
            to_lane,
            wp_id: self.package.id.clone(),
        };
        self.events.push(NewEvent::Transition(Box::new(event)));
        event_id
    }

    pub(crate) fn add_annotation(&mut self, annotation: Annotation) {
        let event = AnnotationEvent {
            actor: self.actor.to_owned(),
            at: self.advance_timestamp(),
            delta: annotation,
            event_id: event_log::generate_event_id(),
            kind: AnnotationKind::Annotation,
            wp_id: self.package.id.clone(),
        };
        self.events.push(NewEvent::Annotation(event));
    }

    /// Adds an annotation that sets or clears Spec Kitty's assignee, if the log already names one for the package.
    pub(crate) fn set_assignee(&mut self, assignee: Option<&str>) {
        if self.package.state.has_recorded_holder {
            self.add_annotation(
                assignee.map_or(Annotation::ReleaseRuntimeClaim(true), |agent| Annotation::Agent(agent.to_owned())),
            );
        }
    }

    fn advance_timestamp(&mut self) -> String {
        let timestamp = compute_next_timestamp(self.last_timestamp);
        self.last_timestamp = Some(timestamp);
        event_log::format_timestamp(timestamp)
    }
}

/// Returns the current time, or a time just after `previous` if the clock is behind it.
fn compute_next_timestamp(previous: Option<Timestamp>) -> Timestamp {
    // As text, a timestamp with no fractional part sorts after all others in the same second.
    let min_increment = |previous: Timestamp| {
        SignedDuration::from_micros(if previous.subsec_nanosecond() == 0 { 1_000_000 } else { 1 })
    };
    let earliest = previous.map(|previous| previous.checked_add(min_increment(previous)).unwrap_or(previous));
    let timestamp = earliest.into_iter().fold(Timestamp::now(), Timestamp::max);
    Timestamp::from_microsecond(timestamp.as_microsecond()).unwrap_or(timestamp)
}
