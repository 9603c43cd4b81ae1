use pretty_assertions::assert_eq;
use serde_json::json;

use crate::mission::*;
use crate::support::*;

#[test]
fn dependency_chain_shares_a_lane_and_finalize_is_idempotent() {
    let repo = Repo::with_planned_packages(&["", "", "WP01", "WP02, WP03"]);
    repo.write(&format!("{MISSION_DIRECTORY}/meta.json"), r#"{"theirs": [1], "target_branch": "main"}"#);
    repo.run_and_assert_unchanged("finalize-tasks --dry-run").assert_exit_code(0);
    let lanes = repo.run("agent mission finalize-tasks --json").assert_exit_code(0).json()["lanes"].clone();
    let package_ids_by_lane: Vec<_> = lanes.as_array().unwrap().iter().map(|lane| &lane["wp_ids"]).collect();
    assert_eq!(json!(package_ids_by_lane), json!([["WP01", "WP03"], ["WP02"], ["WP04"]]));
    assert_eq!(lanes[2]["depends_on_lanes"], json!(["lane-a", "lane-b"]));
    assert!(repo.read(&format!("{MISSION_DIRECTORY}/meta.json")).contains("theirs"));
    assert_eq!((repo.read_events().len(), repo.read_git_output("status --porcelain")), (4, String::new()));
    repo.run_and_assert_unchanged("finalize-tasks").assert_exit_code(0).assert_output_excludes("warning");
}

#[test]
fn adding_a_package_preserves_existing_lane_assignments() {
    let repo = Repo::with_finalized_mission("lanes", &["", ""]);
    repo.start_package("WP02");
    repo.write(&package_file_path("WP00"), "Unlisted.\n")
        .write(&package_file_path("WP07"), "Unlisted.\n")
        .start_package("WP07");
    repo.run("finalize-tasks")
        .assert_exit_code(0)
        .assert_stdout_contains("lane-b: WP02")
        .assert_stdout_contains("lane-c: WP00")
        .assert_stdout_contains("lane-wp07: WP07");
    repo.run_and_assert_unchanged("finalize-tasks --topology coord").assert_exit_code(1);
}

#[test]
fn invalid_plan_reports_error_and_modifies_no_file() {
    Repo::with_planned_packages(&["WP03", "WP01", "WP02", "WP01"])
        .run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("WP01 -> WP03 -> WP02 -> WP01");
    Repo::with_planned_packages(&["WP01"])
        .run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("WP01 -> WP01");
    Repo::with_planned_packages(&["WP08"])
        .run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("WP01-part.md:4");
    Repo::with_planned_packages(&[])
        .run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(1)
        .assert_stderr_contains("no work packages");
    Repo::with_planned_packages(&[""])
        .run_and_assert_unchanged("implement WP01")
        .assert_exit_code(1)
        .assert_stderr_contains("not finalized");
    let repo = Repo::with_planned_packages(&["", ""]);
    repo.replace_text(&package_file_path("WP02"), "id: WP02", "id: WP01")
        .run_and_assert_unchanged("finalize-tasks")
        .assert_exit_code(2)
        .assert_stderr_contains("also defined");
}

#[test]
fn ownership_overlap_fails_only_for_concurrent_packages() {
    for (owned_pattern, dependencies, exit_code) in [
        ("src/**", "", 1),
        ("src/WP01/a.rs", "", 1),
        ("**/*.rs", "", 1),
        ("src", "", 1),
        ("src/*.rs", "", 0),
        ("src/WP011/**", "", 0),
        ("src/**", "WP01", 0),
    ] {
        let repo = Repo::with_planned_packages(&["", dependencies]);
        repo.replace_text(&package_file_path("WP02"), "src/WP02/**", owned_pattern)
            .run("finalize-tasks")
            .assert_exit_code(exit_code);
    }
}

#[test]
fn task_list_dependencies_apply_and_package_without_file_is_blocked() {
    let repo = Repo::with_planned_packages(&["", "", ""]);
    let task_list = "## WP01\n\n**Dependencies**: None (beside WP03)\n\n## Work Package WP02: Bills\n\n**Goal**: x\n**Dependencies**: WP01 (not WP03)\n";
    repo.write(&format!("{MISSION_DIRECTORY}/tasks.md"), task_list)
        .run("finalize-tasks")
        .assert_exit_code(0)
        .assert_stdout_contains("lane-a: WP01, WP02\n");
    repo.remove(&package_file_path("WP01"))
        .force_transition("WP03", "canceled")
        .run("next")
        .assert_stdout_contains("WP01 has no file");
}

#[test]
fn task_list_dependencies_are_parsed_in_each_supported_syntax() {
    for (task_list, expected) in [
        ("## Work package 3 — Bills\n\n**Dependencies:** [WP01, WP02]", json!(["WP01", "WP02"])),
        ("## WP03\n\ndependencies:\tWP01 (the writer), and\nWP02\nWP04 is next.", json!(["WP01", "WP02"])),
        ("## WP03\n\n**Size**: S | **Depends on**: WP01 & WP02", json!(["WP01", "WP02"])),
        ("## WP03\n\n### Dependencies\n\n- Depends on WP01.\n- WP02 (types)\n\nWP04 waits.", json!(["WP01", "WP02"])),
        ("## WP03\n\nDependencies:\n- WP02\n\n### Unblocks\n\n- WP04", json!(["WP02"])),
        ("## WP-03\n\n**Dependencies**：WP01、WP02", json!(["WP01", "WP02"])),
        ("## WP03\n\nDepends\u{a0}on\u{a0}:\u{a0}WP-01", json!(["WP01"])),
        ("## WP03\n\nDependencies:\n\n1. WP01\n2) WP02", json!(["WP01", "WP02"])),
        ("## WP03\n\n#### Dependencies\n• WP01\n• WP02", json!(["WP01", "WP02"])),
        ("## WP03\n\nDependencies: WP00–WP02", json!(["WP00", "WP01", "WP02"])),
        ("## WP03\n\nNothing depends on WP01.\n\n```\nDependencies: WP02\n```", json!([])),
    ] {
        let repo = Repo::with_planned_packages(&["", "", "", ""]);
        let status = repo
            .write(&format!("{MISSION_DIRECTORY}/tasks.md"), task_list)
            .run("status --json")
            .assert_exit_code(0)
            .json();
        assert_eq!(status["work_packages"][2]["dependencies"], expected, "{task_list}");
    }
}

#[test]
fn overlap_check_handles_directories_brace_globs_and_comma_lists() {
    for (first_pattern, second_pattern, exit_code) in [
        (".github", ".github/workflows/ci.yml", 1),
        ("docs/v1.2/", "'**/*.md'", 1),
        (".config", "'**/*.toml'", 1),
        ("a/x.rs, b/{y,z}.rs", "[b/z.rs]", 1),
        ("Dockerfile", "'**/*.py'", 0),
        ("src/*.{ts,tsx}", "src/*.css", 0),
        ("'{a,b}/x.rs'", "'{c,d}/x.rs'", 0),
    ] {
        let repo = Repo::with_planned_packages(&["", ""]);
        repo.write(".config/a.toml", "").replace_text(&package_file_path("WP01"), "[\"src/WP01/**\"]", first_pattern);
        repo.replace_text(&package_file_path("WP02"), "[\"src/WP02/**\"]", second_pattern)
            .run("finalize-tasks")
            .assert_exit_code(exit_code);
    }
}
