//! Tests for valid and invalid configuration in `.the-loop/settings.yaml`.

mod extends;
mod false_positives;
mod gate;
mod waivers;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::*;

const SETTINGS_PATH: &str = ".the-loop/settings.yaml";
const ROLLBACK_NODE_PATCH: &str = "{id: design, exit: [{hook: validate-artifacts, with: {sections: [Rollback plan]}}]}";
const KIRO_ITEM_DIRECTORY: &str = ".kiro/specs/holds";
const KIRO_TASKS_PATH: &str = ".kiro/specs/holds/tasks.md";

fn build_rollback_settings() -> String {
    format!("graphs: {{kiro: {{nodes: [{ROLLBACK_NODE_PATCH}]}}}}\n")
}

fn create_kiro_repo() -> Repo {
    let repo = Repo::empty();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY);
    repo
}

impl Repo {
    /// Writes a complete Kiro item with no findings to `directory`.
    fn write_kiro_item(&self, directory: &str) -> &Self {
        let requirements =
            "### Requirement 1\n\n1. It SHALL keep holds\n\n### Requirement 2\n\n1. It SHALL send mail\n";
        let tasks = "- [x] 1. Store holds\n  - _Requirements: 1.1_\n- [x] 2. Send mail\n  - _Requirements: 2.1_\n";
        self.write(&format!("{directory}/requirements.md"), requirements)
            .write(&format!("{directory}/design.md"), "One table.\n")
            .write(&format!("{directory}/tasks.md"), tasks)
    }
}

#[test]
fn warning_rule_level_can_be_set_to_off_or_error() {
    let repo = create_kiro_repo();
    repo.replace_text(KIRO_TASKS_PATH, "  - _Requirements: 2.1_\n", "")
        .append(&format!("{KIRO_ITEM_DIRECTORY}/design.md"), "\n```mermaid\nnonsense\n```\n");
    repo.run("check holds")
        .assert_exit_code(0)
        .assert_stdout_contains("no task cites")
        .assert_stdout_contains("Mermaid");
    repo.write(SETTINGS_PATH, "rules: {trace-uncovered: off, diagram: off}")
        .run("check holds --strict")
        .assert_exit_code(0)
        .assert_output_excludes("WARN");
    repo.run("trace holds").assert_output_excludes("no task cites");
    for rule in ["trace-uncovered", "diagram"] {
        repo.write(SETTINGS_PATH, format!("rules: {{{rule}: error}}")).run("check holds").assert_exit_code(1);
    }
}

#[test]
fn rule_level_off_does_not_downgrade_error_in_other_graph() {
    let repo = Repo::with_complete_item();
    repo.append(DESIGN, "\n```mermaid\nnonsense\n```\n").write(SETTINGS_PATH, "rules: {diagram: off}");
    repo.run("check issue-1").assert_exit_code(2).assert_stderr_contains("cannot lower an error");
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY)
        .run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("Mermaid");
}

#[test]
fn every_command_reports_settings_errors_with_location() {
    let repo = create_kiro_repo().init_git_and_branch();
    for (text, expected_error) in [
        ("rule: {}", "did you mean rules? (.the-loop/settings.yaml:1:1)"),
        ("rules: {trace-uncoverd: off}", "did you mean trace-uncovered?"),
        ("rules: {trace-uncovered: of}", "did you mean off?"),
        ("rules: {tasks-open: warning}", "cannot lower an error"),
        ("rules: {approval-missing: error}", "gate.requireApprovals"),
        ("ignore: [{item: holds}]", "\"reason\" is missing"),
        ("ignore: [{item: holds, reason: ' '}]", "say why"),
        ("graphs: {kirro: {}}", "did you mean kiro?"),
        ("graphs: {kiro: {start: design}}", "unknown key \"start\""),
        ("graphs: {kiro: {nodes: [{id: desing, exit: [lint]}]}}", "did you mean design?"),
        (
            "graphs: {openspec: {nodes: [{id: tasks, exit: [lnit]}]}}",
            "did you mean lint? (.the-loop/settings.yaml:1:48)",
        ),
        ("graphs: {kiro: {nodes: [{id: design, remove: true}]}}", "cannot remove"),
        ("graphs: {kiro: {nodes: [{id: design, optional: true}]}}", "only `exit` and `required: true`"),
        ("graphs: {kiro: {edges: [{from: design, to: tasks, remove: true}]}}", "cannot remove an edge"),
        ("gate: {require-item: [src]}", "did you mean requireItem?"),
        ("rules: [", "settings.yaml:1"),
    ] {
        repo.write(SETTINGS_PATH, text).run("check holds").assert_exit_code(2).assert_stderr_contains(expected_error);
    }
    repo.write(SETTINGS_PATH, "rule: {}\nrules: {tasks-open: off}\ngraphs: {kiro: {nodes: [{id: x}]}}\n");
    for command_line in
        ["check --all", "gate --base main", "trace holds", "new other", "status", "parity", "graph show", "stop-hook"]
    {
        repo.run(command_line).assert_exit_code(2).assert_stderr_contains("has 3 error(s)");
    }
}

#[test]
fn settings_in_wrong_file_report_expected_path() {
    for file in [".the-loop/harness-config.yaml", ".the-loop/settings.yml", ".the-loop/Settings.yaml"] {
        create_kiro_repo()
            .write(file, "rules: {trace-uncovered: off}\n")
            .run("check holds")
            .assert_exit_code(2)
            .assert_stderr_contains(SETTINGS_PATH);
    }
    create_kiro_repo()
        .write(".the-loop/harness-config.yaml", "rules: {theirs: true}\ngate: manual\n")
        .run("check holds")
        .assert_exit_code(0);
}

