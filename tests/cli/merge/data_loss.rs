//! Tests that `merge` marks a package `done` only if its changes are merged, and deletes only regenerable files.

use pretty_assertions::assert_eq;

use super::{assert_merged, get_lane_directory};
use crate::mission::*;
use crate::support::*;

fn get_reviewed_commit(repo: &Repo, id: &str) -> String {
    let events = repo.read_events();
    let approval = events.iter().rfind(|event| event["wp_id"] == id && event["to_lane"] == "approved").unwrap();
    approval["policy_metadata"]["work"]["head"].as_str().unwrap().chars().take(7).collect()
}

#[test]
fn reset_lane_fails_merge_until_reviewed_commit_is_restored() {
    for strategy in ["squash", "merge", "rebase"] {
        let repo = Repo::with_approved_packages("lanes");
        let commit = get_reviewed_commit(&repo, "WP02");
        repo.git(&["-C", &get_lane_directory('b'), "reset", "-q", "--hard", "main"]);
        repo.run("merge --dry-run").assert_exit_code(1).assert_stderr_contains(&commit);
        let failed_run = repo
            .run(&format!("merge --strategy {strategy}"))
            .assert_exit_code(1)
            .assert_stderr_contains("WP02 cannot be marked done")
            .assert_stderr_contains(&commit);
        repo.run_suggested_command(&failed_run, "git -C")
            .run(&format!("merge --strategy {strategy}"))
            .assert_exit_code(0);
        assert_merged(&repo);
    }
}

#[test]
fn merge_accepts_rebase_or_squash_of_shared_lane_and_rejects_reset_or_revert() {
    let cases = [
        ("git rebase -q main", 0),
        ("git reset -q --soft HEAD^ && git commit -qm again", 0),
        ("git reset -q --hard main", 1),
        ("git revert --no-edit HEAD", 1),
    ];
    for (rewrite_command, exit_code) in cases {
        let repo = Repo::with_finalized_mission("lanes", &["", "WP01"]);
        let workspace = repo.implement_and_submit("WP01").review_and_approve("WP01").start_package("WP02");
        repo.run_shell(&format!("cd {} && {rewrite_command}", get_lane_directory('a'))).assert_exit_code(0);
        let merge = repo
            .commit_in_workspace(&workspace, "src/WP02/code.txt", "two")
            .submit_for_review("WP02")
            .review_and_approve("WP02")
            .run("merge");
        assert_eq!(merge.exit_code, exit_code, "{rewrite_command}: {merge:?}");
        assert_eq!(
            (repo.has_path("src/WP01"), merge.stderr.contains(&get_reviewed_commit(&repo, "WP01"))),
            (exit_code == 0, exit_code == 1)
        );
        if rewrite_command.contains("--hard") {
            repo.run_suggested_command(&merge, "git -C").run("merge").assert_exit_code(0);
            assert!(repo.has_path("src/WP01") && repo.has_path("src/WP02"));
        }
    }
}

#[test]
fn later_package_may_remove_or_rename_owned_files() {
    for edit_command in ["git rm -q src/WP01/code.txt", "git mv src/WP01/code.txt src/WP01/moved.txt"] {
        let repo = Repo::with_planned_packages(&["", "WP01"]);
        repo.replace_text(&package_file_path("WP02"), "src/WP02/**", "src/**")
            .commit()
            .run("finalize-tasks")
            .assert_exit_code(0);
        repo.implement_and_submit("WP01").review_and_approve("WP01").start_package("WP02");
        repo.run_shell(&format!("cd {} && {edit_command} && git commit -qm tidy", get_lane_directory('a')))
            .assert_exit_code(0);
        repo.implement_and_submit("WP02")
            .review_and_approve("WP02")
            .run("merge")
            .assert_exit_code(0)
            .assert_output_excludes("warning");
    }
}

