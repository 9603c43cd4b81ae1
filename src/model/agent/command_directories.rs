//! The directory and file format of each agent's project-level commands.

use super::Agent;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CommandFormat {
    /// Markdown with a `description` in front matter.
    MarkdownWithDescription,
    PlainMarkdown,
    Toml,
    /// One directory per command, containing a `SKILL.md`.
    Skill,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct CommandDirectory {
    pub path: &'static str,
    pub file_suffix: &'static str,
    pub format: CommandFormat,
    /// The token that the agent is documented to replace with the user's arguments. If `None`, the command text
    /// instructs the model to substitute them.
    pub placeholder: Option<&'static str>,
}

pub(crate) struct AgentPaths {
    pub command_directory: CommandDirectory,
    /// The directory that Spec Kitty writes its commands to, if that is not `command_directory`.
    pub spec_kitty_directory: Option<CommandDirectory>,
    /// Paths that indicate that a repository uses this agent.
    pub marker_paths: &'static [&'static str],
}

const ARGUMENTS_PLACEHOLDER: Option<&str> = Some("$ARGUMENTS");
const ARGS_PLACEHOLDER: Option<&str> = Some("{{args}}");

const fn define_described_directory(path: &'static str, placeholder: Option<&'static str>) -> CommandDirectory {
    CommandDirectory { path, file_suffix: ".md", format: CommandFormat::MarkdownWithDescription, placeholder }
}

const fn define_plain_directory(path: &'static str) -> CommandDirectory {
    CommandDirectory { path, file_suffix: ".md", format: CommandFormat::PlainMarkdown, placeholder: None }
}

const fn define_toml_directory(path: &'static str) -> CommandDirectory {
    CommandDirectory { path, file_suffix: ".toml", format: CommandFormat::Toml, placeholder: ARGS_PLACEHOLDER }
}

const fn define_skill_directory(path: &'static str) -> CommandDirectory {
    CommandDirectory { path, file_suffix: "/SKILL.md", format: CommandFormat::Skill, placeholder: None }
}

impl Agent {
    pub(crate) fn paths(self) -> AgentPaths {
        let (command_directory, marker_paths): (_, &[&str]) = match self {
            Self::Claude => {
                (define_described_directory(".claude/commands", ARGUMENTS_PLACEHOLDER), &[".claude", "CLAUDE.md"])
            }
            Self::Cursor => (define_skill_directory(".cursor/skills"), &[".cursor", ".cursorrules"]),
            Self::Auggie => (define_described_directory(".augment/commands", ARGUMENTS_PLACEHOLDER), &[".augment"]),
            Self::Gemini => (define_toml_directory(".gemini/commands"), &[".gemini", "GEMINI.md"]),
            Self::Qwen => (define_described_directory(".qwen/commands", ARGS_PLACEHOLDER), &[".qwen", "QWEN.md"]),
            Self::Copilot => (
                define_skill_directory(".github/skills"),
                &[".github/copilot-instructions.md", ".github/prompts", ".github/skills"],
            ),
            Self::Opencode => (
                define_described_directory(".opencode/commands", ARGUMENTS_PLACEHOLDER),
                &[".opencode", "opencode.json"],
            ),
            Self::Windsurf => (define_skill_directory(".devin/skills"), &[".devin", ".windsurf", ".windsurfrules"]),
            Self::Kilocode => {
                (define_described_directory(".kilo/commands", ARGUMENTS_PLACEHOLDER), &[".kilo", ".kilocode"])
            }
            Self::Antigravity => (define_skill_directory(".agents/skills"), &[".agent", ".agents/workflows"]),
            Self::Q => (define_plain_directory(".amazonq/prompts"), &[".amazonq"]),
            Self::Kiro => (define_skill_directory(".kiro/skills"), &[".kiro"]),
            Self::Codex => (define_skill_directory(".agents/skills"), &[".codex"]),
        };
        let spec_kitty_directory = match self {
            Self::Cursor => Some(define_plain_directory(".cursor/commands")),
            Self::Qwen => Some(define_toml_directory(".qwen/commands")),
            Self::Copilot => Some(CommandDirectory {
                file_suffix: ".prompt.md",
                ..define_described_directory(".github/prompts", None)
            }),
            Self::Opencode => Some(define_described_directory(".opencode/command", ARGUMENTS_PLACEHOLDER)),
            Self::Windsurf => Some(define_described_directory(".windsurf/workflows", None)),
            Self::Kilocode => Some(define_described_directory(".kilocode/workflows", None)),
            Self::Antigravity => Some(define_described_directory(".agent/workflows", None)),
            Self::Kiro => Some(define_plain_directory(".kiro/prompts")),
            Self::Claude | Self::Auggie | Self::Gemini | Self::Q | Self::Codex => None,
        };
        AgentPaths { command_directory, spec_kitty_directory, marker_paths }
    }
}
