//! Tests for `merge`, including regression tests for bugs reported against Spec Kitty's merge command.

mod conflicts;
mod crash_recovery;
mod data_loss;
mod gate_check;
mod history_rewrites;
mod model;
mod rejections;
mod remote;
mod write_failures;

use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

/// Asserts that `main` contains the source files of all three packages and exactly three `done` events.
#[track_caller]
fn assert_merged(repo: &Repo) {
    assert_eq!(repo.read_git_output("ls-tree -r --name-only main src").lines().count(), 3);
    assert_eq!(
        repo.read_git_output(&format!("show main:{MISSION_EVENT_LOG}")).matches("\"to_lane\":\"done\"").count(),
        3
    );
}

fn get_lane_directory(lane_letter: char) -> String {
    format!(".worktrees/{MISSION_SLUG}-lane-{lane_letter}")
}

#[test]
fn each_strategy_merges_code_and_events_and_removes_worktrees() {
    for topology in TOPOLOGIES {
        for (strategy, expected_commit_count, expected_merge_count) in
            [("squash", 1, 0), ("rebase", 4, 0), ("merge", 6, 2)]
        {
            let repo = Repo::with_approved_packages(topology);
            let old_target_commit = repo
                .write(".kittify/config.yaml", format!("merge:\n  strategy: {strategy}\n"))
                .read_git_output("rev-parse main");
            repo.run_and_assert_unchanged("merge --dry-run").assert_exit_code(0);
            repo.run("merge").assert_exit_code(0).assert_output_excludes("warning");
            assert_merged(&repo);
            assert_eq!(repo.read_lanes(), ["done"; 3]);
            assert_eq!(
                [repo.read_git_output("branch"), repo.read_git_output("status --porcelain")],
                ["* main", "?? .kittify/"]
            );
            assert_eq!(repo.read_git_output("worktree list").lines().count(), 1);
            if topology == "lanes" {
                let count_commits = |flag: &str| {
                    repo.read_git_output(&format!("rev-list --count {flag} {old_target_commit}..main"))
                        .parse::<u32>()
                        .unwrap()
                };
                assert_eq!(
                    (count_commits(""), count_commits("--merges")),
                    (expected_commit_count, expected_merge_count),
                    "{strategy}"
                );
            }
            repo.run_and_assert_unchanged("merge").assert_exit_code(0).assert_stdout_contains("already merged");
        }
    }
}

#[test]
fn merge_fails_with_unapproved_packages_modified_files_or_unreviewed_commits() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write("README.md", "Edited.\n")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("README.md (modified)")
        .assert_output_excludes("sparse");
    repo.write(&format!("{MISSION_DIRECTORY}/mission-events.jsonl"), "{}\n")
        .commit()
        .append(&format!("{MISSION_DIRECTORY}/mission-events.jsonl"), "{}\n");
    repo.run("merge").assert_exit_code(1).assert_stderr_contains("mission-events.jsonl");
    repo.commit()
        .commit_in_workspace(&repo.root.join(get_lane_directory('b')), "late.txt", "")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("the last that was reviewed");
    repo.force_transition("WP02", "for_review")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("WP02 is for_review");
    repo.review_and_approve("WP02").run("merge").assert_exit_code(0);
}

#[test]
fn merge_commit_after_review_is_accepted_only_for_conflict_resolution() {
    for (edited_file, exit_code) in [("src/WP02/code.txt", 0), ("README.md", 1), ("new.txt", 1)] {
        let repo = Repo::with_approved_packages("lanes");
        let lane_directory = get_lane_directory('b');
        repo.write("src/WP02/code.txt", "theirs\n").commit();
        repo.git(&["-C", &lane_directory, "merge", "--no-commit", "--strategy-option=ours", "main"]);
        repo.write(&format!("{lane_directory}/{edited_file}"), "both\n").git(&["-C", &lane_directory, "add", "."]);
        let run =
            repo.git(&["-C", &lane_directory, "commit", "-qm", "Catch up"]).run("merge").assert_exit_code(exit_code);
        assert_eq!(run.stderr.contains("the last that was reviewed"), exit_code == 1);
    }
}

#[test]
fn untracked_directories_and_renamed_files_do_not_block_merge() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01").display().to_string();
    repo.git(&["-C", &workspace, "mv", "README.md", "read me.md"]).git(&["-C", &workspace, "commit", "-qm", "rename"]);
    repo.submit_for_review("WP01")
        .review_and_approve("WP01")
        .write(".claude/settings.json", "{}")
        .write(".agents/notes", "")
        .run("merge")
        .assert_exit_code(0);
    assert!(repo.has_path("read me.md") && !repo.has_path("README.md"));
}

#[test]
fn tracked_file_modified_after_target_update_fails_merge_until_resumed() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write_script(".git/hooks/post-merge", "[ -d .git ] && echo more >> README.md; exit 0");
    repo.run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("the merge has updated")
        .assert_stderr_contains("README.md (modified)")
        .assert_output_excludes("sparse");
    repo.git(&["checkout", "README.md"]).run("merge --resume").assert_exit_code(0);
    assert_merged(&repo);
}

#[test]
fn status_after_merge_preserves_all_events() {
    let repo = Repo::with_approved_packages("coord");
    let event_log = repo.read(&format!(".worktrees/{MISSION_SLUG}-coord/{MISSION_EVENT_LOG}"));
    repo.run("merge").assert_exit_code(0);
    repo.run_and_assert_unchanged("status").assert_stdout_contains("3 done");
    assert!(repo.read(MISSION_EVENT_LOG).starts_with(&event_log));
}

#[test]
fn tracked_files_under_worktrees_directory_do_not_block_merge() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write(".worktrees/old/a.txt", "").git(&["add", "-f", ".worktrees/old"]).commit().remove(".worktrees/old");
    repo.run("merge").assert_exit_code(0);
    assert_merged(&repo);
}

