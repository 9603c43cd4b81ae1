use pretty_assertions::assert_eq;
use serde_json::json;

use crate::support::*;

fn run_stop_hook(repo: &Repo, payload: serde_json::Value) -> ProcessOutput {
    repo.run_shell(&format!("echo '{payload}' | the-loop stop-hook"))
}

fn create_incomplete_item() -> Repo {
    let repo = Repo::empty().init_git_and_branch();
    repo.write(REQUIREMENTS, "---\nstatus: draft\n---\n\n## Requirements\n\nRenew.\n");
    repo
}

#[test]
fn claude_is_blocked_twice_for_same_findings_and_allowed_on_valid_draft() {
    let (repo, create_payload) = (create_incomplete_item(), || json!({"session_id": "a"}));
    for _ in 0..2 {
        let blocked_run =
            run_stop_hook(&repo, create_payload()).assert_exit_code(2).assert_output_excludes("not locked");
        assert!(blocked_run.stdout.is_empty() && blocked_run.stderr.contains("missing: Security considerations"));
    }
    assert!(
        run_stop_hook(&repo, create_payload()).assert_exit_code(0).json()["systemMessage"]
            .as_str()
            .unwrap()
            .contains("after 3 tries")
    );
    run_stop_hook(&repo, json!({"session_id": "b"})).assert_exit_code(2);
    run_stop_hook(repo.append(REQUIREMENTS, "\n## Security considerations\n"), create_payload())
        .assert_exit_code(2)
        .assert_stderr_contains("empty");
    assert_eq!(run_stop_hook(repo.append(REQUIREMENTS, "\nNone.\n"), create_payload()).assert_exit_code(0).stdout, "");
    assert_eq!(repo.read_git_output("status --porcelain"), "?? docs/");
}

#[test]
fn cursor_receives_followup_message_unless_aborted() {
    let repo = create_incomplete_item();
    let reply = run_stop_hook(&repo, json!({"status": "completed", "loop_count": 0})).assert_exit_code(0).json();
    assert!(reply["followup_message"].as_str().unwrap().contains("Security considerations"));
    assert_eq!(
        run_stop_hook(&repo, json!({"status": "aborted", "loop_count": 0})).assert_exit_code(0).json(),
        json!({})
    );
    repo.run("stop-hook --agent cursor").assert_exit_code(0).assert_stdout_contains("followup_message");
}

