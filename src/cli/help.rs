//! The top-level `--help`, with the commands grouped by purpose. clap supports only one heading for subcommands.

use std::fmt::Write;

use clap::Command;

const COMMAND_GROUPS: [(&str, &[&str]); 6] = [
    ("Every day", &["init", "new", "check", "trace", "gate"]),
    ("Reviewing", &["diff", "explain", "approve", "skip"]),
    (
        "The board of work packages",
        &["next", "status", "finalize-tasks", "implement", "mark-status", "move-task", "review", "merge"],
    ),
    ("For hooks and shims", &["stop-hook", "edit-hook", "guard", "agent", "context", "materialize"]),
    ("Your own process", &["graph", "parity"]),
    ("Other", &["intake", "upgrade", "completions", "man"]),
];

pub(crate) fn apply_grouped_help(command: Command) -> Command {
    let (header_style, literal_style) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in COMMAND_GROUPS {
        let _ = writeln!(template, "\n{header_style}{heading}:{header_style:#}");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) = (subcommand.get_name(), subcommand.get_about().cloned().unwrap_or_default());
            let _ = writeln!(template, "  {literal_style}{name:<16}{literal_style:#}{about}");
        }
    }
    let _ = write!(template, "\n{header_style}Options:{header_style:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
