//! `check`

use std::sync::Once;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget};

use super::CommandContext;
use super::report_args::ReportArgs;
use super::test_options::TestOptions;
use crate::analysis::evaluate::FailOn;
use crate::base::diagnostic::Result;
use crate::cli::output::CommandOutput;
use crate::commands::ExitStatus;
use crate::commands::check::{CheckRequest, ItemSelection, run_check};

const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(400);

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// A directory's name, a path to it, or whole segments of its name, such as 104
    /// [default: THE_LOOP_WORK_ITEM, else the current directory]
    #[arg(value_name = "ITEM")]
    items: Vec<String>,
    /// The work item, for consistency with the board commands
    #[arg(long, alias = "feature", value_name = "ITEM", conflicts_with = "items")]
    mission: Option<String>,
    /// Evaluate every work item
    #[arg(long, conflicts_with_all = ["items", "mission"])]
    all: bool,
    /// The condition that causes exit status 1
    #[arg(long, value_enum, value_name = "WHAT", default_value = "unmet")]
    fail_on: FailOn,
    /// Evaluate only the nodes that are started
    #[arg(long)]
    so_far: bool,
    /// Evaluate nothing after this node
    #[arg(long, value_name = "NODE")]
    through: Option<String>,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// Accepted for the Python gate's scripts; every run recomputes
    #[arg(long)]
    recompute: bool,
    #[command(flatten)]
    tests: TestOptions,

    #[command(flatten)]
    pub output: ReportArgs,
}

pub(crate) fn handle_check(arguments: CheckArgs, context: &CommandContext) -> Result<ExitStatus> {
    let CheckArgs { mut items, mission, all, fail_on, so_far, through, strict, tests, output, .. } = arguments;
    items.extend(mission);
    let items = match (all, items.is_empty()) {
        (true, _) => ItemSelection::All,
        (false, true) => ItemSelection::Current,
        (false, false) => ItemSelection::Named(items),
    };
    let (progress_bar, start_time, show_once) = (ProgressBar::hidden(), Instant::now(), Once::new());
    let on_progress = |item_count: usize| {
        if start_time.elapsed() > PROGRESS_BAR_DELAY {
            progress_bar.set_length(item_count as u64);
            show_once.call_once(|| {
                // This target draws nothing unless standard error is a terminal.
                progress_bar.set_draw_target(ProgressDrawTarget::stderr());
            });
        }
        progress_bar.inc(1);
    };
    let check_output = run_check(
        &context.invocation,
        CheckRequest { selection: items, fail_on, so_far, through, strict, tests: tests.into() },
        &on_progress,
    );
    progress_bar.finish_and_clear();
    output.write_reports(CommandOutput::Check(&check_output?), &context.console)
}