#[test]
fn item_from_environment_is_evaluated_and_unknown_item_blocks() {
    let repo = Repo::with_complete_item();
    repo.run_shell("THE_LOOP_WORK_ITEM=1 the-loop stop-hook").assert_exit_code(0);
    repo.run_shell("THE_LOOP_WORK_ITEM=7 the-loop stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains("no work item named 7");
    repo.replace_text(TASKS, "[x] Add the route", "[ ] Add the route")
        .run_shell("THE_LOOP_WORK_ITEM=1 the-loop stop-hook")
        .assert_exit_code(2)
        .assert_stderr_contains("unticked");
}

#[test]
fn payload_cwd_selects_repository_to_evaluate() {
    let (passing_repo, repo) = (Repo::with_complete_item().init_git_and_branch(), create_incomplete_item());
    run_stop_hook(&passing_repo, json!({})).assert_exit_code(0);
    run_stop_hook(&passing_repo, json!({"cwd": repo.root})).assert_exit_code(2);
}

#[test]
fn remote_without_default_branch_blocks_agent() {
    let repo = create_incomplete_item();
    repo.git(&["branch", "-m", "main", "develop"]).commit().git(&[
        "update-ref",
        "refs/remotes/origin/develop",
        "develop",
    ]);
    run_stop_hook(&repo, json!({})).assert_exit_code(2).assert_stderr_contains("set-head");
}

#[test]
fn each_agent_payload_produces_agent_specific_block_response() {
    let copilot_payload = json!({"sessionId": "a", "timestamp": 1_704_614_400_000_u64, "stopReason": "end_turn", "stop_hook_active": false});
    let copilot_payload_via_claude_settings = json!({"hook_event_name": "Stop", "session_id": "a", "timestamp": "2027-01-04T05:33:06Z", "stop_reason": "end_turn"});
    for (agent, payload) in [
        (
            "codex",
            json!({"hook_event_name": "Stop", "session_id": "a", "turn_id": "1", "permission_mode": "default", "last_assistant_message": null}),
        ),
        (
            "gemini",
            json!({"hook_event_name": "AfterAgent", "session_id": "a", "timestamp": "2027-01-04T05:33:06Z", "prompt_response": "Done."}),
        ),
        (
            "qwen",
            json!({"hook_event_name": "Stop", "session_id": "a", "permission_mode": "yolo", "background_tasks": []}),
        ),
        ("kiro", json!({"hook_event_name": "Stop", "session_id": "sess_a"})),
        ("copilot", copilot_payload),
        ("claude", copilot_payload_via_claude_settings),
    ] {
        let reply = create_incomplete_item()
            .run_shell(&format!("echo '{payload}' | the-loop stop-hook --agent {agent}"))
            .assert_exit_code(0)
            .json();
        assert_eq!((reply.as_object().unwrap().len(), &reply["decision"]), (2, &json!("block")), "{agent}");
        assert!(reply["reason"].as_str().unwrap().contains("Security considerations"));
    }
    create_incomplete_item()
        .run("stop-hook --agent auggie")
        .assert_exit_code(2)
        .assert_stderr_contains("no hooks for auggie");
}

#[test]
fn stop_is_allowed_in_plan_mode_and_while_subagents_run() {
    let repo = create_incomplete_item();
    assert_eq!(run_stop_hook(&repo, json!({"permission_mode": "plan"})).assert_exit_code(0).stdout, "");
    let background_task_payload =
        json!({"background_tasks": [{"id": "task-001", "type": "subagent", "status": "running"}]});
    run_stop_hook(&repo, background_task_payload)
        .assert_exit_code(0)
        .assert_stdout_contains("while its background tasks run");
    run_stop_hook(&repo, json!({"background_tasks": [{"type": "shell", "status": "running"}]})).assert_exit_code(2);
}

#[test]
fn attempt_count_resets_on_new_turn() {
    let collect_exit_codes = |payloads: &[serde_json::Value]| {
        let repo = create_incomplete_item();
        payloads.iter().map(|payload| run_stop_hook(&repo, payload.clone()).exit_code).collect::<Vec<_>>()
    };
    assert_eq!(collect_exit_codes(&[(); 6].map(|()| json!({}))), [2, 2, 0, 2, 2, 0]);
    // The user interrupts the first turn.
    assert_eq!(
        collect_exit_codes(&[false, true, false, true, true].map(|is_active| json!({"stop_hook_active": is_active}))),
        [2, 2, 2, 2, 0]
    );
    assert_eq!(collect_exit_codes(&["a", "a", "b", "b", "b"].map(|turn| json!({"prompt_id": turn}))), [2, 2, 2, 2, 0]);
}

#[test]
fn invalid_payload_is_reported_and_does_not_change_verdict() {
    for payload in ["", "{\"session_id\": \"a", "[1]"] {
        create_incomplete_item()
            .run_shell(&format!("printf '{payload}' | the-loop stop-hook"))
            .assert_exit_code(2)
            .assert_stderr_contains("was not used");
    }
    run_stop_hook(
        &create_incomplete_item(),
        json!({"version": 9, "cwd": {"path": 1}, "permission_mode": [], "background_tasks": 2}),
    )
    .assert_exit_code(2);
}

#[test]
fn agent_settings_edit_does_not_count_as_code_change() {
    let repo = Repo::empty().init_git_and_branch();
    run_stop_hook(
        repo.write_valid_artifacts(&[REQUIREMENTS]).write(".qwen/settings.json", "{\"$version\": 4}"),
        json!({}),
    )
    .assert_exit_code(0);
    run_stop_hook(repo.write(".qwen/run.sh", ""), json!({})).assert_exit_code(2);
}

#[test]
fn cwd_outside_project_or_corrupt_git_index_still_blocks() {
    let repo = create_incomplete_item();
    repo.write("../scratch/note", "").write(".gitignore", "vendor\n").git(&["init", "--quiet", "vendor/other"]);
    for directory in ["../scratch", "vendor/other"] {
        run_stop_hook(&repo, json!({"cwd": repo.root.join(directory)}))
            .assert_exit_code(2)
            .assert_stderr_contains("Security considerations");
    }
    let repo = Repo::with_complete_item().init_git_and_branch();
    repo.write(".git/index", "broken").run_shell("THE_LOOP_WORK_ITEM=1 the-loop stop-hook").assert_exit_code(2);
}

#[test]
fn changing_findings_stop_blocking_after_attempt_limit() {
    let repo = create_incomplete_item();
    let run_with_blank_lines = |blank_line_count| {
        run_stop_hook(repo.write(REQUIREMENTS, "\n".repeat(blank_line_count) + "## Requirements\n"), json!({}))
            .exit_code
    };
    assert_eq!((0..8).map(run_with_blank_lines).collect::<Vec<_>>(), [2, 2, 2, 2, 2, 2, 2, 0]);
}

#[test]
fn newly_initialized_repository_does_not_block() {
    let repo = Repo::empty();
    run_stop_hook(repo.git(&["init", "--quiet", "--initial-branch=main"]), json!({})).assert_exit_code(0);
    repo.commit().run("init --agent claude gemini").assert_exit_code(0);
    run_stop_hook(repo.write_valid_artifacts(&[REQUIREMENTS]), json!({})).assert_exit_code(0);
}
