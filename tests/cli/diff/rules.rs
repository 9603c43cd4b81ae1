//! Spec regressions: when they fail the gate, and how the stop hook reports them.

use super::{FIRST_REQUIREMENT, OPEN_TASK, SECOND_REQUIREMENT, SPEC, SPEC_KIT_TASKS, create_spec_kit_repo};
use crate::support::*;

#[test]
fn weakening_fails_gate_only_with_code_changes() {
    let repo = create_spec_kit_repo();
    repo.replace_text(SPEC, "MUST keep", "MAY keep")
        .run_gate("--strict")
        .assert_exit_code(0)
        .assert_stdout_contains("The system [-MUST-]{+MAY+} keep");
    repo.write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("requirement FR-001 is weakened from MUST to MAY");
    repo.run("gate --base main --format github")
        .assert_stdout_contains("::error file=specs/001-holds/spec.md,line=13,");
}

#[test]
fn removal_drop_and_waiver_warn_and_dropped_task_fails_complete_gate() {
    let repo = create_spec_kit_repo();
    repo.write_code()
        .replace_text(SPEC, FIRST_REQUIREMENT, "")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("requirement FR-001 is removed");
    repo.run_gate("--strict").assert_exit_code(1);
    let repo = create_spec_kit_repo();
    repo.write_code()
        .replace_text(SPEC_KIT_TASKS, OPEN_TASK, "")
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("task T002 was removed while still open");
    repo.run_gate("--complete").assert_exit_code(1);
    repo.run_gate("--complete --through plan").assert_exit_code(0);
    repo.append(SPEC_KIT_TASKS, "- [ ] ~~T002 Send mail to the waiting member~~ (no server)\n");
    let gate_run = repo.run_gate("--complete").assert_exit_code(0).assert_stdout_contains("WARN   work item");
    assert_eq!(gate_run.stdout.matches("task is waived").count(), 1);
}

#[test]
fn criteria_removed_with_their_requirement_produce_one_finding() {
    let repo = Repo::with_examples().init_git_and_branch();
    let file = "docs/specs/issue-10-share-links/requirements.md";
    repo.git(&["switch", "--quiet", "main"])
        .append(file, "\n### Requirement 9: fax\n\n1. It SHALL dial\n2. It SHALL retry\n")
        .commit();
    repo.git(&["switch", "--quiet", "--create", "undo"]).git(&["checkout", "HEAD~", file]).write_code();
    repo.run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("3 requirements removed")
        .assert_stdout_contains("R9 is removed, with 2 of its criteria")
        .assert_output_excludes("R9.1 is");
}

#[test]
fn requirement_moved_to_another_item_is_not_a_regression() {
    let repo = create_spec_kit_repo();
    repo.write_code()
        .replace_text(SPEC, SECOND_REQUIREMENT, "")
        .write("specs/002-mail/spec.md", format!("## Requirements\n\n{SECOND_REQUIREMENT}"));
    repo.run_gate("").assert_stdout_contains("1 requirement removed").assert_output_excludes("FR-002 is removed");
}

#[test]
fn weakening_fails_gate_when_code_belongs_to_another_item() {
    let repo = create_spec_kit_repo();
    for file in ["spec.md", "plan.md", "tasks.md"] {
        repo.write(&format!("specs/002-more/{file}"), repo.read(&format!("specs/001-holds/{file}")));
    }
    repo.write_code()
        .replace_text(SPEC, "MUST keep", "MAY keep")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("FR-001 is weakened");
}

#[test]
fn regression_of_approved_text_fails_until_reapproved() {
    let repo = Repo::with_complete_item();
    repo.replace_text(REQUIREMENTS, "a loan.\n", "a loan.\n\nR2: It SHALL charge no fee.\n").approve_all("");
    let repo = repo.init_git_and_branch();
    repo.replace_text(REQUIREMENTS, "R2: It SHALL charge no fee.\n", "");
    repo.run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("approved text is removed or weakened: requirement R2 is removed");
    let approve_run = repo.run("approve issue-1 requirements-approval").assert_exit_code(0);
    approve_run.assert_stdout_contains(
        "changed since the last approval: requirements.md\n  removed R2: It SHALL charge no fee.",
    );
    repo.write_code()
        .run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("1 requirement removed")
        .assert_output_excludes("R2 is removed");
    repo.run("approve issue-1 requirements-approval")
        .assert_stdout_contains("nothing has changed since the last approval");
}

