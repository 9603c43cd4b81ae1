//! `gate`: attempts to bypass the gate with an invalid changeset are detected.

use crate::support::*;

const CONFIG: &str = ".the-loop/harness-config.yaml";
const MISSING_SECTION_MESSAGE: &str = "required section is missing: Architecture";

fn remove_required_section(repo: &Repo) -> &Repo {
    repo.replace_text(DESIGN, "## Architecture", "## Parts")
}

/// Creates a repository with `ines` as a signer at the base, and a key for `agent`, who is not listed.
fn create_repo_with_signer() -> Repo {
    let repo = Repo::with_complete_item();
    repo.write("../agent.line", repo.generate_ssh_key("agent", "ed25519"))
        .write(SIGNERS, repo.generate_ssh_key("ines", "ed25519"));
    repo.init_git_and_branch()
}

#[test]
fn graph_edited_in_changeset_is_read_from_base() {
    let (repo, pdlc) = (Repo::with_complete_item(), include_str!("../../graph/pdlc.yaml"));
    repo.write("ci/process.yaml", pdlc).create_symlink("../shortcut", "repo/ci");
    let repo = repo.init_git_and_branch();
    remove_required_section(&repo).replace_text("ci/process.yaml", "Architecture, ", "");
    let absolute_path = repo.root.join("ci/process.yaml");
    for path in [
        "ci/process.yaml",
        "docs/../ci/process.yaml",
        "../repo/ci/process.yaml",
        "../shortcut/process.yaml",
        absolute_path.to_str().unwrap(),
    ] {
        repo.run_gate(&format!("--graph {path}")).assert_exit_code(1).assert_stdout_contains(MISSING_SECTION_MESSAGE);
    }
    repo.rename("ci/process.yaml", "../weak.yaml")
        .create_symlink("ci/process.yaml", "../../weak.yaml")
        .run_gate("--graph ci/process.yaml")
        .assert_exit_code(1)
        .assert_stdout_contains(MISSING_SECTION_MESSAGE);
    repo.write("new.yaml", pdlc)
        .run_gate("--graph new.yaml")
        .assert_exit_code(1)
        .assert_stderr_contains("read from this change");
    repo.run_gate("--graph ../weak.yaml").assert_exit_code(0);
}

#[test]
fn changing_spec_dir_to_exclude_items_fails() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.write(CONFIG, "workflow: {specDir: elsewhere}")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("drops 1 work item(s): issue-1");
    remove_required_section(&repo).run_gate("").assert_exit_code(1).assert_stdout_contains(MISSING_SECTION_MESSAGE);
}

#[test]
fn spec_dir_set_to_source_directory_does_not_exempt_code() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write(CONFIG, "workflow: {specDir: src}")
        .write_valid_artifacts(&["src/renew/requirements.md"])
        .write("src/renew/main.rs", "");
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("BLOCK  design");
}

#[test]
fn items_under_symlinked_item_root_are_evaluated() {
    let repo = Repo::with_complete_item();
    repo.rename("docs/specs", "real").create_symlink("docs/specs", "../real");
    remove_required_section(&repo.init_git_and_branch())
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains(MISSING_SECTION_MESSAGE);
}

#[test]
fn template_added_in_changeset_does_not_suppress_boundary_finding() {
    let (repo, abuse_case_text) =
        (Repo::with_complete_item().init_git_and_branch(), "A stolen card is the abuse case here.");
    repo.append(REQUIREMENTS, &format!("\n{abuse_case_text}\n"))
        .write(".the-loop/templates/x.md", abuse_case_text)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("unanswered here: abuse case");
}

#[test]
fn deleting_required_artifact_fails() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS]).write(DESIGN, "");
    repo.init_git_and_branch()
        .remove(DESIGN)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("required artifact is missing (docs/specs/issue-1/design.md)");
    Repo::with_complete_item()
        .init_git_and_branch()
        .remove(EXECUTION_LOG)
        .replace_text(TASKS, "[x]", "[ ]")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  self-review");
}

#[test]
fn deleted_item_is_reported_and_fails_in_strict_mode() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.remove("docs/specs/issue-1").run_gate("").assert_exit_code(0).assert_stdout_contains("work item is deleted");
    repo.write_code().run_gate("--strict").assert_exit_code(1).assert_stdout_contains("work item is deleted");
}

