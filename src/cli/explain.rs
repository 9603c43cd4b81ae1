//! `explain`

use clap::Args;

use super::CommandContext;
use crate::base::diagnostic::Result;
use crate::cli::output;
use crate::commands::ExitStatus;
use crate::commands::explain::explain_rule;

#[derive(Args)]
pub(crate) struct ExplainArgs {
    /// A rule's id, such as section-missing [default: list them all]
    rule: Option<String>,
}

pub(crate) fn handle_explain(arguments: &ExplainArgs, context: &CommandContext) -> Result<ExitStatus> {
    let lines = match &arguments.rule {
        Some(rule) => output::explain::format_rule_explanation(&explain_rule(rule)?),
        None => output::explain::format_rule_list(),
    };
    context.console.print_lines(lines)?;
    Ok(ExitStatus::Success)
}
