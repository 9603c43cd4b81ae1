//! `finalize-tasks`: validates the packages, assigns them to lanes, and seeds the event log.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{EventBuilder, Mission, TransitionDetails, lane_assignment};
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Branch, Git};
use crate::base::util::atomic;
use crate::model::board::{Board, BranchTopology, LANES_FILE, LanesFile, META_FILE, WorkLane};
use crate::model::event_log::{self, ItemLock, Lane, PackageId};

const ACTOR: &str = "finalize-tasks";

/// The options of `finalize-tasks`. The first run stores the topology and target in `meta.json`.
#[derive(Debug, Default)]
pub struct FinalizeOptions {
    pub topology: Option<BranchTopology>,
    pub target: Option<Branch>,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct FinalizeOutput {
    pub topology: BranchTopology,
    pub target_branch: Branch,
    pub lanes: Vec<WorkLane>,
    /// The packages that this run added to the event log.
    pub seeded: Vec<PackageId>,
    pub is_dry_run: bool,
}

impl Mission {
    pub fn finalize_tasks(&self, options: &FinalizeOptions) -> Result<FinalizeOutput> {
        let mut git = self.git();
        if !options.dry_run {
            git = ItemLock::acquire(&self.root, self.slug())?.create_git(&self.root);
            self.ensure_no_interrupted_merge()?;
            self.ensure_head_attached(&git)?;
        }
        // Reread the metadata, since another run may have finished while this one waited for the lock.
        let mission = self.reopen()?;
        let board = mission.read_board()?.ensure_valid()?;
        mission.validate_packages(&board)?;
        self.report_board_warnings(&board);
        let is_started = board.filter_by_lane(|lane| lane != Lane::Planned).next().is_some()
            || board.packages.iter().any(|package| package.state.commit_range.branch.is_some());
        let (topology, lanes) = mission.plan_lanes(&board, options, is_started, &git)?;
        let seeded =
            board.packages.iter().filter(|package| !package.state.has_transitions).map(|package| package.id.clone());
        let output = FinalizeOutput {
            target_branch: lanes.target_branch.clone(),
            lanes: lanes.lanes.clone(),
            seeded: seeded.collect(),
            is_dry_run: options.dry_run,
            topology,
        };
        if !options.dry_run {
            mission.write_metadata(topology, lanes)?;
            self.reopen()?.seed_log(git, !board.has_transitions)?;
        }
        Ok(output)
    }

    fn validate_packages(&self, board: &Board) -> Result<()> {
        if board.packages.is_empty() {
            let help = format!(
                "write each as {}/tasks/WP01-NAME.md, with `title`, `dependencies` and `owned_files` in its front matter",
                self.directory
            );
            return Err(Error::policy_violation(format!("{} has no work packages", self.slug()), help));
        }
        let findings: Vec<_> = board
            .check_dependencies()
            .into_iter()
            .chain(lane_assignment::find_ownership_overlaps(board, &self.root))
            .collect();
        match findings.first().map(|first| first.help.clone()) {
            Some(help) => {
                Err(Error::policy_violation(format!("the tasks of {} were not finalized", self.slug()), help)
                    .with_findings(findings))
            }
            None => Ok(()),
        }
    }

    fn plan_lanes(
        &self,
        board: &Board,
        options: &FinalizeOptions,
        is_started: bool,
        git: &Git,
    ) -> Result<(BranchTopology, LanesFile)> {
        let metadata = &self.metadata;
        let is_topology_fixed = metadata.raw_meta.contains_key("topology")
            || metadata.topology != BranchTopology::SingleBranch
            || is_started;
        let topology =
            options.topology.unwrap_or(if is_topology_fixed { metadata.topology } else { BranchTopology::Lanes });
        let target = options
            .target
            .clone()
            .or_else(|| metadata.target_branch.clone())
            .or_else(|| git.get_current_branch())
            .ok_or_else(|| {
                Error::new(
                    "there is no branch for the work to merge into",
                    "check one out, or name it with --target-branch",
                )
            })?;
        let relocates_log =
            board.has_transitions && topology.has_coordination_branch() != metadata.topology.has_coordination_branch();
        if relocates_log
            || (is_started
                && (topology != metadata.topology
                    || metadata.target_branch.as_ref().is_some_and(|old_target| *old_target != target)))
        {
            let message = format!("the board of {} is in use, so its topology and target are fixed", self.slug());
            return Err(Error::policy_violation(message, "leave out --topology and --target-branch"));
        }
        let mut existing_lanes =
            metadata.lanes_file.as_ref().filter(|_| is_started).map(|lanes| lanes.lanes.clone()).unwrap_or_default();
        // A package that was started before it was listed in a lane keeps its single-package lane.
        let started_packages = board.packages.iter().filter(|package| package.state.commit_range.branch.is_some());
        let single_package_lanes = started_packages.filter_map(|package| {
            Some((
                metadata.find_lane_membership(package).filter(|membership| membership.package_ids.is_empty())?,
                &package.id,
            ))
        });
        existing_lanes
            .extend(single_package_lanes.map(|(membership, id)| WorkLane::new(membership.lane_id, vec![id.clone()])));
        let build_invalid_name_error =
            || Error::new(format!("{} cannot be part of a branch's name", self.slug()), "rename the item's directory");
        let lanes = LanesFile {
            mission_branch: metadata.mission_branch.clone().ok_or_else(build_invalid_name_error)?,
            target_branch: target,
            lanes: lane_assignment::assign_lanes(board, &existing_lanes),
            extra_fields: metadata.lanes_file.as_ref().map(|lanes| lanes.extra_fields.clone()).unwrap_or_default(),
        };
        Ok((topology, lanes))
    }

