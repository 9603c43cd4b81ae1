//! `init`, `upgrade` and `intake`

use std::path::PathBuf;

use clap::Args;

use super::CommandContext;
use super::report_args::FormatArgs;
use crate::base::diagnostic::Result;
use crate::cli::output::command_json::{IntakeJson, SetupJson};
use crate::cli::output::command_output;
use crate::commands::setup::{BriefSource, SetupOutput};
use crate::commands::{self, ExitStatus};
use crate::model::agent::Agent;
use crate::workflow::setup::{CiProvider, InitOptions};

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The agents to configure [default: those detected in the repository]
    #[arg(long, alias = "ai", value_enum, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    agent: Vec<Agent>,
    /// Also write a workflow that runs the gate
    #[arg(long, value_enum, num_args = 0..=1, default_missing_value = "github")]
    ci: Option<CiProvider>,
    /// Also put the board's guard in git's pre-commit hook, unless you have one
    #[arg(long)]
    guard: bool,
    /// Replace shims and a workflow that differ from the generated ones
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub options: SetupArgs,
}

#[derive(Args)]
pub(crate) struct SetupArgs {
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub(crate) struct IntakeArgs {
    /// A text file, or - for standard input
    #[arg(required_unless_present = "auto")]
    file: Option<PathBuf>,
    /// Use the only plan file that an agent wrote in the repository
    #[arg(long, conflicts_with = "file")]
    auto: bool,
    /// The brief's author
    #[arg(long, value_name = "NAME", conflicts_with = "auto")]
    agent: Option<String>,
    /// Replace the existing brief
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    pub output: FormatArgs,
}

pub(crate) fn handle_init(
    InitArgs { agent, ci, guard, force, options }: InitArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let init_options = InitOptions { agents: agent, ci, install_guard: guard, overwrite: force, graph: None };
    print_setup_output(
        &commands::setup::run_init(&context.invocation, init_options, options.dry_run)?,
        &options,
        context,
    )
}

pub(crate) fn handle_upgrade(options: &SetupArgs, context: &CommandContext) -> Result<ExitStatus> {
    print_setup_output(&commands::setup::run_upgrade(&context.invocation, options.dry_run)?, options, context)
}

pub(crate) fn handle_intake(arguments: IntakeArgs, context: &CommandContext) -> Result<ExitStatus> {
    let mut stdin = std::io::stdin();
    let source = match &arguments.file {
        Some(file) if file.as_os_str() == "-" => BriefSource::Stream(&mut stdin),
        Some(file) => BriefSource::File(file),
        None => BriefSource::Discovered,
    };
    let provenance = commands::setup::run_intake(&context.invocation, source, arguments.agent, arguments.force)?;
    let lines = command_output::format_intake_output(&provenance);
    arguments.output.print_output(&IntakeJson::from(&provenance), lines, &context.console)?;
    Ok(ExitStatus::Success)
}

fn print_setup_output(output: &SetupOutput, options: &SetupArgs, context: &CommandContext) -> Result<ExitStatus> {
    options.output.print_output(
        &SetupJson::from(output),
        command_output::format_setup_output(output),
        &context.console,
    )?;
    Ok(ExitStatus::Success)
}
