//! Settings and signers files in a member, which are not read.

use super::write_member_item;
use crate::support::*;

const MEMBER_SETTINGS: &str = "apps/web/.the-loop/settings.yaml";
const MEMBER_SIGNERS: &str = "apps/web/.the-loop/allowed_signers";
const SETTINGS_TEXT: &str = "gate: {complete: true}\n";

/// Returns the repository and the path of the member's `design.md`.
fn create_monorepo(path: &str, text: &str) -> (Repo, String) {
    let repo = Repo::empty();
    let design = write_member_item(&repo, 3, "apps/web") + "/design.md";
    repo.write(path, text);
    (repo.init_git_and_branch(), design)
}

#[test]
fn every_command_that_evaluates_the_members_items_exits_2() {
    for path in [MEMBER_SETTINGS, MEMBER_SIGNERS, "apps/.the-loop/settings.yaml", "apps/web/.the-loop/settings.yml"] {
        let (repo, design) = create_monorepo(path, SETTINGS_TEXT);
        let message = format!("{path} is not read");
        repo.append(&design, "\nMore.\n");
        for command in [
            "check --all",
            "check issue-1",
            "trace --all",
            "trace issue-1",
            "gate --base main",
            "approve issue-1 requirements-approval",
            "next issue-1",
            "guard",
            "new apps/web/docs/specs/issue-2",
        ] {
            repo.run_and_assert_unchanged(command).assert_exit_code(2).assert_stderr_contains(&message);
        }
        repo.run_in_directory("apps/web", "check --all").assert_exit_code(2).assert_stderr_contains(&message);
        repo.run_shell("echo {} | the-loop stop-hook").assert_exit_code(2).assert_stderr_contains(&message);
        repo.run_shell(&format!(r#"echo '{{"file_path": "{design}"}}' | the-loop edit-hook"#))
            .assert_stdout_contains(&message);
    }
}

#[test]
fn moving_member_configuration_passes_gate_unless_changeset_edits_item() {
    for (path, root_path, text) in
        [(MEMBER_SETTINGS, ".the-loop/settings.yaml", SETTINGS_TEXT), (MEMBER_SIGNERS, SIGNERS, "")]
    {
        let (repo, design) = create_monorepo(path, text);
        repo.write_code().run_gate("").assert_exit_code(0);
        repo.rename(path, root_path).run_gate("").assert_exit_code(0);
        repo.append(&design, "\nMore.\n")
            .run_gate("")
            .assert_exit_code(2)
            .assert_stderr_contains(&format!("at the base, {path} is not read"));
    }
}

#[test]
fn adding_member_settings_exits_2_unless_in_fixture() {
    let (repo, _) = create_monorepo("README.md", "");
    repo.write("tests/fixtures/app/.the-loop/settings.yaml", SETTINGS_TEXT).run_gate("").assert_exit_code(0);
    repo.write(MEMBER_SETTINGS, SETTINGS_TEXT)
        .run_gate("")
        .assert_exit_code(2)
        .assert_stderr_contains("--repo apps/web");
    repo.run("gate --base main --repo apps/web").assert_exit_code(0);
}

#[test]
fn member_configuration_without_keys_or_equal_to_root_is_accepted() {
    let (repo, _) = create_monorepo(MEMBER_SETTINGS, "# gate: {complete: true}\n");
    repo.write(MEMBER_SIGNERS, "# None yet.\n").write(SIGNERS, "# None yet.\n");
    repo.run("check --all --fail-on block").assert_exit_code(0);
}

#[test]
fn misnamed_signers_file_exits_2_and_its_rename_passes_the_gate() {
    let (repo, _) = create_monorepo(".the-loop/allowed-signers", "");
    repo.run("check --all").assert_exit_code(2).assert_stderr_contains("rename it to .the-loop/allowed_signers");
    repo.run_gate("").assert_exit_code(2);
    repo.rename(".the-loop/allowed-signers", SIGNERS).run_gate("").assert_exit_code(0);
}
