//! `check`: item selection, started and reached nodes, and options.

use pretty_assertions::assert_eq;

use crate::support::*;

#[test]
fn table_lists_reached_nodes_and_counts_unreached_nodes() {
    let repo = Repo::empty();
    repo.write(REQUIREMENTS, valid_artifact_text(REQUIREMENTS).replace("approved", "draft"));
    insta::assert_snapshot!(repo.run("check issue-1").assert_exit_code(1).stdout, @r"
    issue-1: UNMET (at requirements-definition)
      BLOCK  requirements-definition
             · artifact is not locked — front-matter says status: draft, expected status: approved (docs/specs/issue-1/requirements.md:2)
      ····   12 node(s) not reached yet
    ");
}

#[test]
fn finding_shared_by_nodes_is_printed_once() {
    let repo = Repo::with_complete_item();
    let output = repo
        .remove(EXECUTION_LOG)
        .remove(REQUIREMENTS)
        .run("check issue-1")
        .assert_stdout_contains("BLOCK  security-review\n")
        .assert_stdout_contains("see requirements-definition");
    assert_eq!(output.stdout.matches("execution-log.md").count(), 1);
    assert_eq!(output.stdout.matches("write one of").count(), 1);
}

#[test]
fn json_is_object_for_single_item_and_array_otherwise() {
    let repo = Repo::with_complete_item();
    let item = repo.replace_text(DESIGN, "One new route.", "TBD").run("check issue-1 --format json").json();
    assert_eq!(
        (&item["workItem"], &item["currentNode"], &item["ok"]),
        (&"issue-1".into(), &"requirements-approval".into(), &false.into())
    );
    insta::assert_snapshot!(format!("{:#}", item["nodes"][3]), @r#"
    {
      "node": "design",
      "status": "block",
      "outcome": "block",
      "reached": true,
      "messages": [
        "required section is empty: Architecture (docs/specs/issue-1/design.md:5)"
      ],
      "findings": [
        {
          "rule": "section-empty",
          "severity": "error",
          "message": "required section is empty: Architecture",
          "path": "docs/specs/issue-1/design.md",
          "line": 5,
          "column": 1,
          "help": "write the section, or say why nothing applies; comments, placeholders and bare headings are not content"
        }
      ]
    }
    "#);
    assert_eq!(repo.run("check --all --format json").json(), serde_json::json!([item]));
}

#[test]
fn waiting_node_is_unmet_without_blocking_and_later_block_is_reported() {
    let repo = Repo::with_complete_item();
    repo.run("check issue-1").assert_exit_code(1).assert_stdout_contains("WAIT   requirements-approval");
    repo.run("check issue-1 --fail-on block --recompute").assert_exit_code(0);
    repo.replace_text(EXECUTION_LOG, "## Pull requests", "## Notes")
        .run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  reviewer-briefing");
}

#[test]
fn later_artifact_or_checked_checkbox_starts_preceding_nodes() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS, EXECUTION_LOG]).run("check issue-1 --fail-on block").assert_exit_code(0);
    repo.write(TASKS, valid_artifact_text(TASKS).replace("[x]", "[ ]"));
    repo.run("check issue-1 --fail-on block")
        .assert_exit_code(1)
        .assert_stdout_contains("BLOCK  design")
        .assert_output_excludes("implementation");
    repo.replace_text(TASKS, "[ ] Add the route", "[x] Add the route").remove(EXECUTION_LOG);
    repo.run("check issue-1").assert_stdout_contains("BLOCK  implementation").assert_output_excludes("self-review");
    repo.write_valid_artifacts(&[TASKS]).run("check issue-1").assert_stdout_contains("BLOCK  self-review");
}