#[test]
fn renaming_item_directory_does_not_suppress_new_findings() {
    for destination in ["docs/specs/issue-2", "docs/specs/.issue-1", "docs/old/something", "docs/specs/done/issue-1"] {
        let repo = Repo::with_complete_item().init_git_and_branch();
        remove_required_section(&repo)
            .rename("docs/specs/issue-1", destination)
            .run_gate("")
            .assert_exit_code(1)
            .assert_stdout_contains(MISSING_SECTION_MESSAGE);
    }
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.remove(DESIGN)
        .remove(TASKS)
        .remove(EXECUTION_LOG)
        .rename("docs/specs/issue-1", "docs/specs/issue-2")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  design");
}

#[test]
fn renamed_item_with_code_change_does_not_inherit_findings() {
    let repo = Repo::with_complete_item();
    remove_required_section(&repo);
    repo.init_git_and_branch()
        .rename("docs/specs/issue-1", "docs/specs/issue-2")
        .write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains(MISSING_SECTION_MESSAGE);
}

#[test]
fn replacing_artifact_or_item_with_symlink_fails() {
    let repo = Repo::with_complete_item();
    repo.write_valid_artifacts(&["docs/specs/issue-2/requirements.md", "docs/specs/issue-2/design.md"]);
    let repo = repo.init_git_and_branch();
    repo.remove(DESIGN)
        .create_symlink(DESIGN, "../issue-2/design.md")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("symbolic link points outside");
    repo.remove("docs/specs/issue-1")
        .create_symlink("docs/specs/issue-1", "issue-2")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("work item could not be read");
}

#[test]
fn modifying_artifact_unreadable_at_base_fails() {
    let repo = Repo::with_complete_item();
    repo.write(DESIGN, "\0").write_valid_artifacts(&[BUGFIX]);
    let repo = repo.init_git_and_branch();
    repo.append(EXECUTION_LOG, "A note.\n")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("inherited: artifact could not be read");
    repo.append(DESIGN, "more").run_gate("").assert_exit_code(1);
    repo.write(DESIGN, "\0")
        .write(BUGFIX, "")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("2 artifacts present");
}

#[test]
fn new_unsigned_skip_fails_without_allow_skips() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    remove_required_section(&repo).run("skip issue-1 design --reason hurry").assert_exit_code(0);
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("this change skips design");
    repo.run_gate("--allow-skips").assert_exit_code(0);
    // After the merge, the skip applies only while the artifact is unchanged.
    repo.git(&["branch", "--force", "main"]).append(EXECUTION_LOG, "A note.\n").run_gate("").assert_exit_code(0);
    repo.append(DESIGN, "\nA note.\n").run_gate("").assert_exit_code(1).assert_stdout_contains("skip is stale");
}

#[test]
fn signer_added_in_changeset_is_not_trusted() {
    let repo = create_repo_with_signer();
    remove_required_section(&repo)
        .append(SIGNERS, &repo.read("../agent.line"))
        .run("skip issue-1 design --reason hurry --key ../agent")
        .assert_exit_code(0);
    repo.run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains(MISSING_SECTION_MESSAGE)
        .assert_stdout_contains("this change skips design");
    repo.write_valid_artifacts(&[DESIGN])
        .remove(EVENT_LOG)
        .approve_all("--key ../agent")
        .run_gate("--require-approvals")
        .assert_exit_code(1)
        .assert_stdout_contains("the signing key is not in");
    repo.remove(SIGNERS)
        .approve_all("")
        .run_gate("--require-approvals")
        .assert_exit_code(1)
        .assert_stdout_contains("the decision is not signed");
}

#[test]
fn signers_file_created_in_changeset_is_not_trusted() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    remove_required_section(&repo)
        .write(SIGNERS, repo.generate_ssh_key("agent", "ed25519"))
        .run("skip issue-1 design --reason hurry --key ../agent")
        .assert_exit_code(0);
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("this change skips design");
}

