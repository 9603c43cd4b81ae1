use pretty_assertions::assert_eq;

use super::assert_merged;
use crate::mission::build_transition_event;
use crate::support::*;

/// Creates an approved mission with an `origin` remote that contains only the root commit.
fn create_mission_with_remote(topology: &str) -> Repo {
    let repo = Repo::with_approved_packages(topology);
    repo.run_shell("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin $(git rev-list --max-parents=0 main):refs/heads/main").assert_exit_code(0);
    repo
}

#[test]
fn push_failure_keeps_local_merge_and_retry_pushes() {
    let repo = create_mission_with_remote("lanes");
    let run = repo
        .rename("../remote", "../away")
        .run("merge --push --json")
        .assert_exit_code(0)
        .assert_stdout_contains("not pushed");
    assert!(run.json()["pushed"] == false && run.json()["diagnostics"][0].is_string());
    assert_merged(&repo);
    repo.rename("../away", "../remote").run("merge --push").assert_exit_code(0).assert_stdout_contains("and pushed");
    assert_eq!(repo.read_git_output("-C ../remote rev-parse main"), repo.read_git_output("rev-parse main"));
}

#[test]
fn diverged_target_fails_merge_and_focused_branch_contains_only_mission_changes() {
    for topology in crate::mission::TOPOLOGIES {
        let repo = create_mission_with_remote(topology);
        repo.run_shell("git clone -q -b main ../remote ../other && cd ../other && echo x > theirs.txt && git add . && git commit -qm x && git push -q").assert_exit_code(0);
        let old_target_commit =
            repo.write("unrelated.txt", "").commit().git(&["fetch", "-q"]).read_git_output("rev-parse main");
        repo.run("merge")
            .assert_exit_code(1)
            .assert_stderr_contains("main has diverged from origin/main")
            .assert_stderr_contains("merge --focused");
        let branch =
            repo.run("merge --focused --json").assert_exit_code(0).json()["target_branch"].as_str().unwrap().to_owned();
        let changed_files = repo.read_git_output(&format!("diff --name-only origin/main {branch} -- :!kitty-specs"));
        assert_eq!(changed_files, "src/WP01/code.txt\nsrc/WP02/code.txt\nsrc/WP03/code.txt", "{topology}");
        assert_eq!(repo.read_git_output("rev-parse main"), old_target_commit);
    }
}

#[test]
fn branch_tracking_main_is_pushed_under_its_own_name() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.run_shell("git clone -q --bare . ../remote && git remote add origin ../remote && git fetch -q && git switch -qc work origin/main").assert_exit_code(0);
    repo.run("finalize-tasks").assert_exit_code(0);
    repo.implement_and_submit("WP01").review_and_approve("WP01").run("merge --push").assert_exit_code(0);
    assert_eq!(repo.read_git_output("-C ../remote rev-parse main work"), repo.read_git_output("rev-parse main work"));
}

#[test]
fn focused_merge_warns_of_a_package_with_no_commit_range() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.git(&["clone", "-q", "--bare", ".", "../origin.git"]).git(&["remote", "add", "origin", "../origin.git"]);
    repo.git(&["fetch", "-q", "origin"]).git(&["branch", "-q", "--set-upstream-to=origin/main"]);
    repo.write_events(&[build_transition_event("approval", 1, "WP01", "in_review", "approved")])
        .write("src/WP01/a.txt", "work")
        .commit();
    repo.run("merge --focused").assert_exit_code(0).assert_stderr_contains("no commit range for WP01");
}
