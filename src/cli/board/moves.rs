//! `move-task` and `mark-status`

use std::path::{Path, PathBuf};

use clap::Args;

use super::{BoardOptions, PackageArgs};
use crate::base::diagnostic::{Error, MIB, Result, SourceText};
use crate::cli::CommandContext;
use crate::cli::decision::parse_non_blank;
use crate::commands::board::MissionSelector;
use crate::commands::{ExitStatus, board};
use crate::model::event_log::{Lane, PackageId};
use crate::workflow::board::{MoveRequest, SubtaskState};

#[derive(Args)]
pub(crate) struct MoveTaskArgs {
    #[command(flatten)]
    pub package: PackageArgs,
    /// planned, claimed, in_progress, for_review, in_review, approved, done, blocked or canceled
    #[arg(long, value_name = "LANE")]
    to: Lane,
    /// The reason, or what the review found
    #[arg(short = 'm', long, alias = "reason", value_name = "TEXT", value_parser = parse_non_blank, allow_hyphen_values = true)]
    note: Option<String>,
    /// What the review found, from a file
    #[arg(long, value_name = "FILE")]
    review_feedback_file: Option<PathBuf>,
    /// Who reviewed it [default: --agent, else whoever claimed the review]
    #[arg(long, value_name = "NAME", value_parser = parse_non_blank)]
    reviewer: Option<String>,
    /// Where the review is, such as a pull request
    #[arg(long, visible_alias = "review-ref", value_name = "TEXT", value_parser = parse_non_blank)]
    approval_ref: Option<String>,
    /// Bypass the lane transition table and its guards; needs --agent and --note, and is recorded
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub options: BoardOptions,
}

#[derive(Args)]
pub(crate) struct MarkStatusArgs {
    /// Ids from a package's `subtasks`, such as T001
    #[arg(required = true, value_name = "SUBTASK", value_delimiter = ',')]
    subtasks: Vec<String>,
    #[arg(long, value_enum, default_value = "done")]
    status: SubtaskState,
    /// The package, where several have a subtask of this id
    #[arg(long, value_name = "WP")]
    wp: Option<PackageId>,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_move_task(arguments: &MoveTaskArgs, context: &CommandContext) -> Result<ExitStatus> {
    let options = &arguments.options;
    let feedback = arguments.review_feedback_file.as_deref().map(read_feedback_file).transpose()?;
    let note = match (arguments.note.clone(), feedback) {
        (Some(note), Some(feedback)) => Some(format!("{note}\n\n{feedback}")),
        (note, feedback) => note.or(feedback),
    };
    let request = MoveRequest {
        to: arguments.to,
        agent: options.agent.clone(),
        reviewer: arguments.reviewer.clone(),
        note,
        reference: arguments.approval_ref.clone(),
        force: arguments.force,
    };
    options.print_result(
        &board::move_task(&context.invocation, &options.build_package_selector(&arguments.package), &request)?,
        context,
    )
}

pub(crate) fn handle_mark_status(
    MarkStatusArgs { subtasks, status, wp, options }: &MarkStatusArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let selector = MissionSelector { package_id: wp.clone(), ..options.build_mission_selector(None) };
    options.print_result(&board::mark_subtasks(&context.invocation, &selector, subtasks.clone(), *status)?, context)
}

fn read_feedback_file(path: &Path) -> Result<String> {
    let build_error = |cause: String| {
        Error::new(format!("{} could not be used: {cause}", path.display()), "write the review's findings in it")
    };
    let source = SourceText::open(path, MIB).map_err(|error| build_error(error.to_string()))?;
    parse_non_blank(source.text()).map_err(|cause| build_error(cause.to_owned()))
}