    /// Writes `meta.json` and `lanes.json`, skipping a file if its content is unchanged.
    fn write_metadata(&self, topology: BranchTopology, mut lanes: LanesFile) -> Result<()> {
        let now = event_log::format_timestamp(Timestamp::now());
        let mission_id = self.metadata.mission_id.clone().unwrap_or_else(event_log::generate_event_id);
        let meta_text = self.metadata.render_edited_meta(|meta| {
        insert_defaults(
            meta,
            json!({"mission_slug": self.slug(), "slug": self.slug(), "friendly_name": self.slug(), "created_at": now}),
        );
        insert_defaults(meta, json!({"mission_type": self.metadata.mission_type()}));
        meta.insert("mission_id".into(), json!(mission_id));
        meta.insert("target_branch".into(), json!(lanes.target_branch));
        meta.insert("topology".into(), json!(topology));
        if topology.has_coordination_branch() && self.metadata.coordination_branch.is_none() {
            meta.insert("coordination_branch".into(), json!(lanes.mission_branch));
        }
        })?;
        if let Some(meta_text) = meta_text {
            atomic::write_text(&self.directory.join(META_FILE).to_absolute(&self.root), &meta_text)?;
        }
        let computed_from = "dependency_graph+ownership";
        insert_defaults(
            &mut lanes.extra_fields,
            json!({"version": 1, "mission_slug": self.slug(), "mission_id": mission_id, "computed_at": now, "computed_from": computed_from}),
        );
        if self.metadata.lanes_file.as_ref() != Some(&lanes) {
            atomic::write_text(
                &self.directory.join(LANES_FILE).to_absolute(&self.root),
                &format!("{:#}\n", json!(lanes)),
            )?;
        }
        Ok(())
    }

    /// Appends a `planned` event for each new package. The item directory is committed first, since worktrees are
    /// created from commits.
    fn seed_log(&self, git: Git, is_first_run: bool) -> Result<()> {
        let item_paths = std::slice::from_ref(&self.directory);
        if let Some(branch) = self
            .metadata
            .coordination_branch
            .as_ref()
            .filter(|branch| is_first_run && git.resolve_branch_tip(branch).is_none())
        {
            git.commit_paths(item_paths, &format!("chore({}): plan the work packages", self.slug()))?;
            let start =
                git.resolve_head().ok_or_else(|| Error::new("there is no commit yet", "make the first commit"))?;
            git.create_branch(branch, &start)?;
        }
        let transaction = self.begin_transaction_with_lock(git)?;
        let mut events = Vec::new();
        for package in transaction.board.packages.iter().filter(|package| !package.state.has_transitions) {
            let mut builder = EventBuilder::new(self, package, ACTOR);
            builder.add_transition(
                Lane::Planned,
                TransitionDetails { reason: Some("canonical bootstrap"), ..TransitionDetails::default() },
            );
            events.append(&mut builder.events);
        }
        let is_log_local = transaction.log_root == self.root;
        if !events.is_empty() {
            transaction.append_and_try_commit(
                &events,
                if is_log_local { item_paths } else { &[] },
                "finalize the tasks",
            )?;
        }
        if events.is_empty() || !is_log_local {
            transaction.commit_paths(&transaction.git, item_paths, "finalize the tasks");
        }
        Ok(())
    }
}

fn insert_defaults(fields: &mut Map<String, Value>, defaults: Value) {
    for (key, value) in defaults.as_object().into_iter().flatten() {
        fields.entry(key).or_insert_with(|| value.clone());
    }
}
