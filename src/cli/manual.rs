//! `completions` and `man`, both generated from the clap definitions.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, CommandContext};
use crate::base::diagnostic::{Error, Result};
use crate::commands::ExitStatus;

#[derive(Args)]
pub(crate) struct CompletionsArgs {
    shell: Shell,
}

#[derive(Args)]
pub(crate) struct ManArgs {
    /// Write a page for each command into this directory [default: print the main page]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn handle_completions(arguments: &CompletionsArgs, context: &CommandContext) -> Result<ExitStatus> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "the-loop", &mut script);
    // For bash, clap_complete encodes the dash in `the-loop` in two different ways, so its case patterns never match.
    context
        .console
        .print_text(&String::from_utf8_lossy(&script).replace("the__subcmd__loop", "the__loop"))
        .map(|()| ExitStatus::Success)
}

pub(crate) fn handle_man(arguments: &ManArgs, context: &CommandContext) -> Result<ExitStatus> {
    let mut page = Vec::new();
    let write_result = match &arguments.out {
        Some(output_directory) => std::fs::create_dir_all(output_directory)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), output_directory)),
        None => Man::new(Cli::command()).render(&mut page),
    };
    write_result
        .map_err(|error| Error::write_failed(arguments.out.as_deref().unwrap_or("the page".as_ref()), error))?;
    context.console.print_text(&String::from_utf8_lossy(&page)).map(|()| ExitStatus::Success)
}
