//! `mark-status`: marks subtasks as done or pending.

use std::collections::BTreeMap;
use std::fmt;

use super::{BoardTransaction, EventBuilder};
use crate::base::diagnostic::{Error, Result};
use crate::base::util::text::{join_truncated, join_with_commas, truncate_for_message};
use crate::model::board::WorkPackage;
use crate::model::event_log::{Annotation, Lane, PackageId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SubtaskState {
    Done,
    Pending,
}

impl BoardTransaction<'_> {
    /// Sets `subtasks` to `state` and returns the ids of the packages that contain them. If `package_filter` is set,
    /// only that package is searched.
    pub fn mark_subtasks(
        &self,
        package_filter: Option<&PackageId>,
        subtasks: &[String],
        state: SubtaskState,
        agent: Option<&str>,
    ) -> Result<Vec<PackageId>> {
        let packages = match package_filter {
            Some(id) => std::slice::from_ref(self.board.resolve_package(id)?),
            None => &self.board.packages,
        };
        for input_id in subtasks {
            ensure_single_owner(packages, input_id)?;
        }
        let lane = if state == SubtaskState::Done { Lane::Done } else { Lane::Planned };
        let (mut events, mut marked_packages) = (Vec::new(), Vec::new());
        for package in packages {
            let package_subtasks = subtasks.iter().filter_map(|input_id| find_subtask(package, input_id));
            let states: BTreeMap<_, _> = package_subtasks.map(|id| (id.clone(), lane)).collect();
            if states.is_empty() {
                continue;
            }
            let actor =
                agent.or(package.state.get_assignee()).map_or_else(|| self.git.get_user_identity(), str::to_owned);
            let mut builder = EventBuilder::new(self.mission, package, &actor);
            builder.add_annotation(Annotation::Subtasks(states));
            events.append(&mut builder.events);
            marked_packages.push(package.id.clone());
        }
        self.append_and_try_commit(&events, &[], &format!("mark {} {state}", join_truncated(subtasks, 10)))?;
        Ok(marked_packages)
    }
}

/// Returns the subtask id of `package` that equals `input_id` ignoring ASCII case, or `None` if there is none.
fn find_subtask<'a>(package: &'a WorkPackage, input_id: &str) -> Option<&'a String> {
    package.file.subtasks.iter().find(|id| id.eq_ignore_ascii_case(input_id))
}

fn ensure_single_owner(packages: &[WorkPackage], input_id: &str) -> Result<()> {
    let owners = packages.iter().filter(|package| find_subtask(package, input_id).is_some());
    let owners: Vec<_> = owners.map(|package| &package.id).collect();
    match owners.len() {
        1 => Ok(()),
        0 => {
            let known_subtasks = join_truncated(packages.iter().flat_map(|package| &package.file.subtasks), 40);
            let help =
                format!("a package lists its `subtasks` in its front matter; these are listed: {known_subtasks}");
            Err(Error::new(format!("there is no subtask {}", truncate_for_message(input_id)), help))
        }
        _ => Err(Error::new(
            format!("{} is a subtask of {}", truncate_for_message(input_id), join_with_commas(owners)),
            "say which with --wp",
        )),
    }
}

impl fmt::Display for SubtaskState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Done { "done" } else { "pending" })
    }
}
