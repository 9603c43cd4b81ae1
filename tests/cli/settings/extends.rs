//! Tests for graphs that use `extends`.

use pretty_assertions::assert_eq;

use super::*;

fn list_node_ids(repo: &Repo, graph: &str) -> String {
    let rendered_graph = repo.run(&format!("graph show {graph}")).assert_exit_code(0).stdout;
    let node_lines = rendered_graph.lines().skip(1).filter(|line| !line.starts_with(' '));
    node_lines.map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Creates a repository where `team.yaml` extends `rules/base.yaml`, which requires a section.
fn create_repo_with_extends_chain() -> Repo {
    let repo = Repo::empty();
    repo.write("team.yaml", "extends: rules/base.yaml\n").write("lax.yaml", "extends: kiro\n");
    repo.write("rules/base.yaml", format!("extends: kiro\nnodes: [{ROLLBACK_NODE_PATCH}]\n"));
    repo
}

#[test]
fn nodes_are_added_removed_and_replaced() {
    let repo = create_kiro_repo();
    for (patch, expected_ids) in [
        ("nodes: [{id: design, remove: true}]", "requirements tasks implementation complete"),
        (
            "nodes: [{id: idea, before: requirements, actor: human}]",
            "idea requirements design tasks implementation complete",
        ),
        (
            "nodes: [{id: idea, before: requirements, actor: human}, {id: idea, remove: true}]",
            "requirements design tasks implementation complete",
        ),
        (
            "nodes: [{id: ok, actor: human}]\nedges: [{from: design, to: tasks, remove: true}, {from: design, to: ok}, {from: ok, to: tasks}]",
            "requirements design ok tasks implementation complete",
        ),
    ] {
        assert_eq!(list_node_ids(repo.write("g.yaml", format!("extends: kiro\n{patch}")), "g.yaml"), expected_ids);
    }
    repo.write(&format!("{KIRO_ITEM_DIRECTORY}/design.md"), "").run("check holds").assert_exit_code(1);
    repo.write("g.yaml", "extends: kiro\nnodes: [{id: design, replace: true, produces: [design.md], exit: [lint]}]");
    repo.run("check holds --graph g.yaml").assert_exit_code(0);
}

#[test]
fn graph_error_reports_file_that_contains_it() {
    let repo = create_repo_with_extends_chain();
    for (base_graph, expected_error) in [
        ("extends: kiro\nnodes: [{id: design, exit: [lnit]}]", "did you mean lint? (rules/base.yaml:2:29)"),
        ("extends: kirro", "did you mean kiro? (rules/base.yaml:1:10)"),
        ("extends: ../team.yaml", "in a cycle: team.yaml, base.yaml, team.yaml"),
        ("extends: gone.yaml", "gone.yaml could not be read"),
        ("extends: kiro\nnodes: [{id: desing, remove: true}]", "did you mean design?"),
        ("start: a\nnodes: [{id: a, after: b, actor: human, terminal: true}]", "`after` is for settings"),
    ] {
        repo.write("rules/base.yaml", base_graph)
            .run("graph check team.yaml")
            .assert_exit_code(2)
            .assert_stderr_contains(expected_error);
    }
}

#[test]
fn graph_round_trips_through_yaml_output() {
    let repo = create_repo_with_extends_chain();
    repo.write(
        SETTINGS_PATH,
        "graphs: {kiro: {nodes: [{id: ok, after: design, actor: human, description: 'null: #1, \"x\"'}]}}",
    );
    for graph in ["pdlc", "spec-kit", "kiro", "openspec", "spec-kitty", "team.yaml"] {
        let resolved_yaml = repo
            .run(&format!("graph show {graph} --format yaml"))
            .assert_exit_code(0)
            .assert_output_excludes("extends")
            .stdout;
        let other_repo = Repo::empty();
        other_repo.write("g.yaml", &resolved_yaml);
        assert_eq!(list_node_ids(&other_repo, "g.yaml"), list_node_ids(&repo, graph));
        assert_eq!(other_repo.run("graph show g.yaml --format yaml").stdout, resolved_yaml);
    }
    assert!(list_node_ids(&repo, "team.yaml").contains("design ok tasks"));
}

#[test]
fn extended_graph_edit_in_changeset_cannot_bypass_gate() {
    let edits: [fn(&Repo) -> &Repo; 7] = [
        |repo| repo.write("rules/base.yaml", "extends: kiro"),
        |repo| repo.write("team.yaml", "extends: lax.yaml"),
        |repo| repo.remove("rules/base.yaml"),
        |repo| repo.rename("rules/base.yaml", "rules/old.yaml"),
        |repo| repo.remove("rules/base.yaml").create_symlink("rules/base.yaml", "../lax.yaml"),
        |repo| repo.rename("rules", "old").write("new/base.yaml", "extends: kiro").create_symlink("rules", "new"),
        |repo| repo.rename("team.yaml", "old.yaml").write(".kiro/team.yaml", "extends: kiro"),
    ];
    for edit in edits {
        let repo = create_repo_with_extends_chain().init_git_and_branch();
        edit(repo.write_kiro_item(KIRO_ITEM_DIRECTORY))
            .run_gate("--graph team.yaml")
            .assert_exit_code(1)
            .assert_stdout_contains("Rollback plan")
            .assert_stderr_contains("once merged");
        repo.run_in_directory(repo.root.join(".kiro"), "gate --base main --graph team.yaml")
            .assert_exit_code(1)
            .assert_stdout_contains("Rollback plan");
    }
}

#[test]
fn new_graph_is_read_from_head_and_its_parent_from_base() {
    let repo = create_repo_with_extends_chain().init_git_and_branch();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY)
        .write("new.yaml", "extends: rules/base.yaml")
        .write("rules/base.yaml", "extends: kiro");
    repo.run_gate("--graph new.yaml")
        .assert_exit_code(1)
        .assert_stdout_contains("Rollback plan")
        .assert_stderr_contains("read from this change");
}

