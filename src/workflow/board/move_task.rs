//! `move-task`: moves one work package to another lane.

use super::review_record::ReviewRecord;
use super::{BoardTransaction, EventBuilder, TransitionDetails};
use crate::base::diagnostic::Result;
use crate::base::util::atomic;
use crate::base::util::path::RepoPath;
use crate::model::board::{Precondition, WorkPackage};
use crate::model::event_log::{CommitRange, Lane, PackageId};

#[derive(Debug, Default)]
pub struct MoveRequest {
    pub to: Lane,
    pub agent: Option<String>,
    pub reviewer: Option<String>,
    /// The reason for the transition, or a review's findings.
    pub note: Option<String>,
    /// A reference to the review, such as a pull request.
    pub reference: Option<String>,
    pub force: bool,
}

#[derive(Debug)]
pub struct MoveOutput {
    pub wp_id: PackageId,
    pub from_lane: Lane,
    pub to_lane: Lane,
    pub event_id: String,
    pub review_file: Option<RepoPath>,
    /// True if one of the package's authors approved it.
    pub self_reviewed: bool,
}

impl BoardTransaction<'_> {
    pub fn move_task(&self, package_id: &PackageId, request: &MoveRequest) -> Result<MoveOutput> {
        let package = self.board.resolve_package(package_id)?;
        self.ensure_finalized()?;
        let (from_lane, to_lane) = (package.lane(), request.to);
        let preconditions = self.validate_transition(package, request)?;
        let actor = self.resolve_actor(package, request);
        let commit_range = self.resolve_commit_range(package, to_lane, preconditions)?;
        self.warn_about_missing_work(package, to_lane, commit_range.as_ref());
        let ReviewRecord { review, file } = self.build_review_record(package, request, &actor, preconditions);

        let mut builder = EventBuilder::new(self.mission, package, &actor);
        let reason = request.note.as_deref().and_then(|note| note.lines().next());
        let details = TransitionDetails {
            force: request.force,
            reason,
            review: review.as_ref(),
            work: commit_range.as_ref(),
            ..TransitionDetails::default()
        };
        let event_id = builder.add_transition(to_lane, details);
        match to_lane {
            Lane::InProgress if from_lane.is_submitted() => builder.set_assignee(package.state.implementer.as_deref()),
            Lane::Claimed | Lane::InProgress | Lane::InReview => builder.set_assignee(Some(&actor)),
            Lane::Planned => builder.set_assignee(None),
            _ => {}
        }
        // Write the review file first, so that no event references a missing file.
        if let Some(file) = &file {
            atomic::write_text(&file.path.to_absolute(&self.log_root), &file.text)?;
        }
        let review_file = file.map(|file| file.path);
        self.append_and_try_commit(
            &builder.events,
            review_file.as_slice(),
            &format!("move {} to {to_lane}", package.id),
        )?;
        let self_reviewed =
            to_lane.is_accepted() && review.is_some_and(|review| package.is_implemented_by(&review.reviewer));
        Ok(MoveOutput { wp_id: package.id.clone(), from_lane, to_lane, event_id, review_file, self_reviewed })
    }

    /// Returns the actor of the transition: the one named in `request`, else the package's assignee, else the git user.
    fn resolve_actor(&self, package: &WorkPackage, request: &MoveRequest) -> String {
        let assignee = match (package.lane(), request.to) {
            (_, Lane::InReview) => None,
            (Lane::Blocked, Lane::InProgress) => package.state.implementer.as_deref(),
            _ => package.state.get_assignee(),
        };
        let requested_actor = request.agent.as_deref().or(request.reviewer.as_deref());
        requested_actor.or(assignee).map_or_else(|| self.git.get_user_identity(), str::to_owned)
    }

    /// Returns the commit range to record for a transition to `to_lane`, or `None` if that transition records none.
    fn resolve_commit_range(
        &self,
        package: &WorkPackage,
        to_lane: Lane,
        preconditions: &[Precondition],
    ) -> Result<Option<CommitRange>> {
        if preconditions.contains(&Precondition::WorkspaceExists) {
            return Ok(Some(self.prepare_workspace(package)?.work));
        }
        let is_abandoned = to_lane == Lane::Canceled && package.lane().is_being_implemented();
        Ok((is_abandoned || matches!(to_lane, Lane::ForReview | Lane::Approved))
            .then(|| self.resolve_submitted_range(package)))
    }

    fn warn_about_missing_work(&self, package: &WorkPackage, to_lane: Lane, commit_range: Option<&CommitRange>) {
        if to_lane == Lane::ForReview
            && commit_range
                .is_some_and(|commit_range| commit_range.base.is_some() && commit_range.base == commit_range.head)
        {
            self.add_warning(format!("{} has no commit of its own", package.id));
        }
        let lane_exists = || {
            self.mission
                .locate_workspace(package)
                .lane
                .is_some_and(|(branch, _)| self.git.resolve_branch_tip(&branch).is_some())
        };
        if to_lane == Lane::Done && lane_exists() {
            let merge_command = self.mission.format_command("merge");
            self.add_warning(format!("the work of {} is still on its lane; `{merge_command}` merges it", package.id));
        }
    }

    /// Returns the commit range of `package`, ending at the submitted commit. An approval keeps the reviewed commit.
    pub(super) fn resolve_submitted_range(&self, package: &WorkPackage) -> CommitRange {
        let recorded_range = &package.state.commit_range;
        let lane_branch = self.mission.locate_workspace(package).lane.map(|(branch, _)| branch);
        let branch = lane_branch.or_else(|| recorded_range.branch.clone()).or_else(|| self.git.get_current_branch());
        let reviewed_head = recorded_range.head.clone().filter(|_| package.lane() == Lane::InReview);
        let head = reviewed_head.or_else(|| {
            branch.as_ref().map_or_else(|| self.git.resolve_head(), |branch| self.git.resolve_branch_tip(branch))
        });
        CommitRange { branch, base: recorded_range.base.clone(), head }
    }
}
