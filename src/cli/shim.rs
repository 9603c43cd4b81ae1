//! `agent shim`

use std::io::{self, IsTerminal};

use clap::{Args, Parser};

use super::{Cli, Command, CommandContext, execute_command};
use crate::base::diagnostic::{Error, MIB, Result, SourceText};
use crate::commands::{ExitStatus, Invocation};
use crate::workflow::setup;

/// The commands that have a shim. Commands that only a human may run, such as `approve`, have none.
const SHIM_COMMANDS: [&str; 11] = [
    "new",
    "check",
    "trace",
    "next",
    "status",
    "finalize-tasks",
    "implement",
    "mark-status",
    "move-task",
    "review",
    "merge",
];

#[derive(Args)]
pub(crate) struct ShimArgs {
    #[arg(value_parser = SHIM_COMMANDS)]
    command: String,
    /// The name of the acting agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The arguments that the user typed after the command [default: standard input]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    raw_args: Option<String>,
}

pub(crate) fn handle_shim(arguments: ShimArgs, context: &CommandContext) -> Result<ExitStatus> {
    let raw_arguments = arguments.raw_args.map_or_else(read_stdin_arguments, Ok)?;
    let command_line =
        ["the-loop".to_owned(), arguments.command].into_iter().chain(setup::split_arguments(&raw_arguments)?);
    let Cli { mut command, repo, graph, .. } = Cli::parse_from(command_line);
    let outer_invocation = context.invocation.clone();
    // The arguments of a slash command must not override the graph that the shim was installed with.
    let graph = outer_invocation.graph.or(graph.filter(|name| !name.is_empty()));
    let invocation = Invocation { repo: repo.or(outer_invocation.repo), graph, ..outer_invocation };
    let context = CommandContext { invocation, console: context.console.clone() };
    if let Command::Board(command) = &mut command {
        command.bind_agent_context(arguments.agent, &context)?;
    }
    Ok(execute_command(command, &context))
}

fn read_stdin_arguments() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    match SourceText::from_stream(io::stdin(), MIB) {
        Ok(source) => Ok(source.text().to_owned()),
        Err(error) => Err(Error::new(format!("the arguments could not be read: {error}"), "pass them with --raw-args")),
    }
}
