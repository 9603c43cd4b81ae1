//! The deserialized form of `.the-loop/settings.yaml`. These types also generate its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::util::path::RepoPath;
use crate::base::util::path_pattern::PathPattern;
use crate::base::yaml::NonEmpty;
use crate::model::graph::{RawGraphPatch, RuleLevels};

/// The configuration of the-loop for one repository. Settings add checks, set rule levels and ignore items.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "the-loop settings")]
pub(crate) struct RawSettings {
    /// The level of each rule to silence or raise. An error cannot be lowered.
    pub rules: RuleLevels,
    /// Work items to ignore.
    pub ignore: Vec<IgnoreEntry>,
    /// Additions to each graph, keyed by graph name.
    pub graphs: BTreeMap<String, RawGraphPatch>,
    pub gate: GateOptions,
    pub tests: TestOptions,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(crate) struct IgnoreEntry {
    /// The name of the item directory, or the path of that directory or of one that contains several items.
    pub item: ItemNameOrPath,
    pub reason: IgnoreReason,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(inline)]
pub(crate) struct TestOptions {
    /// Patterns for test files, in addition to each language's conventional locations.
    pub files: Option<NonEmpty<PathPattern>>,
}

/// The options of `gate`, also used by the stop hook and `merge`. Command-line options add to them.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
#[schemars(inline)]
pub(crate) struct GateOptions {
    /// The branch that changes merge into, if neither --base nor CI names one.
    pub base: Option<String>,
    /// Evaluate no nodes after this one.
    pub through: Option<String>,
    /// Fail if any task is open.
    pub complete: bool,
    /// Fail if a human approval is pending.
    pub require_approvals: bool,
    /// Each requirement that a change completes or rewords needs a test.
    pub require_tests: bool,
    /// Allow a skip that the change adds, even if it is unsigned.
    pub allow_skips: bool,
    /// A change to a matching path must work on an item.
    pub require_item: Option<NonEmpty<PathPattern>>,
    /// Treat warnings as errors.
    pub strict: bool,
}

#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub(crate) struct ItemNameOrPath(pub RepoPath);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub(crate) struct IgnoreReason(pub String);

impl ItemNameOrPath {
    pub(crate) fn matches(&self, item_directory: &RepoPath) -> bool {
        item_directory.is_within(&self.0) || self.0.as_str() == item_directory.name()
    }
}

impl TryFrom<String> for ItemNameOrPath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = RepoPath::parse(text.trim()).filter(|path| !path.is_root());
        path.map(Self).ok_or("give the name of an item's directory, or its path from the root")
    }
}

impl TryFrom<String> for IgnoreReason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("say why the item is ignored") } else { Ok(Self(text.trim().to_owned())) }
    }
}