#[test]
fn explicit_hook_severity_is_applied_or_rejected() {
    let repo = create_kiro_repo();
    repo.replace_text(KIRO_TASKS_PATH, "Store holds", "Create src/store.py")
        .run("check holds")
        .assert_exit_code(0)
        .assert_stdout_contains("src/store.py");
    repo.write(
        "g.yaml",
        "extends: kiro\nnodes: [{id: implementation, exit: [{hook: ticked-paths-exist, severity: error}]}]",
    );
    repo.run("check holds --graph g.yaml").assert_exit_code(1);
    repo.write(SETTINGS_PATH, "rules: {ticked-path-missing: off}")
        .run("check holds --graph g.yaml")
        .assert_exit_code(2)
        .assert_stderr_contains("cannot lower");
    repo.write(
        "g.yaml",
        "extends: pdlc\nnodes: [{id: design-approval, exit: [{hook: record-feedback, severity: error}]}]",
    );
    repo.run("graph check g.yaml").assert_exit_code(2).assert_stderr_contains("can have no severity");
}

#[test]
fn init_writes_graph_option_to_hook_shims_and_workflow() {
    let repo = create_repo_with_extends_chain().init_git_and_branch();
    repo.write_kiro_item(KIRO_ITEM_DIRECTORY).run("init --agent claude").assert_exit_code(0);
    repo.run_in_directory(repo.root.join("rules"), "init --agent claude --ci --graph ../team.yaml").assert_exit_code(0);
    assert!(repo.read(".claude/commands/the-loop-check.md").contains(" --graph=team.yaml <<"));
    assert!(repo.read(".github/workflows/the-loop.yml").ends_with("        with:\n          graph: \"team.yaml\"\n"));
    let settings: Value = serde_json::from_str(&repo.read(".claude/settings.json")).unwrap();
    let hook_command = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    repo.run_shell(&format!("cd rules && {hook_command} </dev/null"))
        .assert_exit_code(2)
        .assert_stderr_contains("Rollback plan");
    repo.run_and_assert_unchanged("init --agent claude --ci --force")
        .assert_exit_code(0)
        .assert_output_excludes("warning");
}