#[test]
fn merge_with_missing_lane_includes_reviewed_commits_or_fails() {
    let repo = Repo::with_approved_packages("lanes");
    repo.git(&["worktree", "remove", &get_lane_directory('a')])
        .git(&["branch", "-D", "kitty/mission-mission-fines-lane-a"])
        .run("merge")
        .assert_exit_code(0);
    assert_merged(&repo);
    let repo = Repo::with_planned_packages(&[""]);
    repo.run("finalize-tasks").assert_exit_code(0);
    repo.force_transition("WP01", "approved")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("the work of WP01 cannot be found");
}

#[test]
fn cleanup_keeps_dirty_and_unmerged_worktrees() {
    let repo = Repo::with_finalized_mission("coord", &["", "", "WP01"]);
    repo.implement_and_submit("WP01")
        .review_and_approve("WP01")
        .implement_and_submit("WP02")
        .review_and_approve("WP02")
        .implement_and_submit("WP03")
        .force_transition("WP03", "canceled");
    repo.write(&format!("{}/draft.txt", get_lane_directory('b')), "mine")
        .write(&format!(".worktrees/{MISSION_SLUG}-coord/draft.txt"), "mine");
    repo.run("merge")
        .assert_exit_code(0)
        .assert_stderr_contains("lane-a was kept")
        .assert_stderr_contains("lane-b was kept");
    assert!(
        repo.has_path(&format!("{}/draft.txt", get_lane_directory('b')))
            && repo.has_path("src/WP01")
            && !repo.has_path("src/WP03")
    );
    assert_eq!(repo.read_lanes(), ["done", "done", "canceled"]);
}

#[test]
fn merge_updates_target_that_is_not_checked_out_and_leaves_checkout_unchanged() {
    let repo = Repo::with_approved_packages("lanes");
    repo.git(&["switch", "-qc", "elsewhere"]).run("merge").assert_exit_code(0);
    assert_merged(&repo);
    assert!(!repo.has_path("src"));
    repo.run("merge").assert_exit_code(0).assert_stdout_contains("already merged");
}

#[test]
fn concurrent_target_commit_fails_merge_and_is_preserved_on_resume() {
    let repo = Repo::with_approved_packages("lanes");
    let one_shot_hook = format!(
        "unset GIT_DIR GIT_INDEX_FILE; cd {} && rm .git/hooks/post-merge && echo x > new.txt && git add new.txt && git commit -qm new",
        repo.root.display()
    );
    repo.write_script(".git/hooks/post-merge", &one_shot_hook)
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("main moved during the merge");
    assert!(!repo.has_path("src"));
    repo.run("merge --resume").assert_exit_code(0);
    assert_merged(&repo);
    assert!(repo.has_path("new.txt"));
}

#[test]
fn partially_failed_fast_forward_is_rolled_back() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write(".git/refs/heads/main.lock", "").run("merge").assert_exit_code(1).assert_stderr_contains("untouched");
    assert_eq!(
        (repo.read_git_output("status --porcelain"), repo.read_lanes()),
        (String::new(), vec!["approved".to_owned(); 3])
    );
    repo.remove(".git/refs/heads/main.lock").run("merge --resume").assert_exit_code(0);
    assert_merged(&repo);
}

#[test]
fn rebase_strategy_preserves_edit_in_merge_commit() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01");
    repo.commit_in_workspace(&workspace, "a.txt", "one\n").git(&[
        "-C",
        &get_lane_directory('a'),
        "merge",
        "-q",
        "--no-commit",
        "main",
    ]);
    repo.commit_in_workspace(&workspace, "a.txt", "two\n")
        .submit_for_review("WP01")
        .review_and_approve("WP01")
        .run("merge --strategy rebase")
        .assert_exit_code(0);
    assert_eq!(repo.read("a.txt"), "two\n");
}

#[test]
fn merge_does_not_restore_files_or_commits_removed_from_target() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.implement_and_submit("WP01").review_and_approve("WP01").run("merge --keep").assert_exit_code(0);
    repo.remove("src")
        .write(&package_file_path("WP02"), "---\ndependencies: [WP01]\nsubtasks: [TWP02]\n---\n")
        .commit()
        .run("finalize-tasks")
        .assert_exit_code(0);
    repo.implement_and_submit("WP02").review_and_approve("WP02").run("merge").assert_exit_code(0);
    assert!(repo.has_path("src/WP02") && !repo.has_path("src/WP01"));

    let repo = Repo::with_planned_packages(&[""]);
    let secret_commit = repo.write("secret.env", "key").commit().read_git_output("rev-parse HEAD");
    repo.run("finalize-tasks").assert_exit_code(0);
    repo.implement_and_submit("WP01").review_and_approve("WP01").git(&[
        "rebase",
        "-q",
        "--onto",
        &format!("{secret_commit}^"),
        &secret_commit,
    ]);
    repo.run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("would bring back")
        .assert_stderr_contains(secret_commit.get(..7).unwrap());
}

#[test]
fn merge_fails_during_target_rebase_or_when_target_lacks_plan_commits() {
    let repo = Repo::with_approved_packages("lanes");
    repo.git(&["switch", "-qc", "side"])
        .append(&format!("{MISSION_DIRECTORY}/plan.md"), "More.\n")
        .commit()
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("would be merged without them");
    repo.git(&["switch", "-q", "main"])
        .run_shell("GIT_SEQUENCE_EDITOR='echo break >>' git rebase -qi HEAD~1")
        .assert_exit_code(0);
    repo.run("merge").assert_exit_code(1).assert_stderr_contains("a rebase of main");
}
