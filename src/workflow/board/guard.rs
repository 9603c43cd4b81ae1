//! `guard`: checks that a commit changes only files that the active work package owns.

use std::path::Path;

use super::Mission;
use super::lane_assignment::is_concurrent;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Checkout, Git};
use crate::base::util::path::{RepoPath, is_markdown};
use crate::base::util::text::{join_truncated, join_with_commas};
use crate::model::board::{Board, LANES_FILE, META_FILE, TASKS_DIRECTORY, WORKTREES_DIRECTORY, WorkPackage};
use crate::model::event_log::{self, PackageId};

#[derive(Debug, Default)]
pub(crate) struct GuardOutput {
    /// The package that the commit was checked against. `None` if no check applied.
    pub wp_id: Option<PackageId>,
    pub mission: Option<String>,
    pub staged: usize,
}

/// Checks the files staged in `checkout_root` against the active package's `owned_files`. If `requested_package` is
/// set, `missions` must contain only that package's mission.
pub(crate) fn check_staged_files(
    checkout_root: &Path,
    missions: &[Mission],
    requested_package: Option<&PackageId>,
) -> Result<GuardOutput> {
    let checkout = Checkout::discover(checkout_root);
    // `checkout_root` may be a subdirectory of the work tree, and a commit includes the files staged outside it.
    let git = Git::new(checkout.as_ref().map_or(checkout_root, |checkout| &checkout.work_tree_root)).with_hook_index();
    let mut staged_paths = git.list_staged_files()?;
    let worktree_mission = find_worktree_mission(checkout_root, missions);
    let is_lane_worktree = worktree_mission.is_some();
    if !is_lane_worktree {
        staged_paths.retain(|path| !missions.iter().any(|mission| is_board_or_task_file(mission, path)));
    }
    // A merge commit includes files that other packages own.
    if staged_paths.is_empty() || checkout.as_ref().is_some_and(|checkout| checkout.git_dir.join("MERGE_HEAD").exists())
    {
        return Ok(GuardOutput::default());
    }
    // Another mission's corrupt log must not block a commit in this lane.
    let is_relevant = |mission: &&Mission| match worktree_mission {
        Some(owner) => owner.directory == mission.directory,
        None => mission.metadata.lanes_file.is_some() || requested_package.is_some(),
    };
    let boards = missions.iter().filter(is_relevant).map(|mission| Ok((mission, mission.read_board()?)));
    let boards = boards.collect::<Result<Vec<_>>>()?;
    let mut active_packages = Vec::new();
    for (mission, board) in &boards {
        let requested_package = requested_package.map(|id| board.resolve_package(id)).transpose()?;
        for package in board
            .filter_by_lane(|lane| lane.is_being_implemented())
            .filter(|package| requested_package.is_none_or(|requested| requested.id == package.id))
        {
            let workspace = Some(mission.locate_workspace(package)).filter(|workspace| workspace.path == checkout_root);
            active_packages.extend(workspace.map(|workspace| (*mission, board, package, workspace.lane)));
        }
    }
    match active_packages.as_slice() {
        [] if !is_lane_worktree && requested_package.is_none() => {
            return Ok(GuardOutput { staged: staged_paths.len(), ..GuardOutput::default() });
        }
        [] => {
            return Err(build_context_error(match requested_package {
                Some(id) => format!("{id} is not in progress in this checkout"),
                None => "no work package is in progress in this worktree".to_owned(),
            }));
        }
        [(_, _, package, Some((branch, _)))] if git.get_current_branch().as_ref() != Some(branch) => {
            return Err(build_context_error(format!(
                "{} is worked on in {branch}, which is not checked out here",
                package.id
            )));
        }
        [_, _, ..] if is_lane_worktree => {
            return Err(build_context_error(format!(
                "{} are all in progress in this worktree",
                join_with_commas(active_packages.iter().map(|(_, _, package, _)| &package.id))
            )));
        }
        _ => {}
    }
    // Packages without a worktree share the checkout, so one of them must own all the staged files.
    let candidates = active_packages.iter().map(|(mission, board, package, _)| {
        (find_unowned_paths(mission, package, &staged_paths), *mission, *board, *package)
    });
    match candidates.min_by_key(|(unowned_paths, ..)| unowned_paths.len()) {
        Some((unowned_paths, _, board, package)) if !unowned_paths.is_empty() => {
            Err(build_scope_violation_error(board, package, &unowned_paths))
        }
        Some((_, mission, board, package)) => {
            ensure_no_directory_overlap(mission, board, package, &staged_paths)?;
            Ok(GuardOutput {
                mission: Some(board.slug().to_owned()),
                wp_id: Some(package.id.clone()),
                staged: staged_paths.len(),
            })
        }
        None => Ok(GuardOutput { staged: staged_paths.len(), ..GuardOutput::default() }),
    }
}

