//! `init`: creates shims, hooks, a settings file, `.gitignore` and `.gitattributes` rules, and a CI workflow.

use std::path::Path;

use super::edits::EditPlan;
use crate::base::diagnostic::Result;
use crate::base::util::text::quote_shell_argument;
use crate::base::yaml::{self, QuoteStyle};
use crate::model::agent::Agent;
use crate::model::board::WORKTREES_DIRECTORY;
use crate::model::board::project::{DERIVED_DIRECTORY, RUNTIME_DIRECTORY};
use crate::{model::event_log, model::settings};

const WORKFLOW_PATH: &str = ".github/workflows/the-loop.yml";
const SAMPLE_ACTION: &str = "OWNER/the-loop@main";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum CiProvider {
    Github,
}

pub(crate) struct InitOptions {
    /// The agents to configure. If empty, they are detected from the repository.
    pub agents: Vec<Agent>,
    pub ci: Option<CiProvider>,
    /// Whether to install `the-loop guard` as a git pre-commit hook.
    pub install_guard: bool,
    pub overwrite: bool,
    /// A bundled graph's name, or a graph file's path relative to the root, passed to every generated command.
    pub graph: Option<String>,
}

pub(crate) fn plan_init(root: &Path, init_options: InitOptions) -> Result<EditPlan> {
    let mut edits = EditPlan::new(root);
    let mut agents = if init_options.agents.is_empty() { edits.detect_agents(root) } else { init_options.agents };
    agents.sort();
    agents.dedup();
    if agents.is_empty() {
        edits.diagnostics.push("no agent directory was found, so no shim was written; name yours with --agent".into());
    }
    let graph = init_options.graph.or_else(|| edits.find_graph_in_shims());
    let command_options =
        graph.as_ref().map(|graph| format!(" --graph={}", quote_shell_argument(graph))).unwrap_or_default();
    for &agent in &agents {
        edits.add_shims(agent, &command_options, init_options.overwrite)?;
        edits.add_agent_hooks(agent, &command_options)?;
    }
    edits.add_or_suggest_guard_hook(root, init_options.install_guard, &command_options)?;
    edits.add_ignore_and_attribute_rules()?;
    if edits.read_text_file(settings::SETTINGS_FILE)?.is_none() {
        edits.add_write(settings::SETTINGS_FILE, None, include_str!("settings.yaml"), "settings, all commented out");
    }
    if let Some(CiProvider::Github) = init_options.ci {
        edits.add_workflow(graph.as_deref(), init_options.overwrite)?;
    }
    Ok(edits)
}

impl EditPlan {
    /// Adds the CI workflow, preserving the action's owner and version from an existing workflow file.
    fn add_workflow(&mut self, graph: Option<&str>, overwrite: bool) -> Result<()> {
        let old = self.read_text_file(WORKFLOW_PATH)?.map(|old| old.text).unwrap_or_default();
        let action = old.split_whitespace().find(|word| word.contains("/the-loop@")).unwrap_or(SAMPLE_ACTION);
        let mut workflow =
            include_str!("../../../examples/.github/workflows/the-loop.yml").replace(SAMPLE_ACTION, action);
        let is_unedited = old == workflow;
        if let Some(graph) = graph {
            workflow +=
                &format!("        with:\n          graph: {}\n", yaml::format_value(&graph.into(), QuoteStyle::Always));
        }
        self.add_file(
            WORKFLOW_PATH,
            &workflow,
            "the gate; replace OWNER with the action's owner",
            overwrite || is_unedited,
        )
    }

    pub(super) fn add_ignore_and_attribute_rules(&mut self) -> Result<()> {
        let covers_ignore_rule =
            |rule: &str, line: &str| extract_pattern(rule).trim_start_matches(['/', '*']) == extract_pattern(line);
        let ignore_rules =
            [WORKTREES_DIRECTORY, RUNTIME_DIRECTORY, DERIVED_DIRECTORY].map(|directory| format!("{directory}/"));
        self.append_missing_lines(
            ".gitignore",
            &ignore_rules,
            covers_ignore_rule,
            "ignore worktrees and derived state",
        )?;
        let covers_merge_rule =
            |rule: &str, line: &str| extract_pattern(rule).ends_with(extract_pattern(line)) && rule.contains("merge=");
        self.append_missing_lines(
            ".gitattributes",
            &[format!("{} merge=union", event_log::FILE_NAME)],
            covers_merge_rule,
            "merge logs as a union",
        )
    }

    /// Appends each of `lines` to the file at `path`, unless `covers(rule, line)` is true for an existing rule.
    fn append_missing_lines(
        &mut self,
        path: &str,
        lines: &[String],
        covers: fn(&str, &str) -> bool,
        description: &str,
    ) -> Result<()> {
        let old = self.read_text_file(path)?;
        let mut text = old.as_ref().map(|old| old.text.clone()).unwrap_or_default();
        for line in lines {
            if !text.lines().any(|rule| !rule.starts_with(['#', '!']) && covers(rule, line)) {
                text.extend([if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }, line, "\n"]);
            }
        }
        self.add_write(path, old.as_ref(), &text, description);
        Ok(())
    }
}

fn extract_pattern(rule: &str) -> &str {
    rule.split_whitespace().next().unwrap_or_default().trim_end_matches(['/', '*'])
}