#[test]
fn dropped_or_reverted_commit_fails_single_branch_merge() {
    let repo = Repo::with_approved_packages("single_branch");
    repo.run_shell("c=$(git log -1 --format=%H -- src/WP02) && git rebase -q --onto $c^ $c").assert_exit_code(0);
    let failed_run = repo
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("src/WP02/code.txt")
        .assert_output_excludes("WP01");
    repo.run_suggested_command(&failed_run, "git -C").run("merge").assert_exit_code(0);
    assert_merged(&repo);

    let repo = Repo::with_approved_packages("single_branch");
    repo.run_shell("git revert --no-edit $(git log -1 --format=%H -- src/WP02)").assert_exit_code(0);
    let failed_run = repo.run("merge").assert_exit_code(1).assert_stderr_contains("a later commit undid it");
    repo.run_suggested_command(&failed_run, "the-loop move-task")
        .submit_for_review("WP02")
        .review_and_approve("WP02")
        .run("merge")
        .assert_exit_code(0);
}

#[test]
fn reverted_hunk_fails_merge_and_later_edit_does_not() {
    let build_content = |first_line: &str, last_line: &str| format!("{first_line}\n1\n2\n3\n4\n5\n{last_line}\n");
    for (later_content, exit_code) in
        [(build_content("A", "z"), 1), (build_content("A", "Z") + "more\n", 0), (build_content("A", "Zed"), 0)]
    {
        let repo = Repo::with_finalized_mission("single_branch", &[""]);
        repo.write("src/WP01/code.txt", build_content("a", "z")).commit();
        repo.commit_in_workspace(&repo.start_package("WP01"), "src/WP01/code.txt", &build_content("A", "Z"))
            .submit_for_review("WP01")
            .review_and_approve("WP01");
        repo.write("src/WP01/code.txt", later_content).commit().run("merge").assert_exit_code(exit_code);
    }
}

#[test]
fn resolution_that_discards_all_package_changes_fails_merge() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write("src/WP02/code.txt", "the target's\n").commit().run("merge").assert_exit_code(1);
    repo.run_shell("cd .kittify/runtime/merge/*/workspace && git checkout -q --ours src/WP02 && git add src")
        .assert_exit_code(0);
    repo.run("merge --resume")
        .assert_exit_code(1)
        .assert_stderr_contains("each conflict was resolved in favor of main")
        .assert_stderr_contains("your conflict resolution is kept");
    assert_eq!(repo.read_lanes(), ["approved"; 3]);
}

#[test]
fn done_events_without_merged_code_do_not_skip_merge() {
    let repo = Repo::with_approved_packages("lanes");
    let old_target_commit = repo.read_git_output("rev-parse main");
    repo.run("merge --keep").assert_exit_code(0);
    let log_with_done_events = repo.read(MISSION_EVENT_LOG);
    repo.git(&["reset", "-q", "--hard", &old_target_commit]).write(MISSION_EVENT_LOG, log_with_done_events).commit();
    repo.run("merge --resume").assert_exit_code(0).assert_output_excludes("already merged");
    assert_merged(&repo);
}

#[test]
fn cleanup_backs_up_ignored_files_and_deletes_only_regenerable_files() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write(".git/info/exclude", ".env\n*.db\nnode_modules\ncache\nfake-cache\n");
    let cache_directory_tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
    let files =
        [".env", "data/app.db", "web/node_modules/a.js", "cache/a.o", "fake-cache/notes", "fake-cache/CACHEDIR.TAG"];
    for file in files {
        repo.write(&format!("{}/{file}", get_lane_directory('a')), "mine");
    }
    repo.write(&format!("{}/cache/CACHEDIR.TAG", get_lane_directory('a')), cache_directory_tag);
    repo.git(&["-C", &get_lane_directory('a'), "update-index", "--assume-unchanged", "README.md"]);
    repo.write(&format!("{}/README.md", get_lane_directory('a')), "mine");
    let backup_directory = format!(".kittify/set-aside/{MISSION_SLUG}-lane-a");
    repo.run("merge").assert_exit_code(0).assert_stderr_contains(&backup_directory);
    let backup_files =
        repo.run_shell(&format!("cd {backup_directory} && find . -type f | LC_ALL=C sort | xargs")).stdout;
    assert_eq!(backup_files.trim(), "./.env ./README.md ./data/app.db ./fake-cache/CACHEDIR.TAG ./fake-cache/notes");
    assert_eq!(
        (repo.has_path(&get_lane_directory('a')), repo.read_git_output("status --porcelain")),
        (false, String::new())
    );
}

