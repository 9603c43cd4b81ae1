//! `gate`: valid changesets produce no false positives.

use crate::support::*;

const INVALID_DIAGRAM: &str = "\n```mermaid\ngraf TD\n```\n";

/// Creates a repository in which `issue-1` has several findings at the base.
fn create_repo_with_baseline_findings() -> Repo {
    let repo = Repo::with_complete_item();
    repo.replace_text(DESIGN, "approved", "draft")
        .replace_text(DESIGN, "The trust boundary checks the member's session.", "TBD")
        .append(DESIGN, INVALID_DIAGRAM);
    repo.replace_text(TASKS, "[x] Tell", "[ ] Tell").remove(EXECUTION_LOG);
    repo.init_git_and_branch()
}

#[test]
fn typo_fix_in_failing_item_passes_when_line_numbers_shift() {
    let repo = create_repo_with_baseline_findings();
    repo.replace_text(DESIGN, "One new route.", "One new\nroute.\n\nOnly one.")
        .replace_text(REQUIREMENTS, "Members can", "Members\ncan")
        .replace_text(TASKS, "Add the route", "Add a route");
    let output = repo.run_gate("--complete").assert_exit_code(0).assert_output_excludes("BLOCK");
    assert_eq!(output.stdout.matches("inherited: ").count(), 5, "{}", output.stdout);
}

#[test]
fn new_finding_in_already_failing_item_fails() {
    create_repo_with_baseline_findings()
        .replace_text(DESIGN, "## Testing strategy", "## Tests")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("· required section is missing: Testing strategy");
    create_repo_with_baseline_findings().append(DESIGN, INVALID_DIAGRAM).run_gate("").assert_exit_code(1);
    create_repo_with_baseline_findings().replace_text(DESIGN, "graf TD", "graf LR").run_gate("").assert_exit_code(1);
}

#[test]
fn spec_with_decision_record_and_documentation_passes() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write_valid_artifacts(&[REQUIREMENTS])
        .write("docs/decisions/12.md", "")
        .write("docs/specs/issue-1/mockup.html", "")
        .write("README.md", "")
        .run_gate("")
        .assert_exit_code(0);
}

#[test]
fn code_change_with_link_fix_in_existing_spec_passes() {
    create_repo_with_baseline_findings()
        .replace_text(REQUIREMENTS, "a loan", "a [loan](../../loans.md)")
        .write_code()
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("evaluated so far");
}

#[test]
fn base_branch_commits_after_merge_base_are_ignored() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.write_valid_artifacts(&["docs/specs/issue-2/requirements.md"]).commit();
    repo.git(&["switch", "--quiet", "main"])
        .write(DESIGN, "")
        .write_code()
        .commit()
        .git(&["switch", "--quiet", "change"]);
    repo.run_gate("").assert_exit_code(0).assert_output_excludes("issue-1");
    repo.git(&["merge", "--quiet", "--no-commit", "main"])
        .run_gate("")
        .assert_exit_code(0)
        .assert_output_excludes("issue-1");
}

#[test]
fn approvals_remain_valid_after_crlf_checkout_and_checkbox_change() {
    let repo = Repo::with_complete_item();
    repo.append(DESIGN, "\n- [ ] Ask the treasurer\n")
        .write(SIGNERS, repo.generate_ssh_key("ines", "ed25519"))
        .approve_all("--key ../ines");
    let repo = repo.init_git_and_branch();
    repo.git(&["config", "core.autocrlf", "true"]).remove("docs").remove(".the-loop").git(&["checkout", "--", "."]);
    assert!(repo.read(EVENT_LOG).contains("\r\n"));
    repo.run_gate("").assert_exit_code(0).assert_stdout_contains("no work item touched");
    repo.replace_text(DESIGN, "[ ] Ask", "[x] Ask")
        .write_code()
        .run_gate("--require-approvals")
        .assert_exit_code(0)
        .assert_stdout_contains("evaluated in full");
}

#[test]
fn renaming_failing_item_or_moving_item_root_passes() {
    create_repo_with_baseline_findings()
        .rename("docs/specs/issue-1", "docs/specs/renewals")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited");
    let repo = create_repo_with_baseline_findings();
    repo.write("docs/specs/issue-1/plan.svg", "").commit().git(&["branch", "--force", "main"]);
    repo.write_code()
        .rename("docs/specs", "work")
        .write(".the-loop/harness-config.yaml", "workflow: {specDir: work}")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited");
}

#[test]
fn signed_skip_passes() {
    let repo = Repo::with_complete_item();
    repo.write(SIGNERS, repo.generate_ssh_key("ines", "ed25519"));
    let repo = repo.init_git_and_branch();
    repo.write(DESIGN, "").run("skip issue-1 design --reason agreed --key ../ines").assert_exit_code(0);
    repo.run_gate("").assert_exit_code(0).assert_stdout_contains("skipped by ines@example.com: agreed");
}

#[test]
fn ignored_files_reports_and_reverted_edits_are_not_code_changes() {
    let repo = Repo::empty();
    repo.write(".gitignore", "target\n").write("main.rs", "old");
    let repo = repo.init_git_and_branch();
    repo.write("main.rs", "new")
        .write_valid_artifacts(&[REQUIREMENTS])
        .commit()
        .write("main.rs", "old")
        .write("target/a.o", "");
    for _ in 0..2 {
        let stdout_file = std::fs::File::create(repo.root.join("out.sarif")).unwrap();
        ProcessOutput::capture(
            repo.build_command(BINARY)
                .args(["gate", "--base", "main", "--report", "junit=out.xml"])
                .stdout(stdout_file),
        )
        .assert_exit_code(0);
    }
}

#[test]
fn unchanged_corrupt_item_is_not_evaluated() {
    let repo = Repo::with_complete_item();
    repo.write(EVENT_LOG, "oops\n").write(DESIGN, "\0");
    repo.init_git_and_branch()
        .write_valid_artifacts(&["docs/specs/issue-10/requirements.md"])
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("1 work item(s) evaluated, 0 failed");
}

#[test]
fn reverting_commit_with_approvals_passes() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.approve_all("").write_code().commit().git(&["branch", "--force", "main"]);
    repo.git(&["revert", "--no-edit", "HEAD"]).run_gate("").assert_exit_code(0);
}

#[test]
fn git_hook_environment_in_linked_worktree_yields_same_changeset() {
    let repo = Repo::empty();
    repo.write("app/docs/specs/issue-1/design.md", "old");
    let repo = repo.init_git_and_branch();
    repo.git(&["worktree", "add", "--quiet", "../linked"]).write("../linked/app/docs/specs/issue-1/design.md", "new");
    let mut hook = repo.build_command(BINARY);
    hook.current_dir(repo.scratch_path("linked")).env("GIT_DIR", repo.root.join(".git/worktrees/linked"));
    ProcessOutput::capture(hook.args(["gate", "--base", "main", "--repo", "app"]))
        .assert_exit_code(0)
        .assert_stdout_contains("inherited");
}
