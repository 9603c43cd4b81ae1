//! Tests for `owned_files` entries that may be directories, in the overlap check and in `guard`.

use crate::mission::*;
use crate::support::*;

fn create_mission(first_entry: &str, second_entry: &str) -> Repo {
    let repo = Repo::with_planned_packages(&["", ""]);
    repo.replace_text(&package_file_path("WP01"), "src/WP01/**", first_entry);
    repo.replace_text(&package_file_path("WP02"), "src/WP02/**", second_entry);
    repo
}

fn run_guard_in_lane(repo: &Repo, staged_file: &str) -> ProcessOutput {
    let lane_directory = repo.start_package("WP01").display().to_string();
    repo.write(&format!("{lane_directory}/{staged_file}"), "x")
        .git(&["-C", &lane_directory, "add", "."])
        .run_in_directory(&lane_directory, "guard")
}

#[test]
fn name_that_may_be_a_directory_overlaps_a_glob() {
    create_mission("src/profile", "src/**/*.ts")
        .run("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("overlaps src/profile");
    create_mission("src/profile.py", "src/**/*.ts").run("finalize-tasks").assert_exit_code(0);
}

#[test]
fn guard_accepts_a_file_below_a_directory_that_a_glob_matches() {
    let repo = create_mission("packages/*/src", "docs");
    repo.run("finalize-tasks").assert_exit_code(0);
    run_guard_in_lane(&repo, "packages/a/src/index.ts").assert_exit_code(0);
}

#[test]
fn guard_detects_an_overlap_below_a_directory_with_a_file_extension() {
    let repo = create_mission("src/chart.js", "src/**/*.ts");
    repo.run("finalize-tasks").assert_exit_code(0);
    run_guard_in_lane(&repo, "src/chart.js/style.css").assert_exit_code(0);
    run_guard_in_lane(&repo, "src/chart.js/index.ts")
        .assert_exit_code(1)
        .assert_stderr_contains("WP01 and WP02 both own");
}

#[test]
fn implement_warns_of_an_overlap_introduced_after_finalizing() {
    let repo = Repo::with_finalized_mission("lanes", &["", "", "WP01, WP02"]);
    repo.replace_text(&package_file_path("WP03"), "src/WP03/**", "src")
        .run("implement WP01")
        .assert_exit_code(0)
        .assert_output_excludes("overlaps");
    repo.replace_text(&package_file_path("WP02"), "src/WP02/**", "src")
        .run("implement WP02")
        .assert_exit_code(0)
        .assert_stderr_contains("overlaps");
}

#[test]
fn guard_checks_files_staged_outside_a_root_in_a_subdirectory() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.run_shell("mkdir app && git mv kitty-specs app/").assert_exit_code(0);
    repo.commit().run("finalize-tasks --repo app --topology single_branch").assert_exit_code(0);
    repo.run("implement WP01 --repo app").assert_exit_code(0);
    repo.write("app/src/WP01/a.txt", "").git(&["add", "."]).run("guard --repo app").assert_exit_code(0);
    repo.write("lib/b.txt", "")
        .git(&["add", "."])
        .run("guard --repo app")
        .assert_exit_code(1)
        .assert_stderr_contains("does not own lib/b.txt");
}

#[test]
fn guard_does_not_exempt_source_file_with_tasks_prefix() {
    let repo = Repo::with_finalized_mission("single_branch", &[""]);
    repo.start_package("WP01");
    repo.append(&format!("{MISSION_DIRECTORY}/tasks.md"), "More.\n")
        .git(&["add", "."])
        .run("guard")
        .assert_exit_code(0);
    repo.write(&format!("{MISSION_DIRECTORY}/tasks_runner.py"), "").git(&["add", "."]).run("guard").assert_exit_code(1);
}

#[test]
fn guard_fails_in_lane_when_mission_is_absent_from_primary_checkout() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let lane_directory = repo.start_package("WP01").display().to_string();
    repo.git(&["checkout", "-qb", "other"]).git(&["rm", "-rq", MISSION_DIRECTORY]);
    repo.write("kitty-specs/other/spec.md", "FR-001: Tools are listed.\n").commit();
    repo.write(&format!("{lane_directory}/unowned.txt"), "").git(&["-C", &lane_directory, "add", "."]);
    repo.run_in_directory(&lane_directory, "guard")
        .assert_exit_code(2)
        .assert_stderr_contains("not in the primary checkout");
}
