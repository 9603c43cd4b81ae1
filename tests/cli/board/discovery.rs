//! Tests that every package, dependency, transition and edit outside `owned_files` is detected.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::mission::*;
use crate::support::*;

#[test]
fn package_is_discovered_under_each_supported_file_name() {
    for (file_name, front_matter) in [
        ("WP-02-x.md", "title: X"),
        ("wp_02.MD", "title: X"),
        ("WP 02 x.markdown", "title: X"),
        ("02-x.md", "work_package_id: WP-02"),
        ("planned/WP02-x.md", "title: X"),
        ("WP02/README.md", "title: X"),
        ("03-WP02-x.md", "title: X"),
        ("WP–02.mdx", "title: X"),
        ("02-x.md", "title: X\n---\n\n# WP02: X\n"),
    ] {
        let repo = Repo::with_planned_packages(&[""]);
        repo.write(&format!("{MISSION_DIRECTORY}/tasks/{file_name}"), format!("---\n{front_matter}\n---\n\nMore.\n"));
        repo.write(&format!("{MISSION_DIRECTORY}/tasks/README.md"), "Notes.\n");
        repo.write(&format!("{MISSION_DIRECTORY}/tasks/feedback.md"), "---\nwork_package_id: WP01\n---\n");
        let status = repo.run("status --json").assert_exit_code(0).json();
        assert_eq!(
            (&status["total_wps"], &status["work_packages"][1]["id"]),
            (&json!(2), &json!("WP02")),
            "{file_name}"
        );
    }
}

#[test]
fn front_matter_dependencies_are_parsed_from_strings_and_alias_keys() {
    for (line, expected) in [
        ("dependencies: \"[]\"", json!([])),
        ("dependencies: \"['WP01']\"", json!(["WP01"])),
        ("dependencies: WP01，WP-02", json!(["WP01", "WP02"])),
        ("dependencies: WP01\u{a0}WP02", json!(["WP01", "WP02"])),
        ("depends_on: [wp01]", json!(["WP01"])),
        ("dependency: WP01", json!(["WP01"])),
    ] {
        let repo = Repo::with_planned_packages(&["", "", ""]);
        let status =
            repo.replace_text(&package_file_path("WP03"), "dependencies: []", line).run("status --json").json();
        assert_eq!(
            (&status["work_packages"][2]["dependencies"], &status["diagnostics"]),
            (&expected, &json!([])),
            "{line}"
        );
    }
}

#[test]
fn board_writes_fail_on_detached_head() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.git(&["checkout", "-q", "--detach"]);
    for command_line in ["move-task WP01 --to blocked", "implement WP01", "mark-status TWP01", "finalize-tasks"] {
        repo.run_and_assert_unchanged(command_line).assert_exit_code(1).assert_stderr_contains("detached HEAD");
    }
}

#[test]
fn guard_distinguishes_lane_from_mission_with_lane_in_its_name() {
    let repo = Repo::with_planned_packages(&[""]);
    repo.rename(MISSION_DIRECTORY, "kitty-specs/fast-lane-a").commit();
    repo.write_script(".git/hooks/pre-commit", &format!("exec {BINARY} guard"));
    repo.run("finalize-tasks --topology coord").assert_exit_code(0).assert_output_excludes("not committed");
    repo.run("implement WP01").assert_exit_code(0).assert_output_excludes("not committed");
    repo.run_shell("cd .worktrees/fast-lane-a-lane-a && touch stray && git add stray && git commit -qm x")
        .assert_exit_code(1)
        .assert_stderr_contains("scope violation");
    repo.run_shell("git worktree add -q .worktrees/my-lane-b && cd .worktrees/my-lane-b && touch a && git add a && git commit -qm x").assert_exit_code(0);
}

