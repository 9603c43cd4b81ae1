//! Adds our hooks to an agent's settings, preserving the other settings.

use serde_json::{Value, json};

use super::edits::{EditPlan, build_edit_error};
use crate::base::diagnostic::Result;
use crate::base::util::json_numbers::NumberLiterals;
use crate::model::agent::{Agent, HookConfigFormat, HookTrigger};

const STOP_HOOK_COMMAND: &str = "the-loop stop-hook";
const SESSION_START_HOOK_COMMAND: &str = "the-loop stop-hook --session-start";
const EDIT_HOOK_COMMAND: &str = "the-loop edit-hook";

impl EditPlan {
    /// Adds the hooks for `agent`, preserving the order of other keys. An existing hook of ours gains
    /// `command_options`, unless it already names a graph.
    pub(super) fn add_agent_hooks(&mut self, agent: Agent, command_options: &str) -> Result<()> {
        let Some(protocol) = agent.hook_protocol() else { return Ok(()) };
        let (path, config_format) = (protocol.config_file, protocol.config_format);
        let old_file = self.read_text_file(path)?;
        let old_text = old_file.as_ref().map(|old_file| old_file.text.as_str()).filter(|text| !text.trim().is_empty());
        let (old_settings, number_literals) =
            NumberLiterals::parse(old_text.unwrap_or(get_empty_config(config_format)))
                .map_err(|error| build_edit_error(path, format!("the file is not plain JSON: {error}")))?;
        let mut settings = old_settings.clone();
        let mut hooks = vec![(STOP_HOOK_COMMAND, protocol.stop)];
        hooks.extend(protocol.edit.map(|(trigger, _)| (EDIT_HOOK_COMMAND, trigger)));
        hooks.push((SESSION_START_HOOK_COMMAND, protocol.session_start));
        for (program, trigger) in hooks {
            let hook_list = get_or_insert_hook_list(&mut settings, config_format, trigger).ok_or_else(|| {
                build_edit_error(path, format!("its hooks for {} are not a list in an object", trigger.event))
            })?;
            let is_for_event = |existing_hook: &&mut Value| {
                config_format != HookConfigFormat::List || existing_hook["trigger"] == trigger.event
            };
            match hook_list
                .iter_mut()
                .filter(is_for_event)
                .find_map(|existing_hook| find_command(existing_hook, program))
            {
                None => hook_list.push(build_hook_entry(
                    config_format,
                    trigger,
                    &format!("{program} --agent {}{command_options}", agent.name()),
                )),
                Some(command)
                    if command_options.is_empty() || format!("{command} ").contains(&format!("{command_options} ")) => {
                }
                Some(command) if command.contains("--graph") => {
                    self.diagnostics.push(format!(
                        "`{program}` in {path} names another graph, and was kept; change its --graph there"
                    ));
                }
                Some(command) => *command = command.replacen(program, &format!("{program}{command_options}"), 1),
            }
        }
        if settings != old_settings {
            self.add_write(
                path,
                old_file.as_ref(),
                &(number_literals.format(&settings) + "\n"),
                "hooks; if the agent asks you to approve them, they run only once you have",
            );
        }
        Ok(())
    }
}

fn get_empty_config(config_format: HookConfigFormat) -> &'static str {
    match config_format {
        HookConfigFormat::Grouped => "{}",
        HookConfigFormat::Flat => r#"{"version": 1}"#,
        HookConfigFormat::List => r#"{"version": "v1"}"#,
    }
}

/// Returns the list in `settings` for hooks of `trigger`, and creates it if absent. Returns `None` if an existing value
/// has the wrong JSON type.
fn get_or_insert_hook_list(
    settings: &mut Value,
    config_format: HookConfigFormat,
    trigger: HookTrigger,
) -> Option<&mut Vec<Value>> {
    let hooks = settings.as_object_mut()?.entry("hooks");
    let hook_list = match config_format {
        HookConfigFormat::Grouped | HookConfigFormat::Flat => {
            hooks.or_insert(json!({})).as_object_mut()?.entry(trigger.event)
        }
        HookConfigFormat::List => hooks,
    };
    hook_list.or_insert(json!([])).as_array_mut()
}

fn build_hook_entry(config_format: HookConfigFormat, trigger: HookTrigger, command: &str) -> Value {
    let action = json!({"type": "command", "command": command});
    let mut entry = match config_format {
        HookConfigFormat::Grouped => json!({"hooks": [action]}),
        HookConfigFormat::Flat => action,
        HookConfigFormat::List => {
            let name =
                if command.starts_with(SESSION_START_HOOK_COMMAND) { "the-loop-session-start" } else { "the-loop" };
            json!({"name": name, "trigger": trigger.event, "action": action})
        }
    };
    if let Some(tools) = trigger.tool_pattern {
        entry["matcher"] = tools.into();
    }
    entry
}

/// Returns the first string in `value` that contains `program`, or `None` if there is none.
fn find_command<'a>(value: &'a mut Value, program: &str) -> Option<&'a mut String> {
    match value {
        Value::String(command) if command.contains(program) => Some(command),
        Value::Array(values) => values.iter_mut().find_map(|value| find_command(value, program)),
        Value::Object(fields) => fields.values_mut().find_map(|value| find_command(value, program)),
        _ => None,
    }
}
