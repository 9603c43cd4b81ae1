//! `gate`: base commit resolution, and the errors reported when the base is unavailable.

use crate::support::*;

/// Clones, with `flags`, a repository in which branch `change` empties `design.md`.
fn clone_failing_repo(flags: &[&str]) -> Repo {
    let origin = Repo::with_complete_item().init_git_and_branch();
    origin.write(DESIGN, "").commit().git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = Repo::empty();
    clone.git(
        &[&["clone", "--quiet", "--branch", "change"], flags, &[&format!("file://{}", origin.root.display()), "."]]
            .concat(),
    );
    clone
}

fn run_gate_with_env(repo: &Repo, variables: &[(&str, &str)]) -> ProcessOutput {
    ProcessOutput::capture(repo.build_command(BINARY).arg("gate").envs(variables.iter().copied()))
}

fn resolve_revision(repo: &Repo, revision: &str) -> String {
    ProcessOutput::capture(repo.build_command("git").args(["rev-parse", revision])).stdout.trim().to_owned()
}

#[test]
fn invalid_or_missing_base_is_error() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    for base in ["--base=nowhere", "--base=", "--base=--all", "--base=--output=x", "--base=main:docs"] {
        repo.run_with_arguments("gate", &[base]).assert_exit_code(2).assert_stderr_contains("is not a commit");
    }
    repo.run("gate").assert_exit_code(2).assert_stderr_contains("--base main");
    repo.git(&["switch", "--quiet", "--orphan", "apart"])
        .run("gate --base main")
        .assert_exit_code(2)
        .assert_stderr_contains("no commit yet");
    repo.commit().run("gate --base main").assert_exit_code(2).assert_stderr_contains("shares no history");
    Repo::with_complete_item()
        .run("gate --base main")
        .assert_exit_code(2)
        .assert_stderr_contains("not a git repository");
}

#[test]
fn shallow_clone_is_error_with_fetch_hint() {
    let repo = clone_failing_repo(&["--depth", "1"]);
    for command_line in ["gate --base origin/main", "gate --base HEAD~1", "gate"] {
        repo.run(command_line).assert_exit_code(2).assert_stderr_contains("fetch-depth: 0");
    }
    clone_failing_repo(&["--depth", "1", "--no-single-branch"])
        .run("gate --base origin/main")
        .assert_exit_code(2)
        .assert_stderr_contains("--unshallow");
}

#[test]
fn partial_or_sparse_clone_is_error() {
    clone_failing_repo(&["--filter=blob:none"])
        .run("gate --base origin/main")
        .assert_exit_code(2)
        .assert_stderr_contains("the base could not be read");
    clone_failing_repo(&["--sparse"])
        .run("gate --base origin/main")
        .assert_exit_code(2)
        .assert_stderr_contains("sparse checkout");
}

#[test]
fn item_root_in_nested_repository_is_error() {
    let repo = Repo::empty().init_git_and_branch();
    repo.write(DESIGN, "")
        .git(&["init", "--quiet", "docs/specs"])
        .run("gate --base main")
        .assert_exit_code(2)
        .assert_stderr_contains("another git repository");
}

#[test]
fn base_defaults_to_remote_default_branch() {
    let repo = clone_failing_repo(&[]);
    repo.git(&["remote", "set-head", "origin", "main"])
        .run("gate")
        .assert_exit_code(1)
        .assert_stdout_contains("against origin/main");
    repo.git(&["remote", "set-head", "origin", "--delete"])
        .git(&["tag", "origin/main"])
        .run("gate")
        .assert_exit_code(1)
        .assert_stdout_contains("against origin/main");
}

#[test]
fn base_is_read_from_github_and_gitlab_environment() {
    let repo = clone_failing_repo(&[]);
    let (main, head) = (resolve_revision(&repo, "origin/main"), resolve_revision(&repo, "HEAD"));
    let variables: [&[(&str, &str)]; 5] = [
        &[("GITHUB_BASE_REF", "main")],
        &[
            ("GITHUB_BASE_REF", ""),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &main),
        ],
        &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &main), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &head)],
        &[("CI_COMMIT_BRANCH", "change"), ("CI_DEFAULT_BRANCH", "main"), ("CI_COMMIT_BEFORE_SHA", &head)],
        &[("CI_COMMIT_BRANCH", "change"), ("CI_DEFAULT_BRANCH", "change"), ("CI_COMMIT_BEFORE_SHA", &main)],
    ];
    for variables in variables {
        run_gate_with_env(&repo, variables).assert_exit_code(1).assert_stdout_contains("BLOCK  design");
    }
    let push_event =
        serde_json::json!({"ref": "refs/heads/change", "before": main, "repository": {"default_branch": "change"}});
    for event in [serde_json::json!({"merge_group": {"base_sha": main}}), push_event] {
        run_gate_with_env(repo.write("../event.json", event.to_string()), &[("GITHUB_EVENT_PATH", "../event.json")])
            .assert_exit_code(1)
            .assert_stdout_contains("BLOCK  design");
    }
    run_gate_with_env(&repo, &[("GITHUB_BASE_REF", "release")])
        .assert_exit_code(2)
        .assert_stderr_contains("origin/release");
}

#[test]
fn malformed_signers_file_at_base_or_head_is_error() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.write(SIGNERS, "nonsense").run_gate("").assert_exit_code(2).assert_stderr_contains("allowed_signers:1");
    repo.git(&["branch", "--force", "main"])
        .remove(SIGNERS)
        .run_gate("")
        .assert_exit_code(2)
        .assert_stderr_contains("at the base, .the-loop/allowed_signers");
}

#[test]
fn checkout_of_base_instead_of_pull_request_head_is_error() {
    let repo = clone_failing_repo(&[]);
    repo.write(
        "../event.json",
        serde_json::json!({"pull_request": {"head": {"sha": resolve_revision(&repo, "HEAD")}}}).to_string(),
    );
    let variables = [
        ("GITHUB_EVENT_NAME", "pull_request_target"),
        ("GITHUB_EVENT_PATH", "../event.json"),
        ("GITHUB_BASE_REF", "main"),
    ];
    run_gate_with_env(&repo, &variables).assert_exit_code(1);
    run_gate_with_env(repo.git(&["switch", "--quiet", "main"]), &variables)
        .assert_exit_code(2)
        .assert_stderr_contains("not what is checked out");
}

#[test]
fn unreadable_push_event_is_error_without_explicit_base() {
    let repo = Repo::with_complete_item().init_git_and_branch();
    let variables = "GITHUB_EVENT_NAME=push GITHUB_EVENT_PATH=missing.json";
    repo.run_shell(&format!("{variables} the-loop gate")).assert_exit_code(2).assert_stderr_contains("missing.json");
    repo.run_shell(&format!("{variables} the-loop gate --base main")).assert_exit_code(0);
}
