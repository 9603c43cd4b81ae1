//! `new`

use clap::Args;

use super::CommandContext;
use crate::base::diagnostic::Result;
use crate::cli::output::command_output;
use crate::commands::{self, ExitStatus};
use crate::workflow::setup::ArtifactSelector;

#[derive(Args)]
pub(crate) struct NewArgs {
    /// An existing item, or the name of a new one
    item: String,
    /// Start from bugfix.md instead of requirements.md
    #[arg(long)]
    bug: bool,
    /// Start a small fix, which needs only contribution.md
    #[arg(long, conflicts_with_all = ["bug", "artifact"])]
    small: bool,
    /// Write this artifact rather than the next, such as the optional brainstorm.md
    #[arg(long, value_name = "FILE", conflicts_with = "bug")]
    artifact: Option<String>,
}

pub(crate) fn handle_new(arguments: &NewArgs, context: &CommandContext) -> Result<ExitStatus> {
    let selector = match &arguments.artifact {
        Some(file) => ArtifactSelector::File(file),
        None if arguments.bug => ArtifactSelector::NextForBug,
        None => ArtifactSelector::Next,
    };
    context.console.print_lines(command_output::format_new_output(&commands::new::scaffold_artifact(
        &context.invocation,
        &arguments.item,
        selector,
        arguments.small,
    )?))?;
    Ok(ExitStatus::Success)
}
