//! Determines which packages may run concurrently, and assigns packages to lanes.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::base::diagnostic::{Finding, Rule};
use crate::model::board::{Board, ExpandedPattern, LaneId, OwnershipPattern, PackageMode, WorkLane, WorkPackage};
use crate::model::event_log::{Lane, PackageId};

/// Returns a finding for each pair of unfinished packages that own the same file while neither depends on the other.
pub(crate) fn find_ownership_overlaps(board: &Board, root: &Path) -> Vec<Finding> {
    let unfinished: Vec<_> = board.filter_by_lane(is_unfinished).collect();
    let dependencies: Vec<_> = unfinished
        .iter()
        .map(|package| std::cell::LazyCell::new(|| board.collect_transitive_dependencies(package)))
        .collect();
    let owned_patterns: Vec<_> = unfinished.iter().map(|package| expand_owned_files(package, root)).collect();
    let mut findings = Vec::new();
    for (later_index, later) in unfinished.iter().enumerate() {
        for (earlier_index, earlier) in unfinished.iter().enumerate().take(later_index) {
            if let Some(entries) =
                find_overlapping_entries(&owned_patterns[later_index], &owned_patterns[earlier_index])
                && !dependencies[later_index].contains(&earlier.id)
                && !dependencies[earlier_index].contains(&later.id)
            {
                findings.push(create_overlap_finding(board, later, earlier, entries));
            }
        }
    }
    findings
}

/// Returns the findings of [`find_ownership_overlaps`] that involve `package`.
pub(crate) fn find_package_overlaps(board: &Board, package: &WorkPackage, root: &Path) -> Vec<Finding> {
    let owned_patterns = expand_owned_files(package, root);
    let mut findings = Vec::new();
    for other in board.filter_by_lane(is_unfinished) {
        if let Some(entries) = find_overlapping_entries(&owned_patterns, &expand_owned_files(other, root))
            && is_concurrent(board, package, other)
        {
            findings.push(create_overlap_finding(board, package, other, entries));
        }
    }
    findings
}

/// Whether `other` is a different, unfinished package, and neither depends on the other.
pub(crate) fn is_concurrent(board: &Board, package: &WorkPackage, other: &WorkPackage) -> bool {
    other.id != package.id
        && is_unfinished(other.lane())
        && !board.collect_transitive_dependencies(package).contains(&other.id)
        && !board.collect_transitive_dependencies(other).contains(&package.id)
}

fn is_unfinished(lane: Lane) -> bool {
    !matches!(lane, Lane::Canceled | Lane::Done)
}

fn expand_owned_files<'a>(package: &'a WorkPackage, root: &Path) -> Vec<(&'a OwnershipPattern, ExpandedPattern)> {
    package.file.owned_files.iter().map(|entry| (entry, entry.expand(root))).collect()
}

fn find_overlapping_entries<'a>(
    left: &[(&'a OwnershipPattern, ExpandedPattern)],
    right: &[(&'a OwnershipPattern, ExpandedPattern)],
) -> Option<[&'a OwnershipPattern; 2]> {
    left.iter().find_map(|(entry, expanded)| {
        let (other_entry, _) = right.iter().find(|(_, other_expanded)| expanded.overlaps(other_expanded))?;
        Some([*entry, *other_entry])
    })
}

fn create_overlap_finding(
    board: &Board,
    package: &WorkPackage,
    other: &WorkPackage,
    [entry, other_entry]: [&OwnershipPattern; 2],
) -> Finding {
    let message = format!("{} owns {entry}, which overlaps {other_entry} of {}", package.id, other.id);
    let help = "give each file to one of them, or make one depend on the other; a path with no known file extension counts as a directory until the file exists";
    package.create_finding(board, Rule::OwnershipOverlap, message).help(help)
}

/// Assigns each package to a lane, preserving the assignments in `existing_lanes`. A package is appended to a lane if
/// it depends on that lane's last package and on no other lane.
pub(crate) fn assign_lanes(board: &Board, existing_lanes: &[WorkLane]) -> Vec<WorkLane> {
    let mut lanes = existing_lanes.to_vec();
    lanes.iter_mut().for_each(|lane| lane.wp_ids.retain(|id| board.get_package(id).is_some()));
    let assignments = lanes
        .iter()
        .enumerate()
        .flat_map(|(lane_index, lane)| lane.wp_ids.iter().map(move |id| (id.clone(), lane_index)));
    let mut lane_index_by_package: HashMap<PackageId, usize> = assignments.collect();
    let used_ids: BTreeSet<_> = existing_lanes.iter().map(|lane| lane.lane_id.clone()).collect();
    let mut free_ids = (0..).map(LaneId::from_index).filter(|id| !used_ids.contains(id));
    for package in board.sort_topologically() {
        if lane_index_by_package.contains_key(&package.id) {
            continue;
        }
        let is_planning = package.file.mode == PackageMode::PlanningArtifact;
        let existing_index = match is_planning {
            true => lanes.iter().position(|lane| lane.lane_id == LaneId::planning()),
            false => find_predecessor_lane(package, &lanes, &lane_index_by_package),
        };
        let lane_index = existing_index.unwrap_or_else(|| {
            let lane_id = if is_planning { None } else { free_ids.next() }.unwrap_or_else(LaneId::planning);
            lanes.push(WorkLane::new(lane_id, Vec::new()));
            lanes.len() - 1
        });
        lanes[lane_index].wp_ids.push(package.id.clone());
        lane_index_by_package.insert(package.id.clone(), lane_index);
    }
    let lane_ids: Vec<_> = lanes.iter().map(|lane| lane.lane_id.clone()).collect();
    for (lane_index, lane) in lanes.iter_mut().enumerate() {
        let packages = || lane.wp_ids.iter().filter_map(|id| board.get_package(id));
        let write_scope: BTreeSet<_> =
            packages().flat_map(|package| &package.file.owned_files).map(ToString::to_string).collect();
        let dependencies =
            packages().flat_map(|package| &package.file.dependencies).filter_map(|id| lane_index_by_package.get(id));
        let dependencies: BTreeSet<_> = dependencies
            .filter(|other_index| **other_index != lane_index)
            .map(|other_index| lane_ids[*other_index].clone())
            .collect();
        (lane.write_scope, lane.depends_on_lanes) =
            (write_scope.into_iter().collect(), dependencies.into_iter().collect());
    }
    lanes.retain(|lane| !lane.wp_ids.is_empty());
    lanes
}

fn find_predecessor_lane(
    package: &WorkPackage,
    lanes: &[WorkLane],
    lane_index_by_package: &HashMap<PackageId, usize>,
) -> Option<usize> {
    let dependencies = &package.file.dependencies;
    let lane_index = *lane_index_by_package.get(dependencies.first()?)?;
    let lane = lanes.get(lane_index).filter(|lane| lane.lane_id != LaneId::planning())?;
    (dependencies.iter().all(|id| lane_index_by_package.get(id) == Some(&lane_index))
        && dependencies.contains(lane.wp_ids.last()?))
    .then_some(lane_index)
}
