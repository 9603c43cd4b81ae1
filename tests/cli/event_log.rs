//! The event log: appending, events from other tools, and corruption.

use pretty_assertions::assert_eq;

use crate::support::*;

const APPROVE_COMMAND: &str = "approve issue-1 requirements-approval";

#[test]
fn events_from_other_tools_are_ignored_and_preserved() {
    let repo = Repo::with_complete_item();
    let foreign_events =
        "\u{feff}{\"event_type\": \"MissionCreated\"}\r\n\r\n{\"wp_id\": \"WP01\", \"to_lane\": \"claimed\"}";
    repo.write(EVENT_LOG, foreign_events).approve_all("").run("check issue-1").assert_exit_code(0);
    assert!(repo.read(EVENT_LOG).starts_with(&format!("{foreign_events}\n{{\"event_type\":\"GateDecision\"")));
}

#[test]
fn corrupt_event_blocks_regardless_of_flags() {
    let repo = Repo::with_complete_item();
    let valid_log = repo.approve_all("").read(EVENT_LOG);
    let first_event = valid_log.lines().next().unwrap();
    let corrupt_lines = [
        "oops",
        "{\"cut\": \n",
        "[]\n",
        "<<<<<<< HEAD\n",
        &first_event.replace("approved", "blessed"),
        &first_event.replace("\"format\":1", "\"format\":3"),
    ];
    for line in corrupt_lines {
        repo.write(EVENT_LOG, format!("{valid_log}{line}"));
        for flags in ["", "--fail-on block", "--so-far", "--through requirements-definition"] {
            repo.run(&format!("check issue-1 {flags}"))
                .assert_exit_code(1)
                .assert_stdout_contains("corrupt row")
                .assert_stdout_contains("status.events.jsonl:4");
        }
        repo.run(APPROVE_COMMAND).assert_exit_code(2).assert_stderr_contains("status.events.jsonl:4");
        assert_eq!(repo.read(EVENT_LOG), format!("{valid_log}{line}"));
    }
}

#[test]
fn truncated_last_line_is_reported_and_moved_to_backup_on_next_write() {
    let repo = Repo::with_complete_item();
    let (valid_log, truncated_line) = (repo.approve_all("").read(EVENT_LOG), "{\"event_type\":\"GateDeci");
    repo.append(EVENT_LOG, truncated_line)
        .append(EVENT_LOG, "\0\0\0")
        .run("check issue-1")
        .assert_exit_code(0)
        .assert_stdout_contains("WARN")
        .assert_stdout_contains("truncated");
    repo.run("check issue-1 --strict").assert_exit_code(1);
    repo.run(APPROVE_COMMAND).assert_exit_code(0);
    repo.run("check issue-1 --strict").assert_exit_code(0);
    assert!(repo.read(EVENT_LOG).starts_with(&valid_log));
    assert_eq!(repo.read(&format!("{EVENT_LOG}.torn")), format!("{truncated_line}\n"));
}

#[test]
fn concurrent_writers_lose_no_events() {
    let repo = Repo::with_complete_item();
    repo.run(APPROVE_COMMAND).assert_exit_code(0);
    std::thread::scope(|scope| (0..12).for_each(|_| _ = scope.spawn(|| repo.run(APPROVE_COMMAND).assert_exit_code(0))));
    let timestamps: Vec<_> = repo
        .read(EVENT_LOG)
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["at"].to_string())
        .collect();
    assert_eq!(timestamps.len(), 13);
    assert!(timestamps.is_sorted_by(|a, b| a < b));
}

#[test]
fn new_decision_supersedes_event_with_future_timestamp() {
    let repo = Repo::with_complete_item();
    repo.run(APPROVE_COMMAND).assert_exit_code(0);
    repo.replace_text(EVENT_LOG, "\"at\":\"2", "\"at\":\"3")
        .run(&format!("{APPROVE_COMMAND} --reject -m no"))
        .assert_exit_code(0);
    repo.check_node("requirements-approval").assert_summary("block changes-requested:2");
    let timestamp_regex = regex::Regex::new("3[0-9-]+T[0-9:.]+").unwrap();
    repo.write(EVENT_LOG, &*timestamp_regex.replace_all(&repo.read(EVENT_LOG), "9999-12-30T22:00:00.999999"));
    repo.run(APPROVE_COMMAND).assert_exit_code(2).assert_stderr_contains("no time is later");
}

#[test]
fn append_to_symlinked_or_utf_16_log_is_rejected() {
    let repo = Repo::with_complete_item();
    repo.write("notes.txt", "")
        .create_symlink(EVENT_LOG, "../../../notes.txt")
        .run(APPROVE_COMMAND)
        .assert_exit_code(2);
    assert_eq!(repo.read("notes.txt"), "");
    repo.remove(EVENT_LOG)
        .write(EVENT_LOG, b"\xff\xfe{\0}\0\n\0")
        .run(APPROVE_COMMAND)
        .assert_exit_code(2)
        .assert_stderr_contains("UTF-16");
}

/// The fixture contains events in format version 1, which must remain valid in every later release.
#[test]
fn stored_format_1_events_are_valid() {
    let repo = Repo::empty();
    repo.write(REQUIREMENTS, include_str!("stored/requirements.md"))
        .write(SIGNERS, include_str!("stored/allowed_signers"));
    repo.write(EVENT_LOG, include_str!("stored/status.events.jsonl"));
    repo.check_node("requirements-approval")
        .assert_summary("pass")
        .assert_message_contains("approved by ines@example.com");
    repo.check_node("design").assert_summary("skip");
}

/// The signature verifies only if the signed bytes of format 2 are unchanged.
#[test]
fn stored_signed_approval_of_code_is_valid() {
    let repo = Repo::empty();
    repo.write("process.yaml", include_str!("stored/format-2/process.yaml")).write("src/old.txt", "one\n");
    repo.write(SIGNERS, include_str!("stored/format-2/allowed_signers"));
    let repo = repo.init_git_and_branch();
    repo.write("docs/specs/issue-1/spec.md", include_str!("stored/format-2/spec.md"));
    repo.write(EVENT_LOG, include_str!("stored/format-2/status.events.jsonl"));
    repo.write("src/old.txt", "two\n").write("src/new.txt", "new\n");
    repo.run_gate("--graph process.yaml --require-approvals").assert_exit_code(0);
    repo.write("src/new.txt", "edited\n").run_gate("--graph process.yaml --require-approvals").assert_exit_code(1);
}
