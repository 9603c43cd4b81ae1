//! Installs `the-loop guard` as git's pre-commit hook. An existing hook is never modified.

use std::path::Path;

use super::edits::{EditKind, EditPlan};
use crate::base::diagnostic::Result;
use crate::base::git::{Checkout, Git};
use crate::base::util::path::RepoPath;

const GUARD_COMMAND: &str = "the-loop guard";

impl EditPlan {
    pub(super) fn add_or_suggest_guard_hook(
        &mut self,
        root: &Path,
        is_requested: bool,
        command_options: &str,
    ) -> Result<()> {
        let Some(checkout) = Checkout::discover(root) else {
            self.diagnostics.extend(is_requested.then(|| "the guard was not added: not a git repository".to_owned()));
            return Ok(());
        };
        let hooks_directory = Git::new(root)
            .read_config("core.hooksPath")
            .map(|configured_path| checkout.work_tree_root.join(configured_path));
        let hook_path = hooks_directory.unwrap_or_else(|| checkout.common_dir.join("hooks")).join("pre-commit");
        let runs_guard =
            |hook_line: &str| hook_line.contains(GUARD_COMMAND) && !hook_line.trim_start().starts_with('#');
        if std::fs::read_to_string(&hook_path).is_ok_and(|text| text.lines().any(runs_guard)) {
            return Ok(());
        }
        if !is_requested {
            self.suggestion = Some("`the-loop init --guard` makes git refuse files that a work package does not own");
            return Ok(());
        }
        let hook_line = format!("{GUARD_COMMAND}{command_options} || exit");
        // A hooks directory outside the repository may be shared with other repositories.
        match RepoPath::from_absolute(root, &hook_path).filter(|_| hook_path.symlink_metadata().is_err()) {
            Some(path) => self.add_edit(
                path.as_str(),
                "the guard",
                EditKind::WriteExecutable(format!("#!/bin/sh\n{hook_line}\n")),
            ),
            None if checkout.get_primary_checkout_path().is_some() && !hook_path.exists() => {
                self.diagnostics
                    .push("all checkouts share git's hooks; run `the-loop init --guard` in the primary one".to_owned());
            }
            None => self.diagnostics.push(format!(
                "{} is not managed by the-loop; to enable the guard, add `{hook_line}` to it",
                hook_path.display()
            )),
        }
        Ok(())
    }
}
