//! `status` and `materialize`

use clap::Args;

use super::BoardOptions;
use crate::base::diagnostic::Result;
use crate::cli::CommandContext;
use crate::cli::output::command_json::MaterializeJson;
use crate::cli::output::{self, command_output};
use crate::commands::{ExitStatus, board};

#[derive(Args)]
pub(crate) struct StatusArgs {
    /// The work item, instead of --mission
    #[arg(conflicts_with = "mission")]
    item: Option<String>,
    /// Every item that has a board, a line each
    #[arg(long, conflicts_with_all = ["item", "mission", "context"])]
    all: bool,
    #[command(flatten)]
    pub options: BoardOptions,
}

#[derive(Args)]
pub(crate) struct MaterializeArgs {
    /// The work item, instead of --mission [default: every item that has a board]
    #[arg(conflicts_with = "mission")]
    item: Option<String>,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_status(
    StatusArgs { item, all, options }: &StatusArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let selector = options.build_mission_selector(item.as_deref());
    let output = board::load_boards(&context.invocation, if *all { None } else { Some(&selector) })?;
    for error in &output.read_errors {
        context.console.print_error(error);
    }
    for message in output.boards.iter().flat_map(|(_, board)| output::board::list_board_errors(board)) {
        context.console.print_warning(&message);
    }
    context.console.print_text(&output::board::render_status(&output, *all, options.output.is_json())?)?;
    Ok(output.exit_status())
}

pub(crate) fn handle_materialize(
    MaterializeArgs { item, options }: &MaterializeArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let selector = options.build_mission_selector(item.as_deref());
    let output = board::materialize_boards(&context.invocation, &selector, output::board::render_derived_files)?;
    for error in &output.status.read_errors {
        context.console.print_error(error);
    }
    let lines = command_output::format_materialize_output(&output);
    options.output.print_output(&MaterializeJson::from(&output), lines, &context.console)?;
    Ok(output.status.exit_status())
}