#[test]
fn so_far_and_through_options_limit_evaluated_nodes() {
    let repo = Repo::empty();
    repo.write_valid_artifacts(&[REQUIREMENTS])
        .run("check issue-1 --so-far")
        .assert_exit_code(0)
        .assert_stdout_contains("issue-1: MET so far");
    repo.write(DESIGN, "").run("check issue-1 --so-far --fail-on block").assert_exit_code(1);
    repo.run("check issue-1 --through requirements-definition")
        .assert_exit_code(0)
        .assert_stdout_contains("MET through requirements-definition");
    repo.run("check issue-1 --through desing").assert_exit_code(2).assert_stderr_contains("did you mean design?");
}

#[test]
fn warning_blocks_only_in_strict_mode() {
    let repo = Repo::empty();
    repo.check_with_hooks("{hook: validate-artifacts, severity: warning, with: {sections: [Why]}}", "")
        .assert_summary("pass section-missing");
    repo.run("check issue-1 --graph process.yaml").assert_exit_code(0).assert_stdout_contains("WARN   spec");
    repo.run("check issue-1 --graph process.yaml --strict").assert_exit_code(1).assert_stdout_contains("BLOCK  spec");
    repo.remove("docs/specs/issue-1/spec.md")
        .run("check issue-1 --graph process.yaml")
        .assert_exit_code(1)
        .assert_stdout_contains("artifact is missing");
}

#[test]
fn item_is_selected_by_name_path_or_unique_name_segments() {
    let repo = Repo::empty();
    for name in ["issue-201", "057-login-form", "058-login-audit"] {
        repo.write(&format!("docs/specs/{name}/requirements.md"), "");
    }
    let absolute_path = repo.root.join("docs/specs/issue-201");
    for selector in [
        "issue-201",
        "201",
        "docs/specs/issue-201/",
        "./docs/specs/issue-201/requirements.md",
        absolute_path.to_str().unwrap(),
    ] {
        repo.run_with_arguments("check", &[selector]).assert_exit_code(1).assert_stdout_contains("issue-201: UNMET");
    }
    repo.run("check 057 login-audit")
        .assert_stdout_contains("057-login-form: UNMET")
        .assert_stdout_contains("0/2 work items satisfied");
    repo.run("check issue-20 --fail-on block").assert_exit_code(2).assert_stderr_contains("did you mean issue-201?");
    repo.run("check login").assert_exit_code(2).assert_stderr_contains("matches 2 work items");
    repo.run("check docs").assert_exit_code(2);
    repo.run_with_arguments("check", &[""]).assert_exit_code(2);
}

#[test]
fn item_defaults_to_environment_variable_then_working_directory() {
    let repo = Repo::with_complete_item();
    repo.write("docs/specs/issue-2/notes/a.md", "");
    let build_command_in_item = || {
        let mut command = repo.build_command(BINARY);
        command.current_dir(repo.root.join("docs/specs/issue-2/notes")).arg("check");
        command
    };
    ProcessOutput::capture(&mut build_command_in_item()).assert_stdout_contains("issue-2: UNMET");
    ProcessOutput::capture(build_command_in_item().env("THE_LOOP_WORK_ITEM", "issue-1"))
        .assert_stdout_contains("issue-1: UNMET");
    ProcessOutput::capture(build_command_in_item().arg("issue-3")).assert_exit_code(2);
    repo.run("check").assert_exit_code(2).assert_stderr_contains("the items are: issue-1, issue-2");
}

#[test]
fn all_option_sorts_naturally_and_fails_without_items() {
    let repo = Repo::empty();
    repo.run("check --all").assert_exit_code(2).assert_stderr_contains("no work items found");
    for name in ["issue-10", "issue-9", "issue-100", "draft-b", ".hidden"] {
        repo.write(&format!("docs/specs/{name}/notes.md"), "");
    }
    let items = repo.write("docs/specs/README.md", "").run("check --all --format json").assert_exit_code(1).json();
    let names: Vec<_> = items.as_array().unwrap().iter().map(|item| item["workItem"].as_str().unwrap()).collect();
    assert_eq!(names, ["draft-b", "issue-9", "issue-10", "issue-100"]);
}

