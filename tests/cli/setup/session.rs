//! The stop hook evaluates the commits that a session created, and no others.

use crate::support::*;

const OTHER_REQUIREMENTS: &str = "docs/specs/issue-2/requirements.md";
const INCOMPLETE_TEXT: &str = "## Requirements\n\nRenew.\n";
const MISSING_SECTION: &str = "missing: Security considerations";

fn run_hook(repo: &Repo, arguments: &str) -> ProcessOutput {
    repo.run_shell(&format!(r#"echo '{{"session_id": "a"}}' | the-loop {arguments}"#))
}

fn start_session(repo: &Repo) {
    assert_eq!(run_hook(repo, "stop-hook --session-start").assert_exit_code(0).stdout, "");
}

fn create_repo_on_main() -> Repo {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.git(&["switch", "--quiet", "main"]);
    repo
}

/// Creates a repository with the remote `../remote` and a second clone at `../other`.
fn create_repo_with_remote() -> Repo {
    let repo = create_repo_on_main();
    repo.run_shell(
        "git clone -q --bare . ../remote && git clone -q ../remote ../other && git remote add origin ../remote \
         && git push -qu origin main",
    )
    .assert_exit_code(0);
    repo
}

fn push_from_other_clone(repo: &Repo, path: &str, text: &str) {
    repo.run_shell("git -C ../other pull -q").assert_exit_code(0);
    repo.write(&format!("../other/{path}"), text);
    repo.run_shell("cd ../other && git add -A && git commit -qm other && git push -q").assert_exit_code(0);
}

#[test]
fn commit_on_the_default_branch_is_evaluated_for_its_session_only() {
    let repo = create_repo_on_main();
    start_session(&repo);
    repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit();
    // Compaction runs the session-start hook again.
    start_session(&repo);
    run_hook(&repo, "stop-hook").assert_exit_code(2).assert_stderr_contains(MISSING_SECTION);
    repo.run_shell(r#"echo '{"session_id": "b"}' | the-loop stop-hook"#).assert_exit_code(0);
    run_hook(repo.write_valid_artifacts(&[REQUIREMENTS]).commit(), "stop-hook").assert_exit_code(0);
}

#[test]
fn any_hook_call_records_the_start_even_with_an_invalid_byte() {
    for hook in ["edit-hook", "stop-hook"] {
        let repo = create_repo_on_main();
        repo.write("../payload", b"{\"session_id\": \"a\", \"file_path\": \"src/a.rs\", \"text\": \"caf\xe9\"}");
        repo.run_shell(&format!("the-loop {hook} <../payload"))
            .assert_exit_code(0)
            .assert_output_excludes("was not used");
        run_hook(repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit(), "stop-hook").assert_exit_code(2);
    }
}

#[test]
fn pushed_commit_is_evaluated_and_pulled_commits_are_not() {
    for pull_option in ["--rebase", "--no-rebase"] {
        let repo = create_repo_with_remote();
        start_session(&repo);
        repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit();
        push_from_other_clone(&repo, OTHER_REQUIREMENTS, INCOMPLETE_TEXT);
        repo.git(&["pull", "--quiet", pull_option]).git(&["push", "--quiet"]);
        push_from_other_clone(&repo, DESIGN, "");
        repo.git(&["pull", "--quiet", pull_option]);
        run_hook(&repo, "stop-hook")
            .assert_exit_code(2)
            .assert_stderr_contains(REQUIREMENTS)
            .assert_output_excludes("issue-2")
            .assert_output_excludes(DESIGN);
        repo.write_valid_artifacts(&[REQUIREMENTS]).commit().git(&["push", "--quiet"]);
        run_hook(&repo, "stop-hook").assert_exit_code(0);
    }
}

#[test]
fn pulled_edit_to_the_same_file_is_not_evaluated() {
    let repo = create_repo_with_remote();
    start_session(&repo);
    repo.append(DESIGN, "\nMore tests.\n").commit().git(&["push", "--quiet"]);
    push_from_other_clone(&repo, DESIGN, &repo.read(DESIGN).replace("## Architecture", "## Other"));
    run_hook(repo.git(&["pull", "--quiet"]), "stop-hook").assert_exit_code(0);
}

#[test]
fn amend_is_evaluated_without_the_commit_that_it_amends() {
    let repo = create_repo_on_main();
    start_session(repo.write(OTHER_REQUIREMENTS, INCOMPLETE_TEXT).commit());
    repo.write_code().git(&["add", "--all"]).git(&["commit", "--quiet", "--amend", "--no-edit"]);
    run_hook(&repo, "stop-hook").assert_exit_code(0);
    repo.write(REQUIREMENTS, INCOMPLETE_TEXT).git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    run_hook(&repo, "stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains(REQUIREMENTS)
        .assert_output_excludes("issue-2");
}

#[test]
fn switching_branches_evaluates_only_what_the_session_merges() {
    let repo = create_repo_on_main();
    repo.write(OTHER_REQUIREMENTS, INCOMPLETE_TEXT).commit().git(&["switch", "--quiet", "change"]);
    start_session(&repo);
    repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit().git(&["switch", "--quiet", "main"]);
    run_hook(&repo, "stop-hook").assert_exit_code(0);
    repo.git(&["merge", "--quiet", "--no-edit", "change"]);
    run_hook(&repo, "stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains(REQUIREMENTS)
        .assert_output_excludes("issue-2");
}

#[test]
fn root_commit_is_evaluated() {
    let repo = Repo::empty();
    start_session(repo.git(&["init", "--quiet", "--initial-branch=main"]));
    run_hook(repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit(), "stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains(MISSING_SECTION);
}

#[test]
fn without_a_reflog_every_commit_since_the_start_is_evaluated() {
    let repo = create_repo_on_main();
    start_session(repo.git(&["config", "core.logAllRefUpdates", "false"]).remove(".git/logs"));
    run_hook(repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit(), "stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains(MISSING_SECTION);
}

#[test]
fn number_of_recorded_sessions_is_bounded() {
    let repo = create_repo_on_main();
    for index in 0..300 {
        repo.write(&format!(".git/the-loop-session-{index:016x}.json"), "{}");
    }
    start_session(&repo);
    assert_eq!(repo.run_shell("ls .git | grep -c the-loop-session-").stdout.trim(), "256");
}

#[test]
fn session_that_starts_on_an_orphan_branch_has_no_earlier_commits() {
    let repo = create_repo_on_main();
    repo.write(REQUIREMENTS, INCOMPLETE_TEXT).commit().git(&["switch", "--quiet", "--orphan", "pages"]);
    start_session(&repo);
    run_hook(repo.git(&["switch", "--quiet", "main"]), "stop-hook").assert_exit_code(0);
}

#[test]
fn commit_merged_from_another_worktree_is_evaluated() {
    for option in ["--ff-only", "--no-ff"] {
        let repo = create_repo_on_main();
        start_session(&repo);
        repo.git(&["worktree", "add", "--quiet", "../other", "change"])
            .write(&format!("../other/{REQUIREMENTS}"), INCOMPLETE_TEXT);
        repo.git(&["-C", "../other", "commit", "-qam", "work"]).git(&[
            "merge",
            "--quiet",
            "--no-edit",
            option,
            "change",
        ]);
        run_hook(&repo, "stop-hook").assert_exit_code(2).assert_stderr_contains(MISSING_SECTION);
    }
}
