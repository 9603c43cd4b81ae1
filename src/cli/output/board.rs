//! Renders a board as text and as Spec Kitty's JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use super::json::render_json_document;
use super::sanitize_line;
use super::style::{BOLD, FAINT, GREEN, RED, YELLOW};
use crate::base::diagnostic::Result;
use crate::base::util::text::{fit_to_columns, truncate_for_message};
use crate::commands::board::StatusOutput;
use crate::model::board::{Board, MissionMetadata, WorkPackage};
use crate::model::event_log::Lane;

const BAR_WIDTH: usize = 20;
const MAX_TITLE_WIDTH: usize = 50;

fn build_status_json(board: &Board, metadata: &MissionMetadata) -> Value {
    let package = |package: &WorkPackage| {
        json!({
            "id": package.id,
            "title": package.file.title,
            "lane": package.lane(),
            "agent": package.state.get_assignee(),
            "self_reviewed": package.state.is_self_reviewed(),
            "dependencies": package.file.dependencies,
            "execution_mode": package.file.mode,
            "lane_id": metadata.find_lane_membership(package).map(|membership| membership.lane_id),
            "open_subtasks": package.iter_open_subtasks().collect::<Vec<_>>(),
            "file": package.file.path,
        })
    };
    json!({
        "mission_slug": board.slug(),
        "total_wps": board.packages.len(),
        "by_lane": board.count_by_lane(),
        "progress_percentage": board.compute_progress_percent(),
        "work_packages": board.packages.iter().map(package).collect::<Vec<_>>(),
        "diagnostics": list_board_errors(board).collect::<Vec<_>>(),
    })
}

pub(crate) fn build_progress_json(board: &Board) -> Value {
    let count_packages = |is_matching_lane: fn(Lane) -> bool| board.filter_by_lane(is_matching_lane).count();
    json!({
        "total_wps": board.packages.len(),
        "done_wps": count_packages(|lane| lane == Lane::Done),
        "approved_wps": count_packages(|lane| lane == Lane::Approved),
        "in_progress_wps": count_packages(Lane::is_being_implemented),
        "planned_wps": count_packages(|lane| lane == Lane::Planned),
        "for_review_wps": count_packages(|lane| matches!(lane, Lane::ForReview | Lane::InReview)),
        "weighted_percentage": board.compute_progress_percent(),
    })
}

/// Returns the name and content of each file that `materialize` writes.
pub(crate) fn render_derived_files(board: &Board, metadata: &MissionMetadata) -> Result<Vec<(&'static str, String)>> {
    Ok(vec![
        ("status.json", render_json_document(&build_status_json(board, metadata))?),
        ("progress.json", render_json_document(&build_progress_json(board))?),
        ("board-summary.json", render_json_document(&build_summary_json(board))?),
    ])
}

/// Returns the package ids grouped by lane.
fn build_summary_json(board: &Board) -> Value {
    let list_package_ids = |lane: Lane| {
        json!(board.filter_by_lane(|package_lane| package_lane == lane).map(|package| &package.id).collect::<Vec<_>>())
    };
    let lanes: serde_json::Map<_, _> =
        Lane::ALL.into_iter().map(|lane| (lane.to_string(), list_package_ids(lane))).collect();
    json!({"mission_slug": board.slug(), "total_wps": board.packages.len(), "lanes": lanes})
}

/// Returns the messages of the non-fatal errors in `board`: those that still allow each package's lane to be
/// determined.
pub(crate) fn list_board_errors(board: &Board) -> impl Iterator<Item = String> {
    let file_errors = board.log_errors.iter().chain(&board.file_errors).cloned();
    file_errors
        .chain(board.check_dependencies())
        .chain(board.find_contradicting_reviews())
        .map(|error| error.to_string())
}

/// Renders the output of `status`. If `is_all_boards` is true, emits one line or JSON object per board.
pub(crate) fn render_status(output: &StatusOutput, is_all_boards: bool, is_json: bool) -> Result<String> {
    let boards = output.boards.iter();
    if is_json {
        let statuses: Vec<_> = boards.map(|(mission, board)| build_status_json(board, &mission.metadata)).collect();
        return if is_all_boards { render_json_document(&statuses) } else { render_json_document(&statuses.first()) };
    }
    Ok(boards
        .map(
            |(mission, board)| {
                if is_all_boards { render_headline(board) } else { render_board_table(board, &mission.metadata) }
            },
        )
        .collect())
}

fn render_headline(board: &Board) -> String {
    let filled_width = (board.compute_progress_percent() / 100.0 * BAR_WIDTH as f64) as usize;
    let counts: Vec<_> = board.count_by_lane().into_iter().map(|(lane, count)| format!("{count} {lane}")).collect();
    format!(
        "{GREEN}{}{GREEN:#}{FAINT}{}{FAINT:#} {:>3.0}%  {BOLD}{}{BOLD:#}: {}\n",
        "█".repeat(filled_width),
        "░".repeat(BAR_WIDTH.saturating_sub(filled_width)),
        board.compute_progress_percent().floor(),
        sanitize_line(board.slug()),
        if counts.is_empty() { "no work packages".to_owned() } else { counts.join(", ") }
    )
}

fn render_board_table(board: &Board, metadata: &MissionMetadata) -> String {
    let mut out = render_headline(board);
    let title = |package: &WorkPackage| sanitize_line(&truncate_for_message(&package.file.title));
    let title_width = board.packages.iter().map(|package| console::measure_text_width(&title(package))).max();
    for lane in board.count_by_lane().into_keys() {
        let style = match lane {
            Lane::Blocked => RED,
            lane if lane.is_accepted() => GREEN,
            lane if lane.is_active() => YELLOW,
            _ => BOLD,
        };
        let _ = writeln!(out, "  {style}{lane}{style:#}");
        for package in board.filter_by_lane(|package_lane| package_lane == lane) {
            let title = fit_to_columns(&title(package), title_width.unwrap_or_default().min(MAX_TITLE_WIDTH));
            let line = format!(
                "    {}  {title}  {}",
                package.id,
                sanitize_line(&format_package_remark(board, metadata, package))
            );
            let _ = writeln!(out, "{}", line.trim_end());
        }
    }
    out
}

fn format_package_remark(board: &Board, metadata: &MissionMetadata, package: &WorkPackage) -> String {
    let (subtask_count, assignee) =
        (package.file.subtasks.len(), truncate_for_message(package.state.get_assignee().unwrap_or_default()));
    match package.lane() {
        Lane::Planned => metadata
            .find_start_blocker(board, package)
            .map_or("ready".into(), |blocker| blocker.replacen(&format!("{} ", package.id), "", 1)),
        Lane::Blocked => truncate_for_message(package.state.reason.as_deref().unwrap_or_default()),
        Lane::InProgress if subtask_count > 0 => {
            format!("{assignee}, {}/{subtask_count} subtasks", subtask_count - package.iter_open_subtasks().count())
        }
        Lane::InReview if package.state.is_self_reviewed() => format!("{assignee}, self-reviewed"),
        _ if package.state.is_self_reviewed() => "self-reviewed".to_owned(),
        _ => assignee,
    }
}
