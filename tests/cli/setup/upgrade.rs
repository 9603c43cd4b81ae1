use pretty_assertions::assert_eq;

use crate::mission::*;
use crate::support::*;

const METADATA_PATH: &str = ".kittify/metadata.yaml";
const COMMAND_PATH: &str = ".claude/commands/spec-kitty.implement.md";

fn create_legacy_project() -> Repo {
    let repo = Repo::with_planned_packages(&[]);
    let first_package_text = "---\r\n# Ask Rui.\r\nwork_package_id: WP01\r\nlane: \"doing\" # since May\r\nagent: ana\r\nreview_feedback: |\r\n  Too slow.\r\n\
                 colour: [teal]\r\n---\r\n\r\nEdit `src/fines.rs` and tests/fines/.\r\n";
    repo.write(&package_file_path("WP01"), first_package_text)
        .write(&package_file_path("WP02"), "---\nlane: approved\nshell_pid: ''\n---\n\nRewrite plan.md.\n")
        .write(&format!("{MISSION_DIRECTORY}/tasks/for_review/WP03-old.md"), "# Oldest\n")
        .write(&format!("{MISSION_DIRECTORY}/meta.json"), "{\"theirs\": true}")
        .write(METADATA_PATH, "# Ours.\nspec_kitty:\n    version: 2.1.4 # pinned\nother: 1\n")
        .write(COMMAND_PATH, "Forty steps.\n")
        .write(".claude/commands/spec-kitty.specify.md", "Ask questions.\n");
    repo
}

#[test]
fn legacy_project_requires_upgrade_and_upgrade_preserves_its_data() {
    let repo = create_legacy_project();
    for command_line in ["status", "next", "implement WP01", "merge", "context resolve"] {
        repo.run_and_assert_unchanged(command_line)
            .assert_exit_code(2)
            .assert_stderr_contains("Project requires migration. Run `the-loop upgrade` to continue.");
    }
    repo.run_and_assert_unchanged("upgrade --dry-run").assert_exit_code(0).assert_stdout_contains("-lane");
    repo.run("upgrade").assert_exit_code(0).assert_stderr_contains("WP03-old.md names no path");
    assert_eq!(repo.read_lanes(), ["in_progress", "approved", "for_review"]);
    let mission_metadata: serde_json::Value =
        serde_json::from_str(&repo.read(&format!("{MISSION_DIRECTORY}/meta.json"))).unwrap();
    let expected = format!(
        "---\n# Ask Rui.\nwork_package_id: WP01\n# since May\ncolour: [teal]\nwp_code: WP01\nmission_id: {}\nexecution_mode: code_change\n\
         owned_files: [\"src/fines.rs\",\"tests/fines/**\"]\n---\n\nEdit `src/fines.rs` and tests/fines/.\n",
        mission_metadata["mission_id"]
    );
    assert_eq!(repo.read(&package_file_path("WP01")), expected.replace('\n', "\r\n"));
    assert!(
        mission_metadata["theirs"] == true
            && repo.read(MISSION_EVENT_LOG).contains("Too slow.")
            && repo.read(&package_file_path("WP02")).contains("planning_artifact")
    );
    for expected_text in
        ["# Ours.\nspec_kitty:\n    schema_version: 3\n    project_uuid: ", "    version: 2.1.4 # pinned\nother: 1\n"]
    {
        assert!(repo.read(METADATA_PATH).contains(expected_text), "{}", repo.read(METADATA_PATH));
    }
    assert!(
        repo.read(COMMAND_PATH).contains("agent shim implement")
            && repo.read(&format!(".kittify/backup/{COMMAND_PATH}")) == "Forty steps.\n"
    );
    assert_eq!(repo.read(".claude/commands/spec-kitty.specify.md"), "Ask questions.\n");
    repo.run_and_assert_unchanged("upgrade").assert_exit_code(0).assert_stdout_contains("up to date");
}

#[test]
fn upgrade_interrupted_after_any_write_completes_on_rerun() {
    let upgraded_repo = create_legacy_project();
    let changes = upgraded_repo.run("upgrade --json").assert_exit_code(0).json();
    let paths: Vec<_> =
        changes["changes"].as_array().unwrap().iter().map(|change| change["path"].as_str().unwrap()).collect();
    for completed_write_count in 1..paths.len() {
        let repo = create_legacy_project();
        for path in &paths[..completed_write_count] {
            if upgraded_repo.has_path(path) {
                repo.write(path, upgraded_repo.read(path))
            } else {
                repo.remove(path)
            };
        }
        repo.run("upgrade").assert_exit_code(0);
        for path in paths
            .iter()
            .filter(|path| upgraded_repo.has_path(path) && ![METADATA_PATH, MISSION_EVENT_LOG].contains(path))
        {
            assert_eq!(repo.read(path), upgraded_repo.read(path), "{path} after {completed_write_count}");
        }
        assert_eq!((repo.read_lanes(), repo.read_events().len()), (upgraded_repo.read_lanes(), 3));
    }
}

#[test]
fn upgrade_prefers_event_log_and_rejects_unknown_lane_or_newer_schema() {
    let repo = create_legacy_project();
    repo.replace_text(&package_file_path("WP02"), "approved", "shipped")
        .run_and_assert_unchanged("upgrade")
        .assert_exit_code(2)
        .assert_stderr_contains("no lane \"shipped\"");
    repo.replace_text(&package_file_path("WP02"), "shipped", "done")
        .write_events(&[build_transition_event("A", 1, "WP02", "planned", "blocked")]);
    repo.write(METADATA_PATH, "spec_kitty:\n  schema_version: 2 # old\n")
        .run("upgrade")
        .assert_exit_code(0)
        .assert_stderr_contains("the log is authoritative");
    assert!(repo.read_lanes()[1] == "blocked" && repo.read(METADATA_PATH).contains("schema_version: 3 # old"));
    repo.replace_text(METADATA_PATH, "version: 3", "version: 4")
        .run_and_assert_unchanged("upgrade")
        .assert_exit_code(2)
        .assert_stderr_contains("newer");
}

#[test]
fn upgrade_matches_lane_key_and_file_extension_case_insensitively() {
    let repo = create_legacy_project();
    repo.replace_text(&package_file_path("WP02"), "lane:", "Lane:")
        .write(&format!("{MISSION_DIRECTORY}/tasks/WP04.MD"), "---\nlane: done\n---\n");
    repo.run("upgrade").assert_exit_code(0);
    assert_eq!(repo.read_lanes(), ["in_progress", "approved", "for_review", "done"]);
    assert!(!repo.read(&package_file_path("WP02")).contains("Lane:"));
}
