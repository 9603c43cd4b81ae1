//! The gate detects an edit to the target of a symbolic link.

use super::write_member_item;
use crate::support::*;

#[test]
fn edit_to_the_target_of_a_linked_artifact_fails() {
    let repo = Repo::empty();
    let spec = write_member_item(&repo, 0, "web") + "/spec.md";
    repo.rename(&spec, "shared/text")
        .create_symlink("shared/current", "text")
        .create_symlink(&spec, "../../../shared/current");
    repo.write("shared/other", "Other.\n");
    let repo = repo.init_git_and_branch();
    repo.write_code().run_gate("").assert_exit_code(0).assert_stdout_contains("no work item touched");
    for edit in ["echo More. >>shared/text", "rm shared/text", "ln -sf other shared/current"] {
        repo.run_shell(&format!("git reset -q --hard main && {edit}")).assert_exit_code(0);
        repo.run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains("artifact could not be read")
            .assert_stdout_contains(&spec);
    }
}

#[test]
fn edit_to_the_target_of_a_linked_item_fails() {
    for (link, target) in [("docs/specs/issue-1", "../../shared"), ("docs/specs/billing/issue-1", "../../../shared")] {
        let repo = Repo::with_complete_item();
        repo.rename("docs/specs/issue-1", "shared")
            .write("docs/specs/billing/README.md", "")
            .create_symlink(link, target);
        let repo = repo.init_git_and_branch();
        repo.run("check --all").assert_exit_code(1).assert_stdout_contains("symbolic link");
        repo.write_code().run_gate("").assert_exit_code(0);
        repo.append("shared/design.md", "More.\n")
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains("symbolic link");
    }
}

#[test]
fn member_with_a_linked_specs_directory_is_evaluated() {
    let repo = Repo::empty();
    write_member_item(&repo, 0, "web");
    repo.rename("web/specs", "shared").create_symlink("web/specs", "../shared");
    let repo = repo.init_git_and_branch();
    repo.remove("shared/001-renewal/plan.md")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("shared/001-renewal/plan.md");
    repo.run("check --all").assert_exit_code(1).assert_stdout_contains("shared/001-renewal/plan.md");
}