#[test]
fn spec_dir_sets_item_root_and_invalid_value_is_rejected() {
    let (repo, config) = (Repo::with_complete_item(), ".the-loop/harness-config.yaml");
    repo.rename("docs/specs", "work/items").write(config, "\u{feff}workflow:\r\n  specDir: ./work/items/\r\n");
    repo.run("check issue-1 --fail-on block").assert_exit_code(0);
    for invalid_config in
        ["workflow: {specDir: ../elsewhere}", "workflow: {specDir: [a]}", "workflow: [", "workflow: work/items"]
    {
        repo.write(config, invalid_config)
            .run("check --all")
            .assert_exit_code(2)
            .assert_stderr_contains("harness-config.yaml:1");
    }
}

#[test]
fn repository_graph_is_ignored_without_explicit_override() {
    let repo = Repo::empty();
    repo.write(".the-loop/graph.yaml", build_graph_yaml("lint")).write("docs/specs/issue-1/spec.md", "");
    repo.run("check issue-1").assert_exit_code(1).assert_stderr_contains("warning: .the-loop/graph.yaml is ignored");
    repo.run("check issue-1 --graph .the-loop/graph.yaml").assert_exit_code(0).assert_output_excludes("warning");
    ProcessOutput::capture(
        repo.build_command(BINARY).args(["check", "1"]).env("THE_LOOP_GRAPH", ".the-loop/graph.yaml"),
    )
    .assert_exit_code(0);
}

#[test]
fn piped_output_is_colored_only_with_color_always() {
    let repo = Repo::with_complete_item();
    repo.run("check issue-1").assert_output_excludes("\u{1b}");
    repo.run("check issue-1 --color always").assert_stdout_contains("\u{1b}[");
}

#[cfg(target_os = "linux")]
#[test]
fn terminal_output_includes_source_excerpts_and_help() {
    let repo = Repo::with_complete_item();
    repo.replace_text(DESIGN, "One new route.", "TBD");
    let mut terminal = repo.build_command("script");
    terminal
        .args(["--quiet", "--command", "\"$BINARY\" check issue-1", "/dev/null"])
        .env("BINARY", BINARY)
        .env("TERM", "xterm");
    ProcessOutput::capture(&mut terminal).assert_stdout_contains("\u{1b}[");
    ProcessOutput::capture(terminal.env("NO_COLOR", "1"))
        .assert_output_excludes("\u{1b}")
        .assert_stdout_contains("design.md:5:1")
        .assert_stdout_contains("5 │ ## Architecture")
        .assert_stdout_contains("help: write the section");
    let hook = "{hook: lint, with: {forbid: ['::']}}";
    repo.write(".the-loop/settings.yaml", format!("graphs: {{pdlc: {{nodes: [{{id: design, exit: [{hook}]}}]}}}}"));
    repo.replace_text(DESIGN, "TBD", &format!("\u{a0}::note\n\n{}::", "word ".repeat(100)));
    ProcessOutput::capture(&mut terminal).assert_stdout_contains("::note").assert_stdout_contains("design.md:9:501");
}

#[test]
fn broken_pipe_prints_no_error_and_preserves_exit_code() {
    let repo = Repo::with_complete_item();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        ProcessOutput::capture(repo.build_command(BINARY).args(["check", "--all"]).stdout(writer))
            .assert_exit_code(1)
            .stderr,
        ""
    );
}

#[test]
fn output_for_many_items_ends_with_finding_counts_by_rule() {
    let repo = Repo::with_complete_item();
    repo.run("check --all").assert_output_excludes("findings  items");
    for item_number in 2..6 {
        repo.write(
            &format!("docs/specs/issue-{item_number}/requirements.md"),
            if item_number == 2 { "Words.\n" } else { APPROVED_FRONT_MATTER },
        );
    }
    let output = repo.run("check --all --through requirements-definition").assert_exit_code(1);
    let counts_table = "findings  items  rule\n       8      4  section-missing\n       1      1  not-locked\n";
    assert!(
        output.stdout.ends_with(&format!("{counts_table}\n1/5 work items satisfied through requirements-definition\n")),
        "{}",
        output.stdout
    );
}
