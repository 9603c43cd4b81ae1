//! Remotes, as they were last fetched. Only `push` uses the network.

use super::{Branch, Git, GitError, ObjectId};

impl Git {
    /// Returns the full ref name of the usual merge target: a remote's HEAD, `main` or `master`, preferring `origin`.
    /// With `allow_local`, falls back to a local `main` or `master`. Returns `None` if none exists.
    pub fn find_default_branch(&self, allow_local: bool) -> Option<String> {
        let mut arguments = vec!["for-each-ref", "--format=%(refname) %(symref)"];
        arguments.extend(["refs/remotes/*/HEAD", "refs/remotes/*/main", "refs/remotes/*/master"]);
        if allow_local {
            arguments.extend(["refs/heads/main", "refs/heads/master"]);
        }
        // Sorted by name, so each remote's HEAD comes before its main and master.
        let output = self.run(&arguments).ok()?;
        let branches = output.lines().filter_map(|line| line.split_once(' '));
        let rank = |name: &str| (name.starts_with("refs/heads/"), !name.starts_with("refs/remotes/origin/"));
        let (name, target) = branches.min_by_key(|(name, _)| rank(name))?;
        Some(if target.is_empty() { name } else { target }.to_owned())
    }

    pub fn has_no_remote_branch(&self) -> bool {
        self.run(&["for-each-ref", "--count=1", "refs/remotes"]).is_ok_and(|output| output.is_empty())
    }

    /// Returns the tip of `branch` on the first remote that has it, or `None` if no remote does.
    pub fn find_remote_tip(&self, branch: &Branch) -> Option<ObjectId> {
        self.run_for_object_id(&[
            "for-each-ref",
            "--count=1",
            "--format=%(objectname)",
            &format!("refs/remotes/*/{branch}"),
        ])
        .ok()
    }

    /// Returns the name and commit of the same-named remote branch that `branch` tracks, such as `origin/main`.
    pub fn find_same_named_remote_branch(&self, branch: &Branch) -> Option<(String, ObjectId)> {
        let configured = self.run(&["for-each-ref", "--format=%(upstream)", &branch.to_ref_name()]).ok()?;
        let name = match configured.lines().next() {
            Some(name) if name.ends_with(&format!("/{branch}")) => name.to_owned(),
            _ => format!("refs/remotes/origin/{branch}"),
        };
        Some((name.strip_prefix("refs/remotes/")?.to_owned(), self.resolve_commit(&name)?))
    }

    /// Pushes `branch` under its own name to the remote that `git push` would use for `reference_branch`.
    pub fn push_branch(&self, branch: &Branch, reference_branch: &Branch) -> Result<(), GitError> {
        let keys = [
            format!("branch.{reference_branch}.pushRemote"),
            "remote.pushDefault".into(),
            format!("branch.{reference_branch}.remote"),
        ];
        let configured = keys.iter().find_map(|key| self.read_config(key)).filter(|remote| remote != ".");
        let remote = configured.as_deref().unwrap_or("origin");
        self.run_ignoring_output(&[
            "push",
            "--quiet",
            "--end-of-options",
            remote,
            &format!("{0}:{0}", branch.to_ref_name()),
        ])
    }
}
