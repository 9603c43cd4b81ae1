use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::*;

const PLACEHOLDER_REQUIREMENTS: &str =
    "---\nstatus: draft\n---\n\n## Requirements\n\nRenew.\n\n## Security considerations\n\nTODO\n";
const EMPTY_SECTION_FINDING: &str =
    "required section is empty: Security considerations (docs/specs/issue-1/requirements.md:9)";
const NESTED_CONTEXT_POINTER: &str = "/hookSpecificOutput/additionalContext";

/// Runs `edit-hook` for `agent` with `payload` on stdin. Asserts exit code 0, because this hook never blocks.
#[track_caller]
fn run_edit_hook(repo: &Repo, agent: &str, payload: &Value) -> ProcessOutput {
    repo.write("../payload", payload.to_string())
        .run_shell(&format!("the-loop edit-hook --agent {agent} < ../payload"))
        .assert_exit_code(0)
}

/// Returns the feedback that Claude Code receives after it writes `path`.
#[track_caller]
fn get_edit_feedback(repo: &Repo, path: &str) -> String {
    let run =
        run_edit_hook(repo, "claude", &json!({"session_id": "a", "tool_input": {"file_path": repo.root.join(path)}}));
    if run.stdout.is_empty() {
        run.stderr
    } else {
        run.json().pointer(NESTED_CONTEXT_POINTER).unwrap().as_str().unwrap().to_owned()
    }
}

fn create_item_with_placeholder() -> Repo {
    let repo = Repo::empty().init_git_and_branch();
    repo.write(REQUIREMENTS, PLACEHOLDER_REQUIREMENTS);
    repo
}

#[test]
fn each_agent_payload_produces_agent_specific_feedback() {
    let repo = create_item_with_placeholder();
    let write_input = json!({"file_path": repo.root.join(REQUIREMENTS), "content": PLACEHOLDER_REQUIREMENTS});
    let patch = format!("*** Begin Patch\n*** Update File: old.md\n*** Move to: {REQUIREMENTS}\n*** End Patch\n");
    let path_input = json!({"path": REQUIREMENTS});
    for (agent, payload, json_pointer) in [
        (
            "claude",
            json!({"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": write_input}),
            NESTED_CONTEXT_POINTER,
        ),
        (
            "gemini",
            json!({"hook_event_name": "AfterTool", "tool_name": "write_file", "tool_input": write_input}),
            NESTED_CONTEXT_POINTER,
        ),
        ("qwen", json!({"tool_name": "edit", "tool_input": write_input}), NESTED_CONTEXT_POINTER),
        ("codex", json!({"tool_name": "apply_patch", "tool_input": {"command": patch}}), NESTED_CONTEXT_POINTER),
        ("cursor", json!({"hook_event_name": "postToolUse", "tool_input": write_input}), "/additional_context"),
        ("claude", json!({"cursor_version": "2.4.0", "tool_input": write_input}), "/additional_context"),
        ("copilot", json!({"toolName": "edit", "toolArgs": path_input}), "/additionalContext"),
        ("copilot", json!({"toolName": "create", "toolArgs": path_input.to_string()}), "/additionalContext"),
        ("copilot", json!({"toolName": "apply_patch", "toolArgs": patch}), "/additionalContext"),
    ] {
        let reply = run_edit_hook(&repo, agent, &payload).assert_output_excludes("not locked").json();
        assert!(
            reply
                .pointer(json_pointer)
                .and_then(Value::as_str)
                .is_some_and(|text| text.contains(EMPTY_SECTION_FINDING)),
            "{payload}: {reply}"
        );
    }
}

#[test]
fn finding_is_reported_once_and_again_when_reintroduced() {
    let repo = create_item_with_placeholder();
    assert!(get_edit_feedback(&repo, REQUIREMENTS).contains(EMPTY_SECTION_FINDING));
    assert_eq!(
        get_edit_feedback(repo.replace_text(REQUIREMENTS, "Renew.", "Renew a loan.\n\nTwice."), REQUIREMENTS),
        ""
    );
    assert_eq!(get_edit_feedback(repo.replace_text(REQUIREMENTS, "TODO", "Only the borrower."), REQUIREMENTS), "");
    assert!(
        get_edit_feedback(repo.write(REQUIREMENTS, PLACEHOLDER_REQUIREMENTS), REQUIREMENTS)
            .contains(EMPTY_SECTION_FINDING)
    );
    assert_eq!(repo.read_git_output("status --porcelain"), "?? docs/");
}

#[test]
fn baseline_findings_open_tasks_and_non_artifact_files_are_not_reported() {
    let repo = Repo::with_complete_item();
    repo.write(REQUIREMENTS, PLACEHOLDER_REQUIREMENTS);
    assert!(
        get_edit_feedback(&repo, REQUIREMENTS).contains(EMPTY_SECTION_FINDING),
        "outside git, every finding is new"
    );
    let repo = repo.init_git_and_branch();
    assert_eq!(get_edit_feedback(repo.replace_text(REQUIREMENTS, "Renew.", "Renew a loan."), REQUIREMENTS), "");
    repo.write(DESIGN, "Nothing.\n").write_code().write("docs/guide.md", "").write("../away.md", "");
    repo.append(TASKS, "- [ ] Add more\n");
    for path in [TASKS, "src/renew.rs", "docs/guide.md", "../away.md", "docs/specs/gone.md"] {
        assert_eq!(get_edit_feedback(&repo, path), "", "{path}");
    }
}

#[test]
fn artifact_is_found_in_configured_or_monorepo_member_directory() {
    let repo = Repo::empty();
    repo.write(".the-loop/settings.yaml", "graphs: {pdlc: {items: [\"plans/*\"]}}\n");
    let repo = repo.init_git_and_branch();
    for path in ["plans/one/requirements.md", "apps/web/docs/specs/two/requirements.md"] {
        assert!(
            get_edit_feedback(repo.write(path, PLACEHOLDER_REQUIREMENTS), path).contains("section is empty"),
            "{path}"
        );
    }
}

#[test]
fn invalid_payload_or_settings_reports_unchecked_edit() {
    let repo = create_item_with_placeholder();
    for payload in ["", "{\"tool_input\": {\"file_pa", "{\"version\": 9, \"edit\": {\"uri\": \"a.md\"}}"] {
        repo.run_shell(&format!("printf '{payload}' | the-loop edit-hook"))
            .assert_exit_code(0)
            .assert_stdout_contains("your edit was not checked");
    }
    assert!(
        get_edit_feedback(repo.write(".the-loop/settings.yaml", "rules: 7\n"), REQUIREMENTS)
            .contains("was not checked")
    );
}

#[test]
fn every_file_in_patch_is_checked_and_non_edit_tools_are_ignored() {
    let repo = create_item_with_placeholder();
    repo.write("../note.md", "");
    let patch = format!("*** Begin Patch\n*** Add File: ../note.md\n*** Add File: {REQUIREMENTS}\n*** End Patch\n");
    run_edit_hook(&repo, "codex", &json!({"tool_input": {"command": patch}}))
        .assert_stdout_contains(EMPTY_SECTION_FINDING);
    assert_eq!(
        run_edit_hook(&repo, "copilot", &json!({"tool_name": "run_in_terminal", "tool_input": {"command": "ls"}}))
            .stdout,
        ""
    );
}
