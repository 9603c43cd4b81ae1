//! `status` and `materialize`: read boards.

use rayon::prelude::*;

use super::MissionSelector;
use super::selector::open_all_missions;
use crate::base::diagnostic::{Error, Result};
use crate::base::util::atomic;
use crate::commands::{ExitStatus, Invocation};
use crate::model::board::{Board, MissionMetadata, project};
use crate::workflow::board::Mission;

#[derive(Default)]
pub(crate) struct StatusOutput {
    pub boards: Vec<(Mission, Board)>,
    /// Errors from boards that could not be read. The others are still listed.
    pub read_errors: Vec<Error>,
}

pub(crate) struct MaterializeOutput {
    /// The output directory of each board.
    pub written: Vec<String>,
    pub status: StatusOutput,
}

/// A function that returns the name and content of each file that is derived from a board.
type DerivedFileRenderer = fn(&Board, &MissionMetadata) -> Result<Vec<(&'static str, String)>>;

impl StatusOutput {
    pub(crate) fn exit_status(&self) -> ExitStatus {
        if self.read_errors.is_empty() { ExitStatus::Success } else { ExitStatus::Error }
    }
}

/// Loads the board that `selector` selects, or the board of every item that has one if `selector` is `None`.
pub(crate) fn load_boards(invocation: &Invocation, selector: Option<&MissionSelector>) -> Result<StatusOutput> {
    let load_board = |mission: Mission| mission.read_board().map(|board| (mission, board));
    if let Some(selector) = selector {
        return Ok(StatusOutput {
            boards: vec![load_board(selector.resolve_mission(invocation)?.mission)?],
            read_errors: Vec::new(),
        });
    }
    let results: Vec<_> = open_all_missions(invocation)?.into_par_iter().map(|mission| load_board(mission?)).collect();
    let mut output = StatusOutput::default();
    for result in results {
        match result {
            Ok((_, board)) if board.packages.is_empty() => {}
            Ok(entry) => output.boards.push(entry),
            Err(error) => output.read_errors.push(error),
        }
    }
    if output.boards.is_empty() && output.read_errors.is_empty() {
        let help = "write its packages as tasks/WP01-NAME.md, then run `the-loop finalize-tasks`";
        return Err(Error::new("no work item has a board", help));
    }
    Ok(output)
}

/// Writes the derived files of the selected board, or of every board if `selector` names no mission.
pub(crate) fn materialize_boards(
    invocation: &Invocation,
    selector: &MissionSelector,
    render_files: DerivedFileRenderer,
) -> Result<MaterializeOutput> {
    let status = load_boards(invocation, selector.has_mission().then_some(selector))?;
    let mut written_directories = Vec::new();
    for (mission, board) in &status.boards {
        let output_directory =
            project::create_ignored_directory(&mission.root, project::DERIVED_DIRECTORY)?.join(mission.slug());
        for (name, text) in render_files(board, &mission.metadata)? {
            atomic::write_text(&output_directory.join(name), &text)?;
        }
        written_directories.push(format!("{}/{}", project::DERIVED_DIRECTORY, mission.slug()));
    }
    Ok(MaterializeOutput { written: written_directories, status })
}