#[test]
fn ignored_file_in_target_checkout_is_not_overwritten() {
    let repo = Repo::with_approved_packages("lanes");
    repo.write(".git/info/exclude", "src\n").write("src/WP01/code.txt", "");
    repo.run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("would overwrite untracked files")
        .assert_stderr_contains("src/WP01/code.txt");
    repo.rename("src/WP01/code.txt", "../mine.txt").run("merge --resume").assert_exit_code(0);
    assert_merged(&repo);
}

#[test]
fn submodule_updated_by_merge_is_not_reverted_by_next_merge() {
    let repo = Repo::with_planned_packages(&[""]);
    let git = "git -c protocol.file.allow=always";
    let setup_command = "git init -q ../lib && git -C ../lib commit -q --allow-empty -m 1";
    repo.run_shell(&format!("{setup_command} && {git} submodule add -q ../lib lib && git commit -qm lib"))
        .assert_exit_code(0);
    let submodule_commit = repo
        .git(&["-C", "../lib", "commit", "-q", "--allow-empty", "-m", "2"])
        .read_git_output("-C ../lib rev-parse HEAD");
    repo.run("finalize-tasks").assert_exit_code(0);
    repo.start_package("WP01");
    repo.run_shell(&format!(
        "cd {} && git update-index --cacheinfo 160000,{submodule_commit},lib && git commit -qm bump",
        get_lane_directory('a')
    ))
    .assert_exit_code(0);
    repo.submit_for_review("WP01")
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0)
        .assert_stderr_contains("git submodule update -- lib");

    repo.write(&package_file_path("WP02"), "---\nsubtasks: [TWP02]\n---\n\nMore.\n")
        .run("finalize-tasks")
        .assert_exit_code(0);
    repo.implement_and_submit("WP02").review_and_approve("WP02").run("merge").assert_exit_code(0);
    assert_eq!(repo.read_git_output("rev-parse main:lib"), submodule_commit);
}

#[test]
fn suggested_command_preserves_uncommitted_approval_event() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.implement_and_submit("WP01")
        .write_script(".git/hooks/pre-commit", "exit 1")
        .review_and_approve("WP01")
        .write("README.md", "Mine.\n");
    repo.run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("could not be committed")
        .assert_output_excludes("stash");
    let failed_run = repo
        .remove(".git/hooks/pre-commit")
        .run("merge")
        .assert_exit_code(1)
        .assert_stderr_contains("README.md (modified)");
    repo.run_suggested_command(&failed_run, "git -C").run("merge").assert_exit_code(0);
    assert_eq!(
        (repo.read_lanes(), repo.git(&["stash", "pop"]).read("README.md")),
        (vec!["done".into()], "Mine.\n".into())
    );
}

#[test]
fn failing_post_checkout_hook_does_not_block_claim_or_merge() {
    let repo = Repo::with_finalized_mission("coord", &[""]);
    repo.write_script(".git/hooks/post-checkout", "exit 1")
        .implement_and_submit("WP01")
        .review_and_approve("WP01")
        .run("merge")
        .assert_exit_code(0);
    assert!(repo.has_path("src/WP01"));
}

#[test]
fn spec_kitty_state_files_do_not_block_merge_or_conflict() {
    let auxiliary_logs = [format!("{MISSION_DIRECTORY}/mission-events.jsonl"), "kitty-ops/lifecycle.jsonl".to_owned()];
    let snapshot_path = format!("{MISSION_DIRECTORY}/status.json");
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.write(&snapshot_path, "{}\n").commit();
    let workspace = repo.start_package("WP01");
    for log_path in &auxiliary_logs {
        repo.commit_in_workspace(&workspace, log_path, "{\"in\": \"lane\"}\n")
            .write(log_path, "{\"in\": \"main\"}\n")
            .commit();
    }
    repo.commit_in_workspace(&workspace, &snapshot_path, "{\"in\": \"lane\"}\n")
        .implement_and_submit("WP01")
        .review_and_approve("WP01");
    repo.write(&snapshot_path, "{\"rewritten\": true}\n").run("merge --dry-run").assert_exit_code(0);
    repo.run("merge").assert_exit_code(0);
    for log_path in &auxiliary_logs {
        assert_eq!(repo.read(log_path), "{\"in\": \"main\"}\n{\"in\": \"lane\"}\n");
    }
    assert!(repo.has_path("src/WP01"));
}
