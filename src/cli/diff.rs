//! `diff`

use clap::Args;

use super::CommandContext;
use super::report_args::ReportArgs;
use crate::analysis::gate::{BaseSelector, GateMode, GatePolicy};
use crate::base::diagnostic::Result;
use crate::cli::output::CommandOutput;
use crate::commands::gate::{GateRequest, run_gate};
use crate::commands::{ExitStatus, TestRequest};

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// The branch or commit that the change merges into
    /// [default: as for gate, else the local main or master]
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    #[command(flatten)]
    pub output: ReportArgs,
}

pub(crate) fn handle_diff(arguments: &DiffArgs, context: &CommandContext) -> Result<ExitStatus> {
    let base = arguments.base.as_deref().map_or(BaseSelector::RemoteOrLocal, BaseSelector::Named);
    let request = GateRequest {
        base,
        policy: GatePolicy { mode: GateMode::Diff, ..GatePolicy::default() },
        tests: TestRequest::default(),
        output_files: arguments.output.open_output_files(),
    };
    arguments.output.write_reports(CommandOutput::Diff(&run_gate(&context.invocation, request)?), &context.console)
}