#[test]
fn self_review_is_assigned_last_and_is_recorded() {
    let repo = Repo::with_finalized_mission("lanes", &["", ""]);
    repo.implement_and_submit("WP01").run("implement WP02 --agent bo").assert_exit_code(0);
    repo.submit_for_review("WP02");
    let claim_next_step = || repo.run("next --agent ana --result success --json").json();
    for (id, is_self_review) in [("WP02", false), ("WP01", true)] {
        let step = claim_next_step();
        assert_eq!((&step["wp_id"], &step["self_review"]), (&json!(id), &json!(is_self_review)));
        let approval = repo.run(&format!("move-task {id} --to approved")).assert_exit_code(0);
        assert_eq!(approval.stdout.contains("self-reviewed"), is_self_review);
        assert_eq!(repo.read_events().last().unwrap()["policy_metadata"]["self_reviewed"] == true, is_self_review);
    }
    repo.run("merge").assert_exit_code(0);
    assert_eq!(repo.run("status").stdout.matches("self-reviewed").count(), 1);
    assert!(repo.read_git_output("log -1").contains("Part WP01 (self-reviewed)"));
}

#[test]
fn the_review_prompt_lists_edits_outside_owned_files() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01");
    repo.write("from-the-target.txt", "").commit().git(&["-C", workspace.to_str().unwrap(), "merge", "-q", "main"]);
    let review = repo
        .commit_in_workspace(&workspace, "README.md", "Edited.\n")
        .implement_and_submit("WP01")
        .run("review WP01 --json")
        .json();
    assert_eq!(review["outside_owned_files"], json!(["README.md"]));
    assert!(review["prompt"].as_str().unwrap().contains("outside its owned_files. Look at each:\n\n- README.md\n"));
}

#[test]
fn trace_uses_board_status_under_any_graph() {
    let repo = Repo::with_complete_item();
    let requirements: String = (1..=4).map(|number| format!("### Requirement {number}\n\nDo it.\n\n")).collect();
    let tasks = "- [ ] WP01: one (R1)\n- [x] T002 two (R2)\n\n## WP01\n\n- [ ] three (R3)\n";
    repo.write(REQUIREMENTS, requirements).write(TASKS, tasks);
    repo.write("docs/specs/issue-1/tasks/WP01.md", "---\nrequirement_refs: [R4]\n---\n");
    repo.write("docs/specs/issue-1/tasks/WP02.md", "---\nsubtasks: [T002]\n---\n");
    let repo = repo.init_git_and_branch();
    repo.run("finalize-tasks").assert_exit_code(0);
    repo.run("trace issue-1").assert_stdout_contains("0 done, 4 open");
    repo.force_transition("WP01", "approved").run("trace issue-1").assert_stdout_contains("3 done, 1 open");
    repo.write(TASKS, "- [ ] all of it (R1, R2, R3)\n").run("trace issue-1").assert_stdout_contains("1 done, 3 open");
    repo.force_transition("WP02", "approved").run("trace issue-1").assert_stdout_contains("4 done, 0 open");
}

#[test]
fn task_list_dependencies_are_parsed_under_each_supported_label() {
    let repo = Repo::with_planned_packages(&["", "", ""]);
    for (line, expected) in [
        ("Depends upon WP01", json!(["WP01"])),
        ("Depends: WP01", json!(["WP01"])),
        ("**Requires**: WP01", json!(["WP01"])),
        ("Prerequisites: WP01, WP02", json!(["WP01", "WP02"])),
        ("Blocked by WP02", json!(["WP02"])),
        ("Dependencies: WP02 for the writer,\nWP01.", json!(["WP01", "WP02"])),
        ("Dependencies: none, WP01 may run beside it", json!([])),
        ("Requires care, as WP01 does", json!([])),
    ] {
        let status = repo
            .write(&format!("{MISSION_DIRECTORY}/tasks.md"), format!("## WP03\n\n{line}\n"))
            .run("status --json")
            .json();
        assert_eq!(status["work_packages"][2]["dependencies"], expected, "{line}");
    }
}

#[test]
fn implement_fails_while_lane_rebase_is_in_progress() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    let workspace = repo.start_package("WP01");
    repo.commit_in_workspace(&workspace, "src/WP01/a.txt", "work");
    repo.run_shell(&format!("GIT_SEQUENCE_EDITOR='echo break >>' git -C {} rebase -qi HEAD^", workspace.display()))
        .assert_exit_code(0);
    repo.run("implement WP01 --agent ana")
        .assert_exit_code(2)
        .assert_stderr_contains("is in progress; finish or abort it");
}
