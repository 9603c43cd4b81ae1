//! Reads `review-cycle-N.md` files, and checks whether the last review of a package contradicts its lane.

use std::collections::BTreeMap;

use super::discovery::find_directory_id;
use super::{Board, WorkPackage, package};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::model::event_log::{Lane, PackageId, ReviewVerdict};
use crate::model::item::Item;

const OVERRIDE_KEY: &str = "review_artifact_override_reason";

/// A package's review file with the highest number.
#[derive(Debug)]
pub struct ReviewCycle {
    pub number: u32,
    pub path: RepoPath,
    /// `Err` if the file cannot be read.
    verdict: Result<Option<ReviewVerdict>, Box<Finding>>,
    is_overridden: bool,
}

/// Each element of `listings` is an item in one checkout, and the files below its `tasks` directory.
pub(crate) fn read_latest_cycles(listings: [(&Item<'_>, &[RepoPath]); 2]) -> BTreeMap<PackageId, ReviewCycle> {
    let mut latest: BTreeMap<PackageId, (u32, RepoPath, &Item<'_>)> = BTreeMap::new();
    for (item, paths) in listings {
        let tasks_directory = item.directory.join(package::TASKS_DIRECTORY);
        for path in paths {
            if let Some(number) = parse_cycle_number(&path.name().to_lowercase())
                && let Some(id) = find_directory_id(path, &tasks_directory)
                && latest.get(&id).is_none_or(|(latest_number, ..)| number >= *latest_number)
            {
                latest.insert(id, (number, path.clone(), item));
            }
        }
    }
    let read_cycle = |(number, path, item): (u32, RepoPath, &Item<'_>)| {
        let fields = item.read_artifact(&path).and_then(|file| file.document.parse_front_matter(&["verdict"]));
        let is_overridden = fields.as_ref().is_ok_and(|fields| fields.get_text(OVERRIDE_KEY).is_some());
        let verdict = fields.map(|fields| fields.get_text("verdict").map(|text| text.to_owned().into()));
        ReviewCycle { number, path, verdict, is_overridden }
    };
    latest.into_iter().map(|(id, entry)| (id, read_cycle(entry))).collect()
}

impl WorkPackage {
    /// Returns a finding if the last review contradicts an approval. If the review file has no verdict, the verdict in
    /// the event log is used.
    pub fn check_last_review(&self, board: &Board) -> Option<Finding> {
        let cycle = self.last_review_cycle.as_ref();
        if self.state.is_review_overridden || cycle.is_some_and(|cycle| cycle.is_overridden) {
            return None;
        }
        let file_verdict = match cycle.map(|cycle| &cycle.verdict) {
            Some(Err(error)) => return Some(Finding::clone(error)),
            Some(Ok(verdict)) => *verdict,
            None => None,
        };
        let message = match file_verdict.or(self.state.review.as_ref().map(|review| review.verdict))? {
            ReviewVerdict::Approved => return None,

            ReviewVerdict::Other => {
                format!("{} is {}, but its last review neither approves nor rejects it", self.id, self.lane())
            }
            ReviewVerdict::ChangesRequested => {
                format!("{} is {}, but its last review rejects it", self.id, self.lane())
            }
        };
        let mut finding = self.create_finding(board, Rule::ReviewContradicted, message);
        if let Some(cycle) = cycle {
            finding.path = (&cycle.path).into();
        }
        Some(finding.help(
            "have it reworked, moved to for_review and reviewed again; or, in that review's front matter, correct `verdict` or add review_artifact_override_reason",
        ))
    }
}

impl Board {
    /// Returns the first package in `for_review`, preferring one that `agent` did not author, or `None` if that lane is
    /// empty.
    pub fn select_package_to_review(&self, agent: &str) -> Option<&WorkPackage> {
        self.filter_by_lane(|lane| lane == Lane::ForReview).min_by_key(|package| package.state.is_authored_by(agent))
    }

    /// Yields a finding for each approved or done package that its last review rejects.
    pub fn find_contradicting_reviews(&self) -> impl Iterator<Item = Finding> {
        self.filter_by_lane(|lane| lane.is_accepted()).filter_map(|package| package.check_last_review(self))
    }
}

/// Returns 3 for `review-cycle-3.md`, and `None` if `file_name` does not have that form.
pub(crate) fn parse_cycle_number(file_name: &str) -> Option<u32> {
    file_name.strip_prefix("review-cycle-")?.strip_suffix(".md")?.parse().ok()
}
