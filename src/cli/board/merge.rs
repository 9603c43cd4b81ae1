//! `merge`

use clap::Args;

use super::BoardOptions;
use crate::base::diagnostic::Result;
use crate::cli::CommandContext;
use crate::cli::decision::parse_non_blank;
use crate::commands::board::MergeRequest;
use crate::commands::{ExitStatus, board};
use crate::workflow::merge::{MergeOptions, MergeStrategy};

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// The work item, instead of --mission
    #[arg(conflicts_with = "mission")]
    item: Option<String>,
    /// [default: merge.strategy of .kittify/config.yaml, else squash]
    #[arg(long, value_enum)]
    strategy: Option<MergeStrategy>,
    /// Run the checks and forecast conflicts; exit 1 if there would be any
    #[arg(long, group = "mode")]
    dry_run: bool,
    /// Continue after a conflict or an interruption
    #[arg(long, group = "mode")]
    resume: bool,
    /// Abort an unfinished merge
    #[arg(long, group = "mode")]
    abort: bool,
    /// Push the result; a push that fails is a warning
    #[arg(long)]
    push: bool,
    /// Keep the lanes' worktrees and branches
    #[arg(long, aliases = ["keep-branch", "keep-worktree"])]
    keep: bool,
    /// Leave the target branch unchanged, and put only this mission's changes on a new branch from its remote
    #[arg(long)]
    focused: bool,
    /// Merge even if the gate would fail; needs --note, and is recorded
    #[arg(long, requires = "note")]
    force: bool,
    /// Why the merge is forced
    #[arg(short = 'm', long, alias = "reason", requires = "force", value_name = "TEXT", value_parser = parse_non_blank, allow_hyphen_values = true)]
    note: Option<String>,
    /// Accepted for Spec Kitty's scripts; nothing is asked
    #[arg(long, short, hide = true)]
    yes: bool,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_merge(arguments: &MergeArgs, context: &CommandContext) -> Result<ExitStatus> {
    let MergeArgs { item, strategy, push, keep, focused, note, options, .. } = arguments;
    let request = MergeRequest {
        selector: options.build_mission_selector(item.as_deref()),
        strategy: *strategy,
        options: MergeOptions {
            push: *push,
            keep: *keep,
            focused: *focused,
            force_reason: note.clone(),
            ..MergeOptions::default()
        },
    };
    let invocation = &context.invocation;
    if arguments.dry_run {
        options.print_result(&board::dry_run_merge(invocation, &request)?, context)
    } else if arguments.abort {
        options.print_result(&board::abort_merge(invocation, &request)?, context)
    } else {
        options.print_result(&board::run_merge(invocation, &request, arguments.resume)?, context)
    }
}
