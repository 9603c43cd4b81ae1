//! `implement`: claims a package and creates its workspace.

use std::path::PathBuf;

use super::workspace::PreparedWorkspace;
use super::{BoardTransaction, EventBuilder, ReviewContext, TransitionDetails, prompt};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::Branch;
use crate::base::util::text::{join_with_commas, truncate_for_message};
use crate::model::board::{self, WorkPackage};
use crate::model::event_log::{Lane, PackageId};
use crate::model::graph::Graph;

/// The workspace, branch and prompt that an agent needs to implement or review a package.
#[derive(Debug)]
pub struct PackageAssignment {
    pub wp_id: PackageId,
    pub lane: Lane,
    pub agent: String,
    /// True if the package was already assigned to this agent.
    pub resumed: bool,
    pub workspace_path: PathBuf,
    pub branch: Option<Branch>,
    pub prompt_file: PathBuf,
    pub prompt: String,
    pub review: Option<ReviewContext>,
}

impl BoardTransaction<'_> {
    pub fn start_implementation(
        &self,
        package_id: &PackageId,
        agent: Option<&str>,
        graph: &Graph,
    ) -> Result<PackageAssignment> {
        let package = self.board.resolve_package(package_id)?;
        self.ensure_finalized()?;
        let agent = agent.map_or_else(|| self.git.get_user_identity(), str::to_owned);
        let from_lane = package.lane();
        match from_lane {
            Lane::Planned => self.ensure_not_blocked(package)?,
            Lane::Claimed | Lane::InProgress => self.ensure_assigned_to(package, &agent)?,
            _ => return Err(self.build_wrong_lane_error(package, "planned")),
        }
        // `owned_files` may have changed since `finalize-tasks` checked it.
        for overlap in super::lane_assignment::find_package_overlaps(&self.board, package, &self.mission.root) {
            self.add_warning(format!("{overlap}; {}", overlap.help));
        }
        // Create the workspace first, and append `claimed` together with `in_progress`, so that a killed process leaves
        // no partial claim.
        let PreparedWorkspace { workspace, work, conflict } = self.prepare_workspace(package)?;
        let (prompt_file, prompt) =
            prompt::write_implementation_prompt(self, package, &workspace, &agent, conflict.as_deref(), graph)?;
        if let Some(conflict) = conflict {
            self.add_warning(conflict);
        }
        if from_lane != Lane::InProgress || package.state.get_assignee().is_none() {
            let mut builder = EventBuilder::new(self.mission, package, &agent);
            if from_lane == Lane::Planned {
                builder.add_transition(Lane::Claimed, TransitionDetails::default());
            }
            let reason = (from_lane == Lane::InProgress).then_some("nobody held it");
            builder.add_transition(
                Lane::InProgress,
                TransitionDetails {
                    work: Some(&work),
                    force: reason.is_some(),
                    reason,
                    ..TransitionDetails::default()
                },
            );
            builder.set_assignee(Some(&agent));
            self.append_and_try_commit(&builder.events, &[], &format!("start {}", package.id))?;
        }
        Ok(PackageAssignment {
            wp_id: package.id.clone(),
            lane: Lane::InProgress,
            resumed: from_lane != Lane::Planned,
            workspace_path: workspace.path,
            branch: work.branch,
            review: None,
            agent,
            prompt_file,
            prompt,
        })
    }

    pub(super) fn ensure_assigned_to(&self, package: &WorkPackage, agent: &str) -> Result<()> {
        let release_lane = if package.lane() == Lane::InReview { Lane::ForReview } else { Lane::Planned };
        match package.state.get_assignee().filter(|assignee| *assignee != agent) {
            Some(assignee) => Err(Error::policy_violation(
                format!(
                    "{} is already claimed by {}, and is {}",
                    package.id,
                    truncate_for_message(assignee),
                    package.lane()
                ),
                format!(
                    "if that is you, pass that name as --agent; if they are gone, run `{}`; else `{}` finds other work",
                    self.mission.format_command(&format!(
                        "move-task {} --to {release_lane} --force --agent NAME --note WHY",
                        package.id
                    )),
                    self.mission.format_command("next")
                ),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn build_wrong_lane_error(&self, package: &WorkPackage, expected_lane: &str) -> Error {
        let allowed = join_with_commas(board::iter_target_lanes(package.lane()));
        let allowed_suffix = if allowed.is_empty() { allowed } else { format!("; allowed from there: {allowed}") };
        Error::policy_violation(
            format!("{} is {}, not {expected_lane}{allowed_suffix}", package.id, package.lane()),
            format!("`{}` shows the next available step", self.mission.format_command("next")),
        )
    }
}
