//! `review`: claims a package's review and identifies the commits under review.

use super::merge_status::find_reviewed_commit;
use super::{BoardTransaction, EventBuilder, PackageAssignment, ReviewPromptHeader, TransitionDetails};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::ObjectId;
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_truncated;
use crate::model::board::WorkPackage;
use crate::model::event_log::{self, CommitRange, Lane, PackageId};

const REVIEW_CLAIM_REFERENCE: &str = "action-review-claim";

/// The information that a reviewer receives in addition to the package.
#[derive(Debug)]
pub struct ReviewContext {
    /// The git command that shows the changes under review.
    pub diff_command: Option<String>,
    /// Files that the package changes but does not own, relative to the work tree root.
    pub outside_owned_files: Vec<RepoPath>,
    pub self_review: bool,
}

impl BoardTransaction<'_> {
    pub fn start_review(&self, package_id: &PackageId, agent: Option<&str>) -> Result<PackageAssignment> {
        let package = self.board.resolve_package(package_id)?;
        let agent = agent.map_or_else(|| self.git.get_user_identity(), str::to_owned);
        let resumed = package.lane() == Lane::InReview;
        match package.lane() {
            Lane::ForReview => {}
            Lane::InReview => self.ensure_assigned_to(package, &agent)?,
            _ => return Err(self.build_wrong_lane_error(package, "for_review")),
        }
        let workspace = self.mission.locate_workspace(package);
        let commit_range = self.resolve_submitted_range(package);
        self.ensure_submitted_work_present(package, &commit_range)?;
        let base = commit_range.base.clone().or_else(|| self.find_merge_base(&commit_range));
        if base.is_none() || commit_range.head.is_none() {
            self.add_warning(format!("no commits are on record for {}, so the prompt has no diff", package.id));
        }
        let mut builder = EventBuilder::new(self.mission, package, &agent);
        let details = TransitionDetails {
            review_ref: Some(REVIEW_CLAIM_REFERENCE),
            work: Some(&commit_range),
            ..TransitionDetails::default()
        };
        let claim_event_id =
            if resumed { package.state.event_id.clone() } else { builder.add_transition(Lane::InReview, details) };
        let header = ReviewPromptHeader {
            repo_root: self.mission.root.clone(),
            mission_slug: self.mission.slug().to_owned(),
            mission_id: self.mission.metadata.mission_id.clone(),
            wp_id: package.id.clone(),
            invocation_id: event_log::generate_event_id(),
            claim_event_id,
            branch: commit_range.branch.clone(),
            base_ref: base,
            head_ref: commit_range.head.clone(),
        };
        let review_context = ReviewContext {
            diff_command: header.format_diff_command(self.mission),
            outside_owned_files: self.find_unowned_changes(package, &header)?,
            self_review: package.is_implemented_by(&agent),
        };
        let (prompt_file, prompt) = header.write_prompt(self, package, &workspace, &agent, &review_context)?;
        if ReviewPromptHeader::read(&prompt_file)? != header {
            return Err(Error::new(
                format!("{} is not the prompt just written", prompt_file.display()),
                "run this again",
            ));
        }
        if !resumed {
            builder.set_assignee(Some(&agent));
            self.append_and_try_commit(&builder.events, &[], &format!("start the review of {}", package.id))?;
        }
        Ok(PackageAssignment {
            wp_id: package.id.clone(),
            lane: Lane::InReview,
            review: Some(review_context),
            workspace_path: workspace.path,
            branch: commit_range.branch,
            agent,
            resumed,
            prompt_file,
            prompt,
        })
    }

    /// Returns an error if the branch has lost submitted work. The review covers the current branch tip, so the
    /// reviewer would not notice the loss.
    fn ensure_submitted_work_present(&self, package: &WorkPackage, current_range: &CommitRange) -> Result<()> {
        let submitted_commit = find_reviewed_commit(&self.git, package);
        let base = current_range.base.as_ref().filter(|base| self.git.has_commit(base));
        let (Some(base), Some(submitted_commit), Some(tip)) = (base, submitted_commit, &current_range.head) else {
            return Ok(());
        };
        if submitted_commit == tip {
            return Ok(());
        }
        let work_tree_git = self.git.with_directory(self.mission.work_tree_root());
        let files = self.mission.list_package_changes(&work_tree_git, &self.board, package, base, submitted_commit)?;
        let later_changes = work_tree_git.diff_files(submitted_commit, tip)?;
        let is_reverted = |path: &&RepoPath| {
            later_changes.get(*path).map(|change| &change.new) == files.get(*path).map(|change| &change.old)
        };
        let reverted_paths: Vec<_> = files.keys().filter(is_reverted).collect();
        // A later commit may revert part of the work, since the reviewer sees that commit.
        let was_dropped = !work_tree_git.has_ancestor(tip, submitted_commit)?;
        if reverted_paths.is_empty() || (!was_dropped && reverted_paths.len() < files.len()) {
            return Ok(());
        }
        let (id, commit) = (&package.id, submitted_commit.abbreviated());
        let reopen_command =
            self.mission.format_command(&format!("move-task {id} --to in_progress --force --agent NAME --note WHY"));
        Err(Error::policy_violation(
            format!(
                "{id} was submitted at commit {commit}, and its branch has lost that work: {}",
                join_truncated(reverted_paths, 10)
            ),
            format!(
                "to restore a file, run `git checkout {commit} -- FILE` in the package's workspace, and commit; if it was dropped on purpose, resubmit the package, starting with `{reopen_command}`"
            ),
        ))
    }

    /// Returns the changed files that `package` does not own. The guard hook would refuse them, but it may not be
    /// installed.
    fn find_unowned_changes(&self, package: &WorkPackage, header: &ReviewPromptHeader) -> Result<Vec<RepoPath>> {
        let resolve_commit = |commit: &Option<ObjectId>| self.git.resolve_commit(commit.as_ref()?.as_str());
        let (Some(base), Some(head)) = (resolve_commit(&header.base_ref), resolve_commit(&header.head_ref)) else {
            return Ok(Vec::new());
        };
        let (mission, work_tree_git) = (self.mission, self.git.with_directory(self.mission.work_tree_root()));
        let target =
            mission.metadata.target_branch.as_ref().and_then(|target| work_tree_git.resolve_branch_tip(target));
        let changed_paths = mission.list_own_changes(&work_tree_git, &base, &head, target.as_ref())?.into_keys();
        Ok(changed_paths
            .filter(|path| !package.file.owned_files.is_empty() && !mission.is_owned_by(package, path))
            .collect())
    }

    /// Returns the merge base of `commit_range` and the target branch, for work that another tool started. Returns
    /// `None` if the work is on the target branch or has no head.
    fn find_merge_base(&self, commit_range: &CommitRange) -> Option<ObjectId> {
        let target = self
            .mission
            .metadata
            .target_branch
            .as_ref()
            .filter(|target| commit_range.branch.as_ref() != Some(target))?;
        self.git.find_merge_base(target, commit_range.head.as_ref()?)
    }
}
