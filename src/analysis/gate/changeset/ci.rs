//! Reads the base of a changeset from the environment of GitHub Actions or GitLab CI.

use std::collections::HashMap;

use crate::base::diagnostic::{Error, Result};
use crate::base::git::{Git, ObjectId};

/// The variables that a CI service has set.
#[derive(Debug, Clone, Default)]
pub struct CiVariables(HashMap<String, String>);

impl CiVariables {
    /// Keeps the non-empty variables of `environment` that a CI service sets.
    pub fn from_environment(environment: impl Iterator<Item = (String, String)>) -> Self {
        let is_ci_variable = |name: &str| name.starts_with("GITHUB_") || name.starts_with("CI_");
        Self(environment.filter(|(name, value)| is_ci_variable(name) && !value.is_empty()).collect())
    }

    /// Returns the revision that the changeset merges into, or `None` if the CI service names none.
    pub(super) fn resolve_base(&self) -> Option<String> {
        self.get("GITHUB_BASE_REF")
            .map(format_origin_ref)
            .or_else(|| self.resolve_github_event_base())
            // In a merged-results pipeline the diff base is older than the commit merged with.
            .or_else(|| self.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"))
            .or_else(|| self.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
            .or_else(|| self.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(format_origin_ref))
            .or_else(|| self.resolve_gitlab_push_base())
    }

    /// Whether `base` is the commit that the CI service reports as the branch tip before the push.
    pub(super) fn is_pre_push_commit(&self, base: &str) -> bool {
        self.get("CI_COMMIT_BEFORE_SHA").as_deref() == Some(base)
            || self.read_github_event().is_some_and(|event| event["before"] == base)
    }

    /// Fails if a `pull_request_target` run has checked out the base, as GitHub does by default. The gate would find no
    /// change and pass.
    pub(super) fn ensure_pull_request_is_checked_out(&self, git: &Git) -> Result<()> {
        if self.get("GITHUB_EVENT_NAME").as_deref() != Some("pull_request_target") {
            return Ok(());
        }
        let event = self.read_github_event().unwrap_or_default();
        let pull_request_head = event["pull_request"]["head"]["sha"].as_str().and_then(ObjectId::parse);
        match (git.resolve_head(), pull_request_head) {
            (Some(head), Some(pull_request_head)) if git.has_ancestor(&head, &pull_request_head).unwrap_or(false) => {
                Ok(())
            }
            _ => Err(Error::new(
                "the pull request is not what is checked out",
                "use the pull_request event, or check out the pull request's head commit",
            )),
        }
    }

    /// Fails if the event file of a push is unreadable. A push to the default branch would be compared with itself, and
    /// pass.
    pub(super) fn ensure_push_event_is_readable(&self) -> Result<()> {
        let is_push = self.get("GITHUB_EVENT_NAME").as_deref() == Some("push");
        match self.get("GITHUB_EVENT_PATH") {
            Some(path) if is_push && self.read_github_event().is_none() => Err(Error::new(
                format!("the GitHub event file is missing or is not JSON: {path}"),
                "make the file in GITHUB_EVENT_PATH available to this step, or name the base with --base",
            )),
            _ => Ok(()),
        }
    }

    fn resolve_github_event_base(&self) -> Option<String> {
        let event = self.read_github_event()?;
        let get_string = |pointer: &str| event.pointer(pointer)?.as_str().map(str::to_owned);
        let branch = get_string("/ref").and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned));
        get_string("/merge_group/base_sha").or_else(|| get_string("/pull_request/base/sha")).or_else(|| {
            Some(select_push_base(branch, get_string("/repository/default_branch")?, get_string("/before")))
        })
    }

    fn resolve_gitlab_push_base(&self) -> Option<String> {
        Some(select_push_base(
            self.get("CI_COMMIT_BRANCH"),
            self.get("CI_DEFAULT_BRANCH")?,
            self.get("CI_COMMIT_BEFORE_SHA"),
        ))
    }

    fn read_github_event(&self) -> Option<serde_json::Value> {
        serde_json::from_slice(&std::fs::read(self.get("GITHUB_EVENT_PATH")?).ok()?).ok()
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }
}

/// Returns the full ref name of `branch` on `origin`, so that a tag named `origin/main` cannot shadow it.
fn format_origin_ref(branch: String) -> String {
    format!("refs/remotes/origin/{branch}")
}

/// Returns `pre_push_commit` for a push to `default_branch`, and otherwise the remote default branch. `pre_push_commit`
/// is all zeros for a new branch.
fn select_push_base(branch: Option<String>, default_branch: String, pre_push_commit: Option<String>) -> String {
    match pre_push_commit {
        Some(id) if branch.as_ref() == Some(&default_branch) && id.bytes().any(|digit| digit != b'0') => id,
        _ => format_origin_ref(default_branch),
    }
}
