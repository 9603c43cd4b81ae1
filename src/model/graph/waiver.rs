//! A setting in a work item's own file that makes a node optional for that item.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::diagnostic::Finding;
use crate::base::util::path::ConfigPath;
use crate::base::yaml::NonEmpty;
use crate::model::item::{Item, read_yaml};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(inline)]
pub struct WaiverCondition {
    /// A YAML or JSON file in the item directory.
    file: ConfigPath,
    /// A top-level key, or a list of keys of which the first present is used. If none is, nothing is waived.
    key: NonEmpty<String>,
    /// Values that waive the node. By default, `true`.
    #[schemars(with = "Option<serde_json::Value>")]
    is: Option<NonEmpty<String>>,
    /// Alternatively, values that do not waive the node. Any other value waives it.
    #[schemars(with = "Option<serde_json::Value>")]
    is_not: Option<NonEmpty<String>>,
}

impl WaiverCondition {
    pub fn is_satisfied(&self, item: &Item<'_>) -> Result<bool, Box<Finding>> {
        let path = item.directory.join(self.file.0.as_str());
        let Some((_, settings)) = read_yaml(item.tree, &path, &item.directory, self.get_first_key())? else {
            return Ok(false);
        };
        let Some(value) = self.key.iter().find_map(|key| settings.get(key)?.text()) else { return Ok(false) };
        let is_listed = |values: &NonEmpty<String>| values.iter().any(|listed| listed.eq_ignore_ascii_case(value));
        Ok(match (&self.is, &self.is_not) {
            (None, None) => value.eq_ignore_ascii_case("true"),
            (is, is_not) => is.as_ref().is_none_or(is_listed) && !is_not.as_ref().is_some_and(is_listed),
        })
    }

    /// Returns help text that explains how to set the waiver, or `None` if `is_not` is set.
    pub fn format_help(&self) -> Option<String> {
        let value = NonEmpty::slice_or_empty(&self.is).first().map_or("true", String::as_str);
        self.is_not
            .is_none()
            .then(|| format!("if the item needs none, set `{}: {value}` in its {}", self.get_first_key(), self.file.0))
    }

    fn get_first_key(&self) -> &str {
        self.key.first().map_or("", String::as_str)
    }
}
