//! The JSON input that an agent sends to a hook. Any field can be missing, and field names differ between agents.

use std::path::PathBuf;

use serde_json::Value;

use super::Agent;

/// The name of a tool that writes files contains one of these keywords.
const EDIT_TOOL_KEYWORDS: [&str; 7] = ["edit", "write", "create", "replace", "patch", "append", "insert"];
/// The prefixes of the patch lines that name a file that exists after the patch is applied.
const PATCH_PATH_PREFIXES: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Move to: "];
/// The types of background task that always end. Any other, such as a shell with a dev server, may run indefinitely.
const FINITE_TASK_TYPES: [&str; 4] = ["subagent", "workflow", "cloud session", "MCP task"];

#[derive(Debug, Default)]
pub(crate) struct HookPayload(Value);

impl HookPayload {
    /// Parses `text`, or returns `None` if it is not a JSON object.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let parsed =
            serde_json::from_str(text).or_else(|_| serde_json::from_str(&remap_surrogates_to_private_use(text)));
        parsed.ok().filter(Value::is_object).map(Self)
    }

    /// Returns the agent that sent this payload. Cursor and Copilot also run Claude's hooks, and need their own
    /// response format.
    pub(crate) fn detect_agent(&self, configured_agent: Agent) -> Agent {
        let has_key = |key: &str| !self.0[key].is_null();
        match configured_agent {
            Agent::Claude if has_key("cursor_version") || has_key("loop_count") => Agent::Cursor,
            Agent::Claude if has_key("timestamp") && !has_key("permission_mode") => Agent::Copilot,
            _ => configured_agent,
        }
    }

    /// Returns the agent's canonical working directory, which can be a worktree. `None` if `cwd` is absent or is not a
    /// directory.
    pub(crate) fn resolve_working_directory(&self) -> Option<PathBuf> {
        self.0["cwd"]
            .as_str()
            .map(PathBuf::from)
            .and_then(|directory| dunce::canonicalize(directory).ok())
            .filter(|directory| directory.is_dir())
    }

    pub(crate) fn session_id(&self) -> Option<&str> {
        find_string_field(&self.0, &["session_id", "sessionId", "conversation_id"])
    }

    /// Returns the id that changes with each user prompt, if the agent sends one.
    pub(crate) fn turn_id(&self) -> Option<&str> {
        find_string_field(&self.0, &["turn_id", "prompt_id"])
    }

    /// Whether a stop hook has already blocked this turn. `None` if the agent does not report it.
    pub(crate) fn is_repeated_stop(&self) -> Option<bool> {
        self.0["stop_hook_active"].as_bool().or_else(|| Some(self.0["loop_count"].as_u64()? > 0))
    }

    /// Whether the turn was aborted, failed, or ran in plan mode. In those cases the agent does not claim to have
    /// finished.
    pub(crate) fn is_interrupted_or_planning(&self) -> bool {
        matches!(self.0["status"].as_str(), Some("aborted" | "error")) || self.0["permission_mode"] == "plan"
    }

    /// Whether the agent is only pausing until a background task ends. Ambient tasks are internal to the agent, and are
    /// ignored.
    pub(crate) fn awaits_background_tasks(&self) -> bool {
        let is_awaited = |task: &Value| {
            // Qwen Code lists only subagents, which have an `agent_type` and no `type`.
            let task_type = task["type"].as_str().or(task["agent_type"].is_string().then_some("subagent"));
            task_type
                .is_some_and(|name| FINITE_TASK_TYPES.iter().any(|finite_type| finite_type.eq_ignore_ascii_case(name)))
                && task["ambient"] != true
                && matches!(task["status"].as_str(), None | Some("running" | "pending"))
        };
        self.0["background_tasks"].as_array().is_some_and(|tasks| tasks.iter().any(is_awaited))
    }

    /// Returns the paths of the edited files, exactly as the agent sent them. `None` if the payload does not identify
    /// them.
    pub(crate) fn extract_edited_paths(&self) -> Option<Vec<String>> {
        // Some hosts run the hook after every tool, regardless of its matcher.
        let tool_name = find_string_field(&self.0, &["tool_name", "toolName"]).map(str::to_lowercase);
        if tool_name.is_some_and(|tool_name| !EDIT_TOOL_KEYWORDS.iter().any(|keyword| tool_name.contains(keyword))) {
            return Some(Vec::new());
        }
        let raw_input = ["tool_input", "toolArgs"].iter().find_map(|key| self.0.get(key)).unwrap_or(&self.0);
        // Copilot may send the arguments as JSON in a string.
        let decoded = raw_input.as_str().and_then(|text| serde_json::from_str(text).ok());
        let input = decoded.as_ref().unwrap_or(raw_input);
        if let Some(path) = find_string_field(input, &["file_path", "filePath", "path"]) {
            return Some(vec![path.to_owned()]);
        }
        let patch = input.as_str().or_else(|| find_string_field(input, &["command", "input"]));
        let lines = patch.filter(|text| text.contains("*** Begin Patch"))?.lines();
        let paths = lines.filter_map(|line| PATCH_PATH_PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)));
        Some(paths.map(|path| path.trim().to_owned()).collect())
    }
}

fn find_string_field<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str())
}

/// Moves the escapes `\ud800` to `\udfff` to the private use area. JavaScript emits an unpaired surrogate for a
/// string that is truncated inside a character, and `serde_json` rejects it.
fn remap_surrogates_to_private_use(json: &str) -> String {
    (8..16).fold(json.to_owned(), |json, digit| json.replace(&format!("\\ud{digit:x}"), &format!("\\ue{digit:x}")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_finite_background_task_is_awaited() {
        for (task, expected) in [
            (json!({"type": "subagent", "status": "running"}), true),
            (json!({"type": "workflow", "status": "pending"}), true),
            (json!({"agent_type": "general-purpose", "status": "running"}), true),
            (json!({"type": "subagent", "status": "completed"}), false),
            (json!({"type": "subagent", "status": "running", "ambient": true}), false),
            (json!({"type": "shell", "status": "running", "command": "npm run dev"}), false),
            (json!({"type": "monitor", "status": "running"}), false),
            (json!({"type": "unknown", "status": "running"}), false),
            (json!({"status": "running"}), false),
            (json!("task-1"), false),
        ] {
            assert_eq!(HookPayload(json!({"background_tasks": [task]})).awaits_background_tasks(), expected, "{task}");
        }
    }

    #[test]
    fn unpaired_surrogate_does_not_discard_the_payload() {
        let payload = HookPayload::parse(r#"{"session_id": "a", "last_assistant_message": "Done \ud83d"}"#);
        assert_eq!(payload.as_ref().and_then(HookPayload::session_id), Some("a"));
    }
}
