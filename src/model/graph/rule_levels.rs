//! The levels that a repository's settings assign to rules.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Graph;
use crate::base::diagnostic::{Rule, Severity};

pub(crate) type RuleLevels = BTreeMap<Rule, RuleLevel>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum RuleLevel {
    Off,
    Warning,
    Error,
}

impl RuleLevel {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Graph {
    /// Returns the highest severity that this graph's hooks assign to `rule`, or `None` if no hook reports it.
    pub fn find_max_severity(&self, rule: Rule) -> Option<Severity> {
        let reporting_hooks = self
            .nodes
            .iter()
            .flat_map(|node| &node.exit_hooks)
            .filter(|exit_hook| exit_hook.description.can_report(rule));
        reporting_hooks.map(|exit_hook| exit_hook.severity.unwrap_or(rule.severity())).max()
    }
}
