//! `not-checked`: reports a condition that cannot be checked automatically, so that its node is never shown as passed.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput};
use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::ConfigPath;

/// Reports a condition that only a human or a runner can check. The node is then unchecked, and does not block.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct NotCheckedHook {
    /// The condition that is not checked, such as "that the tests pass".
    #[serde(rename = "what")]
    description: String,
    /// A path in the item directory. If that path does not exist, the hook reports nothing.
    if_present: Option<ConfigPath>,
}

impl Hook for NotCheckedHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        if self.if_present.as_ref().is_some_and(|path| !input.item.contains_path(path.0.as_str())) {
            return Vec::new();
        }
        let finding =
            Finding::new(Rule::NotChecked, &input.item.directory, format!("not checked: {}", self.description));
        vec![
            finding
                .help("check this manually, or with the runner that also uses this graph")
                .with_subject(&self.description)
                .downgrade_to_note(),
        ]
    }

    fn describe(&self) -> HookDescription {
        HookDescription { needs_artifacts: false, ..HookDescription::from_rules([Rule::NotChecked]) }
    }
}
