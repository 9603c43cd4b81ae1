use pretty_assertions::assert_eq;

use super::assert_merged;
use crate::mission::*;
use crate::support::*;

/// Runs a merge with `strategy` that stops at an add/add conflict between the target and `lane-b`. Returns the
/// repository and the path of the merge workspace.
fn start_conflicting_merge(strategy: &str) -> (Repo, String) {
    let repo = Repo::with_approved_packages("lanes");
    let old_target_commit = repo.write("src/WP02/code.txt", "theirs\n").commit().read_git_output("rev-parse main");
    repo.run_and_assert_unchanged(&format!("merge --dry-run --strategy {strategy}"))
        .assert_exit_code(1)
        .assert_stdout_contains("lane-b: conflict in src/WP02/code.txt");
    let stderr = repo
        .run(&format!("merge --strategy {strategy}"))
        .assert_exit_code(1)
        .assert_stderr_contains("src/WP02/code.txt")
        .assert_stderr_contains("merge --resume")
        .stderr;
    assert_eq!(
        [repo.read_git_output("rev-parse main"), repo.read_git_output("status --porcelain")],
        [old_target_commit, String::new()]
    );
    (repo, stderr.split(' ').find(|word| word.ends_with("/workspace")).unwrap().to_owned())
}

#[test]
fn conflict_resolution_in_workspace_is_preserved_when_target_advances() {
    for strategy in ["squash", "merge", "rebase"] {
        let (repo, workspace) = start_conflicting_merge(strategy);
        repo.run("merge").assert_exit_code(1).assert_stderr_contains("under way");
        repo.run("merge --resume").assert_exit_code(1).assert_stderr_contains("src/WP02/code.txt");
        repo.git(&["-C", &workspace, "add", "."])
            .run("merge --resume")
            .assert_exit_code(1)
            .assert_stderr_contains("src/WP02/code.txt");
        repo.write(&format!("{workspace}/src/WP02/code.txt"), "both\n")
            .write("later.txt", "")
            .commit()
            .run("merge --resume")
            .assert_exit_code(0);
        assert_merged(&repo);
        assert!(repo.read("src/WP02/code.txt") == "both\n" && repo.has_path("later.txt"));
    }
}

#[test]
fn retried_merge_includes_conflicting_lane() {
    let (repo, workspace) = start_conflicting_merge("merge");
    repo.git(&["-C", &workspace, "merge", "--abort"])
        .run("merge --resume")
        .assert_exit_code(1)
        .assert_stderr_contains("src/WP02/code.txt");
    repo.run("merge --abort").assert_exit_code(0).assert_stdout_contains("untouched");
    repo.remove("src").commit().run("merge").assert_exit_code(0);
    assert_merged(&repo);
}

#[test]
fn abort_does_not_affect_git_merge_started_by_user() {
    let (repo, _) = start_conflicting_merge("squash");
    repo.git(&["switch", "-qc", "side"]).write("README.md", "side\n").commit().git(&["switch", "-q", "main"]);
    repo.write("README.md", "main\n").commit().run_shell("git merge side").assert_exit_code(1);
    repo.write("README.md", "resolved by hand\n");
    for expected_message in ["aborted", "no merge is in progress"] {
        repo.run("merge --abort").assert_exit_code(0).assert_stdout_contains(expected_message);
        assert!(repo.has_path(".git/MERGE_HEAD") && repo.read("README.md") == "resolved by hand\n");
    }
}

#[test]
fn event_logs_merge_as_union() {
    let repo = Repo::with_approved_packages("coord");
    repo.write(MISSION_EVENT_LOG, "{\"event_type\": \"MissionCreated\", \"event_id\": \"X\"}\n")
        .commit()
        .run_and_assert_unchanged("merge --dry-run")
        .assert_exit_code(0);
    repo.run("merge").assert_exit_code(0);
    assert_merged(&repo);
    assert_eq!(repo.read_events()[0]["event_id"], "X");
}

#[test]
fn failed_resume_preserves_conflict_resolution() {
    let (repo, workspace) = start_conflicting_merge("squash");
    repo.write(&format!("{workspace}/src/WP02/code.txt"), "both\n").git(&["-C", &workspace, "add", "."]);
    repo.write(&format!("{workspace}/new.txt"), "mine")
        .run("merge --resume")
        .assert_exit_code(1)
        .assert_stderr_contains("new.txt");
    repo.git(&["commit", "-q", "--amend", "-m", "reworded"])
        .run("merge --resume")
        .assert_exit_code(1)
        .assert_stderr_contains("was rewritten");
    assert_eq!(repo.read(&format!("{workspace}/src/WP02/code.txt")), "both\n");
}

#[test]
fn conflicting_plan_edit_on_coordination_branch_fails_merge() {
    let (repo, plan_path) = (Repo::with_approved_packages("coord"), format!("{MISSION_DIRECTORY}/plan.md"));
    repo.commit_in_workspace(&repo.root.join(format!(".worktrees/{MISSION_SLUG}-coord")), &plan_path, "Theirs.\n")
        .write(&plan_path, "Ours.\n")
        .commit();
    repo.run("merge").assert_exit_code(1).assert_stderr_contains("plan.md");
}
