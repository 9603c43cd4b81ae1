//! Reduces the events of the log to the state of each package. Transitions are not validated again, so forced and
//! illegal ones apply.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use crate::model::event_log::{BoardEvent, CommitRange, EventKind, Lane, PackageId, Review, ReviewVerdict, Transition};

pub(crate) const MERGE_ACTOR: &str = "merge";

#[derive(Debug, Default)]
pub struct PackageState {
    pub lane: Lane,
    /// Whether the event log has a transition for the package. Until then it counts as planned.
    pub has_transitions: bool,
    /// The time of the package's latest event.
    pub updated_at: Option<Timestamp>,
    /// The id of the event that moved the package to `lane`.
    pub event_id: String,
    pub moved_by: String,
    /// The time of the latest submission for review.
    pub submitted_at: Option<Timestamp>,
    /// The agent that claimed the package last.
    pub implementer: Option<String>,
    /// Every agent that has submitted the package for review.
    authors: Vec<String>,
    pub reviewer: Option<String>,
    /// The reason why the package is blocked.
    pub reason: Option<String>,
    pub review: Option<Review>,
    /// Whether any review has returned the package for rework.
    pub was_rejected: bool,
    pub is_review_overridden: bool,
    pub commit_range: CommitRange,
    pub has_legacy_event: bool,
    pub subtasks: BTreeMap<String, bool>,
    /// Whether Spec Kitty has recorded a holder. It refuses transitions by other agents until a new holder is recorded.
    pub has_recorded_holder: bool,
}

pub(crate) fn reduce_events(events: &[BoardEvent]) -> BTreeMap<PackageId, PackageState> {
    let mut seen_event_ids = HashSet::with_capacity(events.len());
    let mut sorted_events: Vec<_> = events.iter().filter(|event| seen_event_ids.insert(&event.event_id)).collect();
    let is_rollback =
        |event: &BoardEvent| matches!(&event.kind, EventKind::Transition(transition) if transition.is_rollback());
    sorted_events.sort_by_key(|event| (event.timestamp, is_rollback(event), &event.event_id));
    let mut states: HashMap<&PackageId, PackageState> = HashMap::new();
    for event in sorted_events {
        let state = states.entry(&event.package_id).or_default();
        state.updated_at = Some(event.timestamp);
        state.has_legacy_event |= event.has_legacy_fields;
        match &event.kind {
            EventKind::Transition(transition) => state.apply_transition(transition, &event.event_id),
            EventKind::Annotation(delta) => {
                state.subtasks.extend(delta.subtasks.iter().cloned());
                state.has_recorded_holder |= delta.sets_assignee;
                state.is_review_overridden = delta.overrides_review.unwrap_or(state.is_review_overridden);
            }
        }
    }
    states.into_iter().map(|(id, state)| (id.clone(), state)).collect()
}

impl PackageState {
    /// Returns the current implementer or reviewer, or `None` if the package's lane has neither.
    pub fn get_assignee(&self) -> Option<&str> {
        match self.lane {
            Lane::Claimed | Lane::InProgress | Lane::ForReview => self.implementer.as_deref(),
            Lane::InReview => self.reviewer.as_deref(),
            _ => None,
        }
    }

    pub fn is_authored_by(&self, agent: &str) -> bool {
        self.authors.iter().any(|author| author == agent)
    }

    /// Returns whether one of the package's authors is reviewing it, or approved it.
    pub fn is_self_reviewed(&self) -> bool {
        let reviewer = match self.lane {
            Lane::InReview => self.reviewer.as_deref(),
            lane if lane.is_accepted() => self.review.as_ref().map(|review| review.reviewer.as_str()),
            _ => None,
        };
        reviewer.is_some_and(|reviewer| self.is_authored_by(reviewer))
    }

    /// Returns whether a merge, by this tool or by Spec Kitty, moved the package to `done`. Only git can confirm that
    /// the commits reached the target branch.
    pub fn was_moved_by_merge(&self) -> bool {
        self.lane == Lane::Done && self.moved_by == MERGE_ACTOR
    }

    fn apply_transition(&mut self, transition: &Transition, event_id: &str) {
        let was_under_review = self.lane.is_submitted();
        let get_actor = || Some(transition.actor.to_string()).filter(|name| !name.starts_with("migration"));
        match transition.to {
            Lane::Claimed => self.implementer = get_actor(),
            // The implementer is unchanged when a reviewer returns the package, or when a claimed package is started.
            Lane::InProgress if self.implementer.is_none() || !(was_under_review || self.lane == Lane::Claimed) => {
                self.implementer = get_actor()
            }
            Lane::InReview => self.reviewer = get_actor(),
            Lane::Planned => self.implementer = None,
            _ => {}
        }
        if transition.to.is_submitted()
            && let Some(author) = self.implementer.as_ref().filter(|author| !self.is_authored_by(author))
        {
            self.authors.push(author.clone());
        }
        self.was_rejected |= was_under_review && !transition.to.is_accepted() && transition.to != Lane::InReview;
        if transition.review.is_some() || self.lane == Lane::InReview {
            self.review = transition.review.as_deref().cloned();
        }
        // An override applies to the review that it follows, not to a later rejection.
        if transition.review.as_ref().is_some_and(|review| review.verdict == ReviewVerdict::ChangesRequested) {
            self.is_review_overridden = false;
        }
        if transition.to.is_being_implemented() {
            self.commit_range.head = None;
        }
        if let Some(commit_range) = &transition.commit_range {
            self.commit_range = CommitRange::clone(commit_range);
        }
        self.reason = transition.reason.as_deref().map(str::to_owned);
        self.has_recorded_holder |= transition.sets_assignee;
        if matches!(transition.to, Lane::ForReview | Lane::Approved)
            && !matches!(self.lane, Lane::ForReview | Lane::InReview)
        {
            self.submitted_at = self.updated_at;
        }
        (*transition.actor).clone_into(&mut self.moved_by);
        event_id.clone_into(&mut self.event_id);
        (self.lane, self.has_transitions) = (transition.to, true);
    }
}
