//! A branch name, validated so that git cannot parse it as an option or a range.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Git, GitError, ObjectId};
use crate::base::util::text::truncate_for_message;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Branch(String);

impl Branch {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the fully qualified ref name, so that a tag with the same name cannot shadow the branch.
    pub fn to_ref_name(&self) -> String {
        format!("refs/heads/{}", self.0)
    }

    /// `suffix` is letters, digits and dashes.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self(format!("{}-{suffix}", self.0))
    }
}

impl Git {
    pub fn resolve_branch_tip(&self, branch: &Branch) -> Option<ObjectId> {
        self.resolve_commit(&branch.to_ref_name())
    }

    /// Fails if `branch` exists.
    pub fn create_branch(&self, branch: &Branch, start_commit: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&["update-ref", &branch.to_ref_name(), start_commit.as_str(), ""])
    }

    /// Fails unless `branch` is still at `old_commit`.
    pub fn move_branch(&self, branch: &Branch, old_commit: &ObjectId, new_commit: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&[
            "update-ref",
            "-m",
            "the-loop merge",
            &branch.to_ref_name(),
            new_commit.as_str(),
            old_commit.as_str(),
        ])
    }

    /// Fails unless `branch` is still at `tip`.
    pub fn delete_branch(&self, branch: &Branch, tip: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&["update-ref", "-d", &branch.to_ref_name(), tip.as_str()])
    }

    /// Keeps `commit` from being pruned, by a reference below `refs/the-loop/merged` that is named for `branch`.
    pub fn pin_commit(&self, branch: &Branch, commit: &ObjectId) -> Result<(), GitError> {
        self.run_ignoring_output(&[
            "update-ref",
            &format!("refs/the-loop/merged/{branch}-{}", commit.abbreviated()),
            commit.as_str(),
        ])
    }

    /// Returns the commit of HEAD, or `None` on an unborn branch.
    pub fn resolve_head(&self) -> Option<ObjectId> {
        self.resolve_commit("HEAD")
    }

    /// Whether this clone has `commit`, which may have been recorded in another.
    pub fn has_commit(&self, commit: &ObjectId) -> bool {
        self.resolve_commit(commit.as_str()).is_some()
    }

    /// Returns `None` on a detached HEAD.
    pub fn get_current_branch(&self) -> Option<Branch> {
        self.run(&["symbolic-ref", "--quiet", "HEAD"]).ok()?.trim_end().strip_prefix("refs/heads/")?.parse().ok()
    }
}

impl FromStr for Branch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_forbidden = |c: char| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c);
        let is_invalid_component =
            |component: &str| component.is_empty() || component.starts_with('.') || component.ends_with(".lock");
        if name.starts_with('-')
            || name.contains(is_forbidden)
            || name.contains("..")
            || name.contains("@{")
            || name.split('/').any(is_invalid_component)
        {
            return Err(format!("\"{}\" cannot name a git branch", truncate_for_message(name)));
        }
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for Branch {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
