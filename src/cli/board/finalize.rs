//! `finalize-tasks`

use clap::Args;

use super::BoardOptions;
use crate::base::diagnostic::Result;
use crate::base::git::Branch;
use crate::cli::CommandContext;
use crate::commands::{ExitStatus, board};
use crate::model::board::BranchTopology;
use crate::workflow::board::FinalizeOptions;

#[derive(Args)]
pub(crate) struct FinalizeTasksArgs {
    /// The work item, instead of --mission
    #[arg(conflicts_with = "mission")]
    item: Option<String>,
    /// Where the work is done [default: that of meta.json, else lanes]
    #[arg(long, value_enum)]
    topology: Option<BranchTopology>,
    /// The branch that the work merges into [default: that of meta.json, else the current one]
    #[arg(long, value_name = "BRANCH")]
    target_branch: Option<Branch>,
    /// Check and show the lanes, and write nothing
    #[arg(long, alias = "validate-only")]
    dry_run: bool,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_finalize_tasks(arguments: &FinalizeTasksArgs, context: &CommandContext) -> Result<ExitStatus> {
    let FinalizeTasksArgs { item, topology, target_branch, dry_run, options } = arguments;
    let finalize_options = FinalizeOptions { topology: *topology, target: target_branch.clone(), dry_run: *dry_run };
    options.print_result(
        &board::finalize_tasks(
            &context.invocation,
            &options.build_mission_selector(item.as_deref()),
            &finalize_options,
        )?,
        context,
    )
}
