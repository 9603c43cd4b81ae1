//! `implement` and `review`

use std::path::PathBuf;

use clap::Args;

use super::{BoardOptions, PackageArgs};
use crate::base::diagnostic::Result;
use crate::cli::CommandContext;
use crate::commands::{ExitStatus, board};

#[derive(Args)]
pub(crate) struct ImplementArgs {
    #[command(flatten)]
    pub package: PackageArgs,
    #[command(flatten)]
    pub options: BoardOptions,
}

#[derive(Args)]
pub(crate) struct ReviewArgs {
    #[command(flatten)]
    pub package: PackageArgs,
    /// Claim nothing; check that this prompt is unchanged, and is for this review
    #[arg(long, value_name = "FILE")]
    verify: Option<PathBuf>,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_implement(
    ImplementArgs { package, options }: &ImplementArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    options.print_result(&board::run_implement(&context.invocation, &options.build_package_selector(package))?, context)
}

pub(crate) fn handle_review(
    ReviewArgs { package, verify, options }: &ReviewArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let selector = options.build_package_selector(package);
    match verify {
        Some(file) => {
            options.print_result(&board::verify_review_prompt(&context.invocation, &selector, file)?, context)
        }
        None => options.print_result(&board::run_review(&context.invocation, &selector)?, context),
    }
}