#[test]
fn unsigned_approval_does_not_exempt_weakening_when_signers_are_configured() {
    let repo = Repo::with_complete_item();
    repo.replace_text(REQUIREMENTS, "can renew", "MUST renew").write(SIGNERS, repo.generate_ssh_key("ines", "ed25519"));
    let repo = repo.init_git_and_branch();
    repo.write_code()
        .replace_text(REQUIREMENTS, "MUST", "MAY")
        .remove(SIGNERS)
        .run("approve issue-1 requirements-approval")
        .assert_exit_code(0);
    repo.git(&["checkout", "main", SIGNERS]).run_gate("").assert_exit_code(1).assert_stdout_contains("R1 is weakened");
    repo.run("approve issue-1 requirements-approval --key ../ines").assert_exit_code(0);
    repo.run_gate("").assert_exit_code(0).assert_output_excludes("unsigned");
}

#[test]
fn stop_hook_blocks_on_error_and_reports_warning() {
    for command in ["the-loop stop-hook </dev/null", "THE_LOOP_WORK_ITEM=001-holds the-loop stop-hook </dev/null"] {
        let repo = create_spec_kit_repo();
        repo.write_code().replace_text(SPEC_KIT_TASKS, OPEN_TASK, "");
        repo.run_shell(command)
            .assert_exit_code(0)
            .assert_stdout_contains("systemMessage")
            .assert_stdout_contains("T002 was removed while still open");
        let hook_run = repo.replace_text(SPEC, "MUST keep", "MAY keep").run_shell(command).assert_exit_code(2);
        hook_run
            .assert_stderr_contains("FR-001 is weakened")
            .assert_stderr_contains("restore the text, or ask a human")
            .assert_stderr_contains("T002 was removed while still open");
    }
}

#[test]
fn negated_requirement_fails_gate() {
    let repo = create_spec_kit_repo();
    repo.write_code()
        .replace_text(SPEC, "MUST keep", "MUST NOT keep")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("from MUST to MUST NOT");
    repo.commit().git(&["branch", "--force", "main"]).write("src/more.rs", "");
    repo.replace_text(SPEC, "MUST NOT keep", "MUST keep")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("from MUST NOT to MUST");
    for equivalent_text in ["MUST NEVER keep", "MUST refuse"] {
        repo.git(&["checkout", "main", SPEC])
            .replace_text(SPEC, "MUST NOT keep", equivalent_text)
            .run_gate("")
            .assert_exit_code(0)
            .assert_stdout_contains("reworded");
    }
}

#[test]
fn moved_item_is_not_matched_to_same_name_or_similar_item() {
    let (weakened_message, copy_directory) = ("requirement FR-001 is weakened", "specs/000/001-holds");
    for (from, to) in [(copy_directory, "specs/z/001-holds"), (copy_directory, "specs/z/002-copy")] {
        let repo = create_spec_kit_repo();
        repo.run_shell(&format!("mkdir specs/000 && cp -r specs/001-holds {copy_directory}")).assert_exit_code(0);
        repo.replace_text(
            &format!("{copy_directory}/spec.md"),
            "MUST keep a hold for a week",
            "MAY keep a hold for a week",
        );
        repo.commit().git(&["branch", "--force", "main"]).write_code();
        repo.replace_text(&format!("{copy_directory}/spec.md"), "MUST mail", "MAY mail").rename(from, to);
        repo.rename("specs/001-holds", "specs/y/003-holds")
            .run_gate("")
            .assert_exit_code(1)
            .assert_output_excludes(weakened_message);
        repo.run_gate("")
            .assert_stdout_contains(&format!("moved from {from} to {to}"))
            .assert_stdout_contains("requirement FR-002 is weakened");
        repo.remove(to)
            .run_gate("")
            .assert_exit_code(0)
            .assert_stdout_contains("moved from specs/001-holds to specs/y/003-holds");
    }
}

#[test]
fn non_date_prefix_does_not_match_new_directory_to_moved_item() {
    let repo = create_spec_kit_repo();
    repo.rename("specs/001-holds", "specs/001-reservations").write("specs/002-001-holds/spec.md", "# Fees\n\nNone.\n");
    repo.run_gate("").assert_stdout_contains("moved from specs/001-holds to specs/001-reservations");
}
