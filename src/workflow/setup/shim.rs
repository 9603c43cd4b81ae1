//! The command files that forward an agent's slash command to `the-loop agent shim`.

use std::path::Path;

use shlex::Shlex;

use super::edits::EditPlan;
use crate::base::diagnostic::{Error, Result};
use crate::model::agent::{Agent, CommandDirectory, CommandFormat};

pub(crate) const COMMANDS: [(&str, &str); 8] = [
    ("new", "Start a work item's next file from its template"),
    ("check", "Judge a work item"),
    ("next", "Say what to do now"),
    ("status", "Show the board of work packages"),
    ("finalize-tasks", "Put the work packages on the board"),
    ("implement", "Claim a work package and make its workspace"),
    ("review", "Claim the review of a work package"),
    ("merge", "Merge a mission's approved work"),
];

const PLACEHOLDERS: [&str; 2] = ["$ARGUMENTS", "{{args}}"];
/// Terminates the here-document, so it must be a line that no user types.
const HEREDOC_DELIMITER: &str = "THE_LOOP_END_OF_ARGUMENTS";

/// One agent's shims in one command directory.
#[derive(Clone, Copy)]
pub(super) struct ShimSet {
    pub agent: Agent,
    pub directory: CommandDirectory,
}

impl ShimSet {
    fn for_agent(agent: Agent) -> Self {
        Self { agent, directory: agent.paths().command_directory }
    }

    /// Returns the directories in which Spec Kitty may have written commands for `agent`.
    pub(crate) fn list_spec_kitty_directories(agent: Agent) -> impl Iterator<Item = Self> {
        let other_directory = agent.paths().spec_kitty_directory.map(|directory| Self { agent, directory });
        [Self::for_agent(agent)].into_iter().chain(other_directory)
    }

    /// Returns the path of the shim for `command`. The name uses hyphens, since Amazon Q allows no dot in a prompt's
    /// name.
    fn build_path(self, command: &str) -> String {
        format!("{}/the-loop-{command}{}", self.directory.path, self.directory.file_suffix)
    }

    /// Returns the content of a shim. `command_options` is appended to its command line, and has a space before each
    /// option.
    pub(crate) fn render_text(self, (command, description): (&str, &str), command_options: &str) -> String {
        let (placeholder, manual_instruction) = match self.directory.placeholder {
            Some(placeholder) => (placeholder, ""),
            None => (
                PLACEHOLDERS[0],
                "If its middle line is still a placeholder, put there what the user typed after this command's name.\n",
            ),
        };
        // Quoting the first delimiter prevents the shell from expanding the user's input.
        let body = format!(
            "Run this exact command and treat its output as authoritative.\n\
             Do not rediscover context from branches, files, or prompt contents.\n{manual_instruction}\n\
             ```sh\nthe-loop agent shim {command} --agent {}{command_options} <<'{HEREDOC_DELIMITER}'\n{placeholder}\n{HEREDOC_DELIMITER}\n```\n",
            self.agent.name()
        );
        match self.directory.format {
            CommandFormat::PlainMarkdown => body,
            CommandFormat::MarkdownWithDescription => format!("---\ndescription: {description}\n---\n\n{body}"),
            CommandFormat::Skill => {
                format!("---\nname: the-loop-{command}\ndescription: {description}, with the-loop\n---\n\n{body}")
            }
            CommandFormat::Toml => format!("description = \"{description}\"\nprompt = '''\n{body}'''\n"),
        }
    }

    /// Returns true if `init` could have written `text`, with `command_options` or with none.
    fn is_unedited(self, text: &str, command: (&str, &str), command_options: &str) -> bool {
        ["", command_options].iter().any(|command_options| text == self.render_text(command, command_options))
    }
}

impl EditPlan {
    /// Returns the agents that the repository uses. Several agents read `.agents/skills`, so there only the `--agent`
    /// option in an existing shim identifies the agent.
    pub(super) fn detect_agents(&self, root: &Path) -> Vec<Agent> {
        let has_shims = |agent: Agent| {
            let shim = self.read_text_file(&ShimSet::for_agent(agent).build_path("check")).ok().flatten();
            shim.is_some_and(|shim| shim.text.contains(&format!("--agent {} ", agent.name())))
        };
        let is_in_use =
            |agent: &Agent| agent.paths().marker_paths.iter().any(|path| root.join(path).exists()) || has_shims(*agent);
        Agent::all().filter(is_in_use).collect()
    }

