//! `guard`

use clap::Args;

use super::{BoardOptions, PackageArgs};
use crate::base::diagnostic::Result;
use crate::cli::CommandContext;
use crate::commands::{ExitStatus, board};

#[derive(Args)]
pub(crate) struct GuardArgs {
    #[command(flatten)]
    package: PackageArgs,
    #[command(flatten)]
    pub options: BoardOptions,
}

pub(crate) fn handle_guard(GuardArgs { package, options }: &GuardArgs, context: &CommandContext) -> Result<ExitStatus> {
    options.print_result(&board::run_guard(&context.invocation, &options.build_package_selector(package))?, context)
}