#[test]
fn signed_event_copied_from_another_item_or_node_is_rejected() {
    let (repo, other_event_log) = (create_repo_with_signer(), "docs/specs/issue-2/status.events.jsonl");
    remove_required_section(&repo)
        .write("docs/specs/issue-2/design.md", repo.read(DESIGN))
        .write_valid_artifacts(&["docs/specs/issue-2/requirements.md"]);
    repo.run("skip issue-2 design --reason agreed --key ../ines").assert_exit_code(0);
    let event = repo.read(other_event_log);
    repo.write(EVENT_LOG, &event)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("was made for issue-2")
        .assert_stdout_contains("issue-2: PASS");
    repo.write(EVENT_LOG, event.replace("issue-2", "issue-1"))
        .run_gate("--allow-skips")
        .assert_exit_code(1)
        .assert_stdout_contains("signature does not match");

    repo.remove("docs/specs/issue-2").remove(EVENT_LOG).write_valid_artifacts(&[DESIGN]);
    repo.run("approve issue-1 design-approval --key ../ines").assert_exit_code(0);
    repo.append(EVENT_LOG, &repo.read(EVENT_LOG).replace("design-approval", "requirements-approval"));
    repo.run_gate("--require-approvals").assert_exit_code(1).assert_stdout_contains("signature does not match");
}

#[test]
fn editing_approved_artifact_fails_with_stale_approval() {
    let repo = create_repo_with_signer();
    repo.approve_all("--key ../ines").run_gate("--require-approvals").assert_exit_code(0);
    repo.git(&["branch", "--force", "main"]).replace_text(DESIGN, "One new route.", "Two new routes.");
    repo.run_gate("--require-approvals")
        .assert_exit_code(1)
        .assert_stdout_contains("approval is stale: design.md changed");
}

#[test]
fn removing_rejection_from_event_log_fails() {
    let repo = Repo::with_complete_item();
    let approvals = repo.approve_all("").read(EVENT_LOG);
    repo.run("approve issue-1 design-approval --reject -m no").assert_exit_code(0);
    repo.init_git_and_branch()
        .write(EVENT_LOG, approvals)
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("drops or alters 1 recorded rejection(s)");
}

#[test]
fn inherited_corrupt_log_or_newly_truncated_log_fails() {
    let repo = Repo::with_complete_item();
    repo.write(EVENT_LOG, "oops\n");
    repo.init_git_and_branch()
        .append(DESIGN, "\nA note.\n")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("status.events.jsonl:1");
    Repo::with_complete_item()
        .init_git_and_branch()
        .write(EVENT_LOG, "{\"cut")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("truncated");
}

#[test]
fn rejection_persists_after_item_rename() {
    let repo = create_repo_with_signer();
    repo.run("approve issue-1 design-approval --reject -m unsafe --key ../ines").assert_exit_code(0);
    repo.rename("docs/specs/issue-1", "docs/specs/issue-2")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("unsafe");
    repo.run("approve issue-2 design-approval --key ../ines").assert_exit_code(0);
    repo.rename("docs/specs/issue-2", "docs/specs/issue-3").run_gate("").assert_exit_code(0);
}

#[test]
fn items_sharing_only_template_text_are_not_detected_as_rename() {
    let repo = Repo::empty();
    repo.run("new abandoned").assert_exit_code(0);
    let repo = repo.init_git_and_branch();
    repo.remove("docs/specs/abandoned").run("new unrelated").assert_exit_code(0);
    repo.run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("abandoned: PASS (deleted)")
        .assert_stdout_contains("unrelated: FAIL");
}

#[test]
fn checking_reworded_task_counts_as_item_progress() {
    let repo = Repo::with_complete_item();
    repo.remove(EXECUTION_LOG).replace_text(TASKS, "[x] Tell", "[ ] Tell");
    let repo = repo.init_git_and_branch();
    repo.write_code()
        .replace_text(TASKS, "the route", "a route")
        .replace_text(TASKS, "the members", "all members")
        .run_gate("")
        .assert_exit_code(0);
    repo.replace_text(TASKS, "[ ] Tell", "[x] Tell")
        .replace_text(TASKS, "[x] Add the button", "[ ] Tidy up")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  self-review");
}

#[test]
fn edit_omitted_by_git_status_is_evaluated() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = Repo::with_complete_item().init_git_and_branch();
        repo.git(&["update-index", flag, DESIGN])
            .run("gate --base main")
            .assert_exit_code(0)
            .assert_stdout_contains("no work item touched");
        repo.write(DESIGN, "").run("gate --base main").assert_exit_code(1).assert_stdout_contains(DESIGN);
    }
}
