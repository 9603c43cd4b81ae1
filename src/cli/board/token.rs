//! `context`

use clap::{Args, Subcommand};

use super::{BoardOptions, PackageArgs};
use crate::base::diagnostic::{Error, Result};
use crate::cli::CommandContext;
use crate::commands::{ExitStatus, board};
use crate::workflow::board::ContextToken;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum TokenCommand {
    /// Print a new token for a mission and, if given, a package
    Resolve(ResolveTokenArgs),
    /// Show what a token refers to, and whether it is still valid
    Show(ShowTokenArgs),
}

#[derive(Args)]
pub(crate) struct ResolveTokenArgs {
    #[command(flatten)]
    package: PackageArgs,
    #[command(flatten)]
    pub options: BoardOptions,
}

#[derive(Args)]
pub(crate) struct ShowTokenArgs {
    /// The token, instead of --context
    #[arg(conflicts_with = "context")]
    token: Option<ContextToken>,
    #[command(flatten)]
    pub options: BoardOptions,
}

impl TokenCommand {
    pub(crate) fn options_mut(&mut self) -> &mut BoardOptions {
        let (Self::Resolve(ResolveTokenArgs { options, .. }) | Self::Show(ShowTokenArgs { options, .. })) = self;
        options
    }
}

pub(crate) fn handle_resolve_token(
    ResolveTokenArgs { package, options }: &ResolveTokenArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let mission_result = board::create_context_token(&context.invocation, &options.build_package_selector(package))?;
    options.print_result_with_lines(&mission_result, vec![mission_result.result.token.to_string()], context)
}

pub(crate) fn handle_show_token(
    ShowTokenArgs { token, options }: &ShowTokenArgs,
    context: &CommandContext,
) -> Result<ExitStatus> {
    let Some(token) = token.as_ref().or(options.context.as_ref()) else {
        return Err(Error::new("no token given", "pass --context TOKEN"));
    };
    options.print_result(&board::load_context_token(&context.invocation, token)?, context)
}
