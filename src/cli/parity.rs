//! `parity`

use std::path::PathBuf;

use clap::Args;

use super::CommandContext;
use super::report_args::ReportArgs;
use crate::base::diagnostic::Result;
use crate::cli::output::CommandOutput;
use crate::commands::ExitStatus;
use crate::commands::parity::{ParityRequest, run_parity};

#[derive(Args)]
pub(crate) struct ParityArgs {
    /// A YAML file with a workItemArtifacts list [default: the bundled one]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// A directory of Markdown templates [default: the bundled ones]
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
    #[command(flatten)]
    pub output: ReportArgs,
}

pub(crate) fn handle_parity(
    ParityArgs { manifest, templates, output }: ParityArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let parity_output = run_parity(&context.invocation, &ParityRequest { manifest, templates })?;
    output.write_reports(CommandOutput::Parity(&parity_output), &context.console)
}
