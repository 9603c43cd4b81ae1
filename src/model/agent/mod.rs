//! The supported coding agents: their command directories and hook protocols. `docs/agents.md` lists the sources.

mod command_directories;
mod payload;
mod protocol;

use clap::ValueEnum;

pub(crate) use command_directories::{CommandDirectory, CommandFormat};
pub(crate) use payload::HookPayload;
pub(crate) use protocol::{FeedbackField, HookConfigFormat, HookProtocol, HookTrigger, StopBlockMethod};

use crate::base::util::path::RepoPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Agent {
    Claude,
    Cursor,
    Auggie,
    Gemini,
    Qwen,
    Copilot,
    Opencode,
    Windsurf,
    Kilocode,
    Antigravity,
    Q,
    Kiro,
    Codex,
}

impl Agent {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub(crate) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// Whether `path` is an agent's hook configuration file or a shim. Some agents rewrite these files on startup.
pub(crate) fn is_agent_integration_file(path: &RepoPath) -> bool {
    Agent::all().any(|agent| {
        let is_shim = path
            .as_str()
            .strip_prefix(agent.paths().command_directory.path)
            .is_some_and(|rest| rest.starts_with("/the-loop-"));
        is_shim || agent.hook_protocol().is_some_and(|protocol| protocol.config_file == path.as_str())
    })
}
