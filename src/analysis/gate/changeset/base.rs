//! Finds the commit that a changeset is compared with.

use super::CiVariables;
use super::session::SessionStart;
use crate::base::diagnostic::{Error, Result};
use crate::base::git::{CloneState, Git, ObjectId};
use crate::base::util::text::truncate_for_message;

const UNSHALLOW_HELP: &str = "this clone is shallow: run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
    or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

#[derive(Debug, Clone)]
pub(crate) struct BaseRevision {
    /// The revision name that the user or the CI service gave.
    pub name: String,
    /// The commit at which the changeset branched from `name`.
    pub merge_base: ObjectId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BaseSelector<'a> {
    Named(&'a str),
    /// The base that the CI service gives, or else the remote's default branch.
    Remote,
    /// The same as `Remote` if that exists; otherwise the local `main` or `master`, or else `HEAD`.
    RemoteOrLocal,
    /// The same as `RemoteOrLocal`, without the commits that an agent's session created.
    Session(&'a SessionStart),
}

impl BaseRevision {
    pub(crate) fn resolve(
        git: &Git,
        clone_state: &CloneState,
        selector: BaseSelector<'_>,
        ci: &CiVariables,
    ) -> Result<Self> {
        ci.ensure_pull_request_is_checked_out(git)?;
        if selector == BaseSelector::Remote {
            ci.ensure_push_event_is_readable()?;
        }
        let select_help =
            |default_help: &'static str| if clone_state.is_shallow { UNSHALLOW_HELP } else { default_help };
        let Some(name) = selector.resolve_name(git, ci) else {
            let fix =
                "name the branch that this will merge into: --base main; or run `git remote set-head origin --auto`";
            return Err(Error::new(
                "no base to compare with: none was given, and no remote has a default branch",
                select_help(fix),
            ));
        };
        let Some(merge_base) = git.find_fork_point(&name, clone_state.is_merging) else {
            let (cause, fix) = explain_missing_merge_base(git, &name);
            // A full clone contains every ancestor of the push, so the pre-push commit is not an ancestor.
            if ci.is_pre_push_commit(&name) && !clone_state.is_shallow {
                return Err(create_force_push_error(&name));
            }
            return Err(Error::new(format!("base \"{}\" {cause}", truncate_for_message(&name)), select_help(fix)));
        };
        // A single-branch clone treats that branch as the default, so it would be compared with itself.
        if clone_state.is_shallow
            && selector == BaseSelector::Remote
            && git.resolve_head().as_ref() == Some(&merge_base)
        {
            return Err(Error::new(
                "no base to compare with: this clone has only the branch being evaluated",
                UNSHALLOW_HELP,
            ));
        }
        let short_name = name.strip_prefix("refs/remotes/").or_else(|| name.strip_prefix("refs/heads/"));
        Ok(Self { name: short_name.unwrap_or(&name).to_owned(), merge_base })
    }
}

impl BaseSelector<'_> {
    fn resolve_name(self, git: &Git, ci: &CiVariables) -> Option<String> {
        match self {
            Self::Named(name) => Some(name.to_owned()),
            Self::Remote => ci.resolve_base().or_else(|| git.find_default_branch(false)),
            Self::RemoteOrLocal | Self::Session(_) => {
                let head_fallback = || git.has_no_remote_branch().then(|| "HEAD".to_owned());
                ci.resolve_base().or_else(|| git.find_default_branch(true)).or_else(head_fallback)
            }
        }
    }
}

/// Returns the reason that `HEAD` and `base` have no merge base, and the fix.
fn explain_missing_merge_base(git: &Git, base: &str) -> (&'static str, &'static str) {
    if git.resolve_head().is_none() {
        ("cannot be compared with: this branch has no commit yet", "make the first commit, or use `the-loop check`")
    } else if git.resolve_commit(base).is_none() {
        ("is not a commit in this clone", "fetch it, or check its spelling; in CI a branch is usually origin/NAME")
    } else {
        ("shares no history with HEAD", "name the branch that this one was started from")
    }
}

fn create_force_push_error(pre_push_commit: &str) -> Error {
    let pre_push_commit = truncate_for_message(pre_push_commit);
    Error::new(
        format!("the branch was force-pushed, and cannot be compared with {pre_push_commit}, which it was at before"),
        format!(
            "run `git fetch origin {pre_push_commit}` before the gate; or give --base the last commit that the push kept"
        ),
    )
}
