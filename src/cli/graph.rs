//! `graph`

use std::ffi::OsString;

use clap::{Args, Subcommand};

use super::CommandContext;
use crate::base::diagnostic::Result;
use crate::cli::output::command_output;
use crate::commands::{self, ExitStatus};
use crate::model::graph::{self, GraphFormat};
use crate::model::settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum GraphCommand {
    /// Draw a graph
    Show {
        #[command(flatten)]
        which: GraphArgs,
        #[arg(long, value_enum, default_value = "text")]
        format: GraphFormat,
    },
    /// Validate a graph, and report all errors
    Check(GraphArgs),
    /// List the hooks and their parameters
    Hooks,
    /// Print the JSON Schema of a graph file, for editors
    Schema {
        /// Print the schema of .the-loop/settings.yaml instead
        #[arg(long)]
        settings: bool,
    },
}

#[derive(Args)]
pub(crate) struct GraphArgs {
    /// A bundled graph's name or a graph file, instead of --graph
    #[arg(value_name = "NAME|FILE")]
    named: Option<OsString>,
}

pub(crate) fn handle_graph(command: GraphCommand, context: &CommandContext) -> Result<ExitStatus> {
    let console = &context.console;
    let load_graph =
        |arguments: GraphArgs| commands::graph::resolve_graph(&context.invocation, arguments.named.as_deref());
    match command {
        GraphCommand::Show { which: arguments, format } => {
            console.print_lines(load_graph(arguments)?.render(format))?
        }
        GraphCommand::Check(arguments) => {
            console.print_lines(command_output::format_graph_summary(&*load_graph(arguments)?))?
        }
        GraphCommand::Hooks => console.print_text(&graph::describe_hooks())?,
        GraphCommand::Schema { settings: is_settings_schema } => {
            let schema = if is_settings_schema { settings::generate_schema() } else { graph::generate_graph_schema() };
            console.print_text(&format!("{:#}\n", schema.as_value()))?;
        }
    }
    Ok(ExitStatus::Success)
}
