//! `approve` and `skip`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::CommandContext;
use super::report_args::open_standard_streams;
use crate::base::diagnostic::Result;
use crate::cli::output::{command_output, diff};
use crate::commands::ExitStatus;
use crate::commands::decision::{DecisionRequest, record_decision};
use crate::model::event_log::DecisionKind;

#[derive(Args)]
struct DecisionArgs {
    /// A directory's name, a path to it, or whole segments of its name
    item: String,
    /// The node's id, as `check` shows it
    node: String,
    /// Sign with this SSH key [default, where signers are listed: git's user.signingkey]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct ApproveArgs {
    #[command(flatten)]
    target: DecisionArgs,
    /// Ask for changes instead: the node blocks until an artifact changes
    #[arg(long, requires = "message")]
    reject: bool,
    /// A comment, or what must change
    #[arg(short, long, aliases = ["note", "reason"], value_name = "TEXT", value_parser = parse_non_blank, allow_hyphen_values = true)]
    message: Option<String>,

    /// The last approval covers the code that differs from this branch or commit
    /// [default: as for gate, else the local main or master]
    #[arg(long, value_name = "REF", conflicts_with = "reject")]
    base: Option<String>,
}

#[derive(Args)]
pub(crate) struct SkipArgs {
    #[command(flatten)]
    target: DecisionArgs,
    /// The reason for skipping the node
    #[arg(short = 'm', long, alias = "note", value_name = "TEXT", value_parser = parse_non_blank, allow_hyphen_values = true)]
    reason: String,
}

pub(crate) fn parse_non_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("value must not be empty") } else { Ok(text.trim().to_owned()) }
}

pub(crate) fn handle_approve(arguments: ApproveArgs, context: &CommandContext) -> Result<ExitStatus> {
    let kind = if arguments.reject { DecisionKind::ChangesRequested } else { DecisionKind::Approved };
    handle_decision(arguments.target, kind, arguments.message, arguments.base, context)
}

pub(crate) fn handle_skip(arguments: SkipArgs, context: &CommandContext) -> Result<ExitStatus> {
    handle_decision(arguments.target, DecisionKind::Skipped, Some(arguments.reason), None, context)
}

fn handle_decision(
    arguments: DecisionArgs,
    kind: DecisionKind,
    reason: Option<String>,
    base: Option<String>,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let DecisionArgs { item, node, key } = arguments;
    let request = DecisionRequest {
        item_name: item,
        node_id: node,
        kind,
        reason,
        key_path: key,
        may_prompt: io::stderr().is_terminal(),
        base,
        output_files: open_standard_streams(),
    };
    let output = record_decision(&context.invocation, request)?;
    if let Some(changes) = &output.changes_since_decision {
        context.console.print_text(&diff::table::render_changes_since_decision(changes))?;
    }
    context.console.print_lines(command_output::format_decision_output(&output))?;
    Ok(ExitStatus::Success)
}
