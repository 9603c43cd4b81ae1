//! `verify-tests`: marks a node as requiring test results. The `traceability` module evaluates it when they are given.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Hook, HookDescription, HookInput, TESTS_PASS_DESCRIPTION};
use crate::base::diagnostic::{Finding, Rule};

/// Each finished requirement needs a passing test and no failing test. Without --test-results, the node is unchecked.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct VerifyTestsHook {
    /// Accepted for compatibility with runners. The command is ignored and never run.
    #[serde(rename = "command")]
    #[schemars(with = "Option<serde_json::Value>")]
    _command: Option<IgnoredAny>,
}

impl Hook for VerifyTestsHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        let finding =
            Finding::new(Rule::NotChecked, &input.item.directory, format!("not checked: {TESTS_PASS_DESCRIPTION}"));
        vec![
            finding
                .help("run the tests, and pass their JUnit XML report with --test-results")
                .with_subject(TESTS_PASS_DESCRIPTION)
                .downgrade_to_note(),
        ]
    }

    fn describe(&self) -> HookDescription {
        HookDescription {
            needs_artifacts: false,
            requires_test_results: true,
            ..HookDescription::from_rules([Rule::NotChecked, Rule::RequirementFailing, Rule::RequirementUntested])
        }
    }
}
