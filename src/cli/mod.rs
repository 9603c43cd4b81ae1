//! Parses the arguments, calls one command function, and prints its output. Only this module reads the environment or a
//! terminal.

mod agent_hooks;
mod board;
mod check;
mod console;
mod decision;
mod diff;
mod environment;
mod explain;
mod gate;
mod graph;
mod help;
mod manual;
mod new;
pub(crate) mod output;
mod parity;
mod report_args;
mod setup;
mod shim;
mod test_options;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::console::Console;
use crate::base::diagnostic::{Result, Warnings};
use crate::commands::{ExitStatus, Invocation};

/// Evaluates spec directories against your process. It never passes what it did not check.
#[derive(Parser)]
#[command(
    name = "the-loop",
    version,
    after_help = "Exit status: 0 if all checks pass, 1 if a check fails, 2 on a usage or input error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The repository's root [default: the enclosing repository]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    repo: Option<PathBuf>,
    /// A bundled graph's name, or a graph file [default: each layout that the repository has]
    #[arg(long, global = true, env = "THE_LOOP_GRAPH", value_name = "NAME|FILE", help_heading = "Global options")]
    graph: Option<std::ffi::OsString>,
    /// When to use colour; NO_COLOR turns `auto` off
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Global options")]
    color: ColorChoice,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Evaluate work items
    Check(check::CheckArgs),
    /// Evaluate the work items that a change touches, before it merges
    Gate(gate::GateArgs),
    /// Show what a change does to requirements and tasks
    Diff(diff::DiffArgs),
    /// Show each requirement with its tasks, its tests and their results
    Trace(trace::TraceArgs),
    /// Explain a rule, with examples, and how to set its level
    Explain(explain::ExplainArgs),
    /// Write an item's next missing artifact from its template
    New(new::NewArgs),
    /// Record a human approval or rejection of a node
    Approve(decision::ApproveArgs),
    /// Record a human decision to skip a node
    Skip(decision::SkipArgs),
    #[command(flatten)]
    Board(board::BoardCommand),
    /// Configure the repository's agents, git hooks and CI
    Init(setup::InitArgs),
    /// Save a brief for the next work item
    Intake(setup::IntakeArgs),
    /// Bring an old Spec Kitty project up to date
    Upgrade(setup::SetupArgs),
    /// For an agent's stop hook: block the agent while its work is unfinished
    StopHook(agent_hooks::AgentHookArgs),
    /// For an agent's post-edit hook: report the edited file's new findings
    EditHook(agent_hooks::AgentHookArgs),
    /// The entry point for shims, and the board commands under Spec Kitty's command paths
    #[command(subcommand)]
    Agent(AgentCommand),
    /// Verify that graph, manifest and templates agree
    Parity(parity::ParityArgs),
    /// Draw or validate a graph, list the hooks, or print the JSON Schema
    #[command(subcommand)]
    Graph(graph::GraphCommand),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man(manual::ManArgs),
}

#[derive(Subcommand)]
#[command(defer = true)]
enum AgentCommand {
    /// Run a command for an agent, with the arguments that its user typed
    Shim(shim::ShimArgs),
    /// Any board command, such as `move-task`, `review` or `finalize-tasks`
    #[command(subcommand, visible_aliases = ["action", "mission"], aliases = ["workflow", "feature"])]
    Tasks(board::BoardCommand),
    /// Create or show a context token
    #[command(subcommand)]
    Context(board::TokenCommand),
}

/// The invocation and console that every command handler receives.
struct CommandContext {
    invocation: Invocation,
    console: Console,
}

pub fn run_cli() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::apply_grouped_help(Cli::command()).get_matches())
        .unwrap_or_else(|error| error.exit());
    environment::read_git_environment().install();
    let warnings = Warnings::default();
    let invocation = Invocation {
        repo: cli.repo,
        graph: cli.graph.filter(|name| !name.is_empty()),
        item_selection_context: environment::read_user_context(),
        ci_variables: environment::read_ci_variables(),
        warnings: warnings.clone(),
    };
    match execute_command(cli.command, &CommandContext { invocation, console: Console::new(cli.color, warnings) }) {
        ExitStatus::Success => ExitCode::SUCCESS,
        ExitStatus::Failure => ExitCode::FAILURE,
        ExitStatus::Error => ExitCode::from(2),
    }
}

/// Runs `command`, and reports its error if it fails. If JSON output was requested, the error is also printed as JSON.
fn execute_command(mut command: Command, context: &CommandContext) -> ExitStatus {
    let is_json_requested = command.is_json_requested();
    let result = dispatch_command(command, context);
    context.console.flush_warnings();
    result.unwrap_or_else(|error| {
        context.console.print_fatal_error(&error, is_json_requested);
        ExitStatus::from_error(&error)
    })
}