/// Returns the element of `missions` that has the checkout containing `checkout_root` as a lane worktree, if any.
pub(crate) fn find_worktree_mission<'a>(checkout_root: &Path, missions: &'a [Mission]) -> Option<&'a Mission> {
    let work_tree_root = Checkout::discover(checkout_root)?.work_tree_root;
    let is_lane_path = work_tree_root.parent()?.ends_with(WORKTREES_DIRECTORY);
    find_lane_owner(&work_tree_root.file_name().filter(|_| is_lane_path)?.to_string_lossy(), missions)
}

/// Completes the overlap check for an `owned_files` entry that was classified as a file, and that `staged_paths` shows
/// to be a directory.
fn ensure_no_directory_overlap(
    mission: &Mission,
    board: &Board,
    package: &WorkPackage,
    staged_paths: &[RepoPath],
) -> Result<()> {
    let prefix = mission.prefix();
    for path in
        staged_paths.iter().filter_map(|path| path.strip_prefix(&prefix)).map(|path| RepoPath::root().join(path))
    {
        let mut entries = package.file.owned_files.iter().filter(|entry| entry.covers(&path));
        if entries.all(|entry| entry.covers_only_through_file_name(&path))
            && let Some(other) =
                board.packages.iter().find(|other| other.owns_path(&path) && is_concurrent(board, package, other))
        {
            return Err(Error::policy_violation(
                format!("scope violation: {} and {} both own {path}", package.id, other.id),
                "narrow the owned_files of one package, or make one depend on the other",
            ));
        }
    }
    Ok(())
}

/// Returns the mission that has a lane worktree named `worktree_name`, if any. A mission's slug may contain `-lane-`,
/// or be a prefix of another slug.
fn find_lane_owner<'a>(worktree_name: &str, missions: &'a [Mission]) -> Option<&'a Mission> {
    let strip_slug = |mission: &Mission| worktree_name.strip_prefix(mission.slug())?.strip_prefix('-');
    let candidates = missions.iter().filter_map(|mission| Some((mission, strip_slug(mission)?)));
    let is_mission_worktree =
        |(mission, suffix): &(&Mission, &str)| *suffix == "coord" || mission.metadata.is_lane_id(suffix);
    let (mission, suffix) = candidates.filter(is_mission_worktree).min_by_key(|(_, suffix)| suffix.len())?;
    (suffix != "coord").then_some(mission)
}

/// Returns true if `path` is a file that the board commands commit, or a task file of `mission`.
fn is_board_or_task_file(mission: &Mission, path: &RepoPath) -> bool {
    let directory = mission.work_tree_relative_directory();
    path.is_within(&directory.join(TASKS_DIRECTORY))
        || path.strip_prefix(&directory).is_some_and(|file| {
            [event_log::FILE_NAME, META_FILE, LANES_FILE].contains(&file)
                || (file.starts_with("tasks") && is_markdown(file))
        })
}

fn find_unowned_paths<'a>(mission: &Mission, package: &WorkPackage, staged_paths: &'a [RepoPath]) -> Vec<&'a RepoPath> {
    staged_paths.iter().filter(|path| !mission.is_owned_by(package, path)).collect()
}

fn build_context_error(reason: String) -> Error {
    Error::new(
        format!("guard context error: {reason}"),
        "`the-loop status` shows the board, and `the-loop implement` starts a package",
    )
}

fn build_scope_violation_error(board: &Board, package: &WorkPackage, unowned_paths: &[&RepoPath]) -> Error {
    let file = package.file.path.as_ref().unwrap_or(&board.item_directory);
    if package.file.owned_files.is_empty() {
        return Error::new(
            format!("guard context error: {} has no owned_files that can be read", package.id),
            format!("list them in {file}"),
        );
    }
    Error::policy_violation(
        format!("scope violation: {} does not own {}", package.id, join_truncated(unowned_paths, 20)),
        format!(
            "the package owns {}; unstage the other files, or add them to owned_files in {file}",
            join_with_commas(&package.file.owned_files)
        ),
    )
}
