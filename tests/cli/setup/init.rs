use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::*;

const ALL_AGENTS: &str = "claude cursor auggie gemini qwen copilot opencode windsurf kilocode antigravity q kiro codex";

#[test]
fn shims_have_each_agents_format() {
    let repo = Repo::empty();
    repo.run(&format!("init --agent {ALL_AGENTS}")).assert_exit_code(0);
    let mut others = String::new();
    for file in list_files_recursively(&repo.root) {
        let (name, text) =
            (file.strip_prefix(&repo.root).unwrap().display().to_string(), std::fs::read_to_string(&file).unwrap());
        if name.starts_with(".gemini/commands") {
            let command: toml::Table = text.parse().unwrap();
            assert!(
                name.ends_with(".toml")
                    && command["prompt"].as_str().unwrap().contains("{{args}}")
                    && !text.contains("$ARGUMENTS")
            );
        } else if name.contains("implement") || name.ends_with(".json") {
            others += &format!("==> {name}\n{text}\n");
        }
    }
    insta::assert_snapshot!(others);
}

#[test]
fn init_detects_agents_preserves_settings_keys_and_is_idempotent() {
    let repo = Repo::empty();
    let user_settings = json!({"model": "x", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Other": []}, "a": 1});
    repo.write(".claude/settings.json", format!("\u{feff}{user_settings:#}").replace('\n', "\r\n"))
        .write(".cursorrules", "");
    repo.write(".gitignore", "target\r\n/.worktrees")
        .run_and_assert_unchanged("init --dry-run")
        .assert_stdout_contains("would write .cursor/hooks.json");
    repo.run("init --ci")
        .assert_exit_code(0)
        .assert_stdout_contains("wrote .claude/commands/the-loop-next.md")
        .assert_stdout_contains("the-loop.yml")
        .assert_output_excludes(".gemini");
    let mut merged_settings: Value =
        serde_json::from_str(repo.read(".claude/settings.json").strip_prefix('\u{feff}').unwrap()).unwrap();
    assert_eq!(
        merged_settings["hooks"]["Stop"].as_array_mut().unwrap().pop().unwrap()["hooks"][0]["command"],
        "the-loop stop-hook --agent claude"
    );
    for event in ["SessionStart", "PostToolUse"] {
        assert!(merged_settings["hooks"].as_object_mut().unwrap().remove(event).is_some());
    }
    assert_eq!(merged_settings.to_string(), user_settings.to_string());
    assert_eq!(repo.read(".gitignore"), "target\r\n/.worktrees\r\n.kittify/runtime/\r\n.kittify/derived/\r\n");
    assert_eq!(repo.read(".gitattributes"), "status.events.jsonl merge=union\n");
    repo.run_and_assert_unchanged("init --ci").assert_exit_code(0).assert_stdout_contains("up to date");
    repo.append(".claude/commands/the-loop-next.md", "Mine.\n")
        .run_and_assert_unchanged("init")
        .assert_stderr_contains("was kept");
    repo.run("init --force").assert_stdout_contains("the-loop-next.md");
}

#[test]
fn init_does_not_modify_invalid_settings_or_settings_outside_repository() {
    for invalid_settings in ["{\"a\": 1,}", "// note\n{}", "[]", "{\"hooks\": {\"Stop\": 1}}"] {
        Repo::empty()
            .write(".claude/settings.json", invalid_settings)
            .run_and_assert_unchanged("init")
            .assert_exit_code(2)
            .assert_stderr_contains("settings.json was not modified");
    }
    Repo::empty()
        .write("../away/keep", "")
        .create_symlink(".claude", "../away")
        .run_and_assert_unchanged("init")
        .assert_exit_code(2)
        .assert_stderr_contains("points outside");
}

#[test]
fn shim_arguments_are_not_shell_expanded() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.run("init --agent claude").assert_exit_code(0);
    let shim = repo.read(".claude/commands/the-loop-implement.md");
    let script = shim.split("```").nth(1).unwrap().strip_prefix("sh\n").unwrap();
    repo.run_shell(&script.replace("$ARGUMENTS", "$(touch a) `touch b`; touch c")).assert_exit_code(2);
    repo.run_shell(&script.replace("$ARGUMENTS", "WP01 --feature fines"))
        .assert_exit_code(0)
        .assert_stderr_contains("context: ctx-");
    repo.run_shell(script).assert_exit_code(0).assert_stdout_contains("Implement WP01");
    let note = "don't $(touch a) #1 C:\\x";
    repo.run_with_arguments(
        "agent shim move-task --agent claude --raw-args",
        &[&format!("WP01 --to=blocked --note=\"{note}\"")],
    )
    .assert_exit_code(0);
    let last_event = repo.read_events().pop().unwrap();
    assert_eq!([&last_event["reason"], &last_event["actor"]], [note, "claude"]);
    assert!(!["a", "b", "c"].iter().any(|file| repo.has_path(file)));
    repo.run("agent shim approve").assert_exit_code(2);
}

#[test]
fn agents_with_same_command_directory_share_shims() {
    let repo = Repo::empty();
    repo.run("init --agent antigravity").assert_exit_code(0);
    repo.run_and_assert_unchanged("init").assert_stdout_contains("up to date");
    repo.run("init --agent codex")
        .assert_exit_code(0)
        .assert_stdout_contains(".codex/hooks.json")
        .assert_output_excludes("SKILL.md");
    repo.run_and_assert_unchanged("init").assert_stdout_contains("up to date").assert_output_excludes("kept");
}

#[test]
fn guard_hook_is_opt_in_and_never_overwrites_existing_hook() {
    let repo = Repo::with_finalized_mission("lanes", &[""]);
    repo.run("init --agent claude").assert_exit_code(0).assert_stdout_contains("init --guard");
    assert!(!repo.has_path(".git/hooks/pre-commit"));
    repo.run("init --guard").assert_exit_code(0).assert_stdout_contains("wrote .git/hooks/pre-commit");
    repo.run_shell("git add . && git commit -m init && the-loop implement WP01 --agent ana").assert_exit_code(0);
    let unowned_commit_command = "cd .worktrees/*lane* && echo x > stray.txt && git add . && git commit -m stray";
    repo.run_shell(unowned_commit_command).assert_exit_code(1).assert_stderr_contains("stray.txt");
    repo.run("init --guard").assert_stdout_contains("up to date");

    let repo = Repo::empty().init_git_and_branch();
    repo.write("hooks/pre-commit", "mine\n").git(&["config", "core.hooksPath", "hooks"]);
    repo.run("init --guard --force").assert_exit_code(0).assert_stderr_contains("add `the-loop guard || exit`");
    assert_eq!(repo.read("hooks/pre-commit"), "mine\n");
}

#[test]
fn init_preserves_edited_action_owner_in_workflow() {
    let (repo, workflow_path) = (Repo::empty(), ".github/workflows/the-loop.yml");
    repo.run("init --agent claude --ci").assert_exit_code(0);
    repo.replace_text(workflow_path, "OWNER/the-loop@main", "shed/the-loop@v1")
        .run_and_assert_unchanged("init --ci --force")
        .assert_stdout_contains("up to date");
}

#[test]
fn numbers_in_settings_are_preserved_exactly() {
    let repo = Repo::empty();
    repo.write(".claude/settings.json", r#"{"id": 123456789012345678901234567890, "ratio": 1.10, "limit": 1e400}"#);
    repo.run("init").assert_exit_code(0);
    let expected = "{\n  \"id\": 123456789012345678901234567890,\n  \"ratio\": 1.10,\n  \"limit\": 1e400,\n  \"hooks\"";
    assert!(repo.read(".claude/settings.json").starts_with(expected));
}

#[cfg(target_os = "linux")]
#[test]
fn killed_init_leaves_no_temporary_file() {
    let repo = Repo::empty();
    // The first write exceeds the file size limit, and SIGXFSZ kills the process.
    assert_ne!(repo.run_shell("ulimit -c 0; ulimit -f 0; the-loop init --agent claude").exit_code, 0);
    assert_eq!(repo.snapshot_files(), []);
}
