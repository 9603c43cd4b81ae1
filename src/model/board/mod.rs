//! The work packages of an item: their files, and their lanes according to the event log.

mod declared_dependencies;
mod dependencies;
mod discovery;
mod file_names;
mod metadata;
mod misspelled_keys;
mod ownership;
mod package;
pub(crate) mod project;
mod reducer;
mod review;
mod task_list;
mod transitions;

use std::collections::BTreeMap;

pub use metadata::MissionMetadata;
pub(crate) use metadata::{BranchTopology, LANES_FILE, LaneId, LanesFile, META_FILE, WorkLane};
pub(crate) use ownership::{ExpandedPattern, OwnershipPattern};
pub(crate) use package::{PackageFile, PackageMode, TASKS_DIRECTORY};
pub(crate) use project::WORKTREES_DIRECTORY;
pub(crate) use reducer::{MERGE_ACTOR, PackageState};
pub(crate) use review::{ReviewCycle, parse_cycle_number};
pub(crate) use task_list::TASK_LIST_FILE;
pub(crate) use transitions::{Precondition, get_preconditions, iter_target_lanes};

use crate::base::diagnostic::{Error, Finding, Result, Rule, Severity};
use crate::base::util::path::RepoPath;
use crate::base::util::text::join_truncated;
use crate::model::event_log::{EventLog, Lane, PackageId};
use crate::model::item::Item;

#[derive(Debug)]
pub struct Board {
    pub item_directory: RepoPath,
    /// The packages that have a file or appear in the event log, sorted by id.
    pub packages: Vec<WorkPackage>,
    /// Whether the event log has a lane transition for any package.
    pub has_transitions: bool,
    /// Findings about the event log. If one is an error, no lane can be trusted.
    pub log_errors: Vec<Finding>,
    /// Findings about the work package files.
    pub file_errors: Vec<Finding>,
    /// Findings that do not prevent work on the board.
    pub warnings: Vec<Finding>,
}

#[derive(Debug)]
pub struct WorkPackage {
    pub id: PackageId,
    pub file: PackageFile,
    pub state: PackageState,
    pub last_review_cycle: Option<ReviewCycle>,
}

impl Board {
    /// `log_checkout_item` is `item` in the checkout that `log` was read from, which has the newest reviews.
    pub fn read(item: &Item<'_>, log_checkout_item: &Item<'_>, log: &EventLog) -> Self {
        let mut file_errors = Vec::new();
        let paths = discovery::list_files(item, &mut file_errors);
        let mut files = discovery::read_packages(item, &paths, &mut file_errors);
        let mut states = reducer::reduce_events(&log.board_events);
        let log_checkout_paths = if std::ptr::eq(item, log_checkout_item) {
            Vec::new()
        } else {
            discovery::list_files(log_checkout_item, &mut file_errors)
        };
        let mut review_cycles = review::read_latest_cycles([(item, &paths), (log_checkout_item, &log_checkout_paths)]);
        let ids: std::collections::BTreeSet<_> = files.keys().chain(states.keys()).cloned().collect();
        let warnings = task_list::apply_task_list(item, &mut files, ids.iter()).unwrap_or_else(|error| {
            file_errors.push(*error);
            Vec::new()
        });
        let create_package = |id: PackageId| WorkPackage {
            file: files.remove(&id).unwrap_or_default(),
            state: states.remove(&id).unwrap_or_default(),
            last_review_cycle: review_cycles.remove(&id),
            id,
        };
        let packages: Vec<_> = ids.into_iter().map(create_package).collect();
        Self {
            item_directory: item.directory.clone(),
            has_transitions: packages.iter().any(|package| package.state.has_transitions),
            log_errors: log.findings.iter().chain(&log.board_findings).cloned().collect(),
            packages,
            file_errors: Finding::deduplicate(file_errors),
            warnings,
        }
    }

    /// Reads the board from the event log in the item's own directory only, as a merge would leave it. Returns `None`
    /// if `item` has no packages.
    pub fn from_item_log(item: &Item<'_>, log: &EventLog) -> Option<Self> {
        Self::may_exist(item, log).then(|| Self::read(item, item, log)).filter(Self::has_packages)
    }

    /// Returns whether `item` may have work packages, without reading their files.
    pub fn may_exist(item: &Item<'_>, log: &EventLog) -> bool {
        !log.board_events.is_empty() || item.tree.get_entry_kind(&item.directory.join(package::TASKS_DIRECTORY)).is_ok()
    }

    /// Unreadable packages count too.
    pub fn has_packages(&self) -> bool {
        !self.packages.is_empty() || !self.file_errors.is_empty()
    }

