//! Tests for which history rewrites before or after a review `merge` accepts.

use super::{assert_merged, get_lane_directory};
use crate::mission::*;
use crate::support::*;

const SOURCE_FILE: &str = "src/WP01/code.txt";

#[test]
fn review_fails_when_submitted_commit_was_dropped_or_reverted() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.implement_and_submit("WP01").git(&["-C", &get_lane_directory('a'), "reset", "-q", "--hard", "HEAD^"]);
    repo.run_and_assert_unchanged("review WP01")
        .assert_exit_code(1)
        .assert_stderr_contains("has lost that work: src/WP01/code.txt");
    repo.git(&["-C", &get_lane_directory('a'), "reset", "-q", "--hard", "ORIG_HEAD"]);
    repo.git(&["-C", &get_lane_directory('a'), "commit", "-q", "--amend", "-m", "reworded"])
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0);

    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.implement_and_submit("WP01")
        .run_shell("git revert --no-edit $(git log -1 --format=%H -- src)")
        .assert_exit_code(0);
    let failed_run = repo.run("review WP01").assert_exit_code(1);
    repo.run_suggested_command(&failed_run, "the-loop move-task")
        .implement_and_submit("WP01")
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0);
}

#[test]
fn merge_accepts_reworded_or_rebased_lane_and_rejects_amended_content() {
    for (rewrite_command, exit_code) in [
        ("git commit -q --amend -m reworded", 0),
        ("git rebase -q main", 0),
        ("echo more >> src/WP02/code.txt && git commit -qa --amend --no-edit", 1),
    ] {
        let repo = Repo::with_approved_packages("lanes");
        repo.write("README.md", "Newer.\n")
            .commit()
            .run_shell(&format!("cd {} && {rewrite_command}", get_lane_directory('b')))
            .assert_exit_code(0);
        if repo.run("merge").assert_exit_code(exit_code).exit_code == 0 {
            assert_merged(&repo);
        }
    }
}

#[test]
fn revert_fails_merge_even_when_adjacent_line_is_edited() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.write(SOURCE_FILE, "old\nnext\n").commit();
    repo.commit_in_workspace(&repo.start_package("WP01"), SOURCE_FILE, "new\nnext\n")
        .submit_for_review("WP01")
        .review_and_approve("WP01");
    repo.write(SOURCE_FILE, "old\nnext, edited\n")
        .commit()
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("a later commit undid it");
}

#[test]
fn merge_warns_when_later_package_overwrites_unowned_file() {
    let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
    let workspace = repo.implement_and_submit("WP01").review_and_approve("WP01").start_package("WP02");
    repo.commit_in_workspace(&workspace, SOURCE_FILE, "other\n")
        .implement_and_submit("WP02")
        .review_and_approve("WP02");
    repo.run("merge").assert_exit_code(0).assert_stderr_contains("no line that WP01 added");
}

#[test]
fn single_branch_merge_accepts_squash_of_dependent_packages() {
    let repo = Repo::with_planned_packages(&["", "WP01"]);
    repo.replace_text(&package_file_path("WP02"), "src/WP02/**", "src/**").commit();
    repo.run("finalize-tasks --topology single_branch").assert_exit_code(0);
    let base_commit = repo.read_git_output("rev-parse HEAD");
    repo.commit_in_workspace(&repo.start_package("WP01"), SOURCE_FILE, "one\n")
        .submit_for_review("WP01")
        .review_and_approve("WP01");
    repo.commit_in_workspace(&repo.start_package("WP02"), SOURCE_FILE, "one\ntwo\n")
        .submit_for_review("WP02")
        .review_and_approve("WP02");
    repo.git(&["reset", "-q", "--soft", &base_commit])
        .commit()
        .run("merge")
        .assert_exit_code(0)
        .assert_output_excludes("warning");
}

#[test]
fn deleting_unowned_file_in_shared_checkout_does_not_block_merge() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.start_package("WP01");
    repo.write("notes.txt", "mine\n").commit().implement_and_submit("WP01").review_and_approve("WP01");
    repo.remove("notes.txt")
        .commit()
        .run("merge")
        .assert_exit_code(0)
        .assert_stderr_contains("outside its owned_files");
}

#[test]
fn merge_warns_of_package_with_empty_diff() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.start_package("WP01");
    repo.submit_for_review("WP01")
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0)
        .assert_stderr_contains("WP01 was reviewed with no change");
}

#[test]
fn lane_based_on_amended_dependency_merges_after_suggested_commands() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", "WP01, WP02"]);
    ["WP01", "WP02", "WP03"].iter().for_each(|id| _ = repo.implement_and_submit(id).review_and_approve(id));
    repo.run("move-task WP02 --to in_progress --note again").assert_exit_code(0);
    let amend_command = "echo new > src/WP02/code.txt && git commit -qa --amend --no-edit";
    repo.run_shell(&format!("cd {} && {amend_command}", get_lane_directory('b'))).assert_exit_code(0);
    let failed_run = repo
        .submit_for_review("WP02")
        .review_and_approve("WP02")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("that WP02 no longer has");
    repo.run_suggested_command(&failed_run, "git -C")
        .run_suggested_command(&failed_run, "the-loop move-task")
        .submit_for_review("WP03")
        .review_and_approve("WP03");
    repo.run("merge").assert_exit_code(0);
    assert_eq!(repo.read("src/WP02/code.txt"), "new\n");
    assert_merged(&repo);
}
