//! `next`

use clap::Args;

use super::BoardOptions;
use crate::base::diagnostic::Result;
use crate::cli::CommandContext;
use crate::commands::board::StepResult;
use crate::commands::{ExitStatus, board};

#[derive(Args)]
pub(crate) struct NextArgs {
    /// The work item, instead of --mission
    #[arg(conflicts_with = "mission")]
    item: Option<String>,
    /// The result of the last step [default: only query, and write nothing]
    #[arg(long, value_enum)]
    result: Option<StepResult>,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_next(
    NextArgs { item, result, options }: &NextArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    options.print_result(
        &board::run_next(&context.invocation, &options.build_mission_selector(item.as_deref()), *result)?,
        context,
    )
}
