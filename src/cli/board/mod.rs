//! The board commands, and the options that select their mission and package.

mod claim;
mod finalize;
mod guard;
mod merge;
mod moves;
mod next;
mod status;
mod token;

use clap::{Args, Subcommand};

pub(crate) use self::token::TokenCommand;
use super::CommandContext;
use super::decision::parse_non_blank;
use super::report_args::FormatArgs;
use crate::base::diagnostic::Result;
use crate::cli::output::command_output::{self, BoardOutput};
use crate::commands::ExitStatus;
use crate::commands::board::{self, MissionResult, MissionSelector};
use crate::model::event_log::PackageId;
use crate::workflow::board::ContextToken;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum BoardCommand {
    /// Show the next step; with --result success, take that step
    Next(next::NextArgs),
    /// Show the board of work packages
    Status(status::StatusArgs),
    /// Check the work packages, group them into lanes, and put them on the board
    FinalizeTasks(finalize::FinalizeTasksArgs),
    /// Claim a work package, and create its workspace
    Implement(claim::ImplementArgs),
    /// Mark subtasks done or pending
    MarkStatus(moves::MarkStatusArgs),
    /// Move a work package to another state, such as for_review
    MoveTask(moves::MoveTaskArgs),
    /// Claim the review of a work package, and write its prompt
    Review(claim::ReviewArgs),
    /// Merge a mission's approved work into its target branch
    Merge(merge::MergeArgs),
    /// For a pre-commit hook: refuse files that the active work package does not own
    Guard(guard::GuardArgs),
    /// Create or show a token that identifies a mission and a package
    #[command(subcommand)]
    Context(token::TokenCommand),
    /// Write the boards as JSON files under .kittify/derived
    Materialize(status::MaterializeArgs),
}

// The options that all board commands share. A doc comment here would replace each command's help text.
#[derive(Args)]
pub(crate) struct BoardOptions {
    /// The work item [default: THE_LOOP_WORK_ITEM, else the current directory, else the only one]
    #[arg(long, visible_alias = "feature", value_name = "ITEM")]
    pub mission: Option<String>,
    /// A token from `context resolve`, instead of --mission and --wp
    #[arg(long, value_name = "TOKEN")]
    pub context: Option<ContextToken>,
    /// The name of the acting agent [default: git's user]
    #[arg(long, env = "THE_LOOP_AGENT", value_name = "NAME", value_parser = parse_non_blank)]
    pub agent: Option<String>,
    #[command(flatten)]
    pub output: FormatArgs,
}

// A work package id, given as a positional argument or with --wp.
#[derive(Args)]
pub(crate) struct PackageArgs {
    /// The work package, such as WP01
    #[arg(value_name = "WP")]
    package: Option<PackageId>,
    /// The work package, as an option
    #[arg(long, value_name = "WP", conflicts_with = "package")]
    wp: Option<PackageId>,
}

pub(crate) fn dispatch_board_command(command: BoardCommand, context: &CommandContext) -> Result<ExitStatus> {
    match &command {
        BoardCommand::Next(arguments) => next::handle_next(arguments, context),
        BoardCommand::Status(arguments) => status::handle_status(arguments, context),
        BoardCommand::FinalizeTasks(arguments) => finalize::handle_finalize_tasks(arguments, context),
        BoardCommand::Implement(arguments) => claim::handle_implement(arguments, context),
        BoardCommand::MarkStatus(arguments) => moves::handle_mark_status(arguments, context),
        BoardCommand::MoveTask(arguments) => moves::handle_move_task(arguments, context),
        BoardCommand::Review(arguments) => claim::handle_review(arguments, context),
        BoardCommand::Merge(arguments) => merge::handle_merge(arguments, context),
        BoardCommand::Guard(arguments) => guard::handle_guard(arguments, context),
        BoardCommand::Context(TokenCommand::Resolve(arguments)) => token::handle_resolve_token(arguments, context),
        BoardCommand::Context(TokenCommand::Show(arguments)) => token::handle_show_token(arguments, context),
        BoardCommand::Materialize(arguments) => status::handle_materialize(arguments, context),
    }
}

impl BoardCommand {
    pub(crate) fn options_mut(&mut self) -> &mut BoardOptions {
        match self {
            Self::Implement(claim::ImplementArgs { options, .. })
            | Self::Review(claim::ReviewArgs { options, .. })
            | Self::MoveTask(moves::MoveTaskArgs { options, .. })
            | Self::Next(next::NextArgs { options, .. })
            | Self::Status(status::StatusArgs { options, .. })
            | Self::FinalizeTasks(finalize::FinalizeTasksArgs { options, .. })
            | Self::MarkStatus(moves::MarkStatusArgs { options, .. })
            | Self::Merge(merge::MergeArgs { options, .. })
            | Self::Guard(guard::GuardArgs { options, .. })
            | Self::Materialize(status::MaterializeArgs { options, .. }) => options,
            Self::Context(command) => command.options_mut(),
        }
    }

    /// Prepares the command for a shim: defaults `--agent` to `agent`, and creates a context token for a command that
    /// changes a package and has none.
    pub(crate) fn bind_agent_context(&mut self, agent: Option<String>, context: &CommandContext) -> Result<()> {
        let options = self.options_mut();
        options.agent = options.agent.take().or(agent);
        if let Self::Implement(claim::ImplementArgs { options, package })
        | Self::Review(claim::ReviewArgs { options, package, .. })
        | Self::MoveTask(moves::MoveTaskArgs { options, package, .. }) = self
            && options.context.is_none()
        {
            let token = board::create_context_token(&context.invocation, &options.build_package_selector(package))?
                .result
                .token;
            context.console.print_to_stderr(&format!("context: {token}"));
            options.context = Some(token);
        }
        Ok(())
    }
}

impl BoardOptions {
    /// Builds a selector without a package. `item` is the mission if it was given as a positional argument.
    fn build_mission_selector(&self, item: Option<&str>) -> MissionSelector {
        let mission = item.map(str::to_owned).or_else(|| self.mission.clone());
        MissionSelector { mission, package_id: None, token: self.context.clone(), agent: self.agent.clone() }
    }

    fn build_package_selector(&self, arguments: &PackageArgs) -> MissionSelector {
        MissionSelector {
            package_id: arguments.package.clone().or_else(|| arguments.wp.clone()),
            ..self.build_mission_selector(None)
        }
    }

    fn print_result(
        &self,
        mission_result: &MissionResult<impl BoardOutput>,
        context: &CommandContext,
    ) -> Result<ExitStatus> {
        self.print_result_with_lines(
            mission_result,
            mission_result.result.format_lines(&mission_result.mission_slug),
            context,
        )
    }

    /// Prints `mission_result` as JSON, or else `lines`. Warnings go to standard error, and are also included in the
    /// JSON.
    fn print_result_with_lines(
        &self,
        mission_result: &MissionResult<impl BoardOutput>,
        lines: Vec<String>,
        context: &CommandContext,
    ) -> Result<ExitStatus> {
        let fields = command_output::build_board_json(mission_result, &context.console.flush_warnings());
        self.output.print_output(&fields, lines, &context.console)?;
        Ok(mission_result.exit_status)
    }
}