    pub(super) fn add_shims(&mut self, agent: Agent, command_options: &str, overwrite: bool) -> Result<()> {
        let shims = ShimSet::for_agent(agent);
        let sharing_shims: Vec<_> =
            Agent::all().map(ShimSet::for_agent).filter(|other| other.directory.path == shims.directory.path).collect();
        for command in COMMANDS {
            let path = shims.build_path(command.0);
            let old_file = self.read_text_file(&path)?;
            // A shim that was written for another agent that reads this directory works for both agents.
            let original_shims = sharing_shims.iter().find(|candidate| {
                old_file
                    .as_ref()
                    .is_some_and(|old_file| candidate.is_unedited(&old_file.text, command, command_options))
            });
            if self.changes.iter().all(|edit| edit.path != path) {
                self.add_file(
                    &path,
                    &original_shims.unwrap_or(&shims).render_text(command, command_options),
                    "a shim",
                    overwrite || original_shims.is_some(),
                )?;
            }
        }
        Ok(())
    }

    /// Returns the `--graph` value that an earlier `init` wrote into the shims, or `None` if there is none.
    pub(super) fn find_graph_in_shims(&self) -> Option<String> {
        let shim_sets = Agent::all().map(ShimSet::for_agent);
        let mut shims = shim_sets.filter_map(|shims| self.read_text_file(&shims.build_path("check")).ok().flatten());
        shims.find_map(|shim| parse_graph_option(&shim.text))
    }
}

/// Returns the `--graph` value in `shim_text` with its shell quoting removed, or `None` if there is none.
fn parse_graph_option(shim_text: &str) -> Option<String> {
    let mut words = shim_text.lines().flat_map(Shlex::new);
    words.find_map(|word| word.strip_prefix("--graph=").map(str::to_owned))
}

/// Splits the `input` of a slash command into arguments. Quotes group words, and no other character is special.
pub(crate) fn split_arguments(input: &str) -> Result<Vec<String>> {
    let (mut arguments, mut rest) = (Vec::new(), input.trim());
    while !rest.is_empty() {
        let token = rest.split(char::is_whitespace).next().unwrap_or_default();
        // An apostrophe inside a word, as in "don't", is a literal character.
        let option_prefix = token
            .split_inclusive('=')
            .next()
            .filter(|option_prefix| option_prefix.starts_with("--") && option_prefix.ends_with('='))
            .unwrap_or("");
        let value = rest.strip_prefix(option_prefix).unwrap_or(rest);
        let (word, remainder) = match value.chars().next().filter(|character| matches!(character, '"' | '\'')) {
            Some(quote) => value.get(1..).and_then(|quoted_text| quoted_text.split_once(quote)).ok_or_else(|| {
                Error::new(
                    format!("the arguments open a quote ({quote}) and never close it"),
                    "close or remove the quote",
                )
            })?,
            None => value.split_at(token.len() - option_prefix.len()),
        };
        arguments.push(format!("{option_prefix}{word}"));
        rest = remainder.trim_start();
    }
    arguments.retain(|word| !PLACEHOLDERS.contains(&word.as_str()));
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::util::text::quote_shell_argument;

    #[test]
    fn graph_option_round_trips_through_every_shim() {
        for shims in Agent::all().map(ShimSet::for_agent) {
            assert_eq!(parse_graph_option(&shims.render_text(COMMANDS[1], "")), None);
            for graph in ["kiro", "my graphs/a.yaml", "team's graph.yaml", "'a'.yaml", "a <<b.yaml", "größe.yaml"] {
                let text = shims.render_text(COMMANDS[1], &format!(" --graph={}", quote_shell_argument(graph)));
                assert_eq!(parse_graph_option(&text).as_deref(), Some(graph));
            }
        }
    }
}
