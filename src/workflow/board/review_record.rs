//! The review data that a transition records: the event's verdict, and `review-cycle-N.md`.

use jiff::Timestamp;
use serde_json::json;

use super::{BoardTransaction, Mission, MoveRequest};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::base::yaml;
use crate::model::board::{Precondition, TASKS_DIRECTORY, WorkPackage};
use crate::model::event_log::{self, Lane, PackageId, Review, ReviewVerdict};

/// The review result and file of a transition. Both fields are `None` if the transition is not a review.
#[derive(Default)]
pub(super) struct ReviewRecord {
    pub review: Option<Review>,
    /// The file to write for a review that requests changes, or that follows such a review.
    pub file: Option<ReviewFile>,
}

pub(super) struct ReviewFile {
    pub path: RepoPath,
    pub text: String,
}

impl BoardTransaction<'_> {
    pub(super) fn build_review_record(
        &self,
        package: &WorkPackage,
        request: &MoveRequest,
        actor: &str,
        preconditions: &[Precondition],
    ) -> ReviewRecord {
        let is_approval = preconditions.contains(&Precondition::Approval);
        if !is_approval && !preconditions.contains(&Precondition::Feedback) {
            return ReviewRecord::default();
        }
        let verdict = if is_approval { ReviewVerdict::Approved } else { ReviewVerdict::ChangesRequested };
        // A transition from approved to done reuses the existing review.
        if let Some(previous_review) =
            package.state.review.clone().filter(|_| is_approval && package.lane() == Lane::Approved)
        {
            return ReviewRecord { review: Some(Review { verdict, ..previous_review }), file: None };
        }
        let reviewer = request.reviewer.as_deref().unwrap_or(actor).to_owned();
        let is_sent_back = matches!(request.to, Lane::InProgress | Lane::Planned);
        let needs_file = is_sent_back || (is_approval && package.last_review_cycle.is_some());
        let file = needs_file.then(|| ReviewFile::new(self.mission, package, &reviewer, verdict, request));
        let reference = (request.reference.clone())
            .or_else(|| file.as_ref()?.format_reference(self.mission))
            .or_else(|| request.note.as_deref().map(truncate_for_message))
            .unwrap_or_else(|| format!("review:{}", package.state.event_id));
        ReviewRecord { review: Some(Review { reference, reviewer, verdict }), file }
    }
}

impl ReviewFile {
    fn new(
        mission: &Mission,
        package: &WorkPackage,
        reviewer: &str,
        verdict: ReviewVerdict,
        request: &MoveRequest,
    ) -> Self {
        let cycle_number =
            package.last_review_cycle.as_ref().map_or(1, |last_cycle| last_cycle.number.saturating_add(1));
        let file_stem = package.file.path.as_ref().and_then(|path| Some(path.name().rsplit_once('.')?.0));
        // Reviews are read only from a directory with a name that starts with the package id.
        let file_stem = file_stem.filter(|stem| PackageId::parse_prefix(stem).as_ref() == Some(&package.id));
        let default_directory =
            || mission.directory.join(TASKS_DIRECTORY).join(file_stem.unwrap_or(package.id.as_str()));
        let directory = package
            .last_review_cycle
            .as_ref()
            .and_then(|last_cycle| last_cycle.path.parent())
            .unwrap_or_else(default_directory);
        let fields = yaml::format_mapping(&json!({
            "cycle_number": cycle_number,
            "mission_slug": mission.slug(),
            "wp_id": package.id,
            "reviewer_agent": reviewer,
            "reviewed_at": event_log::format_timestamp(Timestamp::now()),
        }));
        let verdict = if verdict == ReviewVerdict::Approved { "approved" } else { "rejected" };
        let body = request.note.as_deref().or(request.reference.as_deref()).unwrap_or("Approved.");
        Self {
            path: directory.join(&format!("review-cycle-{cycle_number}.md")),
            text: format!("---\nverdict: {verdict}\n{fields}\n---\n\n{}\n", body.trim_end()),
        }
    }

    /// Returns the `review-cycle://` URI that log events use for this file, or `None` if it is outside the tasks
    /// directory.
    fn format_reference(&self, mission: &Mission) -> Option<String> {
        let relative_path = self.path.strip_prefix(&mission.directory.join(TASKS_DIRECTORY))?;
        Some(format!("review-cycle://{}/{relative_path}", mission.slug()))
    }
}