#[test]
fn settings_with_bom_crlf_or_utf16_are_parsed() {
    let text = format!("\u{feff}# Ours\n\n{}", build_rollback_settings()).replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        create_kiro_repo()
            .write(SETTINGS_PATH, bytes)
            .run("check holds")
            .assert_exit_code(1)
            .assert_stdout_contains("Rollback plan");
    }
}

#[test]
fn ignored_item_is_listed_with_reason_in_every_format() {
    let repo = create_kiro_repo();
    repo.write(".kiro/specs/old/requirements.md", "Half an idea.\n");
    repo.write(SETTINGS_PATH, "ignore: [{item: old, reason: Abandoned}, {item: .kiro/specs/holsd, reason: Slip}]");
    repo.run("check --all")
        .assert_exit_code(0)
        .assert_stdout_contains("1/1 work items satisfied, 1 ignored")
        .assert_stderr_contains("did you mean holds?");
    for format in ["table", "json", "junit", "markdown", "html"] {
        repo.run(&format!("check old --format {format}")).assert_exit_code(0).assert_stdout_contains("Abandoned");
    }
    assert_eq!(repo.run("check old --json").json()["ok"], Value::Null);
}

#[test]
fn items_setting_adds_item_directories() {
    let repo = Repo::empty();
    repo.write(SETTINGS_PATH, "graphs: {kiro: {items: ['features/*', 'features/f*']}}").write("README.md", "Tools.\n");
    let repo = repo.init_git_and_branch();
    repo.write_kiro_item("features/fees").remove("features/fees/design.md").write_code();
    repo.run("check --all").assert_exit_code(1).assert_stdout_contains("0/1 work items");
    repo.run_gate("").assert_exit_code(1).assert_stdout_contains("1 work item(s) evaluated, 1 failed");
}

#[test]
fn added_node_and_section_are_evaluated_and_scaffolded() {
    let repo = create_kiro_repo();
    let risks_node = "{id: risks, after: design, produces: [risks.md], exit: [{hook: validate-artifacts, with: {sections: [Odds]}}]}";
    repo.write(
        SETTINGS_PATH,
        format!("graphs: {{kiro: {{nodes: [{ROLLBACK_NODE_PATCH}, {risks_node}, {{id: ok, before: tasks, actor: human}}]}}}}"),
    );
    let nodes = repo.run("check holds --json").json()["nodes"].clone();
    let ids: Vec<_> = nodes.as_array().unwrap().iter().map(|node| &node["node"]).collect();
    assert_eq!(json!(ids), json!(["requirements", "design", "risks", "ok", "tasks", "implementation", "complete"]));
    repo.remove(&format!("{KIRO_ITEM_DIRECTORY}/design.md"))
        .run("next --mission holds")
        .assert_stdout_contains("## Rollback plan");
    for (file, heading) in [("design.md", "\n## Rollback plan\n"), ("risks.md", "\n## Odds\n")] {
        repo.run("new holds").assert_exit_code(0);
        assert!(repo.read(&format!("{KIRO_ITEM_DIRECTORY}/{file}")).contains(heading));
    }
    repo.run("check holds").assert_exit_code(1).assert_stdout_contains("required section is empty: Rollback plan");
}

#[test]
fn parity_checks_repository_templates_against_settings() {
    let (repo, template_path) = (create_kiro_repo(), ".kiro/settings/templates/specs/design.md");
    repo.write(SETTINGS_PATH, build_rollback_settings()).run("parity").assert_exit_code(0);
    repo.write(template_path, "# Design\n")
        .run("parity")
        .assert_exit_code(1)
        .assert_stdout_contains("lacks: Rollback plan");
    repo.append(template_path, "\n## Rollback plan\n").run("parity").assert_exit_code(0);
}

#[test]
fn settings_schema_is_up_to_date_and_accepts_generated_settings() {
    let repo = create_kiro_repo();
    let schema = repo.run("graph schema --settings");
    assert_eq!(schema.stdout, include_str!("../../../graph/settings.schema.json"));
    repo.run("init").assert_exit_code(0);
    repo.run("check holds").assert_exit_code(0).assert_output_excludes("warning");
    let generated_settings = repo.read(SETTINGS_PATH);
    let uncommented_settings: String =
        generated_settings.lines().skip(2).map(|line| format!("{}\n", line.trim_start_matches("# "))).collect();
    repo.write(SETTINGS_PATH, &uncommented_settings).run("check holds").assert_exit_code(0);
    let validator = jsonschema::validator_for(&schema.json()).unwrap();
    assert!(validator.is_valid(
        &json!({"rules": {"diagram": "off"}, "graphs": {"kiro": {"nodes": [{"id": "design", "exit": ["lint"]}]}}})
    ));
    assert!(!validator.is_valid(&json!({"rules": {"diagramm": "off"}})));
    repo.run("init --force").assert_exit_code(0);
    assert_eq!(repo.read(SETTINGS_PATH), uncommented_settings);
}

#[test]
fn test_settings_in_the_harness_config_exit_2() {
    for text in ["gate: {requireTests: true}\n", "tests: {files: [checks/**]}\n"] {
        let repo = Repo::with_complete_item();
        repo.write(".the-loop/harness-config.yaml", text)
            .run("check --all")
            .assert_exit_code(2)
            .assert_stderr_contains("has no effect here");
    }
}