fn dispatch_command(command: Command, context: &CommandContext) -> Result<ExitStatus> {
    match command {
        Command::Check(arguments) => check::handle_check(arguments, context),
        Command::Gate(arguments) => gate::handle_gate(arguments, context),
        Command::Diff(arguments) => diff::handle_diff(&arguments, context),
        Command::Trace(arguments) => trace::handle_trace(arguments, context),
        Command::Explain(arguments) => explain::handle_explain(&arguments, context),
        Command::New(arguments) => new::handle_new(&arguments, context),
        Command::Approve(arguments) => decision::handle_approve(arguments, context),
        Command::Skip(arguments) => decision::handle_skip(arguments, context),
        Command::Board(command) | Command::Agent(AgentCommand::Tasks(command)) => {
            board::dispatch_board_command(command, context)
        }
        Command::Agent(AgentCommand::Context(command)) => {
            board::dispatch_board_command(board::BoardCommand::Context(command), context)
        }
        Command::Agent(AgentCommand::Shim(arguments)) => shim::handle_shim(arguments, context),
        Command::Init(arguments) => setup::handle_init(arguments, context),
        Command::Intake(arguments) => setup::handle_intake(arguments, context),
        Command::Upgrade(options) => setup::handle_upgrade(&options, context),
        Command::StopHook(arguments) => agent_hooks::handle_stop_hook(&arguments, context),
        Command::EditHook(arguments) => agent_hooks::handle_edit_hook(&arguments, context),
        Command::Completions(arguments) => manual::handle_completions(&arguments, context),
        Command::Man(arguments) => manual::handle_man(&arguments, context),
        Command::Parity(arguments) => parity::handle_parity(arguments, context),
        Command::Graph(command) => graph::handle_graph(command, context),
    }
}

impl Command {
    fn is_json_requested(&mut self) -> bool {
        match self {
            Self::Check(check::CheckArgs { output, .. })
            | Self::Gate(gate::GateArgs { output, .. })
            | Self::Diff(diff::DiffArgs { output, .. })
            | Self::Parity(parity::ParityArgs { output, .. }) => output.is_json(),
            Self::Trace(arguments) => arguments.is_json(),
            Self::Init(setup::InitArgs { options: setup::SetupArgs { output, .. }, .. })
            | Self::Upgrade(setup::SetupArgs { output, .. })
            | Self::Intake(setup::IntakeArgs { output, .. }) => output.is_json(),
            Self::Board(command) | Self::Agent(AgentCommand::Tasks(command)) => command.options_mut().output.is_json(),
            Self::Agent(AgentCommand::Context(command)) => command.options_mut().output.is_json(),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// Appends a line for `command` and each subcommand to `lines`. `commands_by_arguments` shortens repeated commands.
    fn describe_command(
        command: &clap::Command,
        path: &str,
        lines: &mut Vec<String>,
        commands_by_arguments: &mut HashMap<String, String>,
    ) {
        let mut arguments = String::new();
        for argument in command.get_arguments().filter(|argument| !argument.is_global_set() || path == "the-loop") {
            let names = argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
            let mut words: Vec<_> = names.map(|name| format!("--{name}")).collect();
            words.extend(argument.get_short().map(|short| format!("-{short}")));
            words.extend(argument.get_index().map(|index| format!("<{index}>")));
            words.extend(argument.is_required_set().then(|| "required".to_owned()));
            words.extend(argument.get_env().map(|name| format!("${}", name.display())));
            if argument.get_action().takes_values() {
                words.extend(argument.get_possible_values().iter().map(|value| value.get_name().to_owned()));
                words.extend(argument.get_default_values().iter().map(|value| format!("default={}", value.display())));
            }
            arguments += &format!("\n  {}", words.join(" "));
        }
        let aliases: String = command.get_all_aliases().map(|alias| format!(", {alias}")).collect();
        match commands_by_arguments.get(&arguments) {
            Some(other_path) => lines.push(format!("{path}{aliases}: same options as {other_path}")),
            None => lines.push(format!("{path}{aliases}{arguments}")),
        }
        commands_by_arguments.entry(arguments).or_insert_with(|| path.to_owned());
        for subcommand in command.get_subcommands().filter(|subcommand| subcommand.get_name() != "help") {
            describe_command(subcommand, &format!("{path} {}", subcommand.get_name()), lines, commands_by_arguments);
        }
    }

    #[test]
    fn commands_and_options_match_the_snapshot() {
        let (mut command, mut lines) = (Cli::command(), Vec::new());
        command.build();
        describe_command(&command, "the-loop", &mut lines, &mut HashMap::new());
        insta::assert_snapshot!(lines.join("\n"));
    }
}
