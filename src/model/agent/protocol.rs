//! The hook configuration and response format of each agent, as one constant per agent.

use super::Agent;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct HookProtocol {
    /// The path of the project's hook configuration file.
    pub config_file: &'static str,
    pub config_format: HookConfigFormat,
    pub session_start: HookTrigger,
    pub stop: HookTrigger,
    pub stop_block_method: StopBlockMethod,
    /// `None` if the output of a post-edit hook does not reach the model.
    pub edit: Option<(HookTrigger, FeedbackField)>,
    /// The key of a message that only the user sees.
    pub user_message_key: Option<&'static str>,
}

/// The JSON structure of a hook configuration file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HookConfigFormat {
    /// `hooks.EVENT[].{matcher, hooks[].command}`
    Grouped,
    /// `hooks.EVENT[].{matcher, command}`
    Flat,
    /// `hooks[].{trigger, action.command}`
    List,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct HookTrigger {
    pub event: &'static str,
    /// A regex for the names of the tools that trigger the hook.
    pub tool_pattern: Option<&'static str>,
}

/// The way in which a hook blocks an agent from stopping.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopBlockMethod {
    /// Exit 2, with the reason on standard error.
    ExitStatus,
    /// `{"decision": "block", "reason": …}`
    Decision,
    /// `{"followup_message": …}`
    FollowUp,
}

/// The field of a post-edit hook's response that contains the text for the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FeedbackField {
    /// `hookSpecificOutput.additionalContext`
    Nested,
    TopLevel(&'static str),
}

const fn define_trigger(event: &'static str) -> HookTrigger {
    HookTrigger { event, tool_pattern: None }
}

const fn define_edit_hook(
    event: &'static str,
    tool_pattern: &'static str,
    feedback_field: FeedbackField,
) -> Option<(HookTrigger, FeedbackField)> {
    Some((HookTrigger { event, tool_pattern: Some(tool_pattern) }, feedback_field))
}

const CLAUDE: HookProtocol = HookProtocol {
    config_file: ".claude/settings.json",
    config_format: HookConfigFormat::Grouped,
    session_start: define_trigger("SessionStart"),
    stop: define_trigger("Stop"),
    stop_block_method: StopBlockMethod::ExitStatus,
    edit: define_edit_hook("PostToolUse", "Edit|MultiEdit|Write", FeedbackField::Nested),
    user_message_key: Some("systemMessage"),
};

const CODEX: HookProtocol = HookProtocol {
    config_file: ".codex/hooks.json",
    stop_block_method: StopBlockMethod::Decision,
    edit: define_edit_hook("PostToolUse", "apply_patch", FeedbackField::Nested),
    ..CLAUDE
};

const GEMINI: HookProtocol = HookProtocol {
    config_file: ".gemini/settings.json",
    stop: define_trigger("AfterAgent"),
    stop_block_method: StopBlockMethod::Decision,
    edit: define_edit_hook("AfterTool", "write_file|replace", FeedbackField::Nested),
    ..CLAUDE
};

const QWEN: HookProtocol = HookProtocol {
    config_file: ".qwen/settings.json",
    stop_block_method: StopBlockMethod::Decision,
    edit: define_edit_hook("PostToolUse", "write_file|edit", FeedbackField::Nested),
    ..CLAUDE
};

const CURSOR: HookProtocol = HookProtocol {
    config_file: ".cursor/hooks.json",
    config_format: HookConfigFormat::Flat,
    session_start: define_trigger("sessionStart"),
    stop: define_trigger("stop"),
    stop_block_method: StopBlockMethod::FollowUp,
    // Cursor ignores the response to `afterFileEdit`.
    edit: define_edit_hook("postToolUse", "Write", FeedbackField::TopLevel("additional_context")),
    user_message_key: None,
};

const COPILOT: HookProtocol = HookProtocol {
    config_file: ".github/hooks/the-loop.json",
    config_format: HookConfigFormat::Flat,
    session_start: define_trigger("sessionStart"),
    stop: define_trigger("agentStop"),
    stop_block_method: StopBlockMethod::Decision,
    edit: define_edit_hook(
        "postToolUse",
        "create|edit|str_replace_editor|apply_patch",
        FeedbackField::TopLevel("additionalContext"),
    ),
    user_message_key: None,
};

const KIRO: HookProtocol = HookProtocol {
    config_file: ".kiro/hooks/the-loop.json",
    config_format: HookConfigFormat::List,
    session_start: define_trigger("SessionStart"),
    stop: define_trigger("Stop"),
    stop_block_method: StopBlockMethod::Decision,
    edit: None,
    user_message_key: None,
};

impl Agent {
    /// Returns the hook protocol, or `None` if the agent has no known hook support.
    pub(crate) fn hook_protocol(self) -> Option<HookProtocol> {
        match self {
            Self::Claude => Some(CLAUDE),
            Self::Codex => Some(CODEX),
            Self::Gemini => Some(GEMINI),
            Self::Qwen => Some(QWEN),
            Self::Cursor => Some(CURSOR),
            Self::Copilot => Some(COPILOT),
            Self::Kiro => Some(KIRO),
            Self::Auggie | Self::Opencode | Self::Windsurf | Self::Kilocode | Self::Antigravity | Self::Q => None,
        }
    }
}
