//! `board`: checks that work package dependencies can be satisfied, and that no approval contradicts a review.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Hook, HookDescription, HookInput};
use crate::base::diagnostic::{Finding, Rule};
use crate::model::board::Board;

/// Work packages must have no unknown or cyclic dependencies, and no approval that contradicts the last review.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BoardHook {}

impl Hook for BoardHook {
    fn check(&self, input: &HookInput<'_>) -> Vec<Finding> {
        input.board.map(Board::collect_findings).unwrap_or_default()
    }

    fn describe(&self) -> HookDescription {
        HookDescription::from_rules([
            Rule::PackageInvalid,
            Rule::DependencyUnknown,
            Rule::DependencyCycle,
            Rule::ReviewContradicted,
        ])
    }
}
