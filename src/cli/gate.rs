//! `gate`

use clap::Args;

use super::CommandContext;
use super::report_args::ReportArgs;
use super::test_options::TestOptions;
use crate::analysis::gate::{BaseSelector, GatePolicy};
use crate::base::diagnostic::Result;
use crate::base::util::path_pattern::PathPattern;
use crate::cli::output::CommandOutput;
use crate::commands::ExitStatus;
use crate::commands::gate::{GateRequest, run_gate};

#[derive(Args)]
pub(crate) struct GateArgs {
    /// The branch or commit that the change merges into
    /// [default: what GitHub or GitLab gives, else the remote's default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Evaluate nothing after this node
    #[arg(long, value_name = "NODE")]
    through: Option<String>,
    /// Fail if a task is open
    #[arg(long)]
    complete: bool,
    /// Fail if a human approval is pending
    #[arg(long)]
    require_approvals: bool,
    /// A skip added by this change does not fail, even unsigned
    #[arg(long)]
    allow_skips: bool,
    /// A change to a matching path must work on an item; repeat for more
    #[arg(long, value_name = "GLOB")]
    require_item: Vec<PathPattern>,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    tests: TestOptions,

    #[command(flatten)]
    pub output: ReportArgs,
}

pub(crate) fn handle_gate(arguments: GateArgs, context: &CommandContext) -> Result<ExitStatus> {
    let policy = GatePolicy {
        last_node_id: arguments.through,
        require_complete: arguments.complete,
        require_approvals: arguments.require_approvals,
        allow_skips: arguments.allow_skips,
        strict: arguments.strict,
        require_item_patterns: arguments.require_item,
        ..GatePolicy::default()
    };
    let base = arguments.base.as_deref().map_or(BaseSelector::Remote, BaseSelector::Named);
    let gate_output = run_gate(
        &context.invocation,
        GateRequest { base, policy, tests: arguments.tests.into(), output_files: arguments.output.open_output_files() },
    )?;
    for warning in &gate_output.result.warnings {
        context.console.print_warning(warning);
    }
    arguments.output.write_reports(CommandOutput::Gate(&gate_output), &context.console)
}