    /// Returns every finding about the board, except those for open packages and a truncated event log.
    pub fn collect_findings(&self) -> Vec<Finding> {
        let errors = self.log_errors.iter().chain(&self.file_errors).filter(|error| error.is_blocking());
        errors
            .chain(&self.warnings)
            .cloned()
            .chain(self.check_dependencies())
            .chain(self.find_contradicting_reviews())
            .collect()
    }

    pub fn slug(&self) -> &str {
        self.item_directory.name()
    }

    /// Returns an error if the event log is corrupt, so that lanes cannot be determined.
    pub fn ensure_readable(self) -> Result<Self> {
        if self.log_errors.iter().any(|error| error.severity() == Severity::Error) {
            let message = format!("the board of {} cannot be read: its event log is corrupt", self.slug());
            return Err(Error::new(message, "repair that row, then run this again").with_findings(self.log_errors));
        }
        Ok(self)
    }

    /// Returns an error if the lanes or the dependencies of the packages cannot be determined.
    pub fn ensure_valid(self) -> Result<Self> {
        let board = self.ensure_readable()?;
        if board.file_errors.is_empty() {
            return Ok(board);
        }
        let message = format!("the work packages of {} cannot be read", board.slug());
        Err(Error::new(message, "repair them, then run this again").with_findings(board.file_errors))
    }

    pub fn get_package(&self, id: &PackageId) -> Option<&WorkPackage> {
        self.packages.get(self.find_package_index(id)?)
    }

    fn find_package_index(&self, id: &PackageId) -> Option<usize> {
        self.packages.binary_search_by(|package| package.id.cmp(id)).ok()
    }

    /// Returns the package that `requested_id`, from user input, identifies.
    pub fn resolve_package(&self, requested_id: &PackageId) -> Result<&WorkPackage> {
        self.get_package(requested_id)
            .or_else(|| self.packages.iter().find(|package| package.id.has_same_number(requested_id)))
            .ok_or_else(|| {
                let help = match join_truncated(self.packages.iter().map(|package| &package.id), 30) {
                    known_ids if known_ids.is_empty() => {
                        format!("write one as {}/tasks/WP01-NAME.md", self.item_directory)
                    }
                    known_ids => format!("the packages are: {known_ids}"),
                };
                Error::new(format!("{} has no work package {requested_id}", self.slug()), help)
            })
    }

    pub fn filter_by_lane(&self, predicate: impl Fn(Lane) -> bool) -> impl Iterator<Item = &WorkPackage> {
        self.packages.iter().filter(move |package| predicate(package.lane()))
    }

    /// Returns the number of packages in each non-empty lane.
    pub fn count_by_lane(&self) -> BTreeMap<Lane, usize> {
        let mut counts = BTreeMap::new();
        for package in &self.packages {
            *counts.entry(package.lane()).or_default() += 1;
        }
        counts
    }

    /// Returns the mean progress of the packages according to their lanes, rounded to one decimal.
    pub fn compute_progress_percent(&self) -> f64 {
        let total: u32 = self.packages.iter().map(|package| transitions::get_progress_percent(package.lane())).sum();
        (f64::from(total) * 10.0 / self.packages.len().max(1) as f64).round() / 10.0
    }
}

impl WorkPackage {
    pub fn lane(&self) -> Lane {
        self.state.lane
    }

    /// Returns whether `agent` has submitted this package for review, or is its current implementer.
    pub fn is_implemented_by(&self, agent: &str) -> bool {
        self.state.is_authored_by(agent) || self.state.implementer.as_deref() == Some(agent)
    }

    pub fn owns_path(&self, path: &RepoPath) -> bool {
        self.file.owned_files.iter().any(|pattern| pattern.covers(path))
    }

    /// The event log takes precedence. A subtask that has no event is done if its checkbox is checked.
    pub fn iter_open_subtasks(&self) -> impl Iterator<Item = &String> {
        let is_done = |id: &String| {
            self.state.subtasks.get(id).copied().unwrap_or_else(|| self.file.checked_subtasks.contains(id))
        };
        self.file.subtasks.iter().filter(move |id| !is_done(id))
    }

    /// Returns a finding located at the package's file, or at the event log if the package has no file.
    pub fn create_finding(&self, board: &Board, rule: Rule, message: String) -> Finding {
        let path = self.file.path.clone().unwrap_or_else(|| EventLog::get_path(&board.item_directory));
        Finding::new(rule, path, message).with_subject(self.id.as_str())
    }
}
