//! `trace`

use clap::Args;

use super::CommandContext;
use super::test_options::TestOptions;
use crate::base::diagnostic::Result;
use crate::cli::output::trace::{TraceFormat, render_trace};
use crate::commands::ExitStatus;
use crate::commands::trace::{TraceRequest, run_trace};

#[derive(Args)]
pub(crate) struct TraceArgs {
    /// A directory's name, a path to it, or whole segments of its name; or a source file, to list its requirements
    /// [default: THE_LOOP_WORK_ITEM, else the current directory]
    #[arg(value_name = "ITEM|FILE")]
    item: Option<String>,

    /// The work item, for consistency with the board commands
    #[arg(long, alias = "feature", value_name = "ITEM", conflicts_with = "item")]
    mission: Option<String>,

    /// Trace every work item
    #[arg(long, conflicts_with_all = ["item", "mission"])]
    all: bool,

    #[command(flatten)]
    tests: TestOptions,

    /// Output format
    #[arg(long, value_enum, default_value = "table")]
    format: TraceFormat,

    /// Short for --format json
    #[arg(long)]
    json: bool,
}

impl TraceArgs {
    pub(crate) fn is_json(&self) -> bool {
        self.json || self.format == TraceFormat::Json
    }
}

pub(crate) fn handle_trace(arguments: TraceArgs, context: &CommandContext) -> Result<ExitStatus> {
    let format = if arguments.is_json() { TraceFormat::Json } else { arguments.format };
    let request = TraceRequest {
        target: arguments.item.or(arguments.mission),
        is_all_items: arguments.all,
        tests: arguments.tests.into(),
    };
    let output = run_trace(&context.invocation, &request)?;
    context.console.print_text(&render_trace(&output, format)?)?;
    Ok(output.exit_status)
}
