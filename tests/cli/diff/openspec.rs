//! Diffs of OpenSpec main specs, and the deltas that exempt their changes.

use pretty_assertions::assert_eq;

use super::list_changes;
use crate::support::*;

const MAIN_SPEC: &str = "openspec/specs/auth/spec.md";
const DELTA: &str = "openspec/changes/relax/specs/auth/spec.md";
const LOGIN: &str = "### Requirement: Login\nThe system SHALL check each password.\n\n#### Scenario: right\n- **WHEN** it matches\n- **THEN** a session opens\n\n";
const LOGOUT: &str = "### Requirement: Logout\nThe system SHALL end sessions.\n\n#### Scenario: button\n- **WHEN** a member leaves\n- **THEN** the cookie goes\n";

fn create_auth_spec_repo() -> Repo {
    let repo = Repo::empty();
    let purpose = "Lets members sign in to the library, and sign out of it again.";
    repo.write(MAIN_SPEC, format!("## Purpose\n{purpose}\n\n## Requirements\n\n{LOGIN}{LOGOUT}"));
    repo.init_git_and_branch()
}

fn write_change_proposal(repo: &Repo) {
    repo.write("openspec/changes/relax/proposal.md", "## Why\n\nIt is a kiosk.\n\n## What Changes\n\nLess checking.\n");
    repo.write("openspec/changes/relax/tasks.md", "- [x] 1.1 Relax the check\n");
    let modified = LOGIN.replace("SHALL", "MAY");
    repo.write(
        DELTA,
        format!("## MODIFIED Requirements\n\n{modified}## REMOVED Requirements\n\n### Requirement: Logout\n"),
    );
}

#[test]
fn direct_edit_of_main_spec_is_evaluated() {
    let repo = create_auth_spec_repo();
    repo.replace_text(MAIN_SPEC, "SHALL check", "MAY check").replace_text(MAIN_SPEC, LOGOUT, "").write_code();
    assert_eq!(list_changes(&repo), ["weakened Login:6", "removed Logout:13", "removed Logout / button:16"]);
    repo.run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("Login is weakened")
        .assert_stdout_contains("Logout is removed, with 1 of its criteria");
}

#[test]
fn renamed_requirement_is_reported_as_reworded() {
    assert_eq!(
        list_changes(create_auth_spec_repo().replace_text(MAIN_SPEC, "Logout", "Sign out")),
        ["reworded Sign out:13"]
    );
}

#[test]
fn delta_is_compared_with_main_spec() {
    let repo = create_auth_spec_repo();
    write_change_proposal(&repo);
    repo.run_gate("")
        .assert_exit_code(0)
        .assert_stdout_contains("[-SHALL-]{+MAY+}")
        .assert_stdout_contains("removed Logout");
    repo.write_code()
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("Login is weakened")
        .assert_output_excludes("Logout is removed");
}

#[test]
fn archiving_previously_merged_delta_passes() {
    let repo = create_auth_spec_repo();
    write_change_proposal(&repo);
    repo.commit().git(&["branch", "--force", "main"]);
    repo.rename("openspec/changes/relax", "openspec/changes/archive/2027-01-08-relax").write_code();
    repo.replace_text(MAIN_SPEC, "SHALL check", "MAY check").replace_text(MAIN_SPEC, LOGOUT, "");
    repo.run_gate("").assert_exit_code(0).assert_output_excludes("is weakened").assert_output_excludes("is removed");
    // The delta exempts only the exact text that it contains.
    repo.replace_text(MAIN_SPEC, "MAY check", "SHOULD check")
        .run_gate("")
        .assert_exit_code(1)
        .assert_stdout_contains("Login is weakened");
}

#[test]
fn delta_added_and_archived_in_one_changeset_is_evaluated() {
    let repo = create_auth_spec_repo();
    write_change_proposal(&repo);
    repo.rename("openspec/changes/relax", "openspec/changes/archive/2027-01-08-relax").write_code();
    let gate_run = repo
        .replace_text(MAIN_SPEC, "SHALL check", "MAY check")
        .replace_text(MAIN_SPEC, LOGOUT, "")
        .run_gate("")
        .assert_exit_code(1);
    assert_eq!(gate_run.stdout.matches("Login is weakened").count(), 1);
}

#[test]
fn delta_with_unreadable_main_spec_is_reported_as_uncompared() {
    let repo = create_auth_spec_repo();
    repo.write(MAIN_SPEC, "\0").commit().git(&["branch", "--force", "main"]);
    write_change_proposal(&repo);
    repo.run("diff --base main").assert_exit_code(1).assert_stdout_contains("could not be compared: at the base");
}
